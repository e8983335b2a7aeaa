//! The hosts and clusters of a SimGrid platform. Its links and routes are passed over.

use jobtrace_model::{
    Error, Intervals, Milli, NodeGroup, Notes, Platform, Result, decimal,
    power::{Link, Processor, Watts, Zone},
};

use crate::{
    Source,
    xml::{self, Tag, Xml},
};

/// Whether a file that begins with `head` is a SimGrid platform.
pub fn recognizes(head: &[u8]) -> bool {
    xml::root_name(head).is_some_and(|name| name == "platform")
}

/// Reads each host, and each machine of a cluster, as a node.
pub fn read(source: Source, notes: &mut Notes) -> Result<Platform> {
    let (mut xml, root) = Xml::open(source, &["platform"])?;
    let mut hosts = Found::default();
    hosts.read_zone(&mut xml, &root, "main")?;
    if hosts.platform.groups.is_empty() {
        return Err(root.error("it has no host that can run jobs").hint("add a <host> or a <cluster>"));
    }
    notes.count(hosts.passed_over, "host", "of the scheduler or of storage can run no job, and went unused");
    Ok(hosts.platform)
}

#[derive(Default)]
struct Found {
    platform: Platform,
    nodes: u64,
    passed_over: usize,
}

impl Found {
    fn read_zone(&mut self, xml: &mut Xml, zone: &Tag, name: &str) -> Result<()> {
        while let Some(tag) = xml.child(zone)? {
            match tag.name() {
                "zone" | "AS" => self.read_zone(xml, &tag, &tag.need("id")?)?,
                "host" | "peer" => {
                    let zone =
                        Zone { name: name.to_owned(), local: Link::default(), global: Link::default() };
                    self.add(xml, &tag, vec![tag.need("id")?.into_owned()], zone)?;
                }
                "cluster" | "cabinet" => {
                    let local = link(&tag, ["bw", "lat"], Link::default())?;
                    let global = link(&tag, ["bb_bw", "bb_lat"], local.clone())?;
                    let zone = Zone { name: tag.need("id")?.into_owned(), local, global };
                    let numbers =
                        tag.parsed("radical", "numbers and ranges, such as 0-15,20", Intervals::parse)?;
                    self.check_room(&tag, numbers.count())?;
                    let (prefix, suffix) =
                        (tag.get("prefix")?.unwrap_or_default(), tag.get("suffix")?.unwrap_or_default());
                    let numbers = numbers.ranges().iter().flat_map(|(low, high)| *low..=*high);
                    self.add(
                        xml,
                        &tag,
                        numbers.map(|number| format!("{prefix}{number}{suffix}")).collect(),
                        zone,
                    )?;
                }
                "include" => {
                    return Err(tag
                        .error("other files are never opened")
                        .hint("put that file's zones in this one"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_room(&self, tag: &Tag, more: u64) -> Result<()> {
        match self.nodes + more {
            ..=Platform::MOST_NODES => Ok(()),
            _ => Err(tag
                .error(format!("there are over {} hosts", Platform::MOST_NODES))
                .hint("check its size")),
        }
    }

    fn add(&mut self, xml: &mut Xml, tag: &Tag, mut names: Vec<String>, zone: Zone) -> Result<()> {
        self.check_room(tag, names.len() as u64)?;
        // Before version 4, a host's speed was called its power.
        let attribute =
            if tag.get("speed")?.is_none() && tag.get("power")?.is_some() { "power" } else { "speed" };
        let list = |text: &str| text.split(',').map(gflops).collect::<Option<Vec<f64>>>();
        let speeds = tag.parsed(attribute, "a speed above 0 for each P-state, such as 2.5Gf, 800Mf", list)?;
        let cores = if tag.get("core")?.is_some() { tag.whole("core", 1_000_000)?.max(1) } else { 1 };
        let first = if tag.get("pstate")?.is_some() { tag.whole("pstate", speeds.len() - 1)? } else { 0 };
        // A P-state next to no speed is one of rest, which a host leaves for its fastest when it gets a job.
        let fastest = (0..speeds.len()).fold(0, |best, at| if speeds[at] > speeds[best] { at } else { best });
        let working = if speeds[first] < speeds[fastest] * 1e-6 { fastest } else { first };

        let is_master = matches!(&names[..], [name] if name.starts_with(super::MASTER));
        let (mut states, mut off, mut sleep, mut computes) = (None, None, None, !is_master);
        while let Some(prop) = xml.child(tag)? {
            match &*prop.get("id")?.unwrap_or_default() {
                "role" => computes = !["master", "storage"].contains(&prop.need("value")?.trim()),
                "wattage_per_state" | "watt_per_state" => {
                    let parse = |text: &str| {
                        text.split(',')
                            .map(range)
                            .collect::<Option<Vec<_>>>()
                            .filter(|it| it.len() > first.max(working))
                    };
                    states = Some(prop.parsed(
                        "value",
                        "idle:busy watts for each P-state, with commas between",
                        parse,
                    )?);
                }
                "wattage_off" | "watt_off" => off = Some(prop.parsed("value", "watts", watts)?),
                "sleep_pstates" => {
                    let parse = |text: &str| text.split(':').next()?.trim().parse().ok();
                    sleep = Some(prop.parsed::<usize>("value", "three P-states, such as 13:14:15", parse)?);
                }
                _ => {}
            }
        }
        if !computes || names.is_empty() {
            self.passed_over += names.len();
            return Ok(());
        }

        let count = names.len() as u32;
        self.nodes += u64::from(count);
        let mut group = NodeGroup { cpus: Some(Milli::whole(cores.into())), ..NodeGroup::default() };
        group.hardware.zone = Some(zone);
        group.hardware.processors =
            vec![Processor { cores, gflops: speeds[working], bandwidth: None, watts: None }];
        group.hardware.watts = states.map(|states| Watts {
            idle: states[first].0,
            busy: states[working].1,
            asleep: sleep.and_then(|sleep| Some(states.get(sleep)?.0)).or(off).unwrap_or(0.0),
        });
        match self.platform.groups.last_mut() {
            Some(last) if last.hardware == group.hardware => {
                last.count += count;
                last.names.append(&mut names);
            }
            _ => self.platform.groups.push(NodeGroup { names, count, ..group }),
        }
        Ok(())
    }
}

fn link(tag: &Tag, [bandwidth, latency]: [&str; 2], otherwise: Link) -> Result<Link, Error> {
    Ok(Link {
        bandwidth: tag.get(bandwidth)?.map_or(otherwise.bandwidth, |it| it.into_owned()),
        latency: tag.get(latency)?.map_or(otherwise.latency, |it| it.into_owned()),
    })
}

/// Reads a speed such as `2.5Gf`, `800megaflops` or `1e9`.
fn gflops(text: &str) -> Option<f64> {
    const PREFIXES: [[&str; 2]; 9] = [
        ["", ""],
        ["k", "kilo"],
        ["M", "mega"],
        ["G", "giga"],
        ["T", "tera"],
        ["P", "peta"],
        ["E", "exa"],
        ["Z", "zeta"],
        ["Y", "yotta"],
    ];
    let number = text.trim().trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let unit = &text.trim()[number.len()..];
    let is = |[short, long]: &[&str; 2]| {
        unit.strip_suffix('f') == Some(short) || unit.strip_suffix("flops") == Some(long)
    };
    let power = if unit.is_empty() { 0 } else { PREFIXES.iter().position(is)? as i32 };
    let (number, thousands) =
        (decimal::parse_float(number.trim().as_bytes())?, 1000_f64.powi((power - 3).abs()));
    Some(if power < 3 { number / thousands } else { number * thousands })
        .filter(|it| *it > 0.0 && it.is_finite())
}

fn watts(text: &str) -> Option<f64> {
    decimal::parse_float(text.trim().as_bytes()).filter(|watts| (0.0..=Watts::MOST).contains(watts))
}

/// The first and last of `idle:busy` or `idle:one core:all cores`.
fn range(text: &str) -> Option<(f64, f64)> {
    let all = text.split(':').map(watts).collect::<Option<Vec<f64>>>()?;
    Some((*all.first()?, *all.last()?))
}
