//! `jobtrace explain`

use std::path::PathBuf;

use crate::{Context, ExplainOptions, Output, ReadOptions, Result, WriteOptions, cli::Console};

/// Show why jobs waited, and why resources stood idle
#[derive(clap::Args)]
pub struct Arguments {
    /// A log or schedule with start times, or - for standard input; several files are one trace
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    #[command(flatten)]
    explain: ExplainOptions,
    /// Write each job's wait here, split into held, capacity, fragmentation and policy; with --by, the totals
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let (inputs, options) = (arguments.read.inputs(&arguments.traces), &arguments.explain);
    let output =
        arguments.output.as_ref().map(|path| Output::new(path, &inputs, &arguments.write)).transpose()?;
    let trace = crate::read(&arguments.traces, &arguments.read.wanting(options.columns()), context)?;
    context.progress.begin("explaining", None);
    let explained = crate::explain(&trace, options)?;
    if let Some(output) = &output {
        output.write_table(&if options.by.is_empty() {
            explained.explanation.jobs(&trace)?
        } else {
            explained.groups.clone()
        })?;
    }
    match &explained.explanation.story {
        _ if output.is_some_and(|output| output.is_stdout()) => {}
        _ if console.json => return console.print_json(&explained.to_json(&trace)),
        Some(story) => console.print(&story.tell(&trace))?,
        None if options.by.is_empty() || console.is_for_people() => {
            console.print_sections(&explained.sections())?
        }
        None => console.print_table(&explained.groups)?,
    }
    console.notes(&explained.notes);
    Ok(())
}
