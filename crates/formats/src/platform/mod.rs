//! Files that describe a machine.

mod files;
pub mod hdeeprm;
mod machines;
pub mod simgrid;
pub mod slurm;
mod toml_file;
mod toml_hardware;

pub use files::Machine;
pub(crate) use files::recognizes;
use files::too_many_nodes;
pub use toml_file::{from_toml, to_toml};
