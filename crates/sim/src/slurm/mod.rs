//! The policy `slurm`: Slurm's two scheduling loops, set from the platform's configuration.
//!
//! The rules are those of Slurm's documentation and of release 22.05, where a pass takes no time.

mod accounts;
mod arrays;
mod backfill;
mod choice;
mod cluster;
mod controller;
mod ends;
mod fair_share;
mod forecast;
mod jobs;
mod limits;
mod main_loop;
mod node_set;
mod occupancy;
mod opening;
mod plan;
mod preemption;
mod preparation;
mod priority;
mod queue;
#[cfg(test)]
mod tests;
mod timers;

use std::{
    cmp::Reverse,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use jobtrace_model::{
    Column, Duration, Error, Key, Notes, Platform, Result, Span, Text, Time, Trace, Window, job,
};
use rand::{RngExt, SeedableRng};

use crate::{
    Engine, Layout, Setup, Workload,
    cluster::Nodes,
    discipline::Discipline,
    estimate::{Estimate, Method},
    place::Placement,
    policy::{Shares, flag, same_word},
};
use cluster::Cluster;
use controller::{Controller, Event};
pub use opening::mid_flight;
pub use preparation::without_lost_work;

/// The columns that it looks at, besides those of every replay.
pub const COLUMNS: &[&str] =
    &["account", "qos", "end", "array", "array_throttle", "constraints", "reservation", "allocation"];

/// In a schedule, what started each job: `main`, `backfill`, or `log` if it was running when the replay began.
pub const STARTED_BY: Key<Text> = Key::new("started_by");

/// Slurm counts whole seconds.
type Second = i64;

/// The first whole second from `time` on.
fn second(time: Time) -> Second {
    seconds(Duration(time.0))
}

fn seconds(length: Duration) -> Second {
    length.0.div_euclid(Duration::SECOND.0) + Second::from(length.0.rem_euclid(Duration::SECOND.0) > 0)
}

/// What follows `slurm:` in a policy.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Slurm's settings, to stand over the platform's.
    pub overrides: Vec<(String, String)>,
    /// Whether the seed sets the timers' phase, and which events a second's look just misses. If not,
    /// the timers tick at the first arrival.
    pub jitter: bool,
    /// Whether a log that begins in mid-flight starts with the jobs that were running.
    pub warm_start: bool,
    /// When the replay then begins; if `None`, the log tells.
    pub begin: Option<Time>,
    /// For tests of the shortcuts: whether to work out every reservation, and whether to skip no tick.
    pub(crate) plain: bool,
    pub(crate) every_tick: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            overrides: Vec::new(),
            jitter: true,
            warm_start: true,
            begin: None,
            plain: false,
            every_tick: false,
        }
    }
}

impl Options {
    /// Takes one `key=value`, or a `key` alone. False if it is a key of every policy that applies here too.
    pub(crate) fn set(&mut self, setting: &str) -> Result<bool> {
        let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
        let (key, value) = (key.trim(), value.trim().trim_matches(['"', '\'']));
        if ["estimate", "statistic", "factor", "overrun", "cost"].iter().any(|it| same_word(it, key)) {
            return Ok(false);
        } else if same_word("jitter", key) {
            self.jitter = flag(value)?;
        } else if same_word("warm_start", key) {
            self.warm_start = flag(value)?;
        } else {
            // Which partitions and accounts there are is not known yet.
            if !key.contains('.') {
                Platform::default().configure(key, value).map_err(Error::into_usage)?;
            }
            self.overrides.push((key.to_owned(), value.to_owned()));
        }
        Ok(true)
    }
}

