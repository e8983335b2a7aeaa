//! How Slurm writes resources: `cpu=8,gres/gpu:a100=2,mem=4G`, `gpu:2` and `2Gc`.

use jobtrace_model::{Bytes, Milli, Unit, decimal};

use crate::{
    cells::{leading_digits, parse_digits},
    lines::split_once,
};

/// What a list of trackable resources states.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Tres {
    pub cpus: Option<Milli>,
    pub gpus: Option<Milli>,
    pub memory: Option<Bytes>,
    pub nodes: Option<i64>,
    pub billing: Option<Milli>,
    /// The GPU types named, separated by `|`.
    pub types: String,
}

/// A count, which `sacct` may write as `2K` or `1.50K`.
#[inline]
pub(super) fn count(text: &[u8]) -> Option<i64> {
    let scaled = || match text {
        [number @ .., b'K'] => decimal::round(decimal::parse_float(number)? * 1024.0),
        _ => decimal::parse(text, 0),
    };
    parse_digits(text).or_else(scaled).filter(|count| (0..=Unit::Milli.limit() / 1000).contains(count))
}

/// A size with a unit, or in MiB, to the nearest MiB, which is what Slurm counts in.
pub(super) fn mebibytes(text: &str) -> Option<i64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = if number.len() == text.len() { Bytes::MIB } else { Bytes::of_unit(&text[number.len()..])? };
    let size = decimal::parse_float(number.as_bytes())? * unit.to_f64();
    // Two decimals of a larger unit fit several sizes, and people ask for the roundest: 0.49G is 500M.
    let slack = if number.contains('.') && size.fract() != 0.0 { unit.to_f64() * 0.005 } else { 0.0 };
    let mut round = [1000.0, 100.0].into_iter().map(|step| (size / step).round() * step);
    decimal::round(round.find(|round| (round - size).abs() <= slack).unwrap_or(size))
        .filter(|size| *size >= 0)
}

/// So many MiB, unless that is none, which Slurm takes for "all" or "not counted".
pub(super) fn memory(mebibytes: i64) -> Option<Bytes> {
    mebibytes.checked_mul(Bytes::MIB.0).filter(|bytes| (1..=Unit::Bytes.limit()).contains(bytes)).map(Bytes)
}

impl Tres {
    /// A list of whole numbers as `sacct` writes it, less its types; `None` for any other text.
    #[inline(always)]
    pub fn parse_usual(mut rest: &[u8]) -> Option<Self> {
        fn number(text: &[u8]) -> Option<(i64, &[u8])> {
            leading_digits(text).filter(|(number, _)| *number <= Unit::Milli.limit() / 1000)
        }
        let (mut tres, mut typed) = (Self::default(), 0);
        loop {
            let count;
            if let Some(value) = rest.strip_prefix(b"cpu=") {
                (count, rest) = number(value)?;
                tres.cpus = Some(Milli::whole(count));
            } else if let Some(value) = rest.strip_prefix(b"mem=") {
                (count, rest) = number(value)?;
                let (shift, after) = match rest {
                    [unit @ (b'M' | b'G' | b'T'), after @ ..] => {
                        (10 * (u32::from(*unit != b'M') + u32::from(*unit == b'T')), after)
                    }
                    _ => (0, rest),
                };
                (tres.memory, rest) = (memory(count << shift), after);
            } else if let Some(value) = rest.strip_prefix(b"node=") {
                (count, rest) = number(value)?;
                tres.nodes = Some(count);
            } else if let Some(value) = rest.strip_prefix(b"billing=") {
                (count, rest) = number(value)?;
                tres.billing = Some(Milli::whole(count));
            } else if let Some(value) = rest.strip_prefix(b"gres/gpu=") {
                (count, rest) = number(value)?;
                tres.gpus = Some(Milli::whole(count));
            } else if let Some(entry) = rest.strip_prefix(b"gres/gpu:") {
                (count, rest) = number(split_once(entry, b'=').filter(|(name, _)| !name.contains(&b','))?.1)?;
                typed += count;
            } else {
                rest = leading_digits(rest.strip_prefix(b"energy=")?)?.1;
            }
            match rest {
                [] => return Some(Self { gpus: tres.gpus.or(Some(Milli::whole(typed))), ..tres }),
                [b',', next @ ..] => rest = next,
                _ => return None,
            }
        }
    }

