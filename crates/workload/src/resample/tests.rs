use std::collections::{BTreeMap, BTreeSet};

use jobtrace_model::{Clock, Table};

use super::*;

const WEEK: i64 = 7 * 86_400;
const JOBS: i64 = 2050;

/// A hundred jobs a week for 20.5 weeks. Three users stay throughout, and the others for a week or two.
/// A job's run time is its number, by which a resample's jobs are traced back.
fn log() -> Trace {
    let user =
        |job: i64| if job % 2 == 0 { format!("long{}", job % 3) } else { format!("brief{}", job / 150) };
    let jobs = Table::new(JOBS as usize, Clock::default())
        .with("job_id", Column::numbers(Unit::Id, (0..JOBS).map(Some)))
        .with("user", Column::text((0..JOBS).map(|job| Some(user(job)))))
        .with("submit", Column::of((0..JOBS).map(|job| Some(Time::seconds(job * WEEK / 100)))))
        .with("start", Column::of((0..JOBS).map(|job| Some(Time::seconds(job * WEEK / 100)))))
        .with("runtime", Column::of((0..JOBS).map(|job| Some(Duration::seconds(job)))));
    Trace::new(jobs)
}

fn draw(method: &str, seed: u64) -> Trace {
    Resampler::new(&log(), method.parse().unwrap()).unwrap().draw(seed)
}

/// Each job's number in the log, and the seconds by which it moved.
fn moves(trace: &Trace) -> Vec<(i64, i64)> {
    let (submits, runtimes) = (trace.jobs.values(job::SUBMIT), trace.jobs.values(job::RUNTIME));
    let jobs = submits.known().zip(runtimes.known()).map(|(at, job)| (at.0 / 1_000_000, job.0 / 1_000_000));
    jobs.map(|(submit, job)| (job, submit - job * WEEK / 100)).collect()
}

#[test]
fn every_method_follows_its_seed_and_gives_jobs_in_order_with_ids_of_their_own() {
    for method in ["users", "users:length=50w", "weeks", "weeks:replace=true", "windows", "shift:by=3h"] {
        let trace = draw(method, 1);
        assert_eq!(trace, draw(method, 1));
        assert_ne!(moves(&trace), moves(&draw(method, 2)), "{method}");
        assert!(trace.jobs.values(job::SUBMIT).known().is_sorted());
        assert!(trace.jobs.column("start").is_none());
        assert_eq!(trace.jobs.text(job::ID).iter().collect::<BTreeSet<_>>().len(), trace.len());
        assert_eq!(method.parse::<Resampling>().unwrap().to_string(), method);
    }
}

#[test]
fn shuffled_weeks_move_whole_and_keep_every_job() {
    let mut moves = moves(&draw("weeks", 3));
    moves.sort_unstable();
    assert!(moves.iter().map(|it| it.0).eq(0..JOBS));
    assert!(moves.chunks(100).all(|week| week.iter().all(|it| it.1 == week[0].1 && it.1 % WEEK == 0)));
    assert_eq!(moves[2000].1, 0, "the unfinished week stays last");
}

#[test]
fn a_users_jobs_move_together_by_whole_weeks() {
    let trace = draw("users", 5);
    let (users, mut shifts) = (trace.jobs.text(job::USER), BTreeMap::<_, BTreeSet<_>>::new());
    for (user, (_, shift)) in users.iter().zip(moves(&trace)).filter(|(_, (job, _))| *job < 2000) {
        assert_eq!(shift % WEEK, 0);
        shifts.entry(user.unwrap()).or_default().insert(shift.rem_euclid(20 * WEEK));
    }
    assert!(shifts.values().all(|shifts| shifts.len() == 1), "{shifts:?}");
    assert!(shifts.keys().any(|user| user.ends_with("~2")));
    assert_eq!(users.iter().flatten().filter(|user| user.starts_with("long")).count(), 1025);
}

#[test]
fn resamples_by_users_have_the_logs_load_on_average_in_every_week() {
    let resampler = Resampler::new(&log(), "users".parse().unwrap()).unwrap();
    let mut weeks = [0; 21];
    for seed in 0..1000 {
        let trace = resampler.draw(seed);
        trace.jobs.values(job::SUBMIT).known().for_each(|at| weeks[(at.0 / 1_000_000 / WEEK) as usize] += 1);
    }
    assert!(weeks[..20].iter().all(|jobs| (94_000..106_000).contains(jobs)), "{weeks:?}");
}

#[test]
fn a_window_is_an_unbroken_stretch_and_a_shift_is_small() {
    let window = moves(&draw("windows:length=2w", 7));
    assert!(window.iter().copied().eq((window[0].0..window[0].0 + 200).map(|job| (job, 0))));
    let shifts: Vec<i64> = moves(&draw("shift", 7)).iter().map(|it| it.1).collect();
    assert_eq!(
        (shifts.len() as i64, shifts.iter().min(), shifts.iter().max()),
        (JOBS, Some(&-300), Some(&300))
    );
}

#[test]
fn what_cannot_be_resampled_is_refused_with_a_remedy() {
    let refusal = |log: &Trace, method: &str| {
        format!("{:#}", Resampler::new(log, method.parse().unwrap()).unwrap_err())
    };
    assert!(refusal(&log().filter(|row| row < 150), "weeks").contains("period=1d"));
    assert!(refusal(&log(), "windows:length=1y").contains("span only"));
    assert!(refusal(&log(), "weeks:period=1s").contains("at most"));
    let mut nameless = log();
    nameless.jobs.remove("user");
    assert!(refusal(&nameless, "users").contains("by weeks"));
    assert!("weeks:by=1d".parse::<Resampling>().unwrap_err().to_string().contains("period, length, replace"));
}
