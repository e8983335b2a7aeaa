//! Finds the last step that meets a goal, where a harder step need not do worse.

use std::collections::BTreeMap;

use jobtrace_model::Result;
use rayon::prelude::*;

/// So many steps past the answer must all miss the goal.
const NEIGHBORS: i64 = 4;

/// What a search needs to know of a step.
pub(super) trait Tried: Send {
    fn meets(&self) -> bool;
    /// Whether this step is no better than the harder `other`, so that easing further is of no use.
    fn is_same(&self, other: &Self) -> bool;
}

/// Steps go from 1 to `most`.
pub(super) struct Search<T, F> {
    pub tried: BTreeMap<i64, T>,
    pub most: i64,
    /// Whether a higher step is harder, as with load; else a lower one is, as with nodes.
    pub higher_is_harder: bool,
    pub attempt: F,
}

impl<T: Tried, F: Fn(i64) -> Result<T> + Sync> Search<T, F> {
    fn attempt(&mut self, steps: impl IntoIterator<Item = i64>) -> Result<()> {
        let mut new: Vec<i64> = steps
            .into_iter()
            .filter(|it| (1..=self.most).contains(it) && !self.tried.contains_key(it))
            .collect();
        new.sort_unstable();
        new.dedup();
        let attempt = &self.attempt;
        self.tried
            .extend(new.par_iter().map(|step| Ok((*step, attempt(*step)?))).collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    /// The hardest step so far that meets the goal, and the next harder one that was tried.
    fn edge(&self) -> Option<(i64, Option<i64>)> {
        let mut meeting = self.tried.iter().filter(|(_, it)| it.meets()).map(|(step, _)| *step);
        Some(match self.higher_is_harder {
            true => {
                meeting.next_back().map(|step| (step, self.tried.range(step + 1..).next().map(|it| *it.0)))?
            }
            false => {
                meeting.next().map(|step| (step, self.tried.range(..step).next_back().map(|it| *it.0)))?
            }
        })
    }

    /// The answer, if any step meets the goal. The search begins at `present`.
    pub fn run(&mut self, present: i64) -> Result<Option<i64>> {
        let (most, sign) = (self.most, if self.higher_is_harder { 1 } else { -1 });
        let scaled = move |step: i64, up: bool| if up { (step * 2).min(most) } else { (step / 2).max(1) };
        let (mut step, mut unimproved) = (present.clamp(1, most), 0);
        self.attempt([step])?;
        while self.edge().is_none() && unimproved < 2 && scaled(step, sign < 0) != step {
            let easier = scaled(step, sign < 0);
            self.attempt([easier])?;
            unimproved = if self.tried[&easier].is_same(&self.tried[&step]) { unimproved + 1 } else { 0 };
            step = easier;
        }
        if self.edge().is_none() {
            // A goal with two sides, such as short waits on a busy machine, holds in a band.
            self.attempt((1..16).map(|eighths| (present * eighths + 7) / 8))?;
        }
        while let Some((meets, misses)) = self.edge() {
            let before = self.tried.len();
            match misses.map(|misses| misses - meets) {
                None => self.attempt([scaled(meets, sign > 0)])?,
                Some(gap) if gap.abs() > 2 => self.attempt([meets + gap / 3, meets + gap * 2 / 3])?,
                Some(_) => self.attempt((1..=NEIGHBORS).map(|steps| meets + sign * steps))?,
            }
            if self.tried.len() == before {
                let around = [75, 90, 110, 125].map(|percent| meets * percent / 100);
                self.attempt(around.into_iter().chain([meets - sign, meets - 2 * sign]))?;
            }
            if self.tried.len() == before {
                return Ok(Some(meets));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Step(bool);

    impl Tried for Step {
        fn meets(&self) -> bool {
            self.0
        }
        fn is_same(&self, _: &Self) -> bool {
            false
        }
    }

    fn answer(higher_is_harder: bool, present: i64, meets: impl Fn(i64) -> bool + Sync) -> Option<i64> {
        let attempt = |step| Ok(Step(meets(step)));
        Search { tried: BTreeMap::new(), most: 1000, higher_is_harder, attempt }.run(present).unwrap()
    }

    #[test]
    fn the_edge_is_found_from_either_side_and_past_a_dip() {
        for (present, edge) in [(1, 1), (1, 700), (50, 49), (50, 51), (900, 7), (1000, 1000)] {
            assert_eq!(answer(false, present, |step| step >= edge), Some(edge));
            assert_eq!(answer(true, present, |step| step <= edge), Some(edge));
        }
        assert_eq!(answer(false, 64, |step| step >= 40 || step == 37), Some(37));
        assert_eq!(answer(false, 64, |step| (70..90).contains(&step)), Some(70));
        assert_eq!(answer(true, 64, |_| false), None);
    }
}
