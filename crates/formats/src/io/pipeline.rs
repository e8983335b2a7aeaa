//! Work that is taken in order, done on all threads, and finished in order.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use jobtrace_model::{Error, Result};

struct Finishing<T, F> {
    finish: F,
    next: u64,
    early: BTreeMap<u64, (T, Result<()>)>,
    spare: Vec<T>,
    error: Option<Error>,
}

/// Runs `take`, `work` and `finish` on one item after another until `take` gives `false`. Only `work`
/// runs on several threads at once. Items come from `new` and are reused, so that their buffers stay
/// in cache. The error returned is the first in order, whatever the number of threads.
pub(super) fn run<T: Send>(
    new: impl Fn() -> T + Sync,
    take: impl FnMut(&mut T) -> Result<bool> + Send,
    work: impl Fn(&mut T) -> Result<()> + Sync,
    finish: impl FnMut(&mut T) -> Result<()> + Send,
) -> Result<()> {
    const POISONED: &str = "another thread has panicked";
    let taking = Mutex::new((take, 0));
    let finishing =
        Mutex::new(Finishing { finish, next: 0, early: BTreeMap::new(), spare: Vec::new(), error: None });
    let over = AtomicBool::new(false);
    let worker = || {
        let mut item = new();
        loop {
            let (taken, number) = {
                let (take, count) = &mut *taking.lock().expect(POISONED);
                let taken = if over.load(Relaxed) { Ok(false) } else { take(&mut item) };
                *count += 1;
                if !matches!(taken, Ok(true)) {
                    over.store(true, Relaxed);
                }
                (taken, *count - 1)
            };
            let outcome = match taken {
                Ok(false) => return,
                Ok(true) => work(&mut item),
                Err(error) => Err(error),
            };
            let state = &mut *finishing.lock().expect(POISONED);
            state.early.insert(number, (item, outcome));
            while let Some((mut done, outcome)) = state.early.remove(&state.next) {
                if let Err(error) = outcome.and_then(|()| (state.finish)(&mut done)) {
                    state.error = Some(error);
                    return over.store(true, Relaxed);
                }
                state.next += 1;
                state.spare.push(done);
            }
            item = state.spare.pop().unwrap_or_else(&new);
        }
    };
    rayon::in_place_scope(|scope| {
        for _ in 1..rayon::current_num_threads() {
            scope.spawn(|_| worker());
        }
        worker();
    });
    finishing.into_inner().expect(POISONED).error.map_or(Ok(()), Err)
}
