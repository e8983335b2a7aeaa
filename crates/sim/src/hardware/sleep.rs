//! Nodes that sleep while idle. A job takes awake nodes if they suffice; otherwise it holds sleeping
//! ones too, and starts once they have woken.

use std::{cmp::Reverse, collections::BinaryHeap};

use jobtrace_model::{
    Duration, Error, NodeState, Platform, Result, Span, StateSpan, Time,
    ces::{self, Controller},
};

use crate::{Layout, Policy, Workload, cluster::Piece, policy::choices};

choices! {
    /// When idle nodes sleep.
    Power, "power policy" {
        On = "on", "Never";
        Sleep = "sleep", "Once they have been idle for `timeout`";
        Ces = "ces", "When demand has fallen and is forecast to, as in Helios' CES";
    }
}

/// CES takes no more steps than these, which are those of a century.
const MOST_STEPS: usize = 100 * 365 * 144;

#[derive(Clone, Copy, Debug)]
struct Node {
    domain: u32,
    /// Its place in that domain.
    place: u32,
    pieces: u32,
    asleep_since: Option<Time>,
    /// When it last became able to run a job, or will; and when it was last left with none.
    ready: Time,
    idle_since: Time,
}

#[derive(Debug)]
struct Ces {
    controller: Controller,
    series: Vec<u32>,
    /// The most nodes that have been busy in this step, and when that ends.
    peak: u32,
    step_end: Time,
}

#[derive(Debug)]
pub(super) struct Sleep {
    /// In the order of the platform.
    nodes: Vec<Node>,
    /// For each domain, the place in the platform of each of its nodes.
    places: Vec<Vec<u32>>,
    busy: u32,
    asleep: u32,
    timeout: Duration,
    wake: Duration,
    /// When each node was left idle, unless CES decides.
    idle: BinaryHeap<Reverse<(Time, u32)>>,
    ces: Option<Ces>,
    stays: Vec<(u32, NodeState, Span)>,
}

impl Sleep {
    pub fn new(workload: &Workload, layout: &Layout, policy: &Policy) -> Result<Option<Self>> {
        let platform = &workload.platform;
        if policy.power == Power::On {
            return Ok(None);
        } else if platform.nodes() < 2 {
            return Err(Error::input("nodes can only sleep on a machine of several, and this is one pool")
                .hint("pass --nodes N or --cpus-per-node N"));
        }
        let first = workload.jobs.first().map_or(Time::ZERO, |job| job.arrival);
        let of_group = |(group, first): &(usize, u32)| *first..first + platform.groups[*group].count;
        let places: Vec<Vec<u32>> =
            layout.domains.iter().map(|it| it.groups.iter().flat_map(of_group).collect()).collect();
        let idle =
            Node { domain: 0, place: 0, pieces: 0, asleep_since: None, ready: first, idle_since: first };
        let mut nodes = vec![idle; platform.nodes() as usize];
        for (domain, places) in (0..).zip(&places) {
            (0..)
                .zip(places)
                .for_each(|(place, node)| nodes[*node as usize] = Node { domain, place, ..idle });
        }
        let ces = (policy.power == Power::Ces).then(|| Ces {
            controller: Controller::new(policy.ces),
            series: Vec::new(),
            peak: 0,
            step_end: first + ces::STEP,
        });
        let idle =
            (0..nodes.len() as u32).filter(|_| ces.is_none()).map(|node| Reverse((first, node))).collect();
        let (timeout, wake) = (policy.timeout, policy.wake);
        Ok(Some(Self { nodes, places, busy: 0, asleep: 0, timeout, wake, idle, ces, stays: Vec::new() }))
    }

    /// Makes the changes that fall before `now`, and gives each node's domain, place and whether it sleeps.
    pub fn catch_up(&mut self, now: Time) -> Vec<(u32, usize, bool)> {
        let mut changed = Vec::new();
        while let Some(&Reverse((since, at))) = self.idle.peek().filter(|it| it.0.0 + self.timeout < now) {
            self.idle.pop();
            let node = &self.nodes[at as usize];
            if node.pieces == 0 && node.idle_since == since && node.asleep_since.is_none() {
                changed.push(self.put_to_sleep(at, since + self.timeout));
            }
        }
        while let Some(ces) =
            self.ces.as_mut().filter(|ces| ces.step_end < now && ces.series.len() < MOST_STEPS)
        {
            let (time, total) = (ces.step_end, self.nodes.len() as u32);
            ces.series.push(std::mem::replace(&mut ces.peak, self.busy));
            ces.step_end = time + ces::STEP;
            let asleep =
                total - ces.controller.step(&ces.series, total, |steps| ces::forecast(&ces.series, steps));
            self.keep_asleep(asleep, time, &mut changed);
        }
        changed
    }

