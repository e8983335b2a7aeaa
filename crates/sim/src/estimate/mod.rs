//! What a policy takes for run times. An estimate is made once, when the job arrives, and a learner
//! hears only of jobs that have ended.

mod history;
mod qssf;
mod recent;

use std::sync::Arc;

use jobtrace_model::{Duration, Error, Notes, Result, decimal};
use rand::RngExt;

use crate::{
    Job, JobId, Policy, Workload,
    policy::{Overrun, choices},
};
pub use history::Statistic;
use recent::Recent;

choices! {
    /// An estimator that is built in.
    Method, "estimate" {
        Limit = "limit", "The time limit";
        True = "true", "The run time itself, which no real scheduler knows";
        Last2 = "last2", "The mean of the user's last two jobs";
        User = "user", "The `statistic` of the user's jobs";
        Group = "group", "That of the user's jobs in the same `group`, else of the same name";
        GroupGpus = "group-gpus", "That of those among them with the same GPUs";
        Qssf = "qssf", "A blend of the jobs of like names and of boosted trees, as in Helios";
    }
}

/// Where estimates come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Estimate {
    /// An estimator.
    Method(Method),
    /// A column of seconds.
    Column(String),
}

impl Estimate {
    /// The columns that it looks at.
    pub fn columns(&self) -> Vec<&str> {
        match self {
            Self::Method(Method::Limit | Method::True | Method::Last2 | Method::User) => vec!["user"],
            Self::Method(_) => vec!["user", "group", "name"],
            Self::Column(name) => vec!["user", name],
        }
    }
}

/// Estimates run times from the jobs that have ended.
trait Learner: Send + Sync {
    /// `None` if it has nothing to go by.
    fn estimate(&mut self, job: JobId) -> Option<Duration>;

    fn ended(&mut self, job: JobId, runtime: Duration);
}

enum Source {
    Limit,
    True,
    Column(Vec<Option<Duration>>),
    LastTwo,
    Learner(Box<dyn Learner>),
}

pub(crate) struct Estimator {
    pub name: String,
    source: Source,
    /// What stands in for a missing limit; absent if no job lacks one.
    recent: Option<Recent>,
    factor: Option<(f64, f64)>,
    overrun: Overrun,
    seed: u64,
    /// The jobs for which the source had nothing.
    lacking: usize,
}

impl Estimator {
    /// The estimate of a job with no limit, before any job has ended.
    const FIRST_GUESS: Duration = Duration::HOUR;

    pub fn new(workload: &Arc<Workload>, policy: &Policy, seed: u64) -> Result<Self> {
        let is_there = |estimate: &&Estimate| match estimate {
            Estimate::Column(name) => workload.trace.jobs.column(name).is_some(),
            Estimate::Method(_) => true,
        };
        let (mut name, source) = match policy.estimate.iter().find(is_there).or(policy.estimate.last()) {
            Some(Estimate::Column(name)) => (name.clone(), Source::Column(column(workload, name)?)),
            Some(Estimate::Method(method)) => {
                (method.name().to_owned(), Source::of(*method, workload, policy))
            }
            None => (Method::Limit.name().to_owned(), Source::Limit),
        };
        match policy.factor {
            Some((low, high)) if low == high => name += &format!(" x {low}"),
            Some((low, high)) => name += &format!(" x {low}..{high}"),
            None => {}
        }
        let needs_recent = workload.limits.missing > 0 || matches!(source, Source::LastTwo);
        let recent = (needs_recent && !matches!(source, Source::True)).then(|| Recent::new(workload));
        Ok(Self { name, source, recent, factor: policy.factor, overrun: policy.overrun, seed, lacking: 0 })
    }

    #[inline]
    fn limit(&self, job: &Job) -> Duration {
        if self.overrun == Overrun::Kill { job.limit } else { job.limit.max(job.runtime) }
    }

