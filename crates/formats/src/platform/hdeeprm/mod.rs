//! HDeepRM's platforms: clusters of nodes, whose types stand in three catalogs; and the hierarchy of
//! any platform as JSON.

mod reader;
#[cfg(test)]
mod tests;
mod writer;

pub use reader::{Files, catalogs_beside, recognizes};
pub use writer::write;
