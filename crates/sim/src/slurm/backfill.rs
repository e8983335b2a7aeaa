//! The backfill loop. Each cycle plans afresh: in order, a job either starts on nodes that nobody has
//! reserved before its limit is up, or reserves whole nodes from its earliest start.
//!
//! All that a cycle leaves behind is the jobs that it starts. So the reservations are worked out only
//! when a later job might start, only as far as the last that could stop it, and only until one does.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{
    Second,
    controller::{Controller, Starter},
    forecast::{Forecaster, Horizon, Wish},
    node_set::NodeSet,
    plan::Plan,
    queue::Entry,
    seconds,
};
use crate::{Site, cluster::Nodes};

#[derive(Debug, Default)]
pub(super) struct Backfill {
    plan: Plan,
    /// The nodes that a job could start on, each reserved for ever from when it first is in the plan.
    claimed: Plan,
    /// Jobs that cannot start, and whose reservations are still to be worked out.
    unplanned: VecDeque<u32>,
    /// Jobs that have started, each after so many of those.
    overtaking: Vec<(usize, u32)>,
    most_slices: usize,
    forecaster: Forecaster,
    barred: NodeSet,
    /// Room to work in.
    offered: NodeSet,
    among: NodeSet,
    spare: [NodeSet; 2],
    /// Jobs tried or reserved for in this cycle, under each cap.
    counts: FxHashMap<(Cap, usize, usize), u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Cap {
    User,
    Partition,
    UserInPartition,
    Association,
    Array,
    Reservations,
}

impl Controller {
    /// One cycle.
    pub(super) fn backfill(&mut self, site: &mut Site<Nodes>) {
        let slurm = self.cluster.slurm.clone();
        let settings = &slurm.settings;
        if self.occupancy.open.is_empty() && !self.occupancy.standings.is_on() && !self.is_plain {
            return;
        }
        let mut cycle = std::mem::take(&mut self.backfill);
        let horizon = Horizon {
            now: self.now,
            last: self.now + Second::from(settings.bf_window) * 60,
            resolution: seconds(settings.bf_resolution),
            batch_step: seconds(settings.bf_window_linear),
        };
        cycle.begin(self, horizon);
        cycle.most_slices =
            cycle.plan.len() + settings.bf_node_space_size.unwrap_or(settings.bf_max_job_test) as usize;
        let (mut tried, mut started, mut at) = (0, 0, 0);
        'queue: while let Some(entry) = self.queue.get(at).filter(|_| tried < settings.bf_max_job_test) {
            at += 1;
            if !cycle.admits(self, &entry) {
                continue;
            }
            tried += 1;
            let mut may_start = cycle.may_start(self, &entry);
            while may_start || self.is_plain {
                let Some(threat) = cycle.first_threat(self, &entry) else { break };
                if !cycle.plan_first(self, threat + 1) {
                    break 'queue;
                }
                may_start = cycle.may_start(self, &entry);
            }
            if may_start && self.try_start(&entry, &cycle.barred, Starter::Backfill, site) {
                (at, started) = (at - 1, started + 1);
                self.queue.remove_at(at);
                if !cycle.unplanned.is_empty() && self.running.contains_key(&entry.job) {
                    cycle.overtaking.push((cycle.unplanned.len(), entry.job));
                }
                if started == settings.bf_max_job_start {
                    break;
                }
            } else if entry.is_special {
                let task = &self.jobs.tasks[entry.job as usize];
                *cycle.counts.entry((Cap::Array, task.array as usize, 0)).or_default() += 1;
                let is_over = self.limits.lacks_nodes(self.jobs.claims(entry.job));
                let is_due = task.booking.is_none() && self.jobs.profile(entry.job).reserves && !is_over;
                cycle.unplanned.extend((is_due && self.holds_others_back(&entry)).then_some(entry.job));
            } else if self.holds_others_back(&entry) {
                cycle.unplanned.push_back(entry.job);
            }
        }
        self.backfill = cycle;
    }
}

impl Backfill {
    fn begin(&mut self, controller: &Controller, horizon: Horizon) {
        self.barred.copy(&controller.occupancy.up);
        self.barred.clear();
        self.plan.reset(&self.barred);
        self.claimed.reset(&self.barred);
        self.unplanned.clear();
        self.overtaking.clear();
        self.counts.clear();
        self.forecaster.horizon = horizon;
        let down = |time: Second| time - time.rem_euclid(horizon.resolution);
        for booking in &controller.cluster.bookings {
            // Of those past the window, only the first can be in a job's way before another is.
            let times = booking.from(horizon.now);
            for time in times.iter().take(times.partition_point(|time| time.start <= horizon.last) + 1) {
                self.plan.reserve(
                    &booking.nodes,
                    down(time.start),
                    Some(down(time.end + horizon.resolution - 1)),
                );
            }
        }
    }

    /// Whether the cycle tries a job at all. If so, the job counts toward the caps.
    #[inline]
    fn admits(&mut self, controller: &Controller, entry: &Entry) -> bool {
        let (jobs, settings) = (&controller.jobs, &controller.cluster.slurm.settings);
        if entry.is_special {
            let array = jobs.tasks[entry.job as usize].array as usize;
            let passed_over = self.counts.get(&(Cap::Array, array, 0)).filter(|_| array > 0);
            if passed_over.is_some_and(|count| *count >= settings.bf_max_job_array_resv.max(1))
                || !controller.limits.allow(jobs.claims(entry.job), None)
            {
                return false;
            }
        }
        let most = [
            settings.bf_max_job_user,
            settings.bf_max_job_part,
            settings.bf_max_job_user_part,
            settings.bf_max_job_assoc,
        ];
        if most == [0; 4] {
            return true;
        }
        let profile = jobs.profile(entry.job);
        let keys = [
            (Cap::User, profile.user as usize, 0),
            (Cap::Partition, profile.partition, 0),
            (Cap::UserInPartition, profile.user as usize, profile.partition),
            (Cap::Association, profile.association, 0),
        ];
        let caps = || keys.into_iter().zip(most).filter(|(_, most)| *most > 0);
        let is_within = caps().all(|(key, most)| self.counts.get(&key).is_none_or(|count| *count < most));
        caps().filter(|_| is_within).for_each(|(key, _)| *self.counts.entry(key).or_default() += 1);
        is_within
    }

