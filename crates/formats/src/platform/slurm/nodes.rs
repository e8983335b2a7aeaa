//! A cluster's nodes as its files state them one by one, and the groups that they make.

use std::{collections::BTreeMap, sync::Arc};

use jobtrace_model::{
    Bytes, Error, Milli, NodeGroup, Notes, Platform, Result, hostlist,
    slurm::{Effect, Slurm, is_unset},
};
use rustc_hash::FxHashMap;

use super::Place;

const COUNTS: &str = "CPUs Procs Boards Sockets SocketsPerBoard CoresPerSocket ThreadsPerCore CoreSpecCount RealMemory MemSpecLimit Weight";
const OTHERS: &str = "Gres Feature Features State CPUSpecList";
const IGNORED: &str = "BcastAddr CpuBind GresConf NodeAddr NodeHostname Parameters Port Reason \
    RestrictedCoresPerGPU SuspendTime TmpDisk Topology TRESWeights";

/// What is stated about one node.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Node {
    cpus: Option<u32>,
    boards: Option<u32>,
    sockets: Option<u32>,
    sockets_per_board: Option<u32>,
    cores: Option<u32>,
    threads: Option<u32>,
    system_cores: Option<u32>,
    system_cpus: Option<u32>,
    memory: Option<u32>,
    system_memory: Option<u32>,
    weight: Option<u32>,
    gres: Option<Gres>,
    features: Option<Vec<String>>,
    out_of_service: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Gres {
    gpus: u32,
    gpu_types: Vec<String>,
    others: Vec<String>,
}

impl Node {
    pub(super) fn names() -> impl Iterator<Item = &'static str> {
        [COUNTS, OTHERS, IGNORED].into_iter().flat_map(|words| words.split(' '))
    }

    /// Sets a value by its name in `slurm.conf` or in `scontrol show nodes`.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<Effect> {
        let wrong = |expected: &str| {
            Error::input(format!("{} is not a value for {key}", Error::quote(value)))
                .hint(format!("write {expected}"))
        };
        let count = match key.to_ascii_lowercase().as_str() {
            "cpus" | "procs" | "cputot" => &mut self.cpus,
            "boards" => &mut self.boards,
            "sockets" => &mut self.sockets,
            "socketsperboard" => &mut self.sockets_per_board,
            "corespersocket" => &mut self.cores,
            "threadspercore" => &mut self.threads,
            "corespeccount" => &mut self.system_cores,
            "realmemory" => &mut self.memory,
            "memspeclimit" => &mut self.system_memory,
            "weight" => &mut self.weight,
            other => {
                match other {
                    "gres" => self.gres = Some(gres(value).ok_or_else(|| wrong("`gpu:4` or `gpu:a100:4`"))?),
                    "feature" | "features" | "availablefeatures" => {
                        self.features =
                            Some(value.split(',').filter(|it| !is_unset(it)).map(str::to_owned).collect());
                    }
                    "cpuspeclist" => {
                        let listed = hostlist::expand(&format!("[{value}]"))
                            .map_err(|_| wrong("numbers such as 0-3,8"))?;
                        self.system_cpus = Some(listed.len() as u32);
                    }
                    "state" => {
                        self.out_of_service = match value.to_ascii_uppercase().as_str() {
                            "UNKNOWN" | "IDLE" | "CLOUD" => false,
                            "DOWN" | "DRAIN" | "DRAINED" | "FAIL" | "FAILING" | "FUTURE" => true,
                            _ => {
                                return Err(wrong(
                                    "one of UNKNOWN, CLOUD, DOWN, DRAIN, FAIL, FAILING, FUTURE",
                                ));
                            }
                        };
                    }
                    _ if IGNORED.split(' ').any(|it| it.eq_ignore_ascii_case(key)) => {
                        return Ok(Effect::NotModeled);
                    }
                    _ => return Ok(Effect::Unknown),
                }
                return Ok(Effect::Modeled);
            }
        };
        let (digits, unit) = value.strip_suffix(['k', 'K']).map_or((value, 1), |digits| (digits, 1024));
        let number = digits.parse::<u32>().ok().and_then(|number| number.checked_mul(unit));
        let is_memory = key.to_ascii_lowercase().contains("mem");
        *count = Some(
            number
                .ok_or_else(|| wrong(if is_memory { "a whole number of MiB" } else { "a whole number" }))?,
        );
        Ok(Effect::Modeled)
    }

    /// This node, with what `earlier` states where this one states nothing.
    fn over(&self, earlier: &Self) -> Self {
        macro_rules! merged {
            ($($field:ident)*) => {
                Self { $($field: self.$field.clone().or(earlier.$field.clone()),)* out_of_service: self.out_of_service }
            };
        }
        merged!(cpus boards sockets sockets_per_board cores threads system_cores system_cpus memory system_memory weight gres features)
    }

    /// The CPUs that are left to jobs.
    fn usable_cpus(&self) -> i64 {
        let or_one = |count: Option<u32>| i64::from(count.unwrap_or(1));
        let sockets = self
            .sockets
            .map_or(or_one(self.boards).saturating_mul(or_one(self.sockets_per_board)), i64::from);
        let cores = sockets.saturating_mul(or_one(self.cores));
        let all = self.cpus.map_or(cores.saturating_mul(or_one(self.threads)), i64::from);
        let per_core = if all == cores { 1 } else { or_one(self.threads) };
        let kept = self.system_cores.map(|cores| i64::from(cores).saturating_mul(per_core));
        (all - kept.or(self.system_cpus.map(i64::from)).unwrap_or(0)).clamp(0, 100_000_000)
    }

    fn group(&self) -> NodeGroup {
        let gres = self.gres.as_ref().filter(|gres| gres.gpus > 0);
        let memory = self.memory.map(|memory| memory.saturating_sub(self.system_memory.unwrap_or(0)));
        NodeGroup {
            cpus: Some(Milli::whole(self.usable_cpus())),
            gpus: gres.map(|gres| Milli::whole(gres.gpus.into())),
            gpu_type: gres.map(|gres| gres.gpu_types.join("|")).filter(|types| !types.is_empty()),
            // 1 is Slurm's default, which says nothing about the node.
            memory: memory.filter(|memory| *memory > 1).map(|memory| Bytes(i64::from(memory) * Bytes::MIB.0)),
            features: self.features.clone().unwrap_or_default(),
            weight: self.weight.filter(|weight| *weight != 1),
            ..NodeGroup::default()
        }
    }
}

