//! The work that each job of a written workload does: how long it runs, and at what bandwidth.

use jobtrace_model::{Column, Duration, Error, Result, Trace, job, power};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::REQUESTED_OPERATIONS;

/// How a workload for a simulator is written.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct WorkloadOptions {
    /// With --to batsim, the type of the profiles [default: delay, unless the jobs state operations]
    #[arg(long, value_name = "TYPE", value_enum)]
    pub profile: Option<ProfileKind>,
    /// With --to batsim or hdeeprm, the jobs' run times [default: recorded]
    #[arg(long, value_name = "WHICH", value_enum)]
    pub runtimes: Option<Runtimes>,
    /// The workload's name, in formats that have one.
    #[arg(skip)]
    pub name: String,
    /// The seed of its draws.
    #[arg(skip)]
    pub seed: u64,
}

impl WorkloadOptions {
    /// Refuses an option that `format` would ignore.
    pub fn check(&self, format: &str) -> Result<()> {
        let (batsim, hdeeprm) = (super::WORKLOAD.name, super::HDEEPRM.name);
        let (flag, able) = match self {
            Self { profile: Some(_), .. } if format != batsim => ("profile", batsim.to_owned()),
            Self { runtimes: Some(_), .. } if format != batsim && format != hdeeprm => {
                ("runtimes", format!("{batsim} or {hdeeprm}"))
            }
            _ => return Ok(()),
        };
        Err(Error::usage(format!("--{flag} does not apply to {format}"))
            .hint(format!("it is for --to {able}")))
    }
}

/// The type of a Batsim workload's profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ProfileKind {
    /// A job takes its run time on any machine
    Delay,
    /// A job performs the operations that take its run time at the platform's mean speed
    #[value(alias = "parallel_homogeneous", alias = "parallel-homogeneous")]
    Parallel,
}

/// Where the run times of a Batsim workload come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Runtimes {
    /// The log's own
    #[default]
    Recorded,
    /// Each job's time limit
    Requested,
    /// A share of the time limit from 0.05 to 1.25, drawn with HDeepRM's weights from --seed
    Drawn,
}

/// The chance, in percent, of each twentieth of the time limit; after Tsafrir, Etsion and Feitelson.
const WEIGHTS: [u32; 25] = [15, 9, 7, 4, 4, 4, 4, 4, 3, 3, 3, 3, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 6, 8];

/// The run time of each job, as the options have it.
pub(super) fn runtimes(trace: &Trace, options: &WorkloadOptions) -> Vec<Option<Duration>> {
    let [runtime, elapsed, limit] =
        [job::RUNTIME, job::ELAPSED, job::TIME_LIMIT].map(|key| trace.jobs.values(key));
    let twentieths: Vec<i64> =
        (1..).zip(WEIGHTS).flat_map(|(it, weight)| (0..weight).map(move |_| it)).collect();
    let mut random = Pcg64Mcg::seed_from_u64(options.seed);
    let of = |row| {
        let recorded = runtime.get(row).or(elapsed.get(row));
        let limit = limit.get(row).filter(is_limit).or(recorded);
        match options.runtimes.unwrap_or_default() {
            Runtimes::Recorded => recorded,
            Runtimes::Requested => limit,
            Runtimes::Drawn => {
                let share = twentieths[random.random_range(0..100_u32) as usize];
                limit.map(|limit| Duration(limit.0 / 20 * share))
            }
        }
    };
    (0..trace.len()).map(of).collect()
}

pub(super) fn is_limit(limit: &Duration) -> bool {
    *limit > Duration::ZERO && *limit != Duration::UNLIMITED
}

/// The GB/s that each core of each job draws: the trace's own, else one of 4, 8, ..., 24.
pub(super) fn bandwidths(trace: &Trace, seed: u64) -> Vec<f64> {
    let (own, mut random) = (trace.jobs.column(power::BANDWIDTH), Pcg64Mcg::seed_from_u64(!seed));
    let mut draw = || f64::from(4 * random.random_range(1..=6_u32));
    (0..trace.len()).map(|row| own.and_then(|own| own.to_f64(row)).unwrap_or_else(&mut draw)).collect()
}

/// Turns times into the operations that a core of the platform's mean speed performs in them.
pub(super) struct Operations<'a> {
    gflops: Option<f64>,
    /// The trace's own operations, done and requested, unless other run times are asked for.
    own: [Option<&'a Column>; 2],
    requested: Option<&'a Column>,
}

impl<'a> Operations<'a> {
    pub fn new(trace: &'a Trace, options: &WorkloadOptions) -> Result<Self> {
        let gflops = trace.platform.as_ref().and_then(|platform| platform.reference_speed());
        let recorded = options.runtimes.unwrap_or_default() == Runtimes::Recorded;
        let own = [power::OPERATIONS, REQUESTED_OPERATIONS]
            .map(|name| trace.jobs.column(name).filter(|_| recorded));
        if gflops.is_none() && own[0].is_none() {
            return Err(unknown_speed());
        }
        Ok(Self { gflops, own, requested: trace.jobs.column(REQUESTED_OPERATIONS) })
    }

    fn during(&self, length: Duration) -> Option<f64> {
        Some((self.gflops? * length.to_f64() * 1e9).trunc())
    }

    /// The operations that a job asks for with this time limit.
    pub fn requested(&self, row: usize, limit: Duration) -> Option<f64> {
        self.during(limit).or_else(|| self.requested?.to_f64(row))
    }

    /// The operations of a job. Its own stand, but keep their share of those requested where it has both.
    pub fn done(&self, row: usize, runtime: Option<Duration>, limit: Option<Duration>) -> Option<f64> {
        match self.own.map(|column| column?.to_f64(row)) {
            [Some(done), Some(before)] if before > 0.0 => Some(
                limit
                    .and_then(|limit| self.during(limit))
                    .map_or(done, |now| (done * (now / before)).trunc()),
            ),
            [Some(done), _] => Some(done),
            _ => self.during(runtime?),
        }
    }
}

pub(super) fn unknown_speed() -> Error {
    Error::input("operations need the speed of the platform's cores, which is not known")
        .hint("pass --platform with HDeepRM's JSON, SimGrid's XML, or a platform file that states `gflops`")
}
