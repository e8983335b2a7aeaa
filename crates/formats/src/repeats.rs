//! Rows that share an id: the runs of one job, copies of one record, or different jobs.

use std::hash::BuildHasher;

use jobtrace_model::{Column, Table, Trace, job};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The rows of each id that several rows of one cluster have, in the order of the table.
pub(crate) fn same_ids(table: &Table) -> Vec<Vec<u32>> {
    let Some(ids) = table.column(job::ID.name) else { return Vec::new() };
    let key = |row: usize| match ids {
        Column::Text(text) => text.get(row).map(|word| (0, word)),
        Column::Numbers(numbers) => numbers.values().get(row).map(|id| (id, "")),
        Column::Floats(_) => None,
    };
    // Nearly all ids are alone, and two sets of bits that fit a cache show most of them to be.
    let bits = (table.len() * 8).next_power_of_two().clamp(64, 1 << 31);
    let hash = |row| match key(row) {
        Some((id, "")) => id as u64,
        key => FxBuildHasher.hash_one(key),
    };
    let place = |row| (hash(row) as usize & (bits - 1)) as u32;
    let places: Vec<u32> = (0..table.len()).into_par_iter().map(place).collect();
    let mut sets = vec![[0_u32; 2]; bits / 32];
    for place in &places {
        let [once, twice] = &mut sets[*place as usize / 32];
        *twice |= *once & (1 << (place % 32));
        *once |= 1 << (place % 32);
    }
    let suspects = places
        .par_iter()
        .enumerate()
        .filter(|(_, place)| sets[**place as usize / 32][1] >> (*place % 32) & 1 == 1);
    let mut suspects: Vec<(u64, u32)> = suspects.map(|(row, _)| (hash(row), row as u32)).collect();
    drop((places, sets));
    suspects.par_sort_unstable();

    let clusters = table.text(job::CLUSTER);
    let whole_key = |row: u32| Some((key(row as usize)?, clusters.get(row as usize)));
    let groups = suspects.par_chunk_by(|left, right| left.0 == right.0).flat_map_iter(|alike| {
        let mut groups = FxHashMap::<_, Vec<u32>>::default();
        if alike.len() > 1 {
            for (key, row) in alike.iter().filter_map(|(_, row)| Some((whole_key(*row)?, *row))) {
                groups.entry(key).or_default().push(row);
            }
        }
        groups.into_values().filter(|rows| rows.len() > 1)
    });
    let mut groups: Vec<Vec<u32>> = groups.collect();
    groups.par_sort_unstable();
    groups
}

/// The trace in which each of `jobs`, a list of rows in order of time, is one job, and the rows
/// `dropped` are gone. A job stands where the first of its rows did.
pub(crate) fn regroup(mut trace: Trace, jobs: &[Vec<u32>], dropped: &[u32]) -> Trace {
    trace.jobs.remove(job::RUN.name);
    let jobs: Vec<&Vec<u32>> = jobs.iter().filter(|rows| rows.len() > 1).collect();
    if jobs.is_empty() && dropped.is_empty() {
        return trace;
    }
    let mut places: Vec<(u32, &Vec<u32>)> =
        jobs.iter().map(|rows| (*rows.iter().min().expect("a job has rows"), *rows)).collect();
    places.sort_unstable_by_key(|(place, _)| *place);
    let mut lasts: Vec<u32> = (0..trace.len() as u32).collect();
    const GONE: u32 = u32::MAX;
    dropped.iter().chain(jobs.iter().copied().flatten()).for_each(|row| lasts[*row as usize] = GONE);
    let (mut runs, mut parts, mut kept, mut from) = (jobtrace_model::Runs::default(), Vec::new(), 0, 0);
    for (place, rows) in places {
        kept += lasts[from..place as usize].iter().filter(|row| **row != GONE).count();
        from = place as usize;
        lasts[from] = rows[rows.len() - 1];
        runs.jobs.extend(rows.iter().map(|_| jobtrace_model::JobIndex::of(kept)));
        parts.extend_from_slice(rows);
    }
    lasts.retain(|row| *row != GONE);
    if !parts.is_empty() {
        runs.rows = trace.jobs.take(&parts);
    }
    take_in_place(&mut trace.jobs, &lasts);
    trace.set_runs(runs);
    trace.jobs.sort_columns(job::position);
    trace
}

/// As [`Table::take`], but each old column is freed as soon as its new one is made.
pub(crate) fn take_in_place(table: &mut Table, rows: &[u32]) {
    let columns: Vec<(String, Column)> =
        table.columns().map(|(name, column)| (name.to_owned(), column.clone())).collect();
    *table = Table::new(rows.len(), table.clock.clone());
    let taken: Vec<_> = columns.into_par_iter().map(|(name, column)| (name, column.take(rows))).collect();
    taken.into_iter().for_each(|(name, column)| table.set(&name, column));
}
