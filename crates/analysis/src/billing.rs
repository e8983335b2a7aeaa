//! What Slurm bills each job as, for each second that it runs.

use jobtrace_model::{
    Column, Milli, Resource, Trace, job,
    slurm::{Holding, Partition},
};

/// The columns that a partition's weights may need, besides CPUs and GPUs.
pub const BILLED_COLUMNS: &[&str] = &["queue", "nodes", "memory_mib", "gpu_type"];

/// For each job: its resources by its partition's weights; else what the log says; else its CPUs.
/// `None` if neither the platform nor the log knows of billing.
pub(crate) fn of(trace: &Trace) -> Option<Column> {
    let (jobs, recorded) = (&trace.jobs, trace.jobs.values(job::BILLING));
    let Some(slurm) = trace.platform.as_ref().and_then(|platform| platform.slurm.as_ref()) else {
        return jobs.column(job::BILLING.name).cloned();
    };
    let (queues, types, nodes) = (jobs.text(job::QUEUE), jobs.text(job::GPU_TYPE), jobs.values(job::NODES));
    let cpus = jobs.values(job::CPUS);
    let partitions: Vec<Option<&Partition>> = queues.words().map(|name| slurm.partition(name)).collect();
    let held = Resource::ALL.map(|resource| (resource.held(jobs), resource.unit()));
    let billing = |row: usize| {
        let partition = queues.code(row).map_or(slurm.default_partition(), |code| partitions[code as usize]);
        let Some(partition) = partition.filter(|it| !it.billing_weights.is_empty()) else {
            return recorded.get(row).or(cpus.get(row));
        };
        let [cpus, gpus, memory] =
            held.map(|(amounts, unit)| amounts.get(row).map_or(0.0, |it| unit.to_f64(it)));
        let nodes = nodes.get(row).unwrap_or(1) as f64;
        let held = Holding { cpus, gpus, memory, nodes, gpu_type: types.get(row), billing: 0.0 };
        Some(Milli((partition.billing(&held, &slurm.settings) * 1000.0).round() as i64))
    };
    Some(Column::of((0..trace.len()).map(billing)))
}
