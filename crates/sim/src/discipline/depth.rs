//! A limit on how much of the queue a discipline sees, which bounds the cost of a pass.

use std::collections::VecDeque;

use jobtrace_model::Time;

use super::{Discipline, LeaseChange};
use crate::{JobId, Run, RunId, Site, cluster::Cluster};

/// Shows a discipline just the jobs that have waited longest.
pub(super) struct Depth<C> {
    inner: Box<dyn Discipline<C>>,
    depth: usize,
    unseen: VecDeque<JobId>,
}

impl<C: Cluster> Depth<C> {
    pub fn new(inner: Box<dyn Discipline<C>>, depth: usize) -> Self {
        Self { inner, depth, unseen: VecDeque::new() }
    }

    /// Says whether any job came into view.
    fn refill(&mut self, site: &mut Site<C>) -> bool {
        let count = self.depth.saturating_sub(self.inner.waiting()).min(self.unseen.len());
        self.unseen.drain(..count).for_each(|job| self.inner.arrive(job, site));
        count > 0
    }
}

impl<C: Cluster> Discipline<C> for Depth<C> {
    fn arrive(&mut self, job: JobId, _: &mut Site<C>) {
        self.unseen.insert(self.unseen.partition_point(|other| *other < job), job);
    }

    fn left(&mut self, id: RunId, run: &Run<C::Grant>, site: &mut Site<C>) {
        self.inner.left(id, run, site);
    }

    fn promise_moved(&mut self, id: RunId, before: Time, site: &mut Site<C>) {
        self.inner.promise_moved(id, before, site);
    }

    fn capacity_changed(&mut self, site: &mut Site<C>) {
        self.inner.capacity_changed(site);
    }

    fn lease_changed(&mut self, change: LeaseChange<C::Grant>, site: &Site<C>) -> bool {
        self.inner.lease_changed(change, site)
    }

    fn timer(&mut self, site: &mut Site<C>) -> bool {
        self.inner.timer(site)
    }

    fn pass(&mut self, site: &mut Site<C>) {
        self.refill(site);
        self.inner.pass(site);
        while self.refill(site) {
            self.inner.pass(site);
        }
    }

    fn waiting(&self) -> usize {
        self.inner.waiting() + self.unseen.len()
    }

    fn withdraw_all(&mut self, site: &mut Site<C>) -> Vec<JobId> {
        self.inner.withdraw_all(site).into_iter().chain(self.unseen.drain(..)).collect()
    }
}
