//! Slurm's settings in our own platform file, under `[slurm]`, with Slurm's names and spellings.

use std::fmt::Write;

use jobtrace_model::{
    Error, Result,
    slurm::{Record, Slurm},
};
use toml::{Table, Value};

/// The text of `[slurm]` and the tables below it.
pub(in crate::platform) fn write(slurm: &Slurm) -> String {
    fn table(out: &mut String, heading: &str, record: &impl Record) {
        _ = writeln!(out, "\n{heading}");
        record
            .stated()
            .into_iter()
            .for_each(|(key, value)| _ = writeln!(out, "{key} = {}", Value::from(value)));
    }
    let mut out = "\n[slurm]\n".to_owned();
    for (key, list) in [("not_modeled", &slurm.unmodeled), ("unreachable", &slurm.unreachable)] {
        if !list.is_empty() {
            _ = writeln!(out, "{key} = {}", Value::from(list.clone()));
        }
    }
    if slurm.configured {
        table(&mut out, "[slurm.settings]", &slurm.settings);
    }
    slurm.partitions.iter().for_each(|it| table(&mut out, "[[slurm.partitions]]", it));
    slurm.associations.iter().for_each(|it| table(&mut out, "[[slurm.associations]]", it));
    slurm.qos.iter().for_each(|it| table(&mut out, "[[slurm.qos]]", it));
    slurm.reservations.iter().for_each(|it| table(&mut out, "[[slurm.reservations]]", it));
    out
}

/// Reads what [`write`] wrote.
pub(in crate::platform) fn read(table: &Table) -> Result<Slurm> {
    fn word(value: &Value) -> String {
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    }
    fn record<R: Record>(value: &Value) -> Result<R> {
        let (mut record, table) =
            (R::default(), value.as_table().ok_or_else(|| Error::input("expected a table of settings"))?);
        table.iter().try_for_each(|(key, value)| record.assign(key, &word(value))).map(|()| record)
    }
    fn list<T>(value: &Value, item: impl Fn(&Value) -> Result<T>) -> Result<Vec<T>> {
        value.as_array().ok_or_else(|| Error::input("expected a list"))?.iter().map(item).collect()
    }
    let mut slurm = Slurm::default();
    for (key, value) in table {
        match key.as_str() {
            "settings" => (slurm.settings, slurm.configured) = (record(value)?, true),
            "partitions" => slurm.partitions = list(value, record)?,
            "associations" => slurm.associations = list(value, record)?,
            "qos" => slurm.qos = list(value, record)?,
            "reservations" => slurm.reservations = list(value, record)?,
            "not_modeled" => slurm.unmodeled = list(value, |it| Ok(word(it)))?,
            "unreachable" => slurm.unreachable = list(value, |it| Ok(word(it)))?,
            _ => {
                return Err(Error::unknown(
                    "key of [slurm]",
                    key,
                    ["settings", "partitions", "associations", "qos", "reservations"],
                ));
            }
        }
    }
    Ok(slurm)
}
