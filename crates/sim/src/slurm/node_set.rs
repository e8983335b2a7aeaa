//! Sets of nodes, as bits.

use std::ops::Range;

use crate::cluster::bits::ones;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct NodeSet(pub Vec<u64>);

impl NodeSet {
    /// No nodes, out of `nodes`.
    pub fn none(nodes: usize) -> Self {
        Self(vec![0; nodes.div_ceil(64)])
    }

    /// These `members`, out of `nodes`.
    pub fn of(nodes: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self::none(nodes);
        members.into_iter().for_each(|node| set.put(node, true));
        set
    }

    #[inline]
    pub fn has(&self, node: usize) -> bool {
        self.0[node / 64] >> (node % 64) & 1 != 0
    }

    #[inline]
    pub fn put(&mut self, node: usize, present: bool) {
        let word = &mut self.0[node / 64];
        *word = *word & !(1 << (node % 64)) | u64::from(present) << (node % 64);
    }

    #[inline]
    pub fn insert(&mut self, node: u32) {
        self.0[node as usize / 64] |= 1 << (node % 64);
    }

    /// Its stretches of neighbors, which also break after every 64th node.
    #[inline]
    pub fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().enumerate().flat_map(|(at, &(mut word))| {
            std::iter::from_fn(move || {
                let first = (word != 0).then(|| word.trailing_zeros())?;
                let end = first + (word >> first).trailing_ones();
                word &= u64::MAX.checked_shl(end).unwrap_or(0);
                Some(at * 64 + first as usize..at * 64 + end as usize)
            })
        })
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(at, word)| ones(at, *word))
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Becomes `other`.
    #[inline]
    pub fn copy(&mut self, other: &Self) {
        if self.0.len() == other.0.len() {
            self.0.copy_from_slice(&other.0)
        } else {
            self.0.clone_from(&other.0)
        }
    }

    #[inline]
    pub fn keep(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours &= theirs);
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }

    #[inline]
    pub fn remove(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours &= !theirs);
    }

    /// Keeps the nodes that are `sure`, and those of the others that `keep` accepts.
    #[inline]
    pub fn retain_among(&mut self, sure: &Self, mut keep: impl FnMut(usize) -> bool) {
        for (at, (word, sure)) in self.0.iter_mut().zip(&sure.0).enumerate() {
            *word = ones(at, *word & !sure)
                .fold(*word & sure, |kept, it| kept | u64::from(keep(it)) << (it % 64));
        }
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |any, (ours, theirs)| any | ours & theirs) != 0
    }

    /// How many of its nodes `other` lacks.
    #[inline]
    pub fn len_without(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(ours, theirs)| (ours & !theirs).count_ones()).sum()
    }
}
