//! Speed, contention for bandwidth and sleep.

use jobtrace_analysis::energy::{Energy, Sleep};
use jobtrace_model::{
    Bytes, Column, Duration, Milli, NodeGroup, Notes, Trace,
    power::{Processor, Watts},
};

use super::scene::{Job, job, on_nodes, replay_verified, seconds, words};

fn plain(count: u32, cpus: i64, speed: f64) -> NodeGroup {
    let mut group = NodeGroup { count, cpus: Some(Milli::whole(cpus)), ..NodeGroup::default() };
    group.hardware.speed = Some(speed);
    group.hardware.watts = Some(Watts { idle: 100.0, busy: 300.0, asleep: 10.0 });
    group
}

/// One node, with a processor of 32 GB/s for each of these cores, GFLOPS and watts.
fn node(processors: &[(u32, f64, f64)], gibibytes: i64) -> NodeGroup {
    let cpus = Some(Milli::whole(processors.iter().map(|it| i64::from(it.0)).sum()));
    let mut group =
        NodeGroup { count: 1, cpus, memory: Some(Bytes(gibibytes << 30)), ..NodeGroup::default() };
    let processor =
        |&(cores, gflops, watts)| Processor { cores, gflops, bandwidth: Some(32.0), watts: Some(watts) };
    group.hardware.processors = processors.iter().map(processor).collect();
    group
}

/// Jobs, each with the GB/s and the GiB of each of its cores.
fn drawing<const N: usize>(groups: impl IntoIterator<Item = NodeGroup>, jobs: [(Job, f64, i64); N]) -> Trace {
    let mut trace = on_nodes(groups).jobs(jobs.iter().map(|it| it.0.clone())).trace();
    trace.jobs.set("memory_bandwidth", Column::floats(jobs.iter().map(|it| Some(it.1))));
    trace.jobs.set("memory_mib", Column::of(jobs.iter().map(|it| Some(Bytes((it.2 * it.0.cpus) << 30)))));
    trace
}

fn joules(schedule: &Trace) -> f64 {
    Energy::of(schedule, &mut Notes::default()).unwrap().unwrap().joules
}

#[test]
fn a_job_goes_at_the_pace_of_its_slowest_node() {
    let scene = on_nodes([plain(1, 4, 2.0), plain(1, 4, 0.5)]).jobs([job(4, 100), job(4, 100), job(8, 100)]);
    for policy in ["fcfs", "easy", "conservative"] {
        let schedule = scene.schedule(policy);
        assert_eq!(seconds(&schedule, "end"), [50, 200, 400], "{policy}");
        assert_eq!(seconds(&schedule, "time_limit"), [100, 200, 200], "{policy}");
    }
}

#[test]
fn a_preempted_job_keeps_the_work_that_it_did_at_its_own_speed() {
    let schedule =
        on_nodes([plain(1, 4, 0.5)]).jobs([job(4, 100), job(4, 10).at(40)]).schedule("srtf:cost=5");
    assert_eq!(seconds(&schedule, "end"), [40 + 20 + 5 + 160, 60]);
}

#[test]
fn cores_slow_while_their_processor_wants_more_bandwidth_than_it_has() {
    let trace =
        drawing([node(&[(4, 10.0, 80.0)], 8)], [(job(1, 100), 24.0, 1), (job(1, 30).at(20), 12.0, 1)]);
    let schedule = replay_verified(&trace, "fcfs").unwrap();
    assert_eq!(
        (seconds(&schedule, "end"), words(&schedule, "allocation")),
        (vec![110, 60], vec!["0".into(), "1".into()])
    );
    // One core of 20 W beside three at 5 W for 70 s, and two beside two for 40 s.
    assert_eq!(joules(&schedule), 35.0 * 70.0 + 50.0 * 40.0);
}

#[test]
fn each_core_selection_follows_its_rule() {
    let platform = [node(&[(2, 1.0, 40.0), (2, 9.0, 60.0)], 8), node(&[(4, 5.0, 40.0)], 9)];
    let trace = drawing(platform, [(job(3, 10), 20.0, 1), (job(2, 10), 1.0, 4)]);
    for (core, cores) in [
        ("first", ["0-2", "3-4"]),
        ("high_gflops", ["2-4", "5-6"]),
        ("high_cores", ["0 4-5", "2 6"]),
        ("high_mem", ["0 4-5", "1 6"]),
        ("high_mem_bw", ["0 2 4", "1 5"]),
        ("low_power", ["4-6", "0 7"]),
    ] {
        let schedule = replay_verified(&trace, &format!("hdeeprm:job=first,core={core}")).unwrap();
        assert_eq!(words(&schedule, "allocation"), cores, "{core}");
    }
}

#[test]
fn each_job_selection_follows_its_rule() {
    let jobs = [
        (job(4, 10), 8.0, 2),
        (job(4, 5), 6.0, 3),
        (job(3, 20), 7.0, 3),
        (job(4, 30), 5.0, 1),
        (job(4, 40), 4.0, 2),
    ];
    let trace = drawing([node(&[(4, 1.0, 40.0)], 16)], jobs);
    for (first, selection) in
        ["first", "shortest", "smallest", "low_mem", "low_mem_bw"].into_iter().enumerate()
    {
        let starts = seconds(&replay_verified(&trace, &format!("hdeeprm:job={selection}")).unwrap(), "start");
        assert_eq!(starts.iter().position(|start| *start == 0), Some(first), "{selection}");
    }
}

#[test]
fn random_cores_are_drawn_evenly() {
    let jobs = (0..4000).map(|at| job(1, 1).at(at * 10));
    let schedule = on_nodes([node(&[(1, 1.0, 1.0), (3, 1.0, 1.0)], 1)])
        .jobs(jobs)
        .schedule("hdeeprm:job=random,core=random");
    let on_the_small_one = words(&schedule, "allocation").iter().filter(|cores| *cores == "0").count();
    assert!((900..1100).contains(&on_the_small_one), "{on_the_small_one}");
}

#[test]
fn idle_nodes_sleep_and_a_job_waits_only_if_awake_ones_do_not_suffice() {
    let jobs = [job(4, 50), job(4, 200), job(4, 100).at(205), job(8, 100).at(400)];
    let schedule = on_nodes([plain(2, 4, 1.0)]).jobs(jobs).schedule("easy:timeout=100,wake=20");
    assert_eq!(seconds(&schedule, "start"), [0, 0, 205, 420]);
    // The first node sleeps from 150 s to 400 s. Awake, two nodes take 100 W each, and 200 W more for 550 s.
    let sleep = Sleep::of(&schedule).unwrap();
    assert_eq!((sleep.wake_ups, sleep.added_wait), (1, Some(Duration::seconds(5))));
    assert_eq!(sleep.saved_kwh, Some(250.0 * 90.0 / 3.6e6));
    assert_eq!(joules(&schedule), 2.0 * 100.0 * 520.0 + 200.0 * 550.0 - 250.0 * 90.0);
}

#[test]
fn ces_keeps_a_buffer_awake_and_wakes_more_on_demand() {
    let jobs = [job(2, 36_000), job(1, 600).at(7200), job(4, 600).at(14_400)];
    let schedule = on_nodes([plain(10, 1, 1.0)]).jobs(jobs).schedule("easy:ces=buffer=1,wake=60");
    assert_eq!(seconds(&schedule, "start"), [0, 7200, 14_460]);
    // Three nodes for the job, and a new buffer of one.
    assert_eq!(Sleep::of(&schedule).unwrap().wake_ups, 4);
}
