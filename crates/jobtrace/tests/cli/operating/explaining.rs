//! `explain`, shares, billing and drafted platforms.

use super::{EXAMPLE, FOUR_NODES, cluster, example};
use crate::sandbox::rows;

#[test]
fn a_wait_is_split_into_its_four_causes_and_told() {
    let jobs = "submit,eligible,start,end,cpus,user,allocation 0,0,0,100,4,ada,n1 0,0,0,100,4,ada,n2 0,0,0,30,4,cy,n2 \
        0,10,105,200,8,bob,n1";
    let sandbox = cluster(&FOUR_NODES.replace("1-4", "1-2"), jobs);
    let split = sandbox.ok("explain jobs.csv --platform slurm.conf -o -");
    assert_eq!(split.lines().next(), Some("job_id,wait,held,capacity,fragmentation,policy"));
    assert_eq!(split.lines().last(), Some("4,105,10,20,70,5"));
    let story = sandbox.ok("explain jobs.csv --platform slurm.conf --job 4");
    assert!(
        story.starts_with("Job 4 of user bob") && story.contains("ada: 8 CPUs (50.0%), with jobs 1, 2"),
        "{story}"
    );
    let by_user = rows(&sandbox.ok("explain jobs.csv --platform slurm.conf --by user"));
    assert_eq!(by_user.iter().find(|row| row["user"] == "bob").unwrap()["mean_wait"], "105");
    assert!(sandbox.fails(1, "explain jobs.csv --platform slurm.conf --job 9").contains("no job has the id"));
    assert!(sandbox.fails(1, "explain jobs.csv").contains("--platform"));
}

#[test]
fn a_replay_is_valid_and_its_waits_and_idle_time_add_up() {
    let sandbox = example();
    let summary = sandbox.json(&format!("simulate {EXAMPLE} -o schedule.parquet"));
    sandbox.ok("verify schedule.parquet --workload sacct.psv");
    for job in rows(&sandbox.ok("explain schedule.parquet -o -")) {
        let seconds = |name: &str| job[name].parse::<i64>().unwrap();
        assert_eq!(
            ["held", "capacity", "fragmentation", "policy"].map(seconds).iter().sum::<i64>(),
            seconds("wait")
        );
    }
    let cpus = &sandbox.json("explain schedule.parquet")["idle"][0];
    let used = cpus["capacity_hours"].as_f64().unwrap() - cpus["idle_hours"].as_f64().unwrap();
    assert!((used - summary["cpu_hours"].as_f64().unwrap()).abs() < 1e-6, "{cpus}");
}

#[test]
fn shares_and_groups_go_by_billing() {
    let conf = FOUR_NODES
        .replace("CPUs=8", "CPUs=8 Gres=gpu:1")
        .replace("=YES", "=YES TRESBillingWeights=CPU=1,GRES/gpu=5");
    let accounts =
        "Account|User|ParentName|Share\nscience||root|3\nbio||science|1\nchem||science|2\nart||root|1\n";
    let sandbox = cluster(&conf, "submit,start,end,cpus,gpus,account 0,0,3600,1,1,bio 0,0,7200,1,0,art")
        .with("accounts", accounts);
    let table =
        |kind: &str| sandbox.ok(&format!("table {kind} jobs.csv --platform slurm.conf --platform accounts"));
    assert_eq!(
        table("groups --by account --columns account,billing_hours"),
        "account,billing_hours\nart,2\nbio,6\n"
    );
    assert_eq!(
        table("shares --columns account,promised_share,delivered_share"),
        "account,promised_share,delivered_share\nscience,0.75,0.75\nbio,0.25,0.75\nchem,0.5,0\nart,0.25,0.25\n"
    );
}

#[test]
fn a_platform_is_drafted_from_the_node_lists_as_a_lower_bound() {
    let sandbox = cluster(
        FOUR_NODES,
        "submit,start,end,cpus,queue,allocation 0,0,9,8,p,n[1-2] 0,5,20,2,q,n2 0,9,20,3,q,n2",
    );
    sandbox.ok("platform jobs.csv -o draft.toml");
    assert!(sandbox.read("draft.toml").starts_with("# this platform is a draft, and a lower bound"));
    let nodes = sandbox.ok("platform draft.toml");
    assert!(nodes.contains("1,4,p,n1\n") && nodes.contains("1,6,"), "{nodes}");
    sandbox.ok("verify jobs.csv --platform draft.toml");
}
