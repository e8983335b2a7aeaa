//! The terms of the jobs that ask for a time.

use jobtrace_model::{Duration, LeaseKind, Leases, Table, Time, job};

use crate::{Job, JobId, Workload};

/// When a lease may start, and for how long it is booked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lease {
    pub earliest: Time,
    /// When it must have ended; without one it must start at `earliest`.
    pub deadline: Option<Time>,
    pub is_preemptible: bool,
}

impl Lease {
    /// The terms of each job; empty if none has any.
    pub fn of(table: &Table, jobs: &[Job]) -> Vec<Option<Self>> {
        let (leases, preemptible) = (Leases::of(table), table.values(job::PREEMPTIBLE));
        let terms = |job: &Job| {
            let (row, kind) = (job.row as usize, leases.kind(job.row as usize));
            let earliest = leases.start(row).filter(|_| kind != LeaseKind::BestEffort)?;
            Some(Self {
                earliest: if kind == LeaseKind::Reservation { earliest } else { earliest.max(job.arrival) },
                deadline: leases.deadline(row).filter(|_| kind == LeaseKind::Deadline),
                is_preemptible: preemptible.get(row) == Some(true),
            })
        };
        let any = leases.are_stated() && jobs.iter().any(|job| terms(job).is_some());
        if any { jobs.iter().map(terms).collect() } else { Vec::new() }
    }
}

impl Workload {
    #[inline]
    pub(crate) fn lease(&self, job: JobId) -> Option<&Lease> {
        self.leases.get(job.at())?.as_ref()
    }

    /// Whether anything is known ahead that policies must plan around: leases, or maintenance.
    pub(crate) fn has_bookings(&self) -> bool {
        !self.leases.is_empty() || self.platform.groups.iter().any(|group| !group.maintenance.is_empty())
    }

    /// The time that a job has a right to: its limit, or the `length` that it runs for if that is more.
    pub(crate) fn granted(&self, job: JobId, length: Duration) -> Option<Duration> {
        Some(self.job(job).limit).filter(|limit| *limit < Duration::UNLIMITED).map(|limit| limit.max(length))
    }
}
