//! A summary for people.

use jobtrace_analysis::{Statistics, Summary};
use jobtrace_model::{Duration, Resource};

use super::{aligned::lay_out, human};

pub(super) fn render(summary: &Summary) -> String {
    let [jobs, started, rejected, skipped] =
        [summary.jobs, summary.started, summary.rejected, summary.skipped]
            .map(|count| human::count(count as u64));
    let shares = |shares: &[(Resource, f64)]| {
        let each = shares
            .iter()
            .map(|(resource, share)| format!("{} of {}", human::percent(*share), resource.name()));
        Some(each.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
    };
    let facts = [
        (
            "policy",
            summary.policy().1.map(|estimate| format!("{} (estimate: {estimate})", summary.policy().0)),
        ),
        ("jobs", Some(format!("{jobs}: {started} started, {rejected} rejected, {skipped} skipped"))),
        ("users", summary.users.map(|users| human::count(users as u64))),
        ("makespan", summary.makespan.map(|makespan| makespan.to_string())),
        ("CPU-hours", summary.cpu_hours.map(human::number)),
        ("GPU-hours", summary.gpu_hours.map(human::number)),
        ("utilization", summary.load.as_ref().and_then(|load| shares(&load.utilization))),
        ("offered load", summary.load.as_ref().and_then(|load| shares(&load.offered))),
    ];
    let (labels, values) =
        facts.into_iter().filter_map(|(label, value)| Some((label.to_owned(), value?))).unzip();

    let duration: fn(f64) -> String = |seconds| Duration((seconds * 1e6) as i64).to_string();
    let samples = [
        ("wait", summary.wait, duration),
        ("run time", summary.runtime, duration),
        ("turnaround", summary.turnaround, duration),
        ("bounded slowdown", summary.bounded_slowdown, human::number),
    ];
    let mut columns: Vec<_> = ["", "mean", "p50", "p90", "p95", "p99", "max"]
        .map(|name| (!name.is_empty(), vec![name.to_owned()]))
        .into();
    for (label, statistics, show) in samples {
        let figures = statistics.iter().flat_map(Statistics::named).map(|(_, value)| show(value));
        let row = statistics.map(|_| label.to_owned()).into_iter().chain(figures);
        columns.iter_mut().zip(row).for_each(|((_, cells), cell)| cells.push(cell));
    }
    format!("{}\n{}", lay_out(&[(false, labels), (false, values)]), lay_out(&columns))
}
