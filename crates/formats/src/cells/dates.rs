//! Dates to times, fast where they are written the usual way.

use jiff::{
    Timestamp,
    civil::{Date, DateTime},
    fmt::strtime,
    tz::{AmbiguousOffset, Offset, TimeZone},
};
use jobtrace_model::{Clock, Duration, Error, Result, Time};

use super::{
    Order, leading_digits, parse_digits,
    spelled_date::{self, Fault},
};
use crate::ParseOptions;

/// How a time is written, which says what clock it is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// A count from the log's own zero.
    Count,
    /// A wall-clock reading in an unknown zone.
    Wall,
    /// A moment that is the same everywhere.
    Instant,
}

const DAYS_KEPT: usize = 64;

/// Reads the dates of one file.
#[derive(Clone, Debug)]
pub(crate) struct Dates {
    zone: Option<TimeZone>,
    format: Option<String>,
    order: Option<Order>,
    /// Recent days, by their text, with their midnights. No day on which the clocks change is here.
    days: [((u64, u16), [Time; 2]); DAYS_KEPT],
    /// Whether a time that the clocks showed twice has been read since this was last cleared.
    pub met_fold: bool,
}

impl Dates {
    pub fn new(options: &ParseOptions, order: Option<Order>) -> Self {
        let (zone, format) = (options.timezone.clone(), options.date_format.clone());
        Self { zone, format, order, days: [((0, 0), [Time::ZERO; 2]); DAYS_KEPT], met_fold: false }
    }

    pub fn zone(&self) -> Option<&TimeZone> {
        self.zone.as_ref()
    }

    /// Whether the user has said how dates are written.
    pub fn has_format(&self) -> bool {
        self.format.is_some()
    }

    #[inline]
    fn wall_form(&self) -> Form {
        if self.zone.is_some() { Form::Instant } else { Form::Wall }
    }

    /// `2024-03-31 01:30:00`, with a space or a `T`, and perhaps a fraction and an offset; `None` for any other text.
    #[inline(always)]
    pub fn parse_usual(&mut self, cell: &[u8]) -> Option<(Time, Form)> {
        const COLONS: u64 = u64::from_le_bytes(*b"00:00:00");
        let (text, rest) = cell.split_first_chunk::<19>()?;
        let day = (u64::from_le_bytes(*text.first_chunk()?), u16::from_le_bytes([text[8], text[9]]));
        let place =
            (usize::from(text[9]) + 10 * usize::from(text[8]) + 32 * usize::from(text[6])) % DAYS_KEPT;
        if self.days[place].0 != day || day.0 == 0 {
            self.days[place] = (day, self.midnight(&text[..10])?);
        }
        // Eight bytes at once: each digit becomes 0 to 9 and each colon 0, or a high bit shows otherwise.
        let digits = u64::from_le_bytes(*text.last_chunk()?) ^ COLONS;
        let excess =
            digits.wrapping_add(u64::from_le_bytes([0x7d, 0x76, 0x7f, 0x7a, 0x76, 0x7f, 0x7a, 0x76]));
        let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
        let (hour, minute, second) = (pairs & 0xff, (pairs >> 24) & 0xff, (pairs >> 48) & 0xff);
        let sound =
            (digits | excess) & 0x8080_8080_8080_8080 == 0 && hour < 24 && matches!(text[10], b' ' | b'T');
        let ([local, utc], seconds) =
            (self.days[place].1, Duration((hour * 3600 + minute * 60 + second) as i64 * 1_000_000));
        match rest {
            _ if !sound => None,
            [] => Some((local + seconds, self.wall_form())),
            _ => Some(match fraction_and_offset(rest)? {
                (fraction, None) => (local + seconds + fraction, self.wall_form()),
                (fraction, Some(offset)) => (utc + seconds + fraction - offset, Form::Instant),
            }),
        }
    }

