//! The cells of one record.

/// Cells laid end to end, with one byte between neighbors.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(super) bytes: &'a [u8],
    /// Where each cell begins, and where one more would.
    pub(super) starts: &'a [u32],
    /// Whether spaces at the edges of a cell are part of it.
    pub(super) exact: bool,
    /// The line on which the record begins.
    pub line: u64,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// A cell, with any spaces around it.
    #[inline]
    pub fn untrimmed(&self, at: usize) -> &'a [u8] {
        &self.bytes[self.starts[at] as usize..self.starts[at + 1] as usize - 1]
    }

    #[inline]
    pub fn cell(&self, at: usize) -> &'a [u8] {
        match self.untrimmed(at) {
            cell @ ([..=b' ', ..] | [.., ..=b' ']) if !self.exact => cell.trim_ascii(),
            cell => cell,
        }
    }

    /// Some cells with the separators between them, in a row that is not copied.
    pub fn span(&self, cells: std::ops::Range<usize>) -> &'a [u8] {
        &self.bytes[self.starts[cells.start] as usize..self.starts[cells.end] as usize - 1]
    }

    /// Whether any cell has no bytes at all.
    #[inline]
    pub(super) fn has_gaps(&self) -> bool {
        self.starts.iter().zip(&self.starts[1..]).fold(false, |any, (start, next)| any | (start + 1 == *next))
    }

    /// The cell of a column that the file may lack.
    #[inline]
    pub fn get(&self, at: Option<usize>) -> &'a [u8] {
        at.map_or(&[], |at| self.cell(at))
    }

    /// Whether its cells had to be copied out of the file's text.
    #[inline]
    pub fn is_copied(&self) -> bool {
        self.exact
    }

    pub fn cells(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.len()).map(move |at| self.cell(at))
    }
}

/// A record whose cells had to be copied.
#[derive(Clone, Default)]
pub(crate) struct Cells {
    bytes: Vec<u8>,
    starts: Vec<u32>,
}

impl Cells {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.starts.clear();
        self.starts.push(0);
    }

    /// Adds to the cell that is being built.
    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Ends the cell that is being built with these bytes.
    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        self.extend(bytes);
        self.bytes.push(0);
        self.starts.push(self.bytes.len() as u32);
    }

    /// Replaces all the cells.
    pub fn fill<'a>(&mut self, cells: impl IntoIterator<Item = &'a [u8]>) {
        self.clear();
        cells.into_iter().for_each(|cell| self.push(cell));
    }

    pub fn row(&self, line: u64) -> Row<'_> {
        Row { bytes: &self.bytes, starts: &self.starts, exact: true, line }
    }
}
