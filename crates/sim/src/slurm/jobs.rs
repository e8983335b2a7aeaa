//! The jobs as Slurm sees them. What many jobs have in common is worked out once.

use jobtrace_model::{
    Duration, Notes, Request, Requests, Resource, Result, State, States, Text, job,
    slurm::{CONSTRAINTS, RESERVATION},
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Second,
    cluster::{Cluster, holding},
    limits::{self, Claim, Limits},
    node_set::NodeSet,
    preemption::Standings,
    priority, second, seconds,
};
use crate::{Workload, policy::Overrun};

/// What Slurm plans with when a job has no time limit.
pub(super) const YEAR: Second = 365 * 86_400;

/// What a job needs of one node, and of which nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Kind {
    /// A place in [`Jobs::scopes`].
    pub scope: u32,
    /// `None` for a whole node.
    pub each: Option<[i64; 3]>,
    /// The job's standing, if the jobs that it can preempt count as gone.
    pub preempting: Option<u32>,
}

impl Kind {
    /// Whether only a node with no jobs can take it.
    #[inline]
    pub fn needs_empty(&self) -> bool {
        self.each.is_none() && self.preempting.is_none()
    }
}

/// So many nodes, with the same on each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub nodes: u32,
    pub each: [i64; 3],
    /// Places in [`Jobs::kinds`]: with no preemption, and with any that the job may do.
    pub polite: u32,
    pub kind: u32,
}

