//! Jobs submitted, started and ended in each interval.

use jobtrace_analysis::{Every, TableOptions, tables};
use jobtrace_model::{Duration, Error, Result, Table};

use super::{
    Measure, PlotKind,
    classes::{CLASS, Classes},
    sheet::{Sheet, cell, grouped},
};
use crate::{Axis, Color, Figure, Mark, Pen, Scale};

pub(super) const KIND: PlotKind = PlotKind {
    name: "throughput",
    about: "Jobs submitted, started and ended in each interval; stacked --by a column",
    options: &["every", "by", "top", "resource", "log"],
    reads: &[],
    draw,
};

const EVENTS: [&str; 3] = ["submitted", "started", "ended"];
/// The intervals to choose from, in seconds.
const INTERVALS: [i64; 9] = [1, 10, 60, 600, 3600, 6 * 3600, 86_400, 7 * 86_400, 28 * 86_400];

fn draw(sheet: &mut Sheet) -> Result<Figure> {
    let length = sheet.timeline.range[1] - sheet.timeline.range[0];
    let usual =
        INTERVALS.into_iter().find(|seconds| length / *seconds as f64 <= 350.0).unwrap_or(365 * 86_400);
    let every = sheet.options.every.unwrap_or(Every::Length(Duration::seconds(usual)));
    let measure = sheet.options.resource.unwrap_or(Measure::Jobs);
    let column = |event: &str| match measure {
        Measure::Jobs => Ok(event.to_owned()),
        Measure::Memory => Err(Error::usage("throughput counts jobs, CPUs or GPUs")),
        _ => Ok(format!("{event}_{}", measure.running())),
    };
    let per = match every {
        Every::Length(length) => {
            let unit = ["second", "minute", "hour", "day", "week"].into_iter();
            let named = unit.zip([1, 60, 3600, 86_400, 604_800]).find(|it| Duration::seconds(it.1) == length);
            named.map_or_else(|| length.to_string(), |(name, _)| name.to_owned())
        }
        _ => "month".to_owned(),
    };
    let y = Axis::new(format!("{} per {per}", measure.noun()), Scale::Count).log(sheet.options.log);
    let classes = sheet.options.by_one()?.map(|by| Classes::of(sheet, by)).transpose()?;
    let options = |by: &[&str]| TableOptions { every: Some(every), ..grouped(by) };
    let mut parts: Vec<Vec<Table>> = Vec::new();
    for (_, trace) in sheet.each() {
        parts.push(match &classes {
            Some(it) => {
                it.split(&tables::throughput(&it.mark(trace)?, &options(&[CLASS]), &mut sheet.notes)?)
            }
            None => vec![tables::throughput(trace, &options(&[]), &mut sheet.notes)?],
        });
    }

    // The last interval may begin just as the trace ends, and is shown whole unless a window cuts it.
    let step = if let Every::Length(length) = every { length.to_f64() } else { 31.0 * 86_400.0 };
    for (which, _) in sheet.each().filter(|(_, trace)| trace.window.until.is_none() && !trace.is_empty()) {
        let times = parts[which].iter().filter_map(|it| cell(it, "time", it.len().checked_sub(1)?));
        let last = times.fold(f64::MIN, f64::max) - sheet.timeline.shifts[which];
        sheet.timeline.range[1] = sheet.timeline.range[1].max(last + step);
    }

    let mut panels = Vec::new();
    for (number, event) in EVENTS.into_iter().enumerate() {
        let column = column(event)?;
        let level = |which, table: &Table| {
            let mut level = sheet.timeline.points(which, table, ["time", &column]);
            level.extend(level.last().map(|last| ((last.0 + step).min(sheet.timeline.range[1]), last.1)));
            level
        };
        let title = super::measure::capitalized(event);
        let mut panel = sheet.lacking(sheet.over_time(y.clone()).tall(130.0), &format!("{event} jobs"));
        if let Some(classes) = &classes {
            for (which, tables) in parts.iter().enumerate() {
                let mut panel = panel.clone().titled(sheet.about(which, &title));
                let layers =
                    tables.iter().zip(&classes.entries).map(|(table, it)| (level(which, table), it.1));
                panel.add("", Mark::Stack(layers.collect()));
                classes.explain(&mut panel);
                panels.push(panel);
            }
            continue;
        }
        for (which, tables) in parts.iter().enumerate() {
            let level = level(which, &tables[0]);
            match sheet.is_single() {
                true => panel.add("", Mark::Area(level, Color::series([1, 0, 2][number]))),
                false => panel.add(sheet.name(which), Mark::Level(level, Pen::series(which))),
            }
        }
        panels.push(panel.titled(title));
    }
    Ok(sheet.figure("Throughput", panels))
}
