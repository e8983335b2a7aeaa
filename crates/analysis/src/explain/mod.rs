//! Why jobs waited, and why resources stood idle, in any schedule with a platform.
//!
//! Each instant of a wait has one [`Cause`], which follows from what was free at that instant.

mod demand;
mod holdings;
mod story;
mod sweep;
#[cfg(test)]
mod tests;

use jobtrace_model::{
    Column, Duration, Error, JobIndex, Notes, Platform, Resource, Result, Span, State, States, Table, Time,
    Trace, derived::Timings, job,
};

use crate::Grouping;
use demand::Demands;
pub use story::{Holder, Story};

/// Why a job was not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It was not yet eligible.
    Held,
    /// Too little was free on the nodes that it may use.
    Capacity,
    /// Enough was free, but in no shape that it could take.
    Fragmentation,
    /// It would have fitted.
    Policy,
}

impl Cause {
    /// Every cause, in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Held, Self::Capacity, Self::Fragmentation, Self::Policy];

    /// Its name as a column.
    pub const fn name(self) -> &'static str {
        ["held", "capacity", "fragmentation", "policy"][self as usize]
    }

    /// What it means, said of a job.
    pub const fn about(self) -> &'static str {
        [
            "it was not yet eligible",
            "too little was free on the nodes that it may use",
            "enough was free, but in no shape that it could take",
            "it would have fitted, but the scheduler did not start it",
        ][self as usize]
    }
}

/// A wait, by [`Cause`].
pub type Split = [Duration; 4];

/// What became of the time of one resource, in stored units times microseconds.
///
/// What is idle at an instant goes first to the waiting jobs that would fit, up to what they ask
/// for, and then to the other waiting jobs that may use those nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Idle {
    /// All that was in service, idle or not.
    pub capacity: i128,
    /// No waiting job asked for it.
    pub no_demand: i128,
    /// Jobs waited for it that did not fit.
    pub wrong_shape: i128,
    /// Jobs waited for it that would have fitted.
    pub held_back: i128,
}

/// The causes of all waits and idle time of a schedule.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// For each job, its wait; `None` if it has none, or was submitted outside the window.
    pub waits: Vec<Option<Split>>,
    /// The idle time of the CPUs and of the GPUs, where the platform states them.
    pub idle: Vec<(Resource, Idle)>,
    /// The story of the job that was asked about.
    pub story: Option<Story>,
    /// What was assumed.
    pub notes: Notes,
}

/// A stretch in which an eligible job did not run.
#[derive(Clone, Copy, Debug)]
struct Waiting {
    job: JobIndex,
    span: Span,
}

impl Explanation {
    /// The columns that are read, besides those of requests.
    pub const COLUMNS: &[&str] = &[
        "job_id",
        "user",
        "state",
        "submit",
        "eligible",
        "requested_start",
        "start",
        "end",
        "runtime",
        "elapsed",
        "allocation",
        "constraints",
    ];

    /// Explains `trace`, and tells the story of `watched`.
    pub fn of(trace: &Trace, watched: Option<JobIndex>) -> Result<Self> {
        let platform = platform(trace)?;
        let mut notes = Notes::default();
        let demands = Demands::of(trace, platform, &mut notes)?;
        let mut holdings = holdings::Holdings::of(trace, platform, &mut notes)?;
        let (mut waits, waiting) = waiting(trace, &mut notes);
        let span = trace.whole_period().map(|whole| trace.covered_period().unwrap_or(whole).span);
        let span = span.unwrap_or(Span { begin: Time(0), end: Time(0) });
        if trace.span().is_some_and(|whole| whole != span) {
            let [begin, end] = [span.begin, span.end].map(|time| trace.clock().show(time));
            notes.add(format!("idle time is counted from {begin} to {end}"));
        }
        let swept = sweep::run(platform, &demands, &mut holdings, &waiting, span, watched, &mut waits);
        let story = watched
            .map(|job| Story::of(trace, &demands, &holdings, job, waits[job.row()], &waiting, swept.watched));
        let submit = trace.jobs.values(job::SUBMIT);
        for (row, wait) in waits.iter_mut().enumerate() {
            wait.take_if(|_| !submit.get(row).is_some_and(|time| trace.window.contains(time)));
        }
        let idle = [Resource::Cpus, Resource::Gpus].into_iter().zip(swept.idle);
        Ok(Self { waits, idle: idle.filter(|(it, _)| platform.total(*it) > Some(0)).collect(), story, notes })
    }

