//! Leases and maintenance windows, around any other discipline. A lease is accepted or refused when it
//! arrives, and then starts on time whatever must give way. The discipline plans around both.

mod admission;
mod bookings;

use jobtrace_model::{Span, Time};

use super::{
    Discipline, Steered,
    profile::{Profile, Reservation},
};
use crate::{JobId, Need, Run, RunId, Site, cluster::Cluster};
use bookings::{Booking, Bookings};

/// Resources that no waiting job may count on for a span.
#[derive(Clone, Debug)]
pub struct Kept<G> {
    /// No two in one profile have the same.
    number: u32,
    span: Span,
    total: [i64; 3],
    grant: G,
    /// Whether the cluster lacks them already, and gets them back when the span ends.
    has_begun: bool,
}

/// What a lease does to the resources that will be free.
pub enum LeaseChange<'a, G> {
    /// These are kept from now on.
    Kept(&'a Kept<G>),
    /// These are kept no longer.
    Lifted(&'a Kept<G>),
    /// This run holds them until its promise.
    Started(&'a Run<G>),
    /// This run holds them no longer, and had this promise.
    Left(&'a Run<G>, Time),
}

impl<G: Clone> Kept<G> {
    /// Bookings take the even numbers, which leaves the odd ones to maintenance.
    fn of<C: Cluster<Grant = G>>(booking: &Booking<G>, site: &Site<C>) -> Self {
        let (total, grant) = (site.need_of(booking.job).total, booking.grant.clone());
        Self { number: booking.number.wrapping_mul(2), span: booking.span, total, grant, has_begun: false }
    }

    /// As the reservation of a job that there is not.
    fn reservation<C: Cluster<Grant = G>>(&self, cluster: &C) -> Reservation<C> {
        let need = Need {
            like: crate::RequestId(u32::MAX),
            total: self.total,
            size: 0.0,
            domain: 0,
            line: 0,
            is_served: true,
            ways: Default::default(),
        };
        Reservation {
            job: JobId(u32::MAX - self.number),
            span: self.span,
            total: cluster.total(&need),
            grant: self.grant.clone(),
        }
    }
}

impl<C: Cluster> Profile<C> {
    /// Adds what is kept in the domain of `site`.
    pub fn keep(&mut self, site: &Site<C>) {
        for kept in site.shared.kept.get(site.domain as usize).into_iter().flatten() {
            let reservation = kept.reservation(site.cluster);
            self.reserve(&reservation);
            if kept.has_begun {
                self.begin(&reservation);
                let all_time = Span { begin: Time(i64::MIN), end: Time::NEVER };
                self.lift(&Reservation { span: all_time, ..reservation });
            }
        }
    }

    pub fn follow(&mut self, change: LeaseChange<C::Grant>, site: &Site<C>) {
        self.advance(site.now);
        match change {
            LeaseChange::Kept(kept) => self.reserve(&kept.reservation(site.cluster)),
            LeaseChange::Lifted(kept) => self.lift(&kept.reservation(site.cluster)),
            LeaseChange::Started(run) => self.add_running(run, site),
            LeaseChange::Left(run, promised) => self.remove_running(run, promised, site),
        }
    }
}

pub(super) struct Booked<C: Cluster> {
    inner: Box<dyn Discipline<C>>,
    /// The cluster with nothing on it and all of it in service.
    empty: C,
    bookings: Bookings<C::Grant>,
    /// From this time on, what the inner discipline knows of the bookings and windows is out of date.
    stale_from: Time,
}

const AT_ONCE: Time = Time(i64::MIN);

impl<C: Cluster> Booked<C> {
    pub fn new(inner: Box<dyn Discipline<C>>, empty: &C) -> Self {
        Self { inner, empty: empty.clone(), bookings: Bookings::default(), stale_from: AT_ONCE }
    }

    /// Tells the inner discipline of one change, unless it must hear of everything afresh.
    fn tell(&mut self, change: LeaseChange<C::Grant>, site: &Site<C>) {
        if self.stale_from <= site.now || !self.inner.lease_changed(change, site) {
            self.stale_from = AT_ONCE;
        }
    }

    /// Tells the inner discipline what is kept, and makes it plan afresh.
    fn publish(&mut self, site: &mut Site<C>) {
        let mut all: Vec<_> = self.bookings.coming().map(|booking| Kept::of(booking, site)).collect();
        self.stale_from = Time::NEVER;
        for (place, (group, _)) in site.layout.domains[site.domain as usize].groups.iter().enumerate() {
            let group = &site.workload.platform.groups[*group];
            for window in group.maintenance.iter().filter(|window| window.end > site.now) {
                let (total, grant) = self.empty.withheld(place, 0, 100);
                let number = 2 * all.len() as u32 + 1;
                all.push(Kept { number, span: *window, total, grant, has_begun: window.begin <= site.now });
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
        while let Some(id) = self.bookings.take_suspended(site.now) {
            let run = site.preempt(id);
            self.tell(LeaseChange::Left(&run, run.promised), site);
        }
        while let Some(booking) = self.bookings.take_starting(site.now) {
            self.tell(LeaseChange::Lifted(&Kept::of(&booking, site)), site);
            self.clear(&booking.grant, site);
            let id = site.start(booking.job, booking.grant.clone());
            self.tell(LeaseChange::Started(site.ledger().run(id)), site);
            self.bookings.add(Booking { run: Some(id), ..booking });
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
        if let Err(reason) = self.admit(job, lease, site) {
            site.refuse(job, reason);
        }
    }

    fn left(&mut self, id: RunId, run: &Run<C::Grant>, site: &mut Site<C>) {
        if site.workload.lease(run.job).is_none() {
            return self.inner.left(id, run, site);
        }
        self.tell(LeaseChange::Left(run, run.promised), site);
        if let Some(rest) = self.bookings.end(run.job) {
            self.tell(LeaseChange::Lifted(&Kept::of(&rest, site)), site);
        }
    }

    fn promise_moved(&mut self, id: RunId, before: Time, site: &mut Site<C>) {
        let run = site.ledger().run(id);
        if site.workload.lease(run.job).is_none() {
            return self.inner.promise_moved(id, before, site);
        }
        self.tell(LeaseChange::Left(run, before), site);
        self.tell(LeaseChange::Started(run), site);
    }

    fn capacity_changed(&mut self, _: &mut Site<C>) {
        self.stale_from = AT_ONCE;
    }

    fn timer(&mut self, site: &mut Site<C>) -> bool {
        self.bookings.are_due(site.now) | self.inner.timer(site)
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
        self.inner.waiting() + self.bookings.coming().len()
    }

    fn steered(&mut self) -> Option<&mut Steered<C>> {
        self.inner.steered()
    }

    /// Leases stay, since they were accepted with the capacity to come in view.
    fn withdraw_all(&mut self, site: &mut Site<C>) -> Vec<JobId> {
        self.inner.withdraw_all(site)
    }
}
