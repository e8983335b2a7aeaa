//! Exact quantities: times in microseconds, resources in thousandths, memory in bytes.

use std::{fmt, ops, str::FromStr};

use crate::{Error, Result, decimal};

/// What the whole numbers of a column stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A plain whole number.
    Count,
    /// A name that happens to be a whole number. Users see it as text.
    Id,
    /// True (1) or false (0).
    Flag,
    /// A [`Time`].
    Time,
    /// A [`Duration`].
    Duration,
    /// A [`Milli`].
    Milli,
    /// [`Bytes`], which users see as MiB.
    Bytes,
}

impl Unit {
    /// How many stored units make one as users see it: a second, a CPU, a MiB.
    pub const fn scale(self) -> i64 {
        match self {
            Self::Count | Self::Id | Self::Flag => 1,
            Self::Time | Self::Duration => 1_000_000,
            Self::Milli => 1000,
            Self::Bytes => 1 << 20,
        }
    }

    /// The largest stored value that a file may state. Sums of a few such cannot overflow.
    pub const fn limit(self) -> i64 {
        match self {
            Self::Flag => 1,
            Self::Milli => 100_000_000_000,
            _ => 1_000_000_000_000_000_000,
        }
    }

    /// Reads a plain number, as users see it, into stored units. `None` past [`Unit::limit`].
    #[inline]
    pub fn parse(self, text: &[u8]) -> Option<i64> {
        let raw = match self {
            Self::Count | Self::Id | Self::Flag => decimal::parse(text, 0),
            Self::Time | Self::Duration => decimal::parse(text, 6),
            Self::Milli => decimal::parse(text, 3),
            Self::Bytes => decimal::round(decimal::parse_float(text)? * self.scale() as f64),
        };
        raw.filter(|raw| raw.abs() <= self.limit())
    }

    /// Appends a stored value as users see it; a time is written as seconds.
    #[inline]
    pub fn write(self, out: &mut Vec<u8>, raw: i64) {
        match self {
            Self::Count | Self::Id => decimal::write::<0>(out, raw),
            Self::Flag => out.extend_from_slice(if raw == 0 { b"false" } else { b"true" }),
            Self::Duration if raw == Duration::UNLIMITED.0 => out.extend_from_slice(b"unlimited"),
            Self::Time | Self::Duration => decimal::write::<6>(out, raw),
            Self::Milli => decimal::write::<3>(out, raw),
            Self::Bytes => decimal::write_float(out, self.to_f64(raw)),
        }
    }

    /// A stored value as users see it; an unlimited duration is infinite.
    #[inline]
    pub fn to_f64(self, raw: i64) -> f64 {
        if self == Self::Duration && raw == Duration::UNLIMITED.0 {
            f64::INFINITY
        } else {
            raw as f64 / self.scale() as f64
        }
    }

    /// A stored value as [`Unit::write`] gives it.
    pub fn show(self, raw: i64) -> String {
        let mut out = Vec::new();
        self.write(&mut out, raw);
        String::from_utf8_lossy(&out).into_owned()
    }
}

/// A type that a column stores as one whole number.
pub trait Quantity: Copy + Send + Sync {
    /// The unit of such a column.
    const UNIT: Unit;
    /// From the stored number.
    fn from_raw(raw: i64) -> Self;
    /// The stored number.
    fn raw(self) -> i64;
}

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub i64);

        impl $name {
            /// Zero.
            pub const ZERO: Self = Self(0);

            /// The value as users see it: seconds, CPUs or GPUs, MiB.
            #[inline]
            pub fn to_f64(self) -> f64 {
                Unit::$name.to_f64(self.0)
            }
        }

        impl Quantity for $name {
            const UNIT: Unit = Unit::$name;
            #[inline]
            fn from_raw(raw: i64) -> Self {
                Self(raw)
            }
            #[inline]
            fn raw(self) -> i64 {
                self.0
            }
        }
    };
}

quantity!(
    /// An instant, in microseconds from the zero of a [`Clock`](crate::Clock).
    Time
);
quantity!(
    /// A length of time, in microseconds.
    Duration
);
quantity!(
    /// CPUs or GPUs, in thousandths.
    Milli
);
quantity!(
    /// Memory, in bytes.
    Bytes
);