    /// A row for each job submitted in the window, with its wait and the parts of that.
    pub fn jobs(&self, trace: &Trace) -> Result<Table> {
        let mut table =
            Table::new(trace.len(), trace.clock().clone()).with(job::ID.name, trace.column(job::ID.name)?);
        table.set("wait", Column::of(self.waits.iter().map(|wait| wait.map(total))));
        for cause in Cause::ALL {
            table.set(
                cause.name(),
                Column::of(self.waits.iter().map(|wait| Some(wait.as_ref()?[cause as usize]))),
            );
        }
        let submit = trace.jobs.values(job::SUBMIT);
        let inside = |row: &u32| submit.get(*row as usize).is_none_or(|time| trace.window.contains(time));
        Ok(table.take(&(0..trace.len() as u32).filter(inside).collect::<Vec<_>>()))
    }

    /// A row for each group of jobs that has any waits: their mean, and the hours and share of each cause.
    pub fn groups<S: AsRef<str>>(&self, trace: &Trace, by: &[S]) -> Result<Table> {
        let grouping = Grouping::by(trace, by)?;
        let mut sums = vec![(0_i64, [0_i128; 4]); grouping.len()];
        for (row, wait) in self.waits.iter().enumerate() {
            let (jobs, parts) = &mut sums[grouping.group(row)];
            *jobs += i64::from(wait.is_some());
            parts.iter_mut().zip(wait.iter().flatten()).for_each(|(sum, part)| *sum += i128::from(part.0));
        }
        let rows: Vec<u32> = (0..).zip(&sums).filter(|(_, sum)| sum.0 > 0).map(|(row, _)| row).collect();
        sums.retain(|(jobs, _)| *jobs > 0);
        let hours = |time: i128| Some(time as f64 / Duration::HOUR.0 as f64);
        let all = |parts: &[i128; 4]| parts.iter().sum::<i128>();
        let mut table =
            grouping.keys.take(&rows).with("jobs", Column::of(sums.iter().map(|sum| Some(sum.0))));
        let means = sums.iter().map(|(jobs, parts)| Some(Duration((all(parts) / i128::from(*jobs)) as i64)));
        table.set("mean_wait", Column::of(means));
        table.set("wait_hours", Column::floats(sums.iter().map(|(_, parts)| hours(all(parts)))));
        for cause in Cause::ALL {
            let parts = sums.iter().map(|(_, parts)| hours(parts[cause as usize]));
            table.set(&format!("{}_hours", cause.name()), Column::floats(parts));
        }
        for cause in Cause::ALL {
            let share = |parts| (all(parts) != 0).then(|| parts[cause as usize] as f64 / all(parts) as f64);
            table.set(&format!("{}_share", cause.name()), Column::floats(sums.iter().map(|it| share(&it.1))));
        }
        Ok(table)
    }

    /// A row for the CPUs and one for the GPUs: their idle hours, by reason.
    pub fn idle_table(&self) -> Table {
        let mut table = Table::new(self.idle.len(), Default::default());
        table.set("resource", Column::text(self.idle.iter().map(|(resource, _)| Some(resource.name()))));
        let mut hours = |name, part: fn(&Idle) -> i128| {
            table.set(name, Column::floats(self.idle.iter().map(|(it, idle)| Some(it.hours(part(idle))))));
        };
        hours("capacity_hours", |idle| idle.capacity);
        hours("idle_hours", |idle| idle.no_demand + idle.wrong_shape + idle.held_back);
        hours("no_demand_hours", |idle| idle.no_demand);
        hours("wrong_shape_hours", |idle| idle.wrong_shape);
        hours("held_back_hours", |idle| idle.held_back);
        table
    }
}

