//! `jobtrace pack`

use std::path::PathBuf;

use crate::{Context, Output, PackOptions, ReadOptions, Result, WriteOptions, cli::Console};

/// Compare placements: how many GPUs get allocated as sampled jobs arrive and never leave
#[derive(clap::Args)]
pub struct Arguments {
    /// The log to draw requests from; several files are one trace
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    /// Write the table here
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pack: PackOptions,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let inputs = arguments.read.inputs(&arguments.traces);
    let output =
        arguments.output.as_ref().map(|path| Output::new(path, &inputs, &arguments.write)).transpose()?;
    let trace = crate::read(&arguments.traces, &arguments.read, context)?;
    let table = crate::pack(&trace, &arguments.pack, context)?;
    match output {
        Some(output) => output.write_table(&table)?,
        None => console.print_table(&arguments.write.select(&table)?)?,
    }
    console.notes(&trace.notes);
    Ok(())
}
