//! The experiment file.

use std::{
    io::Read,
    path::{Path, PathBuf},
    time::SystemTime,
};

use jobtrace_formats::Source;
use jobtrace_model::{Error, Progress, Result};
use jobtrace_study::sweep::{Case, Design, Metric, Seeds};
use jobtrace_workload::Resampling;
use serde_json::{Value as Json, json};

use super::{
    document::{self, Entry, Value, take, twice},
    policies,
    settings::{Place, Settings},
    traces::{self, Planned},
};
use crate::{Context, ReadOptions};

const VERSION: &str = "1";
const LARGEST: u64 = 1 << 20;
const KEYS: [&str; 9] =
    ["version", "traces", "platforms", "policies", "loads", "resample", "seeds", "baseline", "metrics"];
const USUAL_METRICS: [&str; 5] =
    ["mean_wait", "p95_wait", "mean_turnaround", "mean_bounded_slowdown", "utilization"];
/// The seeds of an experiment that resamples and names none.
const USUAL_SEEDS: usize = 20;

/// What to replay, and what to make of the results.
pub struct Experiment {
    /// Its runs.
    pub design: Design,
    /// How each seed's workload is made from a log.
    pub resample: Option<Resampling>,
    /// The policy that the others are set against, as a place in the design's.
    pub baseline: usize,
    /// What the summary covers.
    pub metrics: Vec<&'static Metric>,
    pub(super) path: PathBuf,
    pub(super) text: String,
    pub(super) place: Place,
    pub(super) seed: u64,
    cases: Vec<Planned>,
}

impl Experiment {
    /// Reads and checks an experiment file. A number of `seeds` counts from the context's seed.
    pub fn read(path: &Path, context: &Context) -> Result<Self> {
        let mut text = String::new();
        let read = Source::open(path, &Progress::default())?.take(LARGEST + 1).read_to_string(&mut text);
        if read.is_err() || text.len() as u64 > LARGEST {
            return Err(Error::input("this is not an experiment, which is a TOML file of at most 1 MiB")
                .in_file(path.display())
                .hint("logs are named in the experiment: traces = [\"log.swf\"]"));
        }
        let place = Place { folder: path.parent().unwrap_or(Path::new("")).to_owned(), mirror: None };
        Self::parse(text, path, place, context.seed)
    }

    pub(super) fn parse(text: String, path: &Path, place: Place, seed: u64) -> Result<Self> {
        let entries = document::parse(&text, path)?;
        Self::of(entries, text, path, place, seed).map_err(|error| error.in_file(path.display()))
    }

    fn of(mut flags: Vec<Entry>, text: String, path: &Path, place: Place, seed: u64) -> Result<Self> {
        let [version, traces, platforms, policies, loads, resample, seeds, baseline, metrics] =
            KEYS.map(|key| take(&mut flags, key));
        if let Some(entry) = version.filter(|entry| entry.text().ok() != Some(VERSION)) {
            let problem =
                format!("this experiment has version {}, and jobtrace knows {VERSION}", entry.text()?);
            return Err(entry.blame(Error::input(problem).hint("upgrade jobtrace")));
        }
        let (Some(traces), Some(policies)) = (traces, policies) else {
            // A mistyped key says more than a missing one.
            Settings::default().with(&flags).parse::<ReadOptions>(&place, &KEYS).map(drop).or_else(
                |error| {
                    if error.remedy().is_some_and(|hint| hint.starts_with("did you")) {
                        Err(error)
                    } else {
                        Ok(())
                    }
                },
            )?;
            return Err(Error::input("an experiment needs `traces` and `policies`").hint(
                "such as traces = [\"log.swf\"] and policies = [\"fcfs\", \"easy\"], above any [table]",
            ));
        };
        let cases = traces::plan(&traces, platforms.as_ref(), &flags, &KEYS, &place)?;
        let resample = match &resample {
            Some(entry) if !["none", "false"].contains(&entry.text()?) => {
                Some(entry.text()?.parse::<Resampling>().map_err(|error| entry.blame(error))?)
            }
            _ => None,
        };
        let usual = Seeds::Range { first: seed, count: if resample.is_some() { USUAL_SEEDS } else { 1 } };
        let design = Design {
            cases: cases.iter().map(|case| case.name.clone()).collect(),
            loads: loads.map_or(Ok(vec![None]), |entry| entry.each(load))?,
            seeds: seeds.map_or(Ok(usual), |entry| read_seeds(&entry, seed))?,
            policies: policies::read(&policies)?,
        };
        if design.runs() > Design::MOST_RUNS || design.cells() > Design::MOST_CELLS {
            let (runs, cells) = (Design::MOST_RUNS, Design::MOST_CELLS);
            return Err(Error::input(format!(
                "a sweep may have at most {runs} runs, and {cells} for each seed"
            ))
            .hint("split the experiment"));
        }
        let baseline = baseline.map_or(Ok(0), |entry| {
            let name = entry.text()?.trim();
            let found = design.policies.iter().position(|policy| policy.eq_ignore_ascii_case(name));
            found.ok_or_else(|| entry.blame(Error::unknown("baseline", name, &design.policies)))
        })?;
        let metrics =
            metrics.map_or(Ok(USUAL_METRICS.into()), |it| it.each(|name| Ok(Metric::named(name)?.name)))?;
        let metrics = metrics.into_iter().map(Metric::named).collect::<Result<_>>()?;
        Ok(Self { design, resample, baseline, metrics, path: path.to_owned(), text, place, seed, cases })
    }

