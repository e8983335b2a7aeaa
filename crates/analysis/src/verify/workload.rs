//! A schedule against the workload that it was made from: the same jobs, doing the same work.

use std::collections::VecDeque;

use jobtrace_model::{
    Duration, Error, JobIndex, LeaseKind, Leases, Platform, Requests, Resource, Result, State, States, Table,
    Trace, job, power::FIXED_RUNTIME,
};
use rustc_hash::FxHashMap;

use super::Verdict;

/// Also gives `schedule` the requests that it lacks, so that the other checks can use them.
pub(super) fn check(
    schedule: &mut Trace,
    workload: &Trace,
    platform: &Platform,
    verdict: &mut Verdict,
) -> Result<()> {
    let rows = pair(schedule, workload, verdict)?;
    for name in
        Requests::COLUMNS.iter().chain(&[job::SUBMIT.name]).filter(|name| **name != job::GPU_TYPE.name)
    {
        if let Some(column) = workload.jobs.column(name).filter(|_| schedule.jobs.column(name).is_none()) {
            schedule.jobs.set(name, column.take(&rows));
        }
    }
    for (name, column) in workload.jobs.columns().filter(|(name, _)| super::leases::COLUMNS.contains(name)) {
        schedule.jobs.set(name, column.take(&rows));
    }
    let mut workload = Trace { platform: Some(platform.clone()), ..workload.clone() };
    workload.time_operations(true);
    let (schedule, workload) = (&*schedule, &workload);
    // On cores of other speeds, the time for the same work lies between that on the fastest and the slowest.
    let (slowest, fastest) = platform.speed_range();
    let (leases, fixed) = (Leases::of(&workload.jobs), workload.jobs.values(FIXED_RUNTIME));
    let does = |done: Duration, needed: Duration, source: usize| {
        let (done_us, needed_us) = (done.0 as f64, needed.0 as f64);
        let is_paced = (slowest, fastest) != (1.0, 1.0)
            && leases.kind(source) == LeaseKind::BestEffort
            && fixed.get(source) != Some(true);
        if is_paced {
            ((needed_us - 1e3) / fastest..=(needed_us + 1e3) / slowest).contains(&done_us)
        } else {
            done == needed
        }
    };
    // A job with a think time may be submitted sooner than in the log.
    let thinks = workload.jobs.values(job::THINK_TIME);
    let requests = Requests::of(&workload.jobs, platform)?;
    let fits = |request: &jobtrace_model::Request| {
        let usable = platform.only(|group| request.may_use(group));
        let within = |it: Resource| request.amounts()[it as usize] <= usable.total(it).unwrap_or(0);
        request.total != [None; 3]
            && Resource::ALL.into_iter().all(within)
            && request.division(platform).is_some()
    };
    let mut fitting = vec![None; requests.distinct.len()];
    let (ours, theirs) = (useful(&schedule.jobs), useful(&workload.jobs));
    let (states, reasons) = (States::of(&schedule.jobs), schedule.jobs.text(job::REASON));
    let (start, limit) = (schedule.jobs.values(job::START), workload.jobs.values(job::TIME_LIMIT));
    let [submit, eligible, recorded] =
        [job::SUBMIT, job::ELIGIBLE, job::START].map(|it| workload.jobs.values(it));
    let own_submit = schedule.jobs.values(job::SUBMIT);
    let sizes = Resource::ALL.map(|it| (it, it.held(&schedule.jobs), it.held(&workload.jobs)));

    for (row, source) in
        rows.iter().enumerate().filter(|it| *it.1 != u32::MAX).map(|it| (it.0, *it.1 as usize))
    {
        let (job, time, state) = ((schedule, JobIndex::of(row)), start.get(row), states.get(row));
        let arrival = submit.get(source).max(eligible.get(source));
        match (time.and(ours(row)), theirs(source)) {
            (None, None) => {}
            (None, Some(_)) => {
                let excused = state == Some(State::Rejected) && reasons.get(row).is_some();
                let request = requests.of_row[source] as usize;
                if !excused
                    && arrival.or(recorded.get(source)).is_some()
                    && *fitting[request].get_or_insert_with(|| fits(&requests.distinct[request]))
                {
                    verdict.add("lost", job, arrival, || "never runs, though it could".to_owned());
                }
            }
            (Some(_), None) => {
                verdict.add("run-time", job, time, || "runs, and never did in the workload".to_owned())
            }
            (Some(done), Some(needed)) => {
                let killed =
                    limit.get(source).is_some_and(|limit| limit < needed && does(done, limit, source))
                        && state.is_none_or(|it| it == State::Timeout);
                if !does(done, needed, source) && !killed && state != Some(State::Rejected) {
                    let (done, needed) = (done.to_f64(), needed.to_f64());
                    verdict.add("run-time", job, time, || {
                        format!("does {done} s of work, and needs {needed} s")
                    });
                }
                // A start before the schedule's own submit time is found without the workload.
                if let Some(arrival) = arrival.filter(|arrival| {
                    time < Some(*arrival) && thinks.get(source).is_none() && own_submit.get(row) <= time
                }) {
                    let arrival = workload.clock().show(arrival);
                    verdict.add("early-start", job, time, || {
                        format!("starts before it arrives at {arrival} in the workload")
                    });
                }
                for (resource, held, asked) in sizes.iter().filter(|size| platform.states(size.0)) {
                    let (held, asked) = (held.get(row).unwrap_or(0), asked.get(source).unwrap_or(0));
                    if held < asked {
                        let (held, asked) = (resource.show(held), resource.unit().show(asked));
                        verdict.add("size", job, time, || format!("holds {held}, and needs {asked}"));
                    }
                }
            }
        }
    }
    Ok(())
}

