//! Tables as CSV, safe to open in a spreadsheet.

use jobtrace_model::{Column, Result, Table};

use crate::{
    format::{Format, Sink, Writer},
    io::write_rows,
};

pub(crate) const FORMAT: Format = Format {
    name: "csv",
    about: "jobtrace's job table as CSV",
    extensions: &["csv"],
    reader: None,
    writer: Some(Writer::Tables(write)),
};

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
    let guard: &[u8] = if text.starts_with(['=', '+', '-', '@', '\t', '\r', '\'']) { b"'" } else { b"" };
    // A semicolon or tab is the separator in some spreadsheets, where it could begin a new cell.
    let quoted = text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t'));
    if quoted {
        out.push(b'"');
        out.extend_from_slice(guard);
        out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        out.push(b'"');
    } else {
        out.extend_from_slice(guard);
        out.extend_from_slice(text.as_bytes());
    }
}
