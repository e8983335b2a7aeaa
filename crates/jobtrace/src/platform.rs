//! The machine that a trace is set against.

use std::path::{Path, PathBuf};

use jobtrace_formats::{
    Destination, Format, Source,
    platform::{Machine, hdeeprm, simgrid, to_toml},
};
use jobtrace_model::{
    Bytes, Clock, Column, Error, Milli, NodeGroup, Notes, Pattern, Platform, Progress, Resource, Result,
    Table, Trace, hostlist, power::Watts,
};
use rand::SeedableRng;

use crate::Context;

/// The machine, where a log does not state it or another is wanted.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "The machine")]
pub struct PlatformOptions {
    /// A platform file, slurm.conf or machine list; later ones add to earlier ones
    #[arg(long, value_name = "FILE")]
    pub platform: Vec<PathBuf>,
    /// One pool of this many CPUs, with no node boundaries
    #[arg(long, value_name = "N")]
    pub cpus: Option<Milli>,
    /// One pool of this many GPUs, with no node boundaries
    #[arg(long, value_name = "N")]
    pub gpus: Option<Milli>,
    /// This many like nodes
    #[arg(long, value_name = "N")]
    pub nodes: Option<u32>,
    /// The CPUs of each node, where the platform does not state them
    #[arg(long, value_name = "N")]
    pub cpus_per_node: Option<Milli>,
    /// The GPUs of each node, where the platform does not state them
    #[arg(long, value_name = "N")]
    pub gpus_per_node: Option<Milli>,
    /// The memory of each node, such as 512GiB, where the platform does not state it
    #[arg(long, value_name = "SIZE")]
    pub memory_per_node: Option<Bytes>,
    /// The watts of each node when idle, when fully busy and when asleep, where the platform does not state them
    #[arg(long, value_name = "IDLE,BUSY[,ASLEEP]")]
    pub node_watts: Option<Watts>,
    /// The same for each CPU, as suits a pool
    #[arg(long, value_name = "IDLE,BUSY[,ASLEEP]", conflicts_with = "node_watts")]
    pub cpu_watts: Option<Watts>,
    /// The same for each GPU, on top of its node's
    #[arg(long, value_name = "IDLE,BUSY[,ASLEEP]")]
    pub gpu_watts: Option<Watts>,
    /// What one node costs to buy: of those that a queue, host name or GPU type stands for, or of all; repeatable
    #[arg(long, value_name = "[GROUP=]AMOUNT")]
    pub price: Vec<String>,
    /// What a kilowatt-hour costs
    #[arg(long, value_name = "AMOUNT", value_parser = money)]
    pub tariff: Option<f64>,
    /// Services take part of each node's CPUs and GPUs, by this one of PAI's patterns (0 to 7)
    #[arg(long, value_name = "N")]
    pub pattern: Option<u8>,
    /// So many nodes, chosen by --seed, are spared that pattern
    #[arg(long, value_name = "N", requires = "pattern")]
    pub spare_nodes: Option<u32>,
    /// A machine that has been read already, in place of the files.
    #[arg(skip)]
    pub given: Option<Machine>,
}

impl PlatformOptions {
    /// Gives `trace` the platform that these options describe, if they describe one.
    pub fn apply(&self, trace: &mut Trace, context: &Context) -> Result<()> {
        if let Some(mut machine) = self.machine(trace.platform.take(), context)? {
            machine.set_clock(trace.clock())?;
            trace.notes.extend(&machine.notes);
            trace.platform = Some(machine.platform);
        }
        Ok(())
    }

