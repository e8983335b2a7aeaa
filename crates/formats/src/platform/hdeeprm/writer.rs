//! A platform as its hierarchy of clusters, nodes and processors, each numbered from 0, under
//! HDeepRM's names.

use std::io::{BufWriter, Write};

use jobtrace_model::{
    Milli, NodeGroup, Notes, Platform, Resource, Result,
    power::{CoreState, Link, Processor},
};
use serde_json::{Value, json};

use crate::batsim::MEGABYTE;

/// Writes the totals, the reference speed and then each node on a line of its own.
pub fn write(platform: &Platform, out: &mut dyn Write) -> Result<Notes> {
    let mut notes = Notes::default();
    let zones = platform.zones();
    let total = |of: fn(&Processor) -> u32| -> u64 {
        let per_node = |group: &NodeGroup| processors(group).iter().map(|it| u64::from(of(it))).sum::<u64>();
        platform.groups.iter().map(|group| u64::from(group.count) * per_node(group)).sum()
    };
    if platform.groups.iter().any(|group| group.hardware.processors.is_empty()) {
        notes.add("a node that states no processors has one, with 1 GFLOPS a core, times the node's `speed`");
    }
    if platform.states(Resource::Gpus)
        || platform.groups.iter().any(|it| !it.queues.is_empty() || it.hardware.watts.is_some())
    {
        notes.add(
            "the hierarchy has no place for GPUs, queues or a node's own watts; a .toml file holds them",
        );
    }
    let mut out = BufWriter::new(out);
    writeln!(out, "{{\n  \"version\": 1,\n  \"reference_speed\": {},", json!(platform.reference_speed()))?;
    writeln!(out, "  \"total_clusters\": {},\n  \"total_nodes\": {},", zones.len(), platform.nodes())?;
    writeln!(out, "  \"total_processors\": {},\n  \"total_cores\": {},", total(|_| 1), total(|it| it.cores))?;
    write!(out, "  \"clusters\": [")?;
    let link = |link: &Link| json!({"bandwidth": link.bandwidth, "latency": link.latency});
    let (mut node, mut processor, mut core) = (0_u64, 0_u64, 0_u64);
    for (at, (zone, groups)) in zones.iter().enumerate() {
        let (comma, local, global) = (if at == 0 { "" } else { "," }, link(&zone.local), link(&zone.global));
        write!(
            out,
            "{comma}\n    {{\"id\": {}, \"local_links\": {local}, \"global_links\": {global}, \"nodes\": [",
            json!(zone.name)
        )?;
        let first = node;
        for group in groups.iter().flat_map(|group| std::iter::repeat_n(group, group.count as usize)) {
            let describe = |it: Processor| {
                (processor, core) = (processor + 1, core + u64::from(it.cores));
                json!({
                    "id": processor - 1,
                    "max_mem_bw": it.bandwidth,
                    "gflops_per_core": it.gflops * group.hardware.speed.unwrap_or(1.0),
                    "power_per_core": it.watts.map(|_| it.core_watts(CoreState::Busy)),
                    "first_core": core - u64::from(it.cores),
                    "cores": it.cores,
                })
            };
            let described: Value = processors(group).into_iter().map(describe).collect();
            let memory = group.memory.map(|memory| memory.0 / MEGABYTE);
            let comma = if node == first { "" } else { "," };
            write!(
                out,
                "{comma}\n      {}",
                json!({"id": node, "max_mem": memory, "processors": described})
            )?;
            node += 1;
        }
        write!(out, "\n    ]}}")?;
    }
    writeln!(out, "\n  ]\n}}")?;
    out.flush()?;
    Ok(notes)
}

fn processors(group: &NodeGroup) -> Vec<Processor> {
    let cores = (group.cpus.or(group.gpus).unwrap_or_default().0 / Milli::ONE.0).max(1) as u32;
    match &group.hardware.processors[..] {
        [] => vec![Processor { cores, gflops: 1.0, bandwidth: None, watts: None }],
        stated => stated.to_vec(),
    }
}
