//! How fast each run goes: at the pace of its slowest core, which contention for bandwidth slows.

use std::sync::Arc;

use jobtrace_model::{
    Duration, Intervals, NodeGroup, Notes, Time, Unit,
    power::{BANDWIDTH, CoreState, FIXED_RUNTIME, operation_seconds},
};

use super::{Socket, bandwidths};
use crate::{
    JobId, Layout, RunId, Workload,
    cluster::{CoreShare, Piece},
};

/// A run in progress. Its work is in microseconds as the log counts them.
#[derive(Clone, Debug, Default)]
struct Going {
    /// From when `work` counts.
    from: Time,
    work: f64,
    /// The work that its estimate has on top of that.
    slack: f64,
    speed: f64,
    /// Whether it takes its time on any core.
    is_fixed: bool,
    domain: u32,
    shares: Vec<CoreShare>,
    bandwidth: i64,
    /// Its place in [`ByCore::held`].
    held: usize,
}

impl Going {
    fn left(&self, now: Time) -> f64 {
        (self.work - (now - self.from).0.max(0) as f64 * self.speed).max(0.0)
    }

    /// When it ends, and when its estimate does.
    fn ends(&self) -> (Time, Time) {
        let after = |work: f64| {
            self.from + Duration((work / self.speed).round().clamp(0.0, Unit::Duration.limit() as f64) as i64)
        };
        (after(self.work), after(self.work + self.slack))
    }
}

/// A processor with the runs on it.
#[derive(Debug)]
struct Loaded {
    socket: Socket,
    drawn: i64,
    runs: Vec<RunId>,
}

impl Loaded {
    fn contends(&self) -> bool {
        self.drawn > self.socket.bandwidth
    }

    fn speed(&self) -> f64 {
        self.socket.speed * if self.contends() { CoreState::Contended } else { CoreState::Busy }.speed_share()
    }
}

#[derive(Debug)]
struct ByCore {
    /// The processors of each domain.
    processors: Vec<Vec<Loaded>>,
    bandwidths: Arc<[i64]>,
    is_busy: Vec<bool>,
    /// The cores of every run so far.
    held: Vec<(JobId, Intervals)>,
}

#[derive(Debug)]
pub(super) struct Pace {
    /// The speed of each node of each domain, which is that of its slowest processor.
    nodes: Vec<Vec<f64>>,
    cores: Option<ByCore>,
    reference: Option<f64>,
    runs: Vec<Going>,
}

impl Pace {
    pub fn new(workload: &Workload, layout: &Layout, by_core: bool) -> Option<Self> {
        let (platform, reference) = (&workload.platform, workload.platform.reference_speed());
        let speed = |group: &NodeGroup| {
            group.relative_speed(
                group.hardware.processors.iter().map(|it| it.gflops).reduce(f64::min),
                reference,
            )
        };
        if !by_core && platform.groups.iter().all(|group| speed(group) == 1.0) {
            return None;
        }
        let nodes = |domain: &crate::Domain| {
            let groups = domain.groups.iter().map(|(group, _)| &platform.groups[*group]);
            groups.flat_map(|group| std::iter::repeat_n(speed(group), group.count as usize)).collect()
        };
        let cores = by_core.then(|| {
            let sockets = Socket::of(platform, layout);
            let count =
                sockets.iter().flatten().map(|it| (it.first_core + it.cores) as usize).max().unwrap_or(0);
            let loaded = |socket| Loaded { socket, drawn: 0, runs: Vec::new() };
            ByCore {
                processors: sockets
                    .into_iter()
                    .map(|sockets| sockets.into_iter().map(loaded).collect())
                    .collect(),
                bandwidths: bandwidths(workload),
                is_busy: vec![false; count],
                held: Vec::new(),
            }
        });
        Some(Self { nodes: layout.domains.iter().map(nodes).collect(), cores, reference, runs: Vec::new() })
    }

