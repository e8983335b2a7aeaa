//! Cutting JSON into its objects without parsing it, so that they can be parsed on all threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jobtrace_model::{Error, Result};
use memchr::{memchr_iter, memmem};
use serde::Deserialize;
use wide::u8x16;

use crate::{
    ParseOptions, Source,
    delimited::{Cells, Cutter, Layout, Scratch, Syntax, Take},
    io::{Block, LONGEST_RECORD},
};

/// Turns the text of one object into rows.
pub(crate) trait Objects: Send + Sync + 'static {
    /// Parses the object that `text` begins with, fills `cells` and calls `emit` for each row of it,
    /// and gives the object's length.
    fn rows(&self, text: &str, cells: &mut Cells, emit: &mut dyn FnMut(&Cells)) -> serde_json::Result<usize>;
}

/// The value that `text` begins with, and its length.
pub(crate) fn first_value<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(text))?;
    Ok((value, values.byte_offset()))
}

/// Where the objects of a file stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Frame {
    /// One after another, as in JSON Lines.
    Loose,
    /// In a list, which is the whole file.
    List,
    /// In the list that has this quoted key.
    Under(&'static str),
}

impl Frame {
    /// Where the first object could begin in `bytes`.
    pub fn opening(self, bytes: &[u8]) -> Option<usize> {
        let after = |rest: &[u8], mark| rest.trim_ascii_start().strip_prefix(&[mark]).map(<[u8]>::len);
        match self {
            Self::Loose => after(bytes, b'{').map(|_| 0),
            Self::List => after(bytes, b'[').map(|left| bytes.len() - left),
            Self::Under(key) => memmem::find_iter(bytes, key).find_map(|at| {
                let value = bytes.len() - after(&bytes[at + key.len()..], b':')?;
                after(&bytes[value..], b'[').map(|left| bytes.len() - left)
            }),
        }
    }
}

/// Cuts JSON into rows.
pub(crate) struct Elements<O> {
    frame: Frame,
    pub objects: O,
    /// Whether the last list has been seen to close.
    closed: AtomicBool,
}

impl<O: Objects> Elements<O> {
    /// Lets `read` read `source` as a table with these columns, and checks that it was not cut short.
    pub fn read<T>(
        source: Source,
        (frame, objects): (Frame, O),
        names: &[impl AsRef<str>],
        options: &ParseOptions,
        read: impl FnOnce(Source, &Layout) -> Result<T>,
    ) -> Result<(T, std::sync::Arc<Self>)> {
        let begin = frame.opening(source.head()).ok_or_else(|| {
            Error::input("no list of jobs begins in this file").hint("check --from, or leave it out")
        })?;
        let line = 1 + memchr_iter(b'\n', &source.head()[..begin]).count() as u64;
        let cutter =
            std::sync::Arc::new(Self { frame, objects, closed: AtomicBool::new(frame == Frame::Loose) });
        let value = read(
            source,
            &Layout { body: (begin, line), ..Layout::bare(Syntax::Own(cutter.clone()), names) },
        )?;
        if !cutter.closed.load(Relaxed) && !options.skip_bad_rows {
            return Err(Error::input("the list of jobs is never closed, so the file is cut short")
                .hint("write it again; or pass --skip-bad-rows to go on with the jobs that it has"));
        }
        Ok((value, cutter))
    }
}

/// The length of the object that `bytes` begin with; `None` if it does not end in them.
pub(crate) fn object_length(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut in_text, mut escaped) = (0_usize, 0_u64, false);
    for (number, chunk) in bytes.chunks(64).enumerate() {
        let mut padded = [b' '; 64];
        let chunk: &[u8; 64] = chunk.try_into().unwrap_or_else(|_| {
            padded[..chunk.len()].copy_from_slice(chunk);
            &padded
        });
        let bits = |byte| {
            let parts =
                chunk.as_chunks::<16>().0.iter().map(|part| u8x16::from(*part).simd_eq(u8x16::splat(byte)));
            parts.rev().fold(0, |bits, part| bits << 16 | u64::from(part.to_bitmask()))
        };
        let (mut quotes, backslashes) = (bits(b'"'), bits(b'\\'));
        if backslashes != 0 || escaped {
            for at in 0..64 {
                quotes &= !(u64::from(escaped) << at);
                escaped = !escaped && backslashes >> at & 1 == 1;
            }
        }
        // A running parity of the quotes marks what is inside text.
        let text =
            [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |parity, by| parity ^ (parity << by)) ^ in_text;
        in_text = ((text as i64) >> 63) as u64;
        let opens = bits(b'{') & !text;
        let mut braces = opens | bits(b'}') & !text;
        while braces != 0 {
            let at = braces.trailing_zeros();
            depth = depth + 2 * (opens >> at & 1) as usize - 1;
            if depth == 0 {
                return Some(number * 64 + at as usize + 1);
            }
            braces &= braces - 1;
        }
    }
    None
}

