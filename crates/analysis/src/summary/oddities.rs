//! What in a log should make its reader careful.

use std::ops::Range;

use jobtrace_model::{Duration, Resource, Span, Steps, Time, Trace, derived::Timings, human, job};
use rustc_hash::FxHashMap;

use crate::{Grid, ledger::Counted, parallel};

/// A gap in the record is at least a day long, and this many times the mean time between jobs.
const GAP_FACTOR: i64 = 20;
/// A burst is at least this many jobs from one user in an hour,
const BURST_JOBS: i64 = 100;
/// and this many times what all users together submit in a mean hour.
const BURST_FACTOR: i64 = 20;

/// Something odd in a log.
#[derive(Clone, Debug, PartialEq)]
pub struct Oddity {
    /// Which kind: `above_capacity`, `gap`, `burst`, `overrun` or `negative_wait`.
    pub kind: &'static str,
    /// How often it occurs.
    pub count: usize,
    /// A sentence about it.
    pub text: String,
}

/// What is odd in the `period` that a log covers.
pub(super) fn find(trace: &Trace, period: Span) -> Vec<Oddity> {
    let (above, rest) = rayon::join(
        || Resource::ALL.map(|resource| above_capacity(trace, resource, period)),
        || [gaps(trace, period), bursts(trace, period), overruns(trace), negative_waits(trace)],
    );
    above.into_iter().chain(rest).flatten().collect()
}

fn some(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", human::count(count as u64), if count == 1 { "" } else { "s" })
}

/// Intervals of at least `shortest` over `period`, and no more of them than repay their memory.
fn coarse_grid(trace: &Trace, period: Span, shortest: Duration) -> Grid {
    Grid::even(period, shortest.max(Duration(period.length().0 / (trace.len() as i64 / 8).clamp(1, 1 << 17))))
}

fn above_capacity(trace: &Trace, resource: Resource, period: Span) -> Option<Oddity> {
    let capacity = trace.platform.as_ref()?.capacity(resource, period)?;
    let (held, grid) = (trace.held(resource), coarse_grid(trace, period, Duration::SECOND));
    held[0].known().next()?;
    let runs = |rows: Range<usize>| {
        trace.runs_of(rows).filter_map(|run| Some((run.span()?, run.cell(&held).filter(|it| *it > 0)?)))
    };
    // Sorting every start and end is slow, so first rule out the intervals in which all the runs that
    // touch them would fit at once.
    let bounds = grid.touching(trace.len(), 1, |rows, touch| {
        runs(rows).for_each(|(span, amount)| touch.hold(0, span, [amount]));
    });
    let mut suspects = vec![0];
    for (interval, [bound]) in grid.intervals().zip(bounds) {
        let suspect = capacity.pieces(interval).any(|(_, capacity)| bound > capacity);
        suspects.push(suspects[suspects.len() - 1] + u32::from(suspect));
    }
    suspects.last().filter(|count| **count > 0)?;
    let moves = |rows: Range<usize>| {
        let mut moves = Vec::new();
        for (span, amount) in runs(rows).map(|(span, amount)| (span.within(period), amount)) {
            let ends = grid.find(span.begin).zip(grid.find(span.end - Duration(1)));
            if ends.is_some_and(|(first, last)| span.begin < span.end && suspects[last + 1] > suspects[first])
            {
                moves.extend([(span.begin, amount), (span.end, -amount)]);
            }
        }
        moves
    };
    let used = Steps::from_moves(
        0,
        parallel::fold(trace.len(), 1, moves, |mut moves, more| {
            moves.extend(more);
            moves
        }),
    );
    let (mut count, mut length, mut until, mut worst) = (0, Duration::ZERO, None, (0, 0, Time::ZERO));
    for (span, capacity) in capacity.pieces(period) {
        for (span, used) in used.pieces(span).filter(|(_, used)| *used > capacity) {
            count += usize::from(until.replace(span.end) != Some(span.begin));
            length = length + span.length();
            if used - capacity > worst.0 - worst.1 {
                worst = (used, capacity, span.begin);
            }
        }
    }
    let [used, capacity] = [worst.0, worst.1].map(|amount| human::number(resource.unit().to_f64(amount)));
    (count > 0).then(|| Oddity {
        kind: "above_capacity",
        count,
        text: format!(
            "use is above capacity for {length} in all; at worst {used} of {capacity} {}, at {}",
            resource.noun(),
            trace.clock().describe(worst.2)
        ),
    })
}

