//! The experiment of the FGD paper: requests drawn from a trace arrive and never leave, and one that
//! does not fit is dropped. The better the placement, the more GPUs are allocated in the end.

use jobtrace_model::{Column, Duration, Error, Resource, Result, Time, Trace, job};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::{
    JobId, Layout, Policy, Workload,
    cluster::{Cluster, Guard, Nodes},
};

/// The requests of a trace, whether or not they ran, and its platform.
pub struct Packing {
    workload: Workload,
    gpus: i64,
}

impl Packing {
    /// Prepares a trace whose platform has GPUs.
    pub fn new(trace: &Trace) -> Result<Self> {
        let mut trace = Trace { runs: Default::default(), ..trace.submitted().into_owned() };
        trace.jobs.set(job::RUNTIME.name, Column::of(vec![Some(Duration::SECOND); trace.len()]));
        trace.jobs.set(job::SUBMIT.name, Column::of(vec![Some(Time::ZERO); trace.len()]));
        let workload = Workload::new(&trace)?;
        let asks = workload.requests.iter().any(|request| request.amounts()[Resource::Gpus as usize] > 0);
        let gpus =
            workload.platform.total(Resource::Gpus).filter(|gpus| asks && *gpus > 0).ok_or_else(|| {
                Error::input("this takes jobs that ask for GPUs, and nodes that have them")
                    .hint("pass --platform FILE, or --nodes N and --gpus-per-node N")
            })?;
        Ok(Self { workload, gpus })
    }

    /// For each percent of all GPUs from 0 to `until`, the share of them that is allocated once so
    /// many have been asked for. One seed gives the same arrivals under every policy.
    pub fn run(&self, policy: &Policy, until: u32, seed: u64) -> Result<Vec<f64>> {
        let (workload, layout) = (&self.workload, Layout::new(&self.workload, policy)?);
        let nodes = |domain| Nodes::new(workload, &layout, domain, policy.place, seed);
        let mut clusters: Vec<Nodes> = (0..layout.domains.len()).map(nodes).collect();
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let (mut shares, mut arrived, mut allocated) = (vec![0.0], 0_i128, 0);
        for arrival in 0..u32::MAX {
            let need = layout.need(workload.jobs[random.random_range(0..workload.jobs.len())].request);
            let (cluster, gpus) = (&mut clusters[need.domain as usize], need.total[Resource::Gpus as usize]);
            if let Some(grant) = cluster.place(JobId(arrival), need, &Guard::default()) {
                cluster.take(&grant);
                allocated += gpus;
            }
            arrived += i128::from(gpus);
            let percent = (arrived * 100 / i128::from(self.gpus)).min(until.into()) as usize;
            shares.resize(shares.len().max(percent + 1), allocated as f64 / self.gpus as f64);
            if percent == until as usize {
                break;
            }
        }
        Ok(shares)
    }
}
