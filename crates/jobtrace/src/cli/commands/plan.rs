//! `jobtrace plan`

use std::path::PathBuf;

use crate::{
    Context, Output, PlanOptions, ReadOptions, Result, WriteOptions,
    cli::{Console, reporting::Reporter},
};

/// Find the least machine or the most load that meets a goal, or the best purchase
#[derive(clap::Args)]
pub struct Arguments {
    /// The log, perhaps compressed, or - for standard input; several files are one trace
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    /// Write the table of all that was tried here
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a web page about the plan here
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    plan: PlanOptions,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let inputs = arguments.read.inputs(&arguments.traces);
    let output =
        arguments.output.as_ref().map(|path| Output::new(path, &inputs, &arguments.write)).transpose()?;
    let reporter =
        Reporter::if_asked(arguments.report.as_deref(), &inputs, arguments.read.shape.anonymize, console)?;
    let mut wanted = arguments.plan.columns()?;
    wanted.extend(crate::report_columns().filter(|_| reporter.is_some()));
    let log = &crate::read_each(&arguments.traces, true, &arguments.read.wanting(wanted), context)?[0];
    let planned = crate::plan(&log.trace, &arguments.plan, context)?;
    if let Some(reporter) = reporter {
        reporter.write(crate::plan_report(log, &planned)?, context)?;
    }
    output.iter().try_for_each(|output| output.write_table(&planned.to_table()))?;
    match output {
        Some(output) if output.is_stdout() => {}
        _ if console.json => return console.print_json(&planned.to_json()),
        _ => console.print_sections(&crate::plan_sections(&planned)?)?,
    }
    console.notes(planned.basis().1);
    Ok(())
}
