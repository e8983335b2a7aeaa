//! Is a schedule possible? This shares no code with the replay engine, which is the reason to trust both.

mod capacity;
mod leases;
mod nodes;
mod workload;

use std::collections::BTreeMap;

use jobtrace_model::{Clock, Column, Duration, Error, JobIndex, Notes, Result, Table, Time, Trace, job};

/// One thing that cannot have happened.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// The check that found it, such as `overuse`.
    pub check: &'static str,
    /// The job, as messages name it.
    pub job: String,
    /// When, if it has a time.
    pub time: Option<Time>,
    /// What is wrong, as the rest of a sentence that begins with the job.
    pub problem: String,
}

/// What a check of a schedule found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// The jobs that were checked.
    pub jobs: usize,
    /// How many violations each check found.
    pub counts: BTreeMap<&'static str, usize>,
    /// The first few of each.
    pub violations: Vec<Violation>,
    /// What the times mean.
    pub clock: Clock,
    /// What could not be checked.
    pub notes: Notes,
}

impl Verdict {
    /// The most violations that are kept of each check.
    pub const MOST_KEPT: usize = 20;

    /// Whether nothing is wrong.
    pub fn is_valid(&self) -> bool {
        self.counts.is_empty()
    }

    /// The violations that were kept.
    pub fn to_table(&self) -> Table {
        let text =
            |cell: fn(&Violation) -> &str| Column::text(self.violations.iter().map(|it| Some(cell(it))));
        Table::new(self.violations.len(), self.clock.clone())
            .with("check", text(|it| it.check))
            .with("job_id", text(|it| it.job.strip_prefix("job ").unwrap_or(&it.job)))
            .with("time", Column::of(self.violations.iter().map(|it| it.time)))
            .with("problem", text(|it| &it.problem))
    }

    fn add(
        &mut self,
        check: &'static str,
        (trace, job): (&Trace, JobIndex),
        time: Option<Time>,
        problem: impl FnOnce() -> String,
    ) {
        let count = self.counts.entry(check).or_insert(0);
        *count += 1;
        if *count <= Self::MOST_KEPT {
            self.violations.push(Violation { check, job: trace.describe(job), time, problem: problem() });
        }
    }
}

/// Checks `schedule` against its platform, and against the `workload` that it was made from.
pub fn verify(schedule: &Trace, workload: Option<&Trace>) -> Result<Verdict> {
    let mut schedule = schedule.clone();
    let platform = schedule.platform.take().or_else(|| workload?.platform.clone()).ok_or_else(|| {
        Error::input("the schedule does not say how large the machine is").hint(
            "pass the --cpus, --gpus or --platform that it was made with, or --workload LOG if the log says",
        )
    })?;
    let mut verdict = Verdict { jobs: schedule.len(), clock: schedule.clock().clone(), ..Verdict::default() };
    match workload {
        Some(workload) => workload::check(&mut schedule, &workload.submitted(), &platform, &mut verdict)?,
        None => verdict.notes.add("lost jobs and changed run times show only against --workload LOG"),
    }
    if !schedule.is_empty()
        && schedule.runs().all(|run| run.start.is_none())
        && verdict.is_valid()
        && workload.is_none()
    {
        return Err(Error::input("no job has both a start and an end, so this is no schedule")
            .hint("`jobtrace simulate LOG -o FILE` makes one"));
    }
    check_times(&schedule, &mut verdict);
    leases::check(&schedule, &mut verdict);
    capacity::check(&schedule, &platform, &mut verdict)?;
    nodes::check(&schedule, &platform, &mut verdict)?;
    Ok(verdict)
}

/// Each run begins after its job arrived and after the run before it, and lasts from its start to its end.
fn check_times(schedule: &Trace, verdict: &mut Verdict) {
    let both = |key| [&schedule.jobs, &schedule.runs.rows].map(|table| table.values::<Time>(key).untyped());
    let [submit, eligible] = [job::SUBMIT, job::ELIGIBLE].map(|key| schedule.jobs.values(key));
    let (ends, show) = (both(job::END), |time| schedule.clock().show(time));
    let mut before: Option<(JobIndex, Time)> = None;
    for run in schedule.runs() {
        let (Some(span), job) = (run.span(), (schedule, run.job)) else { continue };
        let at = Some(span.begin);
        if let Some(arrival) =
            submit.get(run.job.row()).max(eligible.get(run.job.row())).filter(|it| *it > span.begin)
        {
            verdict.add("early-start", job, at, || format!("starts before it arrives at {}", show(arrival)));
        }
        if let Some((_, end)) = before.filter(|(other, end)| *other == run.job && *end > span.begin) {
            verdict.add("doubled", job, at, || format!("starts again while it runs until {}", show(end)));
        }
        // A clock with no zone gains or loses an hour when daylight time changes.
        let is_daylight =
            |end: Time| *schedule.clock() == Clock::Local && (end - span.end).0.abs() == Duration::HOUR.0;
        if let Some(end) = run.cell(&ends).map(Time).filter(|end| *end != span.end && !is_daylight(*end)) {
            let length = run.length.to_f64();
            verdict.add("run-time", job, at, || format!("runs for {length} s, and ends at {}", show(end)));
        }
        before = Some((run.job, span.end));
    }
}
