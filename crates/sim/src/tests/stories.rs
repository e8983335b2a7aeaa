use jobtrace_model::{Duration, NodeGroup, Pattern, Time};

use super::scene::*;

#[test]
fn a_short_job_backfills_without_delaying_the_head() {
    let scene = on(4).jobs([job(3, 100), job(4, 100), job(1, 50), job(1, 150)]);
    assert_eq!(scene.replay("easy"), [0, 100, 0, 200]);
    assert_eq!(scene.replay("fcfs"), [0, 100, 200, 200]);
    assert_eq!(scene.replay("fcfs:backfill=skip"), [0, 200, 0, 50]);
}

#[test]
fn easy_protects_only_the_head_and_conservative_everyone() {
    let scene = on(4).jobs([job(3, 100), job(2, 100), job(4, 100), job(1, 250)]);
    assert_eq!(scene.replay("easy"), [0, 100, 250, 0]);
    assert_eq!(scene.replay("easy:backfill=2"), [0, 100, 200, 300]);
    assert_eq!(scene.replay("conservative"), [0, 100, 200, 300]);
}

#[test]
fn a_job_of_no_length_must_fit_and_another_pass_follows() {
    assert_eq!(on(4).jobs([job(3, 10), job(4, 0), job(4, 5)]).replay("easy"), [0, 10, 10]);
}

#[test]
fn a_job_that_outran_its_limit_keeps_its_time_unless_killed() {
    let scene = on(1).jobs([job(1, 100).limit(60), job(1, 10)]);
    assert_eq!(scene.replay("easy"), [0, 100]);
    assert_eq!(seconds(&scene.schedule("easy"), "time_limit"), [100, 10]);
    assert_eq!(scene.replay("easy:overrun=kill"), [0, 60]);
    assert_eq!(words(&scene.schedule("easy:overrun=kill"), "state"), ["timeout", "completed"]);
}

#[test]
fn users_take_turns() {
    let jobs = ["a", "a", "a", "b", "b"].map(|user| job(1, 10).by(user));
    assert_eq!(on(1).jobs(jobs).replay("fcfs:order=round-robin"), [0, 20, 40, 10, 30]);
}

#[test]
fn a_formula_orders_by_its_lowest_value() {
    let scene = on(4).jobs([job(4, 100), job(3, 80).at(1), job(4, 10).at(2), job(3, 40).at(90)]);
    assert_eq!(scene.replay("fcfs:order=max(estimate, 1)"), scene.replay("sjf"));
    assert_eq!(scene.replay("fcfs:order='-(wait / estimate)^3 * cpus'"), [0, 110, 100, 190]);
}

#[test]
fn a_job_that_can_never_fit_is_rejected_and_blocks_nobody() {
    let typed = NodeGroup { gpu_type: Some("T4".into()), queues: vec!["a".into()], ..nodes(2, 4) };
    let gang = Job { instances: Some(1), ..gpus(6.0, 5) };
    let jobs =
        [gpus(9.0, 5), Job { gpu_type: "V100", ..gpus(1.0, 5) }, gang, gpus(8.0, 5)].map(|it| it.to("a"));
    let schedule = on_nodes([typed]).jobs(jobs.into_iter().chain([gpus(1.0, 5).to("b")])).schedule("fcfs");
    assert_eq!(seconds(&schedule, "start"), [-1, -1, -1, 0, -1]);
    let reasons = [
        "it needs more than the 8 GPUs that it may use",
        "no node that it may use has GPUs of type V100",
        "its parts do not fit on the nodes",
        "",
        "no node serves queue b",
    ];
    assert_eq!(words(&schedule, "reason"), reasons);
}

#[test]
fn a_blocked_queue_does_not_block_another_that_shares_its_nodes() {
    let shared = NodeGroup { queues: vec!["a".into(), "b".into()], ..nodes(2, 4) };
    let scene =
        on_nodes([shared]).jobs([gpus(6.0, 50).to("a"), gpus(4.0, 50).to("a"), gpus(2.0, 90).to("b")]);
    assert_eq!(scene.replay("fcfs"), [0, 50, 0]);
    assert_eq!(scene.replay("fcfs:scope=one"), [0, 50, 50]);
}

#[test]
fn shares_fit_on_one_device_unless_summed_by_node() {
    let scene = on_nodes([nodes(1, 2)]).jobs([gpus(0.6, 10), gpus(0.6, 10), gpus(0.6, 10)]);
    assert_eq!(scene.replay("fcfs"), [0, 0, 10]);
    assert_eq!(scene.replay("fcfs:shares=node"), [0, 0, 0]);
    assert_eq!(words(&scene.schedule("fcfs"), "allocation")[1], "node0(gpus=0.6 devices=1:0.6)");
}

