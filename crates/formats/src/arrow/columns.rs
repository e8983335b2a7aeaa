//! One column to and from Arrow's arrays.

use std::{ops::Range, sync::Arc};

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringViewArray,
    builder::StringViewBuilder, cast::AsArray, types::*,
};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, Field, TimeUnit};
use arrow_select::take::take;
use jobtrace_model::{Clock, Column, Duration, Kind, Slot, TableBuilder, Text, Time, Unit, decimal, job};

/// These rows of a column.
pub(crate) fn to_array(column: &Column, rows: Range<usize>, clock: &Clock) -> ArrayRef {
    match column {
        Column::Text(text) => to_strings(text, rows),
        Column::Floats(_) => Arc::new(primitive::<Float64Type>(rows, |row| column.to_f64(row))),
        Column::Numbers(numbers) => {
            let (values, unit) = (numbers.values(), numbers.unit());
            let cell = |row| values.get(row);
            match (unit, clock) {
                (Unit::Id, _) => {
                    let (mut words, mut digits) =
                        (StringViewBuilder::with_capacity(rows.len()), itoa::Buffer::new());
                    rows.for_each(|row| words.append_option(cell(row).map(|id| digits.format(id))));
                    Arc::new(words.finish())
                }
                (Unit::Count, _) => Arc::new(primitive::<Int64Type>(rows, cell)),
                (Unit::Flag, _) => Arc::new(rows.map(|row| Some(cell(row)? != 0)).collect::<BooleanArray>()),
                (Unit::Time, Clock::Local) => Arc::new(primitive::<TimestampMicrosecondType>(rows, cell)),
                (Unit::Time, Clock::Utc { .. }) => {
                    Arc::new(primitive::<TimestampMicrosecondType>(rows, cell).with_timezone("UTC"))
                }
                _ => Arc::new(primitive::<Float64Type>(rows, |row| Some(unit.to_f64(cell(row)?)))),
            }
        }
    }
}

/// Most columns have no unknown cell, and so need no second pass to mark those.
#[inline]
fn primitive<T: ArrowPrimitiveType>(
    rows: Range<usize>,
    cell: impl Fn(usize) -> Option<T::Native>,
) -> PrimitiveArray<T> {
    let mut all_known = true;
    let values: Vec<T::Native> = rows
        .clone()
        .map(|row| {
            let value = cell(row);
            all_known &= value.is_some();
            value.unwrap_or_default()
        })
        .collect();
    let known = || BooleanBuffer::collect_bool(rows.len(), |at| cell(rows.start + at).is_some()).into();
    PrimitiveArray::new(values.into(), (!all_known).then(known))
}

fn to_strings(text: &Text, rows: Range<usize>) -> ArrayRef {
    /// The most bytes that a view holds itself.
    const INLINE: usize = 12;
    // Longer words would stay in the array's buffer even if no row uses them, as after a filter.
    if (1..=rows.len() / 4).contains(&text.words().len()) && text.words().all(|word| word.len() <= INLINE) {
        let (words, codes) = (
            StringViewArray::from_iter_values(text.words()),
            primitive::<UInt32Type>(rows, |row| text.code(row)),
        );
        return take(&words, &codes, None).expect("each code has its word");
    }
    let mut words = StringViewBuilder::with_capacity(rows.len());
    rows.for_each(|row| words.append_option(text.get(row)));
    Arc::new(words.finish())
}

/// A column that is being read array by array.
pub(crate) struct Gathered {
    pub name: String,
    kind: DataType,
    /// `None` for a type that no column can hold.
    cells: Option<(TableBuilder, Slot)>,
}

fn kind_of(data_type: &DataType, name: &str) -> Option<Kind> {
    use DataType::*;
    Some(match data_type {
        Boolean => Kind::Numbers(Unit::Flag),
        Timestamp(..) | Date32 | Date64 => Kind::Numbers(Unit::Time),
        Duration(_) => Kind::Numbers(Unit::Duration),
        Float32 | Float64 | Decimal32(..) | Decimal64(..) | Decimal128(..) => Kind::Floats,
        _ if data_type.is_integer() => Kind::Numbers(Unit::Count),
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | Null => job::field(name)
            .map(|field| field.kind)
            .filter(|kind| *kind == Kind::Numbers(Unit::Id))
            .unwrap_or(Kind::Text),
        Dictionary(_, values) => kind_of(values, name)?,
        _ => return None,
    })
}

impl Gathered {
    pub fn new(field: &Field) -> Self {
        let cells = kind_of(field.data_type(), field.name()).map(|kind| {
            let mut rows = TableBuilder::default();
            let slot = rows.declare("", kind);
            (rows, slot)
        });
        Self { name: field.name().clone(), kind: field.data_type().clone(), cells }
    }

    /// The clock that it is on, if it holds dates.
    pub fn clock(&self) -> Option<Clock> {
        match &self.kind {
            DataType::Timestamp(_, Some(zone)) => {
                Some(Clock::Utc { zone: Clock::zone_named(zone).ok().filter(|_| &**zone != "UTC") })
            }
            DataType::Timestamp(..) | DataType::Date32 | DataType::Date64 => Some(Clock::Local),
            _ => None,
        }
    }

