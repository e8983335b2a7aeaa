//! Values that a job carries by name, as LWF's extras and Batsim's own fields do, read into columns.

use jobtrace_model::{Duration, Error, Kind, Result, Slot, TableBuilder, Unit, decimal, job};
use rustc_hash::FxHashMap;

const MOST_NAMES: usize = 1000;

/// The columns that names have been given so far.
#[derive(Default)]
pub(crate) struct Extras(FxHashMap<String, (Slot, Kind)>);

impl Extras {
    /// Sets a cell of the present row. A name of the job table has its type, with times in seconds;
    /// any other is text.
    pub fn set(&mut self, rows: &mut TableBuilder, name: &str, value: &str) -> Result<()> {
        let (slot, kind) = match self.0.get(name) {
            Some(known) => *known,
            None if self.0.len() == MOST_NAMES => {
                return Err(Error::input(format!("the jobs have over {MOST_NAMES} different fields"))
                    .hint("give the jobs the same field names"));
            }
            None => {
                let kind = job::field(name).map_or(Kind::Text, |field| field.kind);
                *self.0.entry(name.to_owned()).or_insert((rows.declare(name, kind), kind))
            }
        };
        match kind {
            Kind::Text | Kind::Numbers(Unit::Id) => rows.text(slot, value.as_bytes()),
            Kind::Floats => rows.float(slot, decimal::parse_float(value.as_bytes()).unwrap_or(f64::NAN)),
            Kind::Numbers(unit) => {
                parse(unit, name, value)?.into_iter().for_each(|raw| rows.number(slot, raw))
            }
        }
        Ok(())
    }
}

/// Reads what [`Unit::write`] writes; empty text is unknown.
pub(crate) fn parse(unit: Unit, name: &str, value: &str) -> Result<Option<i64>> {
    let raw = match (unit, value.trim()) {
        (_, "") => return Ok(None),
        (Unit::Flag, word) => flag(word).map(i64::from),
        (Unit::Duration, "unlimited") => Some(Duration::UNLIMITED.0),
        (Unit::Time | Unit::Count, number) => unit.parse(number.as_bytes()),
        (_, number) => unit.parse(number.as_bytes()).filter(|raw| *raw >= 0),
    };
    raw.map(Some).ok_or_else(|| {
        Error::input(format!("`{name}` cannot be {}", Error::quote(value)))
            .hint("`jobtrace list columns` says what it holds; rename it if it means something else")
    })
}

/// Reads true or false, as people write them.
pub(crate) fn flag(word: &str) -> Option<bool> {
    let is = |words: [&str; 3]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    is(["true", "yes", "1"]).then_some(true).or(is(["false", "no", "0"]).then_some(false))
}
