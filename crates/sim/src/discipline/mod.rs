//! Which waiting jobs start in a pass.

mod booked;
mod budget;
mod conservative;
mod depth;
mod easy;
mod heap;
mod horizon;
mod lines;
mod picks;
mod planned;
mod preemption;
mod profile;
mod steered;
mod waitlist;

use jobtrace_model::{Result, Time};

use crate::{
    JobId, Layout, Policy, Run, RunId, Site, Workload, cluster::Cluster, order::Ranker, policy::Backfill,
};

pub use booked::{Kept, LeaseChange};
pub use steered::Steered;

/// The scheduler of one domain. It keeps the queue, hears of what happens, and starts jobs through
/// the [`Site`] that it is given.
pub trait Discipline<C: Cluster>: Send + Sync {
    /// A job joins the queue: it has arrived, or a fall in capacity has evicted it.
    fn arrive(&mut self, job: JobId, site: &mut Site<C>);

    /// A run has ended or been evicted, and what it held is free again.
    fn left(&mut self, _id: RunId, _run: &Run<C::Grant>, _site: &mut Site<C>) {}

    /// A run that was promised to end at `before` has a new promise.
    fn promise_moved(&mut self, _id: RunId, _before: Time, _site: &mut Site<C>) {}

    /// The cluster has been resized, and no node is overfull.
    fn capacity_changed(&mut self, _site: &mut Site<C>) {}

    /// A lease has changed what will be free. Says whether it has taken that in; if not, it will hear
    /// of a change of capacity before its next pass.
    fn lease_changed(&mut self, _change: LeaseChange<C::Grant>, _site: &Site<C>) -> bool {
        false
    }

    /// A time given to [`Site::wake_at`] has come. Says whether that calls for a pass.
    fn timer(&mut self, _site: &mut Site<C>) -> bool {
        true
    }

    /// Starts the jobs that are to start now.
    fn pass(&mut self, site: &mut Site<C>);

    /// The number of waiting jobs.
    fn waiting(&self) -> usize;

    /// Empties the queue, and gives the jobs that were in it.
    fn withdraw_all(&mut self, site: &mut Site<C>) -> Vec<JobId>;

    /// Its queue, if that waits for decisions from outside.
    fn steered(&mut self) -> Option<&mut Steered<C>> {
        None
    }
}

/// The discipline that `policy` describes, for each domain with its empty cluster.
pub fn for_policy<C: Cluster>(
    workload: &Workload,
    layout: &Layout,
    policy: &Policy,
    clusters: &[C],
) -> Result<Vec<Box<dyn Discipline<C>>>> {
    let order = Ranker::new(&policy.order, workload)?;
    let own_order =
        policy.backfill_order.as_ref().filter(|it| **it != policy.order && policy.backfill.reserves());
    let backfill_order = own_order.map(|order| Ranker::new(order, workload)).transpose()?;
    let each = layout.domains.iter().zip(clusters).map(|(domain, cluster)| {
        let discipline: Box<dyn Discipline<C>> = if policy.backfill == Backfill::Conservative {
            Box::new(conservative::Conservative::new(order.clone(), cluster))
        } else {
            let keys = waitlist::keys(layout, domain, cluster);
            let searched = policy.backfill != Backfill::Block
                || policy.preempt
                || domain.lines > 1
                || workload.has_bookings();
            let waitlist = waitlist::Waitlist::new(order.clone(), backfill_order.clone(), keys, searched);
            Box::new(lines::Lines::new(waitlist, policy, domain.lines, cluster, workload.has_bookings()))
        };
        let discipline = match policy.depth {
            Some(depth) => Box::new(depth::Depth::new(discipline, depth)),
            None => discipline,
        };
        if workload.has_bookings() { Box::new(booked::Booked::new(discipline, cluster)) } else { discipline }
    });
    Ok(each.collect())
}
