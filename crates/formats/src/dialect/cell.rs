//! Reading the cells of a column that holds times or numbers.

use jobtrace_model::{Bytes, Clock, Duration, Error, Result, Time, Unit, decimal, job};

use super::{Dialect, Mapping, Times};
use crate::cells::{Dates, Form, NumberStyle, Scale, is_missing, parse_clock, parse_digits, parse_length};

/// A spreadsheet's number for 1 January 1970.
const UNIX_DAY: f64 = 25_569.0;

/// How the cells of one column are written.
#[derive(Clone, Copy)]
pub(super) struct CellReader {
    pub unit: Unit,
    pub scale: Scale,
    /// Whether the user or the dialect has given its unit.
    scaled: bool,
    clock: Times,
    style: NumberStyle,
    /// Whether a point is sure to begin a fraction.
    points: bool,
    negative_is_unknown: bool,
    pub may_be_negative: bool,
    pub may_be_unlimited: bool,
}

impl CellReader {
    pub fn new(mapping: &Mapping, unit: Unit, dialect: &Dialect, style: NumberStyle) -> Self {
        Self {
            unit,
            scale: mapping.scale(unit),
            scaled: mapping.each.is_some(),
            clock: dialect.times,
            style,
            points: style.trusts_points(),
            negative_is_unknown: dialect.negative_is_unknown,
            may_be_negative: unit == Unit::Time || mapping.ours == job::PRIORITY.name,
            may_be_unlimited: unit == Unit::Duration
                && !["runtime", "elapsed", "wait"].contains(&mapping.ours.as_str()),
        }
    }

    /// A time that is written in one of the usual ways; `None` for any other text.
    #[inline(always)]
    pub fn usual_time(&self, cell: &[u8], dates: &mut Dates) -> Option<(Time, Form)> {
        dates.parse_usual(cell).or_else(|| match self.usual_number(cell).filter(|_| !dates.has_format())? {
            raw if self.clock == Times::Counts || self.scaled => Some((Time(raw), Form::Count)),
            raw @ 100_000_000_000_000..100_000_000_000_000_000 => Some((Time(raw), Form::Instant)),
            _ => None,
        })
    }

    /// As [`CellReader::usual_time`], for a number.
    #[inline]
    pub fn usual_number(&self, cell: &[u8]) -> Option<i64> {
        self.scale.usual(cell, self.points)
    }

    /// Any time.
    pub fn time(&self, cell: &[u8], dates: &mut Dates) -> Result<Option<(Time, Form)>> {
        let plain = match cell {
            [] | b"-1" => return Ok(None),
            _ if parse_digits(cell).is_some() || self.points && self.scale.parse(cell).is_some() => {
                cell.into()
            }
            _ if is_missing(cell) => return Ok(None),
            _ => self.style.plain(cell)?,
        };
        let is_compact = plain.len() == 14 && self.clock != Times::Counts && !self.scaled;
        let dated = is_compact || dates.has_format();
        let Some(value) = decimal::parse_float(&plain).filter(|_| !dated) else {
            return dates.parse(cell).map(Some).map_err(|error| match self.clock {
                Times::Counts if error.problem().ends_with("not a date") => {
                    let problem = format!("{} is neither a number nor a date", Error::quote(cell));
                    Error::input(problem).hint(error.remedy().unwrap_or_default())
                }
                _ => error,
            });
        };
        let (scale, form) = match (self.clock, value) {
            (Times::Counts, _) => (self.scale, Form::Count),
            _ if self.scaled => (self.scale, Form::Count),
            (Times::Days, ..1e5) => {
                let wall = Time::seconds(((value - UNIX_DAY) * 86_400.0).round() as i64);
                return dates.parse(Clock::Local.show(wall).as_bytes()).map(Some);
            }
            (Times::Unix, 0.0..1e8) if value.fract() == 0.0 => (self.scale, Form::Instant),
            (_, 0.0) => return Ok(None),
            (_, 1e8..1e11) => (self.scale, Form::Instant),
            (_, 1e11..) => (Scale::new(Unit::Time, 1000), Form::Instant),
            _ => {
                return Err(Error::input(format!(
                    "{} is a plain number, where this format has a date",
                    Error::quote(cell)
                ))
                .hint("if these are seconds, say so with --map, as in start=start_time:s"));
            }
        };
        Ok(Some((Time(scale.parse(&plain).ok_or_else(|| too_large(cell))?), form)))
    }

    /// Any number.
    pub fn number(&self, cell: &[u8]) -> Result<Option<i64>> {
        let clock = || parse_clock(cell, self.clock != Times::Counts).filter(|_| self.unit == Unit::Duration);
        if cell.is_empty() {
            return Ok(None);
        } else if let Some(length) = clock() {
            return Ok(Some(length.0));
        }
        let plain = match self.scale.parse(cell).filter(|_| self.points) {
            Some(raw @ 0..) => return Ok(Some(raw)),
            _ if is_missing(cell) => return Ok(None),
            _ => self.style.plain(cell)?,
        };
        let (word, expected) = match (decimal::parse_float(&plain), self.unit) {
            (Some(_), Unit::Count) if self.may_be_negative => (self.scale.parse(&plain), "a number"),
            (Some(-1.0), _) => return Ok(None),
            (Some(..0.0), _) if self.negative_is_unknown => return Ok(None),
            (Some(0.0..), _) => return self.scale.parse(&plain).map(Some).ok_or_else(|| too_large(cell)),
            (Some(_), _) => (None, "0 or more"),
            (None, Unit::Duration) => {
                let length = parse_length(cell)
                    .filter(|length| self.may_be_unlimited || *length != Duration::UNLIMITED);
                (length.map(|length| length.0), "a length of time, such as 90, 01:30:00 or 1h30m")
            }
            (None, Unit::Bytes) => (
                String::from_utf8_lossy(cell).parse::<Bytes>().ok().map(|size| size.0),
                "an amount of memory",
            ),
            (None, Unit::Flag) => {
                let words = ["false", "true", "no", "yes"];
                let at = words.iter().position(|word| cell.eq_ignore_ascii_case(word.as_bytes()));
                (at.map(|at| at as i64 % 2), "true or false")
            }
            (None, _) => (None, "a number"),
        };
        word.map(Some).ok_or_else(|| Error::input(format!("{} is not {expected}", Error::quote(cell))))
    }
}

fn too_large(cell: &[u8]) -> Error {
    Error::input(format!("{} is too large", Error::quote(cell)))
        .hint("if its unit is not ours, give it with --map, as in submit=arrival:ms")
}
