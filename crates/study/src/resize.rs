//! More or fewer nodes of one kind, and what they cost.

use std::collections::HashSet;

use jobtrace_model::{Error, NodeGroup, Platform, Result, hostlist};

/// Nodes that `name` stands for, and the kind among them that is added or removed first.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    /// Places of groups; those of that kind come last.
    groups: Vec<usize>,
}

impl Selection {
    /// The nodes that `name` stands for, or all. Of several kinds, the most numerous is meant.
    pub fn new(platform: &Platform, name: Option<&str>) -> Result<Self> {
        Self::of(
            platform,
            name.map_or(Ok((0..platform.groups.len()).collect()), |name| platform.select(name))?,
        )
    }

    pub fn of(platform: &Platform, mut groups: Vec<usize>) -> Result<Self> {
        let is_like = |left: usize, right: usize| platform.groups[left].is_like(&platform.groups[right]);
        let count = |kind: &usize| -> u32 {
            groups.iter().filter(|it| is_like(**it, *kind)).map(|it| platform.groups[*it].count).sum()
        };
        let kind = groups.iter().copied().rev().max_by_key(count);
        let kind = kind.ok_or_else(|| Error::usage("the platform has no such nodes"))?;
        groups.sort_by_key(|it| is_like(*it, kind));
        Ok(Self { groups })
    }

    /// Each kind of node of the platform.
    pub fn kinds(platform: &Platform) -> Vec<Self> {
        let mut kinds: Vec<Self> = Vec::new();
        for (at, group) in platform.groups.iter().enumerate() {
            match kinds.iter_mut().find(|kind| kind.model(platform).is_like(group)) {
                Some(kind) => kind.groups.push(at),
                None => kinds.push(Self { groups: vec![at] }),
            }
        }
        kinds
    }

    /// The group that new nodes join.
    pub fn model<'a>(&self, platform: &'a Platform) -> &'a NodeGroup {
        &platform.groups[self.groups[self.groups.len() - 1]]
    }

    pub fn count(&self, platform: &Platform) -> i64 {
        self.groups.iter().map(|it| i64::from(platform.groups[*it].count)).sum()
    }

    /// Adds or removes nodes until there are `count` of these. A group that is emptied is removed.
    pub fn resize(&self, platform: &mut Platform, count: i64) -> Result<()> {
        let (more, last) = (count - self.count(platform), self.groups[self.groups.len() - 1]);
        if count < 0 || platform.nodes() as i64 + more == 0 {
            let problem = format!(
                "there are only {} such nodes, and a machine needs at least one",
                self.count(platform)
            );
            return Err(Error::usage(problem));
        } else if platform.nodes() as i64 + more > Platform::MOST_NODES as i64 {
            return Err(Error::usage(format!("a platform may have at most {} nodes", Platform::MOST_NODES)));
        } else if more > 0 {
            let names = new_names(platform, &platform.groups[last], more as usize);
            let group = &mut platform.groups[last];
            group.names.extend(names);
            group.count += more as u32;
            group.in_service.iter_mut().for_each(|(_, nodes)| *nodes += more as u32);
            return Ok(());
        }
        let mut fewer = -more as u32;
        for at in self.groups.iter().rev() {
            let group = &mut platform.groups[*at];
            let gone = fewer.min(group.count);
            (group.count, fewer) = (group.count - gone, fewer - gone);
            group.names.truncate(group.count as usize);
            group.in_service.iter_mut().for_each(|(_, nodes)| *nodes = nodes.saturating_sub(gone));
        }
        platform.groups.retain(|group| group.count > 0);
        Ok(())
    }
}

/// Names that go on from the last of `group`, if it has names.
fn new_names(platform: &Platform, group: &NodeGroup, count: usize) -> Vec<String> {
    let Some(last) = group.names.last() else { return Vec::new() };
    let (stem, digits) = last.split_at(last.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let unreachable = platform.slurm.iter().flat_map(|slurm| &slurm.unreachable);
    let taken: HashSet<&String> =
        platform.groups.iter().flat_map(|group| &group.names).chain(unreachable).collect();
    let names = (u64::from(digits.parse::<u32>().unwrap_or(1)) + 1..)
        .map(|number| format!("{stem}{number:00$}", digits.len()));
    names.filter(|name| !taken.contains(name)).take(count).collect()
}

/// What one node has, and who may use it.
pub(crate) fn describe(group: &NodeGroup) -> String {
    let gpus = group.gpus.filter(|gpus| gpus.0 > 0).map(|gpus| {
        let kind = group.gpu_type.iter().map(|kind| format!("{kind} ")).collect::<String>();
        format!("{gpus} {kind}GPU{}", if gpus.to_f64() == 1.0 { "" } else { "s" })
    });
    let memory = group.memory.or(group.untracked_memory).map(|memory| memory.to_string());
    let features = (!group.features.is_empty()).then(|| format!("features {}", group.features.join("+")));
    let weight = group.weight.map(|weight| format!("weight {weight}"));
    let parts = [group.cpus.map(|cpus| format!("{cpus} CPUs")), memory, gpus, features, weight];
    let queues =
        if group.queues.is_empty() { String::new() } else { format!(" in {}", group.queues.join(" and ")) };
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ") + &queues
}

/// A line for each kind of node of which there are more or fewer.
pub(crate) fn differences(before: &Platform, after: &Platform) -> Vec<String> {
    if let ([old], [new], true) = (&before.groups[..], &after.groups[..], before.is_pool() && after.is_pool())
    {
        return (!old.is_like(new))
            .then(|| format!("the pool: {} → {}", describe(old), describe(new)))
            .into_iter()
            .collect();
    }
    let both = Platform { groups: [&before.groups[..], &after.groups].concat(), ..Platform::default() };
    let line = |kind: Selection| {
        let model = kind.model(&both);
        let [old, new] = [before, after].map(|platform| platform.only(|group| group.is_like(model)));
        let names = |platform: &Platform| -> Vec<String> {
            platform.groups.iter().flat_map(|it| it.names.clone()).collect()
        };
        let (more, fewer, verb) =
            if new.nodes() > old.nodes() { (&new, &old, "adds") } else { (&old, &new, "removes") };
        let kept: HashSet<String> = names(fewer).into_iter().collect();
        let moved: Vec<String> = names(more).into_iter().filter(|name| !kept.contains(name)).collect();
        let which = if moved.is_empty() {
            String::new()
        } else {
            format!(" ({verb} {})", hostlist::compress(&moved))
        };
        (old.nodes() != new.nodes())
            .then(|| format!("nodes of {}: {} → {}{which}", describe(model), old.nodes(), new.nodes()))
    };
    Selection::kinds(&both).into_iter().filter_map(line).collect()
}

/// What the nodes of `after` cost more than those of `before`; `None` if some that differ have no price.
pub(crate) fn purchase(before: &Platform, after: &Platform) -> Option<f64> {
    let value = |platform: &Platform| -> f64 {
        platform.groups.iter().filter_map(|group| Some(group.price? * f64::from(group.count))).sum()
    };
    let unpriced = |platform: &Platform| {
        let platform = platform.only(|group| group.price.is_none());
        (platform.nodes(), jobtrace_model::Resource::ALL.map(|it| platform.total(it)))
    };
    (unpriced(before) == unpriced(after)).then(|| value(after) - value(before))
}
