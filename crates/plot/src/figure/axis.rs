//! An axis: what its numbers mean, and where on the page each one falls.

use jobtrace_model::{Clock, Column, Kind, Unit, human};

use super::ticks;

/// What the numbers on an axis stand for.
#[derive(Clone, Debug, PartialEq)]
pub enum Scale {
    /// Plain numbers.
    Number,
    /// Things counted, with ticks at whole numbers.
    Count,
    /// The sizes of jobs: counts, whose logarithmic ticks are powers of two.
    Size,
    /// Shares of 1, shown in percent.
    Share,
    /// Seconds, shown as `2h`.
    Duration,
    /// Seconds on this clock, shown as dates if it has them.
    Time(Clock),
    /// Numbered rows, each from its number to the next.
    Rows,
    /// Names, at 0, 1, 2 and so on. On a vertical axis the first is at the top.
    Names(Vec<String>),
    /// Just these ticks.
    Marked(Vec<(f64, String)>),
}

impl Scale {
    /// The scale that suits the cells of `column`.
    pub fn of(column: &Column, clock: &Clock) -> Self {
        match column.kind() {
            Kind::Numbers(Unit::Time) => Self::Time(clock.clone()),
            Kind::Numbers(Unit::Duration) => Self::Duration,
            Kind::Numbers(Unit::Milli | Unit::Bytes) => Self::Size,
            Kind::Numbers(_) => Self::Count,
            Kind::Floats | Kind::Text => Self::Number,
        }
    }

    /// A value as a person would write it.
    pub fn show(&self, value: f64) -> String {
        match self {
            Self::Share => human::percent(value),
            Self::Duration => jobtrace_model::Duration((value * 1e6).round() as i64).to_string(),
            _ => human::number(value),
        }
    }
}

/// One axis of a panel.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// What it measures, with the unit unless the ticks carry it.
    pub label: String,
    /// What its numbers stand for.
    pub scale: Scale,
    /// Whether it is logarithmic. Zero then has a place of its own, below the rest.
    pub log: bool,
    /// Its ends. Without them it holds all the marks.
    pub range: Option<[f64; 2]>,
    /// Whether it reaches to zero even where no mark does, unless it is logarithmic.
    pub from_zero: bool,
}

impl Axis {
    /// A linear axis that holds zero and all the marks.
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        let from_zero = !matches!(scale, Scale::Time(_) | Scale::Rows | Scale::Marked(_));
        Self { label: label.into(), scale, log: false, range: None, from_zero }
    }

    /// An axis of these names.
    pub fn names<S: Into<String>>(label: impl Into<String>, names: impl IntoIterator<Item = S>) -> Self {
        Self::new(label, Scale::Names(names.into_iter().map(Into::into).collect()))
    }

    /// The axis, logarithmic or not.
    pub fn log(self, log: bool) -> Self {
        Self { log, ..self }
    }

    /// The axis with these ends.
    pub fn between(self, low: f64, high: f64) -> Self {
        Self { range: Some([low, high]), ..self }
    }

    /// The axis, reaching no further than the marks need.
    pub fn tight(self) -> Self {
        Self { from_zero: false, ..self }
    }
}

/// The least, the least positive and the greatest of some finite numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    low: f64,
    positive: f64,
    high: f64,
}

impl Extent {
    pub const NONE: Self = Self { low: f64::INFINITY, positive: f64::INFINITY, high: f64::NEG_INFINITY };

    pub fn extend(&mut self, values: impl IntoIterator<Item = f64>) {
        for value in values.into_iter().filter(|value| value.is_finite()) {
            if value < self.low {
                self.low = value;
            }
            if value > self.high {
                self.high = value;
            }
            if value > 0.0 && value < self.positive {
                self.positive = value;
            }
        }
    }

    pub fn join(mut self, other: Self) -> Self {
        self.extend([other.low, other.positive, other.high]);
        self
    }
}

/// The share of a logarithmic axis that lies between zero and its least positive value.
const ZERO_GAP: f64 = 0.07;

/// An axis with its ends settled, and its place on the page.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ruler {
    pub low: f64,
    pub high: f64,
    pub log: bool,
    /// Whether a logarithmic axis has a place for zero.
    pub zero: bool,
    /// The positions of its low and high ends.
    pub ends: [f32; 2],
}

impl Ruler {
    pub fn new(axis: &Axis, mut extent: Extent) -> Self {
        let linear = |low: f64, high: f64| {
            let high = if high > low { high } else { low + (low.abs() * 1e-9).max(1.0) };
            Self { low, high, log: false, zero: false, ends: [0.0, 1.0] }
        };
        if let Scale::Names(names) = &axis.scale {
            return linear(-0.5, names.len() as f64 - 0.5);
        }
        if let Some([low, high]) = axis.range {
            extent = Extent { low, high, positive: if low > 0.0 { low } else { extent.positive } };
        }
        let Extent { low, positive, high } = extent;
        if low > high {
            return linear(0.0, 1.0);
        }
        if axis.log && positive <= high {
            let (least, most) = ticks::around(&axis.scale, positive, high);
            let high = if axis.range.is_some() && high > least { high } else { most };
            return Self { log: true, zero: low <= 0.0, ..linear(least, high) };
        }
        if axis.range.is_some() || matches!(axis.scale, Scale::Time(_) | Scale::Rows | Scale::Marked(_)) {
            return linear(low, high);
        }
        let (low, high) = if axis.from_zero { (low.min(0.0), high.max(0.0)) } else { (low, high) };
        let margin = if high > low { (high - low) * 0.04 } else { high.abs() * 0.1 };
        linear(if low == 0.0 { low } else { low - margin }, high + margin)
    }

    pub fn placed(self, low: f32, high: f32) -> Self {
        Self { ends: [low, high], ..self }
    }

    pub fn length(&self) -> f32 {
        (self.ends[1] - self.ends[0]).abs()
    }

    /// How far along the axis `value` lies: from 0 to 1, if it is on it.
    #[inline]
    pub fn share(&self, value: f64) -> f64 {
        if !self.log {
            return (value - self.low) / (self.high - self.low);
        }
        let share = (value / self.low).max(1.0).ln() / (self.high / self.low).ln();
        match (self.zero, value > 0.0) {
            (true, true) => ZERO_GAP + share * (1.0 - ZERO_GAP),
            _ => share,
        }
    }

    /// The position of `value`, or of the nearer end if it is off the axis.
    #[inline]
    pub fn place(&self, value: f64) -> f32 {
        self.ends[0] + (self.ends[1] - self.ends[0]) * self.share(value).clamp(0.0, 1.0) as f32
    }

    pub fn holds(&self, value: f64) -> bool {
        (-1e-9..=1.0 + 1e-9).contains(&self.share(value))
    }
}
