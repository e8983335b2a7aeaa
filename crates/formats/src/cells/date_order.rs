//! Whether `03/04/2024` is in March or April, which only other dates can tell.

use jobtrace_model::Result;

use crate::Source;

/// How much of a file is held in memory to find a date that settles it.
const FURTHEST: usize = 256 << 20;

/// Which comes first in dates that end with the year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    DayFirst,
    MonthFirst,
}

impl Order {
    /// The order in `source`, which is read ahead for as long as it has such dates and none settles it.
    pub fn of(source: &mut Source) -> Result<Option<Self>> {
        if !Self::matters_in(source.head()) {
            return Ok(None);
        }
        loop {
            let order = Self::among(source.head());
            if order.is_some() || source.head().len() >= FURTHEST || !source.look_further()? {
                return Ok(order);
            }
        }
    }

    /// Whether `text` has a date that ends with its year.
    pub fn matters_in(text: &[u8]) -> bool {
        pairs(text).next().is_some()
    }

    /// The order that the first date with a day past the 12th shows.
    pub fn among(text: &[u8]) -> Option<Self> {
        pairs(text).find_map(|pair| match pair {
            (13..=31, 1..=12) => Some(Self::DayFirst),
            (1..=12, 13..=31) => Some(Self::MonthFirst),
            _ => None,
        })
    }
}

/// The first two numbers of each date that ends with its year.
fn pairs(text: &[u8]) -> impl Iterator<Item = (i64, i64)> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"/-_.:[".contains(byte);
    memchr::memchr2_iter(b'/', b'-', text).filter_map(move |at| {
        let before = text[..at].iter().rev().take(3).take_while(|byte| in_word(byte)).count();
        let first = super::parse_digits(&text[at - before..at]).filter(|_| before < 3)?;
        let (second, year) = match text[at + 1..] {
            [_, mark, ..] if mark == text[at] => (&text[at + 1..at + 2], &text[at + 3..]),
            [_, _, mark, ..] if mark == text[at] => (&text[at + 1..at + 3], &text[at + 4..]),
            _ => return None,
        };
        let digits = year.iter().take(5).take_while(|byte| byte.is_ascii_digit()).count();
        (digits == 4 || digits == 2 && text[at] == b'/').then_some((first, super::parse_digits(second)?))
    })
}
