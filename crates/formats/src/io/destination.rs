//! An output that appears whole or not at all, compressed if its name says so.

use std::{
    fs::{self, File},
    io::{
        self,
        ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull},
        Write,
    },
    ops::Range,
    path::{Path, PathBuf},
};

use jobtrace_model::{Error, ErrorKind, Result};

use super::{draft::Draft, pipeline};
use crate::format::Sink;

const COMPRESSIONS: [&str; 4] = ["gz", "zst", "bz2", "xz"];

/// Where a result will go: a file, or standard output for `-`.
#[derive(Clone, Debug)]
pub struct Destination(PathBuf);

impl Destination {
    /// Checks, before any work is done, that `path` is in a folder and is none of the `inputs`.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let real = fs::canonicalize(path).ok();
        let refuse = |problem: &str, hint| Err(Error::input(problem).in_file(path.display()).hint(hint));
        if is_stream(path) {
            Ok(Self(path.to_owned()))
        } else if real.is_some()
            && crate::files_read(inputs).iter().any(|input| fs::canonicalize(input).ok() == real)
        {
            refuse("the output would replace an input", "give it another name")
        } else if path.is_dir() {
            refuse("this is a folder", "name a file in it")
        } else if !folder_of(path).is_dir() {
            refuse("there is no such folder to write in", "create it first")
        } else {
            Ok(Self(path.to_owned()))
        }
    }

    /// Whether this is standard output.
    pub fn is_stdout(&self) -> bool {
        self.0 == Path::new("-")
    }

    /// Lets `write` fill it. If that fails, any file already there is left as it was.
    pub fn write<T>(&self, write: impl FnOnce(Sink) -> Result<T>) -> Result<T> {
        if self.is_stdout() {
            let mut out = io::stdout();
            return write(&mut out).and_then(|value| Ok(out.flush().map(|()| value)?));
        }
        self.write_file(write).map_err(|error| match error.kind() {
            ErrorKind::Io(StorageFull | QuotaExceeded) => error
                .in_file(self.0.display())
                .hint("make room, or write elsewhere; .gz or .zst compresses it"),
            ErrorKind::Io(PermissionDenied | ReadOnlyFilesystem) => {
                error.in_file(self.0.display()).hint("name a folder in which you may write")
            }
            ErrorKind::Io(_) => error.in_file(self.0.display()),
            _ => error,
        })
    }

    fn write_file<T>(&self, write: impl FnOnce(Sink) -> Result<T>) -> Result<T> {
        if is_stream(&self.0) {
            return write(&mut File::options().write(true).open(&self.0)?);
        }
        // Writing through a link keeps the link.
        let target = fs::canonicalize(&self.0).unwrap_or_else(|_| self.0.clone());
        let mut draft = Draft::new(folder_of(&target))?;
        if let Ok(old) = fs::metadata(&target) {
            draft.file().set_permissions(old.permissions())?;
        }
        let value = compress(&extension(&self.0), draft.file(), write)?;
        draft.replace(&target)?;
        Ok(value)
    }
}

fn compress<T>(extension: &str, file: &mut File, write: impl FnOnce(Sink) -> Result<T>) -> Result<T> {
    macro_rules! through {
        ($encoder:expr) => {{
            let mut encoder = $encoder;
            let value = write(&mut encoder)?;
            encoder.finish()?;
            Ok(value)
        }};
    }
    match extension {
        "gz" => through!(flate2::write::GzEncoder::new(file, flate2::Compression::default())),
        "zst" => through!(zstd::Encoder::new(file, 0)?),
        "bz2" => through!(bzip2::write::BzEncoder::new(file, bzip2::Compression::default())),
        "xz" => through!(liblzma::write::XzEncoder::new(file, 3)),
        _ => write(file),
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The extension before that of any compression, in lower case.
pub(crate) fn format_extension(path: &Path) -> String {
    let last = extension(path);
    if COMPRESSIONS.contains(&last.as_str()) { extension(&path.with_extension("")) } else { last }
}

/// Whether `path` is standard output, a pipe or a device, which is written to and not replaced.
pub(crate) fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || fs::metadata(path).is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// Writes `rows` rows in order, letting `format` turn ranges of them into bytes on all threads.
pub(crate) fn write_rows(
    out: Sink,
    rows: usize,
    format: impl Fn(&mut Vec<u8>, Range<usize>) + Sync,
) -> Result<()> {
    const CHUNK: usize = 4096;
    let mut starts = (0..rows).step_by(CHUNK);
    pipeline::run(
        || (0, Vec::new()),
        |(from, _)| Ok(starts.next().map(|start| *from = start).is_some()),
        |(from, bytes)| {
            bytes.clear();
            format(bytes, *from..rows.min(*from + CHUNK));
            Ok(())
        },
        |(_, bytes)| Ok(out.write_all(bytes)?),
    )
}
