//! The jobs, resource-hours, waits, run times and outcomes of each group of jobs.

use std::ops::Range;

use jobtrace_model::{
    Column, Duration, Notes, Result, State, Table, Trace,
    derived::{SLOWDOWN_BOUND, Timings},
    job,
};
use rayon::prelude::*;

use super::{TableKind, TableOptions, put};
use crate::{
    Grouping,
    ledger::{CHARGED, Counted, Entry, Ledger, share},
    parallel,
    sample::{self, FloatSum, Ranked},
};

pub(super) const KIND: TableKind = TableKind {
    name: "groups",
    about: "Jobs, resource-hours, waits, run times and outcomes of each user, or of any other groups",
    options: &["by"],
    reads: &["user", "state", "time_limit", "billing"],
    make: groups,
};

/// These have a column even where no job ended so.
const USUAL_STATES: [State; 4] = [State::Completed, State::Failed, State::Cancelled, State::Timeout];
/// A `state` column with more words than this holds something else.
const MOST_STATES: usize = 64;

/// A row for each group of jobs, by user unless other columns are given, in the order of the keys.
pub fn groups(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let by_user = [job::USER.name.to_owned()];
    let by = if options.by.is_empty() { &by_user } else { &options.by[..] };
    let ledger = Ledger::of(trace, by)?;
    let (grouping, rows) = (&ledger.grouping, ledger.groups());
    for (name, keys) in grouping.keys.columns() {
        if !rows.is_empty() && rows.iter().all(|row| !keys.is_known(*row as usize)) {
            notes.add(format!("no job has a `{name}`; `jobtrace list columns` shows what --by can take"));
        }
    }
    let (timings, runtime) = (Timings::of(trace), trace.jobs.values(job::RUNTIME));
    let (waits, runtimes) = rayon::join(
        || Spread::of_groups(trace, &ledger, |row| timings.wait(row)),
        || Spread::of_groups(trace, &ledger, |row| runtime.get(row)),
    );
    let (entries, outcomes) = (
        &ledger.entries,
        Outcome::of_groups(trace, grouping, options.slowdown_bound.unwrap_or(SLOWDOWN_BOUND)),
    );
    let mut whole = Entry::default();
    entries.iter().for_each(|entry| whole.add(*entry));
    let all_waits: i128 = waits.iter().map(|waits| waits.total).sum();

    let mut table = grouping.keys.clone();
    let floats = |cell: &dyn Fn(usize) -> Option<f64>| Column::floats((0..grouping.len()).map(cell));
    put(&mut table, "jobs", Column::of(entries.iter().map(|entry| Some(entry.jobs))));
    put(&mut table, "started", Column::of(outcomes.iter().map(|outcome| Some(outcome.started))));
    put(&mut table, "job_share", floats(&|at| share(entries[at].jobs, whole.jobs)));
    for (which, (_, word)) in CHARGED.iter().enumerate() {
        let work = |at: usize| entries[at].work[which];
        put(&mut table, &format!("{word}_hours"), floats(&|at| ledger.hours(which, work(at))));
        put(&mut table, &format!("{word}_share"), floats(&|at| share(work(at), whole.work[which])));
    }
    if let Some(billed) = Ledger::of_billing(trace, by)? {
        put(&mut table, "billing_hours", floats(&|at| billed.hours(0, billed.entries[at].work[0])));
    }
    for (which, (resource, _)) in CHARGED.iter().enumerate() {
        let mean = |at: usize| {
            let [sum, count] = outcomes[at].sizes[which];
            share(sum, count * resource.unit().scale())
        };
        put(&mut table, &format!("mean_{}", resource.name()), floats(&mean));
    }
    Spread::put(&mut table, "wait", &waits);
    put(&mut table, "wait_share", floats(&|at| share(waits[at].total, all_waits)));
    Spread::put(&mut table, "runtime", &runtimes);
    let turnarounds = outcomes.iter().map(|it| sample::mean(it.turnaround, it.finished).map(Duration));
    put(&mut table, "mean_turnaround", Column::of(turnarounds));
    put(&mut table, "mean_bounded_slowdown", floats(&|at| outcomes[at].slowdown.mean()));
    put_states(&mut table, trace, &ledger);
    put(&mut table, "limit_accuracy", floats(&|at| outcomes[at].accuracy.mean()));
    put(&mut table, "overran_share", floats(&|at| share(outcomes[at].overran, outcomes[at].limited)));
    Ok(table.take(&rows))
}

/// The statistics of one duration in one group.
#[derive(Clone, Copy, Default)]
struct Spread {
    total: i128,
    figures: [Option<i64>; 9],
}

impl Spread {
    const NAMES: [&str; 9] = ["mean", "std", "min", "p25", "p50", "p75", "p95", "max", "trimmed_mean"];

    fn of_groups(trace: &Trace, ledger: &Ledger, value: impl Fn(usize) -> Option<Duration>) -> Vec<Self> {
        // Each group has room for all its jobs, in one vector.
        let (counted, mut room) = (Counted::of(trace), 0);
        let mut ends: Vec<usize> = Vec::with_capacity(ledger.entries.len());
        for entry in &ledger.entries {
            ends.push(room);
            room += entry.jobs as usize;
        }
        let mut values = vec![0; room];
        for row in (0..trace.len()).filter(|row| counted.has(*row)) {
            if let Some(value) = value(row) {
                let end = &mut ends[ledger.grouping.group(row)];
                values[*end] = value.0;
                *end += 1;
            }
        }
        let (mut rest, mut begin) = (&mut values[..], 0);
        let samples = ledger.entries.iter().zip(ends).map(|(entry, end)| {
            let own = rest.split_off_mut(..entry.jobs as usize).expect("there is room for every job");
            let known = end - begin;
            begin += own.len();
            &mut own[..known]
        });
        samples.collect::<Vec<_>>().into_par_iter().map(|it| Self::of(it).unwrap_or_default()).collect()
    }

