//! The order of the queue: a score for each job, lowest first, with ties by arrival.

use std::{str::FromStr, sync::Arc};

use jobtrace_expr::Formula;
use jobtrace_model::{Duration, Error, Resource, Result, Time, job};
use libm::{log2, log10, sqrt};
use rand::RngExt;

use crate::{JobId, Policy, Site, Workload, cluster::Cluster, policy::choices, queue::Waiting};

choices! {
    /// An order of the queue.
    Order, "order" {
        Arrival = "arrival", "First come, first served";
        Shortest = "shortest", "The least estimated time left";
        Requested = "requested", "The shortest time limit as it was asked for, even if the job outran it";
        Longest = "longest", "The longest estimate";
        Smallest = "smallest", "The fewest GPUs, or CPUs";
        Largest = "largest", "The most GPUs, or CPUs";
        Area = "area", "The least estimate times size";
        Wfp3 = "wfp3", "-(wait / estimate)^3 * size";
        Unicep = "unicep", "-wait / (log2(size) * estimate)";
        F1 = "f1", "log10(estimate) * size + 870 * log10(submit)";
        F2 = "f2", "sqrt(estimate) * size + 25600 * log10(submit)";
        F3 = "f3", "estimate * size + 6860000 * log10(submit)";
        F4 = "f4", "estimate * sqrt(size) + 530000 * log10(submit)";
        RoundRobin = "round-robin", "Users take turns";
        Priority = "priority", "The highest `priority` column";
        Attained = "attained", "The least size times time run so far, in the steps that `threshold` and `levels` set";
        LowMem = "low-mem", "The least memory for each CPU";
        LowMemBw = "low-mem-bw", "The least `memory_bandwidth` for each CPU";
        Random = "random", "Any, by --seed";
        Formula = "FORMULA", "The lowest value of a formula in wait, estimate, size, cpus, gpus, memory_mib, submit and priority";
    }
}

/// An order, with its formula if it is the user's own.
#[derive(Clone, Debug)]
pub struct Score {
    /// Which order it is.
    pub order: Order,
    formula: Option<(String, Formula)>,
}

const VARIABLES: [&str; 8] = ["wait", "estimate", "size", "cpus", "gpus", "memory_mib", "submit", "priority"];

impl Score {
    fn uses(&self, variable: &str) -> bool {
        self.formula.as_ref().is_some_and(|(_, formula)| formula.names().iter().any(|name| name == variable))
    }

    /// Whether the order of two waiting jobs can change as time passes.
    pub fn changes(&self) -> bool {
        matches!(self.order, Order::Wfp3 | Order::Unicep) || self.uses("wait")
    }

    /// Whether it looks at estimates.
    pub fn uses_estimates(&self) -> bool {
        use Order::*;
        !matches!(
            self.order,
            Arrival
                | Smallest
                | Largest
                | RoundRobin
                | Priority
                | Attained
                | LowMem
                | LowMemBw
                | Random
                | Formula
        ) || self.uses("estimate")
    }
}

impl From<Order> for Score {
    fn from(order: Order) -> Self {
        Self { order, formula: None }
    }
}

impl PartialEq for Score {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|score| score.formula.as_ref().map(|(text, _)| text));
        self.order == other.order && ours == theirs
    }
}

impl PartialEq<Order> for Score {
    #[inline]
    fn eq(&self, order: &Order) -> bool {
        self.order == *order
    }
}

/// The name of an order, or a formula.
impl FromStr for Score {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_word = text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        match text.parse::<Order>() {
            Ok(order) if order != Order::Formula => Ok(order.into()),
            Err(error) if is_word && !VARIABLES.contains(&text) => Err(error),
            _ => Ok(Self {
                order: Order::Formula,
                formula: Some((text.to_owned(), Formula::over(text, &VARIABLES)?)),
            }),
        }
    }
}

