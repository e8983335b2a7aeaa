//! The commands, one file each.

mod compare;
mod completions;
mod convert;
mod explain;
mod generate;
mod list;
mod pack;
mod plan;
mod platform;
mod plot;
mod report;
mod simulate;
mod summary;
mod sweep;
mod table;
mod verify;

use jobtrace_model::Result;

use super::Console;
use crate::Context;

macro_rules! commands {
    ($($variant:ident($module:ident),)*) => {
        #[derive(clap::Subcommand)]
        pub(super) enum Command {
            $($variant(Box<$module::Arguments>),)*
        }

        impl Command {
            pub fn run(&self, context: &Context, console: &Console) -> Result<()> {
                match self {
                    $(Self::$variant(arguments) => $module::run(arguments, context, console),)*
                }
            }
        }
    };
}

commands! {
    Summary(summary),
    Table(table),
    Convert(convert),
    Generate(generate),
    Simulate(simulate),
    Compare(compare),
    Sweep(sweep),
    Verify(verify),
    Explain(explain),
    Plan(plan),
    Pack(pack),
    Platform(platform),
    Plot(plot),
    Report(report),
    List(list),
    Completions(completions),
}
