//! How broken up the free time of each resource is.

use jobtrace_model::{Column, Duration, Notes, Result, Table, Trace};

use super::{TableKind, TableOptions, free::Area};
use crate::Layout;

pub(super) const KIND: TableKind = TableKind {
    name: "fragmentation",
    about: "For each resource, its gaps and how broken up its free time is",
    options: &["resources", "resource", "exponent"],
    reads: Layout::COLUMNS,
    make: fragmentation,
};

/// Sums over the gaps of a resource.
#[derive(Clone, Copy, Default)]
struct Sums {
    gaps: i64,
    length: i64,
    powers: f64,
}

impl Sums {
    #[inline]
    fn add(&mut self, other: Self) {
        self.gaps += other.gaps;
        self.length += other.length;
        self.powers += other.powers;
    }
}

/// For each resource with gaps g: their number, their sum, and 1 - Σ gᵖ / (Σ g)ᵖ, or 0 with no gap.
pub fn fragmentation(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let area = Area::of(trace, options, notes)?;
    let (exponent, count) = (options.exponent.unwrap_or(2.0), area.rows.len());
    let power = |length: i64| match length as f64 {
        length if exponent == 2.0 => length * length,
        length => libm::pow(length, exponent),
    };
    // A binary tree over the resources, whose leaves are the second half. A gap is added to the few
    // subtrees that make up its range: subtracting at the range's end would lose the small powers.
    let mut tree = vec![Sums::default(); 2 * count];
    area.layout.visit_gaps(area.span, area.rows.clone(), |gap| {
        let length = gap.span.length().0;
        let sums = Sums { gaps: 1, length, powers: power(length) };
        let [mut low, mut end] =
            [gap.rows.start, gap.rows.end].map(|row| (row - area.rows.start) as usize + count);
        while low < end {
            if low % 2 == 1 {
                tree[low].add(sums);
            }
            if end % 2 == 1 {
                tree[end - 1].add(sums);
            }
            (low, end) = (low.div_ceil(2), end / 2);
        }
    });
    for node in 2..tree.len() {
        let parent = tree[node / 2];
        tree[node].add(parent);
    }
    let leaves = &tree[count..];
    let score = |sums: &Sums| if sums.gaps > 1 { 1.0 - sums.powers / power(sums.length) } else { 0.0 };
    if count > 0 {
        let mean = leaves.iter().map(score).sum::<f64>() / count as f64;
        notes.add(format!("the mean fragmentation of these {count} resources is {mean:.6}"));
    }
    Ok(area
        .table(trace, &area.rows.clone().collect::<Vec<_>>())
        .with("gaps", Column::of(leaves.iter().map(|sums| Some(sums.gaps))))
        .with("free_time", Column::of(leaves.iter().map(|sums| Some(Duration(sums.length)))))
        .with("fragmentation", Column::floats(leaves.iter().map(|sums| Some(score(sums))))))
}
