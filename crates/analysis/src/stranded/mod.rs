//! Stranded GPUs: those that are free while GPU jobs wait, on nodes where no part of any of them fits.

mod machine;
mod wanted;

use std::sync::Arc;

use jobtrace_model::{
    Allocation, Holding, Part, Platform, Request, Requests, Resource, Result, Span, Steps, Trace,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{
    layout::Placed,
    stays::{Stay, Stays},
};
use machine::Machine;
use wanted::Need;

const GPUS: usize = Resource::Gpus as usize;

/// The stranded GPUs over time; `None` unless it is known which GPUs each node had free.
pub(crate) fn stranded_gpus(trace: &Trace, stays: &Stays, span: Span) -> Result<Option<Steps>> {
    let Some(platform) = trace.platform.as_ref().filter(|it| it.states(Resource::Gpus)) else {
        return Ok(None);
    };
    if !stays.knows(Resource::Gpus) {
        return Ok(None);
    }
    let Some(held) = Held::of(trace, stays, platform)? else { return Ok(None) };
    let mut events = Vec::with_capacity(4 * trace.len());
    for (at, (Stay { span, .. }, _)) in (0..).zip(&held.runs) {
        events.extend([(span.begin, Event::Run(at, 1)), (span.end, Event::Run(at, -1))]);
    }
    let requests = Requests::of(&trace.jobs, platform)?;
    let (needs, needs_of) = needs(&requests.distinct, platform);

    stays.waiting(0..trace.len(), |stay| {
        for &need in &needs_of[requests.of_row[stay.job] as usize] {
            events.extend([(stay.span.begin, Event::Wait(need, 1)), (stay.span.end, Event::Wait(need, -1))]);
        }
    });
    for (at, group) in (0..).zip(&platform.groups) {
        let times = std::iter::successors(Some(span.begin), |time| Some(group.state_at(*time).2));
        events.extend(times.take_while(|time| *time < span.end).map(|time| (time, Event::Capacity(at))));
    }
    events.par_sort_unstable_by_key(|(time, _)| *time);

    let mut machine = Machine::new(platform, needs);
    let (mut moves, mut before) = (Vec::new(), 0);
    for instant in events.chunk_by(|left, right| left.0 == right.0) {
        for &(time, event) in instant {
            match event {
                Event::Run(at, sign) => {
                    held.visit(at as usize, stays, |node, it| machine.hold(node, it, sign))
                }
                Event::Wait(need, sign) => machine.wait(need as usize, sign),
                Event::Capacity(group) => machine.follow_capacity(group as usize, time),
            }
        }
        let now = machine.stranded();
        if now != before {
            moves.push((instant[0].0, now - std::mem::replace(&mut before, now)));
        }
    }
    Ok(Some(Steps::from_moves(0, moves)))
}

#[derive(Clone, Copy)]
enum Event {
    Run(u32, i8),
    Wait(u32, i8),
    Capacity(u32),
}

/// What each run held on each node.
struct Held {
    /// Each with the number of its allocation.
    runs: Vec<(Stay, u32)>,
    /// The nodes of each, with what is held there if the log says.
    allocations: Vec<Vec<(usize, Option<Holding>)>>,
}

impl Held {
    /// `None` if the nodes are not known.
    fn of(trace: &Trace, stays: &Stays, platform: &Platform) -> Result<Option<Self>> {
        let texts = Placed::texts(trace);
        let is_detailed = texts[0].words().any(|word| word.contains('('));
        if platform.nodes() == 1 && !is_detailed {
            let mut runs = Vec::with_capacity(trace.len());
            stays.running(0..trace.len(), |stay| runs.push((stay, 0)));
            return Ok(Some(Self { runs, allocations: vec![vec![(0, None)]] }));
        }
        let Some(placed) = Placed::of(trace, &texts) else { return Ok(None) };
        let numbers: FxHashMap<String, usize> = platform.names().into_iter().zip(0..).collect();
        let resolve = |allocation: Allocation| -> Option<Vec<_>> {
            match allocation {
                Allocation::Numbered(_) => None,
                Allocation::Hosts(hosts) => hosts.iter().map(|it| Some((*numbers.get(it)?, None))).collect(),
                Allocation::Holdings(holdings) => {
                    holdings.into_iter().map(|(host, it)| Some((*numbers.get(&host)?, Some(it)))).collect()
                }
            }
        };
        let allocations: Option<Vec<_>> = placed.parse()?.into_par_iter().map(resolve).collect();
        Ok(allocations.map(|allocations| Self { runs: placed.runs, allocations }))
    }

    /// Visits the nodes of a run. One on a list of hosts is spread evenly over them.
    fn visit(&self, run: usize, stays: &Stays, mut visit: impl FnMut(usize, &Holding)) {
        let (stay, number) = self.runs[run];
        let (nodes, [_, amounts @ ..]) = (&self.allocations[number as usize], stays.held(stay.sized_by));
        let even = Holding { amounts: amounts.map(|it| it / nodes.len().max(1) as i64), devices: Vec::new() };
        nodes.iter().for_each(|(node, holding)| visit(*node, holding.as_ref().unwrap_or(&even)));
    }
}

/// The distinct needs for GPUs, and those of each request.
fn needs(requests: &[Request], platform: &Platform) -> (Vec<Need>, Vec<Vec<u32>>) {
    let (mut needs, mut numbers) = (Vec::new(), FxHashMap::default());
    let mut sets: Vec<Arc<[bool]>> = Vec::new();
    let mut number = |request: &Request, part: &Part| {
        let groups = platform.groups.iter().map(|it| request.may_use(it) && part.accepts(it, platform));
        let groups: Vec<bool> = groups.collect();
        let at = sets.iter().position(|set| **set == *groups).unwrap_or(sets.len());
        sets.extend((at == sets.len()).then(|| groups.into()));
        *numbers.entry((at, part.each)).or_insert_with(|| {
            needs.push(Need { groups: sets[at].clone(), amounts: part.each });
            needs.len() as u32 - 1
        })
    };
    let of_request = requests.iter().map(|request| {
        // In a pool, a job is of a piece.
        let whole = Part { count: 1, each: request.amounts(), gpu_type: request.gpu_type.clone() };
        let parts = if platform.nodes() == 1 {
            Some(vec![whole])
        } else {
            request.division(platform).map(|it| it.parts)
        };
        let parts = parts.into_iter().flatten();
        parts.filter(|part| part.each[GPUS] > 0).map(|part| number(request, &part)).collect()
    });
    let of_request = of_request.collect();
    (needs, of_request)
}
