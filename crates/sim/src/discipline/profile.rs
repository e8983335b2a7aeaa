//! What will be free at each time from now on, given the promised ends and the reservations.

use jobtrace_model::{Duration, Span, Time};

use crate::{
    JobId, Need, Run, Site,
    cluster::{Amount, Cluster},
};

/// A grant being freed or taken. At one time the former come first.
struct Move<G> {
    time: Time,
    takes: bool,
    job: JobId,
    grant: G,
}

/// Resources that are kept for a job that has not started.
#[derive(Clone, Debug)]
pub(super) struct Reservation<C: Cluster> {
    pub job: JobId,
    pub span: Span,
    pub total: C::Amount,
    pub grant: C::Grant,
}

pub(super) struct Profile<C: Cluster> {
    /// From each time on, the total that is free. The first time is not after the present.
    steps: Vec<(Time, C::Amount)>,
    /// On nodes, how the cluster will differ from its present state.
    moves: Vec<Move<C::Grant>>,
}

impl<C: Cluster> Profile<C> {
    pub fn new(empty: &C) -> Self {
        Self { steps: vec![(Time(i64::MIN), empty.free())], moves: Vec::new() }
    }

    /// An empty cluster on which all these are reserved.
    pub fn reserving(empty: &C, reservations: impl Iterator<Item = Reservation<C>>) -> Self {
        let (mut profile, mut changes) = (Self::new(empty), Vec::new());
        for Reservation { job, span, total, grant } in reservations {
            changes.extend([(span.begin, C::Amount::ZERO.minus(total)), (span.end, total)]);
            if !C::IS_POOL {
                profile.moves.push(Move { time: span.begin, takes: true, job, grant: grant.clone() });
                profile.moves.push(Move { time: span.end, takes: false, job, grant });
            }
        }
        profile.moves.sort_unstable_by_key(|it| (it.time, it.takes, it.job));
        changes.sort_unstable_by_key(|(time, _)| *time);
        let mut free = empty.free();
        for (time, change) in changes {
            free = free.plus(change);
            profile.steps.pop_if(|last| last.0 == time);
            profile.steps.push((time, free));
        }
        profile
    }

    /// Starts afresh from the runs in progress.
    pub fn reset(&mut self, site: &Site<C>) {
        let mut runs: Vec<_> = site.running().map(|(_, run)| run).collect();
        runs.sort_unstable_by_key(|run| (run.promised, run.job));
        *self = Self::new(site.cluster);
        let mut free = site.cluster.free();
        for run in runs {
            free = free.plus(site.cluster.total(site.need(run.request)));
            self.steps.pop_if(|last| last.0 == run.promised);
            self.steps.push((run.promised, free));
            self.add_move(run.promised, false, run.job, &run.grant);
        }
        self.keep(site);
    }

    /// About what it costs to look for one reservation.
    pub fn effort(&self) -> u64 {
        (8 + self.steps.len() + 8 * self.moves.len()) as u64
    }

    /// Forgets the past.
    #[inline]
    pub fn advance(&mut self, now: Time) {
        let past = self.steps.iter().skip(1).take_while(|step| step.0 <= now).count();
        if past > 0 {
            self.steps.drain(..past);
        }
        self.steps[0].0 = now;
    }

    /// Adds `change` to what is free in `span`.
    #[inline]
    fn add(&mut self, span: Span, change: C::Amount) {
        let begin = span.begin.max(self.steps[0].0);
        if begin >= span.end {
            return;
        }
        let first = self.steps.partition_point(|step| step.0 < begin);
        if self.steps.get(first).is_none_or(|step| step.0 != begin) {
            self.steps.insert(first, (begin, self.steps[first - 1].1));
        }
        let mut last = first;
        while let Some(step) = self.steps.get_mut(last).filter(|step| step.0 < span.end) {
            step.1 = step.1.plus(change);
            last += 1;
        }
        if self.steps.get(last).is_none_or(|step| step.0 != span.end) {
            self.steps.insert(last, (span.end, self.steps[last - 1].1.minus(change)));
        }
        for at in [last, first] {
            if at > 0 && self.steps[at].1 == self.steps[at - 1].1 {
                self.steps.remove(at);
            }
        }
    }

    #[inline]
    fn move_at(&self, time: Time, takes: bool, job: JobId) -> Result<usize, usize> {
        self.moves.binary_search_by_key(&(time, takes, job), |it| (it.time, it.takes, it.job))
    }

    #[inline]
    fn add_move(&mut self, time: Time, takes: bool, job: JobId, grant: &C::Grant) {
        if !C::IS_POOL
            && let Err(at) = self.move_at(time, takes, job)
        {
            self.moves.insert(at, Move { time, takes, job, grant: grant.clone() });
        }
    }

    #[inline]
    fn remove_move(&mut self, time: Time, takes: bool, job: JobId) {
        if !C::IS_POOL
            && let Ok(at) = self.move_at(time, takes, job)
        {
            self.moves.remove(at);
        }
    }

    pub fn add_running(&mut self, run: &Run<C::Grant>, site: &Site<C>) {
        let total = site.cluster.total(site.need(run.request));
        self.advance(site.now);
        self.add(Span { begin: site.now, end: run.promised }, C::Amount::ZERO.minus(total));
        self.add_move(run.promised, false, run.job, &run.grant);
    }

