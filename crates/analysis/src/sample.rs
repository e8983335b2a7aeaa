//! Statistics of whole numbers. Sums are exact, so that the order of the rows changes no result.

/// The values at some ranks of a sample, found without sorting all of it.
pub(crate) struct Ranked<'a>(&'a [i64]);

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
pub(crate) fn place(count: usize, share: f64) -> (usize, f64) {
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

pub(crate) fn sum(sample: &[i64]) -> i128 {
    sample.iter().map(|value| i128::from(*value)).sum()
}

/// `sum / count` to the nearest whole number.
pub(crate) fn mean(sum: i128, count: usize) -> Option<i64> {
    (count > 0).then(|| (2 * sum + count as i128).div_euclid(2 * count as i128) as i64)
}

/// The standard deviation with n - 1 degrees of freedom, given the rounded mean.
pub(crate) fn deviation(sample: &[i64], mean: i64) -> Option<i64> {
    let squares = sample.iter().map(|value| u128::from(value.abs_diff(mean)).pow(2));
    let squares = squares.fold(0, u128::saturating_add);
    (sample.len() > 1).then(|| (squares as f64 / (sample.len() - 1) as f64).sqrt().round() as i64)
}

/// A sum of floats that is the same in any order: each counts to the nearest 2^-52 toward zero.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FloatSum {
    whole: i128,
    fraction: i128,
    count: usize,
}

impl FloatSum {
    const SCALE: f64 = (1_u64 << 52) as f64;

    #[inline]
    pub fn add(&mut self, value: f64) {
        let whole = value as i64;
        self.whole += i128::from(whole);
        self.fraction += i128::from(((value - whole as f64) * Self::SCALE) as i64);
        self.count += 1;
    }

    pub fn merge(&mut self, other: Self) {
        self.whole += other.whole;
        self.fraction += other.fraction;
        self.count += other.count;
    }

    pub fn total(&self) -> f64 {
        self.whole as f64 + self.fraction as f64 / Self::SCALE
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.total() / self.count as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_those_of_the_sorted_sample() {
        let mut sample: Vec<i64> = (0..1001).map(|at| at * 617 % 1001 * 10).collect();
        let shares = [0.0, 0.25, 0.5, 0.9505, 1.0];
        let ranked = Ranked::new(&mut sample, &shares, &[100]).unwrap();
        assert_eq!(shares.map(|share| ranked.quantile(share)), [0, 2500, 5000, 9505, 10_000]);
        assert_eq!(sum(&ranked.values()[..100]), 49_500);
    }

    #[test]
    fn the_deviation_is_that_of_a_sample() {
        assert_eq!(deviation(&[1000, 2000, 6000], 3000), Some(2646));
        assert_eq!(deviation(&[5], 5), None);
    }
}
