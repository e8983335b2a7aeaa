//! What Helios' CES would have done with the busy nodes of a schedule. As in the paper, no job is
//! replayed, so none is delayed.

use jobtrace_model::{
    Census, Clock, Column, Duration, Error, NodeGroup, Notes, Result, Span, Table, Time, Trace,
    ces::{Controller, STEP, forecast},
};

use super::{TableKind, TableOptions};
use crate::energy;

pub(super) const SERIES: TableKind = TableKind {
    name: "ces",
    about: "For each 10 minutes, the busy nodes, their forecast, and those that Helios' CES keeps awake",
    options: &["ces"],
    reads: energy::COLUMNS,
    make: ces,
};

pub(super) const SUMMARY: TableKind = TableKind {
    name: "ces-summary",
    about: "The nodes that CES puts to sleep, its wake-ups, the energy saved and its forecast's error",
    options: &["ces"],
    reads: energy::COLUMNS,
    make: ces_summary,
};

/// The forecast that is shown and scored is made so many steps before its time.
const LEAD: usize = 6;
const MOST_YEARS: i64 = 100;

struct Step {
    time: Time,
    busy: u32,
    total: u32,
    forecast: Option<f64>,
    awake: u32,
}

/// The most busy nodes and the most nodes in each step, and when the first step begins.
fn peaks(all: &[Census]) -> Result<(Time, Vec<u32>, Vec<u32>)> {
    let Some((first, last)) = all.first().zip(all.last()) else { return Ok(Default::default()) };
    let begin = Time(first.time.0.div_euclid(STEP.0) * STEP.0);
    if (last.time - begin).0 / Duration::DAY.0 > MOST_YEARS * 365 {
        return Err(Error::input(format!("the log spans over {MOST_YEARS} years")).hint("check its times"));
    }
    let step = |time: Time| ((time - begin).0 / STEP.0) as usize;
    let (mut busy, mut total) = (vec![0; step(last.time) + 1], vec![0; step(last.time) + 1]);
    for (at, census) in all.iter().enumerate() {
        let until = all.get(at + 1).map_or(census.time, |next| next.time - Duration(1));
        let nodes = census.unavailable.iter().sum::<u32>() + census.idle + census.computing;
        for step in step(census.time)..=step(until.max(census.time)) {
            (busy[step], total[step]) = (census.computing.max(busy[step]), nodes.max(total[step]));
        }
    }
    Ok((begin, busy, total))
}

/// CES begins with the window. What came before only informs its forecasts.
fn steps(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Vec<Step>> {
    let (begin, busy, total) = peaks(&energy::census(trace, notes)?)?;
    if total.iter().max() == Some(&1) {
        notes.add("the machine is one pool, of which nothing can sleep; pass --nodes N or --cpus-per-node N");
    }
    let time = |at: usize| begin + Duration(STEP.0 * at as i64);
    let window = trace.window.or(Span { begin, end: Time::NEVER });
    let mut controller = Controller::new(options.ces.unwrap_or_default());
    let step = |at: usize| Step {
        time: time(at),
        busy: busy[at],
        total: total[at],
        forecast: at.checked_sub(LEAD).map(|then| forecast(&busy[..=then], LEAD + 1)[LEAD]),
        awake: controller.step(&busy[..=at], total[at], |steps| forecast(&busy[..=at], steps)),
    };
    Ok((0..busy.len()).filter(|at| (window.begin..window.end).contains(&time(*at))).map(step).collect())
}

/// A row for each step.
pub fn ces(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let steps = steps(trace, options, notes)?;
    let count = |of: fn(&Step) -> u32| Column::of(steps.iter().map(|step| Some(i64::from(of(step)))));
    Ok(Table::new(steps.len(), trace.clock().clone())
        .with("time", Column::of(steps.iter().map(|step| Some(step.time))))
        .with("busy", count(|step| step.busy))
        .with("total", count(|step| step.total))
        .with("forecast", Column::floats(steps.iter().map(|step| step.forecast)))
        .with("awake", count(|step| step.awake)))
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// One row, with the figures that the paper reports.
pub fn ces_summary(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let steps = steps(trace, options, notes)?;
    let hours = steps.len() as f64 * STEP.to_f64() / Duration::HOUR.to_f64();
    let asleep = mean(steps.iter().map(|step| f64::from(step.total - step.awake)));
    let changes = || steps.windows(2).map(|it| f64::from(it[1].awake) - f64::from(it[0].awake));
    let (changes, wakes) = (|| changes().filter(|it| *it != 0.0), || changes().filter(|it| *it > 0.0));
    let utilization = |of: fn(&Step) -> u32| {
        mean(steps.iter().filter(|step| of(step) > 0).map(|step| f64::from(step.busy) / f64::from(of(step))))
    };
    let forecasts = || steps.iter().filter_map(|step| Some((step.forecast?, f64::from(step.busy))));
    let relative = |(expected, real): (f64, f64)| 2.0 * (expected - real).abs() / (expected + real).max(1.0);
    let saved_watts = trace.platform.as_ref().filter(|platform| platform.states_power()).map(|platform| {
        let saved = |it: &NodeGroup| f64::from(it.count) * (it.idle_watts() - it.asleep_watts());
        platform.groups.iter().map(saved).sum::<f64>() / platform.nodes() as f64
    });
    let figures = [
        ("days", Some(hours / 24.0)),
        ("mean_asleep", asleep),
        ("wakes_per_day", Some(wakes().count() as f64 * 24.0 / hours)),
        ("mean_wake_size", mean(wakes())),
        ("changes_per_day", Some(changes().count() as f64 * 24.0 / hours)),
        ("mean_change_size", mean(changes().map(f64::abs))),
        ("utilization", utilization(|step| step.total)),
        ("awake_utilization", utilization(|step| step.awake)),
        ("saved_kwh", asleep.zip(saved_watts).map(|(nodes, watts)| nodes * watts * hours / 1e3)),
        ("forecast_rmse", mean(forecasts().map(|it| (it.0 - it.1) * (it.0 - it.1))).map(f64::sqrt)),
        ("forecast_smape", mean(forecasts().map(relative))),
    ];
    let rows = usize::from(!steps.is_empty());
    let column = |figure| Column::floats(std::iter::repeat_n(figure, rows));
    let empty = Table::new(rows, Clock::default());
    Ok(figures.into_iter().fold(empty, |table, (name, figure)| table.with(name, column(figure))))
}
