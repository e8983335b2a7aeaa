//! SWF to a trace.

use jobtrace_model::{
    Bytes, Duration, Error, Kind, Milli, Quantity, Result, Slot, State, TableBuilder, Time, Trace, Unit,
    decimal, job,
};

use super::{
    cancelled, header, partial,
    record::{FIELDS, Field, Record, status},
};
use crate::{
    ParseOptions, Source,
    io::{BadRows, Block, Piece, parse_blocks},
};

/// The fields that are names, with their columns.
pub(super) const NAMES: [(Field, &str); 7] = [
    (Field::Job, job::ID.name),
    (Field::User, job::USER.name),
    (Field::Group, job::ACCOUNT.name),
    (Field::Executable, job::EXECUTABLE.name),
    (Field::Queue, job::QUEUE.name),
    (Field::Partition, job::PARTITION.name),
    (Field::Preceding, job::DEPENDS_ON.name),
];

/// The column of a field past the standard's; `extra` counts from 0.
pub(super) fn extra_column(extra: usize) -> String {
    format!("field_{}", FIELDS + 1 + extra)
}

pub(super) fn comment(line: &[u8]) -> Option<&[u8]> {
    line.trim_ascii_start().strip_prefix(b";")
}

pub(super) fn lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    Block { bytes: head, line: 1 }.map(|(_, line)| line).filter(|line| !line.trim_ascii().is_empty())
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// A record that is nearly right is enough, as is a label of the standard's in the header: then the
/// reader can say what is wrong.
pub(super) fn recognizes(head: &[u8]) -> bool {
    let mut records = lines(head).filter(|line| comment(line).is_none()).take(10).peekable();
    let labeled = lines(head).map_while(comment).map(String::from_utf8_lossy).any(|line| {
        ["Version", "MaxProcs", "MaxNodes", "MaxJobs"]
            .iter()
            .any(|label| header::value_of(&line, label).is_some())
    });
    let numbers = |line: &[u8]| words(line).filter(|word| decimal::parse_float(word).is_some()).count();
    labeled && records.peek().is_none_or(|line| numbers(line) > 0)
        || records.any(|line| numbers(line) >= FIELDS - 1)
}

pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let header = header::lines(source.head());
    let first = lines(source.head()).find(|line| comment(line).is_none());
    let extras = first.map_or(0, |line| words(line).count().saturating_sub(FIELDS)).clamp(1, 100);

    let Jobs { rows, parts, counts, bad, .. } = parse_blocks(source, Jobs::new(extras, options))?;
    let mut trace = Trace::new(rows.finish(header::clock(&header)));
    trace.platform = header::platform(&header);
    trace.header = header;
    bad.note(&mut trace.notes);
    if trace.is_empty() && trace.notes.iter().len() > 0 {
        return Err(
            Error::input("no row could be read as SWF").hint("run again without --skip-bad-rows to see why")
        );
    }
    let notes = &mut trace.notes;
    notes.count(counts.held_nothing, "cancelled job", "had a run time but no processors, and so never ran");
    notes.count(counts.sized_by_request, "job", "had no allocated processors, so the request gives the size");
    partial::gather(&mut trace, parts);
    cancelled::weed(&mut trace);
    Ok(trace)
}

#[derive(Clone, Default)]
struct Counts {
    held_nothing: usize,
    sized_by_request: usize,
}

/// The columns that fields go to; `None` where nobody will look.
#[derive(Clone)]
struct Slots {
    names: Vec<(Field, Slot)>,
    extras: Vec<Option<Slot>>,
    state: Slot,
    submit: Slot,
    start: Slot,
    end: Slot,
    runtime: Slot,
    limit: Slot,
    cpus: Slot,
    requested: Option<Slot>,
    memory: Option<Slot>,
    used_memory: Option<Slot>,
    cpu_time: Option<Slot>,
    think_time: Option<Slot>,
    original: Option<Slot>,
}

#[derive(Clone)]
struct Jobs {
    rows: TableBuilder,
    slots: Slots,
    /// The records of partial runs, with their rows.
    parts: Vec<(usize, Record)>,
    counts: Counts,
    bad: BadRows,
    original: Vec<u8>,
}

impl Jobs {
    fn new(extras: usize, options: &ParseOptions) -> Self {
        let mut rows = TableBuilder::default();
        let mut always = |name: &str| rows.declare(name, job::field(name).map_or(Kind::Text, |it| it.kind));
        let [_, state, submit, start, end, runtime, limit, cpus] =
            ["job_id", "state", "submit", "start", "end", "runtime", "time_limit", "cpus"].map(&mut always);
        let mut wanted = |name: &str| (options.wants(name) || name == job::ID.name).then(|| always(name));
        let slots = Slots {
            names: NAMES.iter().filter_map(|(field, name)| Some((*field, wanted(name)?))).collect(),
            requested: wanted(job::REQUESTED_CPUS.name),
            memory: wanted(job::MEMORY.name),
            used_memory: wanted(job::USED_MEMORY.name),
            cpu_time: wanted(job::CPU_TIME.name),
            think_time: wanted(job::THINK_TIME.name),
            original: wanted(job::SWF_ORIGINAL.name),
            extras: (0..extras).map(|extra| wanted(&extra_column(extra))).collect(),
            state,
            submit,
            start,
            end,
            runtime,
            limit,
            cpus,
        };
        let bad = BadRows::new(options.skip_bad_rows);
        Self { rows, slots, parts: Vec::new(), counts: Counts::default(), bad, original: Vec::new() }
    }

    #[inline]
    fn set(&mut self, slot: impl Into<Option<Slot>>, value: Option<impl Quantity>) {
        if let (Some(slot), Some(value)) = (slot.into(), value) {
            self.rows.number(slot, value);
        }
    }

