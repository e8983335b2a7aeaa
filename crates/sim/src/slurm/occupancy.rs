//! What runs on each node, and until when its time limit lets it.

use jobtrace_model::Resource;
use smallvec::SmallVec;

use super::{
    Second,
    cluster::Cluster,
    ends::Ends,
    jobs::{Jobs, Kind},
    node_set::NodeSet,
    preemption::Standings,
};
use crate::cluster::Amount;

/// One job on one node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tenant {
    pub job: u32,
    /// Its standing, once it has run for long enough to be preempted.
    pub exposed_as: Option<u32>,
    pub until: Second,
    pub amounts: [i64; 3],
}

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub size: [i64; 3],
    pub free: [i64; 3],
    pub weight: u32,
    /// The first node past its group.
    pub group_end: usize,
    /// In order of `until`.
    pub tenants: SmallVec<[Tenant; 1]>,
}

/// A job's nodes, and what it held on each.
pub(super) struct Lifted(Vec<u32>, Vec<Tenant>);

/// The nodes that can take a kind now.
#[derive(Clone, Debug, Default)]
pub(super) struct Room {
    pub nodes: NodeSet,
    pub count: u32,
    version: u64,
}

pub(super) struct Occupancy {
    pub nodes: Vec<Node>,
    pub standings: Standings,
    pub ends: Ends,
    /// The nodes in service; of those, the ones with no jobs, and the ones with room for any job.
    pub up: NodeSet,
    pub idle: NodeSet,
    pub open: NodeSet,
    least: [i64; 3],
    rooms: Vec<Room>,
    version: u64,
}

impl Occupancy {
    pub fn new(cluster: &Cluster, jobs: &Jobs, standings: Standings) -> Self {
        let nodes = cluster.platform.groups.iter().zip(&cluster.groups).flat_map(|(group, nodes)| {
            let size = Resource::ALL.map(|it| group.per_node_at(it, 100));
            let node = Node {
                size,
                free: size,
                weight: group.weight.unwrap_or(1),
                group_end: nodes.end,
                tenants: SmallVec::new(),
            };
            std::iter::repeat_n(node, group.count as usize)
        });
        let all = NodeSet::of(cluster.total_nodes, 0..cluster.total_nodes);
        Self {
            nodes: nodes.collect(),
            standings,
            ends: Ends::new(cluster.total_nodes),
            up: all.clone(),
            idle: all.clone(),
            open: all,
            least: jobs.least,
            rooms: vec![Room::default(); jobs.kinds.len()],
            version: 1,
        }
    }

    #[inline]
    fn changed(&mut self, at: usize) {
        let (node, up) = (&self.nodes[at], self.up.has(at));
        self.idle.put(at, up && node.tenants.is_empty());
        self.open.put(at, up && self.least.within(node.free));
        self.version += 1;
    }

    #[inline]
    pub fn take(&mut self, at: usize, tenant: Tenant) {
        let node = &mut self.nodes[at];
        node.free = node.free.minus(tenant.amounts);
        node.tenants.insert(node.tenants.partition_point(|it| it.until <= tenant.until), tenant);
        self.changed(at);
    }

    #[inline]
    pub fn release(&mut self, at: usize, job: u32) {
        let node = &mut self.nodes[at];
        if let Some(place) = node.tenants.iter().position(|it| it.job == job) {
            node.free = node.free.plus(node.tenants.remove(place).amounts);
        }
        self.changed(at);
    }

    /// Takes a job off its nodes for a moment.
    pub fn lift(&mut self, job: u32, nodes: &[u32]) -> Lifted {
        let tenant = |node: &u32| self.nodes[*node as usize].tenants.iter().find(|it| it.job == job).copied();
        let tenants: Vec<Tenant> = nodes.iter().filter_map(tenant).collect();
        nodes.iter().for_each(|node| self.release(*node as usize, job));
        tenants.first().into_iter().for_each(|it| self.ends.remove(job, it.until));
        Lifted(nodes.to_vec(), tenants)
    }