impl Part {
    /// A node's free CPUs as they count in the choice of nodes. For a job with GPUs, Slurm first cuts
    /// them to what the job takes.
    #[inline]
    pub fn sees(&self, free_cpus: i64) -> i64 {
        if self.each[Resource::Gpus as usize] > 0 { 1 } else { free_cpus }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Demand {
    /// The largest first, so that a node that takes one takes any later one.
    pub parts: SmallVec<[Part; 1]>,
    pub nodes: u32,
    /// Whether nothing else may run on its nodes.
    pub exclusive: bool,
    /// The amounts that it is counted as holding.
    pub counted: [i64; 3],
    pub billing: f64,
}

/// Whose job it is, and where it was sent.
#[derive(Clone, Debug)]
pub(super) struct Profile {
    pub partition: usize,
    pub qos: Option<usize>,
    pub association: usize,
    pub user: u32,
    pub usage_factor: f64,
    /// Its place in [`Standings`].
    pub standing: u32,
    /// Jobs of a higher tier go first, whatever their priority.
    pub tier: u32,
    pub reserves: bool,
}

/// A job. Those of the workload come first, and then the ones that only waited.
#[derive(Clone, Debug)]
pub(super) struct Task {
    pub demand: u32,
    pub profile: u32,
    /// A place in [`Jobs::claims`].
    pub claims: u32,
    /// Its array, from 1; else 0.
    pub array: u32,
    pub booking: Option<u32>,
    /// Its place in the order of submission.
    pub serial: u32,
    pub limit: Second,
    pub accrues_from: Second,
    pub fixed_priority: f64,
}

#[derive(Default)]
pub(super) struct Jobs {
    pub tasks: Vec<Task>,
    pub demands: Vec<Demand>,
    pub kinds: Vec<Kind>,
    pub scopes: Vec<NodeSet>,
    pub profiles: Vec<Profile>,
    pub claims: Vec<Vec<Claim>>,
    /// Why each job that can never run cannot.
    pub refusals: FxHashMap<u32, String>,
    /// The jobs that never ran, each with when it joined the queue and when it left.
    pub withdrawn: Vec<(u32, Second, Second)>,
    /// The least that any job needs of a node.
    pub least: [i64; 3],
}

/// All about a job that follows from its request, profile and array.
#[derive(Clone)]
struct Terms {
    demand: u32,
    claims: u32,
    refusal: Option<String>,
}

struct Builder<'a> {
    cluster: &'a mut Cluster,
    standings: &'a Standings,
    limits: &'a mut Limits,
    jobs: Jobs,
    kinds: FxHashMap<Kind, u32>,
    scopes: FxHashMap<Vec<bool>, u32>,
}

impl Jobs {
    pub fn new(
        workload: &Workload,
        overrun: Overrun,
        cluster: &mut Cluster,
        standings: &Standings,
        limits: &mut Limits,
        notes: &mut Notes,
    ) -> Result<Self> {
        let table = &workload.trace.jobs;
        let requests = Requests::of(table, &workload.platform)?;
        let [users, accounts, qos, arrays, constraints, reservations]: [Text; 6] =
            [job::USER, job::ACCOUNT, job::QOS, job::ARRAY, CONSTRAINTS, RESERVATION]
                .map(|key| table.text(key).distinct());
        let [submit, eligible] = [job::SUBMIT, job::ELIGIBLE].map(|key| table.values(key));
        let throttles = super::arrays::throttles(table, &arrays, notes);
        let withdrawn = withdrawn(workload);
        let ran = workload.jobs.iter().map(|job| (job.row as usize, job.runtime));
        let rows: Vec<_> = ran.chain(withdrawn.iter().map(|it| (it.0, Duration::ZERO))).collect();
        let partitions: Vec<usize> =
            requests.distinct.iter().map(|it| cluster.partition(it.queue.as_deref())).collect();
        let jobs = Self { claims: vec![Vec::new()], ..Self::default() };
        let mut builder = Builder {
            cluster,
            standings,
            limits,
            jobs,
            kinds: FxHashMap::default(),
            scopes: FxHashMap::default(),
        };
        let (mut profiles, mut demands, mut terms) =
            (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        let (mut rules, mut longest, mut fixed) = (Vec::new(), Vec::new(), FxHashMap::default());
        let (time_limit, mut unlimited, mut unbooked) = (table.values(job::TIME_LIMIT), 0, 0);

        for (id, &(row, runtime)) in (0..).zip(&rows) {
            let at = requests.of_row[row];
            let (request, partition) = (&requests.distinct[at as usize], partitions[at as usize]);
            let key = (partition, users.code(row), accounts.code(row), qos.code(row));
            let profile: u32 = *profiles.entry(key).or_insert_with(|| {
                let user = (users.code(row).map_or(0, |code| code + 1), users.get(row).unwrap_or("unknown"));
                let profile = builder.profile(partition, user, accounts.get(row), qos.get(row));
                let enforced = builder.cluster.enforces_limits();
                rules.push(if enforced {
                    builder.limits.rules(builder.cluster, &profile)
                } else {
                    Vec::new()
                });
                longest.push(limits::longest(builder.cluster, &profile));
                builder.jobs.profiles.push(profile);
                rules.len() as u32 - 1
            });
            let standing = builder.jobs.profiles[profile as usize].standing;
            let throttle = arrays.code(row).and_then(|array| Some((array, throttles[array as usize]?)));
            let terms: &Terms =
                terms.entry((at, profile, constraints.code(row), throttle)).or_insert_with(|| {
                    let demand = *demands.entry((at, constraints.code(row), standing)).or_insert_with(|| {
                        builder.demand(request, partition, constraints.get(row), standing)
                    });
                    let throttle = throttle.map(|(array, most)| builder.limits.throttle(array, most));
                    let rules: Vec<_> = rules[profile as usize].iter().cloned().chain(throttle).collect();
                    builder.terms(demand, profile, request, qos.get(row), &rules)
                });

            let (cluster, longest) = (&*builder.cluster, &longest[profile as usize]);
            let asked = time_limit.get(row).filter(|limit| limit.0 > 0 && *limit < Duration::UNLIMITED);
            let too_long = longest.as_ref().filter(|(most, _)| asked.is_some_and(|asked| asked > *most));
            let refusal =
                terms.refusal.clone().or(too_long.map(|(_, by)| format!("its time limit is over {by}")));
            builder.jobs.refusals.extend(refusal.map(|why| (id, why)));
            let default =
                cluster.partitions[partition].settings.default_time.filter(|_| time_limit.get(row).is_none());
            let limit = asked.or(default).or(longest.as_ref().map(|it| it.0));
            unlimited += usize::from(limit.is_none());
            let limit = limit.map_or(YEAR, seconds).min(YEAR);
            let limit =
                if overrun == Overrun::Kill && asked.is_some() { limit } else { limit.max(seconds(runtime)) };

            let settings = &cluster.slurm.settings;
            let timed = settings.has_flag("SMALL_RELATIVE_TO_TIME").then_some(limit);
            let fixed_priority = *fixed.entry((terms.demand, profile, timed)).or_insert_with(|| {
                let (demand, profile) =
                    (&builder.jobs.demands[terms.demand as usize], &builder.jobs.profiles[profile as usize]);
                let held = holding(demand.counted, demand.nodes, request.gpu_type.as_deref());
                if settings.is_multifactor() {
                    priority::fixed_part(cluster, profile, &held, limit)
                } else {
                    0.0
                }
            });
            let booking =
                reservations.get(row).and_then(|name| cluster.bookings.iter().position(|it| it.name == name));
            unbooked += usize::from(booking.is_none() && reservations.get(row).is_some());
            let accrues =
                submit.get(row).max(eligible.get(row).filter(|_| !settings.has_flag("ACCRUE_ALWAYS")));
            builder.jobs.tasks.push(Task {
                demand: terms.demand,
                profile,
                claims: terms.claims,
                array: arrays.code(row).map_or(0, |code| code + 1),
                booking: booking.map(|at| at as u32),
                serial: 0,
                limit: limit.max(1),
                accrues_from: accrues.map_or(0, second),
                fixed_priority,
            });
        }
        notes.count(
            unlimited,
            "job",
            "had no time limit, nor a partition with one, and so Slurm plans for a year",
        );
        notes.count(
            unbooked,
            "job",
            "ran in reservations that the platform lacks, and got replayed outside them",
        );

        let mut jobs = builder.jobs;
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by_key(|id| (submit.get(rows[*id].0), rows[*id].0));
        (0..).zip(order).for_each(|(serial, id)| jobs.tasks[id].serial = serial);
        let ids =
            (workload.jobs.len() as u32..).zip(withdrawn).filter(|(id, _)| !jobs.refusals.contains_key(id));
        jobs.withdrawn = ids.map(|(id, (_, joined, left))| (id, joined, left)).collect();
        notes.count(
            jobs.withdrawn.len(),
            "job",
            "that never ran held a place in the queue until leaving it, or until there was room",
        );
        let parts = jobs.demands.iter().flat_map(|demand| &demand.parts);
        jobs.least =
            parts.fold([i64::MAX; 3], |least, part| [0, 1, 2].map(|at| least[at].min(part.each[at])));
        Ok(jobs)
    }

    #[inline]
    pub fn demand(&self, job: u32) -> &Demand {
        &self.demands[self.tasks[job as usize].demand as usize]
    }

    #[inline]
    pub fn profile(&self, job: u32) -> &Profile {
        &self.profiles[self.tasks[job as usize].profile as usize]
    }

    #[inline]
    pub fn claims(&self, job: u32) -> &[Claim] {
        &self.claims[self.tasks[job as usize].claims as usize]
    }

    /// The nodes that can take a kind.
    #[inline]
    pub fn scope(&self, kind: u32) -> &NodeSet {
        &self.scopes[self.kinds[kind as usize].scope as usize]
    }
}

/// The rows of the jobs that waited and never ran, each with when it joined the queue and when it left.
fn withdrawn(workload: &Workload) -> Vec<(usize, Second, Second)> {
    let table = &workload.trace.jobs;
    let [submit, eligible, end] = [job::SUBMIT, job::ELIGIBLE, job::END].map(|key| table.values(key));
    let (states, last_seen) = (States::of(table), workload.trace.span().map(|span| span.end));
    let stay = |row: usize| {
        // Where a log has times of eligibility, a job with none was held, and so in nobody's way.
        let joined = if eligible.is_empty() { submit.get(row)? } else { eligible.get(row)? };
        let left = match states.get(row) {
            Some(State::Pending) => last_seen?,
            Some(State::Rejected | State::Skipped) => return None,
            _ => end.get(row)?,
        };
        (joined < left).then(|| (row, second(joined), second(left)))
    };
    let never_ran = workload.skipped.iter().filter(|(_, why)| *why == crate::workload::Skip::NeverRan);
    never_ran.filter_map(|(row, _)| stay(*row as usize)).collect()
}

impl Builder<'_> {
    fn profile(
        &mut self,
        partition: usize,
        user: (u32, &str),
        account: Option<&str>,
        qos: Option<&str>,
    ) -> Profile {
        let Cluster { accounts, partitions, .. } = self.cluster;
        let association =
            accounts.user(account.unwrap_or_default(), user.1, &partitions[partition].settings.name);
        let cluster = &*self.cluster;
        let default = || cluster.accounts.inherited(association, |it| it.default_qos.as_deref());
        let qos = cluster.qos(qos.or_else(default).or(Some("normal")));
        let standing = self.standings.of(&cluster.partitions[partition].settings, qos);
        let stated = qos.map(|qos| &cluster.slurm.qos[qos]);
        Profile {
            partition,
            qos,
            association,
            user: user.0,
            usage_factor: stated.map_or(1.0, |qos| qos.usage_factor),
            standing,
            tier: self.standings.precedence(standing) << 16
                | cluster.partitions[partition].settings.tier.min(0xffff),
            reserves: !stated.is_some_and(|qos| qos.has_flag("NoReserve")),
        }
    }

