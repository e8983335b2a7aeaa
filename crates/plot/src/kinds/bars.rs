//! Bars that lie across the page, a row for each group, so that names of any length can be read.

use std::collections::HashMap;

use jobtrace_model::{Table, derived, human};

use super::{
    measure::phrase,
    sheet::{Sheet, cell, key},
};
use crate::{Axis, Block, Color, Mark, Panel};

const USUAL_ROWS: usize = 15;
/// Groups with an order of their own, such as months, are all shown up to so many.
const MOST_ORDERED_ROWS: usize = 60;
/// The share of a row that its bars fill.
const THICKNESS: f64 = 0.76;

/// The names of the groups to show: those with the most `weight`, or all if `column` has an order.
pub(crate) fn rows<'a>(
    sheet: &mut Sheet,
    tables: impl Iterator<Item = &'a Table>,
    key_column: &str,
    weight: &str,
    column: &str,
) -> Vec<String> {
    let (mut rows, mut places) = (Vec::<(String, f64)>::new(), HashMap::new());
    for table in tables {
        for row in 0..table.len() {
            let at = *places.entry(key(table, key_column, row)).or_insert_with_key(|name| {
                rows.push((name.clone(), 0.0));
                rows.len() - 1
            });
            rows[at].1 += cell(table, weight, row).unwrap_or(0.0);
        }
    }
    let ordered =
        derived::ALL.iter().any(|it| it.name == column) || ["cpus", "gpus", "nodes"].contains(&column);
    let most = sheet.options.top.map_or(if ordered { MOST_ORDERED_ROWS } else { USUAL_ROWS }, usize::from);
    let mut kept: Vec<usize> = (0..rows.len()).collect();
    kept.sort_by(|one, other| rows[*other].1.total_cmp(&rows[*one].1));
    if kept.len() > most {
        let all = human::count(kept.len() as u64);
        sheet.caption.add(format!("Shown are the {most} of {all} with the most {}.", phrase(weight)));
        kept.truncate(most);
    }
    if ordered {
        kept.sort_unstable();
    }
    kept.into_iter().map(|at| std::mem::take(&mut rows[at].0)).collect()
}

/// Tables that have a row for each group, set side by side.
pub(crate) struct Bars<'a> {
    /// The name, color and table of each series.
    pub series: &'a [(String, Color, Table)],
    /// The column that names a table's groups.
    pub key: &'a str,
    pub rows: &'a [String],
    pub label: String,
}

impl Bars<'_> {
    pub fn blank(&self, x: Axis) -> Panel {
        let each =
            if self.series.len() > 1 { 13.0 * self.series.len() as f32 / THICKNESS as f32 } else { 20.0 };
        Panel::new(x, Axis::names(&self.label, self.rows)).tall((each * self.rows.len() as f32).max(70.0))
    }

    /// For each shown group of one series: its row in the table, and its lower and upper y.
    pub fn places(&self, series: usize) -> impl Iterator<Item = (usize, [f64; 2])> {
        let (table, thickness) = (&self.series[series].2, THICKNESS / self.series.len() as f64);
        (0..table.len()).filter_map(move |row| {
            let name = key(table, self.key, row);
            let at = self.rows.iter().position(|shown| *shown == name)?;
            let from = at as f64 - THICKNESS / 2.0 + series as f64 * thickness;
            Some((row, [from, from + thickness]))
        })
    }

    /// Bars of one column, each with its value.
    pub fn panel(&self, column: &str, x: Axis) -> Panel {
        let mut panel = self.blank(x);
        for (series, (name, color, table)) in self.series.iter().enumerate() {
            let values = self.places(series).filter_map(|(row, y)| Some((cell(table, column, row)?, y)));
            let blocks: Vec<_> =
                values.map(|(value, y)| Block { x: [0.0, value], y, color: *color, label: 0 }).collect();
            let value =
                |it: &Block| Mark::Value((it.x[1], (it.y[0] + it.y[1]) / 2.0), panel.x.scale.show(it.x[1]));
            let values: Vec<Mark> = blocks.iter().map(value).collect();
            panel.add(name, Mark::Blocks(blocks, None));
            panel.marks.extend(values);
        }
        panel
    }
}

/// A table of each trace as a series.
pub(crate) fn series(sheet: &Sheet, tables: Vec<Table>) -> Vec<(String, Color, Table)> {
    let each = |(which, table)| (sheet.name(which).to_owned(), Color::series(which), table);
    tables.into_iter().enumerate().map(each).collect()
}
