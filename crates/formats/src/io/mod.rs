//! Getting bytes in and out, whatever their format.

mod blocks;
mod destination;
mod draft;
mod pipeline;
mod source;

pub(crate) use blocks::{BadRows, Block, LONGEST_RECORD, Piece, parse_blocks, whole_lines};
pub use destination::Destination;
pub(crate) use destination::{format_extension, is_stream, write_rows};
pub use source::Source;