    fn demand(
        &mut self,
        request: &Request,
        partition: usize,
        constraint: Option<&str>,
        standing: u32,
    ) -> u32 {
        let (platform, settings) = (&self.cluster.platform, &self.cluster.slurm.settings);
        let partition = &self.cluster.partitions[partition].settings;
        let meets = platform.meeting(constraint);
        let narrowed = meets.contains(&false).then(|| {
            let groups = platform.groups.iter().zip(&meets).filter(|it| *it.1).map(|it| it.0.clone());
            jobtrace_model::Platform { groups: groups.collect(), ..Default::default() }
        });
        let divided = request.division(narrowed.as_ref().unwrap_or(platform));
        let mut demand = Demand { exclusive: partition.is_exclusive(settings), ..Demand::default() };
        for part in divided.into_iter().flat_map(|division| division.parts) {
            let size = |group: &jobtrace_model::NodeGroup| Resource::ALL.map(|it| group.per_node_at(it, 100));
            let takes = |(group, meets): (_, &bool)| {
                *meets
                    && request.may_use(group)
                    && part.accepts(group, platform)
                    && (0..3).all(|at| part.each[at] <= size(group)[at])
            };
            let flags: Vec<bool> = platform.groups.iter().zip(&meets).map(takes).collect();
            let sizes = || platform.groups.iter().zip(&flags).filter(|it| *it.1).map(|it| size(it.0));
            let mut counted = part.each;
            if demand.exclusive {
                (0..2).for_each(|at| counted[at] = sizes().map(|size| size[at]).min().unwrap_or(0));
            }
            let whole = demand.exclusive || sizes().all(|size| size[0] > 0 && part.each[0] == size[0]);
            let scope = *self.scopes.entry(flags).or_insert_with_key(|flags| {
                self.jobs.scopes.push(self.cluster.nodes(flags.iter().copied()));
                self.jobs.scopes.len() as u32 - 1
            });
            let [polite, kind] =
                [None, self.standings.preempts_any(standing).then_some(standing)].map(|preempting| {
                    *self
                        .kinds
                        .entry(Kind { scope, each: (!whole).then_some(part.each), preempting })
                        .or_insert_with_key(|kind| {
                            self.jobs.kinds.push(*kind);
                            self.jobs.kinds.len() as u32 - 1
                        })
                });
            demand.parts.push(Part { nodes: part.count, each: part.each, polite, kind });
            demand.nodes += part.count;
            (0..3).for_each(|at| demand.counted[at] += counted[at] * i64::from(part.count));
        }
        demand.billing =
            partition.billing(&holding(demand.counted, demand.nodes, request.gpu_type.as_deref()), settings);
        self.jobs.demands.push(demand);
        self.jobs.demands.len() as u32 - 1
    }

    fn terms(
        &mut self,
        demand: u32,
        profile: u32,
        request: &Request,
        qos: Option<&str>,
        rules: &[limits::Rule],
    ) -> Terms {
        let needs = &self.jobs.demands[demand as usize];
        let mut held = holding(needs.counted, needs.nodes, request.gpu_type.as_deref());
        held.billing = needs.billing.floor();
        let claims = match needs.parts.is_empty() {
            true => Err("it does not fit on the nodes that meet its constraints".to_owned()),
            false => self.limits.claims(rules, &held),
        };
        let barred = || limits::refusal(self.cluster, &self.jobs.profiles[profile as usize], qos, &held);
        let refusal = claims.as_ref().err().cloned().or_else(barred);
        let claims = claims.ok().filter(|claims| !claims.is_empty()).map_or(0, |claims| {
            self.jobs.claims.push(claims);
            self.jobs.claims.len() as u32 - 1
        });
        Terms { demand, claims, refusal }
    }
}
