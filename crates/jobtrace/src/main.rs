//! The `jobtrace` command.

use std::process::ExitCode;

/// It asks for huge pages, which spares most of the page faults of filling large columns.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(jobtrace::cli::run(std::env::args_os()))
}
