//! The needs of the waiting jobs, indexed so that one that fits is found without a scan of the queue.

use rayon::prelude::*;

/// What one part of a job needs of one node.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Need {
    /// For each group of nodes, whether it may be used.
    pub groups: std::sync::Arc<[bool]>,
    pub amounts: [i64; 3],
}

/// What is free on a node, rounded down to amounts that are needed, so that many nodes have the same.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Room {
    pub group: usize,
    pub amounts: [i64; 3],
}

/// The least of each amount among some needs, and a bit for each group (modulo 64) that any may use.
#[derive(Clone, Copy, PartialEq)]
struct Least([i64; 3], u64);

const NOTHING: Least = Least([i64::MAX; 3], 0);

pub(super) struct Wanted {
    needs: Vec<Need>,
    /// The distinct amounts of each resource that are needed, ascending.
    steps: [Vec<i64>; 3],
    /// How many waiting parts have each need.
    waiting: Vec<u32>,
    /// The needs in their order, and the place of each in that.
    order: Vec<u32>,
    places: Vec<u32>,
    /// A binary tree over the wanted needs in that order, whose leaves are the second half.
    tree: Vec<Least>,
}

impl Wanted {
    pub fn new(needs: Vec<Need>) -> Self {
        let steps = [0, 1, 2].map(|at| {
            let mut steps: Vec<i64> = needs.iter().map(|need| need.amounts[at]).collect();
            steps.par_sort_unstable();
            steps.dedup();
            steps
        });
        let mut order: Vec<u32> = (0..needs.len() as u32).collect();
        order.par_sort_unstable_by_key(|need| &needs[*need as usize]);
        let mut places = vec![0; needs.len()];
        (0..).zip(&order).for_each(|(place, need)| places[*need as usize] = place);
        let (waiting, tree) = (vec![0; needs.len()], vec![NOTHING; 2 * needs.len().next_power_of_two()]);
        Self { needs, steps, waiting, order, places, tree }
    }

    pub fn is_empty(&self) -> bool {
        self.tree[1] == NOTHING
    }

    /// The room of a node of this group with so much free.
    pub fn room(&self, group: usize, free: [i64; 3]) -> Room {
        let step = |at: usize| {
            let steps = &self.steps[at];
            steps[..steps.partition_point(|step| *step <= free[at])].last().copied().unwrap_or(-1)
        };
        Room { group, amounts: [0, 1, 2].map(step) }
    }

    /// One more part has `need`, or one less. Tells whether it is the first, or was the last.
    pub fn change(&mut self, need: usize, sign: i8) -> bool {
        let before = self.waiting[need];
        self.waiting[need] = before.wrapping_add_signed(sign.into());
        let Need { groups, amounts } = &self.needs[need];
        let mut least = match (before, self.waiting[need]) {
            (0, _) => Least(
                *amounts,
                (0..).zip(&**groups).fold(0, |bits, (at, may)| bits | u64::from(*may) << (at % 64)),
            ),
            (_, 0) => NOTHING,
            _ => return false,
        };
        let mut node = self.tree.len() / 2 + self.places[need] as usize;
        while node > 0 && std::mem::replace(&mut self.tree[node], least) != least {
            let other = self.tree[node ^ 1];
            least = Least([0, 1, 2].map(|at| least.0[at].min(other.0[at])), least.1 | other.1);
            node /= 2;
        }
        true
    }

    pub fn fits(&self, need: usize, room: &Room) -> bool {
        self.needs[need].groups[room.group] && within(self.needs[need].amounts, room)
    }

    /// A wanted need that fits in `room`.
    pub fn fitting(&self, room: &Room) -> Option<usize> {
        self.search(1, room)
    }

    fn search(&self, node: usize, room: &Room) -> Option<usize> {
        let Least(amounts, groups) = self.tree[node];
        if groups >> (room.group % 64) & 1 == 0 || !within(amounts, room) {
            return None;
        }
        match node.checked_sub(self.tree.len() / 2) {
            Some(place) => Some(self.order[place] as usize).filter(|need| self.fits(*need, room)),
            None => self.search(2 * node, room).or_else(|| self.search(2 * node + 1, room)),
        }
    }
}

fn within(amounts: [i64; 3], room: &Room) -> bool {
    amounts.iter().zip(room.amounts).all(|(needed, free)| *needed <= free)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_need_is_found_just_when_a_scan_of_the_queue_finds_one() {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let need = |_| Need {
            groups: (0..70).map(|_| random.random_bool(0.5)).collect(),
            amounts: [0; 3].map(|_| random.random_range(0..20)),
        };
        let needs: Vec<Need> = (0..37).map(need).collect();
        let (mut wanted, mut queue) = (Wanted::new(needs.clone()), Vec::new());
        for _ in 0..3000 {
            if random.random_range(0..30) < queue.len() {
                wanted.change(queue.swap_remove(random.random_range(0..queue.len())), -1);
            } else {
                queue.push(random.random_range(0..needs.len()));
                wanted.change(queue[queue.len() - 1], 1);
            }
            let (group, free) = (random.random_range(0..70), [0; 3].map(|_| random.random_range(0..22)));
            let fits =
                |at: &usize| needs[*at].groups[group] && (0..3).all(|it| needs[*at].amounts[it] <= free[it]);
            let found = wanted.fitting(&wanted.room(group, free));
            assert_eq!(found.is_some(), queue.iter().any(fits));
            assert!(found.is_none_or(|need| queue.contains(&need) && fits(&need)));
        }
    }
}
