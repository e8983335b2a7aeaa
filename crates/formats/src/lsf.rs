//! LSF's `lsb.acct`: a `JOB_FINISH` record for each job, in which counts say how long the lists are.

use jobtrace_model::{Bytes, Duration, Error, Milli, Result, State, Trace, Unit, decimal, job};
use memchr::memmem;

use crate::{
    ParseOptions, Source,
    cells::{Form, parse_digits},
    delimited::{Layout, Row, Syntax, first_lines},
    format::{Format, Reader},
    jobs::{Job, Jobs},
    lines::{self, count, split_once, unix_time, unreadable},
};

pub(crate) const FORMAT: Format = Format {
    name: "lsf",
    about: "LSF's lsb.acct",
    extensions: &[],
    reader: Some(Reader { recognizes, read }),
    writer: None,
};

/// The place of the count of asked hosts, which is the last fixed one.
const ASKED_HOSTS: usize = 22;
/// Places counted from `jStatus`, which follows the execution hosts.
const NAME: usize = 2;
const USER_TIME: usize = 4;
const PROJECT: usize = 24;
const INDEX: usize = 29;
const MOST_MEMORY: usize = 30;
const EXIT_INFO: usize = 38;
const EXTENSIONS: usize = 53;

fn recognizes(head: &[u8]) -> bool {
    let events: [&[u8]; 3] = [b"\"JOB_FINISH\" ", b"\"JOB_RESIZE\" ", b"\"EVENT_ADRSV_FINISH\" "];
    first_lines(head).take(5).any(|(_, line, _)| events.iter().any(|event| line.starts_with(event)))
}

/// From `jStatus`, in which 64 is DONE, and the `TERM_` code in `exitInfo`.
fn state(status: i64, why: &[u8]) -> State {
    match why {
        _ if status & 64 != 0 => State::Completed,
        b"1" => State::Preempted,
        b"5" | b"6" => State::Timeout,
        b"8" | b"9" | b"14" | b"15" => State::Cancelled,
        b"10" | b"11" => State::Requeued,
        b"16" => State::OutOfMemory,
        _ => State::Failed,
    }
}

/// The place of `effectiveResReq`. How many numbers each host's usage has depends on the release, so
/// this is found as the first text after them. The run limit is three before it.
fn effective_request(row: &Row, extensions: usize) -> Option<usize> {
    let number =
        |at: usize| parse_digits(row.get((at < row.len()).then_some(at))).map(|number| number as usize);
    let hosts = extensions + 1 + 2 * number(extensions)?;
    let mut texts = (hosts + 1..row.len()).filter(|at| decimal::parse_float(row.cell(*at)).is_none());
    texts.nth(number(hosts)?).filter(|at| *at > hosts + 3)
}

/// The GPUs that a resource requirement reserves, which is on each host unless it says `/task`.
fn gpus(request: &[u8], hosts: i64, slots: i64) -> Option<Milli> {
    let rest = &request[memmem::find(request, b"ngpus_physical=")? + "ngpus_physical=".len()..];
    let (each, rest) =
        rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count());
    Some(Milli(Unit::Milli.parse(each)?.saturating_mul(if rest.starts_with(b"/task") {
        slots
    } else {
        hosts
    })))
}

fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let options = &options.also_wanting(&[job::ID.name, job::USER.name]);
    lines::read(source, (&Layout::unnamed(Syntax::Quoted(b' ')), Form::Instant), options, |jobs| {
        let names = [
            "job_id",
            "array",
            "name",
            "user",
            "account",
            "queue",
            "allocation",
            "resources",
            "cpu_time",
            "used_memory_mib",
        ];
        let [id, array, name, user, account, queue, allocation, resources, cpu_time, used_memory] =
            jobs.slots(names, options);
        move |row: &Row, jobs: &mut Jobs| {
            match row.cell(0) {
                b"JOB_FINISH" => {}
                [b'A'..=b'Z', ..] if row.cell(0).contains(&b'_') => return Ok(()),
                other => return Err(unreadable(other, "the name of an event", "1")),
            }
            let cell = |at: usize| row.get((at < row.len()).then_some(at));
            let short =
                || Error::input("the record ends too soon").hint("check that the line is not cut short");
            let after_list = |at: usize, field| match cell(at) {
                [] => Err(short()),
                length => Ok(at + 1 + count(length, field)? as usize),
            };
            let hosts_at = after_list(ASKED_HOSTS, "numAskedHosts")?;
            let status_at = after_list(hosts_at, "numExHosts")?;
            if row.len() <= status_at + PROJECT {
                return Err(short());
            }
            let (mut hosts, mut slots) = (Vec::new(), 0);
            for entry in (hosts_at + 1..status_at).map(cell) {
                let (times, host) = split_once(entry, b'*').unwrap_or((b"1", entry));
                slots += count(times, "execHosts")?;
                hosts.push(host);
            }
            hosts.sort_unstable();
            hosts.dedup();
            let (submit, request) =
                (unix_time(cell(7), "submitTime")?, effective_request(row, status_at + EXTENSIONS));
            let mut job = Job {
                submit,
                eligible: unix_time(cell(8), "beginTime")?.filter(|begin| Some(*begin) > submit),
                start: unix_time(cell(10), "startTime")?,
                end: unix_time(cell(2), "eventTime")?,
                requested_cpus: Some(Milli::whole(count(cell(6), "numProcessors")?)),
                cpus: (slots > 0).then_some(Milli::whole(slots)),
                nodes: (slots > 0).then_some(hosts.len() as i64),
                gpus: request.and_then(|at| gpus(cell(at), hosts.len() as i64, slots)).or(Some(Milli::ZERO)),
                time_limit: request
                    .and_then(|at| Unit::Duration.parse(cell(at - 3)))
                    .filter(|limit| *limit > 0)
                    .map(Duration),
                state: Some(state(count(cell(status_at), "jStatus")?, cell(status_at + EXIT_INFO))),
                ..Job::default()
            };
            match cell(status_at + INDEX) {
                b"" | b"0" => jobs.text(id, cell(3)),
                index => {
                    jobs.text(id, &[cell(3), b"[", index, b"]"].concat());
                    jobs.text(array, cell(3));
                }
            }
            for (slot, at) in [
                (user, 11),
                (queue, 12),
                (resources, 13),
                (name, status_at + NAME),
                (account, status_at + PROJECT),
            ] {
                jobs.text(slot, cell(at));
            }
            allocation.iter().for_each(|slot| jobs.rows.text(*slot, lines::host_list(&hosts).as_bytes()));
            if cpu_time.or(used_memory).is_some() {
                let used =
                    |at| Unit::Duration.parse(cell(status_at + USER_TIME + at)).filter(|used| *used >= 0);
                jobs.number(
                    cpu_time,
                    used(0).zip(used(1)).map(|(own, system)| Duration((own + system) / slots.max(1))),
                );
                let kibibytes =
                    parse_digits(cell(status_at + MOST_MEMORY)).filter(|size| (1..1 << 48).contains(size));
                jobs.number(used_memory, kibibytes.map(|size| Bytes(size * 1024)));
            }
            jobs.push(&mut job);
            Ok(())
        }
    })
}
