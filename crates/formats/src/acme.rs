//! The Acme traces of Shanghai AI Laboratory: Seren and Kalos.

use jobtrace_model::Bytes;

use crate::{
    dialect::{Dialect, Times},
    format::{Format, dialect_reader},
};

pub(crate) const FORMAT: Format = Format {
    name: "acme",
    about: "The Acme traces, trace_seren.csv and trace_kalos.csv",
    extensions: &[],
    reader: dialect_reader!(DIALECT),
    writer: None,
};

/// Kalos' `duration` counts from submission, so run times are taken from starts and ends.
const DIALECT: Dialect = Dialect {
    known_by: "gpu_num type submit_time start_time end_time gpu_time",
    map: "gpus=gpu_num cpus=cpu_num nodes=node_num memory_mib=mem_per_pod_GB:GiB \
          submit=submit_time start=start_time end=end_time",
    drops: "duration queue gpu_time",
    times: Times::Dates,
    adjust: |job| job.memory = job.memory.map(|each| Bytes(each.0.saturating_mul(job.nodes.unwrap_or(1)))),
    ..Dialect::PLAIN
};
