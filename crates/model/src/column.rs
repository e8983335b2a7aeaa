//! One column of a table. Unknown cells are `None`, never 0 or -1.

use std::{marker::PhantomData, sync::Arc};

use crate::{Clock, Quantity, Text, TextBuilder, Time, Unit, decimal};

pub(crate) const UNKNOWN: i64 = i64::MIN;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Exact numbers.
    Numbers(Unit),
    /// Scores and statistics.
    Floats,
    /// Text.
    Text,
}

/// Exact numbers of one unit. Cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct Numbers {
    pub(crate) unit: Unit,
    pub(crate) raw: Arc<Vec<i64>>,
}

impl Numbers {
    /// What the numbers stand for.
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// The stored numbers.
    #[inline]
    pub fn values(&self) -> Values<'_, i64> {
        Values::new(&self.raw)
    }
}

/// A typed view of [`Numbers`]. The view of a column that a table lacks is empty, so that every
/// cell of it is unknown.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a, T> {
    raw: &'a [i64],
    quantity: PhantomData<T>,
}

impl<'a, T: Quantity> Values<'a, T> {
    /// The view of a column that is not there.
    pub const NONE: Self = Self { raw: &[], quantity: PhantomData };

    pub(crate) fn new(raw: &'a [i64]) -> Self {
        Self { raw, quantity: PhantomData }
    }

    /// The value of a row; `None` if it is unknown or past the end.
    #[inline]
    pub fn get(&self, row: usize) -> Option<T> {
        self.raw.get(row).filter(|raw| **raw != UNKNOWN).map(|raw| T::from_raw(*raw))
    }

    /// Whether the table lacks this column.
    pub fn is_empty(&self) -> bool {
        self.raw.is_empty()
    }

    /// The known values, in order.
    pub fn known(&self) -> impl DoubleEndedIterator<Item = T> + Clone + use<'a, T> {
        self.raw.iter().filter(|raw| **raw != UNKNOWN).map(|raw| T::from_raw(*raw))
    }

    /// The same cells as stored numbers.
    pub fn untyped(&self) -> Values<'a, i64> {
        Values::new(self.raw)
    }
}

/// A column. Cloning is cheap.
#[derive(Clone, Debug)]
pub enum Column {
    /// Exact numbers.
    Numbers(Numbers),
    /// Floating-point numbers; NaN is unknown.
    Floats(Arc<Vec<f64>>),
    /// Text.
    Text(Text),
}

impl Column {
    /// A column of these quantities.
    pub fn of<T: Quantity>(cells: impl IntoIterator<Item = Option<T>>) -> Self {
        Self::numbers(T::UNIT, cells.into_iter().map(|cell| cell.map(T::raw)))
    }

    /// A column of stored numbers.
    pub fn numbers(unit: Unit, cells: impl IntoIterator<Item = Option<i64>>) -> Self {
        let raw = cells.into_iter().map(|cell| cell.unwrap_or(UNKNOWN)).collect();
        Self::Numbers(Numbers { unit, raw: Arc::new(raw) })
    }

    /// A column of floating-point numbers.
    pub fn floats(cells: impl IntoIterator<Item = Option<f64>>) -> Self {
        Self::Floats(Arc::new(cells.into_iter().map(|cell| cell.unwrap_or(f64::NAN)).collect()))
    }

    /// A column of text.
    pub fn text<S: AsRef<str>>(cells: impl IntoIterator<Item = Option<S>>) -> Self {
        Self::Text(cells.into_iter().collect())
    }

    /// A column of `rows` unknown cells.
    pub fn unknown(kind: Kind, rows: usize) -> Self {
        match kind {
            Kind::Numbers(unit) => Self::numbers(unit, std::iter::repeat_n(None, rows)),
            Kind::Floats => Self::floats(std::iter::repeat_n(None, rows)),
            Kind::Text => Self::Text(TextBuilder::default().finish(rows)),
        }
    }

