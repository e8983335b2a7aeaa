//! What must hold of the tables of any trace, checked on seeded random ones against plain counting.

mod free;
mod random;
mod use_over_time;

use jobtrace_analysis::{Summary, SummaryOptions, TABLES, TableKind, TableOptions};
use jobtrace_model::{Notes, Resource, Table, Trace};
use rand::{SeedableRng, seq::SliceRandom};
use rand_pcg::Pcg64;

fn table(trace: &Trace, kind: &str, options: &TableOptions) -> Table {
    TableKind::named(kind).unwrap().make(trace, options, &mut Notes::default()).unwrap()
}

fn by(names: &[&str]) -> TableOptions {
    TableOptions { by: names.iter().map(|name| name.to_string()).collect(), ..TableOptions::default() }
}

/// A column's numbers, with 0 for the unknown ones.
fn numbers(table: &Table, name: &str) -> Vec<f64> {
    (0..table.len()).map(|row| table.column(name).unwrap().to_f64(row).unwrap_or(0.0)).collect()
}

fn total(table: &Table, name: &str) -> f64 {
    numbers(table, name).iter().sum()
}

#[track_caller]
fn assert_close(left: f64, right: f64) {
    assert!((left - right).abs() <= 1e-9 * right.abs().max(1.0), "{left} is not {right}");
}

/// The CPU-seconds used in the trace's window.
fn work(trace: &Trace) -> f64 {
    let used = trace.used(Resource::Cpus, trace.whole_period().unwrap().span).unwrap();
    Resource::Cpus.hours(used) * 3600.0
}

#[test]
fn groups_and_distributions_add_up_to_the_total() {
    for trace in random::traces(3600) {
        let jobs = trace.submitted().len() as f64;
        for keys in [&["user"][..], &["month"], &["queue", "week", "size_class"], &["state", "hour"]] {
            let groups = table(&trace, "groups", &by(keys));
            assert_eq!(total(&groups, "jobs"), jobs);
            assert_close(total(&groups, "cpu_hours") * 3600.0, work(&trace));
            assert_close(total(&groups, "cpu_share"), 1.0);
        }
        let sizes = table(&trace, "distribution", &TableOptions { of: Some("cpus".into()), ..by(&[]) });
        assert_eq!(total(&sizes, "count"), jobs);
        assert_close(total(&sizes, "cpu_hours") * 3600.0, work(&trace));
        assert_eq!(numbers(&sizes, "cumulative_share").last(), Some(&1.0));
        assert_eq!(total(&table(&trace, "throughput", &by(&["user"])), "submitted"), jobs);
    }
}

#[test]
fn the_hours_of_each_month_are_the_use_in_it() {
    for trace in random::traces(3600) {
        let groups = table(&trace, "groups", &by(&["month"]));
        let months = table(&trace, "cycle", &by(&["month"]));
        let usage = table(&trace, "usage", &TableOptions { every: "month".parse().ok(), ..by(&[]) });
        let span = trace.whole_period().unwrap().span;
        let edges = [&numbers(&usage, "time")[1..], &[span.end.to_f64()]].concat();
        let mut begin = span.begin.to_f64();
        for ((hours, mean), end) in
            numbers(&groups, "cpu_hours").iter().zip(numbers(&months, "cpus")).zip(edges)
        {
            assert_close(hours * 3600.0, mean * (end - std::mem::replace(&mut begin, end)));
        }
    }
}

#[test]
fn row_order_and_thread_count_change_nothing() {
    let trace = random::trace(7, 13_000, 1);
    let mut rows: Vec<u32> = (0..trace.len() as u32).collect();
    rows.shuffle(&mut Pcg64::seed_from_u64(1));
    let results = [(1, trace.clone()), (3, trace.take(&rows))].map(|(threads, trace)| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let make = |kind: &TableKind| {
                let mut table = kind.make(&trace, &by(&[]), &mut Notes::default()).ok()?;
                // These list each user's queues in the order of the rows.
                table.retain(|name, _| !name.starts_with("vc_list"));
                Some(table)
            };
            let summary = Summary::of(&trace, &SummaryOptions::default()).with_oddities(&trace);
            (TABLES.iter().map(make).collect::<Vec<_>>(), summary)
        })
    });
    for ((kind, left), right) in TABLES.iter().zip(&results[0].0).zip(&results[1].0) {
        assert!(left == right, "{} differs", kind.name);
    }
    assert!(results[0].0.iter().flatten().count() >= 18);
    assert_eq!(results[0].1, results[1].1);
}

#[test]
fn time_above_capacity_is_found_however_short() {
    for seed in 0..20 {
        let mut trace = random::trace(seed, 300, 1);
        let peak = numbers(&table(&trace, "usage", &by(&[])), "cpus").into_iter().fold(0.0, f64::max);
        for (capacity, expected) in [(peak, false), (peak - 1.0, true)] {
            trace.platform = Some(random::pool(capacity as i64));
            let oddities = Summary::of(&trace, &SummaryOptions::default()).with_oddities(&trace).oddities;
            assert_eq!(oddities.unwrap().iter().any(|it| it.kind == "above_capacity"), expected);
        }
    }
}
