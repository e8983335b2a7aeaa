//! The discipline that leaves its decisions to whoever holds the [`Session`](crate::steer::Session).

use std::collections::BTreeSet;

use jobtrace_model::{Result, Time};

use super::{Discipline, LeaseChange, booked::Booked, lines::Lines, picks::Picks, waitlist::Waitlist};
use crate::{
    JobId, Layout, Policy, Run, RunId, Site, Workload,
    cluster::Cluster,
    order::Ranker,
    steer::{Phase, Steering},
};

/// A queue that waits for decisions from outside.
pub struct Steered<C: Cluster> {
    /// The waiting jobs of each line.
    waiting: Vec<BTreeSet<JobId>>,
    picks: Option<Picks<C>>,
    /// Whether its pass has stopped for a decision.
    pub(crate) asks: bool,
}

impl<C: Cluster> Steered<C> {
    pub(crate) fn for_domain(
        (workload, layout, policy): (&Workload, &Layout, &Policy),
        domain: usize,
        cluster: &C,
    ) -> Result<Box<dyn Discipline<C>>> {
        let (domain, bookings, mut picks) = (&layout.domains[domain], workload.has_bookings(), None);
        if policy.steering == Some(Steering::Heads) {
            let keys = super::waitlist::keys(layout, domain, cluster);
            let waitlist = Waitlist::new(Ranker::new(&policy.order, workload)?, None, keys, true);
            picks = Some(Picks::new(Lines::new(waitlist, policy, domain.lines, cluster, bookings)));
        }
        let own =
            Box::new(Self { waiting: vec![BTreeSet::new(); domain.lines as usize], picks, asks: false });
        Ok(if bookings { Box::new(Booked::new(own, cluster)) } else { own })
    }

    fn is_open(&self, line: usize) -> bool {
        self.picks.as_ref().is_none_or(|picks| picks.wants_head(line))
    }

    /// Fills `jobs` with the oldest that a decision may name, `most` at most.
    pub(crate) fn offer(&self, most: usize, jobs: &mut Vec<JobId>) {
        jobs.clear();
        for (_, line) in self.waiting.iter().enumerate().filter(|(line, _)| self.is_open(*line)) {
            jobs.extend(line.iter().take(most));
        }
        if self.waiting.len() > 1 {
            jobs.sort();
            jobs.truncate(most);
        }
    }

    pub(crate) fn offers(&self, job: JobId, site: &Site<C>) -> bool {
        let line = site.need_of(job).line as usize;
        self.asks && self.waiting.get(line).is_some_and(|it| it.contains(&job)) && self.is_open(line)
    }

    /// Starts a job that is on offer.
    pub(crate) fn start(&mut self, job: JobId, grant: C::Grant, site: &mut Site<C>) {
        self.waiting[site.need_of(job).line as usize].remove(&job);
        site.start(job, grant);
    }

    /// Makes `head`, if any, the head of its line, and goes on with the pass until another is wanted.
    pub(crate) fn pick(&mut self, mut head: Option<JobId>, site: &mut Site<C>) {
        let Some(picks) = &mut self.picks else { return };
        let mut noting_starts = |waiting: &mut [BTreeSet<JobId>], work: &mut dyn FnMut(&mut Site<C>)| {
            let before = site.shared.events.len();
            work(site);
            for event in &site.shared.events[before..] {
                waiting[site.need_of(event.job).line as usize].remove(&event.job);
            }
        };
        loop {
            if let Some(job) = head {
                noting_starts(&mut self.waiting, &mut |site| picks.pick(job, site));
            }
            let turn = picks.turn(&self.waiting);
            (head, self.asks) = (turn.flatten(), turn.is_some());
            match turn {
                Some(Some(_)) => {}
                Some(None) => return,
                None => return noting_starts(&mut self.waiting, &mut |site| picks.end_pass(site)),
            }
        }
    }
}

impl<C: Cluster> Discipline<C> for Steered<C> {
    fn arrive(&mut self, job: JobId, site: &mut Site<C>) {
        site.record(job, Phase::Waiting);
        self.waiting[site.need_of(job).line as usize].insert(job);
        self.picks.iter_mut().for_each(|picks| picks.arrive(job, site));
    }

    fn left(&mut self, id: RunId, run: &Run<C::Grant>, site: &mut Site<C>) {
        self.picks.iter_mut().for_each(|picks| picks.lines.left(id, run, site));
    }

    fn promise_moved(&mut self, id: RunId, before: Time, site: &mut Site<C>) {
        self.picks.iter_mut().for_each(|picks| picks.lines.promise_moved(id, before, site));
    }

    fn capacity_changed(&mut self, site: &mut Site<C>) {
        self.picks.iter_mut().for_each(|picks| picks.lines.capacity_changed(site));
    }

    fn lease_changed(&mut self, change: LeaseChange<C::Grant>, site: &Site<C>) -> bool {
        self.picks.as_mut().is_none_or(|picks| picks.lines.lease_changed(change, site))
    }

    fn pass(&mut self, site: &mut Site<C>) {
        self.asks = self.waiting() > 0;
        if let Some(picks) = self.picks.as_mut().filter(|_| self.asks) {
            picks.begin_pass(site);
            self.pick(None, site);
        }
    }

    fn waiting(&self) -> usize {
        self.waiting.iter().map(BTreeSet::len).sum()
    }

    fn withdraw_all(&mut self, site: &mut Site<C>) -> Vec<JobId> {
        self.picks.iter_mut().for_each(|picks| picks.withdraw_all(site));
        let jobs: Vec<JobId> = self.waiting.iter_mut().flat_map(std::mem::take).collect();
        jobs.iter().for_each(|job| site.record(*job, Phase::Absent));
        jobs
    }

    fn steered(&mut self) -> Option<&mut Steered<C>> {
        Some(self)
    }
}
