//! The main loop. It starts jobs in order, and the first that does not fit closes its partition, with
//! all its nodes, for the rest of the pass. It knows nothing of backfill's plans.

use super::{
    controller::{Controller, Starter},
    node_set::NodeSet,
};
use crate::{Site, cluster::Nodes};

#[derive(Debug, Default)]
pub(super) struct MainLoop {
    /// The nodes of the closed partitions.
    closed: NodeSet,
    barred: NodeSet,
    /// For each partition, the jobs tried; `None` once it is closed.
    tried: Vec<Option<u32>>,
    closed_bookings: Vec<u32>,
}

impl Controller {
    /// One pass; if not `full`, over the head of the queue only. False if it stopped at a depth that a
    /// full pass would go past, or at a limit on starts.
    pub(super) fn main_pass(&mut self, full: bool, site: &mut Site<Nodes>) -> bool {
        let (slurm, mut pass) = (self.cluster.slurm.clone(), std::mem::take(&mut self.main_loop));
        let settings = &slurm.settings;
        pass.closed.copy(&self.occupancy.up);
        pass.closed.clear();
        pass.tried.clear();
        pass.tried.resize(self.cluster.partitions.len(), Some(0));
        pass.closed_bookings.clear();
        let mut open = self.queue.partitions_with_jobs();
        let (mut at, mut depth, mut started, mut stuck_array) = (0, 0, 0, 0);
        let whole = loop {
            let Some(entry) = self.queue.get(at).filter(|_| open > 0) else { break true };
            at += 1;
            let (task, partition) =
                (&self.jobs.tasks[entry.job as usize], self.jobs.profile(entry.job).partition);
            let (array, booking) = (task.array, task.booking);
            // Slurm has one record for the waiting tasks of an array.
            if array > 0 && std::mem::replace(&mut stuck_array, array) == array {
                continue;
            } else if !full && depth > settings.default_queue_depth {
                break false;
            }
            depth += 1;
            let is_closed =
                booking.map_or(pass.tried[partition].is_none(), |it| pass.closed_bookings.contains(&it));
            if is_closed {
                continue;
            }
            let tried = pass.tried[partition].map(|tried| tried + 1);
            if settings.partition_job_depth > 0 && tried > Some(settings.partition_job_depth) {
                (pass.tried[partition], open) = (None, open - 1);
                continue;
            }
            pass.tried[partition] = tried;
            let is_allowed = self.limits.allow(self.jobs.claims(entry.job), None);
            pass.barred.copy(&pass.closed);
            self.bar_booked(entry.job, &mut pass.barred);
            if is_allowed && self.try_start(&entry, &pass.barred, Starter::Main, site) {
                (at, started, stuck_array) = (at - 1, started + 1, 0);
                self.queue.remove_at(at);
                if started == settings.sched_max_job_start {
                    break false;
                }
                continue;
            }
            let is_limited = !is_allowed || self.limits.lacks_nodes(self.jobs.claims(entry.job));
            if (is_limited && !settings.assoc_limit_stop) || !self.holds_others_back(&entry) {
                continue;
            } else if let Some(booking) = booking {
                pass.closed_bookings.push(booking);
            } else if self.is_clear_of_bookings(entry.job) {
                pass.closed.add(&self.cluster.partitions[partition].nodes);
                (pass.tried[partition], open) = (None, open - 1);
            }
        };
        self.main_loop = pass;
        whole
    }

    /// Whether a job could run if all others ended. One that reservations or an outage keep out
    /// holds nobody back.
    fn is_clear_of_bookings(&self, job: u32) -> bool {
        if self.cluster.bookings.is_empty() && !self.varies {
            return true;
        }
        let mut barred = NodeSet::of(self.cluster.total_nodes, 0..self.cluster.total_nodes);
        barred.remove(&self.occupancy.up);
        self.bar_booked(job, &mut barred);
        let demand = self.jobs.demand(job);
        demand
            .parts
            .last()
            .is_some_and(|part| self.jobs.scope(part.kind).len_without(&barred) >= demand.nodes)
    }
}
