//! What jobs ask of a platform, and how that divides among nodes.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::{Milli, NodeGroup, Platform, Resource, Result, Shape, Table, Text, Values, job};

/// What a job asks for. Many jobs ask for the same.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The total of each [`Resource`], in stored units, where it is known.
    pub total: [Option<i64>; 3],
    /// The distinct nodes that it states.
    pub nodes: Option<u32>,
    /// The equal instances that it states.
    pub instances: Option<u32>,
    /// Its instances, where they differ.
    pub shapes: Vec<Shape>,
    /// The GPU types that it may use, separated by `|`.
    pub gpu_type: Option<String>,
    /// Its queue.
    pub queue: Option<String>,
    /// Its cluster.
    pub cluster: Option<String>,
}

/// The distinct requests of a table of jobs.
#[derive(Clone, Debug, Default)]
pub struct Requests {
    /// Each request once.
    pub distinct: Vec<Request>,
    /// For each row, the place of its request in `distinct`.
    pub of_row: Vec<u32>,
}

impl Requests {
    /// The columns that make up a request.
    pub const COLUMNS: &[&str] =
        &["cpus", "gpus", "memory_mib", "nodes", "instances", "shapes", "gpu_type", "queue", "cluster"];

    /// The requests of `jobs`. Amounts of resources that `platform` does not state are left out, so
    /// that jobs which differ in nothing else are alike.
    pub fn of(jobs: &Table, platform: &Platform) -> Result<Self> {
        let stated = |resource: Resource| Some(resource.held(jobs)).filter(|_| platform.states(resource));
        let totals = Resource::ALL.map(stated);
        let counts = [job::NODES, job::INSTANCES].map(|key| jobs.values(key));
        let texts = [job::SHAPES, job::GPU_TYPE, job::QUEUE, job::CLUSTER].map(|key| jobs.text(key));
        let amount = |total: Option<Values<i64>>, row| total?.get(row).filter(|amount| *amount >= 0);
        let counted = |count: Values<i64>, row| {
            count.get(row).filter(|it| *it > 0).map(|it| it.min(u32::MAX.into()) as u32)
        };
        let mut of_row = vec![0; jobs.len()];
        for total in totals.into_iter().filter(|total| total.is_some_and(|it| !it.is_empty())) {
            divide(&mut of_row, |row| amount(total, row).unwrap_or(-1));
        }
        for count in counts.into_iter().filter(|count| !count.is_empty()) {
            divide(&mut of_row, |row| counted(count, row).map_or(-1, i64::from));
        }
        for text in texts.iter().filter(|text| !text.is_empty()) {
            divide(&mut of_row, |row| text.code(row).map_or(-1, i64::from));
        }
        let mut distinct = Vec::new();
        for (row, place) in of_row.iter().enumerate() {
            if *place as usize == distinct.len() {
                let (total, [nodes, instances]) =
                    (totals.map(|it| amount(it, row)), counts.map(|it| counted(it, row)));
                let [shapes, gpu_type, queue, cluster] =
                    texts.each_ref().map(|text: &Text| text.get(row).map(str::to_owned));
                let queue =
                    queue.or_else(|| Some(platform.slurm.as_ref()?.default_partition()?.name.clone()));
                let shapes = Shape::parse_list(shapes.as_deref().unwrap_or_default())?;
                distinct.push(Request { total, nodes, instances, shapes, gpu_type, queue, cluster });
            }
        }
        Ok(Self { distinct, of_row })
    }
}

/// Divides the classes of the rows further by a `cell` of each, and numbers them in order of first use.
fn divide(classes: &mut [u32], cell: impl Fn(usize) -> i64) {
    let first = cell(0);
    if (1..classes.len()).any(|row| cell(row) != first) {
        let mut known = FxHashMap::default();
        for (row, class) in classes.iter_mut().enumerate() {
            let (key, next) = ((*class, cell(row)), known.len() as u32);
            *class = known.get(&key).copied().unwrap_or_else(|| *known.entry(key).or_insert(next));
        }
    }
}

/// So many equal pieces of a job, each of which lies on one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// How many pieces.
    pub count: u32,
    /// The amount of each [`Resource`] in one piece.
    pub each: [i64; 3],
    /// The GPU types that they may use, separated by `|`; any if `None`.
    pub gpu_type: Option<String>,
}

/// One way to divide a job among nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Division {
    /// Its pieces, the largest first.
    pub parts: Vec<Part>,
    /// Whether each piece needs a node of its own.
    pub distinct_nodes: bool,
}

