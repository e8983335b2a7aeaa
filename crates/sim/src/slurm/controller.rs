//! The scheduler: what it hears of, when its loops run, and how it starts a job.
//!
//! Slurm acts once a second. A log's times are cut to whole seconds, so whether a submission or an end
//! came before that second's look or after it is not known; the seed decides.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use jobtrace_model::Time;
use rand::RngExt;
use rustc_hash::FxHashMap;

use super::{
    Second,
    backfill::Backfill,
    choice::{Chooser, Preference},
    cluster::Cluster,
    jobs::Jobs,
    limits::Limits,
    main_loop::MainLoop,
    node_set::NodeSet,
    occupancy::{Occupancy, Tenant},
    opening::Opening,
    priority::Priorities,
    queue::{Entry, Queue},
    second, seconds,
    timers::Timers,
};
use crate::{
    JobId, Run, RunId, Site,
    cluster::{Amount, Grant, Nodes, Piece},
    discipline::Discipline,
};

/// Which part started a job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Starter {
    Main = 1,
    Backfill,
    Log,
}

/// In this order within a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    Ended(u32),
    /// The log has it start before the replay begins.
    Recorded(u32),
    Join(u32),
    Withdraw(u32),
    /// The job, if it still is in the run that began then, can now be preempted.
    Expose(u32, Second),
    BookingEnds(u32),
    /// Something else has changed that may let a job start.
    Look,
}

#[derive(Debug)]
pub(super) struct Running {
    pub run: RunId,
    pub start: Second,
    /// When its time limit is up.
    pub until: Second,
    /// Those of each part in turn.
    pub nodes: Vec<u32>,
    /// When its grace time is up, if it has been picked for preemption.
    pub doomed: Option<Second>,
}

pub(super) struct Controller {
    pub cluster: Cluster,
    pub jobs: Jobs,
    pub limits: Limits,
    pub priorities: Priorities,
    pub occupancy: Occupancy,
    pub opening: Opening,
    pub timers: Timers,
    pub queue: Queue,
    pub running: FxHashMap<u32, Running>,
    pub suspended: Vec<(u32, Vec<u32>)>,
    pub events: BinaryHeap<Reverse<(Second, Event)>>,
    pub now: Second,
    pub main_loop: MainLoop,
    pub backfill: Backfill,
    pub chooser: Chooser,
    pub among: NodeSet,
    /// `None` if every event comes before its second's look.
    pub seed: Option<u64>,
    pub woken: Second,
    /// Whether the nodes stand for one pool, and whether any go out of service.
    pub is_pool: bool,
    pub varies: bool,
    /// Whether plans go by the policy's estimates in place of time limits.
    pub estimates: bool,
    /// Whether to work out every reservation, even where nothing can follow from it.
    pub is_plain: bool,
    /// Whether the timers tick even if nothing has changed.
    pub every_tick: bool,
    /// For each job, its [`Starter`] above the 32 bits of its priority at that time.
    pub starts: Arc<Vec<AtomicU64>>,
}

impl Discipline<Nodes> for Controller {
    fn arrive(&mut self, job: JobId, site: &mut Site<Nodes>) {
        if let Some(why) = self.jobs.refusals.get(&job.0).filter(|_| self.opening.start(job).is_none()) {
            return site.refuse(job, why);
        } else if self.estimates {
            self.jobs.tasks[job.at()].limit = seconds(site.estimate(job)).min(super::jobs::YEAR);
        }
        let event = match self.opening.start(job).filter(|start| *start >= site.now) {
            Some(start) => (second(start), Event::Recorded(job.0)),
            None => (self.noticed(job, site.now, 0), Event::Join(job.0)),
        };
        self.events.push(Reverse(event));
    }

    fn left(&mut self, _: RunId, run: &Run<Grant>, site: &mut Site<Nodes>) {
        if run.end > site.now {
            self.reach(second(site.now));
            self.release(run.job.0);
        } else {
            let in_log = second(site.now) < self.opening.begin;
            let time = if in_log { second(site.now) } else { self.noticed(run.job, site.now, 1) };
            self.events.push(Reverse((time, Event::Ended(run.job.0))));
        }
    }

