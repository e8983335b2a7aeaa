//! How fast nodes are and what they draw: the figures of a platform, and the formulas over them.

use std::{iter::repeat_n, str::FromStr};

use crate::{Duration, Error, Key, NodeGroup, Platform, Resource, Result, Table, Trace, Unit, job};

/// The column with the floating-point operations that each CPU of a job performs.
pub const OPERATIONS: &str = "operations";
/// The column with the seconds that a job with operations takes on top of them.
pub const DELAY: &str = "delay";
/// The column with the memory bandwidth that each CPU of a job draws, in GB/s.
pub const BANDWIDTH: &str = "memory_bandwidth";
/// Whether a job takes its run time on cores of any speed, as one with Batsim's `delay` profile does.
pub const FIXED_RUNTIME: Key<bool> = Key::new("fixed_runtime");

/// One processor of a node: cores that share a speed, a memory bandwidth and a power budget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Processor {
    /// How many cores it has; each is one CPU.
    pub cores: u32,
    /// The peak speed of one core, in GFLOPS.
    pub gflops: f64,
    /// The memory bandwidth that its cores share, in GB/s; if `None`, they never contend.
    pub bandwidth: Option<f64>,
    /// What it draws with every core busy, in watts.
    pub watts: Option<f64>,
}

impl Processor {
    /// What one core draws in `state`.
    pub fn core_watts(&self, state: CoreState) -> f64 {
        self.watts.unwrap_or(0.0) / f64::from(self.cores) * state.power_share()
    }

    /// What it draws while `busy` of its cores run jobs.
    pub fn watts_with(&self, busy: u32) -> f64 {
        let free = if busy == 0 { CoreState::Idle } else { CoreState::Beside };
        f64::from(busy) * self.core_watts(CoreState::Busy)
            + f64::from(self.cores.saturating_sub(busy)) * self.core_watts(free)
    }
}

/// HDeepRM's four power states of a core, in the order of their P-state numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreState {
    /// It runs a job.
    Busy,
    /// It runs a job, and the busy cores of its processor want more memory bandwidth than there is.
    Contended,
    /// It is free, beside a busy core.
    Beside,
    /// It is free, as is its whole processor.
    Idle,
}

impl CoreState {
    /// Every state, in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Busy, Self::Contended, Self::Beside, Self::Idle];

    /// The share of its peak speed at which the core works.
    pub const fn speed_share(self) -> f64 {
        [1.0, 0.75, 0.0, 0.0][self as usize]
    }

    /// The share of its peak power that the core draws.
    pub const fn power_share(self) -> f64 {
        [1.0, 1.0, 0.25, 0.05][self as usize]
    }
}

/// The watts of one node or one GPU. Between idle and busy they rise in line with the share in use.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Watts {
    /// Awake, with no job.
    pub idle: f64,
    /// Fully in use.
    pub busy: f64,
    /// While the node sleeps.
    pub asleep: f64,
}

impl Watts {
    /// The most that a file may state for one node or part of one.
    pub const MOST: f64 = 1e9;

    /// Those of `count` such things together.
    pub fn times(self, count: f64) -> Self {
        Self { idle: self.idle * count, busy: self.busy * count, asleep: self.asleep * count }
    }
}

/// `IDLE,BUSY` or `IDLE,BUSY,ASLEEP`.
impl FromStr for Watts {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |word: &str| {
            word.trim()
                .trim_end_matches(['W', 'w'])
                .trim()
                .parse()
                .ok()
                .filter(|it| (0.0..=Self::MOST).contains(it))
        };
        match text.split([',', ':']).map(number).collect::<Option<Vec<f64>>>().as_deref() {
            Some(&[idle, busy]) if idle <= busy => Ok(Self { idle, busy, asleep: 0.0 }),
            Some(&[idle, busy, asleep]) if idle <= busy => Ok(Self { idle, busy, asleep }),
            _ => Err(Error::usage(
                "give the watts when idle, when busy and perhaps when asleep, such as 200,650,15",
            )),
        }
    }
}

/// A network link. Replays ignore links; SimGrid's files need them.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// With a unit of SimGrid's, such as `10Gbps`.
    pub bandwidth: String,
    /// With a unit of SimGrid's, such as `50us`.
    pub latency: String,
}

impl Default for Link {
    fn default() -> Self {
        Self { bandwidth: "10Gbps".to_owned(), latency: "50us".to_owned() }
    }
}

/// Where nodes stand in the network. A job may span zones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zone {
    /// The name that the nodes behind one router share.
    pub name: String,
    /// From each node to that router.
    pub local: Link,
    /// From the router to the rest of the machine.
    pub global: Link,
}

