//! The nodes that a backfill cycle has reserved, in slices of time.

use std::ops::Range;

use super::{Second, node_set::NodeSet};

/// The nodes that a job may use, with a number that stands for them throughout a cycle.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a>(pub u32, pub &'a NodeSet);

/// What a slice is to the nodes of one scope.
#[derive(Clone, Copy, Debug)]
struct View {
    scope: u32,
    free: u32,
    /// Whether any of them is released as it begins.
    releases: bool,
}

#[derive(Clone, Copy, Debug)]
struct Slice {
    begin: Second,
    /// A place in [`Plan::sets`].
    set: u32,
    /// The one that was last asked for, while it holds.
    view: Option<View>,
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// The first begins before any time.
    slices: Vec<Slice>,
    sets: Vec<NodeSet>,
    /// The scope of the last [`Plan::narrow`].
    searched: u32,
}

impl Plan {
    /// Begins afresh, with `none` reserved.
    pub fn reset(&mut self, none: &NodeSet) {
        self.slices.clear();
        self.slices.push(Slice { begin: Second::MIN, set: 0, view: None });
        self.sets.resize_with(self.sets.len().max(1), NodeSet::default);
        self.sets[0].copy(none);
    }

    pub fn len(&self) -> usize {
        self.slices.len()
    }

    /// The slice that `time` is in.
    #[inline]
    pub fn slice(&self, time: Second) -> usize {
        self.slices.partition_point(|slice| slice.begin <= time) - 1
    }

    #[inline]
    pub fn begin(&self, slice: usize) -> Second {
        self.slices[slice].begin
    }

    #[inline]
    pub fn reserved(&self, slice: usize) -> &NodeSet {
        &self.sets[self.slices[slice].set as usize]
    }

    /// The slice that begins at `time`, which is made if there is none.
    fn split(&mut self, time: Second) -> usize {
        let (slice, new) = (self.slice(time), self.slices.len());
        let Slice { begin, set: old, .. } = self.slices[slice];
        if begin == time {
            return slice;
        }
        self.sets.resize_with(self.sets.len().max(new + 1), NodeSet::default);
        let (used, spare) = self.sets.split_at_mut(new);
        spare[0].copy(&used[old as usize]);
        self.slices.insert(slice + 1, Slice { begin: time, set: new as u32, view: None });
        slice + 1
    }

    /// Reserves `nodes` from `begin` until `end`, or for ever, in a plan that has not been searched yet.
    pub fn reserve(&mut self, nodes: &NodeSet, begin: Second, end: Option<Second>) -> Range<usize> {
        let first = self.split(begin);
        let last = end.map_or(self.len(), |end| self.split(end));
        self.slices[first..last].iter().for_each(|slice| self.sets[slice.set as usize].add(nodes));
        first..last
    }

    /// Reserves `nodes` of the scope that was last searched. They were found free, but `begin` and `end`
    /// are rounded, and so may reach into another reservation.
    pub fn reserve_free(&mut self, nodes: &NodeSet, begin: Second, end: Second) {
        let were_free = !self.clashes(nodes, begin, end);
        let (slices, count) = (self.reserve(nodes, begin, Some(end)), nodes.len());
        for slice in &mut self.slices[slices.clone()] {
            let view = slice.view.filter(|view| were_free && view.scope == self.searched);
            slice.view = view.map(|view| View { free: view.free - count, ..view });
        }
        // What is released changes only at the edges.
        (self.slices[slices.start].view, self.slices[slices.end].view) = (None, None);
    }

    /// Whether any of `nodes` is reserved at some time from `begin` until `end`.
    pub fn clashes(&self, nodes: &NodeSet, begin: Second, end: Second) -> bool {
        let mut slices = self.slices[self.slice(begin)..].iter().take_while(|slice| slice.begin < end);
        slices.any(|slice| self.sets[slice.set as usize].overlaps(nodes))
    }

    #[inline]
    fn view(&mut self, scope: Scope<'_>, slice: usize) -> View {
        match self.slices[slice].view {
            Some(view) if view.scope == scope.0 => view,
            _ => self.find_view(scope, slice),
        }
    }

    fn find_view(&mut self, Scope(scope, nodes): Scope<'_>, slice: usize) -> View {
        let (before, now) = (self.reserved(slice.saturating_sub(1)), self.reserved(slice));
        let words = nodes.0.iter().zip(&before.0).zip(&now.0);
        let released = words.fold(0, |any, ((nodes, before), now)| any | nodes & before & !now);
        let view = View { scope, free: nodes.len_without(now), releases: released != 0 };
        *self.slices[slice].view.insert(view)
    }

    /// The first slice after `slice` that releases a node of `scope`, unless it is out of sight from `last`.
    #[inline]
    pub fn next_release(&mut self, scope: Scope<'_>, slice: usize, last: Second) -> Option<usize> {
        for next in slice + 1..self.len() {
            if self.view(scope, next).releases {
                return Some(next);
            } else if self.begin(next - 1) > last {
                break;
            }
        }
        None
    }

    /// Sets `nodes` to those of `scope` that are free from `slice` through `last`. If they are fewer than
    /// `needed`, gives a slice, as late as is quickly found, from which on that is so.
    #[inline]
    pub fn narrow(
        &mut self,
        scope: Scope<'_>,
        nodes: &mut NodeSet,
        (slice, last): (usize, Second),
        needed: u32,
    ) -> Result<(), usize> {
        self.searched = scope.0;
        let end = slice + self.slices[slice..].iter().take_while(|it| it.begin <= last).count();
        if let Some(full) = (slice..end).rfind(|at| self.view(scope, *at).free < needed) {
            return Err(full);
        }
        nodes.copy(scope.1);
        for at in (slice..end).rev() {
            nodes.remove(self.reserved(at));
            if at + 1 < end && (at - slice) % 4 == 0 && nodes.len() < needed {
                return Err(at);
            }
        }
        Ok(())
    }
}
