//! Time cut into intervals, and sums and means over them.

use std::{fmt, ops::Range, str::FromStr};

use jiff::{ToSpan, civil::Date};
use jobtrace_model::{Clock, Duration, Error, Result, Span, Time, Window};

use crate::parallel;

/// The most rows that a table over time may have. It is a row a minute for nineteen years.
pub const MOST_ROWS: usize = 10_000_000;

/// The length of a table's intervals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Every {
    /// A duration. Whole days follow the wall clock where the zone is known.
    Length(Duration),
    /// Calendar months.
    Month,
}

/// A duration, or `month`.
impl FromStr for Every {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        if ["month", "1month", "1 month", "1mo"].contains(&text.as_str()) {
            return Ok(Self::Month);
        }
        let length = Duration::of_unit(&text).or_else(|| text.parse().ok());
        length.filter(|length| *length > Duration::ZERO).map(Self::Length).ok_or_else(|| {
            Error::usage("give a duration above zero, such as 10m, 1h or 1d, or the word month")
        })
    }
}

impl fmt::Display for Every {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length(length) if length.0 < 1000 => write!(f, "{}us", length.0),
            Self::Length(length) => length.fmt(f),
            Self::Month => f.write_str("month"),
        }
    }
}

/// Intervals that follow one another.
#[derive(Clone, Debug)]
pub struct Grid {
    span: Span,
    count: usize,
    step: i64,
    /// Where each interval begins, if they differ in length.
    edges: Vec<Time>,
}

impl Grid {
    /// Intervals that cover `extent` and begin at round times, or at the sides that `window` gives.
    /// A table with so many `series` over it must not pass [`MOST_ROWS`].
    pub fn new(extent: Span, window: Window, every: Every, clock: &Clock, series: usize) -> Result<Self> {
        let span = window.or(extent);
        Self::check_rows(span, every, series)?;
        let mut grid = match every {
            Every::Month => {
                Self::calendar(span, clock, Date::first_of_month, 1.month()).ok_or_else(|| {
                    Error::input("months need dates, and this trace only counts seconds")
                        .hint("pass --origin DATE, the date of its time 0")
                })?
            }
            Every::Length(length) => Self::lengths(span, window, length.0.max(1), clock),
        };
        grid.span = window.or(grid.span);
        Ok(grid)
    }

    pub(crate) fn check_rows(span: Span, every: Every, series: usize) -> Result<()> {
        let shortest = match every {
            Every::Length(length) => length.0.max(1),
            Every::Month => 28 * Duration::DAY.0,
        };
        let rows = (span.length().0 / shortest) as u128 * series as u128;
        if rows > MOST_ROWS as u128 {
            let groups = if series > 1 { format!(" for each of {series} groups") } else { String::new() };
            return Err(Error::usage(format!(
                "a row every {every} over {}{groups} makes {rows} rows, and the limit is {MOST_ROWS}",
                span.length()
            ))
            .hint("give a longer --every, or narrow the table with --since and --until"));
        }
        Ok(())
    }

    fn lengths(span: Span, window: Window, step: i64, clock: &Clock) -> Self {
        let wall = clock.wall(span.begin).filter(|_| !clock.is_relative());
        let midnight = wall.and_then(|wall| clock.time_of(wall.date().into()));
        let days = jiff::Span::new().try_days(step / Duration::DAY.0).ok();
        let by_date = window.since.is_none_or(|since| Some(since) == midnight) && step % Duration::DAY.0 == 0;
        let weekly = window.since.is_none() && step % (7 * Duration::DAY.0) == 0;
        let first = |date: Date| {
            date.saturating_sub((i8::from(weekly) * date.weekday().to_monday_zero_offset()).days())
        };
        let calendar = days.filter(|_| by_date && wall.is_some());
        calendar.and_then(|days| Self::calendar(span, clock, first, days)).unwrap_or_else(|| {
            let zero = window.since.or(midnight).unwrap_or(Time::ZERO);
            let begin = span.begin - Duration((span.begin - zero).0.rem_euclid(step));
            Self::even(Span { begin, end: span.end }, Duration(step))
        })
    }

