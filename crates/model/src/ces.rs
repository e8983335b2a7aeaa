//! Cluster Energy Saving, after Helios (Hu et al., SC 2021): how many nodes to keep awake, from the
//! series of busy nodes. Unlike the paper's, its forecast sees the past alone.

use std::str::FromStr;

use crate::{Duration, Error, Result};

/// The length of one step of the series, whose value is the most nodes that were busy in it.
pub const STEP: Duration = Duration::seconds(600);
const DAY: usize = (Duration::DAY.0 / STEP.0) as usize;
/// For so many first steps, the nodes awake just follow the busy ones.
const FIRST_STEPS: usize = 6;

/// When nodes sleep. Lengths are in steps, and the rest in nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The steps before this one that demand is compared with.
    pub past: usize,
    /// The steps of forecast that it is compared with.
    pub ahead: usize,
    /// The steps after a wake-up in which nothing goes to sleep.
    pub hold: usize,
    /// How far demand must have fallen below the past's mean.
    pub fallen: f64,
    /// How far it must lie above the forecast's mean.
    pub falling: f64,
    /// The fewest nodes that are worth putting to sleep.
    pub least: u32,
    /// The idle nodes that stay awake.
    pub buffer: u32,
}

const fn paper(steps: [usize; 3], fallen: f64, falling: f64, least: u32, buffer: u32) -> Settings {
    Settings { past: steps[0], ahead: steps[1], hold: steps[2], fallen, falling, least, buffer }
}

/// The settings that the paper gives each of its clusters; the first is the default.
const PRESETS: [(&str, Settings); 5] = [
    ("saturn", paper([6, 18, 12], 1.0, 1.0, 1, 5)),
    ("venus", paper([3, 18, 12], 0.5, 1.0, 2, 5)),
    ("earth", paper([6, 18, 12], 1.0, 1.0, 5, 5)),
    ("uranus", paper([3, 18, 12], 1.0, 1.0, 1, 7)),
    ("philly", paper([2, 30, 10], 0.1, 0.0, 1, 20)),
];

impl Default for Settings {
    fn default() -> Self {
        PRESETS[0].1
    }
}

/// The name of one of the paper's clusters, or `key=value`, or several of these: `philly buffer=10`.
impl FromStr for Settings {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut settings = Self::default();
        for word in text.to_ascii_lowercase().split([' ', ',', '+']).filter(|word| !word.is_empty()) {
            let Some((key, value)) = word.split_once('=') else {
                let preset = PRESETS.iter().find(|(name, _)| *name == word);
                settings =
                    preset.ok_or_else(|| Error::unknown("CES setting", word, PRESETS.map(|it| it.0)))?.1;
                continue;
            };
            let number = |least: f64, most: f64| {
                value.parse().ok().filter(|number| (least..=most).contains(number)).ok_or_else(|| {
                    Error::usage(format!("`{key}` cannot be {}", Error::quote(value)))
                        .hint(format!("write a number from {least} to {most}"))
                })
            };
            match key {
                "past" => settings.past = number(1.0, 1e3)? as usize,
                "ahead" => settings.ahead = number(1.0, (DAY / 2) as f64)? as usize,
                "hold" => settings.hold = number(0.0, 1e6)? as usize,
                "fallen" => settings.fallen = number(-1e7, 1e7)?,
                "falling" => settings.falling = number(-1e7, 1e7)?,
                "least" => settings.least = number(1.0, 1e7)? as u32,
                "buffer" => settings.buffer = number(0.0, 1e7)? as u32,
                _ => {
                    return Err(Error::unknown(
                        "CES setting",
                        key,
                        ["past", "ahead", "hold", "fallen", "falling", "least", "buffer"],
                    ));
                }
            }
        }
        Ok(settings)
    }
}

