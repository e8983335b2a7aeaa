//! The tables that describe a trace. A new kind is one file, and one line in [`TABLES`].

mod ces;
mod concentration;
mod cumulative_wait;
mod cycle;
mod distribution;
mod energy;
mod fragmentation;
mod free;
mod groups;
mod helios;
mod leases;
mod options;
mod periods;
mod shares;
mod throughput;
mod usage;
mod utilization;

use jobtrace_model::{Column, Error, Notes, Result, Table, Trace};

use crate::{ledger::Counted, stays::Stays};

pub use ces::{ces, ces_summary};
pub use concentration::concentration;
pub use cumulative_wait::cumulative_wait;
pub use cycle::cycle;
pub use distribution::distribution;
pub use energy::{energy, node_states};
pub use fragmentation::fragmentation;
pub use free::{free_intervals, free_slots, gaps};
pub use groups::groups;
pub use helios::{
    monthly::{helios_monthly_jobs, helios_monthly_utilization},
    sequence::helios_sequence,
    throughput::helios_throughput,
    users::helios_users,
};
pub use leases::leases;
pub use options::TableOptions;
pub use periods::periods;
pub use shares::shares;
pub use throughput::throughput;
pub use usage::{levels, usage};
pub use utilization::utilization;

/// Every kind of table.
pub const TABLES: &[TableKind] = &[
    // One to a line.
    usage::KIND,
    throughput::KIND,
    groups::KIND,
    distribution::KIND,
    shares::KIND,
    cycle::KIND,
    utilization::KIND,
    concentration::KIND,
    cumulative_wait::KIND,
    free::INTERVALS,
    free::SLOTS,
    free::GAPS,
    fragmentation::KIND,
    periods::KIND,
    helios::sequence::KIND,
    helios::throughput::KIND,
    helios::users::KIND,
    helios::monthly::JOBS,
    helios::monthly::UTILIZATION,
    energy::ENERGY,
    energy::NODE_STATES,
    ces::SERIES,
    ces::SUMMARY,
    leases::KIND,
];

/// The columns that any table may look at, and that derived columns are made from.
const BASIC_COLUMNS: &[&str] = &["submit", "start", "end", "runtime", "elapsed", "cpus", "gpus"];

/// A kind of table.
pub struct TableKind {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it shows.
    pub about: &'static str,
    /// The [`TableOptions`] that it heeds, by their flags' names.
    pub options: &'static [&'static str],
    /// The columns that it reads besides the basic ones and those that the options name.
    pub(crate) reads: &'static [&'static str],
    pub(crate) make: fn(&Trace, &TableOptions, &mut Notes) -> Result<Table>,
}

impl TableKind {
    /// The kind of this name.
    pub fn named(name: &str) -> Result<&'static Self> {
        let wanted = name.trim().replace('_', "-");
        let found = TABLES.iter().find(|kind| kind.name.eq_ignore_ascii_case(&wanted));
        found.ok_or_else(|| Error::unknown("table", name, TABLES.iter().map(|kind| kind.name)))
    }

    /// The columns of the trace that this table needs.
    pub fn columns<'a>(&self, options: &'a TableOptions) -> Vec<&'a str> {
        let named = options.by.iter().chain(&options.of).map(String::as_str);
        let sources =
            named.clone().flat_map(|name| -> &'a [&'a str] { jobtrace_model::derived::sources(name) });
        let mut columns: Vec<&str> = [BASIC_COLUMNS, self.reads].concat();
        columns.retain(|name| *name != "cpus" || !helios::GPUS_ALONE.contains(&self.name));
        columns.extend(sources);
        columns.extend(named);
        columns
    }

    /// Makes the table. The notes say what it assumes and leaves out.
    pub fn make(&self, trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
        let table = (self.make)(trace, options, notes)?;
        let counted = Counted::of(trace);
        if (0..trace.len()).any(|row| counted.has(row)) {
            return Ok(table);
        }
        // Jobs from before the window may run in it, and a record of power needs no jobs.
        let is_void = Stays::of(trace).extent.is_none() && trace.power == Default::default();
        if is_void || table.is_empty() {
            notes.add("no job is selected, so the table is empty");
        }
        Ok(if is_void { table.take(&[]) } else { table })
    }
}

/// Adds a column of figures. A key of the same name, as in `usage --by gpus`, becomes `job_NAME`.
fn put(table: &mut Table, name: &str, column: Column) {
    if table.column(name).is_some() {
        let mut renamed = Table::new(table.len(), table.clock.clone());
        for (old, key) in table.columns() {
            renamed.set(&if old == name { format!("job_{old}") } else { old.to_owned() }, key.clone());
        }
        *table = renamed;
    }
    table.set(name, column);
}

/// The first columns of a table over time: `time`, and the keys of each row's group.
fn over_time(keys: &Table, groups: &[u32], times: Column) -> Table {
    let mut table = keys.take(groups);
    put(&mut table, "time", times);
    table.sort_columns(|name| name != "time");
    table
}

/// As [`over_time`], with a row for each interval of each group in turn.
fn over_grid(keys: &Table, grid: &crate::Grid) -> Table {
    let groups = (0..keys.len() as u32).flat_map(|group| std::iter::repeat_n(group, grid.len()));
    let times = (0..keys.len()).flat_map(|_| grid.intervals().map(|interval| Some(interval.begin)));
    over_time(keys, &groups.collect::<Vec<_>>(), Column::of(times))
}
