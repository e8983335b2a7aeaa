//! The list of formats, and the choice of one for a file.

use std::{io::Write, path::Path};

use jiff::tz::TimeZone;
use jobtrace_model::{Error, Notes, Result, Table, Trace};

use crate::{DecimalMark, Mapping, Source, WorkloadOptions, csv, io, merge::merge};

/// Every format, in the order in which a file's content is tried against them.
pub const FORMATS: &[Format] = &[
    crate::parquet::FORMAT,
    crate::lwf::FORMAT,
    crate::batsim::WORKLOAD,
    crate::batsim::HDEEPRM,
    crate::slurm::JSON,
    crate::philly::FORMAT,
    crate::json::FORMAT,
    crate::json::LINES,
    crate::slurm::SACCT,
    crate::slurm::JOBCOMP,
    crate::slurm::SIMULATOR,
    crate::pbs::FORMAT,
    crate::sge::FORMAT,
    crate::lsf::FORMAT,
    crate::owf::FORMAT,
    crate::gwf::FORMAT,
    crate::acme::FORMAT,
    crate::helios::FORMAT,
    crate::pods::PODS,
    crate::pods::INSTANCES,
    crate::pai::TABLES,
    crate::borg::FORMAT,
    crate::pai::SIMULATOR,
    crate::evalys::FORMAT,
    crate::batsim::POWER,
    crate::busy_nodes::FORMAT,
    crate::csv::FORMAT,
    crate::swf::FORMAT,
    crate::lwf::TEXT,
];

/// Formats whose readers give rows that only become jobs once all the files are read.
const FAMILIES: &[Family] = &[
    crate::slurm::FAMILY,
    crate::pbs::FAMILY,
    crate::records::FAMILY,
    crate::pai::FAMILY,
    crate::borg::FAMILY,
];

/// The rows of each file, with its name.
type Parts = Vec<(String, Trace)>;

pub(crate) struct Family {
    pub formats: &'static [&'static str],
    pub gather: fn(Parts, &ParseOptions) -> Result<Trace>,
}

/// How to read a file, where its content does not settle it.
#[derive(Clone, Debug, Default)]
pub struct ParseOptions {
    /// Go on past rows that cannot be read, and count them in the notes.
    pub skip_bad_rows: bool,
    /// The columns that will be used, if that is known. A reader may leave out any other.
    pub wanted: Option<Vec<String>>,
    /// The columns of a file that has no header.
    pub fields: Option<Vec<String>>,
    /// Which of a table's columns are which of ours.
    pub map: Vec<Mapping>,
    /// The zone of dates that carry none.
    pub timezone: Option<TimeZone>,
    /// How dates are written, as for `strftime`.
    pub date_format: Option<String>,
    /// How numbers are written.
    pub decimal_mark: Option<DecimalMark>,
    /// The P-states in which Batsim's machines sleep; if empty, those that follow switching off.
    pub sleep_states: Vec<i64>,
}

impl ParseOptions {
    /// Whether the column `name` will be used.
    pub fn wants(&self, name: &str) -> bool {
        self.wanted.as_ref().is_none_or(|wanted| wanted.iter().any(|wanted| wanted == name))
    }

    /// These options, with more columns wanted.
    pub(crate) fn also_wanting(&self, names: &[&str]) -> Self {
        let mut options = self.clone();
        options
            .wanted
            .iter_mut()
            .for_each(|wanted| wanted.extend(names.iter().map(|name| (*name).to_owned())));
        options
    }
}

pub(crate) type Sink<'a> = &'a mut (dyn Write + Send);

pub(crate) struct Reader {
    /// Whether a file that begins with these bytes is in this format.
    pub recognizes: fn(&[u8]) -> bool,
    pub read: fn(Source, &ParseOptions) -> Result<Trace>,
}

/// The reader of a [`Dialect`](crate::dialect::Dialect).
macro_rules! dialect_reader {
    ($dialect:expr) => {
        Some($crate::format::Reader {
            recognizes: |head| $dialect.recognizes(head),
            read: |source, options| $dialect.read(source, options),
        })
    };
}
pub(crate) use dialect_reader;

pub(crate) enum Writer {
    /// Writes any table; a trace goes in as its job table.
    Tables(fn(&Table, Sink) -> Result<()>),
    /// As [`Writer::Tables`], and keeps what else a trace holds, if the table is one's.
    Stores(fn(&Table, Option<&Trace>, Sink) -> Result<()>),
    /// Writes traces only, and says what the format could not hold.
    Traces(fn(&Trace, Sink) -> Result<Notes>),
    /// As [`Writer::Traces`], for a simulator's workload, which has options.
    Workloads(fn(&Trace, &WorkloadOptions, Sink) -> Result<Notes>),
}

/// A file format.
pub struct Format {
    /// Its name for `--from` and `--to`.
    pub name: &'static str,
    /// What it is.
    pub about: &'static str,
    /// The extensions that choose it for an output file.
    pub extensions: &'static [&'static str],
    pub(crate) reader: Option<Reader>,
    pub(crate) writer: Option<Writer>,
}

impl Format {
    /// Whether jobtrace reads it.
    pub fn can_read(&self) -> bool {
        self.reader.is_some()
    }

    /// Whether jobtrace writes it.
    pub fn can_write(&self) -> bool {
        self.writer.is_some()
    }

    /// Whether it holds allocations as numbered resources and in no other way.
    pub fn numbers_resources(&self) -> bool {
        self.name == crate::evalys::FORMAT.name
    }

    /// Whether a file that begins with these bytes is plainly a job log.
    pub fn is_log(head: &[u8]) -> bool {
        FORMATS.iter().flat_map(|format| &format.reader).any(|reader| (reader.recognizes)(head))
    }

