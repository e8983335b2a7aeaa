//! The tasks that one row such as `9_[1-3,7%2]` stands for.

use jobtrace_model::{Error, Result};

/// Slurm's own bound on `MaxArraySize`.
const MOST_TASKS: u32 = 4_000_001;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Tasks {
    pub numbers: Vec<u32>,
    /// How many may run at once.
    pub throttle: Option<i64>,
    /// Whether `sacct` has cut the list short.
    pub cut: bool,
}

impl Tasks {
    /// Reads what follows the `[`: numbers and ranges, or the hexadecimal mask of `sacct --json`.
    pub fn parse(list: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(list);
        let whole = text.strip_suffix(']').filter(|text| !text.ends_with("..."));
        let (ranges, throttle) = match whole {
            Some(whole) => {
                whole.split_once('%').map_or((whole, None), |(ranges, most)| (ranges, most.parse().ok()))
            }
            None => (text.rsplit_once(',').map_or("", |(ranges, _)| ranges), None),
        };
        let numbers = match ranges.strip_prefix("0x") {
            Some(mask) => from_mask(mask),
            None => from_ranges(ranges),
        };
        let numbers = numbers.ok_or_else(|| {
            Error::input(format!("{} is not a list of up to {MOST_TASKS} array tasks", Error::quote(list)))
                .hint("dump again with sacct --array")
        })?;
        Ok(Self { numbers, throttle, cut: whole.is_none() })
    }
}

fn from_mask(mask: &str) -> Option<Vec<u32>> {
    let mut numbers = Vec::new();
    for (place, digit) in (0..MOST_TASKS.div_ceil(4)).zip(mask.chars().rev()) {
        let digit = digit.to_digit(16)?;
        numbers.extend((0..4).filter(|bit| digit >> bit & 1 == 1).map(|bit| place * 4 + bit));
    }
    Some(numbers)
}

fn from_ranges(ranges: &str) -> Option<Vec<u32>> {
    let mut numbers = Vec::new();
    for range in ranges.split(',').filter(|range| !range.is_empty()) {
        let (range, step) = range.split_once(':').unwrap_or((range, "1"));
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last, step) =
            (first.parse::<u32>().ok()?, last.parse::<u32>().ok()?, step.parse::<usize>().ok()?);
        let tasks =
            (step > 0 && first <= last && last < MOST_TASKS).then(|| (first..last + 1).step_by(step))?;
        (numbers.len() + tasks.len() <= MOST_TASKS as usize).then_some(())?;
        numbers.extend(tasks);
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_masks_and_cut_lists_give_their_tasks() {
        let tasks =
            |text: &str| Tasks::parse(text.as_bytes()).map(|it| (it.numbers, it.throttle, it.cut)).ok();
        assert_eq!(tasks("1-3,7%2]"), Some((vec![1, 2, 3, 7], Some(2), false)));
        assert_eq!(tasks("0x8E%2]"), tasks("1-3,7%2]"));
        assert_eq!(tasks("0-8:4]"), Some((vec![0, 4, 8], None, false)));
        assert_eq!(tasks("1,5,1...]"), Some((vec![1, 5], None, true)));
        assert_eq!(tasks("1-4000000000]"), None);
    }
}
