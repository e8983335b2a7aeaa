//! Reports of traces and comparisons.

use std::path::{Path, PathBuf};

use jobtrace_analysis::Summary;
use jobtrace_formats::Destination;
use jobtrace_model::{Error, Origin, Result};
pub use jobtrace_plot::{Part, Report, Section};
use jobtrace_sim::Policy;
use jobtrace_study::{Comparison, Contender};

use crate::{CompareOptions, Context, Named, SummaryOptions};

/// The policies that a log is set beside unless others are named. All are quick at any load.
const USUAL_POLICIES: [&str; 3] = ["fcfs", "sjf", "easy"];

/// The options of a report.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ReportOptions {
    /// The title of the page [default: the names of the logs]
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// Replay the log under this policy, to set beside it; repeat it for each [default: fcfs, sjf
    /// and easy, for one log whose machine is known]
    #[arg(short, long, value_name = "POLICY")]
    pub policy: Vec<String>,
    /// Describe the log alone, with no replays
    #[arg(long, conflicts_with = "policy")]
    pub no_replays: bool,
    /// How statistics are taken.
    #[command(flatten)]
    pub statistics: SummaryOptions,
}

impl ReportOptions {
    /// The columns of a trace that the report needs.
    pub fn columns(&self) -> Result<Vec<String>> {
        let mut columns = [report_columns().collect(), "slurm".parse::<Policy>()?.columns()].concat();
        for policy in &self.policy {
            if let Contender::Policy(policy) = policy.parse()? {
                columns.extend(policy.columns());
            }
        }
        Ok(columns)
    }
}

/// The columns that any report looks at.
pub fn report_columns() -> impl Iterator<Item = String> {
    let explained =
        crate::Explanation::COLUMNS.iter().chain(jobtrace_model::Requests::COLUMNS).chain(&["billing"]);
    Report::COLUMNS.iter().chain(Summary::COLUMNS).chain(explained).map(|name| (*name).to_owned())
}

/// The report of one or more traces, to which sections may be added.
pub fn report(traces: &[Named], options: &ReportOptions, context: &Context) -> Result<Report> {
    let names: Vec<&str> = traces.iter().map(|it| &it.name[..]).collect();
    let title = options.title.clone().unwrap_or_else(|| names.join(", "));
    let mut report = Report {
        title,
        traces: traces.to_vec(),
        statistics: options.statistics.settled(),
        ..Report::default()
    };
    if let [only] = traces {
        report.sections = crate::slurm_sections(&only.trace, &mut report.notes);
    }
    let is_log = |trace: &crate::Trace| {
        trace.origin == Origin::Recorded && trace.platform.is_some() && !trace.is_empty()
    };
    let policy = match traces {
        [only] if options.policy.is_empty() && !options.no_replays && is_log(&only.trace) => {
            let own = Some(Contender::default_for(&only.trace)).filter(|it| !USUAL_POLICIES.contains(it));
            own.into_iter().chain(USUAL_POLICIES).map(str::to_owned).collect()
        }
        _ => options.policy.clone(),
    };
    if policy.is_empty() {
        return Ok(report);
    }
    let replays =
        CompareOptions { policy, statistics: options.statistics.clone(), ..CompareOptions::default() };
    match crate::compare(traces, &replays, context) {
        Ok(comparison) => {
            if let [only] = traces
                && let Some(trust) = crate::trust(&only.trace, &replays, context)?
            {
                report.sections.insert(0, crate::trust_section(&trust));
            }
            let entries =
                comparison.entries.into_iter().filter(|entry| entry.summary.origin != Origin::Recorded);
            let replay = |entry: jobtrace_study::Entry| match (entry.summary.policy().0, traces.len()) {
                (policy, 1) => (policy.to_owned(), entry.summary),
                (policy, _) => (format!("{} {policy}", entry.trace), entry.summary),
            };
            report.replays = entries.map(replay).collect();
        }
        Err(error) if options.policy.is_empty() => {
            report.notes.add(format!(
                "no policies are compared, since the log cannot be replayed: {}",
                error.problem()
            ));
        }
        Err(error) => return Err(error),
    }
    Ok(report)
}

/// The report of a comparison that has kept its schedules.
pub fn comparison_report(comparison: &Comparison, statistics: &SummaryOptions) -> Report {
    let kept = comparison.labels().into_iter().zip(&comparison.entries);
    let traces =
        kept.filter_map(|(name, entry)| Some(Named { name, trace: entry.schedule.clone()? })).collect();
    let mut logs: Vec<&str> = comparison.entries.iter().map(|entry| &entry.trace[..]).collect();
    logs.dedup();
    let mut report = Report { traces, statistics: statistics.settled(), ..Report::default() };
    report.title = format!("Schedules of {}", logs.join(", "));
    report
}

/// A report's file, whose name has been checked, so that no work is spent on a bad one.
pub struct ReportOutput(Destination);

impl ReportOutput {
    /// The file at `path`, or standard output for `-`. It may not be one of the `inputs`.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let destination = Destination::new(path, inputs)?;
        let name = path.to_string_lossy().to_ascii_lowercase();
        if path.extension().is_some() && !name.contains(".htm") {
            return Err(Error::usage("a report is a web page")
                .in_file(path.display())
                .hint("end its name in .html"));
        }
        Ok(Self(destination))
    }

    /// Writes a report.
    pub fn write(&self, report: &Report, context: &Context) -> Result<()> {
        context.progress.begin("writing the report", None);
        let page = report.to_html()?;
        self.0.write(|out| Ok(out.write_all(page.as_bytes())?))
    }
}
