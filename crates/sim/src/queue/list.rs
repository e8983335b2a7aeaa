//! A queue as a sorted list, which is searched sixteen jobs at a time.

use std::ops::Range;

use jobtrace_model::Duration;
use wide::i16x16;

use super::{Rank, Sieve, Waiting};
use crate::{JobId, RequestId, cluster::Amount};

const LANES: usize = 16;
/// The size of a job that has left, and of the padding: more than any rounded amount.
const GONE: i16 = i16::MAX;

/// The upper half of a float. Rounding keeps the order, so what passes a sieve also passes it rounded.
#[inline]
fn rounded(amount: i64) -> i16 {
    ((amount as f32).to_bits() >> 16) as i16
}

#[derive(Debug)]
pub(super) struct List<A> {
    /// The jobs from `front` on, each with the key of its request. One that leaves from the middle
    /// stays as a hole; the first and the last are never holes.
    entries: Vec<(A, Waiting)>,
    front: usize,
    len: usize,
    /// For each entry, each resource of its key and then its estimate, rounded. They are padded.
    lanes: [Vec<i16>; 4],
    /// Where the last search stopped, which is where the next step usually is.
    finger: usize,
}

impl<A> Default for List<A> {
    fn default() -> Self {
        Self { entries: Vec::new(), front: 0, len: 0, lanes: Default::default(), finger: 0 }
    }
}

