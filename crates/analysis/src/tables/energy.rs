//! Power and energy over time, and the power states of nodes.

use jobtrace_model::{Census, Column, Duration, NodeState, Notes, Result, Span, Steps, Table, Time, Trace};

use super::{TableKind, TableOptions};
use crate::{
    Grid,
    energy::{self, Power},
};

pub(super) const ENERGY: TableKind = TableKind {
    name: "energy",
    about: "The machine's watts, and its energy so far: at each change, or as means",
    options: &["every"],
    reads: energy::COLUMNS,
    make: energy,
};

pub(super) const NODE_STATES: TableKind = TableKind {
    name: "node-states",
    about: "How many nodes were asleep, switching, idle and computing: at each change, or as means",
    options: &["every"],
    reads: energy::COLUMNS,
    make: node_states,
};

/// The intervals of `every` that cover `span`, each cut to it.
fn intervals(trace: &Trace, options: &TableOptions, span: Span) -> Result<Option<Vec<(Time, Span)>>> {
    let grid =
        options.every.map(|every| Grid::new(span, trace.window, every, trace.clock(), 1)).transpose()?;
    let cut = |interval: Span| {
        Some((interval.begin, interval.within(span))).filter(|it| it.1.length() > Duration::ZERO)
    };
    Ok(grid.map(|grid| grid.intervals().filter_map(cut).collect()))
}

/// The watts from each change on, with the energy used by then; a last row gives the total. With
/// `every`, the mean watts of each interval, with the energy used by its end.
pub fn energy(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let is_void = trace.is_empty() && trace.power.joules.is_empty();
    let rows =
        if is_void { Vec::new() } else { power_rows(trace, options, &Power::required(trace, notes)?)? };
    let rounded = |figure: f64| Some((figure * 1e6).round() / 1e6);
    Ok(Table::new(rows.len(), trace.clock().clone())
        .with("time", Column::of(rows.iter().map(|row| Some(row.0))))
        .with("watts", Column::floats(rows.iter().map(|row| rounded(row.1))))
        .with("joules", Column::floats(rows.iter().map(|row| rounded(row.2))))
        .with("kwh", Column::floats(rows.iter().map(|row| Some(row.2 / energy::JOULES_PER_KWH)))))
}

/// The time, watts and joules of each row.
fn power_rows(trace: &Trace, options: &TableOptions, power: &Power) -> Result<Vec<(Time, f64, f64)>> {
    let (span, mut rows) = (power.span_in(trace), Vec::new());
    if let Some(intervals) = intervals(trace, options, span)? {
        let mut sum = 0.0;
        for (time, interval) in intervals {
            let joules = power.joules(interval);
            sum += joules;
            rows.push((time, joules / interval.length().to_f64(), sum));
        }
    } else {
        let pieces = power.pieces(span).filter(|(piece, ..)| piece.begin < piece.end);
        rows.extend(pieces.map(|(piece, before, watts)| (piece.begin, watts, before)));
        rows.push((span.end, power.watts(span.end), power.joules(span)));
    }
    Ok(rows)
}

/// The nodes in each state from each change on; with `every`, the time-weighted means of each interval.
pub fn node_states(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let all = energy::census(trace, notes)?;
    let (begin, end) =
        all.first().zip(all.last()).map_or((Time::ZERO, Time::ZERO), |it| (it.0.time, it.1.time));
    let span = trace.window.or(Span { begin, end }).within(Span { begin, end });
    let names = NodeState::ALL.map(NodeState::name).into_iter().chain(["idle", "computing"]);
    let count = |census: &Census, at: usize| {
        let [asleep, on, off] = census.unavailable;
        i64::from([asleep, on, off, census.idle, census.computing][at])
    };
    let table = |times: Vec<Time>, column: &dyn Fn(usize) -> Column| {
        let table = Table::new(times.len(), trace.clock().clone())
            .with("time", Column::of(times.into_iter().map(Some)));
        names.clone().enumerate().fold(table, |table, (at, name)| table.with(name, column(at)))
    };
    let Some(intervals) = intervals(trace, options, span)? else {
        let first = all.partition_point(|it| it.time <= span.begin).saturating_sub(1);
        let inside = &all[first..all.partition_point(|it| it.time <= span.end).max(first)];
        let times = inside.iter().map(|it| it.time.max(span.begin)).collect();
        return Ok(table(times, &|at| Column::of(inside.iter().map(|it| Some(count(it, at))))));
    };
    Ok(table(intervals.iter().map(|it| it.0).collect(), &|at| {
        let steps = Steps::from_spans(
            all.windows(2).map(|it| (Span { begin: it[0].time, end: it[1].time }, count(&it[0], at))),
        );
        Column::floats(
            intervals.iter().map(|(_, span)| Some(steps.area(*span) as f64 / span.length().0 as f64)),
        )
    }))
}
