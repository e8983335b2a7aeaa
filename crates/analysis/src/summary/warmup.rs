//! The first jobs of a trace, which meet an empty machine and so say little about a policy.

use std::str::FromStr;

use jobtrace_model::{Duration, Error, Notes, Result, Time, Trace, job};

/// The first jobs, by submission, which the statistics leave out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Warmup {
    /// So many jobs.
    Jobs(usize),
    /// This share of the jobs, from 0 to 1.
    Share(f64),
    /// Those submitted within this long of the first.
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

impl Warmup {
    /// The jobs of `trace` that statistics count.
    pub fn leave_out(self, trace: &Trace) -> Trace {
        let jobs = trace.submitted();
        let (first, submit) =
            (first_counted(&jobs, Some(self), &mut Notes::default()), jobs.jobs.values(job::SUBMIT));
        jobs.filter(|row| Some((submit.get(row), row)) >= first)
    }
}

/// The first job, by submit time and then row, that the statistics count.
pub(super) fn first_counted(
    trace: &Trace,
    warmup: Option<Warmup>,
    notes: &mut Notes,
) -> Option<(Option<Time>, usize)> {
    let warmup = warmup?;
    let submit = trace.jobs.values(job::SUBMIT);
    let mut order: Vec<_> = (0..trace.len()).map(|row| (submit.get(row), row)).collect();
    let left_out = match warmup {
        Warmup::Jobs(jobs) => jobs.min(order.len()),
        Warmup::Share(share) => (share * order.len() as f64 + 1e-9) as usize,
        Warmup::Time(length) => {
            let until = submit.known().min().map(|first| first + length);
            order.iter().filter(|(submit, _)| *submit < until).count()
        }
    };
    notes.count(left_out, "job", "served as warm-up, and the statistics leave them out");
    Some(if left_out < order.len() { *order.select_nth_unstable(left_out).1 } else { (Some(Time::NEVER), 0) })
}
