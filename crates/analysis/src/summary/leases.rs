//! The leases of a trace, by kind and by disk image.

use std::cmp::Reverse;

use jobtrace_model::{LeaseKind, Leases, Table, job};

/// What stands for the disk image of a lease that has none.
const NO_IMAGE: &str = "none";

/// How many leases there are of each kind and with each disk image.
#[derive(Clone, Debug, PartialEq)]
pub struct LeaseCounts {
    /// The kinds that occur.
    pub kinds: Vec<(LeaseKind, usize)>,
    /// The images, the most used first.
    pub images: Vec<(String, usize)>,
}

impl LeaseCounts {
    /// The counts, if `jobs` has a column that speaks of leases.
    pub fn of(jobs: &Table) -> Option<Self> {
        Leases::of(jobs).are_stated().then(|| Self::counted(jobs))
    }

    pub(crate) fn counted(jobs: &Table) -> Self {
        let (leases, images) = (Leases::of(jobs), jobs.text(job::IMAGE).distinct());
        let mut kinds = LeaseKind::ALL.map(|kind| (kind, 0)).to_vec();
        let mut uses: Vec<_> = images.words().chain([NO_IMAGE]).map(|name| (name.to_owned(), 0)).collect();
        for row in 0..jobs.len() {
            kinds[leases.kind(row) as usize].1 += 1;
            uses[images.code(row).map_or(images.words().len(), |code| code as usize)].1 += 1;
        }
        kinds.retain(|(_, count)| *count > 0);
        uses.retain(|(_, count)| *count > 0);
        uses.sort_by_key(|(_, count)| Reverse(*count));
        Self { kinds, images: uses }
    }
}
