//! Student's 95% interval for a mean.

use std::{f64::consts::FRAC_PI_2, sync::LazyLock};

/// The mean and variance of a stream of numbers, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moments {
    pub count: usize,
    mean: f64,
    squares: f64,
}

impl Moments {
    /// Adds a number, unless it is NaN, which is unknown.
    pub fn add(&mut self, value: f64) {
        if !value.is_nan() {
            self.count += 1;
            let step = value - self.mean;
            self.mean += step / self.count as f64;
            self.squares += step * (value - self.mean);
        }
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    pub fn varies(&self) -> bool {
        self.squares > 0.0
    }

    /// The interval for the mean over all seeds.
    pub fn interval(&self) -> Option<[f64; 2]> {
        self.around(1.0 / self.count as f64, self.count.saturating_sub(1))
    }

    /// The interval for the mean of the source of a log of `pieces`, of which each run held `drawn`.
    ///
    /// More seeds do not lessen the log's own error, whose variance the bootstrap gives. The variance
    /// rests on both the seeds and the pieces, and has fewer degrees of freedom than either.
    pub fn wide_interval(&self, [pieces, drawn]: [f64; 2]) -> Option<[f64; 2]> {
        let freedom = 1.0 / (1.0 / (self.count as f64 - 1.0) + 1.0 / (pieces - 1.0));
        self.around(1.0 / self.count as f64 + drawn / (pieces - 1.0), (freedom.round() as usize).max(1))
    }

    fn around(&self, share_of_variance: f64, freedom: usize) -> Option<[f64; 2]> {
        let variance = (self.count > 1).then(|| self.squares / (self.count - 1) as f64)?;
        let half = student(freedom) * (variance * share_of_variance).sqrt();
        Some([self.mean - half, self.mean + half])
    }
}

/// The 97.5th percentile of Student's t.
fn student(freedom: usize) -> f64 {
    static FEW: LazyLock<Vec<f64>> = LazyLock::new(|| (1..=200).map(by_bisection).collect());
    FEW.get(freedom - 1).copied().unwrap_or_else(|| {
        // Fisher's expansion about the normal percentile.
        let (z, n) = (1.959_963_984_540_054_f64, freedom as f64);
        let zz = z * z;
        z + z * (zz + 1.0) / (4.0 * n) + z * ((5.0 * zz + 16.0) * zz + 3.0) / (96.0 * n * n)
    })
}

/// With t = √n tan θ, the chance that |T| < t is a finite series in cos θ.
fn by_bisection(freedom: usize) -> f64 {
    let chance = |angle: f64| {
        let ((sin, cos), odd) = (libm::sincos(angle), freedom % 2);
        let (mut term, mut sum) = (if odd == 1 { cos } else { 1.0 }, 0.0);
        for power in (odd..freedom - 1).step_by(2) {
            sum += term;
            term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
        }
        if odd == 1 { (angle + sin * sum) / FRAC_PI_2 } else { sin * sum }
    };
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..52 {
        let middle = (low + high) / 2.0;
        if chance(middle) < 0.95 { low = middle } else { high = middle }
    }
    (freedom as f64).sqrt() * libm::tan(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_agree_with_the_printed_tables() {
        for (freedom, t) in [(1, 12.706205), (2, 4.302653), (3, 3.182446), (19, 2.093024), (1000, 1.962339)] {
            assert!((student(freedom) - t).abs() < 1e-6, "{freedom}: {}", student(freedom));
        }
        assert!((student(201) - by_bisection(201)).abs() < 1e-6);
    }

    #[test]
    fn an_interval_takes_two_known_values() {
        let mut moments = Moments::default();
        [1.0, f64::NAN].into_iter().for_each(|value| moments.add(value));
        assert_eq!((moments.mean(), moments.interval()), (Some(1.0), None));
        moments.add(3.0);
        assert!((moments.interval().unwrap()[1] - 14.706205).abs() < 1e-6);
    }
}