    /// Whole intervals of `step` from the beginning of `span`, as many as cover it.
    pub fn even(span: Span, step: Duration) -> Self {
        let count = (span.length().0 as u64).div_ceil(step.0 as u64);
        let end = span.begin + Duration(step.0.saturating_mul(count as i64));
        Self { span: Span { end, ..span }, count: count as usize, step: step.0, edges: Vec::new() }
    }

    /// The days of the wall clock that `span` touches; `None` if the times have no dates.
    pub fn days(span: Span, clock: &Clock) -> Option<Self> {
        Self::calendar(span, clock, |date| date, 1.day())
    }

    /// The months that `span` touches; `None` if the times have no dates.
    pub fn months(span: Span, clock: &Clock) -> Option<Self> {
        Self::calendar(span, clock, Date::first_of_month, 1.month())
    }

    fn calendar(span: Span, clock: &Clock, first: impl Fn(Date) -> Date, step: jiff::Span) -> Option<Self> {
        let mut edges = Vec::new();
        for date in first(clock.wall(span.begin)?.date()).series(step) {
            let edge = clock.time_of(date.into())?;
            if edge >= span.end {
                let span = Span { begin: edges.first().copied().unwrap_or(edge), end: edge };
                return Some(Self { span, count: edges.len(), step: 1, edges });
            }
            edges.push(edge);
        }
        None
    }

    /// The number of intervals.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no intervals.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// All of its time.
    pub fn span(&self) -> Span {
        self.span
    }

    #[inline]
    fn edge(&self, at: usize) -> Time {
        match self.edges.get(at) {
            _ if at == 0 => self.span.begin,
            _ if at >= self.count => self.span.end,
            Some(edge) => *edge,
            None => Time(self.span.begin.0 + self.step * at as i64),
        }
    }

    /// One interval.
    #[inline]
    pub fn interval(&self, at: usize) -> Span {
        Span { begin: self.edge(at), end: self.edge(at + 1) }
    }

    /// Each interval, in order.
    pub fn intervals(&self) -> impl Iterator<Item = Span> + Clone {
        (0..self.count).map(|at| self.interval(at))
    }

    /// The interval that holds `time`.
    #[inline]
    pub fn find(&self, time: Time) -> Option<usize> {
        (self.span.begin..self.span.end).contains(&time).then(|| match self.edges.is_empty() {
            true => ((time.0 - self.span.begin.0) as u64 / self.step as u64) as usize,
            false => self.edges.partition_point(|edge| *edge <= time).saturating_sub(1),
        })
    }

