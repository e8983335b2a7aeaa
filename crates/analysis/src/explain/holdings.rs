//! What each run held on each node.

use std::{collections::BTreeSet, ops::Range};

use jobtrace_model::{Allocation, JobIndex, Milli, Notes, Platform, Resource, Result, Span, Trace, job};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::demand::some;

/// So much on each of some neighboring nodes of one group.
#[derive(Clone, Debug)]
pub(super) struct Share {
    pub nodes: Range<u32>,
    pub each: [i64; 3],
}

pub(super) struct Held {
    pub job: JobIndex,
    pub span: Span,
    pub total: [i64; 3],
    /// `None` where the log does not say, until the sweep has chosen nodes.
    pub shares: Option<Vec<Share>>,
}

pub(super) struct Holdings {
    pub runs: Vec<Held>,
    /// The group of each node.
    pub groups: Vec<u32>,
}

struct Nodes<'a> {
    platform: &'a Platform,
    by_name: FxHashMap<String, u32>,
    groups: &'a [u32],
}

impl Holdings {
    pub fn of(trace: &Trace, platform: &Platform, notes: &mut Notes) -> Result<Self> {
        let each =
            (0..).zip(&platform.groups).flat_map(|(at, group)| std::iter::repeat_n(at, group.count as usize));
        let groups: Vec<u32> = each.collect();
        let nodes =
            Nodes { platform, by_name: platform.names().into_iter().zip(0..).collect(), groups: &groups };
        let [of_jobs, of_parts] = [&trace.jobs, &trace.runs.rows].map(|table| table.text(job::ALLOCATION));
        let amounts = Resource::ALL.map(|resource| trace.held(resource));
        let stated = Resource::ALL.map(|resource| platform.states(resource));
        let named = platform.groups.iter().any(|group| !group.names.is_empty());
        let runs: Vec<_> = trace.runs().filter(|run| run.start.is_some() && run.length.0 > 0).collect();
        let read = runs.par_iter().map(|run| {
            let total = [0, 1, 2].map(|at| run.cell(&amounts[at]).filter(|_| stated[at]).unwrap_or(0).max(0));
            let cell = match run.part {
                Some(part) if !of_parts.is_empty() => of_parts.get(part as usize),
                _ => of_jobs.get(run.job.row()),
            };
            let (shares, unknown) = match cell {
                _ if groups.len() == 1 && !named => {
                    (Some(vec![Share { nodes: 0..1, each: total }]), Vec::new())
                }
                Some(cell) => nodes.shares(Allocation::parse(cell)?, total),
                None => (None, Vec::new()),
            };
            // Hosts that are all unknown to a platform with no names tell nothing.
            let shares = shares.filter(|shares| named || !shares.is_empty());
            let span = run.span().expect("it has a start");
            Ok((Held { job: run.job, span, total, shares }, if named { unknown } else { Vec::new() }))
        });
        let (runs, unknown): (Vec<Held>, Vec<Vec<String>>) = read.collect::<Result<_>>()?;
        let hosts: BTreeSet<&String> = unknown.iter().flatten().collect();
        notes.count(
            unknown.iter().filter(|hosts| !hosts.is_empty()).count(),
            "run",
            format_args!("on nodes that the platform lacks ({}), where nothing counts as held", some(&hosts)),
        );
        let unplaced = runs.iter().filter(|run| run.shares.is_none() && groups.len() > 1).count();
        notes.count(
            unplaced,
            "run",
            "with no list of nodes laid out by first fit, so fragmentation is an estimate",
        );
        Ok(Self { runs, groups })
    }
}

impl Nodes<'_> {
    fn size(&self, node: u32) -> [i64; 3] {
        Resource::ALL.map(|it| self.platform.groups[self.groups[node as usize] as usize].per_node_at(it, 100))
    }

    /// The shares on the platform's nodes, and the hosts that it lacks.
    fn shares(&self, allocation: Allocation, total: [i64; 3]) -> (Option<Vec<Share>>, Vec<String>) {
        let held: Vec<(String, [i64; 3])> = match allocation {
            Allocation::Numbered(_) => return (None, Vec::new()),
            Allocation::Holdings(holdings) => {
                holdings.into_iter().map(|(host, held)| (host, held.amounts)).collect()
            }
            Allocation::Hosts(hosts) => {
                let sizes: Vec<_> =
                    hosts.iter().map(|host| self.by_name.get(host).map(|it| self.size(*it))).collect();
                let [cpus, gpus, memory] = [0, 1, 2].map(|at| {
                    let unit = if at < 2 && total[at] % Milli::ONE.0 == 0 { Milli::ONE.0 } else { 1 };
                    spread(
                        total[at] / unit,
                        sizes.iter().map(|size| size.map_or(i64::MAX, |it| it[at] / unit)),
                        unit,
                    )
                });
                hosts
                    .into_iter()
                    .enumerate()
                    .map(|(at, host)| (host, [cpus[at], gpus[at], memory[at]]))
                    .collect()
            }
        };
        let (mut shares, mut unknown) = (Vec::<Share>::new(), Vec::new());
        for (host, each) in held {
            let Some(&node) = self.by_name.get(&host) else {
                unknown.push(host);
                continue;
            };
            let group = |node: u32| self.groups[node as usize];
            match shares.last_mut() {
                Some(last)
                    if (last.nodes.end, last.each, group(last.nodes.start)) == (node, each, group(node)) =>
                {
                    last.nodes.end += 1;
                }
                _ => shares.push(Share { nodes: node..node + 1, each }),
            }
        }
        (Some(shares), unknown)
    }
}

/// Divides `units` as evenly as nodes of these sizes allow; the first nodes get the odd ones.
fn spread(mut units: i64, sizes: impl Iterator<Item = i64>, unit: i64) -> Vec<i64> {
    let mut sizes: Vec<(i64, std::cmp::Reverse<usize>)> = sizes.zip((0..).map(std::cmp::Reverse)).collect();
    sizes.sort_unstable();
    let mut parts = vec![0; sizes.len()];
    for (done, (size, node)) in sizes.iter().enumerate() {
        let part = (units / (sizes.len() - done) as i64).min(*size);
        parts[node.0] = part * unit;
        units -= part;
    }
    parts
}
