//! Lines whose heads are picked from outside. A head keeps its place until it starts, and others may
//! backfill around it. Picking the oldest job each time gives just what [`Lines`] gives by itself.

use std::collections::BTreeSet;

use super::{Discipline, lines::Lines, profile::Reservation};
use crate::{
    JobId, Site,
    cluster::Cluster,
    queue::{Rank, Waiting},
};

#[derive(Clone, Copy)]
enum Head {
    Wanted,
    /// Picked in an earlier pass, and not yet tried in this one.
    Picked(Waiting),
    Stuck(Waiting),
}

pub(super) struct Picks<C: Cluster> {
    pub lines: Lines<C>,
    heads: Vec<Head>,
    /// Those of the stuck heads, until the pass is over.
    reservations: Vec<Reservation<C>>,
}

impl<C: Cluster> Picks<C> {
    pub fn new(lines: Lines<C>) -> Self {
        Self { heads: vec![Head::Wanted; lines.lines as usize], lines, reservations: Vec::new() }
    }

    pub fn wants_head(&self, line: usize) -> bool {
        matches!(self.heads[line], Head::Wanted)
    }

    /// A job that is evicted may be older than the head of its line, which is then picked afresh.
    pub fn arrive(&mut self, job: JobId, site: &mut Site<C>) {
        let head = &mut self.heads[site.need_of(job).line as usize];
        if matches!(head, Head::Picked(head) | Head::Stuck(head) if head.job > job) {
            *head = Head::Wanted;
        }
        self.lines.arrive(job, site);
    }

    pub fn begin_pass(&mut self, site: &Site<C>) {
        for head in &mut self.heads {
            if let Head::Stuck(waiting) = *head {
                *head = Head::Picked(waiting);
            }
        }
        self.lines.failures.clear();
        self.lines.profile.iter_mut().for_each(|profile| profile.advance(site.now));
    }

    /// Makes a waiting job the head of its line, and starts it if it can.
    pub fn pick(&mut self, job: JobId, site: &mut Site<C>) {
        let request = site.need_of(job).like;
        let head = Waiting { score: 0, job, request, estimate: site.estimate(job) };
        let (lines, line) = (&mut self.lines, site.need(request).line as usize);
        if lines.shadow.is_none() || lines.blocked != Some(job) {
            lines.forget_failures();
            if lines.start_if_clear(&head, site) {
                self.heads[line] = Head::Wanted;
                return;
            }
            lines.blocked = Some(job);
            self.reservations.extend(lines.reserve_for(&head, site));
        }
        self.heads[line] = Head::Stuck(head);
    }

    /// The picked head whose turn it is, or `None` if that of a line with no head comes first. Turns go
    /// by age. The outer `None` means that every line is empty or stuck.
    pub fn turn(&self, waiting: &[BTreeSet<JobId>]) -> Option<Option<JobId>> {
        let each = self.heads.iter().zip(waiting).filter_map(|(head, line)| match head {
            Head::Wanted => Some((*line.first()?, None)),
            Head::Picked(head) => Some((head.job, Some(head.job))),
            Head::Stuck(_) => None,
        });
        each.min().map(|(_, head)| head)
    }

    pub fn end_pass(&mut self, site: &mut Site<C>) {
        if self.lines.shadow.is_none() {
            self.lines.backfill_around(std::mem::take(&mut self.reservations), site);
        } else if let [Head::Stuck(head)] = self.heads[..] {
            self.lines.backfill_behind(&head, Rank::START, site);
        }
    }

    pub fn withdraw_all(&mut self, site: &mut Site<C>) {
        self.heads.fill(Head::Wanted);
        self.lines.withdraw_all(site);
    }
}
