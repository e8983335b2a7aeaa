//! When each run next needs attention: at its end, or when it outruns its estimate.

use std::{cmp::Reverse, collections::BinaryHeap};

use jobtrace_model::Time;

use crate::{JobId, RunId};

/// Entries come out by time and then by arrival. One is withdrawn by being ignored when it does.
/// Each is one number, which compares without a branch where a tuple would not.
#[derive(Debug, Default)]
pub(crate) struct Calendar {
    /// The first few, with the very first last. Most runs are short, and are never anywhere else.
    soon: Vec<i128>,
    /// The others; there are none unless `soon` has some.
    later: BinaryHeap<Reverse<i128>>,
}

impl Calendar {
    const MOST_SOON: usize = 32;

    #[inline]
    pub fn add(&mut self, time: Time, job: JobId, run: RunId) {
        let entry = i128::from(time.0) << 64 | i128::from(job.0) << 32 | i128::from(run.0);
        if self.later.peek().is_some_and(|next| next.0 < entry) {
            return self.later.push(Reverse(entry));
        }
        self.soon.push(entry);
        let (mut at, soon) = (self.soon.len() - 1, &mut self.soon[..]);
        while let Some(&sooner) = soon.get(at.wrapping_sub(1)).filter(|other| **other < entry) {
            soon[at] = sooner;
            at -= 1;
        }
        soon[at] = entry;
        if self.soon.len() > Self::MOST_SOON {
            self.later.extend(self.soon.drain(..Self::MOST_SOON / 4).map(Reverse));
        }
    }

    #[inline]
    pub fn first(&self) -> Option<(Time, JobId, RunId)> {
        self.soon.last().copied().map(unpack)
    }

    #[inline]
    pub fn drop_first(&mut self) {
        self.soon.pop();
        if self.soon.is_empty() {
            self.refill();
        }
    }

    #[inline(never)]
    fn refill(&mut self) {
        self.soon.extend(self.later.pop().map(|next| next.0));
    }

    pub fn len(&self) -> usize {
        self.soon.len() + self.later.len()
    }

    /// Withdraws entries for good; it may overlook a few.
    pub fn retain(&mut self, mut keep: impl FnMut((Time, JobId, RunId)) -> bool) {
        self.later.retain(|entry| keep(unpack(entry.0)));
    }
}

#[inline]
fn unpack(entry: i128) -> (Time, JobId, RunId) {
    (Time((entry >> 64) as i64), JobId((entry >> 32) as u32), RunId(entry as u32))
}
