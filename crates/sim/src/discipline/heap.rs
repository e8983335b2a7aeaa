//! A heap of runs, the greatest key on top, from which any run can be taken. Most runs come and go
//! while the top stays, so those below it are put in order only when it leaves.

use crate::RunId;

pub(super) struct Heap<K> {
    items: Vec<(K, RunId)>,
    /// Runs with a key below the top's, in no order.
    loose: Vec<(K, RunId)>,
    /// The place of each run in `items`, or with [`LOOSE`] in `loose`.
    places: Vec<u32>,
}

const LOOSE: u32 = 1 << 31;

impl<K> Default for Heap<K> {
    fn default() -> Self {
        Self { items: Vec::new(), loose: Vec::new(), places: Vec::new() }
    }
}

impl<K: Copy + Ord> Heap<K> {
    /// The runs, in no order.
    pub fn items(&self) -> impl Iterator<Item = (K, RunId)> {
        self.items.iter().chain(&self.loose).copied()
    }

    #[inline]
    pub fn top(&self) -> Option<(K, RunId)> {
        self.items.first().copied()
    }

    /// Visits the runs that have the top key.
    #[inline]
    pub fn each_on_top(&self, visit: &mut impl FnMut(RunId)) {
        let Some((key, run)) = self.top() else { return };
        visit(run);
        if self.items[1..].iter().take(2).any(|it| it.0 == key) {
            self.each_below(0, key, visit);
        }
    }

    fn each_below(&self, at: usize, key: K, visit: &mut impl FnMut(RunId)) {
        for child in [2 * at + 1, 2 * at + 2] {
            if let Some((_, run)) = self.items.get(child).filter(|it| it.0 == key) {
                visit(*run);
                self.each_below(child, key, visit);
            }
        }
    }

    #[inline]
    pub fn insert(&mut self, key: K, run: RunId) {
        if self.places.len() <= run.at() {
            self.places.resize(run.at() + 1, 0);
        }
        if self.top().is_some_and(|top| key < top.0) {
            self.places[run.at()] = LOOSE | self.loose.len() as u32;
            self.loose.push((key, run));
        } else {
            self.push((key, run));
        }
    }

    #[inline]
    pub fn remove(&mut self, run: RunId) {
        let place = self.places[run.at()];
        if place >= LOOSE {
            self.places[self.loose[self.loose.len() - 1].1.at()] = place;
            self.loose.swap_remove((place - LOOSE) as usize);
        } else {
            self.remove_at(place as usize);
        }
    }

    fn push(&mut self, item: (K, RunId)) {
        self.items.push(item);
        self.rise(self.items.len() - 1, item);
    }

    fn remove_at(&mut self, mut at: usize) {
        while at == 0
            && let Some(item) = self.loose.pop()
        {
            self.push(item);
        }
        let last = self.items.pop().expect("the run is here");
        if at == self.items.len() {
            return;
        }
        // The gap sinks to the bottom, which is where the last item most likely belongs.
        while 2 * at + 1 < self.items.len() {
            let (left, right) = (2 * at + 1, (2 * at + 2).min(self.items.len() - 1));
            let greater = if self.items[right].0 > self.items[left].0 { right } else { left };
            self.put(at, self.items[greater]);
            at = greater;
        }
        self.rise(at, last);
    }

    #[inline]
    fn rise(&mut self, mut at: usize, item: (K, RunId)) {
        while at > 0 && self.items[(at - 1) / 2].0 < item.0 {
            self.put(at, self.items[(at - 1) / 2]);
            at = (at - 1) / 2;
        }
        self.put(at, item);
    }

    #[inline]
    fn put(&mut self, at: usize, item: (K, RunId)) {
        self.items[at] = item;
        self.places[item.1.at()] = at as u32;
    }
}
