//! Stretches of time.

use crate::{Duration, Time};

/// The times from `begin` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first time in it.
    pub begin: Time,
    /// The first time after it.
    pub end: Time,
}

impl Span {
    /// Its length; 0 if it ends before it begins.
    #[inline]
    pub fn length(self) -> Duration {
        (self.end - self.begin).max(Duration::ZERO)
    }

    /// The part of it that lies in `other`, which may have no length.
    #[inline]
    pub fn within(self, other: Self) -> Self {
        Self { begin: self.begin.max(other.begin), end: self.end.min(other.end) }
    }
}

/// The times that the user asked about, with `--since` and `--until`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    /// The first time in it.
    pub since: Option<Time>,
    /// The first time after it.
    pub until: Option<Time>,
}

impl Window {
    /// Whether it leaves nothing out.
    pub fn is_open(self) -> bool {
        self == Self::default()
    }

    /// Whether `time` lies in it.
    #[inline]
    pub fn contains(self, time: Time) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time < until)
    }

    /// The window, with `span` giving the sides that are open.
    pub fn or(self, span: Span) -> Span {
        Span { begin: self.since.unwrap_or(span.begin), end: self.until.unwrap_or(span.end) }
    }
}
