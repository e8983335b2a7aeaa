//! What the machine itself does to runs: nodes and cores of different speeds, contention for memory
//! bandwidth, and nodes that sleep. A replay on a platform with none of these has no [`Hardware`].

mod pace;
mod sleep;
mod socket;

use std::sync::Arc;

use jobtrace_model::{Column, Duration, Intervals, JobIndex, Result, Time, Trace, job};

use crate::{JobId, Layout, Policy, Run, RunId, Site, Workload, cluster::Cluster};
use pace::Pace;
pub use sleep::Power;
use sleep::Sleep;
pub use socket::Socket;
pub(crate) use socket::{bandwidths, core_choice};

#[derive(Debug)]
pub(crate) struct Hardware {
    pace: Option<Pace>,
    sleep: Option<Sleep>,
    /// The runs that will end later than was promised. Their disciplines hear of it after the pass.
    slipped: Vec<(RunId, JobId, Time)>,
    /// Under preemption promises stand until they are outrun. Otherwise a job would lose its place by
    /// starting, to one that would then lose it in turn.
    keeps_promises: bool,
}

impl Hardware {
    pub fn new<C: Cluster>(
        workload: &Workload,
        layout: &Layout,
        policy: &Policy,
    ) -> Result<Option<Box<Self>>> {
        let (pace, sleep) = (Pace::new(workload, layout, C::BY_CORE), Sleep::new(workload, layout, policy)?);
        Ok((pace.is_some() || sleep.is_some())
            .then(|| Box::new(Self { pace, sleep, slipped: Vec::new(), keeps_promises: policy.preempt })))
    }

    /// Lets nodes fall asleep and wake up to just before `now`. Gives the domain, place and new state of each.
    pub fn catch_up(&mut self, now: Time) -> Vec<(u32, usize, bool)> {
        self.sleep.as_mut().map(|sleep| sleep.catch_up(now)).unwrap_or_default()
    }

    pub fn next_slip(&mut self) -> Option<(RunId, JobId, Time)> {
        self.slipped.pop()
    }

    /// Adds to a finished `schedule` what only the hardware knows.
    pub fn complete(self, schedule: &mut Trace, workload: &Workload) {
        if let Some(sleep) = self.sleep {
            let end = schedule.jobs.values(job::END).known().max();
            Arc::make_mut(&mut schedule.power).spans =
                end.map(|end| sleep.finish(end, &workload.platform)).unwrap_or_default();
        }
        let Some(pace) = self.pace else { return };
        let (runtime, limit) = (schedule.jobs.values(job::RUNTIME), schedule.jobs.values(job::TIME_LIMIT));
        let slowed = |row| {
            Some((row, Some(runtime.get(row).filter(|it| limit.get(row).is_some_and(|limit| *it > limit))?)))
        };
        let slowed: Vec<_> = (0..schedule.len()).filter_map(slowed).collect();
        schedule.notes.count(
            slowed.len(),
            "job",
            "ran past the time limit on slower cores, which raised the limit",
        );
        schedule.jobs.edit(job::TIME_LIMIT, slowed);
        pace.note(workload, &mut schedule.notes);
        if let Some(held) = pace.into_cores() {
            set_cores(schedule, workload, held);
        }
    }
}

/// Makes the cores that each run `held` its allocation.
fn set_cores(schedule: &mut Trace, workload: &Workload, mut held: Vec<(JobId, Intervals)>) {
    held.sort_by_key(|(job, _)| workload.job(*job).row);
    let (mut jobs, mut parts) = (vec![None; schedule.len()], vec![None; schedule.runs.jobs.len()]);
    for runs in held.chunk_by(|left, right| left.0 == right.0) {
        let row = workload.job(runs[0].0).row;
        for (part, (_, cores)) in schedule.runs.of(JobIndex(row)).zip(runs) {
            parts[part] = Some(cores.to_string());
        }
        jobs[row as usize] = runs.last().map(|(_, cores)| cores.to_string());
    }
    schedule.jobs.set(job::ALLOCATION.name, Column::text(jobs));
    if !parts.is_empty() {
        schedule.runs.rows.set(job::ALLOCATION.name, Column::text(parts));
    }
}

impl<C: Cluster> Site<'_, C> {
    /// Makes a run that has just been opened wait for its nodes to wake, and go at the pace of its cores.
    #[cold]
    pub(crate) fn engage(&mut self, id: RunId) {
        let Some(hardware) = &mut self.shared.hardware else { return };
        let (ledger, now) = (&mut self.shared.ledger, self.now);
        let Run { job, end, promised, ref grant, .. } = *ledger.run(id);
        let is_lease = self.workload.lease(job).is_some();
        let mut delay = Duration::ZERO;
        if let Some(sleep) = &mut hardware.sleep {
            let woken = |node| self.cluster.set_asleep(node, false);
            delay = sleep.claim(self.domain, C::pieces(grant), now, is_lease, woken);
        }
        let working_from = now + delay + ledger.carried(job).debt;
        let mut moved = vec![(id, end + delay, promised + delay)];
        if let Some(pace) = &mut hardware.pace {
            let held = (self.domain, C::pieces(grant), C::core_shares(grant));
            moved = pace.begin(
                (id, job),
                held,
                now,
                [working_from, end + delay, promised + delay],
                self.workload,
            );
        }
        ledger.delay_start(id, now + delay);
        hardware.apply(moved, ledger);
    }

    /// Frees the nodes and cores of a run that has just been closed.
    #[cold]
    pub(crate) fn disengage(&mut self, id: RunId, run: &mut Run<C::Grant>) {
        let Some(hardware) = &mut self.shared.hardware else { return };
        run.start = run.start.min(self.now);
        if let Some(sleep) = &mut hardware.sleep {
            sleep.release(self.domain, C::pieces(&run.grant), self.now);
        }
        let moved = hardware.pace.as_mut().map(|pace| pace.end(id, self.now));
        hardware.apply(moved.unwrap_or_default(), &mut self.shared.ledger);
    }

    /// The useful time, as the log counts it, that a run in progress has still to do; `None` if that is
    /// just the time to its end.
    pub(crate) fn work_left(&self, id: RunId) -> Option<Duration> {
        Some(self.shared.hardware.as_ref()?.pace.as_ref()?.left(id, self.now))
    }

    /// The numbers of the cores that a run in progress holds, and the time, as the log counts it, that its job has done.
    /// Nothing unless the cluster is one of [`Cores`](crate::cluster::Cores).
    pub fn on_cores(&self, id: RunId) -> Option<(&Intervals, Duration)> {
        let cores = self.shared.hardware.as_ref()?.pace.as_ref()?.cores_of(id)?;
        Some((cores, self.length(self.ledger().run(id).job) - self.work_left(id)?))
    }
}

impl Hardware {
    /// Gives runs their new ends, and notes the promises that no longer hold.
    fn apply<G: Default>(&mut self, moved: Vec<(RunId, Time, Time)>, ledger: &mut crate::Ledger<G>) {
        for (id, end, promised) in moved {
            ledger.move_end(id, end);
            if !self.keeps_promises && promised > ledger.run(id).promised {
                self.slipped.push((id, ledger.run(id).job, promised));
            }
        }
    }
}
