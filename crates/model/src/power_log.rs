//! What is known of a machine's power states and energy over time, from a replay or from Batsim's files.

use crate::{Duration, Intervals, Span, Time};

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

impl StateSpan {
    /// The spans of single nodes, in order of beginning, with those that agree made one.
    pub fn gather(stays: impl Iterator<Item = (u32, NodeState, Span)>) -> Vec<Self> {
        let mut stays: Vec<_> = stays.filter(|it| it.2.begin < it.2.end).collect();
        stays.sort_unstable_by_key(|(node, state, span)| (span.begin, span.end, *state, *node));
        let alike = stays.chunk_by(|left, right| (left.1, left.2) == (right.1, right.2));
        alike
            .map(|it| Self {
                nodes: it.iter().map(|it| (it.0, it.0)).collect(),
                state: it[0].1,
                span: it[0].2,
            })
            .collect()
    }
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
    /// For a replay in which nodes may sleep: its mean wait, less that with every node awake.
    pub added_wait: Option<Duration>,
}

impl PowerLog {
    /// Takes from `other` the parts that this log lacks; `false` if both have one of them.
    pub fn complete(&mut self, other: &Self) -> bool {
        fn take<T: Clone>(ours: &mut Vec<T>, theirs: &[T]) -> bool {
            let free = ours.is_empty();
            ours.extend_from_slice(if free { theirs } else { &[] });
            free || theirs.is_empty()
        }
        take(&mut self.spans, &other.spans)
            & take(&mut self.census, &other.census)
            & take(&mut self.joules, &other.joules)
    }

    /// Replaces each time, keeping their order.
    pub fn move_times(&mut self, to: impl Fn(Time) -> Time) {
        let spans = self.spans.iter_mut().flat_map(|it| [&mut it.span.begin, &mut it.span.end]);
        let rest =
            self.census.iter_mut().map(|it| &mut it.time).chain(self.joules.iter_mut().map(|it| &mut it.0));
        spans.chain(rest).filter(|time| **time != Time::NEVER).for_each(|time| *time = to(*time));
    }
}
