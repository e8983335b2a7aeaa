//! The accounting logs of PBS and Torque: `DATE;TYPE;ID;key=value ...`, a line for each event.

use jobtrace_model::{Bytes, Duration, Milli, Result, State, States, Trace, Unit, decimal, job};

use crate::{
    ParseOptions, Source,
    cells::{Form, parse_clock, parse_digits},
    delimited::{Layout, Syntax, first_lines},
    format::{Family, Format, Reader},
    jobs::{Job, Jobs},
    lines::{self, count, split_once, unix_time, unreadable},
    merge::concatenate,
    records, repeats,
};

pub(crate) const FORMAT: Format = Format {
    name: "pbs",
    about: "The accounting logs of PBS Professional, OpenPBS and Torque",
    extensions: &[],
    reader: Some(Reader {
        recognizes: |head| first_lines(head).take(5).any(|(_, line, _)| parts(line).is_some()),
        read,
    }),
    writer: None,
};

pub(crate) const FAMILY: Family = Family { formats: &[FORMAT.name], gather };

/// The type, the id and the message of a record.
fn parts(line: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let [_, _, b'/', _, _, b'/', _, _, _, _, b' ', rest @ ..] = line else { return None };
    let [kind, b';', rest @ ..] = split_once(rest, b';')?.1 else { return None };
    let (id, message) = split_once(rest, b';')?;
    kind.is_ascii_alphabetic().then_some((*kind, id, message))
}

/// The `key=value` words of a message. A value with spaces is in quotes.
fn entries(mut rest: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (before, after) = rest.split_at(memchr::memchr(b'=', rest)?);
        let (value, after) = match &after[1..] {
            [quote @ (b'"' | b'\''), quoted @ ..] if quoted.contains(quote) => split_once(quoted, *quote)?,
            plain => plain.split_at(memchr::memchr(b' ', plain).unwrap_or(plain.len())),
        };
        rest = after;
        Some((before.rsplit(|byte| *byte == b' ').next()?, value))
    })
}

/// `40gb`; a bare number is bytes, and a word is eight.
fn size(cell: &[u8], field: &str) -> Result<Bytes> {
    let (number, unit) = cell.split_at(cell.iter().position(u8::is_ascii_alphabetic).unwrap_or(cell.len()));
    let bytes = || {
        let unit = str::from_utf8(unit).ok()?;
        let each = match unit.strip_suffix(['w', 'W']) {
            Some(prefix) => Bytes::of_unit(prefix)?.0 * 8,
            None => Bytes::of_unit(unit)?.0,
        };
        decimal::round(decimal::parse_float(number)? * each as f64)
            .filter(|size| (0..=Unit::Bytes.limit()).contains(size))
    };
    bytes().map(Bytes).ok_or_else(|| unreadable(cell, "a size", field))
}

fn length(cell: &[u8], field: &str) -> Result<Duration> {
    let seconds = || Unit::Duration.parse(cell).filter(|length| *length >= 0).map(Duration);
    parse_clock(cell, true).or_else(seconds).ok_or_else(|| unreadable(cell, "a length of time", field))
}

/// The hosts and the number of slots in `a/0+a/1`, `a/0-3,8` or `a/0*8+b/0*8`.
fn slots(list: &[u8]) -> Option<(Vec<&[u8]>, i64)> {
    let (mut hosts, mut slots) = (Vec::new(), 0_i64);
    for entry in list.split(|byte| *byte == b'+') {
        let (host, numbers) = split_once(entry, b'/').unwrap_or((entry, b"0"));
        let range = |range| match split_once(range, b'-') {
            Some((first, last)) => Some((parse_digits(last)? - parse_digits(first)?).clamp(0, 1 << 20) + 1),
            None => Some(1),
        };
        slots += match split_once(numbers, b'*') {
            Some((_, cpus)) => parse_digits(cpus)?.min(1 << 20),
            None => numbers.split(|byte| *byte == b',').map(range).sum::<Option<i64>>()?,
        };
        if hosts.last() != Some(&host) {
            hosts.push(host);
        }
    }
    hosts.sort_unstable();
    hosts.dedup();
    Some((hosts, slots))
}

