//! The waiting jobs, in order. A short queue is a list; a long one is indexed by request, so that a
//! pass costs about what it starts.

mod index;
mod list;
pub(crate) mod sorted;

use std::sync::Arc;

use jobtrace_model::Duration;

use crate::{JobId, RequestId, cluster::Amount};
use index::Index;
use list::List;

/// A place in an order: the lowest score first, and ties by arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(pub i64, pub JobId);

impl Rank {
    /// Before every job; no order gives this score.
    pub const START: Self = Self(i64::MIN, JobId(0));
    pub const END: Self = Self(i64::MAX, JobId(u32::MAX));

    #[inline]
    pub fn just_before(self) -> Self {
        Self(self.0 - i64::from(self.1.0 == 0), JobId(self.1.0.wrapping_sub(1)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Waiting {
    pub score: i64,
    pub job: JobId,
    pub request: RequestId,
    /// How long its next run is expected to last.
    pub estimate: Duration,
}

impl Waiting {
    #[inline]
    pub fn rank(&self) -> Rank {
        Rank(self.score, self.job)
    }
}

impl sorted::Item for Waiting {
    type Key = Rank;

    #[inline]
    fn key(&self) -> Rank {
        self.rank()
    }

    #[inline]
    fn weight(&self) -> i64 {
        self.estimate.0
    }
}

/// Shorter than any estimate, so that it lets no job through.
pub(crate) const NO_TIME: Duration = Duration(0);

/// Which jobs are worth a try, by the key of their request and their estimate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sieve<A> {
    /// A key within this passes, whatever its estimate.
    pub any: A,
    /// A key within this passes if its estimate is at most `window`. It includes `any`.
    pub short: A,
    pub window: Duration,
}

impl<A: Amount> Sieve<A> {
    /// Passes every key within `room`.
    #[inline]
    pub fn within(room: A) -> Self {
        Self { any: room, short: room, window: NO_TIME }
    }

    /// The longest estimate that passes with `key`.
    #[inline]
    fn longest(&self, key: A) -> Duration {
        match (key.within(self.any), key.within(self.short)) {
            (true, _) => Duration::UNLIMITED,
            (_, true) => self.window,
            _ => NO_TIME,
        }
    }
}

/// The requests of a domain, each with its key.
pub(crate) type Keys<A> = Arc<[(A, RequestId)]>;

#[derive(Debug)]
pub(crate) struct Queue<A> {
    list: List<A>,
    /// Made when the queue first grows long. It holds the jobs while `indexed`.
    index: Option<Index<A>>,
    indexed: bool,
    keys: Keys<A>,
    /// The length past which it is indexed.
    long: usize,
    len: usize,
}

impl<A: Amount> Queue<A> {
    /// Lists shorter than this are faster than the index. Tests use the index at every length.
    const LONG: usize = if cfg!(test) { 4 } else { 512 };

    /// An empty queue. One whose order changes with time is never indexed.
    pub fn new(keys: Keys<A>, changing: bool) -> Self {
        let long = if changing { usize::MAX } else { Self::LONG };
        Self { list: List::default(), index: None, indexed: false, keys, long, len: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn index(&self) -> Option<&Index<A>> {
        self.index.as_ref().filter(|_| self.indexed)
    }

    #[inline]
    pub fn insert(&mut self, waiting: Waiting, key: A) {
        self.len += 1;
        if self.indexed || self.len > self.long {
            self.insert_indexed(waiting);
        } else {
            self.list.insert(waiting, key);
        }
    }

    fn insert_indexed(&mut self, waiting: Waiting) {
        let index = self.index.get_or_insert_with(|| Index::new(&self.keys));
        self.list.drain().chain([waiting]).for_each(|waiting| index.insert(waiting));
        self.indexed = true;
    }

    #[inline]
    pub fn remove(&mut self, waiting: &Waiting) {
        self.len -= 1;
        let Some(index) = self.index.as_mut().filter(|_| self.indexed) else {
            return self.list.remove(waiting.rank());
        };
        index.remove(waiting);
        if self.len <= self.long / 4 {
            while let Some(first) = index.first() {
                self.list.insert(first, index.remove(&first));
            }
            self.indexed = false;
        }
    }

    #[inline]
    pub fn first(&self) -> Option<Waiting> {
        self.index().map_or_else(|| self.list.first(), Index::first)
    }

    /// The first job past `after` that passes the sieve, and whose estimate is at most the `longest`
    /// for its request.
    #[inline]
    pub fn next(
        &self,
        after: Rank,
        sieve: &Sieve<A>,
        longest: impl Fn(RequestId) -> Duration,
    ) -> Option<Waiting> {
        match self.index() {
            Some(index) => index.next(after, sieve, &longest),
            None => self.list.next(after, sieve, longest),
        }
    }

    /// Gives every job a new score. The queue's order must be one that changes.
    pub fn rescore(&mut self, score: impl FnMut(&Waiting) -> i64) {
        self.list.rescore(score);
    }

    /// A job of a queue whose order changes.
    pub fn find(&self, job: JobId) -> Option<Waiting> {
        self.list.find(job)
    }
}
