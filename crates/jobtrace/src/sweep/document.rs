//! A TOML file as entries that know their lines.

use std::path::Path;

use jobtrace_model::{Error, Result};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

/// A key and its value.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// The key in lower case, with `_` for `-`. An item of a list has the list's.
    pub key: String,
    pub line: u64,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// A string, or any other single value as it would be typed after a flag.
    Text(String),
    List(Vec<Entry>),
    Table(Vec<Entry>),
}

/// The entries of a file, in its order.
pub(super) fn parse(text: &str, path: &Path) -> Result<Vec<Entry>> {
    let lines = Lines(text.match_indices('\n').map(|(at, _)| at).collect());
    let table = DeTable::parse(text).map_err(|error| {
        Error::input(error.message())
            .in_file(path.display())
            .at_line(lines.of(error.span().map_or(0, |span| span.start)))
            .hint("an experiment is a TOML file, such as: traces = [\"log.swf\"]")
    })?;
    Ok(lines.entries(table.get_ref()))
}

/// The offset at which each line ends.
struct Lines(Vec<usize>);

impl Lines {
    fn of(&self, offset: usize) -> u64 {
        self.0.partition_point(|end| *end < offset) as u64 + 1
    }

    fn entries(&self, table: &DeTable) -> Vec<Entry> {
        let mut pairs: Vec<_> = table.iter().collect();
        pairs.sort_by_key(|(key, _)| key.span().start);
        let name = |key: &str| key.to_lowercase().replace('-', "_");
        pairs.into_iter().map(|(key, value)| self.entry(&name(key.get_ref()), value)).collect()
    }

    fn entry(&self, key: &str, value: &Spanned<DeValue>) -> Entry {
        let line = self.of(value.span().start);
        let value = match value.get_ref() {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Integer(number) => Value::Text(number.to_string()),
            DeValue::Float(number) => Value::Text(number.to_string()),
            DeValue::Boolean(flag) => Value::Text(flag.to_string()),
            DeValue::Datetime(date) => Value::Text(date.to_string()),
            DeValue::Array(items) => Value::List(items.iter().map(|item| self.entry(key, item)).collect()),
            DeValue::Table(table) => Value::Table(self.entries(table)),
        };
        Entry { key: key.to_owned(), line, value }
    }
}

impl Entry {
    /// `error` as a fault of the file, at this entry.
    pub fn blame(&self, error: Error) -> Error {
        let blamed = Error::input(error.to_string()).at_line(self.line).in_field(format!("`{}`", self.key));
        error.remedy().into_iter().fold(blamed, Error::hint)
    }

    /// The items of a list. A single value is a list of one.
    pub fn items(&self) -> Result<&[Self]> {
        match &self.value {
            Value::List(items) if items.is_empty() => {
                Err(self.blame(Error::input("the list is empty").hint("fill it, or leave the key out")))
            }
            Value::List(items) => Ok(items),
            _ => Ok(std::slice::from_ref(self)),
        }
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.blame(Error::input("expected a single value, not a list or table"))),
        }
    }

    /// Each item, as `read` makes it. Two that are equal are an error.
    pub fn each<T: PartialEq>(&self, read: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        for item in self.items()? {
            let text = item.text()?;
            let value = read(text).map_err(|error| item.blame(error))?;
            if values.contains(&value) {
                return Err(item.blame(twice(text)));
            }
            values.push(value);
        }
        Ok(values)
    }
}

pub(super) fn twice(what: &str) -> Error {
    Error::input(format!("`{what}` is there twice")).hint("take one out")
}

/// Takes the entry with this key out of a table.
pub(super) fn take(entries: &mut Vec<Entry>, key: &str) -> Option<Entry> {
    entries.iter().position(|entry| entry.key == key).map(|at| entries.remove(at))
}
