//! HDeepRM's environment (Herrera and Bosque): an action is an order of the queue with a way to choose
//! cores, and it starts jobs until one does not fit.

mod machine;
mod options;
mod queue;

use std::sync::Arc;

use jobtrace_model::{Duration, Error, Milli, Resource, Result};
use jobtrace_sim::{
    Policy, Setup, Workload,
    cluster::CoreChoice,
    steer::{Phase, Steering, Step},
};
use machine::{Levels, Machine};
pub use options::{Detail, HDeepRmOptions, Objective, Pair};
use queue::{Demand, Queue};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use crate::{
    Episodes, Rules,
    rules::{Play, blind_policy},
    scored::Scored,
};

/// The most cores of a machine.
const MOST_CORES: i64 = 2_000_000;
/// An agent that takes the void action so often at one instant is taken never to start anything.
const MOST_VOIDS: u32 = 1000;

struct Settings {
    options: HDeepRmOptions,
    limits: Demand,
    machine: Machine,
}

/// The rules of HDeepRM.
pub struct HDeepRm {
    settings: Arc<Settings>,
    policy: Policy,
}

fn divided() -> Error {
    Error::input("HDeepRM has one queue for all its nodes, and these are divided among queues or clusters")
        .hint("give a platform whose nodes serve everyone, or use PickJob-v0")
}

impl HDeepRm {
    /// The rules for these episodes.
    pub fn new(episodes: &Episodes, options: &HDeepRmOptions) -> Result<Self> {
        let (mut options, platform) = (options.clone(), &episodes.workload().platform);
        let total = |resource| platform.total(resource).unwrap_or(0) / Milli::ONE.0;
        if !(1..=MOST_CORES).contains(&total(Resource::Cpus)) || total(Resource::Gpus) > 0 {
            return Err(Error::input(format!(
                "HDeepRM needs a machine of up to {MOST_CORES} CPUs, and no GPUs"
            ))
            .hint("PickJob-v0 takes any machine"));
        } else if !(options.queue_sensitivity > 0.0 && options.queue_sensitivity.is_finite()) {
            return Err(Error::usage("`queue_sensitivity` must be above 0"));
        }
        options.objective.metric().check(platform)?;
        if options.pairs.is_empty() {
            options.pairs = Pair::all();
        }
        let limits = match options.limits[..] {
            [] => usual_limits(episodes),
            [a, b, c, d] if options.limits.iter().all(|it| *it >= 0.0) => [a, b, c, d],
            _ => return Err(Error::usage("`limits` takes four numbers: seconds, cores, MiB and GB/s")),
        };
        let policy = blind_policy(Steering::Starts, &options.keys)?;
        let policy = Policy { core: Some(CoreChoice::First), ..policy };
        if jobtrace_sim::Layout::new(episodes.workload(), &policy)?.domains.len() > 1 {
            return Err(divided());
        }
        let machine = Machine::new(platform, options.observation);
        Ok(Self { settings: Arc::new(Settings { options, limits, machine }), policy })
    }

    /// The seconds, cores, MiB a core and GB/s a core that an observation shows as 1.
    pub fn limits(&self) -> [f64; 4] {
        self.settings.limits
    }
}

/// The 99th percentiles; a day for the time, if no job states one.
fn usual_limits(episodes: &Episodes) -> Demand {
    let demand = queue::demands(&episodes.workload().trace);
    let mut limits = [0, 1, 2, 3].map(|at| {
        let values = episodes.rows().map(|row| demand(row)[at]);
        queue::quantile(&mut values.filter(|value| at > 0 || *value > 0.0).collect::<Vec<_>>(), 0.99)
    });
    if limits[0] == 0.0 {
        limits[0] = Duration::DAY.to_f64();
    }
    limits
}

impl Rules for HDeepRm {
    fn shape(&self) -> Vec<usize> {
        vec![self.settings.machine.size + queue::SIZE]
    }

    fn actions(&self) -> Vec<String> {
        let HDeepRmOptions { pairs, void, .. } = &self.settings.options;
        pairs.iter().map(|pair| pair.policy()).chain(void.then(|| "void".to_owned())).collect()
    }

    fn policy(&self) -> &Policy {
        &self.policy
    }

