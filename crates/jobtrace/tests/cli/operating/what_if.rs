//! `compare --what-if`

use serde_json::{Value, json};

use super::{EXAMPLE, FOUR_NODES, cluster, example};
use crate::sandbox::Sandbox;

/// Six jobs of one node and an hour arrive together, and two of them waited for the others.
fn crowded() -> Sandbox {
    let early = "0,0,3600,7200,8,ada,art ".repeat(4);
    cluster(
        FOUR_NODES,
        &format!(
            "submit,start,end,time_limit,cpus,user,account {early}{}",
            "0,3600,7200,7200,8,bob,law ".repeat(2)
        ),
    )
}

const CROWDED: &str = "compare jobs.csv --platform slurm.conf --policy slurm:jitter=no --repeats 3";

fn group<'a>(answer: &'a Value, name: &str) -> &'a Value {
    answer["groups"].as_array().unwrap().iter().find(|it| it["group"] == name).unwrap()
}

#[test]
fn the_answer_opens_with_trust_and_says_what_changed_and_who_gains() {
    let (sandbox, line) = (crowded(), format!("{CROWDED} --what-if nodes:n=+2"));
    let text = sandbox.ok(&line);
    assert!(text.starts_with("How far to trust this") && text.contains("4 → 6 (adds n[5-6])"), "{text}");
    let answers = sandbox.json(&line);
    assert_eq!([&answers[1]["trust"]["recorded_wait"], &answers[1]["trust"]["error"]], [1200.0, 0.0]);
    assert_eq!([&answers[2]["change"], &answers[2]["wait_hours_saved"]], [-1200.0, 2.0]);
    let verdicts = ["ada", "bob", "law"].map(|name| &group(&answers[2], name)["verdict"]);
    assert_eq!(verdicts, ["noise", "gains", "gains"]);
    assert_eq!(group(&sandbox.json(&format!("{line} --by time_limit"))[2], "7200")["jobs"], 6);
}

#[test]
fn an_edited_copy_is_the_same_as_the_change_in_words() {
    let sandbox = crowded()
        .with("more.conf", FOUR_NODES.replace("[1-4]", "[1-5]") + "SchedulerParameters=bf_interval=5");
    let answers = sandbox.json(&format!("{CROWDED} --what-if more.conf --what-if nodes=+1,bf_interval=5"));
    assert_eq!(answers[2]["changes"], answers[3]["changes"]);
    assert_eq!(answers[2]["changes"][1], "bf_interval: 30 → 5");
    assert_eq!([&answers[2]["mean_wait"], &answers[3]["mean_wait"]], [600.0, 600.0]);
}

#[test]
fn a_change_that_cannot_be_made_is_refused() {
    let sandbox = crowded().with("stray.conf", FOUR_NODES.replace("[1-4]", "[1-6]").replace("ALL", "n[1-4]"));
    for (status, change, says) in [
        (1, "stray.conf", "no partition has the new nodes n[5-6]"),
        (1, "gone.conf", "gone.conf"),
        (2, "nodes:gpu=+1", "batch"),
        (2, "nodes=-9", "only 4 such nodes"),
        (2, "PriorityWieghtAge=0", "`PriorityWeightAge`"),
        (2, "load=lots", "+20%"),
    ] {
        let refusal = sandbox.fails(status, &format!("{CROWDED} --what-if {change}"));
        assert!(refusal.contains(says), "{refusal}");
    }
}

#[test]
fn jobs_that_no_longer_fit_are_no_gain() {
    let sandbox = cluster(FOUR_NODES, "submit,runtime,cpus 0,3600,32 1,60,1");
    assert_eq!(sandbox.json(&format!("{CROWDED} --what-if nodes=3"))[1]["verdict"], "rejects jobs");
}

#[test]
fn load_and_true_limits_change_the_jobs() {
    let sandbox = cluster(
        FOUR_NODES,
        "submit,runtime,time_limit,cpus 0,600,600,24 0,90,600,32 0,30,900,8 1200,30,60,8",
    );
    let answers = sandbox.json(&format!("{CROWDED} --what-if limits=true --what-if load=+100%"));
    // The third job backfills at once, in place of starting at 690.
    assert_eq!(answers[1]["change"], -172.5);
    let load = |at: usize| answers[at]["offered_load"]["cpus"].as_f64().unwrap();
    assert!((load(2) / load(0) - 2.0).abs() < 1e-9);
}

#[test]
fn a_change_costs_its_nodes_and_energy_for_each_hour_saved() {
    let sandbox = cluster(FOUR_NODES, &format!("submit,runtime,cpus {}7200,0,1", "0,3600,8 ".repeat(6)));
    let money = "--price n=8760 --lifetime 365d --tariff 0.5 --node-watts 1000,1000";
    let cost = &sandbox
        .json(&format!("{} --what-if nodes=+2 {money}", CROWDED.replace("repeats 3", "repeats 1")))[1]["cost"];
    // Two nodes for two hours: 1 an hour each, and 1 kW each. Two hours of waiting are saved.
    for (name, expected) in
        [("purchase", 17520.0), ("written_off", 4.0), ("energy", 2.0), ("per_hour_saved", 3.0)]
    {
        assert!((cost[name].as_f64().unwrap() - expected).abs() < 1e-6, "{cost}");
    }
}

#[test]
fn a_difference_inside_the_range_is_noise_at_any_thread_count() {
    let (sandbox, line) = (
        example(),
        format!("compare {EXAMPLE} --repeats 4 --what-if bf_max_job_test=499 --what-if nodes:batch=+8"),
    );
    let answers = sandbox.json(&line);
    let range = [0, 1].map(|at| answers[1]["mean_wait_range"][at].as_f64().unwrap());
    assert!(range[1] - range[0] > 10.0, "{range:?}");
    assert_eq!([&answers[2]["verdict"], &answers[3]["verdict"]], ["noise", "better"]);
    assert_eq!(answers, sandbox.json(&format!("{line} --threads 1")));
}

#[test]
fn a_plain_comparison_tells_how_far_to_trust_it_too() {
    let (sandbox, line) = (crowded(), "compare jobs.csv --platform slurm.conf");
    assert!(sandbox.run(line).stderr.starts_with("How far to trust this"));
    let slurm = &sandbox.json(line)[1];
    assert_eq!([&slurm["policy"], &slurm["trust"]["close"]], [&json!("slurm"), &json!(true)]);
}

#[test]
fn the_report_has_it_all_and_can_be_anonymized() {
    let (sandbox, line) =
        (example(), format!("compare {EXAMPLE} --repeats 2 --what-if nodes:gpu=+1 --report a.html"));
    let plain = sandbox.json(&line);
    let page = sandbox.read("a.html");
    for title in [
        "How far to trust",
        "What if nodes:gpu=+1",
        "Why jobs waited",
        "stood idle",
        "Shares promised",
        "genomics",
    ] {
        assert!(page.contains(title), "{title}");
    }
    let anonymous = sandbox.json(&format!("{line} --anonymize"));
    assert_eq!(anonymous[2]["mean_wait"], plain[2]["mean_wait"]);
    assert!(!sandbox.read("a.html").contains("genomics") && !anonymous.to_string().contains("user3"));
}