    pub fn put_back(&mut self, Lifted(nodes, tenants): Lifted) {
        tenants.first().into_iter().for_each(|it| self.ends.add(it.job, it.until, &nodes));
        nodes.into_iter().zip(tenants).for_each(|(node, tenant)| self.take(node as usize, tenant));
    }

    /// From now on a job can be preempted.
    pub fn expose(&mut self, at: usize, job: u32, standing: u32) {
        self.nodes[at]
            .tenants
            .iter_mut()
            .filter(|it| it.job == job)
            .for_each(|it| it.exposed_as = Some(standing));
        self.version += 1;
    }

    pub fn set_up(&mut self, up: NodeSet) {
        self.up = up;
        (0..self.nodes.len()).for_each(|at| self.changed(at));
    }

    /// Whether a job of `kind` may preempt `tenant`.
    #[inline]
    pub fn yields(&self, tenant: &Tenant, kind: &Kind) -> bool {
        kind.preempting.zip(tenant.exposed_as).is_some_and(|(ours, its)| self.standings.preempts(ours, its))
    }

    /// When a node can take `kind`, if its jobs run to their limits; `None` if it can now.
    #[inline]
    pub fn ready(&self, at: usize, kind: &Kind) -> Option<Second> {
        let node = &self.nodes[at];
        let mut staying = node.tenants.iter().rev().filter(|tenant| !self.yields(tenant, kind));
        let Some(each) = kind.each else { return staying.next().map(|tenant| tenant.until) };
        // Going back from when it is empty, the first job that leaves too little is the one to wait for.
        let mut free = node.size;
        let blocks = |tenant: &&Tenant| {
            free = free.minus(tenant.amounts);
            !each.within(free)
        };
        staying.find(blocks).map(|tenant| tenant.until)
    }

    /// Must be called between a change and [`Occupancy::keep_ready`] for this kind.
    #[inline]
    pub fn refresh(&mut self, jobs: &Jobs, kind: u32) {
        self.ends.refresh();
        if !jobs.kinds[kind as usize].needs_empty() {
            self.room(jobs, kind);
        }
    }

    /// Keeps those of `nodes`, all in service, that can take a kind by `time`. `spare` is room to work in.
    #[inline]
    pub fn keep_ready(
        &self,
        nodes: &mut NodeSet,
        jobs: &Jobs,
        at: u32,
        time: Second,
        spare: &mut [NodeSet; 2],
    ) {
        let ([short, changing], kind) = (spare, &jobs.kinds[at as usize]);
        let ended = self.ends.busy_after(time, short);
        if !kind.needs_empty() {
            short.keep(nodes);
            short.remove(&self.rooms[at as usize].nodes);
            changing.copy(short);
            // Only an end makes room, and few ends are quicker to go through than many nodes.
            if ended.len() < 8 * short.len() as usize {
                changing.clear();
                ended.iter().for_each(|end| end.add_to(changing));
                changing.keep(short);
            }
            let is_ready = |node: &usize| self.ready(*node, kind).is_none_or(|ready| ready <= time);
            changing.iter().filter(is_ready).for_each(|node| short.put(node, false));
        }
        nodes.remove(short);
    }

    /// The nodes that can take a kind now.
    #[inline]
    pub fn room(&mut self, jobs: &Jobs, kind: u32) -> &Room {
        if self.rooms[kind as usize].version != self.version {
            self.find_room(jobs, kind);
        }
        &self.rooms[kind as usize]
    }

    fn find_room(&mut self, jobs: &Jobs, at: u32) {
        let (kind, mut nodes) =
            (&jobs.kinds[at as usize], std::mem::take(&mut self.rooms[at as usize].nodes));
        nodes.copy(jobs.scope(at));
        match (kind.preempting, kind.each) {
            (None, None) => nodes.keep(&self.idle),
            (None, Some(each)) => {
                nodes.keep(&self.open);
                nodes.retain_among(&self.idle, |node| each.within(self.nodes[node].free));
            }
            _ => {
                nodes.keep(&self.up);
                nodes.retain_among(&self.idle, |node| self.ready(node, kind).is_none());
            }
        }
        self.rooms[at as usize] = Room { count: nodes.len(), nodes, version: self.version };
    }
}
