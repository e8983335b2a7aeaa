//! Adding the columns of another table to the jobs.

use jobtrace_model::{Column, Error, Kind, Result, Table, Text, Trace, Unit, decimal, derived, job};
use rustc_hash::FxHashMap;

/// Gives each job the other cells of the row of `table` that agrees with it in the columns `on`. A
/// column whose name the trace has in use gains the prefix `joined_`.
pub fn join(trace: &mut Trace, table: &Table, on: &[String]) -> Result<()> {
    let named = |name: &str| table.columns().find(|(known, _)| known.eq_ignore_ascii_case(name));
    let (mut ours, mut theirs) = (Vec::<Text>::new(), Vec::<Text>::new());
    for name in on {
        let (_, column) = named(name).ok_or_else(|| Error::unknown("column", name, table.names()))?;
        theirs.push(column.to_text(&table.clock));
        ours.push(trace.column(name)?.to_text(trace.clock()));
    }
    let mut index = FxHashMap::default();
    for row in 0..table.len() {
        let key: Vec<Option<&str>> = theirs.iter().map(|text| text.get(row)).collect();
        if index.insert(key.clone(), row as u32).is_some() {
            let shown: Vec<String> = key.iter().map(|word| Error::quote(word.unwrap_or_default())).collect();
            return Err(Error::input(format!(
                "several rows have the {} {}",
                on.join(", "),
                shown.join(", ")
            ))
            .hint("keep one row for each, or name more columns in --on"));
        }
    }
    let mut key = Vec::new();
    let mut find = |row| {
        key.clear();
        key.extend(ours.iter().map(|text| text.get(row)));
        index.get(&key).copied().unwrap_or(u32::MAX)
    };
    let rows: Vec<u32> = (0..trace.len()).map(&mut find).collect();
    for (name, column) in
        table.columns().filter(|(name, _)| !on.iter().any(|key| key.eq_ignore_ascii_case(name)))
    {
        let own = job::field(name).map_or(Some(column.clone()), |field| typed(column, field.kind, table));
        let free = trace.jobs.column(name).is_none()
            && name != job::RUN.name
            && derived::ALL.iter().all(|it| it.name != name);
        match own.filter(|_| free) {
            Some(column) => trace.jobs.set(name, column.take(&rows)),
            None => {
                trace.jobs.set(&format!("joined_{name}"), column.take(&rows));
                trace.notes.add(format!(
                    "the joined column {name} is called joined_{name}, since that name is in use"
                ));
            }
        }
    }
    trace.notes.count(
        rows.iter().filter(|row| **row == u32::MAX).count(),
        "job",
        "matched no row of the joined table",
    );
    Ok(())
}

/// The column as one of ours of this kind, if all its cells can be.
fn typed(column: &Column, kind: Kind, table: &Table) -> Option<Column> {
    let unit = match kind {
        _ if column.kind() == kind => return Some(column.clone()),
        Kind::Numbers(unit) if unit != Unit::Id => unit,
        _ => return Some(Column::Text(column.to_text(&table.clock))),
    };
    let cell = |row| match column.is_known(row) {
        true => decimal::round(column.to_f64(row)? * unit.scale() as f64)
            .filter(|raw| (0..=unit.limit()).contains(raw))
            .map(Some),
        false => Some(None),
    };
    Some(Column::numbers(unit, (0..column.len()).map(cell).collect::<Option<Vec<_>>>()?))
}
