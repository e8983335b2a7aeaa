//! Which runs a sweep has, and their numbers.

use std::{fmt, str::FromStr};

use jobtrace_model::{Clock, Column, Error, Result, Table};
use serde::Serialize;

/// A trace on a platform.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CaseName {
    /// The trace's name.
    pub trace: String,
    /// The platform's, unless it is the trace's own.
    pub platform: Option<String>,
}

impl fmt::Display for CaseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.trace)?;
        self.platform.iter().try_for_each(|platform| write!(f, " on {platform}"))
    }
}

/// The seeds of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Seeds {
    /// So many in a row.
    Range {
        /// The lowest.
        first: u64,
        /// How many.
        count: usize,
    },
    /// Just these.
    List(Vec<u64>),
}

impl Seeds {
    /// How many there are.
    pub fn count(&self) -> usize {
        match self {
            Self::Range { count, .. } => *count,
            Self::List(seeds) => seeds.len(),
        }
    }

    /// The one at this place.
    pub fn get(&self, at: usize) -> u64 {
        match self {
            Self::Range { first, .. } => first.wrapping_add(at as u64),
            Self::List(seeds) => seeds[at],
        }
    }
}

/// Every combination of a case, a load, a seed and a policy is a run. They are numbered in that order,
/// so the runs that share a workload are neighbors. Stored journals rely on these numbers.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Design {
    /// The traces on their platforms.
    pub cases: Vec<CaseName>,
    /// The offered loads; `None` is a trace's own.
    pub loads: Vec<Option<f64>>,
    /// The seeds.
    pub seeds: Seeds,
    /// The policies, as users write them.
    pub policies: Vec<String>,
}

/// One run, as places in the lists of its [`Design`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Run {
    pub case: usize,
    pub load: usize,
    pub seed: usize,
    pub policy: usize,
}

impl Design {
    /// The most runs of a sweep.
    pub const MOST_RUNS: usize = 100_000_000;
    /// The most combinations of a case, a load and a policy.
    pub const MOST_CELLS: usize = 1_000_000;

    /// The combinations of a case, a load and a policy: the rows of the summary.
    pub fn cells(&self) -> usize {
        self.cases.len().saturating_mul(self.loads.len()).saturating_mul(self.policies.len())
    }

    /// The number of runs.
    pub fn runs(&self) -> usize {
        self.cells().saturating_mul(self.seeds.count())
    }

    /// The run of this number.
    pub fn run(&self, number: usize) -> Run {
        let (rest, policy) = (number / self.policies.len(), number % self.policies.len());
        let (rest, seed) = (rest / self.seeds.count(), rest % self.seeds.count());
        Run { case: rest / self.loads.len(), load: rest % self.loads.len(), seed, policy }
    }

    /// Whether a run belongs to `shard`. Workloads are dealt out in turn, so that shards take equally
    /// long and none prepares what another does; or single runs, if there are too few workloads.
    pub fn is_in(&self, shard: Shard, number: usize) -> bool {
        let together = self.runs() / self.policies.len() >= shard.count.saturating_mul(4);
        let turn = if together { number / self.policies.len() } else { number };
        turn % shard.count + 1 == shard.index
    }

    /// The columns that name these runs, but for their seeds.
    pub fn labels(&self, runs: &[Run]) -> Table {
        let cases = || runs.iter().map(|run| &self.cases[run.case]);
        let mut table = Table::new(runs.len(), Clock::default());
        table.set("trace", Column::text(cases().map(|case| Some(&case.trace))));
        if self.cases.iter().any(|case| case.platform.is_some()) {
            table.set("platform", Column::text(cases().map(|case| case.platform.as_ref())));
        }
        table
            .with("policy", Column::text(runs.iter().map(|run| Some(&self.policies[run.policy]))))
            .with("load", Column::floats(runs.iter().map(|run| self.loads[run.load])))
    }
}

/// `80 runs: 1 trace × 2 policies × 2 loads × 20 seeds`
impl fmt::Display for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let so_many =
            |count: usize, one: &str, many: &str| format!("{count} {}", if count == 1 { one } else { many });
        let platforms = self.cases.iter().take_while(|case| case.trace == self.cases[0].trace).count();
        let factors = [
            Some(so_many(self.cases.len() / platforms.max(1), "trace", "traces")),
            (platforms > 1).then(|| so_many(platforms, "platform", "platforms")),
            Some(so_many(self.policies.len(), "policy", "policies")),
            Some(so_many(self.loads.len(), "load", "loads")),
            Some(so_many(self.seeds.count(), "seed", "seeds")),
        ];
        let factors: Vec<String> = factors.into_iter().flatten().collect();
        write!(f, "{}: {}", so_many(self.runs(), "run", "runs"), factors.join(" × "))
    }
}

/// One of several equal parts of a sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Which, from 1.
    pub index: usize,
    /// Of how many.
    pub count: usize,
}

/// `I/N`. Shard 0 is shard N, so that a job array may count from 0 or from 1.
impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers =
            text.split_once('/').and_then(|(i, n)| i.trim().parse().ok().zip(n.trim().parse().ok()));
        match numbers {
            Some((index, count)) if count > 0 && index <= count => {
                Ok(Self { index: if index == 0 { count } else { index }, count })
            }
            _ => Err(Error::usage("give a shard as I/N, with I from 1 to N, such as 3/10")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
