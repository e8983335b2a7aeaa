//! A log that begins in mid-flight, and the jobs that were running then.
//!
//! A dump from some time on has no job that ended before that time. So if a job waited and then started
//! before any job of the log had ended, it waited for jobs that the log lacks. The replay then begins at
//! the last start before the first end, and until then jobs start as the log has them.

use std::sync::atomic::Ordering::Relaxed;

use jobtrace_model::{Allocation, Duration, State, States, Text, Time, Trace, job};
use rustc_hash::FxHashMap;

use super::{
    Second,
    controller::{Controller, Running, Starter},
    node_set::NodeSet,
};
use crate::{
    JobId, Site, Workload,
    cluster::{Grant, Nodes},
};

/// On an empty machine Slurm starts a job well within this.
const NO_WAIT: Duration = Duration::seconds(10);

/// The time up to which the log's own starts stand, if it begins in mid-flight or has a window that does.
pub fn mid_flight(trace: &Trace) -> Option<Time> {
    let [submit, eligible, start, end] =
        [job::SUBMIT, job::ELIGIBLE, job::START, job::END].map(|it| trace.jobs.values(it));
    let (runtime, elapsed) = (trace.jobs.values(job::RUNTIME), trace.jobs.values(job::ELAPSED));
    let first_end = end.known().chain(trace.runs.rows.values(job::END).known()).min().unwrap_or(Time::NEVER);
    let started = |row| start.get(row).filter(|_| runtime.get(row).or(elapsed.get(row)).is_some());
    let early = || (0..trace.len()).filter_map(|row| Some((row, started(row).filter(|it| *it < first_end)?)));
    let waited = |(row, start): (usize, Time)| {
        submit.get(row).max(eligible.get(row)).is_some_and(|it| start - it > NO_WAIT)
    };
    let of_log = early().any(waited).then(|| early().map(|(_, start)| start).max()).flatten();
    let of_window = trace.window.since.filter(|since| start.known().any(|start| start < *since));
    of_log.max(of_window.map(|since| since - Duration(1)))
}

/// The jobs of the window, and with them those that ran before it or were still waiting when it began.
pub(super) fn with_history(trace: &Trace, since: Time) -> Trace {
    let (submit, end, states) =
        (trace.jobs.values(job::SUBMIT), trace.jobs.values(job::END), States::of(&trace.jobs));
    let start = trace.jobs.values(job::START);
    let matters = |row: usize| match submit.get(row).or(start.get(row)) {
        Some(time) if time < since => {
            start.get(row).is_some() || end.get(row) > Some(since) || states.get(row) == Some(State::Pending)
        }
        time => time.is_some_and(|time| trace.window.contains(time)),
    };
    Trace { window: Default::default(), ..trace.filter(matters) }
}

#[derive(Debug)]
pub(super) struct Opening {
    /// When the scheduler begins.
    pub begin: Second,
    /// The jobs that start before that, each with its start and row.
    recorded: FxHashMap<JobId, (Time, usize)>,
    allocations: Text,
    places: FxHashMap<String, usize>,
}

impl Opening {
    pub fn new(
        workload: &Workload,
        until: Option<Time>,
        places: impl FnOnce() -> FxHashMap<String, usize>,
    ) -> Self {
        let start = workload.trace.jobs.values(job::START);
        let recorded = |(id, job): (u32, &crate::Job)| {
            let start = start.get(job.row as usize).filter(|start| Some(*start) <= until)?;
            Some((JobId(id), (start.max(job.arrival), job.row as usize)))
        };
        Self {
            begin: until.map_or(Second::MIN, super::second),
            recorded: (0..).zip(&workload.jobs).filter_map(recorded).collect(),
            allocations: workload.trace.jobs.text(job::ALLOCATION),
            places: until.map(|_| places()).unwrap_or_default(),
        }
    }

    /// When a job starts, if the log is to say.
    pub fn start(&self, job: JobId) -> Option<Time> {
        self.recorded.get(&job).map(|(start, _)| *start)
    }

    /// The nodes that the log has a job on, if the platform has them all.
    fn nodes(&self, row: usize) -> Option<Vec<u32>> {
        let hosts = match Allocation::parse(self.allocations.get(row)?).ok()? {
            Allocation::Hosts(hosts) => hosts,
            Allocation::Holdings(holdings) => holdings.into_iter().map(|(host, _)| host).collect(),
            Allocation::Numbered(_) => return None,
        };
        let nodes: Vec<u32> =
            hosts.iter().map(|host| Some(*self.places.get(host)? as u32)).collect::<Option<_>>()?;
        (NodeSet::of(self.places.len(), nodes.iter().map(|it| *it as usize)).len() as usize == nodes.len())
            .then_some(nodes)
    }
}

impl Controller {
    /// Starts a job where the log has it, else wherever it fits. If it fits nowhere, it joins the queue.
    pub(super) fn start_as_recorded(&mut self, job: u32, site: &mut Site<Nodes>) {
        let (_, row) = self.opening.recorded.remove(&JobId(job)).expect("it has a recorded start");
        let none = NodeSet::none(self.cluster.total_nodes);
        let is_placed = !self.jobs.demand(job).parts.is_empty();
        let nodes = self.opening.nodes(row).filter(|nodes| self.has_room(job, nodes));
        if let Some(nodes) =
            nodes.or_else(|| (is_placed && self.fits(job, &none, false)).then(|| self.choose(job, &none)))
        {
            self.start(job, nodes, site);
        } else if super::second(site.now + site.length(JobId(job))) < self.opening.begin {
            // It is over before the replay begins, so only its usage counts.
            self.limits.count(self.jobs.claims(job), &[], true);
            self.priorities.charge(&self.jobs, &self.jobs.tasks[job as usize], None, self.now);
            let run = site.start(JobId(job), Grant::new());
            self.running.insert(
                job,
                Running { run, start: self.now, until: self.now, nodes: Vec::new(), doomed: None },
            );
        } else {
            return crate::discipline::Discipline::arrive(self, JobId(job), site);
        }
        self.starts[job as usize].store((Starter::Log as u64) << 32, Relaxed);
    }
}
