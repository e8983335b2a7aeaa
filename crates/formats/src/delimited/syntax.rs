//! The ways in which text is cut into records and cells.

use std::sync::Arc;

use jobtrace_model::{Error, Result};
use memchr::memchr;

use super::{Cells, Row, marks::Marks, quoted};
use crate::io::{Block, LONGEST_RECORD, whole_lines};

const MANY_TABS: usize = 20;

/// How a file parts its cells.
#[derive(Clone)]
pub(crate) enum Syntax {
    /// By this byte, and any cell may be in quotes.
    Quoted(u8),
    /// By this byte, with no quoting.
    Bare(u8),
    /// As by [`Syntax::words`]. A line that begins with this byte is a comment.
    Spaces(u8),
    /// Not at all: a line is one cell.
    Lines,
    /// In a way of the format's own.
    Own(Arc<dyn Cutter>),
}

/// What takes each record of a block, or what is wrong with it.
pub(crate) type Take<'a> = &'a mut dyn FnMut(Result<Row>) -> Result<()>;

/// A format's own way to cut its text into rows.
pub(crate) trait Cutter: Send + Sync {
    /// How many of these bytes, which begin with a record, are whole records; `None` if not one is.
    fn whole_records(&self, bytes: &[u8]) -> Option<usize> {
        whole_lines(bytes)
    }

    /// The most bytes that a record may have.
    fn longest_record(&self) -> usize {
        LONGEST_RECORD
    }

    /// Gives `take` each record of a block.
    fn split(&self, block: Block, scratch: &mut Scratch, take: Take) -> Result<()>;
}

/// Buffers that one thread uses for block after block.
#[derive(Clone, Default)]
pub(crate) struct Scratch {
    pub marks: Marks,
    pub cells: Cells,
}

impl Syntax {
    /// The byte between cells, if there is one.
    pub fn separator(&self) -> Option<u8> {
        match self {
            Self::Quoted(separator) => Some(*separator),
            _ => None,
        }
    }

    /// The cells between runs of spaces and tabs. In a line of many tabs, a cell may hold spaces.
    #[inline]
    pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
        let space = if memchr::memchr_iter(b'\t', line).count() > MANY_TABS { b'\t' } else { b' ' };
        line.split(move |byte| *byte == space || *byte == b'\t')
            .map(<[u8]>::trim_ascii)
            .filter(|word| !word.is_empty())
    }

    pub(super) fn whole_records(&self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Quoted(separator) => quoted::whole_records(bytes, *separator),
            Self::Bare(_) | Self::Spaces(_) | Self::Lines => whole_lines(bytes),
            Self::Own(cutter) => cutter.whole_records(bytes),
        }
    }
}

/// Cuts blocks into rows.
#[derive(Clone)]
pub(super) struct Splitter {
    pub syntax: Syntax,
    scratch: Scratch,
}

impl Splitter {
    pub fn new(syntax: Syntax) -> Self {
        Self { syntax, scratch: Scratch::default() }
    }

    /// Gives `take` each record of a block, or what is wrong with it.
    #[inline]
    pub fn split(
        &mut self,
        block: Block,
        mut take: impl FnMut(Result<Row, Error>) -> Result<()>,
    ) -> Result<()> {
        match &self.syntax {
            Syntax::Quoted(separator) => self.split_quoted(block, *separator, take),
            Syntax::Bare(separator) => {
                self.scratch.marks.find(block.bytes, *separator);
                self.scratch.marks.rows(block.bytes, block.line).try_for_each(|row| take(Ok(row)))
            }
            Syntax::Spaces(comment) => {
                let Scratch { marks, cells } = &mut self.scratch;
                let has_tabs = memchr(b'\t', block.bytes).is_some();
                marks.find(block.bytes, if has_tabs { b'\t' } else { b' ' });
                marks.rows(block.bytes, block.line).try_for_each(|row| {
                    let text = &block.bytes[row.range()];
                    if text.trim_ascii_start().first().is_none_or(|first| first == comment) {
                        return Ok(());
                    } else if (!has_tabs || row.len() > MANY_TABS + 1) && !row.has_gaps() {
                        return take(Ok(row));
                    }
                    cells.fill(Syntax::words(text));
                    take(Ok(cells.row(row.line)))
                })
            }
            Syntax::Lines => block.into_iter().try_for_each(|(line, bytes)| {
                take(Ok(Row { bytes, starts: &[0, bytes.len() as u32 + 1], exact: false, line }))
            }),
            Syntax::Own(cutter) => cutter.split(block, &mut self.scratch, &mut take),
        }
    }

    fn split_quoted(
        &mut self,
        Block { bytes, line }: Block,
        separator: u8,
        mut take: impl FnMut(Result<Row, Error>) -> Result<()>,
    ) -> Result<()> {
        self.scratch.marks.find(bytes, separator);
        let quote_from = |from: usize| memchr(b'"', &bytes[from..]).map_or(usize::MAX, |at| from + at);
        let (mut quote, mut rows) = (quote_from(0), self.scratch.marks.rows(bytes, line));
        while let Some(row) = rows.next() {
            let range = row.range();
            take(if quote >= range.end {
                Ok(row)
            } else {
                let length = quoted::split(&bytes[range.start..], separator, &mut self.scratch.cells);
                let end = length.as_ref().map_or(range.end, |length| range.start + length);
                if end > range.end {
                    rows.find(|row| row.range().end >= end);
                }
                quote = quote_from(end);
                length.map(|_| self.scratch.cells.row(row.line)).map_err(|error| error.at_line(row.line))
            })?;
        }
        Ok(())
    }
}
