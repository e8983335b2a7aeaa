//! Any files that describe a machine, read as one platform.

use std::{io::Read, path::PathBuf};

use jobtrace_model::{Clock, Duration, Error, Milli, Notes, Platform, Progress, Result, Time};
use rustc_hash::FxHashSet;

use super::{from_toml, hdeeprm, machines::List, simgrid, slurm, toml_file};
use crate::{ParseOptions, Sheet, Source, read_helios_capacity, read_site};

/// The largest file that is read. The `scontrol show nodes` of 100,000 nodes takes half of this.
const LARGEST: u64 = 256 << 20;

/// A platform as files describe it.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// The platform.
    pub platform: Platform,
    /// What its times mean, if it has any.
    pub clock: Option<Clock>,
    /// What was assumed or left out.
    pub notes: Notes,
    /// The files that those given include.
    pub included: Vec<PathBuf>,
}

pub(super) fn too_many_nodes() -> Error {
    Error::input(format!("a platform may have at most {} nodes", Platform::MOST_NODES))
        .hint("model a larger machine as one pool, with --cpus N")
}

/// Whether a file that begins with `head` says that it describes a machine.
pub(crate) fn recognizes(head: &[u8]) -> bool {
    toml_file::recognizes(head)
        || simgrid::recognizes(head)
        || slurm::recognizes(head)
        || List::of(head).is_some_and(|(_, has_header)| has_header)
        || Sheet::has_columns(head, &["date", "total"])
}

impl Machine {
    /// Reads files, each of which adds to those before it. `gpus_per_node` is for lists that count
    /// only nodes.
    pub fn read(paths: &[PathBuf], gpus_per_node: Option<Milli>, progress: &Progress) -> Result<Self> {
        let (mut all, mut cluster) = (Self::default(), None::<slurm::Cluster>);
        let mut typed = hdeeprm::Files::default();
        for path in paths {
            let source = Source::open(path, progress)?;
            let name = source.name().to_owned();
            let is_toml =
                path.extension().is_some_and(|it| it == "toml") || toml_file::recognizes(source.head());
            if hdeeprm::recognizes(source.head()) {
                typed.add(source, path)?;
                all.included.extend(hdeeprm::catalogs_beside(path));
            } else if !is_toml && !simgrid::recognizes(source.head()) && slurm::recognizes(source.head()) {
                cluster.get_or_insert_default().add(source, path)?;
            } else {
                let machine = Self::read_one(source, is_toml, gpus_per_node);
                machine.and_then(|machine| all.add(machine)).map_err(|error| error.in_file(name))?;
            }
        }
        if !typed.is_empty() {
            all.add(Self { platform: typed.finish()?, ..Self::default() })?;
        }
        if let Some(cluster) = cluster {
            let (included, mut notes) = (cluster.included().to_vec(), Notes::default());
            let platform = cluster.finish(&mut notes)?;
            let others = std::mem::replace(&mut all, Self { platform, clock: None, notes, included });
            all.add(others)?;
        }
        Ok(all)
    }

    fn read_one(source: Source, is_toml: bool, gpus_per_node: Option<Milli>) -> Result<Self> {
        let (head, mut machine) = (source.head(), Self::default());
        let holds = |word: &str| memchr::memmem::find(head, word.as_bytes()).is_some();
        if head.trim_ascii().is_empty() {
            return Err(Error::input("the file is empty").hint("check the command that wrote it"));
        } else if simgrid::recognizes(head) {
            machine.platform = simgrid::read(source, &mut machine.notes)?;
        } else if is_toml {
            return from_toml(&read_text(source)?);
        } else if holds("<site") {
            machine.platform = read_site(source, &mut machine.notes)?;
        } else if let Some((list, has_header)) = List::of(head) {
            machine.platform = list.read(source, has_header, gpus_per_node, &mut machine.notes)?;
        } else if Sheet::has_columns(head, &["date", "total"]) {
            machine.platform = read_helios_capacity(source, &ParseOptions::default())?;
            machine.clock = Some(Clock::Local);
        } else {
            return Err(Error::input("this file does not describe a machine in any form that jobtrace knows")
                .hint("write its nodes as TOML: `[[nodes]]`, then `count = 16`, `cpus = 96` and `gpus = 8` on lines of their own"));
        }
        Ok(machine)
    }

    fn add(&mut self, mut other: Self) -> Result<()> {
        match &self.clock {
            Some(clock) => other.set_clock(clock)?,
            None => self.clock = other.clock,
        }
        self.notes.extend(&other.notes);
        self.platform.tariff = other.platform.tariff.or(self.platform.tariff);
        self.platform.groups.extend(other.platform.groups);
        if let Some(slurm) = other.platform.slurm {
            std::sync::Arc::make_mut(self.platform.slurm.get_or_insert_default()).fill_from(&slurm);
            self.platform.settle_memory();
        }
        if self.platform.nodes() > Platform::MOST_NODES {
            return Err(too_many_nodes());
        }
        let mut seen = FxHashSet::default();
        match self.platform.groups.iter().flat_map(|group| &group.names).find(|name| !seen.insert(*name)) {
            Some(name) => {
                Err(Error::input(format!("two nodes are named {name}")).hint("give each node once"))
            }
            None => Ok(()),
        }
    }

    /// Puts the platform's times on `clock`, which is a trace's.
    pub fn set_clock(&mut self, clock: &Clock) -> Result<()> {
        let Some(own) = self.clock.take() else { return Ok(()) };
        let mismatch = |ours: &str, theirs: &str, hint: &str| {
            Err(Error::input(format!("the platform's times are {ours}, and the log's are {theirs}"))
                .hint(hint))
        };
        let origin = match (&own, clock, clock.origin()) {
            (Clock::Relative { .. }, Clock::Relative { .. }, _) => None,
            (Clock::Relative { .. }, ..) => {
                return mismatch("seconds", "dates", "write dates in the platform file");
            }
            (_, _, None) => {
                return mismatch("dates", "seconds", "pass --origin DATE, the date of the log's time 0");
            }
            (Clock::Utc { .. }, Clock::Local, _) => {
                return mismatch("in a zone", "in none", "pass --timezone ZONE");
            }
            (_, _, origin) => origin,
        };
        let convert = |time: Time| match own {
            Clock::Local => own.wall(time).and_then(|wall| clock.time_of(wall)).unwrap_or(time),
            _ => time - Duration(origin.unwrap_or_default().0),
        };
        self.platform.change_times(convert);
        self.clock = Some(clock.clone());
        Ok(())
    }
}

pub(super) fn read_text(source: Source) -> Result<String> {
    let (name, mut bytes) = (source.name().to_owned(), Vec::new());
    source.take(LARGEST + 1).read_to_end(&mut bytes).map_err(|error| Error::from(error).in_file(&name))?;
    if bytes.len() as u64 > LARGEST {
        return Err(
            Error::input("it is over 256 MiB, too large for a description of a cluster").in_file(name)
        );
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
