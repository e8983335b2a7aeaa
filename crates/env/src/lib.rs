//! Learning environments: observations, actions and rewards over the one replay engine.
//!
//! [`Episodes`] cuts episodes from a trace, [`Rules`] say what an agent sees and does in them, an
//! [`Environment`] plays one at a time, and a [`Vector`] plays many on all threads.

mod environment;
mod episodes;
mod hdeeprm;
mod metric;
mod pick_job;
mod rules;
mod scored;
mod vector;

pub use environment::{Acted, Environment, Last, Outcome, Position};
pub use episodes::{EpisodeOptions, Episodes, Part};
pub use hdeeprm::{Detail, HDeepRm, HDeepRmOptions, Objective, Pair};
pub use metric::Metric;
pub use pick_job::{PickJob, PickJobOptions};
pub use rules::Rules;
pub use vector::Vector;
