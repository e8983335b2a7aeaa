//! What an operator of a Slurm cluster does: replays, what-ifs, explanations and plans.

mod explaining;
mod planning;
mod priorities;
mod real;
mod scheduling;
mod what_if;

use crate::sandbox::{Sandbox, rows};

/// Four nodes of 8 CPUs, in order of arrival.
const FOUR_NODES: &str = "PriorityType=priority/basic
NodeName=n[1-4] CPUs=8
PartitionName=batch Nodes=ALL Default=YES
";

/// A folder with `slurm.conf` and `jobs.csv`, whose rows are separated by spaces here.
fn cluster(conf: &str, jobs: &str) -> Sandbox {
    let mut lines = jobs.split_whitespace();
    let header = format!("job_id,{}\n", lines.next().unwrap());
    let rows: String = lines.zip(1..).map(|(row, id)| format!("{id},{row}\n")).collect();
    Sandbox::new().with("slurm.conf", conf).with("jobs.csv", header + &rows)
}

/// A folder with the example cluster, for commands that name its files by [`EXAMPLE`].
fn example() -> Sandbox {
    Sandbox::new()
        .with("sacct.psv", include_str!("../../../../../examples/sacct.psv"))
        .with("slurm.conf", include_str!("../../../../../examples/slurm.conf"))
        .with("assoc.psv", include_str!("../../../../../examples/assoc.psv"))
}

const EXAMPLE: &str = "sacct.psv --platform slurm.conf --platform assoc.psv";

impl Sandbox {
    /// A column of the schedule of `jobs.csv`, when the timers first tick at the first arrival.
    #[track_caller]
    fn replayed(&self, column: &str, more: &str) -> Vec<String> {
        let line = format!(
            "simulate jobs.csv --platform slurm.conf -p slurm:jitter=no{more} --time seconds --columns job_id,{column} -o -"
        );
        rows(&self.ok(&line)).into_iter().map(|row| row[column].clone()).collect()
    }

    /// The start of each run; -1 for a job that has none.
    #[track_caller]
    fn starts(&self, more: &str) -> Vec<i64> {
        self.replayed("start", more).iter().map(|start| start.parse().unwrap_or(-1)).collect()
    }
}
