//! Records of partial runs: several lines with one job number, with or without a line for the whole job.

use std::collections::BTreeMap;

use jobtrace_model::{Column, JobIndex, Runs, State, States, Table, Time, Trace, job};

use super::{
    reader::state_of,
    record::{Field, Record},
};

#[derive(Default)]
struct Parts {
    /// The row of the whole job, else of its first part.
    row: usize,
    has_summary: bool,
    records: Vec<Record>,
}

/// Turns the rows of `records` into runs of their jobs.
pub(super) fn gather(trace: &mut Trace, records: Vec<(usize, Record)>) {
    if records.is_empty() {
        return;
    }
    trace.notes.count(records.len(), "record", "of a partial run became runs of whole jobs");
    let mut keep = vec![true; trace.len()];
    let mut by_id: BTreeMap<Option<i64>, Parts> = BTreeMap::new();
    for (row, record) in records {
        keep[row] = false;
        by_id
            .entry(record.number(Field::Job))
            .or_insert_with(|| Parts { row, ..Parts::default() })
            .records
            .push(record);
    }
    if let Some(Column::Numbers(ids)) = trace.jobs.column(job::ID.name) {
        for row in (0..trace.len()).filter(|row| keep[*row]) {
            if let Some(parts) = by_id.get_mut(&ids.values().get(row)).filter(|parts| !parts.has_summary) {
                (parts.row, parts.has_summary) = (row, true);
            }
        }
    }
    let mut jobs: Vec<Parts> = by_id.into_values().collect();
    jobs.sort_by_key(|parts| parts.row);

    let state = |record: &Record| record.number(Field::Status).and_then(state_of);
    let logged = States::of(&trace.jobs);
    let mut states: Vec<_> = (0..trace.len()).map(|row| logged.get(row)).collect();
    for parts in jobs.iter().filter(|parts| !parts.has_summary) {
        keep[parts.row] = true;
        states[parts.row] = parts.records.last().and_then(state);
    }
    trace.jobs.set(job::STATE.name, Column::Text(State::column(states.iter().copied())));

    jobs.retain(|parts| parts.records.len() > 1);
    let submit = trace.jobs.values(job::SUBMIT);
    let spans: Vec<_> = jobs.iter().flat_map(|parts| spans(&parts.records, submit.get(parts.row))).collect();
    let each = || jobs.iter().flat_map(|parts| parts.records.iter().map(move |record| (parts, record)));
    let is_last = |parts: &Parts, record| parts.records.last().is_some_and(|last| std::ptr::eq(last, record));
    let run_states =
        each().map(|(parts, record)| if is_last(parts, record) { states[parts.row] } else { state(record) });
    let cpus = trace.jobs.values(job::CPUS);
    let held = each().map(|(parts, record)| record.processors(Field::Allocated).or(cpus.get(parts.row)));
    let rows = Table::new(spans.len(), trace.clock().clone())
        .with(job::START.name, Column::of(spans.iter().map(|span| span.0)))
        .with(job::END.name, Column::of(spans.iter().map(|span| span.1)))
        .with(job::RUNTIME.name, Column::of(each().map(|(_, record)| record.seconds(Field::Run))))
        .with(job::CPUS.name, Column::of(held))
        .with(job::STATE.name, Column::Text(State::column(run_states)));
    trace.set_runs(Runs { jobs: each().map(|(parts, _)| JobIndex::of(parts.row)).collect(), rows });
    *trace = trace.filter(|row| keep[row]);
}

/// The start and end of each part. The standard gives later parts no submit time, and counts their
/// waits from the part before; where a log repeats the submit time, they count from that if they can.
fn spans(records: &[Record], submit: Option<Time>) -> impl Iterator<Item = (Option<Time>, Option<Time>)> {
    records.iter().scan(submit, |free_from, record| {
        let start = record.seconds(Field::Wait).and_then(|wait| {
            let own = record.seconds(Field::Submit).map(|submit| Time::ZERO + submit + wait);
            own.filter(|own| Some(*own) >= *free_from).or(free_from.map(|time| time + wait))
        });
        *free_from = start.zip(record.seconds(Field::Run)).map(|(start, run)| start + run);
        Some((start, *free_from))
    })
}
