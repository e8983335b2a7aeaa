//! What has happened to each job so far, and what is running.

use jobtrace_model::{Duration, Time};
use rustc_hash::FxHashMap;

use crate::{JobId, RequestId, calendar::Calendar};

/// A run in progress. The number is used again once the run is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId(pub u32);

impl RunId {
    /// As an index.
    #[inline]
    pub fn at(self) -> usize {
        self.0 as usize
    }
}

/// A job while it holds resources.
#[derive(Clone, Debug)]
pub struct Run<G> {
    /// Whose run it is.
    pub job: JobId,
    /// What the job asks for.
    pub request: RequestId,
    /// When it started.
    pub start: Time,
    /// When its estimate says that it ends. This is always in the future.
    pub promised: Time,
    /// What it holds.
    pub grant: G,
    /// When it really ends. No policy may look at this.
    pub(crate) end: Time,
    /// The time of its entry in the calendar; `None` once it is over.
    pub(crate) due: Option<Time>,
    /// The estimate of all the job's useful time, which `promised` follows from.
    pub(crate) expected: Duration,
}

/// What a job that has been preempted carries to its next run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Carried {
    /// Useful time that is done.
    pub done: Duration,
    /// Time that it must spend before it does more.
    pub debt: Duration,
    /// All the time that it has run.
    pub attained: Duration,
    pub expected: Duration,
}

impl Carried {
    /// How long its next run is expected to last.
    #[inline]
    pub fn estimate(&self) -> Duration {
        (self.expected - self.done).max(Duration(1)) + self.debt
    }
}

/// One run of a job that has several.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PastRun {
    pub job: JobId,
    pub start: Time,
    pub end: Time,
    pub overhead: Duration,
    pub preempted: bool,
    pub allocation: Option<u32>,
}

/// The outcome of each job, by [`JobId`].
#[derive(Debug, Default)]
pub(crate) struct Outcomes {
    /// The start of its last run; [`Time::NEVER`] if it has had none.
    pub starts: Vec<Time>,
    pub ends: Vec<Time>,
    /// Its estimate when it arrived.
    pub estimates: Vec<Duration>,
    /// The code of its last run's allocation, where those are kept.
    pub allocations: Vec<Option<u32>>,
    pub past_runs: Vec<PastRun>,
    /// The jobs that the policy refused, each with its reason.
    pub refusals: FxHashMap<JobId, String>,
    /// The jobs that preemption ended for good.
    pub cancelled: Vec<JobId>,
}

/// The runs in progress, with their grants of type `G`, and the outcomes so far.
#[derive(Debug)]
pub struct Ledger<G> {
    runs: Vec<Run<G>>,
    vacant: Vec<RunId>,
    calendar: Calendar,
    pub(crate) carried: FxHashMap<JobId, Carried>,
    pub(crate) outcomes: Outcomes,
}

impl<G: Default> Ledger<G> {
    pub(crate) fn new(jobs: usize, allocations: bool) -> Self {
        let outcomes = Outcomes {
            starts: vec![Time::NEVER; jobs],
            ends: vec![Time::NEVER; jobs],
            estimates: Vec::with_capacity(jobs),
            allocations: vec![None; if allocations { jobs } else { 0 }],
            ..Outcomes::default()
        };
        let (calendar, carried) = Default::default();
        Self { runs: Vec::new(), vacant: Vec::new(), calendar, carried, outcomes }
    }

    /// A run in progress.
    #[inline]
    pub fn run(&self, run: RunId) -> &Run<G> {
        &self.runs[run.at()]
    }

    /// Whether `run` is in progress, and is one of `job`.
    #[inline]
    pub fn is_running(&self, run: RunId, job: JobId) -> bool {
        self.run(run).job == job && self.run(run).due.is_some()
    }