    /// When a day begins in the file's zone, and in UTC.
    #[cold]
    fn midnight(&self, text: &[u8]) -> Option<[Time; 2]> {
        let date: Date = str::from_utf8(text).ok().filter(|_| self.format.is_none())?.parse().ok()?;
        let zone = self.zone.clone().unwrap_or(TimeZone::UTC);
        let [first, last] =
            [date.at(0, 0, 0, 0), date.at(23, 59, 59, 0)].map(|at| zone.to_ambiguous_timestamp(at));
        let steady = !first.is_ambiguous() && first.offset() == last.offset();
        let utc = Offset::UTC.to_timestamp(first.datetime()).ok()?;
        Some([first.earlier().ok().filter(|_| steady)?, utc].map(|stamp| Time(stamp.as_microsecond())))
    }

    /// A date in any spelling.
    pub fn parse(&mut self, cell: &[u8]) -> Result<(Time, Form)> {
        let no_date = || {
            Error::input(format!("{} is not a date", Error::quote(cell)))
                .hint("a date needs a year, a month and a day; give its layout with --date-format, such as \"%d/%m/%Y %H:%M\"")
        };
        let (wall, offset) = match &self.format {
            Some(format) => parse_formatted(format, cell)?,
            None => match spelled_date::parse(str::from_utf8(cell).map_err(|_| no_date())?, self.order) {
                Ok(read) => read,
                Err(Fault::NoDate) => return Err(no_date()),
                Err(Fault::Either) => {
                    return Err(Error::input(format!(
                        "{} could begin with the day or the month",
                        Error::quote(cell)
                    ))
                    .hint("no date in the file settles it; pass --date-format, such as \"%d/%m/%Y %H:%M\""));
                }
            },
        };
        let (stamp, form) = match (offset, &self.zone) {
            (Some(offset), _) => (offset.to_timestamp(wall), Form::Instant),
            (None, None) => (Offset::UTC.to_timestamp(wall), Form::Wall),
            (None, Some(zone)) => {
                let stamps = zone.to_ambiguous_timestamp(wall);
                self.met_fold |= matches!(stamps.offset(), AmbiguousOffset::Fold { .. });
                (stamps.compatible(), Form::Instant)
            }
        };
        Ok((Time(stamp.map_err(|_| no_date())?.as_microsecond()), form))
    }

    /// The second time that the clocks showed what they did at `time`, if there was one.
    pub fn repeat_of(&self, time: Time) -> Option<Time> {
        let zone = self.zone.as_ref()?;
        let wall = zone.to_datetime(Timestamp::from_microsecond(time.0).ok()?);
        Some(Time(zone.to_ambiguous_timestamp(wall).later().ok()?.as_microsecond()))
            .filter(|later| *later > time)
    }
}

/// What may follow the seconds: up to six decimals, and `Z` or `+05:30`.
fn fraction_and_offset(mut rest: &[u8]) -> Option<(Duration, Option<Duration>)> {
    let mut fraction = Duration::ZERO;
    if let [b'.', decimals @ ..] = rest {
        let (parts, after) = leading_digits(decimals)?;
        fraction = Duration(parts * 10_i64.pow(6_u32.checked_sub((decimals.len() - after.len()) as u32)?));
        rest = after;
    }
    let offset = match rest {
        [] => None,
        b"Z" => Some(0),
        [sign @ (b'+' | b'-'), b'0' | b'1', _, b':', b'0'..=b'5', _] => {
            let minutes = parse_digits(&rest[1..3])? * 60 + parse_digits(&rest[4..])?;
            Some(if *sign == b'+' { minutes } else { -minutes })
        }
        _ => return None,
    };
    Some((fraction, offset.map(|minutes| Duration(minutes * Duration::MINUTE.0))))
}

fn parse_formatted(format: &str, cell: &[u8]) -> Result<(DateTime, Option<Offset>)> {
    let read = strtime::parse(format, cell).and_then(|parts| match parts.timestamp() {
        Some(stamp) => Ok((Offset::UTC.to_datetime(stamp), Some(Offset::UTC))),
        None => Ok((parts.to_datetime()?, parts.offset())),
    });
    read.map_err(|cause| {
        Error::input(format!("{} does not fit the date format {format:?} ({cause})", Error::quote(cell)))
            .hint("correct --date-format, which is written as for strftime")
    })
}

