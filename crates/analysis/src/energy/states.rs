//! How many nodes were in each state, over time.

use std::borrow::Cow;

use jobtrace_model::{Census, Error, Milli, NodeState, Notes, Result, Span, Steps, Time, Trace, job};

use super::occupancy::{Nodes, Tally, service_changes};

/// A count at each change: the trace's own, else one from its schedule and power states.
pub(crate) fn census<'a>(trace: &'a Trace, notes: &mut Notes) -> Result<Cow<'a, [Census]>> {
    if !trace.power.census.is_empty() {
        return Ok(Cow::Borrowed(&trace.power.census));
    }
    if !trace.is_empty() && trace.jobs.values(job::START).known().next().is_none() {
        return Err(Error::input("no job has a start, so what the nodes did is not known")
            .hint("replay the trace first, with `jobtrace simulate`"));
    }
    let platform = trace.platform.as_ref().ok_or_else(|| {
        Error::input("the nodes of the machine are not known")
            .hint("pass --nodes N or --platform FILE, or Batsim's file of machine states")
    })?;
    let Some(extent) = trace.span() else { return Ok(Cow::Owned(Vec::new())) };
    let nodes = Nodes::of(platform);
    let groups = &nodes.platform.groups;

    // Runs with no known place count as packed onto the fewest nodes, of the largest size.
    let (mut busy, mut loose, mut unplaced) = (Tally::new(), Tally::new(), 0);
    let largest = |of: fn(&jobtrace_model::NodeGroup) -> Option<Milli>| {
        groups.iter().filter_map(of).max().map(|it| it.0)
    };
    let by_gpus = largest(|group| group.gpus).filter(|gpus| *gpus > 0);
    let size = by_gpus.or(largest(|group| group.cpus)).unwrap_or(1).max(1);
    nodes.each_run(trace, |span, held, shares| match shares {
        Some(shares) => shares.iter().for_each(|share| busy.hold(share.node, span, 1)),
        None => {
            unplaced += usize::from(size != Milli::ONE.0);
            loose.hold((), span, held[usize::from(by_gpus.is_some())]);
        }
    })?;
    notes.count(unplaced, "run", "had no known nodes, and counted as packed onto the fewest");
    let mut moves = busy.moves(|_, runs| i64::from(runs > 0));
    moves.extend(loose.moves(|(), held| (held + size - 1) / size));
    let computing = Steps::from_moves(0, moves);

    let unavailable = NodeState::ALL.map(|state| {
        let spans = trace.power.spans.iter().filter(|it| it.state == state);
        Steps::from_spans(spans.map(|it| (it.span, it.nodes.count() as i64)))
    });
    let changes = unavailable.iter().chain([&computing]).flat_map(Steps::changes).map(|(time, _)| *time);
    let service = groups.iter().flat_map(service_changes);
    let Span { begin, end } = extent;
    let mut times: Vec<Time> =
        changes.chain(service).filter(|time| (begin..end).contains(time)).chain([begin, end]).collect();
    times.sort_unstable();
    times.dedup();
    let count = |time| {
        let unavailable = unavailable.each_ref().map(|steps| steps.at(time) as u32);
        let in_service: u32 = groups.iter().map(|group| group.state_at(time).0).sum();
        let awake = in_service.saturating_sub(unavailable.iter().sum());
        let computing = (computing.at(time) as u32).min(awake);
        Census { time, unavailable, idle: awake - computing, computing }
    };
    Ok(times.into_iter().map(count).collect())
}
