//! The rows of `sinfo`: nodes, with one of their partitions each.

use std::sync::Arc;

use jobtrace_model::{Error, Result, hostlist, slurm::is_unset};

use super::{
    Cluster, Place,
    listing::Row,
    nodes::{Members, Node},
};

/// The columns that name nodes.
pub(super) const HOSTS: [&str; 2] = ["NODELIST", "HOSTNAMES"];
pub(super) const COMMAND: &str = "save the output of `sinfo -N -o '%N|%P|%c|%m|%G|%f|%w|%l'`";

pub(super) fn read(cluster: &mut Cluster, row: &Row<'_>, place: &Place) -> Result<()> {
    let hosts = row.get(&HOSTS).filter(|hosts| !is_unset(hosts)).unwrap_or_default();
    if row.get(&["CPUS", "S:C:T"]).is_none() {
        return Err(Error::input("this list does not say how many CPUs the nodes have").hint(COMMAND));
    }
    let mut node = Node::default();
    let columns = [
        ("CPUS", "CPUs"),
        ("MEMORY", "RealMemory"),
        ("GRES", "Gres"),
        ("WEIGHT", "Weight"),
        // `sinfo -l` calls this column AVAIL_FE, and cuts its cells with no sign.
        ("AVAIL_FEATURES", "Features"),
    ];
    for (column, key) in columns {
        if let Some(cell) = row.get(&[column]) {
            node.set(key, cell).map_err(|error| error.in_column(column))?;
        }
    }
    let layout = row.get(&["S:C:T"]).into_iter().flat_map(|cell| cell.split(':'));
    for (key, count) in ["Sockets", "CoresPerSocket", "ThreadsPerCore"].into_iter().zip(layout) {
        node.set(key, count).map_err(|error| error.in_column("S:C:T"))?;
    }
    if row.get(&["GRES"]).is_none() {
        cluster.notes.add(format!("{} has no GRES column, so it tells nothing of GPUs", place.file));
    }
    let node = Arc::new(node);
    hostlist::expand(hosts)?.into_iter().try_for_each(|name| cluster.nodes.define(name, &node))?;

    let Some(partition) = row.get(&["PARTITION"]).filter(|name| !is_unset(name)) else { return Ok(()) };
    let at = cluster.partition(partition.trim_end_matches('*'));
    cluster.slurm.partitions[at].default |= partition.ends_with('*');
    let columns =
        [("TIMELIMIT", "MaxTime"), ("PRIO_TIER", "PriorityTier"), ("PRIO_JOB_FACTOR", "PriorityJobFactor")];
    for (column, key) in columns {
        if let Some(cell) = row.get(&[column]) {
            cluster.slurm.set_partition(at, key, cell).map_err(|error| error.in_column(column))?;
        }
    }
    let members = cluster
        .nodes
        .members
        .entry(at)
        .or_insert_with(|| Members { list: String::new(), place: place.clone() });
    members.list.extend([",", hosts]);
    Ok(())
}
