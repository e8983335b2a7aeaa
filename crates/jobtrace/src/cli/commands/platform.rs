//! `jobtrace platform`

use std::path::PathBuf;

use jobtrace_formats::{Destination, platform::to_toml};
use jobtrace_model::{Resource, human};

use crate::{Context, Error, PlatformOptions, Result, cli::Console};

/// Show a machine, or write it as a platform file
#[derive(clap::Args)]
pub struct Arguments {
    /// Platform files, a slurm.conf or machine lists; later ones add to earlier ones
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write, ending in .toml, or - for TOML on standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    machine: PlatformOptions,
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let files = [&arguments.files[..], &arguments.machine.platform].concat();
    let options = PlatformOptions { platform: files.clone(), ..arguments.machine.clone() };
    let machine = options.machine(None, context)?.ok_or_else(|| {
        Error::usage("no machine is given").hint("name a file, or pass --nodes N and --cpus-per-node N")
    })?;
    let (platform, mut notes) = (&machine.platform, machine.notes.clone());
    if let Some(path) = &arguments.output {
        let destination = Destination::new(path, &[files, machine.included.clone()].concat())?;
        let text = match path.extension().and_then(|extension| extension.to_str()) {
            None | Some("toml") => to_toml(platform, &machine.clock.clone().unwrap_or_default()),
            Some(other) => return Err(Error::unknown("kind of platform file", other, ["toml"])),
        };
        destination.write(|out| Ok(out.write_all(text.as_bytes())?))?;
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
    }
    console.notes(&notes);
    Ok(())
}
