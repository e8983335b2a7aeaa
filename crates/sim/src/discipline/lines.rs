//! The disciplines that remember nothing between passes: block, skip, EASY and the first k.

use jobtrace_model::{Duration, Time};
use rustc_hash::FxHashMap;

use super::{
    Discipline, LeaseChange,
    easy::Shadow,
    preemption::Preemption,
    profile::Profile,
    waitlist::{By, Waitlist},
};
use crate::{
    JobId, Policy, RequestId, Run, RunId, Site,
    cluster::Cluster,
    policy::Backfill,
    queue::{NO_TIME, Rank, Sieve, Waiting},
};

/// For the requests that have failed to fit in this pass, the longest estimate still worth a try.
#[derive(Default)]
pub(super) struct Failures(FxHashMap<RequestId, Duration>);

impl Failures {
    #[inline]
    pub fn longest(&self, request: RequestId) -> Duration {
        let failed = if self.0.is_empty() { None } else { self.0.get(&request).copied() };
        failed.unwrap_or(Duration::UNLIMITED)
    }

    #[inline]
    pub fn clear(&mut self) {
        if !self.0.is_empty() {
            self.0.clear();
        }
    }

    pub fn add(&mut self, request: RequestId, longest: Duration) {
        self.0.insert(request, longest);
    }
}

pub(super) struct Lines<C: Cluster> {
    pub waitlist: Waitlist<C::Amount>,
    pub backfill: Backfill,
    pub lines: u32,
    changes: bool,
    /// What will be free, for EASY on one line and for all other reservations.
    pub shadow: Option<Shadow<C>>,
    pub profile: Option<Profile<C>>,
    pub preemption: Option<Preemption<C>>,
    pub failures: Failures,
    /// The head that did not fit, if nothing has been freed since.
    pub blocked: Option<JobId>,
    /// In the order of backfilling, no job up to this one can start, since it could not before.
    pub tried: Rank,
}

impl<C: Cluster> Lines<C> {
    /// With `bookings`, any policy keeps a profile, so as to start nothing that would run into one.
    pub fn new(
        waitlist: Waitlist<C::Amount>,
        policy: &Policy,
        lines: u32,
        empty: &C,
        bookings: bool,
    ) -> Self {
        let easy = policy.backfill == Backfill::First(1) && lines <= 1 && !bookings;
        Self {
            changes: waitlist.changes(),
            waitlist,
            backfill: policy.backfill,
            lines,
            shadow: easy.then(|| Shadow::new(empty)),
            profile: ((policy.backfill.reserves() || bookings) && !easy).then(|| Profile::new(empty)),
            preemption: policy.preempt.then(|| Preemption::new(policy, empty)),
            failures: Failures::default(),
            blocked: None,
            tried: Rank::START,
        }
    }

    #[inline]
    pub fn forget_failures(&mut self) {
        (self.blocked, self.tried) = (None, Rank::START);
    }

    #[inline]
    pub fn start(&mut self, waiting: &Waiting, grant: C::Grant, site: &mut Site<C>) {
        let score = self.waitlist.remove(waiting);
        let id = site.start(waiting.job, grant);
        let run = site.ledger().run(id);
        if let Some(Shadow { horizon, .. }) = &mut self.shadow {
            horizon.add(run.promised, id, &run.grant);
        }
        if let Some(profile) = &mut self.profile {
            profile.add_running(run, site);
        }
        if let Some(preemption) = &mut self.preemption {
            preemption.started(id, score, site);
        }
    }

    /// Starts jobs from the head of the queue while they fit, and gives the head that does not.
    #[inline(always)]
    pub fn start_heads(&mut self, site: &mut Site<C>) -> Option<Waiting> {
        loop {
            let head = self.waitlist.queue(By::Main).first()?;
            if self.blocked == Some(head.job) {
                return Some(head);
            }
            self.forget_failures();
            let Some(grant) = site.cluster.place(head.job, site.need(head.request), &C::Guard::default())
            else {
                self.blocked = Some(head.job);
                return Some(head);
            };
            self.start(&head, grant, site);
        }
    }

