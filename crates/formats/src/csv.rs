//! Our job table and any other as CSV. What is written is safe to open in a spreadsheet.

use jobtrace_model::{Column, Error, Result, Table, Trace, job};

use crate::{
    ParseOptions, Source,
    delimited::{Layout, Syntax, first_lines, position},
    format::{Format, Reader, Sink, Writer},
    io::write_rows,
    job_table,
};

pub(crate) const FORMAT: Format = Format {
    name: "csv",
    about: "jobtrace's job table as CSV; with --map, any table of commas, semicolons or tabs",
    extensions: &["csv"],
    reader: Some(Reader { recognizes: |head| layout(head, &ParseOptions::default()).is_some(), read }),
    writer: Some(Writer::Tables(write)),
};

/// What a spreadsheet takes for the start of a formula, and the mark that stops it.
const GUARDED: [u8; 7] = *b"=+-@\t\r'";

/// The header is the first line with all the columns of `--map`, or else with two of ours.
fn layout(head: &[u8], options: &ParseOptions) -> Option<Layout> {
    if options.fields.is_some() {
        return Layout::guess(head, options.fields.as_deref());
    }
    let ours =
        |names: &[String]| job::FIELDS.iter().filter(|field| position(names, field.name).is_some()).count();
    let accepts = |names: &[String]| match &options.map[..] {
        [] => ours(names) >= 2,
        map => map.iter().all(|mapping| position(names, &mapping.theirs).is_some()),
    };
    let one_column = || {
        let (_, text, body) = first_lines(head).next()?;
        let names = vec![String::from_utf8_lossy(text).trim().trim_matches('"').to_owned()];
        let known = if options.map.is_empty() { job::field(&names[0]).is_some() } else { accepts(&names) };
        known.then_some(Layout { syntax: Syntax::Quoted(b','), names, body })
    };
    one_column().or_else(|| Layout::with_header(head, accepts))
}

fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let layout = layout(source.head(), options).or_else(|| Layout::guess(source.head(), None));
    let mut layout = layout.ok_or_else(|| {
        Error::input("the format of this file is not recognized")
            .hint("name it with --from FORMAT; `jobtrace list formats` shows them")
    })?;
    layout.names.iter_mut().for_each(|name| *name = String::from_utf8_lossy(unguard(name.as_bytes())).into());
    let notes = job_table::check(&layout.names, options)?;
    let mut trace = job_table::DIALECT.read_table(source, &layout, options)?;
    trace.notes.extend(&notes);
    job_table::gather_runs(trace)
}

/// Text less the `'` that [`write_text`] gave it.
#[inline]
pub(crate) fn unguard(cell: &[u8]) -> &[u8] {
    match cell {
        [b'\'', first, ..] if GUARDED.contains(first) => &cell[1..],
        _ => cell,
    }
}

fn write(table: &Table, out: Sink) -> Result<()> {
    let mut header = Vec::new();
    for name in table.names() {
        write_text(&mut header, name);
        header.push(b',');
    }
    header.pop();
    header.push(b'\n');
    out.write_all(&header)?;
    let columns: Vec<&Column> = table.columns().map(|(_, column)| column).collect();
    write_rows(out, table.len(), |bytes, rows| {
        for row in rows {
            let begin = bytes.len();
            for column in &columns {
                match column {
                    Column::Text(text) => write_text(bytes, text.get(row).unwrap_or_default()),
                    _ => column.write(bytes, row, &table.clock),
                }
                bytes.push(b',');
            }
            bytes.pop();
            if bytes.len() == begin {
                // Readers skip a blank line.
                bytes.extend_from_slice(b"\"\"");
            }
            bytes.push(b'\n');
        }
    })
}

/// Text that a spreadsheet would take for a formula gains a `'`, as does text that begins with one.
fn write_text(out: &mut Vec<u8>, text: &str) {
    let guard: &[u8] =
        if text.bytes().next().is_some_and(|first| GUARDED.contains(&first)) { b"'" } else { b"" };
    // A semicolon or tab is the separator in some spreadsheets, where it could begin a new cell.
    let quoted = text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t'));
    if quoted || text.trim_ascii().len() < text.len() {
        out.push(b'"');
        out.extend_from_slice(guard);
        out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        out.push(b'"');
    } else {
        out.extend_from_slice(guard);
        out.extend_from_slice(text.as_bytes());
    }
}
