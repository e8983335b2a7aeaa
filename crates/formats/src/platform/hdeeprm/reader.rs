//! HDeepRM's `platform.json` with its catalogs, or a hierarchy that we wrote, to a platform.

use std::{
    collections::BTreeMap,
    io::Read,
    path::{Path, PathBuf},
};

use jobtrace_model::{
    Bytes, Error, Milli, NodeGroup, Platform, Progress, Result, Unit,
    power::{Link, Processor, Watts, Zone},
};
use memchr::memmem;
use serde_json::Value;

use crate::{Source, batsim::MEGABYTE};

const LARGEST_FILE: u64 = 256 << 20;
const MOST_CORES: f64 = 1e6;

/// Each catalog's file, and a key that only its entries have.
const CATALOGS: [(&str, &str); 3] = [
    ("node_types.json", "processors"),
    ("processor_types.json", "clock_rate"),
    ("network_types.json", "bandwidth"),
];
const NODES: usize = 0;
const PROCESSORS: usize = 1;
const NETWORKS: usize = 2;

/// Whether a file that begins with `head` is such a platform, or one of its catalogs.
pub fn recognizes(head: &[u8]) -> bool {
    let has = |key: &str| memmem::find(head, format!("\"{key}\"").as_bytes()).is_some();
    head.trim_ascii_start().starts_with(b"{") && (has("clusters") || CATALOGS.iter().any(|(_, key)| has(key)))
}

/// The catalogs that lie beside the platform at `path`, or in a folder `data` there.
pub fn catalogs_beside(path: &Path) -> Vec<PathBuf> {
    let places = |name: &str| [path.with_file_name(name), path.with_file_name("data").join(name)];
    CATALOGS.iter().filter_map(|(name, _)| places(name).into_iter().find(|place| place.is_file())).collect()
}

/// A platform file and its catalogs, given in any order.
#[derive(Default)]
pub struct Files {
    platforms: Vec<(String, PathBuf, Value)>,
    /// The types of each of [`CATALOGS`], each with the name of its file.
    types: [BTreeMap<String, (String, Value)>; 3],
}

impl Files {
    /// Whether no file has been added.
    pub fn is_empty(&self) -> bool {
        self.platforms.is_empty() && self.types.iter().all(BTreeMap::is_empty)
    }

    /// Takes a file, which was opened at `path`. A type that an earlier file states keeps its meaning.
    pub fn add(&mut self, source: Source, path: &Path) -> Result<()> {
        let name = source.name().to_owned();
        let mut bytes = Vec::new();
        if source.take(LARGEST_FILE).read_to_end(&mut bytes)? as u64 == LARGEST_FILE {
            let problem = format!("a platform file may have at most {} MiB", LARGEST_FILE >> 20);
            return Err(Error::input(problem).in_file(name).hint("check that this is one"));
        }
        let value: Value =
            serde_json::from_slice(&bytes).map_err(|cause| crate::json::error(cause).in_file(&name))?;
        match value {
            Value::Object(entries) if !entries.contains_key("clusters") => {
                for (type_name, entry) in entries {
                    if let Some(at) = CATALOGS.iter().position(|(_, key)| entry.get(key).is_some()) {
                        self.types[at].entry(type_name).or_insert((name.clone(), entry));
                    }
                }
            }
            _ => self.platforms.push((name, path.to_owned(), value)),
        }
        Ok(())
    }

    /// The platform. Catalogs that were not given are looked for beside it.
    pub fn finish(mut self) -> Result<Platform> {
        let platforms = std::mem::take(&mut self.platforms);
        if platforms.is_empty() {
            return Err(Error::input("these files hold HDeepRM's types, but no clusters")
                .hint("give its platform.json too"));
        }
        let mut platform = Platform::default();
        for (name, path, value) in &platforms {
            for catalog in catalogs_beside(path) {
                self.add(Source::open(&catalog, &Progress::default())?, &catalog)?;
            }
            self.add_clusters(&Entry { value, file: name, place: String::new() }, &mut platform)?;
        }
        Ok(platform)
    }