    /// The files that these options read.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.platform.iter().flat_map(|path| hdeeprm::catalogs_beside(path).into_iter().chain([path.clone()]))
    }

    /// Whether these options may give the machine watts, so that it matters where jobs ran.
    pub fn may_state_watts(&self) -> bool {
        !self.platform.is_empty() || self.node_watts.or(self.cpu_watts).or(self.gpu_watts).is_some()
    }

    /// The platform that these options describe, or make of a log's `own`.
    pub fn machine(&self, own: Option<Platform>, context: &Context) -> Result<Option<Machine>> {
        let per_node = [
            self.cpus_per_node.map(|it| it.0),
            self.gpus_per_node.map(|it| it.0),
            self.memory_per_node.map(|it| it.0),
        ];
        let is_pool = self.cpus.is_some() || self.gpus.is_some();
        let read = || Machine::read(&self.platform, self.gpus_per_node, &context.progress);
        let mut machine = self.given.clone().map_or_else(read, Ok)?;
        let has_nodes = !machine.platform.groups.is_empty();
        if has_nodes && (is_pool || self.nodes.is_some()) {
            return Err(Error::usage(
                "--platform and --cpus, --gpus or --nodes each describe a whole machine",
            )
            .hint("pass one of them; --cpus-per-node and the like fill in what a platform file leaves out"));
        }
        if !has_nodes {
            let own = if is_pool { Some(Platform::pool(self.cpus, self.gpus)) } else { own };
            let Some(own) = self.cut_into_nodes(own, per_node, is_pool)? else {
                return if !self.may_state_watts() && self.pattern.is_none() {
                    Ok(None)
                } else {
                    Err(no_nodes())
                };
            };
            let Platform { slurm, tariff, .. } = machine.platform;
            machine.platform =
                Platform { slurm: slurm.or(own.slurm.clone()), tariff: tariff.or(own.tariff), ..own };
        }
        self.fill_in(&mut machine.platform, &mut machine.notes);
        self.set_prices(&mut machine.platform)?;
        if machine.platform.nodes() > Platform::MOST_NODES {
            return Err(Error::usage(format!("a platform may have at most {} nodes", Platform::MOST_NODES))
                .hint("model a larger machine as one pool, with --cpus N"));
        }
        if Resource::ALL.iter().all(|it| machine.platform.total(*it).unwrap_or(0) == 0) {
            return Err(Error::usage("the machine has no CPUs, GPUs or memory")
                .hint("pass --cpus-per-node N or --gpus-per-node N for nodes, or --cpus N for one pool"));
        }
        if let Some(number) = self.pattern {
            let pattern = Pattern::of_pai(number.into())?;
            add_pattern(&mut machine.platform, pattern, self.spare_nodes.unwrap_or(0), context.seed);
        }
        Ok(Some(machine))
    }

    /// The nodes that the flags state. Where they give only the number or only the size, a pool
    /// gives the other. `is_given` says that the pool is from flags too.
    fn cut_into_nodes(
        &self,
        own: Option<Platform>,
        per_node: [Option<i64>; 3],
        is_given: bool,
    ) -> Result<Option<Platform>> {
        let like = |count| Platform {
            groups: vec![NodeGroup { count, ..NodeGroup::default() }],
            ..Platform::default()
        };
        let pool =
            own.as_ref().filter(|own| own.nodes() == 1 && own.groups.len() == 1).map(|own| &own.groups[0]);
        let totals = Resource::ALL.map(|resource| pool?.per_node(resource));
        let both = (0..3).find_map(|at| totals[at].zip(per_node[at].filter(|each| *each > 0)));
        let count = match (self.nodes, both) {
            (Some(count), _) if !is_given && per_node != [None; 3] => return Ok(Some(like(count))),
            (Some(count), _) => count,
            (None, Some((total, each))) => (total / each).clamp(1, u32::MAX.into()) as u32,
            (None, None) if own.is_none() && per_node != [None; 3] => return Err(no_nodes()),
            (None, None) => return Ok(own),
        };
        let mut platform = like(count);
        for resource in [Resource::Cpus, Resource::Gpus] {
            let Some(total) = totals[resource as usize].filter(|_| count > 0) else { continue };
            let each =
                per_node[resource as usize].unwrap_or(total / i64::from(count) / Milli::ONE.0 * Milli::ONE.0);
            if each * i64::from(count) != total {
                return Err(Error::usage(format!("{} do not divide into such nodes", resource.show(total)))
                    .hint(format!(
                        "pass both --nodes N and --{}-per-node N, and no total",
                        resource.name()
                    )));
            }
            let group = &mut platform.groups[0];
            *(if resource == Resource::Cpus { &mut group.cpus } else { &mut group.gpus }) = Some(Milli(each));
        }
        Ok(Some(platform))
    }

    fn set_prices(&self, platform: &mut Platform) -> Result<()> {
        platform.tariff = self.tariff.or(platform.tariff);
        for word in self
            .price
            .iter()
            .flat_map(|word| if word.contains('[') { vec![&word[..]] } else { word.split(',').collect() })
        {
            let (groups, price) = match word.rsplit_once('=') {
                Some((group, price)) => (platform.select(group)?, price),
                None if self.price.iter().any(|it| it == word) => {
                    ((0..platform.groups.len()).collect(), word)
                }
                None => return Err(Error::usage("a price has a comma in it").hint("write it as 25000")),
            };
            let price = money(price)?;
            groups.into_iter().for_each(|at| platform.groups[at].price = Some(price));
        }
        Ok(())
    }

    fn fill_in(&self, platform: &mut Platform, notes: &mut Notes) {
        for group in &mut platform.groups {
            group.cpus = group.cpus.or(self.cpus_per_node);
            group.gpus = group.gpus.or(self.gpus_per_node);
            group.memory = group.memory.or(self.memory_per_node);
            let of_cpus = self.cpu_watts.zip(group.cpus).map(|(watts, cpus)| watts.times(cpus.to_f64()));
            group.hardware.watts = group.hardware.watts.or(self.node_watts).or(of_cpus);
            group.hardware.gpu_watts = group.hardware.gpu_watts.or(self.gpu_watts);
        }
        let given = [
            self.cpus_per_node.map(|it| it.0),
            self.gpus_per_node.map(|it| it.0),
            self.memory_per_node.map(|it| it.0),
        ];
        for (resource, given) in Resource::ALL.into_iter().zip(given).filter(|(_, given)| given.is_some()) {
            if platform.groups.iter().all(|group| group.per_node(resource) != given) {
                notes.add(format!(
                    "--{0}-per-node had no effect, since the platform states the {0} of every node",
                    resource.name()
                ));
            }
        }
    }
}

