//! The nodes that a budget is best spent on.

use jobtrace_expr::Goal;
use jobtrace_model::{Clock, Column, Error, Notes, Platform, Result, Table, Trace, human};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::{check_figures, figure};
use crate::{
    Ranged, Replaying, Trust,
    breakdown::{length, seconds},
    resize::{Selection, describe},
};

/// The most ways of spending that are replayed.
const MOST_OFFERS: usize = 48;

/// One way to spend the budget.
#[derive(Clone, Debug)]
pub struct Offer {
    /// The nodes bought, of each kind.
    pub counts: Vec<i64>,
    /// What they cost.
    pub cost: f64,
    /// The mean wait with them, in seconds.
    pub mean_wait: Option<Ranged>,
    /// The jobs that can never run even so.
    pub rejected: usize,
    /// Whether they meet the goal, if there is one.
    pub meets: Option<bool>,
}

/// The ways to spend a budget.
#[derive(Clone, Debug)]
pub struct Purchase {
    /// The budget.
    pub budget: f64,
    /// The goal, if there is one.
    pub goal: Option<Goal>,
    /// Each kind of node that has a price: a short name, and what it has.
    pub kinds: Vec<(String, String)>,
    /// The best first: the cheapest that meets the goal, else the one with the shortest waits.
    pub offers: Vec<Offer>,
    /// The mean wait if nothing is bought.
    pub unchanged: Option<Ranged>,
    /// How closely the unchanged replay reproduces the log.
    pub trust: Option<Trust>,
    /// What was assumed.
    pub notes: Notes,
}

/// Every way to buy within `budget`; or, if those are too many, ways that spend it in even parts.
fn ways(prices: &[f64], budget: f64) -> Vec<Vec<i64>> {
    /// `None` if they are too many.
    fn within(prices: &[f64], budget: f64) -> Option<Vec<Vec<i64>>> {
        let Some((price, others)) = prices.split_last() else { return Some(vec![Vec::new()]) };
        let mut all = Vec::new();
        for count in 0..=(budget / price + 1e-9) as i64 {
            let rest = within(others, budget - price * count as f64)
                .filter(|rest| all.len() + rest.len() <= MOST_OFFERS)?;
            all.extend(rest.into_iter().map(|rest| [rest, vec![count]].concat()));
        }
        Some(all)
    }
    within(prices, budget).unwrap_or_else(|| {
        let in_parts = |parts: usize| Some((parts, within(&vec![1.0; prices.len()], parts as f64)?));
        let alone = || {
            (0..=prices.len())
                .map(|at| (0..prices.len()).map(|kind| i64::from(kind == at)).collect())
                .collect()
        };
        let (parts, splits) = (2..MOST_OFFERS).map_while(in_parts).last().unwrap_or_else(|| (1, alone()));
        let bought = |split: Vec<i64>| {
            let mut left = 0.0;
            let count = |(share, price): (&i64, &f64)| {
                // What one kind leaves over goes to the next that is bought.
                let money = if *share > 0 {
                    std::mem::take(&mut left) + budget * *share as f64 / parts as f64
                } else {
                    0.0
                };
                let count = (money / price + 1e-9).floor();
                left += money - count * price;
                count as i64
            };
            split.iter().zip(prices).map(count).collect()
        };
        let mut all: Vec<Vec<i64>> = splits.into_iter().map(bought).collect();
        all.sort_unstable();
        all.dedup();
        all
    })
}

