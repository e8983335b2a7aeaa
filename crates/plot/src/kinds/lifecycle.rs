//! Submits, starts and ends against size, in three bands.

use jobtrace_model::{Resource, Result, human, job};

use super::{PlotKind, sheet::Sheet};
use crate::{Axis, Color, Figure, Mark, Panel, Pen, Points, Scale, Swatch};

pub(super) const KIND: PlotKind = PlotKind {
    name: "lifecycle",
    about: "When each job was submitted, started and ended, against its size, joined by lines",
    options: &["resource", "log"],
    reads: &["memory_mib"],
    draw: figure,
};

/// More lines than this hide one another.
const MOST_THREADS: usize = 1000;
/// Where the sizes lie within a band of height 1.
const BAND: [f64; 2] = [0.13, 0.87];

fn figure(sheet: &mut Sheet) -> Result<Figure> {
    let panels = panels(sheet, 360.0);
    Ok(sheet.figure("The life of each job", panels))
}

/// A panel for each trace.
pub(crate) fn panels(sheet: &mut Sheet, height: f32) -> Vec<Panel> {
    let resource = sheet.measure.resource().unwrap_or(Resource::Cpus);
    let sizes = sheet.each().flat_map(|(_, trace)| resource.held(&trace.jobs).known());
    let unit = resource.unit().scale() as f64;
    let largest = (sizes.max().unwrap_or(0) as f64 / unit).max(1.0);
    let log = sheet.options.log_or(largest > 16.0);
    let share = |size: f64| if log { size.max(1.0).ln() / largest.max(2.0).ln() } else { size / largest };
    let place = |band: usize, size: f64| band as f64 + BAND[0] + (BAND[1] - BAND[0]) * share(size);
    let mut marked = match log {
        true => vec![1.0, (largest.log2() / 2.0).round().exp2(), largest],
        false => vec![0.0, (largest / 2.0).round(), largest],
    };
    marked.dedup();
    if height < 250.0 && marked.len() == 3 {
        marked.remove(1);
    }
    let ticks =
        (0..3).flat_map(|band| marked.iter().map(move |size| (place(band, *size), human::number(*size))));
    let label = format!("Job size in {}{}", resource.noun(), if log { " (log scale)" } else { "" });
    let y = Axis::new(label, Scale::Marked(ticks.collect())).between(0.0, 3.0);

    let mut panels = Vec::new();
    for (which, trace) in sheet.each() {
        let mut panel = sheet.over_time(y.clone()).titled(sheet.name(which)).tall(height);
        let (sizes, times) = (
            resource.held(&trace.jobs),
            [job::SUBMIT, job::START, job::END].map(|key| trace.jobs.values(key)),
        );
        let point = |band: usize, row: usize| {
            let time = times[band].get(row).filter(|time| trace.window.contains(*time))?;
            Some((sheet.timeline.place(which, time), place(band, sizes.get(row)? as f64 / unit)))
        };
        let rows: Vec<usize> = (0..trace.len()).filter(|row| point(1, *row).is_some()).collect();
        let step = rows.len().div_ceil(MOST_THREADS).max(1);
        let threads =
            rows.iter().step_by(step).map(|row| (0..3).filter_map(|band| point(band, *row)).collect());
        let opacity = if rows.len() > 100 { 0.22 } else { 0.6 };
        panel.add("", Mark::Threads(threads.collect(), Color::MUTED.faded(opacity)));
        for (band, (name, color)) in [("submitted", 1), ("started", 0), ("ended", 2)].into_iter().enumerate()
        {
            let points: Points = (0..trace.len()).filter_map(|row| point(band, row)).collect();
            panel.add(name, Mark::Cloud(points, Color::series(color)));
        }
        let joined =
            if step > 1 { format!("one job in {}", human::count(step as u64)) } else { "one job".to_owned() };
        panel.explain(joined, Swatch::Line(Pen::new(Color::OTHER, 1.0)));
        panel.marks.extend([1.0, 2.0].map(|y| Mark::Horizontal(y, Pen::new(Color::MUTED, 0.6))));
        panels.push(sheet.lacking(panel, "times with sizes"));
    }
    panels
}
