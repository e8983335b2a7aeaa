//! Columns of text: a small code for each row, and each word stored once.

use std::{hash::BuildHasher, sync::Arc};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::State;

const UNKNOWN: u32 = u32::MAX;
const MOST_RECENT: usize = 1 << 13;

/// Strings laid end to end.
#[derive(Clone, Debug, Default)]
struct Words {
    letters: String,
    ends: Vec<usize>,
}

impl Words {
    #[inline]
    fn range(&self, code: u32) -> std::ops::Range<usize> {
        let code = code as usize;
        code.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[code]
    }

    #[inline]
    fn bytes(&self, code: u32) -> &[u8] {
        &self.letters.as_bytes()[self.range(code)]
    }

    fn push(&mut self, word: &str) -> u32 {
        self.letters.push_str(word);
        self.ends.push(self.letters.len());
        (self.ends.len() - 1) as u32
    }
}

/// A column of text. Cloning is cheap. Empty text is unknown.
///
/// Two codes may stand for the same word, and a word may be used by no row; [`Text::distinct`]
/// gives a column in which neither happens.
#[derive(Clone, Debug, Default)]
pub struct Text {
    codes: Arc<Vec<u32>>,
    words: Arc<Words>,
}

impl Text {
    /// A column in which row `i` holds `words[codes[i]]`.
    pub fn from_codes<S: AsRef<str>>(
        words: impl IntoIterator<Item = S>,
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Self {
        let mut stored = Words::default();
        for word in words {
            stored.push(word.as_ref());
        }
        let known = |code: &u32| !stored.range(*code).is_empty();
        let codes = codes.into_iter().map(|code| code.filter(known).unwrap_or(UNKNOWN)).collect();
        Self { codes: Arc::new(codes), words: Arc::new(stored) }
    }

    /// A column with the same `word`, which is not empty, in every row. Its codes are zeros that are
    /// never written, and so take up no memory.
    pub fn repeated(word: &str, rows: usize) -> Self {
        Self { codes: Arc::new(vec![0; rows]), ..Self::from_codes([word], []) }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.codes.len()
    }

    /// Whether there are no rows, as in a column that the table lacks.
    pub fn is_empty(&self) -> bool {
        self.codes.is_empty()
    }

    /// The code of a row; `None` if it is unknown or past the end.
    #[inline]
    pub fn code(&self, row: usize) -> Option<u32> {
        self.codes.get(row).copied().filter(|code| *code != UNKNOWN)
    }

    /// The word of a code.
    #[inline]
    pub fn word(&self, code: u32) -> &str {
        &self.words.letters[self.words.range(code)]
    }

    /// Every word, in the order of the codes. Work done for each of these need not be done for each row.
    pub fn words(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.words.ends.len() as u32).map(|code| self.word(code))
    }

    /// The text of a row; `None` if it is unknown or past the end.
    #[inline]
    pub fn get(&self, row: usize) -> Option<&str> {
        self.code(row).map(|code| self.word(code))
    }

    /// The text of each row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The same rows with one code for each word in use, numbered in order of first use.
    pub fn distinct(&self) -> Self {
        let mut builder = TextBuilder { always_intern: true, ..TextBuilder::default() };
        builder.extend(&self.codes, &self.words, &mut Vec::new());
        builder.finish(self.len())
    }

    /// The same rows with each word replaced; an empty replacement is unknown.
    pub fn map<S: AsRef<str>>(&self, replace: impl FnMut(&str) -> S) -> Self {
        Self::from_codes(self.words().map(replace), (0..self.len()).map(|row| self.code(row)))
    }

