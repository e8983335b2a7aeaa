//! Batsim's files: workloads as JSON, plain or in HDeepRM's flavor, and schedules as its jobs CSV.

mod fields;
mod power;
mod profiles;
mod reader;
pub(crate) mod schedule;
#[cfg(test)]
mod tests;
mod work;
mod writer;

pub use work::{ProfileKind, Runtimes, WorkloadOptions};

use crate::format::{Format, Reader, Writer};

/// The bytes in one of HDeepRM's megabytes, which is 1,000 of SWF's kilobytes.
pub(crate) const MEGABYTE: i64 = 1000 << 10;

/// The columns for what a profile says besides [`jobtrace_model::power`]'s.
const PROFILE: &str = "profile";
const REQUESTED_OPERATIONS: &str = "requested_operations";
const COMMUNICATION: &str = "communication";

pub(crate) const WORKLOAD: Format = Format {
    name: "batsim",
    about: "Batsim's workload JSON, with its profiles",
    extensions: &[],
    reader: Some(Reader { recognizes: reader::recognizes, read: reader::read }),
    writer: Some(Writer::Workloads(writer::write_batsim)),
};

pub(crate) const HDEEPRM: Format = Format {
    name: "hdeeprm",
    about: "Batsim's workload JSON with HDeepRM's operations, memory and bandwidth",
    extensions: &[],
    reader: Some(Reader { recognizes: |_| false, read: reader::read }),
    writer: Some(Writer::Workloads(writer::write_hdeeprm)),
};

pub(crate) const POWER: Format = Format {
    name: "batsim-power",
    about: "Batsim's CSVs of energy, P-state changes and machine states; give them beside its jobs CSV",
    extensions: &[],
    reader: Some(Reader { recognizes: power::recognizes, read: power::read }),
    writer: None,
};
