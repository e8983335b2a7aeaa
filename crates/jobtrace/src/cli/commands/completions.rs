//! `jobtrace completions`

use clap::CommandFactory;

use crate::{Context, Result, cli, cli::Console};

/// Print a shell's completions for jobtrace
#[derive(clap::Args)]
#[command(after_help = "In ~/.bashrc: source <(jobtrace completions bash)")]
pub struct Arguments {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments, _: &Context, console: &Console) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut cli::Arguments::command(), "jobtrace", &mut script);
    console.print(&String::from_utf8_lossy(&script))
}
