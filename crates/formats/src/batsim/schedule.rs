//! A schedule as Batsim's jobs CSV, with a row for each run.

use jobtrace_model::{
    Clock, Column, Duration, Error, Intervals, Key, Milli, Notes, Result, State, States, Table, Trace, job,
};

use super::writer::{counted, unique_ids, whole_resources};
use crate::format::Sink;

/// The columns that a schedule read from Batsim's CSV keeps under Batsim's names.
const WORKLOAD: &str = "workload_name";
const ENERGY: &str = "consumed_energy";

/// Writes a trace whose allocations are numbered resources.
pub(crate) fn write(trace: &Trace, out: Sink) -> Result<Notes> {
    let mut notes = Notes::default();
    if trace.jobs.values(job::START).is_empty() {
        return Err(Error::input("Evalys shows schedules, and no job of this trace has a start")
            .hint("replay it first: jobtrace simulate TRACE --policy easy -o FILE --to evalys"));
    }
    let resource = counted(&trace.jobs, &mut notes);
    let mut trace = trace.clone();
    if [WORKLOAD, job::ID.name].iter().any(|name| trace.jobs.column(name).is_none()) {
        trace.jobs.set(job::ID.name, unique_ids(&trace.jobs, &mut notes));
        trace.runs.rows.remove(job::ID.name);
    }
    let runs = trace.job_table(None)?;
    let (submit, start) = (runs.values(job::SUBMIT), runs.values(job::START));
    let [runtime, elapsed, limit] = [job::RUNTIME, job::ELAPSED, job::TIME_LIMIT].map(|key| runs.values(key));
    let (held, states, allocations) = (resource.held(&runs), States::of(&runs), runs.text(job::ALLOCATION));
    let length = |row| runtime.get(row).or(elapsed.get(row)).filter(|_| start.get(row).is_some());
    let began = |row| start.get(row).filter(|_| length(row).is_some());
    let submitted = |row| submit.get(row).or(start.get(row));
    let finished = |row| Some(began(row)? + length(row)?);
    let turnaround = |row| Some(finished(row)? - submitted(row)?);
    let final_state = |row| match states.get(row) {
        _ if length(row).is_none() => "REJECTED",
        None | Some(State::Completed) if runtime.get(row).is_some() => "COMPLETED_SUCCESSFULLY",
        Some(State::Failed | State::OutOfMemory | State::NodeFail) => "COMPLETED_FAILED",
        Some(State::Timeout) => "COMPLETED_WALLTIME_REACHED",
        _ => "COMPLETED_KILLED",
    };
    let none = Duration::seconds(-1);
    let rows = || 0..runs.len();
    let (workloads, energy) = (runs.text(Key::new(WORKLOAD)), runs.column(ENERGY));
    let stretch = |row| Some(turnaround(row)?.to_f64() / length(row)?.to_f64()).filter(|it| it.is_finite());
    let size = |row| held.get(row).and_then(whole_resources).map(Milli::whole);
    let table = Table::new(runs.len(), Clock::default())
        .with("job_id", runs.column(job::ID.name).expect("the jobs have ids").clone())
        .with(WORKLOAD, Column::text(rows().map(|row| workloads.get(row).or(Some("w0")))))
        .with("submission_time", Column::of(rows().map(submitted)))
        .with("requested_number_of_resources", Column::of(rows().map(|row| size(row).or(Some(Milli::ZERO)))))
        .with(
            "requested_time",
            Column::of(rows().map(|row| limit.get(row).filter(super::work::is_limit).or(Some(none)))),
        )
        .with(
            "success",
            Column::of(rows().map(|row| Some(i64::from(final_state(row) == "COMPLETED_SUCCESSFULLY")))),
        )
        .with("final_state", Column::text(rows().map(|row| Some(final_state(row)))))
        .with("starting_time", Column::of(rows().map(began)))
        .with("execution_time", Column::of(rows().map(length)))
        .with("finish_time", Column::of(rows().map(finished)))
        .with("waiting_time", Column::of(rows().map(|row| Some(began(row)? - submitted(row)?))))
        .with("turnaround_time", Column::of(rows().map(turnaround)))
        .with("stretch", Column::floats(rows().map(|row| stretch(row).map(|it| (it * 1e6).round() / 1e6))))
        .with(ENERGY, Column::floats(rows().map(|row| energy.and_then(|it| it.to_f64(row)).or(Some(-1.0)))))
        .with(
            "allocated_resources",
            Column::Text(match allocations.is_empty() {
                true => rows().map(|_| None::<&str>).collect(),
                false => allocations.map(|cell| Intervals::parse(cell).unwrap_or_default().to_string()),
            }),
        );
    notes.count(
        rows().filter(|row| length(*row).is_none()).count(),
        "job",
        "had no known run, which Batsim calls REJECTED",
    );
    crate::csv::FORMAT.write_table(&table, out)?;
    Ok(notes)
}
