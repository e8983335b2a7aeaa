//! Cutting up what `sacct` prints by default: columns of so many bytes, with a space after each.

use jobtrace_model::{Error, Result};

use super::fields::{Field, Shape};
use crate::{
    delimited::{Cutter, Scratch, Take},
    io::{Block, whole_lines},
};

pub(super) struct Fixed {
    fields: Vec<Field>,
    /// The length of a record, less its last space.
    length: usize,
}

impl Fixed {
    pub fn new(fields: &[Field]) -> Self {
        Self {
            fields: fields.to_vec(),
            length: fields.iter().map(|field| field.width + 1).sum::<usize>() - 1,
        }
    }

    /// The cells of a record, which may have lost its last spaces.
    pub fn cells<'a>(&self, mut record: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        self.fields.iter().map(move |field| {
            let (cell, rest) = record.split_at(record.len().min(field.width + 1));
            record = rest;
            cell
        })
    }

    /// Whether a space follows each cell, and nothing the last.
    pub fn fits(&self, record: &[u8]) -> bool {
        record.trim_ascii_end().len() <= self.length
            && self
                .cells(record)
                .zip(&self.fields)
                .all(|(cell, field)| cell.get(field.width).is_none_or(|it| *it == b' '))
    }

    /// The record that a short line makes with the next lines, if a line break in a name has split it.
    fn join(&self, line: &[u8], block: &mut Block) -> Option<Vec<u8>> {
        let (mut record, mut ahead) = (line.to_vec(), *block);
        while record.len() < self.length {
            record.push(b'\n');
            record.extend_from_slice(ahead.next()?.1);
        }
        let breaks_free = |(cell, field): (&[u8], &Field)| field.shape.is_free() || !cell.contains(&b'\n');
        (self.fits(&record) && self.cells(&record).zip(&self.fields).all(breaks_free)).then(|| {
            *block = ahead;
            record
        })
    }
}

impl Cutter for Fixed {
    fn whole_records(&self, bytes: &[u8]) -> Option<usize> {
        let end = whole_lines(bytes)?;
        let lines = bytes[..end].split_inclusive(|byte| *byte == b'\n').rev();
        let short: usize = lines.map(<[u8]>::len).take_while(|length| *length <= self.length).sum();
        Some(if short < end { end - short } else { end })
    }

    fn split(&self, mut block: Block, Scratch { cells, .. }: &mut Scratch, take: Take) -> Result<()> {
        while let Some((number, line)) = block.next() {
            let is_short = line.len() < self.length && !line.trim_ascii().is_empty();
            let joined = if is_short { self.join(line, &mut block) } else { None };
            let record = joined.as_deref().unwrap_or(line);
            if !self.fits(record) {
                let hint = "dump again with sacct -P, or check the widths in --fields";
                take(Err(Error::input("the row does not line up with the columns")
                    .at_line(number)
                    .hint(hint)))?;
                continue;
            }
            cells.clear();
            for (cell, field) in self.cells(record).zip(&self.fields) {
                // A `+` stands for the rest of a cell that did not fit. Limits are whole minutes.
                match (cell.trim_ascii(), field.shape) {
                    ([minutes @ .., b':', b'+'], _)
                        if field.name == "Timelimit" && minutes.contains(&b':') =>
                    {
                        cells.extend(minutes);
                        cells.push(b":00");
                    }
                    ([.., b'+'], Shape::Figure | Shape::Hosts) => cells.push(b""),
                    (cell, _) => cells.push(cell),
                }
            }
            take(Ok(cells.row(number)))?;
        }
        Ok(())
    }
}
