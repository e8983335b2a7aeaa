//! Building a table row by row. A column that is never set costs nothing.

use std::{collections::TryReserveError, sync::Arc};

use crate::{
    Clock, Column, Key, Kind, Numbers, Quantity, State, Table, TextBuilder, Unit, column::UNKNOWN, decimal,
};

/// A column of a [`TableBuilder`], and of its clones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(usize);

/// Only one of the three stores is in use.
#[derive(Clone, Debug)]
struct Cells {
    name: String,
    kind: Kind,
    numbers: Vec<i64>,
    floats: Vec<f64>,
    text: TextBuilder,
}

impl Cells {
    /// Ids are stored as numbers until one of them is not.
    #[cold]
    fn ids_to_text(&mut self) {
        for (row, id) in std::mem::take(&mut self.numbers).into_iter().enumerate() {
            if id != UNKNOWN {
                self.text.set_numeral(row, id);
            }
        }
        self.kind = Kind::Text;
    }
}

#[inline]
fn put<T: Copy>(cells: &mut Vec<T>, row: usize, unknown: T, value: T) {
    #[cold]
    fn pad<T: Copy>(cells: &mut Vec<T>, row: usize, unknown: T) {
        cells.resize(row, unknown);
    }
    if cells.len() != row {
        pad(cells, row, unknown);
    }
    cells.push(value);
}

fn drain<T: Copy>(cells: &mut Vec<T>, row: usize, unknown: T, piece: &mut Vec<T>) {
    if !piece.is_empty() {
        cells.resize(row, unknown);
        cells.append(piece);
    }
}

/// Builds a [`Table`]: declare the columns, then set any cells of a row and end it.
///
/// For parallel work, clone the builder once its columns are declared, fill each clone with a piece
/// of the input, and [`drain`](TableBuilder::drain) the clones into the original in order.
#[derive(Clone, Debug, Default)]
pub struct TableBuilder {
    columns: Vec<Cells>,
    rows: usize,
}

impl TableBuilder {
    /// Declares a column, or finds the one already declared under this name.
    pub fn declare(&mut self, name: &str, kind: Kind) -> Slot {
        Slot(self.columns.iter().position(|cells| cells.name == name).unwrap_or_else(|| {
            let (numbers, floats, text) = Default::default();
            self.columns.push(Cells { name: name.to_owned(), kind, numbers, floats, text });
            self.columns.len() - 1
        }))
    }

    /// Declares a column of quantities.
    pub fn declare_key<T: Quantity>(&mut self, key: Key<T>) -> Slot {
        self.declare(key.name, Kind::Numbers(T::UNIT))
    }

    /// The number of rows ended.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether no row has been ended.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Sets a cell of a column of exact numbers, in this row. The last value set stands.
    #[inline]
    pub fn number(&mut self, slot: Slot, value: impl Quantity) {
        put(&mut self.columns[slot.0].numbers, self.rows, UNKNOWN, value.raw());
    }

    /// Sets a cell of a column of floats.
    #[inline]
    pub fn float(&mut self, slot: Slot, value: f64) {
        put(&mut self.columns[slot.0].floats, self.rows, f64::NAN, value);
    }

    /// Sets a cell of a column of text or ids. Empty text is unknown.
    #[inline]
    pub fn text(&mut self, slot: Slot, word: &[u8]) {
        let cells = &mut self.columns[slot.0];
        if cells.kind != Kind::Text && !word.is_empty() {
            match decimal::parse_canonical(word) {
                Some(id) => return put(&mut cells.numbers, self.rows, UNKNOWN, id),
                None => cells.ids_to_text(),
            }
        }
        cells.text.set(self.rows, word);
    }

    /// Sets a cell of a column of text or ids to a whole number.
    #[inline]
    pub fn numeral(&mut self, slot: Slot, number: i64) {
        let cells = &mut self.columns[slot.0];
        match cells.kind {
            Kind::Text => cells.text.set_numeral(self.rows, number),
            _ => put(&mut cells.numbers, self.rows, UNKNOWN, number),
        }
    }

    /// Sets a cell of a column of text to the name of a state.
    #[inline]
    pub fn state(&mut self, slot: Slot, state: State) {
        self.columns[slot.0].text.set_state(self.rows, state);
    }

