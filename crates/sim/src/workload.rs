//! A trace made ready to replay: the jobs in order of arrival. Any number of replays can share one.

use jobtrace_model::{
    Duration, Error, Notes, Platform, Request, Requests, Resource, Result, Time, Trace, job,
};
use rayon::prelude::*;

use crate::lease::Lease;

/// A job's place in the order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u32);

/// A place in [`Workload::requests`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub u32);

impl JobId {
    /// As an index.
    #[inline]
    pub fn at(self) -> usize {
        self.0 as usize
    }
}

impl RequestId {
    /// As an index.
    #[inline]
    pub fn at(self) -> usize {
        self.0 as usize
    }
}

/// A job to replay.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// When it joins the queue.
    pub arrival: Time,
    /// How long it runs. No policy may look at this.
    pub(crate) runtime: Duration,
    /// Its time limit as the log has it; unlimited if it has none.
    pub(crate) limit: Duration,
    /// What it asks for.
    pub request: RequestId,
    /// Its row in the trace.
    pub row: u32,
}

/// Why a job of the trace has nothing to replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Skip {
    NeverRan,
    NoSize,
    NoArrival,
}

impl Skip {
    pub const ALL: [Self; 3] = [Self::NeverRan, Self::NoSize, Self::NoArrival];

    pub fn reason(self) -> &'static str {
        ["it never ran", "its size is unknown", "its submit time is unknown"][self as usize]
    }
}

/// The jobs of a trace that can be replayed, and the platform to replay them on.
#[derive(Debug)]
pub struct Workload {
    /// The jobs that were submitted in the window, as the log has them.
    pub trace: Trace,
    /// The whole log, if it has a window.
    pub(crate) windowed: Option<Trace>,
    /// The machine.
    pub platform: Platform,
    /// The jobs by arrival; ties keep the order of the file.
    pub jobs: Vec<Job>,
    /// Each request once.
    pub requests: Vec<Request>,
    /// The rows that are not among the jobs, in order.
    pub(crate) skipped: Vec<(u32, Skip)>,
    /// Jobs that outran their limits, jobs with no limit, and jobs whose limit is their run time.
    pub(crate) limits: Limits,
    pub(crate) notes: Notes,
    /// The terms of each job; empty if none is a lease.
    pub(crate) leases: Vec<Option<Lease>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limits {
    pub outrun: usize,
    pub missing: usize,
    pub exact: usize,
}

impl Workload {
    /// The columns that every replay looks at, besides [`Requests::COLUMNS`].
    pub const COLUMNS: &[&str] = &[
        "job_id",
        "state",
        "submit",
        "eligible",
        "start",
        "runtime",
        "elapsed",
        "overhead",
        "time_limit",
        "lease",
        "requested_start",
        "deadline",
    ];