    /// Whether a job fits now, by the reservations so far. If so, `barred` is the nodes that it may not take.
    #[inline]
    fn may_start(&mut self, controller: &mut Controller, entry: &Entry) -> bool {
        let room = controller.occupancy.room(&controller.jobs, entry.kind);
        if room.count < entry.nodes {
            return false;
        }
        let claimed = self.claimed.reserved(self.claimed.slice(controller.now + entry.limit));
        if room.nodes.len_without(claimed) < entry.nodes && controller.cluster.bookings.is_empty() {
            return false;
        }
        self.barred.copy(claimed);
        controller.bar_booked(entry.job, &mut self.barred);
        controller.fits(entry.job, &self.barred, true)
    }

    /// The place of the first unplanned job whose reservation could stop a job that may start, or
    /// change its nodes.
    fn first_threat(&mut self, controller: &mut Controller, entry: &Entry) -> Option<usize> {
        let may_fill = self.plan.len() + 2 * self.unplanned.len() > self.most_slices;
        if self.unplanned.is_empty()
            || may_fill
            || controller.is_plain
            || controller.occupancy.standings.is_on()
        {
            return self.unplanned.front().map(|_| 0);
        }
        let Controller { occupancy, jobs, now, .. } = controller;
        self.offered.copy(&occupancy.room(jobs, entry.kind).nodes);
        self.offered.remove(&self.barred);
        // Any start up to this is rounded down into the job's time.
        let (end, resolution) = (*now + entry.limit, self.forecaster.horizon.resolution);
        let latest = end - end.rem_euclid(resolution) + resolution - 1;
        self.unplanned.iter().position(|job| {
            let (demand, limit) = (jobs.demand(*job), jobs.tasks[*job as usize].limit);
            let Some(kind) = demand.parts.last().map(|part| part.kind) else { return false };
            let scope = jobs.scope(kind);
            // It must be able to use one of the offered nodes by then, and enough nodes in all.
            self.among.copy(&self.offered);
            self.among.keep(scope);
            self.among.remove(self.claimed.reserved(self.claimed.slice(*now + limit)));
            if self.among.is_empty() {
                return false;
            }
            occupancy.refresh(jobs, kind);
            occupancy.keep_ready(&mut self.among, jobs, kind, latest, &mut self.spare);
            if self.among.is_empty() || demand.nodes == 1 {
                return !self.among.is_empty();
            }
            self.among.copy(scope);
            self.among.keep(&occupancy.up);
            occupancy.keep_ready(&mut self.among, jobs, kind, latest, &mut self.spare);
            self.among.len() >= demand.nodes
        })
    }

    /// Works out the reservations of at least `count` unplanned jobs, each on the nodes as they were in
    /// its turn. False if the plan is full, which ends the cycle.
    fn plan_first(&mut self, controller: &mut Controller, count: usize) -> bool {
        let lift = |(after, job): (usize, u32)| {
            (after, controller.occupancy.lift(job, &controller.running[&job].nodes))
        };
        let (lifted, mut done): (Vec<_>, _) = (self.overtaking.drain(..).map(lift).collect(), 0);
        for (after, held) in lifted {
            // The plan had room for these, or the job would not have overtaken them.
            (done..after).for_each(|_| _ = self.reserve_next(controller));
            controller.occupancy.put_back(held);
            done = after;
        }
        (done..count).all(|_| self.reserve_next(controller))
    }

    /// Works out the next reservation. False if the plan is full.
    fn reserve_next(&mut self, controller: &mut Controller) -> bool {
        let Some(job) = self.unplanned.pop_front() else { return true };
        for part in &controller.jobs.demand(job).parts {
            controller.occupancy.refresh(&controller.jobs, part.kind);
        }
        let (jobs, occupancy) = (&controller.jobs, &controller.occupancy);
        let most = controller.cluster.slurm.settings.bf_job_part_count_reserve;
        let key = (Cap::Reservations, jobs.profile(job).partition, 0);
        if most > 0 && self.counts.get(&key) == Some(&most) {
            return true;
        }
        let limit = jobs.tasks[job as usize].limit;
        let wish = Wish { jobs, demand: jobs.demand(job), preference: controller.preference(job), limit };
        let Some((begin, end)) = self.forecaster.forecast(&wish, &mut self.plan, occupancy) else {
            return true;
        };
        if self.plan.len() >= self.most_slices {
            return false;
        }
        if most > 0 {
            *self.counts.entry(key).or_default() += 1;
        }
        let nodes = &mut self.forecaster.nodes;
        self.plan.reserve_free(nodes, begin, end);
        if !occupancy.standings.is_on() {
            nodes.keep(&occupancy.open);
        }
        nodes.remove(self.claimed.reserved(self.claimed.slice(begin)));
        if !nodes.is_empty() {
            self.claimed.reserve(nodes, begin, None);
        }
        true
    }
}
