//! Jobs submitted, started and ended in each ten minutes.

use jobtrace_model::{Column, Duration, Notes, Resource, Result, Table, Trace, Unit, job};

use super::Scope;
use crate::{TableKind, TableOptions, tables::throughput::count_events};

pub(in crate::tables) const KIND: TableKind = TableKind {
    name: "helios-throughput",
    about: "The Helios paper's jobs and GPUs submitted, started and ended in each ten minutes",
    options: &[],
    reads: &["cluster"],
    make: helios_throughput,
};

/// For each ten minutes and each of submit, start and end: all jobs, GPU jobs, and their GPUs.
pub fn helios_throughput(trace: &Trace, _: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let scope = Scope::of(trace, notes)?;
    let (grid, gpus) = (scope.grid(Duration::seconds(600))?, Resource::Gpus.held(&trace.jobs));
    let events = [job::SUBMIT, job::START, job::END].map(|event| {
        let sums = count_events(trace.len(), trace.jobs.values(event), &grid, scope.names.len(), |row| {
            let gpus = gpus.get(row).unwrap_or(0);
            (scope.clusters.group(row), [1, i64::from(gpus > 0), gpus])
        });
        (event.name, sums)
    });
    let mut table = scope.over(&grid);
    let measures = [("job_all", Unit::Count), ("gpu_job", Unit::Count), ("gpu_num", Unit::Milli)];
    for (at, (measure, unit)) in measures.into_iter().enumerate() {
        for (event, sums) in &events {
            table.set(
                &format!("{event}_{measure}"),
                Column::numbers(unit, sums.iter().map(|it| Some(it[at]))),
            );
        }
    }
    Ok(table)
}
