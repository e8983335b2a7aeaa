//! Turns the outcomes of a replay into a trace.

use jobtrace_model::{
    Column, Duration, JobIndex, Notes, Origin, Runs, State, States, Table, Text, Time, Trace, job,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{
    JobId, Layout, Policy, Workload,
    devices::Devices,
    estimate::Estimator,
    ledger::{Outcomes, PastRun},
    policy::{Overrun, Types},
    workload::Skip,
};

pub(crate) struct Schedule<'a> {
    pub workload: &'a Workload,
    pub layout: &'a Layout,
    pub policy: &'a Policy,
    pub estimator: &'a Estimator,
    pub devices: Option<Devices>,
}

/// Finds the job in each row of the trace.
struct Rows {
    len: usize,
    /// Empty if the jobs are the rows, in order.
    jobs: Vec<Option<u32>>,
}

impl Rows {
    fn new(workload: &Workload) -> Self {
        let (len, mut jobs) = (workload.trace.len(), Vec::new());
        if workload.jobs.len() != len || !workload.jobs.is_sorted_by_key(|job| job.row) {
            jobs.resize(len, None);
            (0..).zip(&workload.jobs).for_each(|(id, job)| jobs[job.row as usize] = Some(id));
        }
        Self { len, jobs }
    }

    #[inline]
    fn map<T>(&self, cell: impl Fn(usize) -> Option<T>) -> impl Iterator<Item = Option<T>> {
        (0..self.len).map(move |row| cell(if self.jobs.is_empty() { row } else { self.jobs[row]? as usize }))
    }
}

