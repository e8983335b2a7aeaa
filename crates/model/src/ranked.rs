//! Quantiles of whole numbers.

/// The values at some ranks of a sample, found without sorting all of it.
pub struct Ranked<'a>(&'a [i64]);

impl<'a> Ranked<'a> {
    /// Readies `sample` for the quantiles at `shares` and for sums between `ranks`; `None` if it is empty.
    pub fn new(sample: &'a mut [i64], shares: &[f64], ranks: &[usize]) -> Option<Self> {
        let last = sample.len().checked_sub(1)?;
        let places = shares.iter().map(|share| place(sample.len(), *share));
        let around = places.flat_map(|(below, part)| [below, below + usize::from(part > 0.0)]);
        let mut ranks: Vec<usize> = around.chain(ranks.iter().copied()).filter(|it| *it <= last).collect();
        ranks.sort_unstable();
        ranks.dedup();
        settle(sample, 0, &ranks);
        Some(Self(sample))
    }

    /// The two values around a quantile, and how far it lies from the first to the second.
    pub fn around(&self, share: f64) -> (i64, i64, f64) {
        let (below, part) = place(self.0.len(), share);
        (self.0[below], self.0[below + usize::from(part > 0.0)], part)
    }

    /// A quantile, interpolated as numpy does, to the nearest whole number.
    pub fn quantile(&self, share: f64) -> i64 {
        let (low, high, part) = self.around(share);
        low + (high.saturating_sub(low) as f64 * part).round() as i64
    }

    /// The values in no set order, but with each rank that was asked for in its place.
    pub fn values(&self) -> &'a [i64] {
        self.0
    }
}

/// The rank at or below a quantile of `count` values, and how far past it the quantile lies.
pub fn place(count: usize, share: f64) -> (usize, f64) {
    let place = share * (count - 1) as f64;
    (place as usize, place.fract())
}

/// Puts the values of these ascending `ranks` in their places; `sample` begins at rank `first`.
fn settle(sample: &mut [i64], first: usize, ranks: &[usize]) {
    if ranks.is_empty() {
        return;
    }
    if sample.len() <= 32 {
        return sample.sort_unstable();
    }
    // The rank nearest the middle halves the work; one at an edge then costs a single scan.
    let middle = (0..ranks.len()).min_by_key(|at| ranks[*at].abs_diff(first + sample.len() / 2)).unwrap_or(0);
    let (below, _, above) = sample.select_nth_unstable(ranks[middle] - first);
    settle(below, first, &ranks[..middle]);
    settle(above, ranks[middle] + 1, &ranks[middle + 1..]);
}
