//! What is known of a machine's power states and energy over time, from a replay or from Batsim's files.

use crate::{Intervals, Span, Time};

/// A state in which a node can run no job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeState {
    /// It sleeps.
    Asleep,
    /// It is on its way up.
    SwitchingOn,
    /// It is on its way down.
    SwitchingOff,
}

impl NodeState {
    /// Every state, in the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Asleep, Self::SwitchingOn, Self::SwitchingOff];

    /// Its name in tables.
    pub const fn name(self) -> &'static str {
        ["asleep", "switching_on", "switching_off"][self as usize]
    }
}

/// Nodes that were in one state for one stretch of time.
#[derive(Clone, Debug, PartialEq)]
pub struct StateSpan {
    /// The nodes, numbered from 0 in the platform's order; in Batsim's files, its resources.
    pub nodes: Intervals,
    /// Their state.
    pub state: NodeState,
    /// When; one that was never left ends at [`Time::NEVER`].
    pub span: Span,
}

/// How many nodes were in each state from one time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Census {
    /// From when.
    pub time: Time,
    /// Those in each [`NodeState`].
    pub unavailable: [u32; 3],
    /// Those awake with no job.
    pub idle: u32,
    /// Those with a job.
    pub computing: u32,
}

/// The power states and measured energy of a trace. Any part may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PowerLog {
    /// When nodes were not awake, in order of beginning.
    pub spans: Vec<StateSpan>,
    /// Counts of nodes by state, where a file states them; times ascend.
    pub census: Vec<Census>,
    /// The joules that the whole machine had used by each time; times ascend.
    pub joules: Vec<(Time, f64)>,
}
