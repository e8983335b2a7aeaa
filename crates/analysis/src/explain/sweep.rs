//! One pass over a schedule's instants. Each class of waiting jobs keeps a clock for each cause, and
//! a job's wait is the difference of those clocks, so the length of the queue costs nothing.

use jobtrace_model::{Duration, JobIndex, Platform, Resource, Span, Time};
use rayon::prelude::*;

use super::{
    Cause, Idle, Split, Waiting,
    demand::{Demands, Piece},
    holdings::{Held, Holdings, Share},
};

pub(super) struct Swept {
    pub idle: [Idle; 2],
    /// The causes of the watched job's stretches, in order of time.
    pub watched: Vec<(Span, Cause)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Resize,
    End,
    Start,
    Leave,
    Join,
}

pub(super) fn run(
    platform: &Platform,
    demands: &Demands,
    holdings: &mut Holdings,
    waiting: &[Waiting],
    counted: Span,
    watched: Option<JobIndex>,
    waits: &mut [Option<Split>],
) -> Swept {
    let mut events: Vec<(Time, Event, u32)> = Vec::with_capacity(2 * (holdings.runs.len() + waiting.len()));
    for (at, run) in (0..).zip(&holdings.runs) {
        events.extend([(run.span.begin, Event::Start, at), (run.span.end, Event::End, at)]);
    }
    for (at, stretch) in (0..).zip(waiting) {
        events.extend([(stretch.span.begin, Event::Join, at), (stretch.span.end, Event::Leave, at)]);
    }
    let times = || events.iter().map(|event| event.0).chain([counted.begin, counted.end]);
    let (first, last) = (times().min().unwrap_or(counted.begin), times().max().unwrap_or(counted.end));
    for (at, group) in (0..).zip(&platform.groups) {
        let changes =
            std::iter::successors(Some(first), |time| Some(group.state_at(*time).2).filter(|it| *it < last));
        events.extend(changes.chain([last]).map(|time| (time, Event::Resize, at)));
    }
    events.par_sort_unstable();

    let mut machine = Machine::new(platform, demands, &holdings.groups);
    let mut queue = Queue::new(demands);
    let (mut swept, mut watching) = (Swept { idle: Default::default(), watched: Vec::new() }, None);
    let mut instants = events.chunk_by(|left, right| left.0 == right.0).peekable();
    while let Some(instant) = instants.next() {
        let now = instant[0].0;
        for &(_, event, at) in instant {
            match event {
                Event::Resize => machine.resize(at as usize, now),
                Event::Start => machine.start(&mut holdings.runs[at as usize]),
                Event::End => {
                    holdings.runs[at as usize].shares.iter().flatten().for_each(|it| machine.add(it, 1))
                }
                Event::Join | Event::Leave => {
                    let (job, joins) = (waiting[at as usize].job, event == Event::Join);
                    let class = demands.of_job[job.row()] as usize;
                    // A clock read on joining is taken off, and one read on leaving is added.
                    let parts = waits[job.row()].iter_mut().flatten().zip(queue.clocks[class]);
                    parts.for_each(|(part, clock)| *part = if joins { *part - clock } else { *part + clock });
                    if joins {
                        queue.join(class)
                    } else {
                        queue.leave(class)
                    }
                    if watched == Some(job) {
                        watching = joins.then_some(class);
                    }
                }
            }
        }
        let Some(next) = instants.peek() else { break };
        let span = Span { begin: now, end: next[0].0 };
        machine.sum_scopes();
        queue.pass(&mut machine, span.length());
        machine.count_idle(&mut queue.asked, span.within(counted).length(), &mut swept.idle);
        if let Some(cause) = watching.map(|class| machine.cause(class)) {
            match swept.watched.last_mut() {
                Some((last, same)) if (last.end, *same) == (now, cause) => last.end = span.end,
                _ => swept.watched.push((span, cause)),
            }
        }
    }
    swept
}

/// The waiting jobs, by class.
struct Queue {
    /// Each class that has any, with how many.
    classes: Vec<(usize, i64)>,
    places: Vec<usize>,
    clocks: Vec<Split>,
    /// For the jobs that would fit and for the others, the CPUs and GPUs asked of each scope.
    asked: [Vec<[i64; 2]>; 2],
}

impl Queue {
    fn new(demands: &Demands) -> Self {
        let (classes, scopes) = (demands.classes.len(), demands.scopes.len());
        let asked = [vec![[0; 2]; scopes], vec![[0; 2]; scopes]];
        Self {
            classes: Vec::new(),
            places: vec![usize::MAX; classes],
            clocks: vec![Split::default(); classes],
            asked,
        }
    }

    fn join(&mut self, class: usize) {
        if self.places[class] == usize::MAX {
            self.places[class] = self.classes.len();
            self.classes.push((class, 0));
        }
        self.classes[self.places[class]].1 += 1;
    }

    fn leave(&mut self, class: usize) {
        let at = self.places[class];
        self.classes[at].1 -= 1;
        if self.classes[at].1 == 0 {
            self.places[self.classes[self.classes.len() - 1].0] = at;
            self.classes.swap_remove(at);
            self.places[class] = usize::MAX;
        }
    }