impl Purchase {
    /// Replays ways to spend `budget` on the kinds of node that have a price, or on those that `only` names.
    pub fn run(
        log: &Trace,
        budget: f64,
        goal: Option<&Goal>,
        only: Option<&str>,
        replaying: &Replaying,
    ) -> Result<Self> {
        let workload = jobtrace_sim::Workload::new(log)?;
        let (platform, (replaying, trace)) = (&workload.platform, replaying.settled(log)?);
        let named = only.map(|name| platform.select(name)).transpose()?;
        let is_named = |kind: &Selection| {
            named
                .as_ref()
                .is_none_or(|it| it.iter().any(|at| platform.groups[*at].is_like(kind.model(platform))))
        };
        let priced = |kind: Selection| Some((kind.model(platform).price.filter(|it| *it > 0.0)?, kind));
        let (prices, kinds): (Vec<f64>, Vec<Selection>) =
            Selection::kinds(platform).into_iter().filter(is_named).filter_map(priced).unzip();
        if kinds.is_empty() {
            return Err(Error::usage("no node has a price, so there is nothing to buy")
                .hint("pass --price GROUP=AMOUNT for each kind that is for sale"));
        } else if !prices.iter().all(|price| (0.0..Platform::MOST_NODES as f64).contains(&(budget / price))) {
            return Err(Error::usage(
                "the budget must be 0 or more, and buy no more nodes than a platform may have",
            ));
        }
        let ways = ways(&prices, budget);
        let repeats = replaying
            .repeats
            .map_or(replaying.repeats_for(workload.jobs.len()).min(12), |it| it.max(1) as usize);
        replaying.progress.begin("replaying", Some((workload.jobs.len() * repeats * ways.len()) as u64));
        let unchanged = replaying.ensemble(&trace, repeats, false)?;
        goal.map(|goal| check_figures(goal, &unchanged.to_json())).transpose()?;
        let offer = |counts: Vec<i64>| {
            let mut trace = trace.clone();
            let platform = trace.platform.get_or_insert_default();
            kinds
                .iter()
                .zip(&counts)
                .try_for_each(|(kind, more)| kind.resize(platform, kind.count(platform) + more))?;
            let bought = counts
                .iter()
                .any(|count| *count > 0)
                .then(|| replaying.ensemble(&trace, repeats, false))
                .transpose()?;
            let replays = bought.as_ref().unwrap_or(&unchanged);
            let figures = replays.to_json();
            Ok(Offer {
                cost: counts.iter().zip(&prices).map(|(count, price)| *count as f64 * price).sum(),
                counts,
                mean_wait: replays.mean_wait(),
                rejected: replays.summaries[0].rejected,
                meets: goal.map(|goal| goal.is_met(|name| figure(&figures, name)) == Some(true)),
            })
        };
        let mut offers = ways.into_par_iter().map(offer).collect::<Result<Vec<_>>>()?;
        let rank = |it: &Offer| {
            let (wait, cost) =
                (it.mean_wait.map_or(f64::INFINITY, |it| it.value).to_bits(), it.cost.abs().to_bits());
            (
                it.meets != Some(true),
                it.rejected,
                if it.meets == Some(true) { [cost, wait] } else { [wait, cost] },
            )
        };
        offers.sort_by_key(rank);
        let name = |(at, kind): (usize, &Selection)| {
            let model = kind.model(platform);
            let stem = |kind: &Selection| kind.model(platform).stem().map(str::to_owned);
            let unique = stem(kind)
                .filter(|ours| kinds.iter().filter(|it| stem(it).as_ref() == Some(ours)).count() == 1);
            (unique.or(model.names.last().cloned()).unwrap_or(format!("kind{}", at + 1)), describe(model))
        };
        Ok(Self {
            budget,
            goal: goal.cloned(),
            kinds: kinds.iter().enumerate().map(name).collect(),
            offers,
            unchanged: unchanged.mean_wait(),
            trust: Trust::of(log, &unchanged)?,
            notes: unchanged.summaries[0].notes.clone(),
        })
    }

    /// Whether the best offer's mean wait is within the range of the unchanged replays.
    pub fn is_noise(&self) -> bool {
        self.unchanged.zip(self.offers[0].mean_wait).is_none_or(|(before, after)| before.covers(after.value))
    }

