//! The keys of an experiment that are flags of the command line. They go through its parser, so each
//! new flag is a key too.

use std::{
    any::TypeId,
    collections::BTreeMap,
    ffi::OsString,
    path::{Component, Path, PathBuf},
};

use clap::{Arg, ArgAction, Args, Command, FromArgMatches};
use jobtrace_model::{Error, Result};

use super::document::{Entry, Value};

/// The flags that one is tempted to give a list.
const SIZES: [&str; 5] = ["cpus", "gpus", "nodes", "cpus-per-node", "gpus-per-node"];

/// Where an experiment's files are.
#[derive(Clone, Debug, Default)]
pub(super) struct Place {
    /// The folder of the experiment file.
    pub folder: PathBuf,
    /// A folder that stands for the root of the machine which has the files, on one that has copies.
    pub mirror: Option<PathBuf>,
}

impl Place {
    pub fn resolve(&self, path: &Path) -> PathBuf {
        let path = self.folder.join(path);
        let Some(mirror) = &self.mirror else { return path };
        let mut inside = PathBuf::new();
        for component in path.components() {
            match component {
                Component::Normal(name) => inside.push(name),
                Component::ParentDir => _ = inside.pop(),
                _ => {}
            }
        }
        mirror.join(inside)
    }
}

/// Flags by their keys.
#[derive(Clone, Debug, Default)]
pub(super) struct Settings(BTreeMap<String, Entry>);

impl Settings {
    /// These settings with `entries`, which take the place of any with the same keys.
    pub fn with(&self, entries: &[Entry]) -> Self {
        let mut all = self.clone();
        all.0.extend(entries.iter().map(|entry| (entry.key.clone(), entry.clone())));
        all
    }

    /// The values as they were written.
    pub fn written(&self) -> Result<BTreeMap<String, Vec<String>>> {
        self.0.iter().map(|(key, entry)| Ok((key.clone(), texts(entry)?))).collect()
    }

    /// The options that they fill. `other_keys` are for the message about a key that is unknown.
    pub fn parse<T: Args + FromArgMatches>(&self, place: &Place, other_keys: &[&str]) -> Result<T> {
        let command = T::augment_args(Command::new("").no_binary_name(true).disable_help_flag(true));
        let key = |flag: &Arg| flag.get_long().unwrap_or_default().replace('-', "_");
        let mut words = Vec::new();
        for entry in self.0.values() {
            let flag = command.get_arguments().find(|flag| key(flag) == entry.key).ok_or_else(|| {
                let known =
                    other_keys.iter().map(|it| (*it).to_owned()).chain(command.get_arguments().map(key));
                unknown_key(entry, known.collect())
            })?;
            add_words(flag, entry, place, &mut words)?;
        }
        let options = command.try_get_matches_from(words).and_then(|matches| T::from_arg_matches(&matches));
        options.map_err(|error| {
            let text = error.to_string();
            let problem = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            let error = Error::input(problem.split_whitespace().collect::<Vec<_>>().join(" "))
                .hint("these keys are written as the flags of `jobtrace simulate --help` are");
            let is_named = |entry: &&Entry| {
                let flag = format!("--{}", entry.key.replace('_', "-"));
                problem.split([' ', '\'', '[']).any(|word| word == flag)
            };
            self.0.values().find(is_named).into_iter().fold(error, |error, entry| entry.blame(error))
        })
    }
}

pub(super) fn unknown_key(entry: &Entry, known: Vec<String>) -> Error {
    let distance = |key: &&String| strsim::damerau_levenshtein(key, &entry.key);
    let hint = match known.iter().min_by_key(distance) {
        Some(near) if distance(&near) <= 2 => format!("did you mean `{near}`?"),
        _ => format!("choose from {}", known.join(", ")),
    };
    Error::input(format!("unknown key `{}`", entry.key)).at_line(entry.line).hint(hint)
}

fn texts(entry: &Entry) -> Result<Vec<String>> {
    match &entry.value {
        Value::Table(pairs) => {
            pairs.iter().map(|pair| Ok(format!("{}={}", pair.key, pair.text()?))).collect()
        }
        _ => entry.items()?.iter().map(|item| Ok(item.text()?.to_owned())).collect(),
    }
}

fn add_words(flag: &Arg, entry: &Entry, place: &Place, words: &mut Vec<OsString>) -> Result<()> {
    let long = format!("--{}", flag.get_long().unwrap_or_default());
    let gives = |type_id: TypeId| flag.get_value_parser().type_id() == type_id;
    let takes_values = flag.get_action().takes_values();
    let may_be_bare =
        flag.get_num_args().is_some_and(|it| it.min_values() == 0) && !gives(TypeId::of::<bool>());
    let mut texts = match entry.text().ok().and_then(|text| text.parse::<bool>().ok()) {
        Some(given) if !takes_values || may_be_bare => {
            words.extend(given.then(|| long.into()));
            return Ok(());
        }
        _ if !takes_values => return Err(entry.blame(Error::input("expected true or false"))),
        _ => texts(entry)?,
    };
    if !matches!(flag.get_action(), ArgAction::Append) {
        if texts.len() > 1 && flag.get_long().is_some_and(|it| SIZES.contains(&it)) {
            let (key, hint) = (&entry.key, "to vary the machine, write");
            let example =
                format!("{hint} platforms = [{{ {key} = {} }}, {{ {key} = {} }}]", texts[0], texts[1]);
            return Err(entry.blame(Error::input("expected a single value").hint(example)));
        }
        texts = vec![texts.join(",")];
    }
    for text in texts {
        let value =
            if gives(TypeId::of::<PathBuf>()) { place.resolve(text.as_ref()).into() } else { text.into() };
        words.push([OsString::from(&long), value].join("=".as_ref()));
    }
    Ok(())
}