    /// The areas under amounts that `pass` says some `rows` hold, in stored units times microseconds:
    /// for each of so many `series` in turn, one for each interval.
    pub(crate) fn areas<const N: usize>(
        &self,
        rows: usize,
        series: usize,
        pass: impl Fn(Range<usize>, &mut Holder<'_, N>) + Sync,
    ) -> Vec<[i128; N]> {
        let fill = |rows, cells: &mut [Change<N>]| pass(rows, &mut Holder { grid: self, cells });
        let changes = parallel::tally(rows, series * self.count, fill, |sum, more| {
            parallel::add(&mut sum.level, more.level);
            parallel::add(&mut sum.area, more.area);
        });
        let mut level = [0; N];
        let area = |(cell, change): (usize, Change<N>)| {
            let at = cell % self.count;
            if at == 0 {
                level = [0; N];
            }
            parallel::add(&mut level, change.level);
            let length = i128::from(self.interval(at).length().0);
            std::array::from_fn(|which| change.area[which] + i128::from(level[which]) * length)
        };
        changes.into_iter().enumerate().map(area).collect()
    }

    /// As [`Grid::areas`], but the sums of the amounts themselves, each counted in full in every
    /// interval that its span touches, even with its end.
    pub(crate) fn touching<const N: usize>(
        &self,
        rows: usize,
        series: usize,
        pass: impl Fn(Range<usize>, &mut Toucher<'_, N>) + Sync,
    ) -> Vec<[i64; N]>
    where
        [i64; N]: Default,
    {
        let fill = |rows, cells: &mut [[i64; N]]| pass(rows, &mut Toucher { grid: self, cells });
        let mut levels = parallel::tally(rows, series * self.count, fill, parallel::add);
        for series in levels.chunks_mut(self.count.max(1)) {
            let mut level = [0; N];
            for cell in series {
                parallel::add(&mut level, *cell);
                *cell = level;
            }
        }
        levels
    }
}

/// How an interval differs from the one before: `level` holds from its beginning on, and `area` makes
/// up for what began or ended later than that.
#[derive(Clone)]
struct Change<const N: usize> {
    level: [i64; N],
    area: [i128; N],
}

impl<const N: usize> Default for Change<N> {
    fn default() -> Self {
        Self { level: [0; N], area: [0; N] }
    }
}

/// Takes what is held when, for [`Grid::areas`]. A span costs the same however many intervals it covers.
pub(crate) struct Holder<'a, const N: usize> {
    grid: &'a Grid,
    cells: &'a mut [Change<N>],
}

impl<const N: usize> Holder<'_, N> {
    #[inline]
    pub fn hold(&mut self, series: usize, span: Span, amounts: [i64; N]) {
        let span = span.within(self.grid.span);
        let Some(first) = self.grid.find(span.begin).filter(|_| span.begin < span.end) else { return };
        let (cells, interval) = (&mut self.cells[series * self.grid.count..], self.grid.interval(first));
        let times = |length: i64| amounts.map(|amount| i128::from(amount) * i128::from(length));
        if span.end.0 <= interval.end.0 {
            return parallel::add(&mut cells[first].area, times(span.end.0 - span.begin.0));
        }
        parallel::add(&mut cells[first].level, amounts);
        parallel::add(&mut cells[first].area, times(interval.begin.0 - span.begin.0));
        if let Some(last) = self.grid.find(span.end) {
            parallel::add(&mut cells[last].level, amounts.map(|amount| -amount));
            parallel::add(&mut cells[last].area, times(span.end.0 - self.grid.edge(last).0));
        }
    }
}

/// Takes what is held when, for [`Grid::touching`].
pub(crate) struct Toucher<'a, const N: usize> {
    grid: &'a Grid,
    cells: &'a mut [[i64; N]],
}

impl<const N: usize> Toucher<'_, N> {
    #[inline]
    pub fn hold(&mut self, series: usize, span: Span, amounts: [i64; N]) {
        let begin = span.begin.max(self.grid.span.begin);
        let Some(first) = self.grid.find(begin).filter(|_| begin <= span.end) else { return };
        let cells = &mut self.cells[series * self.grid.count..][..self.grid.count];
        parallel::add(&mut cells[first], amounts);
        if let Some(after) = self.grid.find(span.end).and_then(|last| cells.get_mut(last + 1)) {
            parallel::add(after, amounts.map(|amount| -amount));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(from: &str, to: &str, every: &str) -> Vec<String> {
        let clock = Clock::Utc { zone: Clock::zone_named("Europe/Paris").ok() };
        let [begin, end] = [from, to].map(|wall| clock.time_of(wall.parse().unwrap()).unwrap());
        let grid = Grid::new(Span { begin, end }, Window::default(), every.parse().unwrap(), &clock, 1);
        grid.unwrap().intervals().map(|span| clock.show(span.begin)).collect()
    }

    #[test]
    fn days_weeks_and_months_follow_the_wall_clock() {
        let (from, to) = ("2024-03-31T10:00", "2024-04-01T10:00");
        assert_eq!(edges(from, to, "1d"), ["2024-03-30T23:00:00Z", "2024-03-31T22:00:00Z"]);
        assert_eq!(edges(from, to, "1w"), ["2024-03-24T23:00:00Z", "2024-03-31T22:00:00Z"]);
        assert_eq!(edges(from, to, "month"), ["2024-02-29T23:00:00Z", "2024-03-31T22:00:00Z"]);
    }

    #[test]
    fn hours_begin_on_the_hour() {
        let edges = edges("2024-01-01T10:20", "2024-01-01T12:00", "1h");
        assert_eq!(edges, ["2024-01-01T09:00:00Z", "2024-01-01T10:00:00Z"]);
    }
}
