//! Round values along an axis, as many as can be labeled without touching.

use jobtrace_model::human;

use super::{Axis, Scale, axis::Ruler, dates};
use crate::render::font::Font;

pub(super) const MINUTE: f64 = 60.0;
pub(super) const HOUR: f64 = 3600.0;
pub(super) const DAY: f64 = 86_400.0;
const YEAR: f64 = 365.0 * DAY;

/// Steps of time that people count in, from a second to half a day.
pub(super) const CLOCK_STEPS: [f64; 17] = [
    1.0,
    2.0,
    5.0,
    10.0,
    15.0,
    30.0,
    MINUTE,
    2.0 * MINUTE,
    5.0 * MINUTE,
    10.0 * MINUTE,
    15.0 * MINUTE,
    30.0 * MINUTE,
    HOUR,
    2.0 * HOUR,
    3.0 * HOUR,
    6.0 * HOUR,
    12.0 * HOUR,
];
/// The ticks of a logarithmic axis of durations.
const DURATIONS: [f64; 18] = [
    1e-6,
    1e-5,
    1e-4,
    1e-3,
    0.01,
    0.1,
    1.0,
    10.0,
    MINUTE,
    10.0 * MINUTE,
    HOUR,
    6.0 * HOUR,
    DAY,
    7.0 * DAY,
    30.0 * DAY,
    YEAR,
    10.0 * YEAR,
    100.0 * YEAR,
];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tick {
    pub value: f64,
    pub text: String,
    /// A second line, such as the date under a time of day.
    pub below: String,
}

impl Tick {
    pub fn new(value: f64, text: impl Into<String>) -> Self {
        Self { value, text: text.into(), below: String::new() }
    }

    pub fn width(&self) -> f32 {
        Font::TICK.width(&self.text).max(Font::TICK.width(&self.below))
    }
}

/// The ticks of an axis that lies across the page or, if `upright`, up it.
pub(super) fn choose(axis: &Axis, ruler: &Ruler, upright: bool) -> Vec<Tick> {
    let apart = |ticks: &[Tick], gap: f32| {
        ticks.windows(2).all(|pair| {
            let need = if upright { Font::TICK.size } else { (pair[0].width() + pair[1].width()) / 2.0 };
            (ruler.place(pair[1].value) - ruler.place(pair[0].value)).abs() >= need + gap
        })
    };
    let thinned = |ticks: Vec<Tick>, gap: f32| {
        let every = |step: usize| ticks.iter().step_by(step).cloned().collect::<Vec<_>>();
        (1..=ticks.len()).map(every).find(|ticks| apart(ticks, gap)).unwrap_or_default()
    };
    let gap = if upright { 1.0 } else { 8.0 };
    match &axis.scale {
        Scale::Names(names) => {
            thinned((0..).zip(names).map(|(at, it)| Tick::new(at.into(), it)).collect(), gap)
        }
        Scale::Marked(marks) => thinned(marks.iter().map(|(at, text)| Tick::new(*at, text)).collect(), gap),
        scale if ruler.log => {
            let mut ticks = thinned(logarithmic(scale, ruler), gap + 4.0);
            if ruler.zero {
                ticks.insert(0, Tick::new(0.0, "0"));
                while ticks.len() > 1 && !apart(&ticks[..2], gap) {
                    ticks.remove(1);
                }
            }
            ticks
        }
        scale => {
            let spacing = if upright { (ruler.length() / 6.0).clamp(20.0, 44.0) } else { 56.0 };
            let least = (ruler.high - ruler.low) * f64::from(spacing / ruler.length().max(1.0));
            let finer_first = (0..24).map(|tried| linear(scale, ruler, least * 1.3_f64.powi(tried)));
            let mut fitting = finer_first.filter(|ticks| apart(ticks, gap + 6.0));
            let ticks = fitting.next().unwrap_or_default();
            let closer = linear(scale, ruler, least * 0.6);
            if ticks.len() < 3 && apart(&closer, gap) { closer } else { ticks }
        }
    }
}

/// The label of an axis, which for times says what they count from.
pub(super) fn label(axis: &Axis, ruler: &Ruler) -> String {
    match &axis.scale {
        Scale::Time(clock) if clock.origin().is_some() => dates::label(&axis.label, clock),
        Scale::Time(_) if zero_of(ruler) > 0.0 => {
            format!("{} since second {}", axis.label, human::count(zero_of(ruler) as i64))
        }
        _ => axis.label.clone(),
    }
}

/// Times without dates count from their zero, unless that is decades away, as Unix time's is.
fn zero_of(ruler: &Ruler) -> f64 {
    if ruler.low > 20.0 * YEAR { ruler.low.floor() } else { 0.0 }
}

