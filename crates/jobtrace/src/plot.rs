//! Figures of traces.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use jobtrace_formats::Destination;
use jobtrace_model::{Notes, Origin, PowerLog, Result, Trace};
pub use jobtrace_plot::{Figure, Named, Picture, PlotKind, PlotOptions};

use crate::{Context, ReadOptions};

/// One figure of recorded or simulated traces, with notes on what it assumes and leaves out.
pub fn plot(traces: &[Named], kind: &str, options: &PlotOptions) -> Result<(Figure, Notes)> {
    let mut notes = Notes::default();
    Ok((PlotKind::named(kind)?.draw(traces, options, &mut notes)?, notes))
}

/// Reads each file as a trace of its own, named after it; or with `merge`, all as one. Batsim's
/// files of power go with the file before them, if that is in the same folder.
pub fn read_each(
    paths: &[PathBuf],
    merge: bool,
    options: &ReadOptions,
    context: &Context,
) -> Result<Vec<Named>> {
    // Each trace with the range of files that it was read from.
    let mut traces: Vec<(Range<usize>, Trace)> = Vec::new();
    for files in paths.chunks(if merge { paths.len().max(1) } else { 1 }) {
        let (first, trace) =
            (traces.last().map_or(0, |(files, _)| files.end), crate::read(files, options, context)?);
        let only_power = trace.is_empty() && *trace.power != PowerLog::default();
        match traces
            .last_mut()
            .filter(|(before, _)| only_power && paths[before.start].parent() == files[0].parent())
        {
            Some((before, trace)) => {
                before.end += 1;
                *trace = crate::read(&paths[before.clone()], options, context)?;
            }
            None => traces.push((first..first + files.len(), trace)),
        }
    }
    let names = names_of(&traces.iter().map(|(files, _)| paths[files.start].clone()).collect::<Vec<_>>());
    let named = |(at, ((files, trace), name)): (usize, ((Range<usize>, Trace), String))| {
        let name = match &trace.origin {
            // A file may be named after its owner.
            _ if options.shape.anonymize => format!("log {}", at + 1),
            Origin::Replayed { policy, .. } if !name.contains(policy) => format!("{name} ({policy})"),
            _ if merge && files.len() > 1 => format!("{name} and {} more", files.len() - 1),
            _ => name,
        };
        Named { name, trace }
    };
    Ok(traces.into_iter().zip(names).enumerate().map(named).collect())
}

/// The shortest of these that tells the files apart: bare names, folders, or whole paths.
pub(crate) fn names_of(paths: &[PathBuf]) -> Vec<String> {
    let last = |path: Option<&Path>| {
        path.and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
    };
    let bare = |path: &PathBuf| {
        let packed =
            path.extension().is_some_and(|it| ["gz", "zst", "bz2", "xz"].iter().any(|known| it == *known));
        let unpacked = if packed { path.with_extension("") } else { path.clone() };
        if path == Path::new("-") {
            "standard input".to_owned()
        } else {
            last(Some(&unpacked.with_extension("")))
        }
    };
    let choices: [Vec<String>; 2] =
        [paths.iter().map(bare).collect(), paths.iter().map(|it| last(it.parent())).collect()];
    let distinct = |names: &Vec<String>| {
        (0..names.len()).all(|at| !names[at].is_empty() && !names[..at].contains(&names[at]))
    };
    choices
        .into_iter()
        .find(distinct)
        .unwrap_or_else(|| paths.iter().map(|it| it.display().to_string()).collect())
}

/// A picture file whose name and kind have been checked, so that no work is spent on a bad one.
pub struct PictureOutput {
    destination: Destination,
    picture: Picture,
}

impl PictureOutput {
    /// The file at `path`, or standard output for `-`. It may not be one of the `inputs`.
    pub fn new(path: &Path, picture: Option<Picture>, inputs: &[PathBuf]) -> Result<Self> {
        let picture = picture.map_or_else(|| Picture::of_path(path), Ok)?;
        Ok(Self { destination: Destination::new(path, inputs)?, picture })
    }

    /// Writes a figure.
    pub fn write(&self, figure: &Figure) -> Result<()> {
        let bytes = figure.render(self.picture)?;
        self.destination.write(|out| Ok(out.write_all(&bytes)?))
    }
}
