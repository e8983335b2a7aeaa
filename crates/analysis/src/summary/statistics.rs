//! The mean and percentiles of a sample.

use std::ops::Range;

use jobtrace_model::{Clock, Duration};

use crate::{
    Grouping, parallel,
    sample::{self, FloatSum, Ranked},
};

/// The mean and tail of a sample. Percentiles interpolate as numpy's do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// The 90th percentile.
    pub p90: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The largest value.
    pub max: f64,
}

impl Statistics {
    /// The statistics of some numbers; `None` if there are none.
    pub fn of(sample: &[f64]) -> Option<Self> {
        Sample::of(sample.len(), &Grouping::whole(&Clock::default()), |row| Some(sample[row])).statistics
    }

    /// Each figure with its name.
    pub fn named(&self) -> [(&'static str, f64); 6] {
        let Self { mean, p50, p90, p95, p99, max } = *self;
        [("mean", mean), ("p50", p50), ("p90", p90), ("p95", p95), ("p99", p99), ("max", max)]
    }
}

/// The mean from `begin` to `end` of a step function, whose every value holds until the next point.
pub fn time_mean(steps: &[(f64, f64)], [begin, end]: [f64; 2]) -> Option<f64> {
    let areas = steps.windows(2).map(|pair| pair[0].1 * (pair[1].0.min(end) - pair[0].0.max(begin)).max(0.0));
    (begin < end && !steps.is_empty()).then(|| areas.sum::<f64>() / (end - begin))
}

/// A number whose order is that of a whole number.
pub(super) trait Value: Copy {
    /// How many of what is summed make one as users see it.
    const SCALE: f64;
    fn key(self) -> i64;
    /// The number of a key, in the units that are summed.
    fn of_key(key: i64) -> f64;
    fn add_to(self, sum: &mut FloatSum);
}

impl Value for Duration {
    const SCALE: f64 = Duration::SECOND.0 as f64;
    #[inline]
    fn key(self) -> i64 {
        self.0
    }
    fn of_key(key: i64) -> f64 {
        key as f64
    }
    #[inline]
    fn add_to(self, sum: &mut FloatSum) {
        sum.add_whole(self.0);
    }
}

impl Value for f64 {
    const SCALE: f64 = 1.0;
    #[inline]
    fn key(self) -> i64 {
        sample::float_order(self.to_bits() as i64)
    }
    fn of_key(key: i64) -> f64 {
        f64::from_bits(sample::float_order(key) as u64)
    }
    #[inline]
    fn add_to(self, sum: &mut FloatSum) {
        sum.add(self);
    }
}

/// What one pass over a column finds.
pub(super) struct Sample {
    pub statistics: Option<Statistics>,
    /// The mean of each user who has a name and a value.
    pub means_of_users: Vec<f64>,
}

/// The rows that are looked at to guess where the percentiles lie.
const PROBES: usize = 1 << 13;

/// The rows that are handled at a time.
const BLOCK: usize = 512;

impl Sample {
    /// Percentiles are exact, but only the values near them are kept: a few probes say where that is,
    /// and if they mislead, a second pass keeps all.
    pub fn of<T: Value>(rows: usize, users: &Grouping, value: impl Fn(usize) -> Option<T> + Sync) -> Self {
        let probe = |at: usize| value((at as u64 * 2_654_435_761 % rows as u64) as usize).map(T::key);
        let mut probes: Vec<i64> =
            (0..if rows > 8 * PROBES { PROBES } else { 0 }).filter_map(probe).collect();
        const SHARES: [f64; 3] = [0.475, 0.525, 0.885];
        let guess = Ranked::new(&mut probes, &SHARES, &[]).map(|it| SHARES.map(|share| it.around(share).0));
        let near = guess
            .and_then(|[low, high, tail]| Self::within(rows, users, &value, [(low, high), (tail, i64::MAX)]));
        let all = || Self::within(rows, users, &value, [(i64::MIN, i64::MAX), (i64::MAX, i64::MAX)]);
        near.or_else(all).expect("every percentile is among all values")
    }

