//! The figures that describe a trace.

use jobtrace_analysis::{Summary, Warmup};
use jobtrace_model::{Duration, Trace, derived::SLOWDOWN_BOUND};

/// How statistics are taken.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Statistics")]
pub struct SummaryOptions {
    /// Leave the first jobs out of the statistics: a share (1%), a number (500) or a duration (7d)
    #[arg(long, value_name = "JOBS")]
    pub warmup: Option<Warmup>,
    /// Leave the last jobs out, likewise
    #[arg(long, value_name = "JOBS")]
    pub cooldown: Option<Warmup>,
    /// Shorter run times count as this in the bounded slowdown [default: 10s]
    #[arg(long, value_name = "DURATION")]
    pub slowdown_bound: Option<Duration>,
}

impl SummaryOptions {
    /// These options, with their defaults filled in.
    pub fn settled(&self) -> jobtrace_analysis::SummaryOptions {
        let slowdown_bound = self.slowdown_bound.unwrap_or(SLOWDOWN_BOUND);
        jobtrace_analysis::SummaryOptions { warmup: self.warmup, cooldown: self.cooldown, slowdown_bound }
    }
}

/// Summarizes a recorded or simulated trace.
pub fn summary(trace: &Trace, options: &SummaryOptions) -> Summary {
    Summary::of(trace, &options.settled())
}
