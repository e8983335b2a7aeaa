//! `sacct --json`, whose types change from release to release.

use jobtrace_model::{Result, Trace};
use memchr::memmem;
use serde::Deserialize;

use super::rules;
use crate::{
    ParseOptions, Source,
    cells::parse_digits,
    delimited::Cells,
    json::{Cell, Elements, Frame, Objects, first_value},
};

const JOBS: Frame = Frame::Under("\"jobs\"");
const NAMES: &str = "JobID JobIDRaw JobName User Group Account Cluster Partition QOS State pending_reason Submit \
    Eligible Start End ElapsedRaw TimelimitRaw Priority NodeList NNodes ReqCPUS ReqTRES AllocTRES Constraints \
    Reservation WorkDir ExitCode Flags";

pub(super) fn recognizes(head: &[u8]) -> bool {
    let has = |key: &str| memmem::find(head, key.as_bytes()).is_some();
    head.trim_ascii_start().starts_with(b"{")
        && JOBS.opening(head).is_some()
        && (has("\"submission\"")
            || has("\"allocation_nodes\"")
            || has("\"job_id\"") && has("\"state\"")
            || has("\"Slurm\"")
            || has("\"slurm\""))
}

pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let names: Vec<&str> = NAMES.split_whitespace().collect();
    let read = |source, layout: &_| rules::read(source, layout, options);
    Ok(Elements::read(source, (JOBS, Records), &names, options, read)?.0)
}

