//! A lease that ran must have kept its terms.

use jobtrace_model::{JobIndex, LeaseKind, Leases, Trace, job};

use super::Verdict;

/// The columns that hold those terms.
pub(super) const COLUMNS: [&str; 3] = [job::LEASE.name, job::REQUESTED_START.name, job::DEADLINE.name];

/// A reservation or an immediate lease starts when it asked to and is never interrupted. A deadline
/// lease starts no sooner than it asked to, and ends by its deadline.
pub(super) fn check(schedule: &Trace, verdict: &mut Verdict) {
    let leases = Leases::of(&schedule.jobs);
    let [start, end] = [job::START, job::END].map(|key| schedule.jobs.values(key));
    let show = |time| schedule.clock().show(time);
    for row in 0..if leases.are_stated() { schedule.len() } else { 0 } {
        let (job, kind) = ((schedule, JobIndex::of(row)), leases.kind(row));
        let (Some(start), Some(asked)) = (start.get(row), leases.start(row)) else { continue };
        let deadline = leases.deadline(row).filter(|deadline| end.get(row) > Some(*deadline));
        let problem = match (kind, deadline) {
            (LeaseKind::BestEffort, _) => continue,
            (LeaseKind::Deadline, _) if start < asked => {
                format!("starts before its lease does, at {}", show(asked))
            }
            (LeaseKind::Deadline, Some(deadline)) => format!("ends after its deadline of {}", show(deadline)),
            (LeaseKind::Deadline, None) => continue,
            _ if start != asked => format!("was reserved for {}, and starts at {}", show(asked), show(start)),
            _ if !schedule.runs.of(job.1).is_empty() => "is interrupted in its reservation".to_owned(),
            _ => continue,
        };
        verdict.add("reservation", job, Some(start), || problem);
    }
}
