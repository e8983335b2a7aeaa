//! Where an operation gets its traces.

use std::path::{self, PathBuf};

use jobtrace::{Context, Error, Named, ReadOptions, Result, formats::arrow, model::Origin};
use pyo3::prelude::*;

use crate::{frames::Frame, values::Trace};

/// A trace, or what one is made from.
#[derive(FromPyObject)]
#[expect(clippy::large_enum_variant, reason = "a call has only a few")]
pub enum Source {
    Trace(Trace),
    Frame(Frame),
    Files(Vec<PathBuf>),
}

impl Source {
    /// The files that no output may replace.
    pub fn inputs(&self, options: &ReadOptions) -> Vec<PathBuf> {
        let own = match self {
            Self::Trace(held) => &held.inputs[..],
            Self::Frame(_) => &[],
            Self::Files(paths) => paths,
        };
        own.iter().chain(&options.other_inputs()).filter_map(|it| path::absolute(it).ok()).collect()
    }

    /// The trace, as the options shape it.
    pub fn load(self, options: &ReadOptions, context: &Context) -> Result<Trace> {
        let inputs = self.inputs(options);
        let Named { name, trace } = match self {
            Self::Trace(held) => {
                refuse_parsing(options)?;
                Named { name: held.name, trace: options.apply(held.trace, context)? }
            }
            Self::Frame(Frame { schema, batches }) => {
                let trace = arrow::to_trace(&schema, &batches, &options.parsing()?)?;
                Named { name: "frame".to_owned(), trace: options.apply(trace, context)? }
            }
            Self::Files(paths) => {
                let mut traces = jobtrace::read_each(&paths, true, options, context)?;
                traces.pop().ok_or_else(|| Error::usage("no file is given"))?
            }
        };
        Ok(Trace { trace, name, inputs })
    }
}

fn refuse_parsing(options: &ReadOptions) -> Result<()> {
    let given = [
        ("from_", options.from.is_some()),
        ("fields", options.fields.is_some()),
        ("map", !options.map.is_empty()),
        ("date_format", options.date_format.is_some()),
        ("decimal_mark", options.decimal_mark.is_some()),
        ("sleep_states", !options.sleep_states.is_empty()),
    ];
    given.iter().find(|(_, given)| *given).map_or(Ok(()), |(name, _)| {
        Err(Error::usage(format!("`{name}` says how to read a file, and this trace has been read"))
            .hint("pass it to jobtrace.read"))
    })
}

/// `name`, with a number if it is taken.
pub fn unused_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name} {number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// Traces that stand side by side, each with the name that the user gave it, if any.
#[derive(FromPyObject)]
pub struct Several(Vec<(Option<String>, Source)>);

impl Several {
    /// The traces under names that tell them apart, and all their files.
    pub fn load(self, options: &ReadOptions, context: &Context) -> Result<(Vec<Named>, Vec<PathBuf>)> {
        if self.0.is_empty() {
            return Err(Error::usage("no trace is given"));
        }
        let (mut traces, mut inputs) = (Vec::<Named>::new(), Vec::new());
        for (given, source) in self.0 {
            let held = source.load(options, context)?;
            let own = given.unwrap_or_else(|| match &held.trace.origin {
                Origin::Replayed { policy, .. } if !held.name.contains(policy) => {
                    format!("{} ({policy})", held.name)
                }
                _ => held.name,
            });
            let name = unused_name(&own, |name| traces.iter().any(|other| other.name == name));
            traces.push(Named { name, trace: held.trace });
            inputs.extend(held.inputs);
        }
        Ok((traces, inputs))
    }
}
