//! Preemption: running jobs keep a place in the policy's order, and give way to jobs before them.

use std::{cmp::Reverse, collections::BinaryHeap};

use jobtrace_model::{Duration, Time, job};

use super::{Discipline, horizon::Horizon, lines::Lines};
use crate::{
    JobId, Order, Policy, RunId, Site,
    cluster::Cluster,
    order::level,
    policy::Backfill,
    queue::{
        Rank, Waiting,
        sorted::{Item, Sorted},
    },
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Keyed(pub Rank, pub RunId);

impl Item for Keyed {
    type Key = Rank;

    #[inline]
    fn key(&self) -> Rank {
        self.0
    }
}

/// The runs that may be preempted, in the form that the discipline searches.
pub(super) enum Preemptible<C> {
    ByRank(Sorted<Keyed>),
    WorstFirst(Horizon<C, Reverse<Rank>>),
}

pub(super) struct Preemption<C> {
    pub runs: Preemptible<C>,
    /// The rank of each of them. Under `order=shortest` its score is its promised end, which unlike
    /// the time left does not change.
    ranks: Vec<Option<Rank>>,
    /// When a run that started at a given time drops to the next level of attained service.
    demotions: BinaryHeap<Reverse<(Time, RunId, JobId, Time)>>,
}

/// The rank of a waiting job among the running ones.
#[inline]
pub(super) fn running_rank<C: Cluster>(waiting: &Waiting, site: &Site<C>) -> Rank {
    let shift = if site.policy.order == Order::Shortest { site.now.0 } else { 0 };
    Rank(waiting.score.saturating_add(shift), waiting.job)
}

impl<C: Cluster> Preemption<C> {
    pub fn new(policy: &Policy, empty: &C) -> Self {
        let runs = match policy.backfill {
            Backfill::Skip => Preemptible::ByRank(Sorted::default()),
            _ => Preemptible::WorstFirst(Horizon::new(empty.clone())),
        };
        Self { runs, ranks: Vec::new(), demotions: BinaryHeap::new() }
    }

    pub fn started(&mut self, id: RunId, score: i64, site: &mut Site<C>) {
        let run = site.ledger().run(id);
        let (job, start) = (run.job, run.start);
        let may = site.workload.trace.jobs.values(job::PREEMPTIBLE).get(site.workload.job(job).row as usize);
        let rank = Rank(if site.policy.order == Order::Shortest { run.promised.0 } else { score }, job);
        self.ranks.resize(self.ranks.len().max(id.at() + 1), None);
        match &mut self.runs {
            _ if may == Some(false) => {
                if let Preemptible::WorstFirst(horizon) = &mut self.runs {
                    horizon.cluster.take(&run.grant);
                }
                return;
            }
            Preemptible::ByRank(runs) => runs.insert(Keyed(rank, id)),
            Preemptible::WorstFirst(horizon) => horizon.add(Reverse(rank), id, &run.grant),
        }
        self.ranks[id.at()] = Some(rank);
        if site.policy.order == Order::Attained {
            let before = site.attained(job);
            let (_, bound) = level(site.policy, site.need_of(job).size, before + (site.now - start));
            if bound < Duration::UNLIMITED {
                self.demotions.push(Reverse((start + (bound - before), id, job, start)));
                site.wake_at(start + (bound - before));
            }
        }
    }

    pub fn left(&mut self, id: RunId, grant: &C::Grant) {
        match (&mut self.runs, self.ranks[id.at()].take()) {
            (Preemptible::ByRank(runs), Some(rank)) => _ = runs.remove(rank),
            (Preemptible::ByRank(_), None) => {}
            (Preemptible::WorstFirst(horizon), Some(rank)) => horizon.remove(Reverse(rank), id, grant),
            (Preemptible::WorstFirst(horizon), None) => horizon.cluster.release(grant),
        }
    }

    /// Gives a run another place in the order.
    pub fn rescore(&mut self, id: RunId, score: i64, site: &mut Site<C>) {
        self.left(id, &site.ledger().run(id).grant);
        self.started(id, score, site);
    }

    pub fn capacity_changed(&mut self, site: &Site<C>) {
        if let Preemptible::WorstFirst(horizon) = &mut self.runs {
            horizon.reset(site);
        }
    }

    /// Drops the runs whose time has come to their next level, and says whether there were any.
    pub fn demote(&mut self, site: &mut Site<C>) -> bool {
        let mut any = false;
        while let Some(&Reverse((_, id, job, start))) = self.demotions.peek().filter(|it| it.0.0 <= site.now)
        {
            self.demotions.pop();
            let (score, _) =
                level(site.policy, site.need_of(job).size, site.attained(job) + (site.now - start));
            let is_current = site.ledger().is_running(id, job) && site.ledger().run(id).start == start;
            if is_current && self.ranks[id.at()] != Some(Rank(score, job)) {
                self.rescore(id, score, site);
                any = true;
            }
        }
        any
    }
}

impl<C: Cluster> Lines<C> {
    /// Preempts a run, and gives its job, which the caller puts back in the queue.
    pub fn preempt(&mut self, id: RunId, site: &mut Site<C>) -> JobId {
        let run = site.preempt(id);
        self.left(id, &run, site);
        run.job
    }

    /// Starts `jobs` on their grants, which are free once the `victims` are gone. A victim that can
    /// stay where it is does, the best first.
    pub fn displace(&mut self, mut victims: Vec<RunId>, jobs: Vec<(Waiting, C::Grant)>, site: &mut Site<C>) {
        let (cluster, ledger) = (&mut *site.cluster, &site.shared.ledger);
        victims.iter().for_each(|id| cluster.release(&ledger.run(*id).grant));
        jobs.iter().for_each(|(_, grant)| cluster.take(grant));
        victims.retain(|id| {
            let grant = &ledger.run(*id).grant;
            cluster.can_take(grant).then(|| cluster.take(grant)).is_none()
        });
        jobs.iter().for_each(|(_, grant)| cluster.release(grant));
        victims.iter().for_each(|id| cluster.take(&ledger.run(*id).grant));

        let preempted: Vec<JobId> = victims.into_iter().map(|id| self.preempt(id, site)).collect();
        jobs.into_iter().for_each(|(waiting, grant)| self.start(&waiting, grant, site));
        preempted.into_iter().for_each(|job| self.arrive(job, site));
    }

    /// While the head does not fit, makes room for it at the cost of runs with a worse score: the
    /// worst are set aside until it fits, and those that are then in its way are preempted.
    pub fn preempt_for_heads(&mut self, site: &mut Site<C>) {
        while let Some(head) = self.start_heads(site) {
            let Some(Preemption { runs: Preemptible::WorstFirst(horizon), .. }) = &mut self.preemption else {
                return;
            };
            let (need, ledger) = (site.need(head.request), site.ledger());
            let best_victim = Rank(running_rank(&head, site).0, JobId(u32::MAX));
            let room = horizon.make_room(need, Reverse(best_victim), ledger);
            let Some(grant) = room.and_then(|_| horizon.cluster.place(head.job, need, &C::Guard::default()))
            else {
                return;
            };
            let in_the_way = |(_, id): &(_, RunId)| C::overlap(&ledger.run(*id).grant, &grant);
            let mut victims: Vec<_> = horizon.freed.items().filter(in_the_way).collect();
            victims.sort_unstable_by_key(|(Reverse(rank), _)| *rank);
            self.displace(victims.into_iter().map(|(_, id)| id).collect(), vec![(head, grant)], site);
        }
    }
}
