//! Synthetic workloads.

use jobtrace_model::{Clock, Result, Trace};
use jobtrace_workload::{Model, Wanted};

use crate::{Context, PlatformOptions};

/// The options of a synthetic workload.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct GenerateOptions {
    /// How many jobs
    #[arg(long, value_name = "N")]
    pub jobs: usize,
    /// The offered load, such as 0.9; the daily cycle stays as it is
    #[arg(long, value_name = "X")]
    pub load: Option<f64>,
    /// For gpu, the share of jobs that use only part of a GPU [default: 0.1]
    #[arg(long, value_name = "X")]
    pub shares: Option<f64>,
    /// The machine.
    #[command(flatten)]
    pub platform: PlatformOptions,
}

/// A workload of the named model, with its platform.
pub fn generate(model: &str, options: &GenerateOptions, context: &Context) -> Result<Trace> {
    let (model, mut machine) = (Model::named(model)?, options.platform.machine(None, context)?);
    machine.iter_mut().try_for_each(|machine| machine.set_clock(&Clock::default()))?;
    context.progress.begin("generating", None);
    let GenerateOptions { jobs, load, shares, .. } = *options;
    model.generate(&Wanted {
        jobs,
        platform: machine.map(|it| it.platform),
        load,
        shares,
        seed: context.seed,
    })
}