/// Reads `gpu:a100:2(S:0-1),gpu:v100:2,nvme:1T`.
fn gres(text: &str) -> Option<Gres> {
    let plain: String = text.split(['(', ')']).step_by(2).collect();
    let mut gres = Gres::default();
    for item in plain.split(',').filter(|item| !is_unset(item)) {
        let mut parts: Vec<&str> = item.split(':').filter(|part| *part != "no_consume").collect();
        if !parts.first()?.eq_ignore_ascii_case("gpu") {
            gres.others.push(parts[0].to_owned());
            continue;
        }
        let counted = parts.len() == 3 || parts.last()?.bytes().all(|byte| byte.is_ascii_digit());
        let count: u16 = if counted { parts.pop()?.parse().ok()? } else { 1 };
        gres.gpus = gres.gpus.checked_add(count.into())?;
        match parts[1..] {
            [] => {}
            [kind] if gres.gpu_types.iter().any(|known| known == kind) => {}
            [kind] => gres.gpu_types.push(kind.to_owned()),
            _ => return None,
        }
    }
    Some(gres)
}

/// A list of hosts and node sets, and where it was stated.
#[derive(Clone, Debug)]
pub(super) struct Members {
    pub(super) list: String,
    pub(super) place: Place,
}

#[derive(Debug, Default)]
pub(super) struct Nodes {
    by_name: FxHashMap<String, Arc<Node>>,
    /// The nodes of each partition, by its place.
    pub(super) members: BTreeMap<usize, Members>,
    /// Each node set's name, nodes and feature.
    pub(super) sets: Vec<(String, Members, Option<String>)>,
    pub(super) down: Vec<Members>,
}

impl Nodes {
    pub(super) fn define(&mut self, name: String, node: &Arc<Node>) -> Result<()> {
        let merged =
            self.by_name.get(&name).map_or_else(|| node.clone(), |earlier| Arc::new(node.over(earlier)));
        self.by_name.insert(name, merged);
        if self.by_name.len() as u64 > Platform::MOST_NODES {
            return Err(Error::input(format!("there are over {} nodes", Platform::MOST_NODES)));
        }
        Ok(())
    }

