//! A machine: groups of like nodes, who may use them, and how they change over time.

use std::sync::Arc;

use crate::{Bytes, Duration, Milli, Span, Steps, Table, Time, Unit, Values, job, slurm::Slurm};

/// Something that jobs hold while they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    /// Processors or cores, stored as [`Milli`].
    Cpus,
    /// GPUs, stored as [`Milli`].
    Gpus,
    /// Memory, stored as [`Bytes`].
    Memory,
}

impl Resource {
    /// Every resource, in the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Cpus, Self::Gpus, Self::Memory];

    /// Its name in flags and results.
    pub const fn name(self) -> &'static str {
        ["cpus", "gpus", "memory"][self as usize]
    }

    /// Its name in a sentence, after an amount.
    pub const fn noun(self) -> &'static str {
        ["CPUs", "GPUs", "MiB of memory"][self as usize]
    }

    /// The unit of its stored amounts.
    pub const fn unit(self) -> Unit {
        [Unit::Milli, Unit::Milli, Unit::Bytes][self as usize]
    }

    /// A stored amount in a sentence, such as "8 GPUs".
    pub fn show(self, amount: i64) -> String {
        let noun = if amount == Milli::ONE.0 { self.noun().trim_end_matches('s') } else { self.noun() };
        format!("{} {noun}", self.unit().show(amount))
    }

    /// What a format that knows only processors counts: CPUs, unless these jobs state only GPUs.
    pub fn processors(jobs: &Table) -> Self {
        if Self::Cpus.held(jobs).is_empty() && !Self::Gpus.held(jobs).is_empty() {
            Self::Gpus
        } else {
            Self::Cpus
        }
    }

    /// How much of it each job or run holds, in stored units.
    pub fn held(self, table: &Table) -> Values<'_, i64> {
        match self {
            Self::Cpus => table.values(job::CPUS).untyped(),
            Self::Gpus => table.values(job::GPUS).untyped(),
            Self::Memory => table.values(job::MEMORY).untyped(),
        }
    }
}

/// A repeating share of each node's CPUs and GPUs that is left to jobs.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// How often it repeats, counted from the clock's zero.
    pub period: Duration,
    /// From each offset into the period, the percent left. The first offset is 0, and they ascend.
    pub percents: Vec<(Duration, u8)>,
}

impl Pattern {
    /// One of the patterns of Alibaba's PAI simulator, by its number. Number 0 leaves everything.
    pub fn of_pai(number: i64) -> crate::Result<Option<Self>> {
        const STEPS: [&[(i64, u8)]; 8] = [
            &[],
            &[(0, 100), (62, 60)],
            &[(0, 60), (10, 100), (62, 60)],
            &[(0, 100), (20, 90), (40, 80), (60, 70), (80, 60), (100, 50)],
            &[(0, 50), (20, 60), (40, 70), (60, 80), (80, 90), (100, 100)],
            &[
                (0, 100),
                (10, 90),
                (20, 80),
                (30, 70),
                (40, 60),
                (50, 50),
                (70, 40),
                (80, 70),
                (90, 80),
                (100, 90),
                (110, 100),
            ],
            &[(0, 100), (20, 60), (50, 100), (60, 40), (110, 100)],
            &[(0, 100), (20, 90), (50, 100), (60, 80), (110, 100)],
        ];
        let steps = usize::try_from(number).ok().and_then(|number| STEPS.get(number));
        let steps = steps.ok_or_else(|| {
            crate::Error::usage(format!("PAI has no pattern {number}")).hint("choose from 0 to 7")
        })?;
        let percents = steps.iter().map(|(from, percent)| (Duration::seconds(*from), *percent)).collect();
        Ok((number > 0).then_some(Self { period: Duration::seconds(124), percents }))
    }

    /// The percent left at `time`, and when that step ends.
    pub fn at(&self, time: Time) -> (u8, Time) {
        let offset = Duration(time.0.rem_euclid(self.period.0));
        let next = self.percents.partition_point(|(from, _)| *from <= offset);
        let until = self.percents.get(next).map_or(self.period, |(from, _)| *from);
        (self.percents[next - 1].1, time + (until - offset))
    }
}

