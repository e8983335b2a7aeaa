//! Schedules side by side: recorded ones, and replays that share one read of their log.

use std::{str::FromStr, sync::Arc};

use jobtrace_analysis::{Statistics, Summary, SummaryOptions};
use jobtrace_model::{
    Clock, Column, Duration, Error, ErrorKind, Notes, Progress, Resource, Result, Table, Trace, job,
};
use jobtrace_sim::{Policy, Setup, Workload, replay};
use rayon::prelude::*;
use serde_json::Value;

use crate::Groups;

/// A way to come by a schedule.
#[derive(Clone, Debug, PartialEq)]
pub enum Contender {
    /// The log as it happened.
    Recorded,
    /// A replay.
    Policy(Box<Policy>),
    /// Replays that were made elsewhere: one of each trace.
    Replayed(Vec<Trace>),
}

impl FromStr for Contender {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("recorded") {
            Ok(Self::Recorded)
        } else {
            text.parse().map(|policy| Self::Policy(Box::new(policy)))
        }
    }
}

fn has_starts(trace: &Trace) -> bool {
    trace.jobs.values(job::START).known().next().is_some()
}

impl Contender {
    /// The policy of a replay for which the user names none.
    pub fn default_for(trace: &Trace) -> &'static str {
        if trace.platform.as_ref().is_some_and(|platform| platform.runs_slurm()) { "slurm" } else { "easy" }
    }

    /// What is compared when the user names nothing.
    pub fn usual(trace: &Trace) -> Result<Vec<Self>> {
        let has_gpus =
            trace.platform.as_ref().is_some_and(|platform| platform.total(Resource::Gpus) > Some(0));
        let policies = if has_gpus && trace.jobs.values(job::GPUS).known().any(|gpus| gpus.0 > 0) {
            ["fcfs", "sjf", "easy", "easy++", "srtf", "tiresias"]
        } else {
            ["fcfs", "sjf", "easy", "easy-sjbf", "easy++", "conservative"]
        };
        let slurm = Some(Self::default_for(trace)).filter(|name| !policies.contains(name));
        let names = has_starts(trace).then_some("recorded").into_iter().chain(slurm).chain(policies);
        let mut usual = names.map(str::parse).collect::<Result<Vec<Self>>>()?;
        // Conservative backfilling visits the whole queue, and nobody has asked to wait for that.
        if let Some(Self::Policy(slowest)) = usual.last_mut() {
            slowest.patience = Some(20_000_000_000 + 20_000 * trace.len() as u64);
        }
        Ok(usual)
    }

    /// The log's own schedule, if it has one.
    pub fn recorded(trace: &Trace) -> Result<Trace> {
        if has_starts(trace) || trace.is_empty() {
            return Ok(trace.clone());
        }
        Err(Error::input("the log has no start times, so it has no recorded schedule")
            .hint("name a policy to replay it under, such as --policy easy"))
    }
}

/// One schedule of a comparison.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The name of its trace.
    pub trace: String,
    /// Its figures.
    pub summary: Summary,
    /// The figures of its groups of jobs, if those are asked for.
    pub groups: Option<Groups>,
    /// The schedule itself, if those are kept.
    pub schedule: Option<Trace>,
}

/// Schedules side by side.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// By trace, and then by policy.
    pub entries: Vec<Entry>,
    /// The notes of them all, and those on the comparison itself.
    pub notes: Notes,
}

/// How a comparison is made.
#[derive(Clone, Debug, Default)]
pub struct Comparing {
    /// How statistics are taken.
    pub statistics: SummaryOptions,
    /// The columns by which jobs are grouped, if any.
    pub by: Vec<String>,
    /// Whether entries keep their schedules.
    pub keep: bool,
    /// Fixes all randomness.
    pub seed: u64,
    /// Counts the jobs of all replays.
    pub progress: Progress,
}

