//! Passes over all rows, on all threads. What they add up is exact, so the split changes no result.

use std::ops::Range;

use rayon::prelude::*;

/// Runs `pass` over parts of the rows, and merges the results in order. Each part fills `cells`
/// accumulators of its own, so there are no more parts than repay them.
pub(crate) fn fold<S: Send>(
    rows: usize,
    cells: usize,
    pass: impl Fn(Range<usize>) -> S + Sync,
    merge: impl Fn(S, S) -> S + Sync + Send,
) -> S {
    let parts = (rows / cells.max(1 << 12)).clamp(1, rayon::current_num_threads());
    let part = |at: usize| pass(rows * at / parts..rows * (at + 1) / parts);
    (0..parts).into_par_iter().map(part).reduce_with(merge).expect("there is at least one part")
}

/// So many `cells` of accumulators, which `pass` fills from some rows and `add` sums.
pub(crate) fn tally<T: Clone + Default + Send>(
    rows: usize,
    cells: usize,
    pass: impl Fn(Range<usize>, &mut [T]) + Sync,
    add: impl Fn(&mut T, T) + Sync + Send,
) -> Vec<T> {
    let fill = |rows| {
        let mut sums = vec![T::default(); cells];
        pass(rows, &mut sums);
        sums
    };
    fold(rows, cells, fill, |mut sums, more| {
        sums.iter_mut().zip(more).for_each(|(sum, more)| add(sum, more));
        sums
    })
}

/// Adds `more` to `sums`, place by place.
#[inline]
pub(crate) fn add<T: std::ops::AddAssign, const N: usize>(sums: &mut [T; N], more: [T; N]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}
