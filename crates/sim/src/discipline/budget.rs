//! Preemption with no head, as in Tiresias and Helios: running and waiting jobs are taken together in
//! order, and each that fits in what is left of the whole cluster is chosen. Running jobs that are
//! not chosen give way, and then the chosen waiting jobs are placed.

use jobtrace_model::Duration;

use super::{
    Discipline,
    lines::Lines,
    preemption::{Keyed, Preemptible, Preemption, running_rank},
    waitlist::By,
};
use crate::{
    RunId, Site,
    cluster::{Amount, Cluster},
    policy::Victims,
    queue::{NO_TIME, Rank, Sieve, Waiting},
};

impl<C: Cluster> Lines<C> {
    pub fn share_budget(&mut self, site: &mut Site<C>) {
        let (chosen, victims) = self.choose(site);
        if site.policy.victims == Victims::All || victims.is_empty() {
            let preempted: Vec<_> = victims.into_iter().map(|id| self.preempt(id, site)).collect();
            for waiting in chosen {
                match (self.failures.longest(waiting.request) > NO_TIME).then(|| site.place(waiting.job)) {
                    Some(Some(grant)) => self.start(&waiting, grant, site),
                    Some(None) => self.failures.add(waiting.request, NO_TIME),
                    None => {}
                }
            }
            return preempted.into_iter().for_each(|job| self.arrive(job, site));
        }
        victims.iter().for_each(|id| site.cluster.release(&site.shared.ledger.run(*id).grant));
        let place =
            |waiting: Waiting| Some((waiting, site.place(waiting.job).inspect(|it| site.cluster.take(it))?));
        let placed: Vec<_> = chosen.into_iter().filter_map(place).collect();
        placed.iter().for_each(|(_, grant)| site.cluster.release(grant));
        victims.iter().for_each(|id| site.cluster.take(&site.shared.ledger.run(*id).grant));
        self.displace(victims, placed, site);
    }

    /// The waiting jobs that are chosen and the running jobs that are not, each in order.
    ///
    /// The budget at a place in the order is the slack plus what the runs after that place hold, so
    /// the runs are visited from the last, and only as far as the chosen jobs reach into them.
    fn choose(&mut self, site: &Site<C>) -> (Vec<Waiting>, Vec<RunId>) {
        let (mut chosen, mut victims) = (Vec::new(), Vec::new());
        let Some(Preemption { runs: Preemptible::ByRank(runs), .. }) = &self.preemption else {
            return (chosen, victims);
        };
        let total = |request| site.cluster.total(site.need(request));
        // The last runs, from the very last. `budget` is the slack plus what they hold.
        let (mut tail, mut budget) = (Vec::<(Keyed, C::Amount)>::with_capacity(64), site.cluster.free());
        // Once the tail has every run after the present place, `budget` is exact and not a lower bound.
        let (mut exact, mut after, mut earlier) = (false, Rank::START, &[][..]);
        loop {
            let most = if exact { budget } else { C::Amount::ALL };
            let fits = |request| if total(request).within(most) { Duration::UNLIMITED } else { NO_TIME };
            let next = self.waitlist.queue_mut(By::Main).next(after, &Sieve::within(most), fits);
            let rank = next.map_or(Rank::END, |next| running_rank(&next, site));
            while let Some((Keyed(_, id), held)) = tail.pop_if(|(run, _)| run.0 < rank) {
                exact = true;
                if held.within(budget) { budget = budget.minus(held) } else { victims.push(id) }
            }
            let Some(waiting) = next else { return (chosen, victims) };
            while !exact && !total(waiting.request).within(budget) {
                if earlier.is_empty() {
                    earlier = runs.before(tail.last().map_or(Rank::END, |(run, _)| run.0));
                }
                match earlier.split_last().filter(|(run, _): &(&Keyed, _)| run.0 > rank) {
                    Some((run, rest)) => {
                        earlier = rest;
                        let held = total(site.ledger().run(run.1).request);
                        budget = budget.plus(held);
                        tail.push((*run, held));
                    }
                    None => exact = true,
                }
            }
            if total(waiting.request).within(budget) {
                budget = budget.minus(total(waiting.request));
                chosen.push(waiting);
            }
            after = waiting.rank();
        }
    }
}