    /// The estimate of a job that arrives. It is never zero.
    #[inline]
    pub fn estimate(&mut self, id: JobId, job: &Job) -> Duration {
        let limit = self.limit(job);
        let stated = Some(limit).filter(|limit| *limit < Duration::UNLIMITED);
        let own = match &mut self.source {
            Source::Limit => stated,
            Source::True => Some(job.runtime.min(limit)),
            Source::Column(cells) => cells[id.at()],
            Source::LastTwo => self.recent.as_ref().and_then(|it| it.last_two(id)).map(|it| it.min(limit)),
            Source::Learner(learner) => learner.estimate(id).map(|estimate| estimate.min(limit)),
        };
        self.lacking += usize::from(own.is_none());
        let guess = || self.recent.as_ref().and_then(|recent| recent.guess(id));
        let mut estimate = own.or(stated).or_else(guess).unwrap_or(Self::FIRST_GUESS);
        if let Some((low, high)) = self.factor {
            let factor = if low < high { crate::draws(!self.seed, id).random_range(low..high) } else { low };
            estimate = Duration(libm::round(estimate.0 as f64 * factor) as i64);
        }
        Duration(estimate.0.clamp(1, jobtrace_model::Unit::Duration.limit()))
    }

    /// What an estimate becomes when the job outruns it: the limit if that is longer, else twice as much.
    pub fn corrected(&self, job: &Job, outrun: Duration) -> Duration {
        match self.limit(job) {
            limit if outrun < limit && limit < Duration::UNLIMITED => limit,
            _ => (outrun + outrun).max(Duration::SECOND),
        }
    }

    #[inline]
    pub fn ended(&mut self, job: JobId, runtime: Duration) {
        if let Some(recent) = &mut self.recent {
            recent.ended(job, runtime);
        }
        if let Source::Learner(learner) = &mut self.source {
            learner.ended(job, runtime);
        }
    }

    /// Says what the estimates rest on, if they had any effect.
    pub fn note(&self, workload: &Workload, policy: &Policy, notes: &mut Notes) {
        if !policy.uses_estimates() {
            return;
        }
        let limited = workload.jobs.len() - workload.limits.missing;
        match &self.source {
            Source::Limit => {
                notes.count(
                    self.lacking,
                    "job",
                    "had no time limit, so the estimate came from jobs already ended",
                );
                if limited >= 10 && workload.limits.exact * 10 > limited * 9 {
                    notes.add("the time limits merely copy the run times, so estimates are better than in real life; estimate=last2 learns them");
                }
            }
            Source::Column(_) => {
                notes.add(format!("estimates are the log's own, from the column `{}`", self.name));
                notes.count(
                    self.lacking,
                    "job",
                    "had none, and took the time limit or else the run times of jobs already ended",
                );
            }
            _ if policy.estimate.len() > 1 => {
                notes.add(format!("the log has no column of estimates, so they are learned ({})", self.name));
            }
            _ => {}
        }
    }
}

impl Source {
    fn of(method: Method, workload: &Arc<Workload>, policy: &Policy) -> Self {
        let history = |keys| Self::Learner(Box::new(history::History::new(workload, keys, policy.statistic)));
        match method {
            Method::Limit => Self::Limit,
            Method::True => Self::True,
            Method::Last2 => Self::LastTwo,
            Method::User => history(1),
            Method::Group => history(2),
            Method::GroupGpus => history(3),
            Method::Qssf => Self::Learner(Box::new(qssf::Qssf::new(workload))),
        }
    }
}

fn column(workload: &Workload, name: &str) -> Result<Vec<Option<Duration>>> {
    let jobs = &workload.trace.jobs;
    let Some(column) = jobs.column(name) else {
        let methods: Vec<&str> = Method::ALL.iter().map(Method::name).collect();
        return Err(Error::usage(format!("unknown estimate `{name}`, and the log has no such column"))
            .hint(format!("choose from {}, or name a column of seconds", methods.join(", "))));
    };
    let cell = |job: &Job| match column.to_f64(job.row as usize) {
        Some(f64::INFINITY) => Ok(None),
        Some(seconds) => Ok(decimal::round(seconds * 1e6).filter(|it| *it >= 0).map(Duration)),
        None if !column.is_known(job.row as usize) => Ok(None),
        None => {
            let cell = Error::quote(column.show(job.row as usize, &jobs.clock));
            let job = workload.trace.describe(jobtrace_model::JobIndex(job.row));
            Err(Error::input(format!("the estimate of {job}, {cell}, is not a number of seconds"))
                .in_column(name))
        }
    };
    workload.jobs.iter().map(cell).collect()
}
