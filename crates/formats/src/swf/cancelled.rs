//! Cancelled jobs that a log shows as running although the machine had no room for them.
//!
//! Some logs, such as RICC's, give every cancelled job processors and a run time up to its
//! cancellation, whether it was running, queued or held. No field tells these apart, but the other
//! jobs do: they show how much of the machine was taken.

use jobtrace_model::{Column, Duration, Resource, Span, State, States, Steps, Time, Trace, job};

/// Schedulers kill a job well within this much of its limit.
const GRACE: Duration = Duration::seconds(600);
/// Fewer jobs than this say nothing about the size of the machine.
const FEWEST_WITNESSES: usize = 1000;

struct Claim {
    row: usize,
    span: Span,
    cpus: i64,
}

/// If cancelled jobs lift the peak use by over a quarter above what the machine can hold, marks as
/// never run those that far outlasted their limits, and those that do not fit beside the others,
/// taken from the least work up.
pub(super) fn weed(trace: &mut Trace) {
    let states = States::of(&trace.jobs);
    let held = trace.held(Resource::Cpus);
    let doubtful = |row| states.get(row) == Some(State::Cancelled);
    if trace.len() < FEWEST_WITNESSES || !(0..trace.len()).any(doubtful) {
        return;
    }
    let claims = || {
        trace.runs().filter_map(|run| {
            let claim = Claim { row: run.job.row(), span: run.span()?, cpus: run.cell(&held)? };
            Some((run.part.is_none() && doubtful(claim.row), claim))
        })
    };
    let use_of =
        |all: bool| Steps::from_spans(claims().filter(|it| all || !it.0).map(|(_, it)| (it.span, it.cpus)));
    let stated = trace.platform.as_ref().and_then(|platform| platform.total(Resource::Cpus));
    let peak = use_of(true).peak();
    let plausible = |size: i64| peak <= size + size / 4;
    if stated.is_some_and(plausible) {
        return;
    }
    let others = use_of(false);
    let size = others.peak().max(stated.unwrap_or(0));
    let witnesses = claims().filter(|(doubtful, _)| !doubtful).count();
    if plausible(size) || witnesses < FEWEST_WITNESSES || stated.is_none() && !has_ceiling(&others) {
        return;
    }

    let mut doubts: Vec<Claim> =
        claims().filter(|it| it.0 && it.1.span.length() > Duration::ZERO).map(|it| it.1).collect();
    doubts.sort_by_key(|claim| i128::from(claim.cpus) * i128::from(claim.span.length().0));
    let mut taken = Taken::new(&others, &doubts);
    let limit = trace.jobs.values(job::TIME_LIMIT);
    let outlasted = |claim: &Claim| {
        limit
            .get(claim.row)
            .is_some_and(|limit| limit > Duration::ZERO && claim.span.length() > limit + GRACE)
    };
    doubts.retain(|claim| outlasted(claim) || !taken.admit(claim, size));

    let [peak, size] = [peak, size].map(|cpus| Resource::Cpus.show(cpus));
    let why = format!(
        "never ran, whatever the log says: they far outlast their limits or find no room beside the other \
         jobs, and lift the peak use from {size} to {peak}"
    );
    trace.notes.count(doubts.len(), "cancelled job", why);
    unrun(trace, doubts);
}

/// Whether use stays near its peak for long enough, a twentieth of the time, to show that the
/// machine was then full.
fn has_ceiling(steps: &Steps) -> bool {
    let (Some(first), Some(last)) = (steps.changes().first(), steps.changes().last()) else { return false };
    let (span, near) = (Span { begin: first.0, end: last.0 }, steps.peak() / 10 * 9);
    let full: i64 =
        steps.pieces(span).filter(|(_, used)| *used >= near).map(|(piece, _)| piece.length().0).sum();
    full >= span.length().0 / 20
}

/// The peak use between neighboring starts and ends of the claims, also kept for blocks of those.
struct Taken {
    times: Vec<Time>,
    peaks: Vec<i64>,
    /// For each block: the highest of its `peaks`, and what has been added to all of it.
    blocks: Vec<(i64, i64)>,
}

impl Taken {
    const BLOCK: usize = 512;

    fn new(others: &Steps, claims: &[Claim]) -> Self {
        let mut times: Vec<Time> =
            claims.iter().flat_map(|claim| [claim.span.begin, claim.span.end]).collect();
        times.sort_unstable();
        times.dedup();
        let peak = |pair: &[Time]| others.pieces(Span { begin: pair[0], end: pair[1] }).map(|it| it.1).max();
        let peaks: Vec<i64> = times.windows(2).filter_map(peak).collect();
        let blocks = peaks.chunks(Self::BLOCK).map(|block| (highest(block), 0)).collect();
        Self { times, peaks, blocks }
    }

    /// Adds the claim if use then stays within `size`.
    fn admit(&mut self, claim: &Claim, size: i64) -> bool {
        let [from, to] =
            [claim.span.begin, claim.span.end].map(|time| self.times.partition_point(|at| *at < time));
        let parts = (from / Self::BLOCK..to.div_ceil(Self::BLOCK))
            .map(|block| (block, from.max(block * Self::BLOCK)..to.min((block + 1) * Self::BLOCK)));
        let fits = parts.clone().all(|(block, part)| {
            let (peak, added) = self.blocks[block];
            claim.cpus + added + if part.len() == Self::BLOCK { peak } else { highest(&self.peaks[part]) }
                <= size
        });
        for (block, part) in parts.filter(|_| fits) {
            let (peak, added) = &mut self.blocks[block];
            if part.len() == Self::BLOCK {
                *added += claim.cpus;
            } else {
                self.peaks[part.clone()].iter_mut().for_each(|used| *used += claim.cpus);
                *peak = highest(&self.peaks[part]).max(*peak);
            }
        }
        fits
    }
}

fn highest(peaks: &[i64]) -> i64 {
    peaks.iter().copied().max().unwrap_or(0)
}

/// Takes the runs from these jobs, and keeps the fields for writing SWF again.
fn unrun(trace: &mut Trace, mut claims: Vec<Claim>) {
    claims.sort_by_key(|claim| claim.row);
    let (submit, kept) = (trace.jobs.values(job::SUBMIT), trace.jobs.text(job::SWF_ORIGINAL));
    let mut next = claims.iter().peekable();
    let original = Column::text((0..trace.len()).map(|row| {
        let kept = kept.get(row).unwrap_or_default();
        let Some(Claim { span, cpus, .. }) = next.next_if(|claim| claim.row == row) else {
            return Some(kept.to_owned());
        };
        let (wait, run) = ((span.begin - submit.get(row)?).to_f64(), span.length().to_f64());
        Some(format!("{kept} 3={wait} 4={run} 5={}", Resource::Cpus.unit().show(*cpus)).trim().to_owned())
    }));
    trace.jobs.set(job::SWF_ORIGINAL.name, original);
    trace.jobs.edit(job::START, claims.iter().map(|claim| (claim.row, None)));
    trace.jobs.edit(job::RUNTIME, claims.iter().map(|claim| (claim.row, None)));
}
