//! `jobtrace report`

use std::path::PathBuf;

use crate::{
    Context, ReadOptions, ReportOptions, Result,
    cli::{Console, reporting::Reporter},
};

/// Write one web page about a log, which works offline and can be mailed
#[derive(clap::Args)]
pub struct Arguments {
    /// The logs or schedules, which are set side by side
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    /// The page to write, such as report.html, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Read several files as one trace
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    report: ReportOptions,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let inputs = arguments.read.inputs(&arguments.traces);
    let reporter = Reporter::new(&arguments.output, &inputs, arguments.read.shape.anonymize, console)?;
    let read = arguments.read.wanting(arguments.report.columns()?);
    let traces = crate::read_each(&arguments.traces, arguments.merge, &read, context)?;
    let report = crate::report(&traces, &arguments.report, context)?;
    let notes = report.notes.clone();
    reporter.write(report, context)?;
    traces.iter().for_each(|it| console.notes(&it.trace.notes));
    console.notes(&notes);
    Ok(())
}
