//! The list of formats, and the choice of one for a file.

use std::{io::Write, path::Path};

use jobtrace_model::{Error, Notes, Result, Table, Trace};

use crate::{Source, csv, io, json, swf};

/// Every format, in the order in which a file's content is tried against them.
pub const FORMATS: &[Format] = &[swf::FORMAT, csv::FORMAT, json::FORMAT];

/// How to read a file, where its content does not settle it.
#[derive(Clone, Debug, Default)]
pub struct ParseOptions {
    /// Go on past rows that cannot be read, and count them in the notes.
    pub skip_bad_rows: bool,
    /// The columns that will be used, if that is known. A reader may leave out any other.
    pub wanted: Option<Vec<String>>,
}

impl ParseOptions {
    /// Whether the column `name` will be used.
    pub fn wants(&self, name: &str) -> bool {
        self.wanted.as_ref().is_none_or(|wanted| wanted.iter().any(|wanted| wanted == name))
    }
}

pub(crate) type Sink<'a> = &'a mut (dyn Write + Send);

pub(crate) struct Reader {
    /// Whether a file that begins with these bytes is in this format.
    pub recognizes: fn(&[u8]) -> bool,
    pub read: fn(Source, &ParseOptions) -> Result<Trace>,
}

pub(crate) enum Writer {
    /// Writes any table; a trace goes in as its job table.
    Tables(fn(&Table, Sink) -> Result<()>),
    /// Writes traces only, and says what the format could not hold.
    Traces(fn(&Trace, Sink) -> Result<Notes>),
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

    fn named(name: &str, what: &str, able: fn(&Self) -> bool) -> Result<&'static Self> {
        let able = FORMATS.iter().filter(|format| able(format));
        let found = able.clone().find(|format| format.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::unknown(what, name, able.map(|format| format.name)))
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
        match (&self.writer, columns) {
            (Some(Writer::Traces(write)), None) => write(trace, out),
            (Some(Writer::Traces(_)), Some(_)) => {
                Err(Error::usage(format!("{} has fixed columns", self.name))
                    .hint("leave out --columns, or write CSV"))
            }
            _ => self.write_table(&trace.job_table(columns)?, out).map(|()| Notes::default()),
        }
    }

    /// Writes any table.
    pub fn write_table(&self, table: &Table, out: Sink) -> Result<()> {
        match self.writer {
            Some(Writer::Tables(write)) => write(table, out),
            _ => Err(Error::usage(format!("a table cannot be written as {}", self.name)).hint("write CSV")),
        }
    }
}

/// Reads a trace in the format named, else in the one that its content shows.
pub fn read(source: Source, format: Option<&str>, options: &ParseOptions) -> Result<Trace> {
    let name = source.name().to_owned();
    let reader = match format {
        Some(format) => Format::named(format, "input format", Format::can_read)?.reader.as_ref(),
        None => FORMATS.iter().flat_map(|format| &format.reader).find(|it| (it.recognizes)(source.head())),
    };
    let trace = match reader {
        _ if source.head().trim_ascii().is_empty() => {
            Err(Error::input("the file is empty").hint("check the command that wrote it"))
        }
        Some(reader) => (reader.read)(source, options),
        None if source.head().contains(&0) => Err(Error::input("this is a binary file, not a job log")
            .hint("`jobtrace list formats` shows what can be read; unpack a zip or tar archive first")),
        None => Err(Error::input("the format of this file is not recognized")
            .hint("name it with --from FORMAT; `jobtrace list formats` shows them")),
    };
    trace.map_err(|error| error.in_file(name))
}