/// The busy nodes expected at the last step of `series` and at so many `steps` in all, up to a day's.
///
/// It is the present level, plus the change that followed this time of day on each of the last 28 days,
/// on average and shrunk towards none, plus a slow return to the mean of the last week.
pub fn forecast(series: &[u32], steps: usize) -> Vec<f64> {
    const DAYS: usize = 28;
    const SHRINKAGE: usize = 7;
    const RETURN: f64 = 0.003;
    let Some(now) = series.len().checked_sub(1) else { return vec![0.0; steps] };
    let (level, days) = (f64::from(series[now]), (now / DAY).min(DAYS));
    let week = &series[now.saturating_sub(7 * DAY)..];
    let mean = week.iter().map(|busy| u64::from(*busy)).sum::<u64>() as f64 / week.len() as f64;
    let mut kept = 1.0;
    let at = |ahead: usize| {
        let change =
            |day| f64::from(series[now - day * DAY + ahead.min(DAY)]) - f64::from(series[now - day * DAY]);
        let daily = (1..=days).map(change).sum::<f64>() / (days + SHRINKAGE) as f64;
        let expected = level + daily + (mean - level) * (1.0 - kept);
        kept *= 1.0 - RETURN;
        expected.floor().max(0.0)
    };
    (0..steps).map(at).collect()
}

/// Decides, step by step, how many nodes are awake.
#[derive(Clone, Debug)]
pub struct Controller {
    settings: Settings,
    steps: usize,
    awake: u32,
    /// The first step in which nodes may go to sleep.
    free_from: usize,
}

impl Controller {
    /// One that has taken no step.
    pub fn new(settings: Settings) -> Self {
        Self { settings, steps: 0, awake: 0, free_from: 0 }
    }

    /// The nodes awake, of `total`, after the last step of `series`. `forecast` gives so many steps from
    /// that one on, and is only asked when the answer depends on it.
    pub fn step(&mut self, series: &[u32], total: u32, forecast: impl FnOnce(usize) -> Vec<f64>) -> u32 {
        let Settings { past, ahead, hold, fallen, falling, least, buffer } = self.settings;
        let Some((&busy, before)) = series.split_last() else { return total };
        let (wanted, level) = (busy.saturating_add(buffer).min(total), f64::from(busy));
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        if self.steps < FIRST_STEPS {
            self.awake = wanted;
        } else if busy > self.awake {
            (self.awake, self.free_from) = (wanted, self.steps + hold);
        } else if self.steps >= self.free_from && self.awake >= wanted.saturating_add(least) {
            let recent: Vec<f64> = before.iter().rev().take(past).map(|busy| f64::from(*busy)).collect();
            if mean(&recent) - level >= fallen {
                let expected = forecast(2 * ahead);
                let soon = mean(&expected[..ahead.min(expected.len())]);
                if level - soon >= falling && soon >= mean(&expected) {
                    self.awake = wanted;
                }
            }
        }
        self.steps += 1;
        self.awake.min(total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_wake_at_once_and_sleep_when_demand_has_fallen_and_will() {
        let series = [10, 10, 10, 10, 10, 10, 11, 13, 8, 7, 7, 5];
        let awake = |expected: f64| {
            let mut controller = Controller::new("past=1 hold=2 buffer=2".parse().unwrap());
            let steps = (1..=series.len())
                .map(|end| controller.step(&series[..end], 14, |steps| vec![expected; steps]));
            steps.skip(5).collect::<Vec<_>>()
        };
        assert_eq!(awake(0.0), [12, 12, 14, 14, 9, 9, 7]);
        assert_eq!(awake(20.0), [12, 12, 14, 14, 14, 14, 14]);
    }

    #[test]
    fn the_forecast_learns_the_daily_cycle() {
        let series: Vec<u32> =
            (0..28 * DAY + 71).map(|step| if step % DAY < 72 { 100 } else { 50 }).collect();
        assert_eq!(forecast(&series, 3), [100.0, 99.0, 59.0]);
    }
}
