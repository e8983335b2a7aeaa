//! Stretches of a log in which the machine was about as busy as wanted.

use jobtrace_model::{Column, Duration, Error, Notes, Result, Span, Steps, Table, Time, Trace, job};
use rand::{SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64;
use rayon::prelude::*;

use super::{TableKind, TableOptions};
use crate::{Every, Grid, ledger::share, main_resource};

pub(super) const KIND: TableKind = TableKind {
    name: "periods",
    about: "Periods of a given length whose utilization is near a given one",
    options: &["length", "utilization", "tolerance", "draws", "max-jobs", "max-periods", "resource"],
    reads: &[],
    make: periods,
};

/// Periods of one length (a day unless given) that tile the log from its first start, less the first
/// and the last; or that begin at drawn events. Each has its utilization and its jobs.
pub fn periods(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let resource = options.resource.unwrap_or_else(|| main_resource(trace));
    let held = trace.held(resource);
    let used = Steps::from_spans(trace.runs().filter_map(|run| Some((run.span()?, run.cell(&held)?))));
    let busy = used.changes().first().zip(used.changes().last());
    let busy = busy.map(|(first, last)| Span { begin: first.0, end: last.0 }).unwrap_or_default();
    let busy = trace.window.or(busy).within(busy);
    let Some(capacity) = trace.platform.as_ref().and_then(|platform| platform.capacity(resource, busy))
    else {
        return Err(Error::input(format!(
            "the number of {} is unknown, and so is utilization",
            resource.noun()
        ))
        .hint(format!("pass --{} N or --platform FILE", resource.name())));
    };
    let candidates = candidates(options, &used, busy)?;
    let mut submits: Vec<Time> = trace.jobs.values(job::SUBMIT).known().collect();
    submits.par_sort_unstable();
    let before = |time: Time| submits.partition_point(|submit| *submit < time);
    let measure = |span: &Span| {
        Some((*span, share(used.area(*span), capacity.area(*span))?, before(span.end) - before(span.begin)))
    };
    let mut rows: Vec<(Span, f64, usize)> = candidates.iter().filter_map(measure).collect();
    let distance = |utilization: f64| options.utilization.map_or(0.0, |wanted| (utilization - wanted).abs());
    let nearest =
        rows.iter().map(|row| row.1).min_by(|left, right| distance(*left).total_cmp(&distance(*right)));
    // The margin keeps a period that lies exactly at the tolerance.
    rows.retain(|(_, utilization, _)| distance(*utilization) <= options.tolerance.unwrap_or(0.01) + 1e-12);
    match nearest {
        None => notes.add("the log is too short for periods of this length; give a shorter --length"),
        Some(nearest) if rows.is_empty() => notes.add(format!(
            "no period is near that utilization; the nearest has {nearest:.3}, so widen --tolerance"
        )),
        Some(_) => {}
    }
    let near = rows.len();
    rows.retain(|(_, _, jobs)| options.max_jobs.is_none_or(|most| *jobs <= most));
    notes.count(near - rows.len(), "period", "with too many jobs left out");
    rows.truncate(options.max_periods.unwrap_or(usize::MAX));
    Ok(Table::new(rows.len(), trace.clock().clone())
        .with("begin", Column::of(rows.iter().map(|row| Some(row.0.begin))))
        .with("end", Column::of(rows.iter().map(|row| Some(row.0.end))))
        .with("utilization", Column::floats(rows.iter().map(|row| Some(row.1))))
        .with("jobs", Column::of(rows.iter().map(|row| Some(row.2 as i64)))))
}

fn candidates(options: &TableOptions, used: &Steps, busy: Span) -> Result<Vec<Span>> {
    let length = options.length.unwrap_or(Duration::DAY);
    let Some(draws) = options.draws else {
        Grid::check_rows(busy, Every::Length(length), 1)
            .map_err(|error| error.hint("give a longer --length"))?;
        let tiles = Grid::even(busy, length);
        return Ok(tiles.intervals().take(tiles.len().saturating_sub(1)).skip(1).collect());
    };
    let events = used.changes().iter().map(|(time, _)| *time);
    let events: Vec<Time> = events.filter(|time| busy.begin <= *time && *time + length <= busy.end).collect();
    let mut begins: Vec<Time> =
        events.sample(&mut Pcg64::seed_from_u64(options.seed), draws).copied().collect();
    begins.sort_unstable();
    Ok(begins.into_iter().map(|begin| Span { begin, end: begin + length }).collect())
}
