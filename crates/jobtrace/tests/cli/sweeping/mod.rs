mod experiments;
mod folders;
mod real;
mod statistics;

use std::collections::BTreeMap;

use crate::sandbox::Sandbox;

const USUAL: &str = r#"version = 1
traces = ["log.swf"]
policies = ["fcfs", "easy"]
loads = [0.5, 0.7]
resample = "weeks:period=1d"
seeds = 5
"#;

/// A log of some days on 32 CPUs, and `experiment` as `study.toml`.
fn study(experiment: &str) -> Sandbox {
    let sandbox = Sandbox::new().with("study.toml", experiment);
    sandbox.ok("generate lublin --jobs 400 --cpus 32 --load 0.6 -o log.swf");
    sandbox
}

fn number(row: &BTreeMap<String, String>, name: &str) -> f64 {
    row[name].parse().unwrap_or_else(|_| panic!("no {name} in {row:?}"))
}
