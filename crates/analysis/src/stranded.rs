//! Stranded GPUs: those that are free while GPU jobs wait, on nodes where no part of any of them fits.

use jobtrace_model::{
    Allocation, Holding, Milli, Part, Platform, Request, Requests, Resource, Result, Span, Steps, Time, Trace,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{layout::Placed, stays::Stays};

const GPUS: usize = Resource::Gpus as usize;

/// The stranded GPUs over time; `None` unless it is known which GPUs each node had free.
pub(crate) fn stranded_gpus(trace: &Trace, stays: &Stays, span: Span) -> Result<Option<Steps>> {
    let Some(platform) = trace.platform.as_ref().filter(|it| it.states(Resource::Gpus)) else {
        return Ok(None);
    };
    if !stays.knows(Resource::Gpus) {
        return Ok(None);
    }
    let (mut events, mut distinct, mut numbers) = (Vec::new(), Vec::new(), FxHashMap::default());
    let placed = holdings(trace, stays, platform, |span, node, holding| {
        let key = (node, holding.amounts, holding.devices.clone());
        let number = *numbers.entry(key).or_insert_with(|| {
            distinct.push((node, holding));
            distinct.len() as u32 - 1
        });
        events.extend([(span.begin, Event::Run(number, 1)), (span.end, Event::Run(number, -1))]);
    })?;
    if !placed {
        return Ok(None);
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
                Event::Run(at, sign) => machine.hold(distinct[at as usize].0, &distinct[at as usize].1, sign),
                Event::Wait(need, sign) => machine.wait(need as usize, sign),
                Event::Capacity(group) => machine.follow_capacity(group as usize, time),
            }
        }
        let now = if machine.wanted.is_empty() { 0 } else { machine.unusable };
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

/// Tells `hold` when each run held what on which node, if that is known. A run on a list of hosts is
/// spread evenly over them.
fn holdings(
    trace: &Trace,
    stays: &Stays,
    platform: &Platform,
    mut hold: impl FnMut(Span, usize, Holding),
) -> Result<bool> {
    let part = |sized_by: usize, parts: usize| {
        let [_, amounts @ ..] = stays.held(sized_by);
        Holding { amounts: amounts.map(|amount| amount / parts as i64), devices: Vec::new() }
    };
    let texts = Placed::texts(trace);
    let is_detailed = texts[0].words().any(|word| word.contains('('));
    if platform.nodes() == 1 && !is_detailed {
        stays.running(0..trace.len(), |stay| hold(stay.span, 0, part(stay.sized_by, 1)));
        return Ok(true);
    }
    let Some(placed) = Placed::of(trace, &texts) else { return Ok(false) };
    let numbers: FxHashMap<String, usize> = platform.names().into_iter().zip(0..).collect();
    let parsed = placed.parse()?;
    for (stay, number) in &placed.runs {
        let hosts: Vec<(&String, Holding)> = match &parsed[*number as usize] {
            Allocation::Numbered(_) => return Ok(false),
            Allocation::Hosts(hosts) => {
                hosts.iter().map(|it| (it, part(stay.sized_by, hosts.len()))).collect()
            }
            Allocation::Holdings(holdings) => holdings.iter().map(|(host, it)| (host, it.clone())).collect(),
        };
        for (host, holding) in hosts {
            let Some(node) = numbers.get(host) else { return Ok(false) };
            hold(stay.span, *node, holding);
        }
    }
    Ok(true)
}

/// What one part of a job needs of one node.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Need {
    amounts: [i64; 3],
    /// For each group of nodes, whether it may be used.
    groups: Vec<bool>,
}

