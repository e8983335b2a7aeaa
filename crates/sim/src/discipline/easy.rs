//! EASY backfilling. The head reserves what its placement would pick at the shadow time, and a job
//! may pass it if it ends by then or leaves that reservation possible.

use jobtrace_model::{Duration, Time};

use super::{lines::Lines, waitlist::By};
use crate::{
    Site,
    cluster::Cluster,
    queue::{NO_TIME, Rank, Sieve, Waiting},
};

impl<C: Cluster> Lines<C> {
    #[inline]
    pub fn easy(&mut self, site: &mut Site<C>) {
        let Some(head) = self.start_heads(site) else { return };
        self.backfill_behind(
            &head,
            if self.waitlist.has_two_orders() { Rank::START } else { head.rank() },
            site,
        );
    }

    /// Starts the jobs past `after` that do not delay `head`.
    #[inline]
    pub fn backfill_behind(&mut self, head: &Waiting, mut after: Rank, site: &mut Site<C>) {
        after = after.max(std::mem::replace(&mut self.tried, Rank::END));
        let Some(first) = self.next_small(By::Backfill, after, site) else { return };
        after = first.rank().just_before();

        let (window, reserved) = self.reserve(head, site);
        let (mut guard, open) = (self.beside(&reserved), C::Guard::default());
        loop {
            let sieve = Sieve { any: site.cluster.room(&guard), short: site.cluster.room(&open), window };
            let queue = self.waitlist.queue(By::Backfill);
            let Some(waiting) = queue.next(after, &sieve, |it| self.failures.longest(it)) else { break };
            after = waiting.rank();
            let is_long = waiting.estimate > window;
            let need = site.need(waiting.request);
            match site.cluster.place(waiting.job, need, if is_long { &guard } else { &open }) {
                Some(grant) => {
                    self.start(&waiting, grant, site);
                    if is_long {
                        guard = self.beside(&reserved);
                        // The head may now prefer other nodes, and leave room for a job that failed.
                        self.tried = if C::IS_POOL { Rank::END } else { Rank::START };
                    }
                }
                None => {
                    let shorter_may_fit = is_long && site.cluster.fits(need);
                    self.failures.add(waiting.request, if shorter_may_fit { window } else { NO_TIME });
                }
            }
        }
    }

    /// The time from now to the shadow time, and what the head takes then. While capacity is too low
    /// for it, it holds nothing back.
    #[inline]
    fn reserve(&mut self, head: &Waiting, site: &Site<C>) -> (Duration, C::Grant) {
        let (horizon, need) = (self.horizon.as_mut().expect("EASY has a horizon"), site.need(head.request));
        let shadow = horizon.make_room(need, Time::NEVER, site.ledger());
        let grant = shadow.and_then(|_| horizon.cluster.place(head.job, need, &C::Guard::default()));
        shadow.zip(grant).map_or((Duration::UNLIMITED, C::Grant::default()), |it| (it.0 - site.now, it.1))
    }

    /// What is left at the shadow time beside the reservation.
    #[inline]
    fn beside(&mut self, reserved: &C::Grant) -> C::Guard {
        let then = &mut self.horizon.as_mut().expect("EASY has a horizon").cluster;
        let mut guard = C::Guard::default();
        then.take(reserved);
        then.guard(&mut guard, reserved);
        then.release(reserved);
        guard
    }
}
