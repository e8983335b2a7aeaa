//! `jobtrace compare`

use std::path::PathBuf;

use jobtrace_model::Table;

use crate::{
    CompareOptions, Context, Output, ReadOptions, Result, WriteOptions,
    cli::{Console, reporting::Reporter},
};

/// Set policies, recorded schedules or what-ifs side by side
#[derive(clap::Args)]
pub struct Arguments {
    /// The log, perhaps compressed, or - for standard input; several stand side by side
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    /// Read several files as one trace
    #[arg(long)]
    merge: bool,
    /// Write the table here
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a web page about the schedules here
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    compare: CompareOptions,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let inputs = [
        arguments.traces.clone(),
        arguments.read.other_inputs(),
        arguments.compare.changes.files().collect(),
    ]
    .concat();
    let output =
        arguments.output.as_ref().map(|path| Output::new(path, &inputs, &arguments.write)).transpose()?;
    let mut wanted = arguments.compare.columns()?;
    let anonymize = arguments.read.shape.anonymize;
    let reporter = Reporter::if_asked(arguments.report.as_deref(), &inputs, anonymize, console)?;
    wanted.extend(crate::report_columns().filter(|_| reporter.is_some()));
    let read = arguments.read.wanting(wanted);
    let traces = crate::read_each(&arguments.traces, arguments.merge, &read, context)?;
    let options = CompareOptions { keep: reporter.is_some(), ..arguments.compare.clone() };
    if anonymize && options.changes.files().next().is_some() {
        return Err(crate::Error::usage(
            "an edited file would bring back the names that --anonymize takes out",
        )
        .hint("write its changes as words, such as --what-if nodes:gpu=+8,PriorityWeightAge=0"));
    } else if !options.changes.what_if.is_empty() {
        return what_if(&traces, &options, (output, reporter), context, console);
    }
    let comparison = crate::compare(&traces, &options, context)?;
    let trust = match &traces[..] {
        [log] => crate::trust(&log.trace, &options, context)?,
        _ => None,
    };
    if let Some(reporter) = reporter {
        let mut report = crate::comparison_report(&comparison, &options.statistics);
        trust.iter().for_each(|trust| crate::add_trust(&mut report, trust, &traces[0].trace));
        reporter.write(report, context)?;
    }
    if let Some(trust) = trust.as_ref().filter(|_| !console.json) {
        console.print_preface(&crate::trust_section(trust))?;
    }
    let groups = comparison.groups_table();
    let table = groups.clone().unwrap_or_else(|| comparison.to_table());
    match &output {
        Some(output) => output.write_table(&table)?,
        None if console.json => {
            return console.print_json(&crate::comparison_json(&comparison, trust.as_ref()));
        }
        None if console.is_for_people() && arguments.write.columns.is_none() => {
            if let Some(groups) = groups {
                console.print_table(&narrow(groups))?;
                console.print("\n")?;
            }
            console.print_table(&narrow(comparison.to_table()))?
        }
        None => console.print_table(&arguments.write.select(&table)?)?,
    }
    console.notes(&comparison.notes);
    Ok(())
}

fn what_if(
    traces: &[crate::Named],
    options: &CompareOptions,
    (output, reporter): (Option<Output>, Option<Reporter>),
    context: &Context,
    console: &Console,
) -> Result<()> {
    let [log] = traces else {
        return Err(
            crate::Error::usage("--what-if takes one log").hint("pass --merge to read several files as one")
        );
    };
    let answers = crate::what_if(&log.trace, options, context)?;
    if let Some(reporter) = reporter {
        reporter.write(crate::what_if_report(log, &answers, &options.statistics)?, context)?;
    }
    output.iter().try_for_each(|output| output.write_table(&answers.to_table()))?;
    match output {
        Some(output) if output.is_stdout() => {}
        _ if console.json => return console.print_json(&answers.to_json()),
        _ => console.print_sections(&crate::what_if_sections(&answers, false)?)?,
    }
    console.notes(&answers.notes);
    Ok(())
}

/// The table as it fits a terminal: with short names, and without counts that are all zero.
fn narrow(table: Table) -> Table {
    let both = table.column("cpu_utilization").is_some() && table.column("gpu_utilization").is_some();
    let mut narrow = Table::new(table.len(), table.clock.clone());
    for (name, column) in table.columns() {
        let name = match name {
            "rejected" | "skipped" if (0..table.len()).all(|row| column.to_f64(row) == Some(0.0)) => continue,
            "mean_turnaround" => "turnaround",
            "mean_bounded_slowdown" => "slowdown",
            "cpu_utilization" | "gpu_utilization" if !both => "utilization",
            name => name,
        };
        narrow.set(name, column.clone());
    }
    narrow
}
