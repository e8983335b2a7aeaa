//! What was running and what was waiting, against capacity, over time.

use jobtrace_model::{
    Column, Duration, Kind, NodeGroup, Notes, Part, Request, Resource, Result, Span, Steps, Table, Time,
    Trace, Unit, job,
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
    make(trace, options, |_| true, notes)
}

/// As [`usage`] with just these columns of figures, which spares the time and memory of the others.
pub fn levels(trace: &Trace, options: &TableOptions, columns: &[&str], notes: &mut Notes) -> Result<Table> {
    make(trace, options, |name| columns.contains(&name), notes)
}

fn make(
    trace: &Trace,
    options: &TableOptions,
    wants: impl Fn(&str) -> bool,
    notes: &mut Notes,
) -> Result<Table> {
    let (grouping, stays) = (Grouping::by(trace, &options.by)?, Stays::of(trace));
    stays.note_omissions(notes);
    if trace.platform.is_none() && !trace.is_empty() {
        notes.add(crate::NO_PLATFORM);
    }
    let figures = Figures::of(&stays, wants);
    let span = stays.span().filter(|_| options.by.is_empty() && figures.has(Figure::Stranded));
    let stranded = span.map(|span| stranded_gpus(trace, &stays, span)).transpose()?.flatten();
    match options.every.zip(stays.extent) {
        Some((every, extent)) => {
            let extent = Span { end: extent.end.max(extent.begin + Duration(1)), ..extent };
            let grid = Grid::new(extent, trace.window, every, trace.clock(), grouping.len())?;
            Ok(means(trace, &stays, &grouping, &grid, &figures, stranded.as_ref()))
        }
        None => Ok(changes(trace, &stays, &grouping, &figures, stranded.as_ref())),
    }
}

/// Which figure of a row a column holds.
#[derive(Clone, Copy, PartialEq)]
enum Figure {
    /// This place of the running jobs' [`Amounts`].
    Running(usize),
    /// This place of the waiting jobs' [`Amounts`].
    Queued(usize),
    Capacity(Resource),
    Utilization(Resource),
    Stranded,
}

/// The columns of figures, each with its name, its unit, and whether the log tells it.
struct Figures(Vec<(String, Figure, Unit, bool)>);

impl Figures {
    /// Those of memory are left out where the log has none.
    fn of(stays: &Stays, wants: impl Fn(&str) -> bool) -> Self {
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
        let describe = |(name, figure, resource): (String, Figure, Option<Resource>)| {
            let known = !stays.is_blind && resource.is_none_or(|it| stays.knows(it));
            let unit = resource.map_or(Unit::Count, Resource::unit);
            (name, figure, unit, known || matches!(figure, Figure::Capacity(_)))
        };
        Self(figures.into_iter().filter(|it| wants(&it.0)).map(describe).collect())
    }

    fn has(&self, figure: Figure) -> bool {
        self.0.iter().any(|it| it.1 == figure && it.3)
    }

    /// The places of the [`Amounts`] of running jobs, and of waiting jobs, that the figures need.
    fn places(&self) -> [Vec<usize>; 2] {
        let share = |at: usize| at > 0 && self.has(Figure::Utilization(Resource::ALL[at - 1]));
        [
            (0..4).filter(|at| self.has(Figure::Running(*at)) || share(*at)).collect(),
            (0..4).filter(|at| self.has(Figure::Queued(*at))).collect(),
        ]
    }

