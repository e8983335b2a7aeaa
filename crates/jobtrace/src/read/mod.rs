//! From files to a trace.

use std::path::PathBuf;

use jobtrace_formats::{DecimalMark, Mapping, ParseOptions};
use jobtrace_model::{Clock, Column, Result, Trace, job};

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
    /// The columns of a file that has no header, as given to `sacct -o`
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    pub fields: Option<Vec<String>>,
    /// Which of a table's columns is which of ours, with its unit if that is not ours:
    /// submit=arrival:us,gpus=gpu_count
    #[arg(long, value_name = "OURS=THEIRS[:UNIT],...", value_delimiter = ',')]
    pub map: Vec<Mapping>,
    /// The zone of times that carry none, such as Europe/Paris; without it they are taken as written
    #[arg(long, value_name = "ZONE")]
    pub timezone: Option<String>,
    /// How dates are written, when the file does not settle it: "%d/%m/%Y %H:%M"
    #[arg(long, value_name = "FORMAT")]
    pub date_format: Option<String>,
    /// point or comma, when the file does not settle it
    #[arg(long, value_name = "MARK")]
    pub decimal_mark: Option<DecimalMark>,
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
    let mut wanted = options.wanted.clone();
    if let Some(wanted) = wanted.as_mut().filter(|_| options.size_from == SizeFrom::Requested) {
        wanted.push(job::REQUESTED_CPUS.name.to_owned());
    }
    let parse = ParseOptions {
        skip_bad_rows: options.skip_bad_rows,
        wanted,
        fields: options.fields.clone(),
        map: options.map.clone(),
        timezone: options.timezone.as_deref().map(Clock::zone_named).transpose()?,
        date_format: options.date_format.clone(),
        decimal_mark: options.decimal_mark,
    };
    let mut trace = jobtrace_formats::read_files(paths, options.from.as_deref(), &parse, &context.progress)?;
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
