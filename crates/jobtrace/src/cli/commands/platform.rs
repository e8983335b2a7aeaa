//! `jobtrace platform`

use std::path::{Path, PathBuf};

use jobtrace_formats::{
    Destination, Format, Source,
    platform::{Machine, hdeeprm, simgrid, to_toml},
};
use jobtrace_model::{Milli, Notes, Progress, Resource, human};

use crate::{Context, Error, PlatformOptions, Result, cli::Console};

/// Show a machine, or write it as a platform file
#[derive(clap::Args)]
pub struct Arguments {
    /// Platform files, a slurm.conf or machine lists; later ones add to earlier ones. From a job log, such as
    /// the output of sacct, a platform is drafted
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write, ending in .toml, .xml (SimGrid) or .json (HDeepRM's hierarchy); - is TOML on standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What a host of the XML is [default: core in a pool and on HDeepRM's processors, else node]
    #[arg(long, value_name = "WHAT", value_enum, requires = "output")]
    hosts: Option<simgrid::Hosts>,
    #[command(flatten)]
    machine: PlatformOptions,
}

/// Whether a file holds jobs, and is no description of a machine.
fn is_log(path: &Path) -> bool {
    let progress = Progress::default();
    path.is_file()
        && Source::open(path, &progress).is_ok_and(|source| Format::is_log(source.head()))
        && Machine::read(&[path.to_owned()], Some(Milli::ONE), &progress).is_err()
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let files = [&arguments.files[..], &arguments.machine.platform].concat();
    let (logs, platform): (Vec<_>, _) = files.iter().cloned().partition(|path| is_log(path));
    let (options, mut drafted) =
        (PlatformOptions { platform, ..arguments.machine.clone() }, Notes::default());
    let log = (!logs.is_empty()).then(|| crate::read(&logs, &Default::default(), context)).transpose()?;
    let own = log.map(|log| crate::platform_of(&log, &mut drafted)).transpose()?;
    let machine = options.machine(own, context)?.ok_or_else(|| {
        Error::usage("no machine is given").hint("name a file, or pass --nodes N and --cpus-per-node N")
    })?;
    let (platform, mut notes) = (&machine.platform, machine.notes.clone());
    notes.extend(&drafted);
    if let Some(path) = &arguments.output {
        let destination = Destination::new(path, &[files, machine.included.clone()].concat())?;
        let kind = path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase());
        let left_out = destination.write(|out| match kind.as_deref() {
            Some("xml") => simgrid::write(platform, arguments.hosts, out),
            Some("json") => hdeeprm::write(platform, out),
            None | Some("toml") => {
                drafted.iter().try_for_each(|note| writeln!(out, "# {note}"))?;
                out.write_all(to_toml(platform, &machine.clock.clone().unwrap_or_default()).as_bytes())?;
                Ok(Notes::default())
            }
            Some(other) => Err(Error::unknown("kind of platform file", other, ["toml", "xml", "json"])),
        })?;
        notes.extend(&left_out);
    } else {
        console.print_table(&crate::describe_platform(platform))?;
        let total = |it: Resource| {
            Some(format!("{} {}", human::number(it.unit().to_f64(platform.total(it)?)), it.noun()))
        };
        let totals: Vec<String> = Resource::ALL.into_iter().filter_map(total).collect();
        let most = if platform.varies() { ", at the most: capacity changes over time" } else { "" };
        notes.add(format!(
            "in all {} nodes, with {}{most}",
            human::count(platform.nodes()),
            totals.join(", ")
        ));
        platform
            .reference_speed()
            .iter()
            .for_each(|it| notes.add(format!("the reference speed is {it:.3} GFLOPS a core")));
    }
    console.notes(&notes);
    Ok(())
}
