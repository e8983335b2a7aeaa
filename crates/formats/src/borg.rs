//! Google's trace of 2011: events of jobs and of their tasks, spread over hundreds of files.

use jobtrace_model::{
    Clock, Column, Duration, Key, Kind, Milli, Result, State, Table, Text, Time, Trace, Unit, decimal, job,
};
use rayon::prelude::*;

use crate::{
    ParseOptions, Source,
    cells::{Dates, Form, parse_digits},
    delimited::{Layout, Row},
    format::{Family, Format, Reader},
    job_table,
    jobs::{Job, Jobs},
    lines::{self, unreadable},
    merge::concatenate,
};

pub(crate) const FORMAT: Format = Format {
    name: "borg",
    about: "The job_events and task_events of Google's trace of 2011",
    extensions: &[],
    reader: Some(Reader { recognizes: |head| layout(head).is_some(), read }),
    writer: None,
};

pub(crate) const FAMILY: Family = Family { formats: &[FORMAT.name], gather };

const JOB_EVENTS: &str = "time,missing_info,job_id,event,user,scheduling_class,name,executable";
const TASK_EVENTS: &str =
    "time,missing_info,job_id,task,host,event,user,scheduling_class,priority,cpu,memory,disk,apart";
/// The trace begins here, and 0 stands for any time before.
const BEGIN: Time = Time::seconds(600);

const TIME: Key<Time> = Key::new("time");
const JOB: Key<i64> = Key::new("job");
const TASK: Key<i64> = Key::new("task");
const EVENT: Key<i64> = Key::new("event");
/// Requests, in millionths of the largest machine.
const CPU: Key<i64> = Key::new("cpu");
const MEMORY: Key<i64> = Key::new("memory");
const WORDS: [&str; 5] = ["user", "name", "executable", "scheduling_class", "priority"];

fn layout(head: &[u8]) -> Option<Layout> {
    [(JOB_EVENTS, 3), (TASK_EVENTS, 5)].into_iter().find_map(|(names, event)| {
        let digits = |cell: &String| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
        Layout::without_header(head, &names.split(',').collect::<Vec<_>>(), |row| {
            [0, 2, event].iter().all(|at| digits(&row[*at]))
                && row[event].len() == 1
                && row[event + 1].ends_with('=')
        })
    })
}

/// Reads a row for each event.
fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let layout =
        layout(source.head()).ok_or_else(|| unreadable(b"", "a row of job_events or task_events", "1"))?;
    lines::read(source, (&layout, Form::Count), options, |jobs| {
        let time = jobs.rows.declare_key(TIME);
        let mut numbers = |keys: &[(Key<i64>, &'static str)]| -> Vec<_> {
            keys.iter()
                .filter_map(|(key, name)| Some((jobs.rows.declare_key(*key), layout.position(name)?, *name)))
                .collect()
        };
        let counts = numbers(&[(JOB, "job_id"), (TASK, "task"), (EVENT, "event")]);
        let shares = numbers(&[(CPU, "cpu"), (MEMORY, "memory")]);
        let words = WORDS.iter().filter(|name| options.wants(name));
        let words: Vec<_> = words
            .filter_map(|name| Some((jobs.rows.declare(name, Kind::Text), layout.position(name)?)))
            .collect();
        move |row: &Row, jobs: &mut Jobs| {
            match parse_digits(row.cell(0)) {
                Some(microseconds) => jobs.rows.number(time, Time(microseconds)),
                // The event came after the trace ended.
                None if row.cell(0) == b"9223372036854775807" => return Ok(()),
                None => return Err(unreadable(row.cell(0), "a time in microseconds", "time")),
            }
            for (slot, at, name) in &counts {
                jobs.rows.number(
                    *slot,
                    parse_digits(row.cell(*at)).ok_or_else(|| unreadable(row.cell(*at), "a number", name))?,
                );
            }
            for (slot, at, name) in shares.iter().filter(|(_, at, _)| !row.cell(*at).is_empty()) {
                let share = decimal::parse(row.cell(*at), 6).filter(|share| (0..=1_000_000).contains(share));
                jobs.rows.number(
                    *slot,
                    share.ok_or_else(|| unreadable(row.cell(*at), "a share from 0 to 1", name))?,
                );
            }
            words.iter().for_each(|(slot, at)| jobs.rows.text(*slot, row.cell(*at)));
            jobs.rows.end_row();
            Ok(())
        }
    })
}

