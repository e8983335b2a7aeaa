//! Counters through which long work tells another thread how far it is, and learns that it is to stop.

use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use crate::{Error, Result};

/// How far the present stage of some work is. Clones share the counters.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    stage: Mutex<(String, Option<u64>)>,
    done: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// Begins a stage of `total` steps, if that is known.
    pub fn begin(&self, stage: impl Into<String>, total: Option<u64>) {
        *self.0.stage.lock().unwrap_or_else(PoisonError::into_inner) = (stage.into(), total);
        self.0.done.store(0, Relaxed);
    }

    /// Counts steps as done.
    pub fn advance(&self, steps: u64) {
        self.0.done.fetch_add(steps, Relaxed);
    }

    /// Asks the work to stop at its next [`Progress::check`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Fails if the work has been cancelled.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::usage("the work was cancelled")) } else { Ok(()) }
    }

    /// The present stage, its steps done, and its total.
    pub fn now(&self) -> (String, u64, Option<u64>) {
        let (stage, total) = self.0.stage.lock().unwrap_or_else(PoisonError::into_inner).clone();
        (stage, self.0.done.load(Relaxed), total)
    }
}
