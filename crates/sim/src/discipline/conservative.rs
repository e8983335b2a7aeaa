//! Conservative backfilling. Every waiting job holds a reservation. When a job ends, each in turn
//! moves to the earliest time that fits while the others stay put, so none ever moves later.

use jobtrace_model::{Span, Time};

use super::{
    Discipline,
    profile::{Profile, Reservation},
};
use crate::{JobId, Run, RunId, Site, cluster::Cluster, order::Ranker, queue::Waiting};

pub(super) struct Conservative<C: Cluster> {
    ranker: Ranker,
    profile: Profile<C>,
    /// In the policy's order.
    reserved: Vec<(Waiting, Reservation<C>)>,
    /// Jobs that have just arrived, and those that the present capacity cannot hold.
    unreserved: Vec<Waiting>,
    /// The first time that is reserved.
    soonest: Time,
    job_left: bool,
    /// Whether the last compression moved nothing, and nothing has been freed early since.
    tight: bool,
    /// Whether a promise was broken, or capacity changed, so that all must be reserved again.
    void: bool,
}

impl<C: Cluster> Conservative<C> {
    pub fn new(ranker: Ranker, empty: &C) -> Self {
        let (profile, reserved, unreserved) = (Profile::new(empty), Vec::new(), Vec::new());
        Self {
            ranker,
            profile,
            reserved,
            unreserved,
            soonest: Time::NEVER,
            job_left: false,
            tight: true,
            void: false,
        }
    }

    fn compress(&mut self, site: &mut Site<C>) {
        self.tight = true;
        for (waiting, reservation) in &mut self.reserved {
            // From its old start on, a job has its own reservation to stand on.
            let sooner = Span { begin: site.now, end: reservation.span.begin };
            let Some(begin) = self.profile.gap(reservation.total, waiting.estimate, sooner, sooner.end)
            else {
                continue;
            };
            self.profile.lift(reservation);
            if C::IS_POOL {
                reservation.span = Span { begin, end: begin + waiting.estimate };
            } else if let Some(moved) = self.profile.earliest(waiting.job, waiting.estimate, sooner.end, site)
            {
                *reservation = moved;
            }
            self.profile.reserve(reservation);
            self.tight &= reservation.span.begin == sooner.end;
        }
    }

    fn reserve_newcomers(&mut self, site: &mut Site<C>) {
        self.unreserved.sort_unstable_by_key(Waiting::rank);
        self.unreserved.retain(|waiting| {
            let Some(reservation) = self.profile.earliest(waiting.job, waiting.estimate, Time::NEVER, site)
            else {
                return true;
            };
            self.profile.reserve(&reservation);
            let at = self.reserved.partition_point(|(other, _)| other.rank() < waiting.rank());
            self.reserved.insert(at, (*waiting, reservation));
            false
        });
    }
}

impl<C: Cluster> Discipline<C> for Conservative<C> {
    fn arrive(&mut self, job: JobId, site: &mut Site<C>) {
        let waiting = self.reserved.iter().take(1).map(|it| &it.0).chain(&self.unreserved);
        let score = self.ranker.score(job, site, || waiting.min_by_key(|it| it.rank()).copied());
        let request = site.workload.job(job).request;
        self.unreserved.push(Waiting { score, job, request, estimate: site.estimate(job) });
    }

    fn left(&mut self, _: RunId, run: &Run<C::Grant>, site: &mut Site<C>) {
        self.profile.remove_running(run, run.promised, site);
        self.job_left = true;
        self.tight &= run.promised == site.now;
    }

    fn promise_moved(&mut self, _: RunId, _: Time, _: &mut Site<C>) {
        self.void = true;
    }

    fn capacity_changed(&mut self, _: &mut Site<C>) {
        self.void = true;
    }

    fn timer(&mut self, site: &mut Site<C>) -> bool {
        self.soonest == site.now
    }

    fn pass(&mut self, site: &mut Site<C>) {
        if std::mem::take(&mut self.void) {
            self.profile.reset(site);
            self.unreserved.extend(self.reserved.drain(..).map(|(waiting, _)| waiting));
        }
        self.profile.advance(site.now);
        site.shared.effort += self.profile.effort() * self.waiting() as u64;
        if self.ranker.order.changes() {
            for waiting in self.reserved.iter_mut().map(|it| &mut it.0).chain(&mut self.unreserved) {
                waiting.score = self.ranker.by_formula(waiting.job, waiting.estimate, site);
            }
            self.reserved.sort_by_key(|(waiting, _)| waiting.rank());
        }
        if std::mem::take(&mut self.job_left) && !self.tight {
            self.compress(site);
        }
        self.reserve_newcomers(site);
        let (now, mut soonest) = (site.now, Time::NEVER);
        let is_due = |(_, reservation): &mut (Waiting, Reservation<C>)| {
            let begin = reservation.span.begin;
            soonest = soonest.min(if begin > now { begin } else { Time::NEVER });
            begin <= now
        };
        for (waiting, reservation) in self.reserved.extract_if(.., is_due) {
            self.profile.begin(&reservation);
            let grant = reservation.into_grant(site);
            site.start(waiting.job, grant);
        }
        if std::mem::replace(&mut self.soonest, soonest) != soonest && soonest != Time::NEVER {
            site.wake_at(soonest);
        }
    }

    fn waiting(&self) -> usize {
        self.reserved.len() + self.unreserved.len()
    }

    fn withdraw_all(&mut self, _: &mut Site<C>) -> Vec<JobId> {
        self.void = true;
        self.reserved.drain(..).map(|it| it.0).chain(self.unreserved.drain(..)).map(|it| it.job).collect()
    }
}
