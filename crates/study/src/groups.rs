//! Schedules side by side for each group of jobs: who gains, and who pays for it.

use jobtrace_analysis::{Grouping, SummaryOptions, TableOptions, tables};
use jobtrace_model::{Column, Kind, Notes, Result, Table, Trace, Unit};
use serde_json::{Map, Value};

use crate::{Comparison, Entry};

const FIGURES: [&str; 7] =
    ["jobs", "started", "mean_wait", "p95_wait", "max_wait", "mean_turnaround", "mean_bounded_slowdown"];

/// The groups of one schedule: a row for each, with its keys and then its figures.
#[derive(Clone, Debug)]
pub struct Groups(Table);

impl Groups {
    pub(crate) fn of(schedule: &Trace, by: &[String], statistics: &SummaryOptions) -> Result<Self> {
        let counted = statistics.counted(schedule);
        let slowdown_bound = Some(statistics.slowdown_bound);
        let options = TableOptions { by: by.to_vec(), slowdown_bound, ..TableOptions::default() };
        let mut table = tables::groups(&counted, &options, &mut Notes::default())?;
        let keys: Vec<String> =
            table.names().take_while(|name| *name != FIGURES[0]).map(String::from).collect();
        table.retain(|name, _| FIGURES.contains(&name) || keys.iter().any(|key| key == name));
        Ok(Self(table))
    }

    pub(crate) fn to_json(&self) -> Value {
        let cell = |column: &Column, row: usize| match column.kind() {
            _ if !column.is_known(row) => Value::Null,
            Kind::Numbers(Unit::Count) => column.to_f64(row).map(|count| count as i64).into(),
            Kind::Text | Kind::Numbers(Unit::Id | Unit::Time) => column.show(row, &self.0.clock).into(),
            _ => column.to_f64(row).into(),
        };
        let object =
            |row| self.0.columns().map(|(name, it)| (name.to_owned(), cell(it, row))).collect::<Map<_, _>>();
        (0..self.0.len()).map(object).collect()
    }
}

impl Comparison {
    /// A row for each group and entry, with the rows of one group together; `None` unless groups were
    /// asked for.
    pub fn groups_table(&self) -> Option<Table> {
        let parts: Vec<&Table> =
            self.entries.iter().map(|it| Some(&it.groups.as_ref()?.0)).collect::<Option<_>>()?;
        let mut table = Table::concat(&parts);
        let mut keys = table.clone();
        keys.retain(|name, _| !FIGURES.contains(&name));
        let label = |label: fn(&Entry) -> &str| {
            let each = self.entries.iter().zip(&parts);
            Column::text(each.flat_map(|(entry, part)| std::iter::repeat_n(Some(label(entry)), part.len())))
        };
        if self.has_several_traces() {
            table.set("trace", label(|entry| &entry.trace));
        }
        table.set("policy", label(|entry| entry.summary.policy().0));
        table.sort_columns(|name| FIGURES.contains(&name));
        let (grouping, mut rows) = (Grouping::of(&keys), Vec::from_iter(0..table.len() as u32));
        rows.sort_by_key(|row| grouping.group(*row as usize));
        Some(table.take(&rows))
    }
}
