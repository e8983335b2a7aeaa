//! Many independent, seeded replays, and what they show together.
//!
//! A [`Design`] numbers the runs. A [`Runner`] turns any number into an [`Outcome`], the same one on
//! every machine, so runs may be done anywhere and in any order. A [`Tally`] sums outcomes up.

mod design;
mod interval;
mod metrics;
mod runner;
mod saturation;
mod tally;

pub use design::{CaseName, Design, Run, Seeds, Shard};
pub use metrics::{Better, METRICS, Metric, Shown};
pub use runner::{Case, Outcome, Runner, Workloads};
pub use tally::Tally;
