//! Replays against runs of a real Slurm.

use serde_json::Value;

use crate::sandbox::{Sandbox, shared, shared_path};

/// The log's summary, its replay's, and its replay's under the configuration of `twin`.
fn predict(run: &str, twin: &str) -> Value {
    let file = |run: &str, name: &str| shared(&format!("reference/slurm/{run}/{name}"));
    let has_accounts = shared_path(&format!("reference/slurm/{run}")).join("assoc.psv").exists();
    let accounts =
        if has_accounts { format!("--platform {}", file(run, "assoc.psv")) } else { String::new() };
    let [log, conf, other] = [file(run, "sacct.psv"), file(run, "slurm.conf"), file(twin, "slurm.conf")];
    Sandbox::new().json(&format!("compare {log} --platform {conf} {accounts} --what-if {other} --repeats 64"))
}

#[test]
#[ignore = "needs the public logs"]
fn each_run_is_reproduced_and_each_twin_predicted() {
    for (one, other) in [("a", "a-more-nodes"), ("a-again", "a-no-backfill"), ("b", "b-no-fairshare")] {
        let both = [predict(one, other), predict(other, one)];
        let waits = both.map(|it| [0, 1, 2].map(|at| it[at]["wait"]["mean"].as_f64().unwrap()));
        for ([real, replayed, _], [.., predicted]) in [(waits[0], waits[1]), (waits[1], waits[0])] {
            assert!((replayed - real).abs() <= 0.15 * real, "{one}, {other}: {waits:?}");
            assert!((predicted - real).abs() <= (0.2 * real).max(3.0), "{one}, {other}: {waits:?}");
        }
    }
}

#[test]
#[ignore = "needs the public logs"]
fn without_fair_share_the_real_users_gain_and_lose_most() {
    for (run, twin, expected) in
        [("b", "b-no-fairshare", ["user7", "user1"]), ("b-no-fairshare", "b", ["user1", "user7"])]
    {
        let answers = predict(run, twin);
        let mut users: Vec<&Value> =
            answers[2]["groups"].as_array().unwrap().iter().filter(|it| it["by"] == "user").collect();
        let seconds = |user: &Value| user["change"].as_f64().unwrap() * user["jobs"].as_f64().unwrap();
        users.sort_by(|left, right| seconds(left).total_cmp(&seconds(right)));
        assert_eq!([&users[0]["group"], &users[users.len() - 1]["group"]], expected);
    }
}

#[test]
#[ignore = "needs the public logs"]
fn every_description_of_a_cluster_gives_the_same_totals() {
    let totals = |names: &[&str]| {
        let files: Vec<String> =
            names.iter().map(|it| shared(&format!("reference/slurm/messy/{it}"))).collect();
        let notes = Sandbox::new().run(&format!("platform {}", files.join(" "))).stderr;
        notes.lines().find(|line| line.contains("in all")).unwrap().to_owned()
    };
    let expected = totals(&["slurm.conf"]);
    assert_eq!(totals(&["scontrol-config.txt", "scontrol-nodes.txt", "scontrol-partitions.txt"]), expected);
    assert_eq!(totals(&["sinfo.psv"]), expected);
}
