//! The command line: it fills the options of an operation, calls it, and renders what comes back.

pub mod aligned;
mod commands;
mod console;
mod progress;
mod reporting;
pub mod section_text;
mod summary_text;

use std::{
    ffi::OsString,
    io::{self, Write},
    num::NonZeroU16,
};

use clap::Parser;
use jobtrace_model::{Error, ErrorKind, human};

use crate::Context;
use commands::Command;
use console::Console;

/// Read, characterize, convert and replay the job logs of HPC and GPU clusters
#[derive(Parser)]
#[command(name = "jobtrace", bin_name = "jobtrace", version, max_term_width = 110)]
#[command(after_help = "Start with: jobtrace summary LOG, then jobtrace compare LOG")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// Fixes all randomness
    #[arg(long, global = true, help_heading = "General", value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many threads to use, which changes no result [default: one for each core]
    #[arg(long, global = true, help_heading = "General", value_name = "N")]
    threads: Option<NonZeroU16>,
}

/// Runs a command line, whose first word is the program, and gives its exit status: 0 for success,
/// 1 for bad input or a failed check, and 2 for wrong usage.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    let words: Vec<OsString> = words.into_iter().collect();
    let arguments = match Arguments::try_parse_from(&words) {
        Ok(arguments) => arguments,
        Err(error) => {
            error.print().ok();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    let context = Context { seed: arguments.seed, ..Context::default() };
    let console = Console::new(&words, arguments.json, &context.progress);
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, |count| count.get().into()));
    let outcome = match threads.use_current_thread().build() {
        Ok(threads) => threads.install(|| arguments.command.run(&context, &console)),
        Err(cause) => {
            Err(Error::usage(format!("no threads could be started: {cause}")).hint("lower --threads"))
        }
    };
    drop(console);
    let Err(error) = outcome else { return 0 };
    if error.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe) {
        return 0;
    }
    writeln!(io::stderr(), "error: {error:#}").ok();
    if error.kind() == ErrorKind::Usage { 2 } else { 1 }
}
