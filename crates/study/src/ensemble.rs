//! Several replays of one scenario that differ only by small shifts in timing. How far they differ is
//! how far a result can be trusted.

use std::{ops::Range, sync::Arc};

use jobtrace_analysis::{Grouping, Summary, SummaryOptions};
use jobtrace_model::{Duration, Error, Progress, Result, Time, Trace, derived::Timings, job};
use jobtrace_sim::{
    Policy, Setup, Workload, replay,
    slurm::{self, STARTED_BY},
};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde_json::Value;

use crate::Trust;

/// How scenarios are replayed.
#[derive(Clone, Debug)]
pub struct Replaying {
    /// The policy.
    pub policy: Policy,
    /// How statistics are taken.
    pub statistics: SummaryOptions,
    /// The replays of each scenario; if `None`, the more the smaller the log.
    pub repeats: Option<u32>,
    /// The seed of the first; the others have those that follow.
    pub seed: u64,
    /// Counts the jobs of all replays.
    pub progress: Progress,
}

/// A figure, and its lowest and highest value in any replay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ranged {
    /// The figure.
    pub value: f64,
    /// The lowest.
    pub low: f64,
    /// The highest.
    pub high: f64,
}

impl Ranged {
    /// Whether `other` differs from it by no more than shifts in timing do.
    pub fn covers(&self, other: f64) -> bool {
        (self.low - 1e-6..=self.high + 1e-6).contains(&other)
    }
}

/// The replays of one scenario.
#[derive(Clone, Debug)]
pub struct Ensemble {
    /// The first one's schedule.
    pub schedule: Trace,
    /// The summary of each.
    pub summaries: Vec<Summary>,
    /// In each, the seconds that each job of the window waited; NaN if the policy did not start it.
    waits: Vec<Vec<f64>>,
    /// The replays that figures are the mean of. Slurm's timers have no phase that is truer than
    /// another, so there it is all of them; under other policies it is the first, which has no shifts.
    central: Range<usize>,
}

impl Replaying {
    /// The replays of each scenario of a log of so many jobs.
    pub fn repeats_for(&self, jobs: usize) -> usize {
        self.repeats.map_or((300_000 / jobs.max(1)).clamp(3, 32), |repeats| repeats.max(1) as usize)
    }

    /// Settles in `trace`, and in the policy, what must be the same in every scenario made from it.
    pub(crate) fn settled(&self, trace: &Trace) -> Result<(Self, Trace)> {
        let (mut replaying, mut trace) = (self.clone(), trace.clone());
        if let (Some(options), Some(_)) = (&mut replaying.policy.slurm, &trace.platform) {
            options.begin = slurm::mid_flight(&trace).filter(|_| options.warm_start);
            options.warm_start = options.begin.is_some();
            slurm::without_lost_work(&mut trace);
            // Otherwise they would stand over the changes too.
            for (key, value) in options.overrides.drain(..) {
                trace.platform.get_or_insert_default().configure(&key, &value).map_err(Error::into_usage)?;
            }
        }
        Ok((replaying, trace))
    }

    /// One replay.
    pub(crate) fn once(&self, workload: &Arc<Workload>, seed: u64, allocations: bool) -> Result<Trace> {
        let mut groups = workload.platform.groups.iter();
        let allocations = allocations || groups.any(|group| group.hardware != Default::default());
        replay(
            workload,
            &Setup { policy: self.policy.clone(), seed, allocations, progress: self.progress.clone() },
        )
    }