fn total(split: Split) -> Duration {
    split.into_iter().fold(Duration::ZERO, |sum, part| sum + part)
}

fn platform(trace: &Trace) -> Result<&Platform> {
    if trace.jobs.values(job::START).known().next().is_none() || trace.jobs.values(job::SUBMIT).is_empty() {
        return Err(Error::input(
            "no job has both a submit time and a start, so there are no waits to explain",
        )
        .hint("make a schedule with `jobtrace simulate -o FILE`, and explain that"));
    }
    trace.platform.as_ref().ok_or_else(|| {
        Error::input("what was free cannot be told without the machine")
            .hint("pass --platform FILE for nodes, or --cpus N or --gpus N for one pool")
    })
}

/// For each job that has a wait, the part that needs no look at the machine; and the rest, as
/// stretches. Jobs that never started have stretches too, since they were demand.
fn waiting(trace: &Trace, notes: &mut Notes) -> (Vec<Option<Split>>, Vec<Waiting>) {
    let [submit, eligible, start, end] =
        [job::SUBMIT, job::ELIGIBLE, job::START, job::END].map(|it| trace.jobs.values(it));
    let (timings, states) = (Timings::of(trace), States::of(&trace.jobs));
    let asked_for = trace.jobs.values(job::REQUESTED_START);
    let requeued_until = trace.runs.rows.values(job::ELIGIBLE);
    let last_seen = trace.span().map_or(Time(0), |span| span.end);
    let (mut waits, mut waiting, mut paused) = (vec![None; trace.len()], Vec::new(), 0);
    let mut stretch = |row: usize, begin: Time, end: Time| {
        waiting
            .extend((begin < end).then_some(Waiting { job: JobIndex::of(row), span: Span { begin, end } }));
    };
    for (row, split) in waits.iter_mut().enumerate() {
        let Some(submitted) = submit.get(row) else { continue };
        let Some(wait) = timings.wait(row) else {
            let left = end.get(row).or((states.get(row) == Some(State::Pending)).then_some(last_seen));
            let refused = matches!(states.get(row), Some(State::Rejected | State::Skipped));
            let joined = if eligible.is_empty() { Some(submitted) } else { eligible.get(row) };
            if let (Some(joined), Some(left), false) = (joined, left, refused) {
                stretch(row, joined.max(submitted), left);
            }
            continue;
        };
        let (mut held, mut left, mut from) = (Duration::ZERO, wait, submitted);
        let runs = trace.runs_of(row..row + 1).filter_map(|run| Some((run.span()?, run.part)));
        let unfinished = start.get(row).map(|begin| (Span { begin, end: begin }, None));
        for (span, part) in runs.chain(unfinished) {
            let gap = (span.begin - from).min(left).max(Duration::ZERO);
            let ready = part
                .filter(|_| from != submitted)
                .map_or(eligible.get(row).max(asked_for.get(row)), |it| requeued_until.get(it as usize));
            let not_eligible =
                ready.map_or(Duration::ZERO, |ready| (ready - from).clamp(Duration::ZERO, gap));
            stretch(row, from + not_eligible, from + gap);
            (held, left, from) = (held + not_eligible, left - gap, from.max(span.end));
        }
        paused += usize::from(left != Duration::ZERO);
        *split = Some([held, Duration::ZERO, Duration::ZERO, left]);
    }
    notes.count(
        paused,
        "job",
        "with waiting time outside the queue (a suspension, or a change of the clock), counted as policy",
    );
    (waits, waiting)
}
