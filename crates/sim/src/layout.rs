//! A workload set against its platform under one policy: where each request may run, and in which
//! line it waits.

use jobtrace_model::{Division, Error, Milli, NodeGroup, Platform, Request, Resource, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    RequestId, Workload,
    policy::{Policy, Scope, Shares, Spanning},
};

/// So many equal pieces, each of which lies on one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pieces {
    /// How many.
    pub count: u32,
    /// What each needs of CPUs, GPUs and memory.
    pub each: [i64; 3],
    /// Which of its domain's [`Domain::classes`] they may use.
    pub class: u32,
}

/// One way to divide a job among nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Way {
    /// Its pieces, the largest first.
    pub pieces: SmallVec<[Pieces; 1]>,
    /// Whether each piece needs a node of its own.
    pub distinct_nodes: bool,
}

/// A request, as the parts of a policy see it.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    /// CPUs, GPUs and memory in all; 0 where the platform does not state one.
    pub total: [i64; 3],
    /// Its size for orders: its GPUs, else its CPUs.
    pub size: f64,
    /// The domain that it runs in.
    pub domain: u32,
    /// The line of that domain that it waits in.
    pub line: u32,
    /// The first request that needs just the same, which stands for this one in the queue.
    pub like: RequestId,
    /// Whether any node serves its queue and has its type of GPU.
    pub is_served: bool,
    /// The ways to place it, in order of preference.
    pub ways: SmallVec<[Way; 1]>,
}

/// Nodes that no job shares with any others, so that they are scheduled on their own.
#[derive(Clone, Debug, Default)]
pub struct Domain {
    /// Its groups of the platform, each with the place of its first node in the platform.
    pub groups: Vec<(usize, u32)>,
    /// Sets of its groups that pieces may use: a flag for each of `groups`.
    pub classes: Vec<Vec<bool>>,
    /// The requests that run here.
    pub requests: Vec<RequestId>,
    /// The number of its lines.
    pub lines: u32,
}

/// Where each request may run.
#[derive(Clone, Debug)]
pub struct Layout {
    /// What each request needs.
    pub needs: Vec<Need>,
    /// The independent parts of the platform.
    pub domains: Vec<Domain>,
    /// Whether a share of a GPU must lie on one device.
    pub by_device: bool,
}

impl Layout {
    /// Lays out `workload` under `policy`.
    pub fn new(workload: &Workload, policy: &Policy) -> Result<Self> {
        let platform = &workload.platform;
        let mut audiences: FxHashMap<_, Vec<bool>> = FxHashMap::default();
        for request in &workload.requests {
            let usable = || platform.groups.iter().map(|group| request.may_use(group)).collect();
            audiences.entry((&request.queue, &request.cluster)).or_insert_with(usable);
        }
        if !audiences.is_empty() && audiences.values().flatten().all(|usable| !usable) {
            return Err(no_queue_in_common(workload));
        }
        // Slurm has one queue for all its nodes.
        let all = policy.slurm.as_ref().map(|_| vec![true; platform.groups.len()]);
        let (domain_of, mut domains) = domains(platform, audiences.values().chain(&all));
        let (mut classes, mut lines) = (FxHashMap::default(), FxHashMap::default());
        let cpu_worth = match [Resource::Gpus, Resource::Cpus].map(|it| platform.total(it).unwrap_or(0)) {
            [gpus, cpus] if gpus > 0 && cpus > 0 => gpus as f64 / cpus as f64,
            _ => 1.0,
        };
        let any_gpus = workload.requests.iter().any(|request| request.amounts()[1] > 0);

        let (mut needs, mut firsts) = (Vec::with_capacity(workload.requests.len()), FxHashMap::default());
        for (id, request) in workload.requests.iter().enumerate() {
            let usable = &audiences[&(&request.queue, &request.cluster)];
            let at = usable.iter().position(|usable| *usable).map_or(0, |group| domain_of[group]);
            let domain = &mut domains[at];
            let mut ways = SmallVec::new();
            for Division { parts, distinct_nodes } in divisions(request, platform, policy) {
                let pieces = parts.into_iter().filter(|part| part.each != [0; 3]).map(|part| {
                    let key = (at, &request.queue, &request.cluster, part.gpu_type.clone());
                    let class = *classes.entry(key).or_insert_with(|| {
                        let takes = |it: usize| usable[it] && part.accepts(&platform.groups[it], platform);
                        let class: Vec<bool> = domain.groups.iter().map(|(group, _)| takes(*group)).collect();
                        domain.classes.iter().position(|known| *known == class).unwrap_or_else(|| {
                            domain.classes.push(class);
                            domain.classes.len() - 1
                        }) as u32
                    });
                    Pieces { count: part.count, each: part.each, class }
                });
                ways.extend(usable.contains(&true).then(|| Way { pieces: pieces.collect(), distinct_nodes }));
            }
            let line = *lines.entry((at, line_name(request, platform, policy.scope))).or_insert_with(|| {
                domain.lines += 1;
                domain.lines - 1
            });
            domain.requests.push(RequestId(id as u32));
            let total = request.amounts();
            let size = match total.map(|amount| Milli(amount).to_f64()) {
                [cpus, 0.0, _] => cpus * if any_gpus { cpu_worth } else { 1.0 },
                [_, gpus, _] => gpus,
            };
            let served = |pieces: &Pieces| domain.classes[pieces.class as usize].contains(&true);
            let is_served = ways.iter().any(|way: &Way| way.pieces.iter().all(served));
            let like = *firsts.entry((total, at, line, ways.clone())).or_insert(RequestId(id as u32));
            needs.push(Need { total, size, domain: at as u32, line, like, is_served, ways });
        }
        let mut pieces = needs.iter().flat_map(|need: &Need| &need.ways).flat_map(|way| &way.pieces);
        let by_device = policy.shares == Shares::Device && pieces.any(|it| it.each[1] % Milli::ONE.0 != 0);
        Ok(Self { needs, domains, by_device })
    }

