//! Whether a lease can be promised, and where and when.

use jobtrace_model::{Duration, Span, Time, job};

use super::{Booked, Booking, Kept};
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

fn overlap(left: Span, right: Span) -> bool {
    left.begin < right.end && right.begin < left.end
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
        let mut bookings = self.bookings.clone();
        let found = [true, false]
            .into_iter()
            .find_map(|spare_jobs| self.find(job, length, window, &bookings, spare_jobs, site));
        match found {
            Some(booking) => bookings.push(booking),
            None => {
                bookings = self.displace(job, length, window, site).ok_or(match lease.deadline {
                    Some(_) => "there was no room for it before its deadline",
                    None => "there was no room for it at the time that it asked for",
                })?
            }
        }
        for booking in &bookings {
            if !self.bookings.iter().any(|old| (old.job, old.span) == (booking.job, booking.span)) {
                let time = if booking.run.is_some() { booking.span.end } else { booking.span.begin };
                Some(time).filter(|time| *time > site.now).into_iter().for_each(|time| site.wake_at(time));
            }
        }
        self.bookings = bookings;
        Ok(())
    }

    /// All bookings, once the preemptible deadline leases have made room for `job`.
    fn displace(
        &mut self,
        job: JobId,
        length: Duration,
        window: Span,
        site: &mut Site<C>,
    ) -> Option<Vec<Booking<C::Grant>>> {
        let is_movable = |booking: &Booking<_>| {
            site.workload
                .lease(booking.job)
                .is_some_and(|lease| lease.is_preemptible && lease.deadline.is_some())
                && overlap(booking.span, window)
                && self.bookings.iter().filter(|other| other.job == booking.job).count() == 1
        };
        let (movable, mut bookings): (Vec<_>, Vec<_>) = self.bookings.iter().cloned().partition(is_movable);
        let new = self.find(job, length, window, &bookings, false, site).filter(|_| !movable.is_empty())?;
        let from = new.span.begin;
        bookings.push(new);
        let mut moved = Vec::new();
        // Those that run have the first claim to stay, and all that stay come before any that moves.
        let (running, waiting): (Vec<_>, Vec<_>) =
            movable.into_iter().partition(|booking| booking.run.is_some());
        for old in running.into_iter().chain(waiting) {
            if self.is_clear(&old, &bookings, site) {
                bookings.push(old);
                continue;
            }
            let mut rest = old.span.length();
            if old.run.is_some() {
                rest = if site.policy.restart { length_of(old.job, site) } else { old.span.end - from };
                rest = rest + site.policy.cost.of(site.need_of(old.job));
                bookings.push(Booking { span: Span { end: from, ..old.span }, ..old.clone() });
            }
            moved.push((old.job, rest, if old.run.is_some() { from } else { site.now }));
        }
        moved.sort_by_key(|(job, ..)| site.workload.lease(*job).map(|lease| lease.deadline));
        for (job, rest, not_before) in moved {
            let lease = site.workload.lease(job)?;
            let window = Span { begin: lease.earliest.max(not_before), end: lease.deadline? };
            bookings.push(self.find(job, rest, window, &bookings, false, site)?);
        }
        Some(bookings)
    }

    /// What cannot be had at some time in `window`: `bookings`, capacity that is out of service, and what
    /// running jobs have a right to. That of preemptible ones counts only if they are to be spared.
    fn holds(
        &self,
        window: Span,
        bookings: &[Booking<C::Grant>],
        spare_jobs: bool,
        site: &Site<C>,
    ) -> Vec<Kept<C::Grant>> {
        let mut holds = Vec::new();
        let mut hold = |span: Span, job: JobId, grant: &C::Grant| {
            if overlap(span, window) {
                holds.push(Kept {
                    span,
                    total: site.need_of(job).total,
                    grant: grant.clone(),
                    has_begun: false,
                });
            }
        };
        bookings.iter().for_each(|booking| hold(booking.span, booking.job, &booking.grant));
        for (_, run) in site.running().filter(|(_, run)| site.workload.lease(run.job).is_none()) {
            let carried = site.ledger().carried(run.job);
            let granted = site.workload.granted(run.job, site.length(run.job));
            let end = granted.map_or(run.promised, |granted| {
                run.promised.max(run.start + carried.debt + (granted - carried.done))
            });
            if spare_jobs || !gives_way(run.job, site) {
                hold(Span { begin: site.now, end: end.max(site.now + Duration(1)) }, run.job, &run.grant);
            }
        }
        for (place, (group, _)) in site.layout.domains[site.domain as usize].groups.iter().enumerate() {
            let (group, mut begin) = (&site.workload.platform.groups[*group], window.begin);
            for changes in 0.. {
                let (nodes, percent, end) =
                    if changes < MOST_CHANGES { group.state_at(begin) } else { (0, 0, Time::NEVER) };
                if (nodes, percent) != (group.count, 100) {
                    let (total, grant) = self.empty.withheld(place, nodes, percent);
                    holds.push(Kept { span: Span { begin, end }, total, grant, has_begun: false });
                }
                begin = end;
                if begin >= window.end {
                    break;
                }
            }
        }
        holds.sort_by_key(|hold| hold.span.begin);
        holds
    }

    /// The first booking for `job` that lies within `window`.
    fn find(
        &mut self,
        job: JobId,
        length: Duration,
        window: Span,
        bookings: &[Booking<C::Grant>],
        spare_jobs: bool,
        site: &mut Site<C>,
    ) -> Option<Booking<C::Grant>> {
        let mut profile = Profile::new(&self.empty);
        for (number, hold) in self.holds(window, bookings, spare_jobs, site).iter().enumerate() {
            profile.reserve(&hold.reservation(number, &self.empty));
        }
        let Site { workload, layout, policy, domain, .. } = *site;
        let (cluster, shared) = (&mut self.empty, &mut *site.shared);
        let mut then = Site { now: window.begin, cluster, workload, layout, policy, domain, shared };
        let reservation = profile.earliest(job, length, window.end - length + Duration(1), &mut then)?;
        Some(Booking { job, span: reservation.span, grant: reservation.into_grant(&mut then), run: None })
    }

    /// Whether `booking` can stay as it is beside `others`.
    fn is_clear(
        &mut self,
        booking: &Booking<C::Grant>,
        others: &[Booking<C::Grant>],
        site: &Site<C>,
    ) -> bool {
        let span = Span { begin: booking.span.begin.max(site.now), ..booking.span };
        let holds = self.holds(span, others, false, site);
        holds.iter().map(|hold| hold.span.begin.max(span.begin)).all(|time| {
            let at_once = || holds.iter().filter(|hold| (hold.span.begin..hold.span.end).contains(&time));
            at_once().for_each(|hold| self.empty.take(&hold.grant));
            let is_free = self.empty.can_take(&booking.grant);
            at_once().for_each(|hold| self.empty.release(&hold.grant));
            is_free
        })
    }
}
