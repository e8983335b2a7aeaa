//! Work against capacity: the period that a log covers, its utilization and its offered load.

use rayon::prelude::*;

use crate::{Duration, Resource, Run, Span, Time, Trace, job};

/// A shorter log says too little about its own rhythm for an edge to be told from it.
const FEWEST_JOBS: usize = 30;
/// An edge is nearly empty when its jobs are this many times as far apart as in the middle of the log.
const SPARSE: i128 = 10;

/// The times over which utilization and offered load are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    /// For utilization: from the first submit to the last end.
    pub span: Span,
    /// For offered load: from the first submit to the last, which counts as inside.
    pub arrivals: Span,
}

impl Resource {
    /// Stored units times microseconds, as CPU-hours, GPU-hours or MiB-hours.
    pub fn hours(self, work: i128) -> f64 {
        work as f64 / (self.unit().scale() as f64 * Duration::HOUR.0 as f64)
    }
}

impl Trace {
    /// The whole of the trace, or the user's window on the sides where one is given.
    pub fn whole_period(&self) -> Option<Period> {
        let span = self.span()?;
        let submits = self.jobs.values(job::SUBMIT);
        let arrivals = match (submits.known().min(), submits.known().max()) {
            (Some(begin), Some(end)) => Span { begin, end },
            _ => Span { end: span.begin, ..span },
        };
        Some(Period { span: self.window.or(span), arrivals: self.window.or(arrivals) })
    }

    /// The period that the log covers: [`Trace::whole_period`], less any long, nearly empty edge.
    ///
    /// An edge holds at most a tenth of the jobs, ten times as far apart as the rest, and is over an
    /// hour and a quarter as long as the rest. Past the last submits, the machine must also be under a
    /// quarter as busy as before, so that a queue that drains is no edge.
    pub fn covered_period(&self) -> Option<Period> {
        Some(self.covered_part(self.whole_period()?))
    }

    /// [`Trace::covered_period`], given the `whole` one.
    pub fn covered_part(&self, whole: Period) -> Period {
        let inside = |time: &Time| self.window.contains(*time);
        let submits = self.jobs.values(job::SUBMIT).known().filter(inside);
        let Some(dense) = dense_part(submits) else { return whole };
        let long = |edge: Duration| edge > Duration::HOUR && edge.0 > dense.length().0 / 4;

        let mut period = whole;
        if self.window.since.is_none() && long(dense.begin - whole.arrivals.begin) {
            (period.span.begin, period.arrivals.begin) = (dense.begin, dense.begin);
        }
        if self.window.until.is_none() {
            if long(whole.arrivals.end - dense.end) {
                period.arrivals.end = dense.end;
            }
            if long(whole.span.end - period.arrivals.end) {
                let starts = dense_part(self.jobs.values(job::START).known());
                let cut = starts.map_or(period.arrivals.end, |starts| starts.end.max(period.arrivals.end));
                let (body, tail) = (Span { end: cut, ..period.span }, Span { begin: cut, ..period.span });
                if long(tail.length()) && tail.length().0 > body.length().0 / 4 && self.is_quiet(tail, body) {
                    period.span.end = cut;
                }
            }
        }
        period
    }

    fn is_quiet(&self, tail: Span, body: Span) -> bool {
        let mean = |resource, span: Span| Some(self.used(resource, span)? as f64 / span.length().0 as f64);
        [Resource::Cpus, Resource::Gpus].into_iter().all(|resource| {
            mean(resource, tail).zip(mean(resource, body)).is_none_or(|(tail, body)| tail <= body / 4.0)
        })
    }

    /// The use of `resource` within `span`, in stored units times microseconds; `None` if no run has
    /// both a start and a known amount.
    pub fn used(&self, resource: Resource, span: Span) -> Option<i128> {
        self.sum_over_runs(resource, |run| time_in(run, span))
    }

    /// The work of the jobs submitted in `arrivals`, whenever they ran, in the units of [`Trace::used`].
    pub fn offered(&self, resource: Resource, arrivals: Span) -> Option<i128> {
        self.sum_over_runs(resource, self.time_offered(arrivals))
    }

