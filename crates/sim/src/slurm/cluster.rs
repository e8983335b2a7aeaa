//! What is fixed about the cluster: its nodes, partitions, accounts and reservations.

use std::{ops::Range, sync::Arc};

use jobtrace_model::{
    Clock, Duration, Error, Milli, Notes, Platform, Resource, Result, Span, Unit, hostlist,
    slurm::{Holding, Partition, Slurm},
};
use rustc_hash::FxHashMap;

use super::{Second, accounts::Accounts, node_set::NodeSet, second};

/// A partition, with its nodes.
pub(super) struct Queue {
    pub settings: Partition,
    pub nodes: NodeSet,
    pub qos: Option<usize>,
    total: [i64; 3],
}

impl Queue {
    /// All that its nodes have.
    pub fn holding<'a>(&self, gpu_type: Option<&'a str>) -> Holding<'a> {
        holding(self.total, self.nodes.len(), gpu_type)
    }
}

/// Amounts in stored units, as Slurm counts them.
pub(super) fn holding(amounts: [i64; 3], nodes: u32, gpu_type: Option<&str>) -> Holding<'_> {
    let [cpus, gpus, memory] =
        [Milli(amounts[0]).to_f64(), Milli(amounts[1]).to_f64(), Unit::Bytes.to_f64(amounts[2])];
    Holding { cpus, memory, gpus, gpu_type, nodes: nodes.into(), billing: cpus }
}

/// Nodes that are set aside, and when.
pub(super) struct Booking {
    pub name: String,
    pub nodes: NodeSet,
    /// In order of time.
    pub times: Vec<Range<Second>>,
}

impl Booking {
    /// Its times that have not ended by `now`.
    pub fn from(&self, now: Second) -> &[Range<Second>] {
        &self.times[self.times.partition_point(|time| time.end <= now)..]
    }
}

pub(super) struct Cluster {
    /// The nodes that jobs are placed on. A pool stands here as many small nodes.
    pub platform: Platform,
    pub slurm: Arc<Slurm>,
    /// The nodes of each group.
    pub groups: Vec<Range<usize>>,
    pub partitions: Vec<Queue>,
    pub accounts: Accounts,
    pub bookings: Vec<Booking>,
    pub total_nodes: usize,
    pub total_cpus: i64,
    /// The highest priority of any partition, QOS and association.
    pub most_priorities: [u32; 3],
}

impl Cluster {
    /// `log` is the time that the log covers.
    pub fn new(platform: Platform, clock: &Clock, log: Span, notes: &mut Notes) -> Result<Self> {
        let slurm = platform.slurm.clone().unwrap_or_default();
        let mut total_nodes = 0;
        let range = |count: u32| {
            total_nodes..{
                total_nodes += count as usize;
                total_nodes
            }
        };
        let groups = platform.groups.iter().map(|group| group.count).map(range).collect();
        let most = |values: &mut dyn Iterator<Item = u32>| values.max().unwrap_or(1);
        let mut cluster = Self {
            groups,
            partitions: Vec::new(),
            accounts: Accounts::new(&slurm.associations),
            bookings: Vec::new(),
            total_nodes,
            total_cpus: platform.total(Resource::Cpus).unwrap_or(0),
            most_priorities: [
                most(&mut slurm.partitions.iter().map(|it| it.job_factor)),
                most(&mut slurm.qos.iter().filter_map(|it| it.priority)),
                most(&mut slurm.associations.iter().filter_map(|it| it.priority)),
            ],
            platform,
            slurm,
        };
        cluster.book(clock, log, notes)?;
        Ok(cluster)
    }

    /// The nodes of the groups whose flags are set.
    pub fn nodes(&self, flags: impl IntoIterator<Item = bool>) -> NodeSet {
        NodeSet::of(
            self.total_nodes,
            self.groups.iter().zip(flags).filter(|it| it.1).flat_map(|it| it.0.clone()),
        )
    }

