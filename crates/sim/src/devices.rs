//! Gives runs numbered GPUs, and spells out their allocations. No decision depends on this, so a
//! replay that keeps no allocations does without it.

use jobtrace_model::{Allocation, Holding, Milli, Text};
use rustc_hash::FxHashMap;

use crate::{
    Layout, RunId, Workload,
    cluster::{
        Amount, Piece,
        node::{GPUS, WHOLE},
    },
};

/// One GPU: how many runs use it, and if they share it, its name in their pieces.
#[derive(Clone, Copy, Debug, Default)]
struct Device {
    users: u32,
    shared_as: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct Devices {
    names: Vec<String>,
    /// For each domain, the place in the platform of each of its nodes.
    places: Vec<Vec<u32>>,
    /// The GPUs of each node that have been used so far; `None` where shares are summed by node.
    devices: Option<Vec<Vec<Device>>>,
    /// The nodes and GPUs that each run in progress uses.
    held: Vec<Vec<(u32, u32)>>,
    /// Each distinct allocation, with its number of nodes, and the code of each by its content.
    cells: Vec<(String, u32)>,
    codes: FxHashMap<Vec<i64>, u32>,
    key: Vec<i64>,
    pieces: Vec<Piece>,
}

impl Devices {
    pub fn new(workload: &Workload, layout: &Layout) -> Self {
        let nodes = |(group, first): &(usize, u32)| *first..first + workload.platform.groups[*group].count;
        let names = workload.platform.names();
        let mut pieces = layout.needs.iter().flat_map(|need| &need.ways).flat_map(|way| &way.pieces);
        let few = |gpus: Milli| gpus <= Milli::whole(Holding::MOST_DEVICES.into());
        let numbered = (layout.by_device || pieces.all(|pieces| pieces.each[GPUS] % WHOLE == 0))
            && workload.platform.groups.iter().all(|group| group.gpus.is_none_or(few));
        Self {
            places: layout.domains.iter().map(|it| it.groups.iter().flat_map(nodes).collect()).collect(),
            devices: numbered.then(|| vec![Vec::new(); names.len()]),
            names,
            held: Vec::new(),
            cells: Vec::new(),
            codes: FxHashMap::default(),
            key: Vec::new(),
            pieces: Vec::new(),
        }
    }

    /// Notes the start of a run, and gives the code of its allocation.
    pub fn hold(&mut self, domain: u32, run: RunId, pieces: &[Piece]) -> u32 {
        self.held.resize_with(self.held.len().max(run.at() + 1), Vec::new);
        pieces.clone_into(&mut self.pieces);
        self.pieces.sort_by_key(|piece| piece.node);
        // For each node: its place, three amounts, a count, and so many pairs of GPU and share.
        self.key.clear();
        for pieces in self.pieces.chunk_by(|left, right| left.node == right.node) {
            let node = self.places[domain as usize][pieces[0].node as usize];
            self.key.push(node.into());
            self.key.extend(pieces.iter().map(Piece::total).fold([0; 3], Amount::plus));
            self.key.push(0);
            let count_at = self.key.len() - 1;
            let Some(devices) = self.devices.as_mut().map(|all| &mut all[node as usize]) else { continue };
            let mut lowest = 0;
            for piece in pieces {
                let wholes = std::iter::repeat_n((None, WHOLE), (piece.amounts[GPUS] / WHOLE) as usize);
                let share = (piece.share > 0).then_some((Some(piece.device), piece.share.into()));
                for (shared_as, share) in wholes.chain(share) {
                    let joined =
                        shared_as.and_then(|_| devices.iter().position(|it| it.shared_as == shared_as));
                    let at = joined.unwrap_or_else(|| {
                        lowest += devices[lowest..].iter().take_while(|it| it.users > 0).count();
                        devices.resize(devices.len().max(lowest + 1), Device::default());
                        lowest
                    });
                    devices[at] = Device { users: devices[at].users + 1, shared_as };
                    self.held[run.at()].push((node, at as u32));
                    self.key.extend([at as i64, share]);
                    self.key[count_at] += 1;
                }
            }
        }
        self.codes.get(&self.key).copied().unwrap_or_else(|| {
            self.cells.push(self.spell());
            // Allocations of many nodes hardly ever repeat.
            if self.key.len() <= 32 {
                self.codes.insert(self.key.clone(), self.cells.len() as u32 - 1);
            }
            self.cells.len() as u32 - 1
        })
    }

    fn spell(&self) -> (String, u32) {
        let (mut holdings, mut rest) = (Vec::new(), &self.key[..]);
        while let [node, cpus, gpus, memory, count, after @ ..] = rest {
            let (pairs, after) = after.split_at(2 * *count as usize);
            let mut devices: Vec<_> = pairs.chunks(2).map(|pair| (pair[0] as u32, Milli(pair[1]))).collect();
            devices.sort_unstable();
            devices.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 = kept.1 + next.1).is_some());
            let holding = Holding { amounts: [*cpus, *gpus, *memory], devices };
            holdings.push((self.names[*node as usize].as_str(), holding));
            rest = after;
        }
        let mut cell = String::new();
        Allocation::write_holdings(&mut cell, &holdings);
        (cell, holdings.len() as u32)
    }

    pub fn release(&mut self, run: RunId) {
        for (node, at) in self.held[run.at()].drain(..) {
            if let Some(device) = self.devices.as_mut().map(|all| &mut all[node as usize][at as usize]) {
                device.users -= 1;
                device.shared_as.take_if(|_| device.users == 0);
            }
        }
    }

    /// A column of the allocations with these codes.
    pub fn column(&self, codes: impl Iterator<Item = Option<u32>>) -> Text {
        Text::from_codes(self.cells.iter().map(|(cell, _)| cell), codes)
    }

    /// The distinct nodes of an allocation.
    pub fn nodes(&self, code: u32) -> i64 {
        self.cells[code as usize].1.into()
    }
}