/// A time on `clock` as a user types it: a date, or a duration from the clock's zero. A date with no
/// offset is what the cluster's wall clock showed.
///
/// ```
/// use jobtrace_model::{Clock, Time};
/// assert_eq!(jobtrace_formats::parse_time("1d 1h", &Clock::default()).unwrap(), Time::seconds(90_000));
/// assert_eq!(jobtrace_formats::parse_time("2 Jan 1970", &Clock::Local).unwrap(), Time::seconds(86_400));
/// ```
pub fn parse_time(text: &str, clock: &Clock) -> Result<Time> {
    let text = text.trim();
    let shown = Error::quote(text);
    if let Ok(length) = text.parse::<Duration>() {
        // Anything shorter than three years is not meant as a Unix time.
        if clock.is_relative() || text.parse::<f64>().is_ok_and(|seconds| seconds >= 1e8) {
            return Ok(Time::ZERO + length);
        }
        return Err(Error::usage(format!("{shown} is not a date, and this trace has dates"))
            .hint("write a date, such as 2024-03-01 or \"2024-03-01 12:00\""));
    }
    let options = ParseOptions { timezone: clock.zone().cloned(), ..ParseOptions::default() };
    let mut dates = Dates::new(&options, Order::among(text.as_bytes()));
    let read = dates.parse(text.as_bytes()).or_else(|error| match text.len() {
        7 => dates.parse(format!("{text}-01").as_bytes()),
        _ => Err(error),
    });
    let (time, _) = read.map_err(|_| {
        Error::usage(format!("{shown} is neither a date nor a duration"))
            .hint("write it as 2024-03-01, \"2024-03-01 12:00\" or, on a relative clock, 30d")
    })?;
    let origin = clock.origin().ok_or_else(|| {
        Error::usage(format!("{shown} is a date, and this trace only counts seconds"))
            .hint("write a duration such as 30d, or pass --origin DATE, the date of its time 0")
    })?;
    Ok(time - Duration(origin.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String> {
        let mut dates = Dates::new(&ParseOptions::default(), Order::among(text.as_bytes()));
        let (time, form) =
            dates.parse_usual(text.as_bytes()).map_or_else(|| dates.parse(text.as_bytes()), Ok)?;
        Ok(if form == Form::Wall { Clock::Local } else { Clock::Utc { zone: None } }.show(time))
    }

    #[test]
    fn every_spelling_of_a_date_gives_the_same_time() {
        for text in [
            "2024-01-31T13:05:00",
            "2024-01-31 13:05",
            "2024/1/31 13:05:00",
            "31/01/2024 13:05:00",
            "1/31/24 1:05 PM",
            "31.01.2024 13:05",
            "31 Jan 2024 13:05",
            "January 31st, 2024 1:05:00 pm",
            "Wed Jan 31 13:05:00 CET 2024",
            "20240131T130500",
            "20240131130500",
            "2024-01-31-13:05:00",
        ] {
            assert_eq!(read(text).unwrap(), "2024-01-31T13:05:00", "{text}");
        }
        for text in [
            "2024-01-31T13:05:00Z",
            "2024-01-31 18:35:00+05:30",
            "2024-01-31T08:05:00.000-0500",
            "2024-01-31T08:05:00.0-05:00",
        ] {
            assert_eq!(read(text).unwrap(), "2024-01-31T13:05:00Z", "{text}");
        }
    }

    #[test]
    fn what_is_not_one_whole_date_is_refused() {
        for text in [
            "2024-02-30 00:00:00",
            "2024-01-31 24:00:00",
            "2024-01-31 13:65:00",
            "31 Jan 13:05",
            "Ystday 1:05",
        ] {
            assert!(read(text).unwrap_err().problem().ends_with("is not a date"), "{text}");
        }
        assert!(read("03/04/2024 10:00").unwrap_err().problem().contains("the day or the month"));
    }
}
