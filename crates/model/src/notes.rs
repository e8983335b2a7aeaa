//! The assumptions and repairs behind a result.

use std::fmt::Display;

/// Sentences for the user, in the order in which they came up, each once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notes(Vec<String>);

impl Notes {
    const FOR_A_REPLAY: &str = "; for all that a replay needs, ";

    /// Adds a note on what the input lacks for a replay, and how to get it.
    pub fn add_lack(&mut self, lack: impl Display, remedy: impl Display) {
        self.add(format!("{lack}{}{remedy}", Self::FOR_A_REPLAY));
    }

    /// The first such note.
    pub fn lack(&self) -> Option<&str> {
        self.iter().find(|note| note.contains(Self::FOR_A_REPLAY))
    }

    /// Adds a note.
    pub fn add(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.0.contains(&note) {
            self.0.push(note);
        }
    }

    /// Adds "`count` `noun`s `rest`", unless the count is 0. Word `rest` to suit one as well as many.
    pub fn count(&mut self, count: usize, noun: &str, rest: impl Display) {
        if count > 0 {
            self.add(format!("{count} {noun}{} {rest}", if count == 1 { "" } else { "s" }));
        }
    }

    /// Adds all of `other`.
    pub fn extend(&mut self, other: &Self) {
        other.iter().for_each(|note| self.add(note));
    }

    /// The notes.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}
