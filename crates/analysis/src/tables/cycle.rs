//! How busy the machine is at each hour of the day and on each day of the week.

use jobtrace_model::{Column, Duration, Error, Notes, Resource, Result, Span, Table, Trace, job};

use super::{TableKind, TableOptions, put};
use crate::{
    Grid, Grouping,
    ledger::{CHARGED, share},
    parallel,
    stays::Stays,
};

pub(super) const KIND: TableKind = TableKind {
    name: "cycle",
    about: "Mean use and utilization at each hour of the day, or on each weekday",
    options: &["by"],
    reads: &[],
    make: cycle,
};

const KEYS: [&str; 5] = ["hour", "weekday", "day", "week", "month"];

/// The time-weighted means of running jobs, CPUs and GPUs, and utilization, by the hour of the day in
/// which they were used; or by other parts of the date.
pub fn cycle(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let by_hour = [KEYS[0].to_owned()];
    let by = if options.by.is_empty() { &by_hour } else { &options.by[..] };
    if let Some(name) = by.iter().find(|name| !KEYS.contains(&name.as_str())) {
        return Err(Error::unknown("part of the date", name, KEYS));
    }
    let (stays, clock) = (Stays::of(trace), trace.clock());
    stays.note_omissions(notes);
    let span = stays.span().unwrap_or_default();
    let midnight = clock.wall(span.begin).and_then(|wall| clock.time_of(wall.date().into()));
    let grid = Grid::even(Span { begin: midnight.unwrap_or(span.end), end: span.end }, Duration::HOUR);
    let hours = grid.intervals().map(|hour| hour.within(span));
    let areas = grid.areas(trace.len(), 1, |rows, holder| {
        stays.running(rows, |stay| holder.hold(0, stay.span.within(span), stays.held(stay.sized_by)))
    });
    let (hours, areas): (Vec<Span>, Vec<_>) =
        hours.zip(areas).filter(|(hour, _)| hour.begin < hour.end).unzip();
    let begins = Column::of(hours.iter().map(|hour| Some(hour.begin)));
    let dated = Trace::new(Table::new(hours.len(), clock.clone()).with(job::SUBMIT.name, begins));
    let grouping = Grouping::by(&dated, by)?;

    let capacity = |resource: Resource| trace.platform.as_ref()?.capacity(resource, span);
    let capacities = CHARGED.map(|(resource, _)| capacity(resource));
    // For each group: its time; the areas of jobs, CPUs and GPUs; and those of the two capacities.
    let mut sums = vec![[0_i128; 6]; grouping.len()];
    for (row, (hour, [jobs, cpus, gpus, _])) in hours.iter().zip(areas).enumerate() {
        let [all_cpus, all_gpus] = capacities.each_ref().map(|it| it.as_ref().map_or(0, |it| it.area(*hour)));
        let more = [hour.length().0.into(), jobs, cpus, gpus, all_cpus, all_gpus];
        parallel::add(&mut sums[grouping.group(row)], more);
    }
    let mut table = grouping.keys;
    let ratio =
        |known: bool, part: usize, whole: usize, scale: i64| {
            Column::floats(sums.iter().map(|sum| {
                share(sum[part], sum[whole] * i128::from(scale)).filter(|_| known && !stays.is_blind)
            }))
        };
    put(&mut table, "running_jobs", ratio(true, 1, 0, 1));
    for (which, (resource, word)) in CHARGED.into_iter().enumerate() {
        let known = stays.knows(resource);
        put(&mut table, resource.name(), ratio(known, 2 + which, 0, resource.unit().scale()));
        put(&mut table, &format!("{word}_utilization"), ratio(known, 2 + which, 4 + which, 1));
    }
    Ok(table)
}
