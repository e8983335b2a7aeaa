use rand::{RngExt, SeedableRng};

use super::scene::*;
use crate::estimate::Method;

#[test]
fn last2_is_the_mean_of_the_users_last_two_jobs_and_else_the_limit() {
    let jobs =
        [(10, 0), (30, 100), (50, 200), (70, 300)].map(|(runtime, at)| job(1, runtime).limit(90).at(at));
    assert_eq!(seconds(&on(1).jobs(jobs).schedule("easy++"), "estimate_used"), [90, 90, 20, 40]);
}

#[test]
fn a_missing_limit_is_estimated_from_jobs_already_ended() {
    let jobs = [job(1, 10).by("a"), job(1, 500).by("b").at(100)].map(|job| Job { limit: None, ..job });
    let schedule = on(1).jobs(jobs).schedule("easy");
    assert_eq!(seconds(&schedule, "estimate_used"), [3600, 10]);
    assert!(schedule.notes.iter().any(|note| note.starts_with("2 jobs had no time limit")));
}

#[test]
fn a_factor_is_fixed_or_drawn_from_its_range() {
    let scene = on(1).jobs(vec![job(1, 100); 50]);
    assert_eq!(seconds(&scene.schedule("sjf:estimate=true,factor=2.5"), "estimate_used"), [250; 50]);
    let drawn = seconds(&scene.schedule("sjf:estimate=true,factor=1..3"), "estimate_used");
    assert!(drawn.iter().all(|it| (100..300).contains(it)) && drawn.iter().any(|it| *it != drawn[0]));
}

#[test]
fn a_run_time_changes_no_estimate_made_before_that_job_ends() {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(3);
    let draw = |at: i64| {
        let job = gpus(random.random_range(1..4).into(), random.random_range(1..200));
        Job { limit: None, ..job.at(at * 30).by(["a", "b", "c"][random.random_range(0..3)]) }
    };
    let scene = on_nodes([nodes(2, 4)]).jobs((0..300).map(draw));
    let learners = Method::ALL.iter().filter(|method| **method != Method::True);
    for (method, changed) in learners.flat_map(|method| [(method, 40), (method, 220)]) {
        let mut other = scene.clone();
        other.jobs[changed].runtime += 900;
        let policy = format!("easy:order=shortest,estimate={}", method.name());
        let (before, after) = (scene.schedule(&policy), other.schedule(&policy));
        let end = seconds(&before, "end")[changed];
        let early = scene.jobs.iter().take_while(|job| job.submit < end).count();
        let (before, after) = (words(&before, "estimate_used"), words(&after, "estimate_used"));
        assert!(early > changed);
        assert_eq!(before[..early], after[..early], "{policy}");
        assert_ne!(before[early..], after[early..], "{policy}");
    }
}
