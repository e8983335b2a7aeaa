//! One pool of `N` resources, with no node boundaries.

use jobtrace_model::{NodeGroup, Resource};

use super::{Amount, Cluster, Piece};
use crate::{JobId, Need};

/// What is free in a pool.
#[derive(Clone, Debug)]
pub struct Pool<const N: usize> {
    resources: [Resource; N],
    node: NodeGroup,
    capacity: [i64; N],
    free: [i64; N],
}

impl<const N: usize> Pool<N> {
    /// An empty pool of these `resources` of one `node`.
    pub fn new(node: &NodeGroup, resources: [Resource; N]) -> Self {
        let capacity = resources.map(|resource| node.per_node_at(resource, 100));
        Self { resources, node: node.clone(), capacity, free: capacity }
    }
}

impl<const N: usize> Cluster for Pool<N> {
    type Amount = [i64; N];
    type Grant = Held<N>;
    type Guard = Option<[i64; N]>;

    const IS_POOL: bool = true;

    #[inline]
    fn total(&self, need: &Need) -> [i64; N] {
        self.resources.map(|resource| need.total[resource as usize])
    }

    #[inline]
    fn free(&self) -> [i64; N] {
        self.free
    }

    fn free_in_all(&self) -> [i64; 3] {
        Resource::ALL
            .map(|it| self.resources.iter().position(|ours| *ours == it).map_or(0, |at| self.free[at]))
    }

    fn free_by_node(&self) -> Vec<[i64; 3]> {
        vec![self.free_in_all()]
    }

    #[inline]
    fn key(&self, need: &Need) -> [i64; N] {
        self.total(need)
    }

    #[inline]
    fn room(&mut self, guard: &Self::Guard) -> [i64; N] {
        guard.map_or(self.free, |most| most.meet(self.free))
    }

    #[inline]
    fn fits(&mut self, need: &Need) -> bool {
        self.total(need).within(self.free)
    }

    #[inline]
    fn place(&mut self, _: JobId, need: &Need, guard: &Self::Guard) -> Option<Held<N>> {
        Some(Held(self.total(need))).filter(|held| held.0.within(self.room(guard)))
    }

    fn place_on(&mut self, job: JobId, need: &Need, nodes: &[usize]) -> Option<Held<N>> {
        self.place(job, need, &None).filter(|_| !nodes.is_empty())
    }

    #[inline]
    fn can_take(&self, grant: &Held<N>) -> bool {
        grant.0.within(self.free)
    }

    #[inline]
    fn take(&mut self, grant: &Held<N>) {
        self.free = self.free.minus(grant.0);
    }

    #[inline]
    fn release(&mut self, grant: &Held<N>) {
        self.free = self.free.plus(grant.0);
    }

    #[inline]
    fn guard(&self, guard: &mut Self::Guard, _: &Held<N>) {
        *guard = Some(guard.map_or(self.free, |most| most.meet(self.free)));
    }

    fn overlap(_: &Held<N>, _: &Held<N>) -> bool {
        true
    }

    fn resize(&mut self, _: usize, nodes: u32, percent: u8) {
        let capacity = self.resources.map(|it| self.node.per_node_at(it, percent) * i64::from(nodes));
        self.free = self.free.plus(capacity.minus(self.capacity));
        self.capacity = capacity;
    }

    fn withheld(&self, _: usize, nodes: u32, percent: u8) -> ([i64; 3], Held<N>) {
        let lost =
            |it| self.node.per_node_at(it, 100) - self.node.per_node_at(it, percent) * i64::from(nodes);
        (Resource::ALL.map(lost), Held(self.resources.map(lost)))
    }

    fn is_overfull(&self) -> bool {
        self.free.iter().any(|free| *free < 0)
    }

    fn is_in_excess(&self, grant: &Held<N>) -> bool {
        self.free.iter().zip(grant.0).any(|(free, held)| *free < 0 && held > 0)
    }

    fn pieces(_: &Held<N>) -> &[Piece] {
        &[]
    }
}

/// What one job holds of a pool.
#[derive(Clone, Copy, Debug)]
pub struct Held<const N: usize>([i64; N]);

impl<const N: usize> Default for Held<N> {
    fn default() -> Self {
        Self([0; N])
    }
}