fn money(text: &str) -> Result<f64> {
    let amount = text.trim().parse().ok().filter(|amount| (0.0..1e15).contains(amount));
    amount.ok_or_else(|| {
        Error::usage(format!("{} is not an amount of money", Error::quote(text)))
            .hint("write a plain number, such as 25000")
    })
}

/// The machine that a log states, else a draft from the nodes that its jobs ran on, with a note that says so.
pub fn platform_of(trace: &Trace, notes: &mut Notes) -> Result<Platform> {
    trace.platform.clone().map_or_else(|| jobtrace_analysis::draft_platform(trace, notes), Ok)
}

fn no_nodes() -> Error {
    Error::usage("nothing says how many nodes there are")
        .hint("pass --nodes N, or a --platform that lists them")
}

/// Gives the pattern to all nodes but `spare` random ones, and keeps the order of the nodes.
fn add_pattern(platform: &mut Platform, pattern: Option<Pattern>, spare: u32, seed: u64) {
    let (nodes, mut random) = (platform.nodes() as usize, rand_pcg::Pcg64Mcg::seed_from_u64(seed));
    let mut spared = vec![false; nodes];
    rand::seq::index::sample(&mut random, nodes, nodes.min(spare as usize))
        .iter()
        .for_each(|it| spared[it] = true);
    let mut rest = &spared[..];
    for group in std::mem::take(&mut platform.groups) {
        let own = rest.split_off(..group.count as usize).unwrap_or_default();
        let patterned =
            |(part, spared): (_, bool)| NodeGroup { pattern: pattern.clone().filter(|_| !spared), ..part };
        platform.groups.extend(group.split(own).map(patterned));
    }
}

/// Whether a file holds jobs, and is no description of a machine.
fn is_log(path: &Path) -> bool {
    let progress = Progress::default();
    path.is_file()
        && Source::open(path, &progress).is_ok_and(|source| Format::is_log(source.head()))
        && Machine::read(&[path.to_owned()], Some(Milli::ONE), &progress).is_err()
}

