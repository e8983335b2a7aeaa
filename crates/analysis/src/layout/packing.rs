//! Rows of our own for runs whose place the log does not give.

use std::{collections::BTreeSet, ops::Range};

use jobtrace_model::{JobIndex, Milli, Notes, Resource, Result, Span, Steps, Time, Trace};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Block, Gap, Layout, Rows, check_rows, holes::Holes};

const ONE: i64 = Milli::ONE.0;

/// A run, or its part on one node, that needs rows.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub job: JobIndex,
    pub span: Span,
    /// In thousandths.
    pub amount: i64,
}

pub(super) fn lay_out(trace: &Trace, resource: Resource, notes: &mut Notes) -> Result<Layout> {
    let held = trace.held(resource);
    let mut pieces = Vec::with_capacity(trace.len() + trace.runs.jobs.len());
    let sized = trace
        .runs()
        .filter_map(|run| Some(Piece { job: run.job, span: run.span()?, amount: run.cell(&held)? }));
    pieces.extend(sized);
    let capacity =
        trace.platform.as_ref().zip(trace.span()).and_then(|(it, span)| it.capacity(resource, span));
    let total = match (&capacity, trace.platform.as_ref().and_then(|it| it.total(resource))) {
        (Some(capacity), _) => capacity.peak(),
        (None, Some(total)) => total,
        (None, None) => Steps::from_spans(pieces.iter().map(|piece| (piece.span, piece.amount))).peak(),
    };
    let rows = 0..check_rows(whole(total))?;
    let mut layout = Layout { kind: Rows::Invented(resource), rows, blocks: Vec::new(), closed: Vec::new() };
    let above = pack(pieces, layout.rows.clone(), capacity.as_ref(), &mut layout)?;
    if !trace.platform.as_ref().is_some_and(|platform| platform.states(resource)) {
        // Shares of a GPU may need more rows than their sum, and there is no capacity to pass.
        layout.rows.end = layout.top();
    }
    if !layout.blocks.is_empty() {
        notes.add(format!(
            "the log does not say which {} each job held, so jobtrace laid the jobs out; the numbers are its own",
            resource.noun()
        ));
    }
    if capacity.is_some() {
        notes.count(above, "run", "did not fit in the machine, and went above its last resource");
    }
    Ok(layout)
}

/// Thousandths, rounded up to whole resources.
pub(super) fn whole(amount: i64) -> i64 {
    amount.saturating_add(ONE - 1) / ONE
}

/// Adds blocks on `rows` for `pieces`, and counts those that had to go above them.
pub(super) fn pack(
    mut pieces: Vec<Piece>,
    rows: Range<u32>,
    capacity: Option<&Steps>,
    layout: &mut Layout,
) -> Result<usize> {
    pieces.retain(|piece| piece.amount > 0 && piece.span.begin < piece.span.end);
    pieces.par_sort_unstable_by_key(|piece| (piece.span.begin, piece.span.end, piece.amount, piece.job));
    let mut ends: Vec<(Time, u32)> = (0..).zip(&pieces).map(|(at, piece)| (piece.span.end, at)).collect();
    ends.par_sort_unstable();
    let first = capacity.map(|capacity| (Time(i64::MIN), capacity.first()));
    let changes = first.into_iter().chain(capacity.into_iter().flat_map(Steps::changes).copied());
    let (mut changes, mut ends) = (changes.peekable(), ends.into_iter().peekable());

    let mut machine = Machine::new(rows.clone(), layout.rows.end);
    // Where the blocks of each piece that has started begin.
    let mut firsts = Vec::with_capacity(pieces.len() + 1);
    firsts.push(layout.blocks.len());
    layout.blocks.reserve(pieces.len() + pieces.len() / 2);
    let mut above = 0;
    loop {
        let start = pieces.get(firsts.len() - 1).map(|piece| piece.span.begin);
        let next = [start, ends.peek().map(|it| it.0), changes.peek().map(|it| it.0)];
        let Some(now) = next.into_iter().flatten().min() else { break };
        while let Some((_, at)) = ends.next_if(|(end, _)| *end == now) {
            let blocks = &layout.blocks[firsts[at as usize]..firsts[at as usize + 1]];
            blocks.iter().for_each(|block| machine.release(block.rows.clone(), pieces[at as usize].amount));
        }
        if let Some((_, capacity)) = changes.next_if(|(time, _)| *time == now) {
            machine.to_close = rows.len() as i64 - whole(capacity) - machine.closed_rows();
        }
        machine.follow_capacity(now, &mut layout.closed);
        while let Some(piece) = pieces.get(firsts.len() - 1).filter(|piece| piece.span.begin == now) {
            let mut top = 0;
            check_rows(whole(piece.amount))?;
            machine.take(piece.amount, |rows| {
                top = top.max(rows.end);
                layout.blocks.push(Block { job: piece.job, span: piece.span, rows });
            });
            above += usize::from(check_rows(top.into())? > rows.end);
            firsts.push(layout.blocks.len());
        }
    }
    let closed = machine.closed.into_iter();
    layout.closed.extend(closed.map(|(begin, rows)| Gap { span: Span { begin, end: Time::NEVER }, rows }));
    Ok(above)
}

