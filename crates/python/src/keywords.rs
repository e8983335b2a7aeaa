//! Python's keywords as the flags of the command line. Any struct of options is filled this way, so
//! a new flag needs no code here.

use std::{ffi::OsString, num::NonZeroU16, path::PathBuf};

use clap::{Arg, ArgAction, Args, Command, FromArgMatches, ValueEnum};
use jobtrace::{PlatformOptions, ReadOptions, formats::platform::Machine};
use pyo3::{
    prelude::*,
    types::{PyDict, PyString},
};

use crate::{
    errors::{UsageError, raise},
    values::{Platform, Table},
};

/// The options of every operation.
#[derive(Args, Clone, Copy, Default)]
pub struct General {
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    #[arg(long)]
    threads: Option<NonZeroU16>,
}

impl General {
    /// The options of work on so many threads.
    pub fn on(threads: NonZeroU16) -> Self {
        Self { threads: Some(threads), ..Self::default() }
    }

    /// The number of threads, where 0 is one for each core.
    pub fn threads(&self) -> usize {
        self.threads.map_or(0, |count| count.get().into())
    }
}

/// No options.
#[derive(Args)]
#[group(skip)]
pub struct Nothing {}

/// The keywords of one call, as Python passes them.
pub type Options<'a, 'py> = &'a Bound<'py, PyDict>;

/// The keywords of one call.
pub struct Keywords<'a, 'py>(pub &'a Bound<'py, PyDict>);

impl Keywords<'_, '_> {
    /// The options of an operation that takes a trace.
    pub fn with_reading<T: Args>(&self) -> PyResult<(T, ReadOptions, General)> {
        let (own, mut read, general) = self.parse::<T, ReadOptions>()?;
        self.give_platform(&mut read.platform)?;
        if let Some(frame) = self.0.get_item("join")?.filter(is_frame) {
            let table = frame.py().import("jobtrace")?.call_method1("Table", (frame,))?.getattr("_handle")?;
            read.shape.joined = Some(table.cast::<Table>()?.get().table.clone());
        }
        Ok((own, read, general))
    }

    /// Lets `platform=` be a platform that has been read already.
    pub fn give_platform(&self, options: &mut PlatformOptions) -> PyResult<()> {
        options.given = self.0.get_item("platform")?.as_ref().and_then(machine);
        Ok(())
    }

    /// Two structs of options, and the general ones.
    pub fn parse<A: Args, B: Args>(&self) -> PyResult<(A, B, General)> {
        let command = Command::new("").no_binary_name(true).disable_help_flag(true);
        let command = General::augment_args(B::augment_args(A::augment_args(command)));
        let mut words = Vec::new();
        for (name, value) in self.0 {
            let name: String = name.extract()?;
            let flag = flag_named(&command, &name)?;
            if name == "join" && is_frame(&value) {
                words.push("--join=frame".into());
            } else if !(value.is_none() || name == "platform" && machine(&value).is_some()) {
                add_words(flag, &name, &value, &mut words)?;
            }
        }
        let parsed = command.try_get_matches_from(words).and_then(|matches| {
            let general = General::from_arg_matches(&matches)?;
            Ok((A::from_arg_matches(&matches)?, B::from_arg_matches(&matches)?, general))
        });
        parsed.map_err(|error| UsageError::new_err(reword(&error.to_string())))
    }
}

fn machine(value: &Bound<PyAny>) -> Option<Machine> {
    Some(value.getattr("_handle").ok()?.cast::<Platform>().ok()?.get().0.clone())
}

fn is_frame(value: &Bound<PyAny>) -> bool {
    value.hasattr("__arrow_c_stream__").unwrap_or(false)
}

fn keyword(long: &str) -> String {
    if long == "from" { "from_".to_owned() } else { long.replace('-', "_") }
}

