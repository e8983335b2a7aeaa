//! The ways in which text is cut into records and cells.

use jobtrace_model::{Error, Result};
use memchr::memchr;

use super::{Cells, Row, marks::Marks, quoted};
use crate::io::{Block, whole_lines};

/// How a file parts its cells.
#[derive(Clone, Debug)]
pub(crate) enum Syntax {
    /// By this byte, and any cell may be in quotes.
    Quoted(u8),
    /// By runs of spaces and tabs.
    Spaces,
    /// Not at all: a line is one cell.
    Lines,
}

impl Syntax {
    /// The byte between cells, if there is one.
    pub fn separator(&self) -> Option<u8> {
        match self {
            Self::Quoted(separator) => Some(*separator),
            _ => None,
        }
    }

    pub(super) fn whole_records(&self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Quoted(separator) => quoted::whole_records(bytes, *separator),
            Self::Spaces | Self::Lines => whole_lines(bytes),
        }
    }
}

/// Cuts blocks into rows.
#[derive(Clone)]
pub(super) struct Splitter {
    pub syntax: Syntax,
    marks: Marks,
    cells: Cells,
}

impl Splitter {
    pub fn new(syntax: Syntax) -> Self {
        Self { syntax, marks: Marks::default(), cells: Cells::default() }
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
            Syntax::Spaces => block.into_iter().try_for_each(|(line, text)| {
                self.cells.fill(text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()));
                if text.trim_ascii().is_empty() { Ok(()) } else { take(Ok(self.cells.row(line))) }
            }),
            Syntax::Lines => block.into_iter().try_for_each(|(line, bytes)| {
                take(Ok(Row { bytes, starts: &[0, bytes.len() as u32 + 1], exact: false, line }))
            }),
        }
    }

    fn split_quoted(
        &mut self,
        Block { bytes, line }: Block,
        separator: u8,
        mut take: impl FnMut(Result<Row, Error>) -> Result<()>,
    ) -> Result<()> {
        self.marks.find(bytes, separator);
        let quote_from = |from: usize| memchr(b'"', &bytes[from..]).map_or(usize::MAX, |at| from + at);
        let (mut quote, mut rows) = (quote_from(0), self.marks.rows(bytes, line));
        while let Some(row) = rows.next() {
            let range = row.range();
            take(if quote >= range.end {
                Ok(row)
            } else {
                let length = quoted::split(&bytes[range.start..], separator, &mut self.cells);
                let end = length.as_ref().map_or(range.end, |length| range.start + length);
                if end > range.end {
                    rows.find(|row| row.range().end >= end);
                }
                quote = quote_from(end);
                length.map(|_| self.cells.row(row.line)).map_err(|error| error.at_line(row.line))
            })?;
        }
        Ok(())
    }
}