    /// Takes out a run that was added with the promise `promised`.
    pub fn remove_running(&mut self, run: &Run<C::Grant>, promised: Time, site: &Site<C>) {
        self.advance(site.now);
        self.add(Span { begin: site.now, end: promised }, site.cluster.total(site.need(run.request)));
        self.remove_move(promised, false, run.job);
    }

    #[inline]
    pub fn reserve(&mut self, reservation: &Reservation<C>) {
        let Reservation { job, span, total, grant } = reservation;
        self.add(*span, C::Amount::ZERO.minus(*total));
        self.add_move(span.begin, true, *job, grant);
        self.add_move(span.end, false, *job, grant);
    }

    #[inline]
    pub fn lift(&mut self, reservation: &Reservation<C>) {
        self.add(reservation.span, reservation.total);
        self.remove_move(reservation.span.begin, true, reservation.job);
        self.remove_move(reservation.span.end, false, reservation.job);
    }

    /// Turns a reservation for now into a run, whose grant the cluster has taken.
    #[inline]
    pub fn begin(&mut self, reservation: &Reservation<C>) {
        self.remove_move(reservation.span.begin, true, reservation.job);
    }

    /// The first time in `starts` from which `total` is free for `length`, or until `enough`.
    #[inline]
    pub fn gap(&self, total: C::Amount, length: Duration, starts: Span, enough: Time) -> Option<Time> {
        let skipped = if starts.begin <= self.steps[0].0 {
            1
        } else {
            self.steps.partition_point(|it| it.0 <= starts.begin)
        };
        let mut steps = self.steps[skipped - 1..].iter();
        loop {
            let fitting = steps.find(|(time, free)| total.within(*free) | (*time >= starts.end))?;
            let begin = Some(fitting.0.max(starts.begin)).filter(|begin| *begin < starts.end)?;
            let end = (begin + length).min(enough);
            let stop = steps.find(|(time, free)| !total.within(*free) | (*time >= end));
            if stop.is_none_or(|(time, _)| *time >= end) {
                return Some(begin);
            }
        }
    }

    /// The longest that a request of this `total` might last from now, given that it cannot for `failed`.
    /// It must end before the totals fall short, and on nodes before the last taking that was in its way.
    pub fn shorter(&self, total: C::Amount, failed: Duration, now: Time) -> Duration {
        let end = now + failed;
        let short =
            self.steps.iter().take_while(|it| it.0 < end).find(|it| !total.within(it.1)).map(|it| it.0);
        let taking =
            || self.moves[..self.moves.partition_point(|it| it.time < end)].iter().rfind(|it| it.takes);
        short.or_else(|| Some(taking()?.time)).map_or(Duration::ZERO, |until| until.max(now) - now)
    }

    /// The first reservation for `job` that begins before `before` and delays no other.
    #[inline]
    pub fn earliest(
        &self,
        job: JobId,
        length: Duration,
        before: Time,
        site: &mut Site<C>,
    ) -> Option<Reservation<C>> {
        let need = site.need_of(job);
        let total = site.cluster.total(need);
        let gap = |begin| self.gap(total, length, Span { begin, end: before }, Time::NEVER);
        let reservation =
            |begin, grant| Reservation { job, span: Span { begin, end: begin + length }, total, grant };
        let mut next = Some(gap(site.now)?);
        if C::IS_POOL {
            return next.map(|begin| reservation(begin, C::Grant::default()));
        }
        let (mut done, mut found) = (0, None);
        while let Some(begin) = next {
            let due = self.moves[done..].iter().take_while(|it| it.time <= begin);
            done += due.map(|it| it.apply(site.cluster)).count();
            found = self
                .place_throughout(done, begin + length, job, need, site.cluster)
                .map(|it| reservation(begin, it));
            let freeing = self.moves[done..].iter().find(|it| !it.takes).filter(|_| found.is_none());
            next = freeing.and_then(|freeing| gap(freeing.time));
        }
        self.moves[..done].iter().rev().for_each(|it| it.undo(site.cluster));
        found
    }

    /// Places a job on a cluster that has made the first `done` moves, clear of those until `end`.
    fn place_throughout(
        &self,
        done: usize,
        end: Time,
        job: JobId,
        need: &Need,
        cluster: &mut C,
    ) -> Option<C::Grant> {
        if !cluster.fits(need) {
            return None;
        }
        let during = &self.moves[done..self.moves.partition_point(|it| it.time < end).max(done)];
        let during = &during[..during.iter().rposition(|it| it.takes).map_or(0, |last| last + 1)];
        let mut guard = C::Guard::default();
        for change in during {
            change.apply(cluster);
            if change.takes {
                cluster.guard(&mut guard, &change.grant);
            }
        }
        during.iter().rev().for_each(|change| change.undo(cluster));
        cluster.place(job, need, &guard)
    }
}

impl<C: Cluster> Reservation<C> {
    /// What the job takes when it starts. In a pool that is just its total.
    #[inline]
    pub fn into_grant(self, site: &mut Site<C>) -> C::Grant {
        if C::IS_POOL { site.place(self.job).expect("what is reserved for now is free") } else { self.grant }
    }
}

impl<G> Move<G> {
    fn apply<C: Cluster<Grant = G>>(&self, cluster: &mut C) {
        if self.takes { cluster.take(&self.grant) } else { cluster.release(&self.grant) }
    }

    fn undo<C: Cluster<Grant = G>>(&self, cluster: &mut C) {
        if self.takes { cluster.release(&self.grant) } else { cluster.take(&self.grant) }
    }
}
