//! The traces of an experiment, each on each of its platforms.

use std::path::{Path, PathBuf};

use jobtrace_analysis::Summary;
use jobtrace_formats::{files_read, read_files};
use jobtrace_model::{Clock, Error, Result, job};
use jobtrace_sim::Policy;
use jobtrace_study::sweep::{Case, CaseName, Workloads};
use jobtrace_workload::{Model, Resampler, Resampling, Wanted};
use serde_json::{Value as Json, json};

use super::{
    document::{Entry, Value, take},
    settings::{Place, Settings, unknown_key},
};
use crate::{Context, GenerateOptions, PlatformOptions, ReadOptions, SummaryOptions, plot::names_of};

/// The keys that go with a log, or with a model.
#[derive(clap::Args)]
struct Keys<T: clap::Args> {
    #[command(flatten)]
    source: T,
    #[command(flatten)]
    statistics: SummaryOptions,
}

#[derive(clap::Args)]
struct PlatformKeys {
    #[command(flatten)]
    platform: PlatformOptions,
}

enum Source {
    Files(Vec<PathBuf>, Box<ReadOptions>),
    Model(&'static Model, Box<GenerateOptions>),
}

/// A trace on a platform, before it is read.
pub(super) struct Planned {
    pub name: CaseName,
    /// All that decides its workloads, as the experiment has it.
    pub written: Json,
    source: Source,
    statistics: SummaryOptions,
}

/// An item of `traces` or `platforms`.
#[derive(Default)]
struct Item {
    name: String,
    files: Vec<PathBuf>,
    keys: Vec<Entry>,
}

/// The items of a list, where `unnamed` names one that has no files.
fn items(entry: &Entry, unnamed: impl Fn(&[Entry]) -> String) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for item in entry.items()? {
        let (mut keys, mut files) = (Vec::new(), Some(item.clone()));
        if let Value::Table(entries) = &item.value {
            keys.clone_from(entries);
            files = take(&mut keys, "file").or_else(|| take(&mut keys, "files"));
        }
        let files =
            files.map(|files| files.each(|path| Ok(PathBuf::from(path)))).transpose()?.unwrap_or_default();
        let name = match take(&mut keys, "name") {
            Some(name) => name.text()?.to_owned(),
            None if files.is_empty() => unnamed(&keys),
            None => String::new(),
        };
        items.push(Item { name, files, keys });
    }
    let mut nameless: Vec<&mut Item> =
        items.iter_mut().filter(|it| it.name.is_empty() && !it.files.is_empty()).collect();
    let names = names_of(&nameless.iter().map(|item| item.files[0].clone()).collect::<Vec<_>>());
    nameless.iter_mut().zip(names).for_each(|(item, name)| item.name = name);
    match (1..items.len()).find(|at| items[..*at].iter().any(|other| other.name == items[*at].name)) {
        Some(at) => Err(entry.items()?[at].blame(
            Error::input(format!("two are called `{}`", items[at].name))
                .hint("name them, as in { name = \"first\", file = \"...\" }"),
        )),
        None => Ok(items),
    }
}

/// Every trace on every platform. `common` are the flags at the top of the file, beside `own_keys`.
pub(super) fn plan(
    traces: &Entry,
    platforms: Option<&Entry>,
    common: &[Entry],
    own_keys: &[&str],
    place: &Place,
) -> Result<Vec<Planned>> {
    let spell = |keys: &[Entry]| {
        keys.iter()
            .map(|it| format!("{}={}", it.key, it.text().unwrap_or("...")))
            .collect::<Vec<_>>()
            .join(",")
    };
    let mut machines = platforms.map_or(Ok(vec![Item::default()]), |entry| items(entry, spell))?;
    for Item { files, keys, .. } in &mut machines {
        let line = platforms.map_or(0, |entry| entry.line);
        let entry = |value| Entry { key: "platform".to_owned(), line, value };
        let paths: Vec<Entry> =
            files.iter().map(|path| entry(Value::Text(path.display().to_string()))).collect();
        keys.extend((!paths.is_empty()).then(|| entry(Value::List(paths))));
        Settings::default().with(keys).parse::<PlatformKeys>(place, &["name", "file"])?;
    }
    let model_name = |keys: &[Entry]| {
        keys.iter().find(|it| it.key == "model").and_then(|it| it.text().ok()).unwrap_or_default().to_owned()
    };
    let mut cases = Vec::new();
    for (Item { name, files, mut keys }, entry) in items(traces, model_name)?.into_iter().zip(traces.items()?)
    {
        let model = take(&mut keys, "model");
        let model = model.map(|it| Model::named(it.text()?).map_err(|error| it.blame(error))).transpose()?;
        if let Some(key) = common.iter().chain(&keys).find(|it| ["load", "resample"].contains(&&it.key[..])) {
            let hint = "set `loads` and `resample` once, at the top of the file";
            return Err(unknown_key(key, Vec::new()).hint(hint));
        }
        for machine in &machines {
            let settings = Settings::default().with(common).with(&keys).with(&machine.keys);
            let known = [own_keys, &["name", "file", "model"]].concat();
            let (source, statistics) = match model {
                Some(model) => {
                    let Keys { source, statistics } = settings.parse(place, &known)?;
                    (Source::Model(model, Box::new(source)), statistics)
                }
                None => {
                    let Keys { source, statistics } = settings.parse(place, &known)?;
                    let paths = files.iter().map(|path| place.resolve(path)).collect();
                    (Source::Files(paths, Box::new(source)), statistics)
                }
            };
            if model.is_some() != files.is_empty() {
                return Err(entry.blame(Error::input("a trace needs either a `file` or a `model`")));
            }
            cases.push(Planned {
                name: CaseName { trace: name.clone(), platform: platforms.map(|_| machine.name.clone()) },
                written: json!({"files": files, "model": model.map(|it| it.name), "keys": settings.written()?}),
                source,
                statistics,
            });
        }
    }
    Ok(cases)
}

