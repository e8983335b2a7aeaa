//! Haizea's Lease Workload Format: XML, its annotation files, and the text format that came before.

mod annotations;
mod lease;
mod nodes;
mod reader;
mod runs;
#[cfg(test)]
mod tests;
mod text;
mod writer;

pub use annotations::annotate;
pub use nodes::read_site;

use crate::{
    format::{Format, Reader, Writer},
    xml,
};

const ROOT: &str = "lease-workload";

pub(crate) const FORMAT: Format = Format {
    name: "lwf",
    about: "Haizea's Lease Workload Format, with its site",
    extensions: &["lwf"],
    reader: Some(Reader {
        recognizes: |head| xml::root_name(head).is_some_and(|name| name == ROOT),
        read: reader::read,
    }),
    writer: Some(Writer::Workloads(writer::write)),
};

pub(crate) const TEXT: Format = Format {
    name: "lwf-text",
    about: "Haizea's older workload format, a line for each lease",
    extensions: &[],
    reader: Some(Reader { recognizes: text::recognizes, read: text::read }),
    writer: None,
};
