//! When and where a waiting job is expected to start, as Slurm's backfill works it out.

use super::{
    Second,
    choice::{Chooser, Preference},
    jobs::{Demand, Jobs},
    node_set::NodeSet,
    occupancy::Occupancy,
    plan::{Plan, Scope},
};

/// The first batch of ends is this wide, and each later one twice the last.
const FIRST_BATCH: Second = 30;

/// A job to find a time for.
pub(super) struct Wish<'a> {
    pub jobs: &'a Jobs,
    pub demand: &'a Demand,
    pub preference: Preference,
    pub limit: Second,
}

/// The times that a cycle goes by.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Horizon {
    pub now: Second,
    /// The latest start that is planned for.
    pub last: Second,
    pub resolution: Second,
    /// What batches of ends grow by, if they do not double.
    pub batch_step: Second,
}

#[derive(Debug, Default)]
pub(super) struct Forecaster {
    pub horizon: Horizon,
    /// The nodes of the last forecast.
    pub nodes: NodeSet,
    scope: NodeSet,
    usable: NodeSet,
    among: NodeSet,
    spare: [NodeSet; 2],
    chosen: Vec<u32>,
    chooser: Chooser,
}

impl Forecaster {
    /// The time for which a job reserves [`Forecaster::nodes`], if it gets any.
    pub fn forecast(
        &mut self,
        wish: &Wish<'_>,
        plan: &mut Plan,
        occupancy: &Occupancy,
    ) -> Option<(Second, Second)> {
        let Horizon { now, last, resolution, .. } = self.horizon;
        let kind = wish.demand.parts.last()?.kind;
        self.scope.copy(wish.jobs.scope(kind));
        self.scope.keep(&occupancy.up);
        let (mut from, mut slice) = (now, plan.slice(now));
        while from <= last {
            let (scope, until) =
                (Scope(wish.jobs.kinds[kind as usize].scope, &self.scope), from + wish.limit);
            if let Err(full) = plan.narrow(scope, &mut self.usable, (slice, until), wish.demand.nodes) {
                // Each try up to that slice would fail as this one has.
                slice = plan
                    .next_release(scope, full, until)
                    .or_else(|| plan.next_release(scope, slice, until))?;
                from = plan.begin(slice);
                continue;
            }
            let mut later = plan.next_release(scope, slice, until).map(|slice| plan.begin(slice));
            if let Some((ready, released)) = self.earliest(wish, occupancy, later.unwrap_or(Second::MAX)) {
                let start = ready.max(from);
                if start > last {
                    return None;
                }
                self.pick(wish, occupancy, released);
                let [begin, end] = [start, start + wish.limit].map(|time| time - time.rem_euclid(resolution));
                if start == from || !plan.clashes(&self.nodes, begin, end) {
                    return Some((begin, end.max(begin + resolution)));
                }
                later = Some(start);
            }
            from = later?;
            slice = plan.slice(from);
        }
        None
    }

    /// Whether enough of the usable nodes are free once the jobs up to `time` have ended.
    fn is_enough(&mut self, wish: &Wish<'_>, occupancy: &Occupancy, time: Second) -> bool {
        let mut needed = 0;
        wish.demand.parts.iter().all(|part| {
            needed += part.nodes;
            self.among.copy(&self.usable);
            self.among.keep(wish.jobs.scope(part.kind));
            occupancy.keep_ready(&mut self.among, wish.jobs, part.kind, time, &mut self.spare);
            self.among.len() >= needed
        })
    }

    /// When enough of the usable nodes are free, if that is by `latest`; and up to when jobs count as
    /// ended by then. Running jobs are taken off in batches, and the time is that of a batch's last end.
    fn earliest(
        &mut self,
        wish: &Wish<'_>,
        occupancy: &Occupancy,
        latest: Second,
    ) -> Option<(Second, Second)> {
        if !self.is_enough(wish, occupancy, latest) {
            return None;
        } else if self.is_enough(wish, occupancy, Second::MIN) {
            return Some((self.horizon.now, Second::MIN));
        }
        let ends = occupancy.ends.up_to(latest);
        let first = ends.iter().rfind(|end| end.is_on(&self.usable))?.until;
        let (base, step) = (first - first.rem_euclid(FIRST_BATCH) + FIRST_BATCH, self.horizon.batch_step);
        let end_of =
            |batch: Second| base + if step == 0 { FIRST_BATCH << batch } else { FIRST_BATCH + step * batch };
        let beyond = (ends[0].until - base).max(1);
        let (mut low, mut high) = (
            0,
            if step == 0 { Second::from((beyond / FIRST_BATCH + 1).ilog2() + 1) } else { beyond / step + 1 },
        );
        while low < high {
            let middle = (low + high) / 2;
            if self.is_enough(wish, occupancy, end_of(middle)) { high = middle } else { low = middle + 1 }
        }
        let last = occupancy.ends.up_to(end_of(low)).iter().find(|end| end.is_on(&self.usable))?;
        // A job that has outrun its estimate is expected to end at any moment.
        let start = last.until.max(self.horizon.now + 1);
        (start <= latest).then_some((start, end_of(low)))
    }

    /// Chooses the nodes as they will be once the jobs up to `released` have ended.
    fn pick(&mut self, wish: &Wish<'_>, occupancy: &Occupancy, released: Second) {
        self.nodes.copy(&self.usable);
        self.nodes.clear();
        for part in &wish.demand.parts {
            let kind = &wish.jobs.kinds[part.kind as usize];
            self.among.copy(&self.usable);
            self.among.keep(wish.jobs.scope(part.kind));
            self.among.remove(&self.nodes);
            occupancy.keep_ready(&mut self.among, wish.jobs, part.kind, released, &mut self.spare);
            let are_empty = kind.needs_empty();
            let cpus = |node: usize| {
                let node = &occupancy.nodes[node];
                let staying = node.tenants.iter().rev().take_while(|it| !are_empty && it.until > released);
                part.sees(staying.fold(node.size[0], |free, tenant| free - tenant.amounts[0]))
            };
            self.chosen.clear();
            let wanted = (part.nodes, wish.preference);
            self.chooser.choose(&occupancy.nodes, &self.among, wanted, cpus, are_empty, &mut self.chosen);
            self.chosen.iter().for_each(|node| self.nodes.insert(*node));
        }
    }
}
