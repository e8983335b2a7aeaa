//! A long queue: the jobs of each request in order, under a tree over the requests by size.

use jobtrace_model::Duration;
use rustc_hash::FxHashMap;

use super::{NO_TIME, Rank, Sieve, Waiting, sorted::Sorted};
use crate::{RequestId, cluster::Amount};

/// What holds for all the jobs under one branch.
#[derive(Clone, Copy, Debug)]
struct Summary<A> {
    /// The least of each resource among the keys of the requests, waiting or not.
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
    leaves: Vec<Sorted<Waiting>>,
    leaf_of: FxHashMap<RequestId, usize>,
}

impl<A: Amount> Index<A> {
    pub fn new(keys: &[(A, RequestId)]) -> Self {
        let mut keys = keys.to_vec();
        keys.sort_unstable();
        let width = keys.len().next_power_of_two();
        let mut tree =
            vec![Summary { key: A::ALL, first: Rank::END, leaf: 0, shortest: i64::MAX }; 2 * width];
        for (leaf, (key, _)) in keys.iter().enumerate() {
            (tree[width + leaf].key, tree[width + leaf].leaf) = (*key, leaf as u32);
        }
        (1..width).rev().for_each(|at| tree[at].key = tree[2 * at].key.meet(tree[2 * at + 1].key));
        let leaf_of = keys.iter().enumerate().map(|(leaf, (_, request))| (*request, leaf)).collect();
        Self { tree, leaves: vec![Sorted::default(); keys.len()], leaf_of }
    }

    pub fn insert(&mut self, waiting: Waiting) {
        let leaf = self.leaf_of[&waiting.request];
        self.leaves[leaf].insert(waiting);
        let mut at = self.tree.len() / 2 + leaf;
        while at > 0 && (waiting.rank() < self.tree[at].first || waiting.estimate.0 < self.tree[at].shortest)
        {
            let summary = &mut self.tree[at];
            summary.shortest = summary.shortest.min(waiting.estimate.0);
            if waiting.rank() < summary.first {
                (summary.first, summary.leaf) = (waiting.rank(), leaf as u32);
            }
            at /= 2;
        }
    }

    /// Takes a job out, and gives its key.
    pub fn remove(&mut self, waiting: &Waiting) -> A {
        let leaf = self.leaf_of[&waiting.request];
        let (jobs, mut at) = (&mut self.leaves[leaf], self.tree.len() / 2 + leaf);
        jobs.remove(waiting.rank()).expect("the job is waiting");
        let mut new = self.tree[at];
        let key = new.key;
        new.first = jobs.first().map_or(Rank::END, Waiting::rank);
        if new.shortest == waiting.estimate.0 {
            new.shortest = jobs.least();
        }
        while at > 0 && (new.first, new.shortest) != (self.tree[at].first, self.tree[at].shortest) {
            self.tree[at] = Summary { key: self.tree[at].key, ..new };
            let sibling = self.tree[at ^ 1];
            let shortest = new.shortest.min(sibling.shortest);
            new = Summary { shortest, ..if sibling.first < new.first { sibling } else { new } };
            at /= 2;
        }
        key
    }

    pub fn first(&self) -> Option<Waiting> {
        self.leaves.get(self.tree[1].leaf as usize)?.first().copied()
    }

    pub fn next(
        &self,
        after: Rank,
        sieve: &Sieve<A>,
        longest: &impl Fn(RequestId) -> Duration,
    ) -> Option<Waiting> {
        let (mut best, mut best_rank) = (None, Rank::END);
        let (mut stack, mut depth) = ([1_usize; 34], 1);
        while depth > 0 {
            depth -= 1;
            let at = stack[depth];
            let summary = &self.tree[at];
            let most = sieve.longest(summary.key);
            if (summary.first >= best_rank) | (summary.shortest > most.0) {
                continue;
            }
            if 2 * at < self.tree.len() {
                let earlier = 2 * at + usize::from(self.tree[2 * at + 1].first < self.tree[2 * at].first);
                (stack[depth], stack[depth + 1]) = (earlier ^ 1, earlier);
                depth += 2;
                continue;
            }
            let jobs = &self.leaves[summary.leaf as usize];
            let most = jobs.last().map_or(NO_TIME, |any| longest(any.request)).min(most);
            if summary.shortest <= most.0
                && let Some(found) = jobs.find(after, most.0).filter(|found| found.rank() < best_rank)
            {
                (best, best_rank) = (Some(*found), found.rank());
            }
        }
        best
    }
}
