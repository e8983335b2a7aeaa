//! `usage`

use jobtrace_analysis::TableOptions;
use jobtrace_model::{Table, Trace, derived::Timings};

use crate::{assert_close, by, numbers, random, table, total, work};

/// The area under a column of `usage`. Each group's rows end at 0, so groups need no telling apart.
fn area(usage: &Table, name: &str) -> f64 {
    numbers(usage, "time")
        .windows(2)
        .zip(numbers(usage, name))
        .map(|(time, value)| (time[1] - time[0]) * value)
        .sum()
}

#[test]
fn the_area_under_usage_is_the_jobs_resource_time() {
    for trace in random::traces(1) {
        for keys in [&[][..], &["user"], &["queue", "size_class"]] {
            assert_close(area(&table(&trace, "usage", &by(keys)), "cpus"), work(&trace));
            for (every, seconds) in [("1s", 1.0), ("101s", 101.0), ("808s", 808.0)] {
                let means = table(&trace, "usage", &TableOptions { every: every.parse().ok(), ..by(keys) });
                assert_close(total(&means, "cpus") * seconds, work(&trace));
            }
        }
    }
}

#[test]
fn the_area_under_the_queue_is_the_time_spent_waiting() {
    for trace in random::traces(1).filter(|trace| trace.window.is_open()) {
        let (timings, jobs) = (Timings::of(&trace), &trace.jobs);
        let (submit, end) = (numbers(jobs, "submit"), numbers(jobs, "end"));
        let waits =
            (0..trace.len()).map(|row| timings.wait(row).map_or(end[row] - submit[row], |it| it.to_f64()));
        assert_close(area(&table(&trace, "usage", &by(&[])), "queued_jobs"), waits.sum());
    }
}

/// The CPUs in use at a time, by looking at every run.
pub fn cpus_at(trace: &Trace, time: f64) -> f64 {
    let cpus = numbers(&trace.jobs, "cpus");
    let holds = |span: jobtrace_model::Span| (span.begin.to_f64()..span.end.to_f64()).contains(&time);
    trace.runs().filter(|run| run.span().is_some_and(holds)).map(|run| cpus[run.job.row()]).sum()
}

#[test]
fn each_row_holds_what_was_running_then() {
    for trace in random::traces(1) {
        let usage = table(&trace, "usage", &by(&[]));
        let (times, cpus) = (numbers(&usage, "time"), numbers(&usage, "cpus"));
        for (times, cpus) in times.windows(2).zip(cpus) {
            assert_eq!([times[0], times[1] - 0.5].map(|time| cpus_at(&trace, time)), [cpus, cpus]);
        }
    }
}