/// Long stretches in which no job was submitted, started or ended.
fn gaps(trace: &Trace, period: Span) -> Option<Oddity> {
    let shortest = Duration::DAY
        .max(Duration((period.length().0 / trace.len().max(1) as i64).saturating_mul(GAP_FACTOR)));
    // A gap is no shorter than an interval, so it lies between the events of two of them.
    let grid = Grid::even(Span { end: period.end + Duration(1), ..period }, shortest);
    let widen = |span: &mut Option<(Time, Time)>, (first, last): (Time, Time)| {
        *span = Some(span.map_or((first, last), |span| (span.0.min(first), span.1.max(last))));
    };
    let (mut events, mut gaps) = (vec![None; grid.len()], Vec::new());
    for times in [job::SUBMIT, job::START, job::END].map(|key| trace.jobs.values(key)) {
        times
            .known()
            .for_each(|time| grid.find(time).into_iter().for_each(|at| widen(&mut events[at], (time, time))));
        let busy = events.iter().flatten();
        gaps = busy
            .clone()
            .zip(busy.skip(1))
            .map(|(before, after)| Span { begin: before.1, end: after.0 })
            .collect();
        gaps.retain(|gap| gap.length() >= shortest);
        if gaps.is_empty() && times.known().next().is_some() {
            return None;
        }
    }
    let longest = gaps.iter().rev().max_by_key(|gap| gap.length())?;
    let text = format!(
        "{} in the record, with no submit, start or end; the longest is {} from {}",
        some(gaps.len(), "gap"),
        longest.length(),
        trace.clock().describe(longest.begin)
    );
    Some(Oddity { kind: "gap", count: gaps.len(), text })
}

/// Hours in which one user submitted far more than all users usually do.
fn bursts(trace: &Trace, period: Span) -> Option<Oddity> {
    let (submit, users) = (trace.jobs.values(job::SUBMIT), trace.jobs.text(job::USER));
    let hours = Grid::even(period, Duration::HOUR);
    if users.is_empty() || hours.len() > crate::MOST_ROWS {
        return None;
    }
    let mut totals = vec![0_i64; hours.len()];
    submit.known().filter_map(|time| hours.find(time)).for_each(|hour| totals[hour] += 1);
    let least = BURST_JOBS.max(BURST_FACTOR * totals.iter().sum::<i64>() / hours.len().max(1) as i64);
    totals.iter().find(|total| **total >= least)?;
    let mut counts = FxHashMap::<(usize, &str), i64>::default();
    for row in 0..trace.len() {
        let hour = submit.get(row).and_then(|time| hours.find(time)).filter(|hour| totals[*hour] >= least);
        if let Some(key) = hour.and_then(|hour| Some((hour, users.get(row)?))) {
            *counts.entry(key).or_default() += 1;
        }
    }
    counts.retain(|_, jobs| *jobs >= least);
    let ((hour, user), most) = counts.iter().min_by_key(|(key, jobs)| (-**jobs, *key))?;
    let text = format!(
        "{} from one user, with {} of the jobs; the largest is {} jobs from user {} in the hour from {}",
        some(counts.len(), "burst"),
        human::percent(counts.values().sum::<i64>() as f64 / totals.iter().sum::<i64>() as f64),
        human::count(*most),
        user.escape_debug(),
        trace.clock().describe(hours.interval(*hour).begin)
    );
    Some(Oddity { kind: "burst", count: counts.len(), text })
}

/// How many of `excesses` are above 0, and the largest.
fn count_above_zero(excesses: impl Iterator<Item = Duration>) -> Option<(usize, Duration)> {
    let above = excesses.filter(|excess| *excess > Duration::ZERO);
    let (count, most) = above.fold((0, Duration::ZERO), |(count, most), it| (count + 1, most.max(it)));
    (count > 0).then_some((count, most))
}

fn overruns(trace: &Trace) -> Option<Oddity> {
    let limits = [&trace.jobs, &trace.runs.rows].map(|table| table.values(job::TIME_LIMIT).untyped());
    limits[0].known().next()?;
    let counted = Counted::of(trace);
    let runs = trace.runs().filter(|run| counted.has(run.job.row()));
    let excesses =
        runs.filter_map(|run| Some(run.length - Duration(run.cell(&limits).filter(|it| *it > 0)?)));
    let (count, most) = count_above_zero(excesses)?;
    let text = format!("{} ran past the time limit, by up to {most}", some(count, "job"));
    Some(Oddity { kind: "overrun", count, text })
}

fn negative_waits(trace: &Trace) -> Option<Oddity> {
    let (timings, counted) = (Timings::of(trace), Counted::of(trace));
    let waits = (0..trace.len()).filter(|row| counted.has(*row)).filter_map(|row| timings.wait(row));
    let (count, most) = count_above_zero(waits.map(|wait| Duration::ZERO - wait))?;
    let text =
        format!("{} waited less than no time, by up to {most}; check the log's clocks", some(count, "job"));
    Some(Oddity { kind: "negative_wait", count, text })
}
