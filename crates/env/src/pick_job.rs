//! Pick the next job from a window of the queue, after RLScheduler (Zhang et al., SC 2020).

use std::sync::Arc;

use jobtrace_model::{Duration, Result};
use jobtrace_sim::{
    Policy, Setup, Workload,
    policy::Backfill,
    steer::{Queued, Steering, Step},
};

use crate::{
    Episodes, Metric, Rules,
    rules::{Play, blind_policy},
    scored::Scored,
};

/// The options of [`PickJob`].
#[derive(Clone, Debug, clap::Args)]
pub struct PickJobOptions {
    /// How many of the oldest waiting jobs the agent chooses from
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    pub window: u16,
    /// Let other jobs pass the one that was picked, as in EASY backfilling
    #[arg(long)]
    pub backfill: bool,
    /// What the rewards add up to
    #[arg(long, value_enum)]
    pub reward: Metric,
    /// Keys as after the colon of a policy, such as estimate=last2,place=first
    #[arg(long)]
    pub keys: String,
}

/// An action names a job of the window, which then heads its line until it fits. An empty place stands
/// for the oldest job.
pub struct PickJob {
    window: usize,
    metric: Metric,
    policy: Policy,
}

impl PickJob {
    /// What an observation holds for each place in the window.
    pub const FEATURES: [&str; 9] =
        ["job", "wait", "estimate", "cpus", "gpus", "memory", "fits", "free_cpus", "free_gpus"];

    /// The rules for these episodes.
    pub fn new(episodes: &Episodes, options: &PickJobOptions) -> Result<Self> {
        options.reward.check(&episodes.workload().platform)?;
        let backfill = if options.backfill { Backfill::First(1) } else { Backfill::Block };
        let policy = Policy { backfill, ..blind_policy(Steering::Heads, &options.keys)? };
        Ok(Self { window: options.window.into(), metric: options.reward, policy })
    }
}

impl Rules for PickJob {
    fn shape(&self) -> Vec<usize> {
        vec![self.window, Self::FEATURES.len()]
    }

    fn actions(&self) -> Vec<String> {
        (0..self.window).map(|place| place.to_string()).collect()
    }

    fn policy(&self) -> &Policy {
        &self.policy
    }

    fn begin(&self, workload: Arc<Workload>, setup: Setup) -> Result<Box<dyn Play>> {
        let replay = Scored::new(workload, setup, self.metric)?;
        let mut picking = Picking { replay, window: self.window, offered: Vec::new() };
        picking.go_on()?;
        Ok(Box::new(picking))
    }
}

struct Picking {
    replay: Scored,
    window: usize,
    offered: Vec<Queued>,
}

impl Picking {
    fn go_on(&mut self) -> Result<()> {
        while self.replay.step()? == Step::Moved {}
        self.replay.session().pass().fill_queue(self.window, &mut self.offered);
        Ok(())
    }
}

/// Any length of time between 0 and 1, with room for both seconds and days: a minute is 0.06, an hour
/// 0.45 and a day 0.93.
fn squeezed(length: Duration) -> f32 {
    const MIDDLE: f32 = Duration::seconds(4 * 3600).0 as f32;
    let length = length.0 as f32;
    (length / (length + MIDDLE)).sqrt()
}

impl Play for Picking {
    fn observe(&mut self, observation: &mut [f32]) -> usize {
        let pass = self.replay.session().pass();
        let per_unit = pass.capacity().to_array().map(|all| if all > 0.0 { all.recip() } else { 0.0 });
        let shares =
            |amounts: [f64; 3]| [0, 1, 2].map(|at| ((amounts[at] * per_unit[at]) as f32).clamp(0.0, 1.0));
        let [free_cpus, free_gpus, _] = shares(pass.free().to_array());
        let (taken, empty) = observation.as_chunks_mut().0.split_at_mut(self.offered.len());
        for (row, job) in taken.iter_mut().zip(&self.offered) {
            let ([cpus, gpus, memory], fits) = (shares(job.needs.to_array()), pass.fits(job.job).into());
            let (wait, estimate) = (squeezed(job.wait), squeezed(job.stated_estimate));
            *row = [1.0, wait, estimate, cpus, gpus, memory, fits, free_cpus, free_gpus];
        }
        empty.as_flattened_mut().fill(0.0);
        self.offered.len().max(1)
    }

    fn act(&mut self, action: usize) -> Result<Option<f64>> {
        if let Some(picked) = self.offered.get(action).or(self.offered.first()) {
            self.replay.session().pick(picked.job)?;
        }
        self.go_on().map(|()| None)
    }

    fn replay(&mut self) -> &mut Scored {
        &mut self.replay
    }
}
