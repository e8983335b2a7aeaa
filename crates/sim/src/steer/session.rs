//! A replay that stops whenever there is something to decide.

use std::sync::Arc;

use jobtrace_model::{Error, Result, Trace};

use super::{Event, Pass, Steering, paused::Pausing};
use crate::{JobId, Setup, Workload, dependencies::Dependencies};

/// Why a [`Session`] has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// It has moved to the next instant, whose jobs have ended and arrived.
    Moved,
    /// It waits for a decision.
    Asks,
    /// Every job has ended or been refused.
    Ended,
}

/// A replay in progress, under a policy from [`Policy::steered`](crate::Policy::steered).
pub struct Session {
    pass: Pass,
    name: String,
    steering: Steering,
    last: Step,
    /// How many jobs waited when the decision was asked for.
    waited: usize,
    /// The instants in a row at which nothing ran and nothing was left to arrive.
    still: u32,
}

impl Session {
    /// A policy that lets so many such instants go by is taken never to start anything.
    const MOST_STILL: u32 = 100_000;

    /// A replay that has not begun.
    pub fn new(workload: Arc<Workload>, setup: Setup) -> Result<Self> {
        let (name, steering) = (setup.policy.name.clone(), setup.policy.steering);
        let steering = steering.ok_or_else(|| Error::usage(format!("{name} makes its own decisions")))?;
        let foreseen = setup.policy.dependencies.then(|| Dependencies::foreseen(&workload)).transpose()?;
        let workload = foreseen.flatten().map_or(workload, Arc::new);
        let pass = setup.drive(&workload, Pausing(&workload, &setup))??;
        Ok(Self { pass, name, steering, last: Step::Moved, waited: 0, still: 0 })
    }

    /// The present instant.
    pub fn pass(&mut self) -> &mut Pass {
        &mut self.pass
    }

    /// What has happened since this was last called.
    pub fn events(&mut self) -> std::vec::Drain<'_, Event> {
        self.pass.engine.events().drain(..)
    }

    /// Whether every job has arrived.
    pub fn arrivals_are_over(&self) -> bool {
        self.pass.workload().jobs.last().is_none_or(|job| job.arrival <= self.pass.now())
    }

    /// Goes on to the next instant or decision.
    pub fn step(&mut self) -> Result<Step> {
        let Pass { engine, domain, depth, .. } = &mut self.pass;
        if self.last == Step::Asks {
            // Jobs past the depth come into view as others start.
            let sees_more = self.waited > *depth && (1..self.waited).contains(&engine.waiting(*domain));
            if engine.asks(*domain, self.steering == Steering::Starts && !sees_more) {
                self.waited = engine.waiting(*domain);
                return Ok(Step::Asks);
            }
        }
        if let Some(asking) = engine.pass() {
            (*domain, self.waited, self.last) = (asking, engine.waiting(asking), Step::Asks);
            return Ok(Step::Asks);
        }
        self.still = if engine.is_still() && self.steering == Steering::Starts { self.still + 1 } else { 0 };
        self.last = match engine.advance() {
            Ok(false) => Step::Ended,
            Ok(true) if self.still < Self::MOST_STILL => Step::Moved,
            Err(error) if self.still == 0 => return Err(error),
            other => return Err(self.starts_nothing().or(other.err()).unwrap_or_else(|| self.idles(None))),
        };
        Ok(self.last)
    }

    /// Goes on to the next decision, forgetting events. `false` once the replay is over.
    pub fn next_pass(&mut self) -> Result<bool> {
        loop {
            self.events();
            match self.step()? {
                Step::Moved => {}
                step => return Ok(step == Step::Asks),
            }
        }
    }

    /// Under [`Steering::Heads`], makes a job of [`Pass::queue`] the head of its line.
    pub fn pick(&mut self, job: JobId) -> Result<()> {
        self.pass.check_offered(job)?;
        self.pass.engine.pick(self.pass.domain, job);
        Ok(())
    }

    /// The schedule of a replay that has ended.
    pub fn schedule(self) -> Trace {
        self.pass.engine.schedule()
    }

    fn starts_nothing(&mut self) -> Option<Error> {
        let oldest = (0..self.pass.domains() as u32).filter_map(|domain| {
            self.pass.domain = domain;
            Some(self.pass.queue().first()?.job)
        });
        oldest.min().map(|job| self.idles(Some(job)))
    }

    fn idles(&self, job: Option<JobId>) -> Error {
        let job = job.map_or_else(|| "a job".to_owned(), |job| self.pass.name(job));
        Error::usage(format!(
            "{} starts nothing, though {job} waits, the machine is empty and no more jobs will come",
            self.name
        ))
        .hint("start a job that fits whenever nothing is running")
    }
}
