//! `jobtrace list`

use crate::{Context, Result, Topic, cli::Console};

/// List the formats, policies, tables or columns
#[derive(clap::Args)]
pub struct Arguments {
    /// What to list
    topic: Topic,
}

pub fn run(arguments: &Arguments, _: &Context, console: &Console) -> Result<()> {
    console.print_table(&crate::list(arguments.topic))
}
