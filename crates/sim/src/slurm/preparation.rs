//! Makes a trace and its platform into what Slurm would see, and says what that assumes.

use std::collections::BTreeSet;

use jobtrace_model::{
    Allocation, Duration, Error, Milli, NodeGroup, Notes, Platform, Resource, Result, State, States, Trace,
    hostlist, job,
};
use rayon::prelude::*;

use super::{Options, cluster::Cluster};
use crate::Workload;

pub(super) fn prepare(mut trace: Trace, options: &Options, notes: &mut Notes) -> Result<Trace> {
    without_lost_work(&mut trace);
    let platform = trace.platform.as_mut().expect("a workload has a platform");
    for (key, value) in &options.overrides {
        platform.configure(key, value).map_err(Error::into_usage)?;
    }
    let settings = platform.slurm.as_ref().map(|slurm| slurm.settings.clone()).unwrap_or_default();
    if platform.groups.iter().any(|group| group.pattern.is_some()) {
        return Err(Error::input(
            "Slurm has no way to leave a share of each node to jobs, as the platform's pattern does",
        )
        .hint("use another policy, or a platform with no pattern"));
    } else if settings.sched_interval.is_none() && settings.backfill_interval().is_none() {
        return Err(Error::usage("with sched_interval=-1 and no backfill, Slurm starts no job")
            .hint("switch one of them on"));
    }
    if [job::INSTANCES.name, job::SHAPES.name].map(|name| trace.jobs.remove(name).is_some()).contains(&true) {
        notes.add("jobs ask for their totals on the fewest nodes, as Slurm knows nothing of instances");
    }
    Ok(trace)
}

/// Where the cluster preempts, marks the runs that it threw away as overhead. A replay preempts by
/// itself, and would otherwise lose that work twice.
pub fn without_lost_work(trace: &mut Trace) {
    let slurm = trace.platform.as_ref().and_then(|platform| platform.slurm.as_ref());
    if !slurm.is_some_and(|slurm| slurm.preempts()) || !trace.jobs.values(job::OVERHEAD).is_empty() {
        return;
    }
    let (runs, states) = (&trace.runs, States::of(&trace.runs.rows));
    let (runtime, mut lost) = (runs.rows.values(job::RUNTIME), Vec::<(usize, Option<Duration>)>::new());
    for (part, jobs) in runs.jobs.windows(2).enumerate() {
        if jobs[0] == jobs[1] && matches!(states.get(part), Some(State::Preempted | State::Requeued)) {
            let earlier = lost.pop_if(|(row, _)| *row == jobs[0].row()).and_then(|(_, lost)| lost);
            lost.push((
                jobs[0].row(),
                Some(earlier.unwrap_or_default() + runtime.get(part).unwrap_or_default()),
            ));
        }
    }
    trace.jobs.edit(job::OVERHEAD, lost);
}

/// A pool of one resource as many nodes, each as small as the jobs allow. Slurm reserves whole nodes,
/// so on one large node it could never backfill.
pub(super) fn as_small_nodes(workload: &Workload, notes: &mut Notes) -> Option<Platform> {
    let platform = &workload.platform;
    let stated: Vec<Resource> = Resource::ALL.into_iter().filter(|it| platform.states(*it)).collect();
    let ([pool], [resource @ (Resource::Cpus | Resource::Gpus)]) = (&platform.groups[..], &stated[..]) else {
        return None;
    };
    if pool.count != 1 || !pool.names.is_empty() || !pool.in_service.is_empty() {
        return None;
    }
    let all = pool.per_node(*resource)?;
    let sizes = workload.requests.iter().map(|request| request.amounts()[*resource as usize]);
    let common = sizes.filter(|size| size % Milli::ONE.0 == 0).fold(all, |mut left, mut right| {
        while right != 0 {
            (left, right) = (right, left % right);
        }
        left
    });
    let count =
        u32::try_from(all.checked_div(common)?).ok().filter(|it| u64::from(*it) <= Platform::MOST_NODES)?;
    notes.add(format!("the pool stands for {count} nodes of {} each", resource.show(common)));
    let each = |of: Resource| (of == *resource).then_some(Milli(common));
    let nodes = NodeGroup { count, cpus: each(Resource::Cpus), gpus: each(Resource::Gpus), ..pool.clone() };
    Some(Platform { groups: vec![nodes], ..platform.clone() })
}

pub(super) fn note_assumptions(workload: &Workload, cluster: &Cluster, is_warm: bool, notes: &mut Notes) {
    let (slurm, settings) = (&cluster.slurm, &cluster.slurm.settings);
    if !slurm.configured {
        notes.add("no slurm.conf was given, so Slurm's default settings hold");
    }
    let left_out = slurm.not_modeled();
    if !left_out.is_empty() {
        notes.add(format!("these settings bear on scheduling and are not modeled: {}", left_out.join("; ")));
    }
    let add_list = |command: &str| format!("add the output of `sacctmgr -P show {command}` with --platform");
    if settings.is_multifactor() && settings.weight_fair_share > 0 {
        let how = add_list("assoc tree");
        notes.count(
            cluster.accounts.invented,
            "association",
            format_args!("not listed, and given one share each; {how}"),
        );
        if is_warm {
            notes.add(
                "fair share knows no usage from before the log; dump an earlier start, and pass --since",
            );
        }
    }
    let weighs_qos = settings.is_multifactor() && settings.weight_qos > 0;
    if slurm.qos.is_empty()
        && (weighs_qos || settings.enforce_limits || settings.preempt_type == "preempt/qos")
    {
        notes.add(format!("no QOS is listed, so none has a priority or limits; {}", add_list("qos")));
    }
    let limited =
        slurm.qos.iter().any(|it| it.limits_jobs()) || slurm.associations.iter().any(|it| it.limits_jobs());
    if limited && !cluster.enforces_limits() {
        notes.add("the limits of accounts and QOS do not hold, as AccountingStorageEnforce lacks `limits`");
    }
    note_unknown_hosts(workload, cluster, notes);
}

fn note_unknown_hosts(workload: &Workload, cluster: &Cluster, notes: &mut Notes) {
    let allocations = workload.trace.jobs.text(job::ALLOCATION);
    if allocations.is_empty() || workload.platform.groups.iter().all(|group| group.names.is_empty()) {
        return;
    }
    let places = cluster.places();
    let unknown = |cell: &&str| match Allocation::parse(cell) {
        Ok(Allocation::Hosts(hosts)) => hosts.into_iter().filter(|host| !places.contains_key(host)).collect(),
        _ => Vec::new(),
    };
    let of_code: Vec<Vec<String>> = allocations.words().collect::<Vec<_>>().par_iter().map(unknown).collect();
    let codes = workload.jobs.iter().filter_map(|job| allocations.code(job.row as usize));
    let strays: Vec<&Vec<String>> =
        codes.map(|code| &of_code[code as usize]).filter(|it| !it.is_empty()).collect();
    let hosts: BTreeSet<&String> = strays.iter().copied().flatten().collect();
    let named = hostlist::compress(&hosts.into_iter().collect::<Vec<_>>());
    let named = Error::quote(named);
    notes.count(
        strays.len(),
        "job",
        format_args!("ran on nodes that the platform lacks ({named}), and got replayed on the others"),
    );
}
