//! Leases, maintenance windows and dependencies.

use jobtrace_model::{Column, Duration, Milli, NodeGroup, Span, Time, Trace, job};
use rand::{RngExt, SeedableRng};

use super::scene::{Job, Scene, gpus, job, nodes, on, on_nodes, replay_verified, seconds, words};

/// What a job asks for besides resources.
#[derive(Clone, Copy, Debug, Default)]
struct Terms {
    start: Option<i64>,
    deadline: Option<i64>,
    now: bool,
    preemptible: bool,
}

const FIRM: Terms = Terms { start: None, deadline: None, now: false, preemptible: false };
const YIELDING: Terms = Terms { preemptible: true, ..FIRM };
const NOW: Terms = Terms { now: true, ..FIRM };

fn at(start: i64) -> Terms {
    Terms { start: Some(start), ..FIRM }
}

fn between(start: i64, deadline: i64) -> Terms {
    Terms { deadline: Some(deadline), ..at(start) }
}

fn leased(scene: Scene, jobs: impl IntoIterator<Item = (Job, Terms)>) -> Trace {
    let (jobs, terms): (Vec<Job>, Vec<Terms>) = jobs.into_iter().unzip();
    let mut trace = scene.jobs(jobs).trace();
    let times = |of: fn(&Terms) -> Option<i64>| Column::of(terms.iter().map(|it| of(it).map(Time::seconds)));
    trace.jobs.set("requested_start", times(|it| it.start));
    trace.jobs.set("deadline", times(|it| it.deadline));
    trace.jobs.set("lease", Column::text(terms.iter().map(|it| it.now.then_some("immediate"))));
    trace.jobs.set("preemptible", Column::of(terms.iter().map(|it| Some(it.preemptible))));
    trace
}

#[track_caller]
fn runs(trace: &Trace, policy: &str) -> Vec<(u32, i64, i64)> {
    let whole = |time: Time| time.0 / Duration::SECOND.0;
    let schedule = replay_verified(trace, policy).unwrap();
    schedule
        .runs()
        .filter_map(|run| Some((run.job.0, whole(run.span()?.begin), whole(run.span()?.end))))
        .collect()
}

#[track_caller]
fn starts(trace: &Trace, policy: &str) -> Vec<i64> {
    seconds(&replay_verified(trace, policy).unwrap(), "start")
}

fn window(begin: i64, end: i64) -> Span {
    Span { begin: Time::seconds(begin), end: Time::seconds(end) }
}

#[test]
fn a_preemptible_job_gives_way_to_a_reservation_and_resumes() {
    let trace = leased(on(4), [(job(1, 3600), YIELDING), (job(4, 1800).at(900), at(1800))]);
    assert_eq!(runs(&trace, "easy"), [(0, 0, 1800), (0, 3600, 5400), (1, 1800, 3600)]);
    assert_eq!(runs(&trace, "fcfs:restart=true"), [(0, 0, 1800), (0, 3600, 7200), (1, 1800, 3600)]);
}

#[test]
fn a_lease_is_refused_if_a_firm_job_has_a_right_to_its_time() {
    let jobs = [
        (job(3, 10).limit(100), FIRM),
        (job(2, 5).at(1), at(50)),
        (job(2, 5).at(2), NOW),
        (job(1, 5).at(3), NOW),
    ];
    let schedule = replay_verified(&leased(on(4), jobs), "easy").unwrap();
    assert_eq!(seconds(&schedule, "start"), [0, -1, -1, 3]);
    assert_eq!(words(&schedule, "reason")[1], "there was no room for it at the time that it asked for");
}

#[test]
fn backfilling_plans_around_a_reservation() {
    let jobs = [(job(4, 100), at(100)), (job(2, 150).at(1), FIRM), (job(2, 90).at(2), FIRM)];
    let trace = leased(on(4), jobs);
    for policy in ["easy", "conservative", "fcfs:backfill=skip"] {
        assert_eq!(starts(&trace, policy), [100, 200, 2], "{policy}");
    }
    assert_eq!(starts(&trace, "fcfs"), [100, 200, 200]);
}

#[test]
fn a_deadline_lease_takes_the_first_gap_that_ends_in_time() {
    let jobs = [(job(4, 100), at(50)), (job(4, 60), between(0, 300)), (job(4, 60), between(0, 260))];
    assert_eq!(starts(&leased(on(4), jobs), "easy"), [50, 150, -1]);
}

#[test]
fn a_preemptible_deadline_lease_gives_way_only_if_it_still_ends_in_time() {
    let with = |deadline| {
        let first = (job(4, 60), Terms { preemptible: true, ..between(30, deadline) });
        runs(&leased(on(4), [first, (job(4, 30).at(45), between(60, 90))]), "easy")
    };
    assert_eq!(with(135), [(0, 30, 60), (0, 90, 120), (1, 60, 90)]);
    assert_eq!(with(119), [(0, 30, 90)]);
}

#[test]
fn jobs_that_would_run_into_maintenance_wait_and_short_ones_pass() {
    let mut scene = on(4).jobs([job(2, 150), job(2, 90).at(1), job(1, 5).at(120)]);
    scene.platform.groups[0].add_maintenance(window(100, 200));
    for policy in ["easy", "conservative"] {
        assert_eq!(runs(&scene.trace(), policy), [(0, 200, 350), (1, 1, 91), (2, 200, 205)], "{policy}");
    }
    let trace = leased(scene, [(job(1, 20), at(90)), (job(1, 20), between(90, 400))]);
    assert_eq!(starts(&trace, "easy"), [-1, 200]);
}

