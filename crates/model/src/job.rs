//! The columns of the job table that jobtrace has names for. A trace may hold any others beside them.

use crate::{Bytes, Duration, Key, Kind, Milli, Text, Time, Unit};

/// One named column of the job table.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Its name.
    pub name: &'static str,
    /// What it holds.
    pub kind: Kind,
    /// What it means.
    pub about: &'static str,
}

macro_rules! kind {
    (Id) => {
        Kind::Numbers(Unit::Id)
    };
    (Text) => {
        Kind::Text
    };
    ($quantity:ident) => {
        Kind::Numbers(<$quantity as crate::Quantity>::UNIT)
    };
}

/// Ids are text to users, and stored as numbers where they all are.
type Id = Text;

macro_rules! fields {
    ($($key:ident: $cells:ident = $name:literal, $about:literal;)*) => {
        $(#[doc = $about] pub const $key: Key<$cells> = Key::new($name);)*

        /// Every named column, in the order in which they are written.
        pub const FIELDS: &[Field] = &[$(Field { name: $name, kind: kind!($cells), about: $about }),*];
    };
}

fields! {
    ID: Id = "job_id", "The job's id, which need not be unique";
    RUN: i64 = "run", "Which run of the job this row is, from 1";
    CLUSTER: Text = "cluster", "The cluster, when a trace has several";
    NAME: Text = "name", "The job's name";
    USER: Text = "user", "Who submitted it";
    ACCOUNT: Text = "account", "The account, project or group that it is charged to";
    QUEUE: Text = "queue", "Its queue, partition or virtual cluster";
    QOS: Text = "qos", "Its quality of service";
    STATE: Text = "state", "How it ended: completed, failed, cancelled, timeout, preempted, rejected, skipped, ...";
    REASON: Text = "reason", "Why it did not run";
    SUBMIT: Time = "submit", "When it was submitted";
    ELIGIBLE: Time = "eligible", "When it first could have started";
    START: Time = "start", "When it started";
    END: Time = "end", "When it ended, or left the queue";
    RUNTIME: Duration = "runtime", "Seconds that it ran; unknown if it never ran or has not finished";
    TIME_LIMIT: Duration = "time_limit", "Seconds that it asked for, or `unlimited`";
    CPUS: Milli = "cpus", "CPUs in all: what it held, else what it asked for";
    GPUS: Milli = "gpus", "GPUs in all: what it held, else what it asked for";
    MEMORY: Bytes = "memory_mib", "Memory in all, in MiB: what it held, else what it asked for";
    NODES: i64 = "nodes", "Distinct nodes";
    INSTANCES: i64 = "instances", "Equal parts that start together and may share a node";
    SHAPES: Text = "shapes", "The instances, where they differ: `2:cpus=6,gpus=1 1:cpus=4,memory=8GiB`";
    GPU_TYPE: Text = "gpu_type", "The GPU types that it may use, separated by `|`";
    ALLOCATION: Text = "allocation", "Where it ran: numbered resources (`0-3 8`) or hosts (`gpu[01-04]`)";
    REQUESTED_CPUS: Milli = "requested_cpus", "CPUs that it asked for";
    REQUESTED_GPUS: Milli = "requested_gpus", "GPUs that it asked for";
    REQUESTED_MEMORY: Bytes = "requested_memory_mib", "Memory that it asked for, in MiB";
    BILLING: Milli = "billing", "What Slurm billed it as, for each second that it ran";
    ELAPSED: Duration = "elapsed", "Seconds that an unfinished run had lasted when it was last seen";
    PRIORITY: i64 = "priority", "Its priority; higher goes first";
    ARRAY: Id = "array", "The id of its job array";
    DEPENDS_ON: Text = "depends_on", "The ids of the jobs that must end before it starts";
    THINK_TIME: Duration = "think_time", "Seconds from the end of those jobs to its submission";
    LEASE: Text = "lease", "When it wants to run: best_effort, immediate, reservation or deadline";
    REQUESTED_START: Time = "requested_start", "When a reservation must start, or a deadline lease first may";
    DEADLINE: Time = "deadline", "When it must have ended";
    PREEMPTIBLE: bool = "preemptible", "Whether it may be preempted";
    OVERHEAD: Duration = "overhead", "Seconds of this run that did no useful work: resuming, or work later lost";
    ESTIMATE_USED: Duration = "estimate_used", "Seconds that a replay expected it to run, when it arrived";
    EXECUTABLE: Text = "executable", "The program that it ran";
    IMAGE: Text = "image", "The disk image that it boots";
    IMAGE_SIZE: Bytes = "image_mib", "The size of that image, in MiB";
    PARTITION: Text = "partition", "The partition, where a log has queues too";
    CPU_TIME: Duration = "cpu_time", "Seconds of CPU time used, averaged over its CPUs";
    USED_MEMORY: Bytes = "used_memory_mib", "Memory that it used in all, in MiB";
    SWF_ORIGINAL: Text = "swf_original", "SWF fields that no other column holds, by number: `4=300 5=-1`";
}

/// The named column called `name`.
pub fn field(name: &str) -> Option<&'static Field> {
    FIELDS.iter().find(|field| field.name == name)
}

/// Where a column stands in the job table; columns without a name of ours come last.
pub fn position(name: &str) -> usize {
    FIELDS.iter().position(|field| field.name == name).unwrap_or(FIELDS.len())
}