/// The speed, power and network of each node of a [`NodeGroup`]. By default nothing is stated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hardware {
    /// How many times as fast as in the log a job runs here.
    pub speed: Option<f64>,
    /// Its processors, whose cores add up to its CPUs; or none.
    pub processors: Vec<Processor>,
    /// What it draws besides its GPUs and any processors that state their own watts.
    pub watts: Option<Watts>,
    /// What each of its GPUs draws.
    pub gpu_watts: Option<Watts>,
    /// Its place in the network.
    pub zone: Option<Zone>,
}

impl Hardware {
    /// Whether any watts are stated.
    pub fn states_power(&self) -> bool {
        self.watts.is_some()
            || self.gpu_watts.is_some()
            || self.processors.iter().any(|it| it.watts.is_some())
    }
}

impl NodeGroup {
    fn gpu_count(&self) -> f64 {
        self.gpus.map_or(0.0, |gpus| gpus.to_f64())
    }

    /// How many times as fast as in the log a job runs on a core of these `gflops`, given the platform's
    /// `reference` speed.
    pub fn relative_speed(&self, gflops: Option<f64>, reference: Option<f64>) -> f64 {
        let ratio = gflops.zip(reference).map_or(1.0, |(gflops, reference)| gflops / reference);
        // The mean of equal speeds may differ from them in its last digit.
        self.hardware.speed.unwrap_or(1.0) * if (ratio - 1.0).abs() < 1e-12 { 1.0 } else { ratio }
    }

    /// What one node draws while awake with no job.
    pub fn idle_watts(&self) -> f64 {
        let Hardware { watts, gpu_watts, processors, .. } = &self.hardware;
        watts.unwrap_or_default().idle
            + gpu_watts.unwrap_or_default().idle * self.gpu_count()
            + processors.iter().map(|processor| processor.watts_with(0)).sum::<f64>()
    }

    /// What one node draws when all of it is in use.
    pub fn busy_watts(&self) -> f64 {
        let Hardware { watts, gpu_watts, processors, .. } = &self.hardware;
        watts.unwrap_or_default().busy
            + gpu_watts.unwrap_or_default().busy * self.gpu_count()
            + processors.iter().filter_map(|processor| processor.watts).sum::<f64>()
    }

    /// What one node draws while asleep.
    pub fn asleep_watts(&self) -> f64 {
        let Hardware { watts, gpu_watts, .. } = &self.hardware;
        watts.unwrap_or_default().asleep + gpu_watts.unwrap_or_default().asleep * self.gpu_count()
    }

    /// The watts that one busy CPU or GPU adds to [`NodeGroup::idle_watts`], processors apart. The
    /// node's own watts follow its CPUs, or its GPUs where `cpus_known` is false or it states no CPUs.
    pub fn added_watts(&self, resource: Resource, cpus_known: bool) -> f64 {
        let rise = |watts: Option<Watts>| watts.map_or(0.0, |watts| watts.busy - watts.idle);
        let by_cpus = cpus_known && self.cpus.is_some_and(|cpus| cpus.0 > 0);
        let units = self.per_node(resource).filter(|units| *units > 0).map(|it| resource.unit().to_f64(it));
        let own = units.map_or(0.0, |units| rise(self.hardware.watts) / units);
        match resource {
            Resource::Cpus if by_cpus => own,
            Resource::Gpus if by_cpus => rise(self.hardware.gpu_watts),
            Resource::Gpus => rise(self.hardware.gpu_watts) + own,
            _ => 0.0,
        }
    }
}

impl Platform {
    /// Whether any node states its watts.
    pub fn states_power(&self) -> bool {
        self.groups.iter().any(|group| group.hardware.states_power())
    }

    /// The least and the most times as fast as in the log that a job may run, contention included.
    pub fn speed_range(&self) -> (f64, f64) {
        let (reference, mut range) = (self.reference_speed(), (f64::INFINITY, 0.0_f64));
        for group in &self.groups {
            let stated = group.hardware.processors.iter().map(|it| (Some(it.gflops), it.bandwidth.is_some()));
            for (gflops, contends) in
                stated.chain(group.hardware.processors.is_empty().then_some((None, false)))
            {
                let speed = group.relative_speed(gflops, reference);
                let slowed = if contends { CoreState::Contended } else { CoreState::Busy }.speed_share();
                range = (range.0.min(speed * slowed), range.1.max(speed));
            }
        }
        range
    }

