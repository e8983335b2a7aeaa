//! The native part of the Python package: it fills the options of an operation from keywords, runs
//! it without the GIL, and hands back what it gives. The classes that users see are in `python/`.

mod arrays;
mod environments;
mod errors;
mod figure;
mod frames;
mod keywords;
mod operations;
mod pickle;
mod replay;
mod source;
mod studies;
mod sweep;
mod values;
mod work;

use pyo3::prelude::*;

/// It asks for huge pages, which spares most of the page faults of filling large columns.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        environments::{Environment, Vector},
        figure::Figure,
        frames::Frame,
        operations::{
            convert, generate, listing, pack, platform, plot, read, report, simulate, summary, table, verify,
        },
        replay::Replay,
        studies::{compare, explain, plan, what_if},
        sweep::{Sweep, SweepWorker, plot_sweep},
        values::{Platform, Table, Trace},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs a command line, and gives its exit status.
    #[pyfunction]
    fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
        py.detach(|| jobtrace::cli::run(words))
    }
}
