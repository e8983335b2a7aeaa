//! Statistics of whole numbers. Sums are exact, so that the order of the rows changes no result.

pub(crate) use jobtrace_model::ranked::{Ranked, place};

/// Turns a float's bits into a whole number of the same order, and back.
#[inline]
pub(crate) fn float_order(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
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

    #[inline]
    pub fn add_whole(&mut self, value: i64) {
        self.whole += i128::from(value);
        self.count += 1;
    }

    pub fn count(&self) -> usize {
        self.count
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
