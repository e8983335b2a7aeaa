//! Each user's jobs, times and outcomes, for GPU jobs and CPU-only jobs apart.

use std::{cmp::Reverse, ops::Range};

use jobtrace_model::{
    Column, Notes, Resource, Result, State, States, Table, Text, Trace, Unit, derived::Timings, job,
};

use crate::{
    Grouping, TableKind, TableOptions,
    ledger::{Counted, share},
    parallel,
};

pub(in crate::tables) const KIND: TableKind = TableKind {
    name: "helios-users",
    about: "The Helios paper's jobs, times and outcomes of each user",
    options: &[],
    reads: &["user", "queue", "state"],
    make: helios_users,
};

/// The paper's word for each state that it counts, in its own spelling.
const OUTCOMES: [(&str, State); 3] =
    [("completed", State::Completed), ("cencelled", State::Cancelled), ("failed", State::Failed)];

/// Sums over some jobs.
#[derive(Clone, Default)]
struct Sums {
    jobs: i64,
    /// The jobs that have a run time, and those that have a wait.
    timed: [i64; 2],
    /// The run times and the waits.
    times: [i128; 2],
    /// The GPUs and the CPUs.
    sizes: [i64; 2],
    /// Those times the run times.
    work: [i128; 2],
    outcomes: [i64; 3],
    /// The code of each queue, with the first row that has it.
    queues: Vec<(u32, u32)>,
    /// A bit for each of the lowest codes among those, which spares most rows a search.
    low_codes: u128,
}

impl Sums {
    fn add(&mut self, other: Self) {
        self.jobs += other.jobs;
        parallel::add(&mut self.timed, other.timed);
        parallel::add(&mut self.times, other.times);
        parallel::add(&mut self.sizes, other.sizes);
        parallel::add(&mut self.work, other.work);
        parallel::add(&mut self.outcomes, other.outcomes);
        self.queues.extend(other.queues);
    }

    /// The names of the queues, in order of first use.
    fn queues<'a>(&self, words: &'a Text) -> Vec<&'a str> {
        let (mut queues, mut names) = (self.queues.clone(), Vec::new());
        queues.sort_unstable_by_key(|(_, row)| *row);
        for name in queues.into_iter().map(|(code, _)| words.word(code)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}

/// The sums of each user's GPU jobs and then CPU-only jobs.
fn sum_up(trace: &Trace, users: &Grouping, queue: &Text) -> Vec<Sums> {
    let (jobs, counted, timings) = (&trace.jobs, Counted::of(trace), Timings::of(trace));
    let (states, runtime) = (States::of(jobs), jobs.values(job::RUNTIME));
    let held = [Resource::Gpus, Resource::Cpus].map(|resource| resource.held(jobs));
    let pass = |rows: Range<usize>, all: &mut [Sums]| {
        for row in rows.filter(|row| counted.has(*row)) {
            let sizes = held.map(|held| held.get(row).unwrap_or(0));
            let sums = &mut all[2 * users.group(row) + usize::from(sizes[0] <= 0)];
            let (times, state) = ([runtime.get(row), timings.wait(row)], states.get(row));
            sums.jobs += 1;
            parallel::add(&mut sums.timed, times.map(|time| time.is_some().into()));
            let times = times.map(|time| i128::from(time.unwrap_or_default().0));
            parallel::add(&mut sums.times, times);
            parallel::add(&mut sums.sizes, sizes);
            parallel::add(&mut sums.work, sizes.map(|size| i128::from(size) * times[0]));
            parallel::add(&mut sums.outcomes, OUTCOMES.map(|(_, it)| (state == Some(it)).into()));
            let Some(code) = queue.code(row) else { continue };
            let bit = 1_u128.unbounded_shl(code);
            if sums.low_codes & bit == 0 && sums.queues.iter().all(|it| it.0 != code) {
                sums.low_codes |= bit;
                sums.queues.push((code, row as u32));
            }
        }
    };
    parallel::tally(trace.len(), 2 * users.len(), pass, Sums::add)
}

