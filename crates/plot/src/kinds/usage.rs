//! What was in use, waiting or free, over time.

use jobtrace_analysis::{TableOptions, tables, time_mean};
use jobtrace_model::{Error, Result, Table};

use super::{
    Measure, PlotKind,
    classes::{CLASS, Classes},
    measure::{capitalized, phrase},
    sheet::{Sheet, grouped, span_of},
};
use crate::{Axis, Color, Figure, Mark, Panel, Pen, Points, Scale, Swatch, figure::reduce};

const OPTIONS: &[&str] = &["by", "top", "resource", "every", "normalize", "log"];
const READS: &[&str] = &["state", "eligible", "memory_mib", "requested_cpus", "requested_gpus"];

pub(super) const USAGE: PlotKind = PlotKind {
    name: "usage",
    about: "CPUs and GPUs in use over time, with the capacity and the mean; stacked --by a column",
    options: OPTIONS,
    reads: READS,
    draw: |sheet| figure(sheet, Side::Running),
};

pub(super) const QUEUE: PlotKind = PlotKind {
    name: "queue",
    about: "Jobs waiting over time, and what they ask for; stacked --by a column",
    options: OPTIONS,
    reads: READS,
    draw: |sheet| figure(sheet, Side::Queued),
};

pub(super) const FREE: PlotKind = PlotKind {
    name: "free",
    about: "Capacity less use, over time",
    options: &["resource", "every", "normalize", "log"],
    reads: READS,
    draw: |sheet| figure(sheet, Side::Free),
};

pub(super) const DIFFERENCE: PlotKind = PlotKind {
    name: "difference",
    about: "Use and queue of two traces, with the area between them in the color of the higher",
    options: &["resource", "every", "normalize", "log"],
    reads: READS,
    draw: difference,
};

const PEAKS: &str = "brief peaks";
const CAPACITY: Pen = Pen::new(Color::INK, 1.0);
const MEAN: Pen = Pen::new(Color::INK, 1.2).dashed();
/// A level with more changes than this may be drawn as means and peaks.
pub(super) const DENSE: usize = 400;
pub(super) const DENSE_REMARK: &str = "Where changes are too close to tell apart, the full color is their mean and the pale one their extremes.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Running,
    Queued,
    Free,
}

impl Side {
    pub fn word(self) -> &'static str {
        ["in use", "waiting", "free"][self as usize]
    }

    pub fn color(self) -> Color {
        Color::series(self as usize).mix(Color::PAPER, 0.22)
    }

    pub fn label(self, measure: Measure) -> String {
        let verb = if (self, measure) == (Self::Running, Measure::Jobs) { "running" } else { self.word() };
        format!("{} {verb}", measure.noun())
    }

    fn column(self, measure: Measure) -> &'static str {
        if self == Self::Queued { measure.queued() } else { measure.running() }
    }

    fn of_row(self, table: &Table, measure: Measure) -> impl Fn(usize) -> Option<f64> {
        let amounts = table.column(self.column(measure));
        let capacities = table.column(measure.capacity());
        move |row| match self {
            Self::Free => Some((capacities?.to_f64(row)? - amounts?.to_f64(row)?).max(0.0)),
            _ => amounts?.to_f64(row),
        }
    }
}

/// The `usage` table of each trace, and of each of its classes if the figure has any.
pub(crate) struct Usage {
    wholes: Vec<Table>,
    classes: Option<(Classes, Vec<Vec<Table>>)>,
}

impl Usage {
    /// Only the `levels` that are named can be asked for.
    pub fn of(sheet: &mut Sheet, by: Option<&str>, levels: &[(Side, Measure)]) -> Result<Self> {
        let columns: Vec<&str> = levels.iter().map(|(side, measure)| side.column(*measure)).collect();
        let capacities = levels.iter().map(|(_, measure)| measure.capacity());
        let with_capacities: Vec<&str> = columns.iter().copied().chain(capacities).collect();
        let options = |by: &[&str]| TableOptions { every: sheet.options.every, ..grouped(by) };
        let (whole, parts) = (options(&[]), options(&[CLASS]));
        let wholes = sheet.tables(
            |trace, options, notes| tables::levels(trace, options, &with_capacities, notes),
            &whole,
        )?;
        let Some(by) = by else { return Ok(Self { wholes, classes: None }) };
        let classes = Classes::of(sheet, by)?;
        let split = |it: &super::Named| {
            Ok(classes.split(&tables::levels(&classes.mark(&it.trace)?, &parts, &columns, &mut sheet.notes)?))
        };
        let parts = sheet.traces.iter().map(split).collect::<Result<_>>()?;
        Ok(Self { wholes, classes: Some((classes, parts)) })
    }

