//! Replays a trace under a scheduling policy.
//!
//! A [`Workload`] is a trace made ready, a [`Policy`] is a list of parts, and [`replay`] runs the one
//! event loop, the [`Engine`], to its end. The result is a trace again.

mod calendar;
mod capacity;
pub mod cluster;
mod dependencies;
mod devices;
pub mod discipline;
mod engine;
pub mod estimate;
mod hardware;
mod layout;
mod lease;
mod ledger;
mod order;
mod packing;
pub mod place;
pub mod policy;
mod queue;
mod replay;
mod schedule;
mod site;
pub mod slurm;
pub mod steer;
mod workload;

#[cfg(test)]
mod tests;

pub use engine::Engine;
pub use hardware::{Power, Socket};
pub use layout::{Domain, Layout, Need, Pieces, Way};
pub use ledger::{Ledger, Run, RunId};
pub use order::{Order, Score};
pub use packing::Packing;
pub use policy::Policy;
pub use replay::{Driver, Setup, replay};
pub use site::Site;
pub use workload::{Job, JobId, RequestId, Workload};

/// The random numbers of one job. They do not depend on what else was drawn, so every policy sees
/// the same.
fn draws(seed: u64, job: JobId) -> rand_pcg::Pcg64Mcg {
    rand::SeedableRng::seed_from_u64(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ u64::from(job.0))
}
