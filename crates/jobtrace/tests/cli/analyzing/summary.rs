//! `jobtrace summary`

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn summary(jobs: &str, options: &str) -> Value {
    Sandbox::new().with("jobs.csv", jobs).json(&format!("summary jobs.csv {options}"))
}

fn oddities(summary: &Value) -> Vec<(&str, u64)> {
    let each = summary["oddities"].as_array().unwrap().iter();
    each.map(|oddity| (oddity["kind"].as_str().unwrap(), oddity["count"].as_u64().unwrap())).collect()
}

#[test]
fn utilization_is_given_as_used_as_requested_and_without_the_ramp() {
    let jobs = "submit,start,end,time_limit,cpus\n0,10,60,80,2\n100,100,200,100,4\n";
    let summary = summary(jobs, "--cpus 4");
    assert_eq!(summary["utilization"]["cpus"], 500.0 / 800.0);
    assert_eq!(summary["utilization_without_ramp"]["cpus"], 500.0 / 760.0);
    assert_eq!(summary["requested_utilization"]["cpus"], 0.4);
    assert_eq!(summary["actual_utilization"]["cpus"], 0.25);
    assert_eq!(oddities(&summary), []);
}

#[test]
fn fairness_is_jains_index_over_users() {
    let jobs = "user,submit,start,end,cpus\na,0,0,3600,1\nb,0,0,3600,1\nb,0,7200,10800,2\n";
    assert_eq!(summary(jobs, "")["fairness"], json!({"usage": 0.8, "wait": 0.5, "bounded_slowdown": 0.9}));
}

#[test]
fn preemptions_and_lost_work_come_from_the_runs() {
    let jobs = "job_id,run,state,submit,start,end,overhead,gpus\n\
                1,1,preempted,0,0,3600,1800,4\n1,2,completed,0,7200,14400,900,4\n2,1,preempted,0,0,10,0,1\n";
    let summary = summary(jobs, "");
    let found = ["jobs", "preemptions", "restarts", "lost_gpu_hours"].map(|name| summary[name].as_f64());
    assert_eq!(found, [2.0, 2.0, 1.0, 3.0].map(Some));
}

#[test]
fn a_window_cuts_the_hours_and_picks_the_jobs() {
    let jobs = "user,submit,start,end,cpus\na,0,0,7200,1\nb,3600,3700,7300,2\n";
    let summary = summary(jobs, "--since 1h");
    assert_eq!([&summary["jobs"], &summary["users"], &summary["wait"]["mean"]], [1, 1, 100]);
    assert_eq!(summary["cpu_hours"], 3.0);
}

#[test]
fn the_summary_ends_with_what_is_odd() {
    let steady =
        (0..240).chain(400..640).map(|hour| format!("ann,{0},{0},{1},60,1\n", hour * 3600, hour * 3600 + 50));
    let burst = (0..120).map(|at| format!("bob,{0},{0},{1},60,1\n", 36_100 + at, 36_101 + at));
    let odd = ["ann,7300,7300,7400,60,3\n".to_owned(), "ann,9000,8990,8995,60,1\n".to_owned()];
    let jobs = format!(
        "user,submit,start,end,time_limit,cpus\n{}",
        steady.chain(burst).chain(odd).collect::<String>()
    );
    let expected = ["above_capacity", "gap", "burst", "overrun", "negative_wait"].map(|kind| (kind, 1));
    assert_eq!(oddities(&summary(&jobs, "--cpus 2")), expected);
    let text = Sandbox::new().with("jobs.csv", jobs).ok("summary jobs.csv --cpus 2");
    let odd = text.split_once("Odd in this log:").unwrap().1;
    for part in ["for 1m 40s in all; at worst 3 of 2 CPUs", "6d 17h from 9d 23h", "120 jobs from user bob"] {
        assert!(odd.contains(part), "{text}");
    }
}