    /// One side of the trace numbered `which`.
    pub fn level(&self, sheet: &Sheet, which: usize, side: Side, measure: Measure) -> Points {
        self.part(sheet, which, &self.wholes[which], side, measure)
    }

    fn part(&self, sheet: &Sheet, which: usize, table: &Table, side: Side, measure: Measure) -> Points {
        let level = steps(sheet, which, table, side.of_row(table, measure));
        if !is_share(sheet, measure) {
            return level;
        }
        shares(&level, &self.capacity(sheet, which, measure))
    }

    pub fn capacity(&self, sheet: &Sheet, which: usize, measure: Measure) -> Points {
        let (table, column) = (&self.wholes[which], self.wholes[which].column(measure.capacity()));
        steps(sheet, which, table, |row| column?.to_f64(row))
    }

    /// One panel with all traces, or with classes, a panel for each trace.
    pub fn panels(&self, sheet: &mut Sheet, side: Side, measure: Measure) -> Result<Vec<Panel>> {
        if is_share(sheet, measure) || side == Side::Free {
            sheet.need_capacity(measure)?;
        }
        let what = match side {
            Side::Queued => "submit and start times".to_owned(),
            _ => format!("start times with {}", measure.word()),
        };
        let blank = sheet.lacking(sheet.over_time(axis(sheet, side, measure)).tall(200.0), &what);
        let levels = sheet.each().map(|(which, _)| self.level(sheet, which, side, measure));
        let levels: Vec<Points> = levels.collect();
        let peak = levels.iter().flatten().map(|point| point.1).fold(0.0, f64::max);
        if levels.iter().any(|level| level.len() > DENSE) {
            sheet.caption.add(DENSE_REMARK);
        }
        let mut panels = vec![blank.clone()];
        for (which, level) in levels.into_iter().enumerate().filter(|(_, level)| !level.is_empty()) {
            if self.classes.is_some() && !panels[0].is_empty() {
                panels.push(blank.clone());
            }
            let panel = panels.last_mut().expect("there is one from the start");
            let mean = self.mean(sheet, which, &level, &panel.y.scale);
            if let Some((classes, parts)) = &self.classes {
                let layer = |(table, (_, color)): (_, &(_, Color))| {
                    (self.part(sheet, which, table, side, measure), *color)
                };
                panel.title = sheet.name(which).to_owned();
                let peaks = if level.len() > DENSE { PEAKS } else { "" };
                panel.add(peaks, Mark::Peaks(level, Color::OTHER.faded(0.4)));
                panel.add("", Mark::Stack(parts[which].iter().zip(&classes.entries).map(layer).collect()));
                classes.explain(panel);
            } else if sheet.is_single() {
                let zeros = level.windows(2).skip(1).filter(|pair| pair[0].1 == 0.0).map(|pair| pair[0].0);
                let zeros: Vec<f64> = zeros.filter(|_| side == Side::Running).collect();
                panel.add(side.word(), Mark::Area(level, side.color()));
                if !zeros.is_empty() {
                    panel.add("falls to zero", Mark::Rug(zeros, Color::series(5)));
                }
                mean.into_iter().for_each(|(text, line)| panel.add(text, Mark::Line(line, MEAN)));
            } else {
                let name =
                    mean.map_or_else(|| sheet.name(which).to_owned(), |(text, _)| sheet.about(which, &text));
                panel.add(name, Mark::Level(level, Pen { width: 1.2, ..Pen::series(which) }));
            }
            self.add_capacity(
                sheet,
                which,
                measure,
                panel,
                if side == Side::Queued { peak * 3.0 } else { f64::MAX },
            );
        }
        panels
            .iter_mut()
            .for_each(|panel| panel.legend.sort_by_key(|it| (it.1 == Swatch::Line(CAPACITY), it.0 == PEAKS)));
        Ok(panels)
    }

    /// The mean over the period that the log covers, as the summary takes it, and its line.
    fn mean(&self, sheet: &Sheet, which: usize, level: &Points, scale: &Scale) -> Option<(String, Points)> {
        let span = sheet.traces[which].trace.covered_period()?.span;
        let ends = [span.begin, span.end].map(|time| sheet.timeline.place(which, time));
        let mean = time_mean(level, ends)?;
        Some((format!("mean {}", scale.show(mean)), ends.map(|time| (time, mean)).into()))
    }

