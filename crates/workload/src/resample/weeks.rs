//! A log cut into whole weeks, or other periods. Moving jobs by these keeps their hour and weekday.

use std::ops::Range;

use jobtrace_model::{Duration, Error, Result, Span, Trace, Unit};
use rand::{RngExt, seq::SliceRandom};
use rand_pcg::Pcg64Mcg;

use super::{Pick, first_from};
use crate::Model;

const MOST_WEEKS: i64 = 1_000_000;

#[derive(Debug)]
pub(super) struct Weeks {
    period: Duration,
    /// The first row of each week, and the row after the last.
    starts: Vec<usize>,
    /// The weeks of a resample.
    pub wanted: usize,
    /// The rows before and after the whole weeks, which stay where they are.
    edges: [Range<usize>; 2],
}

impl Weeks {
    /// The whole periods of `covered`, in a `log` that is in order.
    pub fn new(log: &Trace, covered: Span, period: Duration, length: Option<Duration>) -> Result<Self> {
        let count = covered.length().0 / period.0;
        if count < 2 {
            let problem = format!(
                "the log's arrivals span {}, which is under two periods of {period}",
                covered.length()
            );
            return Err(Error::input(problem)
                .hint("resample by a shorter period, as in users:period=1d, or by windows or shift"));
        }
        let wanted = length.map_or(count, |length| (length.0 - 1) / period.0 + 1);
        let too_long = length.is_some_and(|length| length.0 > Unit::Time.limit() / 4)
            || log.len() as f64 * wanted as f64 / count as f64 > Model::MOST_JOBS as f64;
        if count.max(wanted) > MOST_WEEKS || too_long {
            let problem =
                format!("a resample may have at most {MOST_WEEKS} periods and {} jobs", Model::MOST_JOBS);
            return Err(Error::usage(problem).hint("lengthen the period, or shorten the length"));
        }
        let starts: Vec<usize> =
            (0..=count).map(|week| first_from(log, covered.begin + Duration(week * period.0))).collect();
        let edges = match length {
            None => [0..starts[0], starts[count as usize]..log.len()],
            Some(_) => Default::default(),
        };
        Ok(Self { period, starts, wanted: wanted as usize, edges })
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn rows(&self, week: usize) -> Range<usize> {
        self.starts[week]..self.starts[week + 1]
    }

    /// The length of so many weeks.
    pub fn times(&self, weeks: i64) -> Duration {
        Duration(weeks * self.period.0)
    }

    /// The jobs that stay where they are.
    pub fn unmoved(&self) -> Vec<Pick> {
        self.edges.iter().cloned().flatten().map(|row| Pick::new(row, Duration::ZERO)).collect()
    }

    /// The weeks in a random order. Without replacement, none comes again until all have come.
    pub fn draw(&self, replace: bool, random: &mut Pcg64Mcg) -> Vec<Pick> {
        let (mut picks, mut deck) = (self.unmoved(), Vec::new());
        for to in 0..self.wanted {
            if deck.is_empty() && !replace {
                deck.extend(0..self.count());
                deck.shuffle(random);
            }
            let from = deck.pop().unwrap_or_else(|| random.random_range(0..self.count()));
            picks.extend(self.rows(from).map(|row| Pick::new(row, self.times(to as i64 - from as i64))));
        }
        picks
    }
}
