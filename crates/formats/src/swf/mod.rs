//! The Standard Workload Format of the Parallel Workloads Archive, version 2.2.

mod cancelled;
pub(crate) mod header;
mod partial;
mod reader;
mod record;
#[cfg(test)]
mod tests;
mod writer;

use crate::format::{Format, Reader, Writer};

pub(crate) const FORMAT: Format = Format {
    name: "swf",
    about: "Standard Workload Format, as in the Parallel Workloads Archive",
    extensions: &["swf"],
    reader: Some(Reader { recognizes: reader::recognizes, read: reader::read }),
    writer: Some(Writer::Traces(writer::write)),
};

/// The state that a status stands for, in SWF and in the formats that took it over.
pub(crate) fn parse_status(cell: &[u8]) -> Option<jobtrace_model::State> {
    crate::cells::parse_digits(cell).and_then(reader::state_of)
}
