//! The event loop. At each instant jobs end, capacity changes, jobs arrive, outrun estimates are
//! corrected and timers fire. Then each domain in which something happened makes one pass.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc};

use jobtrace_model::{Error, JobIndex, Result, Time, Trace};

use crate::{
    JobId, Layout, Ledger, RequestId, RunId, Setup, Site, Workload,
    capacity::{Changing, Watchdog, best_from},
    cluster::Cluster,
    dependencies::{Dependencies, RELEASE},
    devices::Devices,
    discipline::Discipline,
    estimate::Estimator,
    hardware::Hardware,
    schedule,
    site::Shared,
    steer::Event,
};

struct Domain<C> {
    cluster: C,
    /// The empty cluster with the most capacity that is still to come. What it cannot hold is refused.
    best: C,
    discipline: Box<dyn Discipline<C>>,
    touched: bool,
}

/// A replay in progress. It can stop after any step and go on later.
pub struct Engine<C: Cluster> {
    workload: Arc<Workload>,
    layout: Arc<Layout>,
    setup: Setup,
    now: Time,
    /// The next job to arrive.
    next: usize,
    /// Jobs that have arrived, and have neither ended nor been refused.
    present: usize,
    domains: Vec<Domain<C>>,
    /// The domains that are due a pass.
    touched: Vec<u32>,
    shared: Shared<C::Grant>,
    estimator: Estimator,
    /// Whether each request can ever be placed, once that is known.
    possible: Vec<Option<bool>>,
    outrunning: Vec<RunId>,
    changing: Vec<Changing>,
    next_change: Time,
    watchdog: Watchdog,
}

impl<C: Cluster> Engine<C> {
    /// A replay that has not begun, with an empty cluster and a discipline for each domain of `layout`.
    pub fn new(
        workload: Arc<Workload>,
        layout: Arc<Layout>,
        setup: Setup,
        domains: impl IntoIterator<Item = (C, Box<dyn Discipline<C>>)>,
    ) -> Result<Self> {
        let domain = |(cluster, discipline): (C, _)| Domain {
            best: cluster.clone(),
            cluster,
            discipline,
            touched: false,
        };
        let mut changing = Vec::new();
        for (domain, members) in (0..).zip(&layout.domains) {
            for (place, &(group, _)) in members.groups.iter().enumerate() {
                let nodes = &workload.platform.groups[group];
                let (state, until) = ((nodes.count, 100), Time(i64::MIN));
                let changes =
                    nodes.pattern.is_some() || !nodes.in_service.is_empty() || !nodes.maintenance.is_empty();
                changing.extend(changes.then_some(Changing {
                    domain,
                    place,
                    group,
                    state,
                    until,
                    best: state,
                }));
            }
        }
        // Energy depends on where jobs ran.
        let allocations = setup.allocations || workload.platform.states_power();
        let devices = (allocations && !C::IS_POOL).then(|| Devices::new(&workload, &layout));
        let ledger = Ledger::new(workload.jobs.len(), devices.is_some());
        let hardware = Hardware::new::<C>(&workload, &layout, &setup.policy)?;
        let dependencies =
            setup.policy.dependencies.then(|| Dependencies::new(&workload).map(Box::new)).transpose()?;
        let corrects = setup.policy.uses_estimates() || hardware.is_some() || workload.has_bookings();
        let (timers, kept) = (BinaryHeap::new(), Vec::new());
        Ok(Self {
            now: workload.jobs.first().map_or(Time::ZERO, |job| job.arrival),
            next: 0,
            present: 0,
            domains: domains.into_iter().map(domain).collect(),
            touched: Vec::new(),
            shared: Shared {
                ledger,
                timers,
                devices,
                corrects,
                dismissed: 0,
                effort: 0,
                seed: setup.seed,
                kept,
                events: Vec::new(),
                hardware,
                dependencies,
            },
            estimator: Estimator::new(&workload, &setup.policy, setup.seed)?,
            possible: vec![None; layout.needs.len()],
            outrunning: Vec::new(),
            next_change: if changing.is_empty() { Time::NEVER } else { Time(i64::MIN) },
            changing,
            watchdog: Watchdog::new(&workload.platform.groups),
            workload,
            layout,
            setup,
        })
    }

