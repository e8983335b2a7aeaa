use jobtrace_model::{Clock, Milli, NodeGroup};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

/// A job that holds `each` (CPUs and GPUs) on each of `nodes`.
#[derive(Clone, Debug)]
struct Job {
    submit: i64,
    eligible: i64,
    start: i64,
    end: i64,
    queue: &'static str,
    each: [i64; 2],
    nodes: Vec<usize>,
}

/// Queue `all` has every node; queue `gpu` has the last two.
const SIZES: [[i64; 2]; 5] = [[4, 0], [4, 0], [4, 0], [8, 2], [8, 2]];
/// Node 2 is out of service in these seconds.
const OUTAGE: std::ops::Range<i64> = 40..60;

fn trace(jobs: &[Job]) -> Trace {
    let times = |time: fn(&Job) -> i64| Column::of(jobs.iter().map(|job| Some(Time::seconds(time(job)))));
    let total =
        |at: usize| Column::of(jobs.iter().map(|it| Some(Milli::whole(it.each[at] * it.nodes.len() as i64))));
    let hosts =
        |job: &Job| Some(job.nodes.iter().map(|node| format!("n{node}")).collect::<Vec<_>>().join(","));
    let table = Table::new(jobs.len(), Clock::default())
        .with("job_id", Column::text((1..=jobs.len()).map(|id| Some(id.to_string()))))
        .with("user", Column::text(jobs.iter().map(|job| Some(job.queue))))
        .with("submit", times(|job| job.submit))
        .with("eligible", times(|job| job.eligible))
        .with("start", times(|job| job.start))
        .with("end", times(|job| job.end))
        .with("runtime", Column::of(jobs.iter().map(|job| Some(Duration::seconds(job.end - job.start)))))
        .with("queue", Column::text(jobs.iter().map(|job| Some(job.queue))))
        .with("cpus", total(0))
        .with("gpus", total(1))
        .with("nodes", Column::of(jobs.iter().map(|job| Some(job.nodes.len() as i64))))
        .with("allocation", Column::text(jobs.iter().map(hosts)));
    let group = |nodes: std::ops::Range<usize>, queues: &[&str]| NodeGroup {
        count: nodes.len() as u32,
        cpus: Some(Milli::whole(SIZES[nodes.start][0])),
        gpus: Some(Milli::whole(SIZES[nodes.start][1])),
        names: nodes.map(|node| format!("n{node}")).collect(),
        queues: queues.iter().map(|it| (*it).to_owned()).collect(),
        ..NodeGroup::default()
    };
    let in_service =
        [(0, 3), (OUTAGE.start, 2), (OUTAGE.end, 3)].map(|(from, nodes)| (Time::seconds(from), nodes));
    let groups = vec![
        NodeGroup { in_service: in_service.into(), ..group(0..3, &["all"]) },
        group(3..5, &["all", "gpu"]),
    ];
    Trace { platform: Some(Platform { groups, ..Platform::default() }), ..Trace::new(table) }
}

fn free_at(jobs: &[Job], second: i64) -> [[i64; 2]; 5] {
    let mut free = SIZES;
    free[2] = if OUTAGE.contains(&second) { [0, 0] } else { free[2] };
    for job in jobs.iter().filter(|job| (job.start..job.end).contains(&second)) {
        job.nodes.iter().for_each(|node| (0..2).for_each(|at| free[*node][at] -= job.each[at]));
    }
    free
}

fn usable(job: &Job) -> std::ops::Range<usize> {
    if job.queue == "gpu" { 3..5 } else { 0..5 }
}

fn cause_at(jobs: &[Job], job: &Job, second: i64) -> Cause {
    let free = &free_at(jobs, second)[usable(job)];
    let is_short =
        |at: usize| free.iter().map(|it| it[at]).sum::<i64>() < job.each[at] * job.nodes.len() as i64;
    match free.iter().filter(|free| job.each[0] <= free[0] && job.each[1] <= free[1]).count() {
        _ if second < job.eligible => Cause::Held,
        _ if is_short(0) || is_short(1) => Cause::Capacity,
        fitting if fitting < job.nodes.len() => Cause::Fragmentation,
        _ => Cause::Policy,
    }
}

