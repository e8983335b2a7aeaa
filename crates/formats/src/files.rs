//! Files and folders as one trace.

use std::path::{Path, PathBuf};

use jobtrace_model::{Error, Progress, Result, Trace};

use crate::{Format, ParseOptions, Source, helios, merge::merge};

/// Reads files as one trace, each in the format named or else in the one that its content shows. A
/// folder stands for the files in it, and `-` for standard input.
pub fn read_files(
    paths: &[PathBuf],
    format: Option<&str>,
    options: &ParseOptions,
    progress: &Progress,
) -> Result<Trace> {
    let files = list_files(paths)?;
    // Dumps overlap, and only these show it.
    let options = &options.also_wanting(if files.len() > 1 { &["job_id", "cluster", "user"] } else { &[] });
    let mut families: Vec<(&Format, Vec<(String, Trace)>)> = Vec::new();
    for path in &files {
        let source = Source::open(path, progress)?;
        let (name, format) = (source.name().to_owned(), Format::of(&source, format, options)?);
        let mut trace = format.read_rows(source, options)?;
        helios::add_folder(&mut trace, path, options)?;
        match families.iter_mut().find(|(known, _)| known.gathers_with(format)) {
            Some((_, traces)) => traces.push((name, trace)),
            None => families.push((format, vec![(name, trace)])),
        }
    }
    let mut traces = Vec::new();
    for (format, parts) in families {
        traces.push((parts[0].0.clone(), format.gather(parts, options)?));
    }
    merge(traces)
}

/// Every file that reading `paths` opens.
pub fn files_read(paths: &[PathBuf]) -> Vec<PathBuf> {
    let files = list_files(paths).unwrap_or_else(|_| paths.to_vec());
    files.iter().cloned().chain(files.iter().filter_map(|path| helios::capacity_beside(path))).collect()
}

fn list_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        match path.is_dir() {
            true => files.extend(list_folder(path).map_err(|error| error.in_file(path.display()))?),
            false => files.push(path.clone()),
        }
    }
    if files.is_empty() { Err(Error::usage("no file is given")) } else { Ok(files) }
}

fn list_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    if let Some(log) = helios::log_in(folder) {
        return Ok(vec![log]);
    }
    let mut entries = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    entries.sort();
    let clusters: Vec<PathBuf> = entries.iter().filter_map(|entry| helios::log_in(entry)).collect();
    entries.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        path.is_file() && !name.starts_with('.') && !name.ends_with(".header")
    });
    match (clusters.is_empty(), entries.is_empty()) {
        (false, _) => Ok(clusters),
        (true, false) => Ok(entries),
        (true, true) => {
            Err(Error::input("this folder holds no files").hint("name the folder that the logs are in"))
        }
    }
}
