//! Alibaba's PAI traces of 2020: the CSV of its simulator, and the raw tables.

mod tables;

use jobtrace_model::{Column, Duration, Milli, Time, job};

use crate::{
    dialect::Dialect,
    format::{Family, Format, Reader, dialect_reader},
    jobs::Job,
};

pub(crate) const SIMULATOR: Format = Format {
    name: "pai",
    about: "The CSV of Alibaba's PAI simulator (2020)",
    extensions: &[],
    reader: dialect_reader!(DIALECT),
    writer: None,
};

pub(crate) const TABLES: Format = Format {
    name: "pai-tables",
    about: "PAI's raw pai_job_table, pai_task_table and pai_group_tag_table, given together",
    extensions: &[],
    reader: Some(Reader { recognizes: tables::recognizes, read: tables::read }),
    writer: None,
};

pub(crate) const FAMILY: Family = Family { formats: &[TABLES.name], gather: tables::gather };

const DIALECT: Dialect = Dialect {
    known_by: "num_inst submit_time duration num_gpu|num_cpu",
    map: "instances=num_inst submit=submit_time runtime=duration cpus=num_cpu gpus=num_gpu",
    adjust,
    finish: |trace| {
        let types = trace.jobs.text(job::GPU_TYPE);
        if !types.is_empty() {
            let types = types.map(|name| if name.eq_ignore_ascii_case("CPU") { "" } else { name }.to_owned());
            trace.jobs.set(job::GPU_TYPE.name, Column::Text(types));
        }
    },
    ..Dialect::PLAIN
};

/// Requests are for each instance. Blanks and fractions of seconds go as in the simulator.
fn adjust(job: &mut Job) {
    let instances = *job.instances.get_or_insert(1);
    for amount in [&mut job.cpus, &mut job.gpus] {
        *amount = Some(Milli(amount.unwrap_or_default().0.saturating_mul(instances)));
    }
    job.submit.get_or_insert(Time::seconds(1));
    job.runtime = job.runtime.map(|runtime| Duration::seconds((runtime.0 / Duration::SECOND.0).max(1)));
}
