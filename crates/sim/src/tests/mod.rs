//! Scheduling stories, and the tuned engine against a plain one.

mod estimates;
mod hardware;
mod leases;
mod plain;
mod properties;
pub(crate) mod scene;
mod steering;
mod stories;
