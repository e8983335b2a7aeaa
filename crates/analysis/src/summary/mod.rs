//! The figures that describe a whole trace.

mod json;
mod leases;
mod load;
mod oddities;
mod statistics;
mod warmup;

use std::{collections::BTreeMap, ops::Range};

use jobtrace_model::{
    Clock, Duration, JobIndex, Notes, Origin, Resource, Span, State, States, Table, Trace,
    derived::{SLOWDOWN_BOUND, Timings},
    job,
};

pub use leases::LeaseCounts;
pub use load::Load;
pub(crate) use load::demand;
pub use oddities::Oddity;
pub use statistics::{Statistics, time_mean};
pub use warmup::Warmup;

use crate::{
    Grouping,
    energy::{Energy, Sleep},
    ledger::Ledger,
    main_resource, parallel,
};
use statistics::Sample;

/// How the statistics of a [`Summary`] are taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SummaryOptions {
    /// The first jobs to leave out.
    pub warmup: Option<Warmup>,
    /// The last jobs to leave out.
    pub cooldown: Option<Warmup>,
    /// Shorter run times count as this in the bounded slowdown.
    pub slowdown_bound: Duration,
}

impl Default for SummaryOptions {
    fn default() -> Self {
        Self { warmup: None, cooldown: None, slowdown_bound: SLOWDOWN_BOUND }
    }
}

/// Jain's index over users: 1 if all fare alike, and 1 / n if one of n has everything.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fairness {
    /// Of their GPU-hours, or of their CPU-hours if no job has a GPU.
    pub usage: Option<f64>,
    /// Of their mean waits.
    pub wait: Option<f64>,
    /// Of their mean bounded slowdowns.
    pub bounded_slowdown: Option<f64>,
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
    /// How evenly the users fare.
    pub fairness: Fairness,
    /// The runs that gave way to another job.
    pub preemptions: usize,
    /// The runs that were not their job's first.
    pub restarts: usize,
    /// The CPU-hours that did no useful work, if the trace gives each run's `overhead`.
    pub lost_cpu_hours: Option<f64>,
    /// The same in GPU-hours.
    pub lost_gpu_hours: Option<f64>,
    /// The leases by kind and disk image, if the trace speaks of leases.
    pub leases: Option<LeaseCounts>,
    /// The energy, if it was measured or the platform states its watts.
    pub energy: Option<Energy>,
    /// How much nodes slept, if that is known.
    pub sleep: Option<Sleep>,
    /// What is odd in the log, if [`Summary::with_oddities`] has looked.
    pub oddities: Option<Vec<Oddity>>,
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
        "eligible",
        "start",
        "end",
        "runtime",
        "elapsed",
        "cpus",
        "gpus",
        "memory_mib",
        "time_limit",
        "overhead",
        "lease",
        "requested_start",
        "deadline",
        "image",
    ];

    /// Summarizes a trace.
    pub fn of(trace: &Trace, options: &SummaryOptions) -> Self {
        let mut notes = trace.notes.clone();
        let (jobs, whole) = (&*trace.submitted(), trace.whole_period());
        let counted = warmup::counted(jobs, options, &mut notes);
        let by_user = || {
            let ledger = Ledger::of(trace, &[job::USER.name]).expect("every trace has a column of users");
            let selected = (jobs.len() < trace.len()).then(|| Grouping::by(jobs, &[job::USER.name]));
            let selected = selected.and_then(Result::ok);
            let samples = samples(jobs, selected.as_ref().unwrap_or(&ledger.grouping), counted, options);
            (ledger, samples)
        };
        let ((ledger, [wait, turnaround, runtime, slowdown]), ((load, whole_load), (started, rejected))) =
            rayon::join(by_user, || (Load::of_periods(trace, whole), count_outcomes(jobs, &mut notes)));
        if trace.platform.is_none() {
            notes.add(crate::NO_PLATFORM);
        }
        if jobs.is_empty() {
            notes.add("no job is selected");
        }
        let names = ledger.grouping.keys.text(job::USER);
        let users =
            || ledger.entries.iter().zip(names.iter()).filter_map(|(entry, name)| name.and(Some(entry)));
        let hours = |which| ledger.hours(which, ledger.entries.iter().map(|entry| entry.work[which]).sum());
        let usage = users().filter(|entry| !entry.is_empty());
        let main = main_resource(trace) as usize;
        let span = if trace.window.is_open() { whole.map(|whole| whole.span) } else { jobs.span() };
        let overhead = [&jobs.jobs, &jobs.runs.rows].map(|table| table.values(job::OVERHEAD).untyped());
        let lost = |resource: Resource| {
            overhead[0].known().next()?;
            Some(resource.hours(jobs.sum_over_runs(resource, |run| run.cell(&overhead).map(Duration))?))
        };
        Self {
            origin: trace.origin.clone(),
            clock: trace.clock().clone(),
            jobs: jobs.len(),
            started,
            rejected,
            skipped: jobs.len() - started - rejected,
            users: Some(users().filter(|entry| entry.jobs > 0).count()).filter(|users| *users > 0),
            makespan: span.filter(|_| jobs.jobs.values(job::END).known().next().is_some()).map(Span::length),
            cpu_hours: hours(0),
            gpu_hours: hours(1),
            load,
            whole_load,
            fairness: Fairness {
                usage: jain(usage.filter_map(|entry| ledger.hours(main, entry.work[main]))),
                wait: jain(wait.means_of_users.into_iter()),
                bounded_slowdown: jain(slowdown.means_of_users.into_iter()),
            },
            wait: wait.statistics,
            turnaround: turnaround.statistics,
            runtime: runtime.statistics,
            bounded_slowdown: slowdown.statistics,
            preemptions: count_preemptions(jobs),
            restarts: jobs.runs.jobs.len() - jobs.runs.jobs.chunk_by(|left, right| left == right).count(),
            lost_cpu_hours: lost(Resource::Cpus),
            lost_gpu_hours: lost(Resource::Gpus),
            leases: LeaseCounts::of(&jobs.jobs),
            energy: Energy::of(trace, &mut notes).unwrap_or_else(|error| {
                notes.add(format!("the energy is unknown: {error}"));
                None
            }),
            sleep: Sleep::of(trace),
            oddities: None,
            notes,
        }
    }

    /// This summary of `trace`, with what is odd in it. A replay's own summary does without.
    pub fn with_oddities(self, trace: &Trace) -> Self {
        let oddities = self.load.as_ref().map(|load| oddities::find(trace, load.span));
        Self { oddities: Some(oddities.unwrap_or_default()), ..self }
    }

    /// The mean absolute difference between a replay's estimates and the run times.
    pub fn estimate_error(&self) -> Option<Duration> {
        match self.origin {
            Origin::Recorded => None,
            Origin::Replayed { estimate_error, .. } => estimate_error,
        }
    }

    /// The policy and the estimate behind the schedule.
    pub fn policy(&self) -> (&str, Option<&str>) {
        match &self.origin {
            Origin::Recorded => ("recorded", None),
            Origin::Replayed { policy, estimate, .. } => (policy, Some(estimate)),
        }
    }
}