impl Part {
    /// Whether these pieces may use the GPUs of `group`. Where no node of the `platform` states a
    /// type, types are no constraint.
    pub fn accepts(&self, group: &NodeGroup, platform: &Platform) -> bool {
        let Some(allowed) = &self.gpu_type else { return true };
        match &group.gpu_type {
            Some(ours) => {
                allowed.split('|').any(|name| ours.split('|').any(|it| name.trim().eq_ignore_ascii_case(it)))
            }
            None => platform.groups.iter().all(|group| group.gpu_type.is_none()),
        }
    }
}

impl Request {
    /// Its totals, with 0 for the unknown ones.
    pub fn amounts(&self) -> [i64; 3] {
        self.total.map(Option::unwrap_or_default)
    }

    /// Whether its queue and cluster may use the nodes of `group`.
    pub fn may_use(&self, group: &NodeGroup) -> bool {
        group.serves(self.queue.as_deref())
            && group.cluster.as_ref().zip(self.cluster.as_ref()).is_none_or(|(ours, its)| ours == its)
    }

    /// How it divides among the nodes of `platform`: into its instances; else evenly among the nodes
    /// that it states, if the platform has that many that are large enough; else among the fewest
    /// nodes that hold it. `None` if no nodes do.
    pub fn division(&self, platform: &Platform) -> Option<Division> {
        if !self.shapes.is_empty() {
            let part = |shape: &Shape| {
                let mut each = [shape.cpus.0, shape.gpus.0, shape.memory.0];
                Resource::ALL
                    .iter()
                    .filter(|it| !platform.states(**it))
                    .for_each(|it| each[*it as usize] = 0);
                self.part(shape.instances, each, shape.gpu_type.as_ref())
            };
            let mut parts: Vec<Part> = self.shapes.iter().map(part).collect();
            parts.sort_by_key(|part| Reverse((part.each[1], part.each[0], part.each[2])));
            return Some(Division { parts, distinct_nodes: false });
        }
        if let Some(instances) = self.instances {
            return Some(Division { parts: self.evenly(instances, false), distinct_nodes: false });
        }
        let stated =
            self.nodes.map(|nodes| self.evenly(nodes, true)).filter(|parts| self.fit(parts, platform));
        Some(Division { parts: stated.or_else(|| self.fewest(platform))?, distinct_nodes: true })
    }

    /// Its division into single GPUs, or single CPUs, which may lie on any nodes. `None` if it
    /// states instances.
    pub fn scattered(&self) -> Option<Division> {
        let parts = || self.evenly(self.units().min(u32::MAX.into()) as u32, false);
        (self.shapes.is_empty() && self.instances.is_none())
            .then(|| Division { parts: parts(), distinct_nodes: false })
    }

    /// The pieces that it can be cut into at the most: its GPUs, or if it has none its CPUs.
    fn units(&self) -> i64 {
        let [cpus, gpus, _] = self.amounts();
        let cut = if gpus > 0 { gpus } else { cpus };
        if cut % Milli::ONE.0 == 0 { (cut / Milli::ONE.0).max(1) } else { 1 }
    }

    fn part(&self, count: u32, each: [i64; 3], gpu_type: Option<&String>) -> Part {
        let gpu_type = gpu_type.or(self.gpu_type.as_ref()).filter(|_| each[Resource::Gpus as usize] > 0);
        Part { count, each, gpu_type: gpu_type.cloned() }
    }

    /// `count` pieces that differ by at most one unit, which is a whole CPU or GPU if `whole`.
    fn evenly(&self, count: u32, whole: bool) -> Vec<Part> {
        let (total, pieces) = (self.amounts(), i64::from(count));
        let unit = |at: usize| {
            let counted = whole && at != Resource::Memory as usize && total[at] % Milli::ONE.0 == 0;
            if counted { Milli::ONE.0 } else { 1 }
        };
        let larger = [0, 1, 2].map(|at| total[at] / unit(at) % pieces);
        let mut bounds = [0, larger[0], larger[1], larger[2], pieces];
        bounds.sort_unstable();
        let part = |from: i64, to: i64| {
            let each =
                [0, 1, 2].map(|at| (total[at] / unit(at) / pieces + i64::from(from < larger[at])) * unit(at));
            self.part((to - from) as u32, each, None)
        };
        bounds.windows(2).filter(|it| it[0] < it[1]).map(|it| part(it[0], it[1])).collect()
    }

