//! Which nodes a job gets, among those that could hold it.

mod draft;
mod fgd;
mod random;
mod ranked;

use jobtrace_model::Resource;
use rustc_hash::FxHashSet;

use crate::{
    JobId, Layout, Way, Workload,
    cluster::{
        Grant, Guard, Nodes,
        bits::Bits,
        node::{Demand, Node},
    },
    policy::choices,
};
use draft::Draft;

choices! {
    /// A way to choose nodes. Ties go to the first node of the platform.
    Placement, "placement" {
        First = "first", "The first nodes with room";
        Fullest = "fullest", "The nodes with the fewest free GPUs, or CPUs where there are none: best fit";
        Emptiest = "emptiest", "The nodes with the most free GPUs, or CPUs where there are none: spread";
        Balance = "balance", "The nodes with the least mean use of CPUs and GPUs, in whole percent";
        Consolidate = "consolidate", "As fullest, but the rest of a job that fills nodes goes on the emptiest other";
        Random = "random", "Any nodes with room, by --seed";
        Fgd = "fgd", "The node and GPU that strand the least for the trace's usual requests";
    }
}

/// A placement, with what it has worked out about one domain.
#[derive(Clone, Debug)]
pub(crate) struct Placer {
    placement: Placement,
    scale: ranked::Scale,
    seed: u64,
    usual: fgd::Usual,
}

impl Placer {
    pub fn new(placement: Placement, workload: &Workload, layout: &Layout, domain: usize, seed: u64) -> Self {
        let groups = layout.domains[domain].groups.iter().map(|(group, _)| &workload.platform.groups[*group]);
        let has_gpus = groups.clone().any(|group| group.per_node_at(Resource::Gpus, 100) > 0);
        let resource = if has_gpus { Resource::Gpus } else { Resource::Cpus };
        let needs = layout.domains[domain].requests.iter().map(|request| layout.need(*request));
        let demands = needs.flat_map(|need| &need.ways).flat_map(|way| &way.pieces);
        let usual = (placement == Placement::Fgd).then(|| fgd::Usual::new(workload, layout, domain));
        Self {
            placement,
            scale: ranked::Scale::new(resource, groups, demands.map(|pieces| pieces.each[resource as usize])),
            seed,
            usual: usual.unwrap_or_default(),
        }
    }

    /// The number of ranks that it sorts nodes into, if it does.
    pub fn ranks(&self) -> Option<usize> {
        match self.placement {
            Placement::Fullest | Placement::Emptiest | Placement::Consolidate => Some(self.scale.ranks()),
            Placement::Balance => Some(101),
            Placement::First | Placement::Random | Placement::Fgd => None,
        }
    }

    #[inline]
    pub fn rank(&self, node: &Node, capacity: [i64; 3]) -> usize {
        match self.placement {
            Placement::Balance => ranked::load_percent(node, capacity),
            _ => self.scale.rank_of(node),
        }
    }
}

impl Nodes {
    /// Whether the pieces of `way` fit.
    #[inline]
    pub(crate) fn holds(&self, way: &Way) -> bool {
        let [pieces] = way.pieces[..] else {
            return self.draft(way, &Guard::default(), |draft, _| draft.first()).is_some();
        };
        let (demand, mut left) = (Demand::new(pieces.each, self.by_device()), pieces.count);
        let sets = self.levels.candidates(pieces.each, self.class(pieces.class));
        let each = if way.distinct_nodes { 1 } else { u32::MAX };
        sets.iter().all(|set| set.len().saturating_mul(each) >= left)
            && Bits::common(sets).any(|node| {
                left -= self.nodes[node].holds(demand, left.min(each));
                left == 0
            })
    }

    /// Places the pieces of `way`, which is the job's `second_choice` if it may not span the fewest nodes.
    pub(crate) fn place_way(
        &mut self,
        job: JobId,
        way: &Way,
        second_choice: bool,
        guard: &Guard,
    ) -> Option<Grant> {
        if way.pieces.len() == 1 && !self.holds(way) {
            return None;
        }
        // Unlike instances may fit in one order of nodes and not in another. The first order decides,
        // so that whether a job fits does not depend on the placement.
        let unlike = way.pieces.len() > 1 && !way.distinct_nodes;
        let first = if unlike { Some(self.draft(way, guard, |draft, _| draft.first())?) } else { None };
        let mut usual = std::mem::take(&mut self.placer.usual);
        let mut random = None;
        let chosen = self.draft(way, guard, |draft, at| match self.placer.placement {
            Placement::First => draft.first(),
            Placement::Consolidate if second_choice || (way.distinct_nodes && at > 0) => draft.descending(),
            Placement::Fullest | Placement::Consolidate => {
                draft.ascending(self.placer.scale.rank(draft.each()))
            }
            Placement::Balance => draft.ascending(0),
            Placement::Emptiest => draft.descending(),
            Placement::Random => {
                draft.at_random(random.get_or_insert_with(|| crate::draws(self.placer.seed, job)))
            }
            Placement::Fgd => draft.least_fragmenting(&mut usual),
        });
        self.placer.usual = usual;
        chosen.or(first)
    }

    /// Places the pieces of `way` on `nodes`, filling them in their order.
    pub(crate) fn place_way_on(&self, way: &Way, nodes: &[usize]) -> Option<Grant> {
        self.draft(way, &Guard::default(), |draft, at| {
            let (class, mut seen) = (self.class(way.pieces[at].class), FxHashSet::default());
            nodes
                .iter()
                .any(|&node| class.next(node) == Some(node) && seen.insert(node) && draft.offer(node));
        })
    }

    /// Calls `fill` for each kind of piece of `way`, with its place, to choose the nodes.
    #[inline]
    fn draft(&self, way: &Way, guard: &Guard, mut fill: impl FnMut(&mut Draft, usize)) -> Option<Grant> {
        let mut draft = Draft::new(self, guard, way);
        for (at, pieces) in way.pieces.iter().enumerate() {
            draft.begin(pieces);
            fill(&mut draft, at);
            if !draft.is_done() {
                return None;
            }
        }
        Some(draft.grant)
    }
}
