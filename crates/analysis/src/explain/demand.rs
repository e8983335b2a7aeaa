//! What jobs need, in classes: jobs of one class fit at the same instants.

use std::{collections::BTreeSet, hash::Hash};

use jobtrace_model::{Notes, Part, Platform, Requests, Result, Trace, slurm::CONSTRAINTS};
use rustc_hash::FxHashMap;

/// A piece of a job, and where it may lie.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Piece {
    /// Its place in [`Demands::scopes`].
    pub scope: usize,
    pub each: [i64; 3],
    /// Whether a node takes only one.
    pub alone: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Class {
    /// The nodes that it may use, as a place in [`Demands::scopes`].
    pub scope: usize,
    pub total: [i64; 3],
    /// The largest first: a place in [`Demands::pieces`], how many it needs, and how many must fit,
    /// since the larger ones take some of the same room. `None` if no nodes hold it.
    pub pieces: Option<Vec<(usize, u32, i64)>>,
}

pub(super) struct Demands {
    /// Sets of nodes, with a flag for each group of the platform.
    pub scopes: Vec<Vec<bool>>,
    pub pieces: Vec<Piece>,
    pub classes: Vec<Class>,
    /// The class of each job.
    pub of_job: Vec<u32>,
}

/// Distinct values, numbered in order of appearance.
struct Numbered<T>(Vec<T>, FxHashMap<T, usize>);

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn new() -> Self {
        Self(Vec::new(), FxHashMap::default())
    }

    fn number(&mut self, value: T) -> usize {
        *self.1.entry(value).or_insert_with_key(|value| {
            self.0.push(value.clone());
            self.0.len() - 1
        })
    }
}

impl Demands {
    pub fn of(trace: &Trace, platform: &Platform, notes: &mut Notes) -> Result<Self> {
        let (requests, constraints) = (Requests::of(&trace.jobs, platform)?, trace.jobs.text(CONSTRAINTS));
        let (mut scopes, mut pieces, mut classes) = (Numbered::new(), Numbered::new(), Numbered::new());
        let mut classify = |request: u32, constraint: Option<&str>| {
            let request = &requests.distinct[request as usize];
            let mut usable = platform.meeting(constraint);
            usable
                .iter_mut()
                .zip(&platform.groups)
                .for_each(|(usable, group)| *usable &= request.may_use(group));
            let mut scope = |part: &Part| {
                let takes = |(group, usable): (_, &bool)| {
                    *usable && (part.each[1] == 0 || part.accepts(group, platform))
                };
                scopes.number(platform.groups.iter().zip(&usable).map(takes).collect::<Vec<_>>())
            };
            let divided = request.division(platform).map(|division| {
                let parts = division.parts.iter().filter(|part| part.each != [0; 3]);
                let piece = |part: &Part| {
                    let covers = |other: &&Part| {
                        other.gpu_type == part.gpu_type && (0..3).all(|at| other.each[at] >= part.each[at])
                    };
                    let piece = Piece { scope: scope(part), each: part.each, alone: division.distinct_nodes };
                    (
                        pieces.number(piece),
                        part.count,
                        division.parts.iter().filter(covers).map(|it| i64::from(it.count)).sum(),
                    )
                };
                parts.map(piece).collect()
            });
            let whole = Part { count: 1, each: request.amounts(), gpu_type: request.gpu_type.clone() };
            classes.number(Class { scope: scope(&whole), total: whole.each, pieces: divided }) as u32
        };
        let mut known = FxHashMap::default();
        let class = |(row, request): (usize, &u32)| {
            *known
                .entry((*request, constraints.code(row)))
                .or_insert_with(|| classify(*request, constraints.get(row)))
        };
        let of_job = requests.of_row.iter().enumerate().map(class).collect();

        let is_homeless: Vec<bool> = requests
            .distinct
            .iter()
            .map(|it| !platform.groups.iter().any(|group| it.may_use(group)))
            .collect();
        let homeless = requests.distinct.iter().zip(&is_homeless).filter(|it| *it.1);
        let queues: BTreeSet<&str> =
            homeless.map(|(request, _)| request.queue.as_deref().unwrap_or("(none)")).collect();
        notes.count(
            requests.of_row.iter().filter(|request| is_homeless[**request as usize]).count(),
            "job",
            format_args!(
                "in queues that the platform lacks ({}), with all waiting counted as capacity",
                some(&queues)
            ),
        );
        Ok(Self { scopes: scopes.0, pieces: pieces.0, classes: classes.0, of_job })
    }
}

/// The first few of `names`.
pub(super) fn some<S: AsRef<str>>(names: &BTreeSet<S>) -> String {
    const SHOWN: usize = 10;
    let shown: Vec<_> =
        names.iter().take(SHOWN).map(|name| name.as_ref().escape_debug().to_string()).collect();
    shown.join(", ") + if names.len() > SHOWN { ", ..." } else { "" }
}