    /// [`Trace::used`] in two spans, and [`Trace::offered`], from one pass.
    pub fn work(&self, resource: Resource, [first, second]: [Span; 2], arrivals: Span) -> [Option<i128>; 3] {
        let offered = self.time_offered(arrivals);
        self.sums_over_runs(resource, |run| [time_in(run, first), time_in(run, second), offered(run)])
    }

    fn time_offered(&self, arrivals: Span) -> impl Fn(&Run) -> Option<Duration> {
        let (submit, window) = (self.jobs.values(job::SUBMIT), self.window);
        move |run| {
            let time = submit.get(run.job.row())?;
            let inside = (arrivals.begin..=arrivals.end).contains(&time) && window.contains(time);
            Some(if inside { run.length } else { Duration::ZERO })
        }
    }

    /// The sum over runs of their amount of `resource` times their `length`, where both are known.
    pub fn sum_over_runs(
        &self,
        resource: Resource,
        length: impl Fn(&Run) -> Option<Duration> + Sync,
    ) -> Option<i128> {
        self.sums_over_runs(resource, |run| [length(run)])[0]
    }

    fn sums_over_runs<const N: usize>(
        &self,
        resource: Resource,
        lengths: impl Fn(&Run) -> [Option<Duration>; N] + Sync,
    ) -> [Option<i128>; N] {
        const CHUNK: usize = 1 << 16;
        let held = self.held(resource);
        let sum = |from: usize| {
            let (mut sums, mut known) = ([0_i128; N], [false; N]);
            self.runs_of(from..self.len().min(from + CHUNK)).for_each(|run| {
                let Some(amount) = run.cell(&held) else { return };
                for (at, length) in lengths(&run).into_iter().enumerate() {
                    let work = i128::from(amount) * i128::from(length.unwrap_or_default().0);
                    (sums[at], known[at]) = (sums[at].wrapping_add(work), known[at] | length.is_some());
                }
            });
            std::array::from_fn(|at| known[at].then_some(sums[at]))
        };
        let add = |left: [Option<i128>; N], right: [Option<i128>; N]| {
            std::array::from_fn(|at| left[at].into_iter().chain(right[at]).reduce(i128::saturating_add))
        };
        let rows = if held[0].is_empty() { 0 } else { self.len() };
        (0..rows).into_par_iter().step_by(CHUNK).map(sum).reduce(|| [None; N], add)
    }

    /// Use over capacity in `span`; `None` if either is unknown.
    pub fn utilization(&self, resource: Resource, span: Span) -> Option<f64> {
        let capacity = self.capacity_area(resource, span)?;
        Some(self.used(resource, span)? as f64 / capacity)
    }

    /// The work submitted in `arrivals` over the capacity in it; `None` if either is unknown.
    pub fn offered_load(&self, resource: Resource, arrivals: Span) -> Option<f64> {
        let capacity = self.capacity_area(resource, arrivals)?;
        Some(self.offered(resource, arrivals)? as f64 / capacity)
    }

    /// The capacity in `span`, in the units of [`Trace::used`]; `None` if it is unknown or nothing.
    pub fn capacity_area(&self, resource: Resource, span: Span) -> Option<f64> {
        let area = self.platform.as_ref()?.capacity(resource, span)?.area(span);
        (area > 0).then_some(area as f64)
    }
}

#[inline]
fn time_in(run: &Run, span: Span) -> Option<Duration> {
    Some(run.span()?.within(span).length())
}

