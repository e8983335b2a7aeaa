//! The series behind the page's charts of use and queue.

use jiff::Timestamp;
use jobtrace_model::{Notes, Result, Time};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::pack::Blobs;
use crate::{
    Color, Measure, Points,
    figure::{dates, reduce},
    kinds::{
        sheet::{Sheet, Timeline},
        usage::{Side, Usage},
    },
};

/// The steps that one chart may have between all its traces. Past that, a step is a mean with extremes.
const MOST_STEPS: usize = 100_000;

pub(super) struct Charts {
    pub list: Vec<Value>,
    pub notes: Notes,
}

/// The time axis. Its `offsets` say what to add to a time, from each time on, to get the wall clock's
/// reading as Unix time; there are none where times have no dates.
pub(super) fn timeline(timeline: &Timeline) -> Value {
    let Timeline { clock, range, .. } = timeline;
    let offsets = clock.origin().map(|origin| {
        let begin = Timestamp::from_second((origin.to_f64() + range[0]) as i64).unwrap_or_default();
        let first = clock.zone().map_or(0, |zone| zone.to_offset(begin).seconds());
        let changes = clock.zone().into_iter().flat_map(|zone| zone.following(begin));
        let changes = changes
            .map(|it| ((Time(it.timestamp().as_microsecond()) - origin).to_f64(), it.offset().seconds()));
        let all = [(range[0], first)].into_iter().chain(changes.take_while(|(time, _)| *time <= range[1]));
        all.map(|(time, offset)| [time, origin.to_f64() + f64::from(offset)]).collect::<Vec<_>>()
    });
    let label = timeline.axis("Time").label;
    let label = if offsets.is_some() { dates::label(&label, clock) } else { label };
    json!({"begin": range[0], "end": range[1], "offsets": offsets, "label": label})
}

pub(super) fn pack(sheet: &mut Sheet, blobs: &Blobs) -> Result<Charts> {
    let main = sheet.measure;
    let mut wanted = vec![(Side::Running, main), (Side::Queued, Measure::Jobs), (Side::Queued, main)];
    if let Some(other) = sheet.other_measure().filter(|_| sheet.is_single()) {
        wanted.insert(1, (Side::Running, other));
    }
    wanted.dedup();
    let usage = Usage::of(sheet, None, &wanted)?;
    let sheet = &*sheet;
    let chart = |&(side, measure): &(Side, Measure)| {
        let (mut series, mut capacities) = (Vec::new(), Vec::<Points>::new());
        for (which, _) in sheet.each() {
            let level = usage.level(sheet, which, side, measure);
            if level.len() < 2 {
                continue;
            }
            series.push(match sheet.is_single() {
                true => pack_level(sheet, blobs, &level, side.word(), side.color(), "area"),
                false => pack_level(sheet, blobs, &level, sheet.name(which), Color::series(which), "line"),
            });
            let capacity = usage.capacity(sheet, which, measure);
            let values = |level: &Points| level.iter().map(|point| point.1).collect::<Vec<_>>();
            match capacities.iter_mut().find(|known| values(known) == values(&capacity)) {
                Some(known) => known.extend(capacity.last().filter(|last| last.0 > known[known.len() - 1].0)),
                None => capacities.extend((side == Side::Running && capacity.len() > 1).then_some(capacity)),
            }
        }
        series
            .extend(capacities.iter().map(|it| pack_level(sheet, blobs, it, "capacity", Color::INK, "rule")));
        (!series.is_empty()).then(|| json!({"title": side.label(measure), "series": series}))
    };
    Ok(Charts { list: wanted.par_iter().filter_map(chart).collect(), notes: sheet.notes.clone() })
}

fn pack_level(sheet: &Sheet, blobs: &Blobs, level: &Points, name: &str, color: Color, style: &str) -> Value {
    let most = MOST_STEPS / sheet.traces.len();
    let (mut edges, exact) = reduce::edges(&[level], sheet.timeline.range, most);
    if !exact {
        // Half as many, of a round length: each now takes three numbers, and its time none.
        let (begin, end) = (edges[0], edges[edges.len() - 1]);
        let step = ((end - begin) / most as f64 * 2e3).ceil() / 1e3;
        let step = if step > 1.0 { step.ceil() } else { step };
        edges = (0..)
            .map(|count| begin + f64::from(count) * step)
            .take_while(|at| *at < end)
            .chain([end])
            .collect();
    }
    let slices = reduce::slices(level, &edges);
    let values = |pick: fn(&reduce::Slice) -> f64, parts: f64| {
        blobs.numbers(slices.iter().map(|slice| Some((pick(slice) * parts).round() as i64)), 1.0 / parts)
    };
    let peak = slices.iter().map(|slice| slice.high).fold(0.0, f64::max);
    json!({
        "name": name,
        "color": color.css(),
        "style": style,
        "edges": blobs.numbers(edges.iter().map(|edge| Some((edge * 1e6).round() as i64)), 1e-6),
        "mean": values(|slice| slice.mean, if exact || peak < 100.0 { 1000.0 } else { 10.0 }),
        "range": (!exact).then(|| [values(|slice| slice.low, 1000.0), values(|slice| slice.high, 1000.0)]),
    })
}