    /// Wakes the first sleeping nodes, or puts the last idle ones to sleep, until so many sleep.
    fn keep_asleep(&mut self, count: u32, time: Time, changed: &mut Vec<(u32, usize, bool)>) {
        let mut all = 0..self.nodes.len() as u32;
        while self.asleep > count
            && let Some(at) = all.find(|at| self.nodes[*at as usize].asleep_since.is_some())
        {
            self.wake_up(at, time);
            changed.push((self.nodes[at as usize].domain, self.nodes[at as usize].place as usize, false));
        }
        let is_idle = |node: &Node| node.pieces == 0 && node.asleep_since.is_none() && node.ready <= time;
        while self.asleep < count
            && let Some(at) = all.rfind(|at| is_idle(&self.nodes[*at as usize]))
        {
            changed.push(self.put_to_sleep(at, time));
        }
    }

    fn put_to_sleep(&mut self, at: u32, time: Time) -> (u32, usize, bool) {
        let node = &mut self.nodes[at as usize];
        node.asleep_since = Some(time);
        self.asleep += 1;
        (node.domain, node.place as usize, true)
    }

    /// Sets a sleeping node on its way up at `time`, or as soon after as it fell asleep.
    fn wake_up(&mut self, at: u32, time: Time) {
        let node = &mut self.nodes[at as usize];
        let Some(since) = node.asleep_since.take() else { return };
        let begin = time.max(since);
        (node.ready, self.asleep) = ((time + self.wake).max(begin), self.asleep - 1);
        self.stays.push((at, NodeState::Asleep, Span { begin: since, end: begin }));
        self.stays.push((at, NodeState::SwitchingOn, Span { begin, end: node.ready }));
    }

    /// Gives nodes to a run, and says how long it waits for them. Those of a run that is `foreseen` were
    /// woken in time. `woken` hears the place of each that slept.
    pub fn claim(
        &mut self,
        domain: u32,
        pieces: &[Piece],
        now: Time,
        foreseen: bool,
        mut woken: impl FnMut(usize),
    ) -> Duration {
        let mut ready = now;
        for piece in pieces {
            let at = self.places[domain as usize][piece.node as usize];
            if self.nodes[at as usize].asleep_since.is_some() {
                self.wake_up(at, if foreseen { now - self.wake } else { now });
                woken(piece.node as usize);
            }
            let node = &mut self.nodes[at as usize];
            self.busy += u32::from(node.pieces == 0);
            (node.pieces, ready) = (node.pieces + 1, ready.max(node.ready));
        }
        self.ces.iter_mut().for_each(|ces| ces.peak = ces.peak.max(self.busy));
        if foreseen { Duration::ZERO } else { ready - now }
    }

    pub fn release(&mut self, domain: u32, pieces: &[Piece], now: Time) {
        for at in pieces.iter().map(|piece| self.places[domain as usize][piece.node as usize]) {
            let node = &mut self.nodes[at as usize];
            node.pieces -= 1;
            if node.pieces == 0 {
                (node.idle_since, self.busy) = (now.max(node.ready), self.busy - 1);
                self.idle.extend(self.ces.is_none().then_some(Reverse((node.idle_since, at))));
            }
        }
    }

    /// The states that nodes were in until `end`. A node that is out of service is in none.
    pub fn finish(mut self, end: Time, platform: &Platform) -> Vec<StateSpan> {
        self.catch_up(end);
        let sleeping = (0..).zip(&self.nodes).filter_map(|(at, node)| Some((at, node.asleep_since?)));
        self.stays
            .extend(sleeping.map(|(at, begin)| (at, NodeState::Asleep, Span { begin, end: Time::NEVER })));
        let homes: Vec<_> =
            platform.groups.iter().flat_map(|group| (0..group.count).map(move |at| (group, at))).collect();
        let mut served = Vec::with_capacity(self.stays.len());
        for (node, state, span) in self.stays {
            let ((group, place), mut begin) = (homes[node as usize], span.begin);
            while begin < span.end.min(end) {
                let (nodes, until) = group.in_service_at(begin);
                served.extend((place < nodes).then_some((
                    node,
                    state,
                    Span { begin, end: until.min(span.end) },
                )));
                begin = until;
            }
        }
        StateSpan::gather(served.into_iter())
    }
}
