//! What is free, counted from the list of what is held, and placement by sorting the nodes.

use std::collections::BTreeMap;

use jobtrace_model::{NodeGroup, Resource, Time};

use super::Plain;
use crate::{place::Placement, policy::Shares};

#[derive(Clone, Debug)]
pub struct Place {
    pub node: usize,
    amounts: [i64; 3],
    /// A shared GPU's name, and the share of it.
    share: Option<(u64, i64)>,
}

#[derive(Clone, Debug)]
pub struct Hold {
    pub job: usize,
    pub begin: i64,
    pub end: i64,
    pub places: Vec<Place>,
}

#[derive(Clone, Debug)]
pub struct Node {
    free: [i64; 3],
    shared: BTreeMap<u64, i64>,
}

impl Node {
    fn take(&mut self, place: &Place) {
        (0..3).for_each(|at| self.free[at] -= place.amounts[at]);
        if let Some((device, share)) = place.share {
            self.free[1] -= if self.shared.contains_key(&device) { 0 } else { 1000 };
            *self.shared.entry(device).or_insert(1000) -= share;
        }
    }

    pub fn is_overfull(&self) -> bool {
        self.free.iter().chain(self.shared.values()).any(|free| *free < 0)
    }

    fn gpus(&self) -> i64 {
        self.free[1] + self.shared.values().sum::<i64>()
    }
}

impl Plain<'_> {
    fn groups(&self) -> Vec<&NodeGroup> {
        self.platform.groups.iter().flat_map(|group| vec![group; group.count as usize]).collect()
    }

    pub(super) fn capacity(&self) -> Vec<[i64; 3]> {
        let nodes =
            self.platform.groups.iter().flat_map(|group| (0..group.count).map(move |place| (group, place)));
        let each = nodes.map(|(group, place)| {
            let (in_service, percent, _) = group.state_at(Time(self.now));
            Resource::ALL.map(|it| if place < in_service { group.per_node_at(it, percent) } else { 0 })
        });
        each.collect()
    }

    pub(super) fn free<'a>(&self, holds: impl IntoIterator<Item = &'a Hold>) -> Vec<Node> {
        let mut nodes: Vec<Node> =
            self.capacity().into_iter().map(|free| Node { free, shared: BTreeMap::new() }).collect();
        holds.into_iter().flat_map(|hold| &hold.places).for_each(|place| nodes[place.node].take(place));
        nodes
    }

    pub(super) fn is_in_excess(&self, run: &Hold) -> bool {
        let nodes = self.free(&self.running);
        let holds = |place: &Place, at: usize| place.amounts[at] > 0 || (at == 1 && place.share.is_some());
        run.places.iter().any(|place| (0..3).any(|at| nodes[place.node].free[at] < 0 && holds(place, at)))
    }

    pub(super) fn fits_at_best(&mut self, job: usize) -> bool {
        let full = |group: &&NodeGroup| Node {
            free: Resource::ALL.map(|it| group.per_node_at(it, 100)),
            shared: BTreeMap::new(),
        };
        let nodes: Vec<Node> = self.groups().iter().map(full).collect();
        !self.jobs[job].parts.is_empty() && self.place(job, &nodes, nodes.clone()).is_some()
    }

    /// Where `job` goes if it starts at `begin`, clear of the runs and of `reservations`.
    pub(super) fn place_at(&mut self, job: usize, begin: i64, reservations: &[Hold]) -> Option<Vec<Place>> {
        let at = |time: i64| {
            let runs = self.running.iter().filter(|run| time == self.now || time < run.end);
            self.free(runs.chain(reservations.iter().filter(|it| (it.begin..it.end).contains(&time))))
        };
        let (then, mut room) = (at(begin), at(begin));
        for hold in reservations.iter().filter(|it| begin < it.begin && it.begin < begin + self.length(job)) {
            let later = at(hold.begin);
            for node in hold.places.iter().map(|place| place.node) {
                (0..3).for_each(|at| room[node].free[at] = room[node].free[at].min(later[node].free[at]));
                room[node].shared.retain(|device, _| later[node].shared.contains_key(device));
                room[node]
                    .shared
                    .iter_mut()
                    .for_each(|(device, free)| *free = later[node].shared[device].min(*free));
            }
        }
        self.place(job, &then, room)
    }

    /// Nodes are ranked as they are in `state`, and give what they have in `room`.
    pub(super) fn place(&mut self, job: usize, state: &[Node], mut room: Vec<Node>) -> Option<Vec<Place>> {
        let (job, capacity, mut devices) = (&self.jobs[job], self.capacity(), self.devices);
        let has_gpus = self.platform.total(Resource::Gpus) > Some(0);
        let mut places: Vec<Place> = Vec::new();
        for (at, part) in job.parts.iter().enumerate() {
            let rank = |node: &usize| {
                let free = if has_gpus { state[*node].gpus() } else { state[*node].free[0] };
                let frees = [state[*node].free[0], state[*node].gpus()];
                let has: Vec<usize> = (0..2).filter(|at| capacity[*node][*at] > 0).collect();
                let used =
                    has.iter().map(|at| 1.0 - frees[*at] as f64 / capacity[*node][*at] as f64).sum::<f64>();
                match self.policy.place {
                    Placement::Consolidate if job.distinct_nodes && at > 0 => -free,
                    Placement::Fullest | Placement::Consolidate => free,
                    Placement::Emptiest => -free,
                    Placement::Balance => {
                        ((1e8 * used / has.len() as f64).round() / 1e6).round_ties_even() as i64
                    }
                    _ => 0,
                }
            };
            let usable = |node: &usize| {
                job.request.may_use(self.groups()[*node]) && part.accepts(self.groups()[*node], self.platform)
            };
            let mut order: Vec<usize> = (0..room.len()).filter(usable).collect();
            order.sort_by_key(rank);
            let share = if self.policy.shares == Shares::Device { part.each[1] % 1000 } else { 0 };
            for _ in 0..part.count {
                devices += 1;
                let attempt = |node: &usize| {
                    let tightest =
                        room[*node].shared.iter().filter(|it| *it.1 >= share).min_by_key(|it| (*it.1, *it.0));
                    let place = Place {
                        node: *node,
                        amounts: [part.each[0], part.each[1] - share, part.each[2]],
                        share: (share > 0).then(|| (tightest.map_or(devices, |it| *it.0), share)),
                    };
                    let mut after = room[*node].clone();
                    after.take(&place);
                    let is_used = job.distinct_nodes && places.iter().any(|other| other.node == *node);
                    (!after.is_overfull() && !is_used).then_some(place)
                };
                let place = order.iter().find_map(attempt)?;
                room[place.node].take(&place);
                places.push(place);
            }
        }
        self.devices = devices;
        Some(places)
    }
}