    fn begin(&self, workload: Arc<Workload>, setup: Setup) -> Result<Box<dyn Play>> {
        let (random, settings) = (Pcg64Mcg::seed_from_u64(!setup.seed), self.settings.clone());
        let mut replay = Scored::new(workload.clone(), setup, settings.options.objective.metric())?;
        if replay.session().pass().domains() > 1 {
            return Err(divided());
        }
        let queue = Queue::new(workload.jobs.len());
        let mut managing = Managing { settings, workload, replay, queue, random, voids: 0 };
        managing.go_on()?;
        Ok(Box::new(managing))
    }
}

struct Managing {
    settings: Arc<Settings>,
    workload: Arc<Workload>,
    replay: Scored,
    queue: Queue,
    random: Pcg64Mcg,
    /// The void actions in a row since arrivals have been over.
    voids: u32,
}

impl Managing {
    fn levels(&mut self) -> Levels {
        let site = self.replay.session().pass().cores();
        site.map_or_else(Levels::default, |site| self.settings.machine.levels(site.cluster))
    }

    fn update_queue(&mut self) {
        self.queue.update(&self.replay.session().pass().queue(), queue::demands(&self.workload.trace));
    }

    /// The reward for the state that the machine and the queue are in.
    fn reward(&mut self) -> Option<f64> {
        let running = |this: &mut Self| this.replay.session().pass().running();
        Some(match self.settings.options.objective {
            _ if self.settings.options.cumulative => return None,
            Objective::AvgJobSlowdown => {
                let present =
                    running(self).into_iter().map(|run| run.job).chain(self.queue.order.iter().copied());
                -present.map(|job| self.queue.asked(job).recip()).sum::<f64>()
            }
            Objective::AvgJobCompletion => -((running(self).len() + self.queue.order.len()) as f64),
            Objective::AvgUtilization => self.levels().busy_cores,
            Objective::Makespan => self.levels().gflops,
            Objective::EnergyConsumption => -self.levels().watts,
            Objective::Edp => return None,
        })
    }

    /// Goes on to the next decision, and gives the reward after the next instant's events. An instant at
    /// which an estimate is merely corrected does not count.
    fn go_on(&mut self) -> Result<Option<f64>> {
        let (mut reward, mut has_news) = (None, false);
        loop {
            self.replay.watts = Some(self.levels().watts);
            let step = self.replay.step()?;
            let is_news = self.replay.events.iter().any(|event| event.phase != Phase::Running)
                || step == Step::Moved && self.workload.platform.varies();
            has_news = is_news || has_news && step != Step::Moved;
            if is_news {
                self.update_queue();
                reward = reward.or_else(|| Some(self.reward()));
            }
            if step == Step::Ended || step == Step::Asks && has_news {
                break;
            }
        }
        Ok(reward.unwrap_or_else(|| self.reward()))
    }
}

impl Play for Managing {
    fn observe(&mut self, observation: &mut [f32]) -> usize {
        let Settings { options, limits, machine } = &*self.settings;
        let (of_machine, of_queue) = observation.split_at_mut(machine.size);
        if let Some(site) = self.replay.session().pass().cores() {
            machine.observe(&site, |job| self.queue.asked(job), of_machine);
        }
        self.queue.observe(*limits, options.queue_sensitivity, of_queue);
        options.pairs.len() + usize::from(options.void)
    }

    fn act(&mut self, action: usize) -> Result<Option<f64>> {
        let Some(&Pair { job, core }) = self.settings.options.pairs.get(action) else {
            if !self.replay.session().arrivals_are_over() {
                return self.go_on();
            }
            self.voids += 1;
            return Ok(self.reward());
        };
        self.queue.sort(job, &mut self.random);
        let (pass, mut started) = (self.replay.session().pass(), 0);
        while started < self.queue.order.len() && pass.start_on_cores(self.queue.order[started], core)? {
            started += 1;
        }
        self.queue.drop_first(started);
        self.voids = 0;
        self.go_on()
    }

    fn hopeless(&self) -> Option<Error> {
        (self.voids >= MOST_VOIDS).then(|| {
            Error::usage(format!(
                "the agent starts nothing: it took the void action {MOST_VOIDS} times in a row"
            ))
            .hint("once the last job has arrived, time stands still until it takes another action")
        })
    }

    fn replay(&mut self) -> &mut Scored {
        &mut self.replay
    }
}
