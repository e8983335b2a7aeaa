//! `plan`

use serde_json::json;

use super::{EXAMPLE, cluster, example};
use crate::sandbox::Sandbox;

#[test]
fn the_answer_meets_the_goal_when_replayed_and_one_step_less_does_not() {
    let sandbox = Sandbox::new();
    sandbox.ok("generate lublin --jobs 300 --cpus 64 --load 0.8 -o jobs.csv");
    let p95 = |machine: String| {
        sandbox.json(&format!("simulate jobs.csv {machine}"))["wait"]["p95"].as_f64().unwrap()
    };
    for (vary, given, flag, step) in [
        ("cpus", "--cpus 64", "--cpus", -1.0),
        ("nodes", "--nodes 8 --cpus-per-node 8 -p slurm", "-p slurm --cpus-per-node 8 --nodes", -1.0),
        ("load", "--cpus 64", "--cpus 64 --load", 0.01),
    ] {
        let plan = sandbox.json(&format!("plan jobs.csv {given} --goal 'wait.p95 <= 2h' --vary {vary}"));
        let answer = plan["answer"].as_f64().unwrap();
        assert!(p95(format!("{flag} {answer}")) <= 7200.0, "{plan}");
        assert!(p95(format!("{flag} {}", ((answer + step) * 100.0).round() / 100.0)) > 7200.0, "{plan}");
        assert!(plan["curve"].as_array().unwrap().len() > 4);
    }
}

#[test]
fn one_group_is_varied_and_the_report_has_the_curve() {
    let sandbox = example();
    let plan =
        sandbox.json(&format!("plan {EXAMPLE} --goal 'wait.mean < 1h50m' --vary nodes:gpu --report p.html"));
    let wait = |nodes: i64| {
        let conf = sandbox.read("slurm.conf").replace("gpu[01-04]", &format!("gpu[01-{nodes:02}]"));
        std::fs::write(sandbox.path("new.conf"), conf).unwrap();
        sandbox.json("simulate sacct.psv --platform new.conf --platform assoc.psv")["wait"]["mean"]
            .as_f64()
            .unwrap()
    };
    let answer = plan["answer"].as_i64().unwrap();
    assert!(wait(answer) < 6600.0 && wait(answer - 1) >= 6600.0, "{plan}");
    assert!(sandbox.read("p.html").contains("What was tried"));
}

const TWO_KINDS: &str =
    "NodeName=c1 CPUs=8\nNodeName=g1 CPUs=8 Gres=gpu:1\nPartitionName=c Nodes=c1\nPartitionName=g Nodes=g1";
const QUEUED: &str =
    "submit,eligible,runtime,cpus,gpus,queue 0,60,3600,8,0,c 0,60,3600,8,0,c 0,60,600,1,1,g 0,60,600,1,1,g";

#[test]
fn a_goal_that_cannot_be_met_is_reported_as_such() {
    let (sandbox, line) =
        (cluster(TWO_KINDS, QUEUED), "plan jobs.csv --platform slurm.conf --vary nodes:c --goal");
    assert_eq!(sandbox.json(&format!("{line} 'wait.max < 30s'"))["answer"], json!(null));
    assert!(sandbox.ok(&format!("{line} 'wait.max < 30s'")).contains("cannot be met"));
    assert!(sandbox.fails(2, &format!("{line} 'wait.p96 < 1h'")).contains("wait.p95"));
}

#[test]
fn a_budget_buys_what_saves_most_or_the_cheapest_that_meets_a_goal() {
    let sandbox = cluster(TWO_KINDS, QUEUED);
    let line = "plan jobs.csv --platform slurm.conf --repeats 2 --price c=100 --price g=60 --budget";
    let bought = |more: &str| sandbox.json(&format!("{line} {more}"))["answer"]["nodes"].clone();
    assert_eq!(bought("130"), json!({"c": 1, "g": 0}));
    assert_eq!(bought("90"), json!({"c": 0, "g": 1}));
    assert_eq!(bought("500 --goal 'wait.max < 5m'"), json!({"c": 1, "g": 1}));
    assert_eq!(bought("130 --goal 'wait.max < 5m'"), json!(null));
    assert!(sandbox.fails(2, "plan jobs.csv --platform slurm.conf --budget 5").contains("--price"));
}
