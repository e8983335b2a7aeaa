//! What was running and what was waiting, against capacity, over time.

use jobtrace_model::{
    Column, Duration, NodeGroup, Notes, Part, Request, Resource, Result, Span, Steps, Table, Time, Trace,
    Unit, job,
};
use rayon::prelude::*;

use super::{TableKind, TableOptions, over_grid, over_time, put};
use crate::{
    Grid, Grouping,
    ledger::share,
    parallel,
    stays::{Amounts, Stay, Stays},
    stranded::stranded_gpus,
};

pub(super) const KIND: TableKind = TableKind {
    name: "usage",
    about: "Running and queued jobs, CPUs and GPUs against capacity: at each change, or as means",
    options: &["every", "by"],
    reads: &[
        "state",
        "memory_mib",
        "requested_cpus",
        "requested_gpus",
        "requested_memory_mib",
        "allocation",
        "nodes",
        "instances",
        "shapes",
        "gpu_type",
        "queue",
        "cluster",
    ],
    make: usage,
};

/// Running and queued jobs and resources, capacity and utilization: a row at each change, or with
/// `every`, the time-weighted means of each interval. With `by`, each group's rows come in turn.
pub fn usage(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    make(trace, options, notes, options.by.is_empty())
}

/// As [`usage`], but with `stranded_gpus` left unknown, which takes longer to find than all the rest.
pub fn levels(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    make(trace, options, notes, false)
}

fn make(trace: &Trace, options: &TableOptions, notes: &mut Notes, with_stranded: bool) -> Result<Table> {
    let (grouping, stays) = (Grouping::by(trace, &options.by)?, Stays::of(trace));
    stays.note_omissions(notes);
    if trace.platform.is_none() && !trace.is_empty() {
        notes.add(crate::NO_PLATFORM);
    }
    let span = stays.span().filter(|_| with_stranded);
    let stranded = span.map(|span| stranded_gpus(trace, &stays, span)).transpose()?.flatten();
    match options.every.zip(stays.extent) {
        Some((every, extent)) => {
            let extent = Span { end: extent.end.max(extent.begin + Duration(1)), ..extent };
            let grid = Grid::new(extent, trace.window, every, trace.clock(), grouping.len())?;
            Ok(means(trace, &stays, &grouping, &grid, stranded.as_ref()))
        }
        None => Ok(changes(trace, &stays, &grouping, stranded.as_ref())),
    }
}

/// Which figure of a row a column holds.
#[derive(Clone, Copy)]
enum Figure {
    /// This place of the running jobs' [`Amounts`].
    Running(usize),
    /// This place of the waiting jobs' [`Amounts`].
    Queued(usize),
    Capacity(Resource),
    Utilization(Resource),
    Stranded,
}

/// Adds the columns of figures to `table`. Those of memory are left out where the log has none.
fn put_figures(table: &mut Table, stays: &Stays, column: impl Fn(Figure, Unit) -> Column + Sync) {
    let mut figures = vec![
        ("running_jobs".to_owned(), Figure::Running(0), None),
        ("queued_jobs".to_owned(), Figure::Queued(0), None),
    ];
    let names = [("cpus", "cpu", ""), ("gpus", "gpu", ""), ("memory_mib", "memory", "_mib")];
    for kind in 0..4 {
        for (resource, (name, word, unit)) in Resource::ALL.into_iter().zip(names) {
            let (name, figure) = match kind {
                0 => (name.to_owned(), Figure::Running(1 + resource as usize)),
                1 => (format!("queued_{name}"), Figure::Queued(1 + resource as usize)),
                2 => (format!("{word}_capacity{unit}"), Figure::Capacity(resource)),
                _ => (format!("{word}_utilization"), Figure::Utilization(resource)),
            };
            if resource != Resource::Memory || stays.knows(resource) {
                figures.push((name, figure, Some(resource)));
            }
        }
    }
    figures.push(("stranded_gpus".to_owned(), Figure::Stranded, Some(Resource::Gpus)));
    let make = |(_, figure, resource): &(String, Figure, Option<Resource>)| {
        let column = column(*figure, resource.map_or(Unit::Count, Resource::unit));
        let known = matches!(figure, Figure::Capacity(_))
            || (!stays.is_blind && resource.is_none_or(|it| stays.knows(it)));
        if known { column } else { Column::unknown(column.kind(), column.len()) }
    };
    let columns: Vec<Column> = figures.par_iter().map(make).collect();
    figures.iter().zip(columns).for_each(|((name, ..), column)| put(table, name, column));
}

