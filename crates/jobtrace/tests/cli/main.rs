//! The command line, run as a user runs it.
//!
//! Tests in a module named `real` need the public logs and reference results, and are ignored unless
//! asked for; see `docs/architecture.md`.

mod analyzing;
mod converting;
mod drawing;
mod manual;
mod operating;
mod reading;
mod replaying;
mod sandbox;
mod sweeping;
