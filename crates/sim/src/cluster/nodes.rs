//! Unlike nodes, with GPUs that jobs may share.

use std::{
    borrow::Cow,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use jobtrace_model::{NodeGroup, Resource};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Amount, Cluster,
    bits::Bits,
    free_index::{Levels, Ranks},
    node::{GPUS, Node},
};
use crate::{
    JobId, Layout, Need, Workload,
    place::{Placement, Placer},
};

/// What a job holds on one node, with at most one share of a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Piece {
    /// The node's place in its domain.
    pub node: u32,
    /// Thousandths of one GPU that others may share, beside `amounts`.
    pub share: u32,
    /// That GPU's name, which lasts while jobs share it.
    pub device: u64,
    /// CPUs, GPUs and memory.
    pub amounts: [i64; 3],
}

/// What a job holds on nodes.
pub type Grant = SmallVec<[Piece; 1]>;

/// The most that may be taken of some nodes, and in all.
#[derive(Debug, Default)]
pub struct Guard(FxHashMap<u32, Node>, Option<[i64; 3]>);

impl Clone for Guard {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1)
    }

    fn clone_from(&mut self, source: &Self) {
        self.1 = source.1;
        self.0.clear();
        self.0.extend(source.0.iter().map(|(node, most)| (*node, most.clone())));
    }
}

/// What never changes, and all copies of a cluster share.
#[derive(Debug)]
struct Fixed {
    groups: Vec<(NodeGroup, Range<usize>)>,
    classes: Vec<Bits>,
    by_device: bool,
    devices_named: AtomicU64,
}

/// What is free on the nodes of one domain.
#[derive(Clone, Debug)]
pub struct Nodes {
    fixed: Arc<Fixed>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) capacity: Vec<[i64; 3]>,
    free: [i64; 3],
    overfull: usize,
    /// The nodes that have changed since `levels` and `ranks` were last read, and a flag for each node.
    /// A policy often tries something out and undoes it, which then costs those nothing.
    stale: Vec<u32>,
    is_stale: Vec<bool>,
    pub(crate) levels: Levels,
    pub(crate) ranks: Option<Ranks>,
    pub(crate) placer: Placer,
    /// The classes without the nodes that sleep, once any has; and whether placement is held to those.
    awake: Vec<Bits>,
    only_awake: bool,
}

impl Nodes {
    /// The empty nodes of one domain.
    pub fn new(workload: &Workload, layout: &Layout, domain: usize, placement: Placement, seed: u64) -> Self {
        let members = &layout.domains[domain];
        let (mut groups, mut count) = (Vec::new(), 0);
        for (group, _) in &members.groups {
            let group = NodeGroup { names: Vec::new(), ..workload.platform.groups[*group].clone() };
            let range = count..count + group.count as usize;
            count = range.end;
            groups.push((group, range));
        }
        let class = |flags: &Vec<bool>| {
            let mut set = Bits::new(count);
            groups
                .iter()
                .zip(flags)
                .filter(|it| *it.1)
                .flat_map(|it| it.0.1.clone())
                .for_each(|it| set.flip(it));
            set
        };
        let classes = members.classes.iter().map(class).collect();
        let ways = members.requests.iter().flat_map(|request| &layout.need(*request).ways);
        let placer = Placer::new(placement, workload, layout, domain, seed);
        let mut nodes = Self {
            fixed: Arc::new(Fixed { groups, classes, by_device: layout.by_device, devices_named: 0.into() }),
            nodes: vec![Node::default(); count],
            capacity: vec![[0; 3]; count],
            free: [0; 3],
            overfull: 0,
            stale: Vec::new(),
            is_stale: vec![false; count],
            levels: Levels::new(count, ways.flat_map(|way| &way.pieces).map(|pieces| pieces.each)),
            ranks: placer.ranks().map(|ranks| Ranks::new(count, ranks)),
            placer,
            awake: Vec::new(),
            only_awake: false,
        };
        (0..members.groups.len()).for_each(|group| nodes.resize(group, u32::MAX, 100));
        nodes
    }