impl Planned {
    /// Every file that reading it opens.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let (mut files, platform) = match &self.source {
            Source::Files(paths, read) => ([files_read(paths), read.other_inputs()].concat(), &read.platform),
            Source::Model(_, options) => (options.platform.files().collect(), &options.platform),
        };
        if files
            .iter()
            .any(|path| path == Path::new("-") || path.exists() && !path.is_file() && !path.is_dir())
        {
            return Err(Error::input("a sweep cannot read from a pipe").hint("save the log to a file"));
        }
        if !platform.platform.is_empty() {
            let progress = Default::default();
            let machine = jobtrace_formats::platform::Machine::read(
                &platform.platform,
                platform.gpus_per_node,
                &progress,
            );
            files.extend(machine?.included);
        }
        Ok(files)
    }

    /// Whether names are to be kept out of results.
    pub fn is_anonymous(&self) -> bool {
        matches!(&self.source, Source::Files(_, read) if read.shape.anonymize)
    }
}

/// Reads each trace once, and sets it on each of its platforms.
pub(super) fn load(
    cases: &[Planned],
    policies: &[String],
    resample: Option<Resampling>,
    context: &Context,
) -> Result<Vec<Case>> {
    let mut columns: Vec<String> = Summary::COLUMNS.iter().map(|name| (*name).to_owned()).collect();
    columns.extend(resample.map(|_| job::DEPENDS_ON.name.to_owned()));
    for policy in policies {
        columns.extend(policy.parse::<Policy>()?.columns());
        columns.sort_unstable();
        columns.dedup();
    }
    let (mut loaded, mut log) = (Vec::new(), None);
    for (at, case) in cases.iter().enumerate() {
        let named = |error: Error| error.in_file(format_args!("trace `{}`", case.name.trace));
        let workloads = match &case.source {
            Source::Files(paths, read) => {
                let read = read.wanting(
                    columns
                        .iter()
                        .map(String::as_str)
                        .chain(jobtrace_analysis::energy::COLUMNS.iter().copied()),
                );
                let parsed = match log.take().filter(|_| cases[at - 1].name.trace == case.name.trace) {
                    Some(parsed) => parsed,
                    None => read_files(paths, read.from.as_deref(), &read.parsing()?, &context.progress)?,
                };
                let trace = read.apply(log.insert(parsed).clone(), context).map_err(named)?;
                if trace.platform.is_none() {
                    return Err(named(Error::input("the log does not say how large the machine is"))
                        .hint("add `cpus = N`, `gpus = N` or `platforms = [\"FILE\"]` to the experiment"));
                }
                match resample {
                    Some(method) => {
                        Workloads::Resampled(Box::new(Resampler::new(&trace, method).map_err(named)?))
                    }
                    None => Workloads::Log(Box::new(trace)),
                }
            }
            Source::Model(model, options) => {
                let mut machine = options.platform.machine(None, context).map_err(named)?;
                machine.iter_mut().try_for_each(|machine| machine.set_clock(&Clock::default()))?;
                let platform = machine.map(|it| it.platform);
                let wanted =
                    Wanted { jobs: options.jobs, shares: options.shares, platform, ..Wanted::default() };
                Workloads::Generated(model, Box::new(wanted))
            }
        };
        loaded.push(Case { workloads, statistics: case.statistics.settled() });
    }
    Ok(loaded)
}
