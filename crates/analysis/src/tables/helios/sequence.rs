//! GPU jobs and GPUs in use, minute by minute.

use jobtrace_model::{Column, Duration, Milli, Notes, Resource, Result, Span, Table, Trace, job};
use rayon::prelude::*;

use super::Scope;
use crate::{Grid, TableKind, TableOptions, stays::Stays};

pub(in crate::tables) const KIND: TableKind = TableKind {
    name: "helios-sequence",
    about: "The Helios paper's GPU jobs and GPUs in use in each minute",
    options: &[],
    reads: &["cluster"],
    make: helios_sequence,
};

/// One minute of one cluster. Amounts are in thousandths.
pub(super) struct Minute {
    jobs: i64,
    total: Option<i64>,
    gpus: i64,
    single: i64,
}

impl Minute {
    fn capped(&self) -> i64 {
        self.total.map_or(self.gpus, |total| self.gpus.min(total))
    }

    /// `gpus` over the total, in thousandths, rounded half to even in doubles as the paper's code does.
    fn thousandths(&self, gpus: i64) -> Option<f64> {
        let total = self.total.filter(|total| *total > 0)?;
        Some((gpus as f64 / total as f64 * 1000.0).round_ties_even())
    }

    /// The rounded utilization, in thousandths.
    pub fn utilization(&self) -> Option<f64> {
        self.thousandths(self.capped())
    }
}

/// The minutes of each cluster in turn.
pub(super) fn minutes(scope: &Scope, notes: &mut Notes) -> Result<(Grid, Vec<Minute>)> {
    let (trace, grid) = (scope.trace, scope.grid(Duration::MINUTE)?);
    if trace.jobs.values(job::START).known().next().is_none() && Stays::of(trace).is_blind {
        notes.add(crate::NO_STARTS);
        return Ok((Grid::even(Span::default(), Duration::MINUTE), Vec::new()));
    }
    let held = trace.held(Resource::Gpus);
    let levels = grid.touching(trace.len(), scope.names.len(), |rows, touch| {
        trace.runs_of(rows).for_each(|run| {
            if let Some((span, gpus)) = run.span().zip(run.cell(&held).filter(|gpus| *gpus > 0)) {
                let single = if gpus <= Milli::ONE.0 { gpus } else { 0 };
                touch.hold(scope.clusters.group(run.job.row()), span, [1, gpus, single]);
            }
        });
    });
    let mut minutes = Vec::with_capacity(levels.len());
    for (name, levels) in scope.names.iter().zip(levels.chunks(grid.len().max(1))) {
        let own = trace
            .platform
            .as_ref()
            .map(|it| it.only(|nodes| nodes.cluster.as_ref().is_none_or(|it| it == name)));
        let capacity = own.and_then(|own| own.capacity(Resource::Gpus, grid.span()));
        if capacity.is_none() {
            notes.add(
                "the number of GPUs is unknown, and so is utilization; pass --gpus N or --platform FILE",
            );
        }
        minutes.extend(grid.intervals().zip(levels).map(|(Span { begin, .. }, &[jobs, gpus, single])| {
            Minute { jobs, total: capacity.as_ref().map(|capacity| capacity.at(begin)), gpus, single }
        }));
    }
    Ok((grid, minutes))
}

/// A row a minute. A job counts in full in every minute that it touches, and the GPUs in use are
/// capped at the cluster's total; [`usage`](crate::tables::usage) does neither.
pub fn helios_sequence(trace: &Trace, _: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let scope = Scope::of(trace, notes)?;
    let (grid, minutes) = minutes(&scope, notes)?;
    let amounts = |of: fn(&Minute) -> Option<i64>| Column::of(minutes.iter().map(|it| of(it).map(Milli)));
    let shares = |of: fn(&Minute) -> i64| {
        Column::floats(minutes.iter().map(|minute| Some(minute.thousandths(of(minute))? / 1000.0)))
    };
    let columns: [(&str, &(dyn Fn() -> Column + Sync)); 8] = [
        ("running_gpujob_num", &|| Column::of(minutes.iter().map(|minute| Some(minute.jobs)))),
        ("total_gpu_num", &|| amounts(|minute| minute.total)),
        ("running_gpu_num", &|| amounts(|minute| Some(minute.capped()))),
        ("running_gpu_multi", &|| amounts(|minute| Some(minute.gpus - minute.single))),
        ("running_gpu_single", &|| amounts(|minute| Some(minute.single))),
        ("gpu_utilization", &|| shares(Minute::capped)),
        ("gpu_utilization_multi", &|| shares(|minute| minute.gpus - minute.single)),
        ("gpu_utilization_single", &|| shares(|minute| minute.single)),
    ];
    let (table, columns): (_, Vec<_>) =
        rayon::join(|| scope.over(&grid), || columns.par_iter().map(|(name, make)| (name, make())).collect());
    Ok(columns.into_iter().fold(table, |table, (name, column)| table.with(name, column)))
}