macro_rules! objects {
    ($($name:ident { $($(#[$attribute:meta])* $key:ident $(: $value:ty)?,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, bound = "'de: 'a")]
        struct $name<'a> { $($(#[$attribute])* $key: objects!(@type $($value)?),)* }
    )*};
    (@type) => { Cell<'a> };
    (@type $value:ty) => { $value };
}

objects! {
    Record {
        job_id, name, user, group, account, cluster, partition, qos, priority, nodes, allocation_nodes, constraints,
        working_directory, flags,
        association: Association<'a>, state: State<'a>, time: Times<'a>, array: Array<'a>, het: Het<'a>,
        required: Required<'a>, tres: Lists<'a>, reservation: Named<'a>, exit_code: Exit<'a>,
    }
    Association { user, account, }
    State { current, reason, }
    Times { submission, eligible, start, end, elapsed, suspended, limit, }
    Array { job_id, task_id, task, limits, }
    Het { job_id, job_offset, }
    Required { #[serde(rename = "CPUs")] cpus, }
    Lists { requested: Vec<Resource<'a>>, allocated: Vec<Resource<'a>>, }
    Resource { r#type, name, count, }
    Named { name, }
    Exit { return_code, }
}

/// A cell less the numbers by which Slurm means "none".
fn set<'a>(cell: &'a Cell) -> &'a [u8] {
    match cell.bytes() {
        b"4294967294" | b"4294967295" | b"UNLIMITED" | [b'-', ..] => b"",
        bytes => bytes,
    }
}

fn nonzero<'a>(cell: &'a Cell) -> &'a [u8] {
    if cell.bytes() == b"0" { b"" } else { set(cell) }
}

/// Release 21.08 prints a job's eligible time as its start, which then has to come from its end.
fn true_start(time: &Times) -> Option<i64> {
    let seconds = |cell: &Cell| parse_digits(cell.bytes());
    let stated = seconds(&time.start).filter(|start| *start > 0 && time.start.0 == time.eligible.0)?;
    let start = seconds(&time.end)? - seconds(&time.elapsed)? - seconds(&time.suspended).unwrap_or(0);
    (start > stated).then_some(start)
}

struct Records;

impl Objects for Records {
    fn rows(&self, text: &str, cells: &mut Cells, emit: &mut dyn FnMut(&Cells)) -> serde_json::Result<usize> {
        let (job, length): (Record, _) = first_value(text)?;
        if job.job_id.0.is_empty() || job.time.submission.0.is_empty() && job.state.current.0.is_empty() {
            return Err(serde::de::Error::custom("this is no job as `sacct --json` writes them"));
        }
        cells.clear();
        let Record { array, het, time, .. } = &job;
        let throttle = array.limits.0.rsplit('=').next().filter(|most| !matches!(*most, "" | "0"));
        let id: &[&[u8]] = match (nonzero(&array.job_id), nonzero(&het.job_id)) {
            (whole @ [_, ..], _) if !set(&array.task_id).is_empty() => &[whole, b"_", array.task_id.bytes()],
            (whole @ [_, ..], _) if !array.task.0.is_empty() => {
                match throttle.filter(|_| !array.task.0.contains('%')) {
                    Some(most) => &[whole, b"_[", array.task.bytes(), b"%", most.as_bytes(), b"]"],
                    None => &[whole, b"_[", array.task.bytes(), b"]"],
                }
            }
            (_, whole @ [_, ..]) => &[whole, b"+", het.job_offset.bytes()],
            _ => &[job.job_id.bytes()],
        };
        id.iter().for_each(|part| cells.extend(part));
        cells.push(b"");
        let [user, account] = [(&job.user, &job.association.user), (&job.account, &job.association.account)]
            .map(|(own, other)| if own.0.is_empty() { other.bytes() } else { own.bytes() });
        let state = job.state.current.0.split(',').next().unwrap_or_default().as_bytes();
        let limit = if matches!(time.limit.bytes(), b"4294967295" | b"UNLIMITED") {
            b"UNLIMITED"
        } else {
            nonzero(&time.limit)
        };
        let start = true_start(time).map(|start| start.to_string());
        let plain = [
            job.job_id.bytes(),
            job.name.bytes(),
            user,
            job.group.bytes(),
            account,
            job.cluster.bytes(),
            job.partition.bytes(),
            job.qos.bytes(),
            state,
            job.state.reason.bytes(),
            nonzero(&time.submission),
            nonzero(&time.eligible),
            start.as_ref().map_or(nonzero(&time.start), String::as_bytes),
            nonzero(&time.end),
            set(&time.elapsed),
            limit,
            set(&job.priority),
            job.nodes.bytes(),
            set(&job.allocation_nodes),
            set(&job.required.cpus),
        ];
        plain.into_iter().for_each(|cell| cells.push(cell));
        push_tres(cells, &job.tres.requested);
        push_tres(cells, &job.tres.allocated);
        [
            job.constraints.bytes(),
            nonzero(&job.reservation.name),
            job.working_directory.bytes(),
            set(&job.exit_code.return_code),
        ]
        .into_iter()
        .for_each(|cell| cells.push(cell));
        push_flags(cells, &job.flags.0);
        emit(cells);
        Ok(length)
    }
}

fn push_tres(cells: &mut Cells, list: &[Resource]) {
    for (at, resource) in list.iter().filter(|it| !set(&it.count).is_empty()).enumerate() {
        let [comma, slash]: [&[u8]; 2] =
            [if at == 0 { b"" } else { b"," }, if resource.name.0.is_empty() { b"" } else { b"/" }];
        let parts =
            [comma, resource.r#type.bytes(), slash, resource.name.bytes(), b"=", resource.count.bytes()];
        parts.iter().for_each(|part| cells.extend(part));
    }
    cells.push(b"");
}

/// The flags under the names that `sacct` prints.
fn push_flags(cells: &mut Cells, flags: &str) {
    let names = flags.split(',').filter_map(|flag| match flag {
        "STARTED_ON_SUBMIT" => Some("SchedSubmit"),
        "STARTED_ON_SCHEDULE" => Some("SchedMain"),
        "STARTED_ON_BACKFILL" => Some("SchedBackfill"),
        "CLEAR_SCHEDULING" | "NONE" | "NOT_SET" | "" => None,
        other => Some(other),
    });
    cells.push(names.collect::<Vec<_>>().join(",").as_bytes());
}