/// The capacity open to each group: that of its queue, cluster or GPU type, else the whole machine's.
struct Capacities(Vec<[Option<Steps>; 3]>);

impl Capacities {
    fn of(trace: &Trace, keys: &Table, span: Span) -> Self {
        let [queue, cluster, gpu_type] = [job::QUEUE, job::CLUSTER, job::GPU_TYPE].map(|key| keys.text(key));
        let of_group = |group: usize| {
            let [queue, cluster, gpu_type] =
                [&queue, &cluster, &gpu_type].map(|it| it.get(group).map(str::to_owned));
            let request = Request { queue, cluster, ..Request::default() };
            let part = Part { count: 1, each: [0; 3], gpu_type };
            // Jobs of no queue, or of any, are set against the nodes of all queues.
            let may_use = |nodes: &NodeGroup| {
                let queue = request.queue.clone().or_else(|| nodes.queues.first().cloned());
                Request { queue, ..request.clone() }.may_use(nodes)
            };
            let platform = trace
                .platform
                .as_ref()
                .map(|platform| platform.only(|it| may_use(it) && part.accepts(it, platform)));
            Resource::ALL.map(|resource| platform.as_ref()?.capacity(resource, span))
        };
        let alike = queue.is_empty() && cluster.is_empty() && gpu_type.is_empty();
        Self((0..if alike { 1 } else { keys.len() }).map(of_group).collect())
    }

    fn get(&self, group: usize, resource: Resource) -> Option<&Steps> {
        self.0[group.min(self.0.len() - 1)][resource as usize].as_ref()
    }
}

fn means(trace: &Trace, stays: &Stays, grouping: &Grouping, grid: &Grid, stranded: Option<&Steps>) -> Table {
    let running = grid.areas(trace.len(), grouping.len(), |rows, holder| {
        stays
            .running(rows, |stay| holder.hold(grouping.group(stay.job), stay.span, stays.held(stay.sized_by)))
    });
    let queued = grid.areas(trace.len(), grouping.len(), |rows, holder| {
        stays.waiting(rows, |stay| holder.hold(grouping.group(stay.job), stay.span, stays.asked(stay.job)))
    });
    let capacities = Capacities::of(trace, &grouping.keys, grid.span());
    let mut table = over_grid(&grouping.keys, grid);
    put_figures(&mut table, stays, |figure, unit| {
        let rows = (0..grouping.len()).flat_map(|group| grid.intervals().map(move |span| (group, span)));
        Column::floats(rows.enumerate().map(|(row, (group, span))| {
            let capacity = |resource| Some(capacities.get(group, resource)?.area(span));
            let area = match figure {
                Figure::Running(at) => running[row][at],
                Figure::Queued(at) => queued[row][at],
                Figure::Capacity(resource) => capacity(resource)?,
                Figure::Stranded => stranded?.area(span),
                Figure::Utilization(it) => return share(running[row][1 + it as usize], capacity(it)?),
            };
            share(area, i128::from(span.length().0) * i128::from(unit.scale()))
        }))
    });
    table
}

/// A job joins or leaves the machine or the queue.
#[derive(Clone, Copy)]
struct Event {
    time: Time,
    group: u32,
    /// [`Stay::sized_by`], then a bit for the queue and one for leaving; or [`Event::LOOK`].
    what: u32,
}

impl Event {
    /// No job moves, but a row may be due.
    const LOOK: u32 = u32::MAX;
}

