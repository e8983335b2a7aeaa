//! Tables as JSON, with an object for each row, and the cutting up of any large JSON.

mod cell;
mod elements;
mod table;

pub(crate) use cell::Cell;
pub(crate) use elements::{Elements, Frame, Objects, first_value};
use jobtrace_model::{Clock, Column, Error, Kind, Result, Table, Unit};

use crate::{
    format::{Format, Reader, Sink, Writer},
    io::write_rows,
};

pub(crate) const FORMAT: Format = Format {
    name: "json",
    about: "jobtrace's job table as a JSON list of objects; with --map, any such list",
    extensions: &["json"],
    reader: Some(Reader { recognizes: table::is_list, read: table::read }),
    writer: Some(Writer::Tables(write)),
};

pub(crate) const LINES: Format = Format {
    name: "jsonl",
    about: "jobtrace's job table as JSON Lines; with --map, any such table",
    extensions: &["jsonl", "ndjson"],
    reader: Some(Reader { recognizes: table::is_lines, read: table::read }),
    writer: Some(Writer::Tables(write_lines)),
};

fn write_lines(table: &Table, out: Sink) -> Result<()> {
    let objects = RowWriter::new(table);
    write_rows(out, table.len(), |bytes, rows| {
        for row in rows {
            objects.write(bytes, row);
            bytes.push(b'\n');
        }
    })
}

fn write(table: &Table, out: Sink) -> Result<()> {
    let objects = RowWriter::new(table);
    out.write_all(b"[")?;
    write_rows(out, table.len(), |bytes, rows| {
        for row in rows {
            bytes.extend_from_slice(if row == 0 { b"\n" } else { b",\n" });
            objects.write(bytes, row);
        }
    })?;
    Ok(out.write_all(b"\n]\n")?)
}

/// Writes rows as objects, with `null` for what is unknown.
pub(crate) struct RowWriter<'a> {
    columns: Vec<(Vec<u8>, &'a Column)>,
    clock: &'a Clock,
}

impl<'a> RowWriter<'a> {
    pub fn new(table: &'a Table) -> Self {
        let key = |(name, column)| {
            let mut key = Vec::new();
            write_string(&mut key, name);
            key.push(b':');
            (key, column)
        };
        Self { columns: table.columns().map(key).collect(), clock: &table.clock }
    }

    fn write(&self, out: &mut Vec<u8>, row: usize) {
        out.push(b'{');
        for (at, (key, column)) in self.columns.iter().enumerate() {
            if at > 0 {
                out.push(b',');
            }
            out.extend_from_slice(key);
            self.write_cell(out, column, row);
        }
        out.push(b'}');
    }

    /// Appends the known cells of a row as entries of an object that is open, each after a comma.
    pub fn write_known(&self, out: &mut Vec<u8>, row: usize) {
        for (key, column) in self.columns.iter().filter(|(_, column)| column.is_known(row)) {
            out.push(b',');
            out.extend_from_slice(key);
            self.write_cell(out, column, row);
        }
    }

    #[inline]
    pub fn write_cell(&self, out: &mut Vec<u8>, column: &Column, row: usize) {
        match column {
            _ if !column.is_known(row) => out.extend_from_slice(b"null"),
            Column::Text(text) => write_string(out, text.get(row).unwrap_or_default()),
            _ if self.is_number(column, row) => column.write(out, row, self.clock),
            _ => {
                out.push(b'"');
                column.write(out, row, self.clock);
                out.push(b'"');
            }
        }
    }

    fn is_number(&self, column: &Column, row: usize) -> bool {
        match column.kind() {
            Kind::Numbers(Unit::Id) => false,
            Kind::Numbers(Unit::Time) => self.clock.is_relative(),
            _ => column.to_f64(row).is_some_and(f64::is_finite),
        }
    }
}

fn write_string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("a vector takes any bytes");
}

/// What the parser found wrong, at its line.
pub(crate) fn error(cause: serde_json::Error) -> Error {
    if cause.is_io() {
        return std::io::Error::from(cause).into();
    }
    let problem = cause.to_string();
    let hint =
        if cause.is_eof() { "if the file was cut short, copy it again" } else { "correct the JSON there" };
    let place = format!("column {}", cause.column());
    let problem = problem.rsplit_once(" at line ").map_or(&*problem, |(problem, _)| problem);
    Error::input(problem).at_line(cause.line() as u64).in_field(place).hint(hint)
}
