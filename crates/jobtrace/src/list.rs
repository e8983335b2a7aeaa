//! What jobtrace knows, from the same lists that the code works by.

use jobtrace_analysis::TABLES;
use jobtrace_formats::FORMATS;
use jobtrace_model::{Clock, Column, Table, derived, job};
use jobtrace_plot::PlotKind;
use jobtrace_sim::policy::{KEYS, PRESETS};

/// A kind of thing that can be listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Topic {
    /// The file formats
    Formats,
    /// The named policies, and the keys that change them
    Policies,
    /// The kinds of table
    Tables,
    /// The kinds of figure
    Plots,
    /// The columns of the job table
    Columns,
}

/// The things of one kind, each with what it is.
pub fn list(topic: Topic) -> Table {
    let flags = |names: &[&str]| names.iter().map(|name| format!("--{name}")).collect::<Vec<_>>();
    match topic {
        Topic::Formats => {
            let able = |able| if able { "yes" } else { "no" };
            let rows =
                FORMATS.iter().map(|it| [it.name, able(it.can_read()), able(it.can_write()), it.about]);
            table(["format", "read", "write", "about"], rows)
        }
        Topic::Policies => {
            let presets = PRESETS
                .iter()
                .map(|it| ["policy".into(), it.name.into(), format!("{} ({})", it.about, it.parts)]);
            let keys = KEYS.iter().flat_map(|key| {
                let values = key.values.iter().copied().flatten();
                let values = values
                    .map(|(value, about)| ["value".into(), format!("{}={value}", key.name), (*about).into()]);
                [["key".to_owned(), key.name.into(), key.about.into()]].into_iter().chain(values)
            });
            table(["kind", "name", "about"], presets.chain(keys))
        }
        Topic::Tables => {
            let rows = TABLES.iter().map(|it| [it.name.into(), it.about.into(), flags(it.options).join(" ")]);
            table(["table", "about", "options"], rows)
        }
        Topic::Plots => {
            let rows =
                PlotKind::all().map(|it| [it.name.into(), it.about.into(), flags(it.options).join(" ")]);
            table(["plot", "about", "options"], rows)
        }
        Topic::Columns => {
            let stored = job::FIELDS.iter().map(|field| [field.name, "stored", field.about]);
            let derived = derived::ALL.iter().map(|column| [column.name, "derived", column.about]);
            table(["column", "kind", "about"], stored.chain(derived))
        }
    }
}

fn table<S: AsRef<str>, const N: usize>(names: [&str; N], rows: impl Iterator<Item = [S; N]>) -> Table {
    let rows: Vec<[S; N]> = rows.collect();
    names.iter().enumerate().fold(Table::new(rows.len(), Clock::default()), |table, (at, name)| {
        table.with(name, Column::text(rows.iter().map(|row| Some(&row[at]))))
    })
}
