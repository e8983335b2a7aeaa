//! What a log does not say, and leases need said.

use jobtrace_model::{Bytes, Column, Quantity, Shape, Trace, job};

/// Gives every job so much memory for each CPU that it asks for.
pub fn set_memory_per_cpu(trace: &mut Trace, each: Bytes) {
    let total = |cpus: f64| Bytes(((each.0 as f64 * cpus) as i64).min(Bytes::UNIT.limit()));
    let jobs = &mut trace.jobs;
    let [asked, held] = [job::REQUESTED_CPUS, job::CPUS].map(|key| jobs.values(key));
    let memory =
        Column::of((0..jobs.len()).map(|row| Some(total(asked.get(row).or(held.get(row))?.to_f64()))));
    jobs.set(job::MEMORY.name, memory);
    jobs.remove(job::REQUESTED_MEMORY.name);
    trace.runs.rows.remove(job::MEMORY.name);
    if let Some(Column::Text(shapes)) = trace.jobs.column(job::SHAPES.name) {
        let resized = shapes.map(|cell| {
            let shapes = Shape::parse_list(cell).unwrap_or_default().into_iter();
            shapes
                .map(|it| Shape { memory: total(it.cpus.to_f64()), ..it }.to_string())
                .collect::<Vec<_>>()
                .join(" ")
        });
        trace.jobs.set(job::SHAPES.name, Column::Text(resized));
    }
}

/// Marks every job as one that may be preempted, or as one that may not.
pub fn set_preemptible(trace: &mut Trace, preemptible: bool) {
    trace.jobs.set(job::PREEMPTIBLE.name, Column::of(std::iter::repeat_n(Some(preemptible), trace.len())));
    trace.runs.rows.remove(job::PREEMPTIBLE.name);
}
