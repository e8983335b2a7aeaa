//! Haizea's older format: ten words on a line for each lease.

use std::io::{BufRead, BufReader, Read};

use jobtrace_model::{Bytes, Clock, Duration, Error, Milli, Result, Time, Trace, Unit, decimal, job};

use super::{
    lease::{Lease, RESOURCE_PREFIX, Start},
    nodes::whole_set,
    reader::Rows,
};
use crate::{ParseOptions, Source, io::BadRows};

const FIELDS: [&str; 10] = [
    "submit",
    "start",
    "duration",
    "real duration",
    "nodes",
    "CPUs",
    "memory",
    "disk",
    "image",
    "image size",
];
const IMAGE: usize = 8;
const LONGEST_LINE: u64 = 1 << 20;

fn is_lease(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

pub(super) fn recognizes(head: &[u8]) -> bool {
    String::from_utf8_lossy(head).lines().find(|line| is_lease(line)).is_some_and(|line| {
        let numbers = line.split_whitespace().map(|word| decimal::parse_float(word.as_bytes()).is_some());
        numbers.eq((0..FIELDS.len()).map(|at| at != IMAGE))
    })
}

pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let (mut rows, mut bad) = (Rows::new(), BadRows::new(options.skip_bad_rows));
    let (mut source, mut bytes) = (BufReader::new(source), Vec::new());
    for number in 1.. {
        bytes.clear();
        if source.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        let line = String::from_utf8_lossy(&bytes);
        if is_lease(&line)
            && let Err(error) = add(&mut rows, &line)
        {
            rows.abandon();
            bad.add(error.at_line(number))?;
        }
    }
    let mut trace = rows.finish(Clock::default());
    bad.note(&mut trace.notes);
    Ok(trace)
}

fn add(rows: &mut Rows, line: &str) -> Result<()> {
    let words: Vec<&str> = line.split_whitespace().collect();
    if words.len() != FIELDS.len() {
        return Err(Error::input(format!("the line has {} fields", words.len()))
            .hint(format!("write {}", FIELDS.join(", "))));
    }
    let number = |at: usize, unit: Unit, most: i64| {
        unit.parse(words[at].as_bytes()).filter(|raw| (0..=most).contains(raw)).ok_or_else(|| {
            Error::input(format!("{} is not a number from 0 to {}", Error::quote(words[at]), unit.show(most)))
                .in_field(format!("field {} ({})", at + 1, FIELDS[at]))
                .hint("write one")
        })
    };
    let seconds = |at| number(at, Unit::Duration, Unit::Duration.limit()).map(Duration);
    // Some of Haizea's own traces have times before their zero.
    let time = |at: usize| match Unit::Time.parse(words[at].as_bytes()) {
        Some(raw) => Ok(Time(raw)),
        None => seconds(at).map(|length| Time::ZERO + length),
    };
    let start = if words[1] == "-1" { Start::Whenever } else { Start::Exact(time(1)?) };
    let each = [number(5, Unit::Milli, Milli::whole(100).0)?, 0, number(6, Unit::Bytes, Bytes::MIB.0 << 19)?];
    let lease = Lease {
        arrival: time(0)?,
        start,
        duration: Some(seconds(2)?),
        ran: Some(seconds(3)?),
        sets: vec![whole_set(number(4, Unit::Count, 1_000_000)? as u32, each)],
        preemptible: Some(start == Start::Whenever),
        ..Lease::default()
    };
    rows.set(job::ID.name, &(rows.table.len() + 1).to_string())?;
    if number(7, Unit::Count, Unit::Count.limit())? > 0 {
        rows.set(&format!("{RESOURCE_PREFIX}Disk"), words[7])?;
    }
    rows.set(job::IMAGE.name, words[IMAGE].trim_matches(['\'', '"']))?;
    rows.set(job::IMAGE_SIZE.name, words[9])?;
    rows.add(&lease)
}
