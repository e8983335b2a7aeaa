//! Leases and maintenance windows, around any other discipline. A lease is accepted or refused when it
//! arrives, and then starts on time whatever must give way. The discipline plans around both.

mod admission;

use jobtrace_model::{Span, Time};

use super::{
    Discipline,
    profile::{Profile, Reservation},
};
use crate::{JobId, Need, Run, RunId, Site, cluster::Cluster};

/// Resources that no waiting job may count on for a span.
#[derive(Clone, Debug)]
pub(crate) struct Kept<G> {
    span: Span,
    total: [i64; 3],
    grant: G,
    /// Whether the cluster lacks them already, and gets them back when the span ends.
    has_begun: bool,
}

impl<G: Clone> Kept<G> {
    /// As the reservation of a job that there is not, so that no two share a name.
    fn reservation<C: Cluster<Grant = G>>(&self, number: usize, cluster: &C) -> Reservation<C> {
        let need = Need {
            total: self.total,
            size: 0.0,
            domain: 0,
            line: 0,
            is_served: true,
            ways: Default::default(),
        };
        Reservation {
            job: JobId(u32::MAX - number as u32),
            span: self.span,
            total: cluster.total(&need),
            grant: self.grant.clone(),
        }
    }
}

impl<C: Cluster> Profile<C> {
    /// Adds what is kept in the domain of `site`.
    pub fn keep(&mut self, site: &Site<C>) {
        for (number, kept) in site.shared.kept.get(site.domain as usize).into_iter().flatten().enumerate() {
            let reservation = kept.reservation(number, site.cluster);
            self.reserve(&reservation);
            if kept.has_begun {
                self.begin(&reservation);
                let all_time = Span { begin: Time(i64::MIN), end: Time::NEVER };
                self.lift(&Reservation { span: all_time, ..reservation });
            }
        }
    }
}

/// A lease's right to resources.
#[derive(Clone, Debug)]
struct Booking<G> {
    job: JobId,
    span: Span,
    grant: G,
    /// Its run, once that has started.
    run: Option<RunId>,
}

pub(super) struct Booked<C: Cluster> {
    inner: Box<dyn Discipline<C>>,
    /// The cluster with nothing on it and all of it in service.
    empty: C,
    /// A lease that will be suspended has two: the one that it runs on, and the one for its rest.
    bookings: Vec<Booking<C::Grant>>,
    /// From this time on, what the inner discipline knows of the bookings and windows is out of date.
    stale_from: Time,
}

const AT_ONCE: Time = Time(i64::MIN);

impl<C: Cluster> Booked<C> {
    pub fn new(inner: Box<dyn Discipline<C>>, empty: &C) -> Self {
        Self { inner, empty: empty.clone(), bookings: Vec::new(), stale_from: AT_ONCE }
    }

    /// Tells the inner discipline what is kept, and makes it plan afresh.
    fn publish(&mut self, site: &mut Site<C>) {
        let waiting = self.bookings.iter().filter(|booking| booking.run.is_none());
        let kept = |it: &Booking<_>| Kept {
            span: it.span,
            total: site.need_of(it.job).total,
            grant: C::Grant::clone(&it.grant),
            has_begun: false,
        };
        let mut all: Vec<_> = waiting.map(kept).collect();
        self.stale_from = Time::NEVER;
        for (place, (group, _)) in site.layout.domains[site.domain as usize].groups.iter().enumerate() {
            let group = &site.workload.platform.groups[*group];
            for window in group.maintenance.iter().filter(|window| window.end > site.now) {
                let (total, grant) = self.empty.withheld(place, 0, 100);
                all.push(Kept { span: *window, total, grant, has_begun: window.begin <= site.now });
            }
            self.stale_from = self.stale_from.min(group.maintenance_at(site.now).1);
        }
        all.sort_by_key(|kept| kept.span.begin);
        site.shared.kept.resize_with(site.layout.domains.len(), Vec::new);
        site.shared.kept[site.domain as usize] = all;
        self.inner.capacity_changed(site);
    }

