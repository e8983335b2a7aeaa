//! Whether a lease can be promised, and where and when.

use jobtrace_model::{Duration, Span, Time, job};
use rustc_hash::FxHashSet;

use super::{
    Booked, Kept, LeaseChange,
    bookings::{Booking, overlap},
};
use crate::{JobId, Site, cluster::Cluster, discipline::profile::Profile, lease::Lease};

/// After so many changes of a group's capacity within one lease's window, the rest counts as closed.
const MOST_CHANGES: usize = 10_000;

/// Whether a job that is no lease may be preempted for one.
pub(super) fn gives_way<C: Cluster>(job: JobId, site: &Site<C>) -> bool {
    site.workload.trace.jobs.values(job::PREEMPTIBLE).get(site.workload.job(job).row as usize) == Some(true)
}

/// The time that a lease is booked for.
fn length_of<C: Cluster>(job: JobId, site: &Site<C>) -> Duration {
    let length = site.length(job);
    site.workload.granted(job, length).unwrap_or(length).max(Duration(1))
}

/// A change to the bookings that is being tried out.
#[derive(Default)]
struct Draft<G> {
    /// The numbers of those that do not count.
    without: FxHashSet<u32>,
    /// Those that give way for good.
    dropped: Vec<Booking<G>>,
    added: Vec<Booking<G>>,
}

