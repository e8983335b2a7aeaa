//! A grant while its nodes are being chosen.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::{
    Pieces, Way,
    cluster::{
        Grant, Guard, Nodes, Piece,
        bits::Bits,
        node::{Demand, Node},
    },
};

pub(super) struct Draft<'a> {
    pub nodes: &'a Nodes,
    guard: &'a Guard,
    distinct_nodes: bool,
    pub grant: Grant,
    /// What is left of the nodes that the first `settled` pieces of the grant lie on.
    used: FxHashMap<u32, Node>,
    settled: usize,
    /// The kind of piece that is being placed, with the number still to go.
    pieces: Pieces,
    pub demand: Demand,
}

impl<'a> Draft<'a> {
    #[inline]
    pub fn new(nodes: &'a Nodes, guard: &'a Guard, way: &Way) -> Self {
        Self {
            nodes,
            guard,
            distinct_nodes: way.distinct_nodes,
            grant: Grant::new(),
            used: FxHashMap::default(),
            settled: 0,
            pieces: Pieces { count: 0, each: [0; 3], class: 0 },
            demand: Demand::new([0; 3], false),
        }
    }

    /// Turns to the next kind of piece.
    #[inline]
    pub fn begin(&mut self, pieces: &Pieces) {
        self.settle();
        (self.pieces, self.demand) = (*pieces, Demand::new(pieces.each, self.nodes.by_device()));
    }

    /// Makes [`Draft::view`] count the pieces placed so far, so that their nodes may be offered again.
    #[inline]
    pub fn settle(&mut self) {
        for piece in &self.grant[self.settled..] {
            let node = || self.nodes.within(piece.node as usize, self.guard).into_owned();
            let node = self.used.entry(piece.node).or_insert_with(node);
            if self.distinct_nodes { node.free = [-1; 3] } else { node.take(piece) }
        }
        self.settled = self.grant.len();
    }

    #[inline]
    pub fn each(&self) -> [i64; 3] {
        self.pieces.each
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.pieces.count == 0
    }

    /// Sets whose intersection holds every node that could take a piece.
    #[inline]
    pub fn candidates(&self) -> [&'a Bits; 4] {
        self.nodes.levels.candidates(self.pieces.each, self.nodes.class(self.pieces.class))
    }

    /// What this job may still take of `node`.
    #[inline]
    pub fn view(&self, node: usize) -> Cow<'_, Node> {
        let used = if self.used.is_empty() { None } else { self.used.get(&(node as u32)) };
        used.map_or_else(|| self.nodes.within(node, self.guard), Cow::Borrowed)
    }

    /// Puts one piece on `node`, with its share on `device` or on a GPU that nobody shares yet.
    pub fn put(&mut self, node: usize, device: Option<u64>) -> Piece {
        let Demand { amounts, share } = self.demand;
        let device = if share > 0 { device.unwrap_or_else(|| self.nodes.new_device()) } else { 0 };
        let piece = Piece { node: node as u32, share: share as u32, device, amounts };
        self.grant.push(piece);
        self.pieces.count -= 1;
        piece
    }

    /// Puts as many pieces on `node` as it holds, and says whether that was the last of them.
    #[inline]
    pub fn offer(&mut self, node: usize) -> bool {
        let view = self.view(node);
        let count = view.holds(self.demand, if self.distinct_nodes { 1 } else { self.pieces.count });
        if count > 0 && self.demand.share > 0 {
            let mut view = view.into_owned();
            for _ in 0..count {
                let piece = self.put(node, view.tightest(self.demand.share));
                view.take(&piece);
            }
        } else if count > 0 {
            let amounts = self.demand.amounts.map(|amount| amount * i64::from(count));
            self.grant.push(Piece { node: node as u32, amounts, ..Piece::default() });
            self.pieces.count -= count;
        }
        self.is_done()
    }

    /// Offers the nodes in the platform's order.
    #[inline]
    pub fn first(&mut self) {
        Bits::common(self.candidates()).any(|node| self.offer(node));
    }
}
