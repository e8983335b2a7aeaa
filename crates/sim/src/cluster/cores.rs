//! Processors whose cores a job takes one by one, wherever they are, as in HDeepRM. Memory belongs to
//! the node and is a hard limit; bandwidth belongs to the processor, and only slows.

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range, sync::Arc};

use jobtrace_model::{Milli, NodeGroup, Resource, power::CoreState};
use rand::RngExt;
use rustc_hash::FxHashMap;

use super::{Amount, Cluster, Piece};
use crate::{
    JobId, Layout, Need, Workload,
    hardware::{Socket, bandwidths},
    policy::choices,
};

choices! {
    /// Which core a job gets next. The lowest number wins a tie.
    CoreChoice, "core selection" {
        First = "first", "The lowest number";
        Random = "random", "Any, by --seed";
        HighGflops = "high-gflops", "The fastest";
        HighCores = "high-cores", "One in the processor with the most free cores";
        HighMem = "high-mem", "One in the node with the most free memory";
        HighMemBw = "high-mem-bw", "One in the processor with the most free bandwidth";
        LowPower = "low-power", "The one that draws the least when busy";
    }
}

const MEMORY: usize = Resource::Memory as usize;

/// So many cores of one processor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoreShare {
    /// The processor's place in its domain.
    pub processor: u32,
    /// How many of its cores.
    pub cores: u32,
}

/// What a job holds of processors.
#[derive(Clone, Debug, Default)]
pub struct CoreGrant {
    /// In the order of the processors.
    shares: Vec<CoreShare>,
    /// The same by node, with the memory.
    pieces: Vec<Piece>,
    /// The MB/s that each core draws.
    bandwidth: i64,
}

/// The most cores that may be taken of some processors, and the most memory of some nodes.
#[derive(Clone, Debug, Default)]
pub struct CoreGuard {
    cores: FxHashMap<u32, i64>,
    memory: FxHashMap<u32, i64>,
}

#[derive(Debug)]
struct Fixed {
    sockets: Vec<Socket>,
    /// The processors of each node, and the place of its group in the domain.
    nodes: Vec<(Range<usize>, usize)>,
    groups: Vec<(NodeGroup, Range<usize>)>,
    classes: Vec<Vec<bool>>,
    bandwidths: Arc<[i64]>,
    choice: CoreChoice,
    seed: u64,
}

/// What is free on the processors of one domain.
#[derive(Clone, Debug)]
pub struct Cores {
    fixed: Arc<Fixed>,
    /// For each processor: its cores in service, those free, and the MB/s drawn.
    serving: Vec<i64>,
    cores: Vec<i64>,
    drawn: Vec<i64>,
    /// For each node: its memory in service, and that free.
    fitted: Vec<i64>,
    memory: Vec<i64>,
    asleep: Vec<bool>,
    free: [i64; 3],
}

/// A job's cores, and the memory that goes with each.
fn demand(need: &Need) -> (i64, i64) {
    let cores = (need.total[0] + Milli::ONE.0 - 1) / Milli::ONE.0;
    (cores, need.total[MEMORY].checked_div(cores).unwrap_or(0))
}

impl Cores {
    /// The empty processors of each domain.
    pub fn of(workload: &Workload, layout: &Layout, choice: CoreChoice, seed: u64) -> Vec<Self> {
        let bandwidths = bandwidths(workload);
        let domain = |(members, sockets): (&crate::Domain, Vec<Socket>)| {
            let (mut nodes, mut groups) = (Vec::new(), Vec::new());
            for (place, (group, _)) in members.groups.iter().enumerate() {
                let group = NodeGroup { names: Vec::new(), ..workload.platform.groups[*group].clone() };
                let (first, each) = (nodes.len(), group.hardware.processors.len().max(1));
                for _ in 0..group.count {
                    let begin = nodes.last().map_or(0, |(range, _): &(Range<usize>, _)| range.end);
                    nodes.push((begin..begin + each, place));
                }
                groups.push((group, first..nodes.len()));
            }
            let (per_socket, per_node) = (vec![0; sockets.len()], vec![0; nodes.len()]);
            let (classes, bandwidths) = (members.classes.clone(), bandwidths.clone());
            let mut cores = Self {
                serving: per_socket.clone(),
                cores: per_socket.clone(),
                drawn: per_socket,
                asleep: vec![false; nodes.len()],
                fitted: per_node.clone(),
                memory: per_node,
                free: [0; 3],
                fixed: Arc::new(Fixed { sockets, nodes, groups, classes, bandwidths, choice, seed }),
            };
            (0..members.groups.len()).for_each(|group| cores.resize(group, u32::MAX, 100));
            cores
        };
        layout.domains.iter().zip(Socket::of(&workload.platform, layout)).map(domain).collect()
    }

