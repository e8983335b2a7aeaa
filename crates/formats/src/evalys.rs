//! The table of jobs that Batsim writes and Evalys reads, under its old and new column names.

use jobtrace_model::{Column, Intervals, Key, Milli, Platform, Result, Slot, State, Text, Trace, job};

use crate::{
    ParseOptions, Source,
    delimited::Row,
    dialect::{Dialect, Rules},
    format::{Format, Reader},
    jobs::{Job, Jobs},
    repeats,
};

pub(crate) const FORMAT: Format = Format {
    name: "evalys",
    about: "The jobs CSV of Batsim and Evalys, old and new",
    extensions: &[],
    reader: Some(READER),
    writer: Some(crate::format::Writer::Traces(crate::batsim::schedule::write)),
};

pub(crate) const READER: Reader = Reader { recognizes: |head| DIALECT.recognizes(head), read };

const DIALECT: Dialect = Dialect {
    known_by: "submission_time allocated_resources|allocated_processors|execution_time",
    map: "submit=submission_time start=starting_time end=finish_time runtime=execution_time wait=waiting_time \
          time_limit=requested_time requested_cpus=requested_number_of_resources|requested_number_of_processors \
          state=final_state",
    drops: "turnaround_time stretch success allocated_resources allocated_processors",
    guarded: true,
    ..Dialect::PLAIN
};

const WORKLOAD: Key<Text> = Key::new("workload_name");

fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let layout = DIALECT.find_layout(source.head(), options)?;
    let options = &options.also_wanting(&[job::ID.name, WORKLOAD.name, "consumed_energy"]);
    let rules = |jobs: &mut Jobs| Allocations {
        success: layout.position("success"),
        resources: layout.position("allocated_resources").or(layout.position("allocated_processors")),
        slot: jobs.text_slot(job::ALLOCATION, options),
        bounds: None,
    };
    let (mut trace, Allocations { bounds, .. }) = DIALECT.read_with(source, &layout, options, rules)?;
    if let Some((lowest, highest)) = bounds {
        trace.platform = Some(Platform::pool(Some(Milli::whole(i64::from(highest - lowest) + 1)), None));
        trace.notes.add(format!(
            "the machine is taken to be the resources {lowest} to {highest}, the lowest and highest allocated"
        ));
    }
    if let Some(energy) = trace.jobs.remove("consumed_energy") {
        let joules =
            Column::floats((0..energy.len()).map(|row| energy.to_f64(row).filter(|joules| *joules >= 0.0)));
        if (0..joules.len()).any(|row| joules.is_known(row)) {
            trace.jobs.set("consumed_energy", joules);
        }
    }
    Ok(gather_pieces(trace))
}

#[derive(Clone)]
struct Allocations {
    success: Option<usize>,
    resources: Option<usize>,
    slot: Option<Slot>,
    /// The lowest and highest resource allocated.
    bounds: Option<(u32, u32)>,
}

impl Allocations {
    fn widen(&mut self, bounds: Option<(u32, u32)>) {
        self.bounds = self.bounds.into_iter().chain(bounds).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
}

impl Rules for Allocations {
    fn adjust(&mut self, job: &mut Job, row: &Row, jobs: &mut Jobs) -> Result<()> {
        let cell = row.get(self.resources);
        let held =
            Intervals::parse(&String::from_utf8_lossy(cell)).or(cell.is_empty().then(Intervals::default));
        let held = held.ok_or_else(|| {
            jobtrace_model::Error::input(format!(
                "{} is not a set of resources",
                jobtrace_model::Error::quote(cell)
            ))
            .hint("write numbers and ranges with spaces between, such as 1-2 5")
        })?;
        if let Some((first, last)) = held.ranges().first().zip(held.ranges().last()) {
            self.widen(Some((first.0, last.1)));
            job.cpus = Some(Milli::whole(held.count() as i64));
            if self.slot.is_some() {
                jobs.text(self.slot, held.to_string().as_bytes());
            }
        } else if self.resources.is_some() && job.runtime.is_some() && job.state != Some(State::Rejected) {
            job.cpus = Some(Milli::ZERO);
        }
        job.state = job.state.or(match row.get(self.success) {
            [] => None,
            [b'1' | b't' | b'T', ..] => Some(State::Completed),
            _ => Some(State::Failed),
        });
        if job.state == Some(State::Rejected) {
            (job.start, job.end, job.runtime, job.wait) = (None, None, None, None);
        }
        Ok(())
    }

    fn drain(&mut self, piece: &mut Self) {
        self.widen(piece.bounds);
    }
}

/// Rows with the same id and workload are pieces of one job, which may have a covering row that holds nothing.
fn gather_pieces(mut trace: Trace) -> Trace {
    let (workloads, start, cpus) =
        (trace.jobs.text(WORKLOAD), trace.jobs.values(job::START), trace.jobs.values(job::CPUS));
    let (mut jobs, mut covers) = (Vec::new(), Vec::new());
    for mut rows in repeats::same_ids(&trace.jobs) {
        rows.sort_by_key(|row| (workloads.get(*row as usize), start.get(*row as usize)));
        for pieces in
            rows.chunk_by(|left, right| workloads.get(*left as usize) == workloads.get(*right as usize))
        {
            let (empty, held): (Vec<u32>, _) =
                pieces.iter().partition(|row| cpus.get(**row as usize) == Some(Milli::ZERO));
            if !held.is_empty() {
                covers.extend(empty);
                jobs.push(held);
            }
        }
    }
    trace.notes.count(covers.len(), "row", "only covered the pieces of a job, and went unused");
    repeats::regroup(trace, &jobs, &covers)
}
