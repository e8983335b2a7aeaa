//! When each run next needs attention: at its end, or when it outruns its estimate.

use std::{cmp::Reverse, collections::BinaryHeap};

use jobtrace_model::Time;

use crate::{JobId, RunId};

/// Entries come out by time and then by arrival. One is withdrawn by being ignored when it does.
#[derive(Debug, Default)]
pub(crate) struct Calendar(BinaryHeap<Reverse<i128>>);

impl Calendar {
    #[inline]
    pub fn add(&mut self, time: Time, job: JobId, run: RunId) {
        // One number compares without a branch, where a tuple would not.
        self.0.push(Reverse(i128::from(time.0) << 64 | i128::from(job.0) << 32 | i128::from(run.0)));
    }

    #[inline]
    pub fn first(&self) -> Option<(Time, JobId, RunId)> {
        self.0.peek().map(unpack)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn retain(&mut self, mut keep: impl FnMut((Time, JobId, RunId)) -> bool) {
        self.0.retain(|entry| keep(unpack(entry)));
    }

    #[inline]
    pub fn drop_first(&mut self) {
        self.0.pop();
    }
}

#[inline]
fn unpack(&Reverse(entry): &Reverse<i128>) -> (Time, JobId, RunId) {
    (Time((entry >> 64) as i64), JobId((entry >> 32) as u32), RunId(entry as u32))
}