/// The machine that the options describe. It is drafted from any job logs among their files, and then
/// the notes say what was guessed.
pub fn read_platform(options: &PlatformOptions, context: &Context) -> Result<(Machine, Notes)> {
    let (logs, platform): (Vec<_>, _) = options.platform.iter().cloned().partition(|path| is_log(path));
    let (options, mut drafted) = (PlatformOptions { platform, ..options.clone() }, Notes::default());
    let log = (!logs.is_empty()).then(|| crate::read(&logs, &Default::default(), context)).transpose()?;
    let own = log.map(|log| crate::platform_of(&log, &mut drafted)).transpose()?;
    let machine = options.machine(own, context)?.ok_or_else(|| {
        Error::usage("no machine is given").hint("name a file, or pass --nodes N and --cpus-per-node N")
    })?;
    Ok((machine, drafted))
}

/// Writes a machine in the format of the extension, over none of the `inputs`. The notes say what the
/// format left out. TOML begins with the `remarks`, as comments.
pub fn write_platform(
    machine: &Machine,
    path: &Path,
    hosts: Option<simgrid::Hosts>,
    inputs: &[PathBuf],
    remarks: &Notes,
) -> Result<Notes> {
    let (destination, platform) =
        (Destination::new(path, &[inputs, &machine.included].concat())?, &machine.platform);
    let kind = path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase());
    destination.write(|out| match kind.as_deref() {
        Some("xml") => simgrid::write(platform, hosts, out),
        Some("json") => hdeeprm::write(platform, out),
        None | Some("toml") => {
            remarks.iter().try_for_each(|note| writeln!(out, "# {note}"))?;
            out.write_all(to_toml(platform, &machine.clock.clone().unwrap_or_default()).as_bytes())?;
            Ok(Notes::default())
        }
        Some(other) => Err(Error::unknown("kind of platform file", other, ["toml", "xml", "json"])),
    })
}

/// A row for each kind of node, with what one such node has.
pub fn describe_platform(platform: &Platform) -> Table {
    const MOST_LETTERS: usize = 60;
    let gflops = |group: &NodeGroup| group.hardware.processors.iter().map(|it| it.gflops).reduce(f64::max);
    let watts =
        |group: &NodeGroup, watts: f64| group.hardware.states_power().then(|| (watts * 1e6).round() / 1e6);
    let mut places = std::collections::HashMap::new();
    let mut kinds: Vec<(&NodeGroup, i64, Vec<&str>)> = Vec::new();
    for group in &platform.groups {
        let kind = (group.cpus, group.gpus, group.memory, &group.gpu_type, &group.queues, &group.cluster);
        let figures =
            [gflops(group), group.hardware.speed, Some(group.idle_watts()), Some(group.busy_watts())];
        let place = *places.entry((kind, figures.map(|it| it.map(f64::to_bits)))).or_insert_with(|| {
            kinds.push((group, 0, Vec::new()));
            kinds.len() - 1
        });
        kinds[place].1 += i64::from(group.count);
        kinds[place].2.extend(group.names.iter().map(String::as_str));
    }
    let hosts = |names: &[&str]| match hostlist::compress(names) {
        list if list.len() > MOST_LETTERS && names.len() > 1 => {
            format!("{} and {} more", names[0], names.len() - 1)
        }
        list => list,
    };
    let groups = || kinds.iter().map(|kind| kind.0);
    let mut table = Table::new(kinds.len(), Clock::default())
        .with("nodes", Column::of(kinds.iter().map(|kind| Some(kind.1))))
        .with("cpus", Column::of(groups().map(|group| group.cpus)))
        .with("memory_mib", Column::of(groups().map(|group| group.memory)))
        .with("gpus", Column::of(groups().map(|group| group.gpus)))
        .with("gpu_type", Column::text(groups().map(|group| group.gpu_type.as_ref())))
        .with("speed", Column::floats(groups().map(|group| group.hardware.speed)))
        .with("gflops", Column::floats(groups().map(gflops)))
        .with("idle_watts", Column::floats(groups().map(|group| watts(group, group.idle_watts()))))
        .with("busy_watts", Column::floats(groups().map(|group| watts(group, group.busy_watts()))))
        .with("cluster", Column::text(groups().map(|group| group.cluster.as_ref())))
        .with("queues", Column::text(groups().map(|group| Some(group.queues.join(" ")))))
        .with("names", Column::text(kinds.iter().map(|kind| Some(hosts(&kind.2)))));
    table.retain(|_, column| (0..column.len()).any(|row| column.is_known(row)));
    table
}