impl Schedule<'_> {
    pub fn write(&self, outcomes: Outcomes) -> Trace {
        let Outcomes { starts, ends, estimates, allocations, past_runs, refusals, mut cancelled } = outcomes;
        cancelled.sort_unstable();
        let Workload { trace: log, jobs, limits, .. } = self.workload;
        let (rows, mut notes) = (Rows::new(self.workload), log.notes.clone());
        notes.extend(&self.workload.notes);
        let mut table = log.jobs.clone();
        // These describe the recorded runs.
        for key in [job::ELAPSED.name, job::OVERHEAD.name, job::SWF_ORIGINAL.name, job::ALLOCATION.name] {
            table.remove(key);
        }
        if self.policy.types != Types::All {
            self.policy.types.unbind(&mut table);
        }
        let ran = |job: usize| (ends[job] != Time::NEVER).then_some(job);
        let time = |times: &[Time]| Column::of(rows.map(|job| Some(times[ran(job)?])));
        let lengths = || Column::of(rows.map(|job| Some(ends[ran(job)?] - starts[job])));
        let errors = || {
            let error = |job: usize| i128::from((estimates[job] - jobs[job].runtime).0.abs());
            (0..jobs.len()).filter_map(ran).fold((0, 0), |(sum, count), job| (sum + error(job), count + 1))
        };
        let estimate = || Column::of(rows.map(|job| Some(estimates[ran(job)?])));
        let ((start, end, estimate), (runtime, state, (sum, count))) = rayon::join(
            || (time(&starts), time(&ends), estimate()),
            || (lengths(), State::column(self.states(&rows, &ends, &cancelled)), errors()),
        );
        drop((starts, estimates));
        for (name, column) in [(job::START.name, start), (job::END.name, end), (job::RUNTIME.name, runtime)] {
            table.set(name, column);
        }
        table.set(job::STATE.name, Column::Text(state));
        table.remove(job::REASON.name);
        if !self.workload.skipped.is_empty() || ends.contains(&Time::NEVER) {
            table.set(job::REASON.name, Column::Text(self.reasons(&ends, &refusals, &mut notes)));
        }
        table.set(job::ESTIMATE_USED.name, estimate);
        if let Some(devices) = &self.devices {
            set_allocations(&mut table, devices, rows.map(|job| allocations[ran(job)?]).collect());
        }
        if self.policy.overrun == Overrun::Kill {
            notes.count(limits.outrun, "job", "outran the time limit, and got killed at it");
        } else if limits.outrun > 0 {
            let outran = jobs.iter().filter(|job| job.runtime > job.limit);
            table.edit(job::TIME_LIMIT, outran.map(|job| (job.row as usize, Some(job.runtime))));
            notes.count(limits.outrun, "job", "outran the time limit, which was raised to the run time");
        }
        let needless = self
            .layout
            .needs
            .iter()
            .any(|need| need.total == [0; 3])
            .then(|| jobs.iter().filter(|job| self.layout.need(job.request).total == [0; 3]).count());
        notes.count(
            needless.unwrap_or(0),
            "job",
            "asked for nothing that the platform states; --where can leave such jobs out",
        );
        self.estimator.note(self.workload, self.policy, &mut notes);

        let origin = Origin::Replayed {
            policy: self.policy.name.clone(),
            estimate: self.estimator.name.clone(),
            estimate_error: (count > 0).then(|| Duration((sum / count) as i64)),
        };
        let (platform, header) = (log.platform.clone(), log.header.clone());
        let mut trace = Trace { platform, header, origin, notes, ..Trace::new(table) };
        if !past_runs.is_empty() {
            trace.set_runs(self.runs(past_runs, &trace.jobs, &ends));
        }
        trace
    }

    /// A job keeps the way that the log says it ended.
    fn states(&self, rows: &Rows, ends: &[Time], cancelled: &[JobId]) -> impl Iterator<Item = Option<State>> {
        use State::*;
        let (recorded, kills) = (States::of(&self.workload.trace.jobs), self.policy.overrun == Overrun::Kill);
        let state = move |id: usize| {
            let job = &self.workload.jobs[id];
            Some(match recorded.get(job.row as usize) {
                _ if ends[id] == Time::NEVER => Rejected,
                _ if cancelled.binary_search(&JobId(id as u32)).is_ok() => Preempted,
                _ if kills && job.runtime > job.limit => Timeout,
                Some(state @ (Failed | Cancelled | Timeout | OutOfMemory | NodeFail)) => state,
                _ => Completed,
            })
        };
        rows.map(state).map(|state| state.or(Some(Skipped)))
    }

    fn reasons(&self, ends: &[Time], refusals: &FxHashMap<JobId, String>, notes: &mut Notes) -> Text {
        const MOST_NOTES: usize = 5;
        let mut words: Vec<(String, usize)> = Skip::ALL.map(|skip| (skip.reason().to_owned(), 0)).into();
        let mut codes = vec![None; self.workload.trace.len()];
        self.workload.skipped.iter().for_each(|(row, skip)| codes[*row as usize] = Some(*skip as u32));
        let (mut of_request, mut of_reason) = (FxHashMap::default(), FxHashMap::default());
        for (id, job) in
            (0..).map(JobId).zip(&self.workload.jobs).filter(|(id, _)| ends[id.at()] == Time::NEVER)
        {
            let given = refusals.get(&id);
            let code = *of_request.entry((job.request, given)).or_insert_with(|| {
                let reason = given
                    .cloned()
                    .unwrap_or_else(|| self.layout.refusal(self.workload, self.policy, job.request));
                *of_reason.entry(reason.clone()).or_insert_with(|| {
                    words.push((reason, 0));
                    words.len() - 1
                })
            });
            words[code].1 += 1;
            codes[job.row as usize] = Some(code as u32);
        }
        let mut refusals: Vec<_> = words.iter().filter(|(_, count)| *count > 0).collect();
        refusals.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let rarer = refusals.split_off(refusals.len().min(MOST_NOTES));
        refusals
            .iter()
            .for_each(|(reason, count)| notes.count(*count, "job", format_args!("rejected: {reason}")));
        notes.count(
            rarer.iter().map(|it| it.1).sum(),
            "job",
            "rejected for other reasons; see the column `reason`",
        );
        Text::from_codes(words.iter().map(|(word, _)| word), codes)
    }

    fn runs(&self, mut past: Vec<PastRun>, table: &Table, ends: &[Time]) -> Runs {
        let row = |run: &PastRun| self.workload.job(run.job).row;
        // A job that was refused after an eviction keeps its lost runs, and gains a last row that says so.
        let mut refused: Vec<PastRun> =
            past.iter().filter(|it| ends[it.job.at()] == Time::NEVER).copied().collect();
        refused.sort_by_key(row);
        refused.dedup_by_key(|run| run.job);
        past.extend(refused.into_iter().map(|run| PastRun {
            end: Time::NEVER,
            preempted: false,
            allocation: None,
            ..run
        }));
        let mut order: Vec<u64> = (0..).zip(&past).map(|(at, run)| u64::from(row(run)) << 32 | at).collect();
        order.par_sort_unstable();
        let past: Vec<PastRun> = order.into_par_iter().map(|it| past[it as u32 as usize]).collect();
        let last = States::of(table);
        let state =
            |run: &PastRun| if run.preempted { Some(State::Preempted) } else { last.get(row(run) as usize) };
        let ran = || past.iter().map(|run| Some(run).filter(|run| run.end != Time::NEVER));
        let mut rows = Table::new(past.len(), table.clock.clone())
            .with(job::STATE.name, Column::Text(State::column(past.iter().map(state))))
            .with(job::START.name, Column::of(ran().map(|run| Some(run?.start))))
            .with(job::END.name, Column::of(ran().map(|run| Some(run?.end))))
            .with(job::RUNTIME.name, Column::of(ran().map(|run| Some(run?.end - run?.start))))
            .with(job::OVERHEAD.name, Column::of(ran().map(|run| Some(run?.overhead))));
        if let Some(devices) = &self.devices {
            set_allocations(&mut rows, devices, past.iter().map(|run| run.allocation).collect());
        }
        Runs { jobs: past.iter().map(|run| JobIndex(row(run))).collect(), rows }
    }
}

fn set_allocations(table: &mut Table, devices: &Devices, codes: Vec<Option<u32>>) {
    table.set(job::NODES.name, Column::of(codes.iter().map(|code| Some(devices.nodes((*code)?)))));
    table.set(job::ALLOCATION.name, Column::Text(devices.column(codes.into_iter())));
}
