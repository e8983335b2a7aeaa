//! What a change to the machine, its settings or its load would buy.

use std::path::{Path, PathBuf};

use jobtrace_formats::platform::Machine;
use jobtrace_model::{Duration, Error, Result, Trace};
use jobtrace_study::{Change, Comparison, Contender, Replaying, Scenario};
pub use jobtrace_study::{Trust, WhatIf};

use crate::{CompareOptions, Context, SummaryOptions};

/// The changes to try.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "What if")]
pub struct WhatIfOptions {
    /// An edited slurm.conf or other platform file; or changes with commas between, such as
    /// nodes:gpu=+8, cpus=+10%, PriorityWeightAge=0, partition.gpu.MaxTime=12:00:00, load=+20%, or
    /// limits=true for time limits that equal the run times. Repeat it for each scenario
    #[arg(long, value_name = "CHANGE")]
    pub what_if: Vec<String>,
    /// The replays of each scenario, with small shifts in timing [default: 32, and fewer for large logs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub repeats: Option<u32>,
    /// The time over which the price of nodes is written off [default: 5y]
    #[arg(long, value_name = "DURATION")]
    pub lifetime: Option<Duration>,
}

fn is_file(word: &str) -> bool {
    let path = Path::new(word);
    path.is_file()
        || (!word.contains('=') && (path.extension().is_some() || word.contains(std::path::is_separator)))
}

impl WhatIfOptions {
    /// The files that these options read.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.what_if.iter().filter(|word| is_file(word)).map(PathBuf::from)
    }

    fn scenario(word: &str, trace: &Trace, context: &Context) -> Result<Scenario> {
        let changes = if is_file(word) {
            let mut machine = Machine::read(&[word.into()], None, &context.progress)?;
            machine.set_clock(trace.clock())?;
            vec![Change::Platform(Box::new(machine.platform))]
        } else {
            Change::parse_list(word).map_err(|error| error.in_field(format!("what-if `{word}`")))?
        };
        Ok(Scenario { name: word.to_owned(), changes })
    }
}

/// How the replays of a study are made.
pub(crate) fn replaying(
    policy: &str,
    statistics: &SummaryOptions,
    repeats: Option<u32>,
    context: &Context,
) -> Result<Replaying> {
    let Contender::Policy(policy) = policy.parse()? else {
        return Err(Error::usage("what the log recorded cannot be changed")
            .hint("name a policy to replay it under, such as slurm"));
    };
    Ok(Replaying {
        policy: *policy,
        statistics: statistics.settled(),
        repeats,
        seed: context.seed,
        progress: context.progress.clone(),
    })
}

/// Replays a trace as it is and with each of [`CompareOptions::changes`], under one policy.
pub fn what_if(trace: &Trace, options: &CompareOptions, context: &Context) -> Result<WhatIf> {
    let WhatIfOptions { what_if, repeats, lifetime } = &options.changes;
    let scenarios = what_if
        .iter()
        .map(|word| WhatIfOptions::scenario(word, trace, context))
        .collect::<Result<Vec<_>>>()?;
    let sets_slurm = scenarios.iter().flat_map(|it| &it.changes).any(|change| match change {
        Change::Platform(platform) => platform.runs_slurm(),
        _ => matches!(change, Change::Setting(..)),
    });
    let named: Vec<&String> =
        options.policy.iter().filter(|it| !it.trim().eq_ignore_ascii_case("recorded")).collect();
    let policy = match named[..] {
        [] if sets_slurm => "slurm",
        [] => Contender::default_for(trace),
        [policy] => policy,
        _ => return Err(Error::usage("--what-if takes one policy").hint("run it once for each")),
    };
    let replaying = replaying(policy, &options.statistics, *repeats, context)?;
    WhatIf::run(
        trace,
        &scenarios,
        &replaying,
        &options.by,
        lifetime.unwrap_or(WhatIf::LIFETIME),
        options.keep,
    )
}

/// How closely the policy `slurm` reproduces a log's recorded waits. `None` if the log has none, or
/// if that policy is not among those compared.
pub fn trust(trace: &Trace, options: &CompareOptions, context: &Context) -> Result<Option<Trust>> {
    let default = options.policy.is_empty().then(|| Contender::default_for(trace));
    let policy = options.policy.iter().map(String::as_str).chain(default).find(|name| is_slurm(name));
    let Some(policy) = policy.filter(|_| Contender::recorded(trace).is_ok()) else { return Ok(None) };
    replaying(policy, &options.statistics, options.changes.repeats, context)?.trust(trace)
}

fn is_slurm(name: &str) -> bool {
    name.parse::<jobtrace_sim::Policy>().is_ok_and(|policy| policy.slurm.is_some())
}

/// A comparison as `--json` prints it, with what [`trust`] found in the summary of that policy.
pub fn comparison_json(comparison: &Comparison, trust: Option<&Trust>) -> serde_json::Value {
    let mut all = comparison.to_json();
    let at = comparison.entries.iter().position(|entry| is_slurm(entry.summary.policy().0));
    at.zip(trust).into_iter().for_each(|(at, trust)| all[at]["trust"] = trust.to_json());
    all
}
