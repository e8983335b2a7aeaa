//! Resampling by users, after Zakay and Feitelson, "Workload resampling for performance evaluation of
//! parallel job schedulers" (2014).
//!
//! A long-term user is always there: they start at a random week of their own record, and begin again
//! when it ends. Temporary users come and go at random, each at the rate of once in the log's length.
//! Either way each job is expected once, so the load is the log's on average.

use jobtrace_model::{Column, Duration, Error, Result, Text, Trace, job};
use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use rustc_hash::FxHashMap;

use super::{Pick, Weeks};

/// A user who is active for more weeks than this, or for over half of the log, is a long-term one.
const LONG_TERM: i64 = 12;

/// The jobs of each user, as (week, row) in order. Jobs with no user count as those of one more.
#[derive(Debug)]
pub(super) struct Users(Vec<Vec<(u32, u32)>>);

impl Users {
    pub fn new(log: &Trace, weeks: &Weeks) -> Result<Self> {
        let names = log.jobs.text(job::USER).distinct();
        let mut users = vec![Vec::new(); names.words().len() + 1];
        for week in 0..weeks.count() {
            for row in weeks.rows(week) {
                users[names.code(row).map_or(0, |code| code as usize + 1)].push((week as u32, row as u32));
            }
        }
        users.retain(|jobs| !jobs.is_empty());
        if users.len() < 2 {
            return Err(Error::input("the log does not tell users apart, so it cannot be resampled by them")
                .hint(
                    "resample by weeks or windows; or if another column holds them, pass --map user=COLUMN",
                ));
        }
        Ok(Self(users))
    }

    pub fn draw(&self, weeks: &Weeks, random: &mut Pcg64Mcg) -> Vec<Pick> {
        let (count, wanted, mut picks) = (weeks.count() as i64, weeks.wanted as i64, weeks.unmoved());
        for jobs in &self.0 {
            let (first, last) = (i64::from(jobs[0].0), i64::from(jobs[jobs.len() - 1].0));
            let mut add = |by: i64, copy: u32| {
                let from = |week: i64| jobs.partition_point(|job| i64::from(job.0) + by < week);
                let shift: Duration = weeks.times(by);
                picks.extend(jobs[from(0)..from(wanted)].iter().map(|&(_, row)| Pick { row, shift, copy }));
            };
            if last - first >= LONG_TERM.min(count / 2) {
                (-random.random_range(0..count)..wanted).step_by(count as usize).for_each(|by| add(by, 0));
            } else {
                // Arrivals begin before the first week, so that it has as many users as any other.
                let arrivals = (-last..wanted - first).filter(|_| random.random_range(0..count) == 0);
                arrivals.zip(0..).for_each(|(by, copy)| add(by, copy));
            }
        }
        picks
    }
}

/// Makes the second copy of the user `ann` another user, `ann~2`, with a history and a share of their own.
/// Under Slurm's settings names decide accounts and limits, so there they stay.
pub(super) fn name_copies(trace: &mut Trace, picks: &[Pick]) {
    let names_matter = trace.platform.as_ref().is_some_and(|platform| platform.slurm.is_some());
    if names_matter || picks.iter().all(|pick| pick.copy == 0) {
        return;
    }
    let users = trace.jobs.text(job::USER);
    let mut words: Vec<String> = users.words().map(str::to_owned).collect();
    let mut copies = FxHashMap::default();
    let code = |(row, pick): (usize, &Pick)| match (users.code(row)?, pick.copy) {
        (code, 0) => Some(code),
        (code, copy) => Some(*copies.entry((code, copy)).or_insert_with(|| {
            words.push(format!("{}~{}", users.word(code), copy + 1));
            words.len() as u32 - 1
        })),
    };
    let codes: Vec<Option<u32>> = picks.iter().enumerate().map(code).collect();
    trace.jobs.set(job::USER.name, Column::Text(Text::from_codes(words, codes)));
    trace.runs.rows.remove(job::USER.name);
}
