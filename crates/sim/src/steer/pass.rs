//! What a policy from outside sees at one instant, and what it may do. Every choice is checked.

use std::sync::Arc;

use jobtrace_model::{Duration, Error, JobIndex, Resource, Result, Time, Unit};

use super::paused::{Paused, steered};
use crate::{
    JobId, Layout, Site, Workload,
    cluster::{CoreChoice, Cores},
};

/// Amounts of resources; 0 where the platform does not state one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Resources {
    pub cpus: f64,
    pub gpus: f64,
    pub memory_mib: f64,
}

impl Resources {
    fn of(amounts: [i64; 3]) -> Self {
        let [cpus, gpus, memory_mib] = Resource::ALL.map(|it| it.unit().to_f64(amounts[it as usize]));
        Self { cpus, gpus, memory_mib }
    }

    /// In the order of [`Resource::ALL`].
    pub fn to_array(self) -> [f64; 3] {
        [self.cpus, self.gpus, self.memory_mib]
    }
}

/// A waiting job.
#[derive(Clone, Copy, Debug)]
pub struct Queued {
    /// Which job it is.
    pub job: JobId,
    /// Its row among the trace's jobs.
    pub row: u32,
    /// The time since it arrived.
    pub wait: Duration,
    /// How long it is expected to run, as for any policy.
    pub estimate: Duration,
    /// The same, but never above the limit in the log. A limit that the job outran has been raised to
    /// its run time, which `estimate` then gives away.
    pub stated_estimate: Duration,
    /// What it asks for.
    pub needs: Resources,
}

/// A running job.
#[derive(Clone, Copy, Debug)]
pub struct Running {
    /// Which job it is.
    pub job: JobId,
    /// Its row among the trace's jobs.
    pub row: u32,
    /// The time since it started.
    pub elapsed: Duration,
    /// The time until its estimate says that it ends.
    pub remaining: Duration,
    /// What it holds.
    pub holds: Resources,
}

/// One instant on one set of nodes. Nodes that share no jobs with the others, such as those of a queue
/// of their own, get passes of their own.
pub struct Pass {
    pub(super) engine: Box<dyn Paused>,
    pub(super) domain: u32,
    pub(super) depth: usize,
    workload: Arc<Workload>,
    layout: Arc<Layout>,
    /// By request.
    needs: Vec<Resources>,
    /// By domain.
    capacities: Vec<Resources>,
    offered: Vec<JobId>,
}

impl Pass {
    pub(super) fn new(
        engine: Box<dyn Paused>,
        workload: Arc<Workload>,
        layout: Arc<Layout>,
        depth: Option<usize>,
    ) -> Self {
        let capacity = |domain: &crate::Domain| {
            let groups = || domain.groups.iter().map(|(group, _)| &workload.platform.groups[*group]);
            let total = |it| groups().map(|group| group.per_node_at(it, 100) * i64::from(group.count)).sum();
            Resources::of(Resource::ALL.map(total))
        };
        Self {
            engine,
            domain: 0,
            depth: depth.unwrap_or(usize::MAX),
            needs: layout.needs.iter().map(|need| Resources::of(need.total)).collect(),
            capacities: layout.domains.iter().map(capacity).collect(),
            offered: Vec::new(),
            workload,
            layout,
        }
    }

    /// The time, on the trace's clock.
    pub fn now(&self) -> Time {
        self.engine.now()
    }

    /// The jobs and the platform.
    pub fn workload(&self) -> &Workload {
        &self.workload
    }

    /// The number of sets of nodes that get passes of their own.
    pub fn domains(&self) -> usize {
        self.capacities.len()
    }

    /// The waiting jobs, oldest first.
    pub fn queue(&mut self) -> Vec<Queued> {
        let mut queue = Vec::new();
        self.fill_queue(self.depth, &mut queue);
        queue
    }

    /// Makes `queue` the `most` oldest waiting jobs.
    pub fn fill_queue(&mut self, most: usize, queue: &mut Vec<Queued>) {
        self.engine.offer(self.domain, most, &mut self.offered);
        queue.clear();
        self.engine.describe(&self.offered, &self.needs, queue);
    }

    /// What a job asks for.
    pub fn needs(&self, job: JobId) -> Resources {
        self.needs[self.workload.job(job).request.at()]
    }

    /// The running jobs, in the order in which they are expected to end.
    pub fn running(&mut self) -> Vec<Running> {
        self.engine.running(self.domain, &self.needs)
    }

    /// All that the nodes have when they are in service.
    pub fn capacity(&self) -> Resources {
        self.capacities[self.domain as usize]
    }

    /// All that is free.
    pub fn free(&mut self) -> Resources {
        Resources::of(self.engine.free(self.domain))
    }

    /// What is free on each node. A pool is one node.
    pub fn free_by_node(&mut self) -> Vec<Resources> {
        self.engine.free_by_node(self.domain).into_iter().map(Resources::of).collect()
    }

    /// For each node of [`Pass::free_by_node`], its place among the platform's.
    pub fn nodes(&self) -> impl Iterator<Item = u32> {
        let groups = self.layout.domains[self.domain as usize].groups.iter();
        groups.flat_map(|(group, first)| *first..first + self.workload.platform.groups[*group].count)
    }

