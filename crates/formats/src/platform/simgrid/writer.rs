//! Any platform as SimGrid XML: a zone for each of its zones, with a router, and a link for each node.

use std::io::{BufWriter, Write};

use jobtrace_model::{
    Error, Milli, NodeGroup, Notes, Platform, Resource, Result,
    power::{CoreState, Link, Processor, Zone},
};

use super::MASTER;
use crate::xml::escaped;

const MOST_HOSTS: u64 = 20_000_000;

/// What a host of a SimGrid platform stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Hosts {
    /// A node, with its cores
    Node,
    /// One core, which is what a Batsim workload sized in CPUs counts
    Core,
}

/// The attributes after a host's id and the properties inside it, and how many such hosts follow.
struct Host {
    text: String,
    count: u32,
}

/// Writes `platform`. Unless `hosts` says otherwise, they are cores in a pool and where processors state
/// their watts or bandwidth, as HDeepRM's do, and nodes elsewhere.
pub fn write(platform: &Platform, hosts: Option<Hosts>, out: &mut dyn Write) -> Result<Notes> {
    let mut notes = Notes::default();
    let resource = if platform.states(Resource::Cpus) { Resource::Cpus } else { Resource::Gpus };
    let processors = || platform.groups.iter().flat_map(|group| &group.hardware.processors);
    let detailed = processors().any(|it| it.watts.is_some() || it.bandwidth.is_some());
    let pool = platform.nodes() == 1 && platform.groups.iter().all(|group| group.names.is_empty());
    let hosts = hosts.unwrap_or(if detailed || pool { Hosts::Core } else { Hosts::Node });
    let cores = platform.total(resource).unwrap_or(0) as u64 / Milli::ONE.0 as u64;
    if hosts == Hosts::Core && cores > MOST_HOSTS {
        return Err(Error::input(format!("{cores} hosts are too many; the limit is {MOST_HOSTS}"))
            .hint("pass --hosts node"));
    }
    if hosts == Hosts::Node && cores > platform.nodes() {
        notes.add("each host is a node; for a Batsim workload whose jobs count CPUs, pass --hosts core");
    }
    if platform.groups.iter().any(|group| group.hardware.processors.is_empty()) {
        notes.add("a core whose GFLOPS are not stated gets 1, times its node's `speed`");
    }
    if platform.groups.iter().any(|group| group.hardware.zone.is_none()) {
        let Link { bandwidth, latency } = Link::default();
        notes.add(format!("a link that is not stated gets {bandwidth} and {latency}"));
    }

    // HDeepRM's hosts only talk to the master. Others need routes among themselves, which SimGrid then finds.
    let (between, routing) = if detailed { ("Full", "Full") } else { ("Floyd", "DijkstraCache") };
    let mut out = BufWriter::with_capacity(64 << 10, out);
    write!(
        out,
        r#"<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="main" routing="{between}">
    <zone id="master" routing="None">
      <host id="{MASTER}" speed="1Gf">
        <prop id="wattage_per_state" value="0.0:0.0"/>
      </host>
    </zone>
"#
    )?;
    let zones = platform.zones();
    let mut writer = ZoneWriter { resource, hosts, powered: platform.states_power(), nodes: 0, cores: 0 };
    for (number, (zone, groups)) in zones.iter().enumerate() {
        writeln!(
            out,
            "    <zone id=\"clu_{number}\" routing=\"{routing}\">\n      <router id=\"rou_{number}\"/>"
        )?;
        writer.write(&mut out, number, zone, groups)?;
        writeln!(out, "    </zone>")?;
    }
    for (number, (zone, _)) in zones.iter().enumerate() {
        writeln!(out, "    <link id=\"glob_lnk_{number}\" {}/>", link(&zone.global))?;
    }
    for number in 0..zones.len() {
        let (master, zone) =
            (["master", MASTER].map(str::to_owned), [format!("clu_{number}"), format!("rou_{number}")]);
        for ([src, from], [dst, to], direction) in [(&master, &zone, "DOWN"), (&zone, &master, "UP")] {
            writeln!(
                out,
                "    <zoneRoute src=\"{src}\" dst=\"{dst}\" gw_src=\"{from}\" gw_dst=\"{to}\" symmetrical=\"NO\">\n      \
                 <link_ctn id=\"glob_lnk_{number}\" direction=\"{direction}\"/>\n    </zoneRoute>"
            )?;
        }
    }
    out.write_all(b"  </zone>\n</platform>\n")?;
    out.flush()?;
    Ok(notes)
}

fn link(link: &Link) -> String {
    let [bandwidth, latency] = [&link.bandwidth, &link.latency].map(|text| escaped(text));
    format!("sharing_policy=\"SPLITDUPLEX\" bandwidth=\"{bandwidth}\" latency=\"{latency}\"")
}

struct ZoneWriter {
    resource: Resource,
    hosts: Hosts,
    /// Whether any node states watts; SimGrid's energy plugin then needs them of every host.
    powered: bool,
    nodes: u64,
    cores: u64,
}

