//! The runs of a job that has several, as one extra: `start,runtime,cpus,state` for each, joined by `;`.

use jobtrace_model::{
    Clock, Column, Duration, Error, JobIndex, Kind, Result, Runs, TableBuilder, Time, Trace, job,
};

use crate::extras::Extras;

pub(super) const EXTRA: &str = "SWF_partial_runs";
const COLUMNS: [&str; 4] = [job::START.name, job::RUNTIME.name, job::CPUS.name, job::STATE.name];

/// The extra of each job, if any job has several runs. Times count from `zero`.
pub(super) fn column(trace: &Trace, zero: Time) -> Option<Column> {
    let (rows, seconds) = (&trace.runs.rows, Clock::default());
    let cell = |name: &str, part: usize| match rows.column(name) {
        Some(_) if name == job::START.name => {
            rows.values(job::START).get(part).map(|start| seconds.show(start - Duration(zero.0)))
        }
        column => column.map(|column| column.show(part, &seconds).replace([',', ';'], " ")),
    };
    let run = |part| COLUMNS.map(|name| cell(name, part).unwrap_or_default()).join(",");
    let runs = |row| trace.runs.of(JobIndex::of(row)).map(run).collect::<Vec<_>>().join(";");
    (!rows.is_empty()).then(|| Column::text((0..trace.len()).map(|row| Some(runs(row)))))
}

/// Turns that extra back into runs.
pub(super) fn restore(trace: &mut Trace) -> Result<()> {
    let Some(Column::Text(cells)) = trace.jobs.remove(EXTRA) else { return Ok(()) };
    let (mut rows, mut extras, mut jobs) = (TableBuilder::default(), Extras::default(), Vec::new());
    rows.declare(job::STATE.name, Kind::Text);
    for (row, cell) in cells.iter().enumerate().filter_map(|(row, cell)| Some((row, cell?))) {
        for run in cell.split(';').filter(|_| cell.contains(';')) {
            let place =
                |error: Error| error.in_field(format!("{EXTRA} of {}", trace.describe(JobIndex::of(row))));
            let mut values = COLUMNS.iter().zip(run.split(','));
            values.try_for_each(|(name, value)| extras.set(&mut rows, name, value)).map_err(place)?;
            rows.end_row();
            jobs.push(JobIndex::of(row));
        }
    }
    let mut rows = rows.finish(trace.clock().clone());
    let (start, runtime) = (rows.values(job::START), rows.values(job::RUNTIME));
    let ends = Column::of((0..rows.len()).map(|row| Some(start.get(row)? + runtime.get(row)?)));
    rows.set(job::END.name, ends);
    trace.runs = Runs { jobs, rows };
    Ok(())
}