    fn capacity_changed(&mut self, site: &mut Site<Nodes>) {
        let groups = self.cluster.platform.groups.iter().zip(&self.cluster.groups);
        let up = groups.flat_map(|(group, nodes)| nodes.clone().take(group.state_at(site.now).0 as usize));
        self.occupancy.set_up(NodeSet::of(self.cluster.total_nodes, up));
        // A suspended job's nodes may be gone for good.
        let events = self.suspended.drain(..).map(|(job, _)| Event::Join(job)).chain([Event::Look]);
        self.events.extend(events.map(|event| Reverse((second(site.now), event))));
    }

    fn pass(&mut self, site: &mut Site<Nodes>) {
        let now = second(site.now);
        if Time::seconds(now) == site.now {
            self.act(now, site);
        }
        if self.every_tick {
            self.timers.changed();
        }
        let waiting = self.queue.len() > 0 && now >= self.opening.begin;
        let event = self.events.peek().map(|Reverse((time, _))| *time);
        // With nothing running, no order of the queue would let start what the present one does not.
        let update = self.priorities.next_update().filter(|_| waiting && !self.running.is_empty());
        let next = [event, update, self.timers.next().filter(|_| waiting)].into_iter().flatten().min();
        if let Some(next) = next.map(|next| next.max(now)).filter(|next| *next != self.woken || *next == now)
        {
            self.woken = next;
            site.wake_at(Time::seconds(next));
        }
    }

    fn waiting(&self) -> usize {
        self.queue.len()
    }

    fn withdraw_all(&mut self, site: &mut Site<Nodes>) -> Vec<JobId> {
        let is_real = |job: u32| (job as usize) < site.workload.jobs.len();
        let mut all: Vec<u32> =
            (0..).map_while(|at| self.queue.get(at)).map(|it| it.job).filter(|it| is_real(*it)).collect();
        all.iter().rev().for_each(|job| _ = self.queue.remove(*job));
        all.extend(self.suspended.drain(..).map(|(job, _)| job));
        self.events.retain(|Reverse((_, event))| match event {
            Event::Join(job) if is_real(*job) => {
                all.push(*job);
                false
            }
            _ => true,
        });
        all.into_iter().map(JobId).collect()
    }
}

impl Controller {
    /// The second in which Slurm first sees a job's arrival (`which` 0) or end (1).
    fn noticed(&self, job: JobId, time: Time, which: u32) -> Second {
        let is_whole = Time::seconds(second(time)) == time;
        let late =
            self.seed.filter(|_| is_whole).map(|seed| crate::draws(seed, job).random::<u32>() >> which & 1);
        second(time) + Second::from(late.unwrap_or(0))
    }

    /// All that happens in one second.
    fn act(&mut self, now: Second, site: &mut Site<Nodes>) {
        self.timers.reach(now);
        let mut freed = false;
        while let Some(&Reverse((time, event))) = self.events.peek().filter(|it| it.0.0 <= now) {
            self.events.pop();
            self.reach(time.max(self.now));
            freed |= matches!(event, Event::Ended(_));
            self.handle(event, site);
        }
        self.reach(now);
        if now < self.opening.begin {
            return;
        } else if freed {
            self.resume(site);
        }
        if let Some(full) = self.timers.main_pass_due() {
            let whole = self.main_pass(full, site);
            self.timers.main_pass_made(whole);
        }
        if self.timers.backfill_due() {
            self.backfill(site);
        }
    }

    fn reach(&mut self, now: Second) {
        self.now = now;
        let threshold = self.cluster.slurm.settings.bf_min_prio_reserve;
        if self.priorities.advance(now) && self.queue.update(&mut self.priorities, threshold) {
            self.timers.changed();
        }
    }

    fn handle(&mut self, event: Event, site: &mut Site<Nodes>) {
        match event {
            Event::Ended(job) => {
                self.release(job);
                self.timers.ask_after_end();
            }
            Event::Recorded(job) => self.start_as_recorded(job, site),
            Event::Join(job) => self.join(job),
            Event::Withdraw(job) => {
                if self.queue.remove(job) {
                    self.timers.changed();
                }
            }
            Event::Expose(job, start) => {
                if let Some(running) = self.running.get(&job).filter(|running| running.start == start) {
                    let standing = self.jobs.profile(job).standing;
                    running
                        .nodes
                        .iter()
                        .for_each(|node| self.occupancy.expose(*node as usize, job, standing));
                    self.timers.changed();
                }
            }
            Event::BookingEnds(booking) => {
                // A job that has missed its reservation's last time waits with the others.
                let waiting = (0..).map_while(|at| self.queue.get(at)).map(|entry| entry.job);
                let booked: Vec<u32> =
                    waiting.filter(|job| self.jobs.tasks[*job as usize].booking == Some(booking)).collect();
                for job in booked {
                    self.queue.remove(job);
                    self.join(job);
                }
                self.timers.ask();
            }
            Event::Look => self.timers.ask(),
        }
    }