    /// The time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// One domain at this instant, and its discipline.
    #[inline]
    pub fn site(&mut self, domain: u32) -> (Site<'_, C>, &mut dyn Discipline<C>) {
        let Domain { cluster, discipline, .. } = &mut self.domains[domain as usize];
        let (workload, layout, policy) = (&*self.workload, &*self.layout, &self.setup.policy);
        let site =
            Site { now: self.now, cluster, workload, layout, policy, domain, shared: &mut self.shared };
        (site, &mut **discipline)
    }

    /// Runs to the end, and gives the schedule.
    pub fn run(mut self) -> Result<Trace> {
        let patience = self.setup.policy.patience.unwrap_or(u64::MAX);
        while self.advance()? {
            self.setup.progress.check()?;
            if self.shared.effort > patience {
                return Err(Error::usage("the queue grows so long that this would take minutes or more"));
            }
            self.pass();
        }
        Ok(self.schedule())
    }

    /// Moves to the next instant at which something happens, and lets all of it happen but the
    /// passes. `false` once every job has ended or been refused.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        self.present -= std::mem::take(&mut self.shared.dismissed);
        self.note_slips();
        let arrival = self.workload.jobs.get(self.next).map_or(Time::NEVER, |job| job.arrival);
        let due = self.shared.ledger.next_due().map_or(Time::NEVER, |(time, _)| time);
        let timer = self.shared.timers.peek().map_or(Time::NEVER, |Reverse((time, _))| *time);
        // Nothing matters while no job is present, so an idle year costs no steps.
        let now = if self.present == 0 { arrival } else { arrival.min(due).min(timer).min(self.next_change) };
        if now == Time::NEVER {
            return if self.present == 0 { Ok(false) } else { Err(self.stuck("the replay cannot go on")) };
        }
        self.now = now;
        if let Some(hardware) = &mut self.shared.hardware {
            for (domain, node, asleep) in hardware.catch_up(now) {
                self.domains[domain as usize].cluster.set_asleep(node, asleep);
            }
        }
        if due <= now {
            self.end_runs();
        }
        if self.next_change <= now {
            self.change_capacity()?;
        }
        if arrival <= now {
            self.admit();
        }
        if !self.outrunning.is_empty() {
            self.correct_estimates();
        }
        if timer <= now || self.shared.dependencies.is_some() {
            self.fire_timers();
        }
        Ok(true)
    }

    /// Lets each domain in which something has happened make its pass.
    #[inline]
    pub fn pass(&mut self) {
        while self.pass_once().is_some() {
            self.note_slips();
        }
    }

    /// Lets one domain that is due a pass make it, and says which.
    #[inline]
    pub(crate) fn pass_once(&mut self) -> Option<u32> {
        let domain = self.touched.pop()?;
        self.domains[domain as usize].touched = false;
        let (mut site, discipline) = self.site(domain);
        discipline.pass(&mut site);
        Some(domain)
    }

    /// Whether nothing runs, and no job is still to arrive.
    pub(crate) fn is_still(&self) -> bool {
        self.shared.ledger.count() == 0 && self.next == self.workload.jobs.len()
    }

    pub(crate) fn events(&mut self) -> &mut Vec<Event> {
        &mut self.shared.events
    }

    /// Moves the promises of the runs that slow or sleeping nodes hold up.
    #[inline(always)]
    pub(crate) fn note_slips(&mut self) {
        if self.shared.hardware.is_some() {
            self.move_promises();
        }
    }

    #[inline(never)]
    fn move_promises(&mut self) {
        while let Some((id, job, promised)) = self.shared.hardware.as_mut().and_then(|it| it.next_slip()) {
            let run = self.shared.ledger.run(id);
            let (domain, before) = (self.layout.need(run.request).domain, run.promised);
            if self.shared.ledger.is_running(id, job) && promised > before {
                self.shared.ledger.revise(id, |run| run.promised = promised);
                let (mut site, discipline) = self.site(domain);
                discipline.promise_moved(id, before, &mut site);
                self.touch(domain);
            }
        }
    }

    /// The schedule of a replay that has come to its end.
    pub fn schedule(self) -> Trace {
        let Shared { ledger, devices, hardware, dependencies, .. } = self.shared;
        let (workload, policy) = (&*self.workload, &self.setup.policy);
        let mut schedule = schedule::Schedule {
            workload,
            layout: &self.layout,
            policy,
            estimator: &self.estimator,
            devices,
        }
        .write(ledger.outcomes);
        hardware.into_iter().for_each(|hardware| hardware.complete(&mut schedule, workload));
        dependencies.into_iter().for_each(|dependencies| dependencies.complete(&mut schedule, workload));
        schedule
    }

    #[inline]
    fn touch(&mut self, domain: u32) {
        if !std::mem::replace(&mut self.domains[domain as usize].touched, true) {
            self.touched.push(domain);
        }
    }

    #[inline]
    fn end_runs(&mut self) {
        while let Some(id) = self.shared.ledger.take_due(self.now) {
            let run = self.shared.ledger.run(id);
            if run.end > self.now {
                self.outrunning.push(id);
                continue;
            }
            let domain = self.layout.need(run.request).domain;
            let (mut site, discipline) = self.site(domain);
            let run = site.finish(id);
            discipline.left(id, &run, &mut site);
            let length = site.length(run.job);
            self.estimator.ended(run.job, length);
            self.present -= 1;
            self.watchdog.feed(self.now);
            self.touch(domain);
        }
    }

    #[inline]
    fn is_possible(&mut self, request: RequestId) -> bool {
        let need = self.layout.need(request);
        let best = &mut self.domains[need.domain as usize].best;
        *self.possible[request.at()].get_or_insert_with(|| need.is_served && best.fits(need))
    }

    #[inline]
    fn admit(&mut self) {
        const PROGRESS_STEP: usize = 1 << 12;
        while let Some(&job) = self.workload.jobs.get(self.next).filter(|job| job.arrival <= self.now) {
            let id = JobId(self.next as u32);
            self.next += 1;
            self.shared.ledger.outcomes.estimates.push(self.estimator.estimate(id, &job));
            self.present += 1;
            let Shared { dependencies, timers, .. } = &mut self.shared;
            if !dependencies.as_mut().is_some_and(|it| it.holds(id, self.now, timers)) {
                self.enqueue(id, job.request);
            }
            if self.next.is_multiple_of(PROGRESS_STEP) {
                self.setup.progress.advance(PROGRESS_STEP as u64);
            }
        }
        self.watchdog.feed(self.now);
    }

    /// Puts a job that is present in its queue, or refuses it if it can never fit.
    #[inline(always)]
    fn enqueue(&mut self, job: JobId, request: RequestId) {
        if self.is_possible(request) {
            let domain = self.layout.need(request).domain;
            let (mut site, discipline) = self.site(domain);
            discipline.arrive(job, &mut site);
            self.touch(domain);
        } else {
            self.present -= 1;
            self.shared.settle(job, self.now);
        }
    }

    fn correct_estimates(&mut self) {
        while let Some(id) = self.outrunning.pop() {
            let run = self.shared.ledger.run(id);
            let (domain, promised) = (self.layout.need(run.request).domain, run.promised);
            let expected = self.estimator.corrected(self.workload.job(run.job), run.expected);
            self.shared.ledger.revise(id, |run| {
                run.promised = promised + (expected - run.expected);
                run.expected = expected;
            });
            let (mut site, discipline) = self.site(domain);
            discipline.promise_moved(id, promised, &mut site);
            self.touch(domain);
        }
    }

    fn fire_timers(&mut self) {
        while let Some(&Reverse((_, domain))) = self.shared.timers.peek().filter(|it| it.0.0 <= self.now) {
            self.shared.timers.pop();
            if domain == RELEASE {
                let job = self.shared.dependencies.as_mut().and_then(|it| it.release(self.now));
                job.into_iter().for_each(|job| self.enqueue(job, self.workload.job(job).request));
                continue;
            }
            let (mut site, discipline) = self.site(domain);
            if discipline.timer(&mut site) {
                self.touch(domain);
            }
        }
    }

    #[cold]
    fn change_capacity(&mut self) -> Result<()> {
        // A victim goes back to the queue with its estimate, which must not be one that it has outrun.
        self.correct_estimates();
        let (now, mut changed) = (self.now, Vec::new());
        for changing in self.changing.iter_mut().filter(|changing| changing.until <= now) {
            let group = &self.workload.platform.groups[changing.group];
            let domain = &mut self.domains[changing.domain as usize];
            let ((nodes, percent, until), best) = (group.state_at(now), best_from(group, now));
            changing.until = until;
            if std::mem::replace(&mut changing.state, (nodes, percent)) != (nodes, percent) {
                domain.cluster.resize(changing.place, nodes, percent);
                changed.push((changing.domain, false));
            }
            if std::mem::replace(&mut changing.best, best) != best {
                domain.best.resize(changing.place, best.0, best.1);
                changed.push((changing.domain, true));
            }
            self.watchdog.work += u64::from(group.count) + 10;
        }
        self.next_change = self.changing.iter().map(|changing| changing.until).min().unwrap_or(Time::NEVER);
        for changes in changed.chunk_by(|left, right| left.0 == right.0) {
            self.evict(changes[0].0);
            if changes.iter().any(|(_, for_good)| *for_good) {
                self.refuse_impossible(changes[0].0);
            }
            let (mut site, discipline) = self.site(changes[0].0);
            discipline.capacity_changed(&mut site);
            self.touch(changes[0].0);
        }
        let starts = self.shared.ledger.running().map(|(_, run)| run.start);
        if self.present > 0 && self.next == self.workload.jobs.len() && self.watchdog.is_stuck(now, starts) {
            return Err(self
                .stuck("the platform's pattern never leaves enough capacity for long enough")
                .hint("let evicted jobs keep their work (restart=false,cost=0), or change the pattern"));
        }
        if self.watchdog.work > Watchdog::MOST_WORK {
            return Err(self
                .stuck("the platform's pattern changes millions of times between two events of the log")
                .hint(
                    "check that its period is in the unit that you meant, and the log's longest run times",
                ));
        }
        Ok(())
    }

    fn evict(&mut self, domain: u32) {
        let (mut site, discipline) = self.site(domain);
        if !site.cluster.is_overfull() {
            return;
        }
        let mut kept_work = false;
        for id in site.policy.evict.candidates(&site) {
            let run = site.ledger().run(id);
            if site.cluster.is_in_excess(&run.grant) {
                let before = site.ledger().carried(run.job).done;
                let run = site.preempt(id);
                kept_work |= site.ledger().carried(run.job).done > before;
                discipline.left(id, &run, &mut site);
                discipline.arrive(run.job, &mut site);
            }
        }
        if kept_work {
            self.watchdog.progress = self.now;
        }
    }

    /// Refuses the waiting jobs that the capacity still to come cannot hold.
    fn refuse_impossible(&mut self, domain: u32) {
        self.layout.domains[domain as usize].requests.iter().for_each(|it| self.possible[it.at()] = None);
        let (mut site, discipline) = self.site(domain);
        let mut waiting = discipline.withdraw_all(&mut site);
        waiting.sort_unstable();
        for job in waiting {
            self.enqueue(job, self.workload.job(job).request);
        }
    }

    #[cold]
    fn stuck(&self, why: &str) -> Error {
        let unfinished = |(job, end): &(&crate::Job, &Time)| {
            **end == Time::NEVER && self.possible[job.request.at()] != Some(false)
        };
        let first = self.workload.jobs.iter().zip(&self.shared.ledger.outcomes.ends).find(unfinished);
        let trace = &self.workload.trace;
        let name = first.map_or_else(String::new, |(job, _)| trace.describe(JobIndex(job.row)));
        Error::input(format!(
            "under {}, {name} has not ended at {}: {why}",
            self.setup.policy.name,
            trace.clock().show(self.now)
        ))
    }
}