/// The nodes, CPUs and GPUs in Torque's `2:ppn=8:gpus=1+bigmem:ppn=4`.
fn node_request(spec: &[u8]) -> [i64; 3] {
    spec.split(|byte| *byte == b'+').fold([0; 3], |sum, part| {
        let mut words = part.split(|byte| b":#".contains(byte));
        let small = |digits| parse_digits(digits).filter(|number| *number < 1 << 20);
        let nodes = words.next().and_then(small).unwrap_or(1);
        let each = |key: &[u8]| words.clone().find_map(|word| small(word.strip_prefix(key)?));
        [
            sum[0] + nodes,
            sum[1] + nodes * each(b"ppn=").unwrap_or(1),
            sum[2] + nodes * each(b"gpus=").unwrap_or(0),
        ]
    })
}

/// A status above 256 is a signal, and those below 0 are the server's own.
fn state(status: &[u8], job: &Job) -> Option<State> {
    let outran =
        job.start.zip(job.end).zip(job.time_limit).is_some_and(|((start, end), limit)| end - start >= limit);
    Some(match status {
        b"" => return None,
        b"0" => State::Completed,
        b"-29" => State::Timeout,
        _ if outran => State::Timeout,
        b"-26" | b"-27" => State::OutOfMemory,
        b"265" | b"271" => State::Cancelled,
        _ => State::Failed,
    })
}

fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let options = &options.also_wanting(&[job::ID.name, job::USER.name]);
    lines::read(source, (&Layout::unnamed(Syntax::Lines), Form::Instant), options, |jobs| {
        let names = [
            "job_id",
            "array",
            "name",
            "user",
            "account",
            "queue",
            "allocation",
            "group",
            "server",
            "exit_status",
        ];
        let [id, array, name, user, account, queue, allocation, group, server, exit_status] =
            jobs.slots(names, options);
        let [cpu_time, used_memory] = jobs.slots([job::CPU_TIME.name, job::USED_MEMORY.name], options);
        move |row: &_, jobs: &mut Jobs| {
            let line = crate::delimited::Row::cell(row, 0);
            let (kind, whole_id, message) =
                parts(line).ok_or_else(|| unreadable(line, "DATE;TYPE;ID;MESSAGE", "1"))?;
            let (number, host) = split_once(whole_id, b'.').unwrap_or((whole_id, b""));
            let mut job = Job::default();
            match kind {
                b'Q' | b'S' | b'E' | b'R' if number.ends_with(b"[]") => {
                    jobs.count(
                        kind == b'E',
                        "record",
                        "summed up an array whose tasks have their own, and went unused",
                    );
                    return Ok(());
                }
                b'E' | b'R' => {}
                b'Q' | b'S' => {
                    jobs.text(id, number);
                    jobs.push(&mut Job { state: Some(State::Pending), ..job });
                    return Ok(());
                }
                _ => return Ok(()),
            }
            let (mut status, mut charged, mut each_memory, mut used_time) = (&b""[..], &b""[..], None, None);
            job.requested_gpus = Some(Milli::ZERO);
            for (key, value) in entries(message) {
                match key.strip_prefix(b"Resource_List.").map_or((false, key), |key| (true, key)) {
                    (false, b"user") => jobs.text(user, value),
                    (false, b"group") => jobs.text(group, value),
                    (false, b"jobname") => jobs.text(name, value),
                    (false, b"queue") => jobs.text(queue, value),
                    (false, b"account") => charged = value,
                    (false, b"project") if charged.is_empty() && value != b"_pbs_project_default" => {
                        charged = value
                    }
                    (false, b"ctime") => job.submit = unix_time(value, "ctime")?,
                    (false, b"etime") => job.eligible = unix_time(value, "etime")?,
                    (false, b"start") => job.start = unix_time(value, "start")?,
                    (false, b"end") => job.end = unix_time(value, "end")?,
                    (false, b"Exit_status") => status = value,
                    (false, b"exec_host") if !value.is_empty() => {
                        let (hosts, slots) =
                            slots(value).ok_or_else(|| unreadable(value, "a list of slots", "exec_host"))?;
                        (job.nodes, job.cpus) =
                            (Some(hosts.len() as i64), (slots > 0).then_some(Milli::whole(slots)));
                        allocation
                            .iter()
                            .for_each(|slot| jobs.rows.text(*slot, lines::host_list(&hosts).as_bytes()));
                    }
                    (false, b"exec_gpus") => job.gpus = slots(value).map(|(_, gpus)| Milli::whole(gpus)),
                    (false, b"resources_used.cput") if cpu_time.is_some() => {
                        used_time = length(value, "cput").ok()
                    }
                    (false, b"resources_used.mem") if used_memory.is_some() => {
                        jobs.number(used_memory, size(value, "mem").ok())
                    }
                    (true, b"ncpus" | b"procs") => {
                        job.requested_cpus =
                            job.requested_cpus.max(Some(Milli::whole(count(value, "ncpus")?)))
                    }
                    (true, b"ngpus" | b"gpus") => {
                        job.requested_gpus =
                            job.requested_gpus.max(Some(Milli::whole(count(value, "ngpus")?)))
                    }
                    (true, b"nodes") => {
                        let [nodes, cpus, gpus] = node_request(value);
                        job.nodes = job.nodes.or(Some(nodes));
                        job.requested_cpus = job.requested_cpus.max(Some(Milli::whole(cpus)));
                        job.requested_gpus = job.requested_gpus.max(Some(Milli::whole(gpus)));
                    }
                    (true, b"mem") => job.requested_memory = Some(size(value, "mem")?),
                    (true, b"pmem") => each_memory = Some(size(value, "pmem")?),
                    (true, b"walltime") => job.time_limit = Some(length(value, "walltime")?),
                    _ => {}
                }
            }
            if job.end.is_none() && kind == b'E' {
                return Err(unreadable(message, "a whole record, which has end=", "4"));
            }
            let cpus = job.cpus.or(job.requested_cpus).map_or(1, |cpus| (cpus.0 / Milli::ONE.0).max(1));
            job.requested_memory =
                job.requested_memory.or(each_memory.map(|each| Bytes(each.0.saturating_mul(cpus))));
            job.state = if kind == b'R' { Some(State::Requeued) } else { state(status, &job) };
            jobs.number(cpu_time, used_time.map(|used| Duration(used.0 / cpus)));
            let whole_array = split_once(number, b'[').unwrap_or_default().0;
            for (slot, word) in [
                (id, number),
                (array, whole_array),
                (server, host),
                (account, charged),
                (exit_status, status),
            ] {
                jobs.text(slot, word);
            }
            jobs.push(&mut job);
            Ok(())
        }
    })
}

/// Only the record of a job's end is whole. Those of its arrival and start show which jobs lack one.
fn gather(parts: Vec<(String, Trace)>, options: &ParseOptions) -> Result<Trace> {
    let trace = concatenate(parts)?;
    let states = States::of(&trace.jobs);
    let is_whole = |row: usize| states.get(row) != Some(State::Pending);
    let mut unended = (0..trace.len()).filter(|row| !is_whole(*row)).count();
    for rows in repeats::same_ids(&trace.jobs) {
        let partial = rows.iter().filter(|row| !is_whole(**row as usize)).count();
        unended -= partial - usize::from(partial == rows.len());
    }
    let mut trace = trace.filter(is_whole);
    trace.notes.count(
        unended,
        "job",
        "arrived or started with no record of an end in these logs, and went unused",
    );
    records::gather(vec![(String::new(), trace)], options)
}
