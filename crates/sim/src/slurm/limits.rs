//! The limits of partitions, QOS and associations: on one job, and on the jobs that run at once.
//!
//! Where several state the same limit, the partition's QOS stands over the job's, and that over
//! the association's.

use jobtrace_model::{
    Duration,
    slurm::{Holding, Qos, Tres},
};
use rustc_hash::FxHashMap;

use super::{cluster::Cluster, jobs::Profile};

/// Whose running jobs are counted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Owner {
    Qos(usize),
    UserInQos(usize, u32),
    AccountInQos(usize, usize),
    Association(usize),
    Array(u32),
}

/// What is counted; a trackable resource goes by its name.
const JOBS: &str = "jobs";
const NODES: &str = "node";

#[derive(Debug)]
struct Counter {
    what: String,
    used: f64,
    /// For a count of nodes, the jobs on each, since a node counts once.
    nodes: FxHashMap<u32, u32>,
}

/// A counter that a job adds to, and the most that it may then stand at.
#[derive(Clone, Debug)]
pub(super) struct Rule {
    counter: usize,
    most: f64,
    name: &'static str,
}

/// What one job adds to a counter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    counter: u32,
    amount: f64,
    most: f64,
    of_nodes: bool,
}

#[derive(Debug, Default)]
pub(super) struct Limits {
    counters: Vec<Counter>,
    places: FxHashMap<(Owner, String), usize>,
}

/// The QOS whose limits hold for a job, the one that prevails first.
fn qos_in_force<'a>(cluster: &'a Cluster, profile: &Profile) -> Vec<(usize, &'a Qos)> {
    let mut both: Vec<_> =
        [cluster.partitions[profile.partition].qos, profile.qos].into_iter().flatten().collect();
    both.dedup();
    if profile.qos.is_some_and(|qos| cluster.slurm.qos[qos].has_flag("OverPartQOS")) {
        both.reverse();
    }
    both.into_iter().map(|at| (at, &cluster.slurm.qos[at])).collect()
}

impl Limits {
    fn counter(&mut self, owner: Owner, what: &str) -> usize {
        *self.places.entry((owner, what.to_owned())).or_insert_with(|| {
            self.counters.push(Counter { what: what.to_owned(), used: 0.0, nodes: FxHashMap::default() });
            self.counters.len() - 1
        })
    }

    /// The limits on the running jobs of a profile.
    pub fn rules(&mut self, cluster: &Cluster, profile: &Profile) -> Vec<Rule> {
        let (mut rules, mut settled) = (Vec::new(), Vec::<(&str, String)>::new());
        let mut add =
            |names: [&'static str; 2], kind, owner, jobs: Option<u32>, tres: &Tres, settles: bool| {
                let jobs = jobs.map(|most| (names[0], JOBS, f64::from(most)));
                for (name, what, most) in
                    jobs.into_iter().chain(tres.0.iter().map(|it| (names[1], &*it.0, it.1)))
                {
                    // A job that a limit does not bind still counts toward it.
                    let binds = !settled.contains(&(kind, what.to_owned()));
                    settled.extend(settles.then(|| (kind, what.to_owned())));
                    rules.push(Rule {
                        counter: self.counter(owner, what),
                        most: if binds { most } else { f64::INFINITY },
                        name,
                    });
                }
            };
        let account = cluster.accounts.parents[profile.association].unwrap_or(0);
        for (at, qos) in qos_in_force(cluster, profile) {
            add(["GrpJobs", "GrpTRES"], "group", Owner::Qos(at), qos.group_jobs, &qos.group_tres, true);
            let (user, account) = (Owner::UserInQos(at, profile.user), Owner::AccountInQos(at, account));
            add(["MaxJobsPU", "MaxTRESPU"], "user", user, qos.user_jobs, &qos.user_tres, true);
            add(["MaxJobsPA", "MaxTRESPA"], "account", account, qos.account_jobs, &qos.account_tres, true);
        }
        for (at, it) in cluster.accounts.line(profile.association) {
            add(
                ["GrpJobs", "GrpTRES"],
                "group",
                Owner::Association(at),
                it.group_jobs,
                &it.group_tres,
                false,
            );
        }
        let most = cluster.accounts.inherited(profile.association, |it| it.max_jobs);
        add(["MaxJobs", ""], "user", Owner::Association(profile.association), most, &Tres::default(), false);
        rules
    }

    /// The rule that at most so many tasks of an array run at once.
    pub fn throttle(&mut self, array: u32, most: i64) -> Rule {
        Rule { counter: self.counter(Owner::Array(array), JOBS), most: most as f64, name: "throttle" }
    }

    /// What a job that holds this much adds to the counters of `rules`; or why it can never run.
    pub fn claims(&self, rules: &[Rule], held: &Holding<'_>) -> Result<Vec<Claim>, String> {
        let claim = |rule: &Rule| {
            let what = &*self.counters[rule.counter].what;
            let amount = if what == JOBS { 1.0 } else { held.of(what).unwrap_or(0.0) };
            let claim =
                Claim { counter: rule.counter as u32, amount, most: rule.most, of_nodes: what == NODES };
            (amount <= rule.most)
                .then_some(claim)
                .ok_or_else(|| format!("it alone is over {} {what}={}", rule.name, rule.most))
        };
        rules.iter().map(claim).filter(|claim| !matches!(claim, Ok(it) if it.amount == 0.0)).collect()
    }

    /// Whether a job may start. Until its `nodes` are chosen, it may yet share those of the others.
    #[inline]
    pub fn allow(&self, claims: &[Claim], nodes: Option<&[u32]>) -> bool {
        claims.iter().all(|claim| {
            let counter = &self.counters[claim.counter as usize];
            let more = match nodes {
                _ if !claim.of_nodes => claim.amount,
                Some(nodes) => nodes.iter().filter(|node| !counter.nodes.contains_key(node)).count() as f64,
                None => 0.0,
            };
            // Sums of fractions drift a little.
            counter.used + more <= claim.most + 1e-6
        })
    }