    /// Lets `length` go by on the machine as it is.
    fn pass(&mut self, machine: &mut Machine<'_>, length: Duration) {
        self.asked.iter_mut().for_each(|asked| asked.fill([0; 2]));
        for &(class, jobs) in &self.classes {
            let cause = machine.cause(class);
            self.clocks[class][cause as usize].0 += length.0;
            let class = &machine.demands.classes[class];
            let asked = &mut self.asked[usize::from(cause != Cause::Policy)][class.scope];
            *asked = [0, 1].map(|at| asked[at].saturating_add(class.total[at].saturating_mul(jobs)));
        }
    }
}

/// What is free.
struct Machine<'a> {
    platform: &'a Platform,
    demands: &'a Demands,
    groups: &'a [u32],
    first_nodes: Vec<u32>,
    free: Vec<[i64; 3]>,
    sizes: Vec<[i64; 3]>,
    in_service: [i64; 3],
    /// Groups that are in the same scopes make a zone. This is each group's.
    zones: Vec<usize>,
    zones_of_scopes: Vec<Vec<usize>>,
    zone_free: Vec<[i64; 3]>,
    scope_free: Vec<[i64; 3]>,
    /// For each piece that is kept count of, how many fit and the nodes changed since that was asked.
    fitting: Vec<Option<(i64, usize)>>,
    counted: Vec<usize>,
}

impl<'a> Machine<'a> {
    fn new(platform: &'a Platform, demands: &'a Demands, groups: &'a [u32]) -> Self {
        let mut members: Vec<Vec<bool>> = Vec::new();
        let zone = |group: usize| {
            let scopes: Vec<bool> = demands.scopes.iter().map(|scope| scope[group]).collect();
            members.iter().position(|known| *known == scopes).unwrap_or_else(|| {
                members.push(scopes);
                members.len() - 1
            })
        };
        let zones = (0..platform.groups.len()).map(zone).collect();
        let zones_of = |scope: usize| {
            // What the fewest others can use is given out first.
            let mut zones: Vec<usize> = (0..members.len()).filter(|zone| members[*zone][scope]).collect();
            zones.sort_by_key(|zone| members[*zone].iter().filter(|it| **it).count());
            zones
        };
        Self {
            platform,
            demands,
            groups,
            first_nodes: (0..=platform.groups.len() as u32)
                .map(|at| groups.partition_point(|it| *it < at) as u32)
                .collect(),
            free: vec![[0; 3]; groups.len()],
            sizes: vec![[0; 3]; groups.len()],
            in_service: [0; 3],
            zones,
            zones_of_scopes: (0..demands.scopes.len()).map(zones_of).collect(),
            zone_free: vec![[0; 3]; members.len()],
            scope_free: vec![[0; 3]; demands.scopes.len()],
            fitting: vec![None; demands.pieces.len()],
            counted: Vec::new(),
        }
    }

    fn resize(&mut self, group: usize, now: Time) {
        let (nodes, percent, _) = self.platform.groups[group].state_at(now);
        let full = Resource::ALL.map(|it| self.platform.groups[group].per_node_at(it, percent));
        for (at, node) in (0..).zip(self.first_nodes[group]..self.first_nodes[group + 1]) {
            let size = if at < nodes { full } else { [0; 3] };
            let before = std::mem::replace(&mut self.sizes[node as usize], size);
            if before != size {
                let each = [0, 1, 2].map(|at| size[at] - before[at]);
                self.in_service = [0, 1, 2].map(|at| self.in_service[at].saturating_add(each[at]));
                self.add(&Share { nodes: node..node + 1, each }, 1);
            }
        }
    }

    fn start(&mut self, run: &mut Held) {
        match &run.shares {
            Some(shares) => shares.iter().for_each(|share| self.add(share, -1)),
            None => run.shares = Some(self.take_anywhere(run)),
        }
    }

    /// Takes the first nodes that hold the run's pieces, and then whatever is free for what is left.
    fn take_anywhere(&mut self, run: &Held) -> Vec<Share> {
        let demands = self.demands;
        let class = &demands.classes[demands.of_job[run.job.row()] as usize];
        let (mut shares, mut left, groups) = (Vec::<Share>::new(), run.total, self.groups);
        let usable = |scope: usize| {
            (0..).zip(groups).filter(move |it| demands.scopes[scope][*it.1 as usize]).map(|it| it.0)
        };
        let mut take = |machine: &mut Self, shares: &mut Vec<Share>, node: u32, most: [i64; 3]| {
            let each = [0, 1, 2].map(|at| most[at].clamp(0, left[at]));
            if each != [0; 3] {
                left = [0, 1, 2].map(|at| left[at] - each[at]);
                shares.push(Share { nodes: node..node + 1, each });
                machine.add(&shares[shares.len() - 1], -1);
            }
            left == [0; 3]
        };
        let mut done = false;
        for &(piece, count, _) in class.pieces.iter().flatten() {
            let (piece, mut count, earlier) = (&demands.pieces[piece], i64::from(count), shares.len());
            for node in usable(piece.scope) {
                let fit = piece.fitting(self.free[node as usize]).min(count);
                if fit > 0 && !(piece.alone && shares[..earlier].iter().any(|it| it.nodes.start == node)) {
                    done = take(self, &mut shares, node, piece.each.map(|each| each * fit));
                    count -= fit;
                }
                if count == 0 {
                    break;
                }
            }
        }
        // More may have run than the machine has. That goes on the first node, to be owed there.
        let owed = usable(class.scope).take(1).map(|node| (node, true));
        for (node, all) in usable(class.scope).map(|node| (node, false)).chain(owed) {
            let most = if all { [i64::MAX; 3] } else { self.free[node as usize] };
            if done || take(self, &mut shares, node, most) {
                break;
            }
        }
        shares
    }