    /// `None` if an entry that we use cannot be read. A list that ends in `+` is cut short.
    pub fn parse(cell: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(cell);
        let cut = text.ends_with('+');
        let whole = if cut { text.rsplit_once(',').map_or("", |(whole, _)| whole) } else { &text };
        let (mut tres, mut typed) = (Self::default(), 0);
        for entry in whole.split(',').filter(|entry| !entry.is_empty()) {
            let (key, value) = entry.trim().split_once('=')?;
            match key.to_ascii_lowercase().as_str() {
                "cpu" => tres.cpus = Some(Milli::whole(count(value.as_bytes())?)),
                "billing" => tres.billing = count(value.as_bytes()).map(Milli::whole),
                "node" => tres.nodes = Some(count(value.as_bytes())?),
                "mem" => tres.memory = memory(mebibytes(value)?),
                "gres/gpu" => tres.gpus = Some(Milli::whole(count(value.as_bytes())?)),
                lower if lower.starts_with("gres/gpu:") => {
                    typed += count(value.as_bytes())?;
                    tres.add_type(&key["gres/gpu:".len()..]);
                }
                _ => {}
            }
        }
        tres.gpus = tres.gpus.or((!cut && !whole.is_empty()).then_some(Milli::whole(typed)));
        Some(tres)
    }

    /// The GPUs in the older `gpu:2`, `gpu:a100:2(IDX:0-1)` or `gres/gpu=2`.
    pub fn parse_gres(cell: &[u8]) -> Self {
        let (mut tres, mut gpus) = (Self::default(), 0);
        for entry in String::from_utf8_lossy(cell).split(',') {
            let entry = entry.split('(').next().unwrap_or_default();
            // Some releases print the number that Slurm makes of the name `gpu`.
            let mut parts =
                entry.split([':', '=', '/']).skip_while(|part| !["gpu", "7696487"].contains(part));
            if parts.next().is_some() {
                let (numbers, types): (Vec<&str>, Vec<&str>) =
                    parts.partition(|part| count(part.as_bytes()).is_some());
                gpus += numbers.last().and_then(|number| count(number.as_bytes())).unwrap_or(1);
                types.first().into_iter().for_each(|name| tres.add_type(name));
            }
        }
        Self { gpus: (!cell.ends_with(b"+")).then_some(Milli::whole(gpus)), ..tres }
    }

    fn add_type(&mut self, name: &str) {
        self.types.extend([if self.types.is_empty() { "" } else { "|" }, name]);
    }
}

/// What the field `ReqMem` asks for, in MiB.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum MemoryRequest {
    #[default]
    Unknown,
    Total(i64),
    PerCpu(i64),
    PerNode(i64),
}

impl MemoryRequest {
    pub fn parse(cell: &[u8]) -> Option<Self> {
        let text = str::from_utf8(cell).ok()?;
        if text.is_empty() || text.ends_with('?') || crate::cells::is_missing(cell) {
            return Some(Self::Unknown);
        }
        let size = text.strip_suffix(['c', 'n']).unwrap_or(text);
        // The top bit, of 32 or later 64, is Slurm's own mark for "for each CPU".
        let wide = size.strip_suffix('M').and_then(|digits| digits.parse::<u64>().ok()?.checked_sub(1 << 63));
        if let Some(each) = wide {
            return Some(Self::PerCpu(each as i64));
        }
        Some(match (mebibytes(size)?, &text[size.len()..]) {
            (flagged @ 0x8000_0000..0xffff_fffe, "c" | "n") => Self::PerCpu(flagged - 0x8000_0000),
            (each, "c") => Self::PerCpu(each),
            (each, "n") => Self::PerNode(each),
            (total, _) => Self::Total(total),
        })
    }

    pub fn total(self, cpus: Option<Milli>, nodes: Option<i64>) -> Option<Bytes> {
        memory(match self {
            Self::Unknown => return None,
            Self::Total(total) => total,
            Self::PerCpu(each) => each.checked_mul(cpus?.0 / Milli::ONE.0)?,
            Self::PerNode(each) => each.checked_mul(nodes?)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_gives_what_the_general_way_does() {
        for list in [
            "billing=2,cpu=8,energy=123456789012,gres/gpu:a100=1,gres/gpu=2,mem=4G,node=1",
            "gres/gpu:a=1,gres/gpu:b=2,mem=2T",
            "mem=500M,cpu=1",
            "mem=0,node=2",
        ] {
            let general = Tres::parse(list.as_bytes()).map(|it| Tres { types: String::new(), ..it });
            assert_eq!(Tres::parse_usual(list.as_bytes()), general, "{list}");
        }
        for list in ["mem=0.49G", "cpu=2K", "cpu=1,no+", "gres/gpumem=4G"] {
            assert_eq!(Tres::parse_usual(list.as_bytes()), None, "{list}");
        }
    }
}
