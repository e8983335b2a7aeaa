//! Jobs sorted into groups by the values of some columns.

use std::cmp::Ordering;

use jobtrace_model::{Clock, Column, Result, Table, Text, Trace, decimal, derived};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The group of each row. Groups are numbered in the order of their keys, with unknown keys last.
#[derive(Clone, Debug)]
pub struct Grouping {
    ranks: Ranks,
    /// A row for each group, with a column for each key.
    pub keys: Table,
}

impl Grouping {
    /// Groups jobs by stored or derived columns. With none, all jobs are one group.
    pub fn by<S: AsRef<str>>(trace: &Trace, names: &[S]) -> Result<Self> {
        let mut keys = Table::new(trace.len(), trace.clock().clone());
        for name in names {
            keys.set(name.as_ref(), trace.column(name.as_ref())?);
        }
        Ok(Self::of(&keys))
    }

    /// Groups the rows of a table by all of its columns.
    pub fn of(keys: &Table) -> Self {
        let ranks = keys.columns().map(|(name, column)| rank(name, column));
        let combine = |outer: Ranks, inner: Ranks| {
            rank_numbers(keys.len(), |row| {
                Some((outer.get(row) * inner.examples.len() + inner.get(row)) as i64)
            })
        };
        match ranks.reduce(combine) {
            Some(ranks) => Self { keys: keys.take(&ranks.examples), ranks },
            None => Self::whole(&keys.clock),
        }
    }

    /// All rows in one group.
    pub fn whole(clock: &Clock) -> Self {
        Self { ranks: Ranks::default(), keys: Table::new(1, clock.clone()) }
    }

    /// The number of groups.
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Whether there are no groups.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The group of a row.
    #[inline]
    pub fn group(&self, row: usize) -> usize {
        self.ranks.get(row)
    }
}

/// The place of each row's value among the distinct values.
#[derive(Clone, Debug, Default)]
struct Ranks {
    /// The place of each row; or, where `text` is given, of each of its codes and then of the unknown.
    places: Vec<u32>,
    text: Option<Text>,
    /// For each place, a row that has it.
    examples: Vec<u32>,
}

impl Ranks {
    #[inline]
    fn get(&self, row: usize) -> usize {
        let at = match &self.text {
            Some(text) => text.code(row).map_or(self.places.len() - 1, |code| code as usize),
            None => row,
        };
        self.places.get(at).map_or(0, |place| *place as usize)
    }
}

fn rank(name: &str, column: &Column) -> Ranks {
    match column {
        Column::Numbers(numbers) => rank_numbers(column.len(), |row| numbers.values().get(row)),
        Column::Floats(_) => rank_numbers(column.len(), |row| {
            Some(crate::sample::float_order((column.to_f64(row)? + 0.0).to_bits() as i64))
        }),
        Column::Text(text) => rank_text(name, text),
    }
}

fn rank_numbers(rows: usize, value: impl Fn(usize) -> Option<i64> + Sync) -> Ranks {
    let mut seen = FxHashMap::default();
    let mut distinct = Vec::new();
    let code = |row: usize| {
        let value = value(row);
        *seen.entry(value).or_insert_with(|| {
            distinct.push((value, distinct.len() as u32, row as u32));
            distinct.len() as u32 - 1
        })
    };
    let mut places: Vec<u32> = (0..rows).map(code).collect();
    distinct.par_sort_unstable_by_key(|(value, ..)| (value.is_none(), *value));
    let mut of_code = vec![0; distinct.len()];
    (0..).zip(&distinct).for_each(|(place, (_, code, _))| of_code[*code as usize] = place);
    places.par_iter_mut().for_each(|place| *place = of_code[*place as usize]);
    Ranks { places, text: None, examples: distinct.iter().map(|(.., row)| *row).collect() }
}

fn rank_text(name: &str, text: &Text) -> Ranks {
    let unknown = text.words().len();
    let mut rows = vec![u32::MAX; unknown + 1];
    (0..text.len()).for_each(|row| rows[text.code(row).map_or(unknown, |code| code as usize)] = row as u32);
    let used = |code: &usize| rows[*code] != u32::MAX;
    let sort_key = |code: usize| {
        let word = text.word(code as u32);
        (derived::place(name, word).or_else(|| decimal::parse_float(word.as_bytes())), word, code)
    };
    let mut words: Vec<_> = (0..unknown).filter(used).map(sort_key).collect();
    words.par_sort_unstable_by(|left, right| {
        let numbers = left.0.unwrap_or(f64::INFINITY).total_cmp(&right.0.unwrap_or(f64::INFINITY));
        numbers.then_with(|| natural_order(left.1, right.1))
    });
    words.extend(used(&unknown).then_some((None, "", unknown)));
    let (mut places, mut examples) = (vec![0; unknown + 1], Vec::new());
    for same in words.chunk_by(|left, right| left.1 == right.1) {
        same.iter().for_each(|(.., code)| places[*code] = examples.len() as u32);
        examples.push(rows[same[0].2]);
    }
    Ranks { places, text: Some(text.clone()), examples }
}

/// Compares text with the numbers in it as numbers, so that `n2` comes before `n10`.
pub(crate) fn natural_order(left: &str, right: &str) -> Ordering {
    fn parts(text: &str) -> impl Iterator<Item = (bool, usize, &[u8])> {
        let parts = text.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
        parts.map(|part| match part.iter().position(|byte| *byte != b'0') {
            _ if !part[0].is_ascii_digit() => (true, 0, part),
            Some(zeros) => (false, part.len() - zeros, &part[zeros..]),
            None => (false, 0, &[][..]),
        })
    }
    parts(left).cmp(parts(right)).then_with(|| left.cmp(right))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(name: &str, words: &[&str]) -> Vec<String> {
        let column = Column::text(words.iter().map(Some));
        let keys = Grouping::of(&Table::new(words.len(), Clock::default()).with(name, column)).keys;
        (0..keys.len()).map(|row| keys.column(name).unwrap().show(row, &keys.clock)).collect()
    }

    #[test]
    fn groups_come_in_the_order_that_people_expect() {
        assert_eq!(order("user", &["u10", "", "u9", "10", "9.5", "u9"]), ["9.5", "10", "u9", "u10", ""]);
        assert_eq!(order("weekday", &["Friday", "Sunday", "Monday"]), ["Monday", "Friday", "Sunday"]);
        assert_eq!(order("runtime_class", &["1h-6h", "<1m", "10m-1h"]), ["<1m", "10m-1h", "1h-6h"]);
        assert_eq!(order("size_class", &["1 GPU", "<1 GPU", "0 GPUs"]), ["0 GPUs", "<1 GPU", "1 GPU"]);
    }
}