    pub fn add(&mut self, array: &dyn Array) {
        let Some((rows, slot)) = &mut self.cells else { return };
        match array.as_any_dictionary_opt() {
            Some(dictionary) if !dictionary.values().is_empty() => {
                let keys = dictionary.normalized_keys().into_iter().enumerate();
                add(
                    rows,
                    *slot,
                    dictionary.values(),
                    keys.map(|(row, key)| array.is_valid(row).then_some(key)),
                );
            }
            _ => add(rows, *slot, array, (0..array.len()).map(Some)),
        }
    }

    /// The column; if it holds floats that were written from exact numbers of a `unit`, those again.
    pub fn finish(self, unit: Option<Unit>) -> Option<Column> {
        let table = self.cells?.0.finish(Clock::default());
        let column = table
            .column("")
            .cloned()
            .unwrap_or_else(|| Column::unknown(kind_of(&self.kind, "").unwrap_or(Kind::Text), table.len()));
        // Hashes that serve as ids may be past the largest number.
        if let (DataType::UInt64, Column::Numbers(numbers)) = (&self.kind, &column)
            && numbers.values().known().any(|raw| raw < 0)
        {
            let word = |row| Some(numbers.values().get(row)?.cast_unsigned().to_string());
            return Some(Column::text((0..column.len()).map(word)));
        }
        let (Some(unit), Column::Floats(floats)) = (unit, &column) else { return Some(column) };
        let exact = |value: &f64| match *value {
            f64::INFINITY if unit == Unit::Duration => Some(Duration::UNLIMITED.0),
            value => decimal::round(value * unit.scale() as f64),
        };
        Some(Column::numbers(unit, floats.iter().map(exact)))
    }
}

/// Adds a row for each of `places`, with the value that `array` has there.
fn add(rows: &mut TableBuilder, slot: Slot, array: &dyn Array, places: impl Iterator<Item = Option<usize>>) {
    let nulls = array.logical_nulls();
    let places =
        places.map(|place| place.filter(|place| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(*place))));
    macro_rules! each {
        ($values:expr, |$value:ident| $store:expr) => {{
            let values = $values;
            for place in places {
                if let Some(place) = place {
                    let $value = values.value(place);
                    $store;
                }
                rows.end_row();
            }
        }};
    }
    fn typed<T: ArrowPrimitiveType>(array: &dyn Array) -> &PrimitiveArray<T> {
        array.as_primitive()
    }
    macro_rules! whole {
        ($type:ty, $times:expr, $over:expr) => {
            each!(typed::<$type>(array), |value| rows
                .number(slot, Time(i64::from(value).saturating_mul($times) / $over)))
        };
    }
    let point = |scale: &i8| 10_f64.powi((*scale).into());
    use {DataType::*, TimeUnit::*};
    match array.data_type() {
        Boolean => each!(array.as_boolean(), |value| rows.number(slot, value)),
        Int8 => whole!(Int8Type, 1, 1),
        Int16 => whole!(Int16Type, 1, 1),
        Int32 => whole!(Int32Type, 1, 1),
        Int64 => whole!(Int64Type, 1, 1),
        UInt8 => whole!(UInt8Type, 1, 1),
        UInt16 => whole!(UInt16Type, 1, 1),
        UInt32 => whole!(UInt32Type, 1, 1),
        UInt64 => each!(typed::<UInt64Type>(array), |value| rows.number(slot, value.cast_signed())),
        Date32 => whole!(Date32Type, 86_400_000_000, 1),
        Date64 => whole!(Date64Type, 1000, 1),
        Timestamp(Second, _) => whole!(TimestampSecondType, 1_000_000, 1),
        Timestamp(Millisecond, _) => whole!(TimestampMillisecondType, 1000, 1),
        Timestamp(Microsecond, _) => whole!(TimestampMicrosecondType, 1, 1),
        Timestamp(Nanosecond, _) => whole!(TimestampNanosecondType, 1, 1000),
        Duration(Second) => whole!(DurationSecondType, 1_000_000, 1),
        Duration(Millisecond) => whole!(DurationMillisecondType, 1000, 1),
        Duration(Microsecond) => whole!(DurationMicrosecondType, 1, 1),
        Duration(Nanosecond) => whole!(DurationNanosecondType, 1, 1000),
        Float32 => each!(typed::<Float32Type>(array), |value| rows.float(slot, value.into())),
        Float64 => each!(typed::<Float64Type>(array), |value| rows.float(slot, value)),
        Decimal32(_, scale) => {
            each!(typed::<Decimal32Type>(array), |value| rows.float(slot, f64::from(value) / point(scale)))
        }
        Decimal64(_, scale) => {
            each!(typed::<Decimal64Type>(array), |value| rows.float(slot, value as f64 / point(scale)))
        }
        Decimal128(_, scale) => {
            each!(typed::<Decimal128Type>(array), |value| rows.float(slot, value as f64 / point(scale)))
        }
        Utf8 => each!(array.as_string::<i32>(), |value| rows.text(slot, value.as_bytes())),
        LargeUtf8 => each!(array.as_string::<i64>(), |value| rows.text(slot, value.as_bytes())),
        Utf8View => each!(array.as_string_view(), |value| rows.text(slot, value.as_bytes())),
        Binary => each!(array.as_binary::<i32>(), |value| rows.text(slot, value)),
        LargeBinary => each!(array.as_binary::<i64>(), |value| rows.text(slot, value)),
        _ => places.for_each(|_| rows.end_row()),
    }
}
