//! What is free on each node and what waiting jobs need, at one instant.

use jobtrace_model::{Holding, Milli, Platform, Resource, Time};
use rustc_hash::FxHashMap;

use super::{
    GPUS,
    wanted::{Need, Room, Wanted},
};

#[derive(Clone, Default)]
struct Node {
    capacity: [i64; 3],
    used: [i64; 3],
    /// The share in use of each GPU, where the log tells them apart.
    devices: Vec<i64>,
    room: Room,
    free_gpus: i64,
}

/// The nodes that have one room.
struct Alike {
    free_gpus: i64,
    /// A wanted need that fits there.
    fitting: Option<usize>,
}

pub(super) struct Machine<'a> {
    platform: &'a Platform,
    nodes: Vec<Node>,
    wanted: Wanted,
    /// The rooms with free GPUs.
    rooms: FxHashMap<Room, Alike>,
    /// The free GPUs in rooms where nothing fits.
    unusable: i64,
}

impl<'a> Machine<'a> {
    pub fn new(platform: &'a Platform, needs: Vec<Need>) -> Self {
        let nodes = platform.groups.iter().enumerate().flat_map(|(group, nodes)| {
            let node = Node { room: Room { group, ..Room::default() }, ..Node::default() };
            std::iter::repeat_n(node, nodes.count as usize)
        });
        let (nodes, wanted) = (nodes.collect(), Wanted::new(needs));
        Self { platform, nodes, wanted, rooms: FxHashMap::default(), unusable: 0 }
    }

    pub fn stranded(&self) -> i64 {
        if self.wanted.is_empty() { 0 } else { self.unusable }
    }

    pub fn hold(&mut self, at: usize, holding: &Holding, sign: i8) {
        let node = &mut self.nodes[at];
        crate::parallel::add(&mut node.used, holding.amounts.map(|amount| i64::from(sign) * amount));
        for &(device, share) in &holding.devices {
            node.devices.resize(node.devices.len().max(device as usize + 1), 0);
            node.devices[device as usize] += i64::from(sign) * share.0;
        }
        self.refresh(at);
    }

    pub fn follow_capacity(&mut self, group: usize, time: Time) {
        let first: usize = self.platform.groups[..group].iter().map(|it| it.count as usize).sum();
        let group = &self.platform.groups[group];
        let (in_service, percent, _) = group.state_at(time);
        for at in 0..group.count {
            let amount = |resource| if at < in_service { group.per_node_at(resource, percent) } else { 0 };
            self.nodes[first + at as usize].capacity = Resource::ALL.map(amount);
            self.refresh(first + at as usize);
        }
    }

    fn refresh(&mut self, at: usize) {
        let (node, one) = (&mut self.nodes[at], Milli::ONE.0);
        let mut free = [0, 1, 2].map(|at| (node.capacity[at] - node.used[at]).max(0));
        let free_gpus = free[GPUS];
        // One part can have the whole free GPUs, or else the largest free share of one.
        let shares = node.devices.iter().filter(|used| (1..one).contains(*used)).map(|used| one - used);
        free[GPUS] = shares.clone().fold(free_gpus - shares.sum::<i64>(), i64::max).min(free_gpus);
        let room = self.wanted.room(node.room.group, free);
        let changes = [(room, free_gpus), (node.room, -node.free_gpus)];
        (node.room, node.free_gpus) = (room, free_gpus);
        for (room, gpus) in changes.into_iter().filter(|(_, gpus)| *gpus != 0) {
            let new = || Alike { free_gpus: 0, fitting: self.wanted.fitting(&room) };
            let alike = self.rooms.entry(room).or_insert_with(new);
            alike.free_gpus += gpus;
            self.unusable += if alike.fitting.is_none() { gpus } else { 0 };
            if alike.free_gpus == 0 {
                self.rooms.remove(&room);
            }
        }
    }

    pub fn wait(&mut self, need: usize, sign: i8) {
        if !self.wanted.change(need, sign) {
            return;
        }
        for (room, alike) in &mut self.rooms {
            if sign > 0 && alike.fitting.is_none() && self.wanted.fits(need, room) {
                alike.fitting = Some(need);
                self.unusable -= alike.free_gpus;
            } else if sign < 0 && alike.fitting == Some(need) {
                alike.fitting = self.wanted.fitting(room);
                self.unusable += if alike.fitting.is_none() { alike.free_gpus } else { 0 };
            }
        }
    }
}
