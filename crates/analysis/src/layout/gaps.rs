//! What a layout leaves free. The work follows the number of blocks, and hardly their width.

use std::ops::Range;

use jobtrace_model::{Span, Time};
use rayon::prelude::*;

use super::Layout;

/// Neighboring resources over one stretch of time.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    /// The stretch.
    pub span: Span,
    /// The numbers of the resources.
    pub rows: Range<u32>,
}

impl Layout {
    /// The longest stretches of `span` in which resources among `rows` are free, in order of their ends.
    /// Together they tile the free area. The rows must lie within the limit of a layout.
    pub fn gaps(&self, span: Span, rows: Range<u32>) -> Vec<Gap> {
        let mut gaps = Vec::with_capacity(2 * self.blocks.len());
        self.visit_gaps(span, rows, |gap| gaps.push(gap));
        gaps
    }

    /// Visits each of [`Layout::gaps`].
    pub(crate) fn visit_gaps(&self, span: Span, rows: Range<u32>, mut visit: impl FnMut(Gap)) {
        let blocks = self.blocks.iter().map(|block| (block.span, &block.rows));
        let all = blocks.chain(self.closed.iter().map(|closed| (closed.span, &closed.rows)));
        let all = all.map(|(time, held)| Gap {
            span: time.within(span),
            rows: held.start.max(rows.start)..held.end.min(rows.end),
        });
        let mut busy = Vec::with_capacity(self.blocks.len() + self.closed.len() + 1);
        busy.extend(all.filter(|it| it.span.begin < it.span.end && it.rows.start < it.rows.end));
        busy.par_sort_unstable_by_key(|it| (it.span.begin, it.rows.start, it.rows.end, it.span.end));
        busy.push(Gap { span: Span { begin: span.end, end: Time::NEVER }, rows: rows.clone() });

        // The rows fall into segments, each marked at its first row, which holds when it is next free.
        let (mut marks, mut free_from) = (Marks::new(rows.end), vec![0_i64; rows.end as usize + 1]);
        marks.flip(rows.start);
        free_from[rows.start as usize] = span.begin.0;
        for Gap { span: Span { begin, end }, rows } in busy {
            for cut in [rows.start, rows.end] {
                let first = marks.at_or_before(cut);
                if first != cut {
                    marks.flip(cut);
                    free_from[cut as usize] = free_from[first as usize];
                }
            }
            let (mut first, mut before) = (rows.start, None);
            while first < rows.end {
                let next = marks.after(first).expect("the block's end is marked");
                let free = Time(free_from[first as usize]);
                if free < begin {
                    visit(Gap { span: Span { begin: free, end: begin }, rows: first..next });
                }
                let until = free.max(end);
                free_from[first as usize] = until.0;
                if before.replace(until) == Some(until) {
                    marks.flip(first);
                }
                first = next;
            }
        }
    }
}

/// A set of row numbers, as bits.
pub(crate) struct Marks(Vec<u64>);

impl Marks {
    /// An empty set with room for the numbers up to `last`.
    pub fn new(last: u32) -> Self {
        Self(vec![0; last as usize / 64 + 1])
    }

    /// Marks a row or takes its mark away, and tells whether it is now marked.
    #[inline]
    pub fn flip(&mut self, row: u32) -> bool {
        let word = &mut self.0[row as usize / 64];
        *word ^= 1 << (row % 64);
        *word >> (row % 64) & 1 == 1
    }

    /// The highest mark that is not above `row`, or 0.
    #[inline]
    fn at_or_before(&self, row: u32) -> u32 {
        let (mut word, mut bits) = (row / 64, self.0[row as usize / 64] & (u64::MAX >> (63 - row % 64)));
        while bits == 0 && word > 0 {
            word -= 1;
            bits = self.0[word as usize];
        }
        word * 64 + bits.checked_ilog2().unwrap_or(0)
    }

    /// The lowest mark above `row`.
    #[inline]
    pub fn after(&self, row: u32) -> Option<u32> {
        let (mut word, mut bits) = (row / 64, self.0[row as usize / 64] & (!1 << (row % 64)));
        while bits == 0 {
            word += 1;
            bits = *self.0.get(word as usize)?;
        }
        Some(word * 64 + bits.trailing_zeros())
    }

    /// The ranges that the marks begin and end by turns.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u32>> {
        let first = if self.0[0] & 1 == 1 { Some(0) } else { self.after(0) };
        let mut marks = std::iter::successors(first, |mark| self.after(*mark));
        std::iter::from_fn(move || Some(marks.next()?..marks.next()?))
    }
}
