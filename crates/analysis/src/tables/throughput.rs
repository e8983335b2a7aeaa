//! How many jobs were submitted, started and ended in each interval.

use std::ops::Range;

use jobtrace_model::{Column, Duration, Notes, Resource, Result, Span, Table, Time, Trace, Values, job};

use super::{TableKind, TableOptions, over_grid, put};
use crate::{Every, Grid, Grouping, parallel, stays::Stays};

pub(super) const KIND: TableKind = TableKind {
    name: "throughput",
    about: "Jobs, CPUs and GPUs submitted, started and ended in each interval",
    options: &["every", "by"],
    reads: &[],
    make: throughput,
};

/// Jobs, CPUs and GPUs submitted, started and ended in each interval, of ten minutes unless given.
pub fn throughput(trace: &Trace, options: &TableOptions, _: &mut Notes) -> Result<Table> {
    let (grouping, stays) = (Grouping::by(trace, &options.by)?, Stays::of(trace));
    let every = options.every.unwrap_or(Every::Length(Duration::seconds(600)));
    let grid = match stays.instants() {
        Some(extent) => Grid::new(extent, trace.window, every, trace.clock(), grouping.len())?,
        None => Grid::even(Span { begin: Time::ZERO, end: Time::ZERO }, Duration::SECOND),
    };
    let [cpus, gpus] = [Resource::Cpus, Resource::Gpus].map(|resource| resource.held(&trace.jobs));
    let events = [("submitted", job::SUBMIT), ("started", job::START), ("ended", job::END)];
    let sums = events.map(|(_, key)| {
        count_events(trace.len(), trace.jobs.values(key), &grid, grouping.len(), |row| {
            (grouping.group(row), [1, cpus.get(row).unwrap_or(0), gpus.get(row).unwrap_or(0)])
        })
    });
    let mut table = over_grid(&grouping.keys, &grid);
    for (which, resource) in [None, Some(Resource::Cpus), Some(Resource::Gpus)].into_iter().enumerate() {
        for ((event, key), sums) in events.iter().zip(&sums) {
            let known = !trace.jobs.values(*key).is_empty() && resource.is_none_or(|it| stays.knows(it));
            let cells = sums.iter().map(|sum| known.then_some(sum[which]));
            match resource {
                None => put(&mut table, event, Column::of(cells)),
                Some(it) => {
                    put(&mut table, &format!("{event}_{}", it.name()), Column::numbers(it.unit(), cells))
                }
            }
        }
    }
    Ok(table)
}

/// For each of so many `series` in turn and each interval, the sums over the rows whose time is in it.
/// `amounts` gives a row's series and what it adds.
pub(super) fn count_events(
    rows: usize,
    times: Values<'_, Time>,
    grid: &Grid,
    series: usize,
    amounts: impl Fn(usize) -> (usize, [i64; 3]) + Sync,
) -> Vec<[i64; 3]> {
    let pass = |rows: Range<usize>, sums: &mut [[i64; 3]]| {
        for row in rows {
            if let Some(at) = times.get(row).and_then(|time| grid.find(time)) {
                let (series, amounts) = amounts(row);
                parallel::add(&mut sums[series * grid.len() + at], amounts);
            }
        }
    };
    parallel::tally(rows, series * grid.len(), pass, parallel::add)
}
