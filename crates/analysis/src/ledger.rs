//! Jobs and resource-time by group, as an accounting system has them.

use std::ops::Range;

use jobtrace_model::{
    Column, Duration, Resource, Result, Run, Span, Table, Time, Trace, Values, Window, job,
};

use crate::{Grid, Grouping, parallel, stays::Stays};

/// The keys that name a stretch of the calendar. Resource-time goes to those in which it was used.
const CALENDAR: [&str; 3] = ["month", "week", "day"];

/// What one group has to its name.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    /// The jobs submitted in the window.
    pub jobs: i64,
    /// CPU-time and GPU-time used in the window, in stored units times microseconds.
    pub work: [i128; 2],
}

impl Entry {
    pub fn add(&mut self, other: Self) {
        self.jobs += other.jobs;
        parallel::add(&mut self.work, other.work);
    }

    pub fn is_empty(&self) -> bool {
        self.jobs == 0 && self.work == [0, 0]
    }
}

/// The resources of [`Entry::work`], each with the word that its columns begin with.
pub(crate) const CHARGED: [(Resource, &str); 2] = [(Resource::Cpus, "cpu"), (Resource::Gpus, "gpu")];

/// The groups of a trace, and their entries.
pub(crate) struct Ledger {
    pub grouping: Grouping,
    pub entries: Vec<Entry>,
    /// Whether the log gives run times with any job's CPUs, and with any job's GPUs.
    pub knows: [bool; 2],
}

/// Tells the jobs that statistics count: those submitted in the window.
#[derive(Clone, Copy)]
pub(crate) struct Counted<'a> {
    window: Option<Window>,
    submit: Values<'a, Time>,
    start: Values<'a, Time>,
}

impl<'a> Counted<'a> {
    pub fn of(trace: &'a Trace) -> Self {
        let window = Some(trace.window).filter(|window| !window.is_open());
        Self { window, submit: trace.jobs.values(job::SUBMIT), start: trace.jobs.values(job::START) }
    }

    #[inline]
    pub fn has(&self, row: usize) -> bool {
        let time = || self.submit.get(row).or(self.start.get(row));
        self.window.is_none_or(|window| time().is_some_and(|time| window.contains(time)))
    }
}

/// A run, or the part of one in a month, week or day other than that of its job's submission.
struct Piece {
    run: Run,
    span: Span,
}

impl Ledger {
    pub fn of<S: AsRef<str>>(trace: &Trace, by: &[S]) -> Result<Self> {
        Self::charging(trace, by, CHARGED.map(|(resource, _)| trace.held(resource)))
    }

    /// The same groups, with billing-time in the place of CPU-time; `None` if billing is unknown.
    pub fn of_billing<S: AsRef<str>>(trace: &Trace, by: &[S]) -> Result<Option<Self>> {
        let Some(billing) = crate::billing::of(trace) else { return Ok(None) };
        let (billed, empty) = (
            Table::new(trace.len(), trace.clock().clone()).with(job::BILLING.name, billing),
            Table::default(),
        );
        let [billing, none] = [&billed, &empty].map(|table| table.values(job::BILLING).untyped());
        Self::charging(trace, by, [[billing, none], [none, none]]).map(Some)
    }

