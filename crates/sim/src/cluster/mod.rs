//! What is free: in a pool, or on nodes.

mod amount;
pub(crate) mod bits;
mod cores;
mod free_index;
pub(crate) mod node;
mod nodes;
mod pool;

use std::fmt::Debug;

pub use amount::Amount;
pub use cores::{CoreChoice, CoreGrant, CoreGuard, CoreShare, Cores};
pub use nodes::{Grant, Guard, Nodes, Piece};
pub use pool::Pool;

use crate::{JobId, Need};

/// The free resources of one domain. A copy can stand for another time, such as the shadow time.
pub trait Cluster: Clone + Send + Sync + 'static {
    /// Totals of the resources that count here.
    type Amount: Amount;
    /// What one job holds.
    type Grant: Clone + Debug + Default + Send + Sync;
    /// Upper limits on what may be taken, noted from other states of the cluster. The default
    /// limits nothing.
    type Guard: Clone + Default + Send + Sync;

    /// Whether a job fits whenever its total does.
    const IS_POOL: bool;
    /// Whether it tells the processors of a node apart.
    const BY_CORE: bool = false;

    /// All that `need` holds.
    fn total(&self, need: &Need) -> Self::Amount;

    /// All that is free.
    fn free(&self) -> Self::Amount;

    /// The free CPUs, GPUs and memory.
    fn free_in_all(&self) -> [i64; 3];

    /// The same for each node; a pool is one.
    fn free_by_node(&self) -> Vec<[i64; 3]>;

    /// A lower bound for `need`: it fits only if this is within [`Cluster::room`]. It is never
    /// above the total.
    fn key(&self, need: &Need) -> Self::Amount;

    /// An upper bound on the keys of what fits within `guard`.
    fn room(&mut self, guard: &Self::Guard) -> Self::Amount;

    /// Whether `need` could be placed now.
    fn fits(&mut self, need: &Need) -> bool;

    /// Where the placement would put `job` now, within `guard`. Nothing is taken.
    fn place(&mut self, job: JobId, need: &Need, guard: &Self::Guard) -> Option<Self::Grant>;

    /// Where `job` would be now on as many of `nodes` as it needs. Nothing is taken.
    fn place_on(&mut self, job: JobId, need: &Need, nodes: &[usize]) -> Option<Self::Grant>;

    /// Whether all of `grant` is free.
    fn can_take(&self, grant: &Self::Grant) -> bool;

    /// Marks `grant` as held.
    fn take(&mut self, grant: &Self::Grant);

    /// Marks `grant` as free.
    fn release(&mut self, grant: &Self::Grant);

    /// Tightens `guard` to what is free now in the places that `grant` touches.
    fn guard(&self, guard: &mut Self::Guard, grant: &Self::Grant);

    /// Whether two grants touch a node in common.
    fn overlap(left: &Self::Grant, right: &Self::Grant) -> bool;

    /// Leaves to jobs `percent` of each of the first `nodes` of the domain's `group`, and none of
    /// the others.
    fn resize(&mut self, group: usize, nodes: u32, percent: u8);

    /// All that [`Cluster::resize`] would take from the full `group`, as a total and as a grant.
    fn withheld(&self, group: usize, nodes: u32, percent: u8) -> ([i64; 3], Self::Grant);

    /// Whether any node holds more than it now has.
    fn is_overfull(&self) -> bool;

    /// Whether `grant` holds some of what an overfull node is short of.
    fn is_in_excess(&self, grant: &Self::Grant) -> bool;

    /// The pieces of `grant`; none in a pool.
    fn pieces(grant: &Self::Grant) -> &[Piece];

    /// The cores of `grant` by processor, where those are told apart.
    fn core_shares(_grant: &Self::Grant) -> &[CoreShare] {
        &[]
    }

    /// Marks a node as one that a job gets only if the awake ones do not suffice.
    fn set_asleep(&mut self, _node: usize, _asleep: bool) {}
}
