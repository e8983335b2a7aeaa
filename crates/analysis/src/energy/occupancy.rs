//! Which nodes and processors the runs of a schedule occupied.

use std::borrow::Cow;

use jobtrace_model::{
    Allocation, Intervals, Milli, NodeGroup, Platform, Resource, Result, Span, Time, Trace, job, power::Watts,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The nodes of a platform, numbered from 0. A pool of CPUs alone counts as a node for each CPU.
pub(super) struct Nodes<'a> {
    pub platform: Cow<'a, Platform>,
    /// The first node and the first core of each group, and then the totals.
    firsts: Vec<(u64, u64)>,
}

/// What a run held on one node; with numbered resources, on one of its processors.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub node: u32,
    pub processor: Option<u32>,
    /// Its CPUs and GPUs; `None` for an equal part of the run's own.
    pub held: Option<[i64; 2]>,
}

fn cores(group: &NodeGroup) -> u64 {
    (group.cpus.unwrap_or_default().0 / Milli::ONE.0) as u64
}

impl<'a> Nodes<'a> {
    pub fn of(platform: &'a Platform) -> Self {
        let mut platform = Cow::Borrowed(platform);
        if let [pool @ NodeGroup { count: 1, gpus: None, .. }] = &platform.groups[..]
            && pool.names.is_empty()
            && pool.hardware.processors.is_empty()
            && service_changes(pool).is_empty()
            && let count @ 2.. = cores(pool) as u32
        {
            let each = |it: Watts| it.times(1.0 / f64::from(count));
            let mut group = NodeGroup { count, cpus: Some(Milli::ONE), ..NodeGroup::default() };
            group.hardware.watts = pool.hardware.watts.map(each);
            platform.to_mut().groups = vec![group];
        }
        let mut firsts = vec![(0, 0)];
        for group in &platform.groups {
            let (nodes, all_cores) = firsts[firsts.len() - 1];
            firsts.push((nodes + u64::from(group.count), all_cores + u64::from(group.count) * cores(group)));
        }
        Self { platform, firsts }
    }

    pub fn group_of(&self, node: u32) -> Option<&NodeGroup> {
        self.platform.groups.get(self.firsts.partition_point(|(first, _)| *first <= node.into()) - 1)
    }

    /// The shares of these cores; `None` if the platform does not have them all.
    fn of_cores(&self, set: &Intervals) -> Option<Vec<Share>> {
        let mut shares = Vec::new();
        for (low, high) in set.ranges() {
            let (mut core, end) = (u64::from(*low), u64::from(*high) + 1);
            while core < end {
                let at = self.firsts.partition_point(|(_, first)| *first <= core) - 1;
                let (group, (first_node, first_core)) = (self.platform.groups.get(at)?, self.firsts[at]);
                let (node, inside) = ((core - first_core) / cores(group), (core - first_core) % cores(group));
                let ends = group.hardware.processors.iter().scan(0, |end, it| {
                    *end += u64::from(it.cores);
                    Some(*end)
                });
                let processor = (0..).zip(ends).find(|(_, end)| inside < *end);
                let taken = (processor.map_or(cores(group), |(_, end)| end) - inside).min(end - core);
                let held = Some([Milli::whole(taken as i64).0, 0]);
                shares.push(Share {
                    node: (first_node + node) as u32,
                    processor: processor.map(|it| it.0),
                    held,
                });
                core += taken;
            }
        }
        Some(shares)
    }

    /// Calls `visit` with each run's span, its CPUs and GPUs, and its shares where those are known.
    pub fn each_run(
        &self,
        trace: &Trace,
        mut visit: impl FnMut(Span, [i64; 2], Option<&[Share]>),
    ) -> Result<()> {
        let texts = [&trace.jobs, &trace.runs.rows].map(|table| table.text(job::ALLOCATION));
        let names = if texts[0].is_empty() { Vec::new() } else { self.platform.names() };
        let numbers: FxHashMap<&str, u32> = names.iter().map(AsRef::as_ref).zip(0..).collect();
        let share = |host: &str, held| Some(Share { node: *numbers.get(host)?, processor: None, held });
        let shares_of = |cell: &str| {
            Ok(match Allocation::parse(cell)? {
                Allocation::Numbered(set) => self.of_cores(&set),
                Allocation::Hosts(hosts) => hosts.iter().map(|host| share(host, None)).collect(),
                Allocation::Holdings(all) => {
                    all.iter().map(|(host, it)| share(host, Some([it.amounts[0], it.amounts[1]]))).collect()
                }
            })
        };
        let mut by_code = Vec::new();
        for text in &texts {
            by_code.push(
                text.words()
                    .collect::<Vec<_>>()
                    .into_par_iter()
                    .map(shares_of)
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        each_span(trace, |run, span, held| {
            let (at, row) =
                run.part.filter(|_| !texts[1].is_empty()).map_or((0, run.job.row()), |it| (1, it as usize));
            let shares = texts[at].code(row).and_then(|code| by_code[at][code as usize].as_deref());
            visit(span, held, shares.filter(|shares| !shares.is_empty()));
        });
        Ok(())
    }
}

/// Calls `visit` with each run that took time, its span, and its CPUs and GPUs.
pub(super) fn each_span(trace: &Trace, mut visit: impl FnMut(&jobtrace_model::Run, Span, [i64; 2])) {
    let held = [Resource::Cpus, Resource::Gpus].map(|resource| trace.held(resource));
    for run in trace.runs() {
        if let Some(span) = run.span().filter(|span| span.begin < span.end) {
            visit(&run, span, held.map(|held| run.cell(&held).unwrap_or(0)));
        }
    }
}

/// Amounts that are held on numbered units, each for a span.
pub(super) struct Tally<U>(Vec<(U, Time, i64)>);

impl<U: Copy + Ord + Send> Tally<U> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn hold(&mut self, unit: U, span: Span, amount: i64) {
        self.0.extend([(unit, span.begin, amount), (unit, span.end, -amount)]);
    }

    /// The moves of the sum over units of `level`, which takes a unit and all that is held on it.
    pub fn moves(mut self, level: impl Fn(U, i64) -> i64) -> Vec<(Time, i64)> {
        self.0.par_sort_unstable();
        let (mut held, mut moves) = (0, Vec::new());
        for (unit, time, amount) in self.0 {
            moves.extend(Some((time, level(unit, held + amount) - level(unit, held))).filter(|it| it.1 != 0));
            held += amount;
        }
        moves
    }
}

/// The times, in order, at which the number of nodes of `group` that are in service may change.
pub(super) fn service_changes(group: &NodeGroup) -> Vec<Time> {
    let windows = group.maintenance.iter().flat_map(|window| [window.begin, window.end]);
    let mut times: Vec<Time> = group.in_service.iter().map(|(from, _)| *from).chain(windows).collect();
    times.sort_unstable();
    times
}
