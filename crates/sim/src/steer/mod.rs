//! Replays whose decisions come from outside: from a [`Scheduler`] of the user's own, or from whoever
//! steps a [`Session`], as the learning environments do.

mod pass;
mod paused;
mod session;

use std::sync::Arc;

use jobtrace_model::{Error, Result, Time, Trace};
pub use pass::{Pass, Queued, Resources, Running};
pub use session::{Session, Step};

use crate::{JobId, Order, Policy, Setup, Workload, policy::Backfill};

/// What is decided from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Steering {
    /// Which jobs start in each pass, by [`Pass::start`].
    Starts,
    /// Which job is next in its line, by [`Session::pick`]. It then waits until it fits.
    Heads,
}

/// Where a job is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// It has not arrived, or has gone.
    #[default]
    Absent,
    /// In the queue.
    Waiting,
    /// On the machine.
    Running,
}

/// A job has entered a phase.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// When.
    pub time: Time,
    /// Which job.
    pub job: JobId,
    /// Its new phase.
    pub phase: Phase,
}

impl Policy {
    /// The policy of a replay that is steered from outside. `keys` are as after the colon of any policy,
    /// such as `estimate=last2,place=first`, but may not take over the decisions.
    pub fn steered(name: &str, steering: Steering, keys: &str) -> Result<Self> {
        let policy: Self = format!("fcfs:{keys}").parse().map_err(|it: Error| it.in_field("keys"))?;
        let heads = steering == Steering::Heads;
        let taken = [
            ("order", policy.order != Order::Arrival || policy.backfill_order.is_some()),
            ("preempt", policy.preempt),
            ("backfill", policy.backfill != Backfill::Block),
            ("depth", heads && policy.depth.is_some()),
            ("dependencies", heads && policy.dependencies),
        ];
        if let Some((key, _)) = taken.iter().find(|(_, given)| *given) {
            return Err(Error::usage(format!(
                "`{key}` does not apply to {name}, which makes its own decisions"
            ))
            .hint("leave it out; keys such as estimate, place and power do apply"));
        }
        Ok(Self { name: name.to_owned(), steering: Some(steering), ..policy })
    }
}

/// A policy of your own. `examples/policy.rs` is one.
pub trait Scheduler {
    /// What results call it.
    fn name(&self) -> &str;

    /// Keys as after the colon of any policy, such as `estimate=last2,place=first`. With `depth=N` it
    /// sees just the N oldest jobs.
    fn keys(&self) -> &str {
        ""
    }

    /// Starts the jobs that are to start now. It is called whenever jobs wait and something has happened.
    fn schedule(&mut self, pass: &mut Pass) -> Result<()>;

    /// Replays a trace on its platform, and gives the schedule.
    fn replay(&mut self, trace: &Trace, seed: u64) -> Result<Trace> {
        let policy = Policy::steered(self.name(), Steering::Starts, self.keys())?;
        let mut session =
            Session::new(Arc::new(Workload::new(trace)?), Setup { seed, ..Setup::new(policy) })?;
        while session.next_pass()? {
            self.schedule(session.pass())?;
        }
        Ok(session.schedule())
    }
}