pub(crate) fn replay(given: &Workload, setup: &Setup, options: &Options) -> Result<Trace> {
    let log = given.windowed.as_ref().unwrap_or(&given.trace);
    let until = options.begin.or_else(|| mid_flight(log)).filter(|_| options.warm_start);
    let since = log.window.since.filter(|_| until.is_some());
    let mut notes = Notes::default();
    let trace = since.map_or_else(|| given.trace.clone(), |since| opening::with_history(log, since));
    let workload = Arc::new(Workload::new(&preparation::prepare(trace, options, &mut notes)?)?);
    let controller = Controller::new(&workload, setup, options, until, &mut notes)?;
    let (starts, is_multifactor) =
        (controller.starts.clone(), controller.cluster.slurm.settings.is_multifactor());

    let mut setup = Setup { allocations: setup.allocations && !controller.is_pool, ..setup.clone() };
    setup.policy.shares = Shares::Node;
    let layout = Arc::new(Layout::new(&workload, &setup.policy)?);
    let nodes = Nodes::new(&workload, &layout, 0, Placement::First, setup.seed);
    let discipline: Box<dyn Discipline<Nodes>> = Box::new(controller);
    let mut schedule = Engine::new(workload.clone(), layout, setup, [(nodes, discipline)])?.run()?;

    let mut of_row = vec![0; schedule.len()];
    workload
        .jobs
        .iter()
        .zip(starts.iter())
        .for_each(|(job, start)| of_row[job.row as usize] = start.load(Relaxed));
    let starters = of_row.iter().map(|start| ((start >> 32) as u32).checked_sub(1));
    schedule.jobs.set(STARTED_BY.name, Column::Text(Text::from_codes(["main", "backfill", "log"], starters)));
    // These were Slurm's own word on the recorded runs.
    schedule.jobs.retain(|name, _| name != "flags" && name != job::PRIORITY.name);
    if is_multifactor {
        let priorities = of_row.iter().map(|start| Some(i64::from(*start as u32)).filter(|it| *it > 0));
        schedule.jobs.set(job::PRIORITY.name, Column::of(priorities));
    }
    if let Some(until) = until {
        let count = of_row.iter().filter(|start| *start >> 32 == controller::Starter::Log as u64).count();
        let time = schedule.clock().describe(Time::seconds(second(until)));
        notes.count(
            count,
            "job",
            format_args!("started as recorded, since the replay begins in mid-flight, at {time}"),
        );
    }
    schedule.window = Window { since, until: None };
    schedule.notes.extend(&notes);
    Ok(schedule)
}

impl Controller {
    fn new(
        workload: &Workload,
        setup: &Setup,
        options: &Options,
        until: Option<Time>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let (clock, policy) = (workload.trace.clock(), &setup.policy);
        let log = workload.trace.span().unwrap_or(Span { begin: Time::ZERO, end: Time::ZERO });
        let units = preparation::as_small_nodes(workload, notes);
        let is_pool = units.is_some();
        let mut cluster =
            Cluster::new(units.unwrap_or_else(|| workload.platform.clone()), clock, log, notes)?;
        let (standings, mut limits) = (preemption::Standings::new(&cluster.slurm), limits::Limits::default());
        let jobs = jobs::Jobs::new(workload, policy.overrun, &mut cluster, &standings, &mut limits, notes)?;
        preparation::note_assumptions(workload, &cluster, until.is_some(), notes);

        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(setup.seed);
        let [full_pass, backfill, update] =
            [(); 3].map(|()| if options.jitter { random.random() } else { 0.0 });
        let (first, period) = (second(log.begin), priority::Priorities::period(&cluster.slurm.settings));
        let updated = first - (update * period as f64) as Second;
        let stays = jobs
            .withdrawn
            .iter()
            .flat_map(|it| [(it.1, Event::Join(it.0)), (it.2.max(it.1), Event::Withdraw(it.0))]);
        let bookings = (0..).zip(&cluster.bookings).flat_map(|(at, booking)| {
            booking
                .times
                .iter()
                .flat_map(move |time| [(time.start, Event::Look), (time.end, Event::BookingEnds(at))])
        });
        let events = stays.chain(bookings).chain(until.map(|until| (second(until), Event::Look)));
        Ok(Self {
            events: events.map(Reverse).collect(),
            priorities: priority::Priorities::new(&cluster, clock, updated),
            occupancy: occupancy::Occupancy::new(&cluster, &jobs, standings),
            opening: opening::Opening::new(workload, until, || cluster.places()),
            timers: timers::Timers::new(&cluster.slurm.settings, first, [full_pass, backfill]),
            queue: queue::Queue::new(cluster.partitions.len()),
            running: Default::default(),
            suspended: Vec::new(),
            now: updated,
            main_loop: Default::default(),
            backfill: Default::default(),
            chooser: Default::default(),
            among: Default::default(),
            seed: options.jitter.then(|| random.random()),
            woken: Second::MIN,
            is_pool,
            varies: cluster.platform.varies(),
            estimates: policy.estimate != [Estimate::Method(Method::Limit)] || policy.factor.is_some(),
            is_plain: options.plain,
            every_tick: options.every_tick,
            starts: Arc::new(workload.jobs.iter().map(|_| AtomicU64::new(0)).collect()),
            cluster,
            jobs,
            limits,
        })
    }
}
