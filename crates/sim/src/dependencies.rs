//! Jobs that wait for others. One with a think time is submitted that long after the last of those ends,
//! whenever the log has it; any other becomes eligible then, or on its own submission if that is later.

use std::{cmp::Reverse, collections::BinaryHeap};

use jobtrace_model::{Duration, Error, JobIndex, Result, Time, Trace, job};
use rustc_hash::FxHashMap;

use crate::{JobId, Workload};

/// The domain of a timer that releases jobs.
pub(crate) const RELEASE: u32 = u32::MAX;

type Timers = BinaryHeap<Reverse<(Time, u32)>>;

#[derive(Debug)]
pub(crate) struct Dependencies {
    /// Each job with one that waits for it, in order.
    edges: Vec<(JobId, JobId)>,
    /// For each job, how many of those that it waits for have yet to end.
    unmet: Vec<u32>,
    /// When each job arrives, as far as is known.
    arrivals: Vec<Time>,
    think_times: Vec<Option<Duration>>,
    is_held: Vec<bool>,
    releases: BinaryHeap<Reverse<(Time, JobId)>>,
    /// The ids named that are of no job in the replay.
    unknown: usize,
}

impl Dependencies {
    pub fn new(workload: &Workload) -> Result<Self> {
        let (table, jobs) = (&workload.trace.jobs, &workload.jobs);
        let (ids, lists, think_time) =
            (table.text(job::ID), table.text(job::DEPENDS_ON), table.values(job::THINK_TIME));
        let mut by_id: FxHashMap<&str, Vec<JobId>> = FxHashMap::default();
        for (id, job) in (0..).zip(jobs).filter(|_| !lists.is_empty()) {
            by_id.entry(ids.get(job.row as usize).unwrap_or_default()).or_default().push(JobId(id));
        }
        let (mut edges, mut unmet, mut unknown) = (Vec::new(), vec![0; jobs.len()], 0);
        for (id, job) in (0..).map(JobId).zip(jobs) {
            let words = lists.get(job.row as usize).unwrap_or_default().split([' ', ',', ':', ';']);
            for word in words.filter(|word| !word.is_empty() && !word.starts_with("after")) {
                // Where an id is used again, it means the last such job before this one.
                let meant = by_id
                    .get(word)
                    .map(|all| all[all.partition_point(|other| *other < id).saturating_sub(1)]);
                match meant.filter(|other| *other != id) {
                    Some(other) => {
                        edges.push((other, id));
                        unmet[id.at()] += 1;
                    }
                    None => unknown += 1,
                }
            }
        }
        edges.sort_unstable();
        let think_times = jobs
            .iter()
            .zip(&unmet)
            .map(|(job, unmet)| think_time.get(job.row as usize).filter(|_| *unmet > 0));
        let all = Self {
            think_times: think_times.collect(),
            arrivals: jobs.iter().map(|job| job.arrival).collect(),
            is_held: vec![false; jobs.len()],
            releases: BinaryHeap::new(),
            edges,
            unmet,
            unknown,
        };
        all.in_order(workload).map(|_| all)
    }

    fn waiting_for(&self, job: JobId) -> std::ops::Range<usize> {
        self.edges.partition_point(|edge| edge.0 < job)..self.edges.partition_point(|edge| edge.0 <= job)
    }

    /// The jobs, each after those that it waits for.
    fn in_order(&self, workload: &Workload) -> Result<Vec<JobId>> {
        let mut unmet = self.unmet.clone();
        let mut order: Vec<JobId> =
            (0..unmet.len() as u32).map(JobId).filter(|job| unmet[job.at()] == 0).collect();
        let mut next = 0;
        while let Some(&job) = order.get(next) {
            for (_, waiter) in &self.edges[self.waiting_for(job)] {
                unmet[waiter.at()] -= 1;
                order.extend((unmet[waiter.at()] == 0).then_some(waiter));
            }
            next += 1;
        }
        let Some(stuck) = unmet.iter().position(|unmet| *unmet > 0) else { return Ok(order) };
        let name = workload.trace.describe(JobIndex(workload.jobs[stuck].row));
        Err(Error::input(format!("{name} waits for jobs that wait for each other"))
            .in_column(job::DEPENDS_ON.name)
            .hint("break the circle, or leave out dependencies=true"))
    }