    /// The groups of like neighbors, in Slurm's order of nodes, which is that of their names.
    pub(super) fn into_groups(self, slurm: &mut Slurm, notes: &mut Notes) -> Result<Vec<NodeGroup>> {
        let mut nodes: Vec<(&str, &Node)> =
            self.by_name.iter().map(|(name, node)| (&**name, &**node)).collect();
        nodes.sort_by_cached_key(|(name, _)| (natural_order(name), *name));
        let places: FxHashMap<&str, usize> =
            nodes.iter().enumerate().map(|(at, (name, _))| (*name, at)).collect();
        let mut queues = vec![Vec::new(); nodes.len()];
        for (partition, members) in self.members.iter().filter(|_| !nodes.is_empty()) {
            for at in self.resolve(members, &nodes, &places, &self.sets)? {
                if queues[at].last() != Some(partition) {
                    queues[at].push(*partition);
                }
            }
        }
        let mut is_down: Vec<bool> = nodes.iter().map(|(_, node)| node.out_of_service).collect();
        for members in &self.down {
            self.resolve(members, &nodes, &places, &self.sets)?.into_iter().for_each(|at| is_down[at] = true);
        }
        let (mut groups, mut down, mut mixed) = (Vec::<NodeGroup>::new(), Vec::new(), Vec::new());
        let mut last = None;
        for (at, (name, node)) in nodes.iter().enumerate() {
            if is_down[at] {
                down.push(*name);
                continue;
            } else if queues[at].is_empty() && !self.members.is_empty() {
                slurm.unreachable.push((*name).to_owned());
                continue;
            }
            let kind = (node.group(), &queues[at], name.trim_end_matches(|c: char| c.is_ascii_digit()));
            if last.as_ref() != Some(&kind) {
                let queues =
                    queues[at].iter().map(|partition| slurm.partitions[*partition].name.clone()).collect();
                groups.push(NodeGroup { queues, ..kind.0.clone() });
                node.gres
                    .iter()
                    .flat_map(|gres| &gres.others)
                    .for_each(|it| slurm.leave_out(format!("Gres={it}")));
                last = Some(kind);
            }
            mixed.extend(node.gres.as_ref().is_some_and(|gres| gres.gpu_types.len() > 1).then_some(*name));
            let group = groups.last_mut().expect("the first node begins a group");
            group.names.push((*name).to_owned());
            group.count += 1;
        }
        let named = |names: &[&str], what: &str| format!("{what}: {}", hostlist::compress(names));
        let unreachable: Vec<&str> = slurm.unreachable.iter().map(String::as_str).collect();
        notes.count(down.len(), "node", named(&down, "left out as down, drained or future"));
        notes.count(unreachable.len(), "node", named(&unreachable, "left out as in no partition"));
        notes.count(
            mixed.len(),
            "node",
            named(&mixed, "with GPUs of several types, each taken to serve as any of them"),
        );
        Ok(groups)
    }

    /// The places of the nodes that a list names, directly or through one of `sets`.
    fn resolve(
        &self,
        members: &Members,
        nodes: &[(&str, &Node)],
        places: &FxHashMap<&str, usize>,
        sets: &[(String, Members, Option<String>)],
    ) -> Result<Vec<usize>> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for name in hostlist::expand(&members.list).map_err(|error| members.place.blame(error))? {
            if let Some(at) = places.get(name.as_str()) {
                found.push(*at);
            } else if name.eq_ignore_ascii_case("ALL") {
                found.extend(0..nodes.len());
            } else if let Some((_, set, feature)) = sets.iter().find(|set| set.0 == name) {
                found.extend(self.resolve(set, nodes, places, &[])?);
                let has = |at: &usize| {
                    nodes[*at].1.features.iter().flatten().any(|it| Some(it) == feature.as_ref())
                };
                found.extend((0..nodes.len()).filter(has));
            } else {
                missing.push(name);
            }
        }
        if missing.is_empty() {
            return Ok(found);
        }
        let error =
            Error::input(format!("no NodeName line defines {}", Error::quote(hostlist::compress(&missing))));
        Err(members.place.blame(error.hint("correct the list, or define the nodes")))
    }
}

/// A key by which `n2` comes before `n10`.
fn natural_order(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    for part in name.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()) {
        let padding = if part[0].is_ascii_digit() { 12_usize.saturating_sub(part.len()) } else { 0 };
        key.extend(std::iter::repeat_n(b'0', padding).chain(part.iter().copied()));
    }
    key
}
