//! A scheduler's accounting records to jobs. An id is no key: a job may be requeued, dumps may overlap, and ids come round again.

use jobtrace_model::{Duration, Milli, Result, State, States, Time, Trace, job};

use crate::{ParseOptions, format::Family, merge::concatenate, repeats};

pub(crate) const FAMILY: Family =
    Family { formats: &[crate::sge::FORMAT.name, crate::lsf::FORMAT.name], gather };

/// A requeue makes a record whose submit is the end of the one before, give or take this.
const AT_ONCE: Duration = Duration::MINUTE;
/// A job that was put back in the queue may be held, but its id is not another job's this soon.
const HELD: Duration = Duration::seconds(30 * 86_400);

pub(crate) fn gather(parts: Vec<(String, Trace)>, _: &ParseOptions) -> Result<Trace> {
    let mut trace = concatenate(parts)?;
    let counts_gpus = |key| trace.jobs.values(key).known().any(|gpus| gpus > Milli::ZERO);
    if !counts_gpus(job::GPUS) && !counts_gpus(job::REQUESTED_GPUS) {
        // A site that does not track GPUs looks just like one that has none.
        trace.jobs.retain(|name, _| ![job::GPUS.name, job::REQUESTED_GPUS.name].contains(&name));
    }
    Ok(gather_runs(trace))
}

/// Makes one job of the records that follow on from each other, and keeps the latest of the copies of each.
fn gather_runs(mut trace: Trace) -> Trace {
    let table = &trace.jobs;
    let [submit, start, end] = [job::SUBMIT, job::START, job::END].map(|key| table.values(key));
    let (states, users) = (States::of(table), table.text(job::USER));
    let (runtime, elapsed) = (table.values(job::RUNTIME), table.values(job::ELAPSED));
    let is_copy = |earlier: usize, later: usize| match (submit.get(earlier), start.get(earlier)) {
        _ if submit.get(earlier) != submit.get(later) || users.get(earlier) != users.get(later) => false,
        (None, None) => {
            (states.get(earlier), runtime.get(earlier)) == (states.get(later), runtime.get(later))
        }
        (_, began) => began == start.get(later) || began.is_none() && end.get(earlier).is_none(),
    };
    let follows = |earlier: usize, later: usize| {
        let put_back =
            matches!(states.get(earlier), Some(State::Requeued | State::Preempted | State::NodeFail));
        let left = end.get(earlier).or(start.get(earlier)).or(submit.get(earlier));
        let came = submit.get(later).or(start.get(later));
        let near = |(left, came): (Time, Time)| {
            (came - left).0.abs() <= AT_ONCE.0 || put_back && came - left <= HELD
        };
        let same_submit = submit.get(later).is_some() && submit.get(later) == submit.get(earlier);
        (same_submit || left.zip(came).map_or(put_back, near)) && users.get(earlier) == users.get(later)
    };
    let ids = table
        .column(job::ID.name)
        .filter(|ids| ids.kind() == jobtrace_model::Kind::Text)
        .map(|_| table.text(job::ID));
    let (mut jobs, mut copies) = (Vec::<Vec<u32>>::new(), Vec::new());
    for mut rows in repeats::same_ids(table) {
        if ids.as_ref().and_then(|ids| ids.get(rows[0] as usize)).is_some_and(|id| id.ends_with('+')) {
            continue;
        }
        rows.sort_by_key(|row| {
            let row = *row as usize;
            let seen = runtime.get(row).or(elapsed.get(row)).filter(|_| start.get(row).is_some());
            (submit.get(row), start.get(row).or(end.get(row)), end.get(row).is_some(), seen)
        });
        let mut runs: Vec<u32> = Vec::new();
        for row in rows {
            match runs.last().map(|last| *last as usize) {
                Some(last) if is_copy(last, row as usize) => copies.extend(runs.pop()),
                Some(last) if !follows(last, row as usize) => jobs.push(std::mem::take(&mut runs)),
                _ => {}
            }
            runs.push(row);
        }
        jobs.push(runs);
    }
    trace.notes.count(copies.len(), "record", "stood more than once, and counted once");
    trace.notes.count(
        jobs.iter().filter(|runs| runs.len() > 1).count(),
        "job",
        "went back to the queue, making several runs",
    );
    repeats::regroup(trace, &jobs, &copies)
}
