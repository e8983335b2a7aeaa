//! Users, queues or any other groups: what they used, how they waited and how their jobs ended.

use jobtrace_analysis::tables;
use jobtrace_model::{Column, Error, Result, Table, human};

use super::{
    PlotKind,
    bars::{self, Bars},
    classes::state_color,
    measure::{capitalized, heading, phrase, scale_of},
    sheet::{Sheet, cell, grouped, pairs},
};
use crate::{Axis, Block, Color, Figure, Mark, Panel, Pen, Scale, Spread, Swatch};

const READS: &[&str] = &["user", "queue", "state", "time_limit"];
const USUAL_GROUPS: [&str; 3] = ["user", "queue", "size_class"];

pub(super) const GROUPS: PlotKind = PlotKind {
    name: "groups",
    about: "Resource-hours, jobs and mean wait of the largest users, or of any groups --by a column",
    options: &["by", "of", "top", "resource", "normalize", "log"],
    reads: READS,
    draw: groups,
};

pub(super) const STATES: PlotKind = PlotKind {
    name: "states",
    about: "How jobs ended, by size or --by any column",
    options: &["by", "top", "resource"],
    reads: READS,
    draw: states,
};

pub(super) const BOXES: PlotKind = PlotKind {
    name: "boxes",
    about: "Box plots --of wait, runtime or utilization, for each queue or --by any column",
    options: &["by", "of", "top", "resource", "every", "log"],
    reads: READS,
    draw: boxes,
};

pub(super) const SHARES: PlotKind = PlotKind {
    name: "shares",
    about: "How much of the resource-time, jobs and waiting falls to the largest users",
    options: &["by", "of", "log"],
    reads: READS,
    draw: shares,
};

/// Refuses a name that is not among the figures of a `groups` table.
pub(crate) fn check_figure(table: &Table, keys: usize, name: &str) -> Result<()> {
    match table.names().skip(keys).any(|known| known == name) {
        true => Ok(()),
        false => Err(Error::unknown("figure of a group", name, table.names().skip(keys))),
    }
}

fn groups(sheet: &mut Sheet) -> Result<Figure> {
    let (by, weight) = (sheet.by_or(&USUAL_GROUPS)?, sheet.weight());
    let share = format!("{}_share", sheet.measure.prefix());
    let mut usual = match sheet.options.normalize {
        true => vec![&share[..], "job_share", "wait_share"],
        false => vec![weight, "jobs", "mean_wait"],
    };
    usual.drain(..usize::from(weight == "jobs"));
    let columns = sheet.options.of_or(&usual);
    let tables = sheet.tables(tables::groups, &grouped(&[by]))?;
    columns.iter().try_for_each(|name| check_figure(&tables[0], 1, name))?;
    let key = tables[0].names().next().unwrap_or(by).to_owned();
    let rank =
        if sheet.options.of.is_empty() || columns[0].ends_with("_share") { weight } else { columns[0] };
    let rows = bars::rows(sheet, tables.iter(), &key, rank, by);
    let series = bars::series(sheet, tables);
    let bars = Bars { series: &series, key: &key, rows: &rows, label: heading(by) };
    let panel = |name: &&str| {
        let x = Axis::new(heading(name), scale_of(&series[0].2, name)).log(sheet.options.log);
        sheet.lacking(bars.panel(name, x), &phrase(name))
    };
    let panels = columns.iter().map(panel).collect();
    Ok(sheet.figure(format!("Jobs by {}", phrase(by)), panels).in_columns(columns.len().min(3)))
}

fn states(sheet: &mut Sheet) -> Result<Figure> {
    let by = sheet.by_or(&["size_class"])?;
    let tables = sheet.tables(tables::groups, &grouped(&[by]))?;
    let key = tables[0].names().next().unwrap_or(by).to_owned();
    let rows = bars::rows(sheet, tables.iter(), &key, sheet.weight(), by);
    let mut panels = Vec::new();
    for series in bars::series(sheet, tables) {
        let bars = Bars { series: std::slice::from_ref(&series), key: &key, rows: &rows, label: heading(by) };
        let x = Axis::new("Share of jobs", Scale::Share).between(0.0, 1.0);
        let mut panel = sheet.lacking(bars.blank(x).titled(&series.0), "states");
        let table = &series.2;
        let columns = table
            .names()
            .skip_while(|name| *name != "completed_share")
            .take_while(|it| it.ends_with("_share"));
        let (mut so_far, mut blocks, mut labels) = (vec![0.0; table.len()], Vec::new(), Vec::new());
        for column in columns {
            let state = column.trim_end_matches("_share");
            for (row, y) in bars.places(0) {
                let Some(share) = cell(table, column, row).filter(|share| *share > 0.0) else { continue };
                let (from, color) = (so_far[row], state_color(state));
                so_far[row] += share;
                blocks.push(Block { x: [from, from + share], y, color, label: labels.len() as u32 });
                labels.push(Some(format!("{:.0}%", share * 100.0)));
                panel.explain(state.replace('_', " "), Swatch::Patch(color));
            }
        }
        panel.add("", Mark::Blocks(blocks, Some(Column::text(labels))));
        panels.push(panel);
    }
    Ok(sheet.figure(format!("How jobs ended, by {}", phrase(by)), panels))
}

