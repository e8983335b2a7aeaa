//! Slurm's host lists, such as `r1-[09-10],x,g[1,3]`.

use crate::{Error, Platform, Result};

/// As in DNS.
const LONGEST_NAME: usize = 253;

/// The names in a host list, in order.
///
/// ```
/// assert_eq!(jobtrace_model::hostlist::expand("r[09-10],x").unwrap(), ["r09", "r10", "x"]);
/// ```
pub fn expand(list: &str) -> Result<Vec<String>> {
    let malformed = || {
        Error::input(format!("{} is not a host list", Error::quote(list)))
            .hint("write it as `gpu[01-16,20],login`")
    };
    let too_many =
        || Error::input(format!("{} names over {} hosts", Error::quote(list), Platform::MOST_NODES));
    let mut names = Vec::new();
    let mut stems = vec![String::new()];
    let mut rest = list.trim();
    while !rest.is_empty() {
        let (plain, after) = rest.split_at(rest.find(['[', ']', ',', ' ']).unwrap_or(rest.len()));
        if stems[0].len() + plain.len() > LONGEST_NAME {
            return Err(Error::input(format!(
                "{} has a name of over {LONGEST_NAME} letters",
                Error::quote(list)
            )));
        }
        stems.iter_mut().for_each(|stem| stem.push_str(plain));
        rest = after.get(1..).unwrap_or_default();
        match after.bytes().next() {
            Some(b']') => return Err(malformed()),
            Some(b'[') => {
                let (inside, after) = rest.split_once(']').ok_or_else(malformed)?;
                let ranges =
                    inside.split(',').map(range).collect::<Option<Vec<_>>>().ok_or_else(malformed)?;
                let count: u64 = ranges.iter().map(|(low, high, _)| u64::from(high - low) + 1).sum();
                if count.saturating_mul(stems.len() as u64) > Platform::MOST_NODES - names.len() as u64 {
                    return Err(too_many());
                }
                let numbers =
                    ranges.iter().flat_map(|&(low, high, width)| (low..=high).map(move |at| (at, width)));
                let grow = |stem: &String| {
                    numbers.clone().map(|(at, width)| format!("{stem}{at:0width$}")).collect()
                };
                stems = stems.iter().flat_map::<Vec<_>, _>(grow).collect();
                rest = after;
            }
            _ => names.extend(std::mem::replace(&mut stems, vec![String::new()])),
        }
        if names.len() as u64 > Platform::MOST_NODES {
            return Err(too_many());
        }
    }
    names.extend(stems);
    names.retain(|name| !name.is_empty());
    Ok(names)
}

/// The first and last number of `09-10`, and the width that they are padded to.
fn range(text: &str) -> Option<(u32, u32, usize)> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    let bounds = (low.parse().ok()?, high.parse().ok()?, low.len());
    (bounds.0 <= bounds.1 && low.len() <= 20).then_some(bounds)
}

/// A host list of these names, in this order, with neighbors in brackets.
pub fn compress<S: AsRef<str>>(names: &[S]) -> String {
    fn split(name: &str) -> (&str, &str) {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        if name.len() - stem > 9 { (name, "") } else { name.split_at(stem) }
    }
    let parts: Vec<(&str, &str)> = names.iter().map(|name| split(name.as_ref())).collect();
    let follows = |(_, low): &(&str, &str), (_, high): &(&str, &str)| {
        low.parse::<u32>().is_ok_and(|number| format!("{:01$}", number + 1, low.len()) == *high)
    };
    let family = |family: &[(&str, &str)]| match family {
        [(stem, digits)] => format!("{stem}{digits}"),
        _ => {
            let ranges = family.chunk_by(follows).map(|range| match range {
                [(_, low), .., (_, high)] => format!("{low}-{high}"),
                _ => range[0].1.to_owned(),
            });
            format!("{}[{}]", family[0].0, ranges.collect::<Vec<_>>().join(","))
        }
    };
    let families =
        parts.chunk_by(|left, right| left.0 == right.0 && !left.1.is_empty() && !right.1.is_empty());
    families.map(family).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_keep_their_padding_and_may_have_several_ranges() {
        assert_eq!(expand("r1-[09-10],x,g[1,3]").unwrap(), ["r1-09", "r1-10", "x", "g1", "g3"]);
        assert_eq!(expand("r[1-2]n[0-1]").unwrap(), ["r1n0", "r1n1", "r2n0", "r2n1"]);
    }

    #[test]
    fn compressing_undoes_expanding() {
        for list in ["r1-[09-10],x,g[1,3]", "n[8-11],n", "a"] {
            assert_eq!(compress(&expand(list).unwrap()), list);
        }
    }

    #[test]
    fn malformed_and_huge_lists_are_refused() {
        for list in ["a[1-", "a]", "a[3-1]", "a[x]", "a[1-9999]b[1-9999]"] {
            assert!(expand(list).is_err(), "{list}");
        }
    }
}
