//! Files that version 1 of each stored format wrote. Every later release must open them, so they are
//! never written anew: a new version adds its own.

use crate::sandbox::Sandbox;

const JOBS: &str = include_str!("../../stored/jobs-1.csv");

fn stored() -> Sandbox {
    Sandbox::new()
        .with("jobs.csv", JOBS)
        .with("jobs.jsonl", include_str!("../../stored/jobs-1.jsonl"))
        .with("jobs.parquet", include_bytes!("../../stored/jobs-1.parquet"))
        .with("platform.toml", include_str!("../../stored/platform-1.toml"))
}

#[test]
fn the_job_table_of_version_1_opens() {
    let columns = JOBS.lines().next().unwrap();
    for name in ["jobs.csv", "jobs.jsonl", "jobs.parquet"] {
        assert_eq!(stored().ok(&format!("convert {name} -o - --columns {columns}")), JOBS, "{name}");
    }
}

#[test]
fn the_platform_of_version_1_opens_alone_and_in_parquet() {
    for input in ["jobs.csv --platform platform.toml", "jobs.parquet"] {
        let hour = format!("{input} --since 2024-01-31T13:00 --until 2024-01-31T14:00");
        assert_eq!(stored().figure(&hour, "/utilization/cpus"), Some(8.0 / 96.0), "{input}");
        assert_eq!(stored().figure(&hour, "/utilization/gpus"), Some(0.25 / 8.0), "{input}");
    }
}
