//! Changing what jobs ask for.

use std::str::FromStr;

use jobtrace_model::{
    Bytes, Column, Error, Key, Milli, NodeGroup, Platform, Quantity, Request, Requests, Resource, Result,
    Shape, Table, Trace, job,
};

/// Takes each job's size from its request, where that is known.
pub fn size_from_request(trace: &mut Trace) {
    fn prefer<T: Quantity>(table: &mut Table, held: Key<T>, asked: Key<T>) {
        let asked = table.values(asked);
        let cells: Vec<_> = (0..table.len()).filter_map(|row| Some((row, Some(asked.get(row)?)))).collect();
        table.edit(held, cells);
    }
    trace.change_tables(|table| {
        prefer(table, job::CPUS, job::REQUESTED_CPUS);
        prefer(table, job::GPUS, job::REQUESTED_GPUS);
        prefer(table, job::MEMORY, job::REQUESTED_MEMORY);
    });
}

/// A number above 0, written `0.25` or `1/4`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factor(pub f64);

impl FromStr for Factor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (over, under) = text.split_once('/').unwrap_or((text, "1"));
        let value = over
            .trim()
            .parse::<f64>()
            .ok()
            .zip(under.trim().parse::<f64>().ok())
            .map(|(over, under)| over / under);
        let sound = value.filter(|value| *value > 0.0 && *value <= 1e6);
        sound
            .map(Self)
            .ok_or_else(|| Error::usage("give a number above 0 and up to a million, such as 0.25 or 1/4"))
    }
}

/// Multiplies each job's CPUs, or each of its instances'. Whole CPUs are rounded down, but never to zero.
pub fn scale_cpus(trace: &mut Trace, Factor(factor): Factor) {
    let scale = |cpus: Milli| {
        let unit = if cpus.0 % Milli::ONE.0 == 0 { Milli::ONE.0 } else { 1 };
        let units = ((cpus.0 / unit) as f64 * factor + 1e-6) as i64;
        Milli(units.max(cpus.0.signum()).saturating_mul(unit).min(Milli::UNIT.limit()))
    };
    trace.change_tables(|table| {
        let before = table.clone();
        let (instances, nodes) = (before.values(job::INSTANCES), before.values(job::NODES));
        let shapes = before.text(job::SHAPES);
        let scaled_shapes = |cell: &str| {
            let mut shapes = Shape::parse_list(cell).unwrap_or_default();
            shapes.iter_mut().for_each(|shape| shape.cpus = scale(shape.cpus));
            shapes
        };
        let sum =
            |cell| Milli(scaled_shapes(cell).iter().map(|it| it.cpus.0 * i64::from(it.instances)).sum());
        let totals: Vec<Milli> = shapes.words().map(sum).collect();
        for key in [job::CPUS, job::REQUESTED_CPUS] {
            let cpus = before.values(key);
            let scaled = |row| match (shapes.code(row), instances.get(row).unwrap_or(1).max(1)) {
                (Some(code), _) => Some(totals[code as usize]),
                (None, parts) => Some(Milli(scale(Milli(cpus.get(row)?.0 / parts)).0.saturating_mul(parts))),
            };
            table
                .edit(key, (0..if cpus.is_empty() { 0 } else { before.len() }).map(|row| (row, scaled(row))));
        }
        if !shapes.is_empty() {
            let written =
                |cell: &str| scaled_shapes(cell).iter().map(Shape::to_string).collect::<Vec<_>>().join(" ");
            table.set(job::SHAPES.name, Column::Text(shapes.map(written)));
        }
        // A job cannot lie on more nodes than it has CPUs.
        let cpus = table.values(job::CPUS);
        let most = |row| cpus.get(row).map_or(i64::MAX, |cpus| (cpus.0 / Milli::ONE.0).max(1));
        let fewer: Vec<_> =
            (0..before.len()).map(|row| (row, nodes.get(row).map(|nodes| nodes.min(most(row))))).collect();
        table.edit(job::NODES, fewer);
        table.remove(job::ALLOCATION.name);
    });
    trace.notes.add(format!("each job's CPUs were multiplied by {factor}"));
}

