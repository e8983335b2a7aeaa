//! Parsing each distinct text once, for cells that are slow to parse and often the same.

use rustc_hash::FxHashMap;

const MOST: usize = 1 << 14;

/// What some texts gave. It is emptied when it grows large.
#[derive(Clone)]
pub(crate) struct Memo<T> {
    places: FxHashMap<Box<[u8]>, u32>,
    values: Vec<T>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { places: FxHashMap::default(), values: Vec::new() }
    }
}

impl<T> Memo<T> {
    #[inline]
    pub fn get(&mut self, text: &[u8], parse: impl FnOnce(&[u8]) -> Option<T>) -> Option<&T> {
        if let Some(place) = self.places.get(text) {
            return Some(&self.values[*place as usize]);
        }
        if self.values.len() == MOST {
            *self = Self::default();
        }
        self.values.push(parse(text)?);
        self.places.insert(text.into(), self.values.len() as u32 - 1);
        self.values.last()
    }
}
