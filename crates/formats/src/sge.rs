//! The accounting file of Grid Engine and its descendants: 45 or more fields, separated by colons.

use jobtrace_model::{Bytes, Duration, Error, Milli, Result, State, Trace, Unit, decimal, job};

use crate::{
    ParseOptions, Source,
    cells::{Form, parse_clock, parse_digits},
    delimited::{Layout, Row, Syntax, first_lines},
    format::{Format, Reader},
    jobs::{Job, Jobs},
    lines::{self, count, split_once, unix_time},
};

pub(crate) const FORMAT: Format = Format {
    name: "sge",
    about: "The accounting file of Grid Engine: Sun's, Son of Grid Engine, Univa's and Altair's",
    extensions: &[],
    reader: Some(Reader { recognizes, read }),
    writer: None,
};

/// The fields up to `maxvmem`, which every release has.
const FIELDS: usize = 43;
/// The place of `category`, the only field before `maxvmem` that may hold colons.
const CATEGORY: usize = 39;

fn recognizes(head: &[u8]) -> bool {
    first_lines(head).filter(|(_, line, _)| !line.starts_with(b"#")).take(3).any(|(_, line, _)| {
        let cells: Vec<&[u8]> = line.split(|byte| *byte == b':').take(FIELDS).collect();
        cells.len() == FIELDS && [5, 8, 9, 10, 11, 34].iter().all(|at| parse_digits(cells[*at]).is_some())
    })
}

/// `5G` is binary and `5g` decimal; a bare number is bytes.
fn size(cell: &[u8]) -> Option<f64> {
    let (last, number) = cell.split_last()?;
    match b"KMGT".iter().position(|unit| unit.eq_ignore_ascii_case(last)) {
        Some(power) => {
            let base = if last.is_ascii_uppercase() { 1024_i64 } else { 1000 };
            Some(decimal::parse_float(number)? * base.pow(power as u32 + 1) as f64)
        }
        None => decimal::parse_float(cell),
    }
}

fn bytes(size: f64) -> Option<Bytes> {
    decimal::round(size).filter(|size| (1..=Unit::Bytes.limit()).contains(size)).map(Bytes)
}

/// Reads the hard requests of a category. Memory is asked for each slot.
fn add_requests(category: &[u8], slots: i64, job: &mut Job) {
    let mut words = category
        .split(|byte| *byte == b' ')
        .take_while(|word| *word != b"-soft")
        .skip_while(|word| *word != b"-l");
    let list = words.nth(1).unwrap_or_default();
    for (key, value) in list.split(|byte| *byte == b',').filter_map(|entry| split_once(entry, b'=')) {
        match key {
            b"h_rt" if value.eq_ignore_ascii_case(b"infinity") => job.time_limit = Some(Duration::UNLIMITED),
            b"h_rt" => {
                job.time_limit =
                    Unit::Duration.parse(value).map(Duration).or_else(|| parse_clock(value, false))
            }
            b"h_vmem" | b"mem_free" | b"m_mem_free" | b"h_data" | b"virtual_free" => {
                job.requested_memory =
                    job.requested_memory.max(size(value).and_then(|each| bytes(each * slots as f64)));
            }
            b"gpu" | b"gpus" | b"ngpus" => job.gpus = Unit::Milli.parse(value).map(Milli).or(job.gpus),
            _ => {}
        }
    }
}

/// From the field `failed`, whose codes are in sge_status(5), and the script's exit status.
fn state(failed: &[u8], status: &[u8], job: &Job) -> State {
    let outran =
        job.start.zip(job.end).zip(job.time_limit).is_some_and(|((start, end), limit)| end - start >= limit);
    match (failed, status) {
        (b"0", b"0") => State::Completed,
        (b"24" | b"25", _) => State::Requeued,
        _ if outran => State::Timeout,
        (b"100", b"137") => State::Cancelled,
        _ => State::Failed,
    }
}

fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let options = &options.also_wanting(&[job::ID.name, job::USER.name]);
    lines::read(source, (&Layout::unnamed(Syntax::Bare(b':')), Form::Instant), options, |jobs| {
        let kept =
            ["queue", "host", "group", "user", "name", "exit_status", "department", "parallel_environment"];
        let kept = jobs.slots(kept, options).into_iter().zip([0, 1, 2, 3, 4, 12, 32, 33]);
        let kept: Vec<_> = kept.filter_map(|(slot, at)| Some((slot?, at))).collect();
        let [id, array, account, allocation, cpu_time, used_memory] =
            jobs.slots(["job_id", "array", "account", "allocation", "cpu_time", "used_memory_mib"], options);
        let mut word = Vec::new();
        move |row: &Row, jobs: &mut Jobs| {
            if row.cell(0).starts_with(b"#") {
                return Ok(());
            }
            let is_number = |at: usize| decimal::parse_float(row.cell(at)).is_some();
            let is_task =
                |at: usize| row.cell(at) == b"NONE" || row.cell(at).contains(&b'.') && !is_number(at);
            let wait =
                (CATEGORY + 1..row.len().saturating_sub(2)).find(|at| is_task(at + 1) && is_number(*at));
            let wait = wait.ok_or_else(|| {
                Error::input(format!(
                    "expected {FIELDS} fields or more, as in accounting(5), and found {}",
                    row.len()
                ))
                .hint("check that the line is not cut short")
            })?;
            if row.cell(wait + 1) != b"NONE" {
                jobs.count(true, "record", "stood for one task of a parallel job, and went unused");
                return Ok(());
            }
            let slots = count(row.cell(34), "slots")?;
            let mut job = Job {
                submit: unix_time(row.cell(8), "submission_time")?,
                start: unix_time(row.cell(9), "start_time")?,
                end: unix_time(row.cell(10), "end_time")?,
                cpus: Some(Milli::whole(slots)),
                gpus: Some(Milli::ZERO),
                ..Job::default()
            };
            add_requests(row.span(CATEGORY..wait), slots, &mut job);
            job.state = Some(state(row.cell(11), row.cell(12), &job));
            // The record of a parallel job names only its first host.
            if slots == 1 {
                job.nodes = Some(1);
                jobs.text(allocation.filter(|_| job.start.is_some()), row.cell(1));
            }
            let (number, task) = (row.cell(5), row.cell(35));
            word.clear();
            word.extend_from_slice(number);
            if !matches!(task, b"0" | b"undefined") {
                word.extend(b"_".iter().chain(task));
                jobs.text(array, number);
            }
            jobs.text(id, &word);
            let charged =
                [row.cell(31), row.cell(6)].into_iter().find(|name| !matches!(*name, b"NONE" | b"sge"));
            jobs.text(account, charged.unwrap_or_default());
            kept.iter()
                .filter(|(_, at)| row.cell(*at) != b"NONE")
                .for_each(|(slot, at)| jobs.rows.text(*slot, row.cell(*at)));
            if cpu_time.or(used_memory).is_some() {
                jobs.number(
                    cpu_time,
                    Unit::Duration.parse(row.cell(36)).map(|used| Duration(used / slots.max(1))),
                );
                jobs.number(used_memory, decimal::parse_float(row.cell(wait + 2)).and_then(bytes));
            }
            jobs.push(&mut job);
            Ok(())
        }
    })
}