    /// Whether there is room for a job now.
    pub fn fits(&mut self, job: JobId) -> bool {
        self.is_ours(job) && self.engine.fits(self.domain, job, None)
    }

    /// Whether there is room for a job on these nodes, which are places in [`Pass::free_by_node`].
    pub fn fits_on(&mut self, job: JobId, nodes: &[usize]) -> Result<bool> {
        self.check_nodes(nodes)?;
        Ok(self.is_ours(job) && self.engine.fits(self.domain, job, Some(nodes)))
    }

    /// Starts a waiting job where the placement puts it. It is an error if it does not fit.
    pub fn start(&mut self, job: JobId) -> Result<()> {
        self.check_offered(job)?;
        if self.engine.start(self.domain, job, None) { Ok(()) } else { Err(self.no_room(job, None)) }
    }

    /// Starts a waiting job on as many of these nodes as it needs, filling them in this order.
    pub fn start_on(&mut self, job: JobId, nodes: &[usize]) -> Result<()> {
        self.check_offered(job)?;
        self.check_nodes(nodes)?;
        let started = self.engine.start(self.domain, job, Some(nodes));
        if started { Ok(()) } else { Err(self.no_room(job, Some(nodes))) }
    }

    /// Asks for another pass after `delay`, even if nothing happens by then.
    pub fn wake_in(&mut self, delay: Duration) -> Result<()> {
        let time = self.now() + delay;
        if delay <= Duration::ZERO || time.0 > Unit::Time.limit() {
            return Err(Error::usage("a policy can only be woken later, and within 30,000 years"));
        }
        self.engine.wake_at(self.domain, time);
        Ok(())
    }

    /// The processors and what runs on them, if jobs take cores one by one, as under `core=`.
    pub fn cores(&mut self) -> Option<Site<'_, Cores>> {
        Some(self.engine.on_cores()?.site(self.domain).0)
    }

    /// Starts a waiting job on the cores that `choice` gives it, and says whether there were enough.
    pub fn start_on_cores(&mut self, job: JobId, choice: CoreChoice) -> Result<bool> {
        self.check_offered(job)?;
        let engine = self.engine.on_cores().ok_or_else(|| {
            Error::usage("jobs are placed on nodes here, and not on cores").hint("add the key core=first")
        })?;
        let (mut site, steered) = steered(engine, self.domain);
        let grant = site.cluster.select(job, site.need_of(job), choice, &Default::default());
        Ok(grant.map(|grant| steered.start(job, grant, &mut site)).is_some())
    }

    fn is_ours(&self, job: JobId) -> bool {
        self.workload
            .jobs
            .get(job.at())
            .is_some_and(|job| self.layout.need(job.request).domain == self.domain)
    }

    pub(super) fn name(&self, job: JobId) -> String {
        let name = |job: &crate::Job| self.workload.trace.describe(JobIndex(job.row));
        self.workload.jobs.get(job.at()).map_or_else(|| "an unknown job".to_owned(), name)
    }

    pub(super) fn check_offered(&mut self, job: JobId) -> Result<()> {
        if self.is_ours(job) && self.engine.offers(self.domain, job) {
            return Ok(());
        }
        Err(Error::usage(format!("{} is not waiting", self.name(job)))
            .hint("choose from the queue of this pass, and each job once"))
    }

    fn check_nodes(&self, nodes: &[usize]) -> Result<()> {
        let groups = self.layout.domains[self.domain as usize].groups.iter();
        let count: usize =
            groups.map(|(group, _)| self.workload.platform.groups[*group].count as usize).sum();
        nodes.iter().find(|node| **node >= count).map_or(Ok(()), |node| {
            Err(Error::usage(format!("there is no node {node}")).hint(format!("these {count} count from 0")))
        })
    }

    fn no_room(&mut self, job: JobId, nodes: Option<&[usize]>) -> Error {
        let (by_node, needs) = (self.engine.free_by_node(self.domain), self.needs(job).to_array());
        let chosen = |node: &usize| nodes.is_none_or(|nodes| nodes.contains(node));
        let free = |at: usize| (0..by_node.len()).filter(chosen).map(|node| by_node[node][at]).sum();
        let total = self.layout.need(self.workload.job(job).request).total;
        let show = |amount: &dyn Fn(usize) -> i64| {
            let asked = Resource::ALL.into_iter().filter(|it| needs[*it as usize] > 0.0);
            asked.map(|it| it.show(amount(it as usize))).collect::<Vec<_>>().join(", ")
        };
        let (name, now) = (self.name(job), self.workload.trace.clock().show(self.now()));
        let place = if nodes.is_some() { " on the chosen nodes" } else { "" };
        let but =
            if (0..3).all(|at| total[at] <= free(at)) { ", but in no shape that it can take" } else { "" };
        let (needed, free) = (show(&|at| total[at]), show(&free));
        Error::usage(format!("{name} does not fit{place} at {now}: it needs {needed}, with {free} free{but}"))
            .hint("ask whether it fits before starting it")
    }
}