    /// The number of nodes.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The free CPUs, GPUs and memory of a node; the GPUs include what is left of shared ones.
    pub fn free_on(&self, node: usize) -> [i64; 3] {
        let mut free = self.nodes[node].free;
        free[GPUS] = self.nodes[node].free_gpus();
        free
    }

    #[inline]
    pub(crate) fn by_device(&self) -> bool {
        self.fixed.by_device
    }

    #[inline]
    pub(crate) fn class(&self, class: u32) -> &Bits {
        &(if self.only_awake { &self.awake } else { &self.fixed.classes })[class as usize]
    }

    /// The group of the domain that `node` is in.
    pub(crate) fn group_of(&self, node: usize) -> usize {
        self.fixed.groups.partition_point(|(_, range)| range.end <= node)
    }

    /// A name for a GPU that is about to be shared, which no copy of this cluster has used.
    pub(crate) fn new_device(&self) -> u64 {
        self.fixed.devices_named.fetch_add(1, Relaxed)
    }

    /// What may be taken of `node` within `guard`.
    #[inline]
    pub(crate) fn within(&self, node: usize, guard: &Guard) -> Cow<'_, Node> {
        let mut view = Cow::Borrowed(&self.nodes[node]);
        if !guard.0.is_empty()
            && let Some(most) = guard.0.get(&(node as u32))
        {
            view.to_mut().meet(most);
        }
        view
    }

    #[inline]
    fn changed(&mut self, node: usize) {
        if !std::mem::replace(&mut self.is_stale[node], true) {
            self.stale.push(node as u32);
        }
    }

    #[inline]
    fn reindex(&mut self) {
        while let Some(node) = self.stale.pop() {
            self.reindex_node(node as usize);
        }
    }

    #[inline(never)]
    fn reindex_node(&mut self, node: usize) {
        self.is_stale[node] = false;
        self.levels.set(node, self.nodes[node].room());
        if let Some(ranks) = &mut self.ranks {
            ranks.set(node, self.placer.rank(&self.nodes[node], self.capacity[node]));
        }
    }
}

impl Piece {
    /// All that it holds, with the share among the GPUs.
    #[inline]
    pub fn total(&self) -> [i64; 3] {
        self.amounts.plus([0, self.share.into(), 0])
    }
}

impl Cluster for Nodes {
    type Amount = [i64; 3];
    type Grant = Grant;
    type Guard = Guard;

    const IS_POOL: bool = false;

    #[inline]
    fn total(&self, need: &Need) -> [i64; 3] {
        need.total
    }

    #[inline]
    fn free(&self) -> [i64; 3] {
        self.free
    }

    fn free_in_all(&self) -> [i64; 3] {
        self.free
    }

    fn free_by_node(&self) -> Vec<[i64; 3]> {
        (0..self.count()).map(|node| self.free_on(node)).collect()
    }

    #[inline]
    fn key(&self, need: &Need) -> [i64; 3] {
        let largest = need.ways.iter().map(|way| way.pieces.first().map_or([0; 3], |pieces| pieces.each));
        self.levels.key(largest.fold(need.total, Amount::meet), need.total)
    }

    #[inline]
    fn room(&mut self, guard: &Guard) -> [i64; 3] {
        self.reindex();
        self.levels.room().meet(self.free).meet(guard.1.unwrap_or(Amount::ALL))
    }

    #[inline]
    fn fits(&mut self, need: &Need) -> bool {
        need.total.within(self.free) && {
            self.reindex();
            need.ways.iter().any(|way| self.holds(way))
        }
    }

    #[inline]
    fn place(&mut self, job: JobId, need: &Need, guard: &Guard) -> Option<Grant> {
        if !need.total.within(self.free) {
            return None;
        }
        self.reindex();
        if !self.awake.is_empty() && !self.only_awake {
            self.only_awake = true;
            let on_awake = self.place(job, need, guard);
            self.only_awake = false;
            if on_awake.is_some() {
                return on_awake;
            }
        }
        need.ways.iter().enumerate().find_map(|(at, way)| self.place_way(job, way, at > 0, guard))
    }

