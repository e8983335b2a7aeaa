//! Any trace to SWF.

use jobtrace_model::{
    Clock, Column, Duration, JobIndex, Milli, Notes, Resource, Result, State, States, Table, Text, Time,
    Trace, Unit, Values, decimal, job,
};

use super::{
    header::value_of,
    reader::{NAMES, extra_column},
    record::{FIELDS, Field, status},
};
use crate::{format::Sink, io::write_rows};

/// Labels that describe the jobs in the file, and so are never copied from another file.
const OURS: [&str; 9] = [
    "Version",
    "MaxJobs",
    "MaxRecords",
    "Preemption",
    "UnixStartTime",
    "TimeZoneString",
    "MaxProcs",
    "StartTime",
    "EndTime",
];

pub(super) fn write(trace: &Trace, out: Sink) -> Result<Notes> {
    let mut notes = Notes::default();
    let submit = trace.jobs.values(job::SUBMIT);
    let sorted;
    let trace = if submit.known().is_sorted() {
        trace
    } else {
        let mut rows: Vec<u32> = (0..trace.len() as u32).collect();
        rows.sort_by_key(|row| submit.get(*row as usize));
        notes.add("the jobs were put in order of submission, as SWF requires");
        sorted = trace.take(&rows);
        &sorted
    };
    let lines = Lines::new(trace, &mut notes);
    out.write_all(lines.header().as_bytes())?;
    write_rows(out, trace.len(), |bytes, rows| rows.for_each(|row| lines.write_job(bytes, row)))?;

    let mut held: Vec<&str> = NAMES.iter().map(|(_, name)| *name).collect();
    held.extend([
        "state",
        "submit",
        "start",
        "end",
        "runtime",
        "elapsed",
        "time_limit",
        "requested_cpus",
        "memory_mib",
    ]);
    held.extend(["used_memory_mib", "cpu_time", "think_time", "swf_original", lines.processors.name()]);
    let lost: Vec<&str> =
        trace.jobs.names().filter(|name| !held.contains(name) && !name.starts_with("field_")).collect();
    if !lost.is_empty() {
        notes.add(format!("SWF has no field for {}", lost.join(", ")));
    }
    Ok(notes)
}

/// The fields of a line, in millionths.
type Cells = [Option<i128>; FIELDS];