/// From the first to the last of `times`, less the sparse ones at either end.
fn dense_part(times: impl Iterator<Item = Time> + Clone + Send) -> Option<Span> {
    let count = times.clone().count();
    if count < FEWEST_JOBS {
        return None;
    }
    let (last, tenth) = (count - 1, count / 10);
    let backward = times.clone().map(|time| Time(!time.0));
    let (first, mut latest) =
        rayon::join(move || least(times, tenth + 1), move || least(backward, tenth + 1));
    latest.iter_mut().for_each(|time| time.0 = !time.0);
    let middle = i128::from((latest[tenth] - first[tenth]).0);
    // Leaving a job out must buy more time than `SPARSE` of the usual gaps.
    let gain = |jobs: usize, edge: Duration| {
        i128::from(edge.0) * (last - 2 * tenth) as i128 - SPARSE * middle * jobs as i128
    };
    let before = (0..=tenth).rev().max_by_key(|&jobs| gain(jobs, first[jobs] - first[0]))?;
    let after = (0..=tenth).rev().max_by_key(|&jobs| gain(jobs, latest[0] - latest[jobs]))?;
    (middle > 0).then(|| Span { begin: first[before], end: latest[after] })
}

/// The `count` earliest of these times in order, found with no copy of them all.
fn least(times: impl Iterator<Item = Time> + Clone, count: usize) -> Vec<Time> {
    const STRIDE: usize = 61;
    let mut probes: Vec<Time> = times.clone().step_by(STRIDE).collect();
    let rank = (count / STRIDE * 9 / 8 + 20).min(probes.len() - 1);
    let (bound, mut kept, mut ties) =
        (*probes.select_nth_unstable(rank).1, Vec::with_capacity(count * 5 / 4), 0);
    for time in times.clone() {
        ties += usize::from(time == bound);
        if time < bound {
            kept.push(time);
        }
    }
    kept.extend(std::iter::repeat_n(bound, ties.min(count)));
    if kept.len() < count {
        kept = times.collect();
    }
    kept.sort_unstable();
    kept.truncate(count);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Clock, Column, Milli, Platform, Table};

    /// Jobs of one CPU, as (submit, start, run time) in hours, on one CPU.
    fn trace(jobs: &[(i64, i64, i64)]) -> Trace {
        let times =
            |hours: fn(&(i64, i64, i64)) -> i64| Column::of(jobs.iter().map(|job| Some(hour(hours(job)))));
        let table = Table::new(jobs.len(), Clock::default())
            .with("submit", times(|job| job.0))
            .with("start", times(|job| job.1))
            .with("end", times(|job| job.1 + job.2))
            .with("runtime", Column::of(jobs.iter().map(|job| Some(Duration::seconds(3600 * job.2)))))
            .with("cpus", Column::of(jobs.iter().map(|_| Some(Milli::ONE))));
        Trace { platform: Some(Platform::pool(Some(Milli::ONE), None)), ..Trace::new(table) }
    }

    fn hour(hours: i64) -> Time {
        Time::seconds(3600 * hours)
    }

    #[test]
    fn a_job_submitted_a_week_before_a_dump_is_outside_its_period() {
        let jobs: Vec<_> = [(-168, 0, 1)].into_iter().chain((1..72).map(|at| (at, at, 1))).collect();
        let trace = trace(&jobs);
        let period = trace.covered_period().unwrap();
        assert_eq!(period.span, Span { begin: hour(1), end: hour(72) });
        assert_eq!(trace.utilization(Resource::Cpus, period.span), Some(1.0));
        assert_eq!(trace.utilization(Resource::Cpus, trace.whole_period().unwrap().span), Some(0.3));
    }

    #[test]
    fn the_least_times_are_exact_with_ties_and_when_the_probes_mislead() {
        for time in
            [|at: i64| at * 7919 % 10_007, |at: i64| at / 5000, |at: i64| if at % 61 == 0 { -at } else { at }]
        {
            let mut sorted: Vec<Time> = (0..10_000).map(time).map(Time).collect();
            let found = least(sorted.iter().copied(), 1001);
            sorted.sort();
            assert_eq!(found, sorted[..1001]);
        }
    }

    #[test]
    fn a_queue_that_drains_is_no_edge() {
        let trace = trace(&(0..72).map(|at| (at, 3 * at, 3)).collect::<Vec<_>>());
        assert_eq!(trace.covered_period(), trace.whole_period());
        assert_eq!(
            trace.offered_load(Resource::Cpus, trace.whole_period().unwrap().arrivals),
            Some(216.0 / 71.0)
        );
    }
}
