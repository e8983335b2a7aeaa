//! Where a run was, as the `allocation` column holds it.

use std::fmt::Write;

use crate::{Bytes, Error, Intervals, Milli, Resource, Result, hostlist};

/// What a run holds on one node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Holding {
    /// The amount of each [`Resource`], in stored units.
    pub amounts: [i64; 3],
    /// The GPUs that it holds, by their numbers on the node, each with its share. Empty where
    /// shares are summed by node.
    pub devices: Vec<(u32, Milli)>,
}

/// A cell of the `allocation` column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Allocation {
    /// Numbered resources: `0-3 8`.
    Numbered(Intervals),
    /// Hosts, with no word on how the job is divided among them: `gpu[01-04]`.
    Hosts(Vec<String>),
    /// Hosts, each with what is held there: `gpu[01-02](cpus=4 gpus=2.5 devices=0-1+3:0.5)`.
    Holdings(Vec<(String, Holding)>),
}

impl Allocation {
    /// Reads a cell.
    pub fn parse(cell: &str) -> Result<Self> {
        if !cell.contains('(') {
            let hosts = || hostlist::expand(cell).map(Self::Hosts);
            return Intervals::parse(cell).map(Self::Numbered).map_or_else(hosts, Ok);
        }
        let mut holdings = Vec::new();
        for word in cell.trim_end().split_terminator(')') {
            let parsed = word.split_once('(').and_then(|(hosts, held)| Some((hosts, Holding::parse(held)?)));
            let (hosts, holding) = parsed.ok_or_else(|| {
                Error::input(format!("{} is not an allocation", Error::quote(cell)))
                    .in_column("allocation")
                    .hint("write it as `gpu01(cpus=4 gpus=2 devices=0-1) gpu02(cpus=4)`")
            })?;
            holdings.extend(hostlist::expand(hosts)?.into_iter().map(|host| (host, holding.clone())));
        }
        Ok(Self::Holdings(holdings))
    }

    /// Appends the cell of [`Allocation::Holdings`]. Neighbors that hold the same share one host list.
    pub fn write_holdings(out: &mut String, holdings: &[(&str, Holding)]) {
        for (at, alike) in holdings.chunk_by(|left, right| left.1 == right.1).enumerate() {
            out.push_str(if at == 0 { "" } else { " " });
            match alike {
                [(host, _)] => out.push_str(host),
                _ => out.push_str(&hostlist::compress(&alike.iter().map(|it| it.0).collect::<Vec<_>>())),
            }
            alike[0].1.write(out);
        }
    }
}

impl Holding {
    /// The most GPUs that one node may have where they are told apart.
    pub const MOST_DEVICES: u32 = 1 << 20;

    fn parse(text: &str) -> Option<Self> {
        let mut holding = Self::default();
        for word in text.split_whitespace() {
            match word.split_once('=')? {
                ("cpus", amount) => holding.amounts[0] = amount.parse::<Milli>().ok()?.0,
                ("gpus", amount) => holding.amounts[1] = amount.parse::<Milli>().ok()?.0,
                ("memory", amount) => holding.amounts[2] = amount.parse::<Bytes>().ok()?.0,
                ("devices", list) => {
                    for item in list.split('+') {
                        let (range, share) = item.split_once(':').unwrap_or((item, "1"));
                        let (low, high) = range.split_once('-').unwrap_or((range, range));
                        let (low, high, share) = (low.parse().ok()?, high.parse().ok()?, share.parse().ok()?);
                        if high >= Self::MOST_DEVICES || holding.devices.len() > Self::MOST_DEVICES as usize {
                            return None;
                        }
                        holding.devices.extend((low..=high).map(|device: u32| (device, share)));
                    }
                }
                _ => return None,
            }
        }
        Some(holding)
    }

    fn write(&self, out: &mut String) {
        let mut separator = '(';
        for (resource, amount) in Resource::ALL.into_iter().zip(self.amounts).filter(|it| it.1 > 0) {
            out.push(std::mem::replace(&mut separator, ' '));
            out.push_str(resource.name());
            out.push('=');
            match resource {
                Resource::Memory => _ = write!(out, "{}", Bytes(amount)),
                _ if amount % Milli::ONE.0 == 0 => out.push_str(itoa::Buffer::new().format(amount / 1000)),
                _ => _ = write!(out, "{}", Milli(amount)),
            }
        }
        out.push_str(if separator == '(' { "(" } else { "" });
        let ranges = self.devices.chunk_by(|left, right| (left.0 + 1, left.1) == *right);
        for (at, range) in ranges.enumerate() {
            out.push_str(if at == 0 { " devices=" } else { "+" });
            out.push_str(itoa::Buffer::new().format(range[0].0));
            if let [_, .., (last, _)] = range {
                out.push('-');
                out.push_str(itoa::Buffer::new().format(*last));
            }
            if range[0].1 != Milli::ONE {
                _ = write!(out, ":{}", range[0].1);
            }
        }
        out.push(')');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holdings_read_back_as_written() {
        let cell = "n[01-02](cpus=4 gpus=2.5 memory=8GiB devices=0-1+3:0.5) big(cpus=0.25)";
        let Allocation::Holdings(holdings) = Allocation::parse(cell).unwrap() else { panic!() };
        assert_eq!(holdings[1].0, "n02");
        assert_eq!(holdings[1].1.devices, [(0, Milli::ONE), (1, Milli::ONE), (3, Milli(500))]);
        let borrowed: Vec<_> = holdings.iter().map(|(host, held)| (host.as_str(), held.clone())).collect();
        let mut written = String::new();
        Allocation::write_holdings(&mut written, &borrowed);
        assert_eq!(written, cell);
    }

    #[test]
    fn each_kind_of_cell_is_told_from_the_others() {
        assert!(matches!(Allocation::parse("0-3 8"), Ok(Allocation::Numbered(set)) if set.count() == 5));
        assert!(matches!(Allocation::parse("g[1-2]"), Ok(Allocation::Hosts(hosts)) if hosts.len() == 2));
        assert!(Allocation::parse("g1(cpus=four)").is_err());
    }
}
