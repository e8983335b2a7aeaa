//! How long each resource was busy.

use jobtrace_model::Result;

use super::{PlotKind, classes::Classes, gantt, measure::phrase, sheet::Sheet};
use crate::{Axis, Color, Figure, Mark, Panel, Scale};

pub(super) const KIND: PlotKind = PlotKind {
    name: "load",
    about: "For each resource, the run times of its jobs, stacked by user or --by any column",
    options: &["by", "top", "resource", "normalize", "log"],
    reads: gantt::READS,
    draw,
};

fn draw(sheet: &mut Sheet) -> Result<Figure> {
    let by = sheet.by_or(&["user", "runtime_class"])?;
    let classes = Classes::of(sheet, by)?;
    let layouts = sheet.each().map(|(_, trace)| gantt::lay_out(sheet, trace)).collect::<Result<Vec<_>>>()?;
    let y = match sheet.options.normalize {
        true => Axis::new("Share of the time busy", Scale::Share),
        false => Axis::new("Time busy", Scale::Duration),
    };
    let blank = Panel::new(gantt::rows_axis(&layouts), y.log(sheet.options.log));
    let colors: Vec<Color> = classes.entries.iter().map(|it| it.1).collect();
    let mut panels = Vec::new();
    for ((which, trace), layout) in sheet.each().zip(&layouts) {
        let mut panel = sheet.lacking(blank.clone().titled(sheet.name(which)), "start times with sizes");
        if let Some(period) = trace.whole_period().filter(|_| !layout.blocks.is_empty()) {
            let of_job = classes.assign(trace)?;
            let busy = layout.busy(period.span, colors.len(), |job| of_job[job.row()].into());
            let unit = if sheet.options.normalize { period.span.length().to_f64() } else { 1.0 };
            let level = |seconds: Vec<f64>| {
                (layout.rows.start..)
                    .map(f64::from)
                    .zip(seconds.into_iter().chain([0.0]).map(|it| it / unit))
                    .collect()
            };
            panel.add("", Mark::Stack(busy.into_iter().map(level).zip(colors.iter().copied()).collect()));
            classes.explain(&mut panel);
        }
        panels.push(panel);
    }
    Ok(sheet.figure(format!("The load of each resource, by {}", phrase(by)), panels))
}
