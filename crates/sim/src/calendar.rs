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
        let Reverse(entry) = *self.0.peek()?;
        Some((Time((entry >> 64) as i64), JobId((entry >> 32) as u32), RunId(entry as u32)))
    }

    #[inline]
    pub fn drop_first(&mut self) {
        self.0.pop();
    }
}