    /// Whether a job with these claims would be over a limit on nodes, if it shared none.
    pub fn lacks_nodes(&self, claims: &[Claim]) -> bool {
        claims.iter().any(|it| it.of_nodes && self.counters[it.counter as usize].used + it.amount > it.most)
    }

    /// Counts a job that starts on `nodes`, or with `starts` false ends.
    #[inline]
    pub fn count(&mut self, claims: &[Claim], nodes: &[u32], starts: bool) {
        for claim in claims {
            let counter = &mut self.counters[claim.counter as usize];
            if !claim.of_nodes {
                counter.used += if starts { claim.amount } else { -claim.amount };
                continue;
            }
            for node in nodes {
                let jobs = counter.nodes.entry(*node).or_default();
                *jobs = if starts { *jobs + 1 } else { *jobs - 1 };
                if *jobs == 0 {
                    counter.nodes.remove(node);
                }
            }
            counter.used = counter.nodes.len() as f64;
        }
    }
}

/// The longest time limit that a profile allows, with the name of the setting.
pub(super) fn longest(cluster: &Cluster, profile: &Profile) -> Option<(Duration, String)> {
    let partition = &cluster.partitions[profile.partition].settings;
    let exempt = profile.qos.is_some_and(|qos| cluster.slurm.qos[qos].has_flag("PartitionTimeLimit"));
    let own = partition
        .max_time
        .filter(|_| !exempt)
        .map(|most| (most, format!("the MaxTime of partition {}", partition.name)));
    let of_qos = |(_, qos): (usize, &Qos)| Some((qos.max_wall?, format!("the MaxWall of QOS {}", qos.name)));
    let wall = qos_in_force(cluster, profile).into_iter().find_map(of_qos).or_else(|| {
        let most = cluster.accounts.inherited(profile.association, |it| it.max_wall)?;
        Some((most, "the MaxWall of its association".to_owned()))
    });
    own.into_iter().chain(wall.filter(|_| cluster.enforces_limits())).min()
}

/// Why a job of a profile that holds this much can never run, if there is a reason.
pub(super) fn refusal(
    cluster: &Cluster,
    profile: &Profile,
    qos_name: Option<&str>,
    held: &Holding<'_>,
) -> Option<String> {
    let partition = &cluster.partitions[profile.partition].settings;
    let has_flag = |flag| profile.qos.is_some_and(|qos| cluster.slurm.qos[qos].has_flag(flag));
    let names_account = |list: &[String]| {
        cluster
            .accounts
            .line(profile.association)
            .any(|(_, ours)| list.iter().any(|it| it.eq_ignore_ascii_case(&ours.account)))
    };
    let names_qos =
        |list: &[String]| qos_name.map(|name| list.iter().any(|it| it.eq_ignore_ascii_case(name)));
    let has_account = cluster.accounts.all[profile.association].account != "root";
    let barred = [
        (matches!(partition.state, "DOWN" | "INACTIVE" | "DRAIN"), "State"),
        (
            partition.max_nodes.is_some_and(|most| held.nodes > most.into())
                && !has_flag("PartitionMaxNodes"),
            "MaxNodes",
        ),
        (held.nodes < partition.min_nodes.into() && !has_flag("PartitionMinNodes"), "MinNodes"),
        (
            has_account && !partition.allow_accounts.is_empty() && !names_account(&partition.allow_accounts),
            "AllowAccounts",
        ),
        (partition.allow_accounts.is_empty() && names_account(&partition.deny_accounts), "DenyAccounts"),
        (!partition.allow_qos.is_empty() && names_qos(&partition.allow_qos) == Some(false), "AllowQos"),
        (partition.allow_qos.is_empty() && names_qos(&partition.deny_qos) == Some(true), "DenyQos"),
    ];
    if let Some((_, setting)) = barred.into_iter().find(|(barred, _)| *barred) {
        return Some(format!("the {setting} of partition {} bars it", partition.name));
    } else if !cluster.enforces_limits() {
        return None;
    }
    let (qos, line) = (qos_in_force(cluster, profile), cluster.accounts.line(profile.association));
    let breach = |name: &str, stated: Vec<&Tres>, is_over: &dyn Fn(f64, f64) -> bool| {
        let mut all = stated.iter().flat_map(|tres| &tres.0);
        let prevailing = |what: &str| stated.iter().find_map(|tres| tres.get(what));
        let (what, bound) = all.find(|(what, bound)| {
            prevailing(what) == Some(*bound) && held.of(what).is_some_and(|amount| is_over(amount, *bound))
        })?;
        Some(format!("it is outside {name} {what}={bound}"))
    };
    let per_job = qos.iter().map(|it| &it.1.max_tres).chain(line.clone().map(|it| &it.1.max_tres));
    let per_node = qos.iter().map(|it| &it.1.max_tres_per_node).chain(line.map(|it| &it.1.max_tres_per_node));
    breach("MaxTRES", per_job.collect(), &|amount, most| amount > most)
        .or_else(|| breach("MaxTRESPerNode", per_node.collect(), &|amount, most| amount > most * held.nodes))
        .or_else(|| {
            breach("MinTRES", qos.iter().map(|it| &it.1.min_tres).collect(), &|amount, least| amount < least)
        })
}

impl Cluster {
    /// Limits that were given with no `slurm.conf` are surely meant to hold.
    pub fn enforces_limits(&self) -> bool {
        self.slurm.settings.enforce_limits || !self.slurm.configured
    }
}
