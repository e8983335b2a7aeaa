//! What a policy sees of one domain at one instant, and all that it can do there.

use std::{cmp::Reverse, collections::BinaryHeap};

use jobtrace_model::{Duration, Time};

use crate::{
    JobId, Layout, Ledger, Need, Policy, RequestId, Run, RunId, Workload,
    cluster::Cluster,
    dependencies::Dependencies,
    devices::Devices,
    discipline::Kept,
    hardware::Hardware,
    ledger::{Carried, PastRun},
    policy::Overrun,
    steer::{Event, Phase},
};

/// The state of a replay that all its domains share.
#[derive(Debug)]
pub(crate) struct Shared<G> {
    pub ledger: Ledger<G>,
    /// When a domain asked to be woken.
    pub timers: BinaryHeap<Reverse<(Time, u32)>>,
    /// Present if allocations are kept.
    pub devices: Option<Devices>,
    /// Whether a run that outruns its estimate is an event.
    pub corrects: bool,
    /// Jobs that the policy has refused or ended since the engine last looked.
    pub dismissed: usize,
    /// For each domain, what leases and maintenance keep from waiting jobs; empty if there are none.
    pub kept: Vec<Vec<Kept<G>>>,
    /// What has happened in a steered replay since its session last looked.
    pub events: Vec<Event>,
    pub seed: u64,
    /// What counts against [`Policy::patience`].
    pub effort: u64,
    pub hardware: Option<Box<Hardware>>,
    pub dependencies: Option<Box<Dependencies>>,
}

impl<G> Shared<G> {
    /// Lets the jobs that depend on `job` know that it has ended or been refused.
    #[inline]
    pub fn settle(&mut self, job: JobId, now: Time) {
        if let Some(dependencies) = &mut self.dependencies {
            dependencies.settle(job, now, &mut self.timers);
        }
    }
}

/// One domain at one instant.
pub struct Site<'a, C: Cluster> {
    /// The time.
    pub now: Time,
    /// What is free. A policy that tries something out on it must undo that.
    pub cluster: &'a mut C,
    /// The jobs.
    pub workload: &'a Workload,
    /// What they need.
    pub layout: &'a Layout,
    /// The policy's settings.
    pub policy: &'a Policy,
    /// Which of the layout's domains this is.
    pub domain: u32,
    pub(crate) shared: &'a mut Shared<C::Grant>,
}