fn boxes(sheet: &mut Sheet) -> Result<Figure> {
    let (by, columns) = (sheet.by_or(&["queue", "size_class"])?, sheet.options.of_or(&["wait", "runtime"]));
    let groups = sheet.tables(tables::groups, &grouped(&[by]))?;
    let key = groups[0].names().next().unwrap_or(by).to_owned();
    let rows = bars::rows(sheet, groups.iter(), &key, sheet.weight(), by);
    let mut panels = Vec::new();
    for name in &columns {
        let (tables, column, x) = match *name {
            "wait" | "runtime" => {
                let x = Axis::new(heading(name), Scale::Duration).log(sheet.options.log_or(true));
                (groups.clone(), (*name).to_owned(), x)
            }
            "utilization" => {
                sheet.need_capacity(sheet.measure)?;
                let options =
                    jobtrace_analysis::TableOptions { every: sheet.options.every, ..grouped(&[by]) };
                let column = format!("{}_utilization", sheet.measure.prefix());
                let x = Axis::new(heading(&column), Scale::Share).log(sheet.options.log);
                (sheet.tables(tables::utilization, &options)?, column, x)
            }
            _ => {
                return Err(Error::unknown("subject of box plots", name, ["wait", "runtime", "utilization"]));
            }
        };
        let series = bars::series(sheet, tables);
        let bars = Bars { series: &series, key: &key, rows: &rows, label: heading(by) };
        let mut panel = sheet.lacking(bars.blank(x), &phrase(name));
        for (which, (name, color, table)) in series.iter().enumerate() {
            for (row, [from, to]) in bars.places(which) {
                let figures =
                    ["min", "p25", "p50", "p75", "p95"].map(|it| cell(table, &format!("{it}_{column}"), row));
                if let [Some(low), Some(first), Some(median), Some(third), Some(high)] = figures {
                    let y = [from + (to - from) * 0.1, to - (to - from) * 0.1];
                    let color = if sheet.is_single() { Color::series(4) } else { *color };
                    panel.add(name, Mark::Spread(Spread { y, x: [low, first, median, third, high], color }));
                }
            }
        }
        panels.push(panel);
    }
    sheet.caption.add("A box spans the quartiles, with a line at the median; whiskers reach the least value and the 95th percentile.");
    let names: Vec<String> = columns.iter().map(|name| phrase(name)).collect();
    let title = capitalized(&format!("{} by {}", names.join(" and "), phrase(by)));
    Ok(sheet.figure(title, panels).in_columns(columns.len()))
}

fn shares(sheet: &mut Sheet) -> Result<Figure> {
    let by = sheet.by_or(&USUAL_GROUPS)?;
    let tables = sheet.tables(tables::concentration, &grouped(&[by]))?;
    let known = |name: &&str| tables.iter().any(|table| cell(table, name, 0).is_some());
    let usual: Vec<&str> =
        ["gpu_share", "cpu_share", "job_share", "wait_share"].into_iter().filter(known).collect();
    let columns = sheet.options.of_or(&usual);
    columns.iter().try_for_each(|name| check_figure(&tables[0], 2, name))?;
    let x = Axis::new(format!("Share of all {}s, the largest first", phrase(by)), Scale::Share);
    let blank = Panel::new(
        x.between(0.0, 1.0).log(sheet.options.log),
        Axis::new("Their share", Scale::Share).between(0.0, 1.0),
    );
    let mut panels = vec![blank; if sheet.is_single() { 1 } else { columns.len().max(1) }];
    for (number, name) in columns.iter().enumerate() {
        let what = match *name {
            "job_share" => "jobs".to_owned(),
            "wait_share" => "waiting".to_owned(),
            _ => phrase(&name.replace("share", "hours")),
        };
        for (which, table) in tables.iter().enumerate().filter(|(_, table)| cell(table, name, 0).is_some()) {
            let line = [(0.0, 0.0)].into_iter().chain(pairs(table, ["group_share", name])).collect();
            if sheet.is_single() {
                panels[0].add(&what, Mark::Line(line, Pen::series(number)));
                sheet.caption.add(format!(
                    "Each curve ranks them anew, of {} in all.",
                    human::count(table.len() as u64)
                ));
            } else {
                panels[number].title = capitalized(&what);
                panels[number].add(sheet.name(which), Mark::Line(line, Pen::series(which)));
            }
        }
    }
    let figure = sheet.figure(format!("The shares of the largest {}s", phrase(by)), panels).in_columns(2);
    Ok(Figure { width: if sheet.is_single() { 560.0 } else { figure.width }, ..figure })
}
