//! Which runs are done.

/// A set of runs, a bit each.
#[derive(Clone)]
pub(super) struct Done {
    bits: Vec<u64>,
    pub runs: usize,
    pub count: usize,
}

impl Done {
    pub fn new(runs: usize) -> Self {
        Self { bits: vec![0; runs.div_ceil(64)], runs, count: 0 }
    }

    pub fn has(&self, run: usize) -> bool {
        self.bits[run / 64] >> (run % 64) & 1 == 1
    }

    /// Whether it is new.
    pub fn add(&mut self, run: usize) -> bool {
        let is_new = run < self.runs && !self.has(run);
        if is_new {
            self.bits[run / 64] |= 1 << (run % 64);
            self.count += 1;
        }
        is_new
    }
}
