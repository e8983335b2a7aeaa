//! Reading one cell: dates, numbers, lengths of time and states, as people and programs spell them.

mod date_order;
mod dates;
mod lengths;
mod memo;
mod numbers;
mod spelled_date;
mod states;

pub(crate) use date_order::Order;
pub use dates::parse_time;
pub(crate) use dates::{Dates, Form};
pub(crate) use lengths::{parse_clock, parse_length};
pub(crate) use memo::Memo;
pub use numbers::DecimalMark;
pub(crate) use numbers::{NumberStyle, Scale, is_missing, leading_digits, parse_digits};
pub(crate) use states::parse_state;
