//! The leases that have been accepted and have not ended, by time.

use std::collections::BTreeMap;

use jobtrace_model::{Duration, Span, Time};

use crate::{JobId, RunId};

/// A lease's right to resources.
#[derive(Clone, Debug)]
pub(super) struct Booking<G> {
    /// No two bookings have the same.
    pub number: u32,
    pub job: JobId,
    pub span: Span,
    pub grant: G,
    /// Its run, once that has started.
    pub run: Option<RunId>,
}

type Key = (Time, u32);

/// A lease that will be suspended has two bookings: the one that it runs on, and one for its rest.
#[derive(Default)]
pub(super) struct Bookings<G> {
    coming: BTreeMap<Key, Booking<G>>,
    running: BTreeMap<JobId, Booking<G>>,
    /// For each running lease that will be suspended, the booking for its rest.
    rests: BTreeMap<JobId, Key>,
    /// No booking is longer.
    longest: Duration,
    numbered: u32,
}

pub(super) fn overlap(left: Span, right: Span) -> bool {
    left.begin < right.end && right.begin < left.end
}

impl<G> Bookings<G> {
    pub fn next_number(&mut self) -> u32 {
        self.numbered = self.numbered.wrapping_add(1);
        self.numbered
    }

    /// Those that have not started, the soonest first.
    pub fn coming(&self) -> impl ExactSizeIterator<Item = &Booking<G>> {
        self.coming.values()
    }

    /// Those that hold anything in `window`.
    pub fn during(&self, window: Span) -> impl Iterator<Item = &Booking<G>> {
        let near = self.coming.range((window.begin - self.longest, 0)..).map(|(_, booking)| booking);
        let near = near.take_while(move |booking| booking.span.begin < window.end);
        self.running.values().chain(near).filter(move |booking| overlap(booking.span, window))
    }

    pub fn will_suspend(&self, job: JobId) -> bool {
        self.rests.contains_key(&job)
    }

    /// Adds a booking. One that has a run replaces the one that this ran on.
    pub fn add(&mut self, booking: Booking<G>) {
        if booking.run.is_some() {
            self.running.insert(booking.job, booking);
            return;
        }
        let key = (booking.span.begin, booking.number);
        if self.running.contains_key(&booking.job) {
            self.rests.insert(booking.job, key);
        }
        self.longest = self.longest.max(booking.span.length());
        self.coming.insert(key, booking);
    }

    /// Takes out a booking that has not started.
    pub fn cancel(&mut self, booking: &Booking<G>) {
        self.coming.remove(&(booking.span.begin, booking.number));
    }

    /// Forgets a lease that has ended, and gives the booking that it turns out not to need.
    pub fn end(&mut self, job: JobId) -> Option<Booking<G>> {
        self.running.remove(&job);
        self.coming.remove(&self.rests.remove(&job)?)
    }

    /// Takes out a booking whose time to start has come.
    pub fn take_starting(&mut self, now: Time) -> Option<Booking<G>> {
        self.coming.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }

    fn next_suspended(&self, now: Time) -> Option<JobId> {
        self.rests.keys().copied().find(|job| self.running[job].span.end <= now)
    }

    /// Takes out a running booking whose time is up, while its lease has another.
    pub fn take_suspended(&mut self, now: Time) -> Option<RunId> {
        let job = self.next_suspended(now)?;
        self.rests.remove(&job);
        self.running.remove(&job)?.run
    }

    /// Whether a lease is to start or be suspended.
    pub fn are_due(&self, now: Time) -> bool {
        self.coming.keys().next().is_some_and(|first| first.0 <= now) || self.next_suspended(now).is_some()
    }
}
