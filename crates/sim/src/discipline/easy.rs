//! EASY backfilling. The head reserves what its placement would pick at the shadow time, and a job
//! may pass it if it ends by then or leaves that reservation possible.

use jobtrace_model::{Duration, Time};

use super::{horizon::Horizon, lines::Lines, waitlist::By};
use crate::{
    JobId, Site,
    cluster::Cluster,
    queue::{NO_TIME, Rank, Sieve, Waiting},
};

/// The cluster at the shadow time, and the head's reservation there.
pub(super) struct Shadow<C: Cluster> {
    pub horizon: Horizon<C, Time>,
    /// Whose reservation it is, and the version of the horizon that it was made in.
    made_for: Option<(JobId, u64)>,
    time: Option<Time>,
    reserved: C::Grant,
    /// What is left beside it.
    guard: C::Guard,
}

impl<C: Cluster> Shadow<C> {
    pub fn new(empty: &C) -> Self {
        let (reserved, guard) = Default::default();
        Self { horizon: Horizon::new(empty.clone()), made_for: None, time: None, reserved, guard }
    }

    /// Brings the reservation up to date, and gives the time until it. While capacity is too low for
    /// the head, it holds nothing back.
    #[inline]
    fn reserve(&mut self, head: &Waiting, site: &Site<C>) -> Duration {
        if !self.is_current(head) {
            self.renew(head, site);
        }
        self.time.map_or(Duration::UNLIMITED, |time| time - site.now)
    }

    #[inline]
    fn is_current(&self, head: &Waiting) -> bool {
        self.made_for == Some((head.job, self.horizon.version))
    }

    #[inline(never)]
    fn renew(&mut self, head: &Waiting, site: &Site<C>) {
        let need = site.need(head.request);
        self.time = self.horizon.make_room(need, Time::NEVER, site.ledger());
        let grant = self.time.and_then(|_| self.horizon.cluster.place(head.job, need, &C::Guard::default()));
        self.reserved = grant.unwrap_or_default();
        self.update_guard();
        self.made_for = Some((head.job, self.horizon.version));
    }

    #[inline]
    fn update_guard(&mut self) {
        let then = &mut self.horizon.cluster;
        // Copying an empty guard into this one keeps its memory.
        self.guard.clone_from(&C::Guard::default());
        then.take(&self.reserved);
        then.guard(&mut self.guard, &self.reserved);
        then.release(&self.reserved);
    }
}

impl<C: Cluster> Lines<C> {
    #[inline]
    fn shadow(&mut self) -> &mut Shadow<C> {
        self.shadow.as_mut().expect("EASY has a shadow")
    }

    #[inline]
    pub fn easy(&mut self, site: &mut Site<C>) {
        let Some(head) = self.start_heads(site) else { return };
        let after = if self.waitlist.has_two_orders() { Rank::START } else { head.rank() };
        self.backfill_behind(&head, after, site);
    }

    /// Starts the jobs past `after` that do not delay `head`.
    #[inline]
    pub fn backfill_behind(&mut self, head: &Waiting, mut after: Rank, site: &mut Site<C>) {
        after = after.max(std::mem::replace(&mut self.tried, Rank::END));
        // A reservation is worth making only if some job could pass.
        if !self.shadow().is_current(head) {
            let Some(first) = self.next_small(By::Backfill, after, site) else { return };
            after = first.rank().just_before();
        }
        let (window, open) = (self.shadow().reserve(head, site), C::Guard::default());
        loop {
            let Self { shadow: Some(Shadow { guard, .. }), waitlist, failures, .. } = self else { return };
            let sieve = Sieve { any: site.cluster.room(guard), short: site.cluster.room(&open), window };
            let queue = waitlist.queue_mut(By::Backfill);
            let Some(waiting) = queue.next(after, &sieve, |it| failures.longest(it)) else { break };
            after = waiting.rank();
            let is_long = waiting.estimate > window;
            let need = site.need(waiting.request);
            match site.cluster.place(waiting.job, need, if is_long { guard } else { &open }) {
                Some(grant) => {
                    self.start(&waiting, grant, site);
                    if is_long {
                        self.shadow().update_guard();
                        // The head may now prefer other nodes, and leave room for a job that failed.
                        self.tried = if C::IS_POOL { Rank::END } else { Rank::START };
                    }
                }
                None => {
                    let shorter_may_fit = is_long && site.cluster.fits(need);
                    failures.add(waiting.request, if shorter_may_fit { window } else { NO_TIME });
                }
            }
        }
    }
}
