//! `sweep.json`: what the runs in a folder are runs of.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use jobtrace_model::{Error, Result};
use jobtrace_study::sweep::{Case, METRICS, Workloads};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Experiment;

const NAME: &str = "sweep.json";
const VERSION: u64 = 1;
const RELEASE: &str = env!("CARGO_PKG_VERSION");
const ELSEWHERE: &str = "undo the change, or write to another folder";

/// A file that runs depend on.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Input {
    /// From the experiment's folder.
    pub file: PathBuf,
    pub bytes: u64,
    pub sha256: String,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Manifest {
    version: u64,
    /// The release that does the runs.
    jobtrace: String,
    /// A hash of the release, the experiment and the inputs. Every line of the journal is signed with it.
    pub id: String,
    experiment: Value,
    pub inputs: Vec<Input>,
    /// The names of the figures in each line of the journal.
    pub figures: Vec<String>,
    /// What the resampler of each case says of its log, for wide intervals.
    pub pieces: Vec<Option<[f64; 2]>>,
}

pub(super) fn hex(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Input {
    /// Hashes the inputs of an experiment.
    pub fn all(experiment: &Experiment) -> Result<Vec<Self>> {
        let hashed = |path: &PathBuf| -> io::Result<Self> {
            let (mut file, mut hash, mut bytes) = (File::open(path)?, Sha256::new(), 0);
            let mut buffer = vec![0; 1 << 16];
            while let read @ 1.. = file.read(&mut buffer)? {
                hash.update(&buffer[..read]);
                bytes += read as u64;
            }
            let file = path.strip_prefix(&experiment.place.folder).unwrap_or(path).to_owned();
            Ok(Self { file, bytes, sha256: hex(hash) })
        };
        let blame = |path: &PathBuf, error| {
            Error::from(error).in_file(path.display()).hint("paths count from the experiment file's folder")
        };
        experiment.inputs()?.iter().map(|path| hashed(path).map_err(|error| blame(path, error))).collect()
    }
}

impl Manifest {
    pub fn new(experiment: &Experiment, inputs: Vec<Input>, cases: &[Case]) -> Self {
        let hashes: Vec<&str> = inputs.iter().map(|input| &input.sha256[..]).collect();
        let (identity, figures) =
            (experiment.identity(), METRICS.iter().map(|it| it.name.to_owned()).collect());
        let id = hex(Sha256::new_with_prefix(json!([RELEASE, identity, hashes, figures]).to_string()));
        let pieces = |case: &Case| match &case.workloads {
            Workloads::Resampled(resampler) => resampler.pieces(),
            _ => None,
        };
        let pieces = cases.iter().map(pieces).collect();
        Self {
            version: VERSION,
            jobtrace: RELEASE.to_owned(),
            id,
            experiment: identity,
            inputs,
            figures,
            pieces,
        }
    }

    /// The manifest of a folder, if it has one.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(NAME);
        let read = || {
            let text = match fs::read(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                text => text?,
            };
            let damaged =
                |error| Error::input(format!("it is damaged: {error}")).hint("write to another folder");
            let value: Value = serde_json::from_slice(&text).map_err(damaged)?;
            if let Some(version) = value["version"].as_u64().filter(|version| *version > VERSION) {
                let problem = format!("this sweep has version {version}, and jobtrace knows {VERSION}");
                return Err(Error::input(problem).hint("upgrade jobtrace"));
            }
            serde_json::from_value(value).map_err(damaged)
        };
        read().map_err(|error: Error| error.in_file(path.display()))
    }

    /// Makes this the manifest of `folder`, unless another shard was quicker, and gives the one that is.
    pub fn claim(&self, folder: &Path) -> Result<Self> {
        let write = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            let mut file =
                tempfile::Builder::new().prefix(".jobtrace-").make_in(folder, |it| File::create_new(it))?;
            file.write_all((serde_json::to_string_pretty(self)? + "\n").as_bytes())?;
            file.as_file().sync_all()?;
            match file.persist_noclobber(folder.join(NAME)) {
                Err(error) if error.error.kind() != io::ErrorKind::AlreadyExists => Err(error.error),
                _ => Ok(()),
            }
        };
        write().map_err(|error| Error::from(error).in_file(folder.display()))?;
        Self::read(folder)?.ok_or_else(|| Error::input("it was emptied just now").in_file(folder.display()))
    }

    /// Checks that these are the runs of `experiment` on `inputs`.
    pub fn check(&self, experiment: &Experiment, inputs: &[Input]) -> Result<()> {
        // Floats compare as they come back from a file.
        let now: Value = serde_json::from_str(&experiment.identity().to_string()).unwrap_or_default();
        let changed =
            now.as_object().into_iter().flatten().filter(|(key, value)| self.experiment[key] != **value);
        let changed: Vec<&str> = changed.map(|(key, _)| &key[..]).collect();
        if !changed.is_empty() || self.pieces.len() != experiment.design.cases.len() {
            let what = changed.join(", ").replace("reading", "files or options of traces and platforms");
            return Err(Error::input(format!(
                "its runs are of another experiment, which differs in: {what}"
            ))
            .hint(format!("{ELSEWHERE}; {NAME} there has what was run")));
        }
        self.check_inputs(inputs)
    }

    pub fn check_inputs(&self, inputs: &[Input]) -> Result<()> {
        let problem = match self.inputs.iter().zip(inputs).find(|(then, now)| then.sha256 != now.sha256) {
            _ if inputs.len() != self.inputs.len() => {
                format!("the inputs were {} files, and are now {}", self.inputs.len(), inputs.len())
            }
            Some((then, _)) => format!("{} has changed since the sweep began", then.file.display()),
            None => return Ok(()),
        };
        Err(Error::input(problem).hint(ELSEWHERE))
    }

    /// Checks that this program may add runs: another release might schedule otherwise.
    pub fn check_release(&self) -> Result<()> {
        if self.jobtrace == RELEASE && self.figures.iter().eq(METRICS.iter().map(|it| it.name)) {
            return Ok(());
        }
        Err(Error::input(format!("the sweep was begun by jobtrace {}, and this is {RELEASE}", self.jobtrace))
            .hint("finish it with that release, or write to another folder"))
    }
}