/// Nodes that are all alike.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeGroup {
    /// The host names, one for each node; or none.
    pub names: Vec<String>,
    /// How many nodes there are, at the most.
    pub count: u32,
    /// The CPUs of one node.
    pub cpus: Option<Milli>,
    /// The GPUs of one node.
    pub gpus: Option<Milli>,
    /// The memory of one node.
    pub memory: Option<Bytes>,
    /// The type of their GPUs.
    pub gpu_type: Option<String>,
    /// Their memory, where the scheduler hands it out without counting; `memory` is then `None`.
    pub untracked_memory: Option<Bytes>,
    /// What jobs can ask of them by name, in their `constraints` column.
    pub features: Vec<String>,
    /// Slurm takes nodes of lower weight first; 1 if `None`.
    pub weight: Option<u32>,
    /// What one node costs to buy.
    pub price: Option<f64>,
    /// The queues that may use them; every queue if empty.
    pub queues: Vec<String>,
    /// The cluster that they belong to, when a trace has several.
    pub cluster: Option<String>,
    /// From each time on, how many of them (the first so many) are in service; times ascend. Before
    /// the first time its count holds too. If empty, they all always are.
    pub in_service: Vec<(Time, u32)>,
    /// The share of each node that is left to jobs; all of it if `None`.
    pub pattern: Option<Pattern>,
    /// The windows in which none of them is in service, in order and apart.
    pub maintenance: Vec<Span>,
    /// The speed, power and network of each node.
    pub hardware: crate::power::Hardware,
}

impl NodeGroup {
    /// How much of `resource` one node has, in stored units, if that is stated.
    pub fn per_node(&self, resource: Resource) -> Option<i64> {
        match resource {
            Resource::Cpus => self.cpus.map(|cpus| cpus.0),
            Resource::Gpus => self.gpus.map(|gpus| gpus.0),
            Resource::Memory => self.memory.map(|memory| memory.0),
        }
    }

    /// How much of `resource` one node leaves to jobs when its pattern stands at `percent`.
    pub fn per_node_at(&self, resource: Resource, percent: u8) -> i64 {
        let all = self.per_node(resource).unwrap_or(0);
        if resource == Resource::Memory { all } else { all * i64::from(percent) / 100 }
    }

    /// Whether jobs of `queue` may run here. It may be several queues, with commas between.
    pub fn serves(&self, queue: Option<&str>) -> bool {
        let names = |ours: &str, queue: &str| ours == queue || queue.split(',').any(|name| name == ours);
        self.queues.is_empty() || self.queues.iter().any(|ours| queue.is_some_and(|it| names(ours, it)))
    }

    /// At `time`: the nodes in service, the percent of each that is left to jobs, and when either
    /// may next change.
    pub fn state_at(&self, time: Time) -> (u32, u8, Time) {
        let (nodes, until) = self.in_service_at(time);
        let (percent, step_end) =
            self.pattern.as_ref().map_or((100, Time::NEVER), |pattern| pattern.at(time));
        (nodes, percent, until.min(step_end))
    }

    /// The nodes in service at `time`, and when that may next change.
    pub fn in_service_at(&self, time: Time) -> (u32, Time) {
        let next = self.in_service.partition_point(|(from, _)| *from <= time);
        let nodes = self.in_service.get(next.saturating_sub(1)).map_or(self.count, |(_, nodes)| *nodes);
        let until = self.in_service.get(next).map_or(Time::NEVER, |(from, _)| *from);
        let (closed, change) = self.maintenance_at(time);
        (if closed { 0 } else { nodes }, until.min(change))
    }
}

/// A machine. A resource that no group states is no constraint; one that some state is 0 on the others.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Platform {
    /// Its nodes, in order.
    pub groups: Vec<NodeGroup>,
    /// How its Slurm is set up, if that is known.
    pub slurm: Option<Arc<Slurm>>,
    /// What a kilowatt-hour costs.
    pub tariff: Option<f64>,
}

impl Platform {
    /// The most nodes that a platform may have.
    pub const MOST_NODES: u64 = 2_000_000;

