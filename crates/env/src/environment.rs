//! One episode at a time.

use std::sync::Arc;

use jobtrace_model::{Error, Result, Trace};
use jobtrace_sim::{Setup, Workload, steer::Step};

use crate::{Episodes, Rules, rules::Play};

/// What a reset or a step gives besides its observation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The reward.
    pub reward: f64,
    /// How many of the first actions make sense.
    pub allowed: usize,
    /// Once every job has ended: the metric of the schedule.
    pub metric: Option<f64>,
    /// Whether the episode was given up, since the agent would never have ended it.
    pub truncated: bool,
}

/// All that it takes to come back to a point of an episode: its seed, its start and the actions since.
pub type Position = (u64, usize, Vec<u32>);

enum State {
    Idle,
    Playing(Box<dyn Play>),
    Ended(Box<Trace>),
    GivenUp(Error),
}

/// An environment. An observation is written to a slice of [`Environment::size`] numbers.
pub struct Environment {
    episodes: Arc<Episodes>,
    rules: Arc<dyn Rules>,
    actions: usize,
    size: usize,
    state: State,
    episode: Option<(Arc<Workload>, Position)>,
    next_seed: u64,
    /// The part of the metric that rewards have covered.
    paid: f64,
}

impl Environment {
    /// One that has not been reset.
    pub fn new(episodes: Arc<Episodes>, rules: Arc<dyn Rules>) -> Self {
        let (actions, size) = (rules.actions().len(), rules.shape().iter().product());
        Self { episodes, rules, actions, size, state: State::Idle, episode: None, next_seed: 0, paid: 0.0 }
    }

    /// Another like it, which has not been reset.
    pub fn twin(&self) -> Self {
        let (episodes, rules) = (self.episodes.clone(), self.rules.clone());
        Self { episodes, rules, state: State::Idle, episode: None, ..*self }
    }

    /// Its episodes.
    pub fn episodes(&self) -> &Episodes {
        &self.episodes
    }

    /// Its rules.
    pub fn rules(&self) -> &dyn Rules {
        &*self.rules
    }

    /// The numbers in an observation.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether it takes a step.
    pub fn is_playing(&self) -> bool {
        matches!(self.state, State::Playing(_))
    }

    /// Begins the episode at `start`, or else the one that the seed draws. With no seed, it takes one
    /// that follows from the last.
    pub fn reset(
        &mut self,
        seed: Option<u64>,
        start: Option<usize>,
        observation: &mut [f32],
    ) -> Result<Outcome> {
        let seed = seed.unwrap_or(self.next_seed);
        let (drawn, next_seed) = self.episodes.draw(seed);
        let start = start.unwrap_or(drawn);
        let workload = self.episodes.cut(start)?;
        let mut play =
            self.rules.begin(workload.clone(), Setup { seed, ..Setup::new(self.rules.policy().clone()) })?;
        let allowed = play.observe(observation);
        (self.state, self.episode) = (State::Playing(play), Some((workload, (seed, start, Vec::new()))));
        (self.next_seed, self.paid) = (next_seed, 0.0);
        Ok(Outcome { allowed, ..Outcome::default() })
    }

    /// Refuses a number that is no action.
    pub fn action(&self, action: i64) -> Result<usize> {
        usize::try_from(action).ok().filter(|it| *it < self.actions).ok_or_else(|| {
            Error::usage(format!("there is no action {action}"))
                .hint(format!("choose from 0 to {}", self.actions - 1))
        })
    }

    /// Takes an action, and goes on to the next decision. Unlike [`Environment::step`], this uses no
    /// other thread.
    pub fn act(&mut self, action: i64, observation: &mut [f32]) -> Result<Acted> {
        let action = self.action(action)?;
        let (State::Playing(play), Some((_, position))) = (&mut self.state, &mut self.episode) else {
            return Err(Error::usage("no episode is in progress").hint("reset the environment"));
        };
        position.2.push(action as u32);
        let own = if play.replay().last == Step::Ended { Ok(None) } else { play.act(action) };
        let own = match own {
            Ok(own) => own,
            Err(error) => {
                self.state = State::Idle;
                return Err(error);
            }
        };
        let allowed = play.observe(observation);
        let replay = play.replay();
        if replay.last == Step::Ended {
            return Ok(Acted::Last(Last { own, allowed }));
        }
        let so_far = replay.so_far();
        let reward = own.unwrap_or(replay.metric.reward(so_far - std::mem::replace(&mut self.paid, so_far)));
        let hopeless = play.hopeless();
        let outcome = Outcome { reward, allowed, metric: None, truncated: hopeless.is_some() };
        hopeless.into_iter().for_each(|why| self.state = State::GivenUp(why));
        Ok(Acted::Outcome(outcome))
    }

    /// Writes the schedule of an episode that has had its `last` action, and pays what is left.
    pub fn close_episode(&mut self, Last { own, allowed }: Last) -> Outcome {
        let State::Playing(play) = &mut self.state else { return Outcome::default() };
        let (metric, schedule) = (play.replay().metric, play.replay().take_schedule().unwrap_or_default());
        let value = metric.of(&schedule);
        self.state = State::Ended(Box::new(schedule));
        let reward = own.unwrap_or(metric.reward(value - self.paid));
        Outcome { reward, allowed, metric: Some(value), truncated: false }
    }

    /// Takes an action, and goes on to the next decision or to the end.
    pub fn step(&mut self, action: i64, observation: &mut [f32]) -> Result<Outcome> {
        Ok(match self.act(action, observation)? {
            Acted::Outcome(outcome) => outcome,
            Acted::Last(last) => self.close_episode(last),
        })
    }

    /// The jobs of the present episode.
    pub fn episode(&self) -> Result<&Trace> {
        let none = || Error::usage("there is no episode yet").hint("reset the environment");
        Ok(&self.episode.as_ref().ok_or_else(none)?.0.trace)
    }

    /// The schedule of the episode that has just ended.
    pub fn schedule(&self) -> Result<&Trace> {
        match &self.state {
            State::Ended(schedule) => Ok(schedule),
            State::GivenUp(why) => Err(Error::usage(why.problem()).hint(why.remedy().unwrap_or_default())),
            _ => Err(Error::usage("the episode has not ended").hint("step until it is terminated")),
        }
    }

    /// Where it is, if it has been reset.
    pub fn position(&self) -> Option<&Position> {
        self.episode.as_ref().map(|(_, position)| position)
    }

    /// Plays an episode again up to `position`.
    pub fn seek(&mut self, (seed, start, actions): &Position) -> Result<()> {
        let mut observation = vec![0.0; self.size];
        self.reset(Some(*seed), Some(*start), &mut observation)?;
        actions.iter().try_for_each(|action| self.step((*action).into(), &mut observation).map(drop))
    }
}

/// What an action has led to.
pub enum Acted {
    /// The next decision.
    Outcome(Outcome),
    /// The end of the last job.
    Last(Last),
}

/// The last action of an episode, which [`Environment::close_episode`] has yet to pay.
pub struct Last {
    own: Option<f64>,
    allowed: usize,
}