    /// Ends the row; the cells not set are unknown.
    #[inline]
    pub fn end_row(&mut self) {
        self.rows += 1;
    }

    /// Forgets the cells set since the last row ended.
    pub fn abandon_row(&mut self) {
        for cells in &mut self.columns {
            cells.numbers.truncate(self.rows);
            cells.floats.truncate(self.rows);
            cells.text.codes().truncate(self.rows);
        }
    }

    /// Moves the rows of `piece`, a clone of this builder, to its end. The piece can then be refilled.
    pub fn drain(&mut self, piece: &mut Self) {
        for (ours, theirs) in self.columns.iter_mut().zip(&mut piece.columns) {
            if ours.kind != theirs.kind {
                let ids = if ours.kind == Kind::Numbers(Unit::Id) { &mut *ours } else { &mut *theirs };
                ids.ids_to_text();
            }
            drain(&mut ours.numbers, self.rows, UNKNOWN, &mut theirs.numbers);
            drain(&mut ours.floats, self.rows, f64::NAN, &mut theirs.floats);
            ours.text.drain_from(self.rows, &mut theirs.text);
        }
        self.rows += std::mem::take(&mut piece.rows);
    }

    /// Makes room for the rows of `piece`, so that a lack of memory is an error and not the end of the process.
    pub fn make_room(&mut self, piece: &mut Self) -> Result<(), TryReserveError> {
        fn reserve<T>(cells: &mut Vec<T>, more: &[T], rows: usize) -> Result<(), TryReserveError> {
            cells.try_reserve(if more.is_empty() {
                0
            } else {
                (rows + more.len()).saturating_sub(cells.len())
            })
        }
        for (ours, theirs) in self.columns.iter_mut().zip(&mut piece.columns) {
            reserve(&mut ours.numbers, &theirs.numbers, self.rows)?;
            reserve(&mut ours.floats, &theirs.floats, self.rows)?;
            reserve(ours.text.codes(), theirs.text.codes(), self.rows)?;
        }
        Ok(())
    }

    /// Makes room for about `rows` rows in all, in the columns that are in use. Room that cannot be
    /// had is no error, since `rows` is a guess.
    pub fn expect(&mut self, rows: usize) {
        fn reserve<T>(cells: &mut Vec<T>, rows: usize) {
            if !cells.is_empty() {
                cells.try_reserve_exact(rows.saturating_sub(cells.len())).ok();
            }
        }
        for cells in &mut self.columns {
            reserve(&mut cells.numbers, rows);
            reserve(&mut cells.floats, rows);
            reserve(cells.text.codes(), rows);
            cells.text.expected = rows;
        }
    }

    /// The table, without the columns in which no cell was set.
    pub fn finish(self, clock: Clock) -> Table {
        let mut table = Table::new(self.rows, clock);
        for Cells { name, kind, mut numbers, mut floats, mut text } in self.columns {
            let column = match kind {
                Kind::Numbers(unit) if !numbers.is_empty() => {
                    numbers.resize(self.rows, UNKNOWN);
                    Column::Numbers(Numbers { unit, raw: Arc::new(numbers) })
                }
                Kind::Floats if !floats.is_empty() => {
                    floats.resize(self.rows, f64::NAN);
                    Column::Floats(Arc::new(floats))
                }
                Kind::Text if !text.codes().is_empty() => Column::Text(text.finish(self.rows)),
                _ => continue,
            };
            table.set(&name, column);
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Time, job};

    #[test]
    fn pieces_join_in_order_whatever_kind_their_ids_are() {
        let mut whole = TableBuilder::default();
        let id = whole.declare("job_id", Kind::Numbers(Unit::Id));
        let end = whole.declare_key(job::END);
        whole.declare_key(job::START);
        let mut pieces = [whole.clone(), whole.clone()];
        for (piece, word) in [(0, "1"), (1, "007"), (0, "3")] {
            pieces[piece].number(end, Time(9));
            pieces[piece].abandon_row();
            pieces[piece].text(id, word.as_bytes());
            pieces[piece].end_row();
            whole.drain(&mut pieces[piece]);
        }
        let table = whole.finish(Clock::Local);
        assert_eq!(table.names().collect::<Vec<_>>(), ["job_id"]);
        assert_eq!(table.text(job::ID).iter().flatten().collect::<Vec<_>>(), ["1", "007", "3"]);
    }
}
