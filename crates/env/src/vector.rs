//! Many episodes at once.

use jobtrace_model::{Error, Result};
use rayon::prelude::*;

use crate::{Environment, Outcome, Position};

/// Like environments that step together, on all threads. The step after the end of an episode begins
/// the next, whatever its action.
pub struct Vector {
    environments: Vec<Environment>,
}

impl Vector {
    /// The most numbers in all its observations together.
    const MOST_NUMBERS: usize = 1 << 30;
    const MOST_ENVIRONMENTS: usize = 1 << 20;

    /// So many like `environment`.
    pub fn new(environment: &Environment, count: i64) -> Result<Self> {
        let most = (Self::MOST_NUMBERS / environment.size()).min(Self::MOST_ENVIRONMENTS);
        let count = usize::try_from(count).ok().filter(|count| (1..=most).contains(count));
        let count =
            count.ok_or_else(|| Error::usage(format!("there can be from 1 to {most} environments")))?;
        Ok(Self { environments: (0..count).map(|_| environment.twin()).collect() })
    }

    /// The environments.
    pub fn environments(&self) -> &[Environment] {
        &self.environments
    }

    fn check_count(&self, given: usize, what: &str) -> Result<()> {
        match self.environments.len() {
            count if count == given => Ok(()),
            count => Err(Error::usage(format!("there are {count} environments, and {given} {what}"))),
        }
    }

    fn each(
        &mut self,
        observations: &mut [f32],
        work: impl Fn(usize, &mut Environment, &mut [f32]) -> Result<Outcome> + Sync,
    ) -> Result<Vec<Outcome>> {
        let size = self.environments[0].size();
        let mut outcomes = vec![Outcome::default(); self.environments.len()];
        let each = self.environments.par_iter_mut().zip(observations.par_chunks_mut(size)).zip(&mut outcomes);
        // A reset takes as long as a hundred steps, so pieces stay small enough to be shared out evenly.
        each.enumerate().with_max_len(16).try_for_each(|(at, ((environment, observation), outcome))| {
            work(at, environment, observation).map(|it| *outcome = it)
        })?;
        Ok(outcomes)
    }

    /// Resets each with its seed.
    pub fn reset(&mut self, seeds: &[Option<u64>], observations: &mut [f32]) -> Result<Vec<Outcome>> {
        self.check_count(seeds.len(), "seeds")?;
        self.each(observations, |at, environment, observation| {
            environment.reset(seeds[at], None, observation)
        })
    }

    /// Takes an action in each.
    pub fn step(&mut self, actions: &[i64], observations: &mut [f32]) -> Result<Vec<Outcome>> {
        self.check_count(actions.len(), "actions")?;
        let first = &self.environments[0];
        first.episode()?;
        actions.iter().try_for_each(|action| first.action(*action).map(drop))?;
        self.each(observations, |at, environment, observation| match environment.is_playing() {
            true => environment.step(actions[at], observation),
            false => environment.reset(None, None, observation),
        })
    }

    /// Plays each again up to its position.
    pub fn seek(&mut self, positions: &[Position]) -> Result<()> {
        self.environments.par_iter_mut().zip(positions).try_for_each(|(it, position)| it.seek(position))
    }
}