    /// Takes a run that works from the first of `times`, and at the log's speed would end at the second
    /// and be promised for the third. Gives it and each run that it slows, with a new end and promise.
    pub fn begin(
        &mut self,
        (id, job): (RunId, JobId),
        (domain, pieces, shares): (u32, &[Piece], &[CoreShare]),
        now: Time,
        [from, end, promised]: [Time; 3],
        workload: &Workload,
    ) -> Vec<(RunId, Time, Time)> {
        let (jobs, row) = (&workload.trace.jobs, workload.job(job).row as usize);
        let is_fixed = workload.lease(job).is_some() || jobs.values(FIXED_RUNTIME).get(row) == Some(true);
        let work = (end - from).0 as f64;
        // Operations give a run time finer than the microsecond, which shows once it is scaled.
        let exact = self
            .reference
            .and_then(|gflops| operation_seconds(jobs, row, gflops))
            .map(|seconds| seconds * 1e6);
        let work = exact.filter(|exact| (exact - work).abs() < 1.0).unwrap_or(work);
        let speeds = &self.nodes[domain as usize];
        let speed = pieces
            .iter()
            .map(|piece| speeds[piece.node as usize])
            .reduce(f64::min)
            .or(speeds.first().copied());
        let speed = speed.filter(|_| !is_fixed).unwrap_or(1.0);
        let slack = (promised - from).0 as f64 - work;
        let mut run =
            Going { from, work, slack, speed, is_fixed, domain, shares: shares.to_vec(), ..Going::default() };

        let mut affected = vec![id];
        if let Some(ByCore { processors, bandwidths, is_busy, held }) = &mut self.cores {
            run.bandwidth = bandwidths.get(job.at()).copied().unwrap_or(0);
            let mut cores = Vec::new();
            for share in shares {
                let processor = &mut processors[domain as usize][share.processor as usize];
                let Socket { first_core, cores: count, .. } = processor.socket;
                let free = (first_core..first_core + count).filter(|core| !is_busy[*core as usize]);
                cores.extend(free.take(share.cores as usize).map(|core| (core, core)));
                let contended = processor.contends();
                processor.drawn += run.bandwidth * i64::from(share.cores);
                affected.extend(processor.runs.iter().filter(|_| processor.contends() != contended));
                processor.runs.push(id);
            }
            cores.iter().for_each(|(core, _)| is_busy[*core as usize] = true);
            run.held = held.len();
            held.push((job, cores.into_iter().collect()));
        }
        self.runs.resize_with(self.runs.len().max(id.at() + 1), Going::default);
        self.runs[id.at()] = run;
        let mut moved = self.retime(affected, now);
        if moved.iter().all(|(other, ..)| *other != id) {
            let (end, promised) = self.runs[id.at()].ends();
            moved.push((id, end, promised));
        }
        moved
    }

    /// Lets a run go, and gives the runs that speed up.
    pub fn end(&mut self, id: RunId, now: Time) -> Vec<(RunId, Time, Time)> {
        let Some(ByCore { processors, is_busy, held, .. }) = &mut self.cores else { return Vec::new() };
        let (run, mut affected) = (&self.runs[id.at()], Vec::new());
        held[run.held]
            .1
            .ranges()
            .iter()
            .for_each(|(low, high)| is_busy[*low as usize..=*high as usize].fill(false));
        for share in &run.shares {
            let processor = &mut processors[run.domain as usize][share.processor as usize];
            let contended = processor.contends();
            processor.drawn -= run.bandwidth * i64::from(share.cores);
            processor.runs.retain(|other| *other != id);
            affected.extend(processor.runs.iter().filter(|_| processor.contends() != contended));
        }
        self.retime(affected, now)
    }

    /// Gives each of `runs` the speed of its slowest core from `now` on, and names those that changed.
    fn retime(&mut self, mut runs: Vec<RunId>, now: Time) -> Vec<(RunId, Time, Time)> {
        let Some(cores) = &self.cores else { return Vec::new() };
        runs.sort_unstable();
        runs.dedup();
        let retime = |id: RunId| {
            let run = &mut self.runs[id.at()];
            let processors = &cores.processors[run.domain as usize];
            let speed = run
                .shares
                .iter()
                .map(|share| processors[share.processor as usize].speed())
                .reduce(f64::min)?;
            // One that is due at this instant ends at it.
            if run.is_fixed || speed == run.speed || run.from < now && run.ends().0 <= now {
                return None;
            }
            (run.work, run.from, run.speed) = (run.left(now), run.from.max(now), speed);
            let (end, promised) = run.ends();
            Some((id, end, promised))
        };
        runs.into_iter().filter_map(retime).collect()
    }

    pub fn left(&self, id: RunId, now: Time) -> Duration {
        Duration(self.runs[id.at()].left(now).round() as i64)
    }

    pub fn cores_of(&self, id: RunId) -> Option<&Intervals> {
        Some(&self.cores.as_ref()?.held[self.runs[id.at()].held].1)
    }

    pub fn into_cores(self) -> Option<Vec<(JobId, Intervals)>> {
        self.cores.map(|cores| cores.held)
    }

    pub fn note(&self, workload: &Workload, notes: &mut Notes) {
        if let Some(gflops) = self.reference {
            notes.add(format!("a run time holds at {gflops:.3} GFLOPS, the mean of the cores, and a job goes at the pace of its slowest"));
        }
        let processors = || workload.platform.groups.iter().flat_map(|group| &group.hardware.processors);
        if self.cores.is_none()
            && workload.trace.jobs.column(BANDWIDTH).is_some()
            && processors().any(|it| it.bandwidth.is_some())
        {
            notes.add("jobs were placed on nodes and not on cores, so they did not contend for bandwidth; set core=first for that");
        }
    }
}