    fn charging<S: AsRef<str>>(trace: &Trace, by: &[S], held: [[Values<'_, i64>; 2]; 2]) -> Result<Self> {
        let counted = Counted::of(trace);
        let window = trace.window.or(Span { begin: Time(i64::MIN), end: Time::NEVER });
        let work = |run: &Run, length: Duration| {
            held.each_ref().map(|held| i128::from(run.cell(held).unwrap_or(0)) * i128::from(length.0))
        };
        let (grouping, pieces) = group(trace, by, window)?;
        let pass = |rows: Range<usize>, entries: &mut [Entry]| {
            rows.clone()
                .filter(|row| counted.has(*row))
                .for_each(|row| entries[grouping.group(row)].jobs += 1);
            trace.runs_of(rows).for_each(|run| {
                let length = match run.span() {
                    Some(span) => span.within(window).length(),
                    None if counted.has(run.job.row()) => run.length,
                    None => Duration::ZERO,
                };
                parallel::add(&mut entries[grouping.group(run.job.row())].work, work(&run, length));
            });
        };
        let mut entries = parallel::tally(trace.len(), grouping.len(), pass, Entry::add);
        for (row, Piece { run, span }) in (trace.len()..).zip(&pieces) {
            let moved = work(run, span.length());
            parallel::add(&mut entries[grouping.group(row)].work, moved);
            parallel::add(&mut entries[grouping.group(run.job.row())].work, moved.map(|work| -work));
        }
        let timed = [job::RUNTIME, job::ELAPSED].iter().any(|key| !trace.jobs.values(*key).is_empty());
        Ok(Self { grouping, entries, knows: held.map(|held| timed && held[0].known().next().is_some()) })
    }

    /// The groups that have anything to their name.
    pub fn groups(&self) -> Vec<u32> {
        (0..).zip(&self.entries).filter(|(_, entry)| !entry.is_empty()).map(|(group, _)| group).collect()
    }

    /// Some work of the resource at this place of [`CHARGED`], in hours.
    pub fn hours(&self, which: usize, work: i128) -> Option<f64> {
        self.knows[which].then(|| CHARGED[which].0.hours(work))
    }
}

/// `part / whole`, if there is a whole.
pub(crate) fn share(part: impl Into<i128>, whole: impl Into<i128>) -> Option<f64> {
    let (part, whole) = (part.into(), whole.into());
    (whole != 0).then(|| part as f64 / whole as f64)
}

/// Groups the jobs and, in the rows after them, the pieces that count under another date.
fn group<S: AsRef<str>>(trace: &Trace, by: &[S], window: Span) -> Result<(Grouping, Vec<Piece>)> {
    let is_calendar = |name: &str| CALENDAR.contains(&name) && trace.jobs.column(name).is_none();
    let calendar: Vec<&str> = by.iter().map(S::as_ref).filter(|name| is_calendar(name)).collect();
    let cut = if calendar.iter().all(|name| *name == "month") { Grid::months } else { Grid::days };
    let grid = calendar.first().and_then(|_| cut(Stays::of(trace).instants()?, trace.clock()));
    let Some(grid) = grid else { return Ok((Grouping::by(trace, by)?, Vec::new())) };

    let (submit, mut pieces) = (trace.jobs.values(job::SUBMIT), Vec::new());
    for run in trace.runs() {
        let Some(span) = run.span().map(|span| span.within(window)) else { continue };
        let Some(first) = grid.find(span.begin).filter(|_| span.begin < span.end) else { continue };
        let intervals = (first..grid.len()).map(|at| grid.interval(at)).take_while(|it| it.begin < span.end);
        let own = |interval: &Span| {
            submit.get(run.job.row()).is_some_and(|time| (interval.begin..interval.end).contains(&time))
        };
        pieces.extend(intervals.filter(|it| !own(it)).map(|it| Piece { run, span: span.within(it) }));
    }
    let rows: Vec<u32> = (0..trace.len() as u32).chain(pieces.iter().map(|piece| piece.run.job.0)).collect();
    let mut keys = Table::new(rows.len(), trace.clock().clone());
    let times =
        (0..trace.len()).map(|row| submit.get(row)).chain(pieces.iter().map(|it| Some(it.span.begin)));
    let dated = Trace::new(keys.clone().with(job::SUBMIT.name, Column::of(times)));
    for name in by.iter().map(S::as_ref) {
        keys.set(name, if is_calendar(name) { dated.column(name)? } else { trace.column(name)?.take(&rows) });
    }
    Ok((Grouping::of(&keys), pieces))
}