#[test]
fn consolidate_puts_the_rest_of_a_large_job_on_the_emptiest_node() {
    let scene = on_nodes([nodes(3, 8)]).jobs([gpus(2.0, 10), gpus(12.0, 10)]);
    let allocation = |policy| words(&scene.schedule(policy), "allocation").remove(1);
    assert_eq!(allocation("fcfs:place=consolidate"), "node1(gpus=8 devices=0-7) node2(gpus=4 devices=0-3)");
    assert_eq!(allocation("fcfs:place=fullest"), "node0(gpus=4 devices=2-5) node1(gpus=8 devices=0-7)");
    assert_eq!(
        allocation("fcfs:place=first,span=any"),
        "node0(gpus=6 devices=2-7) node1(gpus=6 devices=0-5)"
    );
}

#[test]
fn fgd_leaves_what_the_usual_request_can_use() {
    // Jobs of 2 GPUs are the rule, so the odd one belongs on the node of 3 and not on that of 2.
    let jobs = [gpus(1.0, 10)].into_iter().chain(vec![gpus(2.0, 1).at(99); 40]);
    let scene = on_nodes([nodes(1, 2), nodes(1, 3)]).jobs(jobs);
    let allocation = |policy| words(&scene.schedule(policy), "allocation").remove(0);
    assert_eq!(allocation("fcfs:place=fullest"), "node0(gpus=1 devices=0)");
    assert_eq!(allocation("fcfs:place=fgd"), "node1(gpus=1 devices=0)");
}

#[test]
fn on_nodes_a_long_job_passes_the_head_only_on_other_nodes() {
    let jobs = [gpus(3.0, 50), gpus(2.0, 200), gpus(4.0, 10), gpus(1.0, 500)];
    let schedule = on_nodes([nodes(2, 4)]).jobs(jobs).schedule("easy");
    assert_eq!(seconds(&schedule, "start"), [0, 0, 50, 0]);
    assert!(words(&schedule, "allocation")[3].starts_with("node1"));
}

#[test]
fn a_preempted_job_pays_to_resume_or_starts_again() {
    let scene = on(1).jobs([job(1, 100), job(1, 10).at(30)]);
    let ends_and_overheads = |policy| ["end", "overhead"].map(|it| seconds(&scene.schedule(policy), it)[0]);
    assert_eq!(ends_and_overheads("srtf:cost=5"), [115, 5]);
    assert_eq!(ends_and_overheads("srtf:restart=true"), [140, 30]);
}

#[test]
fn an_urgent_job_preempts_just_the_jobs_on_the_node_that_it_takes() {
    let low = [3, 1, 2, 0].map(|priority| Job { priority, ..gpus(2.0, 100) });
    let jobs = low.into_iter().chain([Job { priority: 9, ..gpus(4.0, 10).at(5) }]);
    let schedule = on_nodes([nodes(2, 4)]).jobs(jobs).schedule("easy:preempt=priority,place=first");
    assert_eq!(seconds(&schedule, "end"), [100, 110, 100, 110, 15]);
}

#[test]
fn under_tiresias_a_job_gives_way_once_it_has_had_its_share() {
    let scene = on_nodes([nodes(1, 2)]).jobs([gpus(2.0, 5000), gpus(2.0, 100).at(10)]);
    assert_eq!(scene.replay("tiresias"), [0, 1600]);
}

#[test]
fn a_fall_in_capacity_evicts_and_what_never_fits_again_is_rejected() {
    let shrinking =
        NodeGroup { in_service: vec![(Time::seconds(0), 2), (Time::seconds(50), 1)], ..nodes(2, 4) };
    let schedule = on_nodes([shrinking]).jobs([gpus(4.0, 80), gpus(4.0, 80), gpus(8.0, 5)]).schedule("fcfs");
    assert_eq!(seconds(&schedule, "end"), [80, 110, -1]);
    assert_eq!(words(&schedule, "state"), ["completed", "completed", "rejected"]);
}

#[test]
fn a_job_that_a_pattern_always_evicts_is_an_error_and_no_hang() {
    let scene =
        on_nodes([NodeGroup { pattern: Pattern::of_pai(1).unwrap(), ..nodes(1, 10) }]).jobs([gpus(8.0, 100)]);
    assert_eq!(seconds(&scene.schedule("fcfs"), "end"), [162]);
    let error = scene.try_schedule("pai-fifo").unwrap_err().to_string();
    assert!(error.contains("job 0 has not ended") && error.contains("never leaves enough"), "{error}");
    let idle_years = scene.jobs([gpus(1.0, 1), gpus(1.0, 1).at(Duration::DAY.0)]);
    assert_eq!(idle_years.replay("fcfs")[1], Duration::DAY.0);
}
