//! The events file of the Slurm simulator of the University at Buffalo: an `sbatch` line for each job.

use jobtrace_model::{Duration, Milli, Result, Time, Trace, Unit};

use super::tres::{self, MemoryRequest, Tres};
use crate::{
    ParseOptions, Source,
    cells::{Form, parse_clock, parse_digits},
    delimited::{Layout, Row, Syntax, first_lines},
    jobs::{Job, Jobs},
    lines::{self, count, split_once, unreadable},
};

const EVENT: &[u8] = b"submit_batch_job";

pub(super) fn recognizes(head: &[u8]) -> bool {
    first_lines(head)
        .take(20)
        .any(|(_, line, _)| line.starts_with(b"-") && memchr::memmem::find(line, EVENT).is_some())
}

/// As `sbatch --time` takes it: minutes, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`.
fn limit(cell: &[u8]) -> Option<Duration> {
    let Some((days, rest)) = split_once(cell, b'-') else {
        return parse_digits(cell)
            .map(|minutes| Duration::seconds(minutes.saturating_mul(60)))
            .or_else(|| parse_clock(cell, true));
    };
    let parts = [days].into_iter().chain(rest.split(|byte| *byte == b':')).zip([86_400, 3600, 60, 1]);
    parts
        .map(|(part, unit)| Some(parse_digits(part).filter(|it| *it < 1 << 20)? * unit))
        .sum::<Option<i64>>()
        .map(Duration::seconds)
}

pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    lines::read(source, (&Layout::unnamed(Syntax::Spaces(b'#')), Form::Count), options, |jobs| {
        let names = ["job_id", "name", "user", "account", "queue", "qos", "gpu_type", "constraints"];
        let [id, name, user, account, queue, qos, gpu_type, constraints] = jobs.slots(names, options);
        move |row: &Row, jobs: &mut Jobs| {
            if !row.cells().any(|word| word == EVENT) {
                let is_event = row.cells().any(|word| word == b"-e");
                jobs.count(is_event, "event", "submitted no job, and went unused");
                return if is_event {
                    Ok(())
                } else {
                    Err(unreadable(row.cell(0), "the start of an event", "1"))
                };
            }
            let (mut job, mut memory) = (Job::default(), MemoryRequest::Unknown);
            let (mut tasks, mut per_node, mut per_task, mut gpus) = (None, 1, 1, Milli::ZERO);
            for at in 0..row.len() {
                let next = || (row.cell(at), row.get((at + 1 < row.len()).then_some(at + 1)));
                let (flag, value) = split_once(row.cell(at), b'=').unwrap_or_else(next);
                let seconds = |field| {
                    Unit::Time.parse(value).ok_or_else(|| unreadable(value, "a number of seconds", field))
                };
                let size = || {
                    tres::mebibytes(&String::from_utf8_lossy(value))
                        .ok_or_else(|| unreadable(value, "a size", "--mem"))
                };
                match flag {
                    b"-dt" => job.submit = Some(Time(seconds("-dt")?)),
                    b"-sim-walltime" => job.runtime = Some(Duration(seconds("-sim-walltime")?)),
                    b"-t" | b"--time" => {
                        job.time_limit =
                            Some(limit(value).ok_or_else(|| unreadable(value, "a time limit", "-t"))?)
                    }
                    b"-N" | b"--nodes" => {
                        job.nodes = Some(count(split_once(value, b'-').map_or(value, |it| it.0), "-N")?)
                    }
                    b"-n" | b"--ntasks" => tasks = Some(count(value, "-n")?),
                    b"--ntasks-per-node" => per_node = count(value, "--ntasks-per-node")?,
                    b"-c" | b"--cpus-per-task" => per_task = count(value, "-c")?,
                    b"--mem" => memory = MemoryRequest::PerNode(size()?),
                    b"--mem-per-cpu" => memory = MemoryRequest::PerCpu(size()?),
                    b"--gres" => {
                        let gres = Tres::parse_gres(value);
                        gpus = gres.gpus.unwrap_or_default();
                        jobs.text(gpu_type, gres.types.as_bytes());
                    }
                    b"-jid" => jobs.text(id, value),
                    b"-J" | b"--job-name" => jobs.text(name, value),
                    b"--uid" => jobs.text(user, value),
                    b"-A" | b"--account" => jobs.text(account, value),
                    b"-p" | b"--partition" => jobs.text(queue, value),
                    b"-q" | b"--qos" => jobs.text(qos, value),
                    b"-C" | b"--constraint" => jobs.text(constraints, value),
                    _ => {}
                }
            }
            let nodes = job.nodes.unwrap_or(1);
            job.cpus = Some(Milli::whole(tasks.unwrap_or(nodes * per_node).saturating_mul(per_task)));
            job.gpus = Some(Milli(gpus.0.saturating_mul(nodes)));
            job.memory = memory.total(job.cpus, Some(nodes));
            // A negative time has the job run until its limit.
            job.runtime = job.runtime.filter(|runtime| *runtime >= Duration::ZERO).or(job.time_limit);
            jobs.push(&mut job);
            Ok(())
        }
    })
}