    fn named(name: &str, what: &str, able: fn(&Self) -> bool) -> Result<&'static Self> {
        let able = FORMATS.iter().filter(|format| able(format));
        let found = able.clone().find(|format| format.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::unknown(what, name, able.map(|format| format.name)))
    }

    /// The format of an input: the one named, else the one that its content shows, else any table.
    pub(crate) fn of(source: &Source, name: Option<&str>, options: &ParseOptions) -> Result<&'static Self> {
        let head = source.head();
        let refuse = |problem: &str, hint: &str| Err(Error::input(problem).in_file(source.name()).hint(hint));
        let named = name.map(|name| Self::named(name, "input format", Self::can_read)).transpose()?;
        // The names that the user gives stand in for the header.
        let header = options.fields.as_ref().map(|fields| fields.join("|") + "\n");
        let shown = |format: &&Self| {
            format
                .reader
                .as_ref()
                .is_some_and(|it| (it.recognizes)(header.as_ref().map_or(head, String::as_bytes)))
        };
        match named.or_else(|| FORMATS.iter().find(shown)) {
            _ if head.trim_ascii().is_empty() => {
                refuse("the file is empty", "check the command that wrote it")
            }
            Some(format) => Ok(format),
            None if head.contains(&0) && !head.contains(&b'\n')
                || head[..head.len().min(512)].contains(&0) =>
            {
                refuse(
                    "this is a binary file, not a job log",
                    "`jobtrace list formats` shows what can be read; unpack a zip or tar archive first, and save a workbook as CSV",
                )
            }
            None if options.map.is_empty()
                && options.fields.is_none()
                && crate::platform::recognizes(head) =>
            {
                refuse(
                    "this seems to describe a machine, not jobs",
                    "show it with `jobtrace platform FILE`, or give it with a log as --platform FILE; if its rows are jobs, pass --from csv",
                )
            }
            None => Ok(&csv::FORMAT),
        }
    }

    /// Reads one file, whose rows may still have to be gathered into jobs.
    pub(crate) fn read_rows(&self, source: Source, options: &ParseOptions) -> Result<Trace> {
        let name = source.name().to_owned();
        let reader = self.reader.as_ref().expect("only formats that can be read are chosen");
        (reader.read)(source, options).map_err(|error| error.in_file(name))
    }

    fn family(&self) -> Option<&'static Family> {
        FAMILIES.iter().find(|family| family.formats.contains(&self.name))
    }

    /// Whether one job's rows may be spread over files of this format and of `other`.
    pub(crate) fn gathers_with(&self, other: &Self) -> bool {
        self.family().map(|family| family.formats) == other.family().map(|family| family.formats)
    }

    /// Makes one trace of the rows of several files, each with its name.
    pub(crate) fn gather(&self, parts: Vec<(String, Trace)>, options: &ParseOptions) -> Result<Trace> {
        match self.family() {
            Some(family) => (family.gather)(parts, options),
            None => merge(parts),
        }
    }

    /// The format to write: the one named, else that of the extension. Standard output gets CSV.
    pub fn for_output(path: &Path, name: Option<&str>) -> Result<&'static Self> {
        if let Some(name) = name.or(io::is_stream(path).then_some(csv::FORMAT.name)) {
            return Self::named(name, "output format", Self::can_write);
        }
        let extension = io::format_extension(path);
        FORMATS.iter().find(|format| format.extensions.contains(&extension.as_str())).ok_or_else(|| {
            let known: Vec<&str> = FORMATS.iter().flat_map(|format| format.extensions).copied().collect();
            Error::usage("the file's name does not say which format to write")
                .in_file(path.display())
                .hint(format!("end it in .{}, or pass --to FORMAT", known.join(", .")))
        })
    }

    /// Writes a trace, or just some `columns` of its job table. The notes say what was left out.
    pub fn write_trace(&self, trace: &Trace, columns: Option<&[String]>, out: Sink) -> Result<Notes> {
        self.write_workload(trace, columns, &WorkloadOptions::default(), out)
    }

    /// As [`Format::write_trace`], with the options of the formats that simulators read.
    pub fn write_workload(
        &self,
        trace: &Trace,
        columns: Option<&[String]>,
        options: &WorkloadOptions,
        out: Sink,
    ) -> Result<Notes> {
        match (&self.writer, columns) {
            (Some(Writer::Workloads(write)), None) => write(trace, options, out),
            (Some(Writer::Traces(write)), None) => write(trace, out),
            (Some(Writer::Stores(write)), _) => {
                write(&trace.job_table(columns)?, Some(trace), out).map(|()| Notes::default())
            }
            (Some(Writer::Traces(_) | Writer::Workloads(_)), Some(_)) => {
                Err(Error::usage(format!("{} has fixed columns", self.name))
                    .hint("leave out --columns, or write CSV"))
            }
            _ => {
                let mut notes = Notes::default();
                if *trace.power != Default::default() {
                    notes
                        .add(format!("{} holds no power states or measured energy; Parquet does", self.name));
                }
                self.write_table(&trace.job_table(columns)?, out).map(|()| notes)
            }
        }
    }

    /// Writes any table.
    pub fn write_table(&self, table: &Table, out: Sink) -> Result<()> {
        match self.writer {
            Some(Writer::Tables(write)) => write(table, out),
            Some(Writer::Stores(write)) => write(table, None, out),
            _ => Err(Error::usage(format!("a table cannot be written as {}", self.name)).hint("write CSV")),
        }
    }
}

/// Reads a trace in the format named, else in the one that its content shows.
pub fn read(source: Source, format: Option<&str>, options: &ParseOptions) -> Result<Trace> {
    let (name, format) = (source.name().to_owned(), Format::of(&source, format, options)?);
    format.gather(vec![(name, format.read_rows(source, options)?)], options)
}
