//! A replay that keeps track of its metric, so that each step can be paid what it changed.
//!
//! The running figure is exact for waits on a plain machine, and a close guess otherwise. The last step
//! of an episode pays the difference to the summary's figure.

use std::sync::Arc;

use jobtrace_model::{Duration, Resource, Result, Time, Trace, derived::SLOWDOWN_BOUND, job};
use jobtrace_sim::{
    Setup, Workload,
    steer::{Event, Phase, Session, Step},
};

use crate::{Metric, metric::main_resource};

#[derive(Clone, Copy)]
struct Tracked {
    phase: Phase,
    has_arrived: bool,
    submit: Time,
    /// When it entered its phase.
    since: Time,
    /// The seconds that the log has for it, and those that it has run here.
    runtime: f64,
    ran: f64,
    /// What it had added to the metric's sum when it entered its phase.
    cost: f64,
    /// What it holds of the main resource, as a share of the machine.
    share: f64,
}

impl Tracked {
    /// What each second in its present phase adds to the metric's sum over jobs.
    fn rate(&self, metric: Metric) -> f64 {
        match (metric, self.phase) {
            (Metric::Wait | Metric::Turnaround, Phase::Waiting) | (Metric::Turnaround, Phase::Running) => 1.0,
            (Metric::Slowdown, Phase::Waiting) => 1.0 / self.runtime.max(SLOWDOWN_BOUND.to_f64()),
            (Metric::Utilization | Metric::Energy | Metric::Edp, Phase::Running) => self.share,
            _ => 0.0,
        }
    }
}

/// A replay, with its metric so far.
pub struct Scored {
    session: Option<Session>,
    pub(crate) metric: Metric,
    /// What happened in the last step.
    pub(crate) events: Vec<Event>,
    pub(crate) last: Step,
    /// What the machine draws, where the environment knows that better than its use tells.
    pub(crate) watts: Option<f64>,
    jobs: Vec<Tracked>,
    idle_watts: f64,
    busy_watts: f64,
    begin: Time,
    now: Time,
    rate: f64,
    sum: f64,
    joules: f64,
}

impl Scored {
    pub(crate) fn new(workload: Arc<Workload>, setup: Setup, metric: Metric) -> Result<Self> {
        let (table, platform, main) =
            (&workload.trace.jobs, &workload.platform, main_resource(&workload.trace));
        let [runtime, elapsed] = [job::RUNTIME, job::ELAPSED].map(|key| table.values(key));
        let (submit, held) = (table.values(job::SUBMIT), Resource::held(main, table));
        let capacity = platform.total(main).unwrap_or(0).max(1) as f64;
        let track = |job: &jobtrace_sim::Job| {
            let row = job.row as usize;
            let submit = submit.get(row).unwrap_or(job.arrival);
            Tracked {
                phase: Phase::Absent,
                has_arrived: false,
                submit,
                since: submit,
                ran: 0.0,
                cost: 0.0,
                runtime: runtime.get(row).or(elapsed.get(row)).unwrap_or_default().to_f64(),
                share: held.get(row).unwrap_or(0) as f64 / capacity,
            }
        };
        let jobs: Vec<Tracked> = workload.jobs.iter().map(track).collect();
        let begin = jobs.iter().map(|job| job.submit).min().unwrap_or_default();
        let groups = || platform.groups.iter().map(|group| (f64::from(group.count), group));
        Ok(Self {
            idle_watts: groups().map(|(nodes, group)| nodes * group.idle_watts()).sum(),
            busy_watts: groups().map(|(nodes, group)| nodes * group.busy_watts()).sum(),
            session: Some(Session::new(workload, setup)?),
            metric,
            events: Vec::new(),
            last: Step::Moved,
            watts: None,
            jobs,
            begin,
            now: begin,
            rate: 0.0,
            sum: 0.0,
            joules: 0.0,
        })
    }

    pub(crate) fn session(&mut self) -> &mut Session {
        self.session.as_mut().expect("an episode is dropped once it has given its schedule")
    }

    pub(crate) fn take_schedule(&mut self) -> Option<Trace> {
        self.session.take_if(|_| self.last == Step::Ended).map(Session::schedule)
    }

    /// Goes on to the next instant or decision.
    pub(crate) fn step(&mut self) -> Result<Step> {
        self.last = self.session().step()?;
        let mut events = std::mem::take(&mut self.events);
        events.clear();
        events.extend(self.session().events());
        events.iter().for_each(|event| self.count(event));
        self.events = events;
        let now = self.session().pass().now();
        self.wait_until(now);
        Ok(self.last)
    }

    fn wait_until(&mut self, time: Time) {
        let seconds = (time - std::mem::replace(&mut self.now, time)).max(Duration::ZERO).to_f64();
        self.sum += self.rate * seconds;
        self.joules +=
            seconds * self.watts.unwrap_or(self.idle_watts + (self.busy_watts - self.idle_watts) * self.rate);
    }

    fn count(&mut self, &Event { time, job, phase }: &Event) {
        self.wait_until(time);
        let (job, metric) = (&mut self.jobs[job.at()], self.metric);
        let seconds = (time - std::mem::replace(&mut job.since, time)).to_f64();
        if !std::mem::replace(&mut job.has_arrived, true) {
            job.cost = Tracked { phase: Phase::Waiting, ..*job }.rate(metric) * seconds;
            self.sum += job.cost;
        }
        job.cost += job.rate(metric) * seconds;
        job.ran += if job.phase == Phase::Running { seconds } else { 0.0 };
        if metric == Metric::Slowdown
            && (phase == Phase::Running || job.phase == Phase::Running && phase == Phase::Absent)
        {
            // From its start it is expected to run as in the log, which faster or slower cores prove wrong.
            let runtime = if phase == Phase::Running { job.runtime.max(job.ran) } else { job.ran };
            let turnaround = (time - job.submit).to_f64() + runtime - job.ran;
            let slowdown = (turnaround / runtime.max(SLOWDOWN_BOUND.to_f64())).max(1.0);
            self.sum += slowdown - std::mem::replace(&mut job.cost, slowdown);
        }
        self.rate -= job.rate(metric);
        job.phase = phase;
        self.rate += job.rate(metric);
    }

    /// The metric of what has happened so far.
    pub(crate) fn so_far(&self) -> f64 {
        let seconds = (self.now - self.begin).to_f64();
        match self.metric {
            Metric::Slowdown | Metric::Wait | Metric::Turnaround => self.sum / self.jobs.len().max(1) as f64,
            Metric::Utilization => self.sum / seconds.max(f64::MIN_POSITIVE),
            Metric::Makespan => seconds,
            Metric::Energy => self.joules,
            Metric::Edp => self.joules * seconds,
        }
    }
}
