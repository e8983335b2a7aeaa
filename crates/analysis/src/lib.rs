//! Tables and figures from traces, recorded or simulated alike.

mod billing;
mod draft;
pub mod energy;
pub mod explain;
mod grid;
mod grouping;
mod layout;
mod ledger;
mod parallel;
mod sample;
mod stays;
mod stranded;
mod summary;
pub mod tables;
mod verify;

pub use billing::BILLED_COLUMNS;
pub use draft::draft_platform;
pub use grid::{Every, Grid, MOST_ROWS};
pub use grouping::Grouping;
pub use layout::{Block, Gap, Layout, Rows, main_resource};
pub use summary::{
    Fairness, LeaseCounts, Load, Oddity, Statistics, Summary, SummaryOptions, Warmup, time_mean,
};
pub use tables::{TABLES, TableKind, TableOptions};
pub use verify::{Verdict, Violation, verify};

const NO_PLATFORM: &str =
    "the size of the machine is unknown, and so is utilization; pass --cpus N, --gpus N or --platform FILE";
/// The note on a log whose use over time is unknown.
pub const NO_STARTS: &str = "the log has no start times, so use over time is unknown; `jobtrace simulate LOG -o FILE` gives a schedule";
