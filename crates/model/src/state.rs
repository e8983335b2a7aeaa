//! How a job or a run ended.

use crate::{Table, Text, job};

macro_rules! states {
    ($($variant:ident = $name:literal, $about:literal;)*) => {
        /// The states that jobtrace gives a meaning to. A `state` column may hold other words too.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum State {
            $(#[doc = $about] $variant,)*
        }

        impl State {
            /// Every state, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The word in the `state` column.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

states! {
    Completed = "completed", "It ran to its end.";
    Failed = "failed", "It ended with an error.";
    Cancelled = "cancelled", "Someone cancelled it, in the queue or while it ran.";
    Timeout = "timeout", "It reached its time limit.";
    OutOfMemory = "out_of_memory", "It was killed for its use of memory.";
    NodeFail = "node_fail", "A node failed under it.";
    Preempted = "preempted", "It gave way to another job.";
    Requeued = "requeued", "It went back to the queue.";
    Running = "running", "It had not ended when the log was made.";
    Suspended = "suspended", "It was paused when the log was made.";
    Pending = "pending", "It had not started when the log was made.";
    Rejected = "rejected", "It can never fit, so it was refused.";
    Skipped = "skipped", "A replay had nothing to go by.";
}

impl State {
    /// The state that [`State::name`] calls `name`.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|state| state.name() == name)
    }

    /// A `state` column of these states.
    pub fn column(states: impl IntoIterator<Item = Option<Self>>) -> Text {
        let words = Self::ALL.iter().map(|state| state.name());
        Text::from_codes(words, states.into_iter().map(|state| state.map(|state| state as u32)))
    }
}

/// The `state` column of a table, read as [`State`]s.
#[derive(Clone, Debug)]
pub struct States {
    text: Text,
    by_code: Vec<Option<State>>,
}

impl States {
    /// The states of these jobs or runs.
    pub fn of(table: &Table) -> Self {
        let text = table.text(job::STATE);
        Self { by_code: text.words().map(State::named).collect(), text }
    }

    /// The state of a row; `None` if it is unknown or a word of the log's own.
    #[inline]
    pub fn get(&self, row: usize) -> Option<State> {
        self.by_code[self.text.code(row)? as usize]
    }
}
