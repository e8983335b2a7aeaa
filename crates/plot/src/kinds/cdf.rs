//! How jobs and their resource-time are distributed over the values of a column.

use jobtrace_analysis::{TableOptions, tables};
use jobtrace_model::{Column, Kind, Result, Table};

use super::{
    PlotKind,
    bars::{self, Bars},
    classes::{CLASS, Classes},
    measure::{heading, phrase, scale_of},
    sheet::{Sheet, grouped, pairs},
};
use crate::{Axis, Figure, Mark, Panel, Pen, Points, Scale};

pub(super) const KIND: PlotKind = PlotKind {
    name: "cdf",
    about: "The cumulative distribution --of a column, by jobs and by resource-time; bars for text",
    options: &["of", "by", "top", "resource", "log"],
    reads: &[],
    draw,
};

/// A line that rises at each point to its y, from `first`.
pub(crate) fn stairs(points: &[(f64, f64)], first: f64) -> Points {
    let mut before = first;
    points.iter().flat_map(|&(x, y)| [(x, std::mem::replace(&mut before, y)), (x, y)]).collect()
}

fn draw(sheet: &mut Sheet) -> Result<Figure> {
    let columns = sheet.options.of_or(&["runtime"]);
    let classes = sheet.options.by_one()?.map(|by| Classes::of(sheet, by)).transpose()?;
    let mut panels = Vec::new();
    for name in &columns {
        panels.extend(panels_of(sheet, name, classes.as_ref())?);
    }
    let names: Vec<String> = columns.iter().map(|name| phrase(name)).collect();
    let across = if sheet.weight() == "jobs" { 1 } else { 2 };
    Ok(sheet.figure(format!("Distribution of {}", names.join(" and ")), panels).in_columns(across))
}

/// The distribution of one column by jobs and, where they have sizes, by resource-time.
fn panels_of(sheet: &mut Sheet, name: &str, classes: Option<&Classes>) -> Result<Vec<Panel>> {
    let options = |by: &[&str]| TableOptions { of: Some(name.to_owned()), ..grouped(by) };
    let mut curves: Vec<(String, Pen, Table)> = Vec::new();
    for (which, trace) in sheet.each() {
        let Some(classes) = classes else {
            let table = tables::distribution(trace, &options(&[]), &mut sheet.notes)?;
            curves.push((sheet.name(which).to_owned(), Pen::series(which), table));
            continue;
        };
        let table = tables::distribution(&classes.mark(trace)?, &options(&[CLASS]), &mut sheet.notes)?;
        for (class, part) in classes.split(&table).into_iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            let pen = Pen { color: classes.entries[class].1, ..Pen::series(which * crate::Color::DISTINCT) };
            curves.push((sheet.about(which, &classes.name(class)), pen, part));
        }
    }
    let mut weights = vec![("jobs".to_owned(), "share".to_owned())];
    if sheet.weight() != "jobs" {
        weights.push((phrase(sheet.weight()), format!("{}_share", sheet.measure.prefix())));
    }
    let values = curves.iter().find_map(|(.., table)| table.column("value").filter(|it| !it.is_empty()));
    if values.map(Column::kind) == Some(Kind::Text) {
        let series: Vec<_> = curves.into_iter().map(|(name, pen, table)| (name, pen.color, table)).collect();
        let rows = bars::rows(sheet, series.iter().map(|it| &it.2), "value", "count", name);
        let bars = Bars { series: &series, key: "value", rows: &rows, label: heading(name) };
        let panel = |(noun, share): &(String, String)| {
            bars.panel(share, Axis::new(format!("Share of {noun}"), Scale::Share).log(sheet.options.log))
        };
        return Ok(weights.iter().map(panel).collect());
    }
    let scale = match curves.first().map(|(.., table)| scale_of(table, "value")) {
        _ if name == "limit_used" => Scale::Share,
        scale => scale.unwrap_or(Scale::Number),
    };
    let wide = matches!(scale, Scale::Duration | Scale::Size | Scale::Number);
    let x = Axis::new(heading(name), scale.clone())
        .log(sheet.options.log_or(wide) && !matches!(scale, Scale::Time(_)));
    let panel = |(noun, share): &(String, String)| {
        let y = Axis::new(format!("Cumulative share of {noun}"), Scale::Share).between(0.0, 1.0);
        let mut panel = sheet.lacking(Panel::new(x.clone(), y), &phrase(name));
        for (name, pen, table) in &curves {
            let points = pairs(table, ["value", &format!("cumulative_{share}")]);
            panel.add(name, Mark::Line(stairs(&points, 0.0), *pen));
        }
        panel
    };
    Ok(weights.iter().map(panel).collect())
}