    /// One pool of resources with no node boundaries, which is the same as one large node.
    pub fn pool(cpus: Option<Milli>, gpus: Option<Milli>) -> Self {
        Self { groups: vec![NodeGroup { count: 1, cpus, gpus, ..NodeGroup::default() }], ..Self::default() }
    }

    /// The number of nodes.
    pub fn nodes(&self) -> u64 {
        self.groups.iter().map(|group| u64::from(group.count)).sum()
    }

    /// The name of each node, in order. One that has none is `node` and its place, counted from 0.
    pub fn names(&self) -> Vec<String> {
        let own =
            self.groups.iter().flat_map(|group| (0..group.count as usize).map(|at| group.names.get(at)));
        own.enumerate().map(|(at, name)| name.cloned().unwrap_or_else(|| format!("node{at}"))).collect()
    }

    /// Replaces each of its times, as when it is put on another clock.
    pub fn change_times(&mut self, change: impl Fn(Time) -> Time) {
        let steps = self.groups.iter_mut().flat_map(|group| &mut group.in_service);
        steps.for_each(|(from, _)| *from = change(*from));
        let windows = self.groups.iter_mut().flat_map(|group| &mut group.maintenance);
        windows.for_each(|window| *window = Span { begin: change(window.begin), end: change(window.end) });
    }

    /// Whether it comes with the settings of its Slurm, as from a `slurm.conf`.
    pub fn runs_slurm(&self) -> bool {
        self.slurm.as_ref().is_some_and(|slurm| slurm.configured)
    }

    /// Whether any group states `resource`.
    pub fn states(&self, resource: Resource) -> bool {
        self.groups.iter().any(|group| group.per_node(resource).is_some())
    }

    /// Whether its capacity changes over time.
    pub fn varies(&self) -> bool {
        let varies = |group: &NodeGroup| group.in_service.iter().any(|(_, nodes)| *nodes != group.count);
        self.groups
            .iter()
            .any(|group| group.pattern.is_some() || !group.maintenance.is_empty() || varies(group))
    }

    /// All of `resource`, with every node in service, if it is stated.
    pub fn total(&self, resource: Resource) -> Option<i64> {
        let of = |group: &NodeGroup| Some(group.per_node(resource)?.saturating_mul(group.count.into()));
        self.groups.iter().filter_map(of).reduce(i64::saturating_add)
    }

    /// The part of the platform whose groups `keep` accepts.
    pub fn only(&self, keep: impl Fn(&NodeGroup) -> bool) -> Self {
        Self { groups: self.groups.iter().filter(|group| keep(group)).cloned().collect(), ..self.clone() }
    }

    /// How much of `resource` is left to jobs over `span`, if it is stated.
    pub fn capacity(&self, resource: Resource, span: Span) -> Option<Steps> {
        let (mut first, mut moves) = (0_i64, Vec::new());
        for group in &self.groups {
            let (mut time, mut before) = (span.begin, None);
            while before.is_none() || time < span.end {
                let (nodes, percent, until) = group.state_at(time);
                let amount = group.per_node_at(resource, percent).saturating_mul(nodes.into());
                match before {
                    None => first = first.saturating_add(amount),
                    Some(before) => moves.push((time, amount - before)),
                }
                (time, before) = (until, Some(amount));
            }
        }
        self.states(resource).then(|| Steps::from_moves(first, moves))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capacity_follows_the_nodes_in_service_and_the_pattern() {
        let group = NodeGroup {
            count: 2,
            gpus: Some(Milli(100)),
            in_service: vec![(Time(5), 1), (Time(15), 2)],
            pattern: Some(Pattern {
                period: Duration(20),
                percents: vec![(Duration(0), 100), (Duration(10), 50)],
            }),
            ..NodeGroup::default()
        };
        let (platform, span) =
            (Platform { groups: vec![group], ..Platform::default() }, Span { begin: Time(0), end: Time(25) });
        let capacity = platform.capacity(Resource::Gpus, span).unwrap();
        assert_eq!([0, 10, 15, 20].map(|time| capacity.at(Time(time))), [100, 50, 100, 200]);
        assert_eq!(platform.capacity(Resource::Cpus, span), None);
    }
}
