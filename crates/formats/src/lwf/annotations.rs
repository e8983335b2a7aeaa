//! Annotation files, which give leases another start, deadline, disk image or extras.

use jobtrace_model::{Column, LeaseKind, Leases, Result, Table, Trace, job};
use rustc_hash::FxHashMap;

use super::{
    lease::{Lease, Start},
    reader::Rows,
};
use crate::{Source, xml::Xml};

/// Applies a file of `<lease-annotations>` to `trace`. Each goes to the job with its id, or else to
/// the job in its own position, and its times count from that job's submission.
pub fn annotate(trace: &mut Trace, source: Source) -> Result<()> {
    let name = source.name().to_owned();
    apply(trace, source).map_err(|error| error.in_file(name))
}

fn apply(trace: &mut Trace, source: Source) -> Result<()> {
    let (mut xml, root) = Xml::open(source, &["lease-annotations"])?;
    let ids = trace.jobs.text(job::ID);
    let by_id: FxHashMap<&str, usize> =
        (0..ids.len()).rev().filter_map(|row| Some((ids.get(row)?, row))).collect();
    let (submit, leases) = (trace.jobs.values(job::SUBMIT), Leases::of(&trace.jobs));
    let mut rows = Rows::new();
    let (mut changed, mut bare, mut seen) = (Vec::new(), Vec::new(), 0);
    while let Some(tag) = xml.child(&root)? {
        if tag.name() != "lease-annotation" {
            continue;
        }
        seen += 1;
        let row = tag.get("id")?.map_or(Some(seen - 1), |id| by_id.get(id.trim()).copied());
        let Some((row, arrival)) = row.and_then(|row| Some((row, submit.get(row)?))) else { continue };
        let start = match leases.kind(row) {
            LeaseKind::BestEffort => Start::Whenever,
            LeaseKind::Immediate => Start::Now,
            _ => Start::Exact(leases.start(row).unwrap_or(arrival)),
        };
        let mut lease = Lease { start, deadline: leases.deadline(row), ..Lease::default() };
        while let Some(term) = xml.child(&tag)? {
            if term.name() == "software" {
                bare.push(row);
            }
            rows.read_term(&mut xml, &term, arrival, &mut lease)?;
        }
        rows.set(job::LEASE.name, lease.kind().name())?;
        rows.table.end_row();
        changed.push((row, lease.exact(), lease.deadline));
    }

    let jobs = &mut trace.jobs;
    jobs.edit(job::REQUESTED_START, changed.iter().map(|&(row, start, _)| (row, start)));
    jobs.edit(job::DEADLINE, changed.iter().map(|&(row, _, deadline)| (row, deadline)));
    let mut without_image: Vec<u32> = (0..jobs.len() as u32).collect();
    bare.into_iter().for_each(|row| without_image[row] = u32::MAX);
    for name in [job::IMAGE.name, job::IMAGE_SIZE.name] {
        if let Some(column) = jobs.column(name) {
            jobs.set(name, column.take(&without_image));
        }
    }
    let new = rows.table.finish(jobs.clock.clone());
    for (name, column) in new.columns() {
        overlay(jobs, name, column, changed.iter().map(|it| it.0));
    }
    trace.notes.count(seen - changed.len(), "annotation", "matched no job");
    Ok(())
}

/// Puts the known cells of `column` in these `rows` of the column `name`.
fn overlay(jobs: &mut Table, name: &str, column: &Column, rows: impl Iterator<Item = usize>) {
    let mut old = jobs.clone();
    old.retain(|known, _| known == name);
    let both =
        Table::concat(&[&old, &Table::new(column.len(), old.clock.clone()).with(name, column.clone())]);
    let mut picks: Vec<u32> = (0..jobs.len() as u32).collect();
    for (at, row) in rows.enumerate().filter(|(at, _)| column.is_known(*at)) {
        picks[row] = (jobs.len() + at) as u32;
    }
    both.columns().for_each(|(name, column)| jobs.set(name, column.take(&picks)));
}