/// A possible schedule, in which each job starts at some time when it fits.
fn schedule(seed: u64) -> Vec<Job> {
    let (mut random, mut jobs) = (Pcg64::seed_from_u64(seed), Vec::new());
    for _ in 0..25 {
        let (submit, length) = (random.random_range(0..80), random.random_range(0..25));
        let (queue, gpus) =
            if random.random_bool(0.3) { ("gpu", random.random_range(0..3)) } else { ("all", 0) };
        let eligible = submit + random.random_range(-8..4_i64).max(0);
        let (each, count) = ([random.random_range(1..7), gpus], random.random_range(1..3));
        let mut job = Job { submit, eligible, start: eligible, end: 0, queue, each, nodes: Vec::new() };
        while job.nodes.len() < count {
            job.start += random.random_range(0..6);
            job.end = job.start + length;
            let frees: Vec<_> = (job.start..=job.end).map(|second| free_at(&jobs, second)).collect();
            let fits = |node: &usize| {
                frees.iter().all(|free| each[0] <= free[*node][0] && each[1] <= free[*node][1])
            };
            job.nodes = usable(&job).filter(fits).take(count).collect();
        }
        jobs.push(job);
    }
    jobs
}

#[test]
fn the_parts_of_each_wait_agree_with_a_count_second_by_second() {
    let mut seen = [0; 4];
    for seed in 0..60 {
        let jobs = schedule(seed);
        let explanation = Explanation::of(&trace(&jobs), None).unwrap();
        for (job, wait) in jobs.iter().zip(explanation.waits) {
            let mut seconds = [0; 4];
            (job.submit..job.start).for_each(|second| seconds[cause_at(&jobs, job, second) as usize] += 1);
            assert_eq!(wait, Some(seconds.map(Duration::seconds)), "seed {seed}, {job:?}");
            seen = [0, 1, 2, 3].map(|at| seen[at] + seconds[at]);
        }
    }
    assert!(seen.iter().all(|seconds| *seconds > 500), "{seen:?}");
}

#[test]
fn idle_gpus_agree_with_a_count_second_by_second() {
    for seed in 0..30 {
        let jobs = schedule(seed);
        let mut expected = [0; 3];
        for second in
            jobs.iter().map(|job| job.submit).min().unwrap()..jobs.iter().map(|job| job.end).max().unwrap()
        {
            let waiting = jobs.iter().filter(|job| (job.eligible..job.start).contains(&second));
            let asked = |fits: bool| -> i64 {
                let jobs =
                    waiting.clone().filter(|job| (cause_at(&jobs, job, second) == Cause::Policy) == fits);
                jobs.map(|job| job.each[1] * job.nodes.len() as i64).sum()
            };
            let free: i64 = free_at(&jobs, second).iter().map(|free| free[1]).sum();
            let held_back = asked(true).min(free);
            let wrong_shape = asked(false).min(free - held_back);
            expected = [
                expected[0] + free - held_back - wrong_shape,
                expected[1] + wrong_shape,
                expected[2] + held_back,
            ];
        }
        let (_, idle) = Explanation::of(&trace(&jobs), None).unwrap().idle[1];
        let found = [idle.no_demand, idle.wrong_shape, idle.held_back].map(|it| (it / 1_000_000_000) as i64);
        assert_eq!(found, expected, "seed {seed}");
    }
}

#[test]
fn a_story_names_who_held_the_nodes() {
    let job = |submit, start, end, queue, cpus, nodes: &[usize]| Job {
        submit,
        eligible: submit,
        start,
        end,
        queue,
        each: [cpus, 0],
        nodes: nodes.into(),
    };
    let jobs =
        [job(0, 0, 20, "all", 4, &[3, 4]), job(0, 0, 10, "gpu", 4, &[3]), job(0, 25, 30, "gpu", 8, &[3])];
    let trace = trace(&jobs);
    let story = Explanation::of(&trace, Some(JobIndex(2))).unwrap().story.unwrap();
    assert_eq!(story.wait, Some([0, 10, 10, 5].map(Duration::seconds)));
    let told = story.tell(&trace);
    assert!(told.starts_with("Job 3 of user gpu asked for 8 CPUs on 1 node in queue gpu at 0.\n"), "{told}");
    assert!(told.contains("from 10, for 10s: fragmentation") && told.contains("all: 8 CPUs (50"), "{told}");
}

#[test]
fn a_requeued_job_waits_again_between_its_runs() {
    let job = |start, end, eligible| Job {
        submit: 0,
        eligible,
        start,
        end,
        queue: "gpu",
        each: [8, 0],
        nodes: vec![3, 4],
    };
    let rows = trace(&[job(0, 10, 0), job(10, 20, 0), job(23, 30, 12)]);
    let trace = Trace { platform: rows.platform, ..Trace::from_runs(rows.jobs, &[0, 1, 0]) };
    assert_eq!(Explanation::of(&trace, None).unwrap().waits[0], Some([2, 8, 0, 3].map(Duration::seconds)));
}
