//! Sets of numbered resources, as Batsim and OAR write them: `0-3 8 10-11`.

use std::fmt;

/// A set of resource numbers, held as ascending inclusive ranges that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Intervals(Vec<(u32, u32)>);

impl Intervals {
    /// Reads numbers and ranges in any order; `None` for other text, such as a host list.
    pub fn parse(text: &str) -> Option<Self> {
        let range = |word: &str| {
            let (low, high) = word.split_once('-').unwrap_or((word, word));
            Some((low.parse().ok()?, high.parse().ok()?)).filter(|(low, high)| low <= high)
        };
        text.split([' ', ',']).filter(|word| !word.is_empty()).map(range).collect()
    }

    /// Appends the text of inclusive ranges that ascend, and may touch.
    pub fn write(out: &mut String, ranges: impl Iterator<Item = (u32, u32)>) {
        let (mut ranges, mut digits, mut space) = (ranges.peekable(), itoa::Buffer::new(), "");
        while let Some((low, mut high)) = ranges.next() {
            while let Some(next) = ranges.next_if(|next| next.0 <= high.saturating_add(1)) {
                high = next.1;
            }
            out.push_str(std::mem::replace(&mut space, " "));
            out.push_str(digits.format(low));
            if high > low {
                out.push('-');
                out.push_str(digits.format(high));
            }
        }
    }

    /// The first and last number of each range.
    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    /// How many numbers it holds.
    pub fn count(&self) -> u64 {
        self.0.iter().map(|(low, high)| u64::from(high - low) + 1).sum()
    }
}

/// From inclusive ranges in any order, which may overlap.
impl FromIterator<(u32, u32)> for Intervals {
    fn from_iter<I: IntoIterator<Item = (u32, u32)>>(ranges: I) -> Self {
        let mut ranges: Vec<(u32, u32)> = ranges.into_iter().collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(ranges)
    }
}

impl fmt::Display for Intervals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        Self::write(&mut text, self.0.iter().copied());
        f.write_str(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_is_sorted_and_merged() {
        let set = Intervals::parse("20 19 1-2 5 2-3").unwrap();
        assert_eq!((set.to_string().as_str(), set.count()), ("1-3 5 19-20", 6));
        assert_eq!(Intervals::parse("gpu[1-2]"), None);
    }
}