    /// The first job past `after` that may fit now.
    #[inline]
    pub fn next_small(&mut self, by: By, after: Rank, site: &mut Site<C>) -> Option<Waiting> {
        let sieve = Sieve::within(site.cluster.room(&C::Guard::default()));
        self.waitlist.queue_mut(by).next(after, &sieve, |request| self.failures.longest(request))
    }

    /// Starts every job that fits, in order.
    fn skip(&mut self, site: &mut Site<C>) {
        let mut after = std::mem::replace(&mut self.tried, Rank::END);
        while let Some(waiting) = self.next_small(By::Main, after, site) {
            match site.place(waiting.job) {
                Some(grant) => self.start(&waiting, grant, site),
                None => self.failures.add(waiting.request, NO_TIME),
            }
            after = waiting.rank();
        }
    }
}

impl<C: Cluster> Discipline<C> for Lines<C> {
    #[inline]
    fn arrive(&mut self, job: JobId, site: &mut Site<C>) {
        self.tried = self.tried.min(self.waitlist.add(job, site).just_before());
    }

    #[inline]
    fn left(&mut self, id: RunId, run: &Run<C::Grant>, site: &mut Site<C>) {
        self.forget_failures();
        if let Some(Shadow { horizon, .. }) = &mut self.shadow {
            horizon.remove(run.promised, id, &run.grant);
        }
        if let Some(profile) = &mut self.profile {
            profile.remove_running(run, run.promised, site);
        }
        if let Some(preemption) = &mut self.preemption {
            preemption.left(id, &run.grant);
        }
    }

    fn promise_moved(&mut self, id: RunId, before: Time, site: &mut Site<C>) {
        self.forget_failures();
        let run = site.ledger().run(id);
        if let Some(Shadow { horizon, .. }) = &mut self.shadow {
            horizon.remove(before, id, &run.grant);
            horizon.add(run.promised, id, &run.grant);
        }
        if let Some(profile) = &mut self.profile {
            profile.remove_running(run, before, site);
            profile.add_running(run, site);
        }
        if let Some(preemption) = self.preemption.as_mut().filter(|_| site.policy.order.uses_estimates()) {
            preemption.rescore(id, self.waitlist.ranker().by_formula(run.job, run.expected, site), site);
        }
    }

    fn capacity_changed(&mut self, site: &mut Site<C>) {
        self.forget_failures();
        self.shadow.iter_mut().for_each(|shadow| shadow.horizon.reset(site));
        self.profile.iter_mut().for_each(|profile| profile.reset(site));
        self.preemption.iter_mut().for_each(|preemption| preemption.capacity_changed(site));
    }

    fn lease_changed(&mut self, change: LeaseChange<C::Grant>, site: &Site<C>) -> bool {
        self.forget_failures();
        let profile = self.profile.as_mut().filter(|_| self.preemption.is_none());
        profile.map(|profile| profile.follow(change, site)).is_some()
    }

    fn timer(&mut self, site: &mut Site<C>) -> bool {
        self.preemption.as_mut().is_some_and(|preemption| preemption.demote(site))
    }

    #[inline]
    fn pass(&mut self, site: &mut Site<C>) {
        if self.waiting() == 0 {
            return;
        }
        self.failures.clear();
        if self.changes {
            self.forget_failures();
            if self.preemption.is_none() && self.next_small(By::Main, Rank::START, site).is_none() {
                return;
            }
            self.waitlist.rescore(site);
        }
        if self.preemption.is_some() {
            if self.backfill == Backfill::Skip {
                return self.share_budget(site);
            }
            self.preempt_for_heads(site);
        }
        match self.backfill {
            _ if self.shadow.is_some() => self.easy(site),
            _ if self.profile.is_some() => self.planned(site),
            Backfill::Skip => self.skip(site),
            Backfill::Block if self.lines <= 1 => _ = self.start_heads(site),
            _ => self.planned(site),
        }
    }

    #[inline]
    fn waiting(&self) -> usize {
        self.waitlist.queue(By::Main).len()
    }

    fn withdraw_all(&mut self, _: &mut Site<C>) -> Vec<JobId> {
        let first = || self.waitlist.queue(By::Main).first().inspect(|first| _ = self.waitlist.remove(first));
        std::iter::from_fn(first).map(|waiting| waiting.job).collect()
    }
}
