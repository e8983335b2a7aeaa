//! `jobtrace verify`

use std::{path::PathBuf, slice};

use jobtrace_analysis::verify;
use jobtrace_model::human;
use serde_json::json;

use crate::{Context, Error, ReadOptions, Result, cli::Console};

/// Check that a schedule is possible; the exit status is 1 if it is not
#[derive(clap::Args)]
pub struct Arguments {
    /// The schedule: a job table, or any log with start times
    #[arg(value_name = "SCHEDULE")]
    schedule: PathBuf,
    /// The log that it was made from, to find lost jobs and changed run times. The reading options
    /// then apply to this log, as they did in `simulate`
    #[arg(long, value_name = "TRACE")]
    workload: Vec<PathBuf>,
    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let Arguments { schedule: path, workload, read } = arguments;
    let workload = (!workload.is_empty()).then(|| crate::read(workload, read, context)).transpose()?;
    let plain = ReadOptions::default();
    let mut schedule =
        crate::read(slice::from_ref(path), if workload.is_some() { &plain } else { read }, context)?;
    if let Some(platform) = workload.as_ref().and_then(|workload| workload.platform.as_ref()) {
        schedule.platform = Some(platform.clone());
    }
    context.progress.begin("checking", None);
    let verdict = verify(&schedule, workload.as_ref()).map_err(|error| error.in_file(path.display()))?;
    if console.json {
        let time = |time| verdict.clock.show(time);
        let each = verdict.violations.iter().map(
            |it| json!({"check": it.check, "job": it.job, "time": it.time.map(time), "problem": it.problem}),
        );
        console.print_json(&json!({
            "valid": verdict.is_valid(),
            "jobs": verdict.jobs,
            "counts": verdict.counts,
            "violations": each.collect::<Vec<_>>(),
            "notes": verdict.notes.iter().collect::<Vec<_>>(),
        }))?;
    } else {
        if verdict.is_valid() {
            console.print(&format!(
                "ok: the schedule of {} jobs is possible\n",
                human::count(verdict.jobs as u64)
            ))?;
        }
        for violation in &verdict.violations {
            let time = violation.time.map(|time| format!("at {}, ", verdict.clock.show(time)));
            let problem = crate::cli::aligned::printable(&violation.problem);
            console.print(&format!(
                "{}: {}{} {problem}\n",
                violation.check,
                time.unwrap_or_default(),
                violation.job
            ))?;
        }
        console.notes(&verdict.notes);
    }
    if verdict.is_valid() {
        return Ok(());
    }
    let counts: Vec<String> =
        verdict.counts.iter().map(|(check, count)| format!("{count} {check}")).collect();
    Err(Error::input(format!("the schedule is not possible ({})", counts.join(", "))).in_file(path.display()))
}
