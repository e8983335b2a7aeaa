//! The smaller choices of a policy.

use std::str::FromStr;

use jobtrace_model::{Column, Duration, Error, Milli, Request, Result, Shape, Table, job};

use super::{choices, same_word};
use crate::Need;

/// What happens when the head of the queue does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backfill {
    /// Nothing passes it.
    Block,
    /// Whatever fits passes it.
    Skip,
    /// The first so many get reservations in each pass; one is EASY.
    First(u32),
    /// Every job keeps a reservation.
    Conservative,
}

impl Backfill {
    pub(super) const CHOICES: &[(&str, &str)] = &[
        ("block", "Nothing passes it"),
        ("skip", "Whatever fits passes it, and nothing is reserved"),
        ("easy", "It gets a reservation, and jobs pass if they do not delay that"),
        ("K", "A number: the first K jobs that do not fit get reservations"),
        ("conservative", "Every job keeps a reservation from when it arrives"),
    ];

    /// Whether it plans ahead, and so needs estimates.
    pub fn reserves(self) -> bool {
        matches!(self, Self::First(_) | Self::Conservative)
    }
}

impl FromStr for Backfill {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.to_ascii_lowercase().as_str() {
            "block" | "none" => Self::Block,
            "skip" => Self::Skip,
            "easy" => Self::First(1),
            "conservative" => Self::Conservative,
            other => Self::First(other.parse().ok().filter(|heads| *heads > 0).ok_or_else(|| {
                Error::usage(format!("unknown backfill `{text}`"))
                    .hint("choose from block, skip, easy, conservative, or a number of reservations")
            })?),
        })
    }
}

choices! {
    /// Which jobs wait in one line.
    Scope, "scope" {
        Platform = "platform", "A line for each queue that the platform names, and one for all other jobs";
        Queue = "queue", "A line for each queue";
        One = "one", "One line for all the jobs that compete for the same nodes";
    }
}

choices! {
    /// What becomes of a job that ran for longer than its time limit.
    Overrun, "overrun" {
        Raise = "raise", "It really had that time, so its limit is raised";
        Kill = "kill", "It is cut off at its limit";
    }
}

choices! {
    /// How a job that states only totals lies on nodes.
    Spanning, "span" {
        Fewest = "fewest", "On the nodes that it states, else on the fewest that hold it";
        Any = "any", "Its GPUs, or CPUs, may be anywhere";
        Prefer = "prefer", "On the fewest if it can start so now, else anywhere";
    }
}

choices! {
    /// Where shares of a GPU must fit.
    Shares, "shares" {
        Device = "device", "Each on one GPU";
        Node = "node", "Summed over a node";
    }
}

choices! {
    /// Which runs are preempted under `backfill=skip`, of those that the order leaves out.
    Victims, "victims" {
        Needed = "needed", "Those in the way of a job that starts";
        All = "all", "All of them, even if the job that they give way to finds no nodes";
    }
}

/// Which of the jobs' GPU types bind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Types {
    /// All do.
    All,
    /// Just these; a job that allows another type may use any.
    Only(Vec<String>),
}

impl Types {
    fn binds(&self, allowed: &str) -> bool {
        let Self::Only(binding) = self else { return true };
        allowed.split('|').all(|name| binding.iter().any(|it| it.eq_ignore_ascii_case(name.trim())))
    }

    /// `request` with only those of its GPU types that bind.
    pub(crate) fn bind(&self, request: &Request) -> Request {
        let mut request = request.clone();
        for shape in &mut request.shapes {
            shape.gpu_type = shape.gpu_type.take().or(request.gpu_type.clone()).filter(|it| self.binds(it));
        }
        request.gpu_type.take_if(|allowed| !request.shapes.is_empty() || !self.binds(allowed));
        request
    }

    /// Clears the GPU types that do not bind, so that a schedule states what it had to respect.
    pub(crate) fn unbind(&self, jobs: &mut Table) {
        let types =
            jobs.text(job::GPU_TYPE).map(|it| if self.binds(it) { it.to_owned() } else { String::new() });
        let shapes = jobs.text(job::SHAPES).map(|cell| {
            let shapes = Shape::parse_list(cell).unwrap_or_default().into_iter();
            let shapes = shapes.map(|it| Shape { gpu_type: it.gpu_type.filter(|it| self.binds(it)), ..it });
            shapes.map(|shape| shape.to_string()).collect::<Vec<_>>().join(" ")
        });
        for (key, text) in
            [(job::GPU_TYPE, types), (job::SHAPES, shapes)].into_iter().filter(|it| !it.1.is_empty())
        {
            jobs.set(key.name, Column::Text(text));
        }
    }
}

impl FromStr for Types {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text {
            _ if same_word("exact", text) => Self::All,
            _ if same_word("any", text) => Self::Only(Vec::new()),
            _ => Self::Only(text.split('|').map(|name| name.trim().to_owned()).collect()),
        })
    }
}

/// The time that a preempted job spends before it does useful work again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// The same for every job.
    Fixed(Duration),
    /// 7 s for one GPU, 30 s for up to eight, and else 60 s.
    Helios,
}

impl Cost {
    pub(crate) fn of(self, need: &Need) -> Duration {
        match (self, Milli(need.total[1])) {
            (Self::Fixed(cost), _) => cost,
            (_, gpus) if gpus <= Milli::ONE => Duration::seconds(7),
            (_, gpus) => Duration::seconds(if gpus <= Milli::whole(8) { 30 } else { 60 }),
        }
    }
}

impl FromStr for Cost {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if same_word("helios", text) { Ok(Self::Helios) } else { text.parse().map(Self::Fixed) }
    }
}
