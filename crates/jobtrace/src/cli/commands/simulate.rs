//! `jobtrace simulate`

use std::path::PathBuf;

use jobtrace_analysis::Summary;
use jobtrace_study::Contender;

use crate::{
    Context, Named, Output, ReadOptions, Report, Result, SimulateOptions, SummaryOptions, WriteOptions,
    cli::{Console, reporting::Reporter},
};

/// Replay a log under a policy: print the summary, and write the schedule
#[derive(clap::Args)]
pub struct Arguments {
    /// The log, perhaps compressed, or - for standard input; several files are one trace
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    #[command(flatten)]
    replay: SimulateOptions,
    /// Write the schedule here; with - it goes to standard output, and the summary to standard error
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a web page about the schedule here
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    statistics: SummaryOptions,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let inputs = arguments.read.inputs(&arguments.traces);
    let output =
        arguments.output.as_ref().map(|path| Output::new(path, &inputs, &arguments.write)).transpose()?;
    let anonymize = arguments.read.shape.anonymize;
    let reporter = Reporter::if_asked(arguments.report.as_deref(), &inputs, anonymize, console)?;
    let mut written = if output.is_some() { arguments.write.columns.clone() } else { Some(Vec::new()) };
    if let Some(written) = written.as_mut().filter(|_| reporter.is_some()) {
        written.extend(crate::report_columns());
    }
    let (mut read, mut replay) = (arguments.read.clone(), arguments.replay.clone());
    if let (Contender::Policy(policy), Some(written)) = (replay.contender(None)?, written) {
        replay.no_allocations = !written.iter().any(|name| name == "allocation" || name == "nodes");
        read = read.wanting(
            policy
                .columns()
                .iter()
                .chain(&written)
                .map(String::as_str)
                .chain(Summary::COLUMNS.iter().copied()),
        );
    }
    let Named { name, trace } = crate::read_each(&arguments.traces, true, &read, context)?.remove(0);
    let schedule = crate::simulate(&trace, &replay, context)?;
    drop(trace);
    if let Some(reporter) = reporter {
        let named = Named::by_policy(schedule.clone());
        let (title, statistics) = (format!("{name} under {}", named.name), arguments.statistics.settled());
        let mut report = Report { title, traces: vec![named], statistics, ..Report::default() };
        report.sections = crate::slurm_sections(&schedule, &mut report.notes);
        reporter.write(report, context)?;
    }
    let write = || output.as_ref().map(|output| output.write_trace(&schedule, context)).transpose();
    let (left_out, mut summary) = rayon::join(write, || crate::summary(&schedule, &arguments.statistics));
    summary.notes.extend(&left_out?.unwrap_or_default());
    if output.is_some_and(|output| output.is_stdout()) {
        console.print_summary_aside(&summary);
        return Ok(());
    }
    console.print_summary(&summary)
}
