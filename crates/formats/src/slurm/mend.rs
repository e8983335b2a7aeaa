//! Telling the cells of a record apart when some hold the delimiter, since `sacct` quotes nothing.
//!
//! Each column takes one or more of the tokens between delimiters. Of the ways that suit every
//! column's shape, the least surprising is taken.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::fields::Shape;

/// The most delimiters inside the cells of one record.
const MOST_INSIDE: usize = 2000;
const NO_WAY: u32 = u32::MAX / 2;
/// What each surprise costs: a delimiter in free text, a second partition, and a name not seen before.
const IN_TEXT: u32 = 2;
const IN_LIST: u32 = 3;
const NEW_NAME: u32 = 4;

pub(super) struct Mender {
    pub shapes: Vec<Shape>,
    /// Whether the delimiter is the comma, which lists have too.
    pub comma: bool,
    /// The names in each column of the first records that left no doubt.
    pub names: Vec<FxHashSet<Vec<u8>>>,
}

/// The search through one record.
#[derive(Default)]
pub(super) struct Search {
    pub tokens: Vec<Range<usize>>,
    /// For each column and each number of spare tokens used before it: the least cost from there on,
    /// and how many spare tokens the column takes for it.
    best: Vec<Option<(u32, usize)>>,
    spare: usize,
}

impl Search {
    /// After a search that found a way, the place of each cell.
    pub fn cells(&self) -> impl Iterator<Item = Range<usize>> {
        let mut used = 0;
        (0..self.tokens.len() - self.spare).map(move |column| {
            let first = column + used;
            used += self.best[column * (self.spare + 1) + used].map_or(0, |(_, more)| more);
            self.tokens[first].start..self.tokens[column + used].end
        })
    }
}

impl Mender {
    /// The cost of the best way to share out the search's tokens, which lie in `bytes`; `None` if there is none.
    pub fn search(&self, bytes: &[u8], search: &mut Search) -> Option<u32> {
        search.spare =
            search.tokens.len().checked_sub(self.shapes.len()).filter(|spare| *spare <= MOST_INSIDE)?;
        if !self.shapes[0].begins_with(&bytes[search.tokens[0].clone()]) {
            return None;
        }
        search.best.clear();
        search.best.resize(self.shapes.len() * (search.spare + 1), None);
        Some(self.least(bytes, search, 0, 0)).filter(|cost| *cost < NO_WAY)
    }

    fn least(&self, bytes: &[u8], search: &mut Search, column: usize, used: usize) -> u32 {
        let Some(&shape) = self.shapes.get(column) else {
            return if used == search.spare { 0 } else { NO_WAY };
        };
        let place = column * (search.spare + 1) + used;
        if let Some((cost, _)) = search.best[place] {
            return cost;
        }
        let token = |search: &Search, at: usize| &bytes[search.tokens[column + used + at].clone()];
        let first = token(search, 0);
        let mut best = (NO_WAY, 0);
        if shape.begins_with(first) {
            let is_new = !self.names[column].is_empty() && !self.names[column].contains(first);
            let (mut cost, mut open) = (if is_new { NEW_NAME } else { 0 }, false);
            for more in 0..=search.spare - used {
                let next = token(search, more);
                if more > 0 {
                    let before = (0..more).map(|at| token(search, at));
                    let Some(step) = self.step(shape, before, next, open) else { break };
                    cost += step;
                }
                if self.comma && matches!(shape, Shape::Id | Shape::Hosts) {
                    open = next
                        .iter()
                        .rfind(|byte| b"[]".contains(byte))
                        .map_or(open, |bracket| *bracket == b'[');
                }
                if cost >= best.0 {
                    break;
                }
                // An id may be cut short within its brackets.
                let whole = if open { cost + NEW_NAME } else { cost };
                best = best.min((whole + self.least(bytes, search, column + 1, used + more), more));
            }
        }
        search.best[place] = Some(best);
        best.0
    }

    /// The cost of one more token in a cell; `None` if the cell cannot go on so.
    fn step<'a>(
        &self,
        shape: Shape,
        mut before: impl DoubleEndedIterator<Item = &'a [u8]>,
        next: &[u8],
        open: bool,
    ) -> Option<u32> {
        if shape.is_free() {
            return Some(IN_TEXT);
        }
        let last = before.next_back().filter(|last| self.comma && !last.is_empty() && !next.is_empty())?;
        match shape {
            Shape::Id | Shape::Hosts if open => next[0].is_ascii_digit().then_some(0),
            Shape::Hosts => (next[0].is_ascii_alphabetic() && shape.begins_with(next)).then_some(1),
            Shape::Words => shape.begins_with(next).then_some(IN_LIST),
            Shape::Tres => {
                let key = &next[..=next.iter().position(|byte| *byte == b'=')?];
                // Recent releases sort the keys, so a step back more likely begins the next list.
                (!before.chain([last]).any(|token| token.starts_with(key)))
                    .then_some(u32::from(next[0] < last[0]))
            }
            _ => None,
        }
    }
}
