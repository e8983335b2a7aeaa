//! What is free on one node.

use jobtrace_model::Milli;

use super::{Amount, Piece};

pub(crate) const CPUS: usize = 0;
pub(crate) const GPUS: usize = 1;
pub(crate) const WHOLE: i64 = Milli::ONE.0;

/// A GPU that jobs share. It has a name only while they do, so that a state of the cluster does
/// not depend on which of a node's like GPUs a job was given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shared {
    pub device: u64,
    pub free: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Node {
    /// CPUs, GPUs that nobody shares, and memory.
    pub free: [i64; 3],
    pub shared: Vec<Shared>,
}

/// A demand for one piece, with its GPUs as whole devices and a share of one more.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    pub amounts: [i64; 3],
    pub share: i64,
}

impl Demand {
    #[inline]
    pub fn new(mut amounts: [i64; 3], by_device: bool) -> Self {
        let share = if by_device { amounts[GPUS] % WHOLE } else { 0 };
        amounts[GPUS] -= share;
        Self { amounts, share }
    }
}

impl Node {
    /// The most that one piece could take of each resource.
    #[inline]
    pub fn room(&self) -> [i64; 3] {
        let mut room = self.free;
        room[GPUS] += self.shared.iter().map(|it| it.free).max().unwrap_or(0);
        room
    }

    /// All the free GPUs, shares included.
    #[inline]
    pub fn free_gpus(&self) -> i64 {
        self.free[GPUS] + self.shared.iter().map(|it| it.free).sum::<i64>()
    }

    /// How many pieces of `demand` it holds, up to `most`.
    #[inline]
    pub fn holds(&self, demand: Demand, most: u32) -> u32 {
        if !demand.amounts.within(self.free) {
            return 0;
        }
        let mut count = i64::from(most);
        if most > 1 {
            let each = self.free.iter().zip(demand.amounts).filter_map(|(free, it)| free.checked_div(it));
            count = each.fold(count, i64::min);
        }
        if demand.share > 0 {
            let on_shared: i64 = self.shared.iter().map(|it| it.free / demand.share).sum();
            let (per_device, wholes) = (WHOLE / demand.share, demand.amounts[GPUS] / WHOLE);
            // n pieces need n * wholes devices, and one more for every `per_device` past `on_shared`.
            let devices = self.free[GPUS] / WHOLE;
            count = count.min((devices * per_device + on_shared) / (wholes * per_device + 1));
        }
        count as u32
    }

    /// The shared device that leaves the least over after `share`, if any has that much.
    pub fn tightest(&self, share: i64) -> Option<u64> {
        self.shared
            .iter()
            .filter(|it| it.free >= share)
            .min_by_key(|it| (it.free, it.device))
            .map(|it| it.device)
    }

    #[inline]
    pub fn take(&mut self, piece: &Piece) {
        self.free = self.free.minus(piece.amounts);
        if piece.share > 0 {
            match self.shared.iter_mut().find(|it| it.device == piece.device) {
                Some(shared) => shared.free -= i64::from(piece.share),
                None => {
                    self.free[GPUS] -= WHOLE;
                    self.shared.push(Shared { device: piece.device, free: WHOLE - i64::from(piece.share) });
                }
            }
        }
    }

    #[inline]
    pub fn release(&mut self, piece: &Piece) {
        self.free = self.free.plus(piece.amounts);
        if piece.share > 0
            && let Some(at) = self.shared.iter().position(|it| it.device == piece.device)
        {
            self.shared[at].free += i64::from(piece.share);
            if self.shared[at].free == WHOLE {
                self.shared.swap_remove(at);
                self.free[GPUS] += WHOLE;
            }
        }
    }

    /// Whether it holds more than it has.
    pub fn is_overfull(&self) -> bool {
        self.free.iter().any(|free| *free < 0) || self.shared.iter().any(|it| it.free < 0)
    }

    /// Keeps only what is free in `other` too.
    pub fn meet(&mut self, other: &Self) {
        self.free = self.free.meet(other.free);
        self.shared.retain_mut(|ours| {
            let theirs = other.shared.iter().find(|it| it.device == ours.device);
            theirs.inspect(|theirs| ours.free = ours.free.min(theirs.free)).is_some()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_must_lie_on_one_device() {
        let node = Node { free: [0, 2000, 0], shared: vec![Shared { device: 7, free: 500 }] };
        let holds = |gpus, by_device| node.holds(Demand::new([0, gpus, 0], by_device), 99);
        assert_eq!([holds(600, true), holds(600, false), holds(250, true), holds(1500, true)], [2, 3, 10, 1]);
    }
}
