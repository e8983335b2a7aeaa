//! Where jobs ran, as rectangles of time and numbered resources: what a Gantt chart draws, and what
//! the tables of free resources are the rest of.

mod busy;
mod gaps;
mod holes;
mod packing;
mod placed;
mod recorded;

use std::ops::Range;

use jobtrace_model::{Error, JobIndex, Notes, Resource, Result, Span, Trace, job};

pub use gaps::Gap;
pub(crate) use gaps::Marks;
pub(crate) use placed::Placed;

/// The most resources that a layout may number.
const MOST_ROWS: u32 = 20_000_000;

/// What the numbered resources of a [`Layout`] are.
#[derive(Clone, Debug, PartialEq)]
pub enum Rows {
    /// The log's own numbers.
    Numbered,
    /// These nodes, numbered from 0. Jobs that shared a node overlap.
    Nodes(Vec<String>),
    /// The CPUs or GPUs of the platform's nodes in turn, with each job on the nodes where it ran.
    OnNodes(Resource),
    /// CPUs or GPUs on which jobtrace has laid the jobs out, since the log does not say where they ran.
    Invented(Resource),
}

/// Neighboring resources that one run held. Jobs that shared a resource overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// Whose run it is.
    pub job: JobIndex,
    /// When it ran, whatever the window.
    pub span: Span,
    /// The numbers of the resources.
    pub rows: Range<u32>,
}

/// The runs of a trace on numbered resources.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// What the resources are.
    pub kind: Rows,
    /// The numbers of the machine's resources. Use above capacity lies past them.
    pub rows: Range<u32>,
    /// The blocks of every run that has a start and a length, in no set order.
    pub blocks: Vec<Block>,
    /// The resources that were out of service, and when.
    pub closed: Vec<Gap>,
}

impl Layout {
    /// The columns that a layout is made from, besides the jobs' times and sizes.
    pub const COLUMNS: &[&str] = &["allocation"];

    /// Lays the runs out where the log says that they ran; else on CPUs or GPUs, in order of start.
    ///
    /// If a `resource` is given, the rows are of that, even where the log names only nodes.
    pub fn of(trace: &Trace, resource: Option<Resource>, notes: &mut Notes) -> Result<Self> {
        match recorded::lay_out(trace, resource, notes)? {
            Some(layout) => Ok(layout),
            None => packing::lay_out(trace, resource.unwrap_or_else(|| main_resource(trace)), notes),
        }
    }

    /// The number past that of the highest resource in use, or of the machine if that is higher.
    pub fn top(&self) -> u32 {
        self.blocks.iter().map(|block| block.rows.end).fold(self.rows.end, u32::max)
    }
}

/// GPUs if the jobs that hold any did at least half of the work on CPUs, or the machine states only
/// GPUs; else CPUs.
pub fn main_resource(trace: &Trace) -> Resource {
    let [cpus, gpus] = [Resource::Cpus, Resource::Gpus].map(|resource| resource.held(&trace.jobs));
    let stated = |resource| trace.platform.as_ref().is_none_or(|platform| platform.states(resource));
    if !stated(Resource::Gpus) || !gpus.known().any(|gpus| gpus > 0) {
        return Resource::Cpus;
    }
    let (runtime, rows) = (trace.jobs.values(job::RUNTIME), 0..trace.len());
    let lead = |row: usize| {
        let work = i128::from(cpus.get(row).unwrap_or(0)) * i128::from(runtime.get(row).map_or(0, |it| it.0));
        if gpus.get(row) > Some(0) { work } else { -work }
    };
    if !stated(Resource::Cpus) || rows.map(lead).sum::<i128>() >= 0 { Resource::Gpus } else { Resource::Cpus }
}

/// `count` as the end of a range of rows.
pub(crate) fn check_rows(count: i64) -> Result<u32> {
    u32::try_from(count).ok().filter(|count| *count <= MOST_ROWS).ok_or_else(|| {
        Error::input(format!("{count} numbered resources are too many; the limit is {MOST_ROWS}"))
            .hint("check the sizes of the jobs and of the machine")
    })
}
