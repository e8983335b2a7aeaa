//! Other traces that are like a log: its jobs, put together again in ways that keep its structure.

mod method;
#[cfg(test)]
mod tests;
mod users;
mod weeks;

use jobtrace_model::{Column, Duration, Error, Result, Span, Time, Trace, Unit, job};
pub use method::Resampling;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::arrivals::shifted;
use users::Users;
use weeks::Weeks;

/// The column that holds a job's id in the log, where a resample may repeat jobs and so numbers them anew.
const ORIGINAL_ID: &str = "original_id";

/// One job of a resample.
#[derive(Clone, Copy)]
struct Pick {
    row: u32,
    shift: Duration,
    /// Which copy of its user it belongs to, from 0.
    copy: u32,
}

impl Pick {
    fn new(row: usize, shift: Duration) -> Self {
        Self { row: row as u32, shift, copy: 0 }
    }
}

#[derive(Debug)]
enum Prepared {
    Users(Weeks, Users),
    Weeks(Weeks, bool),
    Windows(Duration),
    Shift(Duration),
}

/// A log made ready for any number of resamples.
#[derive(Debug)]
pub struct Resampler {
    /// The jobs by submission; those with no submit time come first.
    log: Trace,
    /// The arrivals, less any long, nearly empty edge.
    covered: Span,
    /// Shifts are multiples of this, so that whole seconds stay whole.
    step: i64,
    method: Resampling,
    prepared: Prepared,
}

impl Resampler {
    /// Prepares the jobs submitted in the trace's window.
    pub fn new(trace: &Trace, method: Resampling) -> Result<Self> {
        let mut log = trace.submitted().into_owned();
        let submits = log.jobs.values(job::SUBMIT);
        let covered = submits.known().next().and(log.covered_period()).map(|it| it.arrivals);
        let covered = covered.ok_or_else(|| {
            Error::input("no job has a submit time, so there is nothing to resample")
                .hint("if another column holds it, pass --map submit=COLUMN")
        })?;
        let step =
            if submits.known().all(|it| it.0 % Duration::SECOND.0 == 0) { Duration::SECOND.0 } else { 1 };
        let mut rows: Vec<u32> = (0..log.len() as u32).collect();
        rows.sort_by_key(|row| submits.get(*row as usize));
        log = log.take(&rows);

        let prepared = match method {
            Resampling::Users { period, length } => {
                let weeks = Weeks::new(&log, covered, period, length)?;
                let users = Users::new(&log, &weeks)?;
                Prepared::Users(weeks, users)
            }
            Resampling::Weeks { period, length, replace } => {
                Prepared::Weeks(Weeks::new(&log, covered, period, length)?, replace)
            }
            Resampling::Windows { length } => {
                let usual = Duration::seconds(28 * 86_400).min(Duration(covered.length().0 / 4));
                let length = length.unwrap_or(usual);
                if length >= covered.length() || length == Duration::ZERO {
                    let problem = format!("the log's arrivals span only {}", covered.length());
                    return Err(Error::input(problem).hint("ask for less, with windows:length=..."));
                }
                Prepared::Windows(length)
            }
            Resampling::Shift { by } => Prepared::Shift(by.min(Duration(Unit::Time.limit() / 8))),
        };
        if matches!(prepared, Prepared::Users(..) | Prepared::Weeks(..)) {
            let tied = log.jobs.text(job::DEPENDS_ON).iter().flatten().count();
            log.notes.count(tied, "job", "depended on others, which resampling parts them from");
            log.change_tables(|table| {
                table.retain(|name, _| ![job::DEPENDS_ON.name, job::THINK_TIME.name].contains(&name))
            });
            if log.platform.as_ref().is_some_and(|platform| platform.varies()) {
                log.notes.add("the machine changes over time, and those changes do not move with the jobs");
            }
        }
        Ok(Self { log, covered, step, method, prepared })
    }

    /// How many independent pieces the log has, and how many of them a resample holds; `None` unless
    /// resamples are drawn from the log as the log was from its source.
    pub fn pieces(&self) -> Option<[f64; 2]> {
        match &self.prepared {
            Prepared::Weeks(weeks, true) => Some([weeks.count() as f64, weeks.wanted as f64]),
            Prepared::Windows(length) => Some([self.covered.length().0 as f64 / length.0 as f64, 1.0]),
            _ => None,
        }
    }

    /// The resample of this seed, in order of submission and with no recorded schedule.
    pub fn draw(&self, seed: u64) -> Trace {
        let random = &mut Pcg64Mcg::seed_from_u64(seed);
        let submits = self.log.jobs.values(job::SUBMIT);
        let (mut picks, repeats): (Vec<Pick>, bool) = match &self.prepared {
            Prepared::Users(weeks, users) => (users.draw(weeks, random), true),
            Prepared::Weeks(weeks, replace) => {
                (weeks.draw(*replace, random), *replace || weeks.wanted > weeks.count())
            }
            Prepared::Windows(length) => {
                let room = (self.covered.length() - *length).0 / self.step;
                let begin = self.covered.begin + Duration(random.random_range(0..=room) * self.step);
                let rows = first_from(&self.log, begin)..first_from(&self.log, begin + *length);
                (rows.map(|row| Pick::new(row, Duration::ZERO)).collect(), false)
            }
            Prepared::Shift(by) => {
                let (most, first) = (by.0 / self.step, submits.known().next().unwrap_or_default());
                let pick = |row| {
                    let shift = Duration(random.random_range(-most..=most) * self.step);
                    Pick::new(
                        row,
                        submits.get(row).map_or(Duration::ZERO, |submit| shift.max(first - submit)),
                    )
                };
                ((0..self.log.len()).map(pick).collect(), false)
            }
        };
        picks.sort_by_key(|pick| submits.get(pick.row as usize).map(|submit| submit + pick.shift));
        let (rows, shifts): (Vec<u32>, Vec<Duration>) = picks.iter().map(|it| (it.row, it.shift)).unzip();
        let mut trace = shifted(self.log.take(&rows), &shifts);
        users::name_copies(&mut trace, &picks);
        if repeats {
            trace.runs.rows.remove(job::ID.name);
            if let Some(ids) = trace.jobs.column(job::ID.name).cloned() {
                trace.jobs.set(job::ID.name, Column::numbers(Unit::Id, (1..=rows.len() as i64).map(Some)));
                trace.jobs.set(ORIGINAL_ID, ids);
            }
        }
        trace.notes.add(format!(
            "resampling by {} with seed {seed} made {} jobs of the log's {}; recorded starts and ends no \
             longer apply",
            self.method,
            trace.len(),
            self.log.len()
        ));
        trace
    }
}

/// The first row submitted at `time` or later, in a log that is in order.
fn first_from(log: &Trace, time: Time) -> usize {
    let submits = log.jobs.values(job::SUBMIT);
    let (mut low, mut high) = (0, log.len());
    while low < high {
        let middle = low.midpoint(high);
        if submits.get(middle) < Some(time) { low = middle + 1 } else { high = middle }
    }
    low
}
