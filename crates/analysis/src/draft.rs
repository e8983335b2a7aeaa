//! A platform drafted from where a log's jobs ran.

use std::collections::BTreeSet;

use jobtrace_model::{
    Allocation, Bytes, Error, Key, Milli, NodeGroup, Notes, Platform, Resource, Result, Span, Steps, Text,
    Trace, job,
};
use rustc_hash::FxHashMap;

use crate::grouping::natural_order;

#[derive(Default)]
struct Seen<'a> {
    held: Vec<(Span, [i64; 3])>,
    queues: BTreeSet<&'a str>,
    types: BTreeSet<&'a str>,
}

/// The nodes that jobs ran on, each with the most that was in use on it at once. That is a lower bound.
pub fn draft_platform(trace: &Trace, notes: &mut Notes) -> Result<Platform> {
    let [of_jobs, of_parts] = [&trace.jobs, &trace.runs.rows].map(|table| table.text(job::ALLOCATION));
    let [queues, types, granted] =
        [job::QUEUE, job::GPU_TYPE, Key::<Text>::new("alloctres")].map(|it| trace.jobs.text(it));
    let (amounts, mut hosts) = (Resource::ALL.map(|it| trace.held(it)), FxHashMap::<String, Seen>::default());
    for run in trace.runs() {
        let cell = run
            .part
            .filter(|_| !of_parts.is_empty())
            .map_or(of_jobs.get(run.job.row()), |it| of_parts.get(it as usize));
        let (Some(cell), Some(span)) = (cell, run.span()) else { continue };
        let held = match Allocation::parse(cell)? {
            Allocation::Numbered(_) => Vec::new(),
            Allocation::Holdings(holdings) => {
                holdings.into_iter().map(|(host, it)| (host, it.amounts)).collect()
            }
            Allocation::Hosts(names) => {
                let unit = [Milli::ONE.0, Milli::ONE.0, Bytes::MIB.0];
                let each = [0, 1, 2].map(|at| {
                    run.cell(&amounts[at]).unwrap_or(0) / names.len().max(1) as i64 / unit[at] * unit[at]
                });
                names.into_iter().map(|host| (host, each)).collect()
            }
        };
        for (host, each) in held {
            let seen = hosts.entry(host).or_default();
            seen.held.push((span, each));
            seen.queues.extend(queues.get(run.job.row()));
            seen.types.extend(types.get(run.job.row()).filter(|name| each[1] > 0 && !name.contains('|')));
        }
    }
    if hosts.is_empty() {
        return Err(Error::input("this log does not say which nodes its jobs ran on, so no platform can be drafted from it")
            .hint("add NodeList to the fields of `sacct -o`, or describe the machine with a slurm.conf or TOML file"));
    }
    // Where Slurm does not count memory, jobs ask for more of it than a node has.
    let has_memory = !granted.is_empty() && granted.iter().flatten().all(|cell| cell.contains("mem="));
    let mut hosts: Vec<(String, Seen)> = hosts.into_iter().collect();
    hosts.sort_by(|left, right| natural_order(&left.0, &right.0));
    let mut groups: Vec<NodeGroup> = Vec::new();
    for (name, seen) in hosts {
        let peak = |at: usize| {
            Some(Steps::from_spans(seen.held.iter().map(|it| (it.0, it.1[at]))).peak()).filter(|it| *it > 0)
        };
        let node = NodeGroup {
            names: vec![name],
            count: 1,
            cpus: peak(0).map(Milli),
            gpus: peak(1).map(Milli),
            memory: peak(2).filter(|_| has_memory).map(Bytes),
            gpu_type: (!seen.types.is_empty()).then(|| Vec::from_iter(seen.types.iter().copied()).join("|")),
            queues: seen.queues.iter().map(|queue| (*queue).to_owned()).collect(),
            ..NodeGroup::default()
        };
        match groups.last_mut().filter(|last| last.is_like(&node) && last.stem() == node.stem()) {
            Some(last) => {
                last.names.extend(node.names);
                last.count += 1;
            }
            None => groups.push(node),
        }
    }
    notes.add(
        "this platform is a draft, and a lower bound: it has only the nodes that jobs ran on, each with the most \
         that was in use on it at once, and the queues that used it",
    );
    Ok(Platform { groups, ..Platform::default() })
}