    fn add_clusters(&self, root: &Entry, platform: &mut Platform) -> Result<()> {
        let (mut nodes, clusters) = (platform.nodes(), root.get("clusters")?);
        for (number, cluster) in clusters.items()?.enumerate() {
            let id =
                cluster.value.get("id").map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned));
            let global = self.link(&cluster, "global_links")?.or(self.link(root, "global_links")?);
            let local = self.link(&cluster, "local_links")?.unwrap_or_default();
            let mut zone = Zone {
                name: id.unwrap_or_else(|| number.to_string()),
                local,
                global: global.unwrap_or_default(),
            };
            // Clusters stay apart even where they share an id.
            if platform
                .groups
                .iter()
                .filter_map(|group| group.hardware.zone.as_ref())
                .any(|it| it.name == zone.name)
            {
                zone.name = format!("{}_{number}", zone.name);
            }
            for node in cluster.get("nodes")?.items()? {
                let mut group = self.node(&node)?;
                group.hardware.zone = Some(zone.clone());
                nodes += u64::from(group.count);
                if nodes > Platform::MOST_NODES {
                    return Err(node.error(
                        format!("there are over {} nodes", Platform::MOST_NODES),
                        "check the numbers",
                    ));
                }
                match platform.groups.last_mut() {
                    Some(last) if (&last.hardware, last.memory) == (&group.hardware, group.memory) => {
                        last.count += group.count
                    }
                    _ if group.count > 0 => platform.groups.push(group),
                    _ => {}
                }
            }
        }
        if nodes == 0 { Err(clusters.error("there are no nodes", "give a cluster some")) } else { Ok(()) }
    }

    /// The entry of a catalog that `user` names by its `type`.
    fn type_of(&self, user: &Entry, catalog: usize) -> Result<Entry<'_>> {
        let named = user.get("type")?;
        let (name, file) = (named.text()?, CATALOGS[catalog].0);
        match self.types[catalog].get(name) {
            Some((file, value)) => Ok(Entry { value, file, place: Error::quote(name) }),
            None if self.types[catalog].is_empty() => Err(named.error(
                format!("{file} was not found"),
                &format!("put {file} beside the platform, or give it as another platform file"),
            )),
            None => Err(named.error(
                format!("{file} has no type {}", Error::quote(name)),
                "add it there, or check its spelling",
            )),
        }
    }

    fn link(&self, owner: &Entry, key: &str) -> Result<Option<Link>> {
        let Ok(links) = owner.get(key) else { return Ok(None) };
        let bandwidth = match links.get("bandwidth") {
            Ok(bandwidth) => bandwidth.text()?.to_owned(),
            Err(_) => self.type_of(&links, NETWORKS)?.get("bandwidth")?.text()?.to_owned(),
        };
        Ok(Some(Link { bandwidth, latency: links.get("latency")?.text()?.to_owned() }))
    }

    fn node(&self, node: &Entry) -> Result<NodeGroup> {
        let largest = (Unit::Bytes.limit() / MEGABYTE / 1000) as f64;
        let mut group = NodeGroup { count: 1, ..NodeGroup::default() };
        let megabytes;
        if node.value.get("processors").is_some() {
            megabytes = node.optional("max_mem", largest)?;
            for processor in node.get("processors")?.items()? {
                let cores = processor.cores()?;
                let watts =
                    processor.optional("power_per_core", Watts::MOST)?.map(|watts| watts * f64::from(cores));
                let (gflops, bandwidth) =
                    (processor.positive("gflops_per_core")?, processor.optional("max_mem_bw", 1e9)?);
                group.hardware.processors.push(Processor { cores, gflops, bandwidth, watts });
            }
        } else {
            let kind = self.type_of(node, NODES)?;
            group.count = node.get("number")?.whole(0.0, Platform::MOST_NODES as f64)?;
            megabytes = Some(kind.get("memory")?.get("capacity")?.number(0.0, largest)? * 1000.0);
            for socket in kind.get("processors")?.items()? {
                let kind = self.type_of(&socket, PROCESSORS)?;
                let processor = Processor {
                    cores: kind.cores()?,
                    gflops: kind.positive("clock_rate")? * kind.positive("dpflops_per_cycle")?,
                    bandwidth: Some(kind.positive("mem_bw")?),
                    watts: Some(kind.get("power")?.number(0.0, Watts::MOST)?),
                };
                let sockets = socket.get("number")?.whole(0.0, 4096.0)?;
                group.hardware.processors.extend(std::iter::repeat_n(processor, sockets as usize));
            }
        }
        let cores: i64 = group.hardware.processors.iter().map(|it| i64::from(it.cores)).sum();
        if !(1..=MOST_CORES as i64).contains(&cores) {
            return Err(
                node.error(format!("the node has {cores} cores"), &format!("give it from 1 to {MOST_CORES}"))
            );
        }
        group.cpus = Some(Milli::whole(cores));
        group.memory = megabytes.map(|megabytes| Bytes((megabytes * MEGABYTE as f64).round() as i64));
        Ok(group)
    }
}

/// A part of a file, which knows its place for the sake of errors.
struct Entry<'a> {
    value: &'a Value,
    file: &'a str,
    place: String,
}

impl<'a> Entry<'a> {
    fn error(&self, problem: impl Into<String>, hint: &str) -> Error {
        let error = Error::input(problem).in_file(self.file).hint(hint);
        if self.place.is_empty() { error } else { error.in_field(self.place.trim_start_matches('.')) }
    }

    fn unexpected(&self, expected: &str) -> Error {
        let mut shown = self.value.to_string();
        shown.truncate(shown.floor_char_boundary(60));
        self.error(format!("{shown} is not {expected}"), "write one")
    }

    fn get(&self, key: &str) -> Result<Self> {
        let value = self.value.get(key).ok_or_else(|| self.error(format!("`{key}` is missing"), "add it"))?;
        Ok(Self { value, file: self.file, place: format!("{}.{key}", self.place) })
    }

    fn items(&self) -> Result<impl Iterator<Item = Self>> {
        let items = self.value.as_array().ok_or_else(|| self.unexpected("a list"))?.iter().enumerate();
        Ok(items.map(|(at, value)| Self { value, file: self.file, place: format!("{}[{at}]", self.place) }))
    }

    fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.unexpected("text in quotes"))
    }

    fn number(&self, least: f64, most: f64) -> Result<f64> {
        let number = self.value.as_f64().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| self.unexpected(&format!("a number from {least} to {most}")))
    }

    fn whole(&self, least: f64, most: f64) -> Result<u32> {
        let number = self.number(least, most)?;
        if number.fract() == 0.0 { Ok(number as u32) } else { Err(self.unexpected("a whole number")) }
    }

    fn cores(&self) -> Result<u32> {
        self.get("cores")?.whole(1.0, MOST_CORES)
    }

    fn positive(&self, key: &str) -> Result<f64> {
        self.get(key)?.number(1e-9, 1e9)
    }

    fn optional(&self, key: &str, most: f64) -> Result<Option<f64>> {
        self.get(key)
            .ok()
            .filter(|entry| !entry.value.is_null())
            .map(|entry| entry.number(0.0, most))
            .transpose()
    }
}
