//! Utilization and submissions by the calendar.

use jobtrace_analysis::{Grouping, tables};
use jobtrace_model::{Error, Result, Table};

use super::{
    PlotKind,
    measure::{heading, phrase, scale_of},
    sheet::{Sheet, cell, grouped, key},
};
use crate::{Axis, Block, Color, Figure, Mark, Panel};

pub(super) const KIND: PlotKind = PlotKind {
    name: "rhythm",
    about: "Utilization and submissions by hour of the day, or --by weekday, day, week or month",
    options: &["by", "of", "resource", "normalize", "log"],
    reads: &["state", "time_limit"],
    draw,
};

const PERIODS: [&str; 5] = ["hour", "weekday", "day", "week", "month"];

fn draw(sheet: &mut Sheet) -> Result<Figure> {
    let by = sheet.options.by_one()?.unwrap_or("hour");
    if !PERIODS.contains(&by) {
        return Err(Error::unknown("period", by, PERIODS));
    }
    let mut columns = Vec::new();
    let groups = sheet.tables(tables::groups, &grouped(&[by]))?;
    for name in sheet.options.of_or(&[if sheet.options.normalize { "job_share" } else { "jobs" }]) {
        super::groups::check_figure(&groups[0], 1, name)?;
        columns.push((name.to_owned(), groups.clone()));
    }
    if sheet.options.of.is_empty() && sheet.need_capacity(sheet.measure).is_ok() {
        let name = format!("{}_utilization", sheet.measure.prefix());
        columns.insert(0, (name, sheet.tables(tables::cycle, &grouped(&[by]))?));
    }
    let mut keys = Table::concat(&columns.iter().flat_map(|(_, tables)| tables).collect::<Vec<_>>());
    keys.retain(|name, _| name == by);
    let names = super::heatmap::names_of(&Grouping::of(&keys).keys, by);

    let width = 0.8 / sheet.traces.len() as f64;
    let panel = |(name, tables): &(String, Vec<Table>)| {
        let label = if name == "jobs" { "Jobs submitted".to_owned() } else { heading(name) };
        let y = Axis::new(label, scale_of(&tables[0], name)).log(sheet.options.log);
        let mut panel =
            sheet.lacking(Panel::new(Axis::names(heading(by), &names), y).tall(180.0), &phrase(name));
        for (which, table) in tables.iter().enumerate() {
            let bar = |row: usize| {
                let own = key(table, by, row);
                let from = names.iter().position(|it| *it == own)? as f64 - 0.4 + which as f64 * width;
                let y = [0.0, cell(table, name, row)?];
                Some(Block { x: [from, from + width], y, color: Color::series(which), label: 0 })
            };
            panel.add(sheet.name(which), Mark::Blocks((0..table.len()).filter_map(bar).collect(), None));
        }
        panel
    };
    let title = format!("The load by {}", if by == "hour" { "hour of the day" } else { by });
    Ok(sheet.figure(title, columns.iter().map(panel).collect()))
}
