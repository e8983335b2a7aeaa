//! LWF's `<nodes>`, which describe both what a lease needs and what a site has.

use jobtrace_model::{Bytes, Milli, NodeGroup, Notes, Platform, Resource, Result, Shape, decimal};

use super::lease::PERCENT;
use crate::{
    Source,
    xml::{self, Tag, Xml},
};

/// LWF's name for each [`Resource`], and how many of our stored units make one of its own.
const TYPES: [(&str, i64); 3] = [("CPU", PERCENT.0), ("GPU", Milli::ONE.0), ("Memory", Bytes::MIB.0)];
const MOST_NODES: u32 = 100_000_000;

fn amounts(set: &Shape) -> [i64; 3] {
    [set.cpus.0, set.gpus.0, set.memory.0]
}

/// `instances` nodes that each have at least these amounts of CPUs and GPUs, and at most this memory,
/// in LWF's whole units.
#[inline]
pub(super) fn whole_set(instances: u32, [cpus, gpus, memory]: [i64; 3]) -> Shape {
    let up = |amount: i64, unit: i64| Milli((amount + unit - 1) / unit * unit);
    let memory = Bytes(memory / Bytes::MIB.0 * Bytes::MIB.0);
    Shape { instances, cpus: up(cpus, PERCENT.0), gpus: up(gpus, Milli::ONE.0), memory, gpu_type: None }
}

/// Reads the node sets in `nodes`. `other` hears of each resource that is none of ours.
pub(super) fn read_sets(
    xml: &mut Xml,
    nodes: &Tag,
    sets: &mut Vec<Shape>,
    mut other: impl FnMut(&str, i64) -> Result<()>,
) -> Result<()> {
    while let Some(set) = xml.child(nodes)? {
        if set.name() != "node-set" {
            continue;
        }
        let (instances, mut each) = (set.whole("numnodes", MOST_NODES)?, [0; 3]);
        while let Some(res) = xml.child(&set)? {
            let name = res.need("type")?;
            let known = TYPES.iter().position(|(known, _)| known.eq_ignore_ascii_case(&name));
            let most = known.map_or(i64::MAX, |at| Resource::ALL[at].unit().limit() / TYPES[at].1);
            let mut amount = if res.get("amount")?.is_some() { res.whole("amount", most)? } else { 0 };
            while let Some(instance) = xml.child(&res)? {
                amount += instance.whole("amount", most - amount)?;
            }
            match known {
                Some(at) => each[at] = amount * TYPES[at].1,
                None => other(&name, amount)?,
            }
        }
        sets.push(whole_set(instances, each));
    }
    let beyond = |resource: &Resource| {
        let total = |set: &Shape| i128::from(amounts(set)[*resource as usize]) * i128::from(set.instances);
        sets.iter().map(total).sum::<i128>() > resource.unit().limit().into()
    };
    match Resource::ALL.into_iter().find(beyond) {
        Some(it) => Err(nodes
            .error(format!("they add up to over {}", it.show(it.unit().limit())))
            .hint("check the amounts")),
        None => Ok(()),
    }
}

/// Appends a node set, with the `others` among its resources.
#[inline]
pub(super) fn write_set<'a>(out: &mut Vec<u8>, set: &Shape, others: impl Iterator<Item = (&'a str, i64)>) {
    out.extend_from_slice(b"<node-set numnodes=\"");
    decimal::write::<0>(out, set.instances.into());
    out.extend_from_slice(b"\">");
    for (amount, (name, unit)) in amounts(set).into_iter().zip(TYPES) {
        if amount > 0 {
            write_resource(out, name, amount / unit);
        }
    }
    others.for_each(|(name, amount)| write_resource(out, &xml::escaped(name), amount));
    out.extend_from_slice(b"</node-set>");
}

#[inline]
fn write_resource(out: &mut Vec<u8>, name: &str, amount: i64) {
    out.extend_from_slice(b"<res amount=\"");
    decimal::write::<0>(out, amount);
    out.extend_from_slice(b"\" type=\"");
    out.extend_from_slice(name.as_bytes());
    out.extend_from_slice(b"\"/>");
}

