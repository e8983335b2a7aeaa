//! One pass under each discipline.

use super::{Hold, Plain};
use crate::policy::{Backfill, Victims};

impl Plain<'_> {
    pub(super) fn pass(&mut self) {
        match self.policy.backfill {
            Backfill::Conservative => return self.conservative(),
            Backfill::Skip if self.policy.preempt => return self.share_budget(),
            _ => while self.policy.preempt && self.preempt_for_head() {},
        }
        let (mut heads, mut reservations) = (Vec::<usize>::new(), Vec::new());
        let most = if let Backfill::First(most) = self.policy.backfill { most as usize } else { 1 };
        for job in self.sorted(self.waiting.clone(), 0) {
            if heads.iter().filter(|head| self.jobs[**head].line == self.jobs[job].line).count() == most {
                continue;
            }
            match self.place_at(job, self.now, &reservations) {
                Some(places) => self.start(job, places),
                None if self.policy.backfill == Backfill::Skip => {}
                None => {
                    heads.push(job);
                    let reservation = self.earliest(job, &reservations);
                    reservations.extend(reservation.filter(|_| self.policy.backfill.reserves()));
                }
            }
        }
        for job in self.sorted(self.waiting.clone(), 1) {
            if self.policy.backfill.reserves()
                && !heads.contains(&job)
                && let Some(places) = self.place_at(job, self.now, &reservations)
            {
                self.start(job, places);
            }
        }
    }

    fn earliest(&mut self, job: usize, reservations: &[Hold]) -> Option<Hold> {
        let mut times: Vec<i64> =
            self.running.iter().chain(reservations).map(|hold| hold.end).chain([self.now]).collect();
        times.sort_unstable();
        times.retain(|time| *time >= self.now);
        times.into_iter().find_map(|begin| {
            Some(Hold {
                job,
                begin,
                end: begin + self.length(job),
                places: self.place_at(job, begin, reservations)?,
            })
        })
    }

    fn conservative(&mut self) {
        if std::mem::take(&mut self.replan) {
            self.reserved.clear();
        }
        let order = self.sorted(self.waiting.clone(), 0);
        for job in if std::mem::take(&mut self.compress) { &order[..] } else { &[] } {
            if let Some(at) = self.reserved.iter().position(|hold| hold.job == *job) {
                let old = self.reserved.remove(at);
                let sooner = self.earliest(*job, &self.reserved.clone()).filter(|new| new.begin < old.begin);
                self.reserved.push(sooner.unwrap_or(old));
            }
        }
        for job in order {
            if self.reserved.iter().all(|hold| hold.job != job) {
                let reservation = self.earliest(job, &self.reserved.clone());
                self.reserved.extend(reservation);
            }
        }
        while let Some(at) = self.reserved.iter().position(|hold| hold.begin == self.now) {
            let hold = self.reserved.remove(at);
            self.start(hold.job, hold.places);
        }
    }

    /// Starts the head, if need be at the cost of worse runs, and says whether it could.
    fn preempt_for_head(&mut self) -> bool {
        let Some(&head) = self.sorted(self.waiting.clone(), 0).first() else { return false };
        let worse =
            self.running.iter().map(|run| run.job).filter(|job| self.score(*job, 0) > self.score(head, 0));
        let worse = self.sorted(worse, 0);
        for kept in (0..=worse.len()).rev() {
            let room = self.free(self.running.iter().filter(|run| !worse[kept..].contains(&run.job)));
            if let Some(places) = self.place(head, &room, room.clone()) {
                self.displace(&worse[kept..], vec![Hold { job: head, begin: 0, end: 0, places }], true);
                return true;
            }
        }
        false
    }

    fn share_budget(&mut self) {
        let mut budget = [0, 1, 2].map(|at| self.capacity().iter().map(|node| node[at]).sum::<i64>());
        let (mut chosen, mut victims) = (Vec::new(), Vec::new());
        for job in self.sorted(self.running.iter().map(|run| run.job).chain(self.waiting.clone()), 0) {
            let total = self.jobs[job].request.amounts();
            if (0..3).all(|at| total[at] <= budget[at]) {
                (0..3).for_each(|at| budget[at] -= total[at]);
                chosen.extend(self.waiting.contains(&job).then_some(job));
            } else if !self.waiting.contains(&job) {
                victims.push(job);
            }
        }
        let mut placed = Vec::new();
        for job in chosen {
            let room =
                self.free(self.running.iter().filter(|run| !victims.contains(&run.job)).chain(&placed));
            placed.extend(self.place(job, &room, room.clone()).map(|places| Hold {
                job,
                begin: 0,
                end: 0,
                places,
            }));
        }
        self.displace(&victims, placed, self.policy.victims == Victims::Needed);
    }

    fn displace(&mut self, victims: &[usize], placed: Vec<Hold>, spare: bool) {
        let mut gone = victims.to_vec();
        for victim in victims.iter().filter(|_| spare) {
            let staying = self.running.iter().filter(|run| run.job == *victim || !gone.contains(&run.job));
            if !self.free(staying.chain(&placed)).iter().any(|node| node.is_overfull()) {
                gone.retain(|job| job != victim);
            }
        }
        gone.iter().for_each(|job| self.preempt(*job));
        placed.into_iter().for_each(|hold| self.start(hold.job, hold.places));
        gone.into_iter().for_each(|job| self.enqueue(job));
    }
}