    /// Adds the columns to `table`. `kind` tells that of a column, which is unknown unless `column` fills it.
    fn put(
        &self,
        table: &mut Table,
        kind: impl Fn(Figure, Unit) -> Kind + Sync,
        column: impl Fn(Figure, Unit) -> Column + Sync,
    ) {
        let rows = table.len();
        let make = |&(_, figure, unit, known): &(String, Figure, Unit, bool)| match known {
            true => column(figure, unit),
            false => Column::unknown(kind(figure, unit), rows),
        };
        let columns: Vec<Column> = self.0.par_iter().map(make).collect();
        self.0.iter().zip(columns).for_each(|((name, ..), column)| put(table, name, column));
    }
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

fn means(
    trace: &Trace,
    stays: &Stays,
    grouping: &Grouping,
    grid: &Grid,
    figures: &Figures,
    stranded: Option<&Steps>,
) -> Table {
    let running = grid.areas(trace.len(), grouping.len(), |rows, holder| {
        stays
            .running(rows, |stay| holder.hold(grouping.group(stay.job), stay.span, stays.held(stay.sized_by)))
    });
    let queued = grid.areas(trace.len(), grouping.len(), |rows, holder| {
        stays.waiting(rows, |stay| holder.hold(grouping.group(stay.job), stay.span, stays.asked(stay.job)))
    });
    let capacities = Capacities::of(trace, &grouping.keys, grid.span());
    let mut table = over_grid(&grouping.keys, grid);
    figures.put(
        &mut table,
        |_, _| Kind::Floats,
        |figure, unit| {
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
        },
    );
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

fn changes(
    trace: &Trace,
    stays: &Stays,
    grouping: &Grouping,
    figures: &Figures,
    stranded: Option<&Steps>,
) -> Table {
    let (span, places) = (stays.span(), figures.places());
    let capacities = Capacities::of(trace, &grouping.keys, span.unwrap_or_default());
    let sides = places.each_ref().map(|places| !places.is_empty());
    let events =
        span.map(|span| events(trace, stays, grouping, &capacities, span, sides)).unwrap_or_default();

    // For each row: its time, its group, and the amounts of the running jobs and of the waiting ones.
    let (mut times, mut groups) =
        (Vec::<Time>::with_capacity(events.len()), Vec::with_capacity(events.len()));
    let room = |side: usize, at: usize| if places[side].contains(&at) { events.len() } else { 0 };
    let mut levels = [0, 1].map(|side| [0, 1, 2, 3].map(|at| Vec::with_capacity(room(side, at))));
    let [mut amounts, mut shown]: [[Amounts; 2]; 2] = Default::default();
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
        let differs =
            |last: &Time| shown != amounts || stranded.is_some_and(|it| it.at(*last) != it.at(time));
        if due || times.last().is_none_or(differs) {
            shown = amounts;
            times.push(time);
            groups.push(group);
            for (side, places) in places.iter().enumerate() {
                places.iter().for_each(|at| levels[side][*at].push(amounts[side][*at]));
            }
        }
    }
    drop(events);
    let mut table = over_time(&grouping.keys, &groups, Column::of(times.iter().copied().map(Some)));
    let capacity =
        |row: usize, resource| Some(capacities.get(groups[row] as usize, resource)?.at(times[row]));
    let rows = || 0..times.len();
    let kind =
        |figure, unit| if let Figure::Utilization(_) = figure { Kind::Floats } else { Kind::Numbers(unit) };
    figures.put(&mut table, kind, |figure, unit| match figure {
        Figure::Running(at) => Column::numbers(unit, levels[0][at].iter().copied().map(Some)),
        Figure::Queued(at) => Column::numbers(unit, levels[1][at].iter().copied().map(Some)),
        Figure::Capacity(it) => Column::numbers(unit, rows().map(|row| capacity(row, it))),
        Figure::Stranded => {
            // The last row closes the table, so nothing is waiting in it.
            let cell =
                |row: usize| stranded.map(|it| if row + 1 < times.len() { it.at(times[row]) } else { 0 });
            Column::numbers(unit, rows().map(cell))
        }
        Figure::Utilization(it) => Column::floats(rows().map(|row| {
            let capacity = capacity(row, it).filter(|capacity| *capacity > 0)?;
            Some(levels[0][1 + it as usize][row] as f64 / capacity as f64)
        })),
    });
    table
}

/// Every event in `span` of the `sides` that are wanted, running and waiting; by group and then by time.
fn events(
    trace: &Trace,
    stays: &Stays,
    grouping: &Grouping,
    capacities: &Capacities,
    span: Span,
    sides: [bool; 2],
) -> Vec<Event> {
    let mut events = Vec::with_capacity(4 * trace.len() + 2 * grouping.len());
    let mut add = |stay: Stay, queued: u32| {
        let (Span { begin, end }, group) = (stay.span.within(span), grouping.group(stay.job) as u32);
        let what = (stay.sized_by as u32) << 2 | queued << 1;
        if begin < end {
            events.extend([Event { time: begin, group, what }, Event { time: end, group, what: what | 1 }]);
        }
    };
    let [running, waiting] = sides.map(|wanted| if wanted { 0..trace.len() } else { 0..0 });
    stays.running(running, |stay| add(stay, 0));
    stays.waiting(waiting, |stay| add(stay, 1));
    for group in 0..grouping.len() {
        let steps = Resource::ALL.into_iter().filter_map(|resource| capacities.get(group, resource));
        let times = steps.flat_map(Steps::changes).map(|(time, _)| *time).chain([span.begin, span.end]);
        events.extend(times.map(|time| Event { time, group: group as u32, what: Event::LOOK }));
    }
    events.par_sort_unstable_by_key(|event| (event.group, event.time));
    events
}