    /// Replays a settled scenario so many times. `allocations` says whether the first schedule is to have those.
    pub(crate) fn ensemble(&self, trace: &Trace, repeats: usize, allocations: bool) -> Result<Ensemble> {
        let (workload, slurm) = (Arc::new(Workload::new(trace)?), self.policy.slurm.as_ref());
        let shifts = Shifts::of(trace, &workload, slurm);
        let counts = self.statistics.counts(&trace.submitted());
        let one = |at: usize| {
            let seed = self.seed.wrapping_add(at as u64);
            let workload = match shifts.as_ref().filter(|_| at > 0) {
                Some(shifts) => Arc::new(Workload::new(&shifts.apply(trace, seed))?),
                None => workload.clone(),
            };
            let schedule = self.once(&workload, seed, allocations && at == 0)?;
            let (summary, waits) = (Summary::of(&schedule, &self.statistics), waits(&schedule, &counts));
            Ok((summary, (waits, (at == 0).then_some(schedule))))
        };
        let (summaries, (waits, schedules)): (_, (_, Vec<_>)) =
            (0..repeats).into_par_iter().map(one).collect::<Result<_>>()?;
        let schedule = schedules.into_iter().flatten().next().expect("there is a first replay");
        Ok(Ensemble { schedule, summaries, waits, central: 0..if slurm.is_some() { repeats } else { 1 } })
    }

    /// How closely replays of a log, with nothing changed, reproduce its recorded waits.
    pub fn trust(&self, log: &Trace) -> Result<Option<Trust>> {
        let (replaying, trace) = self.settled(log)?;
        let repeats = self.repeats_for(log.len());
        self.progress.begin("replaying", Some((log.len() * repeats) as u64));
        Trust::of(log, &replaying.ensemble(&trace, repeats, false)?)
    }
}

/// The seconds that each job of the window waited. NaN if it has no wait, started before a replay
/// began, or is not one that `counts`.
pub(crate) fn waits(schedule: &Trace, counts: &[bool]) -> Vec<f64> {
    let schedule = schedule.submitted();
    let (timings, starters) = (Timings::of(&schedule), schedule.jobs.text(STARTED_BY));
    let wait = |row: usize| timings.wait(row).filter(|_| counts[row] && starters.get(row) != Some("log"));
    (0..schedule.len()).map(|row| wait(row).map_or(f64::NAN, Duration::to_f64)).collect()
}

/// Moves arrivals a little, either way. Jobs that were submitted together stay together.
struct Shifts {
    /// A shift is a whole number of steps, up to `most`.
    step: Duration,
    most: i64,
    /// Only the jobs submitted in this time move, so that none leaves the window or the replay.
    moving: Range<Time>,
}

impl Shifts {
    /// The longest shift is a fortieth of the median run time, but no more than this.
    const LONGEST: Duration = Duration::seconds(300);

    /// `None` if that is less than a step. Slurm's are seconds, and its timers shift finer than that.
    fn of(trace: &Trace, workload: &Workload, slurm: Option<&slurm::Options>) -> Option<Self> {
        let mut runtimes: Vec<Duration> = trace.jobs.values(job::RUNTIME).known().collect();
        let (first, middle) = (workload.jobs.first()?.arrival, runtimes.len().checked_sub(1)? / 2);
        let longest = Duration(runtimes.select_nth_unstable(middle).1.0 / 40).min(Self::LONGEST);
        let step = if slurm.is_some() { Duration::SECOND } else { Duration(1) };
        let from = slurm.and_then(|it| it.begin).max(trace.window.since).map_or(first, |it| it.max(first));
        let until = trace.window.until.map_or(Time::NEVER, |until| until - longest);
        (longest >= step).then(|| Self {
            step,
            most: longest.0 / step.0,
            moving: from + longest + step..until,
        })
    }

    fn apply(&self, trace: &Trace, seed: u64) -> Trace {
        let (submit, mut shifted) = (trace.jobs.values(job::SUBMIT), trace.clone());
        let stream = rand_pcg::Pcg64Mcg::seed_from_u64(seed).random::<u64>();
        let shift = |time: Time| {
            let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(stream ^ time.0 as u64);
            Duration(random.random_range(-self.most..=self.most) * self.step.0)
        };
        let of_row =
            |row| submit.get(row).filter(|time| self.moving.contains(time)).map_or(Duration::ZERO, shift);
        let shifts: Vec<Duration> = (0..trace.len()).map(of_row).collect();
        shifted.jobs.move_rows(|row, time| time + shifts[row]);
        shifted
    }
}

