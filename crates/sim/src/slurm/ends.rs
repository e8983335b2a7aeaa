//! When the running jobs are expected to end, in order, so that a forecast need not visit every node.

use super::{Second, node_set::NodeSet};

/// The nodes of every so many entries are kept as a set.
const STRIDE: usize = 32;

/// One job on one node.
#[derive(Clone, Copy, Debug)]
pub(super) struct End {
    pub until: Second,
    job: u32,
    pub node: u32,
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
        self.entries.splice(at..at, nodes.iter().map(|node| End { until, job, node: *node }));
    }

    pub fn remove(&mut self, job: u32, until: Second, nodes: &[u32]) {
        let at = self.place(job, until);
        self.entries.drain(at..at + nodes.len());
    }

    /// Must be called between a change and [`Ends::busy_after`].
    pub fn refresh(&mut self) {
        let count = self.entries.len() / STRIDE + 1;
        self.busy.resize_with(count.max(self.busy.len()), NodeSet::default);
        for at in self.valid..count {
            let (before, set) = self.busy.split_at_mut(at);
            set[0].copy(&before[at - 1]);
            self.entries[(at - 1) * STRIDE..at * STRIDE].iter().for_each(|it| set[0].insert(it.node));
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
        self.entries[count / STRIDE * STRIDE..count].iter().for_each(|it| nodes.insert(it.node));
        ended
    }
}
