//! Bytes to and from the model. Each format is one module and one line in [`FORMATS`].

mod batsim;
mod cells;
mod csv;
mod delimited;
mod dialect;
mod evalys;
mod extras;
mod files;
mod format;
mod helios;
mod io;
mod job_table;
mod jobs;
mod json;
mod lwf;
mod merge;
mod pai;
pub mod platform;
mod repeats;
mod slurm;
mod swf;
mod xml;

pub use batsim::{ProfileKind, Runtimes, WorkloadOptions};
pub use cells::{DecimalMark, parse_time};
pub use delimited::Sheet;
pub use dialect::Mapping;
pub use files::{files_read, read_files};
pub use format::{FORMATS, Format, ParseOptions, read};
pub use helios::read_helios_capacity;
pub use io::{Destination, Source};
pub use lwf::{annotate, read_site};
