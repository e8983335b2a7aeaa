//! Microsoft's Philly trace: a JSON list of jobs, each with its attempts.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jobtrace_model::{Result, Trace, hostlist};
use memchr::memmem;
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    ParseOptions, Source,
    cells::is_missing,
    delimited::Cells,
    dialect::{Dialect, Times},
    format::{Format, Reader},
    job_table,
    json::{Cell, Elements, Frame, Objects, first_value},
};

pub(crate) const FORMAT: Format = Format {
    name: "philly",
    about: "Philly's cluster_job_log, with a run for each attempt",
    extensions: &[],
    reader: Some(Reader { recognizes, read }),
    writer: None,
};

const NAMES: [&str; 12] = [
    "job_id",
    "user",
    "queue",
    "status",
    "submit",
    "run",
    "state",
    "start",
    "end",
    "gpus",
    "nodes",
    "allocation",
];

fn recognizes(head: &[u8]) -> bool {
    Frame::List.opening(head).is_some()
        && ["\"attempts\"", "\"jobid\""].iter().all(|key| memmem::find(head, key.as_bytes()).is_some())
}

fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    const DIALECT: Dialect = Dialect { times: Times::Dates, ..Dialect::PLAIN };
    let jobs = Jobs { untimed: AtomicUsize::new(0), names_hosts: options.wants("allocation") };
    let read = |source, layout: &_| DIALECT.read_table(source, layout, options);
    let (mut trace, cutter) = Elements::read(source, (Frame::List, jobs), &NAMES, options, read)?;
    trace.notes.count(
        cutter.objects.untimed.load(Relaxed),
        "attempt",
        "lacked a start or an end, and went unused",
    );
    job_table::gather_runs(trace)
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Record<'a> {
    jobid: Cell<'a>,
    user: Cell<'a>,
    vc: Cell<'a>,
    status: Cell<'a>,
    submitted_time: Cell<'a>,
    #[serde(default)]
    attempts: Vec<Attempt<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Attempt<'a> {
    start_time: Cell<'a>,
    end_time: Cell<'a>,
    detail: Vec<Host<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Host<'a> {
    ip: Cell<'a>,
    gpus: Vec<IgnoredAny>,
}

struct Jobs {
    untimed: AtomicUsize,
    names_hosts: bool,
}

impl Objects for Jobs {
    fn rows(&self, text: &str, cells: &mut Cells, emit: &mut dyn FnMut(&Cells)) -> serde_json::Result<usize> {
        let (job, length): (Record, _) = first_value(text)?;
        let known = |time: &Cell| !time.0.is_empty() && !is_missing(time.bytes());
        // The last attempt has no end if it was running when the trace was taken.
        let timed = |(at, attempt): &(usize, &Attempt)| {
            known(&attempt.start_time) && (known(&attempt.end_time) || at + 1 == job.attempts.len())
        };
        let runs: Vec<&Attempt> =
            job.attempts.iter().enumerate().filter(timed).map(|(_, attempt)| attempt).collect();
        if runs.len() < job.attempts.len() {
            self.untimed.fetch_add(job.attempts.len() - runs.len(), Relaxed);
        }
        for number in 1..=runs.len().max(1) {
            let run = runs.get(number - 1);
            let state = match run {
                Some(_) if number < runs.len() => b"requeued",
                Some(run) if !known(&run.end_time) => &b"running"[..],
                _ => job.status.bytes(),
            };
            let hosts = run.copied().or(job.attempts.first()).map_or(&[][..], |attempt| &attempt.detail);
            let figure = |figure: usize| if hosts.is_empty() { String::new() } else { figure.to_string() };
            let names = hosts.iter().map(|host| &*host.ip.0).filter(|_| self.names_hosts && run.is_some());
            cells.fill([&job.jobid, &job.user, &job.vc, &job.status, &job.submitted_time].map(Cell::bytes));
            cells.push(number.to_string().as_bytes());
            cells.push(state);
            cells.push(run.map_or(b"", |run| run.start_time.bytes()));
            cells.push(run.map_or(b"", |run| run.end_time.bytes()));
            cells.push(figure(hosts.iter().map(|host| host.gpus.len()).sum()).as_bytes());
            cells.push(figure(hosts.len()).as_bytes());
            cells.push(hostlist::compress(&names.collect::<Vec<_>>()).as_bytes());
            emit(cells);
        }
        Ok(length)
    }
}
