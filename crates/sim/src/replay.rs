//! Puts a replay together from a workload and a policy.

use std::sync::Arc;

use jobtrace_model::{Duration, Error, Progress, Resource, Result, Trace, derived::Timings};

use crate::{
    Engine, Layout, Policy, Power, Workload,
    cluster::{Cluster, Cores, Nodes, Pool},
    dependencies::Dependencies,
    discipline, hardware,
};

/// All that a replay is given besides its workload.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The policy.
    pub policy: Policy,
    /// Fixes all randomness.
    pub seed: u64,
    /// Whether the schedule says where each run was. Statistics do not need that.
    pub allocations: bool,
    /// Counts the jobs as they arrive.
    pub progress: Progress,
}

/// Work that is written once for every kind of cluster.
pub trait Driver {
    /// What it gives.
    type Output;

    /// Does the work, given the empty cluster of each domain.
    fn drive<C: Cluster>(self, layout: Arc<Layout>, clusters: Vec<C>) -> Self::Output;
}

impl Setup {
    /// `policy` with seed 0, keeping allocations.
    pub fn new(policy: Policy) -> Self {
        Self { policy, seed: 0, allocations: true, progress: Progress::default() }
    }

    /// Calls `driver` with the cheapest kind of cluster that models the workload's platform.
    pub fn drive<D: Driver>(&self, workload: &Workload, driver: D) -> Result<D::Output> {
        let layout = Arc::new(Layout::new(workload, &self.policy)?);
        let platform = &workload.platform;
        if let Some(choice) = hardware::core_choice(workload, &self.policy)? {
            let clusters = Cores::of(workload, &layout, choice, self.seed);
            return Ok(driver.drive(layout, clusters));
        }
        let stated: Vec<Resource> = Resource::ALL.into_iter().filter(|it| platform.states(*it)).collect();
        Ok(match (&platform.groups[..], &stated[..]) {
            ([node], [only]) if node.count == 1 && !layout.by_device => {
                driver.drive(layout, vec![Pool::new(node, [*only])])
            }
            ([node], _) if node.count == 1 && !layout.by_device => {
                driver.drive(layout, vec![Pool::new(node, Resource::ALL)])
            }
            _ => {
                let nodes = |domain| Nodes::new(workload, &layout, domain, self.policy.place, self.seed);
                let clusters = (0..layout.domains.len()).map(nodes).collect();
                driver.drive(layout, clusters)
            }
        })
    }
}

struct ToTheEnd<'a>(&'a Arc<Workload>, &'a Setup);

impl Driver for ToTheEnd<'_> {
    type Output = Result<Trace>;

    fn drive<C: Cluster>(self, layout: Arc<Layout>, clusters: Vec<C>) -> Result<Trace> {
        let Self(workload, setup) = self;
        let disciplines = discipline::for_policy(workload, &layout, &setup.policy, &clusters)?;
        Engine::new(workload.clone(), layout, setup.clone(), clusters.into_iter().zip(disciplines))?.run()
    }
}

/// Replays `workload`, and gives the schedule.
pub fn replay(workload: &Arc<Workload>, setup: &Setup) -> Result<Trace> {
    let foreseen = setup.policy.dependencies.then(|| Dependencies::foreseen(workload)).transpose()?;
    let workload = &foreseen.flatten().map_or_else(|| workload.clone(), Arc::new);
    if setup.policy.power == Power::On {
        return replay_once(workload, setup);
    }
    let policy = Policy { power: Power::On, ..setup.policy.clone() };
    let awake = Setup { policy, seed: setup.seed, allocations: false, progress: Progress::default() };
    let (schedule, awake) = rayon::join(|| replay_once(workload, setup), || replay_once(workload, &awake));
    let mut schedule = schedule?;
    Arc::make_mut(&mut schedule.power).added_wait = Some(mean_wait(&schedule) - mean_wait(&awake?));
    Ok(schedule)
}

fn mean_wait(schedule: &Trace) -> Duration {
    let timings = Timings::of(schedule);
    let waits = (0..schedule.len()).filter_map(|row| timings.wait(row));
    let (sum, count) = waits.fold((0, 0), |(sum, count), wait| (sum + i128::from(wait.0), count + 1));
    Duration((sum / count.max(1)) as i64)
}

fn replay_once(workload: &Arc<Workload>, setup: &Setup) -> Result<Trace> {
    if let Some(options) = &setup.policy.slurm {
        if !workload.leases.is_empty() {
            return Err(Error::input("the policy slurm cannot promise leases their times").hint(
                "name another, such as easy, or leave them out with --where 'lease == \"best_effort\"'",
            ));
        }
        return crate::slurm::replay(workload, setup, options);
    }
    setup.drive(workload, ToTheEnd(workload, setup))?
}
