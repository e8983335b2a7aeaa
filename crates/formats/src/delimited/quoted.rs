//! Records whose cells may be in quotes, as in RFC 4180. A quote in mid-cell is a letter like any other.

use jobtrace_model::{Error, Result};
use memchr::{memchr, memchr2, memchr3};

use super::Cells;
use crate::io::whole_lines;

fn is_padding(byte: u8, separator: u8) -> bool {
    matches!(byte, b' ' | b'\t') && byte != separator
}

/// What follows a quote that begins a cell.
enum Quoted {
    /// The cell's text is this long, and the cell this long, both counted from after the quote.
    Closed(usize, usize),
    /// Other text follows the closing quote, so the quotes are part of the cell.
    Literal,
    Open,
}

fn quoted(rest: &[u8], separator: u8) -> Quoted {
    let mut at = 0;
    while let Some(found) = memchr(b'"', &rest[at..]) {
        at += found + 1;
        if rest.get(at) == Some(&b'"') {
            at += 1;
            continue;
        }
        let end = at + rest[at..].iter().take_while(|byte| is_padding(**byte, separator)).count();
        return match rest.get(end) {
            Some(byte) if ![separator, b'\n', b'\r'].contains(byte) => Quoted::Literal,
            _ => Quoted::Closed(at - 1, end),
        };
    }
    Quoted::Open
}

/// Copies the cells of the record that `bytes` begin with, and gives its length less its line end.
pub(super) fn split(bytes: &[u8], separator: u8, cells: &mut Cells) -> Result<usize> {
    cells.clear();
    let mut at = 0;
    loop {
        at += bytes[at..].iter().take_while(|byte| is_padding(**byte, separator)).count();
        let rest = &bytes[at..];
        match rest.strip_prefix(b"\"").map_or(Quoted::Literal, |rest| quoted(rest, separator)) {
            Quoted::Closed(text, length) => {
                let mut text = &rest[1..=text];
                while let Some(quote) = memchr(b'"', text) {
                    cells.extend(&text[..=quote]);
                    text = &text[quote + 2..];
                }
                cells.push(text);
                at += length + 1;
            }
            Quoted::Literal => {
                let length = memchr3(separator, b'\n', b'\r', rest).unwrap_or(rest.len());
                cells.push(rest[..length].trim_ascii_end());
                at += length;
            }
            Quoted::Open => {
                return Err(Error::input("a quote is never closed").hint("close it, or take it out"));
            }
        }
        if bytes.get(at) != Some(&separator) {
            return Ok(at);
        }
        at += 1;
    }
}

/// How many of these bytes are whole records; `None` if not one is.
pub(super) fn whole_records(bytes: &[u8], separator: u8) -> Option<usize> {
    let bytes = &bytes[..whole_lines(bytes)?];
    let (mut at, mut whole) = (0, None);
    while let Some(found) = memchr(b'"', &bytes[at..]) {
        let (from, quote) = (at, at + found);
        at = quote + 1;
        let before = bytes[..quote].iter().rfind(|byte| !is_padding(**byte, separator));
        if memchr2(b'\n', b'\r', &bytes[from..quote]).is_some() {
            whole = whole_lines(&bytes[from..at]).map(|length| from + length);
        }
        if before.is_none_or(|byte| [separator, b'\n', b'\r'].contains(byte)) {
            match quoted(&bytes[at..], separator) {
                Quoted::Closed(_, length) => at += length,
                Quoted::Literal => {}
                Quoted::Open => return whole,
            }
        }
    }
    Some(bytes.len())
}
