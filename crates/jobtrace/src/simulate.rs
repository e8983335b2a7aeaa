//! One replay.

use std::sync::Arc;

use jobtrace_model::{Result, Trace};
use jobtrace_sim::{Setup, Workload, replay};
use jobtrace_study::Contender;

use crate::Context;

/// The options of a replay.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SimulateOptions {
    /// NAME[:key=value,...], such as easy or sjf:place=consolidate; see `jobtrace list policies`
    /// [default: slurm with a slurm.conf, else easy]
    #[arg(short, long, value_name = "POLICY")]
    pub policy: Option<String>,
    /// Spares the time that it takes to say on which nodes and GPUs each run was.
    #[arg(skip)]
    pub no_allocations: bool,
}

impl SimulateOptions {
    /// The options of a replay under `policy`.
    pub fn new(policy: &str) -> Self {
        Self { policy: Some(policy.to_owned()), ..Self::default() }
    }

    /// The policy that is named, or the default for `trace`. With no trace yet, the default is the one
    /// that looks at the most columns.
    pub fn contender(&self, trace: Option<&Trace>) -> Result<Contender> {
        self.policy.as_deref().unwrap_or(trace.map_or("slurm", Contender::default_for)).parse()
    }
}

/// Replays a trace on its platform, and gives the schedule.
///
/// ```
/// use jobtrace::{Context, GenerateOptions, SimulateOptions, SummaryOptions};
///
/// let context = Context::default();
/// let log = jobtrace::generate("lublin", &GenerateOptions { jobs: 500, ..Default::default() }, &context)?;
/// let schedule = jobtrace::simulate(&log, &SimulateOptions::new("easy"), &context)?;
/// assert_eq!(jobtrace::summary(&schedule, &SummaryOptions::default()).started, 500);
/// # Ok::<(), jobtrace::Error>(())
/// ```
pub fn simulate(trace: &Trace, options: &SimulateOptions, context: &Context) -> Result<Trace> {
    let Contender::Policy(policy) = options.contender(Some(trace))? else {
        return Contender::recorded(trace);
    };
    let workload = Arc::new(Workload::new(trace)?);
    context.progress.begin("replaying", Some(workload.jobs.len() as u64));
    let (allocations, progress) = (!options.no_allocations, context.progress.clone());
    replay(&workload, &Setup { policy: *policy, seed: context.seed, allocations, progress })
}