impl<C: Cluster> Booked<C> {
    /// Books a lease, or says why not. It preempts nothing if it need not; else preemptible jobs; else
    /// also preemptible deadline leases, if each of those can still meet its deadline.
    pub(super) fn admit(
        &mut self,
        job: JobId,
        lease: &Lease,
        site: &mut Site<C>,
    ) -> Result<(), &'static str> {
        let length = length_of(job, site);
        let window = match lease.deadline {
            None if lease.earliest < site.now => return Err("it arrived after the start that it asked for"),
            None => Span { begin: lease.earliest, end: lease.earliest + length },
            Some(end) => Span { begin: lease.earliest.max(site.now), end },
        };
        if window.length() < length {
            return Err("its deadline leaves less time than it asks for");
        }
        let mut draft = Draft::default();
        match [true, false].into_iter().find_map(|spare| self.find(job, length, window, &draft, spare, site))
        {
            Some(booking) => draft.added.push(booking),
            None => {
                draft = self.displace(job, length, window, site).ok_or(match lease.deadline {
                    Some(_) => "there was no room for it before its deadline",
                    None => "there was no room for it at the time that it asked for",
                })?
            }
        }
        for booking in draft.dropped {
            self.tell(LeaseChange::Lifted(&Kept::of(&booking, site)), site);
            self.bookings.cancel(&booking);
        }
        for booking in draft.added {
            let time = if booking.run.is_some() { booking.span.end } else { booking.span.begin };
            if time > site.now {
                site.wake_at(time);
            }
            if booking.run.is_none() {
                self.tell(LeaseChange::Kept(&Kept::of(&booking, site)), site);
            }
            self.bookings.add(booking);
        }
        Ok(())
    }

    /// The change by which the preemptible deadline leases make room for `job`.
    fn displace(
        &mut self,
        job: JobId,
        length: Duration,
        window: Span,
        site: &mut Site<C>,
    ) -> Option<Draft<C::Grant>> {
        let is_movable = |booking: &&Booking<_>| {
            let lease = site.workload.lease(booking.job);
            lease.is_some_and(|lease| lease.is_preemptible && lease.deadline.is_some())
                && !self.bookings.will_suspend(booking.job)
        };
        // Those that run come first, and so have the first claim to stay.
        let movable: Vec<_> = self.bookings.during(window).filter(is_movable).cloned().collect();
        if movable.is_empty() {
            return None;
        }
        let mut draft = Draft { without: movable.iter().map(|it| it.number).collect(), ..Draft::default() };
        let new = self.find(job, length, window, &draft, false, site)?;
        let from = new.span.begin;
        draft.added.push(new);
        let mut moved = Vec::new();
        for old in movable {
            if self.is_clear(&old, &draft, site) {
                draft.without.remove(&old.number);
            } else if old.run.is_some() {
                let rest = if site.policy.restart { length_of(old.job, site) } else { old.span.end - from };
                moved.push((old.job, rest + site.policy.cost.of(site.need_of(old.job)), from));
                draft.added.push(Booking { span: Span { end: from, ..old.span }, ..old });
            } else {
                moved.push((old.job, old.span.length(), site.now));
                draft.dropped.push(old);
            }
        }
        moved.sort_by_key(|(job, ..)| site.workload.lease(*job).map(|lease| lease.deadline));
        for (job, rest, not_before) in moved {
            let lease = site.workload.lease(job)?;
            let window = Span { begin: lease.earliest.max(not_before), end: lease.deadline? };
            let booking = self.find(job, rest, window, &draft, false, site)?;
            draft.added.push(booking);
        }
        Some(draft)
    }

    /// What cannot be had at some time in `window`: bookings, capacity that is out of service, and what
    /// running jobs have a right to. That of preemptible ones counts only if they are to be spared.
    fn holds(
        &self,
        window: Span,
        draft: &Draft<C::Grant>,
        spare_jobs: bool,
        site: &Site<C>,
    ) -> Vec<Kept<C::Grant>> {
        let mut holds = Vec::new();
        let mut hold = |span: Span, total, grant: &C::Grant| {
            if overlap(span, window) {
                let number = holds.len() as u32;
                holds.push(Kept { number, span, total, grant: grant.clone(), has_begun: false });
            }
        };
        let standing = self.bookings.during(window).filter(|it| !draft.without.contains(&it.number));
        standing.chain(&draft.added).for_each(|it| hold(it.span, site.need_of(it.job).total, &it.grant));
        for (_, run) in site.running().filter(|(_, run)| site.workload.lease(run.job).is_none()) {
            let carried = site.ledger().carried(run.job);
            let granted = site.workload.granted(run.job, site.length(run.job));
            let end = granted.map_or(run.promised, |granted| {
                run.promised.max(run.start + carried.debt + (granted - carried.done))
            });
            if spare_jobs || !gives_way(run.job, site) {
                let span = Span { begin: site.now, end: end.max(site.now + Duration(1)) };
                hold(span, site.need(run.request).total, &run.grant);
            }
        }
        for (place, (group, _)) in site.layout.domains[site.domain as usize].groups.iter().enumerate() {
            let (group, mut begin) = (&site.workload.platform.groups[*group], window.begin);
            for changes in 0.. {
                let (nodes, percent, end) =
                    if changes < MOST_CHANGES { group.state_at(begin) } else { (0, 0, Time::NEVER) };
                if (nodes, percent) != (group.count, 100) {
                    let (total, grant) = self.empty.withheld(place, nodes, percent);
                    hold(Span { begin, end }, total, &grant);
                }
                begin = end;
                if begin >= window.end {
                    break;
                }
            }
        }
        holds
    }

    /// The first booking for `job` that lies within `window`.
    fn find(
        &mut self,
        job: JobId,
        length: Duration,
        window: Span,
        draft: &Draft<C::Grant>,
        spare_jobs: bool,
        site: &mut Site<C>,
    ) -> Option<Booking<C::Grant>> {
        let holds = self.holds(window, draft, spare_jobs, site);
        let profile = Profile::reserving(&self.empty, holds.iter().map(|it| it.reservation(&self.empty)));
        let Site { workload, layout, policy, domain, .. } = *site;
        let (cluster, shared) = (&mut self.empty, &mut *site.shared);
        let mut then = Site { now: window.begin, cluster, workload, layout, policy, domain, shared };
        let reservation = profile.earliest(job, length, window.end - length + Duration(1), &mut then)?;
        let (span, grant) = (reservation.span, reservation.into_grant(&mut then));
        Some(Booking { number: self.bookings.next_number(), job, span, grant, run: None })
    }

    /// Whether `booking` can stay as it is.
    fn is_clear(&mut self, booking: &Booking<C::Grant>, draft: &Draft<C::Grant>, site: &Site<C>) -> bool {
        let span = Span { begin: booking.span.begin.max(site.now), ..booking.span };
        let holds = self.holds(span, draft, false, site);
        holds.iter().map(|hold| hold.span.begin.max(span.begin)).all(|time| {
            let at_once = || holds.iter().filter(|hold| (hold.span.begin..hold.span.end).contains(&time));
            at_once().for_each(|hold| self.empty.take(&hold.grant));
            let is_free = self.empty.can_take(&booking.grant);
            at_once().for_each(|hold| self.empty.release(&hold.grant));
            is_free
        })
    }
}