    /// Suspends the leases whose first booking is over, and starts those whose time has come.
    fn honor(&mut self, site: &mut Site<C>) {
        let now = site.now;
        let is_resumed =
            |job: JobId, all: &[Booking<_>]| all.iter().any(|it| it.job == job && it.run.is_none());
        while let Some(at) = self
            .bookings
            .iter()
            .position(|it| it.run.is_some() && it.span.end <= now && is_resumed(it.job, &self.bookings))
        {
            self.bookings.remove(at).run.into_iter().for_each(|run| _ = site.preempt(run));
            self.stale_from = AT_ONCE;
        }
        for at in 0..self.bookings.len() {
            let Booking { job, span, run: None, .. } = self.bookings[at] else { continue };
            if span.begin <= now {
                let grant = self.bookings[at].grant.clone();
                self.clear(&grant, site);
                self.bookings[at].run = Some(site.start(job, grant));
                self.stale_from = AT_ONCE;
            }
        }
    }

    /// Preempts runs until `grant` is free: the preemptible first, then those that have outrun what they
    /// were expected to take, and of each kind the latest. A run that can stay does.
    fn clear(&mut self, grant: &C::Grant, site: &mut Site<C>) {
        if site.cluster.can_take(grant) {
            return;
        }
        let others = site
            .running()
            .filter(|(_, run)| site.workload.lease(run.job).is_none() && C::overlap(&run.grant, grant));
        let mut victims: Vec<_> =
            others.map(|(id, run)| (admission::gives_way(run.job, site), run.start, run.job, id)).collect();
        victims.sort_unstable();
        let (cluster, ledger) = (&mut *site.cluster, &site.shared.ledger);
        victims.iter().for_each(|victim| cluster.release(&ledger.run(victim.3).grant));
        cluster.take(grant);
        victims.retain(|victim| {
            let held = &ledger.run(victim.3).grant;
            cluster.can_take(held).then(|| cluster.take(held)).is_none()
        });
        cluster.release(grant);
        victims.iter().for_each(|victim| cluster.take(&ledger.run(victim.3).grant));
        for (.., id) in victims {
            let run = site.preempt(id);
            self.inner.left(id, &run, site);
            self.inner.arrive(run.job, site);
        }
    }
}

impl<C: Cluster> Discipline<C> for Booked<C> {
    fn arrive(&mut self, job: JobId, site: &mut Site<C>) {
        let Some(lease) = site.workload.lease(job) else { return self.inner.arrive(job, site) };
        match self.admit(job, lease, site) {
            Ok(()) => self.stale_from = AT_ONCE,
            Err(reason) => site.refuse(job, reason),
        }
    }

    fn left(&mut self, id: RunId, run: &Run<C::Grant>, site: &mut Site<C>) {
        if site.workload.lease(run.job).is_none() {
            return self.inner.left(id, run, site);
        }
        self.bookings.retain(|booking| booking.job != run.job);
        self.stale_from = AT_ONCE;
    }

    fn promise_moved(&mut self, id: RunId, before: Time, site: &mut Site<C>) {
        match site.workload.lease(site.ledger().run(id).job) {
            Some(_) => self.stale_from = AT_ONCE,
            None => self.inner.promise_moved(id, before, site),
        }
    }

    fn capacity_changed(&mut self, _: &mut Site<C>) {
        self.stale_from = AT_ONCE;
    }

    fn timer(&mut self, site: &mut Site<C>) -> bool {
        let is_due = |booking: &Booking<_>| if booking.run.is_some() { booking.span.end } else { booking.span.begin } <= site.now;
        self.bookings.iter().any(is_due) | self.inner.timer(site)
    }

    fn pass(&mut self, site: &mut Site<C>) {
        self.honor(site);
        if self.inner.waiting() > 0 {
            if self.stale_from <= site.now {
                self.publish(site);
            }
            self.inner.pass(site);
        }
    }

    fn waiting(&self) -> usize {
        self.inner.waiting() + self.bookings.iter().filter(|booking| booking.run.is_none()).count()
    }

    /// Leases stay, since they were accepted with the capacity to come in view.
    fn withdraw_all(&mut self, site: &mut Site<C>) -> Vec<JobId> {
        self.inner.withdraw_all(site)
    }
}