/// The most that a job may ask for; with none given, what the platform can give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    amounts: [Option<i64>; 3],
    nodes: Option<u32>,
}

/// `gpus=8,cpus=96,memory=512GiB,nodes=4`, or `platform`.
impl FromStr for Limits {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut limits = Self::default();
        let refuse = || Error::usage("write limits above 0 as gpus=8,cpus=96,memory=512GiB,nodes=4");
        for entry in text.split(',').filter(|_| text != "platform") {
            match entry.trim().split_once('=').ok_or_else(refuse)? {
                ("cpus", most) => limits.amounts[0] = Some(most.parse::<Milli>()?.0),
                ("gpus", most) => limits.amounts[1] = Some(most.parse::<Milli>()?.0),
                ("memory" | "memory_mib", most) => limits.amounts[2] = Some(most.parse::<Bytes>()?.0),
                ("nodes", most) => limits.nodes = Some(most.parse().map_err(|_| refuse())?),
                _ => return Err(refuse()),
            }
        }
        if limits.amounts.contains(&Some(0)) || limits.nodes == Some(0) { Err(refuse()) } else { Ok(limits) }
    }
}

impl Limits {
    fn cut(&self, request: &Request) -> Request {
        let total = [0, 1, 2]
            .map(|at| request.total[at].map(|amount| amount.min(self.amounts[at].unwrap_or(amount))));
        let mut cut = Request { total, ..request.clone() };
        if cut.total != request.total && !cut.shapes.is_empty() {
            cut.instances = Some(std::mem::take(&mut cut.shapes).iter().map(|shape| shape.instances).sum());
        }
        // No node is left without a CPU, or without a GPU if each had one.
        let spread = |at: usize| {
            total[at].filter(|_| total[at] != request.total[at]).map(|it| (it / Milli::ONE.0).max(1) as u32)
        };
        cut.nodes = request
            .nodes
            .map(|nodes| [self.nodes, spread(0), spread(1)].into_iter().flatten().fold(nodes, u32::min));
        cut
    }
}

/// The largest request like this one that the nodes which it may use can hold.
fn fit(request: &Request, platform: &Platform) -> Request {
    let groups: Vec<&NodeGroup> = platform.groups.iter().filter(|group| request.may_use(group)).collect();
    let each = |group: &NodeGroup| Resource::ALL.map(|resource| group.per_node_at(resource, 100));
    let amounts = request.amounts();
    let Some(instances) = request.instances.filter(|_| request.shapes.is_empty()).map(i64::from) else {
        let able = || groups.iter().filter(|group| (0..3).all(|at| amounts[at] == 0 || each(group)[at] > 0));
        let all = |at: usize| {
            able().map(|group| each(group)[at].saturating_mul(group.count.into())).reduce(i64::saturating_add)
        };
        let nodes =
            Some(able().map(|group| group.count).sum()).filter(|nodes| *nodes > 0 && platform.nodes() > 1);
        return Limits { amounts: [0, 1, 2].map(all), nodes }.cut(request);
    };
    // Each instance is cut to the node that suits it best, and then those that find no room go.
    let asked = amounts.map(|amount| amount / instances.max(1));
    let share = |node: &[i64; 3]| {
        (0..3).filter(|at| asked[*at] > 0).map(|at| node[at] as f64 / asked[at] as f64).fold(1.0, f64::min)
    };
    let best =
        groups.iter().map(|group| each(group)).max_by(|left, right| share(left).total_cmp(&share(right)));
    let Some(best) = best.filter(|node| share(node) > 0.0) else { return request.clone() };
    let size = [0, 1, 2].map(|at| asked[at].min(best[at]));
    let room = |group: &&NodeGroup| {
        let on_node = (0..3).filter_map(|at| each(group)[at].checked_div(size[at])).fold(instances, i64::min);
        on_node * i64::from(group.count)
    };
    let count = groups.iter().map(room).sum::<i64>().clamp(1, instances.max(1));
    if (size, count) == (asked, instances) {
        return request.clone();
    }
    let total = [0, 1, 2].map(|at| request.total[at].map(|_| size[at] * count));
    Request {
        total,
        instances: Some(count as u32),
        nodes: request.nodes.map(|nodes| nodes.min(count as u32)),
        ..request.clone()
    }
}