/// The time in which a job did useful work.
fn useful(jobs: &Table) -> impl Fn(usize) -> Option<Duration> {
    let [runtime, elapsed, overhead] =
        [job::RUNTIME, job::ELAPSED, job::OVERHEAD].map(|key| jobs.values(key));
    move |row| Some(runtime.get(row).or(elapsed.get(row))? - overhead.get(row).unwrap_or_default())
}

/// For each job of the schedule its row in the workload, or `u32::MAX`. Jobs of one id pair up in order.
fn pair(schedule: &Trace, workload: &Trace, verdict: &mut Verdict) -> Result<Vec<u32>> {
    let ids = [schedule, workload].map(|trace| trace.jobs.column(job::ID.name));
    if ids[0] == ids[1] && schedule.len() == workload.len() {
        return Ok((0..workload.len() as u32).collect());
    }
    if ids.contains(&None) && !schedule.is_empty() && !workload.is_empty() {
        return Err(Error::input("jobs cannot be matched with the workload's without ids")
            .hint("write the schedule with the column job_id"));
    }
    let [ours, theirs] = [schedule, workload].map(|trace| trace.jobs.text(job::ID));
    let mut unpaired: FxHashMap<Option<&str>, VecDeque<u32>> = FxHashMap::default();
    (0..workload.len()).for_each(|row| unpaired.entry(theirs.get(row)).or_default().push_back(row as u32));
    let start = schedule.jobs.values(job::START);
    let source = |row: usize| {
        let known = unpaired.get_mut(&ours.get(row));
        let (check, problem) = match known.map(VecDeque::pop_front) {
            Some(Some(source)) => return source,
            Some(None) => ("doubled", "is in the schedule more often than in the workload"),
            None => ("unknown", "is not in the workload"),
        };
        verdict.add(check, (schedule, JobIndex::of(row)), start.get(row), || problem.to_owned());
        u32::MAX
    };
    let rows = (0..schedule.len()).map(source).collect();
    let mut lost: Vec<u32> = unpaired.into_values().flatten().collect();
    lost.sort_unstable();
    let submit = workload.jobs.values(job::SUBMIT);
    for row in lost {
        verdict.add("lost", (workload, JobIndex(row)), submit.get(row as usize), || {
            "is not in the schedule".to_owned()
        });
    }
    Ok(rows)
}
