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

    /// When a slice begins; `None` past the last.
    #[inline]
    pub fn begin(&self, slice: usize) -> Option<Second> {
        self.slices.get(slice).map(|(begin, _)| *begin)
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

    /// Takes out of `nodes` those that are reserved at some time from `begin` through `last`. Gives
    /// the first time after `begin` at which one of them is released, if that is in sight.
    #[inline]
    pub fn narrow(
        &self,
        scope: &NodeSet,
        nodes: &mut NodeSet,
        begin: Second,
        last: Second,
    ) -> Option<Second> {
        let mut later = None;
        nodes.copy(scope);
        for slice in self.slice(begin)..self.len() {
            let is_inside = self.slices[slice].0 <= last;
            if later.is_none() && slice + 1 < self.len() {
                let words = scope
                    .0
                    .iter()
                    .zip(&nodes.0)
                    .zip(self.reserved(slice).0.iter().zip(&self.reserved(slice + 1).0));
                let gained =
                    words.fold(0, |any, ((scope, left), (this, next))| any | scope & !next & !(left & !this));
                later = self.begin(slice + 1).filter(|_| gained != 0);
            }
            if !is_inside {
                break;
            }
            nodes.remove(self.reserved(slice));
        }
        later
    }
}
