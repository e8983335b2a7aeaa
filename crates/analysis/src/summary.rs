//! The figures that describe a whole trace.

use std::str::FromStr;

use jobtrace_model::{
    Clock, Duration, Error, Notes, Origin, Period, Resource, Result, Span, State, States, Time, Trace,
    derived::{SLOWDOWN_BOUND, Timings},
    job,
};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use crate::Statistics;

/// The first jobs, by submission, which the statistics leave out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Warmup {
    /// So many jobs.
    Jobs(usize),
    /// This share of the jobs, from 0 to 1.
    Share(f64),
    /// Those submitted within this long of the first.
    Time(Duration),
}

/// `1%`, `500` or `7d`.
impl FromStr for Warmup {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let percent = text.strip_suffix('%').and_then(|percent| percent.trim().parse::<f64>().ok());
        let share =
            percent.filter(|percent| (0.0..100.0).contains(percent)).map(|it| Self::Share(it / 100.0));
        let time = || text.parse().ok().filter(|_| text.ends_with(char::is_alphabetic)).map(Self::Time);
        share.or(text.parse().ok().map(Self::Jobs)).or_else(time).ok_or_else(|| {
            Error::usage("give a share of the jobs (1%), a number of jobs (500) or a duration (7d)")
        })
    }
}

/// How the statistics of a [`Summary`] are taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SummaryOptions {
    /// The jobs to leave out.
    pub warmup: Option<Warmup>,
    /// Shorter run times count as this in the bounded slowdown.
    pub slowdown_bound: Duration,
}

impl Default for SummaryOptions {
    fn default() -> Self {
        Self { warmup: None, slowdown_bound: SLOWDOWN_BOUND }
    }
}

/// Work against capacity over a period, for each resource of which both are known.
#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    /// The period.
    pub span: Span,
    /// Use over capacity.
    pub utilization: Vec<(Resource, f64)>,
    /// The work submitted over capacity.
    pub offered: Vec<(Resource, f64)>,
}

impl Load {
    fn of(trace: &Trace, period: Period) -> Self {
        let each = |share: &dyn Fn(Resource) -> Option<f64>| {
            Resource::ALL.into_iter().filter_map(|resource| Some((resource, share(resource)?))).collect()
        };
        Self {
            span: period.span,
            utilization: each(&|resource| trace.utilization(resource, period.span)),
            offered: each(&|resource| trace.offered_load(resource, period.arrivals)),
        }
    }
}

/// What is in a trace. Times are in seconds, and each started job counts once.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// Where the starts and ends come from.
    pub origin: Origin,
    /// What the times mean.
    pub clock: Clock,
    /// All jobs: the sum of the next three.
    pub jobs: usize,
    /// The jobs that ran.
    pub started: usize,
    /// The jobs that can never fit.
    pub rejected: usize,
    /// The other jobs that never ran.
    pub skipped: usize,
    /// The distinct users, if the log names any.
    pub users: Option<usize>,
    /// From the first submit to the last end.
    pub makespan: Option<Duration>,
    /// CPUs times hours run.
    pub cpu_hours: Option<f64>,
    /// GPUs times hours run.
    pub gpu_hours: Option<f64>,
    /// The load in the period that the log covers.
    pub load: Option<Load>,
    /// The load in the whole span, where that is another.
    pub whole_load: Option<Load>,
    /// The waits.
    pub wait: Option<Statistics>,
    /// The turnarounds.
    pub turnaround: Option<Statistics>,
    /// The run times.
    pub runtime: Option<Statistics>,
    /// The bounded slowdowns.
    pub bounded_slowdown: Option<Statistics>,
    /// Every assumption and repair.
    pub notes: Notes,
}

impl Summary {
    /// The columns that a summary looks at.
    pub const COLUMNS: &[&str] = &[
        "user",
        "state",
        "reason",
        "submit",
        "start",
        "end",
        "runtime",
        "elapsed",
        "cpus",
        "gpus",
        "memory_mib",
    ];

    /// Summarizes a trace.
    pub fn of(trace: &Trace, options: &SummaryOptions) -> Self {
        let jobs = &*trace.submitted();
        let mut notes = trace.notes.clone();
        let counted = counted(jobs, options.warmup, &mut notes);
        let ([wait, turnaround, runtime, bounded_slowdown], (load, whole_load)) =
            rayon::join(|| statistics(jobs, counted, options.slowdown_bound), || loads(trace));
        let (started, rejected) = count_outcomes(jobs, &mut notes);
        let hours = |resource: Resource| {
            let work = match trace.whole_period().filter(|_| !trace.window.is_open()) {
                Some(period) => trace.used(resource, period.span),
                None => trace.sum_over_runs(resource, |run| Some(run.length)),
            };
            Some(resource.hours(work?))
        };
        if trace.platform.is_none() {
            notes.add(crate::NO_PLATFORM);
        }
        let users = jobs.jobs.text(job::USER).distinct().words().len();
        Self {
            origin: trace.origin.clone(),
            clock: trace.clock().clone(),
            jobs: jobs.len(),
            started,
            rejected,
            skipped: jobs.len() - started - rejected,
            users: (users > 0).then_some(users),
            makespan: jobs
                .span()
                .filter(|_| jobs.jobs.values(job::END).known().next().is_some())
                .map(Span::length),
            cpu_hours: hours(Resource::Cpus),
            gpu_hours: hours(Resource::Gpus),
            load,
            whole_load,
            wait,
            turnaround,
            runtime,
            bounded_slowdown,
            notes,
        }
    }

    /// The policy and the estimate behind the schedule.
    pub fn policy(&self) -> (&str, Option<&str>) {
        match &self.origin {
            Origin::Recorded => ("recorded", None),
            Origin::Replayed { policy, estimate, .. } => (policy, Some(estimate)),
        }
    }

