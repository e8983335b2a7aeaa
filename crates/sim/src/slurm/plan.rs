//! The nodes that a backfill cycle has reserved, in slices of time.

use super::{Second, node_set::NodeSet};

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// When each slice begins, and its place in `sets`. The first begins before any time.
    slices: Vec<(Second, usize)>,
    sets: Vec<NodeSet>,
}

impl Plan {
    /// Begins afresh, with `none` reserved.
    pub fn reset(&mut self, none: &NodeSet) {
        self.slices.clear();
        self.slices.push((Second::MIN, 0));
        self.sets.resize_with(self.sets.len().max(1), NodeSet::default);
        self.sets[0].copy(none);
    }

    pub fn len(&self) -> usize {
        self.slices.len()
    }

    /// The slice that `time` is in.
    #[inline]
    pub fn slice(&self, time: Second) -> usize {
        self.slices.partition_point(|(begin, _)| *begin <= time) - 1
    }

    #[inline]
    pub fn reserved(&self, slice: usize) -> &NodeSet {
        &self.sets[self.slices[slice].1]
    }

    /// The slice that begins at `time`, which is made if there is none.
    fn split(&mut self, time: Second) -> usize {
        let (slice, new) = (self.slice(time), self.slices.len());
        let (begin, old) = self.slices[slice];
        if begin == time {
            return slice;
        }
        self.sets.resize_with(self.sets.len().max(new + 1), NodeSet::default);
        let (used, spare) = self.sets.split_at_mut(new);
        spare[0].copy(&used[old]);
        self.slices.insert(slice + 1, (time, new));
        slice + 1
    }

    /// Reserves `nodes` from `begin` until `end`, or for ever.
    pub fn reserve(&mut self, nodes: &NodeSet, begin: Second, end: Option<Second>) {
        let first = self.split(begin);
        let last = end.map_or(self.len(), |end| self.split(end));
        self.slices[first..last].iter().for_each(|(_, set)| self.sets[*set].add(nodes));
    }

    /// Whether any of `nodes` is reserved at some time from `begin` until `end`.
    pub fn clashes(&self, nodes: &NodeSet, begin: Second, end: Second) -> bool {
        let slices = self.slices[self.slice(begin)..].iter().take_while(|(from, _)| *from < end);
        slices.into_iter().any(|(_, set)| self.sets[*set].overlaps(nodes))
    }

    /// The first time after the beginning of `slice` at which a node of `scope` is released, unless
    /// that is out of sight from `last`.
    #[inline]
    pub fn next_release(&self, scope: &NodeSet, slice: usize, last: Second) -> Option<Second> {
        for next in slice + 1..self.len() {
            let sets = self.reserved(next - 1).0.iter().zip(&self.reserved(next).0);
            if scope.0.iter().zip(sets).any(|(scope, (this, next))| scope & this & !next != 0) {
                return Some(self.slices[next].0);
            } else if self.slices[next - 1].0 > last {
                break;
            }
        }
        None
    }

    /// Takes out of `nodes` those that are reserved at some time from `slice` through `last`, and says
    /// whether `needed` are left. If not, it may stop early.
    #[inline]
    pub fn narrow(&self, nodes: &mut NodeSet, slice: usize, last: Second, needed: u32) -> bool {
        for (done, (_, set)) in self.slices[slice..].iter().take_while(|it| it.0 <= last).enumerate() {
            nodes.remove(&self.sets[*set]);
            if done % 4 == 0 && nodes.len() < needed {
                return false;
            }
        }
        nodes.len() >= needed
    }
}
