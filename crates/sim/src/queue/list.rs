//! A queue as a sorted list.

use jobtrace_model::Duration;

use super::{Rank, Sieve, Waiting};
use crate::{JobId, RequestId, cluster::Amount};

#[derive(Debug)]
pub(super) struct List<A> {
    /// The jobs from `front` on, each with the key of its request.
    entries: Vec<(A, Waiting)>,
    front: usize,
}

impl<A> Default for List<A> {
    fn default() -> Self {
        Self { entries: Vec::new(), front: 0 }
    }
}

impl<A: Amount> List<A> {
    #[inline]
    fn jobs(&self) -> &[(A, Waiting)] {
        &self.entries[self.front..]
    }

    /// How many jobs stand before or at `rank`.
    #[inline]
    fn up_to(&self, rank: Rank) -> usize {
        match self.jobs() {
            [(_, first), ..] if rank <= first.rank() => usize::from(rank == first.rank()),
            [.., (_, last)] if last.rank() <= rank => self.jobs().len(),
            jobs => jobs.partition_point(|(_, waiting)| waiting.rank() <= rank),
        }
    }

    #[inline]
    pub fn insert(&mut self, waiting: Waiting, key: A) {
        if self.front > 64 + self.jobs().len() {
            self.entries.drain(..std::mem::take(&mut self.front));
        }
        self.entries.insert(self.front + self.up_to(waiting.rank()), (key, waiting));
    }

    #[inline]
    pub fn remove(&mut self, rank: Rank) {
        let at = self.up_to(rank) - 1;
        debug_assert_eq!(self.jobs()[at].1.rank(), rank);
        if at <= self.jobs().len() / 2 {
            self.entries.copy_within(self.front..self.front + at, self.front + 1);
            self.front += 1;
        } else {
            self.entries.remove(self.front + at);
        }
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Waiting> {
        self.entries.drain(..).skip(std::mem::take(&mut self.front)).map(|(_, waiting)| waiting)
    }

    #[inline]
    pub fn first(&self) -> Option<Waiting> {
        self.jobs().first().map(|(_, waiting)| *waiting)
    }

    #[inline]
    pub fn next(
        &self,
        after: Rank,
        sieve: &Sieve<A>,
        longest: impl Fn(RequestId) -> Duration,
    ) -> Option<Waiting> {
        // With no short circuit this is one branch, and one that is rarely taken.
        let passes = |(key, waiting): &&(A, Waiting)| {
            key.within(if waiting.estimate <= sieve.window { sieve.short } else { sieve.any })
        };
        let mut passing = self.jobs()[self.up_to(after)..].iter().filter(passes).map(|(_, waiting)| waiting);
        passing.find(|waiting| waiting.estimate <= longest(waiting.request)).copied()
    }

    pub fn rescore(&mut self, mut score: impl FnMut(&Waiting) -> i64) {
        let jobs = &mut self.entries[self.front..];
        jobs.iter_mut().for_each(|(_, waiting)| waiting.score = score(waiting));
        // The stable sort is the quick one on a list that is nearly in order.
        jobs.sort_by_key(|(_, waiting)| waiting.rank());
    }

    pub fn find(&self, job: JobId) -> Option<Waiting> {
        self.jobs().iter().map(|(_, waiting)| *waiting).find(|waiting| waiting.job == job)
    }
}
