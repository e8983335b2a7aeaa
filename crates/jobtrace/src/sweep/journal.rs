//! The finished runs of a sweep, a line each.
//!
//! Every process appends to a new file of its own, so shards need no locks, and a line that a kill or
//! a full disk cut short is never written after. A line is its signature, the run's number, its
//! figures and a JSON list of its error and notes, between tabs.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use jobtrace_model::{Error, Result};
use jobtrace_study::sweep::{Outcome, Shard};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::manifest::{Manifest, hex};

const FOLDER: &str = "journal";

/// Shows that a line is whole, and of the sweep with this `id`.
fn signature(id: &str, body: &str) -> String {
    hex(Sha256::new_with_prefix(id).chain_update(body))[..12].to_owned()
}

pub(super) fn to_line(outcome: &Outcome, manifest: &Manifest) -> String {
    let cell = |figure: &f64| if figure.is_nan() { String::new() } else { figure.to_string() };
    let figures: Vec<String> = outcome.figures.iter().flatten().map(cell).collect();
    let words = json!([outcome.figures.as_ref().err(), outcome.notes]);
    let body = format!("{}\t{}\t{words}", outcome.run, figures.join(","));
    format!("{}\t{body}\n", signature(&manifest.id, &body))
}

/// `None` if the line is damaged, or of another sweep.
pub(super) fn from_line(line: &str, manifest: &Manifest) -> Option<Outcome> {
    let (signed, body) = line.trim_end().split_once('\t')?;
    let mut fields = (signed == signature(&manifest.id, body)).then(|| body.splitn(3, '\t'))?;
    let (run, figures) = (fields.next()?.parse().ok()?, fields.next()?);
    let (error, notes): (Option<String>, _) = serde_json::from_str(fields.next()?).ok()?;
    let figures: Vec<f64> = figures.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
    let is_whole = error.is_some() || figures.len() == manifest.figures.len();
    is_whole.then(|| Outcome { run, figures: error.map_or(Ok(figures), Err), notes })
}

/// Calls `found` with each run in the journal of `folder`, and counts the lines that are damaged.
/// With a `shard`, the files of its fellows are passed over, since they hold none of its runs.
pub(super) fn read(
    folder: &Path,
    manifest: &Manifest,
    shard: Option<Shard>,
    mut found: impl FnMut(Outcome) -> Result<()>,
) -> Result<usize> {
    let folder = folder.join(FOLDER);
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match listed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(|error| Error::from(error).in_file(folder.display()))?,
    };
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_fellows =
            |it: Shard| name.contains(&format!("-of-{}-", it.count)) && !name.starts_with(&prefix(shard));
        name.ends_with(".log") && !shard.is_some_and(is_fellows)
    });
    paths.sort();
    let (mut damaged, mut line) = (0, Vec::new());
    for path in paths {
        let blame = |error| Error::from(error).in_file(path.display());
        let mut file = BufReader::new(File::open(&path).map_err(blame)?);
        while file.read_until(b'\n', &mut line).map_err(blame)? > 0 {
            match str::from_utf8(&line).ok().and_then(|line| from_line(line, manifest)) {
                Some(outcome) => found(outcome)?,
                None => damaged += usize::from(line.ends_with(b"\n")),
            }
            line.clear();
        }
    }
    Ok(damaged)
}

fn prefix(shard: Option<Shard>) -> String {
    shard.map_or("all-".to_owned(), |Shard { index, count }| format!("{index}-of-{count}-"))
}

/// This process's file, which is made when the first line comes.
pub(super) struct Writer {
    folder: PathBuf,
    shard: Option<Shard>,
    file: Mutex<Option<File>>,
}

impl Writer {
    pub fn new(folder: &Path, shard: Option<Shard>) -> Self {
        Self { folder: folder.join(FOLDER), shard, file: Mutex::new(None) }
    }

    pub fn append(&self, lines: &str) -> Result<()> {
        let mut kept = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        // A file that fails is not put back.
        let file = kept.take().map_or_else(|| self.create(), Ok);
        let written = file.and_then(|mut file| file.write_all(lines.as_bytes()).map(|()| file));
        *kept = Some(written.map_err(|error| self.blame(error))?);
        Ok(())
    }

    /// Waits until the lines are on the disk. A network file system may tell only now that it is full.
    pub fn sync(&self) -> Result<()> {
        let kept = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        kept.as_ref().map_or(Ok(()), File::sync_all).map_err(|error| self.blame(error))
    }

    fn create(&self) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let prefix = prefix(self.shard);
        let made = tempfile::Builder::new()
            .prefix(&prefix)
            .suffix(".log")
            .make_in(&self.folder, |it| File::create_new(it));
        Ok(made?.keep()?.0)
    }

    fn blame(&self, error: io::Error) -> Error {
        Error::from(error).in_file(self.folder.display()).hint(super::RUN_AGAIN)
    }
}
