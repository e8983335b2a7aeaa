//! What makes one environment differ from another.

use std::sync::Arc;

use jobtrace_model::{Error, Result};
use jobtrace_sim::{
    Policy, Setup, Workload,
    estimate::{Estimate, Method},
    steer::Steering,
};

use crate::scored::Scored;

/// The observations, actions and rewards of an environment.
pub trait Rules: Send + Sync {
    /// The dimensions of an observation, all of whose numbers lie between 0 and 1.
    fn shape(&self) -> Vec<usize>;

    /// The name of each action.
    fn actions(&self) -> Vec<String>;

    /// The policy of its replays, which names their schedules.
    fn policy(&self) -> &Policy;

    /// An episode at its first decision.
    fn begin(&self, workload: Arc<Workload>, setup: Setup) -> Result<Box<dyn Play>>;
}

/// An episode in progress.
pub trait Play: Send + Sync {
    /// Writes the observation, and says how many of the first actions make sense.
    fn observe(&mut self, observation: &mut [f32]) -> usize;

    /// Takes an action, and goes on to the next decision. Gives the reward, unless that is the change
    /// in the metric.
    fn act(&mut self, action: usize) -> Result<Option<f64>>;

    /// Why the episode will never end, if that is so.
    fn hopeless(&self) -> Option<Error> {
        None
    }

    /// The replay.
    fn replay(&mut self) -> &mut Scored;
}

/// The policy of an environment's replays. Its estimates are shown to the agent, so they may not be
/// made of the job's own run time.
pub(crate) fn blind_policy(steering: Steering, keys: &str) -> Result<Policy> {
    let policy = Policy::steered("agent", steering, keys)?;
    let tells = |estimate: &Estimate| match estimate {
        Estimate::Method(method) => *method == Method::True,
        Estimate::Column(name) => ["runtime", "elapsed", "end"].contains(&name.as_str()),
    };
    if policy.factor.is_some() || policy.estimate.iter().any(tells) {
        return Err(Error::usage("that estimate would show run times to the agent")
            .hint("choose limit, last2, user, group, qssf or a column of estimates, with no factor"));
    }
    Ok(policy)
}
