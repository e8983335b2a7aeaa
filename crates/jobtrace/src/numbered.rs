//! Allocations as numbered resources, for formats that hold no other kind.

use jobtrace_analysis::{Layout, Rows};
use jobtrace_model::{Column, Intervals, Notes, Resource, Result, Trace, job};

/// Gives each run the numbers of the processors that it held, laying the runs out where the trace
/// does not say.
pub(crate) fn number_allocations(trace: &mut Trace, notes: &mut Notes) -> Result<()> {
    if trace.jobs.values(job::START).is_empty() {
        return Ok(());
    }
    let Layout { kind, mut blocks, .. } = Layout::of(trace, Some(Resource::processors(&trace.jobs)), notes)?;
    if kind == Rows::Numbered {
        return Ok(());
    }
    blocks.sort_unstable_by_key(|block| (block.job, block.span.begin));
    let mut by_run =
        blocks.chunk_by(|left, right| (left.job, left.span) == (right.job, right.span)).peekable();
    let (mut jobs, mut parts) = (vec![None; trace.len()], vec![None; trace.runs.jobs.len()]);
    for run in trace.runs() {
        if let Some(blocks) = by_run.next_if(|it| (it[0].job, Some(it[0].span)) == (run.job, run.span())) {
            let held: Intervals = blocks.iter().map(|block| (block.rows.start, block.rows.end - 1)).collect();
            *run.part.map_or(&mut jobs[run.job.row()], |part| &mut parts[part as usize]) =
                Some(held.to_string());
        }
    }
    trace.jobs.set(job::ALLOCATION.name, Column::text(jobs));
    if !parts.is_empty() {
        trace.runs.rows.set(job::ALLOCATION.name, Column::text(parts));
    }
    Ok(())
}
