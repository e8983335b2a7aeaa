//! Alibaba's lists of pods (2023) and of serving instances (2025). Each lies on one node.

use jobtrace_model::{Milli, State, Time, job};

use crate::{
    dialect::Dialect,
    format::{Format, dialect_reader},
};

pub(crate) const PODS: Format = Format {
    name: "openb",
    about: "The pod lists of Alibaba's GPU trace of 2023",
    extensions: &[],
    reader: dialect_reader!(POD_LIST),
    writer: None,
};

pub(crate) const INSTANCES: Format = Format {
    name: "dlrm",
    about: "The instance list of Alibaba's GPU trace of 2025",
    extensions: &[],
    reader: dialect_reader!(INSTANCE_LIST),
    writer: None,
};

const POD_LIST: Dialect = Dialect {
    known_by: "cpu_milli num_gpu gpu_milli",
    map: "job_id=name cpus=cpu_milli:milli gpus=num_gpu gpu_share=gpu_milli:milli gpu_type=gpu_spec state=pod_phase \
          submit=creation_time start=scheduled_time end=deletion_time",
    adjust: |job| {
        job.instances = Some(1);
        if job.gpus == Some(Milli::ONE) {
            job.gpus = job.gpu_share.filter(|share| *share > Milli::ZERO).or(job.gpus);
        }
    },
    ..Dialect::PLAIN
};

/// A missing time lies outside the trace.
const INSTANCE_LIST: Dialect = Dialect {
    known_by: "instance_sn cpu_request gpu_request",
    map: "job_id=instance_sn name=app_name cpus=cpu_request gpus=gpu_request memory_mib=memory_request:GiB \
          submit=creation_time start=scheduled_time end=deletion_time",
    adjust: |job| {
        job.instances = Some(1);
        job.start = job.start.or(job.submit.is_none().then_some(Time::ZERO));
        if job.end.is_none() {
            job.state = Some(if job.start.is_some() { State::Running } else { State::Pending });
        }
    },
    finish: |trace| {
        let earlier = trace.len() - trace.jobs.values(job::SUBMIT).known().count();
        trace.notes.count(
            earlier,
            "instance",
            "began before the trace, and so count from its start and have no submit time",
        );
    },
    ..Dialect::PLAIN
};