    /// The processors, in the order of their cores.
    pub fn sockets(&self) -> &[Socket] {
        &self.fixed.sockets
    }

    /// The share of a node's memory that is free; 1 where memory is not stated.
    pub fn free_memory(&self, node: usize) -> f64 {
        if self.fitted[node] > 0 { self.memory[node] as f64 / self.fitted[node] as f64 } else { 1.0 }
    }

    /// The share of a processor's bandwidth that is free, which is below 0 while its cores contend.
    pub fn free_bandwidth(&self, processor: usize) -> f64 {
        1.0 - self.drawn[processor] as f64 / self.fixed.sockets[processor].bandwidth.max(1) as f64
    }

    /// How many of a processor's cores are busy, their state, and that of the others.
    pub fn states(&self, processor: usize) -> (u32, CoreState, CoreState) {
        let busy = (self.serving[processor] - self.cores[processor]) as u32;
        let contends = self.drawn[processor] > self.fixed.sockets[processor].bandwidth;
        let working = if contends { CoreState::Contended } else { CoreState::Busy };
        (busy, working, if busy > 0 { CoreState::Beside } else { CoreState::Idle })
    }

    /// Where `choice` would put `job` now, within `guard`. It wakes no node unless it must.
    pub fn select(
        &self,
        job: JobId,
        need: &Need,
        choice: CoreChoice,
        guard: &CoreGuard,
    ) -> Option<CoreGrant> {
        if !self.total(need).within(self.free) {
            return None;
        }
        let on_awake = self.asleep.contains(&true).then(|| self.draft(job, need, choice, guard, true));
        on_awake.flatten().or_else(|| self.draft(job, need, choice, guard, false))
    }

    /// For each node, how many of a job's cores it has the memory for; none if the job may not use it.
    fn node_rooms(
        &self,
        need: &Need,
        guard: &CoreGuard,
        only_awake: bool,
    ) -> impl Iterator<Item = (i64, i64)> {
        let (_, each) = demand(need);
        let class = need
            .ways
            .iter()
            .flat_map(|way| &way.pieces)
            .next()
            .map(|it| &self.fixed.classes[it.class as usize]);
        self.fixed.nodes.iter().enumerate().map(move |(node, (_, group))| {
            let memory = guard
                .memory
                .get(&(node as u32))
                .map_or(self.memory[node], |most| self.memory[node].min(*most));
            let open = class.is_none_or(|class| class[*group]) && !(only_awake && self.asleep[node]);
            (if open { memory.checked_div(each).unwrap_or(i64::MAX).max(0) } else { 0 }, memory)
        })
    }

    fn holds(&self, wanted: i64, rooms: impl Iterator<Item = i64>, cores: &[i64]) -> bool {
        let on_node = |((sockets, _), room): (&(Range<usize>, _), i64)| {
            cores[sockets.clone()].iter().map(|free| *free.max(&0)).sum::<i64>().min(room)
        };
        let mut sum = 0;
        wanted == 0
            || self.fixed.nodes.iter().zip(rooms).map(on_node).any(|cores| {
                sum += cores;
                sum >= wanted
            })
    }

