//! Capacity that changes over time, and whom a fall in it evicts.

use jobtrace_model::{Duration, NodeGroup, Time};

use crate::{RunId, Site, cluster::Cluster, policy::choices};

choices! {
    /// Which runs give way first when capacity falls. Ties go by arrival.
    Eviction, "victim order" {
        Latest = "latest", "The runs that started last";
        Sdf = "sdf", "The shortest estimates";
        Ssf = "ssf", "The least CPUs plus GPUs of an instance, times the estimate";
        Lgf = "lgf", "The most GPUs of an instance";
    }
}

impl Eviction {
    /// The runs that hold some of what is short, in the order in which they give way: leases last.
    pub(crate) fn candidates<C: Cluster>(self, site: &Site<C>) -> Vec<RunId> {
        let in_excess = site.running().filter(|(_, run)| site.cluster.is_in_excess(&run.grant));
        let mut runs: Vec<_> = in_excess
            .map(|(id, run)| {
                let largest = site.need(run.request).ways.iter().flat_map(|way| &way.pieces).next();
                let [cpus, gpus, _] = largest.map_or([0; 3], |pieces| pieces.each).map(i128::from);
                let score = match self {
                    Self::Latest => (-i128::from(run.start.0) << 32) - i128::from(run.job.0),
                    Self::Sdf => run.expected.0.into(),
                    Self::Ssf => (cpus + gpus) * i128::from(run.expected.0),
                    Self::Lgf => -gpus,
                };
                (site.workload.lease(run.job).is_some(), score, run.job, id)
            })
            .collect();
        runs.sort_unstable();
        runs.into_iter().map(|(.., id)| id).collect()
    }
}

/// A group of nodes whose capacity changes.
#[derive(Clone, Debug)]
pub(crate) struct Changing {
    pub domain: u32,
    /// Its place among the groups of the domain.
    pub place: usize,
    /// Its place in the platform.
    pub group: usize,
    /// The nodes in service and the percent of each that is left to jobs, and until when.
    pub state: (u32, u8),
    pub until: Time,
    /// The most of either that is still to come.
    pub best: (u32, u8),
}

/// The most nodes of `group` that are in service from `time` on, and the most that is left of each.
pub(crate) fn best_from(group: &NodeGroup, time: Time) -> (u32, u8) {
    let present = group.in_service.partition_point(|(from, _)| *from <= time).saturating_sub(1);
    let nodes = group.in_service[present..].iter().map(|(_, nodes)| *nodes).max();
    let percent = group.pattern.iter().flat_map(|pattern| &pattern.percents).map(|step| step.1).max();
    (nodes.unwrap_or(group.count), percent.unwrap_or(100))
}

/// Notices a replay in which repeating patterns go on for ever while no job gets anywhere.
#[derive(Clone, Debug)]
pub(crate) struct Watchdog {
    /// The longest period of a pattern, and the last change that is not part of one.
    pub period: Duration,
    pub settled: Time,
    /// When a job last arrived, ended or kept some work.
    pub progress: Time,
    /// Nodes resized since then.
    pub work: u64,
}

impl Watchdog {
    pub const PERIODS: i64 = 100;
    /// About ten seconds of work.
    pub const MOST_WORK: u64 = 200_000_000;

    pub fn new(groups: &[NodeGroup]) -> Self {
        let period = groups.iter().filter_map(|group| Some(group.pattern.as_ref()?.period)).max();
        let settled = groups.iter().filter_map(|group| group.in_service.last()).map(|step| step.0).max();
        let settled = settled.unwrap_or(Time(i64::MIN));
        Self { period: period.unwrap_or(Duration::UNLIMITED), settled, progress: Time(i64::MIN), work: 0 }
    }

    #[inline]
    pub fn feed(&mut self, now: Time) {
        (self.progress, self.work) = (now, 0);
    }

    /// Whether nothing will ever end, given that no job is still to arrive. A run that has lasted
    /// through whole periods will.
    pub fn is_stuck(&self, now: Time, mut starts: impl Iterator<Item = Time>) -> bool {
        let periods = |since: Time| (now - since).0 / self.period.0;
        periods(self.progress.max(self.settled)) > Self::PERIODS && starts.all(|start| periods(start) < 2)
    }
}
