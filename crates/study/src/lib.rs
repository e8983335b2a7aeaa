//! Studies that take many replays.

mod compare;

pub use compare::{Comparing, Comparison, Contender, Entry};
