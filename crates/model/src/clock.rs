//! What a trace's times count from, and how they read as dates.

use std::io::Write;

use jiff::{Timestamp, civil::DateTime, tz::Offset, tz::TimeZone};

use crate::{Duration, Error, Result, Time, Unit};

/// The meaning of a [`Time`].
#[derive(Clone, Debug, PartialEq)]
pub enum Clock {
    /// Time since the log's own zero, written as seconds.
    Relative {
        /// The Unix time of that zero, if known.
        origin: Option<Time>,
        /// Where the cluster stands, for hours and weekdays; UTC if unknown.
        zone: Option<TimeZone>,
    },
    /// Unix time, written as ISO 8601 with `Z`.
    Utc {
        /// Where the cluster stands, for hours and weekdays; UTC if unknown.
        zone: Option<TimeZone>,
    },
    /// Wall-clock readings in an unknown zone, counted as if they were UTC and written with no zone.
    Local,
}

impl Default for Clock {
    fn default() -> Self {
        Self::Relative { origin: None, zone: None }
    }
}

impl Clock {
    /// The zone of this IANA name, such as `Europe/Paris`.
    pub fn zone_named(name: &str) -> Result<TimeZone> {
        TimeZone::get(name).map_err(|_| {
            Error::usage(format!("unknown time zone {}", Error::quote(name)))
                .hint("give a name from the IANA database, such as UTC or Europe/Paris")
        })
    }

    /// Whether times are written as seconds.
    pub fn is_relative(&self) -> bool {
        matches!(self, Self::Relative { .. })
    }

    /// The Unix time of this clock's zero; `None` if its times have no dates.
    pub fn origin(&self) -> Option<Time> {
        match self {
            Self::Relative { origin, .. } => *origin,
            Self::Utc { .. } | Self::Local => Some(Time::ZERO),
        }
    }

    /// The cluster's zone, if known.
    pub fn zone(&self) -> Option<&TimeZone> {
        match self {
            Self::Relative { zone, .. } | Self::Utc { zone } => zone.as_ref(),
            Self::Local => None,
        }
    }

    /// What a clock on the cluster's wall showed at `time`; `None` if the times have no dates.
    pub fn wall(&self, time: Time) -> Option<DateTime> {
        let stamp = Timestamp::from_microsecond(self.origin()?.0.checked_add(time.0)?).ok()?;
        Some(self.zone().map_or(Offset::UTC, |zone| zone.to_offset(stamp)).to_datetime(stamp))
    }

    /// The time at which the cluster's wall clock showed `wall`: the earlier one, if it did twice.
    pub fn time_of(&self, wall: DateTime) -> Option<Time> {
        let stamp = self.zone().unwrap_or(&TimeZone::UTC).to_timestamp(wall).ok()?;
        Some(Time(stamp.as_microsecond()) - Duration(self.origin()?.0))
    }

    /// Appends `time` as tables show it: seconds on a relative clock, else ISO 8601.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, time: Time) {
        if self.is_relative() { Unit::Time.write(out, time.0) } else { self.write_date(out, time) }
    }

    fn write_date(&self, out: &mut Vec<u8>, time: Time) {
        let Ok(stamp) = Timestamp::from_microsecond(time.0) else {
            return Unit::Time.write(out, time.0);
        };
        let at = Offset::UTC.to_datetime(stamp);
        if at.year() < 0 || at.subsec_nanosecond() > 0 {
            write!(out, "{at}").expect("a vector takes any bytes");
        } else {
            // Whole seconds are nearly every cell, and this is several times as fast as `Display`.
            let mut text = *b"0000-00-00T00:00:00";
            let pairs = [(at.year() / 100) as i8, (at.year() % 100) as i8, at.month(), at.day()];
            let pairs = pairs.into_iter().chain([at.hour(), at.minute(), at.second()]);
            for (place, pair) in [0, 2, 5, 8, 11, 14, 17].into_iter().zip(pairs) {
                text[place] += pair as u8 / 10;
                text[place + 1] += pair as u8 % 10;
            }
            out.extend_from_slice(&text);
        }
        if matches!(self, Self::Utc { .. }) {
            out.push(b'Z');
        }
    }

    /// `time` in a sentence: what the cluster's wall clock showed, to the minute, or else how long
    /// after the clock's zero it is.
    pub fn describe(&self, time: Time) -> String {
        self.wall(time)
            .map_or_else(|| Duration(time.0).to_string(), |wall| wall.strftime("%F %R").to_string())
    }

    /// `time` as [`Clock::write`] gives it.
    pub fn show(&self, time: Time) -> String {
        let mut out = Vec::new();
        self.write(&mut out, time);
        String::from_utf8_lossy(&out).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_clock_writes_its_own_way() {
        let time = Time::seconds(1_711_846_805);
        assert_eq!(Clock::default().show(time), "1711846805");
        assert_eq!(Clock::Local.show(time), "2024-03-31T01:00:05");
        assert_eq!(Clock::Utc { zone: None }.show(time + Duration(250_000)), "2024-03-31T01:00:05.25Z");
    }

    #[test]
    fn a_relative_clock_has_dates_only_with_an_origin() {
        assert_eq!(Clock::default().wall(Time::ZERO), None);
        let zone = Clock::zone_named("Europe/Stockholm").ok();
        let clock = Clock::Relative { origin: Some(Time::seconds(843_480_031)), zone };
        let wall = clock.wall(Time::seconds(60)).unwrap();
        assert_eq!(wall.to_string(), "1996-09-23T14:01:31");
        assert_eq!(clock.time_of(wall), Some(Time::seconds(60)));
    }
}
