//! From files to a trace.

mod shape;

use std::path::PathBuf;

use jobtrace_formats::{DecimalMark, Mapping, ParseOptions, parse_time, read_files};
use jobtrace_model::{Clock, Result, Trace, derived, job};
use jobtrace_workload as workload;
pub use shape::ShapeOptions;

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
    /// The date of a relative clock's zero
    #[arg(long, value_name = "DATE")]
    pub origin: Option<String>,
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
    /// Give leases the starts, deadlines and disk images in this Haizea annotation file
    #[arg(long, value_name = "FILE")]
    pub annotations: Option<PathBuf>,
    /// The P-states that mean sleep in Batsim's pstate_changes.csv [default: those that follow switching off]
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    pub sleep_states: Vec<i64>,
    /// Which jobs to keep, and how to change them.
    #[command(flatten)]
    pub shape: ShapeOptions,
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
        self.shape.join.iter().chain(&self.annotations).cloned().chain(self.platform.files()).collect()
    }

    /// Those files after the `traces`: all that an output must not replace.
    pub(crate) fn inputs(&self, traces: &[PathBuf]) -> Vec<PathBuf> {
        [traces, &self.other_inputs()].concat()
    }

    /// How files are parsed under these options.
    pub fn parsing(&self) -> Result<ParseOptions> {
        let mut wanted = self.wanted.clone();
        let shaped = self.shape.columns()?;
        if let Some(names) = &mut wanted {
            names.extend(shaped);
            let requests = [job::REQUESTED_CPUS.name, job::REQUESTED_GPUS.name, job::REQUESTED_MEMORY.name];
            let mut more: Vec<&str> = names.iter().flat_map(|name| derived::sources(name)).copied().collect();
            more.extend(requests.iter().filter(|_| self.size_from == SizeFrom::Requested));
            more.extend(
                jobtrace_analysis::energy::COLUMNS.iter().filter(|_| self.platform.may_state_watts()),
            );
            names.extend(more.into_iter().map(str::to_owned));
        }
        // A name that is not ours may be mistyped, and then the error should list all that the log has.
        let is_ours =
            |name: &String| job::field(name).is_some() || derived::ALL.iter().any(|it| it.name == name);
        Ok(ParseOptions {
            skip_bad_rows: self.skip_bad_rows,
            wanted: wanted.filter(|names| names.iter().all(is_ours)),
            fields: self.fields.clone(),
            map: self.map.clone(),
            timezone: self.timezone.as_deref().map(Clock::zone_named).transpose()?,
            date_format: self.date_format.clone(),
            decimal_mark: self.decimal_mark,
            sleep_states: self.sleep_states.clone(),
        })
    }

    /// Does to a trace all that follows parsing: its clock, its platform and its shaping.
    pub fn apply(&self, mut trace: Trace, context: &Context) -> Result<Trace> {
        if let Some(zone) = &self.timezone {
            workload::set_zone(&mut trace, zone)?;
        }
        if let Some(date) = &self.origin {
            let origin = parse_time(date, &Clock::Utc { zone: trace.clock().zone().cloned() });
            workload::set_origin(&mut trace, origin.map_err(shape::in_flag("--origin"))?)?;
        }
        if self.size_from == SizeFrom::Requested {
            workload::size_from_request(&mut trace);
        }
        if let Some(path) = &self.annotations {
            jobtrace_formats::annotate(&mut trace, jobtrace_formats::Source::open(path, &context.progress)?)?;
        }
        self.platform.apply(&mut trace, context)?;
        trace.time_operations(false);
        self.shape.apply(trace, context)
    }
}

/// Reads files as one trace. A folder stands for the files in it, and `-` for standard input.
pub fn read(paths: &[PathBuf], options: &ReadOptions, context: &Context) -> Result<Trace> {
    let trace = read_files(paths, options.from.as_deref(), &options.parsing()?, &context.progress)?;
    options.apply(trace, context)
}
