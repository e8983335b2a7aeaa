//! From files to a trace.

use std::path::PathBuf;

use jobtrace_formats::{ParseOptions, Source};
use jobtrace_model::{Column, Error, Result, Trace, job};

use crate::{Context, PlatformOptions};

/// Which figure is a job's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum SizeFrom {
    /// What it held, else what it asked for
    #[default]
    Allocated,
    /// What it asked for, else what it held
    Requested,
}

/// The options of every command that reads a trace.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadOptions {
    /// The format, when the content does not settle it; see `jobtrace list formats`
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<String>,
    /// Go on past rows that cannot be read, and count them
    #[arg(long)]
    pub skip_bad_rows: bool,
    /// Which figure is a job's size
    #[arg(long, value_name = "WHICH", value_enum, default_value_t)]
    pub size_from: SizeFrom,
    /// The machine.
    #[command(flatten)]
    pub platform: PlatformOptions,
    /// The columns that will be used, stored or derived; others may go unread. `None` reads all.
    #[arg(skip)]
    pub wanted: Option<Vec<String>>,
}

impl ReadOptions {
    /// These options, for work that looks at no other `columns`.
    pub fn wanting<S: AsRef<str>>(&self, columns: impl IntoIterator<Item = S>) -> Self {
        Self {
            wanted: Some(columns.into_iter().map(|name| name.as_ref().to_owned()).collect()),
            ..self.clone()
        }
    }

    /// The files that these options read, besides the traces.
    pub fn other_inputs(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

/// Reads files as one trace; `-` is standard input.
pub fn read(paths: &[PathBuf], options: &ReadOptions, context: &Context) -> Result<Trace> {
    let [path] = paths else { return Err(Error::usage("give one file")) };
    let mut wanted = options.wanted.clone();
    if let Some(wanted) = wanted.as_mut().filter(|_| options.size_from == SizeFrom::Requested) {
        wanted.push(job::REQUESTED_CPUS.name.to_owned());
    }
    let parse = ParseOptions { skip_bad_rows: options.skip_bad_rows, wanted };
    let mut trace =
        jobtrace_formats::read(Source::open(path, &context.progress)?, options.from.as_deref(), &parse)?;
    if options.size_from == SizeFrom::Requested {
        trace.change_tables(|table| {
            let (held, asked) = (table.values(job::CPUS), table.values(job::REQUESTED_CPUS));
            table.set(
                job::CPUS.name,
                Column::of((0..table.len()).map(|row| asked.get(row).or(held.get(row)))),
            );
        });
    }
    options.platform.apply(&mut trace, context)?;
    Ok(trace)
}