/// Which rows are free, at one instant.
struct Machine {
    end: u32,
    inside: Holes,
    above: Holes,
    /// The rows that shares of one resource are on, by what is left of them; and the reverse.
    shared: BTreeSet<(i64, u32)>,
    left: FxHashMap<u32, i64>,
    /// The rows out of service, with the time since which they are.
    closed: Vec<(Time, Range<u32>)>,
    /// How many more rows are due to go out of service; to come back, if negative.
    to_close: i64,
}

impl Machine {
    fn new(rows: Range<u32>, top: u32) -> Self {
        Self {
            end: rows.end,
            above: Holes::of(top..u32::MAX),
            inside: Holes::of(rows),
            shared: BTreeSet::new(),
            left: FxHashMap::default(),
            closed: Vec::new(),
            to_close: 0,
        }
    }

    fn take(&mut self, amount: i64, mut taken: impl FnMut(Range<u32>)) {
        if amount >= ONE {
            return self.take_whole(whole(amount) as u32, taken);
        }
        let (left, row) = self.shared.range((amount, 0)..).next().copied().unwrap_or_else(|| {
            let mut row = 0;
            self.take_whole(1, |rows| row = rows.start);
            (ONE, row)
        });
        self.set_left(row, left - amount);
        taken(row..row + 1);
    }

    fn take_whole(&mut self, count: u32, mut taken: impl FnMut(Range<u32>)) {
        let missing = self.inside.take(count, &mut taken);
        self.above.take(missing, &mut taken);
    }

    fn release(&mut self, rows: Range<u32>, amount: i64) {
        if amount < ONE {
            let left = self.left[&rows.start] + amount;
            self.set_left(rows.start, left);
            if left < ONE {
                return;
            }
        }
        if rows.start < self.end { self.inside.give(rows) } else { self.above.give(rows) }
    }

    fn set_left(&mut self, row: u32, left: i64) {
        if let Some(old) = self.left.remove(&row) {
            self.shared.remove(&(old, row));
        }
        if left < ONE {
            self.left.insert(row, left);
            self.shared.insert((left, row));
        }
    }

    fn closed_rows(&self) -> i64 {
        self.closed.iter().map(|(_, rows)| rows.len() as i64).sum()
    }

    /// Takes the highest free rows out of service, or brings rows back, as far as is due and possible.
    fn follow_capacity(&mut self, now: Time, outages: &mut Vec<Gap>) {
        while self.to_close > 0
            && let Some(rows) = self.inside.take_highest(self.to_close as u32)
        {
            self.to_close -= rows.len() as i64;
            self.closed.push((now, rows));
        }
        while let Some((since, rows)) = self.closed.last_mut().filter(|_| self.to_close < 0) {
            let count = (-self.to_close).min(rows.len() as i64) as u32;
            let back = Gap { span: Span { begin: *since, end: now }, rows: rows.start..rows.start + count };
            rows.start += count;
            self.closed.pop_if(|(_, rows)| rows.start == rows.end);
            self.to_close += back.rows.len() as i64;
            self.inside.give(back.rows.clone());
            outages.push(back);
        }
    }
}