impl Ensemble {
    /// A single schedule, as if it were all the replays.
    pub(crate) fn of_one(schedule: &Trace, statistics: &SummaryOptions) -> Self {
        let waits = vec![waits(schedule, &statistics.counts(&schedule.submitted()))];
        Self { waits, schedule: schedule.clone(), summaries: Vec::new(), central: 0..1 }
    }

    /// The number of replays.
    pub fn repeats(&self) -> usize {
        self.waits.len()
    }

    fn ranged(&self, value: impl Fn(usize) -> Option<f64>) -> Option<Ranged> {
        let values = (0..self.repeats()).map(value).collect::<Option<Vec<f64>>>()?;
        Some(Ranged {
            value: values[self.central.clone()].iter().sum::<f64>() / self.central.len() as f64,
            low: values.iter().copied().fold(f64::INFINITY, f64::min),
            high: values.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        })
    }

    /// A figure of the summaries.
    pub fn figure(&self, of: impl Fn(&Summary) -> Option<f64>) -> Option<Ranged> {
        self.ranged(|at| of(self.summaries.get(at)?))
    }

    /// The mean wait in seconds of the jobs that the policy started.
    pub fn mean_wait(&self) -> Option<Ranged> {
        self.ranged(|at| {
            let waits = || self.waits[at].iter().filter(|wait| !wait.is_nan());
            waits().next().map(|_| waits().sum::<f64>() / waits().count() as f64)
        })
    }

    /// Whether the policy started the job in this row of the window.
    pub(crate) fn started(&self, row: usize) -> bool {
        self.waits[0].get(row).is_some_and(|wait| !wait.is_nan())
    }

    /// For each group, the mean wait of the jobs that `counts`.
    pub(crate) fn by(&self, grouping: &Grouping, counts: &[bool]) -> Vec<Option<Ranged>> {
        let means: Vec<_> = self.waits.iter().map(|waits| group_means(waits, grouping, counts)).collect();
        (0..grouping.len()).map(|group| self.ranged(|at| means[at][group].1)).collect()
    }

    /// The summary as `--json` prints it, with the mean of each figure.
    pub fn to_json(&self) -> Value {
        mean(&self.summaries[self.central.clone()].iter().map(Summary::to_json).collect::<Vec<_>>())
    }
}

/// For each group, the jobs that `counts` and their mean wait.
pub(crate) fn group_means(waits: &[f64], grouping: &Grouping, counts: &[bool]) -> Vec<(usize, Option<f64>)> {
    let mut sums = vec![(0, 0.0); grouping.len()];
    for (row, wait) in waits.iter().enumerate().filter(|(row, wait)| counts[*row] && !wait.is_nan()) {
        let (jobs, sum) = &mut sums[grouping.group(row)];
        (*jobs, *sum) = (*jobs + 1, *sum + wait);
    }
    sums.into_iter().map(|(jobs, sum)| (jobs, (jobs > 0).then(|| sum / jobs as f64))).collect()
}

/// The first of `values`, with each number that differs among them replaced by its mean.
fn mean(values: &[Value]) -> Value {
    match &values[0] {
        Value::Object(first) => {
            let field = |key: &String| {
                (key.clone(), mean(&values.iter().map(|it| it[key].clone()).collect::<Vec<_>>()))
            };
            first.keys().map(field).collect()
        }
        first => {
            let sum = values
                .iter()
                .map(Value::as_f64)
                .sum::<Option<f64>>()
                .filter(|_| values.iter().any(|it| it != first));
            sum.map_or_else(|| first.clone(), |sum| (sum / values.len() as f64).into())
        }
    }
}