    /// Prepares a trace, which must have a platform.
    pub fn new(trace: &Trace) -> Result<Self> {
        let windowed = (!trace.window.is_open()).then(|| trace.clone());
        let mut trace = trace.submitted().into_owned();
        trace.time_operations(true);
        let platform = trace.platform.clone().ok_or_else(|| {
            Error::input("the log does not say how large the machine is")
                .hint("pass --cpus N or --gpus N for one pool, or --platform FILE for nodes")
        })?;
        let Requests { distinct: requests, of_row } = Requests::of(&trace.jobs, &platform)?;
        let sized: Vec<bool> = requests.iter().map(|it| it.total.iter().any(Option::is_some)).collect();
        let table = &trace.jobs;
        let [submit, eligible, start] = [job::SUBMIT, job::ELIGIBLE, job::START].map(|it| table.values(it));
        let [runtime, elapsed, overhead, limit] =
            [job::RUNTIME, job::ELAPSED, job::OVERHEAD, job::TIME_LIMIT].map(|key| table.values(key));

        let (mut jobs, mut skipped) = (Vec::with_capacity(table.len()), Vec::new());
        let (mut limits, mut unfinished, mut unsubmitted) = (Limits::default(), 0, 0);
        for (row, request) in of_row.into_iter().enumerate() {
            let ran = runtime.get(row).or_else(|| elapsed.get(row));
            let arrival = submit.get(row).max(eligible.get(row)).or_else(|| start.get(row));
            match (ran, arrival) {
                (None, _) => skipped.push((row as u32, Skip::NeverRan)),
                _ if !sized[request as usize] => skipped.push((row as u32, Skip::NoSize)),
                (_, None) => skipped.push((row as u32, Skip::NoArrival)),
                (Some(ran), Some(arrival)) => {
                    let useful = (ran - overhead.get(row).unwrap_or_default()).max(Duration::ZERO);
                    let limit = limit.get(row).filter(|it| it.0 > 0).unwrap_or(Duration::UNLIMITED);
                    limits.outrun += usize::from(useful > limit);
                    limits.exact += usize::from(useful == limit);
                    limits.missing += usize::from(limit == Duration::UNLIMITED);
                    unfinished += usize::from(runtime.get(row).is_none());
                    unsubmitted += usize::from(submit.get(row).is_none());
                    let (request, row) = (RequestId(request), row as u32);
                    jobs.push(Job { arrival, runtime: useful, limit, request, row });
                }
            }
        }
        if jobs.is_empty() && !skipped.is_empty() {
            let error = nothing_to_replay(&skipped, &platform);
            return Err(trace.notes.lack().into_iter().fold(error, Error::hint));
        }
        if !jobs.is_sorted_by_key(|job| job.arrival) {
            jobs.par_sort_unstable_by_key(|job| (job.arrival, job.row));
        }
        if unsubmitted > 0 {
            let arrivals = jobs.iter().filter(|job| submit.get(job.row as usize).is_none());
            let arrivals: Vec<_> = arrivals.map(|job| (job.row as usize, Some(job.arrival))).collect();
            trace.jobs.edit(job::SUBMIT, arrivals);
        }

        let mut notes = Notes::default();
        for skip in Skip::ALL {
            let count = skipped.iter().filter(|(_, why)| *why == skip).count();
            notes.count(count, "job", format_args!("skipped: {}", skip.reason()));
        }
        notes.count(unfinished, "job", "had not ended, and ran for as long as the log saw");
        notes.count(unsubmitted, "job", "had no submit time, and arrived at the recorded start");
        let leases = Lease::of(&trace.jobs, &jobs);
        Ok(Self { leases, trace, windowed, platform, jobs, requests, skipped, limits, notes })
    }

    /// A job.
    #[inline]
    pub fn job(&self, job: JobId) -> &Job {
        &self.jobs[job.at()]
    }

    /// For each job, a small number for its cell of a column; equal cells have equal numbers, and
    /// unknown ones have 0. Also gives the count of such numbers.
    pub fn codes(&self, column: &str) -> (Vec<u32>, usize) {
        let text = self.trace.jobs.column(column).map(|it| it.to_text(self.trace.clock()).distinct());
        let text = text.unwrap_or_default();
        let code = |job: &Job| text.code(job.row as usize).map_or(0, |code| code + 1);
        (self.jobs.iter().map(code).collect(), text.words().len() + 1)
    }
}

fn nothing_to_replay(skipped: &[(u32, Skip)], platform: &Platform) -> Error {
    let any = |skip| skipped.iter().any(|(_, why)| *why == skip);
    if any(Skip::NoArrival) {
        Error::input("no job has a submit time, so there is nothing to replay")
            .hint("if another column holds it, pass --map submit=COLUMN")
    } else if any(Skip::NoSize) {
        let stated: Vec<&str> =
            Resource::ALL.into_iter().filter(|it| platform.states(*it)).map(Resource::name).collect();
        Error::input(format!("no job says how many {} it needs", stated.join(" or ")))
            .hint("state the machine in what the jobs ask for (--cpus N or --gpus N), or name the column with --map")
    } else {
        Error::input("no job has a run time, so there is nothing to replay")
            .hint("if another column holds it, pass --map runtime=COLUMN")
    }
}
