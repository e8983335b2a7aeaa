//! Turns gaps between jobs into times of day, so that busy hours get more jobs at any load.

use jobtrace_model::Time;

const DAY: f64 = 86_400.0;

/// How much of a day's arrivals has come by the start of each equal part of it, in seconds of 86,400.
pub(super) struct Rhythm(Vec<f64>);

impl Rhythm {
    /// From the relative rates of the parts of a day, which begins at midnight.
    pub fn new(rates: &[f64]) -> Self {
        let (all, mut sum) = (rates.iter().sum::<f64>(), 0.0);
        let ends = rates.iter().map(|rate| {
            sum += rate;
            sum / all * DAY
        });
        Self([0.0].into_iter().chain(ends).collect())
    }

    fn part_length(&self) -> f64 {
        DAY / (self.0.len() - 1) as f64
    }

    /// The time by which `spent` seconds of gaps have passed.
    fn time(&self, spent: f64) -> f64 {
        let rest = spent % DAY;
        let part = (self.0.partition_point(|end| *end <= rest) - 1).min(self.0.len() - 2);
        let inside = (rest - self.0[part]) / (self.0[part + 1] - self.0[part]);
        spent - rest + (part as f64 + inside) * self.part_length()
    }

    /// The inverse of [`Rhythm::time`].
    fn spent(&self, time: f64) -> f64 {
        let parts = time % DAY / self.part_length();
        let part = (parts as usize).min(self.0.len() - 2);
        time - time % DAY + self.0[part] + (parts - part as f64) * (self.0[part + 1] - self.0[part])
    }

    /// Whole seconds from 0, with the gaps scaled so that the last is `span`, if that is given.
    pub fn submit_times(&self, gaps: &[f64], span: Option<f64>) -> impl Iterator<Item = Time> {
        let all: f64 = gaps[..gaps.len() - 1].iter().sum();
        let scale = span.filter(|_| all > 0.0).map_or(1.0, |span| self.spent(span) / all);
        gaps.iter().scan(0.0, move |sum, gap| {
            let before = std::mem::replace(sum, *sum + gap);
            Some(Time::seconds(self.time(before * scale).round() as i64))
        })
    }
}
