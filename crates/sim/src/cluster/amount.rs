//! Totals of one or several resources.

use std::{array, fmt::Debug};

/// An amount of each resource that counts. Amounts are only partly ordered.
pub trait Amount: Copy + Debug + Ord + Send + Sync + 'static {
    /// Nothing.
    const ZERO: Self;
    /// More than any real amount.
    const ALL: Self;

    /// How many resources count, from one to three.
    const RESOURCES: usize;

    /// The amount of one of them.
    fn of(self, resource: usize) -> i64;
    /// Whether no resource is above that of `other`.
    fn within(self, other: Self) -> bool;
    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The difference.
    fn minus(self, other: Self) -> Self;
    /// The lesser of each resource.
    fn meet(self, other: Self) -> Self;
}

impl<const N: usize> Amount for [i64; N] {
    const ZERO: Self = [0; N];
    const ALL: Self = [i64::MAX; N];
    const RESOURCES: usize = N;

    #[inline]
    fn of(self, resource: usize) -> i64 {
        self[resource]
    }

    #[inline]
    fn within(self, other: Self) -> bool {
        (0..N).fold(true, |within, at| within & (self[at] <= other[at]))
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        array::from_fn(|at| self[at].wrapping_add(other[at]))
    }

    #[inline]
    fn minus(self, other: Self) -> Self {
        array::from_fn(|at| self[at].wrapping_sub(other[at]))
    }

    #[inline]
    fn meet(self, other: Self) -> Self {
        array::from_fn(|at| self[at].min(other[at]))
    }
}
