//! What a figure counts, and what the tables call it.

use jobtrace_model::{Resource, Trace};

use crate::Scale;

/// What is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[allow(missing_docs, reason = "a comment would only repeat the name in `--help`")]
pub enum Measure {
    Cpus,
    Gpus,
    Memory,
    Jobs,
}

impl Measure {
    /// Whether any job of `trace` has some.
    pub(crate) fn is_in(self, trace: &Trace) -> bool {
        self.resource().is_none_or(|resource| resource.held(&trace.jobs).known().any(|amount| amount > 0))
    }

    pub(crate) fn resource(self) -> Option<Resource> {
        Resource::ALL.get(self as usize).copied()
    }

    pub(crate) fn noun(self) -> &'static str {
        ["CPUs", "GPUs", "MiB", "Jobs"][self as usize]
    }

    /// Its name inside a sentence.
    pub(crate) fn word(self) -> &'static str {
        ["CPUs", "GPUs", "memory", "jobs"][self as usize]
    }

    /// How the names of its shares and hours begin.
    pub(crate) fn prefix(self) -> &'static str {
        ["cpu", "gpu", "memory", "job"][self as usize]
    }

    pub(crate) fn running(self) -> &'static str {
        ["cpus", "gpus", "memory_mib", "running_jobs"][self as usize]
    }

    pub(crate) fn queued(self) -> &'static str {
        ["queued_cpus", "queued_gpus", "queued_memory_mib", "queued_jobs"][self as usize]
    }

    /// No table has a column for the capacity in jobs.
    pub(crate) fn capacity(self) -> &'static str {
        ["cpu_capacity", "gpu_capacity", "memory_capacity_mib", ""][self as usize]
    }

    /// The column of `groups` by which one group is larger than another.
    pub(crate) fn weight(self) -> &'static str {
        ["cpu_hours", "gpu_hours", "jobs", "jobs"][self as usize]
    }
}

/// The columns of the tables in a reader's words.
const WORDS: [(&str, &str); 18] = [
    ("runtime", "run time"),
    ("cpus", "CPUs"),
    ("gpus", "GPUs"),
    ("cpu", "CPU"),
    ("gpu", "GPU"),
    ("qos", "QOS"),
    ("mib", "(MiB)"),
    ("p25", "lower quartile of"),
    ("p50", "median"),
    ("p75", "upper quartile of"),
    ("p90", "90th percentile of"),
    ("p95", "95th percentile of"),
    ("p99", "99th percentile of"),
    ("max", "longest"),
    ("std", "deviation of"),
    ("class", ""),
    ("id", ""),
    ("count", "jobs"),
];

/// The name of a column inside a sentence: `p50_runtime` is "median run time".
pub(crate) fn phrase(column: &str) -> String {
    let words = column.split('_').map(|word| WORDS.iter().find(|it| it.0 == word).map_or(word, |it| it.1));
    words.collect::<Vec<_>>().join(" ").trim().replace("PU hours", "PU-hours")
}

/// The name of a column as a heading.
pub(crate) fn heading(column: &str) -> String {
    capitalized(&phrase(column))
}

pub(crate) fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// The scale of a column of a table of results, whose shares are known by their names.
pub(crate) fn scale_of(table: &jobtrace_model::Table, name: &str) -> Scale {
    let is_share = ["share", "utilization", "accuracy", "limit_used"].iter().any(|end| name.ends_with(end));
    match table.column(name) {
        _ if is_share => Scale::Share,
        Some(column) => Scale::of(column, &table.clock),
        None => Scale::Number,
    }
}
