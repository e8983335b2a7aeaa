//! The ways to resample, as users write them: `NAME[:key=value,...]`.

use std::{fmt, str::FromStr};

use jobtrace_model::{Duration, Error, Result};

const WEEK: Duration = Duration::seconds(7 * 86_400);

/// A way to make other traces that are like a log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resampling {
    /// Each user's jobs move together, by whole periods (Zakay and Feitelson).
    Users {
        /// The cycle that is kept: a week.
        period: Duration,
        /// The length of the result, if not the log's.
        length: Option<Duration>,
    },
    /// The log's periods in another order.
    Weeks {
        /// The cycle that is kept: a week.
        period: Duration,
        /// The length of the result, if not the log's.
        length: Option<Duration>,
        /// Whether periods are drawn with replacement.
        replace: bool,
    },
    /// One stretch of the log, from a random time.
    Windows {
        /// Its length; by default four weeks, or a quarter of the log if that is less.
        length: Option<Duration>,
    },
    /// Each arrival a little earlier or later.
    Shift {
        /// The most that it moves.
        by: Duration,
    },
}

impl Resampling {
    const ALL: [(&str, &[&str], Self); 4] = [
        ("users", &["period", "length"], Self::Users { period: WEEK, length: None }),
        (
            "weeks",
            &["period", "length", "replace"],
            Self::Weeks { period: WEEK, length: None, replace: false },
        ),
        ("windows", &["length"], Self::Windows { length: None }),
        ("shift", &["by"], Self::Shift { by: Duration::seconds(300) }),
    ];

    /// Sets `key`; `false` if this method has none of that name.
    fn set(&mut self, key: &str, value: &str) -> Result<bool> {
        let duration = || {
            let length = value.parse().ok().filter(|it| (Duration::SECOND..Duration::UNLIMITED).contains(it));
            length.ok_or_else(|| {
                Error::usage(format!("`{key}` must be a length of time")).hint("write it as 10m, 1d or 4w")
            })
        };
        match (self, key) {
            (Self::Users { period, .. } | Self::Weeks { period, .. }, "period") => *period = duration()?,
            (
                Self::Users { length, .. } | Self::Weeks { length, .. } | Self::Windows { length },
                "length",
            ) => *length = Some(duration()?),
            (Self::Weeks { replace, .. }, "replace") => {
                *replace = value.parse().map_err(|_| Error::usage("`replace` must be true or false"))?
            }
            (Self::Shift { by }, "by") => *by = duration()?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl FromStr for Resampling {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_ascii_lowercase();
        let (name, settings) = text.split_once(':').unwrap_or((&text, ""));
        let known = Self::ALL.into_iter().find(|it| it.0 == name.trim());
        let (_, keys, mut method) = known.ok_or_else(|| {
            Error::usage(format!("unknown resampling `{name}`; choose from users, weeks, windows, shift"))
        })?;
        for setting in settings.split(',').filter(|it| !it.trim().is_empty()) {
            let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
            if !method.set(key.trim(), value.trim())? {
                return Err(Error::usage(format!("`{name}` has no key `{key}`; it has {}", keys.join(", "))));
            }
        }
        Ok(method)
    }
}

/// One spelling for each method, which reads back as the same.
impl fmt::Display for Resampling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let own = |period: Duration| Some(period).filter(|it| *it != WEEK);
        let (name, lengths, replace) = match *self {
            Self::Users { period, length } => ("users", [("period", own(period)), ("length", length)], false),
            Self::Weeks { period, length, replace } => {
                ("weeks", [("period", own(period)), ("length", length)], replace)
            }
            Self::Windows { length } => ("windows", [("length", length), ("", None)], false),
            Self::Shift { by } => ("shift", [("by", Some(by)), ("", None)], false),
        };
        let spell = |length: Duration| {
            let units = [(WEEK, "w"), (Duration::DAY, "d"), (Duration::HOUR, "h"), (Duration::MINUTE, "m")];
            let unit = units.into_iter().find(|(unit, _)| length.0 % unit.0 == 0);
            unit.map_or(format!("{}s", length.to_f64()), |(unit, name)| {
                format!("{}{name}", length.0 / unit.0)
            })
        };
        let settings = lengths.into_iter().filter_map(|(key, it)| Some(format!("{key}={}", spell(it?))));
        let settings: Vec<String> = settings.chain(replace.then(|| "replace=true".to_owned())).collect();
        write!(f, "{name}{}{}", if settings.is_empty() { "" } else { ":" }, settings.join(","))
    }
}
