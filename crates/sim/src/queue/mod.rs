//! The waiting jobs, in order. Most leave soon, and are only ever in a short list. Those that stay
//! are indexed by request, so that a pass costs about what it starts.

mod index;
mod list;
pub(crate) mod sorted;

use std::{cmp::Ordering, sync::Arc};

use jobtrace_model::Duration;

use crate::{JobId, RequestId, cluster::Amount};
use index::Index;
use list::List;

/// A place in an order: the lowest score first, and ties by arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rank(pub i64, pub JobId);

impl Rank {
    /// Before every job; no order gives this score.
    pub const START: Self = Self(i64::MIN, JobId(0));
    pub const END: Self = Self(i64::MAX, JobId(u32::MAX));

    #[inline]
    pub fn just_before(self) -> Self {
        Self(self.0 - i64::from(self.1.0 == 0), JobId(self.1.0.wrapping_sub(1)))
    }

    /// One number compares without a branch, where a pair would not.
    #[inline]
    fn number(self) -> i128 {
        i128::from(self.0) << 64 | i128::from(self.1.0)
    }
}

impl Ord for Rank {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.number().cmp(&other.number())
    }
}

impl PartialOrd for Rank {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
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

#[inline]
fn earlier(left: Option<Waiting>, right: Option<Waiting>) -> Option<Waiting> {
    match (left, right) {
        (Some(left), Some(right)) if right.rank() < left.rank() => Some(right),
        _ => left.or(right),
    }
}

/// The requests of a domain, each with its key.
pub(crate) type Keys<A> = Arc<[(A, RequestId)]>;

#[derive(Debug)]
pub(crate) struct Queue<A> {
    list: List<A>,
    /// Made when the list first grows long.
    index: Option<Box<Index<A>>>,
    /// The number of jobs in it, and the first of them.
    indexed: usize,
    first_indexed: Option<Waiting>,
    keys: Keys<A>,
    /// The length past which the list's jobs move to the index.
    long: usize,
}

impl<A: Amount> Queue<A> {
    /// Lists shorter than this are faster than the index. With several resources, more jobs pass a sieve
    /// in vain. Tests use the index at nearly every length.
    const LONG: usize = match A::RESOURCES {
        _ if cfg!(test) => 4,
        1 => 512,
        _ => 32,
    };

    /// An empty queue, which stays a list however long unless it `is_indexed`.
    pub fn new(keys: Keys<A>, is_indexed: bool) -> Self {
        let long = if is_indexed { Self::LONG } else { usize::MAX };
        Self { list: List::default(), index: None, indexed: 0, first_indexed: None, keys, long }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.list.len() + self.indexed
    }

    #[inline]
    pub fn insert(&mut self, waiting: Waiting, key: A) {
        if self.list.len() >= self.long {
            self.move_to_index();
        }
        self.list.insert(waiting, key);
    }

    #[inline(never)]
    fn move_to_index(&mut self) {
        let index = self.index.get_or_insert_with(|| Box::new(Index::new(&self.keys)));
        self.indexed += self.list.drain(self.long * 3 / 4).map(|waiting| index.insert(waiting)).count();
        self.first_indexed = index.first();
    }

    #[inline]
    pub fn remove(&mut self, waiting: &Waiting) {
        if !self.list.remove(waiting.rank()) {
            self.remove_indexed(waiting);
        }
    }

    #[inline(never)]
    fn remove_indexed(&mut self, waiting: &Waiting) {
        let index = self.index.as_mut().expect("the job is waiting");
        index.remove(waiting);
        self.indexed -= 1;
        if self.first_indexed.is_some_and(|first| first.job == waiting.job) {
            self.first_indexed = index.first();
        }
    }

    #[inline]
    pub fn first(&self) -> Option<Waiting> {
        if self.indexed == 0 { self.list.first() } else { earlier(self.first_indexed, self.list.first()) }
    }

    /// The first job past `after` that passes the sieve, and whose estimate is at most the `longest`
    /// for its request.
    #[inline]
    pub fn next(
        &mut self,
        after: Rank,
        sieve: &Sieve<A>,
        longest: impl Fn(RequestId) -> Duration,
    ) -> Option<Waiting> {
        if self.indexed > 0 && self.index.as_ref().is_some_and(|index| index.may_have(after, sieve)) {
            return self.next_of_both(after, sieve, &longest);
        }
        self.list.next(after, sieve, &longest)
    }

    #[inline(never)]
    fn next_of_both(
        &mut self,
        after: Rank,
        sieve: &Sieve<A>,
        longest: &impl Fn(RequestId) -> Duration,
    ) -> Option<Waiting> {
        let indexed = self.index.as_mut()?.next(after, sieve, longest);
        if indexed.is_some() && earlier(indexed, self.list.first()) == indexed {
            return indexed;
        }
        earlier(indexed, self.list.next(after, sieve, longest))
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
