//! The shortcuts against a replay that takes none, on random workloads. Stories of single rules are told
//! in the command line's tests, where a `slurm.conf` can set the scene.

use std::sync::Arc;

use jobtrace_model::{Milli, NodeGroup};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64Mcg;

use crate::{Setup, Workload, replay, tests::scene::*};

const SETTINGS: [&str; 6] = [
    "PriorityType=basic",
    "PriorityWeightFairshare=5000,PriorityWeightAge=1000,PriorityMaxAge=30,PriorityCalcPeriod=1",
    "PriorityWeightJobSize=1000,bf_interval=10,bf_resolution=20",
    "bf_max_job_test=6,bf_max_job_user=3,default_queue_depth=2",
    "bf_window=5,bf_job_part_count_reserve=2",
    "bf_min_age_reserve=200,bf_max_job_start=1",
];

fn scene(seed: u64) -> Scene {
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let group = |count, gpus, queues: &[&str]| NodeGroup {
        cpus: Some(Milli::whole(8)),
        queues: queues.iter().map(|it| (*it).to_owned()).collect(),
        ..nodes(count, gpus)
    };
    let mut submit = 0;
    let mut one = || {
        let mut pick = |choices: &[i64]| *choices.choose(&mut random).unwrap();
        submit += pick(&[0, 0, 5, 20, 90]);
        let (gpus, runtime, slack) =
            (pick(&[0, 0, 0, 1, 2]), pick(&[0, 7, 50, 130, 400]), pick(&[1, 60, 600]));
        let cpus = if gpus > 0 { pick(&[1, 4, 8]) } else { pick(&[1, 2, 4, 8, 8, 16, 32]) };
        let user = ["a", "b", "c"][random.random_range(0..3)];
        let job = Job { gpus: gpus as f64, ..job(cpus, runtime).at(submit).limit(runtime + slack).by(user) };
        job.to(if gpus > 0 { "gpu" } else { "batch" })
    };
    on_nodes([group(3, 0, &["batch"]), group(2, 2, &["batch", "gpu"])]).jobs((0..50).map(|_| one()))
}

fn policy(seed: u64) -> String {
    format!("slurm:{}", SETTINGS[seed as usize % SETTINGS.len()])
}

/// The starts when no tick is skipped.
fn at_every_tick(seed: u64, plain: bool) -> Vec<i64> {
    let mut setup = Setup::new(policy(seed).parse().unwrap());
    let options = setup.policy.slurm.as_mut().unwrap();
    (options.plain, options.every_tick) = (plain, true);
    seconds(&replay(&Arc::new(Workload::new(&scene(seed).trace()).unwrap()), &setup).unwrap(), "start")
}

#[test]
fn skipped_reservations_change_no_start() {
    for seed in 0..150 {
        assert_eq!(at_every_tick(seed, false), at_every_tick(seed, true), "seed {seed}");
    }
}

#[test]
fn skipped_ticks_change_fewer_than_one_schedule_in_fifty() {
    let differs = |seed: &u64| {
        let starts = scene(*seed).replay(&policy(*seed));
        assert!(!starts.contains(&-1), "seed {seed}");
        starts != at_every_tick(*seed, false)
    };
    assert!((0..150).filter(differs).count() < 3);
}
