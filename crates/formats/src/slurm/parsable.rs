//! Cutting up `sacct -P`, whose free text may hold the delimiter or a line break.

use std::ops::Range;

use jobtrace_model::{Error, Result};
use memchr::memmem::Finder;

use super::{
    fields::{Field, Shape},
    mend::{Mender, Search},
};
use crate::{
    delimited::{Cells, Cutter, Scratch, Take},
    io::{Block, whole_lines},
};

/// The most lines of one record.
const MOST_LINES: usize = 1000;

pub(super) struct Parsable {
    delimiter: Finder<'static>,
    mender: Mender,
    /// Whether a row may lack its last cell, as when a site adds a field to its dumps one day.
    ragged: bool,
}

impl Parsable {
    /// `body` is the first rows, from which the usual users, accounts and partitions are learned.
    pub fn new(delimiter: &[u8], fields: &[Field], body: &[u8], ragged: bool) -> Self {
        let shapes: Vec<Shape> = fields.iter().map(|field| field.shape).collect();
        let mut names = vec![rustc_hash::FxHashSet::default(); shapes.len()];
        let ragged = ragged && shapes.len() > 4 && matches!(shapes.last(), Some(Shape::Word | Shape::Words));
        let mender = Mender { shapes, comma: delimiter == b",", names: names.clone() };
        let mut cutter = Self { delimiter: Finder::new(delimiter).into_owned(), mender, ragged };
        let mut search = Search::default();
        let named = |at: &usize| {
            ["User", "Account", "Partition", "QOS", "Cluster"].contains(&fields[*at].name.as_str())
        };
        let named: Vec<usize> = (0..fields.len()).filter(named).collect();
        for (_, line) in (Block { bytes: body, line: 1 }).take(500) {
            cutter.tokenize(line, 0..line.len(), &mut search);
            if cutter.mender.search(line, &mut search).is_some() {
                let cells: Vec<&[u8]> = search.cells().map(|cell| &line[cell]).collect();
                let doubtful = |at: usize| fields[at].shape.is_free() || named.contains(&at);
                if (0..cells.len()).all(|at| !doubtful(at) || cutter.delimiter.find(cells[at]).is_none()) {
                    named.iter().for_each(|at| _ = names[*at].insert(cells[*at].to_vec()));
                }
            }
        }
        cutter.mender.names = names;
        cutter
    }

    /// Whether `line` is a whole record whose cells suit their columns.
    pub fn fits(&self, line: &[u8]) -> bool {
        let mut search = Search::default();
        self.tokenize(line, 0..line.len(), &mut search);
        self.mend(line, &mut search)
    }

    fn tokenize(&self, bytes: &[u8], record: Range<usize>, search: &mut Search) {
        search.tokens.clear();
        self.add_tokens(bytes, record, search);
    }

    fn add_tokens(&self, bytes: &[u8], text: Range<usize>, search: &mut Search) {
        let mut from = search.tokens.pop().map_or(text.start, |last| last.start);
        let mut end_at = |at: usize| {
            search.tokens.push(from..text.start + at);
            from = text.start + at + self.delimiter.needle().len();
        };
        match self.delimiter.needle() {
            [byte] => bytes[text.clone()]
                .iter()
                .enumerate()
                .filter(|(_, it)| *it == byte)
                .for_each(|(at, _)| end_at(at)),
            _ => self.delimiter.find_iter(&bytes[text.clone()]).for_each(&mut end_at),
        }
        end_at(text.len());
    }

    fn mend(&self, bytes: &[u8], search: &mut Search) -> bool {
        if self.ragged && search.tokens.len() + 1 == self.mender.shapes.len() {
            let end = search.tokens[search.tokens.len() - 1].end;
            search.tokens.push(end..end);
            return self.mender.search(bytes, search).is_some() || search.tokens.pop().is_none();
        }
        self.mender.search(bytes, search).is_some()
    }

    fn is_full(&self, line: &[u8]) -> bool {
        self.delimiter.find_iter(line).count() + 1 + usize::from(self.ragged) >= self.mender.shapes.len()
    }

