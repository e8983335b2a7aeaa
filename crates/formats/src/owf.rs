//! OAR's workload format, which has SWF's header and gives starts and stops in place of waits and run times.

use jobtrace_model::{Duration, Milli, Platform, Result, Trace};

use crate::{
    ParseOptions, Source,
    delimited::{Layout, Syntax},
    dialect::Dialect,
    format::{Format, Reader},
    swf::{self, header},
};

pub(crate) const FORMAT: Format = Format {
    name: "owf",
    about: "OAR's workload format, from oar2trace",
    extensions: &[],
    reader: Some(Reader {
        recognizes: |head| header::value(&header::lines(head), "OWF Format").is_some(),
        read,
    }),
    writer: None,
};

const NAMES: [&str; 16] = [
    "job_id",
    "submit",
    "start",
    "end",
    "time_limit",
    "cpus",
    "extra_resources",
    "state",
    "user",
    "executable",
    "queue",
    "name",
    "array",
    "interactive",
    "reservation",
    "cigri",
];

const DIALECT: Dialect = Dialect {
    state: swf::parse_status,
    adjust: |job| {
        // A job that never started has the Unix time 0, less the log's origin, and no resources.
        job.cpus = job.cpus.filter(|cpus| *cpus > Milli::ZERO);
        job.start = job.start.filter(|start| Some(*start) >= job.submit && job.cpus.is_some());
        job.end = job.end.filter(|end| Some(*end) >= job.submit);
        job.time_limit = job.time_limit.filter(|limit| *limit > Duration::ZERO);
    },
    ..Dialect::PLAIN
};

fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let header = header::lines(source.head());
    let mut trace = DIALECT.read_table(source, &Layout::bare(Syntax::Spaces(b';'), &NAMES), options)?;
    trace.jobs.clock = header::clock(&header);
    let size = header::value(&header, "Nb Defaults Resource").and_then(|size| size.parse().ok());
    trace.platform = size.filter(|size| *size > Milli::ZERO).map(|size| Platform::pool(Some(size), None));
    Ok(trace)
}