    #[inline]
    fn keep(&mut self, record: &Record, field: Field) {
        if self.slots.original.is_some() {
            record.keep(field, &mut self.original);
        }
    }

    #[inline]
    fn add(&mut self, record: &Record, extras: &[u8]) {
        for (field, slot) in &self.slots.names {
            if let Some(number) = record.number(*field) {
                self.rows.numeral(*slot, number);
            }
        }
        let status = record.number(Field::Status);
        match status.map(state_of) {
            Some(Some(state)) => self.rows.state(self.slots.state, state),
            Some(None) => self.keep(record, Field::Status),
            None => {}
        }
        if matches!(status, Some(status::PART_CONTINUED..=status::PART_FAILED)) {
            self.parts.push((self.rows.len(), record.clone()));
        }
        let (allocated, requested) =
            (record.processors(Field::Allocated), record.processors(Field::Requested));
        self.set(self.slots.cpus, allocated.or(requested));
        self.set(self.slots.requested, requested);
        self.set(self.slots.limit, record.seconds(Field::Limit));
        self.set(self.slots.cpu_time, record.seconds(Field::CpuTime));
        self.set(self.slots.think_time, record.seconds(Field::ThinkTime));
        self.add_times(record, status == Some(status::CANCELLED));
        self.add_memory(record, Field::RequestedMemory, self.slots.memory, requested.or(allocated));
        self.add_memory(record, Field::UsedMemory, self.slots.used_memory, allocated.or(requested));
        if record.number(Field::Requested) == Some(0) {
            self.keep(record, Field::Requested);
        }
        if let Some(slot) = self.slots.original.filter(|_| !self.original.is_empty()) {
            self.rows.text(slot, &self.original);
            self.original.clear();
        }
        if !extras.is_empty() {
            self.add_extras(extras);
        }
        self.rows.end_row();
    }

    #[inline]
    fn add_times(&mut self, record: &Record, cancelled: bool) {
        let submit = record.seconds(Field::Submit).map(|since| Time::ZERO + since);
        let (wait, run) = (record.seconds(Field::Wait), record.seconds(Field::Run));
        let start = submit.zip(wait).map(|(submit, wait)| submit + wait);
        let held_any = record.processors(Field::Allocated).is_some();
        self.set(self.slots.submit, submit);
        match run {
            Some(run) if held_any || !cancelled => {
                self.set(self.slots.runtime, Some(run));
                self.set(self.slots.start, start);
                self.set(self.slots.end, start.map(|start| start + run));
                if !held_any {
                    self.counts.sized_by_request +=
                        usize::from(record.processors(Field::Requested).is_some());
                    self.keep(record, Field::Allocated);
                }
                if submit.is_none() && wait.is_some() {
                    self.keep(record, Field::Wait);
                }
            }
            _ => {
                self.counts.held_nothing += usize::from(run > Some(Duration::ZERO));
                let left = start.filter(|_| cancelled).map(|start| start + run.unwrap_or_default());
                self.set(self.slots.end, left);
                for field in [Field::Wait, Field::Run, Field::Allocated] {
                    if record.number(field).is_some() {
                        self.keep(record, field);
                    }
                }
            }
        }
    }

    /// SWF gives kilobytes for each processor.
    #[inline]
    fn add_memory(&mut self, record: &Record, field: Field, slot: Option<Slot>, processors: Option<Milli>) {
        if let Some(each) = record.float(field) {
            let total = processors.and_then(|processors| decimal::round(each * 1024.0 * processors.to_f64()));
            match total.filter(|total| *total <= Unit::Bytes.limit()) {
                Some(total) => self.set(slot, Some(Bytes(total))),
                None => self.keep(record, field),
            }
        }
    }

    /// The last column takes all that is left of the line.
    fn add_extras(&mut self, mut rest: &[u8]) {
        for (at, slot) in self.slots.extras.iter().enumerate() {
            let space =
                rest.iter().position(u8::is_ascii_whitespace).filter(|_| at + 1 < self.slots.extras.len());
            let (word, after) = rest.split_at(space.unwrap_or(rest.len()));
            if let Some(slot) = slot.filter(|_| word != b"-1") {
                self.rows.text(slot, word);
            }
            rest = after.trim_ascii_start();
        }
    }
}

pub(super) fn state_of(status: i64) -> Option<State> {
    match status {
        status::FAILED | status::PART_FAILED => Some(State::Failed),
        status::COMPLETED | status::PART_COMPLETED => Some(State::Completed),
        status::PART_CONTINUED => Some(State::Preempted),
        status::CANCELLED => Some(State::Cancelled),
        _ => None,
    }
}

impl Piece for Jobs {
    fn parse(&mut self, block: Block) -> Result<()> {
        let mut record = Record::default();
        for (number, line) in block {
            let line = line.trim_ascii_start();
            if !matches!(line, [] | [b';', ..]) {
                match record.parse(line) {
                    Ok(extras) => self.add(&record, extras),
                    Err(error) => self.bad.add(error.at_line(number))?,
                }
            }
        }
        Ok(())
    }

    fn drain(&mut self, piece: &mut Self) {
        let before = self.rows.len();
        self.parts.extend(piece.parts.drain(..).map(|(row, record)| (before + row, record)));
        self.rows.drain(&mut piece.rows);
        self.bad.drain(&mut piece.bad);
        let counts = std::mem::take(&mut piece.counts);
        self.counts.held_nothing += counts.held_nothing;
        self.counts.sized_by_request += counts.sized_by_request;
    }

    fn rows(&mut self) -> &mut TableBuilder {
        &mut self.rows
    }
}
