//! When the running jobs are expected to end, in order, so that a forecast need not visit every node.

use smallvec::SmallVec;

use super::{Second, node_set::NodeSet};

/// The nodes of every so many entries are kept as a set.
const STRIDE: usize = 16;

/// One job on some of 64 neighboring nodes.
#[derive(Clone, Copy, Debug)]
pub(super) struct End {
    pub until: Second,
    job: u32,
    /// Those nodes, as a word of a [`NodeSet`] with its place.
    word: u32,
    bits: u64,
}

impl End {
    #[inline]
    pub fn is_on(&self, nodes: &NodeSet) -> bool {
        nodes.0[self.word as usize] & self.bits != 0
    }

    #[inline]
    pub fn add_to(&self, nodes: &mut NodeSet) {
        nodes.0[self.word as usize] |= self.bits;
    }
}

#[derive(Debug)]
pub(super) struct Ends {
    /// The latest first, since the earliest come and go most often.
    entries: Vec<End>,
    /// The nodes of the first 0, `STRIDE`, 2 × `STRIDE`, ... entries. The first `valid` are up to date.
    busy: Vec<NodeSet>,
    valid: usize,
}

impl Ends {
    pub fn new(nodes: usize) -> Self {
        Self { entries: Vec::new(), busy: vec![NodeSet::none(nodes)], valid: 1 }
    }

    /// The place of a job's entries, which are about to change.
    fn place(&mut self, job: u32, until: Second) -> usize {
        let at = self.entries.partition_point(|it| (it.until, it.job) > (until, job));
        self.valid = self.valid.min(at / STRIDE + 1);
        at
    }

    pub fn add(&mut self, job: u32, until: Second, nodes: &[u32]) {
        let at = self.place(job, until);
        let end = |near: &[u32]| End {
            until,
            job,
            word: near[0] / 64,
            bits: near.iter().fold(0, |bits, node| bits | 1 << (node % 64)),
        };
        let ends: SmallVec<[End; 4]> =
            nodes.chunk_by(|left, right| left / 64 == right / 64).map(end).collect();
        self.entries.splice(at..at, ends);
    }

    pub fn remove(&mut self, job: u32, until: Second) {
        let at = self.place(job, until);
        let count = self.entries[at..].iter().take_while(|it| it.job == job).count();
        self.entries.drain(at..at + count);
    }

    /// Must be called between a change and [`Ends::busy_after`].
    pub fn refresh(&mut self) {
        let count = self.entries.len() / STRIDE + 1;
        self.busy.resize_with(count.max(self.busy.len()), NodeSet::default);
        for at in self.valid..count {
            let (before, set) = self.busy.split_at_mut(at);
            set[0].copy(&before[at - 1]);
            self.entries[(at - 1) * STRIDE..at * STRIDE].iter().for_each(|it| it.add_to(&mut set[0]));
        }
        self.valid = count;
    }

    /// The ends up to `time`, the latest first.
    #[inline]
    pub fn up_to(&self, time: Second) -> &[End] {
        &self.entries[self.entries.partition_point(|it| it.until > time)..]
    }

    /// Sets `nodes` to those that have a job after `time`, and gives the ends up to then.
    #[inline]
    pub fn busy_after(&self, time: Second, nodes: &mut NodeSet) -> &[End] {
        let ended = self.up_to(time);
        let count = self.entries.len() - ended.len();
        nodes.copy(&self.busy[count / STRIDE]);
        self.entries[count / STRIDE * STRIDE..count].iter().for_each(|it| it.add_to(nodes));
        ended
    }
}
