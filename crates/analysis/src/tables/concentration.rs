//! How much of the whole falls to the largest few groups.

use jobtrace_model::{Column, Notes, Result, Table, Trace};

use super::{TableKind, TableOptions, groups};

pub(super) const KIND: TableKind = TableKind {
    name: "concentration",
    about: "The share of jobs, resource-time and waiting that falls to the 1, 2, 3, ... largest users",
    options: &["by"],
    reads: groups::KIND.reads,
    make: concentration,
};

/// For each number of groups, the most of each share that so many groups have between them.
pub fn concentration(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let groups = groups(trace, options, notes)?;
    let count = groups.len();
    let mut table = Table::new(count, trace.clock().clone())
        .with("groups", Column::of((1..=count as i64).map(Some)))
        .with("group_share", Column::floats((1..=count).map(|rank| Some(rank as f64 / count as f64))));
    for name in ["job_share", "cpu_share", "gpu_share", "wait_share"] {
        let mut shares: Vec<f64> = (0..count).filter_map(|row| groups.column(name)?.to_f64(row)).collect();
        shares.sort_unstable_by(|left, right| right.total_cmp(left));
        let mut sum = 0.0;
        let sums = (0..count).map(|rank| {
            sum += shares.get(rank).unwrap_or(&0.0);
            (!shares.is_empty()).then_some(f64::min(sum, 1.0))
        });
        table.set(name, Column::floats(sums));
    }
    Ok(table)
}