fn flag_named<'a>(command: &'a Command, name: &str) -> PyResult<&'a Arg> {
    let long = name.trim_end_matches('_').replace('_', "-");
    let is_named = |flag: &&Arg| {
        flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default()).any(|it| it == long)
    };
    command.get_arguments().find(is_named).ok_or_else(|| {
        let known: Vec<String> = command.get_arguments().filter_map(Arg::get_long).map(keyword).collect();
        let hint = match known.iter().min_by_key(|it| strsim::damerau_levenshtein(it, name)) {
            _ if name == "output" => "call `write` or `save` on the result".to_owned(),
            Some(near) if strsim::damerau_levenshtein(near, name) <= 2 => format!("did you mean `{near}`?"),
            _ => format!("choose from {}", known.join(", ")),
        };
        UsageError::new_err(format!("unknown keyword `{name}`\nhint: {hint}"))
    })
}

fn add_words(flag: &Arg, name: &str, value: &Bound<PyAny>, words: &mut Vec<OsString>) -> PyResult<()> {
    let long = format!("--{}", flag.get_long().unwrap_or_default());
    let needs_value =
        flag.get_action().takes_values() && flag.get_num_args().is_none_or(|it| it.min_values() > 0);
    let is_boolean = flag.get_value_parser().type_id() == std::any::TypeId::of::<bool>();
    let texts = match value.extract::<bool>() {
        Ok(given) if !(needs_value || is_boolean && flag.get_action().takes_values()) => {
            words.extend(given.then(|| long.into()));
            return Ok(());
        }
        _ if !flag.get_action().takes_values() => {
            return Err(UsageError::new_err(format!("`{name}` is True or False, not {}", value.repr()?)));
        }
        _ => texts(value)?,
    };
    let texts =
        if matches!(flag.get_action(), ArgAction::Append) { texts } else { vec![texts.join(",".as_ref())] };
    words.extend(texts.iter().map(|text| [long.as_ref(), text.as_os_str()].join("=".as_ref())));
    Ok(())
}

/// A value as it would be typed; several for a list or a dict.
fn texts(value: &Bound<PyAny>) -> PyResult<Vec<OsString>> {
    if let Ok(entries) = value.cast::<PyDict>() {
        return entries
            .iter()
            .map(|(key, value)| Ok([text(&key)?, text(&value)?].join("=".as_ref())))
            .collect();
    }
    match value.try_iter() {
        Ok(items) if !value.is_instance_of::<PyString>() => items.map(|item| text(&item?)).collect(),
        _ => Ok(vec![text(value)?]),
    }
}

fn text(value: &Bound<PyAny>) -> PyResult<OsString> {
    if let Ok(path) = value.extract::<PathBuf>() {
        Ok(path.into())
    } else if let Ok(given) = value.extract::<bool>() {
        Ok(given.to_string().into())
    } else if value.hasattr("total_seconds")? {
        Ok(format!("{}s", value.call_method0("total_seconds")?.extract::<f64>()?).into())
    } else if value.hasattr("isoformat")? {
        value.call_method0("isoformat")?.extract()
    } else if !value.hasattr("__index__")?
        && let Ok(number) = value.extract::<f64>()
    {
        Ok(number.to_string().into())
    } else {
        value.str()?.extract()
    }
}

/// A message of the command line's parser, with keywords in place of flags.
fn reword(message: &str) -> String {
    let problem = message.trim_start_matches("error: ").split("\n\nUsage:").next().unwrap_or_default();
    let mut words = Vec::new();
    for word in problem.split_whitespace() {
        let bare = word.trim_matches(['\'', ':']);
        let colon = if word.ends_with(':') { ":" } else { "" };
        if let Some(long) = bare.strip_prefix("--") {
            words.push(format!("`{}`{colon}", keyword(long)));
        } else if bare.starts_with(['<', '['])
            && words.last().is_some_and(|last: &String| last.ends_with('`'))
            && bare.contains('>')
        {
            words.last_mut().into_iter().for_each(|last| last.push_str(colon));
        } else {
            words.push(word.to_owned());
        }
    }
    words.join(" ")
}

/// The variant of this name; `what` is a noun such as "topic".
pub fn choice<T: ValueEnum>(what: &str, name: &str) -> PyResult<T> {
    let known =
        T::value_variants().iter().filter_map(|it| Some(it.to_possible_value()?.get_name().to_owned()));
    T::from_str(name, true).map_err(|_| raise(jobtrace::Error::unknown(what, name, known)))
}
