//! The Standard Workload Format of the Parallel Workloads Archive, version 2.2.

mod cancelled;
mod header;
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
