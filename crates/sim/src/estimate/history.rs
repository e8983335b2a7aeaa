//! A statistic of all the ended jobs that are like this one: of the same user, group and GPUs.

use std::{cmp::Reverse, collections::BinaryHeap};

use jobtrace_model::{Duration, job};
use rustc_hash::FxHashMap;

use super::Learner;
use crate::{JobId, Workload, policy::choices};

choices! {
    /// What is taken from the run times of like jobs.
    Statistic, "statistic" {
        Mean = "mean", "Their mean";
        Median = "median", "Their median";
        Trimmed = "trimmed", "Their mean without the shortest and the longest tenth";
    }
}

/// A growing sample, split into its lowest values and the others.
#[derive(Clone, Default)]
struct Split {
    low: BinaryHeap<i64>,
    high: BinaryHeap<Reverse<i64>>,
    low_sum: i128,
}

impl Split {
    /// Adds a value, after which `low` values are the lowest; that is as many as before, or one more.
    fn add(&mut self, mut value: i64, low: usize) {
        if let Some(mut top) = self.low.peek_mut().filter(|top| **top > value) {
            self.low_sum += i128::from(value - *top);
            std::mem::swap(&mut *top, &mut value);
        }
        self.high.push(Reverse(value));
        if self.low.len() < low
            && let Some(Reverse(least)) = self.high.pop()
        {
            self.low.push(least);
            self.low_sum += i128::from(least);
        }
    }
}

#[derive(Clone, Default)]
struct Sample {
    count: usize,
    sum: i128,
    /// From below and from above, where the statistic needs them.
    splits: Option<Box<[Split; 2]>>,
}

impl Sample {
    fn add(&mut self, value: i64, statistic: Statistic) {
        (self.count, self.sum) = (self.count + 1, self.sum + i128::from(value));
        match statistic {
            Statistic::Mean => {}
            Statistic::Median => self.splits.get_or_insert_default()[0].add(value, self.count / 2),
            Statistic::Trimmed => {
                let [below, above] = &mut **self.splits.get_or_insert_default();
                below.add(value, self.count / 10);
                above.add(-value, self.count / 10);
            }
        }
    }

    fn get(&self, statistic: Statistic) -> Option<Duration> {
        Some(Duration(match (statistic, self.splits.as_deref()) {
            (Statistic::Median, Some([split, _])) => {
                let upper = split.high.peek()?.0;
                if self.count % 2 == 1 { upper } else { upper.midpoint(*split.low.peek()?) }
            }
            (Statistic::Trimmed, Some([below, above])) => {
                ((self.sum - below.low_sum + above.low_sum) / (self.count - self.count / 10 * 2) as i128)
                    as i64
            }
            _ => self.sum.checked_div(self.count as i128)? as i64,
        }))
    }
}

/// Samples by ever finer keys. The finest that has a job gives the estimate.
pub(super) struct History {
    /// For each key, the sample of each job and the samples.
    levels: Vec<(Vec<u32>, Vec<Sample>)>,
    statistic: Statistic,
}

impl History {
    /// Goes by the first `keys` of user, group and GPUs.
    pub fn new(workload: &Workload, keys: usize, statistic: Statistic) -> Self {
        let group = if workload.trace.jobs.column("group").is_some() { "group" } else { job::NAME.name };
        let gpus = workload.trace.jobs.values(job::GPUS);
        let key = |level: usize| -> Vec<i64> {
            match [job::USER.name, group].get(level) {
                Some(column) => workload.codes(column).0.into_iter().map(i64::from).collect(),
                None => {
                    workload.jobs.iter().map(|job| gpus.get(job.row as usize).unwrap_or_default().0).collect()
                }
            }
        };
        let mut levels: Vec<(Vec<u32>, Vec<Sample>)> = Vec::new();
        for level in 0..keys {
            let mut known = FxHashMap::default();
            let sample = |(job, cell): (usize, i64)| {
                let next = known.len() as u32;
                *known.entry((levels.last().map(|coarser| coarser.0[job]), cell)).or_insert(next)
            };
            let samples = key(level).into_iter().enumerate().map(sample).collect();
            levels.push((samples, vec![Sample::default(); known.len()]));
        }
        Self { levels, statistic }
    }
}

impl Learner for History {
    fn estimate(&mut self, job: JobId) -> Option<Duration> {
        self.levels.iter().rev().find_map(|(of, samples)| samples[of[job.at()] as usize].get(self.statistic))
    }

    fn ended(&mut self, job: JobId, runtime: Duration) {
        for (of, samples) in &mut self.levels {
            samples[of[job.at()] as usize].add(runtime.0, self.statistic);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_statistics_equal_those_of_the_sorted_sample() {
        let (mut median, mut trimmed, mut all) = (Sample::default(), Sample::default(), Vec::new());
        for value in (1..200_i64).map(|at| at * at * 7919 % 1000 * 2) {
            median.add(value, Statistic::Median);
            trimmed.add(value, Statistic::Trimmed);
            all.push(value);
            all.sort_unstable();
            let (count, kept) = (all.len(), &all[all.len() / 10..all.len() - all.len() / 10]);
            assert_eq!(median.get(Statistic::Median).unwrap().0, (all[count / 2] + all[(count - 1) / 2]) / 2);
            assert_eq!(
                trimmed.get(Statistic::Trimmed).unwrap().0,
                kept.iter().sum::<i64>() / kept.len() as i64
            );
        }
    }
}