    /// The same workload with each job that has a think time known of as soon as those that it waits for
    /// are, since it may come sooner than it did in the log. `None` if no job has one.
    pub fn foreseen(workload: &Workload) -> Result<Option<Workload>> {
        let mut all = Self::new(workload)?;
        let thinks = |job: &JobId| all.think_times[job.at()].is_some();
        let moved: Vec<JobId> = (0..workload.jobs.len() as u32).map(JobId).filter(thinks).collect();
        if moved.is_empty() {
            return Ok(None);
        }
        moved.iter().for_each(|job| all.arrivals[job.at()] = Time(i64::MIN));
        for job in all.in_order(workload)? {
            for (_, waiter) in
                all.edges[all.waiting_for(job)].iter().filter(|edge| all.think_times[edge.1.at()].is_some())
            {
                all.arrivals[waiter.at()] = all.arrivals[waiter.at()].max(all.arrivals[job.at()]);
            }
        }
        let (mut trace, row) = (workload.trace.clone(), |job: &JobId| workload.job(*job).row as usize);
        trace.jobs.edit(job::SUBMIT, moved.iter().map(|job| (row(job), Some(all.arrivals[job.at()]))));
        trace.jobs.edit(job::ELIGIBLE, moved.iter().map(|job| (row(job), None)));
        Workload::new(&trace).map(Some)
    }

    /// When a job arrived.
    pub fn arrival(&self, job: JobId) -> Time {
        self.arrivals[job.at()]
    }

    /// Whether a job that the log brings at `now` must wait.
    pub fn holds(&mut self, job: JobId, now: Time, timers: &mut Timers) -> bool {
        self.is_held[job.at()] = self.unmet[job.at()] > 0 || self.arrival(job) > now;
        self.schedule(job, timers);
        self.is_held[job.at()]
    }

    /// Sets a timer for a job that is held, if it is known until when.
    fn schedule(&mut self, job: JobId, timers: &mut Timers) {
        if self.is_held[job.at()] && self.unmet[job.at()] == 0 {
            self.releases.push(Reverse((self.arrival(job), job)));
            timers.push(Reverse((self.arrival(job), RELEASE)));
        }
    }

    /// Notes that a job has ended or been refused, and sets a timer for each job that this frees.
    pub fn settle(&mut self, job: JobId, now: Time, timers: &mut Timers) {
        for at in self.waiting_for(job) {
            let waiter = self.edges[at].1;
            self.unmet[waiter.at()] -= 1;
            let ready = now + self.think_times[waiter.at()].unwrap_or_default();
            self.arrivals[waiter.at()] = self.arrival(waiter).max(ready);
            self.schedule(waiter, timers);
        }
    }

    /// A held job whose time has come.
    pub fn release(&mut self, now: Time) -> Option<JobId> {
        self.releases.peek().filter(|it| it.0.0 <= now)?;
        self.releases.pop().map(|Reverse((_, job))| job)
    }

    /// Gives the jobs of a finished `schedule` the times at which they arrived.
    pub fn complete(&self, schedule: &mut Trace, workload: &Workload) {
        let late = || {
            workload
                .jobs
                .iter()
                .zip(&self.arrivals)
                .zip(&self.think_times)
                .filter(|((job, time), _)| **time > job.arrival)
        };
        for (key, thinks) in [(job::SUBMIT, true), (job::ELIGIBLE, false)] {
            let moved = late().filter(|(_, think_time)| think_time.is_some() == thinks);
            schedule.jobs.edit(key, moved.map(|((job, time), _)| (job.row as usize, Some(*time))));
        }
        schedule.notes.count(
            self.unknown,
            "id",
            "in depends_on named no other job of the replay, and held nothing back",
        );
        if self.edges.is_empty() {
            schedule.notes.add("no job depends on another, so dependencies=true had no effect");
        }
    }
}
