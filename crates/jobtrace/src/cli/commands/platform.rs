//! `jobtrace platform`

use std::path::PathBuf;

use jobtrace_formats::platform::simgrid;
use jobtrace_model::{Resource, human};

use crate::{Context, PlatformOptions, Result, cli::Console};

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

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let files = [&arguments.files[..], &arguments.machine.platform].concat();
    let options = PlatformOptions { platform: files.clone(), ..arguments.machine.clone() };
    let (machine, drafted) = crate::read_platform(&options, context)?;
    let (platform, mut notes) = (&machine.platform, machine.notes.clone());
    notes.extend(&drafted);
    if let Some(path) = &arguments.output {
        notes.extend(&crate::write_platform(&machine, path, arguments.hosts, &files, &drafted)?);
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