    fn draft(
        &self,
        job: JobId,
        need: &Need,
        choice: CoreChoice,
        guard: &CoreGuard,
        only_awake: bool,
    ) -> Option<CoreGrant> {
        let ((mut wanted, each), sockets) = (demand(need), &self.fixed.sockets);
        let (mut rooms, mut memory): (Vec<i64>, Vec<i64>) = self.node_rooms(need, guard, only_awake).unzip();
        let mut free = self.cores.clone();
        guard.cores.iter().for_each(|(at, most)| free[*at as usize] = free[*at as usize].min(*most));
        if !self.holds(wanted, rooms.iter().copied(), &free) {
            return None;
        }
        let bandwidth = self.fixed.bandwidths.get(job.at()).copied().unwrap_or(0);
        let (mut taken, mut random) = (vec![0; sockets.len()], crate::draws(self.fixed.seed, job));
        let mut score = |at: usize, taken: i64, memory: i64| match choice {
            CoreChoice::First => 0,
            // The first of so many cores to be drawn, each at a random time, which takes them evenly.
            CoreChoice::Random => {
                (libm::log(random.random_range(1e-300..1.0)) / (free[at] - taken) as f64 * 1e12) as i64
            }
            CoreChoice::HighGflops => (sockets[at].speed * 1e9) as i64,
            CoreChoice::HighCores => free[at] - taken,
            CoreChoice::HighMem => memory,
            CoreChoice::HighMemBw => sockets[at].bandwidth - self.drawn[at] - taken * bandwidth,
            CoreChoice::LowPower => -(sockets[at].core_watts * 1e9) as i64,
        };
        let node_of = |at: usize| sockets[at].node as usize;
        let open = (0..sockets.len()).filter(|at| free[*at] > 0 && rooms[node_of(*at)] > 0);
        let mut ranked: BinaryHeap<_> =
            open.map(|at| (score(at, 0, memory[node_of(at)]), Reverse(at))).collect();
        let is_fixed = matches!(choice, CoreChoice::First | CoreChoice::HighGflops | CoreChoice::LowPower);
        while wanted > 0 {
            let (ranked_at, Reverse(at)) = ranked.pop()?;
            let node = node_of(at);
            // Another processor of the node may have used some of its memory since this one was ranked.
            let is_current = choice != CoreChoice::HighMem || ranked_at == memory[node];
            let cores = (free[at] - taken[at]).min(rooms[node]).min(if is_fixed {
                wanted
            } else {
                is_current.into()
            });
            (taken[at], rooms[node], wanted) = (taken[at] + cores, rooms[node] - cores, wanted - cores);
            memory[node] -= cores * each;
            if taken[at] < free[at] && rooms[node] > 0 {
                let drawn_at = if choice == CoreChoice::Random { ranked_at } else { 0 };
                ranked.push((drawn_at + score(at, taken[at], memory[node]), Reverse(at)));
            }
        }
        let shares = (0..)
            .zip(taken)
            .filter(|it| it.1 > 0)
            .map(|(processor, cores)| CoreShare { processor, cores: cores as u32 });
        let shares: Vec<CoreShare> = shares.collect();
        let piece = |same: &[CoreShare]| {
            let cores: i64 = same.iter().map(|share| i64::from(share.cores)).sum();
            let node = sockets[same[0].processor as usize].node;
            Piece { node, amounts: [Milli::whole(cores).0, 0, cores * each], ..Piece::default() }
        };
        let by_node = shares
            .chunk_by(|left, right| node_of(left.processor as usize) == node_of(right.processor as usize));
        Some(CoreGrant { pieces: by_node.map(piece).collect(), shares, bandwidth })
    }

    fn add(&mut self, grant: &CoreGrant, sign: i64) {
        for CoreShare { processor, cores } in &grant.shares {
            self.cores[*processor as usize] += sign * i64::from(*cores);
            self.drawn[*processor as usize] -= sign * i64::from(*cores) * grant.bandwidth;
        }
        for piece in &grant.pieces {
            self.memory[piece.node as usize] += sign * piece.amounts[MEMORY];
            self.free = self.free.plus(piece.amounts.map(|amount| sign * amount));
        }
    }

    /// The cores of each processor and the memory of each node of a group, with so much of it in service.
    fn in_service(
        &self,
        group: usize,
        nodes: u32,
        percent: u8,
    ) -> impl Iterator<Item = (usize, Vec<i64>, i64)> + use<> {
        let fixed = self.fixed.clone();
        fixed.groups[group].1.clone().enumerate().map(move |(at, node)| {
            let serves = i64::from(at < nodes as usize);
            let cores = |socket: &Socket| serves * i64::from(socket.cores) * i64::from(percent) / 100;
            let memory = serves * fixed.groups[group].0.per_node_at(Resource::Memory, percent);
            (node, fixed.sockets[fixed.nodes[node].0.clone()].iter().map(cores).collect(), memory)
        })
    }
}

impl Cluster for Cores {
    type Amount = [i64; 3];
    type Grant = CoreGrant;
    type Guard = CoreGuard;

    const IS_POOL: bool = false;
    const BY_CORE: bool = true;

    fn total(&self, need: &Need) -> [i64; 3] {
        let (cores, each) = demand(need);
        [Milli::whole(cores).0, 0, if cores == 0 { 0 } else { cores * each }]
    }

    fn free(&self) -> [i64; 3] {
        self.free
    }

    fn free_in_all(&self) -> [i64; 3] {
        self.free
    }

    fn free_by_node(&self) -> Vec<[i64; 3]> {
        let cores = |sockets: &Range<usize>| Milli::whole(self.cores[sockets.clone()].iter().sum()).0;
        self.fixed
            .nodes
            .iter()
            .zip(&self.memory)
            .map(|((sockets, _), memory)| [cores(sockets), 0, *memory])
            .collect()
    }

    fn key(&self, need: &Need) -> [i64; 3] {
        self.total(need)
    }