    /// Whether a line can only be more of the free text that ended the record before it.
    fn continues(&self, line: &[u8]) -> bool {
        !self.mender.shapes[0].begins_with(line)
            && self.delimiter.find(line).is_none()
            && !line.starts_with(b"```")
    }
}

fn fill<'a>(cells: &mut Cells, texts: impl Iterator<Item = &'a [u8]>) {
    cells.clear();
    for text in texts {
        text.trim_ascii().split(|byte| *byte == b'\r').for_each(|part| cells.extend(part));
        cells.push(b"");
    }
}

impl Cutter for Parsable {
    fn whole_records(&self, bytes: &[u8]) -> Option<usize> {
        // Between two lines that each have all their cells, or else wherever.
        let end = whole_lines(bytes)?;
        let (mut after, mut later_is_full) = (end, false);
        for line in bytes[..end].split_inclusive(|byte| *byte == b'\n').rev() {
            if !line.trim_ascii().is_empty() {
                match self.is_full(line) {
                    true if later_is_full => return Some(after),
                    full => later_is_full = full,
                }
            }
            after -= line.len();
        }
        (bytes.len() > 4 << 20).then_some(end)
    }

    fn split(
        &self,
        Block { bytes, line }: Block,
        Scratch { marks, cells }: &mut Scratch,
        take: Take,
    ) -> Result<()> {
        let shapes = &self.mender.shapes;
        let (columns, ends_free) = (shapes.len(), shapes[shapes.len() - 1].is_free());
        let single = self.delimiter.needle().len() == 1;
        marks.find(bytes, self.delimiter.needle()[0]);
        let (mut rows, mut search, mut alone) =
            (marks.rows(bytes, line), Search::default(), Search::default());
        while let Some(row) = rows.next() {
            let mut record = row.range();
            while ends_free
                && rows
                    .clone()
                    .next()
                    .is_some_and(|next| next.len() < columns && self.continues(&bytes[next.range()]))
            {
                record.end = rows.next().map_or(record.end, |next| next.range().end);
            }
            if single && row.len() == columns && record == row.range() || row.cells().all(<[u8]>::is_empty) {
                take(Ok(row))?;
                continue;
            }
            self.tokenize(bytes, record.clone(), &mut search);
            if search.tokens.len() == columns {
                fill(cells, search.tokens.iter().map(|token| &bytes[token.clone()]));
                take(Ok(cells.row(row.line)))?;
                continue;
            }
            let (found, mut ahead) = (search.tokens.len(), rows.clone());
            let mut mended = self.mend(bytes, &mut search);
            let breakable = shapes.iter().any(|shape| shape.is_free()) && shapes[0].begins_with(row.cell(0));
            for _ in 0..if mended || !breakable { 0 } else { MOST_LINES } {
                let Some(next) = ahead.next() else { break };
                self.tokenize(bytes, next.range(), &mut alone);
                let is_title = found == 1 && shapes[0].is_free();
                if !is_title && self.mender.search(bytes, &mut alone).is_some() {
                    break;
                }
                self.add_tokens(bytes, next.range(), &mut search);
                mended = self.mend(bytes, &mut search);
                if mended {
                    rows = ahead.clone();
                    break;
                }
            }
            if mended {
                fill(cells, search.cells().map(|cell| &bytes[cell]));
                take(Ok(cells.row(row.line)))?;
            } else if found < columns {
                // The shared reader says what is wrong with it, or knows it for a comment.
                self.tokenize(bytes, record, &mut search);
                fill(cells, search.tokens.iter().map(|token| &bytes[token.clone()]));
                take(Ok(cells.row(row.line)))?;
            } else {
                let problem =
                    format!("expected {columns} cells, and found {found}, which no free text accounts for");
                let hint =
                    "check the header or --fields against the row, or dump again with --delimiter='|~|'";
                take(Err(Error::input(problem).at_line(row.line).hint(hint)))?;
            }
        }
        Ok(())
    }
}
