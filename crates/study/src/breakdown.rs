//! Two sets of waits side by side, for groups of jobs: the log against its replay, or a replay against a change.

use jobtrace_analysis::Grouping;
use jobtrace_model::{Clock, Column, Duration, Result, Table, Trace, human};
use serde_json::{Value, json};

use crate::{
    Ensemble, Ranged,
    ensemble::{group_means, waits},
};

/// One group of jobs in two schedules.
#[derive(Clone, Debug, PartialEq)]
pub struct Contrast {
    /// What jobs are grouped by: `all`, `size` or a column.
    pub by: String,
    /// The group's name.
    pub group: String,
    /// Its jobs that started in both.
    pub jobs: usize,
    /// Their mean wait in seconds, in the unchanged replay.
    pub replayed: Ranged,
    /// The same in the other schedule: the log, or the replay with a change.
    pub other: f64,
}

/// The ways of grouping that the jobs of `trace` have any values for.
fn groupings<'a>(trace: &Trace, all: &[&'a str]) -> Result<Vec<(&'a str, Grouping)>> {
    let grouping = |by: &&'a str| match *by {
        "all" => Ok((*by, Grouping::by::<&str>(trace, &[])?)),
        "size" => Ok((*by, Grouping::by(trace, &["size_class"])?)),
        column => Ok((*by, Grouping::by(trace, &[column])?)),
    };
    let mut groupings = all.iter().map(grouping).collect::<Result<Vec<_>>>()?;
    let has_values = |keys: &Column| (0..keys.len()).any(|at| keys.is_known(at));
    groupings.retain(|(_, it)| !it.is_empty() && it.keys.columns().all(|(_, keys)| has_values(keys)));
    Ok(groupings)
}

/// `other` gives the mean wait of each group in the other schedule, over the jobs that `counts`.
fn contrasts(
    trace: &Trace,
    by: &[&str],
    replays: &Ensemble,
    counts: &[bool],
    other: impl Fn(&Grouping) -> Vec<Option<f64>>,
) -> Result<Vec<Contrast>> {
    let (mut all, each) = (Vec::new(), vec![0.0; counts.len()]);
    for (by, grouping) in groupings(&trace.submitted(), by)? {
        let sides = replays.by(&grouping, counts).into_iter().zip(other(&grouping));
        for (at, (sides, (jobs, _))) in sides.zip(group_means(&each, &grouping, counts)).enumerate() {
            let group = match grouping.keys.columns().next() {
                Some((_, keys)) if keys.is_known(at) => keys.show(at, trace.clock()),
                Some(_) => "(unknown)".to_owned(),
                None => "all".to_owned(),
            };
            all.extend(sides.0.zip(sides.1).map(|(replayed, other)| Contrast {
                by: by.to_owned(),
                group,
                jobs,
                replayed,
                other,
            }));
        }
    }
    Ok(all)
}

/// Each group of each column of `by`, or else of users, accounts, queues and sizes, without a change and with it.
pub(crate) fn gains(
    trace: &Trace,
    by: &[String],
    unchanged: &Ensemble,
    changed: &Ensemble,
) -> Result<Vec<Contrast>> {
    let counts: Vec<bool> =
        (0..trace.submitted().len()).map(|row| unchanged.started(row) && changed.started(row)).collect();
    let other =
        |grouping: &Grouping| changed.by(grouping, &counts).into_iter().map(|it| Some(it?.value)).collect();
    let usual = ["user", "account", "queue", "size"].into_iter().filter(|_| by.is_empty());
    let by: Vec<&str> = ["all"].into_iter().chain(by.iter().map(String::as_str)).chain(usual).collect();
    contrasts(trace, &by, unchanged, &counts, other)
}

pub(crate) fn seconds(cells: impl Iterator<Item = Option<f64>>) -> Column {
    Column::of(cells.map(|seconds| Some(Duration((seconds? * 1e6).round() as i64))))
}

/// Seconds as a person would say them.
pub(crate) fn length(seconds: f64) -> Duration {
    Duration((seconds * 1e6).round() as i64)
}

impl Contrast {
    /// Whether the other wait is within the range of the unchanged replays.
    pub fn is_noise(&self) -> bool {
        self.replayed.covers(self.other)
    }

    /// The seconds that each job waits more with the change.
    pub fn change(&self) -> f64 {
        self.other - self.replayed.value
    }

