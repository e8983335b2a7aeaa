//! Random traces with ties, jobs of no length, cancelled jobs and jobs of several runs.

use jobtrace_model::{Clock, Column, Duration, Milli, Platform, Table, Time, Trace, Window};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

pub fn pool(cpus: i64) -> Platform {
    Platform::pool(Some(Milli::whole(cpus)), None)
}

/// So many jobs, whose times are whole multiples of `tick` seconds.
pub fn trace(seed: u64, jobs: usize, tick: i64) -> Trace {
    let mut random = Pcg64::seed_from_u64(seed);
    // For each run: its job's first row, submit, start, end, CPUs, and state.
    type Run = (u32, i64, Option<i64>, i64, i64, &'static str);
    let mut runs: Vec<Run> = Vec::new();
    for _ in 0..jobs {
        let (first, submit) = (runs.len() as u32, random.random_range(0..20 * jobs as i64));
        let (cpus, mut now) = (random.random_range(1..=6), submit);
        let states: &[&str] = match random.random_range(0..10) {
            0 => &["cancelled"],
            1 => &["preempted", "completed"],
            _ => &["completed"],
        };
        for state in states {
            let start = now + random.random_range(-30..30_i64).max(0);
            now = start + random.random_range(-5..100_i64).max(0);
            runs.push((first, submit, Some(start).filter(|_| *state != "cancelled"), now, cpus, state));
        }
    }
    let time = |ticks: i64| Time::seconds(ticks * tick);
    let names = |prefix: &str, count: i64| {
        Column::text(runs.iter().map(|run| Some(format!("{prefix}{}", run.1 % count))))
    };
    let rows = Table::new(runs.len(), Clock::Local)
        .with("user", names("u", 12))
        .with("queue", names("q", 5))
        .with("state", Column::text(runs.iter().map(|run| Some(run.5))))
        .with("submit", Column::of(runs.iter().map(|run| Some(time(run.1)))))
        .with("start", Column::of(runs.iter().map(|run| run.2.map(time))))
        .with("end", Column::of(runs.iter().map(|run| Some(time(run.3)))))
        .with("runtime", Column::of(runs.iter().map(|run| Some(Duration::seconds((run.3 - run.2?) * tick)))))
        .with("cpus", Column::of(runs.iter().map(|run| Some(Milli::whole(run.4)))));
    let first: Vec<u32> = runs.iter().map(|run| run.0).collect();
    Trace { platform: Some(pool(70)), ..Trace::from_runs(rows, &first) }
}

/// Small traces, every other one with a window that cuts jobs.
pub fn traces(tick: i64) -> impl Iterator<Item = Trace> {
    (0..8).map(move |seed| {
        let [since, until] = [303, 1111].map(|ticks| (seed % 2 == 1).then_some(Time::seconds(ticks * tick)));
        Trace { window: Window { since, until }, ..trace(seed, 80, tick) }
    })
}
