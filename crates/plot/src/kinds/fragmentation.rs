//! How broken up the free time of the resources is.

use jobtrace_analysis::{TableOptions, tables};
use jobtrace_model::{Column, Notes, Result, Table, Trace};

use super::{
    PlotKind,
    cdf::stairs,
    sheet::{Sheet, cell, pairs},
};
use crate::{Axis, Block, Color, Figure, Mark, Panel, Pen, Points, Scale};

pub(super) const KIND: PlotKind = PlotKind {
    name: "fragmentation",
    about: "The fragmentation of each resource's free time, its histogram and its cumulative distribution",
    options: &["resource", "normalize"],
    reads: &["allocation"],
    draw,
};

const BINS: f64 = 20.0;

fn draw(sheet: &mut Sheet) -> Result<Figure> {
    let options = TableOptions {
        resource: sheet.options.resource.and_then(|it| it.resource()),
        ..TableOptions::default()
    };
    let tables = sheet.tables(tables::fragmentation, &options)?;
    if sheet.notes.iter().any(|note| note.contains("laid the jobs out")) {
        sheet.caption.add("The log does not say where jobs ran: the resources are laid out by jobtrace.");
    }
    let score = Axis::new("Fragmentation", Scale::Number).between(0.0, 1.0);
    let (height, counts) = match sheet.options.normalize {
        true => ("share", Axis::new("Share of resources", Scale::Share)),
        false => ("count", Axis::new("Resources", Scale::Count)),
    };
    let mut panels = [
        Panel::new(Axis::new("Resource", Scale::Rows), score.clone()),
        Panel::new(score.clone(), counts),
        Panel::new(score, Axis::new("Cumulative share of resources", Scale::Share).between(0.0, 1.0)),
    ]
    .map(|panel| sheet.lacking(panel.tall(220.0), "start times with sizes"));
    let width = 1.0 / BINS / tables.len() as f64;
    let has_starts = |which: &usize| sheet.traces[*which].trace.runs().any(|run| run.start.is_some());
    for (which, table) in tables.iter().enumerate().filter(|(which, _)| has_starts(which)) {
        let (name, mut level): (_, Points) = (sheet.name(which), pairs(table, ["resource", "fragmentation"]));
        level.extend(level.last().map(|last| (last.0 + 1.0, last.1)));
        let bins = distribution(table, |score| (score * BINS).floor().min(BINS - 1.0) / BINS)?;
        let bar = |(from, count): (f64, f64)| {
            let from = from + which as f64 * width;
            Block { x: [from, from + width], y: [0.0, count], color: Color::series(which), label: 0 }
        };
        let bars = pairs(&bins, ["value", height]).into_iter().map(bar).collect();
        let curve = stairs(&pairs(&distribution(table, |score| score)?, ["value", "cumulative_share"]), 0.0);
        let pen = Pen::series(which);
        let marks = [Mark::Level(level, pen), Mark::Blocks(bars, None), Mark::Line(curve, pen)];
        for (panel, mark) in panels.iter_mut().zip(marks) {
            panel.add("", mark);
            panel.explain(name, crate::Swatch::Line(pen));
        }
    }
    sheet.caption.add(
        "A resource that is free in one stretch scores 0; one that is free in n equal gaps scores 1 - 1/n.",
    );
    Ok(sheet.figure("Fragmentation of free time", panels.into()).in_columns(3))
}

/// The distribution over the resources of what `class` makes of their scores.
fn distribution(table: &Table, class: fn(f64) -> f64) -> Result<Table> {
    let scores = Column::floats((0..table.len()).map(|row| cell(table, "fragmentation", row).map(class)));
    let resources = Trace::new(Table::new(table.len(), table.clock.clone()).with("score", scores));
    let options = TableOptions { of: Some("score".to_owned()), ..TableOptions::default() };
    tables::distribution(&resources, &options, &mut Notes::default())
}
