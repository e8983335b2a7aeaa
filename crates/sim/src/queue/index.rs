//! A long queue: the jobs of each request in order, under a tree over the requests by size.

use jobtrace_model::Duration;
use rustc_hash::FxHashMap;

use super::{NO_TIME, Rank, Sieve, Waiting, sorted::Sorted};
use crate::{RequestId, cluster::Amount};

/// What holds for all the jobs under one branch.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Summary<A> {
    /// The least of each resource among their keys.
    key: A,
    first: Rank,
    /// The leaf that `first` is in.
    leaf: u32,
    shortest: i64,
}

#[derive(Debug)]
pub(super) struct Index<A> {
    /// The root is at 1, the children of `at` are at `2 * at` and the next, and the leaves come last.
    tree: Vec<Summary<A>>,
    leaves: Vec<(A, Sorted<Waiting>)>,
    leaf_of: FxHashMap<RequestId, usize>,
    /// No job is past this.
    last: Rank,
    /// No job with at most this estimate has less of any resource in its key, as the last search
    /// found. That settles most searches at once.
    floor: (Duration, A),
}

impl<A: Amount> Index<A> {
    pub fn new(keys: &[(A, RequestId)]) -> Self {
        let mut keys = keys.to_vec();
        keys.sort_unstable();
        let width = keys.len().next_power_of_two();
        let mut tree =
            vec![Summary { key: A::ALL, first: Rank::END, leaf: 0, shortest: i64::MAX }; 2 * width];
        (0..).zip(&mut tree[width..]).for_each(|(leaf, summary)| summary.leaf = leaf);
        let leaf_of = keys.iter().enumerate().map(|(leaf, (_, request))| (*request, leaf)).collect();
        let leaves = keys.iter().map(|(key, _)| (*key, Sorted::default())).collect();
        Self { tree, leaves, leaf_of, last: Rank::START, floor: (NO_TIME, A::ALL) }
    }

    pub fn insert(&mut self, waiting: Waiting) {
        let (leaf, rank) = (self.leaf_of[&waiting.request], waiting.rank());
        let (key, jobs) = &mut self.leaves[leaf];
        jobs.insert(waiting);
        self.last = self.last.max(rank);
        if waiting.estimate <= self.floor.0 {
            self.floor.1 = self.floor.1.meet(*key);
        }
        let mut at = self.tree.len() / 2 + leaf;
        while let Some(summary) = self.tree.get_mut(at).filter(|it| {
            (at > 0) & ((rank < it.first) | (waiting.estimate.0 < it.shortest) | !it.key.within(*key))
        }) {
            (summary.key, summary.shortest) =
                (summary.key.meet(*key), summary.shortest.min(waiting.estimate.0));
            if rank < summary.first {
                (summary.first, summary.leaf) = (rank, leaf as u32);
            }
            at /= 2;
        }
    }

    pub fn remove(&mut self, waiting: &Waiting) {
        let leaf = self.leaf_of[&waiting.request];
        let ((_, jobs), mut at) = (&mut self.leaves[leaf], self.tree.len() / 2 + leaf);
        jobs.remove(waiting.rank()).expect("the job is waiting");
        let mut new = self.tree[at];
        (new.first, new.key) = jobs.first().map_or((Rank::END, A::ALL), |first| (first.rank(), new.key));
        if new.shortest == waiting.estimate.0 {
            new.shortest = jobs.least();
        }
        while at > 0 && std::mem::replace(&mut self.tree[at], new) != new {
            let sibling = self.tree[at ^ 1];
            let (key, shortest) = (new.key.meet(sibling.key), new.shortest.min(sibling.shortest));
            new = Summary { key, shortest, ..if sibling.first < new.first { sibling } else { new } };
            at /= 2;
        }
    }

    /// Whether a search could find anything.
    #[inline]
    pub fn may_have(&self, after: Rank, sieve: &Sieve<A>) -> bool {
        let least = self.tree[1].key;
        let least_short = if sieve.window <= self.floor.0 { self.floor.1 } else { least };
        (after < self.last) & (least.within(sieve.any) | least_short.within(sieve.short))
    }

    pub fn first(&self) -> Option<Waiting> {
        self.leaves.get(self.tree[1].leaf as usize)?.1.first().copied()
    }

    pub fn next(
        &mut self,
        after: Rank,
        sieve: &Sieve<A>,
        longest: &impl Fn(RequestId) -> Duration,
    ) -> Option<Waiting> {
        let (mut best, mut best_rank, mut floor) = (None, Rank::END, A::ALL);
        let (mut stack, mut depth) = ([1_usize; 34], 1);
        while depth > 0 {
            depth -= 1;
            let at = stack[depth];
            let summary = &self.tree[at];
            let most = sieve.longest(summary.key);
            let is_promising = (summary.first < best_rank) & (summary.shortest <= most.0);
            if is_promising && 2 * at < self.tree.len() {
                let earlier = 2 * at + usize::from(self.tree[2 * at + 1].first < self.tree[2 * at].first);
                (stack[depth], stack[depth + 1]) = (earlier ^ 1, earlier);
                depth += 2;
                continue;
            }
            floor = floor.meet(if summary.shortest <= sieve.window.0 { summary.key } else { A::ALL });
            if !is_promising {
                continue;
            }
            let (_, jobs) = &self.leaves[summary.leaf as usize];
            let most = jobs.last().map_or(NO_TIME, |any| longest(any.request)).min(most);
            if summary.shortest <= most.0
                && let Some(found) = jobs.find(after, most.0).filter(|found| found.rank() < best_rank)
            {
                (best, best_rank) = (Some(*found), found.rank());
            }
        }
        if sieve.window > NO_TIME {
            self.floor = (sieve.window, floor);
        }
        best
    }
}
