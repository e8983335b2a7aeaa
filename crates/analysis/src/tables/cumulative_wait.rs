//! The running sum of waits.

use jobtrace_model::{Column, Duration, Notes, Result, Table, Time, Trace, derived::Timings, job};
use rayon::prelude::*;

use super::{TableKind, TableOptions};

pub(super) const KIND: TableKind = TableKind {
    name: "cumulative-wait",
    about: "At each start, the sum of the waits of all jobs started so far",
    options: &[],
    reads: &[],
    make: cumulative_wait,
};

/// A row for each time at which jobs start, with the seconds that all jobs started by then waited.
pub fn cumulative_wait(trace: &Trace, _: &TableOptions, _: &mut Notes) -> Result<Table> {
    let jobs = trace.submitted();
    let (timings, start) = (Timings::of(&jobs), jobs.jobs.values(job::START));
    let mut waits: Vec<(Time, Duration)> =
        (0..jobs.len()).filter_map(|row| start.get(row).zip(timings.wait(row))).collect();
    waits.par_sort_unstable();
    // The sum of millions of waits outgrows a duration.
    let mut sum = 0_i128;
    let instants = waits.chunk_by(|left, right| left.0 == right.0).map(|instant| {
        sum += instant.iter().map(|(_, wait)| i128::from(wait.0)).sum::<i128>();
        (Some(instant[0].0), Some(sum as f64 / Duration::SECOND.0 as f64))
    });
    let (times, sums): (Vec<_>, Vec<_>) = instants.unzip();
    let table = Table::new(times.len(), trace.clock().clone());
    Ok(table.with("time", Column::of(times)).with("cumulative_wait", Column::floats(sums)))
}
