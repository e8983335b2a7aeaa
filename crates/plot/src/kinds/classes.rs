//! Jobs in a few colored classes: the largest groups of a column, and the rest.

use std::collections::HashMap;

use jobtrace_analysis::{Grouping, TableOptions, tables};
use jobtrace_model::{Column, Notes, Result, State, Table, Trace, job};

use super::{
    measure::phrase,
    sheet::{Sheet, cell, key},
};
use crate::{Color, Panel, Swatch};

/// The column that [`Classes::mark`] adds.
pub(crate) const CLASS: &str = "figure class";

pub(crate) struct Classes {
    column: String,
    /// The name and color of each class. If any job is in no named group, the last is theirs.
    pub entries: Vec<(String, Color)>,
    named: usize,
}

impl Classes {
    /// The groups of `column` that used the most, alike in all traces. If all have room, they keep
    /// their own order, which for sizes and dates means something.
    pub fn of(sheet: &Sheet, column: &str) -> Result<Self> {
        let options = TableOptions { of: Some(column.to_owned()), ..TableOptions::default() };
        let weight = Some(sheet.weight()).filter(|name| *name != "jobs").unwrap_or("count");
        let (mut weights, mut places) = (Vec::<(String, f64)>::new(), HashMap::new());
        let mut unknown = false;
        for (_, trace) in sheet.each() {
            let table = tables::distribution(trace, &options, &mut Notes::default())?;
            for row in 0..table.len() {
                let at = *places.entry(key(&table, "value", row)).or_insert_with_key(|name| {
                    weights.push((name.clone(), 0.0));
                    weights.len() - 1
                });
                weights[at].1 += cell(&table, weight, row).unwrap_or(0.0);
            }
            let values = trace.column(column)?;
            unknown |= (0..trace.len()).any(|row| !values.is_known(row));
        }
        let most = sheet.options.top.map_or(Color::DISTINCT, usize::from);
        let others = weights.len().saturating_sub(most);
        if others > 0 {
            weights.sort_by(|one, other| other.1.total_cmp(&one.1));
            weights.truncate(most);
        }
        let entry = |(at, (name, _)): (usize, (String, f64))| {
            let color = if column == job::STATE.name { state_color(&name) } else { class_color(at) };
            (name, color)
        };
        let named = weights.len();
        let mut entries: Vec<_> = weights.into_iter().enumerate().map(entry).collect();
        if others > 0 || unknown || entries.is_empty() {
            let name = match others {
                0 => "unknown".to_owned(),
                1 => "1 other".to_owned(),
                _ => format!("{} others", jobtrace_model::human::count(others as u64)),
            };
            entries.push((name, Color::OTHER));
        }
        Ok(Self { column: column.to_owned(), entries, named })
    }

    /// The class of each job.
    pub fn assign(&self, trace: &Trace) -> Result<Vec<u8>> {
        let grouping = Grouping::by(trace, &[&self.column])?;
        let class = |group: usize| {
            let name = key(&grouping.keys, &self.column, group);
            self.entries[..self.named].iter().position(|it| it.0 == name).unwrap_or(self.entries.len() - 1)
                as u8
        };
        let classes: Vec<u8> = (0..grouping.len()).map(class).collect();
        Ok((0..trace.len()).map(|row| classes[grouping.group(row)]).collect())
    }

    /// `trace` with the number of each job's class in the column [`CLASS`].
    pub fn mark(&self, trace: &Trace) -> Result<Trace> {
        let mut marked = trace.clone();
        marked
            .jobs
            .set(CLASS, Column::of(self.assign(trace)?.into_iter().map(|class| Some(i64::from(class)))));
        Ok(marked)
    }

    /// The rows of each class in a table that is grouped by [`CLASS`].
    pub fn split(&self, table: &Table) -> Vec<Table> {
        let mut rows = vec![Vec::new(); self.entries.len()];
        if let Some(classes) = table.column(CLASS) {
            (0..table.len())
                .for_each(|row| rows[classes.to_f64(row).unwrap_or(0.0) as usize].push(row as u32));
        }
        rows.iter().map(|rows| table.take(rows)).collect()
    }

    /// What the legend calls a class. A bare number gets the column's name before it.
    pub fn name(&self, class: usize) -> String {
        let name = &self.entries[class].0;
        if name.parse::<f64>().is_ok() { format!("{} {name}", phrase(&self.column)) } else { name.clone() }
    }

    pub fn explain(&self, panel: &mut Panel) {
        for (class, (_, color)) in self.entries.iter().enumerate() {
            panel.explain(self.name(class), Swatch::Patch(*color));
        }
    }
}

/// Past the palette, its colors return in lighter and darker shades.
fn class_color(index: usize) -> Color {
    let toward = [Color::PAPER, Color::PAPER, Color::INK][index / Color::DISTINCT % 3];
    Color::series(index).mix(toward, [0.0, 0.55, 0.45][index / Color::DISTINCT % 3])
}

/// A state has the same color in every figure.
pub(crate) fn state_color(name: &str) -> Color {
    use State::*;
    let order = [
        Completed,
        Cancelled,
        Running,
        Timeout,
        Preempted,
        Failed,
        Pending,
        NodeFail,
        Requeued,
        Suspended,
        Skipped,
        OutOfMemory,
        Rejected,
    ];
    order.iter().position(|state| state.name() == name).map_or(Color::OTHER, class_color)
}
