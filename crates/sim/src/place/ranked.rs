//! Placements that sort the nodes: by what is free on them, or by their load.

use jobtrace_model::{NodeGroup, Resource};

use super::Draft;
use crate::cluster::{
    bits::Bits,
    node::{CPUS, GPUS, Node},
};

/// Turns free amounts of one resource into small ranks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    resource: usize,
    unit: i64,
    most: i64,
}

fn gcd(left: i64, right: i64) -> i64 {
    if right == 0 { left } else { gcd(right, left % right) }
}

impl Scale {
    /// Nodes whose free amounts differ by less than the largest node over this are tied.
    const MOST_RANKS: i64 = 1 << 17;

    pub fn new<'a>(
        resource: Resource,
        groups: impl Iterator<Item = &'a NodeGroup> + Clone,
        demands: impl Iterator<Item = i64>,
    ) -> Self {
        let most = groups.clone().map(|group| group.per_node_at(resource, 100)).max().unwrap_or(0);
        let capacities = groups.flat_map(|group| {
            let percents = group.pattern.iter().flat_map(|pattern| &pattern.percents).map(|step| step.1);
            percents.chain([100]).map(move |percent| group.per_node_at(resource, percent))
        });
        let unit = capacities.chain(demands).fold(0, gcd).max(most / Self::MOST_RANKS).max(1);
        Self { resource: resource as usize, unit, most }
    }

    pub fn ranks(self) -> usize {
        (self.most / self.unit) as usize + 1
    }

    #[inline]
    pub fn rank(self, amounts: [i64; 3]) -> usize {
        (amounts[self.resource].clamp(0, self.most) / self.unit) as usize
    }

    #[inline]
    pub fn rank_of(self, node: &Node) -> usize {
        self.rank([node.free[CPUS], node.free_gpus(), 0])
    }
}

/// The mean of the shares of its CPUs and GPUs that are in use, in percent, with halves to even.
pub(super) fn load_percent(node: &Node, capacity: [i64; 3]) -> usize {
    let [cpus, gpus] = [capacity[CPUS], capacity[GPUS]].map(i128::from);
    let used = [cpus - i128::from(node.free[CPUS]), gpus - i128::from(node.free_gpus())];
    let (part, whole) = match (cpus, gpus) {
        (0, 0) => return 100,
        (_, 0) => (used[0], cpus),
        (0, _) => (used[1], gpus),
        _ => (used[0] * gpus + used[1] * cpus, 2 * cpus * gpus),
    };
    let (percent, rest) = (100 * part / whole, 100 * part % whole);
    let up = 2 * rest > whole || (2 * rest == whole && percent % 2 == 1);
    (percent + i128::from(up)).clamp(0, 100) as usize
}

impl Draft<'_> {
    /// Offers the nodes by rising rank, from `least`.
    #[inline]
    pub fn ascending(&mut self, least: usize) {
        self.by_rank(|used, last| used.next(last.map_or(least, |last| last + 1)));
    }

    /// Offers the nodes by falling rank.
    #[inline]
    pub fn descending(&mut self) {
        self.by_rank(|used, last| used.previous(last.unwrap_or(usize::MAX)));
    }

    #[inline]
    fn by_rank(&mut self, next: impl Fn(&Bits, Option<usize>) -> Option<usize>) {
        let ranks = self.nodes.ranks.as_ref().expect("a placement that ranks nodes has their index");
        let [cpus, gpus, memory, class] = self.candidates();
        std::iter::successors(next(&ranks.used, None), |rank| next(&ranks.used, Some(*rank))).any(|rank| {
            Bits::common([ranks.nodes(rank), cpus, gpus, memory, class]).any(|it| self.offer(it))
        });
    }
}
