//! The queue as HDeepRM's agent sees and sorts it.

use jobtrace_model::{Duration, Resource, Trace, job, power::BANDWIDTH};
use jobtrace_sim::{JobId, steer::Queued};
use rand::{Rng, seq::SliceRandom};

use super::options::JobChoice;

/// What a job asks for: seconds, cores, and the MiB and GB/s of each core.
pub(super) type Demand = [f64; 4];

/// The numbers in an observation: five quantiles of each demand, and the change in length.
pub(super) const SIZE: usize = 21;

/// What the job in a row asks for; the time is 0 if it states none.
pub(super) fn demands(trace: &Trace) -> impl Fn(usize) -> Demand {
    let table = &trace.jobs;
    let (limit, bandwidth) = (table.values(job::TIME_LIMIT), table.column(BANDWIDTH));
    let held = [Resource::Cpus, Resource::Memory].map(|it| (it.unit(), it.held(table)));
    move |row| {
        let [cores, memory] = held.map(|(unit, held)| unit.to_f64(held.get(row).unwrap_or(0)));
        [
            limit.get(row).filter(|it| *it < Duration::UNLIMITED).unwrap_or_default().to_f64(),
            cores,
            if cores > 0.0 { memory / cores } else { 0.0 },
            bandwidth.and_then(|it| it.to_f64(row)).filter(|it| it.is_finite()).unwrap_or(0.0),
        ]
    }
}

/// Interpolates as numpy does; 0 of no values.
pub(super) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let place = share * last as f64;
    let (_, low, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    *low + (above.iter().copied().reduce(f64::min).unwrap_or(*low) - *low) * place.fract()
}

#[derive(Default)]
pub(super) struct Queue {
    /// In the order that the last sort left, with later arrivals behind.
    pub order: Vec<JobId>,
    /// By job, for those that have been in the queue.
    seen: Vec<Option<Demand>>,
    is_listed: Vec<bool>,
    /// The length at the last observation.
    observed: usize,
}

impl Queue {
    pub fn new(jobs: usize) -> Self {
        Self { seen: vec![None; jobs], is_listed: vec![false; jobs], ..Self::default() }
    }

    /// Takes the jobs that wait now, oldest first.
    pub fn update(&mut self, waiting: &[Queued], demand: impl Fn(usize) -> Demand) {
        for job in waiting {
            if !std::mem::replace(&mut self.is_listed[job.job.at()], true) {
                let mut demand = demand(job.row as usize);
                demand[0] = job.stated_estimate.to_f64();
                self.seen[job.job.at()] = Some(demand);
                self.order.push(job.job);
            }
        }
        if self.order.len() > waiting.len() {
            self.order.retain(|job| {
                self.is_listed[job.at()] = waiting.binary_search_by_key(job, |it| it.job).is_ok();
                self.is_listed[job.at()]
            });
        }
    }

    /// Takes out the first jobs, which have started.
    pub fn drop_first(&mut self, count: usize) {
        self.order.drain(..count).for_each(|job| self.is_listed[job.at()] = false);
    }

    /// The seconds that a job asked for, at least one; without end for one that never waited, as a lease does not.
    pub fn asked(&self, job: JobId) -> f64 {
        self.seen[job.at()].map_or(f64::INFINITY, |demand| demand[0].max(1.0))
    }

    pub fn sort(&mut self, choice: JobChoice, random: &mut impl Rng) {
        let seen = |job: &JobId| self.seen[job.at()].unwrap_or_default();
        let mut by = |at: usize| self.order.sort_by(|left, right| seen(left)[at].total_cmp(&seen(right)[at]));
        match choice {
            JobChoice::Shortest => by(0),
            JobChoice::Smallest => by(1),
            JobChoice::LowMem => by(2),
            JobChoice::LowMemBw => by(3),
            JobChoice::First => self.order.sort(),
            JobChoice::Random => self.order.shuffle(random),
        }
    }

    pub fn observe(&mut self, limits: Demand, sensitivity: f64, observation: &mut [f32]) {
        let (count, before) =
            (self.order.len() as f64, std::mem::replace(&mut self.observed, self.order.len()) as f64);
        let (demands, change) = observation.as_chunks_mut::<5>();
        for (at, quantiles) in demands.iter_mut().enumerate() {
            let each = self.order.iter().filter_map(|job| self.seen[job.at()]);
            let mut values: Vec<f64> = each.map(|demand| demand[at]).collect();
            let over_limit =
                |value: f64| if value > 0.0 { (value / limits[at]).min(1.0) as f32 } else { 0.0 };
            *quantiles = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| over_limit(quantile(&mut values, share)));
        }
        change[0] = match (count, before) {
            (0.0, _) => 0.0,
            (_, 0.0) => 1.0,
            _ => (((count - before) / count.min(before) + sensitivity) / (2.0 * sensitivity)).clamp(0.0, 1.0)
                as f32,
        };
    }
}
