//! The figures of a schedule that rewards add up to.

use jobtrace_analysis::{Summary, SummaryOptions};
use jobtrace_model::{Error, Platform, Resource, Result, Trace, job};

/// A figure of the summary. The rewards of an episode add up to its negative, or to the utilization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Metric {
    /// The mean bounded slowdown
    #[value(alias = "bounded_slowdown")]
    Slowdown,
    /// The mean wait, in seconds
    Wait,
    /// The mean turnaround, in seconds
    Turnaround,
    /// The utilization of the GPUs if jobs use any, else of the CPUs
    Utilization,
    /// The seconds from the first submit to the last end
    Makespan,
    /// The joules that the machine used
    Energy,
    /// Those joules times the makespan
    Edp,
}

/// The resource whose utilization counts.
pub(crate) fn main_resource(trace: &Trace) -> Resource {
    let states = |resource| trace.platform.as_ref().is_some_and(|platform| platform.states(resource));
    let uses_gpus = || trace.jobs.values(job::GPUS).known().any(|gpus| gpus.0 > 0);
    if !states(Resource::Cpus) || states(Resource::Gpus) && uses_gpus() {
        Resource::Gpus
    } else {
        Resource::Cpus
    }
}

impl Metric {
    /// Its value in a schedule; 0 if no job ran.
    pub fn of(self, schedule: &Trace) -> f64 {
        let summary = Summary::of(schedule, &SummaryOptions::default());
        let value = match self {
            Self::Slowdown => summary.bounded_slowdown.map(|it| it.mean),
            Self::Wait => summary.wait.map(|it| it.mean),
            Self::Turnaround => summary.turnaround.map(|it| it.mean),
            Self::Utilization => {
                let main = main_resource(schedule);
                summary.load.and_then(|load| Some(load.utilization.iter().find(|it| it.0 == main)?.1))
            }
            Self::Makespan => summary.makespan.map(|it| it.to_f64()),
            Self::Energy => summary.energy.map(|it| it.joules),
            Self::Edp => summary.energy.map(|it| it.delay_product()),
        };
        value.unwrap_or(0.0)
    }

    /// The sum of the rewards that stands for `value`.
    pub(crate) fn reward(self, value: f64) -> f64 {
        if self == Self::Utilization { value } else { -value }
    }

    pub(crate) fn check(self, platform: &Platform) -> Result<()> {
        if matches!(self, Self::Energy | Self::Edp) && !platform.states_power() {
            return Err(Error::input("the reward is energy, and what the machine draws is not known")
                .hint("give the watts: node_watts, cpu_watts, gpu_watts, or a platform that states them"));
        }
        Ok(())
    }
}