/// A row a user, by falling number of jobs. Times are in seconds, and a mean of no jobs is 0.
pub fn helios_users(trace: &Trace, _: &TableOptions, _: &mut Notes) -> Result<Table> {
    let (users, queue) = (Grouping::by(trace, &[job::USER.name])?, trace.jobs.text(job::QUEUE));
    let with_both = |kinds: &[Sums]| {
        let mut both = kinds[0].clone();
        both.add(kinds[1].clone());
        [both, kinds[0].clone(), kinds[1].clone()]
    };
    let sums: Vec<[Sums; 3]> = sum_up(trace, &users, &queue).chunks(2).map(with_both).collect();
    let (all, gpu, cpu) = (0, 1, 2);
    let kinds = ["", "gpu_", "cpu_"].into_iter().enumerate();
    let ratio = |kind: usize, of: &dyn Fn(&Sums) -> (i128, i64), scale: i64| {
        let cell = |(part, whole)| share(part, i128::from(whole) * i128::from(scale)).or(Some(0.0));
        Column::floats(sums.iter().map(|sums| cell(of(&sums[kind]))))
    };
    let (second, one) = (Unit::Duration.scale(), Unit::Milli.scale());

    let mut table = users.keys;
    table.set(
        "cpu_only",
        Column::text(sums.iter().map(|it| Some(if it[gpu].jobs > 0 { "False" } else { "True" }))),
    );
    let lists = [("", all), ("_gpu", gpu)].map(|(suffix, kind)| {
        (suffix, sums.iter().map(|sums| sums[kind].queues(&queue)).collect::<Vec<_>>())
    });
    for (suffix, lists) in &lists {
        let quoted = |names: &[&str]| names.iter().map(|name| format!("'{name}'")).collect::<Vec<_>>();
        let cells = lists.iter().map(|names| Some(format!("[{}]", quoted(names).join(", "))));
        table.set(&format!("vc_list{suffix}"), Column::text(cells));
    }
    for (suffix, lists) in &lists {
        table.set(&format!("vc_num{suffix}"), Column::of(lists.iter().map(|names| Some(names.len() as i64))));
    }
    for (kind, word) in kinds.clone() {
        table.set(&format!("{word}job_num"), Column::of(sums.iter().map(|sums| Some(sums[kind].jobs))));
    }
    for (at, time) in ["run", "pend"].into_iter().enumerate() {
        for (kind, word) in kinds.clone() {
            table.set(
                &format!("avg_{word}{time}_time"),
                ratio(kind, &|it| (it.times[at], it.timed[at]), second),
            );
        }
    }
    table.set("avg_gpu_num", ratio(all, &|it| (it.sizes[0].into(), it.jobs), one));
    table.set("avg_cpu_num", ratio(all, &|it| (it.sizes[1].into(), it.jobs), one));
    table.set("total_gpu_time", ratio(all, &|it| (it.work[0], one), second));
    table.set("total_cpu_time", ratio(all, &|it| (it.work[1], one), second));
    table.set("total_cpu_only_time", ratio(cpu, &|it| (it.work[1], one), second));
    table.set("total_gpu_pend_time", ratio(gpu, &|it| (it.times[1], 1), second));
    for (at, (outcome, _)) in OUTCOMES.into_iter().enumerate() {
        for (kind, word) in kinds.clone() {
            table.set(
                &format!("{outcome}_{word}percent"),
                ratio(kind, &|it| (it.outcomes[at].into(), it.jobs), 1),
            );
        }
    }
    let mut rows: Vec<u32> = (0..sums.len() as u32).filter(|row| sums[*row as usize][all].jobs > 0).collect();
    rows.sort_by_key(|row| Reverse(sums[*row as usize][all].jobs));
    Ok(table.take(&rows))
}
