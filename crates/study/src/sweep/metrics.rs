//! The figures that are kept of each run.

use jobtrace_analysis::Summary;
use jobtrace_model::{Column, Duration, Error, Resource, Result, Unit};

use super::saturation::Backlog;

/// What a metric's numbers are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Shown {
    Flag,
    Count,
    Seconds,
    Number,
    Share,
}

/// Which way a policy should move a metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Better {
    Lower,
    Higher,
    Neither,
}

/// All that is known of a run.
pub(super) struct Measured {
    pub summary: Summary,
    pub backlog: Backlog,
    /// GPUs if jobs use them, else CPUs.
    pub main: Resource,
}

impl Measured {
    fn utilization(&self, resource: Resource) -> Option<f64> {
        Some(self.summary.load.as_ref()?.utilization.iter().find(|it| it.0 == resource)?.1)
    }

    fn offered_load(&self) -> Option<f64> {
        let loads = self.summary.load.as_ref()?.offered.iter().filter(|it| it.0 != Resource::Memory);
        loads.map(|it| it.1).reduce(f64::max)
    }
}

/// One figure of a run.
pub struct Metric {
    /// Its column.
    pub name: &'static str,
    /// What a sentence calls it.
    pub noun: &'static str,
    /// What its numbers are.
    pub shown: Shown,
    /// Which way is better.
    pub better: Better,
    pub(super) of: fn(&Measured) -> Option<f64>,
}

macro_rules! metrics {
    ($($name:literal, $noun:literal, $shown:ident, $better:ident, $of:expr;)*) => {
        /// Every metric, in the order of the columns.
        pub const METRICS: &[Metric] =
            &[$(Metric { name: $name, noun: $noun, shown: Shown::$shown, better: Better::$better, of: $of }),*];
    };
}

metrics! {
    "mean_wait", "mean wait", Seconds, Lower, |it| Some(it.summary.wait?.mean);
    "p50_wait", "median wait", Seconds, Lower, |it| Some(it.summary.wait?.p50);
    "p90_wait", "90th percentile of waits", Seconds, Lower, |it| Some(it.summary.wait?.p90);
    "p95_wait", "95th percentile of waits", Seconds, Lower, |it| Some(it.summary.wait?.p95);
    "p99_wait", "99th percentile of waits", Seconds, Lower, |it| Some(it.summary.wait?.p99);
    "max_wait", "longest wait", Seconds, Lower, |it| Some(it.summary.wait?.max);
    "mean_turnaround", "mean turnaround", Seconds, Lower, |it| Some(it.summary.turnaround?.mean);
    "p95_turnaround", "95th percentile of turnarounds", Seconds, Lower, |it| Some(it.summary.turnaround?.p95);
    "mean_bounded_slowdown", "mean bounded slowdown", Number, Lower, |it| Some(it.summary.bounded_slowdown?.mean);
    "p95_bounded_slowdown", "95th percentile of slowdowns", Number, Lower, |it| Some(it.summary.bounded_slowdown?.p95);
    "wait_fairness", "fairness of waits", Number, Higher, |it| it.summary.fairness.wait;
    "utilization", "utilization", Share, Higher, |it| it.utilization(it.main);
    "cpu_utilization", "CPU utilization", Share, Higher, |it| it.utilization(Resource::Cpus);
    "gpu_utilization", "GPU utilization", Share, Higher, |it| it.utilization(Resource::Gpus);
    "offered_load", "offered load", Share, Neither, Measured::offered_load;
    "makespan", "makespan", Seconds, Lower, |it| Some(it.summary.makespan?.to_f64());
    "preemptions", "number of preemptions", Count, Lower, |it| Some(it.summary.preemptions as f64);
    "kwh", "energy in kWh", Number, Lower, |it| Some(it.summary.energy?.kwh());
    "jobs", "number of jobs", Count, Neither, |it| Some(it.summary.jobs as f64);
    "started", "number of jobs started", Count, Higher, |it| Some(it.summary.started as f64);
    "rejected", "number of jobs rejected", Count, Lower, |it| Some(it.summary.rejected as f64);
    "skipped", "number of jobs skipped", Count, Neither, |it| Some(it.summary.skipped as f64);
    "backlog", "work left waiting", Share, Lower, |it| Some(it.backlog.last);
    "saturated", "saturation", Flag, Lower, |it| Some(it.backlog.grows(it.offered_load()).into());
}

impl Metric {
    /// The metric of this name.
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = METRICS.iter().find(|metric| metric.name.eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| Error::unknown("metric", name, METRICS.iter().map(|metric| metric.name)))
    }

    /// A column of its values in single runs.
    pub fn column(&self, cells: impl Iterator<Item = Option<f64>>) -> Column {
        match self.shown {
            Shown::Flag => Column::numbers(Unit::Flag, cells.map(|cell| Some(cell? as i64))),
            Shown::Count => Column::of(cells.map(|cell| Some(cell? as i64))),
            _ => self.means(cells),
        }
    }

    /// A column of its means, or of differences between them.
    pub fn means(&self, cells: impl Iterator<Item = Option<f64>>) -> Column {
        match self.shown {
            Shown::Seconds => Column::of(cells.map(|cell| Some(Duration((cell? * 1e6).round() as i64)))),
            _ => Column::floats(cells),
        }
    }
}
