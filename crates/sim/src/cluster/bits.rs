//! Sets of small numbers, with a second level that skips empty words.

#[derive(Clone, Debug, Default)]
pub(crate) struct Bits {
    words: Vec<u64>,
    /// A bit for each word that is not zero.
    summary: Vec<u64>,
    len: u32,
}

/// The places of the ones in `word`, each plus 64 times `at`.
#[inline]
pub(crate) fn ones(at: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| at * 64 + word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

impl Bits {
    /// An empty set of numbers below `bound`.
    pub fn new(bound: usize) -> Self {
        Self { words: vec![0; bound.div_ceil(64)], summary: vec![0; bound.div_ceil(64 * 64)], len: 0 }
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.len
    }

    /// Adds a number that it lacks, or removes one that it holds.
    #[inline]
    pub fn flip(&mut self, number: usize) {
        let (word, bit) = (&mut self.words[number / 64], 1 << (number % 64));
        let was_empty = *word == 0;
        *word ^= bit;
        self.len = if *word & bit == 0 { self.len - 1 } else { self.len + 1 };
        self.summary[number / 4096] ^= u64::from(was_empty != (*word == 0)) << (number / 64 % 64);
    }

    /// The least number that is at least `from`.
    #[inline]
    pub fn next(&self, from: usize) -> Option<usize> {
        let first = self.words.get(from / 64)? & (u64::MAX << (from % 64));
        if first != 0 {
            return ones(from / 64, first).next();
        }
        let at = from / 64 + 1;
        let mask = |high: usize| if high == at / 64 { u64::MAX << (at % 64) } else { u64::MAX };
        let word =
            (at / 64..self.summary.len()).find_map(|it| ones(it, self.summary[it] & mask(it)).next())?;
        ones(word, self.words[word]).next()
    }

    /// The greatest number below `until`.
    #[inline]
    pub fn previous(&self, until: usize) -> Option<usize> {
        let highest = |at: usize, word: u64| word.checked_ilog2().map(|bit| at * 64 + bit as usize);
        let last = until.min(self.words.len() * 64).checked_sub(1)?;
        highest(last / 64, self.words[last / 64] & (u64::MAX >> (63 - last % 64))).or_else(|| {
            let at = (last / 64).checked_sub(1)?;
            let mask = |high: usize| if high == at / 64 { u64::MAX >> (63 - at % 64) } else { u64::MAX };
            let word = (0..=at / 64).rev().find_map(|it| highest(it, self.summary[it] & mask(it)))?;
            highest(word, self.words[word])
        })
    }

    /// The words of the intersection of `sets` that are not zero, each with its place.
    #[inline]
    pub fn common_words<const N: usize>(sets: [&Self; N]) -> impl Iterator<Item = (usize, u64)> {
        let summary = move |at: usize| sets.iter().fold(u64::MAX, |all, set| all & set.summary[at]);
        let word = move |at: usize| (at, sets.iter().fold(u64::MAX, |all, set| all & set.words[at]));
        let places = (0..sets[0].summary.len()).flat_map(move |at| ones(at, summary(at)));
        places.map(word).filter(|(_, word)| *word != 0)
    }

    /// The numbers that are in all of `sets`, ascending.
    #[inline]
    pub fn common<const N: usize>(sets: [&Self; N]) -> impl Iterator<Item = usize> {
        Self::common_words(sets).flat_map(|(at, word)| ones(at, word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbors_are_found_across_words_and_summaries() {
        let numbers = [0, 63, 64, 4095, 4096, 9000];
        let mut set = Bits::new(9001);
        numbers.into_iter().chain([700, 700]).for_each(|number| set.flip(number));
        assert_eq!(Bits::common([&set]).collect::<Vec<_>>(), numbers);
        for probe in 0..9100 {
            assert_eq!(set.next(probe), numbers.into_iter().find(|it| *it >= probe));
            assert_eq!(set.previous(probe), numbers.into_iter().rfind(|it| *it < probe));
        }
    }
}
