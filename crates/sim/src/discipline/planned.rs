//! Several heads at once: the first k jobs of each line that cannot start get reservations, and the
//! others may pass if they delay none of those. Without backfilling a head just stops its line.

use jobtrace_model::{Duration, Time};

use super::{lines::Lines, profile::Reservation, waitlist::By};
use crate::{
    Site,
    cluster::{Amount, Cluster},
    policy::Backfill,
    queue::{NO_TIME, Rank, Sieve, Waiting},
};

impl<C: Cluster> Lines<C> {
    pub fn planned(&mut self, site: &mut Site<C>) {
        if self.next_small(By::Main, Rank::START, site).is_none() {
            return;
        }
        self.profile.iter_mut().for_each(|profile| profile.advance(site.now));
        let heads = if let Backfill::First(heads) = self.backfill {
            heads
        } else {
            (self.backfill == Backfill::Block).into()
        };
        let (mut left, mut reservations) = (vec![heads; self.lines as usize], Vec::new());
        let mut after = Rank::START;
        while left.iter().any(|left| *left > 0) {
            let open = |it| if left[site.need(it).line as usize] > 0 { Duration::UNLIMITED } else { NO_TIME };
            let queue = self.waitlist.queue_mut(By::Main);
            let Some(waiting) = queue.next(after, &Sieve::within(C::Amount::ALL), open) else { break };
            after = waiting.rank();
            if !self.start_if_clear(&waiting, site) {
                left[site.need(waiting.request).line as usize] -= 1;
                reservations.extend(self.reserve_for(&waiting, site));
            }
        }
        self.backfill_around(reservations, site);
    }

    /// Keeps resources for a head that cannot start, if others may pass it.
    pub fn reserve_for(&mut self, head: &Waiting, site: &mut Site<C>) -> Option<Reservation<C>> {
        let profile = self.profile.as_mut().filter(|_| self.backfill != Backfill::Block)?;
        profile.earliest(head.job, head.estimate, Time::NEVER, site).inspect(|it| profile.reserve(it))
    }

    /// Starts the jobs that delay none of the heads' `reservations`, and then lifts those.
    pub fn backfill_around(&mut self, reservations: Vec<Reservation<C>>, site: &mut Site<C>) {
        let (backfills, mut after) = (self.backfill != Backfill::Block, Rank::START);
        while let Some(waiting) = backfills.then(|| self.next_small(By::Backfill, after, site)).flatten() {
            after = waiting.rank();
            if reservations.iter().all(|it| it.job != waiting.job) && !self.start_if_clear(&waiting, site) {
                let need = site.need(waiting.request);
                let profile = self.profile.as_ref().filter(|_| site.cluster.fits(need));
                let longest =
                    profile.map(|it| it.shorter(site.cluster.total(need), waiting.estimate, site.now));
                self.failures.add(waiting.request, longest.unwrap_or(NO_TIME));
            }
        }
        if let Some(profile) = &mut self.profile {
            reservations.iter().for_each(|reservation| profile.lift(reservation));
        }
    }

    /// Starts a job if it fits now and delays no reservation.
    pub fn start_if_clear(&mut self, waiting: &Waiting, site: &mut Site<C>) -> bool {
        let grant = match &self.profile {
            Some(profile) => profile
                .earliest(waiting.job, waiting.estimate, site.now + Duration(1), site)
                .map(|reservation| reservation.into_grant(site)),
            None => site.place(waiting.job),
        };
        grant.map(|grant| self.start(waiting, grant, site)).is_some()
    }
}
