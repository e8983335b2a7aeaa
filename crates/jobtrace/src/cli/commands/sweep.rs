//! `jobtrace sweep`

use std::path::PathBuf;

use crate::{
    Context, Experiment, Result, Sweep, SweepOptions,
    cli::{Console, reporting::Reporter},
};

const EXAMPLE: &str = r#"An experiment is a TOML file:

  version = 1
  traces = ["kth.swf.gz"]      # from this file's folder
  policies = ["easy", { name = "easy++", order = ["arrival", "shortest"] }]
  loads = [0.7, 0.9]
  resample = "users"           # or weeks, windows, shift
  seeds = 20

It may also have `platforms`, `baseline`, `metrics`, and any flag that reads a trace: cpus = 128."#;

/// Replay every combination of traces, platforms, policies, loads and seeds, with confidence intervals
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Arguments {
    /// The experiment file
    #[arg(value_name = "EXPERIMENT.toml")]
    experiment: PathBuf,
    #[command(flatten)]
    sweep: SweepOptions,
    /// Write a report too, with curves over load and which differences are real
    #[arg(long, value_name = "FILE.html", conflicts_with_all = ["shard", "dry_run"])]
    report: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let experiment = Experiment::read(&arguments.experiment, context)?;
    let inputs = [vec![arguments.experiment.clone()], experiment.inputs()?].concat();
    let mut sweep = Sweep::open(experiment, &arguments.sweep, context)?;
    // The report may go in the sweep's folder, which is there only now.
    let reporter =
        Reporter::if_asked(arguments.report.as_deref(), &inputs, sweep.experiment.is_anonymous(), console)?;
    sweep.run(context)?;
    let (mut swept, experiment) = (sweep.finish(context)?, &sweep.experiment);
    if let Some(reporter) = reporter {
        reporter.write(crate::sweep_report(experiment, &swept)?, context)?;
    }
    let printed = match (&swept.summary, arguments.sweep.shard) {
        (Some(summary), _) if console.is_for_people() => {
            console.print_table(&crate::sweep_findings(summary, experiment.metrics[0]))
        }
        (Some(summary), _) => console.print_table(summary),
        (None, _) if console.json => console.print_json(&swept.to_json()),
        (None, Some(shard)) if arguments.sweep.dry_run => {
            console.print(&format!("{} runs in shard {shard}, of {}\n", swept.runs, experiment.design))
        }
        (None, Some(shard)) => console.print(&format!(
            "shard {shard} has its {} runs; when all shards have, pass --merge\n",
            swept.runs
        )),
        (None, None) => console.print(&format!("{}\n", experiment.design)),
    };
    let left = swept.runs - swept.kept;
    swept.notes.count(swept.kept, "run", format_args!("had been done before, which left {left}"));
    console.notes(&swept.notes);
    swept.check().and(printed)
}
