//! What an experiment file can say.

use super::{USUAL, number, study};
use crate::sandbox::rows;

#[test]
fn a_dry_run_counts_every_combination_and_writes_nothing() {
    let sandbox = study(
        r#"traces = ["log.swf", { model = "lublin", jobs = 50 }]
        platforms = ["small.toml", { cpus = 64 }, { name = "big", nodes = 8, cpus_per_node = 16 }]
        policies = ["fcfs", { name = "easy", order = ["arrival", "shortest"], estimate = ["limit", "true"] }]
        loads = [0.5, "70%"]
        seeds = [3, 5]"#,
    )
    .with("small.toml", "version = 1\n[[nodes]]\ncount = 4\ncpus = 8\n");
    let counted = sandbox.ok("sweep study.toml -o out --dry-run");
    assert_eq!(counted, "120 runs: 2 traces × 3 platforms × 5 policies × 2 loads × 2 seeds\n");
    assert_eq!(sandbox.json("sweep study.toml --dry-run")["runs"], 120);
    assert!(!sandbox.path("out").exists());

    sandbox.ok("sweep study.toml -o out");
    let runs = sandbox.read("out/runs.csv");
    assert_eq!(runs.lines().count(), 121);
    assert!(runs.starts_with("trace,platform,policy,load,seed,mean_wait,"));
    assert!(runs.contains("\nlublin,big,\"easy:order=shortest,estimate=true\",0.7,5,"), "{runs}");
}

#[test]
fn a_mistake_is_named_with_its_line_before_any_work() {
    let sandbox = study("");
    for (right, wrong, message) in [
        ("seeds", "seedz", ["line 6", "did you mean `seeds`"]),
        ("policies", "polices", ["line 3", "did you mean `policies`"]),
        ("\"easy\"", "\"eazy\"", ["line 3", "easy"]),
        ("\"easy\"", "{ name = \"easy\", ordr = [\"area\"] }", ["line 3", "ordr"]),
        ("\"easy\"", "\"fcfs\"", ["line 3", "twice"]),
        ("\"log.swf\"", "{ file = \"log.swf\", cpu = 8 }", ["line 2", "did you mean `cpus`"]),
        ("log.swf", "gone.swf", ["gone.swf", "experiment file's folder"]),
        ("0.7", "-1", ["line 4", "not a load"]),
        ("weeks:", "week:", ["line 5", "users, weeks"]),
        ("= 5", "= 0", ["line 6", "number of seeds"]),
        ("= 5", "= 99999999999", ["at most", "split"]),
        ("= 5", "= 5\nwarmup = \"soon\"", ["line 7", "soon"]),
        ("= 5", "= 5\nbaseline = \"sjf\"", ["line 7", "fcfs, easy"]),
        ("= 5", "= 5\nmetrics = [\"wait\"]", ["line 7", "mean_wait"]),
        ("= 5", "= 5\ncpus = [8, 16]", ["line 7", "platforms = [{ cpus = 8 }, { cpus = 16 }]"]),
        ("= 5", "=", ["line 6", "TOML"]),
        ("version = 1", "version = 2", ["version 2", "upgrade"]),
    ] {
        std::fs::write(sandbox.path("study.toml"), USUAL.replace(right, wrong)).unwrap();
        let error = sandbox.fails(1, "sweep study.toml -o out");
        assert!(message.iter().all(|part| error.contains(part)), "{wrong}: {error}");
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn a_run_is_what_simulate_makes_of_the_same_resample() {
    let sandbox = study(&format!("{USUAL}warmup = \"10%\"\ncooldown = 20\nwhere = \"cpus < 32\"\n"));
    sandbox.ok("sweep study.toml -o out");
    for run in rows(&sandbox.read("out/runs.csv")).iter().step_by(7) {
        let (seed, load, policy) = (&run["seed"], &run["load"], &run["policy"]);
        let shaping = format!("--where 'cpus < 32' --resample weeks:period=1d --seed {seed} --load {load}");
        sandbox.ok(&format!("convert log.swf {shaping} -o resample.parquet"));
        let alone =
            sandbox.json(&format!("simulate resample.parquet -p {policy} --warmup 10% --cooldown 20"));
        assert!((number(run, "mean_wait") - alone["wait"]["mean"].as_f64().unwrap()).abs() < 1e-3);
        assert!(number(run, "mean_wait") > 0.0);
    }
}

#[test]
fn warm_up_and_cool_down_are_left_out_of_the_statistics() {
    let sandbox =
        study("traces = \"line.csv\"\ncpus = 1\npolicies = \"fcfs\"\nwarmup = 1\ncooldown = \"50%\"")
            .with("line.csv", "submit,runtime,cpus\n0,10,1\n1,10,1\n2,10,1\n3,10,1\n4,10,1\n5,10,1\n");
    let summary = &rows(&sandbox.ok("sweep study.toml -o out"))[0];
    assert_eq!(number(summary, "mean_wait"), (9.0 + 18.0) / 2.0);
    assert_eq!(summary["mean_wait_low"], "", "one run gives no interval");
}

#[test]
fn paths_count_from_the_experiment_however_it_was_saved() {
    let windows = format!("\u{feff}{}", USUAL.replace("log.swf", "../log.swf").replace('\n', "\r\n"));
    let sandbox = study(USUAL).with("deep/study.toml", windows);
    assert_eq!(sandbox.ok("sweep deep/study.toml -o one"), sandbox.ok("sweep study.toml -o other"));
}

#[test]
fn the_report_and_the_figure_say_which_differences_are_real() {
    let sandbox = study(&USUAL.replace("\"easy\"", "\"easy\", \"sjf:order=arrival\""));
    sandbox.ok("sweep study.toml -o out --report out/report.html");
    let report = sandbox.read("out/report.html");
    assert!(report.contains("the mean wait of easy is better by"));
    assert!(report.contains("the mean wait of sjf:order=arrival is the same from 50% to 70% load"));
    let figure = sandbox.ok("plot sweep out --of p95_wait -o - --to svg");
    assert!(
        ["Offered load", "95th percentile of waits", "easy", "real"].iter().all(|it| figure.contains(it))
    );
    assert!(sandbox.fails(1, "plot sweep log.swf -o plot.svg").contains("finished sweep"));
}
