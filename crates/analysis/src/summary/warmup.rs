//! The first jobs of a trace, which meet an empty machine, and the last, which no later job competes
//! with. Both say little about a policy.

use std::{ops::Range, str::FromStr};

use jobtrace_model::{Duration, Error, Notes, Result, Time, Trace, job};

use super::SummaryOptions;

/// The first or last jobs, by submission, which the statistics leave out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Warmup {
    /// So many jobs.
    Jobs(usize),
    /// This share of the jobs, from 0 to 1.
    Share(f64),
    /// Those submitted within this long of the first, or of the last.
    Time(Duration),
}

/// `1%`, `500` or `7d`.
impl FromStr for Warmup {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let percent = text.strip_suffix('%').and_then(|percent| percent.trim().parse::<f64>().ok());
        let share =
            percent.filter(|percent| (0.0..100.0).contains(percent)).map(|it| Self::Share(it / 100.0));
        let time = || text.parse().ok().filter(|_| text.ends_with(char::is_alphabetic)).map(Self::Time);
        share.or(text.parse().ok().map(Self::Jobs)).or_else(time).ok_or_else(|| {
            Error::usage("give a share of the jobs (1%), a number of jobs (500) or a duration (7d)")
        })
    }
}

impl SummaryOptions {
    /// The jobs of `trace` that statistics count.
    pub fn counted(&self, trace: &Trace) -> Trace {
        let jobs = trace.submitted();
        let counts = self.counts(&jobs);
        if counts.contains(&false) { jobs.filter(|row| counts[row]) } else { jobs.into_owned() }
    }

    /// For each job of a trace that has been cut to its window, whether statistics count it.
    pub fn counts(&self, jobs: &Trace) -> Vec<bool> {
        let (places, submit) = (counted(jobs, self, &mut Notes::default()), jobs.jobs.values(job::SUBMIT));
        (0..jobs.len())
            .map(|row| places.as_ref().is_none_or(|it| it.contains(&(submit.get(row), row))))
            .collect()
    }
}

/// A job's place in the order of submission: its submit time, and then its row.
pub(super) type Place = (Option<Time>, usize);

/// The places of the jobs that the statistics count; `None` if they count all.
pub(super) fn counted(trace: &Trace, options: &SummaryOptions, notes: &mut Notes) -> Option<Range<Place>> {
    options.warmup.or(options.cooldown)?;
    let submit = trace.jobs.values(job::SUBMIT);
    let mut order: Vec<Place> = (0..trace.len()).map(|row| (submit.get(row), row)).collect();
    let all = order.len();
    let left_out = |edge: Option<Warmup>, within: &dyn Fn(Duration) -> usize| match edge {
        None => 0,
        Some(Warmup::Jobs(jobs)) => jobs.min(all),
        Some(Warmup::Share(share)) => (share * all as f64 + 1e-9) as usize,
        Some(Warmup::Time(length)) => within(length),
    };
    let before = left_out(options.warmup, &|length| {
        let until = submit.known().min().map(|first| first + length);
        order.iter().filter(|(submit, _)| *submit < until).count()
    });
    let after = left_out(options.cooldown, &|length| {
        let since = submit.known().max().map(|last| last - length);
        order.iter().filter(|(submit, _)| *submit > since).count()
    });
    let after = after.min(all - before);
    notes.count(before, "job", "served as warm-up, and the statistics leave them out");
    notes.count(after, "job", "served as cool-down, and the statistics leave them out");
    let mut place =
        |rank: usize| if rank < all { *order.select_nth_unstable(rank).1 } else { (Some(Time::NEVER), 0) };
    Some(place(before)..place(all - after))
}
