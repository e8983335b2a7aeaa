//! Long work: on our own threads, without the GIL, and stopped by Ctrl-C.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    process,
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    time::Duration,
};

use jobtrace::Context;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{
    errors::{Error, UsageError, raise},
    keywords::General,
};

/// How often the waiting thread looks for a signal.
const LOOK: Duration = Duration::from_millis(50);
/// How long cancelled work is given to take its files away.
const GRACE: Duration = Duration::from_millis(500);
/// As much as the main thread of the command line has.
const STACK: usize = 8 << 20;

struct Kept {
    process: u32,
    threads: usize,
    pool: Arc<ThreadPool>,
}

/// A pool for each number of threads that has been asked for. Rayon's global pool is never used: the child
/// of a fork has none of its threads, and would wait for them for ever. The lock is held only with the
/// GIL, so never at a fork.
fn kept(_: Python<'_>) -> MutexGuard<'static, Vec<Kept>> {
    static KEPT: Mutex<Vec<Kept>> = Mutex::new(Vec::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.extract_if(.., |kept| kept.process != process::id()).for_each(std::mem::forget);
    kept
}

fn pool(py: Python<'_>, threads: usize) -> PyResult<Arc<ThreadPool>> {
    const MOST_POOLS: usize = 3;
    let mut kept = kept(py);
    if let Some(kept) = kept.iter().find(|kept| kept.threads == threads) {
        return Ok(kept.pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK).build();
    let pool = pool.map_err(|cause| UsageError::new_err(format!("no threads could be started: {cause}")))?;
    let pool = Arc::new(pool);
    kept.truncate(MOST_POOLS - 1);
    kept.insert(0, Kept { process: process::id(), threads, pool: pool.clone() });
    Ok(pool)
}

/// Does `work` that is soon over, so that it may borrow and need not look for signals.
pub fn briefly<T: Send>(
    py: Python<'_>,
    general: General,
    work: impl FnOnce() -> jobtrace::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool(py, general.threads())?;
    py.detach(|| pool.install(work)).map_err(raise)
}

/// Does `work`. Everything that may use several threads goes through here or [`briefly`].
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    general: General,
    work: impl FnOnce(&Context) -> jobtrace::Result<T> + Send + 'static,
) -> PyResult<T> {
    let context = Context { seed: general.seed, ..Context::default() };
    let (progress, (sender, receiver)) = (context.progress.clone(), mpsc::channel());
    pool(py, general.threads())?.spawn(move || {
        sender.send(catch_unwind(AssertUnwindSafe(|| work(&context)))).ok();
    });
    let outcome = py.detach(move || {
        loop {
            match receiver.recv_timeout(LOOK) {
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                outcome => return Ok(outcome.ok().and_then(Result::ok)),
            }
            if let Err(signal) = Python::attach(|py| py.check_signals()) {
                progress.cancel();
                receiver.recv_timeout(GRACE).ok();
                return Err(signal);
            }
        }
    });
    // Work that has not noticed yet must not hold up the next call.
    let outcome = outcome.inspect_err(|_| kept(py).clear())?;
    outcome.ok_or_else(|| Error::new_err("jobtrace failed, through no fault of the input"))?.map_err(raise)
}
