//! Guessing the `--map` for a table that we do not know. The guess is shown, never acted on.

use jobtrace_model::Error;

use super::{Binding, map::kind_of, map::unit_size};
use crate::delimited::simplify;

/// Our columns, each with the simplified names that others give it, the likeliest first.
const SYNONYMS: [(&str, &str); 15] = [
    ("job_id", "jobid id jobnumber job"),
    ("name", "jobname"),
    ("user", "username userid owner uid"),
    ("account", "project"),
    ("queue", "vc tenant pool queuename"),
    ("state", "status finalstatus jobstate"),
    (
        "submit",
        "submittime submissiontime submitted submittedtime arrival arrivaltime creationtime ctime timestamp",
    ),
    ("start", "starttime startingtime started begin"),
    ("end", "endtime finishtime finish finished ended stop stoptime"),
    ("runtime", "runtime duration service servicetime executiontime length walltime"),
    ("time_limit", "timelimit walltimelimit wallclockreq requestedtime limit"),
    ("cpus", "cpus cpu numcpus numcpu ncpus cpunum cpucount cores processors processorsreq procs"),
    ("gpus", "gpus gpu numgpus numgpu ngpus gpunum gpucount gpusreq numchips"),
    ("memory_mib", "memory mem memreq"),
    ("nodes", "numnodes nnodes nodenum nodecount nodesreq"),
];

/// For each of our columns that nothing fills, the entry of `--map` that seems right.
pub(crate) fn suggestions(names: &[String], binding: &Binding) -> Vec<(&'static str, String)> {
    let suggest = |(ours, synonyms): (&'static str, &str)| {
        let kind = kind_of(ours).filter(|_| !binding.fills(ours))?;
        let entry = |synonym: &str, theirs: &String| match simplify(theirs).strip_prefix(synonym)? {
            "" => Some(format!("{ours}={theirs}")),
            unit => {
                let is_ours = unit_size(kind, unit).ok()? == 1_000_000;
                Some(format!("{ours}={theirs}{}", if is_ours { String::new() } else { format!(":{unit}") }))
            }
        };
        let own = simplify(ours);
        let mut synonyms = [own.as_str()].into_iter().chain(synonyms.split(' '));
        let found =
            synonyms.find_map(|synonym| binding.kept.iter().find_map(|(at, _)| entry(synonym, &names[*at])));
        Some((ours, found?))
    };
    SYNONYMS.into_iter().filter_map(suggest).collect()
}

/// These entries as a flag that a shell takes.
pub(crate) fn flag(entries: &[(&str, String)]) -> String {
    let map = entries.iter().map(|(_, entry)| entry.as_str()).collect::<Vec<_>>().join(",");
    match map.chars().all(|letter| letter.is_alphanumeric() || "_=,:.-".contains(letter)) {
        true => format!("--map {map}"),
        false => format!("--map '{}'", map.replace('\'', "'\\''")),
    }
}

/// The error for a table whose columns we do not know.
pub(crate) fn unknown_table(names: &[String], binding: &Binding) -> Error {
    const MOST: usize = 40;
    let mut shown: Vec<String> =
        names.iter().take(MOST).map(|name| name.escape_debug().take(40).collect()).collect();
    shown.extend((names.len() > MOST).then(|| "...".to_owned()));
    let numbers =
        names.iter().filter(|name| name.starts_with(|letter: char| letter.is_ascii_digit())).count();
    if numbers * 3 > names.len() {
        return Error::input(format!("this table seems to have no header; its first row is {}", shown.join(", ")))
            .hint("name its columns with --fields A,B,...: as given to `sacct -o`, or as in `jobtrace list columns`");
    }
    let entries = suggestions(names, binding);
    let hint = match entries.iter().any(|(ours, _)| ["submit", "start", "runtime"].contains(ours)) {
        true => format!("if these are right, pass {}; a unit follows a colon, as in submit=arrival:us", flag(&entries)),
        false => "if its rows are jobs, say which column is which of `jobtrace list columns`, as in --map submit=arrival:us,runtime=length".to_owned(),
    };
    Error::input(format!("this is no job log that jobtrace knows; its columns are {}", shown.join(", ")))
        .hint(hint)
}
