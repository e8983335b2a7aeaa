//! The cluster as it would be without the runs up to some key: those promised to end by the shadow
//! time, or the least deserving. The line between the two kinds moves little from one pass to the
//! next, so it is moved and never rebuilt.

use std::cmp::Reverse;

use crate::{
    Ledger, Need, RunId, Site,
    cluster::Cluster,
    queue::sorted::{Item, Sorted},
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Keyed<K>(pub K, pub RunId);

impl<K: Copy + Ord> Item for Keyed<K> {
    type Key = (K, RunId);

    #[inline]
    fn key(&self) -> (K, RunId) {
        (self.0, self.1)
    }
}

pub(super) struct Horizon<C, K: Copy + Ord> {
    /// It holds just the runs in `held`.
    pub cluster: C,
    /// Runs of equal key are on the same side, and each side has the run nearest to the line last.
    pub freed: Sorted<Keyed<K>>,
    held: Sorted<Keyed<Reverse<K>>>,
}

impl<C: Cluster, K: Copy + Ord> Horizon<C, K> {
    pub fn new(empty: C) -> Self {
        Self { cluster: empty, freed: Sorted::default(), held: Sorted::default() }
    }

    /// The greatest key that counts as freed.
    #[inline]
    fn line(&self) -> Option<K> {
        self.freed.last().map(|last| last.0)
    }

    #[inline]
    pub fn add(&mut self, key: K, run: RunId, grant: &C::Grant) {
        if self.line() >= Some(key) {
            self.freed.insert(Keyed(key, run));
        } else {
            self.held.insert(Keyed(Reverse(key), run));
            self.cluster.take(grant);
        }
    }

    #[inline]
    pub fn remove(&mut self, key: K, run: RunId, grant: &C::Grant) {
        if self.line() >= Some(key) {
            self.freed.remove((key, run));
        } else {
            self.held.remove((Reverse(key), run));
            self.cluster.release(grant);
        }
    }

    /// Follows a change of capacity.
    pub fn reset(&mut self, site: &Site<C>) {
        self.cluster.clone_from(site.cluster);
        self.freed.each(&mut |freed| self.cluster.release(&site.ledger().run(freed.1).grant));
    }

    #[inline]
    fn free_all(&mut self, key: K, ledger: &Ledger<C::Grant>) {
        while let Some(&Keyed(_, run)) = self.held.last().filter(|next| next.0.0 == key) {
            self.held.pop();
            self.freed.insert(Keyed(key, run));
            self.cluster.release(&ledger.run(run).grant);
        }
    }

    #[inline]
    fn hold_all(&mut self, key: K, ledger: &Ledger<C::Grant>) {
        while let Some(&Keyed(_, run)) = self.freed.last().filter(|last| last.0 == key) {
            self.freed.pop();
            self.held.insert(Keyed(Reverse(key), run));
            self.cluster.take(&ledger.run(run).grant);
        }
    }

    /// Moves the line to the least key, up to `most`, at which `need` fits, and gives that key.
    /// `need` must not fit while every run is held.
    #[inline]
    pub fn make_room(&mut self, need: &Need, most: K, ledger: &Ledger<C::Grant>) -> Option<K> {
        while let Some(key) = self.line().filter(|key| *key > most) {
            self.hold_all(key, ledger);
        }
        if !self.cluster.fits(need) {
            loop {
                let key = self.held.last().map(|next| next.0.0).filter(|key| *key <= most)?;
                self.free_all(key, ledger);
                if self.cluster.fits(need) {
                    return Some(key);
                }
            }
        }
        let least = self.freed.first()?.0;
        loop {
            let key = self.line()?;
            if key == least {
                return Some(key);
            }
            self.hold_all(key, ledger);
            if !self.cluster.fits(need) {
                self.free_all(key, ledger);
                return Some(key);
            }
        }
    }
}