/// Ticks at the multiples of the least round step of at least `least`.
fn linear(scale: &Scale, ruler: &Ruler, least: f64) -> Vec<Tick> {
    let multiples = |step: f64, zero: f64| {
        let (first, last) = ((ruler.low - zero) / step - 1e-9, (ruler.high - zero) / step + 1e-9);
        (first.ceil() as i64..=last.floor() as i64).take(200).map(move |count| count as f64 * step)
    };
    match scale {
        Scale::Time(clock) if clock.origin().is_some() && least > 0.5 => dates::ticks(clock, ruler, least),
        Scale::Time(_) | Scale::Duration => {
            let zero = if *scale == Scale::Duration { 0.0 } else { zero_of(ruler) };
            let on_clock = CLOCK_STEPS.into_iter().find(|step| *step >= least);
            let step = on_clock.unwrap_or(round_step(least / DAY).max(1.0) * DAY);
            let step = if least < 0.5 { round_step(least) } else { step };
            multiples(step, zero).map(|value| Tick::new(zero + value, duration(value))).collect()
        }
        Scale::Rows => {
            let rows = multiples(least.max(1.0).log2().ceil().exp2(), 0.0).filter(|row| *row < ruler.high);
            rows.map(|row| Tick::new(row + 0.5, human::count(row as i64))).collect()
        }
        _ => {
            let whole = matches!(scale, Scale::Count | Scale::Size) && ruler.high >= 1.0;
            let step = round_step(if whole { least.max(1.0) } else { least });
            multiples(step, 0.0).map(|value| Tick::new(value, text(scale, value, ruler.high))).collect()
        }
    }
}

/// The least of 1, 2 or 5 times a power of ten that is at least `least`.
pub(super) fn round_step(least: f64) -> f64 {
    let power = 10_f64.powi(least.log10().floor() as i32);
    [1.0, 2.0, 5.0].into_iter().map(|it| it * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}

fn ladder(scale: &Scale) -> Vec<f64> {
    match scale {
        Scale::Duration => DURATIONS.to_vec(),
        Scale::Size => (-10..64).map(|power| 2_f64.powi(power)).collect(),
        _ => (-12..24).map(|power| 10_f64.powi(power)).collect(),
    }
}

/// The ends of a logarithmic axis that holds `low` to `high`, and two ticks.
pub(super) fn around(scale: &Scale, low: f64, high: f64) -> (f64, f64) {
    let ladder = ladder(scale);
    let least = ladder.iter().copied().rfind(|rung| *rung <= low * (1.0 + 1e-9)).unwrap_or(low);
    let second = ladder.iter().copied().find(|rung| *rung > least).unwrap_or(least * 10.0);
    (least, second.max(high * (high / least).powf(0.03)))
}

fn logarithmic(scale: &Scale, ruler: &Ruler) -> Vec<Tick> {
    let inside = |value: &f64| (ruler.low * (1.0 - 1e-9)..=ruler.high * (1.0 + 1e-9)).contains(value);
    let mut values = ladder(scale);
    if ruler.high / ruler.low < 200.0 && !matches!(scale, Scale::Duration | Scale::Size) {
        values = values.into_iter().flat_map(|power| [power, 2.0 * power, 5.0 * power]).collect();
    }
    values.into_iter().filter(inside).map(|value| Tick::new(value, text(scale, value, value))).collect()
}

/// A round value, on an axis that reaches to `high`.
fn text(scale: &Scale, value: f64, high: f64) -> String {
    match scale {
        Scale::Duration => duration(value),
        Scale::Share => format!("{}%", decimal(value * 100.0)),
        _ => {
            let multiple =
                [(1e12_f64, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|(size, _)| {
                    high >= size.max(1e5) && value != 0.0 && (value / size * 100.0).fract().abs() < 1e-9
                });
            multiple
                .map_or_else(|| decimal(value), |(size, letter)| format!("{}{letter}", decimal(value / size)))
        }
    }
}

fn decimal(value: f64) -> String {
    let value = (value * 1e12).round() / 1e12;
    if value.abs() >= 1000.0 && value.fract() == 0.0 {
        human::count(value as i64)
    } else {
        (value + 0.0).to_string()
    }
}

/// Exactly, in as many units as it takes: `2h`, `1d 6h`.
fn duration(seconds: f64) -> String {
    let mut rest = (seconds.abs() * 1e6).round();
    let mut parts = Vec::new();
    for (unit, letter) in [(DAY * 1e6, 'd'), (HOUR * 1e6, 'h'), (MINUTE * 1e6, 'm')] {
        if rest >= unit {
            parts.push(format!("{}{letter}", (rest / unit).floor()));
            rest %= unit;
        }
    }
    if rest > 0.0 {
        parts.push(format!("{}s", rest / 1e6));
    }
    match parts.join(" ") {
        text if text.is_empty() => "0".to_owned(),
        text if seconds < 0.0 => format!("-{text}"),
        text => text,
    }
}
