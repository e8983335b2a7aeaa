//! The Grid Workloads Format: SWF's first sixteen fields with names in place of numbers, and thirteen more.

use jobtrace_model::{Bytes, Clock, Milli, Result, Time, Trace, decimal, job};

use crate::{
    ParseOptions, Source,
    delimited::{Layout, Syntax},
    dialect::Dialect,
    format::{Format, Reader},
    io::Block,
    jobs::Job,
    swf,
};

pub(crate) const FORMAT: Format = Format {
    name: "gwf",
    about: "Grid Workloads Format, as in the Grid Workloads Archive",
    extensions: &[],
    reader: Some(Reader { recognizes: |head| is_bare(head) || DIALECT.recognizes(head), read }),
    writer: None,
};

const NAMES: &str = "JobID SubmitTime WaitTime RunTime NProcs AverageCPUTimeUsed UsedMemory ReqNProcs ReqTime ReqMemory \
    Status UserID GroupID ExecutableID QueueID PartitionID OrigSiteID LastRunSiteID JobStructure JobStructureParams \
    UsedNetwork UsedLocalDiskSpace UsedResources ReqPlatform ReqNetwork ReqLocalDiskSpace ReqResources VOID ProjectID";

const DIALECT: Dialect = Dialect {
    known_by: "SubmitTime WaitTime RunTime NProcs|NProc",
    map: "submit=SubmitTime wait=WaitTime cpus=NProcs|NProc cpu_time=AverageCPUTimeUsed|UsedCPUTime \
          requested_cpus=ReqNProcs time_limit=ReqTime requested_memory_mib=ReqMemory:KiB state=Status user=UserID \
          account=GroupID executable=ExecutableID queue=QueueID partition=PartitionID",
    state: swf::parse_status,
    negative_is_unknown: true,
    adjust,
    finish: |trace| {
        // The archive's logs have Unix times, where the format's first draft counted from 0.
        if trace.jobs.values(job::SUBMIT).known().min() > Some(Time::seconds(500_000_000))
            && trace.clock().is_relative()
        {
            trace.jobs.clock = Clock::Utc { zone: trace.clock().zone().cloned() };
        }
    },
    ..Dialect::PLAIN
};

fn adjust(job: &mut Job) {
    for cpus in [&mut job.cpus, &mut job.requested_cpus] {
        *cpus = cpus.filter(|cpus| *cpus > Milli::ZERO);
    }
    if job.runtime.is_none() || job.cpus.is_none() && job.state == Some(jobtrace_model::State::Cancelled) {
        (job.runtime, job.wait) = (None, None);
    }
    let each = job.requested_memory.filter(|each| *each > Bytes::ZERO).zip(job.requested_cpus.or(job.cpus));
    job.requested_memory = each.map(|(each, cpus)| Bytes(each.0.saturating_mul(cpus.0 / Milli::ONE.0)));
}

fn is_bare(head: &[u8]) -> bool {
    let mut lines = Block { bytes: head, line: 1 }.map(|(_, line)| line.trim_ascii());
    lines.find(|line| !matches!(line, [] | [b'#', ..])).is_some_and(|line| {
        let words: Vec<&[u8]> = Syntax::words(line).take(30).collect();
        words.len() == 29 && words[1..10].iter().all(|word| decimal::parse_float(word).is_some())
    })
}

fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let bare = || Layout::bare(Syntax::Spaces(b'#'), &NAMES.split(' ').collect::<Vec<_>>());
    let layout = DIALECT.layout(source.head()).filter(|_| !is_bare(source.head())).unwrap_or_else(bare);
    DIALECT.read_table(source, &layout, options)
}