    pub(super) fn join(&mut self, job: u32) {
        let (demand, bookings) = (self.jobs.demand(job), &self.cluster.bookings);
        let can_use = |booking: &u32| {
            let booking = &bookings[*booking as usize];
            let holds = |nodes: &NodeSet| nodes.len() - nodes.len_without(&booking.nodes) >= demand.nodes;
            !booking.from(self.now).is_empty()
                && demand.parts.iter().all(|part| holds(self.jobs.scope(part.kind)))
        };
        self.jobs.tasks[job as usize].booking = self.jobs.tasks[job as usize].booking.filter(can_use);
        self.queue.insert(job, &self.jobs, &mut self.priorities);
        self.timers.ask();
    }

    /// Starts the suspended jobs whose nodes have room for them again.
    fn resume(&mut self, site: &mut Site<Nodes>) {
        for (job, nodes) in std::mem::take(&mut self.suspended) {
            if self.has_room(job, &nodes) {
                self.start(job, nodes, site);
            } else {
                self.suspended.push((job, nodes));
            }
        }
    }

    /// Whether a job fits on just these nodes, those of each part in turn.
    pub(super) fn has_room(&self, job: u32, nodes: &[u32]) -> bool {
        let kinds = self
            .jobs
            .demand(job)
            .parts
            .iter()
            .flat_map(|it| std::iter::repeat_n(it.polite, it.nodes as usize));
        let fits = |(kind, node): (u32, &u32)| {
            let node = *node as usize;
            let is_ready = self.occupancy.ready(node, &self.jobs.kinds[kind as usize]).is_none();
            is_ready && self.jobs.scope(kind).has(node) && self.occupancy.up.has(node)
        };
        nodes.len() == self.jobs.demand(job).nodes as usize && kinds.zip(nodes).all(fits)
    }

    /// Whether a job is old and important enough to keep later ones waiting.
    #[inline]
    pub(super) fn holds_others_back(&self, entry: &Entry) -> bool {
        let settings = &self.cluster.slurm.settings;
        let is_old = || {
            self.now - self.jobs.tasks[entry.job as usize].accrues_from
                >= seconds(settings.bf_min_age_reserve)
        };
        (settings.bf_min_age_reserve.0 == 0 || is_old())
            && (entry.priority >= settings.bf_min_prio_reserve || !settings.is_multifactor())
    }

    /// Adds to `barred` the nodes that reservations keep from a job that would start now. A job in a
    /// reservation is barred by that alone.
    #[inline]
    pub(super) fn bar_booked(&self, job: u32, barred: &mut NodeSet) {
        let task = || &self.jobs.tasks[job as usize];
        for (at, booking) in (0..).zip(&self.cluster.bookings) {
            let next = booking.from(self.now).first().map_or(Second::MAX, |time| time.start);
            if task().booking == Some(at) {
                barred.copy(&self.occupancy.up);
                if next <= self.now {
                    barred.remove(&booking.nodes);
                }
            } else if task().booking.is_none() && next < self.now + task().limit {
                barred.add(&booking.nodes);
            }
        }
    }

    pub(super) fn preference(&self, job: u32) -> Preference {
        let settings = &self.cluster.slurm.settings;
        let partition = &self.cluster.partitions[self.jobs.profile(job).partition].settings;
        if partition.least_loaded || settings.consumables.contains(&"CR_LLN") {
            Preference::LeastLoaded
        } else if settings.pack_serial_at_end
            && self.jobs.demand(job).counted[0] == jobtrace_model::Milli::ONE.0
        {
            Preference::Last
        } else {
            Preference::Neighbors
        }
    }

    /// Whether a job fits now outside `barred`, if need be by `preempting`.
    #[inline]
    pub(super) fn fits(&mut self, job: u32, barred: &NodeSet, preempting: bool) -> bool {
        let mut needed = 0;
        self.jobs.demand(job).parts.iter().all(|part| {
            needed += part.nodes;
            let room = self.occupancy.room(&self.jobs, if preempting { part.kind } else { part.polite });
            room.count >= needed && room.nodes.len_without(barred) >= needed
        })
    }

