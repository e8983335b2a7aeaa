//! Files that describe a machine.

mod files;
mod machines;
pub mod hdeeprm;
pub mod simgrid;
pub mod slurm;
mod toml_file;

pub use files::Machine;
use files::too_many_nodes;
pub use toml_file::{from_toml, to_toml};
