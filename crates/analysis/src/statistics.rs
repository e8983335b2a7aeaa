//! The mean and percentiles of a sample.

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
    /// The statistics of `sample`, which is left in no set order; `None` if it is empty.
    pub fn of(sample: &mut [f64]) -> Option<Self> {
        let mean = sum(sample) / sample.len() as f64;
        let [p50, p90, p95, p99, max] = quantiles(sample, [0.5, 0.9, 0.95, 0.99, 1.0])?;
        Some(Self { mean, p50, p90, p95, p99, max })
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

/// Sums in halves, which keeps the rounding error small.
fn sum(sample: &[f64]) -> f64 {
    match sample.split_at(sample.len() / 2) {
        (low, high) if low.len() > 64 => sum(low) + sum(high),
        _ => sample.iter().sum(),
    }
}

/// The values at these ascending shares of the sample, without sorting all of it.
fn quantiles<const N: usize>(sample: &mut [f64], shares: [f64; N]) -> Option<[f64; N]> {
    let last = sample.len().checked_sub(1)?;
    let mut settled = 0;
    Some(shares.map(|share| {
        let place = share * last as f64;
        let below = place as usize;
        let (_, low, above) = sample[settled..].select_nth_unstable_by(below - settled, f64::total_cmp);
        settled = below;
        let high = above.iter().copied().reduce(f64::min).unwrap_or(*low);
        *low + (high - *low) * (place - below as f64)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_interpolate_between_neighbors() {
        let statistics = Statistics::of(&mut [40.0, 10.0, 30.0, 0.0, 20.0]).unwrap();
        assert_eq!(
            (statistics.mean, statistics.p50, statistics.p90, statistics.max),
            (20.0, 20.0, 36.0, 40.0)
        );
        assert_eq!(Statistics::of(&mut []), None);
    }
}