impl Quantity for i64 {
    const UNIT: Unit = Unit::Count;
    fn from_raw(raw: i64) -> Self {
        raw
    }
    fn raw(self) -> i64 {
        self
    }
}

impl Quantity for bool {
    const UNIT: Unit = Unit::Flag;
    fn from_raw(raw: i64) -> Self {
        raw != 0
    }
    fn raw(self) -> i64 {
        self.into()
    }
}

/// Arithmetic saturates, so that `now + Duration::UNLIMITED` is [`Time::NEVER`].
macro_rules! arithmetic {
    ($($left:ident $trait:ident $method:ident $with:ident $right:ident = $output:ident;)*) => {$(
        impl ops::$trait<$right> for $left {
            type Output = $output;
            #[inline]
            fn $method(self, other: $right) -> $output {
                $output(self.0.$with(other.0))
            }
        }
    )*};
}

arithmetic! {
    Time Add add saturating_add Duration = Time;
    Time Sub sub saturating_sub Duration = Time;
    Time Sub sub saturating_sub Time = Duration;
    Duration Add add saturating_add Duration = Duration;
    Duration Sub sub saturating_sub Duration = Duration;
    Milli Add add saturating_add Milli = Milli;
    Milli Sub sub saturating_sub Milli = Milli;
}

impl Time {
    /// Later than any real time.
    pub const NEVER: Self = Self(i64::MAX);

    /// So many seconds from zero.
    pub const fn seconds(seconds: i64) -> Self {
        Self(Duration::seconds(seconds).0)
    }
}

impl Duration {
    /// A time limit that never ends a job.
    pub const UNLIMITED: Self = Self(i64::MAX);
    /// One second.
    pub const SECOND: Self = Self::seconds(1);
    /// One minute.
    pub const MINUTE: Self = Self::seconds(60);
    /// One hour.
    pub const HOUR: Self = Self::seconds(3600);
    /// 24 hours.
    pub const DAY: Self = Self::seconds(86_400);

    /// So many seconds.
    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(1_000_000))
    }

    /// The length of a unit of time, such as `ms`, `h` or `days`.
    pub fn of_unit(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "us" => Self(1),
            "ms" => Self(1000),
            "s" | "sec" | "secs" | "second" | "seconds" => Self::SECOND,
            "m" | "min" | "mins" | "minute" | "minutes" => Self::MINUTE,
            "h" | "hr" | "hrs" | "hour" | "hours" => Self::HOUR,
            "d" | "day" | "days" => Self::DAY,
            "w" | "week" | "weeks" => Self::seconds(7 * 86_400),
            "y" | "year" | "years" => Self::seconds(365 * 86_400),
            _ => return None,
        })
    }

    fn parse_terms(text: &str) -> Option<Self> {
        let mut sum = Self::ZERO;
        let mut rest = text;
        while !rest.is_empty() {
            let (number, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
            let (unit, after) =
                after.split_at(after.find(|c: char| c.is_ascii_digit()).unwrap_or(after.len()));
            let millionths = i128::from(decimal::parse(number.as_bytes(), 6)?);
            sum = sum
                + Self((millionths * i128::from(Self::of_unit(unit.trim())?.0) / 1_000_000).try_into().ok()?);
            rest = after;
        }
        (!text.is_empty() && sum.0 <= Unit::Duration.limit()).then_some(sum)
    }
}

/// Seconds, or numbers with units: `90`, `1.5h`, `1d 12h`.
impl FromStr for Duration {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let seconds = Unit::Duration.parse(text.as_bytes()).filter(|raw| *raw >= 0);
        seconds.map(Self).or_else(|| Self::parse_terms(text)).ok_or_else(|| {
            Error::usage(format!("{} is not a duration", Error::quote(text)))
                .hint("write seconds, or numbers with s, m, h, d or w, such as 90, 1.5h or 1d12h")
        })
    }
}