#[test]
fn a_long_job_takes_the_nodes_that_have_no_window() {
    let mut closing = nodes(1, 8);
    closing.add_maintenance(window(100, 200));
    let schedule = on_nodes([closing, nodes(1, 8)]).jobs([gpus(8.0, 500), gpus(8.0, 50)]).schedule("fcfs");
    assert_eq!((seconds(&schedule, "start"), seconds(&schedule, "end")), (vec![0, 0], vec![500, 50]));
}

/// `verify` finds any lease that is late, early or cut, and any overuse.
#[test]
fn accepted_leases_keep_their_times_whatever_else_happens() {
    const POLICIES: [&str; 9] = [
        "fcfs",
        "easy",
        "easy++:cost=3",
        "conservative",
        "conservative:estimate=last2,restart=true",
        "sjf:backfill=skip,place=emptiest",
        "easy:backfill=3,factor=0.3..2,depth=5",
        "srtf:cost=2",
        "easy:preempt=las,threshold=20",
    ];
    let (mut accepted, mut refused, mut interrupted) = (0, 0, 0);
    for seed in 0..450 {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
        let kind = seed % 5;
        let node = NodeGroup { cpus: Some(Milli::whole(4)), ..nodes(2, if kind == 1 { 2 } else { 0 }) };
        let mut scene = if kind == 0 { on(16) } else { on_nodes([node.clone(), node]) };
        let first = &mut scene.platform.groups[0];
        if random.random_bool(0.5) {
            let begin = random.random_range(0..300);
            first.add_maintenance(window(begin, begin + random.random_range(1..60)));
        }
        if kind > 0 && random.random_bool(0.3) {
            first.in_service = vec![(Time::ZERO, 2), (Time::seconds(120), 1), (Time::seconds(250), 2)];
        }
        first.hardware.speed = (kind >= 3).then_some(0.5);
        let draw = |_| {
            let (submit, runtime) = (random.random_range(0..300), random.random_range(0..50));
            let limit = random.random_bool(0.9).then(|| runtime + random.random_range(0..20));
            let gpus = if kind == 1 { [0.0, 0.5, 1.0, 3.0][random.random_range(0..4)] } else { 0.0 };
            let start = submit + random.random_range(0..80);
            let terms =
                [FIRM, FIRM, FIRM, NOW, at(start), between(start, start + random.random_range(30..200))];
            let terms = Terms { preemptible: random.random_bool(0.6), ..terms[random.random_range(0..6)] };
            (Job { limit, gpus, ..job(random.random_range(1..9), runtime).at(submit) }, terms)
        };
        let trace = leased(scene, (0..40).map(draw).collect::<Vec<_>>());
        let policy = POLICIES[seed as usize % POLICIES.len()];
        let extra = ["", "", "power=sleep,timeout=5,wake=7", "", "core=high-cores"][kind as usize];
        let policy = format!("{policy}{}{extra}", if policy.contains(':') { "," } else { ":" });
        let schedule =
            replay_verified(&trace, &policy).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let (asked, start) = (trace.jobs.values(job::REQUESTED_START), schedule.jobs.values(job::START));
        for row in (0..trace.len())
            .filter(|row| asked.get(*row).is_some() && trace.jobs.values(job::DEADLINE).get(*row).is_none())
        {
            assert!(start.get(row).is_none() || start.get(row) == asked.get(row), "seed {seed}, job {row}");
            *if start.get(row).is_some() { &mut accepted } else { &mut refused } += 1;
        }
        interrupted += schedule.runs.jobs.len();
    }
    assert!(accepted > 500 && refused > 500 && interrupted > 500, "{accepted} {refused} {interrupted}");
}

fn depending(jobs: [(Job, &str, Option<i64>); 4]) -> Trace {
    let mut trace = on(2).jobs(jobs.iter().map(|it| it.0.clone())).trace();
    trace.jobs.set("depends_on", Column::text(jobs.iter().map(|it| Some(it.1))));
    trace.jobs.set("think_time", Column::of(jobs.iter().map(|it| it.2.map(Duration::seconds))));
    trace
}

#[test]
fn a_job_follows_those_that_it_depends_on_when_asked() {
    let trace = depending([
        (job(1, 100), "", None),
        (job(1, 10).at(5), "0", None),
        (job(1, 10).at(900), "0 1", Some(30)),
        (job(2, 10).at(50), "77", None),
    ]);
    assert_eq!(starts(&trace, "fcfs"), [0, 5, 900, 100]);
    let schedule = replay_verified(&trace, "fcfs:dependencies=true").unwrap();
    assert_eq!(seconds(&schedule, "start"), [0, 110, 150, 100]);
    assert_eq!(
        (seconds(&schedule, "submit"), seconds(&schedule, "eligible")),
        (vec![0, 5, 150, 50], vec![-1, 100, -1, -1])
    );
}

#[test]
fn a_refused_job_holds_nothing_back_and_a_circle_is_an_error() {
    let jobs = |first| {
        [(job(9, 1), first, None), (job(1, 5), "0", None), (job(9, 5), "1", None), (job(1, 5), "2", Some(2))]
    };
    assert_eq!(starts(&depending(jobs("")), "easy:dependencies=true"), [-1, 0, -1, 7]);
    let error = replay_verified(&depending(jobs("3")), "easy:dependencies=true").unwrap_err();
    assert!(error.problem().contains("wait for each other"), "{error}");
}
