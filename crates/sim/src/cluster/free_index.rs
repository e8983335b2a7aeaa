//! Finds nodes with room without visiting the others.

use super::bits::Bits;

/// For each resource, the nodes that have at least each of a few amounts free.
#[derive(Clone, Debug)]
pub(crate) struct Levels {
    thresholds: [Vec<i64>; 3],
    at_least: [Vec<Bits>; 3],
    /// How many thresholds each node reaches.
    level: Vec<[u8; 3]>,
    /// How many thresholds any node reaches.
    highest: [usize; 3],
}

impl Levels {
    const MOST: usize = 24;

    /// An index of `nodes` with nothing free, exact for the `demands` if they are few.
    pub fn new(nodes: usize, demands: impl Iterator<Item = [i64; 3]> + Clone) -> Self {
        let thresholds = [0, 1, 2].map(|at| {
            let mut amounts: Vec<i64> = demands.clone().map(|it| it[at]).filter(|it| *it > 0).collect();
            amounts.sort_unstable();
            amounts.dedup();
            amounts.iter().copied().step_by(amounts.len().div_ceil(Self::MOST).max(1)).collect::<Vec<_>>()
        });
        let at_least = thresholds.each_ref().map(|it| vec![Bits::new(nodes); it.len()]);
        Self { thresholds, at_least, level: vec![[0; 3]; nodes], highest: [0; 3] }
    }

    #[inline]
    fn level(&self, resource: usize, amount: i64) -> usize {
        self.thresholds[resource].partition_point(|threshold| *threshold <= amount)
    }

    #[inline]
    pub fn set(&mut self, node: usize, room: [i64; 3]) {
        for (resource, amount) in room.into_iter().enumerate() {
            let (thresholds, sets) = (&self.thresholds[resource], &mut self.at_least[resource]);
            let (mut level, highest) = (usize::from(self.level[node][resource]), &mut self.highest[resource]);
            while thresholds.get(level).is_some_and(|threshold| *threshold <= amount) {
                sets[level].flip(node);
                level += 1;
                *highest = level.max(*highest);
            }
            while level > 0 && thresholds[level - 1] > amount {
                level -= 1;
                sets[level].flip(node);
                *highest = if sets[level].len() == 0 { level } else { *highest };
            }
            self.level[node][resource] = level as u8;
        }
    }

    /// Sets whose intersection holds every node of `class` with room for `each`.
    #[inline]
    pub fn candidates<'a>(&'a self, each: [i64; 3], class: &'a Bits) -> [&'a Bits; 4] {
        let set =
            |at: usize| self.level(at, each[at]).checked_sub(1).map_or(class, |it| &self.at_least[at][it]);
        [set(0), set(1), set(2), class]
    }

    /// A lower bound on [`Levels::room`] for a job with this `largest` piece to fit. Past the last
    /// threshold that room is unbounded, so there the job's `total` serves, and tells wide jobs apart.
    #[inline]
    pub fn key(&self, largest: [i64; 3], total: [i64; 3]) -> [i64; 3] {
        let is_past = |at: usize| self.thresholds[at].last().is_some_and(|last| *last <= largest[at]);
        std::array::from_fn(|at| if is_past(at) { total[at] } else { largest[at] })
    }

    /// No node has more of any resource than this.
    #[inline]
    pub fn room(&self) -> [i64; 3] {
        let most = |at: usize| self.thresholds[at].get(self.highest[at]).map_or(i64::MAX, |next| next - 1);
        [most(0), most(1), most(2)]
    }
}

/// The nodes, sorted into buckets by a rank.
#[derive(Clone, Debug)]
pub(crate) struct Ranks {
    /// The ranks that some node has.
    pub used: Bits,
    /// For each such rank, its place in `sets`.
    places: Vec<u32>,
    sets: Vec<Bits>,
    spare: Vec<u32>,
    rank: Vec<Option<u32>>,
}

impl Ranks {
    pub fn new(nodes: usize, ranks: usize) -> Self {
        let (used, places) = (Bits::new(ranks), vec![0; ranks]);
        Self { used, places, sets: Vec::new(), spare: Vec::new(), rank: vec![None; nodes] }
    }

    #[inline]
    pub fn nodes(&self, rank: usize) -> &Bits {
        &self.sets[self.places[rank] as usize]
    }

    #[inline]
    pub fn set(&mut self, node: usize, rank: usize) {
        match self.rank[node].replace(rank as u32).map(|old| old as usize) {
            Some(old) if old == rank => return,
            Some(old) => {
                let set = &mut self.sets[self.places[old] as usize];
                set.flip(node);
                if set.len() == 0 {
                    self.used.flip(old);
                    self.spare.push(std::mem::take(&mut self.places[old]));
                }
            }
            None => self.sets.resize_with(self.sets.len().max(1), Bits::default),
        }
        // Place 0 stands for no set.
        if self.places[rank] == 0 {
            self.places[rank] = self.spare.pop().unwrap_or_else(|| {
                self.sets.push(Bits::new(self.rank.len()));
                self.sets.len() as u32 - 1
            });
            self.used.flip(rank);
        }
        self.sets[self.places[rank] as usize].flip(node);
    }
}