/// As a person would say it, to two units: `45s`, `1h 54m`, `12d 3h`.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let exact = self.to_f64().abs();
        let two = |small: f64, per: u64, names: [&str; 2]| match (exact / small).round() as u64 {
            count if count % per == 0 => format!("{sign}{}{}", count / per, names[0]),
            count => format!("{sign}{}{} {}{}", count / per, names[0], count % per, names[1]),
        };
        f.pad(&match exact {
            _ if *self == Self::UNLIMITED => "unlimited".to_owned(),
            ..1.0 => format!("{sign}{}s", (exact * 1000.0).round() / 1000.0),
            ..59.95 => format!("{sign}{}s", (exact * 10.0).round() / 10.0),
            ..3599.5 => two(1.0, 60, ["m", "s"]),
            ..86_370.0 => two(60.0, 60, ["h", "m"]),
            _ => two(3600.0, 24, ["d", "h"]),
        })
    }
}

impl Milli {
    /// One whole CPU or GPU.
    pub const ONE: Self = Self(1000);

    /// So many whole CPUs or GPUs.
    pub const fn whole(count: i64) -> Self {
        Self(count.saturating_mul(1000))
    }
}

impl FromStr for Milli {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let raw = Unit::Milli.parse(text.trim().as_bytes()).filter(|raw| *raw >= 0);
        raw.map(Self).ok_or_else(|| {
            Error::usage(format!("{} is not a number from 0 to 100000000", Error::quote(text)))
        })
    }
}

impl fmt::Display for Milli {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Unit::Milli.show(self.0))
    }
}

impl Bytes {
    /// 2^20 bytes.
    pub const MIB: Self = Self(1 << 20);

    /// The size of a unit of memory. As in every batch system, `G`, `GB` and `GiB` are all 2^30 bytes.
    pub fn of_unit(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let prefix = name.strip_suffix("ib").or(name.strip_suffix('b')).or(name.strip_suffix('i'));
        let power =
            ["", "k", "m", "g", "t", "p"].iter().position(|known| *known == prefix.unwrap_or(&name))?;
        Some(Self(1 << (10 * power)))
    }
}

/// A number with a unit, such as `512GiB`; a bare number is MiB.
impl FromStr for Bytes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = text.trim().trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = &text.trim()[number.len()..];
        let size = || {
            let unit = if unit.is_empty() { Self::MIB } else { Self::of_unit(unit)? };
            let raw = decimal::round(decimal::parse_float(number.trim().as_bytes())? * unit.0 as f64)?;
            (0..=Unit::Bytes.limit()).contains(&raw).then_some(Self(raw))
        };
        size().ok_or_else(|| {
            Error::usage(format!("{} is not an amount of memory", Error::quote(text)))
                .hint("write a number with MiB, GiB or TiB, such as 512GiB")
        })
    }
}

/// Exactly, in the largest unit that divides it.
impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = (self.0.trailing_zeros() as usize / 10).min(4);
        f.pad(&format!("{}{}", self.0 >> (10 * power), ["B", "KiB", "MiB", "GiB", "TiB"][power]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        for (text, seconds) in [("90", 90), ("1.5h", 5400), ("1d 12h", 129_600), ("2 Weeks", 1_209_600)] {
            assert_eq!(text.parse::<Duration>().unwrap(), Duration::seconds(seconds), "{text}");
        }
        for text in ["", "h", "-5", "1h30", "3 moons", "1e30"] {
            assert!(text.parse::<Duration>().is_err(), "{text}");
        }
    }

    #[test]
    fn durations_are_shown_to_two_units() {
        for (seconds, text) in [(0, "0s"), (45, "45s"), (6855, "1h 54m"), (7199, "2h"), (90_000, "1d 1h")] {
            assert_eq!(Duration::seconds(seconds).to_string(), text);
        }
    }

    #[test]
    fn memory_units_are_binary_and_round_trip() {
        for text in ["12GB", "12 GiB", "12g", "12288"] {
            assert_eq!(text.parse::<Bytes>().unwrap().to_string(), "12GiB");
        }
        assert!("12 bananas".parse::<Bytes>().is_err());
    }
}
