//! An engine that has stopped in one domain, whatever its kind of cluster.

use std::{any::Any, sync::Arc};

use jobtrace_model::{Duration, Result, Time, Trace};

use super::{Event, Pass, Queued, Resources, Running};
use crate::{
    Driver, Engine, JobId, Layout, Setup, Site, Workload,
    cluster::{Cluster, Cores},
    discipline::Steered,
};

pub(super) trait Paused: Send + Sync {
    fn now(&self) -> Time;
    fn advance(&mut self) -> Result<bool>;
    /// Makes the passes that are due, until one stops for a decision. Gives its domain.
    fn pass(&mut self) -> Option<u32>;
    /// Whether a domain still waits for a decision. With `answered`, it no longer does.
    fn asks(&mut self, domain: u32, answered: bool) -> bool;
    /// Whether nothing runs, and no job is still to arrive.
    fn is_still(&self) -> bool;
    fn events(&mut self) -> &mut Vec<Event>;
    fn waiting(&mut self, domain: u32) -> usize;
    fn offer(&mut self, domain: u32, most: usize, jobs: &mut Vec<JobId>);
    fn offers(&mut self, domain: u32, job: JobId) -> bool;
    fn describe(&mut self, jobs: &[JobId], needs: &[Resources], queue: &mut Vec<Queued>);
    fn running(&mut self, domain: u32, needs: &[Resources]) -> Vec<Running>;
    fn free(&mut self, domain: u32) -> [i64; 3];
    fn free_by_node(&mut self, domain: u32) -> Vec<[i64; 3]>;
    fn fits(&mut self, domain: u32, job: JobId, nodes: Option<&[usize]>) -> bool;
    /// Starts a job that is on offer, if it fits.
    fn start(&mut self, domain: u32, job: JobId, nodes: Option<&[usize]>) -> bool;
    fn pick(&mut self, domain: u32, job: JobId);
    fn wake_at(&mut self, domain: u32, time: Time);
    fn on_cores(&mut self) -> Option<&mut Engine<Cores>>;
    fn schedule(self: Box<Self>) -> Trace;
}

pub(super) fn steered<C: Cluster>(engine: &mut Engine<C>, domain: u32) -> (Site<'_, C>, &mut Steered<C>) {
    let (site, discipline) = engine.site(domain);
    (site, discipline.steered().expect("a session steers every domain"))
}

impl<C: Cluster> Paused for Engine<C> {
    fn now(&self) -> Time {
        self.now()
    }

    fn advance(&mut self) -> Result<bool> {
        self.advance()
    }

    fn pass(&mut self) -> Option<u32> {
        while let Some(domain) = self.pass_once() {
            if self.asks(domain, false) {
                return Some(domain);
            }
        }
        None
    }

    fn asks(&mut self, domain: u32, answered: bool) -> bool {
        let asks = &mut steered(self, domain).1.asks;
        *asks &= !answered;
        let asks = *asks;
        if !asks {
            self.note_slips();
        }
        asks
    }

    fn is_still(&self) -> bool {
        self.is_still()
    }

    fn events(&mut self) -> &mut Vec<Event> {
        self.events()
    }

    fn waiting(&mut self, domain: u32) -> usize {
        self.site(domain).1.waiting()
    }

    fn offer(&mut self, domain: u32, most: usize, jobs: &mut Vec<JobId>) {
        steered(self, domain).1.offer(most, jobs);
    }

    fn offers(&mut self, domain: u32, job: JobId) -> bool {
        let (site, steered) = steered(self, domain);
        steered.offers(job, &site)
    }

    fn describe(&mut self, jobs: &[JobId], needs: &[Resources], queue: &mut Vec<Queued>) {
        let site = self.site(0).0;
        queue.extend(jobs.iter().map(|&id| {
            let (job, estimate) = (site.workload.job(id), site.estimate(id));
            Queued {
                job: id,
                row: job.row,
                wait: site.now - site.arrival(id),
                estimate,
                stated_estimate: estimate.min(job.limit),
                needs: needs[job.request.at()],
            }
        }));
    }

    fn running(&mut self, domain: u32, needs: &[Resources]) -> Vec<Running> {
        let site = self.site(domain).0;
        let each = site.running().map(|(_, run)| Running {
            job: run.job,
            row: site.workload.job(run.job).row,
            elapsed: (site.now - run.start).max(Duration::ZERO),
            remaining: run.promised - site.now,
            holds: needs[run.request.at()],
        });
        let mut running: Vec<Running> = each.collect();
        running.sort_unstable_by_key(|run| (run.remaining, run.job));
        running
    }

    fn free(&mut self, domain: u32) -> [i64; 3] {
        self.site(domain).0.cluster.free_in_all()
    }

    fn free_by_node(&mut self, domain: u32) -> Vec<[i64; 3]> {
        self.site(domain).0.cluster.free_by_node()
    }

    fn fits(&mut self, domain: u32, job: JobId, nodes: Option<&[usize]>) -> bool {
        let site = self.site(domain).0;
        let need = site.need_of(job);
        match nodes {
            Some(nodes) => site.cluster.place_on(job, need, nodes).is_some(),
            None => site.cluster.fits(need),
        }
    }

    fn start(&mut self, domain: u32, job: JobId, nodes: Option<&[usize]>) -> bool {
        let (mut site, steered) = steered(self, domain);
        let need = site.need_of(job);
        let grant = match nodes {
            Some(nodes) => site.cluster.place_on(job, need, nodes),
            None => site.place(job),
        };
        grant.map(|grant| steered.start(job, grant, &mut site)).is_some()
    }

    fn pick(&mut self, domain: u32, job: JobId) {
        let (mut site, steered) = steered(self, domain);
        steered.pick(Some(job), &mut site);
    }

    fn wake_at(&mut self, domain: u32, time: Time) {
        self.site(domain).0.wake_at(time);
    }

    fn on_cores(&mut self) -> Option<&mut Engine<Cores>> {
        (self as &mut dyn Any).downcast_mut()
    }

    fn schedule(self: Box<Self>) -> Trace {
        Engine::schedule(*self)
    }
}

/// Makes the engine of a replay that has not begun.
pub(super) struct Pausing<'a>(pub &'a Arc<Workload>, pub &'a Setup);

impl Driver for Pausing<'_> {
    type Output = Result<Pass>;

    fn drive<C: Cluster>(self, layout: Arc<Layout>, clusters: Vec<C>) -> Result<Pass> {
        let Self(workload, setup) = self;
        let each = clusters.into_iter().enumerate().map(|(domain, cluster)| {
            let discipline = Steered::for_domain((workload, &layout, &setup.policy), domain, &cluster)?;
            Ok((cluster, discipline))
        });
        let domains = each.collect::<Result<Vec<_>>>()?;
        let engine = Engine::new(workload.clone(), layout.clone(), setup.clone(), domains)?;
        Ok(Pass::new(Box::new(engine), workload.clone(), layout, setup.policy.depth))
    }
}
