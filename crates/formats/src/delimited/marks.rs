//! Finding every separator and line end of a block, 64 bytes at a time.

use wide::u8x16;

use super::Row;

/// Where the cells and lines of a block begin, if nothing is quoted.
#[derive(Clone, Default)]
pub(crate) struct Marks {
    /// The start of each cell. This is never cut shorter, so its tail is stale.
    starts: Vec<u32>,
    /// For each line, and one more, the place of its first cell in `starts`.
    lines: Vec<u32>,
}

impl Marks {
    pub fn find(&mut self, bytes: &[u8], separator: u8) {
        let (chunks, rest) = bytes.as_chunks::<64>();
        let mut last = [separator.wrapping_add(1) | 0x40; 64];
        last[..rest.len()].copy_from_slice(rest);
        if !matches!(bytes.last(), Some(b'\n' | b'\r')) {
            last[rest.len()] = b'\n';
        }
        self.lines.clear();
        self.lines.push(0);
        let mut found = 1;
        for (number, chunk) in chunks.iter().chain([&last]).enumerate() {
            let (mut marks, mut ends) = masks(chunk, separator);
            while ends != 0 {
                self.lines.push(found as u32 + (marks & (ends - 1) & !ends).count_ones());
                ends &= ends - 1;
            }
            if self.starts.len() < found + 64 {
                self.starts.resize(2 * found + 64, 0);
            }
            // Eight at a time whatever the count, so that the processor need not guess it.
            let (after, count) = (number as u32 * 64 + 1, marks.count_ones() as usize);
            for eight in self.starts[found..found + 64].as_chunks_mut::<8>().0 {
                for start in eight {
                    *start = after + marks.trailing_zeros();
                    marks &= marks.wrapping_sub(1);
                }
                if marks == 0 {
                    break;
                }
            }
            found += count;
        }
    }

    /// The lines of the block, the first of which has the number `line`.
    #[inline]
    pub fn rows<'a>(&'a self, bytes: &'a [u8], line: u64) -> Rows<'a> {
        Rows { bytes, starts: &self.starts, lines: &self.lines, line }
    }
}

/// A bit for each separator or line end, and a bit for each line end.
#[inline]
fn masks(chunk: &[u8; 64], separator: u8) -> (u64, u64) {
    let (mut marks, mut ends) = (0, 0);
    for (at, part) in chunk.as_chunks::<16>().0.iter().enumerate() {
        let is = |byte| u8x16::from(*part).simd_eq(u8x16::splat(byte));
        let end = is(b'\n') | is(b'\r');
        marks |= u64::from((end | is(separator)).to_bitmask()) << (16 * at);
        ends |= u64::from(end.to_bitmask()) << (16 * at);
    }
    (marks, ends)
}

/// Each line as a row.
#[derive(Clone)]
pub(crate) struct Rows<'a> {
    bytes: &'a [u8],
    starts: &'a [u32],
    lines: &'a [u32],
    line: u64,
}

impl<'a> Iterator for Rows<'a> {
    type Item = Row<'a>;

    #[inline]
    fn next(&mut self) -> Option<Row<'a>> {
        let [first, last, ..] = *self.lines else { return None };
        let starts = &self.starts[first as usize..=last as usize];
        let after = self.starts[last as usize] as usize;
        self.lines = &self.lines[if self.bytes.get(after - 1..after + 1) == Some(b"\r\n") { 2 } else { 1 }..];
        self.line += 1;
        Some(Row { bytes: self.bytes, starts, exact: false, line: self.line - 1 })
    }
}

impl Row<'_> {
    /// Where in its block a row of [`Rows`] lies, less its line end.
    #[inline]
    pub(crate) fn range(&self) -> std::ops::Range<usize> {
        self.starts[0] as usize..self.starts[self.len()] as usize - 1
    }
}