/// Cuts requests down to `limits`. Run times stay as they are.
pub fn clamp(trace: &mut Trace, limits: Limits) -> Result<()> {
    let to_platform = limits == Limits::default();
    let any = NodeGroup {
        cpus: Some(Milli::ONE),
        gpus: Some(Milli::ONE),
        memory: Some(Bytes::MIB),
        ..NodeGroup::default()
    };
    let platform = if to_platform {
        trace.platform.clone()
    } else {
        Some(Platform { groups: vec![any], ..Platform::default() })
    };
    let platform = platform.ok_or_else(|| {
        Error::input("the size of the machine is unknown, so there is nothing to cut requests down to")
            .hint("pass --cpus N, --gpus N or --platform FILE, or give limits: --clamp gpus=8,cpus=96")
    })?;
    let cut = |request: &Request| {
        Some(if to_platform { fit(request, &platform) } else { limits.cut(request) })
            .filter(|cut| cut != request)
    };
    let count = clamp_table(&mut trace.jobs, &platform, cut)?;
    clamp_table(&mut trace.runs.rows, &platform, cut)?;
    trace.notes.count(count, "job", "asked for more than --clamp allows, and had the request cut down");
    Ok(())
}

fn clamp_table(
    table: &mut Table,
    platform: &Platform,
    cut: impl Fn(&Request) -> Option<Request>,
) -> Result<usize> {
    let requests = Requests::of(table, platform)?;
    let cuts: Vec<Option<Request>> = requests.distinct.iter().map(cut).collect();
    let cut_of = |row: usize| cuts[requests.of_row[row] as usize].as_ref();
    let changed: Vec<(usize, &Request)> =
        (0..table.len()).filter_map(|row| Some((row, cut_of(row)?))).collect();
    let amounts = |at: usize| changed.iter().filter_map(move |(row, cut)| Some((*row, cut.total[at]?)));
    fn lower<T: Quantity>(
        table: &mut Table,
        keys: [Key<T>; 2],
        most: impl Iterator<Item = (usize, i64)> + Clone,
    ) {
        for key in keys {
            let values = table.values(key).untyped();
            let cells: Vec<_> = most
                .clone()
                .map(|(row, most)| (row, values.get(row).map(|it| T::from_raw(it.min(most)))))
                .collect();
            table.edit(key, cells);
        }
    }
    lower(table, [job::CPUS, job::REQUESTED_CPUS], amounts(0));
    lower(table, [job::GPUS, job::REQUESTED_GPUS], amounts(1));
    lower(table, [job::MEMORY, job::REQUESTED_MEMORY], amounts(2));
    table.edit(job::NODES, changed.iter().map(|(row, cut)| (*row, cut.nodes.map(i64::from))));
    table.edit(job::INSTANCES, changed.iter().map(|(row, cut)| (*row, cut.instances.map(i64::from))));
    for key in [job::SHAPES, job::ALLOCATION].into_iter().filter(|_| !changed.is_empty()) {
        let stays =
            |row| cut_of(row).is_none_or(|cut| key.name == job::SHAPES.name && !cut.shapes.is_empty());
        let rows: Vec<u32> =
            (0..table.len()).map(|row| if stays(row) { row as u32 } else { u32::MAX }).collect();
        if let Some(column) = table.column(key.name) {
            table.set(key.name, column.take(&rows));
        }
    }
    Ok(changed.len())
}
