//! Jobs from a table whose columns have types already, as in Parquet and data frames.

use jobtrace_model::{Clock, Column, Duration, Error, Kind, Notes, Result, Table, Time, Trace, Unit, job};
use rayon::prelude::*;

use super::{Binding, Mapping, cell::CellReader, map::kind_of};
use crate::{
    ParseOptions,
    cells::{Dates, Form, NumberStyle, Order, parse_state},
    io::BadRows,
    job_table,
    jobs::{Job, Jobs, Part},
};

/// One of our columns, the way in which it has its times, and the rows that could not be read.
struct Converted {
    column: Column,
    forms: Vec<(Form, usize)>,
    faults: Vec<(usize, Error)>,
}

/// The trace of `table`, whose columns have our names or those in `--map`. A column that it has among
/// `names` but lacks itself is one that nobody wants.
pub(crate) fn trace(table: &Table, names: &[String], options: &ParseOptions) -> Result<Trace> {
    let mut notes = job_table::check(names, options)?;
    let binding = Binding::new(names, &job_table::DIALECT, options)?;
    let present =
        binding.ours.par_iter().filter_map(|(at, mapping)| Some((at, mapping, table.column(&names[*at])?)));
    let converted: Vec<_> = present
        .map(|(at, mapping, column)| (*at, mapping, convert(column, mapping, &table.clock, options)))
        .collect();

    let mut jobs = Jobs::new(options, Dates::new(options, None));
    let (mut parts, mut others, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    for (at, mapping, converted) in converted {
        converted.forms.into_iter().for_each(|(form, row)| jobs.saw(form, row as u64 + 1));
        let place = |(row, error): (usize, Error)| {
            (row, error.in_field(format!("row {}, column `{}`", row + 1, names[at])))
        };
        faults.extend(converted.faults.into_iter().map(place));
        match (Part::named(&mapping.ours), converted.column) {
            (Some((part, _)), Column::Numbers(numbers)) => parts.push((part, numbers)),
            (_, column) => others.push((mapping.ours.as_str(), column)),
        }
    }
    let kept = binding
        .kept
        .iter()
        .filter_map(|(at, name)| Some((name.as_str(), table.column(&names[*at])?.clone())));
    others.extend(kept);
    faults.sort_by_key(|(row, _)| *row);
    faults.dedup_by_key(|(row, _)| *row);
    let (mut bad, mut is_bad) = (BadRows::new(options.skip_bad_rows), vec![false; table.len()]);
    for (row, error) in faults {
        bad.add(error)?;
        is_bad[row] = true;
    }
    bad.note(&mut notes);
    let rows: Vec<u32> = (0..table.len() as u32).filter(|row| !is_bad[*row as usize]).collect();

    let states =
        others.iter().find(|(name, _)| *name == job::STATE.name).map(|(_, it)| it.to_text(&table.clock));
    let states = states.unwrap_or_default();
    let by_code: Vec<_> = states.words().map(jobtrace_model::State::named).collect();
    let complete = |rows: &[u32]| {
        let mut piece = jobs.clone();
        for row in rows.iter().map(|row| *row as usize) {
            let mut job =
                Job { state: states.code(row).and_then(|code| by_code[code as usize]), ..Job::default() };
            parts.iter().for_each(|(part, numbers)| {
                numbers.values().get(row).into_iter().for_each(|raw| job.set(*part, raw))
            });
            piece.push(&mut job);
        }
        piece
    };
    let mut whole = jobs.clone();
    for rows in rows.chunks(1 << 18) {
        let pieces: Vec<Jobs> = rows.par_chunks(1 << 14).map(complete).collect();
        pieces.into_iter().for_each(|mut piece| whole.drain(&mut piece));
        whole.rows.expect(table.len());
    }
    finish(whole, notes, others, &rows, &table.clock)
}

fn finish(
    jobs: Jobs,
    notes: Notes,
    others: Vec<(&str, Column)>,
    rows: &[u32],
    clock: &Clock,
) -> Result<Trace> {
    let mut trace = jobs.finish(notes)?;
    for (name, column) in
        others.into_iter().filter(|(_, column)| (0..column.len()).any(|row| column.is_known(row)))
    {
        trace.jobs.set(name, if rows.len() == column.len() { column } else { column.take(rows) });
    }
    // The table's own clock may know an origin or a zone.
    if std::mem::discriminant(clock) == std::mem::discriminant(trace.clock())
        && trace.clock().zone().is_none()
    {
        trace.jobs.clock = clock.clone();
    }
    trace.jobs.sort_columns(job::position);
    job_table::gather_runs(trace)
}

fn convert(column: &Column, mapping: &Mapping, clock: &Clock, options: &ParseOptions) -> Converted {
    let plain = |column| Converted { column, forms: Vec::new(), faults: Vec::new() };
    let unit = match (kind_of(&mapping.ours), column) {
        (Some(Kind::Numbers(Unit::Id)), Column::Numbers(ids)) if ids.unit() != Unit::Time => {
            return plain(Column::numbers(Unit::Id, (0..column.len()).map(|row| ids.values().get(row))));
        }
        (Some(Kind::Numbers(unit)), _) if unit != Unit::Id => unit,
        _ if mapping.ours == job::STATE.name => {
            let ours = |word: &str| {
                parse_state(word.as_bytes()).map_or(word.to_ascii_lowercase(), |it| it.name().to_owned())
            };
            return plain(Column::Text(column.to_text(clock).map(ours)));
        }
        _ => return plain(Column::Text(column.to_text(clock))),
    };
    let style = options.decimal_mark.map_or(NumberStyle::default(), NumberStyle::Known);
    let reader = CellReader::new(mapping, unit, &job_table::DIALECT, style);
    let own_form = match clock {
        Clock::Relative { .. } => Form::Count,
        Clock::Utc { .. } => Form::Instant,
        Clock::Local => Form::Wall,
    };
    let words = if let Column::Text(text) = column { text.words().collect::<Vec<_>>() } else { Vec::new() };
    let order = words.iter().filter(|_| unit == Unit::Time).find_map(|word| Order::among(word.as_bytes()));
    let (mut dates, mut forms, mut faults) = (Dates::new(options, order), Vec::new(), Vec::new());
    let mut read = |word: &str| match unit {
        Unit::Time => match dates.parse_usual(word.as_bytes()) {
            None => Ok(reader.time(word.trim().as_bytes(), &mut dates)?.map(|(time, form)| (time.0, form))),
            Some((Time(raw), form)) => Ok(Some((raw, form))),
        },
        _ => Ok(reader.number(word.trim().as_bytes())?.map(|raw| (raw, Form::Count))),
    };
    let sound = |raw: &i64| *raw >= 0 || reader.may_be_negative;
    let mut cell = |row: usize| -> Result<Option<(i64, Form)>> {
        let quick = match column {
            _ if !column.is_known(row) => return Ok(None),
            Column::Text(text) => return read(text.get(row).unwrap_or_default()),
            Column::Numbers(numbers) if numbers.unit() == unit => {
                return Ok(numbers.values().get(row).map(|raw| (raw, own_form)));
            }
            Column::Numbers(numbers) if numbers.unit() == Unit::Duration && unit == Unit::Time => {
                numbers.values().get(row)
            }
            Column::Numbers(numbers) if matches!(numbers.unit(), Unit::Count | Unit::Flag) => {
                numbers.values().get(row).and_then(|whole| reader.scale.whole(whole))
            }
            Column::Floats(floats) if floats[row] == f64::INFINITY && reader.may_be_unlimited => {
                Some(Duration::UNLIMITED.0)
            }
            Column::Floats(floats) => reader.scale.float(floats[row]),
            Column::Numbers(_) => None,
        };
        // Its text gives the same rules and messages as in any other file.
        quick.filter(sound).map_or_else(|| read(&column.show(row, clock)), |raw| Ok(Some((raw, Form::Count))))
    };
    let cells = (0..column.len()).map(|row| match cell(row) {
        Ok(Some((raw, form))) => {
            if unit == Unit::Time && forms.iter().all(|(seen, _)| *seen != form) {
                forms.push((form, row));
            }
            Some(raw)
        }
        Ok(None) => None,
        Err(error) => {
            faults.extend((options.skip_bad_rows || faults.is_empty()).then_some((row, error)));
            None
        }
    });
    Converted { column: Column::numbers(unit, cells), forms, faults }
}