    /// The runs in progress, in all domains.
    pub fn running(&self) -> impl Iterator<Item = (RunId, &Run<G>)> {
        (0..).map(RunId).zip(&self.runs).filter(|(_, run)| run.due.is_some())
    }

    /// The number of runs in progress.
    #[inline]
    pub fn count(&self) -> usize {
        self.runs.len() - self.vacant.len()
    }

    /// What a job that has arrived brings to its next run, or brought to its present one.
    #[inline]
    pub(crate) fn carried(&self, job: JobId) -> Carried {
        let fresh = || Carried { expected: self.outcomes.estimates[job.at()], ..Carried::default() };
        self.carried_over(job).unwrap_or_else(fresh)
    }

    /// The same, if it has been preempted.
    #[inline]
    pub(crate) fn carried_over(&self, job: JobId) -> Option<Carried> {
        #[inline(never)]
        fn look_up(carried: &FxHashMap<JobId, Carried>, job: JobId) -> Option<Carried> {
            carried.get(&job).copied()
        }
        if self.carried.is_empty() { None } else { look_up(&self.carried, job) }
    }

    #[inline]
    pub(crate) fn open(&mut self, run: Run<G>) -> RunId {
        let job = run.job;
        self.outcomes.starts[job.at()] = run.start;
        let due = run.due;
        let id = self.vacant.pop().unwrap_or(RunId(self.runs.len() as u32));
        match self.runs.get_mut(id.at()) {
            Some(slot) => *slot = run,
            None => self.runs.push(run),
        }
        due.into_iter().for_each(|due| self.calendar.add(due, job, id));
        id
    }

    /// Changes a run's `end` or `promised`, and moves its entry in the calendar to match.
    pub(crate) fn revise(&mut self, id: RunId, change: impl FnOnce(&mut Run<G>)) {
        let run = &mut self.runs[id.at()];
        change(run);
        let due = run.end.min(run.promised);
        run.due = Some(due);
        self.calendar.add(due, run.job, id);
    }

    /// Makes a run that has just been opened start later.
    pub(crate) fn delay_start(&mut self, id: RunId, start: Time) {
        self.runs[id.at()].start = start;
        self.outcomes.starts[self.runs[id.at()].job.at()] = start;
    }

    /// Moves a run's end. One that has just been taken off the calendar is put back by whoever took it.
    pub(crate) fn move_end(&mut self, id: RunId, end: Time) {
        match self.run(id).due {
            _ if self.run(id).end == end => {}
            Some(Time::NEVER) => self.runs[id.at()].end = end,
            _ => self.revise(id, |run| run.end = end),
        }
    }

    #[inline]
    pub(crate) fn close(&mut self, id: RunId) -> Run<G> {
        self.vacant.push(id);
        let run = &mut self.runs[id.at()];
        run.due = None;
        Run { grant: std::mem::take(&mut run.grant), ..*run }
    }

    /// Clears the calendar of withdrawn entries, once those are most of it.
    pub(crate) fn tidy(&mut self) {
        if self.calendar.len() > 2 * self.count() + 64 {
            let runs = &self.runs;
            self.calendar
                .retain(|(time, job, run)| (runs[run.at()].job, runs[run.at()].due) == (job, Some(time)));
        }
    }

    /// When a run next needs attention.
    #[inline]
    pub(crate) fn next_due(&mut self) -> Option<(Time, RunId)> {
        loop {
            let (time, job, run) = self.calendar.first()?;
            if self.run(run).job == job && self.run(run).due == Some(time) {
                return Some((time, run));
            }
            self.calendar.drop_first();
        }
    }

    /// Takes a run that is due at `now` off the calendar.
    #[inline]
    pub(crate) fn take_due(&mut self, now: Time) -> Option<RunId> {
        let (_, run) = self.next_due().filter(|(time, _)| *time <= now)?;
        self.calendar.drop_first();
        // A second entry for the same instant must not match.
        self.runs[run.at()].due = Some(Time::NEVER);
        Some(run)
    }
}