impl ZoneWriter {
    fn write(
        &mut self,
        out: &mut impl Write,
        number: usize,
        zone: &Zone,
        groups: &[&NodeGroup],
    ) -> Result<()> {
        let (local, first) = (link(&zone.local), (self.nodes, self.cores));
        self.each_host(groups, |node, first_of_node, id, host| {
            if first_of_node {
                writeln!(out, "      <link id=\"udl_{node}\" {local}/>")?;
            }
            writeln!(out, "      <host id=\"{id}\" {}", host.text)
        })?;
        (self.nodes, self.cores) = first;
        let router = format!("rou_{number}");
        self.each_host(groups, |node, _, id, _| {
            [(&*router, id, "DOWN"), (id, &*router, "UP")].iter().try_for_each(|(src, dst, direction)| {
                writeln!(
                    out,
                    "      <route src=\"{src}\" dst=\"{dst}\" symmetrical=\"NO\">\n        \
                     <link_ctn id=\"udl_{node}\" direction=\"{direction}\"/>\n      </route>"
                )
            })
        })
    }

    /// Calls `visit` with each host's node, whether it is that node's first, its escaped id, and itself.
    fn each_host(
        &mut self,
        groups: &[&NodeGroup],
        mut visit: impl FnMut(u64, bool, &str, &Host) -> std::io::Result<()>,
    ) -> Result<()> {
        for group in groups {
            let hosts = self.hosts_of(group);
            let alone = hosts.iter().map(|host| host.count).sum::<u32>() == 1;
            for node in 0..group.count as usize {
                let name = group.names.get(node).map(|name| escaped(name));
                let each = hosts.iter().flat_map(|host| std::iter::repeat_n(host, host.count as usize));
                for (core, host) in each.enumerate() {
                    let id = match (&name, self.hosts) {
                        (Some(name), _) if alone => name.clone(),
                        (Some(name), _) => format!("{name}/{core}"),
                        (None, Hosts::Node) => format!("node_{}", self.nodes),
                        (None, Hosts::Core) => format!("cor_{}", self.cores),
                    };
                    visit(self.nodes, core == 0, &id, host)?;
                    self.cores += 1;
                }
                self.nodes += 1;
            }
        }
        Ok(())
    }

    /// The hosts of one node.
    fn hosts_of(&self, group: &NodeGroup) -> Vec<Host> {
        let cores = (group.per_node(self.resource).unwrap_or(0) / Milli::ONE.0).max(1) as u32;
        let unstated = [Processor { cores, gflops: 1.0, bandwidth: None, watts: None }];
        let stated = &group.hardware.processors;
        let processors = if stated.is_empty() { &unstated[..] } else { stated };
        let speed = |processor: &Processor| processor.gflops * group.hardware.speed.unwrap_or(1.0);
        let own = |watts: fn(&Processor) -> f64| processors.iter().map(watts).sum::<f64>();
        let (idle, asleep) = (group.idle_watts(), group.asleep_watts());
        let (own_idle, busy) = (own(|it| it.watts_with(0)), group.busy_watts());
        if self.hosts == Hosts::Node {
            let total: f64 = processors.iter().map(|it| speed(it) * f64::from(it.cores)).sum();
            let alike = processors.iter().all(|it| it.gflops == processors[0].gflops);
            let mean = if alike { speed(&processors[0]) } else { total / f64::from(cores) };
            let text = format!("speed=\"{mean}Gf\" core=\"{cores}\"{}", self.linear([idle, busy, asleep]));
            return vec![Host { text, count: 1 }];
        }
        // What the node draws besides its processors is spread over its cores.
        let rest = [idle - own_idle, busy - own(|it| it.watts_with(it.cores)), asleep]
            .map(|it| it / f64::from(cores));
        let host = |processor: &Processor| {
            let text = match processor.watts {
                None => format!("speed=\"{}Gf\"{}", speed(processor), self.linear(rest)),
                Some(_) => with_pstates(processor, speed(processor), rest),
            };
            Host { text, count: processor.cores }
        };
        processors.iter().map(host).collect()
    }

    /// The rest of a host whose watts rise in line with its load.
    fn linear(&self, watts: [f64; 3]) -> String {
        let [idle, busy, asleep] = watts.map(|watts| (watts * 1e9).round() / 1e9);
        match self.powered {
            false => "/>".to_owned(),
            true => format!(
                ">\n        <prop id=\"wattage_per_state\" value=\"{idle}:{idle}:{busy}\"/>\n        \
                 <prop id=\"wattage_off\" value=\"{asleep}\"/>\n      </host>"
            ),
        }
    }
}

/// The rest of a host that is a core with HDeepRM's four P-states, of which it begins in the last.
fn with_pstates(processor: &Processor, gflops: f64, [idle, busy, _]: [f64; 3]) -> String {
    let speeds = CoreState::ALL.map(|state| match state.speed_share() {
        // SimGrid refuses a speed of 0.
        0.0 => "0.001f".to_owned(),
        share => format!("{:.3}Gf", gflops * share),
    });
    let watts = CoreState::ALL.map(|state| {
        let watts = processor.core_watts(state) + if state.speed_share() > 0.0 { busy } else { idle };
        format!("{watts:.3}:{watts:.3}")
    });
    format!(
        "pstate=\"{}\" speed=\"{}\">\n        <prop id=\"wattage_per_state\" value=\"{}\"/>\n      </host>",
        CoreState::Idle as usize,
        speeds.join(", "),
        watts.join(", ")
    )
}
