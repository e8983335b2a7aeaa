//! Studies that take many replays.

mod compare;
mod groups;

pub use compare::{Comparing, Comparison, Contender, Entry};
pub use groups::Groups;
