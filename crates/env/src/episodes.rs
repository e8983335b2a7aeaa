//! Episodes: runs of consecutive jobs from one part of a trace.

use std::{ops::Range, str::FromStr, sync::Arc};

use jobtrace_model::{Error, Result, Trace};
use jobtrace_sim::Workload;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// A range of a trace's jobs in order of arrival, as shares of them all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part(pub f64, pub f64);

/// `all`, `train`, `test` or `FROM,TO`.
impl FromStr for Part {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let shares =
            |(from, to): (&str, &str)| Some(Self(from.trim().parse().ok()?, to.trim().parse().ok()?));
        let part = match text {
            "all" => Some(Self(0.0, 1.0)),
            "train" => Some(Self(0.0, 0.8)),
            "test" => Some(Self(0.8, 1.0)),
            _ => text.split_once(',').and_then(shares),
        };
        part.filter(|Self(from, to)| 0.0 <= *from && from < to && *to <= 1.0)
            .ok_or_else(|| Error::usage("give train, test, all, or two rising shares such as 0.6,0.8"))
    }
}

fn length(text: &str) -> Result<usize> {
    let count = if text == "all" { Some(usize::MAX) } else { text.parse().ok().filter(|count| *count > 0) };
    count.ok_or_else(|| Error::usage("give a number of jobs, or all"))
}

/// How episodes are cut.
#[derive(Clone, Debug, clap::Args)]
pub struct EpisodeOptions {
    /// The jobs that episodes come from: train is the first 80%, and test the rest
    #[arg(long)]
    pub part: Part,
    /// The jobs in an episode, or all; a part with fewer is one episode
    #[arg(long, value_parser = length)]
    pub episode_jobs: usize,
}

/// The episodes of a trace. Each starts on an empty machine.
#[derive(Debug)]
pub struct Episodes {
    whole: Arc<Workload>,
    part: Range<usize>,
    length: usize,
}

impl Episodes {
    /// Those of a trace, which must have a platform.
    pub fn new(trace: &Trace, options: &EpisodeOptions) -> Result<Self> {
        let (whole, Part(from, to)) = (Arc::new(Workload::new(trace)?), options.part);
        let place = |share: f64| (share * whole.jobs.len() as f64).round() as usize;
        let part = place(from)..place(to);
        if part.is_empty() {
            return Err(Error::input("there are no jobs to make episodes of")
                .hint("widen `part`, or select more of the trace"));
        }
        Ok(Self { length: options.episode_jobs.min(part.len()), part, whole })
    }

    /// The whole trace, ready to replay.
    pub fn workload(&self) -> &Workload {
        &self.whole
    }

    /// The rows of the trace that episodes are made of.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.whole.jobs[self.part.clone()].iter().map(|job| job.row as usize)
    }

    /// The number of jobs in each.
    pub fn length(&self) -> usize {
        self.length
    }

    /// How many there are. Each starts one job later than the one before.
    pub fn count(&self) -> usize {
        self.part.len() - self.length + 1
    }

    /// The one that a seed stands for, and the seed of the one after it.
    pub(crate) fn draw(&self, seed: u64) -> (usize, u64) {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        (random.random_range(0..self.count() as u64) as usize, random.random())
    }

    /// The one that begins with this job of the part.
    pub(crate) fn cut(&self, start: usize) -> Result<Arc<Workload>> {
        if start >= self.count() {
            return Err(Error::usage(format!("no episode starts at job {start} of the part"))
                .hint(format!("the last starts at {}", self.count() - 1)));
        } else if self.length == self.whole.jobs.len() {
            return Ok(self.whole.clone());
        }
        let jobs = &self.whole.jobs[self.part.start + start..][..self.length];
        let rows: Vec<u32> = jobs.iter().map(|job| job.row).collect();
        Workload::new(&self.whole.trace.take(&rows)).map(Arc::new)
    }
}
