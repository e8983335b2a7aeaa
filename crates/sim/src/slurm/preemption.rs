//! Preemption by partition or by QOS.

use std::cmp::Reverse;

use jobtrace_model::{
    Duration,
    slurm::{Partition, Slurm},
};

use super::{
    Second,
    controller::{Controller, Event},
    node_set::NodeSet,
    occupancy::Tenant,
    seconds,
};
use crate::{
    JobId, Site,
    cluster::{Amount, Nodes},
};

/// What becomes of a preempted job.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Cancel,
    Requeue,
    Suspend,
}

/// A partition or QOS, as preemption sees it.
#[derive(Clone, Debug, Default)]
struct Standing {
    name: String,
    /// Jobs of a lower rank are preempted first.
    rank: u32,
    /// `None` if its jobs cannot be preempted.
    mode: Option<Mode>,
    grace: Second,
    exempt: Second,
    /// Whether it preempts each standing.
    preempts: Vec<bool>,
    precedence: u32,
}

/// The first is that of jobs which neither preempt nor are preempted.
#[derive(Clone, Debug)]
pub(super) struct Standings {
    all: Vec<Standing>,
    by_qos: bool,
    is_on: bool,
}

impl Standings {
    pub fn new(slurm: &Slurm) -> Self {
        let settings = &slurm.settings;
        let mode = |own: &[&str]| {
            let words = if own.is_empty() || own == ["cluster"] { &settings.preempt_mode[..] } else { own };
            let requeue = if settings.requeue { Mode::Requeue } else { Mode::Cancel };
            let modes = [("CANCEL", Mode::Cancel), ("REQUEUE", requeue), ("SUSPEND", Mode::Suspend)];
            modes.into_iter().find(|(word, _)| words.contains(word)).map(|(_, mode)| mode)
        };
        let standing = |name: &str, rank, own, grace: Duration, exempt: Option<Duration>| {
            // Slurm suspends a job at once, however long it has run.
            let delay = |length: Duration| if mode(own) == Some(Mode::Suspend) { 0 } else { seconds(length) };
            let exempt = exempt.or(settings.preempt_exempt_time).map_or(0, delay);
            Standing {
                name: name.to_owned(),
                rank,
                mode: mode(own),
                grace: delay(grace),
                exempt,
                ..Standing::default()
            }
        };
        let (mut all, by_qos) = (vec![Standing::default()], settings.preempt_type == "preempt/qos");
        if slurm.preempts() && by_qos {
            let each = slurm.qos.iter();
            all.extend(each.map(|it| {
                standing(
                    &it.name,
                    it.priority.unwrap_or(0),
                    &it.preempt_mode,
                    it.grace_time,
                    it.preempt_exempt_time,
                )
            }));
        } else if slurm.preempts() {
            all.extend(
                slurm
                    .partitions
                    .iter()
                    .map(|it| standing(&it.name, it.tier, &it.preempt_mode, it.grace_time, None)),
            );
        }
        for at in 1..all.len() {
            let is_below = |other: &Standing| match by_qos {
                true => slurm.qos[at - 1].preempts.contains(&other.name) && other.name != all[at].name,
                false => other.rank < all[at].rank,
            };
            all[at].preempts = all.iter().map(|other| other.mode.is_some() && is_below(other)).collect();
        }
        // A job goes ahead of those that it could preempt, which for partitions their tiers see to.
        for _ in 0..if by_qos { all.len().min(100) } else { 0 } {
            for at in 1..all.len() {
                let below = all.iter().zip(&all[at].preempts).filter(|it| *it.1);
                all[at].precedence =
                    below.map(|(other, _)| (other.precedence + 1).min(0x7fff)).max().unwrap_or(0);
            }
        }
        Self { is_on: all.iter().any(|it| it.preempts.contains(&true)), all, by_qos }
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    pub fn of(&self, partition: &Partition, qos: Option<usize>) -> u32 {
        let of_partition = || self.all.iter().position(|it| it.name == partition.name);
        let place = if self.by_qos { qos.map(|qos| qos + 1) } else { of_partition() };
        place.filter(|_| self.is_on).unwrap_or(0) as u32
    }

    pub fn precedence(&self, standing: u32) -> u32 {
        self.all[standing as usize].precedence
    }

    pub fn preempts_any(&self, standing: u32) -> bool {
        self.all[standing as usize].preempts.contains(&true)
    }

    #[inline]
    pub fn preempts(&self, ours: u32, theirs: u32) -> bool {
        self.all[ours as usize].preempts[theirs as usize]
    }

    /// How long a job runs before it can be preempted; `None` if it never can.
    pub fn exempt(&self, standing: u32) -> Option<Second> {
        let standing = &self.all[standing as usize];
        standing.mode.map(|_| standing.exempt)
    }
}

impl Controller {
    /// The jobs that must go for `job` to fit outside `barred`, which it must be able to with preemption.
    /// They are the fewest from the head of Slurm's order of victims, less those not on the nodes chosen.
    pub(super) fn victims(&mut self, job: u32, barred: &NodeSet) -> Vec<u32> {
        let (jobs, occupancy) = (&self.jobs, &self.occupancy);
        let youngest_first = self.cluster.slurm.settings.preempt_youngest_first;
        let order = |tenant: &Tenant| {
            let (running, standing) = (&self.running[&tenant.job], jobs.profile(tenant.job).standing);
            let rank = (occupancy.standings.all[standing as usize].rank, running.nodes.len());
            (running.doomed.is_none(), (!youngest_first).then_some(rank), Reverse(running.start), tenant.job)
        };
        let (mut victims, mut taken) = (Vec::new(), barred.clone());
        for part in &jobs.demand(job).parts {
            let kind = &jobs.kinds[part.kind as usize];
            let cleared = |at: usize| {
                let node = &occupancy.nodes[at];
                let mut yielding: Vec<&Tenant> =
                    node.tenants.iter().filter(|it| occupancy.yields(it, kind)).collect();
                yielding.sort_by_key(|tenant| order(tenant));
                let (mut free, mut going) = (node.free, Vec::new());
                while !kind.each.map_or(going.len() == node.tenants.len(), |each| each.within(free)) {
                    let tenant = *yielding.get(going.len())?;
                    free = free.plus(tenant.amounts);
                    going.push(tenant);
                }
                Some((going.last().map(|tenant| order(tenant)), at, going))
            };
            let usable = jobs.scope(part.kind).iter().filter(|at| !taken.has(*at) && occupancy.up.has(*at));
            let mut nodes: Vec<_> = usable.filter_map(cleared).collect();
            nodes.sort_unstable_by_key(|(last, at, _)| (*last, *at));
            for (_, at, going) in nodes.into_iter().take(part.nodes as usize) {
                taken.put(at, true);
                victims.extend(going.iter().map(|tenant| tenant.job));
            }
        }
        victims.sort_unstable();
        victims.dedup();
        victims
    }

