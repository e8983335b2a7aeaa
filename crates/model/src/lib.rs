//! What every part of jobtrace agrees on: traces, platforms, tables, times and resources. No I/O.
//!
//! A log read from disk, a generated workload and the result of a replay are all a [`Trace`].

mod allocation;
mod builder;
pub mod ces;
mod clock;
mod column;
pub mod decimal;
pub mod derived;
mod error;
pub mod hostlist;
pub mod human;
mod intervals;
pub mod job;
mod lease;
mod load;
mod maintenance;
mod notes;
mod platform;
pub mod power;
mod power_log;
mod progress;
pub mod ranked;
mod request;
mod runs;
mod shape;
pub mod slurm;
mod span;
mod state;
mod steps;
mod table;
mod text;
mod trace;
mod units;

pub use allocation::{Allocation, Holding};
pub use builder::{Slot, TableBuilder};
pub use clock::Clock;
pub use column::{Column, Kind, Numbers, Values};
pub use error::{Error, ErrorKind, Result};
pub use intervals::Intervals;
pub use lease::{LeaseKind, Leases};
pub use load::Period;
pub use notes::Notes;
pub use platform::{NodeGroup, Pattern, Platform, Resource};
pub use power_log::{Census, NodeState, PowerLog, StateSpan};
pub use progress::Progress;
pub use request::{Division, Part, Request, Requests};
pub use runs::{Run, Runs};
pub use shape::Shape;
pub use span::{Span, Window};
pub use state::{State, States};
pub use steps::Steps;
pub use table::{Key, Table};
pub use text::{Text, TextBuilder};
pub use trace::{JobIndex, Origin, Trace};
pub use units::{Bytes, Duration, Milli, Quantity, Time, Unit};
