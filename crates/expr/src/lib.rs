//! One small expression language, for filters, order formulas and goals.
//!
//! Every value is a floating-point number: seconds, CPUs, MiB, or 1 and 0 for true and false. NaN is
//! unknown, and so is any comparison with it. Functions go through `libm`, so that results are the
//! same on every machine.

mod filter;
mod formula;
mod goal;
mod syntax;
mod tokens;

pub use filter::Filter;
pub use formula::Formula;
pub use goal::Goal;
