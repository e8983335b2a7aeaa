//! How long each resource was held.

use jobtrace_model::{JobIndex, Span};

use super::Layout;

impl Layout {
    /// For each of so many `classes` of jobs, the seconds within `span` for which they held each
    /// resource, from the machine's first up to [`Layout::top`].
    pub fn busy(&self, span: Span, classes: usize, class: impl Fn(JobIndex) -> usize) -> Vec<Vec<f64>> {
        let rows = (self.top() - self.rows.start) as usize;
        let mut changes = vec![vec![0_i64; rows + 1]; classes];
        for block in &self.blocks {
            let (changes, length) = (&mut changes[class(block.job)], block.span.within(span).length().0);
            changes[(block.rows.start - self.rows.start) as usize] += length;
            changes[(block.rows.end - self.rows.start) as usize] -= length;
        }
        let sums = |changes: Vec<i64>| {
            let held = changes.into_iter().take(rows).scan(0, |held, change| {
                *held += change;
                Some(*held as f64 / 1e6)
            });
            held.collect()
        };
        changes.into_iter().map(sums).collect()
    }
}
