//! Rows from the `allocation` column.

use jobtrace_model::{
    Allocation, Intervals, JobIndex, Milli, NodeGroup, Notes, Platform, Resource, Result, Span, Time, Trace,
    job,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    Gap, Layout, Placed, Rows, check_rows, main_resource,
    packing::{self, Piece},
};
use crate::{grouping::natural_order, stays::Stay};

/// The layout that the log gives; `None` if it gives none, or none of the `resource` that is wanted.
pub(super) fn lay_out(
    trace: &Trace,
    resource: Option<Resource>,
    notes: &mut Notes,
) -> Result<Option<Layout>> {
    let texts = Placed::texts(trace);
    let Some(placed) = Placed::of(trace, &texts) else { return Ok(None) };
    let layout = if let Some(sets) = placed.numbered() {
        (resource != Some(Resource::Gpus)).then(|| numbered(trace, &placed, &sets)).transpose()?
    } else {
        let allocations = placed.parse()?;
        match within_nodes(trace, &placed, &allocations, resource.unwrap_or_else(|| main_resource(trace)))? {
            None if resource.is_none() => Some(on_hosts(trace, &placed, &allocations, notes)?),
            layout => layout,
        }
    };
    if layout.is_some() {
        notes.count(placed.unplaced, "run", "with no allocation counted as holding nothing");
    }
    Ok(layout)
}

/// The resources go from the lowest number in use to the highest, or as far as the platform does.
fn numbered(trace: &Trace, placed: &Placed, sets: &[Intervals]) -> Result<Layout> {
    let ranges = sets.iter().flat_map(Intervals::ranges);
    let end = check_rows(ranges.clone().map(|(_, high)| i64::from(*high) + 1).max().unwrap_or(0))?;
    let mut rows = ranges.map(|(low, _)| *low).min().unwrap_or(0)..end;
    let cpus = trace.jobs.values(job::CPUS);
    let is_cpus = |(stay, number): &(Stay, u32)| {
        cpus.get(stay.job) == Some(Milli::whole(sets[*number as usize].count() as i64))
    };
    let total = trace.platform.as_ref().and_then(|platform| platform.total(Resource::Cpus));
    if let Some(total) = total.map(|total| total / Milli::ONE.0).filter(|total| *total > rows.len() as i64)
        && placed.runs.iter().all(is_cpus)
    {
        let first = (i64::from(rows.end) - total).max(0);
        rows = first as u32..check_rows(first + total)?;
    }
    Ok(Layout { kind: Rows::Numbered, rows, blocks: placed.blocks(sets), closed: Vec::new() })
}

/// The resources are those of each node in turn; `None` unless the log says what was held on each,
/// and the platform has those nodes. GPUs keep their numbers where the log gives them.
fn within_nodes(
    trace: &Trace,
    placed: &Placed,
    allocations: &[Allocation],
    resource: Resource,
) -> Result<Option<Layout>> {
    let Some(platform) = trace.platform.as_ref().filter(|it| it.states(resource)) else { return Ok(None) };
    let rows_each = |group: &NodeGroup| packing::whole(group.per_node(resource).unwrap_or(0));
    let mut edges = vec![0];
    for group in platform.groups.iter().flat_map(|it| std::iter::repeat_n(it, it.count as usize)) {
        edges.push(check_rows(i64::from(edges[edges.len() - 1]) + rows_each(group))?);
    }
    let numbers: FxHashMap<String, usize> = platform.names().into_iter().zip(0..).collect();
    // For each allocation: the rows that it names, and the amounts on nodes that still need rows.
    let resolve = |allocation: &Allocation| {
        let Allocation::Holdings(holdings) = allocation else { return None };
        let (mut named, mut amounts) = (Vec::new(), Vec::new());
        for (host, holding) in holdings {
            let node = *numbers.get(host)?;
            if resource == Resource::Gpus && !holding.devices.is_empty() {
                named.extend(holding.devices.iter().map(|(device, _)| edges[node] + device));
            } else {
                amounts.push((node, holding.amounts[resource as usize]));
            }
        }
        Some((named.into_iter().map(|row| (row, row)).collect::<Intervals>(), amounts))
    };
    let Some((sets, amounts)) = allocations.par_iter().map(resolve).collect::<Option<(Vec<_>, Vec<_>)>>()
    else {
        return Ok(None);
    };
    let mut pieces = vec![Vec::new(); edges.len() - 1];
    for &(Stay { job, span, .. }, number) in &placed.runs {
        for &(node, amount) in &amounts[number as usize] {
            pieces[node].push(Piece { job: JobIndex::of(job), span, amount });
        }
    }
    let mut layout = Layout {
        kind: Rows::OnNodes(resource),
        rows: 0..edges[edges.len() - 1],
        blocks: placed.blocks(&sets),
        closed: outages(platform, |group| rows_each(group) as u32),
    };
    for (pieces, rows) in pieces.into_iter().zip(edges.windows(2)) {
        packing::pack(pieces, rows[0]..rows[1], None, &mut layout)?;
    }
    Ok(Some(layout))
}

