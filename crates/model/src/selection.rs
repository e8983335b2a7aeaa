//! Nodes as users name them: by queue, host name, GPU type or feature.

use crate::{Error, NodeGroup, Platform, Resource, Result, hostlist};

impl NodeGroup {
    /// What its host names begin with, before their number.
    pub fn stem(&self) -> Option<&str> {
        let stem = self.names.first()?.trim_end_matches(|c: char| c.is_ascii_digit());
        Some(stem.trim_end_matches(['-', '_'])).filter(|stem| !stem.is_empty())
    }

    /// Whether a job could not tell its nodes from those of `other`.
    pub fn is_like(&self, other: &Self) -> bool {
        let memory = |group: &Self| group.memory.or(group.untracked_memory);
        (self.cpus, self.gpus, memory(self), self.weight)
            == (other.cpus, other.gpus, memory(other), other.weight)
            && (&self.gpu_type, &self.features, &self.cluster)
                == (&other.gpu_type, &other.features, &other.cluster)
            && self.queues.len() == other.queues.len()
            && self.queues.iter().all(|queue| other.queues.contains(queue))
    }
}

impl Platform {
    /// Whether it is one pool, with no node boundaries.
    pub fn is_pool(&self) -> bool {
        matches!(&self.groups[..], [pool] if pool.count == 1 && pool.names.is_empty())
    }

    /// The places of the groups that `name` stands for. It is the first of these that any group has:
    /// the stem of host names, a queue, a GPU type, a feature, a host, or `gpu` or `cpu` for nodes with
    /// and without GPUs.
    pub fn select(&self, name: &str) -> Result<Vec<usize>> {
        let is = |word: &str| word.eq_ignore_ascii_case(name);
        let hosts = hostlist::expand(name).unwrap_or_default();
        let has_gpus = |group: &NodeGroup| group.per_node(Resource::Gpus) > Some(0);
        let meanings: [&dyn Fn(&NodeGroup) -> bool; 6] = [
            &|group| group.stem().is_some_and(is),
            &|group| group.queues.iter().any(|it| is(it)),
            &|group| group.gpu_type.iter().flat_map(|types| types.split('|')).any(is),
            &|group| group.features.iter().any(|it| is(it)),
            &|group| group.names.iter().any(|it| hosts.contains(it)),
            &|group| if has_gpus(group) { is("gpu") } else { is("cpu") },
        ];
        let places = |means: &dyn Fn(&NodeGroup) -> bool| {
            (0..self.groups.len()).filter(|at| means(&self.groups[*at])).collect()
        };
        meanings.into_iter().map(places).find(|places: &Vec<usize>| !places.is_empty()).ok_or_else(|| {
            let mut unreachable = self.slurm.iter().flat_map(|slurm| &slurm.unreachable);
            if unreachable
                .any(|host| hosts.contains(host) || is(host.trim_end_matches(|c: char| c.is_ascii_digit())))
            {
                return Error::input(format!(
                    "no partition has the nodes `{name}`, so no job can reach them"
                ))
                .hint("add them to the Nodes= of a partition");
            }
            let names = self.groups.iter().flat_map(|group| {
                let listed = group.queues.iter().chain(&group.gpu_type).chain(&group.features);
                listed.map(String::as_str).chain(group.stem()).chain([if has_gpus(group) {
                    "gpu"
                } else {
                    "cpu"
                }])
            });
            Error::unknown("group of nodes", name, names.collect::<std::collections::BTreeSet<_>>())
        })
    }
}
