//! Conditions on the figures of a result.

use std::{fmt, str::FromStr};

use jobtrace_model::{Error, Result};

use crate::{
    Formula,
    syntax::{COMPARISONS, Tree},
};

/// A condition on named figures.
///
/// ```
/// let goal: jobtrace_expr::Goal = "wait.p95 <= 1h and utilization.cpus > 80%".parse().unwrap();
/// assert_eq!(goal.names(), ["wait.p95", "utilization.cpus"]);
/// assert_eq!(goal.is_met(|name| Some(if name == "wait.p95" { 3600.0 } else { 0.9 })), Some(true));
/// assert_eq!(goal.is_met(|_| None), None);
/// ```
#[derive(Clone, Debug)]
pub struct Goal {
    text: String,
    formula: Formula,
}

impl Goal {
    /// The figures that it looks at, in the order in which they first appear.
    pub fn names(&self) -> &[String] {
        self.formula.names()
    }

    /// Whether it holds for these figures; `None` if that depends on one that is unknown.
    pub fn is_met(&self, figure: impl Fn(&str) -> Option<f64>) -> Option<bool> {
        let figures: Vec<f64> = self.names().iter().map(|name| figure(name).unwrap_or(f64::NAN)).collect();
        Some(self.formula.value(&figures)).filter(|value| !value.is_nan()).map(|value| value != 0.0)
    }
}

impl FromStr for Goal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let tree = Tree::parse(text)?;
        let decides = |sign: &str| COMPARISONS.contains(&sign) || ["and", "or", "not", "in"].contains(&sign);
        if !matches!(&tree, Tree::Call(sign, _) if decides(sign)) || tree.names().is_empty() {
            return Err(Error::usage("a goal compares a figure with a bound, as in `wait.p95 <= 1h`"));
        }
        Ok(Self { text: text.trim().to_owned(), formula: Formula::of(&tree, &tree.names())? })
    }
}

/// As it was typed.
impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
