//! How jobs and their resource-time are spread over the values of a column.

use std::cmp::Reverse;

use jobtrace_model::{Column, Notes, Result, Table, Trace, derived};

use super::{TableKind, TableOptions, put};
use crate::{
    Grouping,
    ledger::{CHARGED, Entry, Ledger, share},
};

pub(super) const KIND: TableKind = TableKind {
    name: "distribution",
    about: "Each value of a column, with its share of the jobs and of the resource-time",
    options: &["of", "by"],
    reads: &[],
    make: distribution,
};

/// Each value of a column (the run time unless given), with its count and resource-hours, their shares
/// and their cumulative shares. Numbers ascend, and names go by falling count.
pub fn distribution(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let of = options.of.as_deref().unwrap_or("runtime");
    let by: Vec<&str> = options.by.iter().map(String::as_str).filter(|name| *name != of).collect();
    let ledger = Ledger::of(trace, &[&by[..], &[of]].concat())?;
    let mut keys = ledger.grouping.keys.clone();
    let values = keys.remove(of).expect("the column is among the keys");
    let (outer, entry) = (Grouping::of(&keys), |row: u32| ledger.entries[row as usize]);

    let (mut rows, unknown): (Vec<u32>, Vec<u32>) =
        ledger.groups().into_iter().partition(|row| values.is_known(*row as usize));
    let unknown: i64 = unknown.into_iter().map(|row| entry(row).jobs).sum();
    notes.count(unknown as usize, "job", format_args!("with no `{of}` left out"));
    let is_ordered = derived::ALL.iter().any(|column| column.name == of)
        || rows.iter().all(|row| values.to_f64(*row as usize).is_some());
    if !is_ordered {
        rows.sort_by_key(|row| (outer.group(*row as usize), Reverse(entry(*row).jobs)));
    }

    // For each row: its own entry, the sum so far, and the sum of its whole group.
    let mut sums: Vec<[Entry; 3]> = Vec::with_capacity(rows.len());
    for group in rows.chunk_by(|left, right| outer.group(*left as usize) == outer.group(*right as usize)) {
        let (mut so_far, mut whole) = (Entry::default(), Entry::default());
        group.iter().for_each(|row| whole.add(entry(*row)));
        sums.extend(group.iter().map(|row| {
            so_far.add(entry(*row));
            [entry(*row), so_far, whole]
        }));
    }
    let shares = |at: usize, of: &dyn Fn(&Entry) -> i128| {
        Column::floats(sums.iter().map(|sums| share(of(&sums[at]), of(&sums[2]))))
    };
    let mut table = keys.take(&rows);
    put(&mut table, "value", values.take(&rows));
    put(&mut table, "count", Column::of(sums.iter().map(|[own, ..]| Some(own.jobs))));
    put(&mut table, "share", shares(0, &|entry| entry.jobs.into()));
    put(&mut table, "cumulative_share", shares(1, &|entry| entry.jobs.into()));
    for (which, (_, word)) in CHARGED.iter().enumerate() {
        let hours = sums.iter().map(|[own, ..]| ledger.hours(which, own.work[which]));
        put(&mut table, &format!("{word}_hours"), Column::floats(hours));
        put(&mut table, &format!("{word}_share"), shares(0, &|entry| entry.work[which]));
        put(&mut table, &format!("cumulative_{word}_share"), shares(1, &|entry| entry.work[which]));
    }
    Ok(table)
}
