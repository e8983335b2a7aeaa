//! The options of HDeepRM's environment, under its names.

use std::str::FromStr;

use jobtrace_model::{Error, Result};
use jobtrace_sim::cluster::CoreChoice;

use crate::Metric;

/// The options of [`HDeepRm`](crate::HDeepRm).
#[derive(Clone, Debug, clap::Args)]
pub struct HDeepRmOptions {
    /// What is rewarded
    #[arg(long, value_enum)]
    pub objective: Objective,
    /// Pay the change in the objective's metric, so that rewards add up to it, and not HDeepRM's level
    #[arg(long)]
    pub cumulative: bool,
    /// How much of the machine an observation shows
    #[arg(long, value_enum)]
    pub observation: Detail,
    /// The relative change in the queue's length that an observation shows as 0 or 1
    #[arg(long)]
    pub queue_sensitivity: f64,
    /// The actions, each as JOB:CORE [default: all 36]
    #[arg(long)]
    pub pairs: Vec<Pair>,
    /// Whether a last action starts nothing
    #[arg(long, action = clap::ArgAction::Set)]
    pub void: bool,
    /// The seconds, cores, MiB a core and GB/s a core that an observation shows as 1 [default: the 99th
    /// percentiles of the jobs]
    #[arg(long, value_delimiter = ',')]
    pub limits: Vec<f64>,
    /// Keys as after the colon of a policy, such as estimate=last2
    #[arg(long)]
    pub keys: String,
}

/// What is rewarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Objective {
    /// Minus the sum of 1 / time limit over waiting and running jobs
    AvgJobSlowdown,
    /// Minus their number
    AvgJobCompletion,
    /// The busy cores
    AvgUtilization,
    /// The GFLOPS that are being delivered
    Makespan,
    /// Minus the watts that are being drawn
    EnergyConsumption,
    /// Rewards that add up to minus the joules times the makespan
    Edp,
}

impl Objective {
    /// The figure of the summary that it aims at.
    pub fn metric(self) -> Metric {
        use Metric::*;
        [Slowdown, Turnaround, Utilization, Makespan, Energy, Edp][self as usize]
    }
}

/// How much of the machine an observation shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Detail {
    /// Nothing: just the queue
    Minimal,
    /// Nodes and processors
    Small,
    /// Cores too
    Normal,
}

const JOBS: [&str; 6] = ["random", "first", "shortest", "smallest", "low_mem", "low_mem_bw"];
const CORES: [&str; 6] = ["random", "high_gflops", "high_cores", "high_mem", "high_mem_bw", "low_power"];

/// An order of the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum JobChoice {
    Random,
    First,
    Shortest,
    Smallest,
    LowMem,
    LowMemBw,
}

/// An action: an order of the queue, and a way to choose cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    pub(super) job: JobChoice,
    pub(super) core: CoreChoice,
}

impl Pair {
    /// HDeepRM's 36, in its order.
    pub fn all() -> Vec<Self> {
        JOBS.iter().flat_map(|job| CORES.map(|core| format!("{job}:{core}").parse())).flatten().collect()
    }

    /// The plain policy that takes this action every time.
    pub fn policy(self) -> String {
        format!("hdeeprm:job={},core={}", JOBS[self.job as usize], self.core.name().replace('-', "_"))
    }
}

/// `JOB:CORE`.
impl FromStr for Pair {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        use JobChoice::*;
        let (job, core) = text.split_once(':').unwrap_or((text, ""));
        let job = JOBS.iter().position(|name| *name == job.replace('-', "_"));
        let pair = job.zip(core.parse().ok()).map(|(job, core)| Self {
            job: [Random, First, Shortest, Smallest, LowMem, LowMemBw][job],
            core,
        });
        pair.ok_or_else(|| {
            Error::usage(format!(
                "choose the job by {}, and the core by {}",
                JOBS.join(", "),
                CORES.join(", ")
            ))
        })
    }
}