/// The state of one group from a time on.
struct Row {
    time: Time,
    group: u32,
    /// What is running, and what is waiting.
    amounts: [Amounts; 2],
}

fn changes(trace: &Trace, stays: &Stays, grouping: &Grouping, stranded: Option<&Steps>) -> Table {
    let span = stays.span();
    let capacities = Capacities::of(trace, &grouping.keys, span.unwrap_or_default());
    let capacity = |group: u32, resource, time| Some(capacities.get(group as usize, resource)?.at(time));
    let events = span.map(|span| events(trace, stays, grouping, &capacities, span)).unwrap_or_default();

    let (mut rows, mut amounts) = (Vec::<Row>::new(), [[0; 4]; 2]);
    for instant in events.chunk_by(|left, right| (left.group, left.time) == (right.group, right.time)) {
        let Event { time, group, .. } = instant[0];
        let mut due = false;
        for Event { what, .. } in instant {
            if *what == Event::LOOK {
                due = true;
                continue;
            }
            let (row, queued, sign) = (*what as usize >> 2, what & 2 > 0, if what & 1 > 0 { -1 } else { 1 });
            let size = if queued { stays.asked(row) } else { stays.held(row) };
            parallel::add(&mut amounts[usize::from(queued)], size.map(|amount| sign * amount));
        }
        let differs = |last: &Row| {
            last.amounts != amounts || stranded.is_some_and(|it| it.at(last.time) != it.at(time))
        };
        if due || rows.last().is_none_or(differs) {
            rows.push(Row { time, group, amounts });
        }
    }
    drop(events);
    let groups: Vec<u32> = rows.iter().map(|row| row.group).collect();
    let mut table = over_time(&grouping.keys, &groups, Column::of(rows.iter().map(|row| Some(row.time))));
    put_figures(&mut table, stays, |figure, unit| match figure {
        Figure::Running(at) => Column::numbers(unit, rows.iter().map(|row| Some(row.amounts[0][at]))),
        Figure::Queued(at) => Column::numbers(unit, rows.iter().map(|row| Some(row.amounts[1][at]))),
        Figure::Capacity(it) => {
            Column::numbers(unit, rows.iter().map(|row| capacity(row.group, it, row.time)))
        }
        Figure::Stranded => {
            // The last row closes the table, so nothing is waiting in it.
            let cell = |row: &Row| {
                Some(if row.amounts[1][0] > 0 { stranded?.at(row.time) } else { stranded.and(Some(0))? })
            };
            Column::numbers(unit, rows.iter().map(cell))
        }
        Figure::Utilization(it) => Column::floats(rows.iter().map(|row| {
            let capacity = capacity(row.group, it, row.time).filter(|capacity| *capacity > 0)?;
            Some(row.amounts[0][1 + it as usize] as f64 / capacity as f64)
        })),
    });
    table
}

/// Every event in `span`, by group and then by time.
fn events(
    trace: &Trace,
    stays: &Stays,
    grouping: &Grouping,
    capacities: &Capacities,
    span: Span,
) -> Vec<Event> {
    let mut events = Vec::with_capacity(4 * trace.len());
    let mut add = |stay: Stay, queued: u32| {
        let (Span { begin, end }, group) = (stay.span.within(span), grouping.group(stay.job) as u32);
        let what = (stay.sized_by as u32) << 2 | queued << 1;
        if begin < end {
            events.extend([Event { time: begin, group, what }, Event { time: end, group, what: what | 1 }]);
        }
    };
    stays.running(0..trace.len(), |stay| add(stay, 0));
    stays.waiting(0..trace.len(), |stay| add(stay, 1));
    for group in 0..grouping.len() {
        let steps = Resource::ALL.into_iter().filter_map(|resource| capacities.get(group, resource));
        let times = steps.flat_map(Steps::changes).map(|(time, _)| *time).chain([span.begin, span.end]);
        events.extend(times.map(|time| Event { time, group: group as u32, what: Event::LOOK }));
    }
    events.par_sort_unstable_by_key(|event| (event.group, event.time));
    events
}
