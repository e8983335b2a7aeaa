//! The cluster as it would be without the runs up to some key: those promised to end by the shadow
//! time, or the least deserving. The line between the two kinds moves little from one pass to the
//! next, so it is moved and never rebuilt.

use std::cmp::Reverse;

use super::heap::Heap;
use crate::{Ledger, Need, RunId, Site, cluster::Cluster};

pub(super) struct Horizon<C, K> {
    /// It holds just the runs in `held`.
    pub cluster: C,
    /// Changes whenever that cluster does, or the runs right on the line.
    pub version: u64,
    /// Runs of equal key are on the same side, and each side has the run nearest to the line on top.
    pub freed: Heap<K>,
    held: Heap<Reverse<K>>,
}

impl<C: Cluster, K: Copy + Ord> Horizon<C, K> {
    pub fn new(empty: C) -> Self {
        Self { cluster: empty, version: 0, freed: Heap::default(), held: Heap::default() }
    }

    /// The greatest key that counts as freed.
    #[inline]
    fn line(&self) -> Option<K> {
        self.freed.top().map(|top| top.0)
    }

    #[inline]
    pub fn add(&mut self, key: K, run: RunId, grant: &C::Grant) {
        if self.line() >= Some(key) {
            self.version += u64::from(self.line() == Some(key));
            self.freed.insert(key, run);
        } else {
            self.held.insert(Reverse(key), run);
            self.cluster.take(grant);
            self.version += 1;
        }
    }

    #[inline]
    pub fn remove(&mut self, key: K, run: RunId, grant: &C::Grant) {
        if self.line() >= Some(key) {
            self.version += u64::from(self.line() == Some(key));
            self.freed.remove(run);
        } else {
            self.held.remove(run);
            self.cluster.release(grant);
            self.version += 1;
        }
    }

    /// Follows a change of capacity.
    pub fn reset(&mut self, site: &Site<C>) {
        self.cluster.clone_from(site.cluster);
        self.freed.items().for_each(|(_, run)| self.cluster.release(&site.ledger().run(run).grant));
        self.version += 1;
    }

    /// Moves the line down by one key.
    fn hold_last(&mut self, ledger: &Ledger<C::Grant>) {
        let line = self.line();
        while let Some((key, run)) = self.freed.top().filter(|top| Some(top.0) == line) {
            self.freed.remove(run);
            self.held.insert(Reverse(key), run);
            self.cluster.take(&ledger.run(run).grant);
        }
        self.version += 1;
    }

    /// Moves the line up until `need` fits, but not past `most`.
    fn free_until(&mut self, need: &Need, most: K, ledger: &Ledger<C::Grant>) -> Option<K> {
        loop {
            let (Reverse(key), _) = self.held.top().filter(|next| next.0.0 <= most)?;
            while let Some((_, run)) = self.held.top().filter(|next| next.0.0 == key) {
                self.held.remove(run);
                self.freed.insert(key, run);
                self.cluster.release(&ledger.run(run).grant);
            }
            self.version += 1;
            if self.cluster.fits(need) {
                return Some(key);
            }
        }
    }

    /// Whether `need` would fit with the line one key lower.
    #[inline]
    fn fits_sooner(&mut self, need: &Need, ledger: &Ledger<C::Grant>) -> bool {
        self.freed.each_on_top(&mut |run| self.cluster.take(&ledger.run(run).grant));
        let fits = self.cluster.fits(need);
        self.freed.each_on_top(&mut |run| self.cluster.release(&ledger.run(run).grant));
        fits
    }

    /// Moves the line to the least key, up to `most`, at which `need` fits, and gives that key.
    /// `need` must not fit while every run is held.
    #[inline]
    pub fn make_room(&mut self, need: &Need, most: K, ledger: &Ledger<C::Grant>) -> Option<K> {
        while self.line() > Some(most) {
            self.hold_last(ledger);
        }
        if !self.cluster.fits(need) {
            return self.free_until(need, most, ledger);
        }
        while self.line().is_some() && self.fits_sooner(need, ledger) {
            self.hold_last(ledger);
        }
        self.line()
    }
}