    /// What a request needs.
    #[inline]
    pub fn need(&self, request: RequestId) -> &Need {
        &self.needs[request.at()]
    }

    /// Why a request that the empty platform cannot hold was refused.
    pub(crate) fn refusal(&self, workload: &Workload, policy: &Policy, request: RequestId) -> String {
        let (platform, request) = (&workload.platform, &policy.types.bind(&workload.requests[request.at()]));
        let usable = platform.only(|group| request.may_use(group));
        let whole =
            jobtrace_model::Part { count: 1, each: request.amounts(), gpu_type: request.gpu_type.clone() };
        let typed = usable.only(|group| whole.each[1] == 0 || whole.accepts(group, platform));
        let short =
            Resource::ALL.into_iter().find(|it| whole.each[*it as usize] > typed.total(*it).unwrap_or(0));
        match short {
            _ if usable.groups.is_empty() => {
                format!("no node serves queue {}", request.queue.as_deref().unwrap_or("(none)"))
            }
            _ if typed.groups.is_empty() => {
                format!("no node that it may use has GPUs of type {}", whole.gpu_type.unwrap_or_default())
            }
            Some(resource) => {
                format!(
                    "it needs more than the {} that it may use",
                    resource.show(typed.total(resource).unwrap_or(0))
                )
            }
            None if platform.varies() => "it fits no nodes that are in service from then on".to_owned(),
            None => "its parts do not fit on the nodes".to_owned(),
        }
    }
}

fn divisions(request: &Request, platform: &Platform, policy: &Policy) -> impl Iterator<Item = Division> {
    let request = policy.types.bind(request);
    let scattered = request.scattered().filter(|_| policy.span != Spanning::Fewest);
    let together = request.division(platform).filter(|_| policy.span != Spanning::Any || scattered.is_none());
    together.into_iter().chain(scattered)
}

fn line_name<'a>(request: &'a Request, platform: &Platform, scope: Scope) -> Option<&'a str> {
    request.queue.as_deref().filter(|queue| match scope {
        Scope::One => false,
        Scope::Queue => true,
        Scope::Platform => platform.groups.iter().any(|group| group.queues.iter().any(|it| it == queue)),
    })
}

/// Joins the groups that any one job may use. Gives each group's domain, and the domains.
fn domains<'a>(
    platform: &Platform,
    audiences: impl Iterator<Item = &'a Vec<bool>>,
) -> (Vec<usize>, Vec<Domain>) {
    let mut labels: Vec<usize> = (0..platform.groups.len()).collect();
    for usable in audiences {
        let mut joined = vec![false; labels.len()];
        labels.iter().zip(usable).for_each(|(label, usable)| joined[*label] |= usable);
        if let Some(least) = joined.iter().position(|joined| *joined) {
            labels.iter_mut().filter(|label| joined[**label]).for_each(|label| *label = least);
        }
    }
    let (mut domain_of, mut domains, mut first_node) = (Vec::new(), Vec::<Domain>::new(), 0);
    for (at, NodeGroup { count, .. }) in platform.groups.iter().enumerate() {
        domain_of.push(if labels[at] == at { domains.len() } else { domain_of[labels[at]] });
        domains.resize_with(domains.len().max(domain_of[at] + 1), Domain::default);
        domains[domain_of[at]].groups.push((at, first_node));
        first_node += count;
    }
    (domain_of, domains)
}

fn no_queue_in_common(workload: &Workload) -> Error {
    let some = |mut names: Vec<&str>| {
        names.sort_unstable();
        names.dedup();
        let more = if names.len() > 5 { ", ..." } else { "" };
        if names.is_empty() { "none".to_owned() } else { names[..names.len().min(5)].join(", ") + more }
    };
    let ours = workload.requests.iter().filter_map(|request| request.queue.as_deref());
    let theirs = workload.platform.groups.iter().flat_map(|group| &group.queues).map(String::as_str);
    Error::input(format!(
        "the jobs' queues ({}) and the platform's ({}) have none in common",
        some(ours.collect()),
        some(theirs.collect())
    ))
    .hint("name the column of queues with --map queue=COLUMN, or pass another --platform")
}