impl Comparing {
    /// Makes each schedule of each named trace, on all threads.
    pub fn run(&self, traces: &[(String, Trace)], contenders: &[Contender]) -> Result<Comparison> {
        let replays = contenders.iter().filter(|it| matches!(it, Contender::Policy(_))).count();
        let prepare = |(name, trace): &(String, Trace)| {
            (replays > 0)
                .then(|| Workload::new(trace).map(Arc::new).map_err(|it| it.in_file(name)))
                .transpose()
        };
        let workloads = traces.iter().map(prepare).collect::<Result<Vec<_>>>()?;
        let jobs: usize = workloads.iter().flatten().map(|workload| workload.jobs.len()).sum();
        self.progress.begin("replaying", Some((jobs * replays) as u64));
        let entry = |at: usize| {
            let ((name, trace), workload) =
                (&traces[at / contenders.len()], &workloads[at / contenders.len()]);
            let schedule = match (&contenders[at % contenders.len()], workload) {
                (Contender::Policy(policy), Some(workload)) => {
                    let (policy, progress) = ((**policy).clone(), self.progress.clone());
                    replay(workload, &Setup { policy, seed: self.seed, allocations: self.keep, progress })
                }
                (Contender::Replayed(each), _) => each
                    .get(at / contenders.len())
                    .cloned()
                    .ok_or_else(|| Error::usage("it was not replayed")),
                _ => Contender::recorded(trace),
            };
            let schedule = schedule.map_err(|error| error.in_file(name))?;
            let summary = Summary::of(&schedule, &self.statistics);
            let groups = (!self.by.is_empty()).then(|| Groups::of(&schedule, &self.by, &self.statistics));
            let groups = groups.transpose().map_err(|error| error.in_file(name))?;
            Ok(Entry { trace: name.clone(), summary, groups, schedule: self.keep.then_some(schedule) })
        };
        // Threads take one schedule at a time, from the last, since the usual list ends with the slowest.
        let count = traces.len() * contenders.len();
        let mut entries: Vec<(usize, Result<Entry>)> =
            (0..count).rev().par_bridge().map(|at| (at, entry(at))).collect();
        entries.sort_by_key(|(at, _)| *at);
        let mut notes = Notes::default();
        entries.retain(|(at, entry)| match (&contenders[at % contenders.len()], entry) {
            (Contender::Policy(policy), Err(error))
                if policy.patience.is_some() && error.kind() == ErrorKind::Usage =>
            {
                let name = &policy.name;
                notes.add(format!(
                    "{name} is left out ({error}); ask for it with --policy {name}, or {name}:depth=100"
                ));
                false
            }
            _ => true,
        });
        let mut entries = entries.into_iter().map(|(_, entry)| entry).collect::<Result<Vec<_>>>()?;

        let mut replayed: Vec<&mut Entry> =
            entries.iter_mut().filter(|it| it.summary.policy().1.is_some()).collect();
        if replayed.iter().all(|entry| entry.summary.wait.is_some_and(|wait| wait.max == 0.0)) {
            let note = "no job ever waits, so all policies are alike; raise the load to tell them apart, as with --load 0.9";
            replayed.iter_mut().for_each(|entry| entry.summary.notes.add(note));
        }
        for entry in &entries {
            let prefix = if traces.len() > 1 { format!("{}: ", entry.trace) } else { String::new() };
            entry.summary.notes.iter().for_each(|note| notes.add(format!("{prefix}{note}")));
        }
        Ok(Comparison { entries, notes })
    }
}

impl Comparison {
    pub(crate) fn has_several_traces(&self) -> bool {
        self.entries.iter().any(|entry| entry.trace != self.entries[0].trace)
    }

    /// What tells each entry from the others: its trace, its policy or both.
    pub fn labels(&self) -> Vec<String> {
        let policy = |entry: &Entry| entry.summary.policy().0.to_owned();
        let several_policies = self.entries.iter().any(|entry| policy(entry) != policy(&self.entries[0]));
        let label = |entry: &Entry| match (self.has_several_traces(), several_policies) {
            (true, true) => format!("{} {}", entry.trace, policy(entry)),
            (true, false) => entry.trace.clone(),
            (false, _) => policy(entry),
        };
        self.entries.iter().map(label).collect()
    }

    /// A row for each entry.
    pub fn to_table(&self) -> Table {
        let summaries = || self.entries.iter().map(|entry| &entry.summary);
        let count = |count: fn(&Summary) -> usize| Column::of(summaries().map(|it| Some(count(it) as i64)));
        let seconds = |sample: fn(&Summary) -> Option<Statistics>, pick: fn(Statistics) -> f64| {
            Column::of(summaries().map(|it| Some(Duration((pick(sample(it)?) * 1e6).round() as i64))))
        };
        let mut table = Table::new(self.entries.len(), Clock::default());
        if self.has_several_traces() {
            table.set("trace", Column::text(self.entries.iter().map(|entry| Some(&entry.trace))));
        }
        table = table
            .with("policy", Column::text(summaries().map(|it| Some(it.policy().0))))
            .with("estimate", Column::text(summaries().map(|it| it.policy().1)))
            .with("started", count(|it| it.started))
            .with("rejected", count(|it| it.rejected))
            .with("skipped", count(|it| it.skipped))
            .with("mean_wait", seconds(|it| it.wait, |it| it.mean))
            .with("p95_wait", seconds(|it| it.wait, |it| it.p95))
            .with("max_wait", seconds(|it| it.wait, |it| it.max))
            .with("mean_turnaround", seconds(|it| it.turnaround, |it| it.mean))
            .with(
                "mean_bounded_slowdown",
                Column::floats(summaries().map(|it| Some(it.bounded_slowdown?.mean))),
            );
        for (name, resource) in [("cpu_utilization", Resource::Cpus), ("gpu_utilization", Resource::Gpus)] {
            let share = |summary: &Summary| {
                Some(summary.load.as_ref()?.utilization.iter().find(|it| it.0 == resource)?.1)
            };
            if summaries().any(|summary| share(summary).is_some()) {
                table.set(name, Column::floats(summaries().map(share)));
            }
        }
        let energy = [
            ("kwh", Column::floats(summaries().map(|it| Some(it.energy?.kwh())))),
            ("edp", Column::floats(summaries().map(|it| Some(it.energy?.delay_product())))),
            ("saved_kwh", Column::floats(summaries().map(|it| it.sleep?.saved_kwh))),
            ("wake_ups", Column::of(summaries().map(|it| Some(it.sleep?.wake_ups as i64)))),
            ("added_wait", Column::of(summaries().map(|it| it.sleep?.added_wait))),
        ];
        let known =
            energy.into_iter().filter(|(_, column)| (0..column.len()).any(|row| column.is_known(row)));
        known.fold(table, |table, (name, column)| table.with(name, column))
    }

    /// A list of the summaries, each with the name of its trace.
    pub fn to_json(&self) -> Value {
        let object = |entry: &Entry| {
            let mut summary = entry.summary.to_json();
            summary["trace"] = entry.trace.as_str().into();
            if let Some(groups) = &entry.groups {
                summary["groups"] = groups.to_json();
            }
            summary
        };
        self.entries.iter().map(object).collect()
    }
}
