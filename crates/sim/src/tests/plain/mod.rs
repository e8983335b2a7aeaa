//! A replay by the book: no index, no cache, and everything worked out again at every step.

mod machine;
mod passes;

use std::collections::BTreeMap;

use jobtrace_model::{Duration, Milli, Part, Platform, Request, Requests, Time};

use super::scene::Scene;
use crate::{
    Order, Policy, Score,
    estimate::{Estimate, Method},
    policy::{Cost, Eviction, Overrun, Scope},
};
use machine::{Hold, Place};

const SECOND: i64 = 1_000_000;

#[derive(Clone, Debug)]
struct Job {
    submit: i64,
    runtime: i64,
    limit: Option<i64>,
    request: Request,
    parts: Vec<Part>,
    distinct_nodes: bool,
    size: f64,
    user: &'static str,
    line: &'static str,
    priority: i64,
    estimate: i64,
    done: i64,
    debt: i64,
    attained: i64,
    /// Its turns in the two orders.
    turns: [i64; 2],
    runs: Vec<(i64, i64)>,
}

struct Plain<'a> {
    policy: &'a Policy,
    platform: &'a Platform,
    now: i64,
    jobs: Vec<Job>,
    waiting: Vec<usize>,
    unseen: Vec<usize>,
    /// Each lasts until its promised end.
    running: Vec<Hold>,
    reserved: Vec<Hold>,
    ended: Vec<usize>,
    /// For round robin in each order: each user's next turn, the round, and the last turn given.
    turns: [(BTreeMap<&'static str, i64>, i64, i64); 2],
    devices: u64,
    compress: bool,
    replan: bool,
}

/// The start and end of every run of each job, in microseconds. Jobs must be in order of arrival.
pub fn replay(scene: &Scene, policy: &Policy) -> Vec<Vec<(i64, i64)>> {
    let (platform, requests) = (&scene.platform, Requests::of(&scene.trace().jobs, &scene.platform).unwrap());
    let any_gpus = requests.distinct.iter().any(|request| request.amounts()[1] > 0);
    let job = |(job, request): (&super::scene::Job, &u32)| {
        let request = requests.distinct[*request as usize].clone();
        let division = request.division(platform);
        let (runtime, limit) = (job.runtime * SECOND, job.limit.filter(|it| *it > 0).map(|it| it * SECOND));
        let kills = policy.overrun == Overrun::Kill;
        let named = platform.groups.iter().any(|group| group.queues.iter().any(|it| it == job.queue));
        Job {
            submit: job.submit * SECOND,
            runtime: if kills { runtime.min(limit.unwrap_or(runtime)) } else { runtime },
            limit: limit.map(|limit| if kills { limit } else { limit.max(runtime) }),
            size: Milli(request.amounts()[usize::from(any_gpus)]).to_f64(),
            distinct_nodes: division.as_ref().is_some_and(|it| it.distinct_nodes),
            parts: division.map(|it| it.parts).unwrap_or_default(),
            request,
            user: job.user,
            line: if policy.scope == Scope::Queue || (policy.scope == Scope::Platform && named) {
                job.queue
            } else {
                ""
            },
            priority: job.priority,
            estimate: 0,
            done: 0,
            debt: 0,
            attained: 0,
            turns: [0; 2],
            runs: Vec::new(),
        }
    };
    let jobs = scene.jobs.iter().zip(&requests.of_row).map(job).collect();
    let (waiting, unseen, running, reserved, ended, turns) = Default::default();
    let (now, devices, compress, replan) = (0, 0, false, false);
    let mut plain = Plain {
        policy,
        platform,
        now,
        jobs,
        waiting,
        unseen,
        running,
        reserved,
        ended,
        turns,
        devices,
        compress,
        replan,
    };
    plain.run();
    plain.jobs.into_iter().map(|job| job.runs).collect()
}

impl Plain<'_> {
    fn run(&mut self) {
        let (mut next, mut capacity) = (0, self.capacity());
        while next < self.jobs.len() || self.waiting.len() + self.unseen.len() + self.running.len() > 0 {
            let changes = self.platform.groups.iter().map(|group| group.state_at(Time(self.now)).2.0);
            let own =
                self.running.iter().flat_map(|run| [self.end(run), self.correction(run), self.demotion(run)]);
            let own = own.chain(self.reserved.iter().map(|hold| hold.begin)).min();
            let arrival = self.jobs.get(next).map(|job| job.submit);
            self.now = changes.chain(own).chain(arrival).min().unwrap();
            let mut something = own == Some(self.now);

            self.running.sort_by_key(|run| run.job);
            while let Some(at) = self.running.iter().position(|run| self.end(run) == self.now) {
                let run = self.running.remove(at);
                self.jobs[run.job].runs.push((run.begin, self.now));
                self.ended.push(run.job);
                self.compress = true;
            }
            for at in 0..self.running.len() {
                if self.correction(&self.running[at]) == self.now {
                    let (run, job) = (self.running[at].job, &self.jobs[self.running[at].job]);
                    let longer =
                        job.limit.filter(|it| *it > job.estimate).unwrap_or((2 * job.estimate).max(SECOND));
                    self.running[at].end += longer - job.estimate;
                    (self.jobs[run].estimate, self.replan) = (longer, true);
                }
            }
            if std::mem::replace(&mut capacity, self.capacity()) != capacity {
                self.evict();
                (something, self.replan) = (true, true);
            }
            while self.jobs.get(next).is_some_and(|job| job.submit == self.now) {
                self.jobs[next].estimate = self.estimate(&self.jobs[next]).max(1);
                if self.fits_at_best(next) {
                    self.arrive(next);
                    something = true;
                }
                next += 1;
            }
            if something {
                self.admit();
                self.pass();
                while self.admit() {
                    self.pass();
                }
            }
        }
    }

    fn end(&self, run: &Hold) -> i64 {
        let job = &self.jobs[run.job];
        run.begin + job.debt + job.runtime - job.done
    }

    fn correction(&self, run: &Hold) -> i64 {
        if self.policy.uses_estimates() { run.end } else { i64::MAX }
    }

    /// The times run at which a job drops a level.
    fn thresholds(&self, job: usize) -> impl Iterator<Item = i64> {
        let (first, size) = (self.policy.threshold.0 as f64, self.jobs[job].size);
        (0..self.policy.levels - 1).map(move |level| (first * 2_f64.powi(level as i32) / size).ceil() as i64)
    }

    fn demotion(&self, run: &Hold) -> i64 {
        let times =
            self.thresholds(run.job).map(|it| it.saturating_add(run.begin - self.jobs[run.job].attained));
        let applies = self.policy.preempt && self.policy.order == Order::Attained;
        times.filter(|time| applies && *time > self.now).min().unwrap_or(i64::MAX)
    }

    fn estimate(&self, job: &Job) -> i64 {
        let ended = || self.ended.iter().rev().map(|other| &self.jobs[*other]);
        let own: Vec<i64> = ended().filter(|other| other.user == job.user).map(|it| it.runtime).collect();
        let mean = |runtimes: &[i64]| runtimes.iter().sum::<i64>().checked_div(runtimes.len() as i64);
        let learned = match self.policy.estimate[0] {
            Estimate::Method(Method::True) => Some(job.runtime),
            Estimate::Method(Method::Last2) => own.get(..2).and_then(mean),
            Estimate::Method(Method::User) => mean(&own),
            _ => None,
        };
        let guess =
            mean(&own[..own.len().min(2)]).or(mean(&ended().map(|it| it.runtime).collect::<Vec<_>>()));
        let estimate = learned.into_iter().chain(job.limit).min().or(guess).unwrap_or(Duration::HOUR.0);
        (estimate as f64 * self.policy.factor.map_or(1.0, |factor| factor.0)).round() as i64
    }

    /// How long the next run of a job is expected to last.
    fn length(&self, job: usize) -> i64 {
        let job = &self.jobs[job];
        (job.estimate - job.done).max(1) + job.debt
    }

    fn orders(&self) -> [&Score; 2] {
        [&self.policy.order, self.policy.backfill_order.as_ref().unwrap_or(&self.policy.order)]
    }

    /// A job's score in the main order (0) or that of backfilling (1).
    fn score(&self, id: usize, which: usize) -> f64 {
        let (job, run) = (&self.jobs[id], self.running.iter().find(|run| run.job == id));
        let order = self.orders()[which];
        let r = if order.changes() { self.length(id) } else { job.estimate } as f64 / 1e6;
        let (n, w) = (job.size, (self.now - job.submit) as f64 / 1e6);
        let s = libm::log10(((job.submit - self.jobs[0].submit) as f64 / 1e6).max(0.1));
        match order.order {
            Order::Requested | Order::LowMem | Order::LowMemBw | Order::Random => {
                unreachable!("no scene has this order")
            }
            Order::Arrival | Order::Formula => 0.0,
            Order::Shortest => run.map_or(self.length(id), |run| run.end - self.now) as f64,
            Order::Longest => -r,
            Order::Smallest => n,
            Order::Largest => -n,
            Order::Area => job.estimate as f64 * n,
            Order::Wfp3 => -(w / r) * (w / r) * (w / r) * n,
            Order::Unicep => -(w + 1e-15) / (libm::log2(n.max(1.0) + 1e-15) * r),
            Order::F1 => libm::log10(r.max(0.1)) * n + 870.0 * s,
            Order::F2 => r.sqrt() * n + 25_600.0 * s,
            Order::F3 => r * n + 6_860_000.0 * s,
            Order::F4 => r * n.sqrt() + 530_000.0 * s,
            Order::RoundRobin => job.turns[which] as f64,
            Order::Priority => -job.priority as f64,
            Order::Attained => {
                let attained =
                    job.attained + run.filter(|_| which == 0).map_or(0, |run| self.now - run.begin);
                self.thresholds(id).filter(|threshold| *threshold <= attained).count() as f64
            }
        }
    }

    fn sorted(&self, jobs: impl IntoIterator<Item = usize>, which: usize) -> Vec<usize> {
        let mut scored: Vec<(f64, usize)> =
            jobs.into_iter().map(|job| (self.score(job, which), job)).collect();
        scored.sort_by(|left, right| left.partial_cmp(right).unwrap());
        scored.into_iter().map(|(_, job)| job).collect()
    }

    fn arrive(&mut self, job: usize) {
        if self.policy.depth.is_some() { self.unseen.push(job) } else { self.enqueue(job) }
    }

    /// Brings jobs into view, up to the depth, and says whether there were any.
    fn admit(&mut self) -> bool {
        self.unseen.sort_unstable();
        let count = self.policy.depth.unwrap_or(0).saturating_sub(self.waiting.len()).min(self.unseen.len());
        self.unseen.drain(..count).collect::<Vec<_>>().into_iter().for_each(|job| self.enqueue(job));
        count > 0
    }

    fn enqueue(&mut self, job: usize) {
        for (which, (next, round, last)) in self.turns.iter_mut().enumerate() {
            let first = self.waiting.iter().map(|other| self.jobs[*other].turns[which]).min();
            *round = (*round).max(first.map_or(*last + 1, |first| first - 1));
            let turn = (*round).max(*next.get(self.jobs[job].user).unwrap_or(&0));
            next.insert(self.jobs[job].user, turn + 1);
            (*last, self.jobs[job].turns[which]) = ((*last).max(turn), turn);
        }
        self.waiting.push(job);
    }

    fn start(&mut self, job: usize, places: Vec<Place>) {
        self.waiting.retain(|other| *other != job);
        self.running.push(Hold { job, begin: self.now, end: self.now + self.length(job), places });
    }

    fn preempt(&mut self, id: usize) {
        let run = self.running.remove(self.running.iter().position(|run| run.job == id).unwrap());
        let (job, ran) = (&mut self.jobs[id], self.now - run.begin);
        let Cost::Fixed(cost) = self.policy.cost else {
            unimplemented!("the reference files check Helios' costs")
        };
        let paid = ran.min(job.debt);
        (job.done, job.debt) =
            if self.policy.restart { (0, 0) } else { (job.done + ran - paid, job.debt - paid) };
        (job.debt, job.attained) = (job.debt + cost.0, job.attained + ran);
        job.runs.push((run.begin, self.now));
    }

    fn evict(&mut self) {
        let mut runs = self.running.clone();
        runs.sort_by_key(|run| {
            let (job, each) = (&self.jobs[run.job], self.jobs[run.job].parts[0].each);
            match self.policy.evict {
                Eviction::Latest => (-run.begin, -(run.job as i64)),
                Eviction::Sdf => (job.estimate, run.job as i64),
                Eviction::Ssf => ((each[0] + each[1]) * job.estimate, run.job as i64),
                Eviction::Lgf => (-each[1], run.job as i64),
            }
        });
        for run in runs {
            if self.is_in_excess(&run) {
                self.preempt(run.job);
                self.arrive(run.job);
            }
        }
    }
}
