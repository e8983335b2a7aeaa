//! How the utilization of each queue, or any other group, varies from hour to hour.

use jobtrace_model::{Column, Duration, Notes, Result, Table, Trace};

use super::{TableKind, TableOptions, put, usage};
use crate::{Every, Grouping, sample::Ranked};

pub(super) const KIND: TableKind = TableKind {
    name: "utilization",
    about: "The quartiles of hourly utilization, of the machine or of each queue or other group",
    options: &["every", "by"],
    reads: &["queue", "cluster", "gpu_type"],
    make: utilization,
};

const COLUMNS: [&str; 2] = ["cpu_utilization", "gpu_utilization"];
const QUANTILES: [(&str, f64); 6] =
    [("min", 0.0), ("p25", 0.25), ("p50", 0.5), ("p75", 0.75), ("p95", 0.95), ("max", 1.0)];
/// Shares are ranked as whole numbers of these parts.
const PARTS: f64 = 1e12;

/// For each group, quantiles of its mean utilization in each interval, of an hour unless given.
pub fn utilization(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let every = options.every.or(Some(Every::Length(Duration::HOUR)));
    let usage = usage::levels(trace, &TableOptions { every, ..options.clone() }, &COLUMNS, notes)?;
    let key_names: Vec<&str> = usage.names().skip(1).take(options.by.len()).collect();
    let mut keys = usage.clone();
    keys.retain(|name, _| key_names.contains(&name));
    let grouping = Grouping::of(&keys);
    let mut table = grouping.keys.clone();
    for name in COLUMNS {
        let mut samples = vec![Vec::new(); grouping.len()];
        for row in 0..usage.len() {
            let share = usage.column(name).and_then(|column| column.to_f64(row));
            samples[grouping.group(row)].extend(share.map(|share| (share * PARTS).round() as i64));
        }
        let shares = QUANTILES.map(|(_, share)| share);
        let ranked: Vec<_> = samples.iter_mut().map(|sample| Ranked::new(sample, &shares, &[])).collect();
        for (prefix, share) in QUANTILES {
            let cells = ranked.iter().map(|ranked| Some(ranked.as_ref()?.quantile(share) as f64 / PARTS));
            put(&mut table, &format!("{prefix}_{name}"), Column::floats(cells));
        }
    }
    Ok(if usage.is_empty() { table.take(&[]) } else { table })
}
