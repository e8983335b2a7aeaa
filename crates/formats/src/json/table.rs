//! Any table as JSON: an object for each row, in a list or one to a line.

use std::{
    collections::BTreeSet,
    fmt,
    sync::{Mutex, PoisonError},
};

use jobtrace_model::{Result, Trace, job};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};

use super::{Cell, Elements, Frame, Objects, first_value};
use crate::{
    DecimalMark, ParseOptions, Source,
    delimited::{Cells, position},
    dialect::Dialect,
    job_table,
};

/// The keys and values of an object, in order.
struct Entries<'a>(Vec<(Cell<'a>, Cell<'a>)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(Vec::with_capacity(32)))
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object for each row")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

pub(super) fn is_lines(head: &[u8]) -> bool {
    Frame::Loose.opening(head).is_some()
}

pub(super) fn is_list(head: &[u8]) -> bool {
    Frame::List.opening(head).is_some_and(|at| matches!(head[at..].trim_ascii_start(), [b'{' | b']', ..]))
}

/// The keys of the objects that `head` holds whole.
fn first_keys(head: &[u8], frame: Frame) -> Vec<String> {
    const MOST: usize = 1000;
    let text = String::from_utf8_lossy(&head[frame.opening(head).unwrap_or(0)..]);
    let (mut rest, mut keys) = (&*text, Vec::new());
    while let Ok((Entries(entries), length)) = first_value(rest) {
        for (Cell(key), _) in entries {
            if keys.len() < MOST && !keys.iter().any(|known| *known == key) {
                keys.push(key.into_owned());
            }
        }
        rest = rest[length..].trim_start().trim_start_matches(',');
    }
    keys
}

pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    const DIALECT: Dialect = Dialect { guarded: false, ..job_table::DIALECT };
    let options =
        &ParseOptions { decimal_mark: options.decimal_mark.or(Some(DecimalMark::Point)), ..options.clone() };
    let frame = if is_lines(source.head()) { Frame::Loose } else { Frame::List };
    let mut names = first_keys(source.head(), frame);
    let notes = job_table::check(&names, options)?;
    // Objects may leave out what is unknown, so one of our keys may first come late.
    let mapped = |name: &str| options.map.iter().any(|mapping| mapping.ours == name);
    let absent = job::FIELDS
        .iter()
        .map(|field| field.name)
        .filter(|name| position(&names, name).is_none() && !mapped(name));
    names.extend(absent.map(str::to_owned).collect::<Vec<_>>());

    let rows = Rows { names: names.clone(), late: Mutex::default() };
    let read = |source, layout: &_| DIALECT.read_table(source, layout, options);
    let (mut trace, cutter) = Elements::read(source, (frame, rows), &names, options, read)?;
    trace.notes.extend(&notes);
    let late =
        Vec::from_iter(cutter.objects.late.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned());
    if !late.is_empty() {
        trace.notes.add(format!(
            "these keys went unused, since none of the first objects has them: {}",
            late.join(", ")
        ));
    }
    job_table::gather_runs(trace)
}

struct Rows {
    names: Vec<String>,
    /// The first few, by the alphabet, of the keys that are not among the names.
    late: Mutex<BTreeSet<String>>,
}

impl Objects for Rows {
    fn rows(&self, text: &str, cells: &mut Cells, emit: &mut dyn FnMut(&Cells)) -> serde_json::Result<usize> {
        let (Entries(entries), length) = first_value(text)?;
        let mut values: Vec<&[u8]> = vec![b""; self.names.len()];
        for (place, (Cell(key), value)) in entries.iter().enumerate() {
            let same = Some(place).filter(|place| self.names.get(*place).is_some_and(|name| name == key));
            match same.or_else(|| position(&self.names, key)) {
                Some(at) => values[at] = value.bytes(),
                None => {
                    let mut late = self.late.lock().unwrap_or_else(PoisonError::into_inner);
                    if late.insert(key.escape_debug().take(40).collect()) && late.len() > 10 {
                        late.pop_last();
                    }
                }
            }
        }
        cells.fill(values);
        emit(cells);
        Ok(length)
    }
}
