//! A trace: jobs, their runs, and what is known about where and when they ran.

use std::borrow::Cow;

use crate::{
    Clock, Column, Duration, Error, Notes, Platform, Resource, Result, Runs, Span, Table, Time, Values,
    Window, derived, job,
};

/// A row of [`Trace::jobs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobIndex(pub u32);

impl JobIndex {
    /// The job in this row.
    #[inline]
    pub fn of(row: usize) -> Self {
        Self(row as u32)
    }

    /// Its row.
    #[inline]
    pub fn row(self) -> usize {
        self.0 as usize
    }
}

/// Where a trace's starts and ends come from.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Origin {
    /// They are as the log has them.
    #[default]
    Recorded,
    /// They are the result of a replay.
    Replayed {
        /// The policy, as the user named it.
        policy: String,
        /// What the policy took for run times.
        estimate: String,
        /// The mean absolute difference between those estimates and the run times.
        estimate_error: Option<Duration>,
    },
}

/// A log, a generated workload or a schedule. Cloning is cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// A row for each job, in the file's order, with the columns of [`job`] and any others.
    ///
    /// A job ran if it has a `runtime`, or is unfinished and has an `elapsed`. One that has a
    /// `runtime` and a `start` has an `end` too.
    pub jobs: Table,
    /// The runs of the jobs that have several.
    pub runs: Runs,
    /// The machine, if known.
    pub platform: Option<Platform>,
    /// The times asked about. Use counts within it; statistics count the jobs submitted in it.
    pub window: Window,
    /// What the file says about itself, line by line, as in SWF's header.
    pub header: Vec<String>,
    /// Where the starts and ends come from.
    pub origin: Origin,
    /// When nodes slept, and the energy that was measured.
    pub power: std::sync::Arc<crate::PowerLog>,
    /// Every assumption and repair so far.
    pub notes: Notes,
}

impl Trace {
    /// The most jobs that a trace may hold.
    pub const MOST_JOBS: usize = 1_000_000_000;

    /// A trace of these jobs.
    pub fn new(jobs: Table) -> Self {
        Self { jobs, ..Self::default() }
    }

    /// The number of jobs.
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    /// Whether there are no jobs.
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// What the times mean.
    pub fn clock(&self) -> &Clock {
        &self.jobs.clock
    }

    /// A stored or derived column, with a row for each job. A named column that this trace lacks is
    /// all unknown.
    pub fn column(&self, name: &str) -> Result<Column> {
        if let Some(column) = self.jobs.column(name) {
            Ok(column.clone())
        } else if let Some(derived) = derived::ALL.iter().find(|derived| derived.name == name) {
            (derived.compute)(self)
        } else if name == job::RUN.name {
            Ok(Column::of(std::iter::repeat_n(Some(1_i64), self.len())))
        } else if let Some(field) = job::field(name) {
            Ok(Column::unknown(field.kind, self.len()))
        } else {
            Err(Error::unknown(
                "column",
                name,
                self.jobs.names().chain(derived::ALL.iter().map(|it| it.name)),
            ))
        }
    }

    /// A job as messages name it: by its id, else by its place in the file.
    pub fn describe(&self, job: JobIndex) -> String {
        match self.jobs.column(job::ID.name).filter(|ids| ids.is_known(job.row())) {
            Some(ids) => format!("job {}", ids.show(job.row(), self.clock()).escape_debug()),
            None => format!("job number {}", job.row() + 1),
        }
    }

    /// How much of `resource` jobs and their separate runs hold, for [`Run::cell`](crate::Run::cell).
    pub fn held(&self, resource: Resource) -> [Values<'_, i64>; 2] {
        [resource.held(&self.jobs), resource.held(&self.runs.rows)]
    }

    /// The jobs in these rows, in this order, with their runs.
    pub fn take(&self, rows: &[u32]) -> Self {
        let (mut jobs, mut parts) = (Vec::new(), Vec::new());
        if !self.runs.jobs.is_empty() {
            for (new, old) in (0..).zip(rows) {
                for part in self.runs.of(JobIndex(*old)) {
                    jobs.push(JobIndex(new));
                    parts.push(part as u32);
                }
            }
        }
        Self {
            jobs: self.jobs.take(rows),
            runs: Runs { jobs, rows: self.runs.rows.take(&parts) },
            ..self.clone()
        }
    }

    /// The jobs whose rows `keep` accepts.
    pub fn filter(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        let rows: Vec<u32> = (0..self.len() as u32).filter(|row| keep(*row as usize)).collect();
        if rows.len() == self.len() { self.clone() } else { self.take(&rows) }
    }

    /// Applies `change` to the jobs and to the rows of their separate runs.
    pub fn change_tables(&mut self, mut change: impl FnMut(&mut Table)) {
        change(&mut self.jobs);
        if !self.runs.jobs.is_empty() {
            change(&mut self.runs.rows);
        }
    }

    /// The jobs submitted in the window, as a trace with no window. Job statistics, conversions and
    /// replays take these. A job with no submit time goes by its start.
    pub fn submitted(&self) -> Cow<'_, Self> {
        if self.window.is_open() {
            return Cow::Borrowed(self);
        }
        let (submit, start) = (self.jobs.values(job::SUBMIT), self.jobs.values(job::START));
        let inside = |row| submit.get(row).or(start.get(row)).is_some_and(|time| self.window.contains(time));
        Cow::Owned(Self { window: Window::default(), ..self.filter(inside) })
    }

    /// The jobs in order of submission, ties keeping theirs; borrowed if they already are.
    pub fn by_submission(&self) -> Cow<'_, Self> {
        let submit = self.jobs.values(job::SUBMIT);
        if submit.known().is_sorted() {
            return Cow::Borrowed(self);
        }
        let mut rows: Vec<u32> = (0..self.len() as u32).collect();
        rows.sort_by_key(|row| submit.get(*row as usize));
        Cow::Owned(self.take(&rows))
    }

    /// The time that is written as 0 in a format that has neither dates nor negative times.
    pub fn relative_zero(&self) -> Time {
        let first = self.jobs.values(job::SUBMIT).known().min().unwrap_or_default();
        if self.clock().is_relative() { first.min(Time::ZERO) } else { first }
    }

    /// From the first submit to the last end, whatever the window; `None` if no job has a time.
    pub fn span(&self) -> Option<Span> {
        let [submit, start, end] = [job::SUBMIT, job::START, job::END].map(|key| self.jobs.values(key));
        let begin = submit.known().min().into_iter().chain(start.known().min()).min()?;
        let elapsed = self.jobs.values(job::ELAPSED);
        let unfinished = (!elapsed.is_empty())
            .then(|| self.runs().filter_map(|run| run.span()).map(|span| span.end).max());
        let last: Option<Time> = end.known().max().max(unfinished.flatten());
        Some(Span { begin, end: last.or(submit.known().max()).unwrap_or(begin).max(begin) })
    }
}
