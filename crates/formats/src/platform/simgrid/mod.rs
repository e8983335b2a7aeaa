//! SimGrid's platform XML, which Batsim takes too.

mod reader;
#[cfg(test)]
mod tests;
mod writer;

pub use reader::{read, recognizes};
pub use writer::{Hosts, write};

/// The host on which Batsim runs its scheduler, and no job.
const MASTER: &str = "master_host";
