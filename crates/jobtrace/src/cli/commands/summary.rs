//! `jobtrace summary`

use std::path::PathBuf;

use jobtrace_analysis::Summary;

use crate::{Context, ReadOptions, Result, SummaryOptions, cli::Console};

/// Show what is in a log: jobs, waits, run times and load
#[derive(clap::Args)]
pub struct Arguments {
    /// The log, perhaps compressed, or - for standard input; several files are one trace
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    #[command(flatten)]
    statistics: SummaryOptions,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let trace = crate::read(&arguments.traces, &arguments.read.wanting(Summary::COLUMNS), context)?;
    console.print_summary(&crate::summary(&trace, &arguments.statistics).with_oddities(&trace))
}
