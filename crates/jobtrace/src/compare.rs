//! Schedules side by side.

use jobtrace_model::Result;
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
    /// Whether the result keeps the schedules, and not just their summaries.
    #[arg(skip)]
    pub keep: bool,
}

impl CompareOptions {
    /// The policies that are named.
    pub fn contenders(&self) -> Result<Vec<Contender>> {
        self.policy.iter().map(|policy| policy.parse()).collect()
    }
}

/// Sets the schedules of named traces side by side, under each policy.
pub fn compare(traces: &[Named], options: &CompareOptions, context: &Context) -> Result<Comparison> {
    let contenders = match traces {
        _ if !options.policy.is_empty() => options.contenders()?,
        [only] => Contender::usual(&only.trace)?,
        _ => vec![Contender::Recorded],
    };
    let (statistics, progress) = (options.statistics.settled(), context.progress.clone());
    let traces: Vec<_> = traces.iter().map(|it| (it.name.clone(), it.trace.clone())).collect();
    Comparing { statistics, by: options.by.clone(), keep: options.keep, seed: context.seed, progress }
        .run(&traces, &contenders)
}
