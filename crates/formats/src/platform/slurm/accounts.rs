//! The rows of `sacctmgr show assoc`, `sacctmgr show qos` and `sshare`.

use jobtrace_model::{
    Error, Result,
    slurm::{Association, Qos, Record, Slurm, is_unset},
};
use rustc_hash::FxHashMap;

use super::{Cluster, listing::Row};

/// Columns that, beside `Name`, tell a list of QOS.
pub(super) const QOS_COLUMNS: [&str; 9] = [
    "Priority",
    "UsageFactor",
    "Preempt",
    "GrpTRES",
    "GrpJobs",
    "MaxWall",
    "MaxTRES",
    "MaxTRESPU",
    "MaxJobsPU",
];

/// `above` holds the accounts that the row may stand under in a tree, each with its indent.
pub(super) fn read_association(
    cluster: &mut Cluster,
    row: &Row<'_>,
    above: &mut Vec<(usize, String)>,
) -> Result<()> {
    let mut association: Association = record(row, &mut cluster.slurm)?;
    if association.account.is_empty() {
        return Err(Error::input("the row names no account").hint("keep the Account column"));
    }
    if association.user.is_none() {
        let cell = row.0.iter().find(|(name, _)| name.eq_ignore_ascii_case("Account")).map_or("", |it| it.1);
        let indent = cell.len() - cell.trim_start().len();
        above.retain(|(theirs, _)| *theirs < indent);
        association.parent = association.parent.or(above.last().map(|(_, account)| account.clone()));
        above.push((indent, association.account.clone()));
    }
    let owner = row.get(&["Cluster"]).filter(|name| !name.is_empty()).map(str::to_owned);
    cluster.associations.push((owner, association));
    Ok(())
}

pub(super) fn read_qos(cluster: &mut Cluster, row: &Row<'_>) -> Result<()> {
    let qos: Qos = record(row, &mut cluster.slurm)?;
    cluster.slurm.qos.retain(|earlier| earlier.name != qos.name);
    cluster.slurm.qos.push(qos);
    Ok(())
}

fn record<R: Record>(row: &Row<'_>, slurm: &mut Slurm) -> Result<R> {
    let mut record = R::default();
    for (name, cell) in row.0.iter().filter(|(_, cell)| !is_unset(cell.trim())) {
        let is_limit = ["grp", "max", "minprio", "usagethres"]
            .iter()
            .any(|it| name.to_ascii_lowercase().starts_with(it));
        if !record.set(name, cell).map_err(|error| error.in_column(name))? && is_limit {
            slurm.leave_out(format!("the limit {name}"));
        }
    }
    Ok(record)
}

/// The associations of the cluster that the settings name, or of the only one that has any. Of two
/// rows for the same association, the later stands.
pub(super) fn of_one_cluster(
    all: Vec<(Option<String>, Association)>,
    slurm: &Slurm,
) -> Result<Vec<Association>> {
    let mut clusters: Vec<String> = all.iter().filter_map(|(cluster, _)| cluster.clone()).collect();
    clusters.sort_unstable();
    clusters.dedup();
    let named = slurm.settings.cluster.as_deref().unwrap_or_default();
    let ours = clusters.iter().find(|cluster| clusters.len() == 1 || cluster.eq_ignore_ascii_case(named));
    if ours.is_none() && !clusters.is_empty() {
        return Err(Error::input(format!(
            "the associations are of several clusters: {}",
            clusters.join(", ")
        ))
        .hint("give the slurm.conf of one of them too, or add `cluster=NAME` to the sacctmgr command"));
    }
    let (mut kept, mut places) = (Vec::new(), FxHashMap::default());
    for (_, it) in all.into_iter().filter(|(cluster, _)| cluster.is_none() || cluster.as_ref() == ours) {
        let at =
            *places.entry((it.account.clone(), it.user.clone(), it.partition.clone())).or_insert(kept.len());
        match kept.get_mut(at) {
            Some(earlier) => *earlier = it,
            None => kept.push(it),
        }
    }
    Ok(kept)
}