impl<'a, C: Cluster> Site<'a, C> {
    /// What a request needs.
    #[inline]
    pub fn need(&self, request: RequestId) -> &'a Need {
        self.layout.need(request)
    }

    /// What a job needs.
    #[inline]
    pub fn need_of(&self, job: JobId) -> &'a Need {
        self.need(self.workload.job(job).request)
    }

    /// The runs in progress.
    #[inline]
    pub fn ledger(&self) -> &Ledger<C::Grant> {
        &self.shared.ledger
    }

    /// The runs in progress in this domain.
    pub fn running(&self) -> impl Iterator<Item = (RunId, &Run<C::Grant>)> {
        self.ledger().running().filter(|(_, run)| self.need(run.request).domain == self.domain)
    }

    /// How long the next run of a waiting job is expected to last. This is never zero.
    #[inline]
    pub fn estimate(&self, job: JobId) -> Duration {
        let ledger = self.ledger();
        ledger.carried_over(job).map_or_else(|| ledger.outcomes.estimates[job.at()], |it| it.estimate())
    }

    /// When a job joined the queue, which its dependencies may have made later than the log has it.
    #[inline]
    pub fn arrival(&self, job: JobId) -> Time {
        self.shared.dependencies.as_ref().map_or_else(|| self.workload.job(job).arrival, |it| it.arrival(job))
    }

    /// How long a job has run, not counting a run in progress.
    #[inline]
    pub fn attained(&self, job: JobId) -> Duration {
        self.ledger().carried(job).attained
    }

    /// Where the placement would put `job` now.
    #[inline]
    pub fn place(&mut self, job: JobId) -> Option<C::Grant> {
        self.cluster.place(job, self.need_of(job), &C::Guard::default())
    }

    /// Starts a waiting job on `grant`, which must be free.
    #[inline]
    pub fn start(&mut self, job: JobId, grant: C::Grant) -> RunId {
        debug_assert!(self.cluster.can_take(&grant));
        self.cluster.take(&grant);
        self.record(job, Phase::Running);
        let (mut length, mut expected) = (self.length(job), self.ledger().outcomes.estimates[job.at()]);
        let mut estimate = expected;
        if let Some(carried) = self.ledger().carried_over(job) {
            (length, expected, estimate) =
                (carried.debt + (length - carried.done), carried.expected, carried.estimate());
        }
        let (end, promised) = (self.now + length, self.now + estimate);
        let due = Some(if self.shared.corrects { end.min(promised) } else { end });
        let request = self.workload.job(job).request;
        let Shared { ledger, devices, .. } = &mut *self.shared;
        let id = ledger.open(Run { job, request, start: self.now, promised, grant, end, due, expected });
        if let Some(devices) = devices {
            let cell = devices.hold(self.domain, id, C::pieces(&ledger.run(id).grant));
            ledger.outcomes.allocations[job.at()] = Some(cell);
        }
        if self.shared.hardware.is_some() {
            self.engage(id);
        }
        id
    }

    /// Ends a run early, at the cost that the policy sets. The caller puts the job back in the queue.
    pub fn preempt(&mut self, id: RunId) -> Run<C::Grant> {
        self.interrupt(id, self.policy.restart)
    }

    /// As [`Site::preempt`], where `restart` says whether the job loses its work.
    pub(crate) fn interrupt(&mut self, id: RunId, restart: bool) -> Run<C::Grant> {
        let left = self.work_left(id);
        let run = self.close(id);
        let (length, carried) = (self.now - run.start, self.ledger().carried(run.job));
        let paid = length.min(carried.debt);
        let cost = self.policy.cost.of(self.need(run.request));
        let (overhead, done, debt) = match restart {
            true => (length, Duration::ZERO, cost),
            false => {
                let done = left.map_or(carried.done + (length - paid), |left| self.length(run.job) - left);
                (paid, done, carried.debt - paid + cost)
            }
        };
        let attained = carried.attained + length;
        self.shared.ledger.carried.insert(run.job, Carried { done, debt, attained, expected: run.expected });
        self.shared.ledger.tidy();
        self.record_part(&run, overhead, true);
        run
    }

    /// Ends a run early, and its job with it.
    pub(crate) fn cancel(&mut self, id: RunId) {
        let run = self.finish(id);
        self.shared.ledger.outcomes.cancelled.push(run.job);
        self.shared.dismissed += 1;
    }

    /// Rejects a job that has just arrived.
    pub(crate) fn refuse(&mut self, job: JobId, reason: &str) {
        self.shared.ledger.outcomes.refusals.insert(job, reason.to_owned());
        self.shared.dismissed += 1;
        self.shared.settle(job, self.now);
    }

    /// Asks for a call of [`Discipline::timer`](crate::discipline::Discipline::timer) at `time`.
    pub fn wake_at(&mut self, time: Time) {
        self.shared.timers.push(Reverse((time, self.domain)));
    }

    /// Tells whoever steers the replay that a job enters a phase.
    #[inline]
    pub(crate) fn record(&mut self, job: JobId, phase: Phase) {
        if self.policy.steering.is_some() {
            self.shared.events.push(Event { time: self.now, job, phase });
        }
    }

    /// All the useful time that a job runs for.
    #[inline]
    pub(crate) fn length(&self, job: JobId) -> Duration {
        let job = self.workload.job(job);
        if self.policy.overrun == Overrun::Kill { job.runtime.min(job.limit) } else { job.runtime }
    }

    /// Ends a run that has come to its end.
    #[inline]
    pub(crate) fn finish(&mut self, id: RunId) -> Run<C::Grant> {
        let run = self.close(id);
        self.record(run.job, Phase::Absent);
        self.shared.settle(run.job, self.now);
        let ledger = &mut self.shared.ledger;
        ledger.outcomes.ends[run.job.at()] = self.now;
        if !ledger.carried.is_empty()
            && let Some(carried) = ledger.carried.remove(&run.job)
        {
            self.record_part(&run, carried.debt, false);
        }
        run
    }

    #[inline]
    fn close(&mut self, id: RunId) -> Run<C::Grant> {
        let mut run = self.shared.ledger.close(id);
        if self.shared.hardware.is_some() {
            self.disengage(id, &mut run);
        }
        self.cluster.release(&run.grant);
        self.shared.devices.iter_mut().for_each(|devices| devices.release(id));
        run
    }

    fn record_part(&mut self, run: &Run<C::Grant>, overhead: Duration, preempted: bool) {
        let outcomes = &mut self.shared.ledger.outcomes;
        let allocation = outcomes.allocations.get(run.job.at()).copied().flatten();
        let (job, start, end) = (run.job, run.start, self.now);
        outcomes.past_runs.push(PastRun { job, start, end, overhead, preempted, allocation });
    }
}
