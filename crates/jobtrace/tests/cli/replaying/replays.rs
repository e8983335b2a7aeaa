use super::LOG;
use crate::sandbox::{Sandbox, rows};

fn sandbox() -> Sandbox {
    Sandbox::new().with("log.swf", LOG)
}

#[test]
fn every_job_is_started_rejected_or_skipped_with_a_reason() {
    let sandbox = sandbox();
    let summary =
        sandbox.json("simulate log.swf --policy easy -o out.csv --columns job_id,state,start,reason");
    assert_eq!(
        ["jobs", "started", "rejected", "skipped"].map(|key| summary[key].as_u64().unwrap()),
        [5, 3, 1, 1]
    );
    assert_eq!([&summary["policy"], &summary["estimate"]], ["easy", "limit"]);
    assert_eq!(
        sandbox.read("out.csv"),
        "job_id,state,start,reason\n1,completed,0,\n2,completed,100,\n3,completed,2,\n4,skipped,,it never ran\n\
         5,rejected,,it needs more than the 4 CPUs that it may use\n"
    );
}

#[test]
fn a_schedule_on_standard_output_is_alone_there() {
    let outcome = sandbox().pipe(LOG.as_bytes(), "simulate - --policy fcfs -o - --columns job_id,wait");
    assert_eq!(outcome.stdout, "job_id,wait\n1,0\n2,99\n3,198\n4,\n5,\n");
    assert!(outcome.stderr.contains("fcfs"));
}

#[test]
fn compare_sets_the_recorded_schedule_beside_the_classic_policies() {
    let table = rows(&sandbox().ok("compare log.swf"));
    let policies: Vec<&str> = table.iter().map(|row| row["policy"].as_str()).collect();
    assert_eq!(policies, ["recorded", "fcfs", "sjf", "easy", "easy-sjbf", "easy++", "conservative"]);
    assert_eq!([&table[1]["mean_wait"], &table[3]["mean_wait"]], ["99", "33"]);
}

#[test]
fn compare_says_so_when_nothing_waits() {
    let outcome = sandbox().run("compare log.swf --cpus 64");
    assert!(
        outcome.stderr.contains("no job ever waits") && outcome.stderr.contains("--load"),
        "{}",
        outcome.stderr
    );
    assert!(!sandbox().run("compare log.swf").stderr.contains("--load"));
}

#[test]
fn with_no_machine_size_the_error_names_the_flag() {
    let sandbox = Sandbox::new().with("bare.swf", LOG.split_once('\n').unwrap().1);
    assert!(sandbox.fails(1, "simulate bare.swf -o out.csv").contains("--cpus N"));
    assert!(!sandbox.path("out.csv").exists());
}

#[test]
fn a_mistyped_policy_is_wrong_usage_before_any_file_is_read() {
    let error = Sandbox::new().fails(2, "simulate missing.swf --policy easy:order=shortst");
    assert!(error.contains("unknown order `shortst`") && error.contains("shortest"), "{error}");
    assert!(sandbox().fails(2, "simulate log.swf --policy easy:estimate=guess").contains("last2"));
}

#[test]
fn every_listed_policy_gives_a_schedule_that_verify_passes_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let machine = "--nodes 4 --gpus-per-node 8 --cpus-per-node 48";
    sandbox.ok(&format!("generate gpu --jobs 400 --load 3 {machine} -o gpu.csv"));
    let listed = sandbox.json("list policies");
    let presets = listed.as_array().unwrap().iter().filter(|row| row["kind"] == "policy");
    let names: Vec<&str> =
        presets.map(|row| row["name"].as_str().unwrap()).filter(|name| *name != "hdeeprm").collect();
    assert!(names.len() >= 17);
    for policy in names {
        let summary = sandbox.json(&format!("simulate gpu.csv {machine} --policy {policy} -o out.csv"));
        assert_eq!(summary["started"], 400, "{policy}");
        sandbox.ok(&format!("verify out.csv --workload gpu.csv {machine}"));
    }
    let compare = |threads| sandbox.ok(&format!("compare gpu.csv {machine} --json --threads {threads}"));
    assert_eq!(compare(1), compare(4));
}

#[test]
fn jobs_can_arrive_at_a_fixed_rate() {
    let table = rows(&sandbox().ok("convert log.swf --rate 2 -o -"));
    assert_eq!(table.iter().map(|row| &row["submit"]).collect::<Vec<_>>(), ["0", "0", "60", "60", "120"]);
}

#[test]
fn packing_allocates_what_arrives_until_the_nodes_are_full() {
    let sandbox = Sandbox::new().with("jobs.csv", "job_id,submit,runtime,gpus\n1,0,5,3\n");
    let table = rows(&sandbox.ok("pack jobs.csv --nodes 25 --gpus-per-node 4 --place fgd"));
    assert_eq!([&table[30]["allocated_share"], &table[130]["allocated_share"]], ["0.3", "0.75"]);
}

#[test]
fn a_usual_policy_that_would_take_too_long_is_left_out_with_a_note() {
    use jobtrace::study::{Comparing, Contender};

    let options = jobtrace::GenerateOptions { jobs: 300, ..Default::default() };
    let log = jobtrace::generate("lublin", &options, &Default::default()).unwrap();
    let mut usual = Contender::usual(&log).unwrap();
    let Some(Contender::Policy(slowest)) = usual.last_mut() else { panic!("the last is a replay") };
    *slowest.patience.as_mut().unwrap() = 100;
    let comparison = Comparing::default().run(&[("log".into(), log)], &usual).unwrap();
    assert_eq!(comparison.labels(), ["fcfs", "sjf", "easy", "easy-sjbf", "easy++"]);
    assert!(comparison.notes.iter().any(|note| note.starts_with("conservative is left out")));
}