/// The runs of one job or task, given the time and the type of each of its events.
fn runs(events: impl Iterator<Item = (Time, i64)>) -> Vec<Job> {
    let mut runs: Vec<Job> = Vec::with_capacity(1);
    for (time, event) in events {
        let ending = [State::Preempted, State::Failed, State::Completed, State::Cancelled, State::NodeFail];
        let ending = usize::try_from(event - 2).ok().and_then(|at| ending.get(at)).copied();
        // An ending is followed by nothing but a new submission, unless a record is there twice.
        if runs.last().is_none_or(|run| run.end.is_some() && event < 2) {
            runs.push(Job { state: Some(State::Pending), ..Job::default() });
        }
        let run = runs.last_mut().expect("there is a run");
        match event {
            0 => run.submit = run.submit.or(Some(time).filter(|time| *time > Time::ZERO)),
            1 => (run.start, run.state) = (run.start.or(Some(time.max(BEGIN))), Some(State::Running)),
            _ if ending.is_some() && run.end.is_none() => {
                (run.end, run.state) = (Some(time.max(BEGIN)), ending)
            }
            _ => {}
        }
    }
    runs
}

/// What the tasks of one job add up to.
#[derive(Default)]
struct Tasks {
    whole: Job,
    count: i64,
    /// In millionths of the largest machine; the work is that times microseconds.
    cpu: Option<i64>,
    memory: Option<i64>,
    work: i128,
}

impl Tasks {
    fn add(&mut self, runs: &[Job], cpu: Option<i64>, memory: Option<i64>, last: Time) {
        let earlier = |ours: Option<Time>, theirs: Option<Time>| ours.into_iter().chain(theirs).min();
        let ended = &runs[runs.len() - 1];
        // A job is running while any task is, and has only completed if all have.
        let rank = |state| {
            [State::Completed, State::Cancelled, State::Failed, State::Pending, State::Running]
                .iter()
                .position(|it| Some(*it) == state)
        };
        self.whole.state = [self.whole.state, ended.state]
            .into_iter()
            .flatten()
            .max_by_key(|state| rank(Some(*state)).unwrap_or(2));
        self.whole.submit =
            if self.count == 0 { runs[0].submit } else { self.whole.submit.min(runs[0].submit) };
        for run in runs {
            self.whole.start = earlier(self.whole.start, run.start);
            self.whole.end = self.whole.end.max(run.end);
            let length = run.start.map_or(Duration::ZERO, |start| run.end.unwrap_or(last) - start);
            self.work += i128::from(cpu.unwrap_or(0)) * i128::from(length.0);
        }
        self.count += 1;
        self.cpu = self.cpu.into_iter().chain(cpu).reduce(|sum, cpu| sum + cpu);
        self.memory = self.memory.into_iter().chain(memory).reduce(|sum, memory| sum + memory);
    }

    /// The job as its tasks show it.
    fn job(&self) -> Job {
        match self.whole.state {
            Some(State::Running | State::Pending) if self.whole.start.is_some() => {
                Job { end: None, state: Some(State::Running), ..self.whole }
            }
            Some(State::Pending) => Job { end: None, ..self.whole },
            _ => self.whole,
        }
    }

    /// Gives the runs of a job their size. Tasks come and go, so `cpus` is the mean that they held.
    fn size(&self, runs: &mut [Job], last: Time) {
        let length: i128 =
            runs.iter().filter_map(|run| Some(i128::from((run.end.unwrap_or(last) - run.start?).0))).sum();
        let milli = |millionths: i64| Milli((millionths + 500) / 1000).max(Milli(millionths.signum()));
        let mean = self.work.checked_div(length).zip(self.cpu).map(|(mean, all)| mean.min(all.into()) as i64);
        for run in runs.iter_mut().filter(|_| self.count > 0) {
            (run.cpus, run.requested_cpus, run.instances) =
                (mean.map(milli), self.cpu.map(milli), Some(self.count));
        }
    }
}