    /// The files that its runs depend on, each once.
    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        let mut inputs = Vec::new();
        for case in &self.cases {
            for path in case.files()? {
                if !inputs.contains(&path) {
                    inputs.push(path);
                }
            }
        }
        Ok(inputs)
    }

    /// When each of them last changed.
    pub(super) fn stamps(&self) -> Result<Vec<Option<SystemTime>>> {
        Ok(self.inputs()?.iter().map(|path| path.metadata().and_then(|it| it.modified()).ok()).collect())
    }

    /// Whether names are to be kept out of its report.
    pub fn is_anonymous(&self) -> bool {
        self.cases.iter().any(Planned::is_anonymous)
    }

    /// All that decides its runs, but for what its files hold.
    pub(super) fn identity(&self) -> Json {
        let Design { cases, loads, seeds, policies } = &self.design;
        json!({
            "traces": cases,
            "reading": self.cases.iter().map(|case| &case.written).collect::<Vec<_>>(),
            "policies": policies,
            "loads": loads,
            "resample": self.resample.map(|method| method.to_string()),
            "seeds": seeds,
            "--seed": self.seed,
        })
    }

    /// Reads its traces.
    pub(super) fn load(&self, context: &Context) -> Result<Vec<Case>> {
        let context = Context { seed: self.seed, ..context.clone() };
        traces::load(&self.cases, &self.design.policies, self.resample, &context)
    }
}

fn load(text: &str) -> Result<Option<f64>> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    match number.trim().parse::<f64>() {
        Ok(load) if load.is_finite() && load > 0.0 => Ok(Some(load / whole)),
        _ if text.eq_ignore_ascii_case("own") => Ok(None),
        _ => Err(Error::input(format!("`{text}` is not a load"))
            .hint("0.9 is 90% of the machine, and \"own\" is the load that a trace has")),
    }
}

fn read_seeds(entry: &Entry, first: u64) -> Result<Seeds> {
    let wrong = || Error::input("expected a number of seeds, such as 20, or a list, such as [1, 2, 3]");
    if let Value::Text(text) = &entry.value {
        let count = text.parse().ok().filter(|count| *count > 0);
        return Ok(Seeds::Range { first, count: count.ok_or_else(|| entry.blame(wrong()))? });
    }
    let seed = |item: &Entry| {
        item.text()?
            .parse::<i64>()
            .ok()
            .and_then(|it| u64::try_from(it).ok())
            .ok_or_else(|| item.blame(wrong()))
    };
    let seeds = entry.items()?.iter().map(seed).collect::<Result<Vec<u64>>>()?;
    let mut seen = std::collections::HashSet::new();
    match seeds.iter().find(|seed| !seen.insert(**seed)) {
        Some(seed) => Err(entry.blame(twice(&seed.to_string()))),
        None => Ok(Seeds::List(seeds)),
    }
}
