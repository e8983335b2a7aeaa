//! The waiting jobs, in Slurm's order: those in a reservation first, then by tier, priority and submission.

use std::{cmp::Reverse, collections::VecDeque};

use super::{Second, jobs::Jobs, priority::Priorities};

/// A waiting job, with what a pass needs to know of most.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub job: u32,
    pub priority: u32,
    /// Its nodes, and the kind of the smallest.
    pub nodes: u32,
    pub kind: u32,
    pub limit: Second,
    /// Whether limits, an array, a reservation or its QOS set it apart.
    pub is_special: bool,
    tier: u32,
    serial: u32,
    partition: u32,
    association: u32,
    accrues_from: Second,
    fixed_priority: f64,
}

impl Entry {
    #[inline]
    fn key(&self) -> impl Ord + use<> {
        (Reverse(u64::from(self.tier) << 32 | u64::from(self.priority)), self.serial)
    }
}

#[derive(Debug)]
pub(super) struct Queue {
    entries: VecDeque<Entry>,
    /// How many wait in each partition.
    waiting: Vec<u32>,
}

impl Queue {
    pub fn new(partitions: usize) -> Self {
        Self { entries: VecDeque::new(), waiting: vec![0; partitions] }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn get(&self, at: usize) -> Option<Entry> {
        self.entries.get(at).copied()
    }

    pub fn partitions_with_jobs(&self) -> usize {
        self.waiting.iter().filter(|jobs| **jobs > 0).count()
    }

    pub fn insert(&mut self, job: u32, jobs: &Jobs, priorities: &mut Priorities) {
        let (task, demand, profile) = (&jobs.tasks[job as usize], jobs.demand(job), jobs.profile(job));
        let entry = Entry {
            job,
            priority: priorities.of(task.fixed_priority, task.accrues_from, profile.association),
            nodes: demand.nodes,
            kind: demand.parts.last().map_or(0, |part| part.kind),
            limit: task.limit,
            is_special: task.claims > 0 || task.array > 0 || task.booking.is_some() || !profile.reserves,
            tier: profile.tier | u32::from(task.booking.is_some()) << 31,
            serial: task.serial,
            partition: profile.partition as u32,
            association: profile.association as u32,
            accrues_from: task.accrues_from,
            fixed_priority: task.fixed_priority,
        };
        self.waiting[profile.partition] += 1;
        self.entries.insert(self.entries.partition_point(|other| other.key() < entry.key()), entry);
    }

    pub fn remove_at(&mut self, at: usize) -> Option<Entry> {
        self.entries.remove(at).inspect(|entry| self.waiting[entry.partition as usize] -= 1)
    }

    /// Takes a job out, and says whether it was waiting.
    pub fn remove(&mut self, job: u32) -> bool {
        self.entries.iter().rposition(|entry| entry.job == job).and_then(|at| self.remove_at(at)).is_some()
    }

    /// Works out all priorities again, and says whether that changed the order or crossed `threshold`.
    pub fn update(&mut self, priorities: &mut Priorities, threshold: u32) -> bool {
        let mut changed = false;
        for entry in &mut self.entries {
            let priority =
                priorities.of(entry.fixed_priority, entry.accrues_from, entry.association as usize);
            let priority = if priorities.only_rise { priority.max(entry.priority) } else { priority };
            changed |= (priority < threshold) != (entry.priority < threshold);
            entry.priority = priority;
        }
        if !self.entries.iter().is_sorted_by_key(Entry::key) {
            self.entries.make_contiguous().sort_by_key(Entry::key);
            changed = true;
        }
        changed
    }
}