fn gather(parts: Vec<(String, Trace)>, options: &ParseOptions) -> Result<Trace> {
    let Trace { jobs: events, mut notes, .. } = concatenate(parts)?;
    let (time, [id, task, event, cpu, memory]) =
        (events.values(TIME), [JOB, TASK, EVENT, CPU, MEMORY].map(|key| events.values(key)));
    let last = time.known().max().unwrap_or(BEGIN).max(BEGIN);
    let key = |row: usize| {
        (id.get(row).unwrap_or(0), task.get(row).unwrap_or(-1), time.get(row).unwrap_or_default(), row)
    };
    let mut order: Vec<_> = (0..events.len()).into_par_iter().map(key).collect();
    order.par_sort_unstable();

    let each_job = order.par_chunk_by(|left, right| left.0 == right.0).map(|all| {
        let (mut own, mut tasks) = (Vec::new(), Tasks::default());
        for rows in all.chunk_by(|left, right| left.1 == right.1) {
            let runs = runs(rows.iter().map(|(.., time, row)| (*time, event.get(*row).unwrap_or(0))));
            let latest =
                |shares: jobtrace_model::Values<i64>| rows.iter().rev().find_map(|it| shares.get(it.3));
            if rows[0].1 < 0 { own = runs } else { tasks.add(&runs, latest(cpu), latest(memory), last) }
        }
        if own.is_empty() {
            own = vec![tasks.job()];
        }
        tasks.size(&mut own, last);
        // A job's own events come first, and name it; its tasks' come last, and have its priority.
        (all.iter().map(|it| (it.2, it.3)).min(), [all[0].3, all[all.len() - 1].3], own, tasks.memory)
    });
    let mut each_job: Vec<_> = each_job.collect();
    each_job.sort_unstable_by_key(|it| it.0);

    let mut jobs = Jobs::new(options, Dates::new(options, None));
    let (ids, run) =
        (jobs.rows.declare(job::ID.name, Kind::Numbers(Unit::Id)), jobs.rows.declare_key(job::RUN));
    let (share, mut sources) = (jobs.rows.declare("memory_share", Kind::Floats), [Vec::new(), Vec::new()]);
    for (_, rows, runs, memory) in &mut each_job {
        jobs.count(
            runs[0].submit.is_none(),
            "job",
            "began before these files, and so have no submit time; those running at 0 count from 600 s",
        );
        for (number, job) in (1_i64..).zip(runs) {
            jobs.rows.numeral(ids, id.get(rows[0]).unwrap_or(0));
            jobs.rows.number(run, number);
            memory.iter().for_each(|memory| jobs.rows.float(share, *memory as f64 / 1e6));
            sources.iter_mut().zip(*rows).for_each(|(source, row)| source.push(row as u32));
            jobs.push(job);
        }
    }
    if !cpu.is_empty() {
        notes.add("this trace gives no real sizes: one CPU, like a memory_share of 1, stands for its largest machine");
    }
    let mut trace = jobs.finish(notes)?;
    add_words(&mut trace.jobs, &events, &sources);
    job_table::gather_runs(trace)
}

fn add_words(jobs: &mut Table, events: &Table, [first, last]: &[Vec<u32>; 2]) {
    for name in WORDS {
        let words: Text = match events.column(name) {
            Some(column) => {
                column.take(if name == job::PRIORITY.name { last } else { first }).to_text(&Clock::default())
            }
            None => continue,
        };
        let numbers = || Column::of(words.iter().map(|word| parse_digits(word?.as_bytes())));
        jobs.set(
            name,
            if ["scheduling_class", "priority"].contains(&name) {
                numbers()
            } else {
                Column::Text(words.clone())
            },
        );
    }
    jobs.sort_columns(job::position);
}