    fn place_on(&mut self, _: JobId, need: &Need, nodes: &[usize]) -> Option<Grant> {
        need.ways.iter().find_map(|way| self.place_way_on(way, nodes))
    }

    fn can_take(&self, grant: &Grant) -> bool {
        if let [piece] = &grant[..]
            && piece.share == 0
        {
            let node = &self.nodes[piece.node as usize];
            return piece.amounts.within(node.free) && !node.is_overfull();
        }
        let mut touched: FxHashMap<u32, Node> = FxHashMap::default();
        grant.iter().all(|piece| {
            let node = touched.entry(piece.node).or_insert_with(|| self.nodes[piece.node as usize].clone());
            node.take(piece);
            !node.is_overfull()
        })
    }

    #[inline]
    fn take(&mut self, grant: &Grant) {
        for piece in grant {
            self.nodes[piece.node as usize].take(piece);
            self.free = self.free.minus(piece.total());
            self.changed(piece.node as usize);
        }
    }

    #[inline]
    fn release(&mut self, grant: &Grant) {
        for piece in grant {
            let node = &mut self.nodes[piece.node as usize];
            let was_overfull = self.overfull > 0 && node.is_overfull();
            node.release(piece);
            self.overfull -= usize::from(was_overfull && !node.is_overfull());
            self.free = self.free.plus(piece.total());
            self.changed(piece.node as usize);
        }
    }

    fn guard(&self, guard: &mut Guard, grant: &Grant) {
        guard.1 = Some(self.free.meet(guard.1.unwrap_or(Amount::ALL)));
        for piece in grant {
            let node = &self.nodes[piece.node as usize];
            guard.0.entry(piece.node).and_modify(|most| most.meet(node)).or_insert_with(|| node.clone());
        }
    }

    fn overlap(left: &Grant, right: &Grant) -> bool {
        left.iter().any(|ours| right.iter().any(|theirs| ours.node == theirs.node))
    }

    fn resize(&mut self, group: usize, nodes: u32, percent: u8) {
        let (group, range) = &self.fixed.groups[group];
        let (full, range) = (Resource::ALL.map(|it| group.per_node_at(it, percent)), range.clone());
        for (at, node) in range.enumerate() {
            let capacity = if at < nodes as usize { full } else { [0; 3] };
            let change = capacity.minus(std::mem::replace(&mut self.capacity[node], capacity));
            self.overfull -= usize::from(self.nodes[node].is_overfull());
            self.nodes[node].free = self.nodes[node].free.plus(change);
            self.overfull += usize::from(self.nodes[node].is_overfull());
            self.free = self.free.plus(change);
            self.changed(node);
        }
    }

    fn withheld(&self, group: usize, nodes: u32, percent: u8) -> ([i64; 3], Grant) {
        let (group, range) = &self.fixed.groups[group];
        let [full, left] =
            [100, percent].map(|percent| Resource::ALL.map(|it| group.per_node_at(it, percent)));
        let piece = |(at, node): (u32, usize)| Piece {
            node: node as u32,
            amounts: if at < nodes { full.minus(left) } else { full },
            ..Piece::default()
        };
        let grant: Grant = (0..).zip(range.clone()).map(piece).filter(|it| it.amounts != [0; 3]).collect();
        (grant.iter().map(Piece::total).fold([0; 3], Amount::plus), grant)
    }

    fn set_asleep(&mut self, node: usize, asleep: bool) {
        if self.awake.is_empty() {
            self.awake.clone_from(&self.fixed.classes);
        }
        for (awake, class) in self.awake.iter_mut().zip(&self.fixed.classes) {
            if class.next(node) == Some(node) && (awake.next(node) == Some(node)) == asleep {
                awake.flip(node);
            }
        }
    }

    fn is_overfull(&self) -> bool {
        self.overfull > 0
    }

    fn is_in_excess(&self, grant: &Grant) -> bool {
        grant.iter().any(|piece| {
            self.nodes[piece.node as usize]
                .free
                .iter()
                .zip(piece.total())
                .any(|(free, held)| *free < 0 && held > 0)
        })
    }

    fn pieces(grant: &Grant) -> &[Piece] {
        grant
    }
}
