//! Tables and figures from traces, recorded or simulated alike.

mod statistics;
mod summary;

pub use statistics::Statistics;
pub use summary::{Load, Summary, SummaryOptions, Warmup};