/// The waits, turnarounds, run times and bounded slowdowns of the jobs that are `counted`.
fn samples(
    trace: &Trace,
    users: &Grouping,
    counted: Option<Range<warmup::Place>>,
    options: &SummaryOptions,
) -> [Sample; 4] {
    let (timings, submit) = (Timings::of(trace), trace.jobs.values(job::SUBMIT));
    let (rows, runtime) = (trace.len(), trace.jobs.values(job::RUNTIME));
    let counts = |row| counted.as_ref().is_none_or(|it| it.contains(&(submit.get(row), row))).then_some(row);
    let whole = &Grouping::whole(trace.clock());
    let ((wait, turnaround), (runtime, slowdown)) = rayon::join(
        || {
            let wait = Sample::of(rows, users, |row| timings.wait(counts(row)?));
            (wait, Sample::of(rows, whole, |row| timings.turnaround(counts(row)?)))
        },
        || {
            let slowdown = |row| timings.bounded_slowdown(counts(row)?, options.slowdown_bound);
            (Sample::of(rows, whole, |row| runtime.get(counts(row)?)), Sample::of(rows, users, slowdown))
        },
    );
    [wait, turnaround, runtime, slowdown]
}

/// (Σ x)² / (n Σ x²); 1 if all are 0.
fn jain(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum, squares) =
        values.fold((0.0, 0.0, 0.0), |(count, sum, squares), x| (count + 1.0, sum + x, squares + x * x));
    (count > 0.0).then(|| if squares > 0.0 { (sum * sum / (count * squares)).min(1.0) } else { 1.0 })
}

fn count_preemptions(trace: &Trace) -> usize {
    let preempted = |table| {
        let text = Table::text(table, job::STATE);
        let states = text.words().any(|word| word == State::Preempted.name()).then(|| States::of(table));
        let rows = if states.is_some() { 0..table.len() } else { 0..0 };
        rows.filter(move |row| states.as_ref().and_then(|it| it.get(*row)) == Some(State::Preempted))
    };
    let single = preempted(&trace.jobs).filter(|row| trace.runs.of(JobIndex::of(*row)).is_empty());
    single.count() + preempted(&trace.runs.rows).count()
}

/// Counts the jobs started and rejected, and notes why others did not run.
fn count_outcomes(trace: &Trace, notes: &mut Notes) -> (usize, usize) {
    let (states, start) = (States::of(&trace.jobs), trace.jobs.values(job::START));
    let (runtime, elapsed) = (trace.jobs.values(job::RUNTIME), trace.jobs.values(job::ELAPSED));
    let pass = |rows: Range<usize>| {
        let (mut untimed, mut idle) = (0, BTreeMap::new());
        for row in rows.filter(|row| start.get(*row).is_none()) {
            match runtime.get(row).or(elapsed.get(row)) {
                Some(_) => untimed += 1,
                None => *idle.entry(states.get(row)).or_insert(0) += 1,
            }
        }
        (untimed, idle)
    };
    let (untimed, idle) = parallel::fold(trace.len(), 1, pass, |(untimed, mut idle), more| {
        more.1.into_iter().for_each(|(state, jobs)| *idle.entry(state).or_insert(0) += jobs);
        (untimed + more.0, idle)
    });
    notes.count(untimed, "job", "ran at an unknown time, and so count in neither waits nor utilization");
    if trace.origin == Origin::Recorded {
        for (state, jobs) in &idle {
            let state = state.map_or("no state", State::name);
            notes.count(*jobs, "job", format_args!("never ran or had no run time ({state})"));
        }
    }
    (trace.len() - idle.values().sum::<usize>(), idle.get(&Some(State::Rejected)).copied().unwrap_or(0))
}