/// Whole numbers in the order of the floats. A score that is no number comes last.
#[inline]
fn ordered(score: f64) -> i64 {
    let bits = if score.is_nan() { f64::INFINITY } else { score + 0.0 }.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// An order at work in one domain.
#[derive(Clone, Debug)]
pub(crate) struct Ranker {
    pub order: Score,
    /// For each job, its user or its priority, as the order needs.
    cells: Arc<[i64]>,
    first_arrival: Time,
    /// The turn that each user's next job gets at the earliest, that anyone's does, and the last given.
    turns: Vec<i64>,
    round: i64,
    last_turn: i64,
}

impl Ranker {
    pub fn new(order: &Score, workload: &Workload) -> Result<Self> {
        let (mut cells, mut turns) = (Vec::new(), Vec::new());
        if *order == Order::RoundRobin {
            let (users, count) = workload.codes(job::USER.name);
            (cells, turns) = (users.into_iter().map(i64::from).collect(), vec![0; count]);
        } else if *order == Order::Priority || order.uses("priority") {
            let priority = workload.trace.jobs.values(job::PRIORITY);
            if priority.is_empty() && !workload.jobs.is_empty() {
                return Err(Error::input("the order is by priority, and the log has none")
                    .hint("name its column with --map priority=COLUMN"));
            }
            cells = workload.jobs.iter().map(|job| priority.get(job.row as usize).unwrap_or(0)).collect();
        } else if *order == Order::LowMem {
            let (memory, cpus) =
                (workload.trace.jobs.values(job::MEMORY), workload.trace.jobs.values(job::CPUS));
            let each = |row| Some(memory.get(row)?.0 as f64 / cpus.get(row)?.to_f64());
            cells = workload.jobs.iter().map(|job| ordered(each(job.row as usize).unwrap_or(0.0))).collect();
        } else if *order == Order::LowMemBw {
            cells = crate::hardware::bandwidths(workload).to_vec();
            cells.resize(workload.jobs.len(), 0);
        }
        let first_arrival = workload.jobs.first().map_or(Time::ZERO, |job| job.arrival);
        Ok(Self { order: order.clone(), cells: cells.into(), first_arrival, turns, round: 0, last_turn: 0 })
    }

    /// The score of a job that joins the queue, whose `first` job is given on request.
    #[inline(always)]
    pub fn score<C: Cluster>(
        &mut self,
        job: JobId,
        site: &Site<C>,
        first: impl FnOnce() -> Option<Waiting>,
    ) -> i64 {
        // Ties go by arrival already, so the commonest order costs no call.
        let is_tie = self.order == Order::Arrival && !site.policy.dependencies;
        if is_tie { 0 } else { self.work_out(job, site, first) }
    }

    #[inline(never)]
    fn work_out<C: Cluster>(
        &mut self,
        job: JobId,
        site: &Site<C>,
        first: impl FnOnce() -> Option<Waiting>,
    ) -> i64 {
        match self.order.order {
            Order::Arrival => site.arrival(job).0,
            Order::LowMem | Order::LowMemBw => self.cells[job.at()],
            Order::Random => crate::draws(site.shared.seed.rotate_left(32) ^ 1, job).random::<u32>().into(),
            Order::Shortest => site.estimate(job).0,
            Order::Priority => -self.cells[job.at()],
            Order::Attained => level(site.policy, site.need_of(job).size, site.attained(job)).0,
            Order::RoundRobin => {
                // A user who was away joins the round that is being served, and has no turns saved up.
                self.round = self.round.max(first().map_or(self.last_turn + 1, |first| first.score - 1));
                let next = &mut self.turns[self.cells[job.at()] as usize];
                let turn = self.round.max(*next);
                (*next, self.last_turn) = (turn + 1, self.last_turn.max(turn));
                turn
            }
            _ => self.by_formula(job, site.ledger().carried(job).expected, site),
        }
    }

    /// The score of `job` at this instant, under an order that is a formula.
    #[inline]
    pub fn by_formula<C: Cluster>(&self, job: JobId, estimate: Duration, site: &Site<C>) -> i64 {
        let arrival = site.arrival(job);
        let (r, n, w) = (estimate.to_f64(), site.need_of(job).size, (site.now - arrival).to_f64());
        // As in RLScheduler, a logarithm takes 0.1 for 0, and UNICEP adds 1e-15 to the size and the wait.
        let log = |value: f64| log10(value.max(0.1));
        let age = || log((arrival - self.first_arrival).to_f64());
        ordered(match self.order.order {
            Order::Requested => match site.workload.job(job).limit {
                Duration::UNLIMITED => r,
                limit => limit.to_f64(),
            },
            Order::Longest => -r,
            Order::Smallest => n,
            Order::Largest => -n,
            Order::Area => estimate.0 as f64 * n,
            Order::Wfp3 => -(w / r) * (w / r) * (w / r) * n,
            Order::Unicep => -(w + 1e-15) / (log2(n.max(1.0) + 1e-15) * r),
            Order::F1 => log(r) * n + 870.0 * age(),
            Order::F2 => sqrt(r) * n + 25_600.0 * age(),
            Order::F3 => r * n + 6_860_000.0 * age(),
            Order::F4 => r * sqrt(n) + 530_000.0 * age(),
            _ => self.order.formula.as_ref().map_or(0.0, |(_, formula)| {
                let total = site.need_of(job).total;
                let [cpus, gpus, memory] = Resource::ALL.map(|it| it.unit().to_f64(total[it as usize]));
                let (submit, priority) = ((arrival - self.first_arrival).to_f64(), self.cells.get(job.at()));
                formula.value(&[w, r, n, cpus, gpus, memory, submit, priority.map_or(0.0, |it| *it as f64)])
            }),
        })
    }
}

/// The level of a job of `size` that has run for `attained`, and the time run at which it drops to
/// the next. Each level takes twice the service of the one before.
pub(crate) fn level(policy: &Policy, size: f64, attained: Duration) -> (i64, Duration) {
    let bound =
        |level: u32| Duration(libm::ceil(libm::ldexp(policy.threshold.0 as f64, level as i32) / size) as i64);
    let level = (0..policy.levels - 1).find(|level| attained < bound(*level));
    level.map_or((i64::from(policy.levels - 1), Duration::UNLIMITED), |level| (level.into(), bound(level)))
}