    /// The answer, in a few sentences.
    pub fn sentence(&self) -> String {
        let (best, budget) = (&self.offers[0], human::number(self.budget));
        let bought = self.kinds.iter().zip(&best.counts).filter(|it| *it.1 > 0);
        let bought: Vec<String> = bought
            .map(|((name, has), count)| {
                format!("{count} {name} node{} ({has})", if *count == 1 { "" } else { "s" })
            })
            .collect();
        let what = if bought.is_empty() {
            "nothing".to_owned()
        } else {
            format!("{}, for {}", bought.join(" and "), human::number(best.cost))
        };
        let mut text = match (&self.goal, best.meets) {
            _ if self.offers.len() == 1 => format!("No node can be had for {budget}."),
            (Some(goal), Some(true)) => {
                format!("The cheapest purchase within {budget} that meets {goal} is {what}.")
            }
            (Some(goal), _) => format!(
                "The goal {goal} cannot be met within {budget}. The shortest waits come from buying {what}."
            ),
            (None, _) => format!("The best purchase within {budget} is {what}."),
        };
        if let Some((before, after)) = self.unchanged.zip(best.mean_wait).filter(|_| !bought.is_empty()) {
            let noise =
                if self.is_noise() { ", which is noise: shifts in timing alone move it as far" } else { "" };
            text += &format!(
                " The mean wait goes from {} to {}{noise}.",
                length(before.value),
                length(after.value)
            );
        }
        text
    }

    /// A row for each offer, the best first.
    pub fn to_table(&self) -> Table {
        let (mut table, offers) = (Table::new(self.offers.len(), Clock::default()), || self.offers.iter());
        for (at, (name, _)) in self.kinds.iter().enumerate() {
            table.set(&format!("{name}_nodes"), Column::of(offers().map(|it| Some(it.counts[at]))));
        }
        table.set("cost", Column::floats(offers().map(|it| Some(it.cost))));
        table.set("mean_wait", seconds(offers().map(|it| Some(it.mean_wait?.value))));
        table.set("low", seconds(offers().map(|it| Some(it.mean_wait?.low))));
        table.set("high", seconds(offers().map(|it| Some(it.mean_wait?.high))));
        table.set("rejected", Column::of(offers().map(|it| Some(it.rejected as i64))));
        if self.goal.is_some() {
            table.set("meets", Column::of(offers().map(|it| it.meets)));
        }
        table
    }

    /// The purchase as `--json` prints it. The `answer` is null if it misses the goal.
    pub fn to_json(&self) -> Value {
        let offer = |it: &Offer| {
            let nodes: Value =
                self.kinds.iter().zip(&it.counts).map(|((name, _), count)| (name.clone(), *count)).collect();
            json!({
                "nodes": nodes, "cost": it.cost, "mean_wait": it.mean_wait.map(|it| it.value),
                "mean_wait_range": it.mean_wait.map(|it| [it.low, it.high]), "rejected": it.rejected, "meets": it.meets,
            })
        };
        json!({
            "budget": self.budget, "goal": self.goal.as_ref().map(Goal::to_string),
            "answer": self.offers.first().filter(|best| best.meets != Some(false)).map(offer),
            "noise": self.is_noise(), "verdict": self.sentence(), "curve": self.offers.iter().map(offer).collect::<Value>(),
            "trust": self.trust.as_ref().map(Trust::to_json), "notes": self.notes.iter().collect::<Value>(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_budget_is_tried_in_every_way_and_a_large_one_in_parts() {
        assert_eq!(ways(&[2.0, 3.0], 5.0), [[0, 0], [1, 0], [2, 0], [0, 1], [1, 1]]);
        let many = ways(&[2.0, 3.0, 50.0], 1000.0);
        assert!(
            many.len() <= MOST_OFFERS && many.contains(&vec![500, 0, 0]) && many.contains(&vec![0, 0, 20])
        );
        assert!(many.iter().all(|it| 2 * it[0] + 3 * it[1] + 50 * it[2] <= 1000));
    }
}
