//! Bytes to and from the model. Each format is one module and one line in [`FORMATS`].

mod csv;
mod format;
mod io;
mod json;
pub mod platform;
mod swf;

pub use format::{FORMATS, Format, ParseOptions, read};
pub use io::{Destination, Source};
