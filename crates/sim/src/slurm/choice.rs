//! Slurm's choice of nodes.
//!
//! The nodes that can take a job form runs of neighbors. Among the runs of the lowest weight it takes
//! the one with the fewest free CPUs that is long enough, else the one with the most, and repeats. Within
//! a run it takes nodes in order, but the last that it needs is the one with the fewest free CPUs.

use std::cmp::Reverse;

use super::{node_set::NodeSet, occupancy::Node};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Preference {
    Neighbors,
    LeastLoaded,
    Last,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    first: u32,
    count: u32,
    weight: u32,
    cpus: i64,
}

/// Room to work in.
#[derive(Debug, Default)]
pub(super) struct Chooser {
    runs: Vec<Run>,
}

impl Chooser {
    /// Adds `count` nodes of `among`, which has that many, to `chosen`. `cpus` gives a node's free CPUs;
    /// if all `are_empty`, it is asked only once for neighbors of one group.
    pub fn choose(
        &mut self,
        nodes: &[Node],
        among: &NodeSet,
        (count, preference): (u32, Preference),
        cpus: impl Fn(usize) -> i64,
        are_empty: bool,
        chosen: &mut Vec<u32>,
    ) {
        let (runs, joins) = (&mut self.runs, preference == Preference::Neighbors);
        runs.clear();
        for mut stretch in among.stretches() {
            while let Some(at) = stretch.next() {
                stretch.start =
                    if are_empty && joins { stretch.end.min(nodes[at].group_end) } else { at + 1 };
                let (first, count) = (at as u32, (stretch.start - at) as u32);
                let (weight, cpus) = (nodes[at].weight, cpus(at) * i64::from(count));
                match runs.last_mut().filter(|_| joins) {
                    Some(run) if (run.first + run.count, run.weight) == (first, weight) => {
                        (run.count, run.cpus) = (run.count + count, run.cpus + cpus);
                    }
                    _ => runs.push(Run { first, count, weight, cpus }),
                }
            }
        }
        if preference != Preference::Neighbors {
            let rank = |run: &Run| if preference == Preference::Last { run.first.into() } else { run.cpus };
            runs.sort_by_key(|run| (run.weight, Reverse(rank(run))));
            return chosen.extend(runs.iter().take(count as usize).map(|run| run.first));
        }
        let (mut left, mut sorted) = (count, false);
        while left > 0 {
            let lightest = if sorted {
                runs.last().map(|run| run.weight)
            } else {
                runs.iter().map(|run| run.weight).min()
            };
            let enough = runs.iter().filter(|run| Some(run.weight) == lightest && run.count >= left);
            if let Some(run) = enough.min_by_key(|run| (run.cpus, run.first)) {
                let all = run.first..run.first + run.count;
                return match left {
                    1 => chosen.extend(all.min_by_key(|node| cpus(*node as usize))),
                    _ => chosen.extend(all.take(left as usize)),
                };
            }
            if !std::mem::replace(&mut sorted, true) {
                runs.sort_unstable_by_key(|run| (Reverse(run.weight), run.cpus, Reverse(run.first)));
            }
            // No run can be enough until no more are needed than the longest has.
            let longest = runs.iter().map(|run| run.count).max().unwrap_or(0);
            loop {
                let run = runs.pop().expect("there are nodes enough");
                chosen.extend(run.first..run.first + run.count);
                left -= run.count;
                if left <= longest {
                    break;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A digit is a node's free CPUs, and a letter a node of one free CPU and higher weight.
    fn choose(free: &str, count: u32, preference: Preference) -> Vec<u32> {
        let node = |it: char| Node { weight: it.is_alphabetic().into(), ..Node::default() };
        let cpus = |at: usize| free[at..=at].parse().unwrap_or(1);
        let (nodes, mut chosen) = (free.chars().map(node).collect::<Vec<_>>(), Vec::new());
        let among = NodeSet::of(free.len(), (0..free.len()).filter(|at| cpus(*at) > 0));
        Chooser::default().choose(&nodes, &among, (count, preference), cpus, false, &mut chosen);
        chosen
    }

    #[test]
    fn the_smallest_run_that_is_enough_is_taken_else_the_largest() {
        let neighbors = |free, count| choose(free, count, Preference::Neighbors);
        assert_eq!(neighbors("8880880808", 2), [4, 5]);
        assert_eq!(neighbors("8880880808", 4), [0, 1, 2, 7]);
        assert_eq!(neighbors("8880848", 1), [5]);
        assert_eq!(neighbors("www808", 3), [3, 5, 0]);
    }

    #[test]
    fn other_preferences_ignore_neighbors() {
        assert_eq!(choose("2w8048", 2, Preference::LeastLoaded), [2, 5]);
        assert_eq!(choose("2804w", 1, Preference::Last), [3]);
    }
}
