//! A series of busy and total nodes, on which Helios' CES works. It is read as a trace with no jobs.

use std::sync::Arc;

use jobtrace_model::{Census, Milli, Result, Table, Trace, job};

use crate::{
    ParseOptions, Source,
    dialect::Dialect,
    format::{Format, Reader},
};

pub(crate) const FORMAT: Format = Format {
    name: "busy-nodes",
    about: "A series of time, busy and total nodes, for the tables ces and node-states",
    extensions: &[],
    reader: Some(Reader { recognizes: |head| DIALECT.recognizes(head), read }),
    writer: None,
};

/// Each row passes as a job, so that dates and numbers are read as in any log.
const DIALECT: Dialect =
    Dialect { known_by: "time busy total", map: "submit=time cpus=busy gpus=total", ..Dialect::PLAIN };

fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let rows = DIALECT.read(source, &ParseOptions { wanted: None, ..options.clone() })?;
    let times = rows.jobs.values(job::SUBMIT);
    let [busy, total] = [job::CPUS, job::GPUS].map(|key| rows.jobs.values(key));
    let whole = |nodes: Milli| nodes.to_f64().ceil() as u32;
    let count = |row| {
        let (time, computing, total) = (times.get(row)?, whole(busy.get(row)?), whole(total.get(row)?));
        Some(Census { time, unavailable: [0; 3], idle: total.saturating_sub(computing), computing })
    };
    let mut census: Vec<Census> = (0..rows.len()).filter_map(count).collect();
    census.sort_by_key(|it| it.time);
    let mut trace = Trace::new(Table::new(0, rows.clock().clone()));
    trace.notes.extend(&rows.notes);
    trace.notes.count(rows.len() - census.len(), "row", "had an empty cell, so the row before holds on");
    Arc::make_mut(&mut trace.power).census = census;
    Ok(trace)
}
