//! When and where a waiting job is expected to start, as Slurm's backfill works it out.

use super::{
    Second,
    choice::{Chooser, Preference},
    jobs::{Demand, Jobs},
    node_set::NodeSet,
    occupancy::Occupancy,
    plan::Plan,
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
    times: Vec<Second>,
    chosen: Vec<u32>,
    chooser: Chooser,
}

impl Forecaster {
    /// The time for which a job reserves [`Forecaster::nodes`], if it gets any.
    pub fn forecast(
        &mut self,
        wish: &Wish<'_>,
        plan: &Plan,
        occupancy: &Occupancy,
    ) -> Option<(Second, Second)> {
        let Horizon { now, last, resolution, .. } = self.horizon;
        self.scope.copy(wish.jobs.scope(wish.demand.parts.last()?.kind));
        self.scope.keep(&occupancy.up);
        let mut from = now;
        while from <= last {
            let mut later = plan.narrow(&self.scope, &mut self.usable, from, from + wish.limit);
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
        }
        None
    }

    /// When enough of the usable nodes are free, if that is by `latest`; and up to when jobs count as
    /// ended by then. Running jobs are taken off in batches, and the time is that of a batch's last end.
    fn earliest(
        &mut self,
        wish: &Wish<'_>,
        occupancy: &Occupancy,
        latest: Second,
    ) -> Option<(Second, Second)> {
        if self.usable.len() < wish.demand.nodes {
            return None;
        }
        let (mut ready, mut needed) = (Second::MIN, 0);
        for part in &wish.demand.parts {
            let kind = &wish.jobs.kinds[part.kind as usize];
            needed += part.nodes as usize;
            self.among.copy(&self.usable);
            self.among.keep(wish.jobs.scope(part.kind));
            self.times.clear();
            let times = self.among.iter().map(|node| occupancy.ready(node, kind).unwrap_or(Second::MIN));
            self.times.extend(times.filter(|time| *time <= latest));
            if self.times.len() < needed {
                return None;
            }
            ready = ready.max(*self.times.select_nth_unstable(needed - 1).1);
        }
        if ready == Second::MIN {
            return Some((self.horizon.now, Second::MIN));
        }
        let tenants = || self.usable.iter().map(|node| &occupancy.nodes[node].tenants);
        let first = tenants().filter_map(|it| it.first()).map(|it| it.until).min()?;
        let base = first - first.rem_euclid(FIRST_BATCH) + FIRST_BATCH;
        let batches = ((ready - base).max(1) as u64).div_ceil(FIRST_BATCH as u64);
        let released = match self.horizon.batch_step {
            0 => base + FIRST_BATCH * batches.next_power_of_two() as Second,
            step => base + FIRST_BATCH + ((ready - base - FIRST_BATCH).max(0) + step - 1) / step * step,
        };
        let ends = tenants().filter_map(|it| it.iter().rfind(|it| it.until <= released)).map(|it| it.until);
        // A job that has outrun its estimate is expected to end at any moment.
        let start = ends.max()?.max(self.horizon.now + 1);
        (start <= latest).then_some((start, released))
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
            self.among.retain(|node| occupancy.ready(node, kind).is_none_or(|time| time <= released));
            let cpus = |node: usize| {
                let node = &occupancy.nodes[node];
                let staying = node.tenants.iter().rev().take_while(|it| it.until > released);
                part.sees(staying.fold(node.size[0], |free, tenant| free - tenant.amounts[0]))
            };
            self.chosen.clear();
            self.chooser.choose(
                &occupancy.nodes,
                &self.among,
                part.nodes,
                wish.preference,
                cpus,
                &mut self.chosen,
            );
            self.chosen.iter().for_each(|node| self.nodes.put(*node as usize, true));
        }
    }
}
