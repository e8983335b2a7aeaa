//! The power of a schedule on a platform that states its watts.

use jobtrace_model::{
    Error, Milli, NodeGroup, NodeState, Notes, Platform, Resource, Result, Span, Steps, Time, Trace,
    power::Processor,
};

use super::{
    nanowatts,
    occupancy::{Nodes, Tally, each_span, service_changes},
};

/// Nanowatts must fit in 64 bits, with room for use above capacity.
const MOST_WATTS: f64 = 2e9;
const RESOURCES: [Resource; 2] = [Resource::Cpus, Resource::Gpus];

/// The watts of all nodes in service as if idle, plus what each run adds, less what sleep saves.
pub(super) fn modeled(trace: &Trace, platform: &Platform, notes: &mut Notes) -> Result<Steps> {
    let nodes = Nodes::of(platform);
    let groups = &nodes.platform.groups;
    if groups
        .iter()
        .map(|group| f64::from(group.count) * group.busy_watts().max(group.idle_watts()))
        .sum::<f64>()
        > MOST_WATTS
    {
        return Err(Error::input("the platform draws over 2 GW").hint("check its watts"));
    }
    let unstated =
        groups.iter().filter(|group| !group.hardware.states_power()).map(|group| group.count as usize);
    notes.count(unstated.sum(), "node", "had no stated watts, and counted as drawing none");

    let (mut first, mut moves) = (0, Vec::new());
    for group in groups {
        let idle = |nodes: u32| nanowatts(group.idle_watts() * f64::from(nodes));
        let mut serving = group.state_at(Time(i64::MIN)).0;
        first += idle(serving);
        for time in service_changes(group) {
            let before = std::mem::replace(&mut serving, group.state_at(time).0);
            moves.push((time, idle(serving) - idle(before)));
        }
    }
    let mut hold =
        |span: Span, nanowatts: i64| moves.extend([(span.begin, nanowatts), (span.end, -nanowatts)]);
    sleep(trace, &nodes).for_each(|(span, nanowatts)| hold(span, nanowatts));

    let cpus_known = !Resource::Cpus.held(&trace.jobs).is_empty();
    let rates = |group: &NodeGroup| RESOURCES.map(|resource| group.added_watts(resource, cpus_known));
    let added =
        |rates: [f64; 2], held: [f64; 2]| (rates[0] * held[0] + rates[1] * held[1]) / Milli::ONE.0 as f64;
    let by_processor =
        groups.iter().flat_map(|group| &group.hardware.processors).any(|it| it.watts.is_some());
    let mean = mean_rates(groups, rates);
    let alike = |at: usize| {
        let mut having = groups.iter().filter(|group| group.per_node(RESOURCES[at]) > Some(0));
        having.all(|group| (rates(group)[at] - mean[at]).abs() <= 1e-9)
    };
    if !by_processor && alike(0) && alike(1) {
        each_span(trace, |_, span, held| hold(span, nanowatts(added(mean, held.map(|it| it as f64)))));
        return Ok(Steps::from_moves(first, moves));
    }

    let (mut busy, mut unplaced) = (Tally::new(), 0);
    nodes.each_run(trace, |span, total, shares| {
        let Some(shares) = shares else {
            unplaced += 1;
            return hold(span, nanowatts(added(mean, total.map(|it| it as f64))));
        };
        let mut watts = 0.0;
        for (share, group) in shares.iter().filter_map(|share| Some((share, nodes.group_of(share.node)?))) {
            let part = total.map(|total| total as f64 / shares.len() as f64);
            let held = share.held.map_or(part, |held| held.map(|it| it as f64));
            watts += added(rates(group), held);
            if by_processor {
                busy.hold((share.node, share.processor), span, held[0] as i64);
            }
        }
        hold(span, nanowatts(watts));
    })?;
    notes.count(unplaced, "run", "had no known place on these unlike nodes, and counted at their mean watts");
    moves.extend(busy.moves(|(node, processor), cpus| {
        let all = nodes.group_of(node).map_or(&[][..], |group| &group.hardware.processors);
        nanowatts(filled(processor.map_or(all, |at| &all[at as usize..=at as usize]), cpus))
    }));
    Ok(Steps::from_moves(first, moves))
}

/// The watts that one CPU and one GPU add, on average over the platform. A core counts as one of a full
/// processor.
fn mean_rates(groups: &[NodeGroup], rates: impl Fn(&NodeGroup) -> [f64; 2]) -> [f64; 2] {
    [0, 1].map(|at| {
        let (mut watts, mut units) = (0.0, 0.0);
        for group in groups {
            let (nodes, each) =
                (f64::from(group.count), Milli(group.per_node(RESOURCES[at]).unwrap_or(0)).to_f64());
            let processors = group.hardware.processors.iter().filter(|_| RESOURCES[at] == Resource::Cpus);
            let cores: f64 = processors.map(|it| it.watts_with(it.cores) - it.watts_with(0)).sum();
            watts += nodes * (rates(group)[at] * each + cores);
            units += nodes * each;
        }
        if units > 0.0 { watts / units } else { 0.0 }
    })
}

/// What `processors` draw when so many thousandths of CPUs fill them in turn.
fn filled(processors: &[Processor], cpus: i64) -> f64 {
    let mut left = (cpus.max(0) as u64).div_ceil(Milli::ONE.0 as u64);
    let draw = |processor: &Processor| {
        let busy = left.min(processor.cores.into());
        left -= busy;
        processor.watts_with(busy as u32)
    };
    processors.iter().map(draw).sum()
}

/// The nanowatts by which each stretch of sleep differs from idling. A node on its way up or down
/// draws what an idle one does.
pub(super) fn sleep(trace: &Trace, nodes: &Nodes) -> impl Iterator<Item = (Span, i64)> {
    trace.power.spans.iter().filter(|it| it.state == NodeState::Asleep).map(|it| {
        let each =
            it.nodes.ranges().iter().flat_map(|(low, high)| *low..=*high).filter_map(|it| nodes.group_of(it));
        let watts: f64 = each.map(|group| group.asleep_watts() - group.idle_watts()).sum();
        (it.span, nanowatts(watts))
    })
}