    /// Preempts `victims` once all have had their grace time. Says whether they are gone.
    pub(super) fn preempt(&mut self, victims: &[u32], site: &mut Site<Nodes>) -> bool {
        let mut are_due = true;
        for victim in victims {
            let grace = self.occupancy.standings.all[self.jobs.profile(*victim).standing as usize].grace;
            let running = self.running.get_mut(victim).expect("a victim runs");
            let is_new = running.doomed.is_none();
            let due = *running.doomed.get_or_insert(self.now + grace);
            are_due &= due <= self.now;
            self.events.extend((is_new && due > self.now).then_some(Reverse((due, Event::Look))));
        }
        for &victim in victims.iter().filter(|_| are_due) {
            let mode = self.occupancy.standings.all[self.jobs.profile(victim).standing as usize].mode;
            let running = self.release(victim).expect("a victim runs");
            if !site.ledger().is_running(running.run, JobId(victim)) {
                // It has just ended by itself.
                continue;
            }
            match mode {
                Some(Mode::Requeue) => {
                    site.interrupt(running.run, true);
                    let eligible = self.now + seconds(self.cluster.slurm.settings.requeue_delay).max(1);
                    self.jobs.tasks[victim as usize].accrues_from = eligible;
                    self.events.push(Reverse((eligible, Event::Join(victim))));
                }
                Some(Mode::Suspend) => {
                    site.interrupt(running.run, false);
                    let task = &mut self.jobs.tasks[victim as usize];
                    task.limit = (task.limit - (self.now - running.start)).max(1);
                    self.suspended.push((victim, running.nodes));
                }
                _ => site.cancel(running.run),
            }
        }
        are_due
    }
}
