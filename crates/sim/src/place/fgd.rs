//! Fragmentation gradient descent (Weng et al., USENIX ATC 2023).
//!
//! A node's fragmentation is the free GPUs that a request drawn from the workload could not use
//! there, on average. Each piece goes where that grows least.

use std::{cmp::Reverse, sync::Arc};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Draft;
use crate::{
    Layout, Workload,
    cluster::{
        Piece,
        bits::Bits,
        node::{Demand, GPUS, Node, WHOLE},
    },
};

/// A kind of piece that the workload asks for.
#[derive(Debug)]
struct Kind {
    demand: Demand,
    /// Whether it may use each group of the domain.
    groups: Vec<bool>,
    count: i64,
}

/// A kind of group, what is free on a node, and what is free on its shared GPUs in ascending order.
type NodeState = (usize, [i64; 3], SmallVec<[i16; 8]>);

/// The usual requests of a workload.
#[derive(Clone, Debug, Default)]
pub(super) struct Usual {
    kinds: Option<Arc<[Kind]>>,
    /// For each group, the first that the same kinds may use.
    alike: Vec<usize>,
    known: FxHashMap<NodeState, i64>,
}

impl Usual {
    /// The commonest kinds that make up this share of all pieces are the usual ones, as in the paper.
    const PERCENT: i64 = 95;
    /// Growths count in steps of so many thousandths of a GPU, as the authors' whole-number scores do.
    /// Without those ties jobs spread over the nodes, and about 1% fewer GPUs get allocated.
    const STEP: i64 = 40;
    const MOST_KINDS: usize = 256;
    const MOST_KNOWN: usize = 1 << 20;

    pub fn new(workload: &Workload, layout: &Layout, domain: usize) -> Self {
        let mut counts = FxHashMap::default();
        for need in workload.jobs.iter().map(|job| layout.need(job.request)) {
            for pieces in
                need.ways.iter().take(1).filter(|_| need.domain as usize == domain).flat_map(|it| &it.pieces)
            {
                // The paper leaves memory out of a task's type.
                let each = [pieces.each[0], pieces.each[1], 0];
                *counts.entry((each, pieces.class)).or_insert(0) += i64::from(pieces.count);
            }
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_unstable_by_key(|(kind, count)| (Reverse(*count), *kind));
        let mut left = counts.iter().map(|(_, count)| count).sum::<i64>() * Self::PERCENT;
        let domain = &layout.domains[domain];
        let kinds = counts.into_iter().take(Self::MOST_KINDS).map_while(|((each, class), count)| {
            let (demand, groups) =
                (Demand::new(each, layout.by_device), domain.classes[class as usize].clone());
            let wanted = left > 0;
            left -= count * 100;
            wanted.then_some(Kind { demand, groups, count })
        });
        let kinds: Arc<[Kind]> = kinds.collect();
        let mut firsts = FxHashMap::default();
        let users = |group: usize| kinds.iter().map(|kind| kind.groups[group]).collect::<Vec<_>>();
        let alike =
            (0..domain.groups.len()).map(|group| *firsts.entry(users(group)).or_insert(group)).collect();
        Self { kinds: Some(kinds), alike, known: FxHashMap::default() }
    }

    /// The GPUs of `node` that each usual piece could not use, summed over those pieces.
    fn fragmentation(&mut self, group: usize, node: &Node) -> i64 {
        let mut shared: SmallVec<[i16; 8]> = node.shared.iter().map(|it| it.free as i16).collect();
        shared.sort_unstable();
        if self.known.len() > Self::MOST_KNOWN {
            self.known.clear();
        }
        let kinds = self.kinds.as_deref().unwrap_or_default();
        *self.known.entry((self.alike[group], [node.free[0], node.free[1], 0], shared)).or_insert_with(|| {
            let unusable = |kind: &Kind| {
                let gpus = kind.demand.amounts[GPUS] + kind.demand.share;
                if gpus == 0 || !kind.groups[group] || node.holds(kind.demand, 1) == 0 {
                    return node.free_gpus();
                }
                node.shared.iter().map(|it| it.free).filter(|free| *free < gpus.min(WHOLE)).sum()
            };
            kinds.iter().map(|kind| unusable(kind).saturating_mul(kind.count)).fold(0, i64::saturating_add)
        })
    }
}

impl Draft<'_> {
    /// Puts each piece where it adds the least fragmentation; of equals, on the fullest node.
    pub fn least_fragmenting(&mut self, usual: &mut Usual) {
        let Demand { amounts, share } = self.demand;
        let pieces: i64 = usual.kinds.iter().flat_map(|kinds| kinds.iter()).map(|kind| kind.count).sum();
        let (mut after, step) = (Node::default(), Usual::STEP * pieces.max(1));
        while !self.is_done() {
            let mut best = None;
            for node in Bits::common(self.candidates()) {
                let view = self.view(node);
                if view.holds(self.demand, 1) == 0 {
                    continue;
                }
                let group = self.nodes.group_of(node);
                let before = usual.fragmentation(group, &view);
                let shared = view.shared.iter().filter(|it| share > 0 && it.free >= share);
                let unshared = (share == 0 || view.free[GPUS] >= amounts[GPUS] + WHOLE).then_some(None);
                for device in shared.map(|it| Some(it.device)).chain(unshared) {
                    after.free = view.free;
                    after.shared.clone_from(&view.shared);
                    after.take(&Piece {
                        node: 0,
                        share: share as u32,
                        device: device.unwrap_or(u64::MAX),
                        amounts,
                    });
                    let growth = -(before - usual.fragmentation(group, &after)).div_euclid(step);
                    let choice = (growth, view.free_gpus(), node, device.is_none(), device);
                    best = Some(best.map_or(choice, |best| choice.min(best)));
                }
            }
            let Some((_, _, node, _, device)) = best else { return };
            self.put(node, device);
            self.settle();
        }
    }
}
