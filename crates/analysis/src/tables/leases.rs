//! The figures of Haizea's analyzer, by its method.

use jobtrace_model::{
    Clock, Column, Duration, Milli, Notes, Resource, Result, Span, Table, Time, Trace, derived::Timings, job,
    ranked::Ranked,
};

use super::{TableKind, TableOptions};
use crate::summary::{LeaseCounts, demand};

pub(super) const KIND: TableKind = TableKind {
    name: "leases",
    about: "Haizea's analysis: demand against capacity, percentiles of size and duration, and disk images",
    options: &["length"],
    reads: &[
        "time_limit",
        "eligible",
        "instances",
        "requested_cpus",
        "lease",
        "requested_start",
        "deadline",
        "image",
    ],
    make: leases,
};

const PERCENTILES: [(&str, f64); 7] =
    [("min", 0.0), ("p10", 0.1), ("p25", 0.25), ("p50", 0.5), ("p75", 0.75), ("p90", 0.9), ("max", 1.0)];

/// A row for each figure. Demand counts from the workload's zero, for `length` or until the last arrival.
pub fn leases(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let zero = trace.window.since.unwrap_or(trace.relative_zero());
    let submitted = trace.submitted();
    let [runtime, elapsed, limit] =
        [job::RUNTIME, job::ELAPSED, job::TIME_LIMIT].map(|key| submitted.jobs.values(key));
    let leases = submitted.filter(|row| runtime.get(row).or(elapsed.get(row)).is_some());
    notes.count(submitted.len() - leases.len(), "job", "never ran, and counted as no lease");
    let has_limits = limit.known().any(|limit| limit != Duration::UNLIMITED);

    let mut rows: Vec<(&str, String, f64)> = Vec::new();
    let counts = LeaseCounts::counted(&leases.jobs);
    rows.push(("leases", "all".to_owned(), leases.len() as f64));
    rows.extend(counts.kinds.iter().map(|(kind, count)| ("leases", kind.name().to_owned(), *count as f64)));

    let jobs = &leases.jobs;
    let last = trace.window.until.or(jobs.values(job::SUBMIT).known().max()).unwrap_or(Time::ZERO);
    let span = Span { begin: zero, end: options.length.map_or(last, |length| zero + length) };
    let seconds = |work: f64| work / (Milli::ONE.0 * Duration::SECOND.0) as f64;
    let capacity = leases.capacity_area(Resource::Cpus, span);
    rows.extend(capacity.map(|capacity| ("cpu_seconds", "capacity".to_owned(), seconds(capacity))));
    if let Some((requested, actual)) = demand(&leases, Resource::Cpus, span).filter(|_| has_limits) {
        let work = [("requested", requested as f64), ("actual", actual as f64)];
        rows.extend(work.map(|(of, work)| ("cpu_seconds", of.to_owned(), seconds(work))));
        rows.extend(
            work.iter().filter_map(|(of, work)| Some(("utilization", (*of).to_owned(), work / capacity?))),
        );
    }
    if trace.platform.is_none() {
        notes.add(crate::NO_PLATFORM);
    }

    let [runtime, elapsed, limit] = [job::RUNTIME, job::ELAPSED, job::TIME_LIMIT].map(|key| jobs.values(key));
    let ran = |row| runtime.get(row).or(elapsed.get(row));
    let requested = |row| limit.get(row).filter(|limit| *limit != Duration::UNLIMITED).or(ran(row));
    let (instances, timings) = (jobs.values(job::INSTANCES), Timings::of(&leases));
    let cpus = [job::REQUESTED_CPUS, job::CPUS].map(|key| jobs.values(key));
    let nodes =
        |row| instances.get(row).or_else(|| Some((cpus[0].get(row).or(cpus[1].get(row))?.0 + 999) / 1000));
    let slowdown = |row| {
        let length = ran(row)?.max(Duration::seconds(10));
        Some(((timings.wait(row)? + length).to_f64() / length.to_f64() * 1e6).round() as i64)
    };
    type Cell<'a> = &'a dyn Fn(usize) -> Option<i64>;
    let samples: [(&str, f64, Cell); 4] = [
        ("nodes", 1.0, &nodes),
        ("requested_duration", 1e6, &|row| Some(requested(row)?.0)),
        ("actual_duration", 1e6, &|row| Some(ran(row)?.min(requested(row)?).0)),
        ("slowdown", 1e6, &slowdown),
    ];
    for (figure, scale, cell) in samples {
        let mut sample: Vec<i64> = (0..leases.len()).filter_map(cell).collect();
        let Some(ranked) = Ranked::new(&mut sample, &PERCENTILES.map(|it| it.1), &[]) else { continue };
        rows.extend(PERCENTILES.map(|(name, share)| {
            let (low, high, part) = ranked.around(share);
            (figure, name.to_owned(), ((low as f64 + (high - low) as f64 * part) / scale * 1e6).round() / 1e6)
        }));
    }
    rows.extend(counts.images.into_iter().map(|(image, count)| ("image", image, count as f64)));
    Ok(Table::new(rows.len(), Clock::default())
        .with("figure", Column::text(rows.iter().map(|row| Some(row.0))))
        .with("of", Column::text(rows.iter().map(|row| Some(&row.1))))
        .with("value", Column::floats(rows.iter().map(|row| Some(row.2)))))
}
