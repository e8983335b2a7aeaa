//! What our job table is in any container: which tables count as one, and how its rows make jobs.

use jobtrace_model::{Error, Notes, Result, Trace, job};

use crate::{
    ParseOptions,
    dialect::{Binding, Dialect, suggest},
    repeats,
};

/// Columns go by their own names, or by `--map`.
pub(crate) const DIALECT: Dialect = Dialect { guarded: true, rename: str::to_owned, ..Dialect::PLAIN };

/// Refuses a table in which too little has our names to go on, and notes what else seems to be ours.
pub(crate) fn check(names: &[String], options: &ParseOptions) -> Result<Notes> {
    let binding = Binding::new(names, &DIALECT, options)?;
    let mut notes = Notes::default();
    if binding.fills(job::RUN.name) && binding.fills(job::ID.name) {
        return Ok(notes);
    }
    let mut entries = suggest::suggestions(names, &binding);
    if binding.fills("start") && binding.fills("end") {
        entries.retain(|(ours, _)| *ours != "runtime");
    }
    let timed = ["submit", "start", "runtime", "wait"].iter().any(|name| binding.fills(name));
    let missed = entries.iter().any(|(ours, _)| ["submit", "runtime"].contains(ours));
    if options.map.is_empty() && (missed || !timed && !binding.kept.is_empty()) {
        return Err(suggest::unknown_table(names, &binding));
    }
    if !entries.is_empty() {
        notes.add(format!(
            "some columns were kept as they are, but seem to be ours; if so, add {}",
            suggest::flag(&entries)
        ));
    }
    Ok(notes)
}

/// Makes one job of the rows that the column `run` numbers as its runs.
pub(crate) fn gather_runs(mut trace: Trace) -> Result<Trace> {
    let runs = trace.jobs.values(job::RUN);
    if runs.known().all(|run| run <= 1) {
        trace.jobs.remove(job::RUN.name);
        return Ok(trace);
    }
    if trace.jobs.column(job::ID.name).is_none() {
        return Err(Error::input("the column `run` numbers the runs of jobs, but no `job_id` says whose")
            .hint("add the column job_id, or leave out run"));
    }
    let mut jobs = Vec::new();
    for mut rows in repeats::same_ids(&trace.jobs) {
        // Ids need not be unique. Where runs are out of order, the table was sorted after it was written.
        let follows = |pair: &[u32]| runs.get(pair[1] as usize) > runs.get(pair[0] as usize);
        if rows.iter().filter(|row| runs.get(**row as usize) == Some(1)).count() <= 1 {
            rows.sort_by_key(|row| runs.get(*row as usize));
        }
        jobs.extend(rows.chunk_by(|left, right| follows(&[*left, *right])).map(<[u32]>::to_vec));
    }
    Ok(repeats::regroup(trace, &jobs, &[]))
}
