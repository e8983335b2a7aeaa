//! The share of the machine that each account was promised, and the share that it got.

use jobtrace_model::{
    Column, Notes, Resource, Result, Table, Trace, derived::Timings, job, slurm::Association,
};
use rustc_hash::FxHashMap;

use super::{TableKind, TableOptions};
use crate::ledger::{Counted, Ledger, share};

pub(super) const KIND: TableKind = TableKind {
    name: "shares",
    about: "The share promised to each Slurm account, against the share delivered",
    options: &[],
    reads: &["account", "queue", "nodes", "memory_mib", "gpu_type", "billing"],
    make: shares,
};

#[derive(Clone, Copy, Default)]
struct Use {
    jobs: i64,
    work: i128,
    started: i128,
    waited: i128,
}

/// A row for each account. Its figures include those of the accounts below it.
pub fn shares(trace: &Trace, _: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let all =
        trace.platform.iter().flat_map(|platform| &platform.slurm).flat_map(|slurm| &slurm.associations);
    let by = [job::ACCOUNT.name];
    let ledger = Ledger::of_billing(trace, &by)?.map_or_else(|| Ledger::of(trace, &by), Ok)?;
    let names = ledger.grouping.keys.text(job::ACCOUNT);
    let unpromised =
        |name: &str| Association { account: name.to_owned(), share: None, ..Association::default() };
    let logged: Vec<Association> = names.iter().flatten().map(unpromised).collect();
    let mut accounts: Vec<&Association> =
        all.clone().filter(|it| it.user.is_none() && it.account != "root").collect();
    if accounts.is_empty() {
        notes.add("nothing says what accounts were promised; add the output of `sacctmgr -P show assoc tree` with --platform");
        accounts.extend(&logged);
    }
    let places: FxHashMap<&str, usize> = accounts.iter().map(|it| it.account.as_str()).zip(0..).collect();
    let parent = |at: &usize| places.get(accounts[*at].parent.as_deref()?).copied();
    let line = |at: Option<usize>| std::iter::successors(at, parent).take(accounts.len());
    // An account that has its parent's share passes those below it up to that parent.
    let owner = |at: Option<usize>| line(at).find(|it| accounts[*it].share.is_some());
    let mut siblings = FxHashMap::<Option<usize>, f64>::default();
    for association in all.filter(|it| it.user.is_some() || it.account != "root") {
        let own = places.get(association.account.as_str()).copied();
        let above = if association.user.is_some() { own } else { own.as_ref().and_then(parent) };
        *siblings.entry(owner(above)).or_default() += f64::from(association.share.unwrap_or(0));
    }
    let part = |at: usize| Some(f64::from(accounts[at].share?) / siblings.get(&owner(parent(&at)))?.max(1.0));
    let promised = |at: usize| accounts[at].share.map(|_| line(Some(at)).filter_map(part).product::<f64>());

    let mut own: Vec<Use> =
        ledger.entries.iter().map(|it| Use { jobs: it.jobs, work: it.work[0], ..Use::default() }).collect();
    let (timings, counted) = (Timings::of(trace), Counted::of(trace));
    for (row, wait) in
        (0..trace.len()).filter(|row| counted.has(*row)).filter_map(|row| Some((row, timings.wait(row)?)))
    {
        let own = &mut own[ledger.grouping.group(row)];
        (own.started, own.waited) = (own.started + 1, own.waited + i128::from(wait.0));
    }
    let (mut uses, mut unlisted) = (vec![Use::default(); accounts.len()], 0);
    for (group, own) in own.iter().enumerate() {
        let place = names.get(group).and_then(|name| places.get(name)).copied();
        unlisted += if place.is_none() { own.jobs as usize } else { 0 };
        for at in line(place) {
            let Use { jobs, work, started, waited } = uses[at];
            uses[at] = Use {
                jobs: jobs + own.jobs,
                work: work + own.work,
                started: started + own.started,
                waited: waited + own.waited,
            };
        }
    }
    notes.count(unlisted, "job", "of no listed account, which count toward the whole");
    let whole: i128 = own.iter().map(|it| it.work).sum();
    let mut table = Table::new(accounts.len(), trace.clock().clone());
    table.set("account", Column::text(accounts.iter().map(|it| Some(&it.account))));
    if (0..accounts.len()).any(|at| parent(&at).is_some()) {
        table.set("parent", Column::text(accounts.iter().map(|it| it.parent.as_ref())));
    }
    let mean_wait = |it: &Use| Some(jobtrace_model::Duration(it.waited.checked_div(it.started)? as i64));
    Ok(table
        .with("jobs", Column::of(uses.iter().map(|it| Some(it.jobs))))
        .with("billing_hours", Column::floats(uses.iter().map(|it| Some(Resource::Cpus.hours(it.work)))))
        .with("promised_share", Column::floats((0..accounts.len()).map(promised)))
        .with("delivered_share", Column::floats(uses.iter().map(|it| share(it.work, whole))))
        .with("mean_wait", Column::of(uses.iter().map(mean_wait))))
}
