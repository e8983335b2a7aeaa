//! Traces from traces, or from seeds.

mod anonymize;
mod arrivals;
mod clock;
mod join;
mod select;
mod sizes;

pub use anonymize::anonymize;
pub use arrivals::{offered_load, stretch, stretch_to_load};
pub use clock::{rebase, set_origin, set_zone};
pub use join::join;
pub use select::{Sample, head, sample};
pub use sizes::{Factor, Limits, clamp, scale_cpus, size_from_request};