impl<A: Amount> List<A> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn is_hole(&self, at: usize) -> bool {
        self.lanes[0][at] == GONE
    }

    /// The place of the first entry past `rank`.
    #[inline(never)]
    fn past(&self, rank: Rank) -> usize {
        self.front + self.entries[self.front..].partition_point(|(_, waiting)| waiting.rank() <= rank)
    }

    #[inline]
    fn round(&mut self, at: usize, key: A, estimate: Duration) {
        (0..A::RESOURCES).for_each(|resource| self.lanes[resource][at] = rounded(key.of(resource)));
        self.lanes[A::RESOURCES][at] = rounded(estimate.0);
    }

    #[inline]
    fn shift(&mut self, from: Range<usize>, to: usize) {
        self.entries.copy_within(from.clone(), to);
        self.lanes[..=A::RESOURCES].iter_mut().for_each(|lane| lane.copy_within(from.clone(), to));
    }

    #[inline]
    fn push(&mut self, entry: (A, Waiting)) {
        self.entries.push(entry);
        if self.lanes[0].len() < self.entries.len() + LANES {
            let padded = self.entries.capacity() + LANES;
            self.lanes[..=A::RESOURCES].iter_mut().for_each(|lane| lane.resize(padded, GONE));
        }
    }

    #[inline]
    pub fn insert(&mut self, waiting: Waiting, key: A) {
        if self.entries.len() > self.len + self.len / 2 + 2 * LANES {
            self.compact();
        }
        let at = if self.entries.last().is_none_or(|(_, last)| last.rank() < waiting.rank()) {
            self.push((key, waiting));
            self.entries.len() - 1
        } else {
            self.insert_within((key, waiting))
        };
        self.round(at, key, waiting.estimate);
        (self.len, self.finger) = (self.len + 1, at);
    }

    #[inline(never)]
    fn insert_within(&mut self, entry: (A, Waiting)) -> usize {
        let (mut at, end) = (self.past(entry.1.rank()), self.entries.len());
        if at > self.front && self.is_hole(at - 1) {
            at -= 1;
        } else if self.front > 0 && at - self.front <= end - at {
            self.shift(self.front..at, self.front - 1);
            (self.front, at) = (self.front - 1, at - 1);
        } else {
            self.push(entry);
            self.shift(at..end, at + 1);
        }
        self.entries[at] = entry;
        at
    }

    /// Takes out the job of this rank, and says whether it was here.
    #[inline]
    pub fn remove(&mut self, rank: Rank) -> bool {
        let holds =
            |at: usize| self.entries.get(at).is_some_and(|it| it.1.job == rank.1) && !self.is_hole(at);
        let at = match () {
            _ if holds(self.finger) => self.finger,
            _ if holds(self.front) => self.front,
            _ => self.past(rank).wrapping_sub(1),
        };
        if !holds(at) {
            return false;
        }
        self.lanes[0][at] = GONE;
        self.len -= 1;
        if self.len == 0 {
            self.entries.clear();
            self.front = 0;
        } else if at + 1 == self.entries.len() {
            self.entries
                .truncate(self.lanes[0][..at].iter().rposition(|it| *it != GONE).map_or(0, |it| it + 1));
        } else {
            while self.is_hole(self.front) {
                self.front += 1;
            }
        }
        true
    }

    /// Closes the holes.
    #[inline(never)]
    fn compact(&mut self) {
        let mut kept = 0;
        for at in self.front..self.entries.len() {
            let is_kept = !self.is_hole(at);
            self.entries[kept] = self.entries[at];
            self.lanes[..=A::RESOURCES].iter_mut().for_each(|lane| lane[kept] = lane[at]);
            kept += usize::from(is_kept);
        }
        self.lanes[0][kept..self.entries.len()].fill(GONE);
        self.entries.truncate(kept);
        self.front = 0;
    }

    /// Takes out the first `count` jobs.
    pub fn drain(&mut self, count: usize) -> impl Iterator<Item = Waiting> {
        (0..count).map_while(|_| self.first().inspect(|first| _ = self.remove(first.rank())))
    }

    #[inline]
    pub fn first(&self) -> Option<Waiting> {
        self.entries.get(self.front).map(|(_, waiting)| *waiting)
    }

    #[inline]
    pub fn next(
        &mut self,
        after: Rank,
        sieve: &Sieve<A>,
        longest: &impl Fn(RequestId) -> Duration,
    ) -> Option<Waiting> {
        let passes = |(key, waiting): &(A, Waiting)| {
            key.within(if waiting.estimate <= sieve.window { sieve.short } else { sieve.any })
                & (waiting.rank() > after)
                && waiting.estimate <= longest(waiting.request)
        };
        // A search may begin too early, since it looks at the rank of what it finds.
        let end = self.entries.len();
        let near = self.finger.min(end).checked_sub(1).unwrap_or(self.front);
        let mut at = match self.entries.get(near) {
            Some((_, waiting)) if near >= self.front && waiting.rank() <= after => near + 1,
            _ if self.entries.get(self.front)?.1.rank() >= after => self.front,
            _ => self.past(after),
        };
        let found = match &self.entries[at..] {
            [] => return None,
            [newcomer] => passes(newcomer).then_some(at)?,
            _ => 'search: loop {
                let (first, mut likely) = self.next_likely(at, sieve)?;
                while likely != 0 {
                    at = first + likely.trailing_zeros() as usize;
                    if passes(&self.entries[at]) {
                        break 'search at;
                    }
                    likely &= likely - 1;
                }
                at = end.min(first + LANES);
            },
        };
        self.finger = found;
        Some(self.entries[found].1)
    }

    /// The first sixteen entries from `at` on of which any passes the rounded sieve, with a bit for each that does.
    #[inline(always)]
    fn next_likely(&self, at: usize, sieve: &Sieve<A>) -> Option<(usize, u32)> {
        let count = (self.entries.len() - at).div_ceil(LANES);
        let chunks =
            |lane: usize| self.lanes[lane.min(A::RESOURCES)][at..at + count * LANES].as_chunks::<LANES>().0;
        let lanes = [chunks(0), chunks(1), chunks(2), chunks(3)];
        let bound = |amount: i64| i16x16::splat(rounded(amount));
        (0..count).find_map(|chunk| {
            let is_above =
                |lane: usize, most: i64| i16x16::from_array(lanes[lane][chunk]).simd_gt(bound(most));
            let exceeds = |room: A| {
                (1..A::RESOURCES).fold(is_above(0, room.of(0)), |any, it| any | is_above(it, room.of(it)))
            };
            let fails = exceeds(sieve.any) & (exceeds(sieve.short) | is_above(3, sieve.window.0));
            Some((at + chunk * LANES, fails.to_bitmask() ^ 0xffff)).filter(|(_, likely)| *likely != 0)
        })
    }

    pub fn rescore(&mut self, mut score: impl FnMut(&Waiting) -> i64) {
        if self.entries.len() > self.len {
            self.compact();
        }
        self.entries.iter_mut().for_each(|(_, waiting)| waiting.score = score(waiting));
        if let Some(unsorted) = self.entries.windows(2).position(|pair| pair[0].1.rank() > pair[1].1.rank()) {
            let least = self.entries[unsorted..].iter().map(|it| it.1.rank()).min();
            let from = self.entries[..unsorted].partition_point(|it| Some(it.1.rank()) < least);
            // The stable sort is the quick one on a list that is nearly in order.
            self.entries[from..].sort_by_key(|(_, waiting)| waiting.rank());
            for at in from..self.len {
                self.round(at, self.entries[at].0, self.entries[at].1.estimate);
            }
        }
    }

    pub fn find(&self, job: JobId) -> Option<Waiting> {
        let mut places = self.front..self.entries.len();
        places.find(|at| self.entries[*at].1.job == job && !self.is_hole(*at)).map(|at| self.entries[at].1)
    }
}