    /// `None` if a percentile lies outside `bounds`.
    fn within<T: Value>(
        rows: usize,
        users: &Grouping,
        value: &(impl Fn(usize) -> Option<T> + Sync),
        bounds: [(i64, i64); 2],
    ) -> Option<Self> {
        let pass = |rows: Range<usize>| {
            let (mut sums, [mut middle, mut tail]) =
                (vec![FloatSum::default(); users.len()], bounds.map(Band::new));
            let mut keys = [0; BLOCK];
            for first in rows.clone().step_by(BLOCK) {
                let (mut known, mut sum) = (0, FloatSum::default());
                for row in first..rows.end.min(first + BLOCK) {
                    let Some(value) = value(row) else { continue };
                    if sums.len() == 1 {
                        value.add_to(&mut sum)
                    } else {
                        value.add_to(&mut sums[users.group(row)])
                    }
                    keys[known % BLOCK] = value.key();
                    known += 1;
                }
                sums[0].merge(sum);
                middle.add(&keys[..known]);
                tail.add(&keys[..known]);
            }
            (sums, [middle, tail])
        };
        let (sums, mut bands) = parallel::fold(rows, users.len(), pass, |(mut sums, mut bands), more| {
            sums.iter_mut().zip(more.0).for_each(|(sum, more)| sum.merge(more));
            bands.iter_mut().zip(more.1).for_each(|(band, more)| band.merge(more));
            (sums, bands)
        });
        let mut all = FloatSum::default();
        sums.iter().for_each(|sum| all.merge(*sum));
        let named = |user: &usize| users.keys.columns().any(|(_, names)| names.is_known(*user));
        let means_of_users = (0..sums.len()).filter(named).filter_map(|user| sums[user].mean()).collect();
        let Some(mean) = all.mean() else { return Some(Self { statistics: None, means_of_users }) };

        let places = [0.5, 0.9, 0.95, 0.99, 1.0].map(|share| sample::place(all.count(), share));
        let ranks = places.map(|(below, part)| [below, below + usize::from(part > 0.0)]);
        bands.iter_mut().for_each(|band| band.settle(ranks.as_flattened()));
        let at = |rank| bands.iter().find_map(|band| band.get(rank)).map(T::of_key);
        let [p50, p90, p95, p99, max] = std::array::from_fn(|which| {
            let (low, high) = (at(ranks[which][0])?, at(ranks[which][1])?);
            Some((low + (high - low) * places[which].1) / T::SCALE)
        });
        let statistics =
            Statistics { mean: mean / T::SCALE, p50: p50?, p90: p90?, p95: p95?, p99: p99?, max: max? };
        Some(Self { statistics: Some(statistics), means_of_users })
    }
}

/// The values from `low` to `high`. Those equal to `low`, such as waits of 0, are only counted.
struct Band {
    low: i64,
    high: i64,
    below: usize,
    up_to_low: usize,
    kept: Vec<i64>,
}

impl Band {
    fn new((low, high): (i64, i64)) -> Self {
        Self { low, high, below: 0, up_to_low: 0, kept: Vec::new() }
    }

    /// Takes up to a block of keys. Where a key lies cannot be predicted, so nothing branches on it.
    fn add(&mut self, keys: &[i64]) {
        let (mut kept, mut count, mut below, mut up_to_low) = ([0; BLOCK], 0, 0, 0);
        for &key in keys {
            below += usize::from(key < self.low);
            up_to_low += usize::from(key <= self.low);
            kept[count % BLOCK] = key;
            count += usize::from((self.low < key) & (key <= self.high));
        }
        self.below += below;
        self.up_to_low += up_to_low;
        self.kept.extend_from_slice(&kept[..count]);
    }

    fn merge(&mut self, other: Self) {
        self.below += other.below;
        self.up_to_low += other.up_to_low;
        self.kept.extend(other.kept);
    }

    fn settle(&mut self, ranks: &[usize]) {
        let ranks: Vec<usize> = ranks.iter().filter_map(|rank| rank.checked_sub(self.up_to_low)).collect();
        Ranked::new(&mut self.kept, &[], &ranks);
    }

    /// The value of a settled rank among all values, if it is in this band.
    fn get(&self, rank: usize) -> Option<i64> {
        match rank.checked_sub(self.up_to_low) {
            Some(kept) => self.kept.get(kept).copied(),
            None => (rank >= self.below).then_some(self.low),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_interpolate_between_neighbors() {
        let Statistics { mean, p50, p90, max, .. } = Statistics::of(&[40.0, 10.0, 30.0, 0.0, 20.0]).unwrap();
        assert_eq!((mean, p50, p90, max), (20.0, 20.0, 36.0, 40.0));
        assert_eq!(Statistics::of(&[]), None);
    }

    #[test]
    fn large_samples_are_exact_with_ties_and_when_the_probes_mislead() {
        let rows = 100_001;
        let spread: Vec<f64> = (0..rows).map(|row| (row * 7919 % rows) as f64 - 500.0).collect();
        let tied = spread.iter().map(|value| value.max(70_000.0)).collect();
        let mut misleading = spread.clone();
        (0..PROBES).for_each(|at| misleading[at * 2_654_435_761 % rows] = 3.0);
        for mut sample in [spread, tied, misleading] {
            let Statistics { p50, p90, p95, p99, max, .. } = Statistics::of(&sample).unwrap();
            sample.sort_by(f64::total_cmp);
            assert_eq!(
                [p50, p90, p95, p99, max],
                [50_000, 90_000, 95_000, 99_000, 100_000].map(|at| sample[at])
            );
        }
    }
}
