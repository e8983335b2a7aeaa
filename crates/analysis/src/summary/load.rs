//! Work against capacity, taken in several ways.

use std::ops::Range;

use jobtrace_model::{Duration, Period, Resource, Span, Trace, job};

use crate::parallel;

/// The share of a period, at its beginning, in which the machine may still be filling: a twentieth.
const RAMP: i64 = 20;

/// Work against capacity over a period, for each resource of which both are known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Load {
    /// The period.
    pub span: Span,
    /// The part of it in which jobs arrive.
    pub arrivals: Span,
    /// Use over capacity.
    pub utilization: Vec<(Resource, f64)>,
    /// The same without the first 5% of the period.
    pub without_ramp: Vec<(Resource, f64)>,
    /// The work submitted over capacity.
    pub offered: Vec<(Resource, f64)>,
    /// The utilization until the last submit, had each job started on arrival and run to its limit.
    pub requested: Vec<(Resource, f64)>,
    /// The same with each job's run time, up to its limit.
    pub actual: Vec<(Resource, f64)>,
}

impl Load {
    /// The load in the period that the log covers, and in the `whole` one if that is another.
    pub(super) fn of_periods(trace: &Trace, whole: Option<Period>) -> (Option<Self>, Option<Self>) {
        let covered = whole.map(|whole| trace.covered_part(whole));
        let of = |period| Self::of(trace, period);
        (covered.map(of), whole.filter(|whole| Some(*whole) != covered).map(of))
    }

    fn of(trace: &Trace, Period { span, arrivals }: Period) -> Self {
        let mut load = Self { span, arrivals, ..Self::default() };
        let ramp = Span { end: span.begin + Duration(span.length().0 / RAMP), ..span };
        for resource in Resource::ALL {
            let add = |to: &mut Vec<_>, span, work: Option<i128>| {
                let capacity = trace.capacity_area(resource, span);
                to.extend(work.zip(capacity).map(|(work, capacity)| (resource, work as f64 / capacity)));
            };
            if !trace.platform.as_ref().is_some_and(|platform| platform.states(resource)) {
                continue;
            }
            let [used, in_ramp, offered] = trace.work(resource, [span, ramp], arrivals);
            add(&mut load.utilization, span, used);
            add(
                &mut load.without_ramp,
                Span { begin: ramp.end, ..span },
                used.zip(in_ramp).map(|it| it.0 - it.1),
            );
            add(&mut load.offered, arrivals, offered);
            let (requested, actual) = demand(trace, resource, arrivals).unzip();
            add(&mut load.requested, arrivals, requested);
            add(&mut load.actual, arrivals, actual);
        }
        load
    }
}

/// The work in `span` if no job waited: by time limits, and by run times. A job with no limit counts
/// with its run time in both; `None` if no job has one.
pub(crate) fn demand(trace: &Trace, resource: Resource, span: Span) -> Option<(i128, i128)> {
    let jobs = &trace.jobs;
    let [submit, eligible, asked] =
        [job::SUBMIT, job::ELIGIBLE, job::REQUESTED_START].map(|key| jobs.values(key));
    let [runtime, elapsed, limit] = [job::RUNTIME, job::ELAPSED, job::TIME_LIMIT].map(|key| jobs.values(key));
    let amount = resource.held(jobs);
    limit.known().find(|limit| *limit != Duration::UNLIMITED).and(amount.known().next())?;
    let work = |row: usize| {
        let (begin, ran) = (
            asked.get(row).or(eligible.get(row)).or(submit.get(row))?,
            runtime.get(row).or(elapsed.get(row))?,
        );
        let (limit, amount) =
            (limit.get(row).filter(|it| *it != Duration::UNLIMITED).unwrap_or(ran), amount.get(row)?);
        let within = |length| Span { begin, end: begin + length }.within(span).length();
        Some([limit, ran.min(limit)].map(|length| i128::from(amount) * i128::from(within(length).0)))
    };
    let sum = |mut sums: [i128; 2], more| {
        parallel::add(&mut sums, more);
        sums
    };
    let pass = |rows: Range<usize>| rows.filter_map(work).fold([0, 0], sum);
    Some(parallel::fold(trace.len(), 1, pass, sum).into())
}