    /// The summary as `--json` prints it.
    pub fn to_json(&self) -> Value {
        let time = |time: Time| {
            if self.clock.is_relative() { number(time.to_f64()) } else { json!(self.clock.show(time)) }
        };
        let shares = |load: Option<&Load>, pick: fn(&Load) -> &[(Resource, f64)]| -> Map<String, Value> {
            load.iter()
                .flat_map(|load| pick(load))
                .map(|(resource, share)| (resource.name().to_owned(), json!(share)))
                .collect()
        };
        let figures = |statistics: &Option<Statistics>| -> Map<String, Value> {
            statistics
                .iter()
                .flat_map(Statistics::named)
                .map(|(name, value)| (name.to_owned(), number(value)))
                .collect()
        };
        let (load, whole) = (self.load.as_ref(), self.whole_load.as_ref());
        json!({
            "policy": self.policy().0,
            "estimate": self.policy().1,
            "jobs": self.jobs,
            "started": self.started,
            "rejected": self.rejected,
            "skipped": self.skipped,
            "users": self.users,
            "makespan": self.makespan.map(|makespan| number(makespan.to_f64())),
            "cpu_hours": self.cpu_hours,
            "gpu_hours": self.gpu_hours,
            "period": load.map(|load| json!({"begin": time(load.span.begin), "end": time(load.span.end)})),
            "utilization": shares(load, |load| &load.utilization),
            "offered_load": shares(load, |load| &load.offered),
            "whole_span": whole.map(|load| json!({
                "begin": time(load.span.begin),
                "end": time(load.span.end),
                "utilization": shares(whole, |load| &load.utilization),
                "offered_load": shares(whole, |load| &load.offered),
            })),
            "wait": figures(&self.wait),
            "turnaround": figures(&self.turnaround),
            "runtime": figures(&self.runtime),
            "bounded_slowdown": figures(&self.bounded_slowdown),
            "notes": self.notes.iter().collect::<Vec<_>>(),
        })
    }
}

/// A whole number is written without a decimal point.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e15 { json!(value as i64) } else { json!(value) }
}

/// The first job, by submit time and then row, that the statistics count.
fn counted(trace: &Trace, warmup: Option<Warmup>, notes: &mut Notes) -> Option<(Option<Time>, usize)> {
    let warmup = warmup?;
    let submit = trace.jobs.values(job::SUBMIT);
    let mut order: Vec<_> = (0..trace.len()).map(|row| (submit.get(row), row)).collect();
    let left_out = match warmup {
        Warmup::Jobs(jobs) => jobs.min(order.len()),
        Warmup::Share(share) => (share * order.len() as f64 + 1e-9) as usize,
        Warmup::Time(length) => {
            let until = submit.known().min().map(|first| first + length);
            order.iter().filter(|(submit, _)| *submit < until).count()
        }
    };
    notes.count(left_out, "job", "served as warm-up, and the statistics leave them out");
    Some(if left_out < order.len() { *order.select_nth_unstable(left_out).1 } else { (Some(Time::NEVER), 0) })
}

fn statistics(
    trace: &Trace,
    first: Option<(Option<Time>, usize)>,
    bound: Duration,
) -> [Option<Statistics>; 4] {
    let (timings, submit) = (Timings::of(trace), trace.jobs.values(job::SUBMIT));
    let runtime = trace.jobs.values(job::RUNTIME);
    let mut all = [None; 4];
    all.par_iter_mut().enumerate().for_each(|(which, statistics)| {
        let rows = (0..trace.len()).filter(|row| first.is_none_or(|first| (submit.get(*row), *row) >= first));
        let mut sample = Vec::with_capacity(trace.len());
        match which {
            0 => sample.extend(rows.filter_map(|row| timings.wait(row)).map(Duration::to_f64)),
            1 => sample.extend(rows.filter_map(|row| timings.turnaround(row)).map(Duration::to_f64)),
            2 => sample.extend(rows.filter_map(|row| runtime.get(row)).map(Duration::to_f64)),
            _ => sample.extend(rows.filter_map(|row| timings.bounded_slowdown(row, bound))),
        }
        *statistics = Statistics::of(&mut sample);
    });
    all
}

fn loads(trace: &Trace) -> (Option<Load>, Option<Load>) {
    let covered = trace.covered_period();
    let whole = trace.whole_period().filter(|whole| Some(*whole) != covered);
    (covered.map(|period| Load::of(trace, period)), whole.map(|period| Load::of(trace, period)))
}

/// Counts the jobs started and rejected, and notes why others did not run.
fn count_outcomes(trace: &Trace, notes: &mut Notes) -> (usize, usize) {
    let (states, start) = (States::of(&trace.jobs), trace.jobs.values(job::START));
    let (runtime, elapsed) = (trace.jobs.values(job::RUNTIME), trace.jobs.values(job::ELAPSED));
    let (mut started, mut untimed, mut idle) = (0, 0, std::collections::BTreeMap::new());
    for row in 0..trace.len() {
        if start.get(row).is_some() {
            started += 1;
        } else if runtime.get(row).or(elapsed.get(row)).is_some() {
            (started, untimed) = (started + 1, untimed + 1);
        } else {
            *idle.entry(states.get(row)).or_insert(0) += 1;
        }
    }
    notes.count(untimed, "job", "ran at an unknown time, and so count in neither waits nor utilization");
    if trace.origin == Origin::Recorded {
        for (state, jobs) in &idle {
            notes.count(
                *jobs,
                "job",
                format_args!("never ran or had no run time ({})", state.map_or("no state", State::name)),
            );
        }
    }
    (started, idle.get(&Some(State::Rejected)).copied().unwrap_or(0))
}
