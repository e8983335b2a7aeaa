//! An amount that changes at instants, such as capacity or use.

use rayon::prelude::*;

use crate::{Span, Time};

/// A step function of time, in the stored units of its resource.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Steps {
    first: i64,
    changes: Vec<(Time, i64)>,
}

impl Steps {
    /// The function that begins at `first` and moves by each of `moves`, which come in any order.
    /// The moves of one instant apply together.
    pub fn from_moves(first: i64, mut moves: Vec<(Time, i64)>) -> Self {
        moves.par_sort_unstable_by_key(|(time, _)| *time);
        let (mut value, mut shown, mut kept) = (first, first, 0);
        for at in 0..moves.len() {
            let (time, by) = moves[at];
            value = value.wrapping_add(by);
            if value != shown && moves.get(at + 1).is_none_or(|next| next.0 != time) {
                moves[kept] = (time, value);
                (shown, kept) = (value, kept + 1);
            }
        }
        moves.truncate(kept);
        Self { first, changes: moves }
    }

    /// The sum of amounts that are each held for a span.
    pub fn from_spans(held: impl IntoIterator<Item = (Span, i64)>) -> Self {
        let held = held.into_iter().filter(|(span, _)| span.begin < span.end);
        Self::from_moves(
            0,
            held.flat_map(|(span, amount)| [(span.begin, amount), (span.end, -amount)]).collect(),
        )
    }

    /// The value before the first change.
    pub fn first(&self) -> i64 {
        self.first
    }

    /// Each time at which the value changes, with the new value.
    pub fn changes(&self) -> &[(Time, i64)] {
        &self.changes
    }

    /// The value at `time`.
    pub fn at(&self, time: Time) -> i64 {
        let after = self.changes.partition_point(|(change, _)| *change <= time);
        after.checked_sub(1).map_or(self.first, |at| self.changes[at].1)
    }

    /// The highest value.
    pub fn peak(&self) -> i64 {
        self.changes.iter().map(|(_, value)| *value).fold(self.first, i64::max)
    }

    /// The stretches of `span` in which the value is constant, with that value.
    pub fn pieces(&self, span: Span) -> impl Iterator<Item = (Span, i64)> {
        let inside = &self.changes[self.changes.partition_point(|(change, _)| *change <= span.begin)..];
        let inside = inside.iter().copied().take_while(move |(change, _)| *change < span.end);
        let ends = inside.clone().map(|(change, _)| change).chain([span.end]);
        let begins = [(span.begin, self.at(span.begin))].into_iter().chain(inside);
        begins.zip(ends).map(|((begin, value), end)| (Span { begin, end }, value))
    }

    /// The area under it in `span`, in stored units times microseconds.
    pub fn area(&self, span: Span) -> i128 {
        self.pieces(span).map(|(piece, value)| i128::from(piece.length().0) * i128::from(value)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(begin: i64, end: i64) -> Span {
        Span { begin: Time(begin), end: Time(end) }
    }

    #[test]
    fn one_job_ending_as_the_next_starts_makes_no_step() {
        let steps = Steps::from_spans([(span(10, 20), 1), (span(0, 10), 1)]);
        assert_eq!(steps.changes(), [(Time(0), 1), (Time(20), 0)]);
        assert_eq!((steps.peak(), steps.area(span(5, 50))), (1, 15));
    }
}