    /// The nodes outside `barred` for a job that fits there.
    pub(super) fn choose(&mut self, job: u32, barred: &NodeSet) -> Vec<u32> {
        let (demand, preference) = (self.jobs.demand(job), self.preference(job));
        let mut chosen = Vec::with_capacity(demand.nodes as usize);
        for part in &demand.parts {
            self.among.copy(&self.occupancy.room(&self.jobs, part.polite).nodes);
            self.among.remove(barred);
            chosen.iter().for_each(|node| self.among.put(*node as usize, false));
            let nodes = &self.occupancy.nodes;
            self.chooser.choose(
                nodes,
                &self.among,
                (part.nodes, preference),
                |at| part.sees(nodes[at].free[0]),
                self.jobs.kinds[part.polite as usize].each.is_none(),
                &mut chosen,
            );
        }
        chosen
    }

    /// Starts a waiting job outside `barred` if it can, and says whether it is to leave the queue. One that
    /// never ran leaves when it could have started.
    pub(super) fn try_start(
        &mut self,
        entry: &Entry,
        barred: &NodeSet,
        by: Starter,
        site: &mut Site<Nodes>,
    ) -> bool {
        let (job, is_real) = (entry.job, (entry.job as usize) < site.workload.jobs.len());
        if !self.fits(job, barred, false) {
            let may_preempt =
                self.occupancy.standings.is_on() && !self.limits.lacks_nodes(self.jobs.claims(job));
            if !may_preempt || !self.fits(job, barred, true) {
                return false;
            } else if is_real {
                let victims = self.victims(job, barred);
                if !self.preempt(&victims, site) {
                    return false;
                }
            }
        }
        if is_real {
            let nodes = self.choose(job, barred);
            if !self.limits.allow(self.jobs.claims(job), Some(&nodes)) {
                return false;
            }
            self.starts[job as usize].store((by as u64) << 32 | u64::from(entry.priority), Relaxed);
            self.start(job, nodes, site);
            // A victim may have held more than was needed.
            self.resume(site);
        }
        self.timers.started(by);
        true
    }

    pub(super) fn start(&mut self, job: u32, nodes: Vec<u32>, site: &mut Site<Nodes>) {
        let (task, demand, standing) =
            (&self.jobs.tasks[job as usize], self.jobs.demand(job), self.jobs.profile(job).standing);
        let exempt = self.occupancy.standings.exempt(standing);
        let (exposed_as, until) = (exempt.filter(|it| *it == 0).map(|_| standing), self.now + task.limit);
        self.events.extend(
            exempt.filter(|it| *it > 0).map(|it| Reverse((self.now + it, Event::Expose(job, self.now)))),
        );
        let mut grant = Grant::with_capacity(if self.is_pool { 1 } else { nodes.len() });
        let needs = demand.parts.iter().flat_map(|part| std::iter::repeat_n(part.each, part.nodes as usize));
        for (&node, each) in nodes.iter().zip(needs) {
            let amounts = if demand.exclusive { self.occupancy.nodes[node as usize].size } else { each };
            self.occupancy.take(node as usize, Tenant { job, exposed_as, until, amounts });
            match grant.first_mut().filter(|_| self.is_pool) {
                Some(all) => all.amounts = all.amounts.plus(each),
                None => grant.push(Piece {
                    node: if self.is_pool { 0 } else { node },
                    amounts: each,
                    ..Piece::default()
                }),
            }
        }
        self.occupancy.ends.add(job, until, &nodes);
        self.limits.count(self.jobs.claims(job), &nodes, true);
        self.priorities.charge(&self.jobs, task, None, self.now);
        let run = site.start(JobId(job), grant);
        self.running.insert(job, Running { run, start: self.now, until, nodes, doomed: None });
    }

    /// Frees what a job holds, if it still does.
    pub(super) fn release(&mut self, job: u32) -> Option<Running> {
        let running = self.running.remove(&job)?;
        running.nodes.iter().for_each(|node| self.occupancy.release(*node as usize, job));
        self.occupancy.ends.remove(job, running.until);
        self.limits.count(self.jobs.claims(job), &running.nodes, false);
        self.priorities.charge(&self.jobs, &self.jobs.tasks[job as usize], Some(running.start), self.now);
        Some(running)
    }
}