struct Lines<'a> {
    trace: &'a Trace,
    /// The time that is written as 0.
    zero: Time,
    processors: Resource,
    names: Vec<(Field, Column)>,
    jobs: Outcomes<'a>,
    parts: Outcomes<'a>,
    submit: Values<'a, Time>,
    requested: Values<'a, Milli>,
    seconds: [(Field, Values<'a, Duration>); 3],
    memory: [Values<'a, i64>; 2],
    original: Text,
    extras: Vec<Text>,
}

/// What jobs and their separate runs both have.
struct Outcomes<'a> {
    start: Values<'a, Time>,
    lengths: [Values<'a, Duration>; 2],
    held: Values<'a, i64>,
    states: States,
}

impl<'a> Outcomes<'a> {
    fn of(table: &'a Table, processors: Resource) -> Self {
        let lengths = [job::RUNTIME, job::ELAPSED].map(|key| table.values(key));
        Self {
            start: table.values(job::START),
            lengths,
            held: processors.held(table),
            states: States::of(table),
        }
    }

    fn length(&self, row: usize) -> Option<Duration> {
        self.lengths[0].get(row).or(self.lengths[1].get(row))
    }
}

fn seconds(length: Option<Duration>) -> Option<i128> {
    length.filter(|length| *length != Duration::UNLIMITED).map(|length| length.0.max(0).into())
}

fn whole(number: i64) -> i128 {
    i128::from(number) * 1_000_000
}

/// SWF counts whole processors.
fn whole_processors(thousandths: i64) -> i64 {
    (thousandths + 999) / 1000
}

impl<'a> Lines<'a> {
    fn new(trace: &'a Trace, notes: &mut Notes) -> Self {
        let table = &trace.jobs;
        let only_gpus = Resource::Cpus.held(table).is_empty() && !Resource::Gpus.held(table).is_empty();
        let processors = if only_gpus { Resource::Gpus } else { Resource::Cpus };
        if only_gpus {
            notes.add("the jobs state GPUs but no CPUs, so SWF's processors are GPUs");
        }
        let shares = processors.held(table).known().filter(|held| held % 1000 != 0).count();
        notes.count(shares, "job", "held part of a processor, which SWF rounds up");
        let submit = table.values(job::SUBMIT);
        let first = submit.known().min().unwrap_or_default();
        Self {
            trace,
            zero: if trace.clock().is_relative() { first.min(Time::ZERO) } else { first },
            processors,
            names: numbered_names(table, notes),
            jobs: Outcomes::of(table, processors),
            parts: Outcomes::of(&trace.runs.rows, processors),
            submit,
            requested: table.values(if only_gpus { job::REQUESTED_GPUS } else { job::REQUESTED_CPUS }),
            seconds: [
                (Field::Limit, job::TIME_LIMIT),
                (Field::CpuTime, job::CPU_TIME),
                (Field::ThinkTime, job::THINK_TIME),
            ]
            .map(|(field, key)| (field, table.values(key))),
            memory: [job::MEMORY, job::USED_MEMORY].map(|key| table.values(key).untyped()),
            original: table.text(job::SWF_ORIGINAL),
            extras: (0..)
                .map_while(|extra| Some(table.column(&extra_column(extra))?.to_text(&table.clock)))
                .collect(),
        }
    }

    fn header(&self) -> String {
        let (trace, clock) = (self.trace, self.trace.clock());
        let size = trace.platform.as_ref().and_then(|platform| platform.total(self.processors));
        let stated = [
            Some("2.2".to_owned()),
            Some(trace.len().to_string()),
            Some((trace.len() + trace.runs.jobs.len()).to_string()),
            Some(if trace.runs.jobs.is_empty() { "No" } else { "Double" }.to_owned()),
            clock.origin().map(|origin| Unit::Time.show(origin.0 + self.zero.0)),
            clock
                .zone()
                .and_then(|zone| zone.iana_name())
                .or((*clock == Clock::Local).then_some("UTC"))
                .map(str::to_owned),
            size.map(|size| whole_processors(size).to_string()),
        ];
        let ours = OURS.iter().zip(stated).filter_map(|(label, value)| Some(format!("{label}: {}", value?)));
        let kept =
            trace.header.iter().filter(|line| OURS.iter().all(|label| value_of(line, label).is_none()));
        ours.chain(kept.map(|line| line.replace(['\n', '\r'], " ")))
            .map(|line| format!("; {line}").trim_end().to_owned() + "\n")
            .collect()
    }

    fn write_job(&self, out: &mut Vec<u8>, row: usize) {
        let mut cells = self.cells(row);
        let mut summary = cells;
        for (field, value) in
            self.original.get(row).unwrap_or_default().split(' ').filter_map(|it| it.split_once('='))
        {
            if let Some(cell) =
                field.parse::<usize>().ok().and_then(|field| summary.get_mut(field.checked_sub(1)?))
            {
                *cell = value
                    .parse::<f64>()
                    .ok()
                    .filter(|value| *value >= 0.0)
                    .map(|value| (value * 1e6).round() as i128);
            }
        }
        self.write_line(out, &summary, row);

        let parts = self.trace.runs.of(JobIndex::of(row));
        let mut free_from = self.submit.get(row);
        for part in parts.clone() {
            let (start, length) = (self.parts.start.get(part), self.parts.length(part));
            cells[Field::Wait as usize] = seconds(start.zip(free_from).map(|(start, from)| start - from));
            cells[Field::Run as usize] = seconds(length);
            if let Some(held) = self.parts.held.get(part) {
                cells[Field::Allocated as usize] = Some(whole(whole_processors(held)));
            }
            cells[Field::Status as usize] = Some(whole(match self.jobs.states.get(row) {
                _ if part + 1 < parts.end => status::PART_CONTINUED,
                Some(State::Completed) => status::PART_COMPLETED,
                _ => status::PART_FAILED,
            }));
            self.write_line(out, &cells, row);
            cells[Field::Submit as usize] = None;
            free_from = start.zip(length).map(|(start, length)| start + length).or(free_from);
        }
    }

    fn cells(&self, row: usize) -> Cells {
        let mut cells = [None; FIELDS];
        let mut set = |field: Field, value| cells[field as usize] = value;
        for (field, numbers) in &self.names {
            if let Column::Numbers(numbers) = numbers {
                set(*field, numbers.values().get(row).map(whole));
            }
        }
        for (field, lengths) in &self.seconds {
            set(*field, seconds(lengths.get(row)));
        }
        let (submit, length) = (self.submit.get(row), self.jobs.length(row));
        set(Field::Submit, seconds(submit.map(|submit| submit - self.zero)));
        set(Field::Wait, seconds(self.jobs.start.get(row).zip(submit).map(|(start, submit)| start - submit)));
        set(Field::Run, seconds(length));

        let held = self.jobs.held.get(row).map(whole_processors);
        let requested = self.requested.get(row).map(|requested| whole_processors(requested.0));
        // With no request known, a job that never ran still needs its size written somewhere.
        let unsized_otherwise = length.is_none() && self.original.code(row).is_none();
        set(Field::Allocated, held.filter(|_| length.is_some()).map(whole));
        set(Field::Requested, requested.or(held.filter(|_| unsized_otherwise)).map(whole));
        let each = |memory: &Values<i64>, processors: Option<i64>| {
            let kilobytes =
                whole(memory.get(row)?) / 1024 / i128::from(processors.filter(|count| *count > 0)?);
            Some((kilobytes + 5000) / 10_000 * 10_000)
        };
        set(Field::RequestedMemory, each(&self.memory[0], requested.or(held)));
        set(Field::UsedMemory, each(&self.memory[1], held.or(requested)));
        set(Field::Status, self.jobs.states.get(row).and_then(status_of).map(whole));
        cells
    }

    fn write_line(&self, out: &mut Vec<u8>, cells: &Cells, row: usize) {
        for cell in cells {
            match cell.map(|cell| i64::try_from(cell).map_err(|_| (cell / 1_000_000) as i64)) {
                None => out.extend_from_slice(b"-1"),
                Some(Ok(millionths)) => decimal::write::<6>(out, millionths),
                Some(Err(large)) => decimal::write::<0>(out, large),
            }
            out.push(b' ');
        }
        for extra in &self.extras {
            let word = extra.get(row).unwrap_or("-1");
            out.extend(word.bytes().map(|byte| if byte.is_ascii_control() { b' ' } else { byte }));
            out.push(b' ');
        }
        out.pop();
        out.push(b'\n');
    }
}

fn status_of(state: State) -> Option<i64> {
    match state {
        State::Completed => Some(status::COMPLETED),
        State::Cancelled | State::Rejected => Some(status::CANCELLED),
        State::Running | State::Suspended | State::Pending | State::Skipped => None,
        _ => Some(status::FAILED),
    }
}

/// The columns of names as numbers: their own if they all are numbers, else counted from 1.
fn numbered_names(table: &Table, notes: &mut Notes) -> Vec<(Field, Column)> {
    let mut names = Vec::new();
    let mut renumbered = Vec::new();
    for (field, name) in NAMES {
        let by_row = || Column::of((1..=table.len() as i64).map(Some));
        let text = match table.column(name) {
            Some(Column::Text(text)) => text.distinct(),
            Some(numbers) => {
                names.push((field, numbers.clone()));
                continue;
            }
            None => {
                names.extend((field == Field::Job).then(|| (field, by_row())));
                continue;
            }
        };
        let own: Option<Vec<i64>> =
            text.words().map(|word| decimal::parse_canonical(word.as_bytes())).collect();
        let by_code =
            |number: &dyn Fn(u32) -> i64| Column::of((0..table.len()).map(|row| text.code(row).map(number)));
        match (own, field) {
            (Some(_), Field::Preceding) if renumbered.contains(&job::ID.name) => {}
            (Some(own), _) => names.push((field, by_code(&|code| own[code as usize]))),
            (None, Field::Preceding) => {
                notes.add("SWF holds one preceding job number, so dependencies are left out")
            }
            (None, _) => {
                names.push((
                    field,
                    if field == Field::Job { by_row() } else { by_code(&|code| i64::from(code) + 1) },
                ));
                renumbered.push(name);
            }
        }
    }
    if !renumbered.is_empty() {
        notes.add(format!(
            "SWF holds numbers only, so these were numbered in order: {}",
            renumbered.join(", ")
        ));
    }
    names
}
