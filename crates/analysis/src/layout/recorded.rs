//! Rows from the `allocation` column.

use jobtrace_model::{
    Intervals, JobIndex, Milli, Notes, Platform, Resource, Result, Span, Text, Time, Trace, hostlist, job,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Block, Gap, Layout, Rows, check_rows};
use crate::grouping::natural_order;

/// The runs that have a time and an allocation, each with the number of its allocation.
struct Placed<'a> {
    runs: Vec<(JobIndex, Span, u32)>,
    allocations: Vec<&'a str>,
    /// The runs that held something, somewhere unknown.
    unplaced: usize,
}

impl<'a> Placed<'a> {
    fn of(trace: &Trace, [jobs, parts]: &'a [Text; 2]) -> Self {
        let mut placed = Self { runs: Vec::with_capacity(trace.len()), allocations: Vec::new(), unplaced: 0 };
        let mut numbers = [jobs, parts].map(|text| vec![None; text.words().len()]);
        for run in trace.runs() {
            let Some(span) = run.span().filter(|span| span.begin < span.end) else { continue };
            let (text, numbers, row) = match run.part {
                Some(part) if !parts.is_empty() => (parts, &mut numbers[1], part as usize),
                _ => (jobs, &mut numbers[0], run.job.row()),
            };
            let Some(code) = text.code(row) else {
                placed.unplaced += 1;
                continue;
            };
            let number = numbers[code as usize].get_or_insert_with(|| {
                placed.allocations.push(text.word(code));
                placed.allocations.len() as u32 - 1
            });
            placed.runs.push((run.job, span, *number));
        }
        placed
    }

    /// The blocks of the runs, given the rows of each allocation.
    fn blocks(&self, sets: &[Intervals]) -> Vec<Block> {
        let blocks = self.runs.iter().flat_map(|&(job, span, number)| {
            sets[number as usize].ranges().iter().map(move |&(low, high)| Block {
                job,
                span,
                rows: low..high + 1,
            })
        });
        blocks.collect()
    }
}

/// The layout that the log gives; `None` if it gives none, or none of the `resource` that is wanted.
pub(super) fn lay_out(
    trace: &Trace,
    resource: Option<Resource>,
    notes: &mut Notes,
) -> Result<Option<Layout>> {
    let texts = [&trace.jobs, &trace.runs.rows].map(|table| table.text(job::ALLOCATION));
    if texts[0].is_empty() {
        return Ok(None);
    }
    let placed = Placed::of(trace, &texts);
    let sets: Option<Vec<Intervals>> = placed.allocations.par_iter().map(|it| Intervals::parse(it)).collect();
    let layout = match sets {
        _ if placed.runs.is_empty() => return Ok(None),
        Some(_) if resource == Some(Resource::Gpus) => return Ok(None),
        Some(sets) => numbered(trace, &placed, &sets)?,
        None if resource.is_some() => return Ok(None),
        None => on_hosts(trace, &placed, notes)?,
    };
    notes.count(placed.unplaced, "run", "with no allocation counted as holding nothing");
    Ok(Some(layout))
}

/// The resources go from the lowest number in use to the highest, or as far as the platform does.
fn numbered(trace: &Trace, placed: &Placed, sets: &[Intervals]) -> Result<Layout> {
    let ranges = sets.iter().flat_map(Intervals::ranges);
    let end = check_rows(ranges.clone().map(|(_, high)| i64::from(*high) + 1).max().unwrap_or(0))?;
    let mut rows = ranges.map(|(low, _)| *low).min().unwrap_or(0)..end;
    let cpus = trace.jobs.values(job::CPUS);
    let is_cpus = |(job, _, number): &(JobIndex, Span, u32)| {
        cpus.get(job.row()) == Some(Milli::whole(sets[*number as usize].count() as i64))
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

/// The resources are the platform's nodes, and then any other hosts that jobs ran on.
fn on_hosts(trace: &Trace, placed: &Placed, notes: &mut Notes) -> Result<Layout> {
    let named = |platform: &&Platform| platform.groups.iter().all(|it| it.names.len() == it.count as usize);
    let platform = trace.platform.as_ref().filter(named);
    let mut names: Vec<String> =
        platform.iter().flat_map(|it| &it.groups).flat_map(|it| it.names.clone()).collect();
    let mut numbers: FxHashMap<String, u32> = names.iter().cloned().zip(0..).collect();
    let known = names.len();
    let mut lists = Vec::with_capacity(placed.allocations.len());
    for allocation in &placed.allocations {
        let hosts = hostlist::expand(allocation).map_err(|error| error.in_column(job::ALLOCATION.name))?;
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
fn outages(platform: &Platform, rows_each: impl Fn(&jobtrace_model::NodeGroup) -> u32) -> Vec<Gap> {
    let (mut first, mut outages) = (0, Vec::new());
    for group in &platform.groups {
        let each = rows_each(group);
        for (at, (from, nodes)) in group.in_service.iter().enumerate() {
            let begin = if at == 0 { Time(i64::MIN) } else { *from };
            let end = group.in_service.get(at + 1).map_or(Time::NEVER, |(from, _)| *from);
            outages.push(Gap {
                span: Span { begin, end },
                rows: first + nodes * each..first + group.count * each,
            });
        }
        first += group.count * each;
    }
    outages.retain(|outage| outage.rows.start < outage.rows.end);
    outages
}
