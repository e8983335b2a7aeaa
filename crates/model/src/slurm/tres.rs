//! Slurm's trackable resources, as limits and as weights.

use std::fmt;

use super::is_unset;
use crate::Bytes;

/// How much of each trackable resource a job holds, or a partition has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Holding<'a> {
    /// CPUs.
    pub cpus: f64,
    /// Memory, in MiB.
    pub memory: f64,
    /// GPUs.
    pub gpus: f64,
    /// Their type, if known.
    pub gpu_type: Option<&'a str>,
    /// Nodes.
    pub nodes: f64,
    /// What it is billed as.
    pub billing: f64,
}

impl Holding<'_> {
    /// The amount of the resource that Slurm calls `name`, in lower case; `None` if logs do not say.
    pub fn of(&self, name: &str) -> Option<f64> {
        Some(match name {
            "cpu" => self.cpus,
            "mem" => self.memory,
            "node" => self.nodes,
            "billing" => self.billing,
            "gres/gpu" => self.gpus,
            _ => {
                let wanted = name.strip_prefix("gres/gpu:")?;
                if self.gpu_type.is_some_and(|ours| ours.eq_ignore_ascii_case(wanted)) {
                    self.gpus
                } else {
                    0.0
                }
            }
        })
    }
}

/// A number for each of some resources, by their names in lower case. Memory counts in MiB.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tres(pub Vec<(String, f64)>);

impl Tres {
    /// Reads `cpu=64,mem=1T`.
    pub(super) fn amounts(text: &str) -> Option<Self> {
        Self::parse(text, |number, unit| number * unit)
    }

    /// Reads `CPU=1,Mem=0.25G`, where a unit says what the weight is for.
    pub(super) fn weights(text: &str) -> Option<Self> {
        Self::parse(text, |number, unit| number / unit)
    }

    fn parse(text: &str, scale: fn(f64, f64) -> f64) -> Option<Self> {
        let mut entries = Vec::new();
        for item in text.split([',', '+']).map(str::trim).filter(|item| !is_unset(item)) {
            let (name, value) = item.split_once('=')?;
            let name = name.to_ascii_lowercase();
            if !name.contains('/')
                && !["cpu", "mem", "node", "billing", "energy", "vmem", "pages"].contains(&&*name)
            {
                return None;
            }
            if is_unset(value) {
                continue;
            }
            let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            let unit = match &value[number.len()..] {
                "" => 1.0,
                unit => {
                    Bytes::of_unit(unit)?.0 as f64 / if name == "mem" { Bytes::MIB.0 as f64 } else { 1.0 }
                }
            };
            entries.push((name, scale(number.parse().ok().filter(|it| (0.0..1e15).contains(it))?, unit)));
        }
        entries.sort_by(|left, right| left.0.cmp(&right.0));
        Some(Self(entries))
    }

    /// Whether it names no resource.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The number for `name`.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.iter().find(|(ours, _)| ours == name).map(|(_, number)| *number)
    }

    /// The resources in it whose use logs do not state, such as licenses.
    pub fn unknown(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str()).filter(|name| Holding::default().of(name).is_none())
    }
}

impl fmt::Display for Tres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<String> = self.0.iter().map(|(name, number)| format!("{name}={number}")).collect();
        f.write_str(&if items.is_empty() { "NONE".to_owned() } else { items.join(",") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_multiplies_an_amount_and_divides_a_weight() {
        assert_eq!(Tres::amounts("cpu=2K,mem=1.5G").unwrap().to_string(), "cpu=2048,mem=1536");
        assert_eq!(Tres::weights("Mem=256G,GRES/gpu=2").unwrap().to_string(), "gres/gpu=2,mem=0.25");
        assert_eq!(Tres::amounts("cpus=2"), None);
    }
}
