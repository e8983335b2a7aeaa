//! Whether intervals, differences and marks mean what they say.

use super::{USUAL, number, study};
use crate::sandbox::{Sandbox, rows};

/// The mean wait of M/M/2 at load 1/2 with run times of an hour. Erlang's formula gives a chance of
/// 1/3 that a job waits, and then it does for 1h / (2 - 1).
const ERLANG: f64 = 1200.0;

#[test]
fn intervals_and_paired_differences_follow_from_the_runs() {
    let sandbox = study(USUAL);
    let summary = &rows(&sandbox.ok("sweep study.toml -o out"))[3];
    let runs = rows(&sandbox.read("out/runs.csv"));
    let waits = |policy: &str| -> Vec<f64> {
        let own = runs.iter().filter(|run| run["load"] == "0.7" && run["policy"] == policy);
        own.map(|run| number(run, "mean_wait")).collect()
    };
    let differences = waits("easy").iter().zip(waits("fcfs")).map(|(easy, fcfs)| easy - fcfs).collect();
    for (name, sample) in [("mean_wait", waits("easy")), ("mean_wait_diff", differences)] {
        let mean = sample.iter().sum::<f64>() / 5.0;
        let variance = sample.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / 4.0;
        let half = 2.776_445_105 * (variance / 5.0).sqrt();
        for (suffix, value) in [("", mean), ("_low", mean - half), ("_high", mean + half)] {
            assert!((number(summary, &format!("{name}{suffix}")) - value).abs() < 0.01, "{name}{suffix}");
        }
    }
    assert_eq!((&summary["baseline"][..], &summary["mean_wait_verdict"][..]), ("fcfs", "better"));
}

#[test]
fn intervals_cover_erlangs_mean_wait_nineteen_times_in_twenty() {
    let sandbox = Sandbox::new().with(
        "study.toml",
        "traces = [{ model = \"mmc\", jobs = 1500, cpus = 2 }]\npolicies = \"fcfs\"\nloads = 0.5\nseeds = 4",
    );
    let covers = |trial: &usize| {
        let row = &rows(&sandbox.ok(&format!("sweep study.toml -o {trial} --seed {}", trial * 4)))[0];
        (number(row, "mean_wait_low")..number(row, "mean_wait_high")).contains(&ERLANG)
    };
    let covered = (0..200).filter(covers).count();
    assert!((183..=197).contains(&covered), "{covered} of 200");
}

#[test]
fn from_one_short_log_wide_intervals_mostly_cover_it_and_those_over_seeds_do_not() {
    let logs: Vec<String> = (0..40).map(|log| format!("{log}.swf")).collect();
    let experiment = "policies = \"fcfs\"\nresample = \"weeks:period=2d,replace=true\"\nseeds = 15";
    let sandbox = Sandbox::new().with("study.toml", format!("traces = {logs:?}\n{experiment}"));
    for (seed, log) in logs.iter().enumerate() {
        sandbox.ok(&format!("generate mmc --jobs 1500 --cpus 2 --load 0.5 --seed {seed} -o {log}"));
    }
    let summary = rows(&sandbox.ok("sweep study.toml -o out"));
    let [narrow, wide] = ["mean_wait", "mean_wait_wide"].map(|name| {
        let edges = |row| number(row, &format!("{name}_low"))..number(row, &format!("{name}_high"));
        summary.iter().filter(|row| edges(row).contains(&ERLANG)).count()
    });
    assert!(narrow < 25 && wide >= 33, "{narrow} and {wide} of 40");
}

#[test]
fn a_queue_that_grows_without_end_is_saturated() {
    let saturated = |experiment: &str| -> Vec<f64> {
        let summary = rows(&study(experiment).ok("sweep study.toml -o out"));
        summary.iter().map(|row| number(row, "saturated")).collect()
    };
    let queue = "traces = [{ model = \"mmc\", jobs = 3000 }]\npolicies = \"fcfs\"\nseeds = 5";
    assert_eq!(saturated(&format!("{queue}\nloads = [0.5, 0.9, 1.05, 2]")), [0.0, 0.0, 5.0, 5.0]);
    // FCFS leaves so much idle that it falls behind at a load which backfilling keeps up with.
    let wide = "traces = [{ model = \"lublin\", jobs = 10000, cpus = 128 }]\npolicies = [\"fcfs\", \"easy\"]";
    assert_eq!(saturated(&format!("{wide}\nloads = 0.8\nseeds = 2")), [2.0, 0.0]);
}
