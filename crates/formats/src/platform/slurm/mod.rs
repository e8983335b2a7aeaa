//! A Slurm cluster from its `slurm.conf` and from what `scontrol`, `sinfo`, `sacctmgr` and `sshare` print.
//!
//! Each of these tells a part, so they are gathered in any order and put together at the end.

mod accounts;
mod conf;
mod listing;
mod nodes;
mod sinfo;
pub(super) mod stored;
#[cfg(test)]
mod tests;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jobtrace_model::{
    Error, Notes, Platform, Result,
    slurm::{Association, Partition, Slurm},
};

use super::files::read_text;
use crate::Source;
use listing::Listing;

/// Whether a file that begins with `head` is one that [`Cluster::add`] reads.
pub fn recognizes(head: &[u8]) -> bool {
    let text = with_newlines(&String::from_utf8_lossy(head));
    Listing::find(&text).is_some() || conf::recognizes(&text)
}

/// Text whose lines end in a line feed, however they were saved.
fn with_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Where something was stated.
#[derive(Clone, Debug)]
struct Place {
    file: Arc<str>,
    line: u64,
}

impl Place {
    fn blame(&self, error: Error) -> Error {
        if error.line().is_some() { error } else { error.in_file(&self.file).at_line(self.line) }
    }
}

/// What the files read so far say about a cluster. A later file overrides an earlier one.
#[derive(Debug, Default)]
pub struct Cluster {
    slurm: Slurm,
    nodes: nodes::Nodes,
    /// Each with the cluster that it belongs to, since one database serves many.
    associations: Vec<(Option<String>, Association)>,
    included: Vec<PathBuf>,
    notes: Notes,
}

impl Cluster {
    /// Reads one more file. `path` is where it lies, which is where its includes are looked for.
    pub fn add(&mut self, source: Source, path: &Path) -> Result<()> {
        let file: Arc<str> = source.name().into();
        let text = with_newlines(&read_text(source)?);
        let read = match Listing::find(&text) {
            Some(listing) => listing.read(self, &file),
            None => conf::read(self, &text, &file, path),
        };
        read.map_err(|error| error.in_file(&file))
    }

    /// The files that `Include` lines have named so far.
    pub fn included(&self) -> &[PathBuf] {
        &self.included
    }

    /// The platform. It has no nodes if the files named none.
    pub fn finish(mut self, notes: &mut Notes) -> Result<Platform> {
        notes.extend(&self.notes);
        self.slurm.associations = accounts::of_one_cluster(self.associations, &self.slurm)?;
        let groups = self.nodes.into_groups(&mut self.slurm, notes)?;
        let mut platform = Platform { groups, slurm: Some(Arc::new(self.slurm)), ..Platform::default() };
        platform.settle_memory();
        Ok(platform)
    }

    /// The place of the partition of this name, which is added if it is new.
    fn partition(&mut self, name: &str) -> usize {
        let partitions = &mut self.slurm.partitions;
        partitions.iter().position(|partition| partition.name == name).unwrap_or_else(|| {
            partitions.push(Partition { name: name.to_owned(), ..Partition::default() });
            partitions.len() - 1
        })
    }
}
