//! The summaries of several traces side by side.

use jobtrace_analysis::{Statistics, Summary, SummaryOptions};
use jobtrace_model::{Error, Result};

use super::{
    PlotKind,
    measure::{heading, phrase},
    sheet::Sheet,
};
use crate::{Axis, Block, Color, Figure, Mark, Panel, Scale};

pub(super) const KIND: PlotKind = PlotKind {
    name: "compare",
    about: "Waits, slowdown, utilization and makespan of each trace; --of names others, such as p99_wait",
    options: &["of", "resource", "normalize", "log"],
    reads: Summary::COLUMNS,
    draw,
};

const USUAL: [&str; 6] =
    ["mean_wait", "p95_wait", "mean_turnaround", "mean_bounded_slowdown", "utilization", "makespan"];

/// Every figure of a summary that can be compared: its name, scale and value.
fn figures(sheet: &Sheet, summary: &Summary) -> Vec<(String, Scale, Option<f64>)> {
    let samples = [
        ("wait", summary.wait, Scale::Duration),
        ("turnaround", summary.turnaround, Scale::Duration),
        ("runtime", summary.runtime, Scale::Duration),
        ("bounded_slowdown", summary.bounded_slowdown, Scale::Number),
    ];
    let mut figures = Vec::new();
    for (sample, statistics, scale) in samples {
        let values = statistics.as_ref().map(Statistics::named);
        for (at, name) in ["mean", "p50", "p90", "p95", "p99", "max"].into_iter().enumerate() {
            figures.push((format!("{name}_{sample}"), scale.clone(), values.map(|values| values[at].1)));
        }
    }
    let shares = summary.load.iter().flat_map(|load| &load.utilization);
    let share = shares.filter(|it| Some(it.0) == sheet.measure.resource()).map(|it| it.1).next();
    figures.push(("utilization".to_owned(), Scale::Share, share));
    figures.push(("makespan".to_owned(), Scale::Duration, summary.makespan.map(|it| it.to_f64())));
    figures
}

fn draw(sheet: &mut Sheet) -> Result<Figure> {
    let summaries: Vec<_> =
        sheet.each().map(|(_, trace)| Summary::of(trace, &SummaryOptions::default())).collect();
    let panels =
        panels(sheet, &sheet.traces.iter().map(|it| &it.name[..]).zip(&summaries).collect::<Vec<_>>())?;
    Ok(sheet.figure("Side by side", panels).in_columns(3))
}

/// A panel for each figure, with a bar for each trace.
pub(crate) fn panels(sheet: &mut Sheet, summaries: &[(&str, &Summary)]) -> Result<Vec<Panel>> {
    let all: Vec<_> = summaries.iter().map(|(_, summary)| figures(sheet, summary)).collect();
    let (names, normalize) = (summaries.iter().map(|it| it.0), sheet.options.normalize);
    if normalize {
        sheet.caption.add(format!("Each figure is a share of that of {}.", summaries[0].0));
    }
    let panel = |name: &str| {
        let known = || all[0].iter().map(|it| &it.0);
        let at = known().position(|it| it == name).ok_or_else(|| Error::unknown("figure", name, known()))?;
        let scale = if normalize { Scale::Share } else { all[0][at].1.clone() };
        let x = Axis::new(heading(name), scale.clone()).log(sheet.options.log);
        let panel = Panel::new(x, Axis::names("", names.clone())).tall((24.0 * all.len() as f32).max(48.0));
        let mut panel = sheet.lacking(panel, &phrase(name));
        let unit = if normalize { all[0][at].2.filter(|first| *first > 0.0) } else { Some(1.0) };
        for (which, value) in
            all.iter().enumerate().filter_map(|(which, it)| Some((which, it[at].2? / unit?)))
        {
            let y = which as f64;
            let bar =
                Block { x: [0.0, value], y: [y - 0.36, y + 0.36], color: Color::series(which), label: 0 };
            panel.marks.extend([Mark::Blocks(vec![bar], None), Mark::Value((value, y), scale.show(value))]);
        }
        Ok(panel)
    };
    sheet.options.of_or(&USUAL).into_iter().map(panel).collect()
}
