//! Named columns of equal length: the jobs of a trace, and the result of every analysis.

use std::{marker::PhantomData, sync::Arc};

use rayon::prelude::*;

use crate::{Clock, Column, Kind, Numbers, Quantity, Text, Time, Unit, Values, column::UNKNOWN};

/// The name of a column, with the type of its cells: a [`Quantity`], or [`Text`].
#[derive(Debug)]
pub struct Key<T> {
    /// The column's name.
    pub name: &'static str,
    cells: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    /// The key of this name.
    pub const fn new(name: &'static str) -> Self {
        Self { name, cells: PhantomData }
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

/// Named columns of equal length. Cloning is cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    columns: Vec<(String, Column)>,
    rows: usize,
    /// What the times in it mean.
    pub clock: Clock,
}

impl Table {
    /// A table with no columns yet.
    pub fn new(rows: usize, clock: Clock) -> Self {
        Self { columns: Vec::new(), rows, clock }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Each column with its name, in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, &Column)> + Clone {
        self.columns.iter().map(|(name, column)| (name.as_str(), column))
    }

    /// The names of the columns, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.columns().map(|(name, _)| name)
    }

    /// The column of this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns().find(|(known, _)| *known == name).map(|(_, column)| column)
    }

    /// The values of a column, all unknown if the table lacks it. Look them up once, outside any loop.
    pub fn values<T: Quantity>(&self, key: Key<T>) -> Values<'_, T> {
        match self.column(key.name) {
            Some(Column::Numbers(numbers)) if numbers.unit == T::UNIT => Values::new(&numbers.raw),
            _ => Values::new(&[]),
        }
    }

    /// The text of a column, all unknown if the table lacks it.
    pub fn text(&self, key: Key<Text>) -> Text {
        self.column(key.name).map(|column| column.to_text(&self.clock)).unwrap_or_default()
    }

    /// Adds a column, or replaces the one of that name.
    ///
    /// # Panics
    /// If its length is not the table's.
    pub fn set(&mut self, name: &str, column: Column) {
        assert_eq!(column.len(), self.rows, "column `{name}` has the wrong length");
        match self.columns.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = column,
            None => self.columns.push((name.to_owned(), column)),
        }
    }

    /// The table with one more column, as by [`Table::set`].
    pub fn with(mut self, name: &str, column: Column) -> Self {
        self.set(name, column);
        self
    }

    /// Changes some cells of a column in place, adding the column when the first known value comes.
    pub fn edit<T: Quantity>(&mut self, key: Key<T>, cells: impl IntoIterator<Item = (usize, Option<T>)>) {
        let absent = self.values(key).is_empty();
        let mut cells = cells.into_iter().skip_while(|(_, cell)| absent && cell.is_none()).peekable();
        if cells.peek().is_none() {
            return;
        }
        if absent {
            self.set(key.name, Column::unknown(Kind::Numbers(T::UNIT), self.rows));
        }
        if let Some((_, Column::Numbers(numbers))) =
            self.columns.iter_mut().find(|(name, _)| name == key.name)
        {
            let raw = Arc::make_mut(&mut numbers.raw);
            cells.for_each(|(row, cell)| raw[row] = cell.map_or(UNKNOWN, T::raw));
        }
    }

    /// Replaces each known time, in every column of times.
    pub fn move_times(&mut self, to: impl Fn(Time) -> Time + Sync) {
        self.move_rows(|_, time| to(time));
    }

    /// As [`Table::move_times`], given the row of each.
    pub fn move_rows(&mut self, to: impl Fn(usize, Time) -> Time + Sync) {
        self.columns.par_iter_mut().for_each(|(_, column)| {
            if let Column::Numbers(Numbers { unit: Unit::Time, raw }) = column {
                let known = Arc::make_mut(raw).iter_mut().enumerate().filter(|(_, raw)| **raw != UNKNOWN);
                known.for_each(|(row, raw)| *raw = to(row, Time(*raw)).0);
            }
        });
    }

    /// Takes a column out.
    pub fn remove(&mut self, name: &str) -> Option<Column> {
        let at = self.columns.iter().position(|(known, _)| known == name)?;
        Some(self.columns.remove(at).1)
    }

    /// Keeps the columns that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Column) -> bool) {
        self.columns.retain(|(name, column)| keep(name, column));
    }

    /// Orders the columns by a key of their names; ties keep their order.
    pub fn sort_columns<K: Ord>(&mut self, key: impl Fn(&str) -> K) {
        self.columns.sort_by_key(|(name, _)| key(name));
    }

    /// These rows, in this order; a row past the end is all unknown.
    pub fn take(&self, rows: &[u32]) -> Self {
        let columns =
            self.columns.par_iter().map(|(name, column)| (name.clone(), column.take(rows))).collect();
        Self { columns, rows: rows.len(), clock: self.clock.clone() }
    }

    /// The tables one after another, on the first one's clock. A column that one lacks is unknown there.
    pub fn concat(tables: &[&Self]) -> Self {
        let mut names: Vec<&str> = Vec::new();
        for name in tables.iter().flat_map(|table| table.names()) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let clock = tables.first().map(|table| table.clock.clone()).unwrap_or_default();
        let join = |name: &&str| {
            let parts: Vec<_> = tables.iter().map(|table| (table.column(name), table.rows)).collect();
            ((*name).to_owned(), Column::concat(&parts, &clock))
        };
        let columns = names.par_iter().map(join).collect();
        Self { columns, rows: tables.iter().map(|table| table.rows).sum(), clock }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job;

    #[test]
    fn tables_join_by_column_name_and_unlike_ids_become_text() {
        let first = Table::new(1, Clock::Local)
            .with("job_id", Column::numbers(Unit::Id, [Some(7)]))
            .with("submit", Column::of([Some(Time(5))]));
        let second = Table::new(1, Clock::Local).with("job_id", Column::text([Some("7_1")]));
        let both = Table::concat(&[&first, &second]);
        assert_eq!(both.text(job::ID).iter().collect::<Vec<_>>(), [Some("7"), Some("7_1")]);
        assert_eq!([0, 1].map(|row| both.values(job::SUBMIT).get(row)), [Some(Time(5)), None]);
    }

    #[test]
    fn an_edit_adds_a_column_only_for_a_known_value() {
        let mut table = Table::new(2, Clock::Local);
        table.edit(job::END, [(0, None)]);
        assert!(table.column("end").is_none());
        table.edit(job::END, [(1, Some(Time(3)))]);
        assert_eq!(table.values(job::END).known().collect::<Vec<_>>(), [Time(3)]);
    }
}