    fn of(sample: &mut [i64]) -> Option<Self> {
        const SHARES: [f64; 6] = [0.0, 0.25, 0.5, 0.75, 0.95, 1.0];
        let kept = sample.len() / 10..sample.len() - sample.len() / 10;
        let ranked = Ranked::new(sample, &SHARES, &[kept.start, kept.end])?;
        let (all, [min, p25, p50, p75, p95, max]) =
            (ranked.values(), SHARES.map(|it| Some(ranked.quantile(it))));
        let total = sample::sum(all);
        let mean = sample::mean(total, all.len());
        let trimmed = sample::mean(sample::sum(&all[kept.clone()]), kept.len());
        Some(Self {
            total,
            figures: [mean, sample::deviation(all, mean?), min, p25, p50, p75, p95, max, trimmed],
        })
    }

    fn put(table: &mut Table, of: &str, spreads: &[Self]) {
        for (at, name) in Self::NAMES.iter().enumerate() {
            let cells = spreads.iter().map(|spread| spread.figures[at].map(Duration));
            put(table, &format!("{name}_{of}"), Column::of(cells));
        }
    }
}

/// The sums behind the means and shares of one group.
#[derive(Clone, Copy, Default)]
struct Outcome {
    started: i64,
    /// The CPUs and the GPUs: their sum, and the number of jobs for which they are known.
    sizes: [[i64; 2]; 2],
    finished: usize,
    turnaround: i128,
    slowdown: FloatSum,
    limited: i64,
    overran: i64,
    accuracy: FloatSum,
}

impl Outcome {
    fn of_groups(trace: &Trace, grouping: &Grouping, bound: Duration) -> Vec<Self> {
        let (jobs, counted, timings) = (&trace.jobs, Counted::of(trace), Timings::of(trace));
        let [runtime, elapsed] = [job::RUNTIME, job::ELAPSED].map(|key| jobs.values(key));
        let (start, sizes) = (jobs.values(job::START), CHARGED.map(|(resource, _)| resource.held(jobs)));
        let pass = |rows: Range<usize>, outcomes: &mut [Self]| {
            for row in rows.filter(|row| counted.has(*row)) {
                let sums = &mut outcomes[grouping.group(row)];
                let ran = start.get(row).is_some() || runtime.get(row).or(elapsed.get(row)).is_some();
                sums.started += i64::from(ran);
                for (sum, size) in sums.sizes.iter_mut().zip(&sizes) {
                    parallel::add(sum, size.get(row).map_or([0, 0], |size| [size, 1]));
                }
                if let Some(turnaround) = timings.turnaround(row) {
                    sums.finished += 1;
                    sums.turnaround += i128::from(turnaround.0);
                    sums.slowdown.add(timings.bounded_slowdown(row, bound).unwrap_or(1.0));
                }
                if let Some(used) = timings.limit_used(row) {
                    sums.limited += 1;
                    sums.overran += i64::from(used > 1.0);
                    sums.accuracy.add(used.min(1.0));
                }
            }
        };
        parallel::tally(trace.len(), grouping.len(), pass, |sums, more| {
            sums.started += more.started;
            sums.sizes.iter_mut().zip(more.sizes).for_each(|(sum, more)| parallel::add(sum, more));
            sums.finished += more.finished;
            sums.turnaround += more.turnaround;
            sums.slowdown.merge(more.slowdown);
            sums.limited += more.limited;
            sums.overran += more.overran;
            sums.accuracy.merge(more.accuracy);
        })
    }
}

/// Adds the share of each group's jobs in each state.
fn put_states(table: &mut Table, trace: &Trace, ledger: &Ledger) {
    let (counted, grouping) = (Counted::of(trace), &ledger.grouping);
    let states = Grouping::by(trace, &[job::STATE.name]).expect("every trace has a column of states");
    let words = states.keys.text(job::STATE);
    let width = states.len().min(MOST_STATES);
    let pass = |rows: Range<usize>, counts: &mut [i64]| {
        for row in rows.filter(|row| counted.has(*row) && states.group(*row) < width) {
            counts[grouping.group(row) * width + states.group(row)] += 1;
        }
    };
    let counts = parallel::tally(trace.len(), grouping.len() * width, pass, |sum, more| *sum += more);
    let mut names = USUAL_STATES.map(State::name).to_vec();
    names.extend(
        words.iter().take(width).flatten().filter(|word| !USUAL_STATES.iter().any(|it| it.name() == *word)),
    );
    for name in names {
        let state = words.iter().take(width).position(|word| word == Some(name));
        let shares = ledger.entries.iter().enumerate().map(|(group, entry)| {
            words.get(0)?;
            share(state.map_or(0, |state| counts[group * width + state]), entry.jobs)
        });
        put(table, &format!("{name}_share"), Column::floats(shares));
    }
}
