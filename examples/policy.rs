//! A policy of your own in Rust, beside EASY backfilling.
//!
//!     cargo run --example policy -- examples/lublin.swf.gz

use std::path::PathBuf;

use jobtrace::{
    Context, ReadOptions, Result, SimulateOptions, SummaryOptions,
    model::Duration,
    sim::steer::{Pass, Scheduler},
};

/// Starts whatever fits, the shortest first, except that jobs which have waited too long go before all.
struct ShortestWithPatience {
    patience: Duration,
}

impl Scheduler for ShortestWithPatience {
    fn name(&self) -> &str {
        "shortest-with-patience"
    }

    fn schedule(&mut self, pass: &mut Pass) -> Result<()> {
        let mut queue = pass.queue();
        // The queue comes oldest first, and the sort is stable.
        queue.sort_by_key(|job| (job.wait <= self.patience).then_some(job.estimate));
        for job in queue {
            if pass.fits(job.job) {
                pass.start(job.job)?;
            }
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let (paths, context) =
        (std::env::args_os().skip(1).map(PathBuf::from).collect::<Vec<_>>(), Context::default());
    let log = jobtrace::read(&paths, &ReadOptions::default(), &context)?;
    let own = ShortestWithPatience { patience: Duration::DAY }.replay(&log, context.seed)?;
    assert_eq!(jobtrace::analysis::verify(&own, Some(&log))?.violations, []);

    for schedule in [own, jobtrace::simulate(&log, &SimulateOptions::new("easy"), &context)?] {
        let summary = jobtrace::summary(&schedule, &SummaryOptions::default());
        if let Some(wait) = summary.wait {
            println!("{}: mean wait {:.0} s, longest {:.0} s", summary.policy().0, wait.mean, wait.max);
        }
    }
    Ok(())
}