/// The distinct needs for GPUs, and those of each request.
fn needs(requests: &[Request], platform: &Platform) -> (Vec<Need>, Vec<Vec<u32>>) {
    let (mut needs, mut numbers) = (Vec::new(), FxHashMap::default());
    let mut number = |request: &Request, part: &Part| {
        let groups = platform.groups.iter().map(|it| request.may_use(it) && part.accepts(it, platform));
        *numbers.entry(Need { amounts: part.each, groups: groups.collect() }).or_insert_with_key(|need| {
            needs.push(need.clone());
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

/// What is free on a node. Nodes with the same room are judged together.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Room {
    group: usize,
    amounts: [i64; 3],
    /// The most GPUs that one part can have: the whole free ones, else the largest free share.
    gpus_at_once: i64,
}

impl Room {
    fn fits(&self, need: &Need) -> bool {
        need.groups[self.group]
            && need.amounts[GPUS] <= self.gpus_at_once
            && need.amounts.iter().zip(self.amounts).all(|(needed, free)| *needed <= free)
    }
}

#[derive(Clone, Default)]
struct Node {
    capacity: [i64; 3],
    used: [i64; 3],
    /// The share in use of each GPU, where the log tells them apart.
    devices: Vec<i64>,
    room: Room,
}

struct Machine<'a> {
    platform: &'a Platform,
    nodes: Vec<Node>,
    needs: Vec<Need>,
    /// How many waiting parts have each need, and the needs that any has.
    waiting: Vec<i64>,
    wanted: Vec<usize>,
    /// For each room with free GPUs: the nodes that have it, and the wanted needs that it fits.
    rooms: FxHashMap<Room, (i64, i64)>,
    /// The free GPUs in rooms that fit none.
    unusable: i64,
}

impl<'a> Machine<'a> {
    fn new(platform: &'a Platform, needs: Vec<Need>) -> Self {
        let nodes = platform.groups.iter().enumerate().flat_map(|(group, nodes)| {
            let node = Node { room: Room { group, ..Room::default() }, ..Node::default() };
            std::iter::repeat_n(node, nodes.count as usize)
        });
        let (nodes, waiting) = (nodes.collect(), vec![0; needs.len()]);
        Self { platform, nodes, needs, waiting, wanted: Vec::new(), rooms: FxHashMap::default(), unusable: 0 }
    }

    fn hold(&mut self, at: usize, holding: &Holding, sign: i8) {
        let node = &mut self.nodes[at];
        crate::parallel::add(&mut node.used, holding.amounts.map(|amount| i64::from(sign) * amount));
        for &(device, share) in &holding.devices {
            node.devices.resize(node.devices.len().max(device as usize + 1), 0);
            node.devices[device as usize] += i64::from(sign) * share.0;
        }
        self.refresh(at);
    }

    fn follow_capacity(&mut self, group: usize, time: Time) {
        let first: usize = self.platform.groups[..group].iter().map(|it| it.count as usize).sum();
        let group = &self.platform.groups[group];
        let (in_service, percent, _) = group.state_at(time);
        for at in 0..group.count {
            let amount = |resource| if at < in_service { group.per_node_at(resource, percent) } else { 0 };
            self.nodes[first + at as usize].capacity = Resource::ALL.map(amount);
            self.refresh(first + at as usize);
        }
    }

    fn refresh(&mut self, at: usize) {
        let (node, one) = (&mut self.nodes[at], Milli::ONE.0);
        let amounts = [0, 1, 2].map(|at| (node.capacity[at] - node.used[at]).max(0));
        let shares = node.devices.iter().filter(|used| (1..one).contains(*used)).map(|used| one - used);
        let whole = amounts[GPUS] - shares.clone().sum::<i64>();
        let room = Room { amounts, gpus_at_once: shares.fold(whole, i64::max), ..node.room };
        let old = std::mem::replace(&mut node.room, room);
        for (room, sign) in [(room, 1), (old, -1)].into_iter().filter(|(room, _)| room.amounts[GPUS] > 0) {
            let fitting = || self.wanted.iter().filter(|need| room.fits(&self.needs[**need])).count() as i64;
            let (nodes, fits) = self.rooms.entry(room).or_insert_with(|| (0, fitting()));
            *nodes += sign;
            self.unusable += if *fits == 0 { sign * room.amounts[GPUS] } else { 0 };
            if *nodes == 0 {
                self.rooms.remove(&room);
            }
        }
    }

    fn wait(&mut self, need: usize, sign: i8) {
        let sign = i64::from(sign);
        self.waiting[need] += sign;
        match (sign, self.waiting[need]) {
            (1, 1) => self.wanted.push(need),
            (-1, 0) => self.wanted.retain(|other| *other != need),
            _ => return,
        }
        for (room, (nodes, fits)) in self.rooms.iter_mut().filter(|(room, _)| room.fits(&self.needs[need])) {
            if *fits == 0 || *fits + sign == 0 {
                self.unusable -= sign * *nodes * room.amounts[GPUS];
            }
            *fits += sign;
        }
    }
}