fn skip_gap(bytes: &[u8], from: usize) -> usize {
    from + bytes[from..].iter().take_while(|byte| byte.is_ascii_whitespace() || **byte == b',').count()
}

impl<O: Objects> Cutter for Elements<O> {
    fn whole_records(&self, bytes: &[u8]) -> Option<usize> {
        if self.frame == Frame::Loose
            && let Some(at) = memmem::rfind(bytes, b"\n{")
        {
            return Some(at + 1);
        }
        let mut whole = 0;
        loop {
            let at = skip_gap(bytes, whole);
            let length = match bytes.get(at) {
                Some(b'{') => object_length(&bytes[at..]),
                Some(b']') => self.frame.opening(&bytes[at + 1..]).map(|length| length + 1),
                // This is no JSON, which parsing will report.
                Some(_) if whole == 0 => Some(bytes.len() - at),
                _ => None,
            };
            match length {
                Some(length) => whole = at + length,
                None => return (whole > 0).then_some(whole),
            }
        }
    }

    /// A job of `sacct --json` holds its steps, of which it may have 40,000.
    fn longest_record(&self) -> usize {
        if matches!(self.frame, Frame::Under(_)) { 1 << 30 } else { LONGEST_RECORD }
    }

    fn split(&self, Block { bytes, mut line }: Block, scratch: &mut Scratch, take: Take) -> Result<()> {
        let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
        let (bytes, mut at, mut counted) = (text.as_bytes(), 0, 0);
        loop {
            at = skip_gap(bytes, at);
            line += memchr_iter(b'\n', &bytes[counted..at]).count() as u64;
            counted = at;
            match bytes.get(at) {
                None => return Ok(()),
                // Dumps may have been put end to end.
                Some(b']') if self.frame != Frame::Loose => match self.frame.opening(&bytes[at + 1..]) {
                    Some(length) => at += 1 + length,
                    None => {
                        self.closed.store(true, Relaxed);
                        return Ok(());
                    }
                },
                Some(first) => {
                    let mut taken = Ok(());
                    let mut emit = |cells: &Cells| {
                        if taken.is_ok() {
                            taken = take(Ok(cells.row(line)));
                        }
                    };
                    let length = self.objects.rows(&text[at..], &mut scratch.cells, &mut emit);
                    taken?;
                    at += match length {
                        Ok(length) => length,
                        Err(cause) => {
                            take(Err(describe(&cause, line)))?;
                            let by_line = self.frame == Frame::Loose || *first != b'{';
                            let next = if by_line {
                                memchr::memchr(b'\n', &bytes[at..])
                            } else {
                                object_length(&bytes[at..])
                            };
                            next.unwrap_or(bytes.len() - at)
                        }
                    };
                }
            }
        }
    }
}

/// The error of an object that begins on `line`.
fn describe(cause: &serde_json::Error, line: u64) -> Error {
    let message = cause.to_string();
    let problem = message.rsplit_once(" at line ").map_or(message.as_str(), |(problem, _)| problem);
    let hint = if cause.is_eof() { "the file seems cut short: write it again" } else { "correct the JSON" };
    Error::input(problem).at_line(line + (cause.line() as u64).saturating_sub(1)).hint(hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_and_quotes_in_text_do_not_end_an_object_wherever_they_fall() {
        for padding in 0..140 {
            let object = format!(r#"{{"a":"{}\\","b":{{"c":"}}\"}}"}}}}"#, "x".repeat(padding));
            assert_eq!(object_length(format!("{object},{{}}").as_bytes()), Some(object.len()));
            assert_eq!(object_length(&object.as_bytes()[..object.len() - 1]), None);
        }
    }
}
