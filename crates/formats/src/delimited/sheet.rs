//! Tables that are no job logs, such as lists of machines.

use jobtrace_model::{Clock, Column, Error, Kind, Result, Slot, Table, TableBuilder, Text, Unit, decimal};

use super::{Gatherer, Layout, Row, check_width, parse, position};
use crate::{
    ParseOptions, Source,
    cells::{NumberStyle, is_missing},
    csv::unguard,
};

/// Any delimited or Parquet table, read with the same tolerance as a job log.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// The columns under their own names, as numbers where all their cells are, else as text.
    pub table: Table,
    /// The line on which each row begins.
    pub lines: Vec<u64>,
}

impl Sheet {
    /// Whether a file that begins with `head` has a header with all these names, in any letter case.
    pub fn has_columns(head: &[u8], names: &[&str]) -> bool {
        Layout::with_header(head, |header| holds(header, names)).is_some()
    }

    /// Reads the table under the first line that has all of `names`, or under the most likely header
    /// if none are given. With `options.fields` there is no header.
    pub fn read(source: Source, names: &[&str], options: &ParseOptions) -> Result<Self> {
        let file = source.name().to_owned();
        Self::read_unnamed(source, names, options).map_err(|error| error.in_file(file))
    }

    fn read_unnamed(source: Source, names: &[&str], options: &ParseOptions) -> Result<Self> {
        if crate::parquet::recognizes(source.head()) {
            let (_, table, _) = crate::parquet::read_table(source, |names| Ok((0..names.len()).collect()))?;
            return Ok(Self { lines: (1..=table.len() as u64).collect(), table });
        }
        let (head, fields) = (source.head(), options.fields.as_deref());
        let named =
            Layout::with_header(head, |header| fields.is_none() && !names.is_empty() && holds(header, names));
        let layout = named.or_else(|| Layout::guess(head, fields)).ok_or_else(|| {
            Error::input("this is not a table").hint("separate its columns by commas, semicolons or tabs")
        })?;
        check_width(&layout.names)?;
        if let Some(name) = names.iter().find(|name| layout.position(name).is_none()) {
            return Err(Error::input(format!("there is no column `{name}`"))
                .hint(format!("its columns are {}", layout.names.join(", "))));
        }
        let mut sample = Vec::new();
        layout.sample(head, |row| {
            sample.extend(row.cells().take(1000_usize.saturating_sub(sample.len())).map(<[u8]>::to_vec))
        });
        let shown = || NumberStyle::of(sample.iter().map(Vec::as_slice), layout.syntax.separator());
        let style = options.decimal_mark.map_or_else(shown, NumberStyle::Known);

        let mut rows = TableBuilder::default();
        let slots = layout.names.iter().map(|name| rows.declare(name, Kind::Text)).collect();
        let (Words { rows, lines, .. }, _) =
            parse(source, &layout, Words { rows, slots, lines: Vec::new() }, options)?;
        let words = rows.finish(Clock::default());
        let mut table = Table::new(words.len(), Clock::default());
        for name in layout.names.iter().filter(|name| !name.is_empty()) {
            let unknown = || Column::unknown(Kind::Text, words.len());
            table.set(name, words.column(name).map_or_else(unknown, |column| infer(column, style)));
        }
        Ok(Self { table, lines })
    }

    /// The column that goes by `name`, whatever its letter case, spaces and underscores.
    pub fn column(&self, name: &str) -> Option<&Column> {
        let names: Vec<String> = self.table.names().map(str::to_owned).collect();
        self.table.column(&names[position(&names, name)?])
    }

    /// The cells of that column as text; all unknown if there is none.
    pub fn text(&self, name: &str) -> Text {
        self.column(name).map(|column| column.to_text(&self.table.clock)).unwrap_or_default()
    }
}

fn holds(header: &[String], names: &[&str]) -> bool {
    names.iter().all(|name| position(header, name).is_some())
}

#[derive(Clone)]
struct Words {
    rows: TableBuilder,
    slots: Vec<Slot>,
    lines: Vec<u64>,
}

impl Gatherer for Words {
    fn add(&mut self, row: &Row) -> Result<()> {
        self.slots.iter().zip(row.cells()).for_each(|(slot, cell)| self.rows.text(*slot, unguard(cell)));
        self.rows.end_row();
        self.lines.push(row.line);
        Ok(())
    }

    fn drain(&mut self, piece: &mut Self) {
        self.rows.drain(&mut piece.rows);
        self.lines.append(&mut piece.lines);
    }

    fn rows(&mut self) -> &mut TableBuilder {
        &mut self.rows
    }
}

/// A column of text or ids as numbers, if all its cells are. Names such as `007` and `6214e9` are not.
pub(crate) fn infer(column: &Column, style: NumberStyle) -> Column {
    let text = match column {
        Column::Text(text) => text,
        Column::Numbers(ids) => return Column::of((0..column.len()).map(|row| ids.values().get(row))),
        Column::Floats(_) => return column.clone(),
    };
    let number = |word: &str| {
        if is_missing(word.as_bytes()) {
            return Some(None);
        }
        let plain = style.plain(word.as_bytes()).ok()?;
        let digits = plain.strip_prefix(b"-").unwrap_or(&plain);
        let signed = digits.iter().any(|byte| b".+-".contains(byte));
        let is_name = matches!(digits, [b'0', b'0'..=b'9', ..] | [b'+', ..])
            || !signed && decimal::parse_canonical(digits).is_none();
        let value = decimal::parse_float(&plain).filter(|_| !is_name)?;
        Some(Some((value, if signed { None } else { Unit::Count.parse(&plain) })))
    };
    let Some(numbers) = text.words().map(number).collect::<Option<Vec<_>>>() else { return column.clone() };
    let cells = (0..text.len()).map(|row| numbers[text.code(row)? as usize]);
    match numbers.iter().flatten().map(|(_, whole)| whole.is_some()).min() {
        None => column.clone(),
        Some(true) => Column::of(cells.map(|cell| cell?.1)),
        Some(false) => Column::floats(cells.map(|cell| Some(cell?.0))),
    }
}
