//! Studies that take many replays.

mod breakdown;
mod compare;
mod ensemble;
mod groups;
mod plan;
mod resize;
pub mod sweep;
mod what_if;

pub use breakdown::{Contrast, Trust};
pub use compare::{Comparing, Comparison, Contender, Entry};
pub use ensemble::{Ensemble, Ranged, Replaying};
pub use groups::Groups;
pub use plan::{Offer, Plan, Point, Purchase, Vary, is_duration};
pub use what_if::{Amount, Change, Cost, Outcome, Scenario, WhatIf};