    /// A capacity above `highest` would flatten the rest, and is left out.
    fn add_capacity(&self, sheet: &Sheet, which: usize, measure: Measure, panel: &mut Panel, highest: f64) {
        let mut capacity = self.capacity(sheet, which, measure);
        if is_share(sheet, measure) {
            capacity = shares(&capacity, &capacity);
        }
        let Some(&(_, first)) = capacity.first().filter(|first| first.1 <= highest) else { return };
        let constant = capacity.iter().all(|point| point.1 == first) && !is_share(sheet, measure);
        let name =
            if constant { format!("capacity {}", Scale::Count.show(first)) } else { "capacity".to_owned() };
        panel.add(name, Mark::Level(capacity, CAPACITY));
    }
}

fn is_share(sheet: &Sheet, measure: Measure) -> bool {
    sheet.options.normalize && measure != Measure::Jobs
}

fn axis(sheet: &Sheet, side: Side, measure: Measure) -> Axis {
    let axis = match is_share(sheet, measure) {
        true => Axis::new(format!("Share of {} {}", measure.word(), side.word()), Scale::Share),
        false => Axis::new(side.label(measure), Scale::Count),
    };
    axis.log(sheet.options.log)
}

/// A value of each row of a table over time, as a level that lasts to the end of the trace.
pub(crate) fn steps(
    sheet: &Sheet,
    which: usize,
    table: &Table,
    value: impl Fn(usize) -> Option<f64>,
) -> Points {
    let (mut level, shift) = (Points::new(), sheet.timeline.shifts[which]);
    let Some(times) = table.column("time") else { return level };
    for row in 0..table.len() {
        if let Some(value) = value(row).filter(|value| level.last().is_none_or(|last| last.1 != *value)) {
            level.extend(times.to_f64(row).map(|time| (time - shift, value)));
        }
    }
    let end = span_of(&sheet.traces[which].trace).map(|span| sheet.timeline.place(which, span.end));
    if let Some((&(time, value), end)) = level.last().zip(end) {
        level.extend((time < end).then_some((end, value)));
    }
    level
}

/// One level over another, at every change of either.
fn shares(level: &Points, whole: &Points) -> Points {
    let (edges, _) = reduce::edges(&[level, whole], [f64::MIN, f64::MAX], level.len() + whole.len());
    let parts = reduce::slices(level, &edges).into_iter().zip(reduce::slices(whole, &edges));
    let shares = parts.map(|(part, whole)| if whole.mean > 0.0 { part.mean / whole.mean } else { 0.0 });
    edges.iter().copied().zip(shares.chain([0.0])).filter(|_| !level.is_empty()).collect()
}

fn figure(sheet: &mut Sheet, side: Side) -> Result<Figure> {
    let by = sheet.options.by_one()?;
    let needs_capacity = sheet.options.normalize || side == Side::Free;
    let other = sheet.other_measure().filter(|it| !needs_capacity || sheet.need_capacity(*it).is_ok());
    let measures = match (sheet.options.resource, side, sheet.measure) {
        (Some(only), ..) | (None, _, only @ Measure::Jobs) => vec![only],
        (None, Side::Queued, main) => vec![Measure::Jobs, main],
        (None, _, main) => [main].into_iter().chain(other).collect(),
    };
    let usage = Usage::of(sheet, by, &measures.iter().map(|it| (side, *it)).collect::<Vec<_>>())?;
    let mut panels = Vec::new();
    for measure in measures {
        panels.extend(usage.panels(sheet, side, measure)?);
    }
    if let [only] = &mut panels[..] {
        only.height = 280.0;
    }
    let title = ["Use", "The queue", "Free resources"][side as usize];
    Ok(sheet.figure(
        format!("{title} over time{}", by.map(|by| format!(", by {}", phrase(by))).unwrap_or_default()),
        panels,
    ))
}

fn difference(sheet: &mut Sheet) -> Result<Figure> {
    if sheet.traces.len() != 2 {
        return Err(Error::usage("difference sets two traces against each other").hint("give two files"));
    }
    let measure = sheet.measure;
    let usage = Usage::of(sheet, None, &[(Side::Running, measure), (Side::Queued, measure)])?;
    if is_share(sheet, measure) {
        sheet.need_capacity(measure)?;
    }
    let panel = |side: Side| {
        let mut panel = sheet.lacking(sheet.over_time(axis(sheet, side, measure)).tall(200.0), "start times");
        let levels = [0, 1].map(|which| (usage.level(sheet, which, side, measure), Color::series(which)));
        for (which, (_, color)) in levels.iter().enumerate() {
            panel.explain(format!("more in {}", sheet.name(which)), Swatch::Patch(*color));
        }
        panel.explain("in both", Swatch::Patch(Color::OTHER.faded(0.4)));
        panel.add("", Mark::Difference(levels));
        panel
    };
    let title = capitalized(&format!("difference between {} and {}", sheet.name(0), sheet.name(1)));
    Ok(sheet.figure(title, vec![panel(Side::Running), panel(Side::Queued)]))
}