    /// A row for each of these groups under a change.
    pub fn table(contrasts: &[&Self]) -> Table {
        let each = || contrasts.iter();
        Table::new(contrasts.len(), Clock::default())
            .with("by", Column::text(each().map(|it| Some(&it.by))))
            .with("group", Column::text(each().map(|it| Some(&it.group))))
            .with("jobs", Column::of(each().map(|it| Some(it.jobs as i64))))
            .with("wait_before", seconds(each().map(|it| Some(it.replayed.value))))
            .with("wait_after", seconds(each().map(|it| Some(it.other))))
            .with("change", seconds(each().map(|it| Some(it.change()))))
            .with("verdict", Column::text(each().map(|it| Some(it.verdict()))))
    }

    /// `gains`, `loses` or `noise`.
    pub fn verdict(&self) -> &'static str {
        match self.change() {
            _ if self.is_noise() => "noise",
            ..0.0 => "gains",
            _ => "loses",
        }
    }
}

/// How closely the unchanged replay reproduces the log's own waits.
#[derive(Clone, Debug)]
pub struct Trust {
    /// All jobs, then each queue and each size. The other wait is the recorded one.
    pub groups: Vec<Contrast>,
    /// The number of replays.
    pub repeats: usize,
}

impl Trust {
    /// About how far a real Slurm differs from itself on the same jobs.
    const CLOSE: f64 = 0.15;
    /// Seconds that no scheduler with timers can be held to.
    const TICK: f64 = 3.0;

    /// `None` if no job has both a recorded and a replayed wait.
    pub(crate) fn of(log: &Trace, replays: &Ensemble) -> Result<Option<Self>> {
        let recorded = waits(log, &vec![true; log.len()]);
        let counts: Vec<bool> =
            recorded.iter().enumerate().map(|(row, it)| !it.is_nan() && replays.started(row)).collect();
        let other = |grouping: &Grouping| {
            group_means(&recorded, grouping, &counts).into_iter().map(|it| it.1).collect()
        };
        let groups = contrasts(log, &["all", "queue", "size"], replays, &counts, other)?;
        Ok((!groups.is_empty()).then_some(Self { groups, repeats: replays.repeats() }))
    }

    fn error(group: &Contrast) -> Option<f64> {
        (group.other > 0.0).then(|| group.replayed.value / group.other - 1.0)
    }

    /// Whether the replay's mean wait is as close to the log's as can be asked.
    pub fn is_close(&self) -> bool {
        let all = &self.groups[0];
        all.is_noise() || all.change().abs() <= (all.other * Self::CLOSE).max(Self::TICK)
    }

    /// The finding, in a sentence or two.
    pub fn sentence(&self) -> String {
        let all = &self.groups[0];
        let (replayed, recorded) = (length(all.replayed.value), length(all.other));
        let apart = Self::error(all).map(|error| {
            format!(", {} too {}", human::percent(error.abs()), if error < 0.0 { "low" } else { "high" })
        });
        let verdict = match self.is_close() {
            true => "That is about as close as a scheduler comes to itself.",
            false => {
                "That is far off, so take what follows as a direction only. Look for limits, reservations or \
                 outages that the platform lacks."
            }
        };
        format!(
            "The unchanged replay has a mean wait of {replayed}, against {recorded} in the log{}. {verdict}",
            apart.unwrap_or_default()
        )
    }

    /// A row for each group.
    pub fn to_table(&self) -> Table {
        let each = || self.groups.iter();
        Table::new(self.groups.len(), Clock::default())
            .with("by", Column::text(each().map(|it| Some(&it.by))))
            .with("group", Column::text(each().map(|it| Some(&it.group))))
            .with("jobs", Column::of(each().map(|it| Some(it.jobs as i64))))
            .with("recorded_wait", seconds(each().map(|it| Some(it.other))))
            .with("replayed_wait", seconds(each().map(|it| Some(it.replayed.value))))
            .with("low", seconds(each().map(|it| Some(it.replayed.low))))
            .with("high", seconds(each().map(|it| Some(it.replayed.high))))
            .with("error", Column::text(each().map(|it| Some(format!("{:+.0}%", Self::error(it)? * 100.0)))))
    }

    /// All jobs' figures, with those of each group under `groups`. Waits are in seconds.
    pub fn to_json(&self) -> Value {
        let object = |it: &Contrast| {
            json!({
                "by": it.by, "group": it.group, "jobs": it.jobs, "recorded_wait": it.other,
                "replayed_wait": it.replayed.value, "range": [it.replayed.low, it.replayed.high], "error": Self::error(it),
            })
        };
        let mut all = object(&self.groups[0]);
        all["close"] = self.is_close().into();
        all["groups"] = self.groups[1..].iter().map(object).collect();
        all
    }
}