    /// Whether the platform has a node for each piece of `parts`, whose sizes descend.
    fn fit(&self, parts: &[Part], platform: &Platform) -> bool {
        let mut needed = 0;
        parts.iter().all(|part| {
            let holds = |group: &&NodeGroup| {
                self.may_use(group)
                    && part.accepts(group, platform)
                    && Resource::ALL.iter().all(|it| part.each[*it as usize] <= group.per_node_at(*it, 100))
            };
            needed += u64::from(part.count);
            needed <= platform.groups.iter().filter(holds).map(|group| u64::from(group.count)).sum()
        })
    }

    /// Fills the largest nodes, and leaves the rest for one more.
    fn fewest(&self, platform: &Platform) -> Option<Vec<Part>> {
        let (total, units) = (self.amounts(), i128::from(self.units()));
        let whole = self.part(1, total, None);
        let holds = |group: &NodeGroup| {
            let of = |it: Resource| {
                (i128::from(group.per_node_at(it, 100)) * units).checked_div(total[it as usize].into())
            };
            Resource::ALL.into_iter().filter_map(of).fold(units, i128::min)
        };
        let usable = platform.groups.iter().filter(|it| self.may_use(it) && whole.accepts(it, platform));
        let mut sizes: Vec<(i128, i128)> = usable.map(|group| (holds(group), group.count.into())).collect();
        sizes.retain(|(size, nodes)| *size > 0 && *nodes > 0);
        sizes.sort_unstable_by_key(|size| Reverse(*size));
        let (mut parts, mut units_left, mut left) = (Vec::<Part>::new(), units, total);
        for (size, nodes) in sizes {
            // The last piece takes what is left, so that the pieces add up exactly.
            let full = nodes.min((units_left - 1) / size);
            let each = total.map(|total| ((i128::from(total) * size + units - 1) / units) as i64);
            match parts.last_mut() {
                Some(last) if last.each == each => last.count += full as u32,
                _ if full > 0 => parts.push(self.part(full as u32, each, None)),
                _ => {}
            }
            units_left -= full * size;
            left = [0, 1, 2].map(|at| (left[at] - each[at] * full as i64).max(0));
            if full < nodes {
                match parts.last_mut() {
                    Some(last) if last.each == left => last.count += 1,
                    _ => parts.push(Part { each: left, ..whole }),
                }
                return Some(parts);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn platform(groups: &[(u32, i64, i64)]) -> Platform {
        let group = |&(count, cpus, gpus): &(u32, i64, i64)| NodeGroup {
            count,
            cpus: Some(Milli::whole(cpus)),
            gpus: Some(Milli::whole(gpus)),
            ..NodeGroup::default()
        };
        let mut platform = Platform::default();
        platform.groups.extend(groups.iter().map(group));
        platform
    }

    fn pieces(request: Request, platform: &Platform) -> Option<Vec<(u32, i64, i64)>> {
        let parts = request.division(platform)?.parts;
        Some(parts.iter().map(|part| (part.count, part.each[0] / 1000, part.each[1] / 1000)).collect())
    }

    fn totals(cpus: i64, gpus: i64) -> Request {
        Request { total: [Some(cpus * 1000), Some(gpus * 1000), None], ..Request::default() }
    }

    #[test]
    fn totals_span_the_fewest_nodes() {
        let like = platform(&[(4, 48, 8)]);
        assert_eq!(pieces(totals(6, 2), &like).unwrap(), [(1, 6, 2)]);
        assert_eq!(pieces(totals(40, 20), &like).unwrap(), [(2, 16, 8), (1, 8, 4)]);
        assert_eq!(pieces(totals(96, 8), &like).unwrap(), [(2, 48, 4)]);
        assert_eq!(pieces(totals(0, 33), &like), None);
        let unlike = platform(&[(9, 32, 0), (1, 128, 0)]);
        assert_eq!(pieces(totals(200, 0), &unlike).unwrap(), [(1, 128, 0), (2, 32, 0), (1, 8, 0)]);
    }

    #[test]
    fn stated_nodes_share_the_job_evenly_where_the_platform_allows() {
        let like = platform(&[(4, 48, 8)]);
        assert_eq!(
            pieces(Request { nodes: Some(3), ..totals(7, 3) }, &like).unwrap(),
            [(1, 3, 1), (2, 2, 1)]
        );
        assert_eq!(pieces(Request { nodes: Some(7), ..totals(7, 0) }, &like).unwrap(), [(1, 7, 0)]);
    }
}
