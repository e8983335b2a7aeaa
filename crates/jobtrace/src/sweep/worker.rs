//! Runs on a machine that shares no disk with the sweep's folder.

use std::{
    fs,
    path::{self, PathBuf},
    time::{Duration, Instant},
};

use jobtrace_model::{Error, Result};
use jobtrace_study::sweep::Runner;
use serde::{Deserialize, Serialize};

use super::{
    Experiment, journal,
    manifest::{Input, Manifest},
    settings::Place,
};
use crate::Context;

/// The first line of a parcel. The bytes of the manifest's inputs follow it.
#[derive(Deserialize, Serialize)]
struct Label {
    manifest: Manifest,
    experiment: String,
    folder: PathBuf,
    seed: u64,
}

pub(super) fn pack(experiment: &Experiment, manifest: &Manifest) -> Result<Vec<u8>> {
    manifest.check_release()?;
    let folder = path::absolute(experiment.place.folder.join("."))?;
    let label = Label {
        manifest: manifest.clone(),
        experiment: experiment.text.clone(),
        folder,
        seed: experiment.seed,
    };
    let mut parcel = serde_json::to_vec(&label).map_err(std::io::Error::from)?;
    parcel.push(b'\n');
    for input in &manifest.inputs {
        let path = label.folder.join(&input.file);
        parcel.extend(fs::read(&path).map_err(|error| Error::from(error).in_file(path.display()))?);
    }
    Ok(parcel)
}

/// Does the runs of a sweep that is kept elsewhere.
pub struct SweepWorker {
    runner: Runner,
    manifest: Manifest,
    runs: usize,
}

impl SweepWorker {
    /// Reads the traces in a [`Sweep::parcel`](super::Sweep::parcel), by way of a scratch folder.
    pub fn new(mut parcel: &[u8], context: &Context) -> Result<Self> {
        let damaged = || {
            Error::input("the sweep was sent by another release of jobtrace")
                .hint("install one release everywhere")
        };
        let line = parcel.iter().position(|byte| *byte == b'\n').and_then(|end| parcel.split_off(..=end));
        let Label { manifest, experiment, folder, seed } =
            line.and_then(|line| serde_json::from_slice(line).ok()).ok_or_else(damaged)?;
        manifest.check_release().map_err(|error| error.hint("install that release on every worker"))?;
        let scratch = tempfile::tempdir()?;
        let place = Place { folder, mirror: Some(scratch.path().to_owned()) };
        for input in &manifest.inputs {
            let path = place.resolve(&input.file);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, parcel.split_off(..input.bytes as usize).unwrap_or_default())?;
        }
        let experiment = Experiment::parse(experiment, "the experiment".as_ref(), place, seed)?;
        manifest.check_inputs(&Input::all(&experiment)?)?;
        let runner = Runner::new(experiment.design.clone(), experiment.load(context)?)?;
        Ok(Self { runner, manifest, runs: experiment.design.runs() })
    }

    /// Does these runs, one after another, and gives their lines for [`Sweep::record`](super::Sweep::record).
    /// After the first, none begins once `budget` is spent, so the lines may be fewer than the numbers.
    pub fn run(&self, numbers: &[usize], budget: Duration) -> Result<String> {
        if let Some(number) = numbers.iter().find(|number| **number >= self.runs) {
            return Err(Error::usage(format!("the sweep has no run {number}")));
        }
        let began = Instant::now();
        let in_time = numbers.iter().enumerate().take_while(|(at, _)| *at == 0 || began.elapsed() < budget);
        let outcomes = self.runner.run_here(in_time.map(|(_, number)| *number));
        Ok(outcomes.map(|outcome| journal::to_line(&outcome, &self.manifest)).collect())
    }
}