/// Reads a file that is a `<site>`, or a workload that holds one.
pub fn read_site(source: Source, notes: &mut Notes) -> Result<Platform> {
    let (mut xml, root) = Xml::open(source, &["site", super::ROOT])?;
    if root.name() == "site" {
        return site(&mut xml, &root, notes);
    }
    while let Some(tag) = xml.child(&root)? {
        if tag.name() == "site" {
            return site(&mut xml, &tag, notes);
        }
    }
    Err(root.error("this workload has no <site>").hint("give a file that has one"))
}

pub(super) fn site(xml: &mut Xml, site: &Tag, notes: &mut Notes) -> Result<Platform> {
    let mut sets = Vec::new();
    while let Some(tag) = xml.child(site)? {
        if tag.name() == "nodes" {
            read_sets(xml, &tag, &mut sets, |_, _| {
                notes.add("the site's resources other than CPU, GPU and Memory are no constraint");
                Ok(())
            })?;
        }
    }
    let group = |set: &Shape| {
        let [cpus, gpus, memory] = amounts(set).map(|amount| (amount > 0).then_some(amount));
        let (cpus, gpus, memory) = (cpus.map(Milli), gpus.map(Milli), memory.map(Bytes));
        NodeGroup { count: set.instances, cpus, gpus, memory, ..NodeGroup::default() }
    };
    let platform = Platform {
        groups: sets.iter().filter(|set| set.instances > 0).map(group).collect(),
        ..Platform::default()
    };
    match platform.nodes() {
        1..=Platform::MOST_NODES => Ok(platform),
        nodes => Err(site
            .error(format!("it has {nodes} nodes"))
            .hint(format!("give it from 1 to {} in <node-set numnodes=...>", Platform::MOST_NODES))),
    }
}

/// Appends `platform` as a site for leases whose `largest` node is known, as is their largest amount
/// of each of the `others`. Haizea takes a resource that a site leaves out as 0, and we as no
/// constraint, so each node gets enough of it for all the nodes of leases that it can hold.
pub(super) fn write_site(
    out: &mut Vec<u8>,
    platform: &Platform,
    largest: &Shape,
    others: &[(&str, i64)],
    notes: &mut Notes,
) {
    let stated = |group: &NodeGroup| Resource::ALL.map(|resource| group.per_node(resource).unwrap_or(0));
    let mut sets: Vec<Shape> = platform.groups.iter().map(|it| whole_set(it.count, stated(it))).collect();
    if let [pool @ Shape { instances: 1, gpus: Milli::ZERO, memory: Bytes::ZERO, .. }] = &mut sets[..]
        && largest.cpus <= Milli::ONE
        && let nodes @ 1..=Platform::MOST_NODES = (pool.cpus.0 / Milli::ONE.0) as u64
    {
        *pool = whole_set(nodes as u32, [Milli::ONE.0, 0, 0]);
    }
    let needed = amounts(largest);
    let unstated = |at: usize| needed[at] > 0 && !platform.states(Resource::ALL[at]);
    let names = |keep: &dyn Fn(usize) -> bool| {
        let ours = (0..TYPES.len()).filter(|at| keep(*at)).map(|at| TYPES[at].0);
        ours.chain(others.iter().map(|(name, _)| *name)).collect::<Vec<_>>()
    };
    if let filled @ [_, ..] = &names(&unstated)[..] {
        notes.add(format!(
            "the platform states no {}, so the site has enough for any lease",
            filled.join(" or ")
        ));
    }
    if platform.varies() {
        notes.add("a site cannot change over time, so it has every node in service");
    }
    let types = names(&|at| needed[at] > 0 || platform.states(Resource::ALL[at])).join(" ");
    out.extend_from_slice(
        format!("<site><resource-types names=\"{}\"/><nodes>\n", xml::escaped(&types)).as_bytes(),
    );
    for set in &sets {
        let guests = ((set.cpus.max(set.gpus).0 + 999) / 1000).max(1);
        let mut each = amounts(set);
        for at in (0..TYPES.len()).filter(|at| unstated(*at)) {
            each[at] = needed[at]
                .saturating_mul(guests)
                .min(Resource::ALL[at].unit().limit() / i64::from(set.instances.max(1)));
        }
        let others = others.iter().map(|(name, amount)| (*name, amount.saturating_mul(guests)));
        write_set(out, &whole_set(set.instances, each), others);
        out.push(b'\n');
    }
    out.extend_from_slice(b"</nodes></site>\n");
}
