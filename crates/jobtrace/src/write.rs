//! From a trace or a table to a file.

use std::path::{Path, PathBuf};

use jobtrace_formats::{Destination, Format, WorkloadOptions};
use jobtrace_model::{Clock, Error, Notes, Result, Table, Trace};

use crate::Context;

/// How times are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum TimeStyle {
    /// Seconds on a relative clock, else ISO 8601
    #[default]
    Auto,
    /// Always seconds; dates count from 1970
    Seconds,
}

/// The options of every command that writes a file.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Writing")]
pub struct WriteOptions {
    /// The format, when the file's extension does not give it; see `jobtrace list formats`
    #[arg(long, value_name = "FORMAT")]
    pub to: Option<String>,
    /// Just these columns, derived ones too; see `jobtrace list columns`
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    pub columns: Option<Vec<String>>,
    /// How times are written
    #[arg(long, value_name = "STYLE", value_enum, default_value_t)]
    pub time: TimeStyle,
    /// The options of simulators' workloads.
    #[command(flatten)]
    pub workload: WorkloadOptions,
}

impl WriteOptions {
    /// The columns of `table` that are asked for, with times in the style asked for.
    pub fn select(&self, table: &Table) -> Result<Table> {
        let mut table = match &self.columns {
            Some(names) => {
                names.iter().try_fold(Table::new(table.len(), table.clock.clone()), |picked, name| {
                    let unknown = || Error::unknown("column", name, table.names());
                    Ok::<_, Error>(picked.with(name, table.column(name).ok_or_else(unknown)?.clone()))
                })?
            }
            None => table.clone(),
        };
        self.restyle(&mut table);
        Ok(table)
    }

    fn restyle(&self, table: &mut Table) {
        if self.time == TimeStyle::Seconds {
            table.clock = Clock::Relative { origin: table.clock.origin(), zone: table.clock.zone().cloned() };
        }
    }
}

/// An output whose name and format have been checked, so that no work is spent on a bad one.
pub struct Output {
    destination: Destination,
    format: &'static Format,
    options: WriteOptions,
}

impl Output {
    /// The file at `path`, or standard output for `-`. It may not be one of the `inputs`.
    pub fn new(path: &Path, inputs: &[PathBuf], options: &WriteOptions) -> Result<Self> {
        let destination = Destination::new(path, inputs)?;
        let (format, mut options) = (Format::for_output(path, options.to.as_deref())?, options.clone());
        options.workload.check(format.name)?;
        let first = inputs.first().and_then(|input| input.file_name());
        options.workload.name = first.unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { destination, format, options })
    }

    /// Whether this is standard output.
    pub fn is_stdout(&self) -> bool {
        self.destination.is_stdout()
    }

    /// Writes the jobs submitted in the trace's window. The notes say what the format left out.
    pub fn write_trace(&self, trace: &Trace, context: &Context) -> Result<Notes> {
        context.progress.begin("writing", None);
        let mut trace = trace.submitted().into_owned();
        trace.change_tables(|table| self.options.restyle(table));
        let mut notes = Notes::default();
        if self.format.numbers_resources() {
            crate::numbered::number_allocations(&mut trace, &mut notes)?;
        }
        let workload = WorkloadOptions { seed: context.seed, ..self.options.workload.clone() };
        let columns = self.options.columns.as_deref();
        notes.extend(
            &self.destination.write(|out| self.format.write_workload(&trace, columns, &workload, out))?,
        );
        Ok(notes)
    }

    /// Writes a table.
    pub fn write_table(&self, table: &Table) -> Result<()> {
        let table = self.options.select(table)?;
        self.destination.write(|out| self.format.write_table(&table, out))
    }
}