    /// What it holds.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Numbers(numbers) => Kind::Numbers(numbers.unit),
            Self::Floats(_) => Kind::Floats,
            Self::Text(_) => Kind::Text,
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.raw.len(),
            Self::Floats(floats) => floats.len(),
            Self::Text(text) => text.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether a row has a value.
    #[inline]
    pub fn is_known(&self, row: usize) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.values().get(row).is_some(),
            Self::Floats(floats) => floats.get(row).is_some_and(|value| !value.is_nan()),
            Self::Text(text) => text.code(row).is_some(),
        }
    }

    /// A row as a number in users' units. Text counts if it reads as a number.
    #[inline]
    pub fn to_f64(&self, row: usize) -> Option<f64> {
        match self {
            Self::Numbers(numbers) => numbers.values().get(row).map(|raw| numbers.unit.to_f64(raw)),
            Self::Floats(floats) => floats.get(row).copied().filter(|value| !value.is_nan()),
            Self::Text(text) => decimal::parse_float(text.get(row)?.as_bytes()),
        }
    }

    /// Appends a row as tables show it, unquoted; nothing if it is unknown.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, row: usize, clock: &Clock) {
        match self {
            Self::Numbers(numbers) => match numbers.values().get(row) {
                Some(raw) if numbers.unit == Unit::Time => clock.write(out, Time(raw)),
                Some(raw) => numbers.unit.write(out, raw),
                None => {}
            },
            Self::Floats(_) => {
                self.to_f64(row).into_iter().for_each(|value| decimal::write_float(out, value))
            }
            Self::Text(text) => out.extend_from_slice(text.get(row).unwrap_or_default().as_bytes()),
        }
    }

    /// A row as [`Column::write`] gives it.
    pub fn show(&self, row: usize, clock: &Clock) -> String {
        let mut out = Vec::new();
        self.write(&mut out, row, clock);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// The column as text.
    pub fn to_text(&self, clock: &Clock) -> Text {
        if let Self::Text(text) = self {
            return text.clone();
        }
        let (mut builder, mut cell) = (TextBuilder::default(), Vec::new());
        for row in 0..self.len() {
            cell.clear();
            self.write(&mut cell, row, clock);
            builder.set(row, &cell);
        }
        builder.finish(self.len())
    }

    /// These rows, in this order; a row past the end is unknown.
    pub fn take(&self, rows: &[u32]) -> Self {
        let each = rows.iter().map(|row| *row as usize);
        match self {
            Self::Numbers(numbers) => Self::numbers(numbers.unit, each.map(|row| numbers.values().get(row))),
            Self::Floats(floats) => Self::floats(each.map(|row| floats.get(row).copied())),
            Self::Text(text) => Self::Text(text.take(rows)),
        }
    }

    /// The parts one after another, each with its number of rows; a missing part is unknown.
    /// Parts of different kinds become text.
    pub(crate) fn concat(parts: &[(Option<&Self>, usize)], clock: &Clock) -> Self {
        let mut kinds = parts.iter().filter_map(|(part, _)| part.map(Self::kind));
        let first = kinds.next().unwrap_or(Kind::Text);
        let cells = parts.iter().flat_map(|&(part, rows)| (0..rows).map(move |row| (part, row)));
        match if kinds.all(|kind| kind == first) { first } else { Kind::Text } {
            Kind::Numbers(unit) => Self::numbers(
                unit,
                cells.map(|(part, row)| match part {
                    Some(Self::Numbers(numbers)) => numbers.values().get(row),
                    _ => None,
                }),
            ),
            Kind::Floats => Self::floats(cells.map(|(part, row)| part?.to_f64(row))),
            Kind::Text => {
                let (mut builder, mut at) = (TextBuilder::default(), 0);
                for (part, rows) in parts {
                    if let Some(part) = part {
                        builder.append(at, &part.to_text(clock));
                    }
                    at += rows;
                }
                Self::Text(builder.finish(at))
            }
        }
    }
}

/// Columns are equal when users would see the same cells.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Numbers(left), Self::Numbers(right)) if left.unit == right.unit => left == right,
            _ => self.to_text(&Clock::default()) == other.to_text(&Clock::default()),
        }
    }
}
