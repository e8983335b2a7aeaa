//! The options of all tables.

use std::ops::Range;

use jobtrace_model::{Duration, Error, Intervals, Resource, Result, ces};

use super::{TABLES, TableKind};
use crate::Every;

/// What a table is made of. Each kind heeds some of these; see [`TableKind::options`].
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Tables")]
pub struct TableOptions {
    /// Group jobs by these columns, such as user, queue, month or size_class; see `jobtrace list columns`
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', value_parser = column_name)]
    pub by: Vec<String>,
    /// A row for each interval of this length, such as 10m, 1h, 1d or month
    #[arg(long, value_name = "DURATION")]
    pub every: Option<Every>,
    /// The column whose distribution is wanted [default: runtime]
    #[arg(long, value_name = "COLUMN", value_parser = column_name)]
    pub of: Option<String>,
    /// Just this range of numbered resources, such as 64-127
    #[arg(long, value_name = "LOW-HIGH", value_parser = range)]
    pub resources: Option<Range<u32>>,
    /// What is counted, cpus or gpus [default: what the log allocates, else GPUs if most work uses them]
    #[arg(long, value_name = "WHICH", value_parser = resource)]
    pub resource: Option<Resource>,
    /// The power of the gaps in the fragmentation, from 1 to 16 [default: 2]
    #[arg(long, value_name = "P", value_parser = exponent)]
    pub exponent: Option<f64>,
    /// The length of the periods [default: 1d]; for leases, of the time over which demand counts
    #[arg(long, value_name = "DURATION", value_parser = length)]
    pub length: Option<Duration>,
    /// Just the periods near this utilization, such as 0.7 or 70%
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub utilization: Option<f64>,
    /// How near that is [default: 0.01]
    #[arg(long, value_name = "SHARE", value_parser = share, requires = "utilization")]
    pub tolerance: Option<f64>,
    /// Let so many periods begin at random events, in place of tiling the log
    #[arg(long, value_name = "N")]
    pub draws: Option<usize>,
    /// Leave out periods with more jobs than this
    #[arg(long, value_name = "N")]
    pub max_jobs: Option<usize>,
    /// Stop after so many periods
    #[arg(long, value_name = "N")]
    pub max_periods: Option<usize>,
    /// The settings of CES: one of the paper's clusters, keys, or both, as in philly,buffer=10 [default: saturn]
    #[arg(long, value_name = "SETTINGS")]
    pub ces: Option<ces::Settings>,
    /// Shorter run times count as this in a bounded slowdown, in place of 10 s.
    #[arg(skip)]
    pub slowdown_bound: Option<Duration>,
    /// The same seed gives the same draws.
    #[arg(skip)]
    pub seed: u64,
}

fn column_name(text: &str) -> Result<String> {
    Ok(text.trim().to_owned())
}

fn range(text: &str) -> Result<Range<u32>> {
    match Intervals::parse(text).as_ref().map(Intervals::ranges) {
        Some(&[(low, high)]) => Ok(low..high.saturating_add(1)),
        _ => Err(Error::usage("give one range of numbers, such as 64-127")),
    }
}

fn resource(text: &str) -> Result<Resource> {
    match text.to_ascii_lowercase().trim_end_matches('s') {
        "cpu" => Ok(Resource::Cpus),
        "gpu" => Ok(Resource::Gpus),
        _ => Err(Error::usage("give cpus or gpus; a range of numbers goes with --resources")),
    }
}

fn exponent(text: &str) -> Result<f64> {
    let exponent = text.parse().ok().filter(|exponent| (1.0..=16.0).contains(exponent));
    exponent.ok_or_else(|| Error::usage("give a number from 1 to 16"))
}

fn length(text: &str) -> Result<Duration> {
    Some(text.parse()?).filter(|it| *it > Duration::ZERO).ok_or_else(|| Error::usage("give a length above 0"))
}

fn share(text: &str) -> Result<f64> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
    share
        .filter(|it| (0.0..=1.0).contains(it))
        .ok_or_else(|| Error::usage("give a share, such as 0.7 or 70%"))
}

impl TableOptions {
    /// Refuses an option that none of `kinds` heeds, which would otherwise be silently ignored.
    pub fn check(&self, kinds: &[&TableKind]) -> Result<()> {
        let given = [
            // One to a line.
            ("by", !self.by.is_empty()),
            ("every", self.every.is_some()),
            ("of", self.of.is_some()),
            ("resources", self.resources.is_some()),
            ("resource", self.resource.is_some()),
            ("exponent", self.exponent.is_some()),
            ("length", self.length.is_some()),
            ("utilization", self.utilization.is_some()),
            ("tolerance", self.tolerance.is_some()),
            ("draws", self.draws.is_some()),
            ("max-jobs", self.max_jobs.is_some()),
            ("max-periods", self.max_periods.is_some()),
            ("ces", self.ces.is_some()),
        ];
        let heeds = |kind: &TableKind, flag| kind.options.contains(&flag);
        match given.into_iter().find(|(flag, given)| *given && !kinds.iter().any(|it| heeds(it, *flag))) {
            None => Ok(()),
            Some((flag, _)) => {
                let asked: Vec<_> = kinds.iter().map(|kind| kind.name).collect();
                let able: Vec<_> = TABLES.iter().filter(|it| heeds(it, flag)).map(|it| it.name).collect();
                Err(Error::usage(format!("--{flag} does not apply to {}", asked.join(", ")))
                    .hint(format!("it is for {}", able.join(", "))))
            }
        }
    }
}
