//! Free rows, as ascending ranges that do not touch.

use std::ops::Range;

/// The holes are kept in parts of at most so many, so that no step costs as much as there are holes.
const PART: usize = 256;

struct Part {
    holes: Vec<Range<u32>>,
    /// None of them is wider. It is lowered when a search finds that out.
    widest: u32,
}

/// No part is empty.
pub(super) struct Holes(Vec<Part>);

fn width(hole: &Range<u32>) -> u32 {
    hole.end - hole.start
}

impl Holes {
    pub fn of(rows: Range<u32>) -> Self {
        let mut holes = Self(Vec::new());
        if rows.start < rows.end {
            holes.give(rows);
        }
        holes
    }

    /// Takes `count` rows from the lowest hole that has them all, else from the widest holes. Gives
    /// how many are missing.
    pub fn take(&mut self, mut count: u32, taken: &mut impl FnMut(Range<u32>)) -> u32 {
        let mut sought = count;
        while count > 0 && !self.0.is_empty() {
            let Some((part, at)) = self.lowest_with(sought) else {
                sought = self.0.iter().map(|part| part.widest).max().unwrap_or(0);
                continue;
            };
            let hole = &mut self.0[part].holes[at];
            let rows = hole.start..hole.start + count.min(width(hole));
            (hole.start, count) = (rows.end, count - width(&rows));
            self.drop_if_empty(part, at);
            sought = sought.min(count);
            taken(rows);
        }
        count
    }

    /// Takes up to `count` rows from the top of the highest hole.
    pub fn take_highest(&mut self, count: u32) -> Option<Range<u32>> {
        let part = self.0.len().checked_sub(1)?;
        let at = self.0[part].holes.len() - 1;
        let hole = &mut self.0[part].holes[at];
        let rows = hole.end - count.min(width(hole))..hole.end;
        hole.end = rows.start;
        self.drop_if_empty(part, at);
        Some(rows)
    }

    pub fn give(&mut self, mut rows: Range<u32>) {
        let Some(last) = self.0.len().checked_sub(1) else {
            return self.0.push(Part { widest: width(&rows), holes: vec![rows] });
        };
        let part = self.0[..last].partition_point(|part| part.holes[part.holes.len() - 1].end < rows.start);
        let holes = &self.0[part].holes;
        let at = holes.partition_point(|hole| hole.end < rows.start);
        if holes.get(at).is_some_and(|hole| hole.start <= rows.end) {
            let (after, next) = if at + 1 < holes.len() { (part, at + 1) } else { (part + 1, 0) };
            if let Some(hole) =
                self.0.get_mut(after).map(|it| &mut it.holes[next]).filter(|it| it.start == rows.end)
            {
                (rows.end, hole.start) = (hole.end, hole.end);
                self.drop_if_empty(after, next);
            }
            let hole = &mut self.0[part].holes[at];
            *hole = hole.start.min(rows.start)..hole.end.max(rows.end);
        } else {
            self.0[part].holes.insert(at, rows);
        }
        let Part { holes, widest } = &mut self.0[part];
        *widest = width(&holes[at]).max(*widest);
        if holes.len() > PART {
            let upper = Part { holes: holes.split_off(PART / 2), widest: *widest };
            self.0.insert(part + 1, upper);
        }
    }

    #[inline]
    fn lowest_with(&mut self, count: u32) -> Option<(usize, usize)> {
        self.0.iter_mut().enumerate().filter(|(_, part)| part.widest >= count).find_map(|(number, part)| {
            let found = part.holes.iter().position(|hole| width(hole) >= count);
            if found.is_none() {
                part.widest = part.holes.iter().map(width).max().unwrap_or(0);
            }
            Some((number, found?))
        })
    }

    #[inline]
    fn drop_if_empty(&mut self, part: usize, at: usize) {
        let holes = &mut self.0[part].holes;
        if width(&holes[at]) == 0 {
            holes.remove(at);
            if holes.is_empty() {
                self.0.remove(part);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{SeedableRng, seq::SliceRandom};

    use super::*;

    #[test]
    fn rows_given_back_in_any_order_join_up_and_the_widest_holes_go_first() {
        let mut rows: Vec<u32> = (0..6000).filter(|row| row % 3 != 2 || [2000, 5000].contains(row)).collect();
        rows.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(1));
        let (mut holes, mut taken) = (Holes::of(0..0), Vec::new());
        rows.iter().for_each(|row| holes.give(*row..row + 1));
        assert_eq!(holes.take(13, &mut |rows| taken.push(rows)), 0);
        assert_eq!(taken, [1998..2003, 4998..5003, 0..2, 3..4]);

        taken.drain(..).for_each(|rows| holes.give(rows));
        (0..6000).filter(|row| !rows.contains(row)).for_each(|row| holes.give(row..row + 1));
        assert_eq!(holes.take_highest(10), Some(5990..6000));
        assert_eq!(holes.take(6000, &mut |rows| taken.push(rows)), 10);
        assert_eq!((taken.len(), &taken[0]), (1, &(0..5990)));
    }
}
