//! The instances of a job whose parts differ, as the `shapes` column holds them.

use std::fmt;

use crate::{Bytes, Error, Milli, Result};

/// So many equal instances, and what each of them needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// How many instances.
    pub instances: u32,
    /// The CPUs of each.
    pub cpus: Milli,
    /// The GPUs of each.
    pub gpus: Milli,
    /// The memory of each.
    pub memory: Bytes,
    /// The GPU types that they may use, separated by `|`; if `None`, those of the job.
    pub gpu_type: Option<String>,
}

impl Shape {
    /// Reads a cell of the `shapes` column.
    pub fn parse_list(cell: &str) -> Result<Vec<Self>> {
        cell.split_whitespace().map(Self::parse).collect::<Option<_>>().ok_or_else(|| {
            Error::input(format!("{} is not a list of shapes", Error::quote(cell)))
                .in_column("shapes")
                .hint("write them as `2:cpus=6,gpus=0.5,type=T4 1:cpus=4,memory=8GiB`")
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let (instances, needs) = text.split_once(':')?;
        let mut shape =
            Self { instances: instances.parse().ok().filter(|count| *count > 0)?, ..Self::default() };
        for need in needs.split(',') {
            match need.split_once('=')? {
                ("cpus", amount) => shape.cpus = amount.parse().ok()?,
                ("gpus", amount) => shape.gpus = amount.parse().ok()?,
                ("memory", amount) => shape.memory = amount.parse().ok()?,
                ("type", name) => shape.gpu_type = Some(name.to_owned()),
                _ => return None,
            }
        }
        Some(shape)
    }
}

/// One shape of a cell; a cell separates them by spaces.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:cpus={}", self.instances, self.cpus)?;
        if self.gpus > Milli::ZERO {
            write!(f, ",gpus={}", self.gpus)?;
        }
        if self.memory > Bytes::ZERO {
            write!(f, ",memory={}", self.memory)?;
        }
        self.gpu_type.iter().try_for_each(|name| write!(f, ",type={name}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_read_back_as_written() {
        let words = ["2:cpus=6,gpus=0.5,type=T4", "1:cpus=4,memory=8GiB"];
        let shapes = Shape::parse_list(&words.join(" ")).unwrap();
        assert_eq!(shapes.iter().map(Shape::to_string).collect::<Vec<_>>(), words);
        assert!(Shape::parse_list("0:cpus=1").is_err());
    }
}
