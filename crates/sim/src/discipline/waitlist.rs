//! The waiting jobs in the policy's order, and in a second one if backfilling has its own.

use rustc_hash::FxHashMap;

use crate::{
    JobId, Layout, Order, Site,
    cluster::{Amount, Cluster},
    layout::Domain,
    order::Ranker,
    queue::{Keys, Queue, Rank, Waiting},
};

struct Ranked<A> {
    ranker: Ranker,
    queue: Queue<A>,
}

/// Which of the two orders.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum By {
    Main,
    Backfill,
}

pub(super) struct Waitlist<A> {
    main: Ranked<A>,
    backfill: Option<(Ranked<A>, Scores)>,
}

/// The scores of each job in both orders.
type Scores = FxHashMap<JobId, [i64; 2]>;

/// The keys of the requests that wait in `domain`.
pub(super) fn keys<C: Cluster>(layout: &Layout, domain: &Domain, cluster: &C) -> Keys<C::Amount> {
    let distinct = domain.requests.iter().filter(|request| layout.need(**request).like == **request);
    distinct.map(|request| (cluster.key(layout.need(*request)), *request)).collect()
}

impl<A: Amount> Ranked<A> {
    fn new(ranker: Ranker, keys: Keys<A>, searched: bool) -> Self {
        // An index is no help where the order changes, or where jobs just join at the back and leave at the front.
        let is_indexed = !ranker.order.changes() && (searched || ranker.order != Order::Arrival);
        Self { queue: Queue::new(keys, is_indexed), ranker }
    }

    #[inline(always)]
    fn add<C: Cluster<Amount = A>>(&mut self, job: JobId, site: &Site<C>) -> Waiting {
        let score = self.ranker.score(job, site, || self.queue.first());
        let need = site.need_of(job);
        let waiting = Waiting { score, job, request: need.like, estimate: site.estimate(job) };
        self.queue.insert(waiting, site.cluster.key(need));
        waiting
    }

    /// Takes out a job that joined with `score`, and gives the score that it has now.
    fn remove(&mut self, waiting: &Waiting, score: i64) -> i64 {
        let moved = self.ranker.order.changes().then(|| self.queue.find(waiting.job)).flatten();
        let waiting = moved.unwrap_or(Waiting { score, ..*waiting });
        self.queue.remove(&waiting);
        waiting.score
    }
}

impl<A: Amount> Waitlist<A> {
    /// It is `searched` if a pass may look past the first job.
    pub fn new(order: Ranker, backfill_order: Option<Ranker>, keys: Keys<A>, searched: bool) -> Self {
        let backfill =
            backfill_order.map(|ranker| (Ranked::new(ranker, keys.clone(), true), FxHashMap::default()));
        Self { main: Ranked::new(order, keys, searched), backfill }
    }

    #[inline]
    pub fn queue(&self, by: By) -> &Queue<A> {
        match &self.backfill {
            Some((backfill, _)) if by == By::Backfill => &backfill.queue,
            _ => &self.main.queue,
        }
    }

    #[inline]
    pub fn queue_mut(&mut self, by: By) -> &mut Queue<A> {
        match &mut self.backfill {
            Some((backfill, _)) if by == By::Backfill => &mut backfill.queue,
            _ => &mut self.main.queue,
        }
    }

    /// The main order.
    pub fn ranker(&self) -> &Ranker {
        &self.main.ranker
    }

    #[inline]
    pub fn has_two_orders(&self) -> bool {
        self.backfill.is_some()
    }

    /// Whether either order changes with time.
    pub fn changes(&self) -> bool {
        self.main.ranker.order.changes()
            || self.backfill.as_ref().is_some_and(|it| it.0.ranker.order.changes())
    }

    /// Adds a job, and gives its rank in the order of backfilling.
    #[inline]
    pub fn add<C: Cluster<Amount = A>>(&mut self, job: JobId, site: &Site<C>) -> Rank {
        let main = self.main.add(job, site);
        let Some((backfill, scores)) = &mut self.backfill else { return main.rank() };
        let second = backfill.add(job, site);
        scores.insert(job, [main.score, second.score]);
        second.rank()
    }

    /// Takes out a job as either order gave it, and gives its score in the main one.
    #[inline]
    pub fn remove(&mut self, waiting: &Waiting) -> i64 {
        let Some((backfill, scores)) = &mut self.backfill else {
            self.main.queue.remove(waiting);
            return waiting.score;
        };
        let [main, second] = scores.remove(&waiting.job).expect("the job is waiting");
        backfill.remove(waiting, second);
        self.main.remove(waiting, main)
    }

    /// Brings the orders that change with time up to date.
    pub fn rescore<C: Cluster>(&mut self, site: &Site<C>) {
        for Ranked { ranker, queue } in self.backfill.iter_mut().map(|it| &mut it.0).chain([&mut self.main]) {
            if ranker.order.changes() {
                queue.rescore(|waiting| ranker.by_formula(waiting.job, waiting.estimate, site));
            }
        }
    }
}