    fn room(&mut self, _: &CoreGuard) -> [i64; 3] {
        self.free
    }

    fn fits(&mut self, need: &Need) -> bool {
        let guard = CoreGuard::default();
        self.total(need).within(self.free)
            && self.holds(demand(need).0, self.node_rooms(need, &guard, false).map(|it| it.0), &self.cores)
    }

    fn place(&mut self, job: JobId, need: &Need, guard: &CoreGuard) -> Option<CoreGrant> {
        self.select(job, need, self.fixed.choice, guard)
    }

    fn place_on(&mut self, job: JobId, need: &Need, nodes: &[usize]) -> Option<CoreGrant> {
        let mut guard = CoreGuard::default();
        guard.cores.extend((0..self.cores.len() as u32).map(|socket| (socket, 0)));
        for socket in nodes.iter().flat_map(|node| self.fixed.nodes[*node].0.clone()) {
            guard.cores.remove(&(socket as u32));
        }
        self.place(job, need, &guard)
    }

    fn can_take(&self, grant: &CoreGrant) -> bool {
        grant.shares.iter().all(|it| i64::from(it.cores) <= self.cores[it.processor as usize])
            && grant.pieces.iter().all(|it| it.amounts[MEMORY] <= self.memory[it.node as usize])
    }

    fn take(&mut self, grant: &CoreGrant) {
        self.add(grant, -1);
    }

    fn release(&mut self, grant: &CoreGrant) {
        self.add(grant, 1);
    }

    fn guard(&self, guard: &mut CoreGuard, grant: &CoreGrant) {
        let tighten = |limits: &mut FxHashMap<u32, i64>, at: u32, free: &[i64]| {
            let most = limits.entry(at).or_insert(i64::MAX);
            *most = free[at as usize].min(*most);
        };
        grant.shares.iter().for_each(|share| tighten(&mut guard.cores, share.processor, &self.cores));
        grant.pieces.iter().for_each(|piece| tighten(&mut guard.memory, piece.node, &self.memory));
    }

    fn overlap(left: &CoreGrant, right: &CoreGrant) -> bool {
        left.pieces
            .iter()
            .any(|ours| right.pieces.binary_search_by_key(&ours.node, |theirs| theirs.node).is_ok())
    }

    fn resize(&mut self, group: usize, nodes: u32, percent: u8) {
        for (node, cores, memory) in self.in_service(group, nodes, percent) {
            for (at, cores) in self.fixed.nodes[node].0.clone().zip(cores) {
                let change = cores - std::mem::replace(&mut self.serving[at], cores);
                self.cores[at] += change;
                self.free[0] += Milli::whole(change).0;
            }
            let change = memory - std::mem::replace(&mut self.fitted[node], memory);
            self.memory[node] += change;
            self.free[MEMORY] += change;
        }
    }

    fn withheld(&self, group: usize, nodes: u32, percent: u8) -> ([i64; 3], CoreGrant) {
        let mut grant = CoreGrant::default();
        for ((node, left, memory_left), (_, all, memory)) in
            self.in_service(group, nodes, percent).zip(self.in_service(group, u32::MAX, 100))
        {
            let lost = all.iter().zip(left).map(|(all, left)| (all - left) as u32);
            let shares = self.fixed.nodes[node]
                .0
                .clone()
                .zip(lost)
                .map(|(at, cores)| CoreShare { processor: at as u32, cores });
            let before = grant.shares.len();
            grant.shares.extend(shares);
            let cores = grant.shares[before..].iter().map(|share| i64::from(share.cores)).sum();
            grant.pieces.push(Piece {
                node: node as u32,
                amounts: [Milli::whole(cores).0, 0, memory - memory_left],
                ..Piece::default()
            });
        }
        (grant.pieces.iter().map(Piece::total).fold([0; 3], Amount::plus), grant)
    }

    fn is_overfull(&self) -> bool {
        self.cores.iter().chain(&self.memory).any(|free| *free < 0)
    }

    fn is_in_excess(&self, grant: &CoreGrant) -> bool {
        grant.shares.iter().any(|it| self.cores[it.processor as usize] < 0)
            || grant.pieces.iter().any(|it| it.amounts[MEMORY] > 0 && self.memory[it.node as usize] < 0)
    }

    fn pieces(grant: &CoreGrant) -> &[Piece] {
        &grant.pieces
    }

    fn core_shares(grant: &CoreGrant) -> &[CoreShare] {
        &grant.shares
    }

    fn set_asleep(&mut self, node: usize, asleep: bool) {
        self.asleep[node] = asleep;
    }
}
