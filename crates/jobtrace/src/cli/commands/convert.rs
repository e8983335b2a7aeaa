//! `jobtrace convert`

use std::path::PathBuf;

use crate::{Context, Output, ReadOptions, Result, WriteOptions, cli::Console};

/// Filter a log, transform it, or change its format
#[derive(clap::Args)]
pub struct Arguments {
    /// The log, perhaps compressed, or - for standard input; several files are one trace
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    /// The file to write, or - for standard output; .gz, .zst, .bz2 or .xz compresses it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let inputs = arguments.read.inputs(&arguments.traces);
    let output = Output::new(&arguments.output, &inputs, &arguments.write)?;
    let mut trace = crate::read(&arguments.traces, &arguments.read, context)?;
    let left_out = output.write_trace(&trace, context)?;
    trace.notes.extend(&left_out);
    console.notes(&trace.notes);
    Ok(())
}
