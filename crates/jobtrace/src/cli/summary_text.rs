//! A summary for people.

use jobtrace_analysis::{Load, Statistics, Summary};
use jobtrace_model::{Duration, Resource, human};

use super::aligned::{lay_out, printable};

pub(super) fn render(summary: &Summary) -> String {
    let facts = facts(summary)
        .into_iter()
        .chain(summary.load.iter().flat_map(|load| loads(summary, load)))
        .chain(leases_and_energy(summary));
    let (labels, values) =
        facts.filter_map(|(label, value)| Some((label.to_owned(), printable(&value?)))).unzip();
    let odd = summary.oddities.iter().flatten().map(|oddity| format!("  - {}\n", oddity.text));
    let odd = Some(odd.collect::<String>()).filter(|odd| !odd.is_empty());
    let parts = [
        Some(lay_out(&[(false, labels), (false, values)])),
        statistics(summary),
        odd.map(|odd| format!("Odd in this log:\n{odd}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// The parts that there are, with commas between them.
fn list(parts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

fn facts(summary: &Summary) -> Vec<(&'static str, Option<String>)> {
    let count = |count: usize| human::count(count as u64);
    let some = |number: usize, what: &str| (number > 0).then(|| format!("{} {what}", count(number)));
    let hours = |cpus: Option<f64>, gpus: Option<f64>| {
        let show = |hours: Option<f64>, of| Some(format!("{} {of}-hours", human::number(hours?)));
        list([show(cpus, "CPU"), show(gpus, "GPU")])
    };
    let (policy, estimate) = summary.policy();
    let error = summary.estimate_error().map(|error| format!(", off by {error} on average"));
    let outcomes = [
        some(summary.started, "started"),
        some(summary.rejected, "rejected"),
        some(summary.skipped, "skipped"),
    ];
    let outcomes = list(outcomes).filter(|_| summary.started < summary.jobs).map(|it| format!(": {it}"));
    let index = |index: Option<f64>, of: &str| Some(format!("{:.2} in {of}", index?));
    let fairness = [
        index(summary.fairness.usage, "use"),
        index(summary.fairness.wait, "wait"),
        index(summary.fairness.bounded_slowdown, "slowdown"),
    ];
    let fairness =
        list(fairness).filter(|_| summary.users > Some(1)).map(|it| format!("; fairness (1 is even) {it}"));
    vec![
        ("policy", estimate.map(|it| format!("{policy} (estimate: {it}{})", error.unwrap_or_default()))),
        ("jobs", Some(count(summary.jobs) + &outcomes.unwrap_or_default())),
        ("users", summary.users.map(|users| count(users) + &fairness.unwrap_or_default())),
        ("work", hours(summary.cpu_hours, summary.gpu_hours)),
        ("preemptions", (summary.preemptions > 0).then(|| count(summary.preemptions))),
        ("restarts", (summary.restarts > 0).then(|| count(summary.restarts))),
        ("lost work", hours(summary.lost_cpu_hours, summary.lost_gpu_hours)),
        ("makespan", summary.makespan.map(|makespan| makespan.to_string())),
    ]
}

fn leases_and_energy(summary: &Summary) -> [(&'static str, Option<String>); 4] {
    const MOST_IMAGES: usize = 5;
    let counted = |count: usize, what: &str| Some(format!("{} {what}", human::count(count as u64)));
    let kinds = summary.leases.iter().flat_map(|it| &it.kinds);
    let images = summary.leases.as_ref().map_or(&[][..], |leases| &leases.images);
    let others =
        images.len().checked_sub(MOST_IMAGES).filter(|it| *it > 0).map(|it| format!("and {it} more"));
    let images =
        images.iter().take(MOST_IMAGES).map(|(name, count)| counted(*count, &format!("with {name}")));
    let energy = summary.energy.and_then(|energy| {
        list([
            Some(match energy.kwh() {
                ..0.1 => format!("{} J", human::number(energy.joules)),
                kwh => format!("{} kWh", human::number(kwh)),
            }),
            energy.mean_watts().map(|watts| format!("{} W on average", human::number(watts))),
            Some(format!("{} W at the peak", human::number(energy.peak_watts))),
            Some(format!("energy-delay product {:.3e} J s", energy.delay_product())),
        ])
    });
    let sleep = summary.sleep.and_then(|sleep| {
        list([
            Some(format!("{} nodes on average", human::number(sleep.mean_nodes))),
            Some(format!("{} wake-ups", human::count(sleep.wake_ups))),
            sleep.saved_kwh.map(|saved| format!("{} kWh saved", human::number(saved))),
            sleep.added_wait.map(|wait| format!("{wait} added to the mean wait")),
        ])
    });
    [
        ("leases", list(kinds.map(|(kind, count)| counted(*count, &kind.name().replace('_', " "))))),
        ("disk images", list(images.chain([others]))),
        ("energy", energy),
        ("asleep", sleep),
    ]
}

fn loads(summary: &Summary, load: &Load) -> Vec<(&'static str, Option<String>)> {
    let shares = |shares: &[(Resource, f64)]| {
        let noun = |resource| if resource == Resource::Memory { "memory" } else { Resource::noun(resource) };
        list(
            shares
                .iter()
                .map(|(resource, share)| Some(format!("{} of {}", human::percent(*share), noun(*resource)))),
        )
    };
    let percents =
        |shares: &[(Resource, f64)]| list(shares.iter().map(|(_, share)| Some(human::percent(*share))));
    let period = |load: &Load| {
        let [begin, end] = [load.span.begin, load.span.end].map(|time| summary.clock.describe(time));
        format!("{begin} to {end}")
    };
    let beside = |main: Option<String>, other: Option<String>, what: &str| {
        Some(main? + &other.map(|other| format!(" ({other} {what})")).unwrap_or_default())
    };
    let whole = summary.whole_load.as_ref().map(|whole| {
        let used = shares(&whole.utilization).map(|it| format!("utilization {it}"));
        let offered = percents(&whole.offered).map(|it| format!("offered load {it}"));
        list([Some(period(whole) + " with its nearly empty edges"), used, offered]).unwrap_or_default()
    });
    vec![
        ("period", Some(period(load))),
        (
            "utilization",
            beside(shares(&load.utilization), percents(&load.without_ramp), "without the first 5%"),
        ),
        ("offered load", shares(&load.offered)),
        (
            "requested",
            beside(
                shares(&load.requested).map(|it| it + " by time limits"),
                percents(&load.actual),
                "by run times",
            ),
        ),
        ("whole span", whole),
    ]
}

fn statistics(summary: &Summary) -> Option<String> {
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
    (columns[0].1.len() > 1).then(|| lay_out(&columns))
}
