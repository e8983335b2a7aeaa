//! Jobs and utilization by the number of the month, whatever the year.

use std::collections::BTreeSet;

use jobtrace_model::{Column, Duration, Milli, Notes, Result, Span, Table, Trace, job};

use super::{Scope, sequence};
use crate::{TableKind, TableOptions, ledger::Counted, tables::throughput::count_events};

pub(in crate::tables) const JOBS: TableKind = TableKind {
    name: "helios-monthly-jobs",
    about: "The Helios paper's CPU and GPU jobs of each cluster in each month",
    options: &[],
    reads: &["cluster"],
    make: helios_monthly_jobs,
};

pub(in crate::tables) const UTILIZATION: TableKind = TableKind {
    name: "helios-monthly-utilization",
    about: "The Helios paper's GPU utilization of each cluster in each month",
    make: helios_monthly_utilization,
    ..JOBS
};

/// A row a cluster, with five counts of the jobs submitted in each month.
pub fn helios_monthly_jobs(trace: &Trace, _: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let (scope, counted) = (Scope::of(trace, notes)?, Counted::of(trace));
    let (submit, gpus) = (trace.jobs.values(job::SUBMIT), trace.jobs.values(job::GPUS));
    let (first, last) = rayon::join(|| submit.known().min(), || submit.known().max());
    let submits = first.zip(last).map(|(begin, last)| Span { begin, end: last + Duration(1) });
    let (months, numbers) = scope.months(submits.unwrap_or_default())?;
    let counts = count_events(trace.len(), submit, &months, scope.names.len(), |row| {
        let gpus = gpus.get(row).unwrap_or_default();
        let kinds = [true, gpus > Milli::ZERO, gpus > Milli::ONE];
        (scope.clusters.group(row), kinds.map(|is| i64::from(is && counted.has(row))))
    });
    let names = if scope.span.length() == Duration::ZERO { &[] } else { &scope.names[..] };
    let mut table =
        Table::new(names.len(), trace.clock().clone()).with("id", Column::text(names.iter().map(Some)));
    // Each column as a sum of the counts of all jobs, GPU jobs, and jobs of several GPUs.
    let columns = [
        ("Job Num", [1, 0, 0]),
        ("CPU Job Num", [1, -1, 0]),
        ("GPU Job Num", [0, 1, 0]),
        ("GJobNum 1", [0, 1, -1]),
        ("GJobNum g1", [0, 0, 1]),
    ];
    for month in BTreeSet::from_iter(scope.months(scope.span)?.1) {
        for (label, weights) in columns {
            let count = |cluster: usize| {
                let own = counts[cluster * numbers.len()..].iter().zip(&numbers).filter(|it| *it.1 == month);
                Some(
                    own.flat_map(|(counts, _)| counts.iter().zip(weights)).map(|it| it.0 * it.1).sum::<i64>(),
                )
            };
            table.set(&format!("{month} {label}"), Column::of((0..names.len()).map(count)));
        }
    }
    Ok(table)
}

/// A column a cluster and a row a month, with the mean of the sequence's rounded utilization.
pub fn helios_monthly_utilization(trace: &Trace, _: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let scope = Scope::of(trace, notes)?;
    let ((months, numbers), (grid, minutes)) = (scope.months(scope.span)?, sequence::minutes(&scope, notes)?);
    let rows = BTreeSet::from_iter(numbers.iter().copied());
    let mut table = Table::new(rows.len(), trace.clock().clone());
    for (cluster, name) in scope.names.iter().enumerate() {
        let mut sums = [(0.0, 0.0); 13];
        for (time, minute) in grid.intervals().zip(&minutes[cluster * grid.len()..]) {
            if let Some((month, thousandths)) = months.find(time.begin).zip(minute.utilization()) {
                let (sum, whole) = &mut sums[numbers[month]];
                (*sum, *whole) = (*sum + thousandths, *whole + 1000.0);
            }
        }
        let mean = |month: &usize| Some(sums[*month]).filter(|it| it.1 > 0.0).map(|(sum, whole)| sum / whole);
        table.set(name, Column::floats(rows.iter().map(mean)));
    }
    Ok(table)
}
