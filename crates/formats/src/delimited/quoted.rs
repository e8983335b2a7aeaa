//! Records whose cells may be in quotes, as in RFC 4180. A quote in mid-cell is a letter like any other.

use jobtrace_model::{Error, Result};
use memchr::{memchr, memchr3};
use wide::u8x16;

use super::Cells;
use crate::io::whole_lines;

fn is_padding(byte: u8, separator: u8) -> bool {
    matches!(byte, b' ' | b'\t') && byte != separator
}

/// As `memchr`, which is slow to start, for a quote that is likely near.
#[inline]
fn find_quote(bytes: &[u8]) -> Option<usize> {
    let Some((near, far)) = bytes.split_first_chunk::<16>() else {
        return bytes.iter().position(|byte| *byte == b'"');
    };
    match u8x16::from(*near).simd_eq(u8x16::splat(b'"')).to_bitmask() {
        0 => memchr(b'"', far).map(|at| at + 16),
        found => Some(found.trailing_zeros() as usize),
    }
}

/// The length of a cell that is not in quotes.
#[inline]
fn bare_length(bytes: &[u8], separator: u8) -> usize {
    let (chunks, rest) = bytes.as_chunks::<16>();
    for (number, chunk) in chunks.iter().enumerate() {
        let is = |byte| u8x16::from(*chunk).simd_eq(u8x16::splat(byte));
        if let found @ 1.. = (is(separator) | is(b'\n') | is(b'\r')).to_bitmask() {
            return 16 * number + found.trailing_zeros() as usize;
        }
    }
    16 * chunks.len() + memchr3(separator, b'\n', b'\r', rest).unwrap_or(rest.len())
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
    while let Some(found) = find_quote(&rest[at..]) {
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
                while let Some(quote) = find_quote(text) {
                    cells.extend(&text[..=quote]);
                    text = &text[quote + 2..];
                }
                cells.push(text);
                at += length + 1;
            }
            Quoted::Literal => {
                let length = bare_length(rest, separator);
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
    // Only the last stretch of text outside quotes that has a line end matters, so none is looked at until then.
    let (mut at, mut outside) = (0, Vec::new());
    while let Some(found) = find_quote(&bytes[at..]) {
        let quote = at + found;
        outside.push(at..quote + 1);
        at = quote + 1;
        let before = bytes[..quote].iter().rfind(|byte| !is_padding(**byte, separator));
        if before.is_none_or(|byte| [separator, b'\n', b'\r'].contains(byte)) {
            match quoted(&bytes[at..], separator) {
                Quoted::Closed(_, length) => at += length,
                Quoted::Literal => {}
                Quoted::Open => {
                    return outside
                        .into_iter()
                        .rev()
                        .find_map(|part| Some(part.start + whole_lines(&bytes[part])?));
                }
            }
        }
    }
    Some(bytes.len())
}
