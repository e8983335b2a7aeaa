//! Traces from traces, or from seeds.

mod anonymize;
mod arrivals;
mod clock;
mod generate;
mod join;
mod leases;
mod resample;
mod select;
mod sizes;

pub use anonymize::anonymize;
pub use arrivals::{at_rate, offered_load, stretch, stretch_to_load};
pub use clock::{count_from, rebase, set_origin, set_zone};
pub use generate::{MODELS, Model, Wanted};
pub use join::join;
pub use leases::{set_memory_per_cpu, set_preemptible};
pub use resample::{Resampler, Resampling};
pub use select::{Sample, head, sample};
pub use sizes::{Factor, Limits, clamp, scale_cpus, size_from_request};