/// The resources are the platform's nodes, and then any other hosts that jobs ran on.
fn on_hosts(trace: &Trace, placed: &Placed, allocations: &[Allocation], notes: &mut Notes) -> Result<Layout> {
    let named = |platform: &&Platform| platform.groups.iter().all(|it| it.names.len() == it.count as usize);
    let platform = trace.platform.as_ref().filter(named);
    let mut names = platform.map(Platform::names).unwrap_or_default();
    let mut numbers: FxHashMap<String, u32> = names.iter().cloned().zip(0..).collect();
    let known = names.len();
    let mut lists = Vec::with_capacity(allocations.len());
    for allocation in allocations {
        let hosts = match allocation {
            Allocation::Numbered(set) => {
                check_rows(set.count() as i64)?;
                set.ranges().iter().flat_map(|(low, high)| *low..=*high).map(|it| it.to_string()).collect()
            }
            Allocation::Hosts(hosts) => hosts.clone(),
            Allocation::Holdings(holdings) => holdings.iter().map(|(host, _)| host.clone()).collect(),
        };
        let number = |host| {
            *numbers.entry(host).or_insert_with_key(|host: &String| {
                names.push(host.clone());
                names.len() as u32 - 1
            })
        };
        lists.push(hosts.into_iter().map(number).map(|at| (at, at)).collect::<Intervals>());
    }
    names[known..].sort_unstable_by(|left, right| natural_order(left, right));
    let mut places = vec![0; names.len()];
    (0..).zip(&names).for_each(|(place, name)| places[numbers[name] as usize] = place);
    let renumber = |list: &Intervals| {
        let hosts = list.ranges().iter().flat_map(|(low, high)| &places[*low as usize..=*high as usize]);
        hosts.map(|place| (*place, *place)).collect()
    };
    let sets: Vec<Intervals> = lists.par_iter().map(renumber).collect();
    notes.add(format!(
        "the resources are whole nodes, numbered from 0 ({}), and one is free while no job runs on it",
        names.first().map_or("", String::as_str).escape_debug()
    ));
    Ok(Layout {
        rows: 0..check_rows(names.len() as i64)?,
        kind: Rows::Nodes(names),
        blocks: placed.blocks(&sets),
        closed: platform.map(|platform| outages(platform, |_| 1)).unwrap_or_default(),
    })
}

/// The rows of the nodes that are out of service, where each node of a group has so many.
fn outages(platform: &Platform, rows_each: impl Fn(&NodeGroup) -> u32) -> Vec<Gap> {
    let (mut first, mut outages) = (0, Vec::new());
    for group in &platform.groups {
        let each = rows_each(group);
        let mut begin = Time(i64::MIN);
        while begin < Time::NEVER {
            let (nodes, end) = group.in_service_at(begin);
            outages.push(Gap {
                span: Span { begin, end },
                rows: first + nodes * each..first + group.count * each,
            });
            begin = end;
        }
        first += group.count * each;
    }
    outages.retain(|outage| outage.rows.start < outage.rows.end);
    outages
}
