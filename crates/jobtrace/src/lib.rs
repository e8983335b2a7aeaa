//! A workbench for the job logs of HPC and GPU clusters.
//!
//! Each operation is a function, and its options are one struct, whose fields are the flags of the
//! command line.

pub mod cli;
mod compare;
mod context;
mod explain;
mod findings;
mod generate;
mod list;
mod numbered;
mod pack;
mod plan;
mod platform;
mod plot;
mod read;
mod report;
mod simulate;
mod summary;
mod sweep;
mod table;
mod what_if;
mod write;

pub use compare::*;
pub use context::Context;
pub use explain::*;
pub use findings::*;
pub use generate::*;
pub use jobtrace_analysis as analysis;
pub use jobtrace_env as env;
pub use jobtrace_expr as expr;
pub use jobtrace_formats as formats;
pub use jobtrace_model as model;
pub use jobtrace_model::{Error, Platform, Result, Table, Trace};
pub use jobtrace_plot as figures;
pub use jobtrace_sim as sim;
pub use jobtrace_study as study;
pub use jobtrace_workload as workload;
pub use list::*;
pub use pack::*;
pub use plan::*;
pub use platform::*;
pub use plot::*;
pub use read::*;
pub use report::*;
pub use simulate::*;
pub use summary::*;
pub use sweep::*;
pub use table::*;
pub use what_if::*;
pub use write::*;
