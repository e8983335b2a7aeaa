//! The tables against the results of Helios, Evalys, Haizea and Slurm.

use std::{collections::BTreeMap, fs, io::Read};

use jobtrace::{formats::Source, model::Progress};
use serde_json::Value;

use crate::sandbox::{Sandbox, rows, shared, shared_path};

fn reference(path: &str) -> String {
    let (mut text, path) = (String::new(), shared_path(&format!("reference/{path}")));
    Source::open(&path, &Progress::default()).unwrap().read_to_string(&mut text).unwrap();
    text
}

/// Compares CSV cell for cell, and numbers as numbers.
#[track_caller]
fn assert_same(found: &str, expected: &str, tolerance: f64, what: &str) {
    assert_eq!(found.lines().count(), expected.lines().count(), "the rows of {what}");
    for (found, expected) in found.lines().zip(expected.lines()) {
        let same = |(left, right): (&str, &str)| match (left.parse::<f64>(), right.parse::<f64>()) {
            (Ok(left), Ok(right)) => (left - right).abs() <= tolerance,
            _ => left == right,
        };
        let cells = [found, expected].map(|line| line.split(','));
        let alike = cells[0].clone().count() == cells[1].clone().count();
        assert!(alike && cells[0].clone().zip(cells[1].clone()).all(same), "{what}:\n{found}\n{expected}");
    }
}

#[test]
#[ignore = "needs the public logs"]
fn the_helios_tables_are_the_originals() {
    let sandbox = Sandbox::new();
    let kinds = ["sequence", "throughput", "users", "monthly-jobs", "monthly-utilization"]
        .map(|it| format!("helios-{it}"));
    sandbox.ok(&format!("table {} {} -o out", kinds.join(","), shared("reference/helios/analysis")));
    for kind in kinds {
        let ending = if kind == "helios-sequence" { "csv.gz" } else { "csv" };
        let mut tables = [
            sandbox.read(&format!("out/{kind}.csv")),
            reference(&format!("helios/analysis/{kind}.{ending}")),
        ];
        // Users with as many jobs are in no set order.
        for table in tables.iter_mut().filter(|_| kind == "helios-users") {
            let mut lines: Vec<&str> = table.lines().collect();
            lines.sort_unstable();
            *table = lines.join("\n");
        }
        // The original sums these means in floats, which costs it the last bit.
        let tolerance = if kind == "helios-monthly-utilization" { 1e-16 } else { 0.0 };
        assert_same(&tables[0], &tables[1], tolerance, &kind);
    }
}

#[test]
#[ignore = "needs the public logs"]
fn usage_and_the_free_tables_are_those_of_each_evalys_case() {
    let sandbox = Sandbox::new();
    for case in ["medium_late_easy", "medium_late_opportunistic_shutdown", "oar", "hpc_seed1"] {
        let jobs = shared(&format!("reference/evalys/{case}/jobs.csv"));
        for kind in ["usage", "free-intervals", "free-slots", "fragmentation"] {
            let expected = reference(&format!("evalys/{case}/{kind}.csv"));
            let found =
                sandbox.ok(&format!("table {kind} {jobs} --columns {}", expected.lines().next().unwrap()));
            // The count of jobs may change where that of CPUs does not.
            let mut found: Vec<&str> = found.lines().collect();
            found.dedup_by_key(|line| if kind == "usage" { line.split_once(',').unwrap().1 } else { *line });
            assert_same(&found.join("\n"), &expected, 1e-9, &format!("{kind} of {case}"));
        }
        let figures: Value =
            serde_json::from_str(&reference(&format!("evalys/{case}/figures.json"))).unwrap();
        let window = &figures["window"];
        let column = |table: &str, name: &str| -> Vec<f64> {
            let csv = sandbox
                .ok(&format!("table {table} {jobs} --since {} --until {}", window["begin"], window["end"]));
            rows(&csv).iter().map(|row| row[name].parse().unwrap()).collect()
        };
        let scores = column("fragmentation", "fragmentation");
        for (found, name) in [
            (scores.iter().sum::<f64>() / scores.len() as f64, "mean_fragmentation"),
            (column("gaps", "length").iter().sum(), "free_area"),
            (column("usage --every 1y", "cpus")[0], "mean_cpus"),
        ] {
            assert!((found - window[name].as_f64().unwrap()).abs() < 6e-4, "{name} of {case} is {found}");
        }
    }
}

#[test]
#[ignore = "needs the public logs"]
fn resource_time_is_that_of_sreport() {
    let (sandbox, log) = (Sandbox::new(), shared("reference/slurm/messy/sacct-final.psv"));
    let mut found = BTreeMap::new();
    let mut add = |user: &str, row: &Value| {
        for (tres, column) in [("cpu", "cpu_hours"), ("gres/gpu", "gpu_hours")] {
            found.insert(
                format!("{user}||{tres}"),
                (row[column].as_f64().unwrap() * 3600.0).round().to_string(),
            );
        }
    };
    add("", &sandbox.json(&format!("summary {log}")));
    let groups = sandbox.json(&format!("table groups {log}"));
    groups.as_array().unwrap().iter().for_each(|row| add(row["user"].as_str().unwrap(), row));
    let report = reference("slurm/messy/sreport-users.psv");
    let lines = report.lines().filter(|line| line.contains("|user") || line.starts_with("demo|root"));
    let cells = lines.map(|line| line.splitn(3, '|').nth(2).unwrap().rsplit_once('|').unwrap());
    assert_eq!(found, cells.map(|(key, seconds)| (key.to_owned(), seconds.to_owned())).collect());
}

#[test]
#[ignore = "needs the public logs"]
fn utilizations_are_haizeas_right_ones() {
    let blue = "blue-1000.swf --cpus 1152 --size-from requested --until 733164";
    for (line, name, percent) in [
        // The reference has 0.02 more in both: it counts 37 cancelled jobs that never had a processor.
        (blue, "utilization", 59.28),
        (blue, "utilization_without_ramp", 59.09),
        ("default.lwf.gz --since 0", "requested_utilization", 100.7),
        ("default.lwf.gz --since 0", "actual_utilization", 24.46),
        ("window.lwf --since 0 --until 1d", "requested_utilization", 153.96),
        ("window.lwf --since 0 --until 1d", "actual_utilization", 47.36),
    ] {
        let (file, options) = line.split_once(' ').unwrap();
        let summary = Sandbox::new()
            .json(&format!("summary {} {options}", shared(&format!("reference/haizea/{file}"))));
        let found = summary[name]["cpus"].as_f64().unwrap() * 100.0;
        assert!((found - percent).abs() <= 0.005, "{name} of {line} is {found}");
    }
}

#[test]
#[ignore = "needs the public logs"]
fn an_ordinary_log_covers_its_whole_span() {
    for entry in fs::read_dir(shared_path("logs/swf")).unwrap() {
        let path = entry.unwrap().path();
        if fs::metadata(&path).is_ok_and(|it| (1000..700_000).contains(&it.len())) {
            let summary = Sandbox::new().json(&format!("summary '{}'", path.display()));
            assert_eq!(summary["whole_span"], Value::Null, "{}", path.display());
        }
    }
}
