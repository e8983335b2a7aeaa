//! When jobs were on the machine and when in the queue, and how much they held or asked for there.

use std::ops::Range;

use jobtrace_model::{
    Duration, JobIndex, Notes, Resource, Run, Span, State, States, Time, Trace, Values, job,
};

use crate::parallel;

/// One job, and its CPUs, GPUs and memory in stored units. What is unknown adds nothing.
pub(crate) type Amounts = [i64; 4];

/// A stretch of time that a job spent running, or waiting.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stay {
    /// The job's row.
    pub job: usize,
    /// The row with its size: the job's, or past the jobs for one of several runs.
    pub sized_by: usize,
    pub span: Span,
}

impl Stay {
    /// That of a run, if it has a start.
    #[inline]
    pub fn of(trace: &Trace, run: Run) -> Option<Self> {
        let job = run.job.row();
        Some(Self {
            job,
            sized_by: run.part.map_or(job, |part| trace.len() + part as usize),
            span: run.span()?,
        })
    }
}

/// The stays of a trace's jobs.
pub(crate) struct Stays<'a> {
    trace: &'a Trace,
    states: States,
    held: [[Values<'a, i64>; 2]; 3],
    asked: [Values<'a, i64>; 3],
    /// From the first to the last time in the log; `None` if it has none, or none in the window.
    pub extent: Option<Span>,
    /// Whether the log has jobs, but does not say when any of them ran or waited.
    pub is_blind: bool,
    untimed: usize,
    unsized_runs: usize,
}

impl<'a> Stays<'a> {
    pub fn of(trace: &'a Trace) -> Self {
        let jobs = &trace.jobs;
        let held = Resource::ALL.map(|resource| trace.held(resource));
        let times = [job::SUBMIT, job::START, job::END].map(|key| jobs.values(key));
        let survey = |rows: Range<usize>| {
            let (mut first, mut last, mut odd) = (Time::NEVER, Time(i64::MIN), [0, 0]);
            for times in times.iter().filter(|times| !times.is_empty()) {
                for time in rows.clone().filter_map(|row| times.get(row)) {
                    (first, last) = (first.min(time), last.max(time));
                }
            }
            trace.runs_of(rows).for_each(|run| match run.span() {
                Some(span) => {
                    last = last.max(span.end);
                    odd[1] += usize::from(run.cell(&held[0]).or_else(|| run.cell(&held[1])).is_none());
                }
                None => odd[0] += 1,
            });
            (first, last, odd)
        };
        let (begin, end, [untimed, unsized_runs]) =
            parallel::fold(trace.len(), 1, survey, |(first, last, mut odd), more| {
                parallel::add(&mut odd, more.2);
                (first.min(more.0), last.max(more.1), odd)
            });
        let window = trace.window;
        let touched = window.since.is_none_or(|it| it <= end) && window.until.is_none_or(|it| begin < it);
        let (states, [_, starts, ends]) = (States::of(jobs), times.map(|it| it.known().next().is_some()));
        let waited = || ends || (0..trace.len()).any(|row| states.get(row) == Some(State::Pending));
        Self {
            trace,
            is_blind: !trace.is_empty() && !starts && (untimed > 0 || !waited()),
            states,
            held,
            asked: [
                jobs.values(job::REQUESTED_CPUS).untyped(),
                jobs.values(job::REQUESTED_GPUS).untyped(),
                jobs.values(job::REQUESTED_MEMORY).untyped(),
            ],
            extent: (begin <= end && touched).then_some(Span { begin, end }),
            untimed,
            unsized_runs,
        }
    }

    /// The extent, or the window on the sides where one is given.
    pub fn span(&self) -> Option<Span> {
        self.extent.map(|extent| self.trace.window.or(extent))
    }

    /// The extent with its last instant inside it.
    pub fn instants(&self) -> Option<Span> {
        self.extent.map(|extent| Span { end: extent.end + Duration(1), ..extent })
    }

    /// Says which runs a table of use over time cannot show.
    pub fn note_omissions(&self, notes: &mut Notes) {
        if self.is_blind {
            return notes.add(crate::NO_STARTS);
        }
        notes.count(self.untimed, "run", "left out for want of a start time");
        notes.count(self.unsized_runs, "run", "of unknown size counted as holding nothing");
    }

    /// Whether the log says how much of `resource` any job held or asked for.
    pub fn knows(&self, resource: Resource) -> bool {
        let at = resource as usize;
        self.held[at][0].known().chain(self.asked[at].known()).next().is_some()
    }

    /// What a running job holds.
    #[inline]
    pub fn held(&self, sized_by: usize) -> Amounts {
        let amount = |[jobs, parts]: &[Values<'_, i64>; 2]| match sized_by.checked_sub(self.trace.len()) {
            None => jobs.get(sized_by),
            Some(part) if parts.is_empty() => jobs.get(self.trace.runs.jobs[part].row()),
            Some(part) => parts.get(part),
        };
        let [cpus, gpus, memory] = &self.held;
        [1, amount(cpus).unwrap_or(0), amount(gpus).unwrap_or(0), amount(memory).unwrap_or(0)]
    }

    /// What a waiting job asks for.
    #[inline]
    pub fn asked(&self, job: usize) -> Amounts {
        let amount = |at: usize| self.asked[at].get(job).or_else(|| self.held[at][0].get(job)).unwrap_or(0);
        [1, amount(0), amount(1), amount(2)]
    }

    /// Visits the runs of the jobs in these rows that have a start.
    #[inline]
    pub fn running(&self, rows: Range<usize>, visit: impl FnMut(Stay)) {
        self.trace.runs_of(rows).filter_map(|run| Stay::of(self.trace, run)).for_each(visit);
    }

    /// Visits the waits of the jobs in these rows: before the first run, between runs, and until a
    /// job that did not run (again) was cancelled or the log ends.
    #[inline]
    pub fn waiting(&self, rows: Range<usize>, mut visit: impl FnMut(Stay)) {
        let (jobs, runs) = (&self.trace.jobs, &self.trace.runs);
        let [submit, start, end] = [job::SUBMIT, job::START, job::END].map(|key| jobs.values(key));
        let (runtime, elapsed) = (jobs.values(job::RUNTIME), jobs.values(job::ELAPSED));
        let left = |job: usize| match self.states.get(job) {
            Some(State::Rejected | State::Skipped) => None,
            Some(State::Pending) => self.extent.map(|extent| extent.end),
            _ => end.get(job),
        };
        let mut wait = |job, begin: Option<Time>, end: Option<Time>| {
            if let Some((begin, end)) = begin.zip(end).filter(|(begin, end)| begin < end) {
                visit(Stay { job, sized_by: job, span: Span { begin, end } });
            }
        };
        for job in rows.clone() {
            let never_ran = || runtime.get(job).or(elapsed.get(job)).is_none();
            wait(job, submit.get(job), start.get(job).or_else(|| left(job).filter(|_| never_ran())));
        }
        let parts = runs.of(JobIndex::of(rows.start)).start..runs.of(JobIndex::of(rows.end)).start;
        for same in runs.jobs[parts].chunk_by(|left, right| left == right) {
            let (job, mut since, mut last) = (same[0].row(), None, None);
            for run in self.trace.runs_of(job..job + 1) {
                wait(job, since, run.start);
                (since, last) = (run.span().map(|span| span.end), run.part);
            }
            if last.is_some_and(|last| last as usize + 1 < runs.of(same[0]).end) {
                wait(job, since, left(job));
            }
        }
    }
}