    /// These rows, in this order; a row past the end is unknown.
    pub fn take(&self, rows: &[u32]) -> Self {
        let codes = rows.iter().map(|row| self.code(*row as usize).unwrap_or(UNKNOWN)).collect();
        Self { codes: Arc::new(codes), words: self.words.clone() }
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<S: AsRef<str>> FromIterator<Option<S>> for Text {
    fn from_iter<I: IntoIterator<Item = Option<S>>>(cells: I) -> Self {
        let mut builder = TextBuilder::default();
        let mut rows = 0;
        for cell in cells {
            if let Some(cell) = cell {
                builder.set(rows, cell.as_ref().as_bytes());
            }
            rows += 1;
        }
        builder.finish(rows)
    }
}

/// A word of 1 to 16 bytes, in a form that takes no loop to hash or compare.
#[derive(Clone, Copy, Debug, Default)]
struct Short {
    /// Its first and last bytes, which between them are all.
    edges: [u64; 2],
    length: usize,
}

impl Short {
    #[inline]
    fn of(word: &[u8]) -> Option<Self> {
        let length = word.len();
        let edges = match length {
            8..=16 => [word.first_chunk()?, word.last_chunk()?].map(|it| u64::from_le_bytes(*it)),
            4..8 => [word.first_chunk()?, word.last_chunk()?].map(|it| u32::from_le_bytes(*it).into()),
            1..4 => [u64::from(word[0]) << 8 | u64::from(word[length / 2]), word[length - 1].into()],
            _ => return None,
        };
        Some(Self { edges, length })
    }

    /// A derived comparison goes through memory, and takes as long as the lookup that this spares.
    #[inline]
    fn is(self, other: Self) -> bool {
        let ([first, last], [other_first, other_last]) = (self.edges, other.edges);
        self.length == other.length && (first ^ other_first) | last.wrapping_sub(other_last) == 0
    }

    #[inline]
    fn hash(self) -> usize {
        let [first, last] = self.edges;
        let product = u128::from(first ^ 0x9e37_79b9_7f4a_7c15) * u128::from(last ^ 0xc2b2_ae3d_27d4_eb4f);
        ((product >> 64) as u64 ^ product as u64).rotate_right(24) as usize
    }
}

/// Builds a [`Text`] row by row. It stops looking words up once most of them turn out to be new.
#[derive(Clone, Debug, Default)]
pub struct TextBuilder {
    codes: Vec<u32>,
    words: Words,
    index: HashTable<u32>,
    /// The codes of some short words, each at the place that its hash gives. Its length is a power of two.
    recent: Vec<(Short, u32)>,
    /// The codes of the states, which need no hashing.
    states: [Option<u32>; State::ALL.len()],
    /// The codes of small whole numbers, which need none either.
    numerals: Vec<u32>,
    /// For each of our codes, its code in the builder that we are drained into.
    drained_as: Vec<u32>,
    cells_seen: usize,
    /// About how many rows there will be, if that is known.
    pub(crate) expected: usize,
    always_intern: bool,
    mostly_new: bool,
}

impl TextBuilder {
    /// Sets a row, which must not come before the last one set. Bytes that are not UTF-8 become U+FFFD.
    #[inline]
    pub fn set(&mut self, row: usize, word: &[u8]) {
        if !word.is_empty() {
            self.cells_seen += 1;
            let code = self.intern(word);
            self.set_code(row, code);
        }
    }

    /// Sets a row to a whole number, written out.
    #[inline]
    pub fn set_numeral(&mut self, row: usize, number: i64) {
        match self.numerals.get(number as usize) {
            Some(&code) if code != UNKNOWN => self.set_code(row, code),
            _ => self.set_new_numeral(row, number),
        }
    }

    /// Sets a row to the name of a state.
    #[inline]
    pub fn set_state(&mut self, row: usize, state: State) {
        let code = self.states[state as usize].unwrap_or_else(|| self.intern(state.name().as_bytes()));
        self.states[state as usize] = Some(code);
        self.set_code(row, code);
    }

    fn set_new_numeral(&mut self, row: usize, number: i64) {
        self.set(row, itoa::Buffer::new().format(number).as_bytes());
        if let Ok(small) = u16::try_from(number) {
            self.numerals.resize(self.numerals.len().max(usize::from(small) + 1), UNKNOWN);
            self.numerals[usize::from(small)] = self.codes[row];
        }
    }

    #[inline]
    fn set_code(&mut self, row: usize, code: u32) {
        if self.codes.len() != row {
            self.codes.resize(row, UNKNOWN);
        }
        self.codes.push(code);
    }

    #[inline]
    fn intern(&mut self, word: &[u8]) -> u32 {
        let known = |short: Short| self.recent.get(self.place(short)).filter(|known| known.0.is(short));
        match Short::of(word).and_then(known) {
            Some((_, code)) => *code,
            None => self.look_up(word),
        }
    }

    #[inline]
    fn place(&self, short: Short) -> usize {
        short.hash() & self.recent.len().wrapping_sub(1)
    }

    #[inline(never)]
    fn look_up(&mut self, word: &[u8]) -> u32 {
        if self.mostly_new {
            return match str::from_utf8(word) {
                Ok(valid) => self.words.push(valid),
                Err(_) => self.words.push(&String::from_utf8_lossy(word)),
            };
        }
        let hash = FxBuildHasher.hash_one(word);
        let Some(&code) = self.index.find(hash, |code| self.words.bytes(*code) == word) else {
            return self.add_word(hash, word);
        };
        if let Some(short) = Short::of(word) {
            let place = self.place(short);
            self.recent[place] = (short, code);
        }
        code
    }

    fn add_word(&mut self, hash: u64, word: &[u8]) -> u32 {
        let Ok(valid) = str::from_utf8(word) else {
            return self.intern(String::from_utf8_lossy(word).as_bytes());
        };
        let code = self.words.push(valid);
        self.index.insert_unique(hash, code, |code| FxBuildHasher.hash_one(self.words.bytes(*code)));
        if !self.always_intern && self.index.len() > 1 << 15 && self.index.len() > self.cells_seen / 10 * 9 {
            self.mostly_new = true;
            (self.index, self.recent) = (HashTable::new(), Vec::new());
            // Room is made for as many words as rows are expected, since growing would copy them.
            let (more, each) = (self.expected.saturating_sub(self.words.ends.len()), word.len() + 2);
            self.words.ends.try_reserve(more).and(self.words.letters.try_reserve(more * each.min(64))).ok();
        } else if self.recent.len() < MOST_RECENT.min(8 * self.index.len()) {
            self.recent = vec![Default::default(); (2 * self.recent.len()).max(16)];
        }
        code
    }

    fn extend(&mut self, codes: &[u32], words: &Words, ours: &mut Vec<u32>) {
        ours.resize(words.ends.len(), UNKNOWN);
        self.cells_seen += codes.len();
        let mut all = std::mem::take(&mut self.codes);
        all.extend(codes.iter().map(|&code| match ours.get_mut(code as usize) {
            None => UNKNOWN,
            Some(known) if *known != UNKNOWN => *known,
            Some(new) => {
                *new = self.intern(words.bytes(code));
                *new
            }
        }));
        self.codes = all;
    }

    /// Puts `text` at `row` and after.
    pub(crate) fn append(&mut self, row: usize, text: &Text) {
        self.codes.resize(row, UNKNOWN);
        self.extend(&text.codes, &text.words, &mut Vec::new());
    }

    /// Moves the rows of `piece` to `row` and after. A piece may be refilled and drained again, always
    /// into the same builder.
    pub(crate) fn drain_from(&mut self, row: usize, piece: &mut Self) {
        if piece.codes.is_empty() {
            return;
        }
        self.codes.resize(row, UNKNOWN);
        if self.mostly_new && piece.mostly_new && piece.drained_as.is_empty() {
            let (letters, words) = (self.words.letters.len(), self.words.ends.len() as u32);
            self.words.letters.push_str(&piece.words.letters);
            self.words.ends.extend(piece.words.ends.iter().map(|end| letters + end));
            self.codes.extend(piece.codes.iter().map(|code| code.saturating_add(words)));
        } else {
            self.extend(&piece.codes, &piece.words, &mut piece.drained_as);
        }
        piece.codes.clear();
        if piece.mostly_new {
            piece.words.letters.clear();
            piece.words.ends.clear();
            piece.numerals.clear();
            piece.states = Default::default();
            piece.drained_as.clear();
        }
    }

    pub(crate) fn codes(&mut self) -> &mut Vec<u32> {
        &mut self.codes
    }

    /// The column, with `rows` rows.
    pub fn finish(mut self, rows: usize) -> Text {
        self.codes.resize(rows, UNKNOWN);
        Text { codes: Arc::new(self.codes), words: Arc::new(self.words) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_text_is_unknown() {
        let text: Text = [Some("a"), Some(""), None, Some("a")].into_iter().collect();
        assert_eq!(text.iter().collect::<Vec<_>>(), [Some("a"), None, None, Some("a")]);
        assert_eq!(text.words().len(), 1);
    }

    #[test]
    fn words_that_differ_in_any_one_place_stay_apart() {
        let word =
            |length, at| (0..length).map(|place| if place == at { 'b' } else { 'a' }).collect::<String>();
        let words: Vec<String> =
            (1..20).flat_map(|length| (0..=length).map(move |at| word(length, at))).collect();
        let thrice = || words.iter().cycle().take(3 * words.len()).map(|word| Some(word.as_str()));
        assert!(thrice().collect::<Text>().iter().eq(thrice()));
    }

    #[test]
    fn pieces_of_mostly_new_words_keep_their_rows() {
        let word = |row: usize| if row.is_multiple_of(50) { String::new() } else { format!("w{row}") };
        let (mut whole, mut pieces) = (TextBuilder::default(), [(); 2].map(|()| TextBuilder::default()));
        for first in (0..100_000).step_by(1000) {
            let piece = &mut pieces[first / 1000 % 2];
            (0..1000).for_each(|row| piece.set(row, word(first + row).as_bytes()));
            whole.drain_from(first, piece);
        }
        assert!(whole.finish(100_000).iter().map(Option::unwrap_or_default).eq((0..100_000).map(word)));
    }

    #[test]
    fn distinct_merges_repeats_even_among_mostly_new_words() {
        let text: Text = (0..100_000).map(|row| Some(format!("w{}", row % 90_000))).collect();
        let distinct = text.distinct();
        assert_eq!(distinct, text);
        assert_eq!(distinct.words().len(), 90_000);
    }
}
