//! Builders that make a scheduling scenario a few lines.

use std::sync::Arc;

use jobtrace_model::{Clock, Column, Duration, Milli, NodeGroup, Platform, Result, Table, Time, Trace, job};

use crate::{Setup, Workload, replay};

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub submit: i64,
    pub runtime: i64,
    pub limit: Option<i64>,
    pub cpus: i64,
    pub gpus: f64,
    pub instances: Option<i64>,
    pub priority: i64,
    pub user: &'static str,
    pub queue: &'static str,
    pub gpu_type: &'static str,
}

/// A job of so many CPUs that arrives at 0 and runs for exactly its limit.
pub fn job(cpus: i64, runtime: i64) -> Job {
    Job { cpus, runtime, limit: Some(runtime), ..Job::default() }
}

pub fn gpus(gpus: f64, runtime: i64) -> Job {
    Job { gpus, ..job(0, runtime) }
}

impl Job {
    pub fn at(self, submit: i64) -> Self {
        Self { submit, ..self }
    }

    pub fn limit(self, limit: i64) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub fn by(self, user: &'static str) -> Self {
        Self { user, ..self }
    }

    pub fn to(self, queue: &'static str) -> Self {
        Self { queue, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Scene {
    pub platform: Platform,
    pub jobs: Vec<Job>,
}

/// A pool of so many CPUs.
pub fn on(cpus: i64) -> Scene {
    Scene { platform: Platform::pool(Some(Milli::whole(cpus)), None), jobs: Vec::new() }
}

pub fn on_nodes(groups: impl IntoIterator<Item = NodeGroup>) -> Scene {
    Scene {
        platform: Platform { groups: groups.into_iter().collect(), ..Platform::default() },
        jobs: Vec::new(),
    }
}

pub fn nodes(count: u32, gpus: i64) -> NodeGroup {
    NodeGroup { count, gpus: Some(Milli::whole(gpus)), ..NodeGroup::default() }
}

impl Scene {
    pub fn jobs(self, jobs: impl IntoIterator<Item = Job>) -> Self {
        Self { jobs: jobs.into_iter().collect(), ..self }
    }

    pub fn trace(&self) -> Trace {
        let jobs = || self.jobs.iter();
        let table = Table::new(self.jobs.len(), Clock::default())
            .with("job_id", Column::text((0..self.jobs.len()).map(|row| Some(row.to_string()))))
            .with("submit", Column::of(jobs().map(|it| Some(Time::seconds(it.submit)))))
            .with("runtime", Column::of(jobs().map(|it| Some(Duration::seconds(it.runtime)))))
            .with("time_limit", Column::of(jobs().map(|it| it.limit.map(Duration::seconds))))
            .with("cpus", Column::of(jobs().map(|it| Some(Milli::whole(it.cpus)))))
            .with("gpus", Column::of(jobs().map(|it| Some(Milli((it.gpus * 1000.0).round() as i64)))))
            .with("instances", Column::of(jobs().map(|it| it.instances)))
            .with("priority", Column::of(jobs().map(|it| Some(it.priority))))
            .with("user", Column::text(jobs().map(|it| Some(it.user))))
            .with("queue", Column::text(jobs().map(|it| Some(it.queue))))
            .with("gpu_type", Column::text(jobs().map(|it| Some(it.gpu_type))));
        Trace { platform: Some(self.platform.clone()), ..Trace::new(table) }
    }

    /// The schedule, which `verify` must pass.
    #[track_caller]
    pub fn try_schedule(&self, policy: &str) -> Result<Trace> {
        replay_verified(&self.trace(), policy)
    }

    #[track_caller]
    pub fn schedule(&self, policy: &str) -> Trace {
        self.try_schedule(policy).unwrap()
    }

    /// The first start of each job in seconds; -1 if it has none.
    #[track_caller]
    pub fn replay(&self, policy: &str) -> Vec<i64> {
        seconds(&self.schedule(policy), job::START.name)
    }
}

/// The schedule of `trace`, which `verify` must pass.
#[track_caller]
pub fn replay_verified(trace: &Trace, policy: &str) -> Result<Trace> {
    let schedule = replay(&Arc::new(Workload::new(trace)?), &Setup::new(policy.parse()?))?;
    let verdict = jobtrace_analysis::verify(&schedule, Some(trace))?;
    assert_eq!(verdict.violations, [], "under {policy}");
    Ok(schedule)
}

pub fn seconds(trace: &Trace, column: &str) -> Vec<i64> {
    let column = trace.column(column).unwrap();
    (0..trace.len()).map(|row| column.to_f64(row).map_or(-1, |seconds| seconds as i64)).collect()
}

pub fn words(trace: &Trace, column: &str) -> Vec<String> {
    let column = trace.column(column).unwrap();
    (0..trace.len()).map(|row| column.show(row, trace.clock())).collect()
}
