//! The processors of a platform one by one, and whether a replay needs to tell them apart.

use std::sync::Arc;

use jobtrace_model::{
    Error, Milli, NodeGroup, Platform, Resource, Result,
    power::{BANDWIDTH, CoreState},
};

use crate::{Layout, Policy, Workload, cluster::CoreChoice};

/// The most cores that are told apart.
const MOST_CORES: i64 = 20_000_000;

/// One processor. A node that states none is one.
#[derive(Clone, Copy, Debug)]
pub struct Socket {
    /// Its node's place in the domain.
    pub node: u32,
    /// The number of its first core, counted across the platform.
    pub first_core: u32,
    /// How many cores it has.
    pub cores: u32,
    /// How many times as fast as in the log a job runs on them.
    pub speed: f64,
    /// What one of them draws when busy.
    pub core_watts: f64,
    /// The MB/s that they share.
    pub bandwidth: i64,
}

/// GB/s as whole MB/s, so that sums are exact.
fn megabytes(gigabytes: f64) -> i64 {
    (gigabytes.clamp(0.0, 1e9) * 1e3).round() as i64
}

impl Socket {
    /// The processors of each domain.
    pub(crate) fn of(platform: &Platform, layout: &Layout) -> Vec<Vec<Self>> {
        let reference = platform.reference_speed();
        let cores = |group: &NodeGroup| (group.per_node_at(Resource::Cpus, 100) / Milli::ONE.0) as u32;
        let mut firsts = vec![0];
        platform
            .groups
            .iter()
            .for_each(|group| firsts.push(firsts[firsts.len() - 1] + group.count * cores(group)));
        let domain = |domain: &crate::Domain| {
            let (mut sockets, mut node) = (Vec::new(), 0);
            for &(at, _) in &domain.groups {
                let (group, mut first_core) = (&platform.groups[at], firsts[at]);
                let speed = |gflops| group.relative_speed(gflops, reference);
                let core_watts = group.added_watts(Resource::Cpus, true);
                let whole = Self {
                    node,
                    first_core,
                    cores: cores(group),
                    speed: speed(None),
                    core_watts,
                    bandwidth: i64::MAX / 2,
                };
                let stated = group.hardware.processors.iter().map(|it| Self {
                    cores: it.cores,
                    speed: speed(Some(it.gflops)),
                    core_watts: core_watts + it.core_watts(CoreState::Busy),
                    bandwidth: it.bandwidth.map_or(whole.bandwidth, megabytes),
                    ..whole
                });
                let kinds: Vec<Self> = if stated.len() == 0 { vec![whole] } else { stated.collect() };
                for _ in 0..group.count {
                    for kind in &kinds {
                        sockets.push(Self { node, first_core, ..*kind });
                        first_core += kind.cores;
                    }
                    node += 1;
                }
            }
            sockets
        };
        layout.domains.iter().map(domain).collect()
    }
}

/// The MB/s that each core of each job draws; empty if the trace does not say.
pub(crate) fn bandwidths(workload: &Workload) -> Arc<[i64]> {
    let Some(column) = workload.trace.jobs.column(BANDWIDTH) else { return Arc::default() };
    workload.jobs.iter().map(|job| column.to_f64(job.row as usize).map_or(0, megabytes)).collect()
}

/// How jobs get their cores, if they get them one by one: where the policy says so, or where processors
/// have a bandwidth, watts or a speed of their own and nothing asks for a job's place on nodes.
pub(crate) fn core_choice(workload: &Workload, policy: &Policy) -> Result<Option<CoreChoice>> {
    let platform = &workload.platform;
    let cores = platform.total(Resource::Cpus).unwrap_or(0) / Milli::ONE.0;
    let able = (1..=MOST_CORES).contains(&cores) && platform.total(Resource::Gpus).unwrap_or(0) == 0;
    if policy.core.is_some() && !able {
        return Err(Error::input(format!("`core=` needs a machine of up to {MOST_CORES} CPUs, and no GPUs"))
            .hint("choose nodes with `place=` instead"));
    }
    let detailed = |group: &NodeGroup| {
        let processors = &group.hardware.processors;
        processors
            .iter()
            .any(|it| it.bandwidth.is_some() || it.watts.is_some() || it.gflops != processors[0].gflops)
    };
    let is_loose = |request: &jobtrace_model::Request| {
        let single = |instances: u32| request.amounts()[0] <= Milli::whole(instances.into()).0;
        request.shapes.is_empty()
            && request.instances.map_or(request.nodes.is_none(), single)
            && request.amounts()[0] % Milli::ONE.0 == 0
    };
    let by_default = able
        && policy.place == Policy::default().place
        && platform.groups.iter().any(detailed)
        && workload.requests.iter().all(is_loose);
    Ok(policy.core.or(by_default.then_some(CoreChoice::First)))
}
