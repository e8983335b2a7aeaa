//! Traces and tables as plain tuples, which Python pickles. Unlike any file format, they lose nothing.

use std::sync::Arc;

use jobtrace::{
    Error, Result, Table, Trace,
    formats::platform::{from_toml, to_toml},
    model::{
        Census, Clock, Column, Duration, Intervals, JobIndex, NodeState, Notes, Origin, PowerLog, Runs, Span,
        StateSpan, Text, Time, Unit, Window,
    },
};

const UNITS: [Unit; 7] =
    [Unit::Count, Unit::Id, Unit::Flag, Unit::Time, Unit::Duration, Unit::Milli, Unit::Bytes];
/// The kinds of column that follow the units.
const FLOATS: usize = UNITS.len();
const TEXT: usize = UNITS.len() + 1;

/// Whether times are seconds, the origin if they have dates, and the zone. Dates with no origin are local.
type ClockState = (bool, Option<i64>, Option<String>);
/// The name, the kind, the cells and the words.
type ColumnState = (String, usize, Vec<u8>, Vec<String>);
pub type TableState = (usize, ClockState, Vec<ColumnState>);
type PowerState =
    (Vec<(String, usize, i64, i64)>, Vec<(i64, [u32; 3], u32, u32)>, Vec<(i64, f64)>, Option<i64>);
pub type TraceState = (
    TableState,
    (Vec<u32>, TableState),
    Option<String>,
    [Option<i64>; 2],
    Vec<String>,
    Option<(String, String, Option<i64>)>,
    PowerState,
    Vec<String>,
);

fn damaged() -> Error {
    Error::input("the pickle is damaged, or is from another release of jobtrace")
        .hint("to keep a trace, write it as Parquet")
}

fn dump_column(name: &str, column: &Column) -> ColumnState {
    let rows = 0..column.len();
    let (kind, cells, words) = match column {
        Column::Numbers(numbers) => {
            let kind = UNITS.iter().position(|unit| *unit == numbers.unit()).unwrap_or_default();
            let cells = rows.map(|row| numbers.values().get(row).unwrap_or(i64::MIN).to_le_bytes());
            (kind, cells.collect::<Vec<_>>().into_flattened(), Vec::new())
        }
        Column::Floats(floats) => {
            (FLOATS, floats.iter().flat_map(|it| it.to_le_bytes()).collect(), Vec::new())
        }
        Column::Text(text) => {
            // Words that no row uses any more may be ones that a filter was meant to remove.
            let text = text.distinct();
            let cells = rows.flat_map(|row| text.code(row).unwrap_or(u32::MAX).to_le_bytes());
            (TEXT, cells.collect(), text.words().map(str::to_owned).collect())
        }
    };
    (name.to_owned(), kind, cells, words)
}

fn load_column(kind: usize, cells: &[u8], words: &[String]) -> Option<Column> {
    let wide = cells.as_chunks().0.iter().copied();
    Some(match kind {
        FLOATS => Column::floats(wide.map(|cell| Some(f64::from_le_bytes(cell)))),
        TEXT => {
            let codes = cells.as_chunks().0.iter().map(|cell| u32::from_le_bytes(*cell));
            Column::Text(Text::from_codes(
                words,
                codes.map(|it| Some(it).filter(|it| (*it as usize) < words.len())),
            ))
        }
        _ => Column::numbers(*UNITS.get(kind)?, wide.map(|cell| Some(i64::from_le_bytes(cell)))),
    })
}

pub fn dump_table(table: &Table) -> TableState {
    let clock = &table.clock;
    let origin = clock.origin().filter(|_| *clock != Clock::Local).map(|origin| origin.0);
    let zone = clock.zone().and_then(|zone| zone.iana_name()).map(str::to_owned);
    let columns = table.columns().map(|(name, column)| dump_column(name, column));
    (table.len(), (clock.is_relative(), origin, zone), columns.collect())
}

pub fn load_table((rows, (is_relative, origin, zone), columns): TableState) -> Result<Table> {
    let zone = zone.as_deref().map(Clock::zone_named).transpose()?;
    let clock = match origin {
        _ if is_relative => Clock::Relative { origin: origin.map(Time), zone },
        Some(_) => Clock::Utc { zone },
        None => Clock::Local,
    };
    columns.into_iter().try_fold(Table::new(rows, clock), |table, (name, kind, cells, words)| {
        let column = load_column(kind, &cells, &words).filter(|column| column.len() == rows);
        Ok(table.with(&name, column.ok_or_else(damaged)?))
    })
}

fn dump_power(PowerLog { spans, census, joules, added_wait }: &PowerLog) -> PowerState {
    (
        spans
            .iter()
            .map(|it| (it.nodes.to_string(), it.state as usize, it.span.begin.0, it.span.end.0))
            .collect(),
        census.iter().map(|it| (it.time.0, it.unavailable, it.idle, it.computing)).collect(),
        joules.iter().map(|(time, joules)| (time.0, *joules)).collect(),
        added_wait.map(|wait| wait.0),
    )
}

fn load_power((spans, census, joules, added_wait): PowerState) -> Option<PowerLog> {
    let span = |(nodes, state, begin, end): (String, usize, _, _)| {
        let span = Span { begin: Time(begin), end: Time(end) };
        Some(StateSpan { nodes: Intervals::parse(&nodes)?, state: *NodeState::ALL.get(state)?, span })
    };
    let count =
        |(time, unavailable, idle, computing)| Census { time: Time(time), unavailable, idle, computing };
    Some(PowerLog {
        spans: spans.into_iter().map(span).collect::<Option<_>>()?,
        census: census.into_iter().map(count).collect(),
        joules: joules.into_iter().map(|(time, joules)| (Time(time), joules)).collect(),
        added_wait: added_wait.map(Duration),
    })
}

pub fn dump_trace(trace: &Trace) -> TraceState {
    let origin = match trace.origin.clone() {
        Origin::Recorded => None,
        Origin::Replayed { policy, estimate, estimate_error } => {
            Some((policy, estimate, estimate_error.map(|error| error.0)))
        }
    };
    (
        dump_table(&trace.jobs),
        (trace.runs.jobs.iter().map(|job| job.0).collect(), dump_table(&trace.runs.rows)),
        trace.platform.as_ref().map(|platform| to_toml(platform, &Clock::default())),
        [trace.window.since, trace.window.until].map(|time| time.map(|time| time.0)),
        trace.header.clone(),
        origin,
        dump_power(&trace.power),
        crate::values::sentences(&trace.notes),
    )
}

pub fn load_trace(state: TraceState) -> Result<Trace> {
    let (jobs, (owners, rows), platform, [since, until], header, origin, power, sentences) = state;
    let mut notes = Notes::default();
    sentences.into_iter().for_each(|note| notes.add(note));
    Ok(Trace {
        jobs: load_table(jobs)?,
        runs: Runs { jobs: owners.into_iter().map(JobIndex).collect(), rows: load_table(rows)? },
        platform: platform.as_deref().map(from_toml).transpose()?.map(|machine| machine.platform),
        window: Window { since: since.map(Time), until: until.map(Time) },
        header,
        origin: origin.map_or(Origin::Recorded, |(policy, estimate, error)| Origin::Replayed {
            policy,
            estimate,
            estimate_error: error.map(Duration),
        }),
        power: Arc::new(load_power(power).ok_or_else(damaged)?),
        notes,
    })
}
