//! One figure of the jobs for each pair of values of two columns.

use jobtrace_analysis::{Grouping, tables};
use jobtrace_model::{Column, Error, Result, Table, derived::WEEKDAYS};

use super::{
    PlotKind,
    groups::check_figure,
    measure::{capitalized, heading, phrase, scale_of},
    sheet::{Sheet, cell, grouped, key},
};
use crate::{Axis, Block, Figure, Mark, Panel, Ramp, Scale};

pub(super) const KIND: PlotKind = PlotKind {
    name: "heatmap",
    about: "Submissions by weekday and hour, and waits by size and run time; or --by any two columns",
    options: &["by", "of", "normalize", "log"],
    reads: &["state", "time_limit"],
    draw,
};

const CALENDAR: [&str; 2] = ["weekday", "hour"];
const SHAPE: [&str; 2] = ["size_class", "runtime_class"];
/// More rows or columns than this cannot be read.
const MOST_VALUES: usize = 200;

fn draw(sheet: &mut Sheet) -> Result<Figure> {
    let jobs = if sheet.options.normalize { "job_share" } else { "jobs" };
    let dated = sheet.each().all(|(_, trace)| trace.clock().origin().is_some());
    let figures = sheet.options.of_or(&[]).into_iter().map(|name| match name {
        "wait" | "runtime" | "turnaround" | "bounded_slowdown" => format!("mean_{name}"),
        _ => name.to_owned(),
    });
    let mut figures: Vec<String> = figures.collect();
    let maps: Vec<([&str; 2], String)> = match &sheet.options.by[..] {
        [] if figures.is_empty() => {
            let first = if dated { CALENDAR } else { SHAPE };
            vec![(first, jobs.to_owned()), (SHAPE, "mean_wait".to_owned())]
        }
        [] => figures
            .into_iter()
            .map(|it| (if dated && it.starts_with("job") { CALENDAR } else { SHAPE }, it))
            .collect(),
        [rows, columns] if rows != columns => {
            figures.extend(figures.is_empty().then(|| jobs.to_owned()));
            figures.into_iter().map(|figure| ([rows.trim(), columns.trim()], figure)).collect()
        }
        _ => return Err(Error::usage("a heatmap takes two columns for --by").hint("try --by weekday,hour")),
    };
    if !dated && sheet.options.by.is_empty() && sheet.options.of.is_empty() {
        sheet.notes.add("the times have no dates, so there is no map of the week; pass --origin DATE");
    }
    let mut panels = Vec::new();
    for (by, figure) in &maps {
        panels.extend(panels_of(sheet, *by, figure)?);
    }
    let title = match &maps[..] {
        [([rows, columns], figure)] => {
            capitalized(&format!("{} by {} and {}", phrase(figure), phrase(rows), phrase(columns)))
        }
        _ => "Which jobs come, and which wait".to_owned(),
    };
    Ok(sheet.figure(title, panels))
}

/// A map of each trace, all on one scale of colors.
fn panels_of(sheet: &mut Sheet, by: [&str; 2], figure: &str) -> Result<Vec<Panel>> {
    let tables = sheet.tables(tables::groups, &grouped(&by))?;
    check_figure(&tables[0], 2, figure)?;
    let all = Table::concat(&tables.iter().collect::<Vec<_>>());
    let keys: Vec<&str> = all.names().take(2).collect();
    let (rows, columns) = (values(&all, keys[0], figure)?, values(&all, keys[1], figure)?);
    let scale = scale_of(&all, figure);
    let axis = Axis::new(heading(figure), scale.clone()).log(sheet.options.log_or(scale == Scale::Duration));
    let ramp = Ramp::new(axis, (0..all.len()).filter_map(|row| cell(&all, figure, row)));

    let panel = |(which, table): (usize, &Table)| {
        let (mut blocks, mut labels) = (Vec::new(), Vec::new());
        for row in 0..table.len() {
            let Some(value) = cell(table, figure, row) else { continue };
            let [y, x] = [(&rows, keys[0]), (&columns, keys[1])].map(|(names, column)| {
                let name = key(table, column, row);
                let at = names.iter().position(|it| *it == name).unwrap_or(0) as f64;
                [at - 0.5, at + 0.5]
            });
            blocks.push(Block { x, y, color: ramp.color(value), label: labels.len() as u32 });
            labels.push(Some(scale.show(value)));
        }
        let panel = Panel::new(Axis::names(heading(by[1]), &columns), Axis::names(heading(by[0]), &rows));
        let height = (rows.len() as f32 * if rows.len() > 24 { 14.0 } else { 23.0 }).max(70.0);
        let mut panel = sheet.lacking(panel.titled(sheet.name(which)).tall(height), &phrase(figure));
        panel.add("", Mark::Blocks(blocks, Some(Column::text(labels))));
        Panel { ramp: Some(ramp.clone()), ..panel }
    };
    Ok(tables.iter().enumerate().map(panel).collect())
}

/// The values of a key for which `figure` is known, in order.
fn values(table: &Table, name: &str, figure: &str) -> Result<Vec<String>> {
    let known: Vec<u32> =
        (0..table.len() as u32).filter(|row| cell(table, figure, *row as usize).is_some()).collect();
    let mut keys = table.take(&known);
    keys.retain(|other, _| other == name);
    let keys = Grouping::of(&keys).keys;
    if keys.len() > MOST_VALUES {
        return Err(Error::usage(format!("`{name}` has {} values, too many for a heatmap", keys.len()))
            .hint("choose some with --where, or take classes, such as size_class"));
    }
    Ok(names_of(&keys, name))
}

/// The names in a column of distinct keys, with any hours or weekdays that are missing.
pub(super) fn names_of(keys: &Table, name: &str) -> Vec<String> {
    let mut names: Vec<String> = match name {
        "weekday" => WEEKDAYS.map(str::to_owned).into(),
        "hour" => (0..24).map(|hour| hour.to_string()).collect(),
        _ => Vec::new(),
    };
    let more: Vec<String> =
        (0..keys.len()).map(|row| key(keys, name, row)).filter(|it| !names.contains(it)).collect();
    names.extend(more);
    names
}