    /// Adds `sign` times a share to what is free.
    fn add(&mut self, share: &Share, sign: i64) {
        let group = self.groups[share.nodes.start as usize] as usize;
        let nodes = &mut self.free[share.nodes.start as usize..share.nodes.end as usize];
        for alike in nodes.chunk_by_mut(|left, right| left == right) {
            let (before, count) = (alike[0], alike.len() as i64);
            let after = [0, 1, 2].map(|at| before[at].saturating_add(sign * share.each[at]));
            alike.fill(after);
            let sum = &mut self.zone_free[self.zones[group]];
            *sum = [0, 1, 2]
                .map(|at| sum[at].wrapping_add((after[at].max(0) - before[at].max(0)).wrapping_mul(count)));
            // A count is kept up until that has cost as much as counting afresh would.
            self.counted.retain(|&at| {
                let (piece, kept) = (&self.demands.pieces[at], &mut self.fitting[at]);
                if let Some((fitting, changes)) = kept {
                    if self.demands.scopes[piece.scope][group] {
                        *fitting += count * (piece.fitting(after) - piece.fitting(before));
                    }
                    *changes += 1;
                }
                kept.take_if(|(_, changes)| *changes > self.groups.len() / 2).is_none()
            });
        }
    }

    fn sum_scopes(&mut self) {
        for (sum, zones) in self.scope_free.iter_mut().zip(&self.zones_of_scopes) {
            let add = |sum: [i64; 3], zone: &usize| {
                [0, 1, 2].map(|at| sum[at].saturating_add(self.zone_free[*zone][at]))
            };
            *sum = zones.iter().fold([0; 3], add);
        }
    }

    /// Why a job of this class waits now.
    #[inline]
    fn cause(&mut self, class: usize) -> Cause {
        let class = &self.demands.classes[class];
        let free = self.scope_free[class.scope];
        if (0..3).any(|at| class.total[at] > free[at]) {
            Cause::Capacity
        } else if class
            .pieces
            .as_ref()
            .is_some_and(|it| it.iter().all(|(piece, _, needed)| self.count(*piece) >= *needed))
        {
            Cause::Policy
        } else {
            Cause::Fragmentation
        }
    }

    /// How many of a piece fit.
    #[inline]
    fn count(&mut self, at: usize) -> i64 {
        let count = self.fitting[at].map(|(count, _)| count).unwrap_or_else(|| {
            self.counted.push(at);
            let piece = &self.demands.pieces[at];
            let groups =
                self.first_nodes.windows(2).zip(&self.demands.scopes[piece.scope]).filter(|it| *it.1);
            let nodes = groups.flat_map(|(ends, _)| &self.free[ends[0] as usize..ends[1] as usize]);
            nodes.map(|free| piece.fitting(*free)).sum()
        });
        self.fitting[at] = Some((count, 0));
        count
    }

    fn count_idle(&self, asked: &mut [Vec<[i64; 2]>; 2], length: Duration, idle: &mut [Idle; 2]) {
        for (at, idle) in idle.iter_mut().enumerate().filter(|(at, _)| self.in_service[*at] > 0) {
            let mut free: Vec<i64> = self.zone_free.iter().map(|free| free[at]).collect();
            let [held_back, wrong_shape] = asked.each_mut().map(|asked| {
                let mut given = 0;
                for (asked, zones) in asked.iter_mut().zip(&self.zones_of_scopes).filter(|it| it.0[at] > 0) {
                    for zone in zones {
                        let part = free[*zone].min(asked[at]);
                        (free[*zone], asked[at], given) =
                            (free[*zone] - part, asked[at] - part, given + part);
                    }
                }
                given
            });
            let area = |amount: i64| i128::from(amount) * i128::from(length.0);
            idle.capacity += area(self.in_service[at]);
            idle.no_demand += area(free.iter().sum());
            idle.wrong_shape += area(wrong_shape);
            idle.held_back += area(held_back);
        }
    }
}

impl Piece {
    /// How many a node with this much `free` takes.
    #[inline]
    fn fitting(&self, free: [i64; 3]) -> i64 {
        let fits = (0..3).fold(true, |fits, at| fits & (self.each[at] <= free[at].max(0)));
        if self.alone || !fits {
            return fits.into();
        }
        (0..3).filter_map(|at| free[at].checked_div(self.each[at])).fold(u32::MAX.into(), i64::min)
    }
}