    /// Its zones, each with its groups. A group that states none is in one named for its cluster. Only
    /// neighbors share a zone, so that nodes keep their order.
    pub fn zones(&self) -> Vec<(Zone, Vec<&NodeGroup>)> {
        let mut zones: Vec<(Zone, Vec<&NodeGroup>)> = Vec::new();
        for group in self.groups.iter().filter(|group| group.count > 0) {
            let name = || group.cluster.clone().unwrap_or_else(|| "cluster".to_owned());
            let zone =
                group.hardware.zone.clone().unwrap_or_else(|| Zone { name: name(), ..Zone::default() });
            match zones.last_mut() {
                Some((last, groups)) if *last == zone => groups.push(group),
                _ => zones.push((zone, vec![group])),
            }
        }
        zones
    }

    /// The mean GFLOPS of all cores that state theirs. A recorded run time holds on such a core.
    pub fn reference_speed(&self) -> Option<f64> {
        let kinds =
            self.groups.iter().flat_map(|it| it.hardware.processors.iter().map(|kind| (it.count, kind)));
        let counts = kinds.map(|(nodes, kind)| (f64::from(nodes) * f64::from(kind.cores), kind.gflops));
        let (cores, gflops) =
            counts.fold((0.0, 0.0), |sums, (count, each)| (sums.0 + count, sums.1 + count * each));
        if cores > f64::from(1 << 20) {
            return Some(gflops / cores);
        }
        let nodes = self.groups.iter().flat_map(|it| repeat_n(&it.hardware.processors, it.count as usize));
        let each: Vec<f64> = nodes.flatten().flat_map(|it| repeat_n(it.gflops, it.cores as usize)).collect();
        (cores > 0.0).then(|| pairwise_sum(&each) / cores)
    }
}

/// Rounds as numpy's sum does, so that operations equal HDeepRM's to the last of their sixteen digits.
fn pairwise_sum(values: &[f64]) -> f64 {
    if values.len() > 128 {
        let (low, high) = values.split_at(values.len() / 16 * 8);
        return pairwise_sum(low) + pairwise_sum(high);
    }
    let (rows, rest) = values.as_chunks::<8>();
    let [a, b, c, d, e, f, g, h] = std::array::from_fn(|lane| rows.iter().map(|row| row[lane]).sum::<f64>());
    rest.iter().fold(((a + b) + (c + d)) + ((e + f) + (g + h)), |sum, value| sum + value)
}

/// The seconds that the job in a row takes on cores of these `gflops`, if it states its operations.
pub fn operation_seconds(jobs: &Table, row: usize, gflops: f64) -> Option<f64> {
    let delay = jobs.column(DELAY).and_then(|delay| delay.to_f64(row));
    Some(jobs.column(OPERATIONS)?.to_f64(row)? / (gflops * 1e9) + delay.unwrap_or(0.0))
}

impl Trace {
    /// Gives each job that states its operations the run time that they take at the platform's reference
    /// speed. A job that has started keeps its own, unless the trace is about to be `replayed`.
    pub fn time_operations(&mut self, replayed: bool) {
        let gflops = self.jobs.column(OPERATIONS).and_then(|_| self.platform.as_ref()?.reference_speed());
        let (Some(gflops), start) = (gflops, self.jobs.values(job::START)) else { return };
        let timed = |row| {
            let micros = (operation_seconds(&self.jobs, row, gflops)? * 1e6).round();
            Some((row, Some(Duration(micros.clamp(0.0, Unit::Duration.limit() as f64) as i64))))
        };
        let runtimes: Vec<_> =
            (0..self.len()).filter(|row| replayed || start.get(*row).is_none()).filter_map(timed).collect();
        self.jobs.edit(job::RUNTIME, runtimes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Milli;

    #[test]
    fn free_cores_draw_more_beside_a_busy_one() {
        let processor = Processor { cores: 4, gflops: 1.0, bandwidth: None, watts: Some(80.0) };
        assert_eq!([0, 1, 4].map(|busy| processor.watts_with(busy)), [4.0, 35.0, 80.0]);
    }

    #[test]
    fn a_nodes_own_watts_follow_its_gpus_when_cpus_are_unknown() {
        let hardware = Hardware {
            watts: Some(Watts { idle: 100.0, busy: 300.0, asleep: 10.0 }),
            gpu_watts: Some(Watts { idle: 50.0, busy: 250.0, asleep: 1.0 }),
            ..Hardware::default()
        };
        let [cpus, gpus] = [10, 2].map(|count| Some(Milli::whole(count)));
        let group = NodeGroup { count: 1, cpus, gpus, hardware, ..NodeGroup::default() };
        assert_eq!((group.idle_watts(), group.asleep_watts()), (200.0, 12.0));
        let added = |known| [Resource::Cpus, Resource::Gpus].map(|it| group.added_watts(it, known));
        assert_eq!((added(true), added(false)), ([20.0, 200.0], [0.0, 300.0]));
    }
}
