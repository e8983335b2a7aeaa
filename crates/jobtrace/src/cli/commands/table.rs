//! `jobtrace table`

use std::{
    cmp::Reverse,
    fs,
    path::{Path, PathBuf},
};

use jobtrace_analysis::TABLES;
use jobtrace_formats::Format;
use jobtrace_model::{Notes, Table};
use rayon::prelude::*;

use crate::{
    Context, Error, Output, ReadOptions, Result, TableKind, TableOptions, WriteOptions, cli::Console,
};

/// Make a table from a log: use over time, groups, distributions, free resources
#[derive(clap::Args)]
#[command(after_help = kinds())]
pub struct Arguments {
    /// The kind of table, or several with commas between them
    #[arg(value_name = "KIND")]
    kinds: String,
    /// The log, perhaps compressed, or - for standard input; several files are one trace
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    /// The file to write; for several kinds, the folder in which to write KIND.csv
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    table: TableOptions,
    #[command(flatten)]
    write: WriteOptions,
    #[command(flatten)]
    read: ReadOptions,
}

fn kinds() -> String {
    let lines: String = TABLES.iter().map(|kind| format!("\n  {:<27} {}", kind.name, kind.about)).collect();
    format!("Kinds:{lines}")
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let (output, options) =
        (&arguments.output, &TableOptions { seed: context.seed, ..arguments.table.clone() });
    let mut kinds: Vec<_> = arguments.kinds.split(',').map(TableKind::named).collect::<Result<_>>()?;
    options.check(&kinds)?;
    let mut write = arguments.write.clone();
    if console.json && write.to.is_none() {
        write.to = Some("json".to_owned());
    }
    let inputs = arguments.read.inputs(&arguments.traces);
    let folder = folder(output.as_deref(), kinds.len())?;
    let extension = Format::for_output(Path::new("-"), write.to.as_deref())?.extensions.first();
    let open = |kind: &&TableKind| {
        let path = match folder {
            Some(folder) => folder.join(kind.name).with_extension(extension.unwrap_or(&"txt")),
            None => output.clone().unwrap_or_else(|| "-".into()),
        };
        Output::new(&path, &inputs, &write)
    };
    // A folder that is not there yet is made only once there is something to put in it.
    if folder.is_none_or(Path::exists) {
        kinds.iter().try_for_each(|kind| open(kind).map(drop))?;
    }

    let billed =
        if arguments.read.platform.platform.is_empty() { &[] } else { jobtrace_analysis::BILLED_COLUMNS };
    let wanted = arguments
        .read
        .wanting(kinds.iter().flat_map(|kind| kind.columns(options)).chain(billed.iter().copied()));
    let mut trace = crate::read(&arguments.traces, &wanted, context)?;
    context.progress.begin("computing", None);
    let (mut notes, mut tables) = (trace.notes.clone(), Vec::new());
    // The hungriest kinds go first, and the columns that only they read make room for the others' work.
    kinds.sort_by_key(|kind| (Reverse(kind.columns(options).len()), kind.name));
    kinds.dedup_by_key(|kind| kind.name);
    for (at, kind) in kinds.iter().enumerate() {
        tables.push(write.select(&kind.make(&trace, options, &mut notes)?)?);
        let needed: Vec<&str> = kinds[at + 1..].iter().flat_map(|kind| kind.columns(options)).collect();
        trace.jobs.retain(|name, _| needed.contains(&name) || billed.contains(&name));
    }

    if let Some(folder) = folder {
        fs::create_dir_all(folder).map_err(|cause| Error::from(cause).in_file(folder.display()))?;
    }
    if output.is_none() && write.to.is_none() {
        if console.is_for_people() && write.columns.is_none() {
            narrow(&mut tables[0], kinds[0], &mut notes);
        }
        console.print_table(&tables[0])?;
    } else {
        kinds.par_iter().zip(&tables).try_for_each(|(kind, table)| open(kind)?.write_table(table))?;
    }
    console.notes(&notes);
    Ok(())
}

/// The table as it fits a terminal: without empty columns, and with just the main statistics of groups.
fn narrow(table: &mut Table, kind: &TableKind, notes: &mut Notes) {
    const MAIN: [&str; 9] = [
        "jobs",
        "cpu_hours",
        "cpu_share",
        "gpu_hours",
        "gpu_share",
        "mean_wait",
        "p95_wait",
        "p50_runtime",
        "completed_share",
    ];
    let keys = table.names().position(|name| name == "jobs").filter(|_| kind.name == "groups");
    let rest = keys.into_iter().flat_map(|keys| table.names().skip(keys)).filter(|name| !MAIN.contains(name));
    let rest: Vec<String> = rest.map(str::to_owned).collect();
    notes.count(rest.len(), "more column", "can be had with --columns, -o FILE or a pipe");
    table.retain(|name, column| {
        !rest.iter().any(|it| it == name)
            && (column.is_empty() || (0..column.len()).any(|row| column.is_known(row)))
    });
}

/// The folder to write in, if `output` names one or there are several `tables`.
fn folder(output: Option<&Path>, tables: usize) -> Result<Option<&Path>> {
    let is_folder = |path: &Path| path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
    match output.filter(|path| *path != Path::new("-")) {
        Some(path) if tables > 1 && path.is_file() => {
            Err(Error::usage("this is a file, and several tables go into a folder").in_file(path.display()))
        }
        None if tables > 1 => {
            Err(Error::usage("several tables need a folder to go into").hint("pass -o DIR"))
        }
        output => Ok(output.filter(|path| tables > 1 || is_folder(path))),
    }
}
