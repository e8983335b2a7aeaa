//! Batsim's files of power states, machine states and energy. Each is read as a trace with no jobs.

use std::sync::Arc;

use jobtrace_model::{
    Census, Error, Intervals, NodeState, Notes, Platform, PowerLog, Result, Span, StateSpan, Time, Trace,
    decimal,
};
use rustc_hash::FxHashSet;

use crate::{ParseOptions, Sheet, Source, io::BadRows};

const CHANGES: [&str; 3] = ["time", "machine_id", "new_pstate"];
const COUNTS: [&str; 6] =
    ["time", "nb_sleeping", "nb_switching_on", "nb_switching_off", "nb_idle", "nb_computing"];
const ENERGY: [&str; 3] = ["time", "energy", "event_type"];

/// The P-states by which Batsim marks a machine that is on its way up and down.
const SWITCHING_ON: i64 = -1;
const SWITCHING_OFF: i64 = -2;

pub(super) fn recognizes(head: &[u8]) -> bool {
    [&CHANGES[..], &COUNTS, &ENERGY].iter().any(|names| Sheet::has_columns(head, names))
}

pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let names = [&CHANGES[..], &COUNTS].into_iter().find(|names| Sheet::has_columns(source.head(), names));
    let mut sheet = Sheet::read(source, names.unwrap_or(&ENERGY), options)?;
    let mut trace = Trace::default();
    drop_bad_rows(&mut sheet, names.unwrap_or(&ENERGY[..2]), options, &mut trace.notes)?;
    let seconds = numbers(&sheet, "time");
    let mut rows: Vec<_> =
        seconds.iter().map(|seconds| Time((seconds * 1e6).round() as i64)).zip(0..).collect();
    rows.sort_by_key(|(time, _)| *time);
    let mut log = PowerLog::default();
    match names {
        Some(names) if names == CHANGES => log.spans = spans(&sheet, &rows, options, &mut trace.notes),
        Some(_) => log.census = census(&sheet, &last_of_each_time(&rows))?,
        None => {
            let joules = numbers(&sheet, "energy");
            log.joules =
                last_of_each_time(&rows).into_iter().map(|(time, row)| (time, joules[row])).collect();
        }
    }
    trace.power = Arc::new(log);
    Ok(trace)
}

fn last_of_each_time(rows: &[(Time, usize)]) -> Vec<(Time, usize)> {
    rows.chunk_by(|left, right| left.0 == right.0).map(|same| same[same.len() - 1]).collect()
}

fn machines(cell: &str) -> Option<Intervals> {
    Intervals::parse(cell).filter(|set| set.ranges().iter().all(|it| u64::from(it.1) < Platform::MOST_NODES))
}

/// Leaves the rows whose cells in these columns are all sound, or refuses the first that is not.
fn drop_bad_rows(sheet: &mut Sheet, names: &[&str], options: &ParseOptions, notes: &mut Notes) -> Result<()> {
    let (mut bad, mut kept) = (BadRows::new(options.skip_bad_rows), Vec::new());
    let (sets, columns) = (sheet.text("machine_id"), names.iter().map(|name| (*name, sheet.column(name))));
    let columns: Vec<_> = columns.collect();
    for row in 0..sheet.lines.len() {
        let fault = columns.iter().find_map(|&(name, column)| {
            let number = column.and_then(|column| column.to_f64(row)).unwrap_or(f64::NAN);
            let (is_sound, expected) = match name {
                "machine_id" => {
                    (sets.get(row).and_then(machines).is_some(), "a set of machines, such as 0-3 8")
                }
                "time" => (number.abs() < 1e12, "a number of seconds"),
                "energy" => ((0.0..1e24).contains(&number), "a number of joules"),
                "new_pstate" => (number.fract() == 0.0, "a whole number"),
                _ => (number.fract() == 0.0 && (0.0..1e8).contains(&number), "a number of machines"),
            };
            (!is_sound).then(|| {
                let cell = column.map(|column| column.show(row, &sheet.table.clock)).unwrap_or_default();
                Error::input(format!("{} is not {expected}", Error::quote(&cell))).in_column(name)
            })
        });
        match fault {
            Some(fault) => bad.add(fault.at_line(sheet.lines[row]))?,
            None => kept.push(row as u32),
        }
    }
    bad.note(notes);
    sheet.table = sheet.table.take(&kept);
    sheet.lines = kept.iter().map(|row| sheet.lines[*row as usize]).collect();
    Ok(())
}

fn numbers(sheet: &Sheet, name: &str) -> Vec<f64> {
    let column = sheet.column(name);
    (0..sheet.lines.len()).map(|row| column.and_then(|it| it.to_f64(row)).unwrap_or_default()).collect()
}

fn census(sheet: &Sheet, rows: &[(Time, usize)]) -> Result<Vec<Census>> {
    let columns: Vec<_> = COUNTS[1..].iter().map(|name| numbers(sheet, name)).collect();
    let machines = |row: usize| columns.iter().map(|counts| counts[row]).sum::<f64>();
    if let Some(row) = (0..sheet.lines.len()).find(|row| machines(*row) != machines(0)) {
        return Err(Error::input(format!(
            "it counts {} machines, and the first row {}",
            machines(row),
            machines(0)
        ))
        .at_line(sheet.lines[row])
        .hint("every row must count each machine once"));
    }
    let count = |(time, row): &(Time, usize)| {
        let [asleep, on, off, idle, computing] = std::array::from_fn(|at| columns[at][*row] as u32);
        Census { time: *time, unavailable: [asleep, on, off], idle, computing }
    };
    Ok(rows.iter().map(count).collect())
}

fn spans(sheet: &Sheet, rows: &[(Time, usize)], options: &ParseOptions, notes: &mut Notes) -> Vec<StateSpan> {
    let (pstates, sets) = (numbers(sheet, "new_pstate"), sheet.text("machine_id"));
    let mut sleeping: FxHashSet<i64> = options.sleep_states.iter().copied().collect();
    // For each machine, its P-state and since when; and the spans that it has left.
    let (mut now, mut left) = (Vec::<Option<(i64, Time)>>::new(), Vec::new());
    for (time, row) in rows {
        let set = sets.get(*row).and_then(machines).unwrap_or_default();
        let pstate = decimal::round(pstates[*row]).unwrap_or_default();
        for machine in set.ranges().iter().flat_map(|(low, high)| *low..=*high) {
            now.resize(now.len().max(machine as usize + 1), None);
            if let Some((before, since)) = now[machine as usize].replace((pstate, *time)) {
                if before == SWITCHING_OFF && pstate >= 0 && options.sleep_states.is_empty() {
                    sleeping.insert(pstate);
                }
                left.push((since, *time, before, machine));
            }
        }
    }
    left.extend((0..).zip(now).filter_map(|(machine, now)| Some((now?.1, Time::NEVER, now?.0, machine))));
    if sleeping.is_empty() {
        notes.add(
            "no machine is seen to switch off, so no P-state counts as sleep; name any with --sleep-states",
        );
    }
    let state = |pstate| match pstate {
        SWITCHING_ON => Some(NodeState::SwitchingOn),
        SWITCHING_OFF => Some(NodeState::SwitchingOff),
        _ => sleeping.contains(&pstate).then_some(NodeState::Asleep),
    };
    let stays =
        left.into_iter().filter_map(|(begin, end, it, node)| Some((node, state(it)?, Span { begin, end })));
    StateSpan::gather(stays)
}
