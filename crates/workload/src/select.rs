//! Keeping some of the jobs.

use std::str::FromStr;

use jobtrace_model::{Error, Result, Time, Trace, job};
use rand::SeedableRng;
use rand_pcg::Pcg64;

/// The first `count` jobs submitted in the window, in the file's order.
pub fn head(trace: &Trace, count: usize) -> Trace {
    let trace = trace.submitted();
    let submit = trace.jobs.values(job::SUBMIT);
    let mut rows: Vec<u32> = (0..trace.len() as u32).collect();
    if count < rows.len() {
        rows.select_nth_unstable_by_key(count, |row| {
            (submit.get(*row as usize).unwrap_or(Time::NEVER), *row)
        });
        rows.truncate(count);
    }
    keep(&trace, rows, "came after --head")
}

fn keep(trace: &Trace, mut rows: Vec<u32>, why: &str) -> Trace {
    rows.sort_unstable();
    let mut kept = trace.take(&rows);
    kept.notes.count(trace.len() - rows.len(), "job", why);
    kept
}

/// How many jobs to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sample {
    /// So many, or all if there are fewer.
    Jobs(usize),
    /// This share of them, from 0 to 1.
    Share(f64),
}

/// `1000`, `10%` or `0.1`.
impl FromStr for Sample {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (number, whole) =
            text.trim().strip_suffix('%').map_or((text.trim(), 1.0), |number| (number, 100.0));
        let share =
            number.parse::<f64>().ok().map(|share| share / whole).filter(|share| (0.0..=1.0).contains(share));
        let sample = text.trim().parse().ok().map(Self::Jobs).or(share.map(Self::Share));
        sample.ok_or_else(|| Error::usage("give a number of jobs (1000) or a share of them (10% or 0.1)"))
    }
}

/// Jobs drawn at random, none twice, from those submitted in the window. They keep the file's order.
pub fn sample(trace: &Trace, size: Sample, seed: u64) -> Trace {
    let trace = trace.submitted();
    let count = match size {
        Sample::Jobs(count) => count,
        Sample::Share(share) => (share * trace.len() as f64).round() as usize,
    };
    let drawn =
        rand::seq::index::sample(&mut Pcg64::seed_from_u64(seed), trace.len(), count.min(trace.len()));
    keep(&trace, drawn.into_iter().map(|row| row as u32).collect(), "fell outside --sample")
}
