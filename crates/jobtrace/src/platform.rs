//! The machine that a trace is set against.

use jobtrace_model::{Milli, Platform, Result, Trace};

use crate::Context;

/// The machine, where a log does not state it or another is wanted.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "The machine")]
pub struct PlatformOptions {
    /// One pool of this many CPUs, with no node boundaries
    #[arg(long, value_name = "N")]
    pub cpus: Option<Milli>,
    /// One pool of this many GPUs, with no node boundaries
    #[arg(long, value_name = "N")]
    pub gpus: Option<Milli>,
}

impl PlatformOptions {
    /// Gives `trace` the platform that these options describe, if they describe one.
    pub fn apply(&self, trace: &mut Trace, _context: &Context) -> Result<()> {
        if self.cpus.is_some() || self.gpus.is_some() {
            trace.platform = Some(Platform::pool(self.cpus, self.gpus));
        }
        Ok(())
    }
}