    /// The place of a job's partition; of several, the first. Queues that the platform says nothing
    /// about are all one partition.
    pub fn partition(&mut self, queue: Option<&str>) -> usize {
        let is_named = |name: &&str| {
            self.slurm.partition(name).is_some()
                || self.platform.groups.iter().any(|it| it.queues.iter().any(|it| it == name))
        };
        let name = queue.into_iter().flat_map(|queue| queue.split(',')).find(is_named).unwrap_or_default();
        self.partitions.iter().position(|it| it.settings.name == name).unwrap_or_else(|| {
            let unstated = || Partition { name: name.to_owned(), ..Partition::default() };
            let settings = self.slurm.partition(name).cloned().unwrap_or_else(unstated);
            let own = self.platform.only(|group| group.serves(Some(name)));
            self.partitions.push(Queue {
                nodes: self.nodes(self.platform.groups.iter().map(|group| group.serves(Some(name)))),
                qos: self.qos(settings.qos.as_deref()),
                total: Resource::ALL.map(|resource| own.total(resource).unwrap_or(0)),
                settings,
            });
            self.partitions.len() - 1
        })
    }

    pub fn qos(&self, name: Option<&str>) -> Option<usize> {
        self.slurm.qos.iter().position(|qos| name.is_some_and(|name| qos.name.eq_ignore_ascii_case(name)))
    }

    /// The place of each node, by its name.
    pub fn places(&self) -> FxHashMap<String, usize> {
        self.platform.names().into_iter().zip(0..).collect()
    }

    fn book(&mut self, clock: &Clock, log: Span, notes: &mut Notes) -> Result<()> {
        const DAY: Second = 86_400;
        const MOST_REPEATS: usize = 100_000;
        let places = if self.slurm.reservations.is_empty() { FxHashMap::default() } else { self.places() };
        for reservation in &self.slurm.reservations {
            let (Some(start), Some(end), Some(hosts)) =
                (reservation.start, reservation.end, &reservation.nodes)
            else {
                continue;
            };
            let [Some(begin), Some(end)] = [start, end].map(|wall| clock.time_of(wall).map(second)) else {
                return Err(Error::input("the reservations have dates, and the log only counts seconds")
                    .hint("pass --origin DATE, the date of its time 0"));
            };
            let nodes = match hosts.eq_ignore_ascii_case("ALL") {
                true => NodeSet::of(self.total_nodes, 0..self.total_nodes),
                false => NodeSet::of(
                    self.total_nodes,
                    hostlist::expand(hosts)?.iter().filter_map(|it| places.get(it).copied()),
                ),
            };
            let has = |flag: &str| reservation.flags.iter().any(|it| it.eq_ignore_ascii_case(flag));
            let repeats =
                [("HOURLY", 3600), ("DAILY", DAY), ("WEEKDAY", DAY), ("WEEKEND", DAY), ("WEEKLY", 7 * DAY)];
            let times = match repeats.into_iter().find(|(flag, _)| has(flag)) {
                None => std::iter::once(begin..end).collect(),
                Some((flag, every)) => {
                    notes.add(format!(
                        "reservation {} is taken to repeat throughout the log",
                        reservation.name
                    ));
                    let first = (second(log.begin) - end).div_euclid(every) * every;
                    let shifts = (first..=second(log.end) - begin).step_by(every as usize).take(MOST_REPEATS);
                    let weekday = i64::from(start.weekday().to_monday_zero_offset());
                    let is_due = |shift: &Second| match (weekday + shift / DAY).rem_euclid(7) {
                        ..5 => flag != "WEEKEND",
                        _ => flag != "WEEKDAY",
                    };
                    shifts.filter(is_due).map(|shift| begin + shift..end + shift).collect()
                }
            };
            self.bookings.push(Booking { name: reservation.name.clone(), nodes, times });
        }
        for (group, nodes) in
            self.platform.groups.iter().zip(&self.groups).filter(|it| !it.0.maintenance.is_empty())
        {
            let times = group
                .maintenance
                .iter()
                .map(|it| it.begin.0.div_euclid(Duration::SECOND.0)..second(it.end))
                .collect();
            self.bookings.push(Booking {
                name: String::new(),
                nodes: NodeSet::of(self.total_nodes, nodes.clone()),
                times,
            });
        }
        Ok(())
    }
}
