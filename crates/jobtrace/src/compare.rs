//! Schedules side by side.

use jobtrace_analysis::Summary;
use jobtrace_model::{Result, Trace, derived};
use jobtrace_sim::Policy;
use jobtrace_study::{Comparing, Comparison, Contender};

use crate::{Context, Named, SummaryOptions};

/// The options of a comparison.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct CompareOptions {
    /// NAME[:key=value,...], or `recorded` for the log as it happened; repeat it for each. See
    /// `jobtrace list policies` [default: the classic ones for one log, recorded for several]
    #[arg(short, long, value_name = "POLICY")]
    pub policy: Vec<String>,
    /// Compare each group of jobs by these columns, such as user, queue or size_class
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    pub by: Vec<String>,
    /// The changes that [`what_if`](crate::what_if) tries.
    #[command(flatten)]
    pub changes: crate::WhatIfOptions,
    /// How statistics are taken.
    #[command(flatten)]
    pub statistics: SummaryOptions,
    /// Policies from outside, each as its place among the others and its schedule of each trace.
    #[arg(skip)]
    pub replayed: Vec<(usize, Vec<Trace>)>,
    /// Whether the result keeps the schedules, and not just their summaries.
    #[arg(skip)]
    pub keep: bool,
}

impl CompareOptions {
    /// The policies that are named.
    pub fn contenders(&self) -> Result<Vec<Contender>> {
        let mut all = self.policy.iter().map(|policy| policy.parse()).collect::<Result<Vec<_>>>()?;
        for (place, schedules) in &self.replayed {
            all.insert(all.len().min(*place), Contender::Replayed(schedules.clone()));
        }
        Ok(all)
    }

    /// The columns of a trace that the comparison looks at.
    pub fn columns(&self) -> Result<Vec<String>> {
        let mut columns = "slurm".parse::<Policy>()?.columns();
        columns.extend(Summary::COLUMNS.iter().map(|name| (*name).to_owned()));
        let by = self.by.iter().map(String::as_str);
        columns.extend(
            by.flat_map(|name| derived::sources(name).iter().copied().chain([name]).map(String::from)),
        );
        for contender in self.contenders()? {
            if let Contender::Policy(policy) = contender {
                columns.extend(policy.columns());
            }
        }
        Ok(columns)
    }
}

/// Sets the schedules of named traces side by side, under each policy.
pub fn compare(traces: &[Named], options: &CompareOptions, context: &Context) -> Result<Comparison> {
    let contenders = match traces {
        _ if options.policy.len() + options.replayed.len() > 0 => options.contenders()?,
        [only] => Contender::usual(&only.trace)?,
        _ => vec![Contender::Recorded],
    };
    let (statistics, progress) = (options.statistics.settled(), context.progress.clone());
    let traces: Vec<_> = traces.iter().map(|it| (it.name.clone(), it.trace.clone())).collect();
    Comparing { statistics, by: options.by.clone(), keep: options.keep, seed: context.seed, progress }
        .run(&traces, &contenders)
}
