//! What a change would buy: each is replayed, and set against the unchanged replay.

mod change;

use jobtrace_analysis::Summary;
use jobtrace_model::{Clock, Column, Duration, Error, Notes, Result, Table, Trace, human};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{
    Contrast, Ensemble, Ranged, Replaying, Trust,
    breakdown::{self, length, seconds},
    resize,
};
pub use change::{Amount, Change};

/// Changes that are made together.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// As the user wrote it.
    pub name: String,
    /// The changes, in order.
    pub changes: Vec<Change>,
}

/// What a change costs, in the money of the platform's prices. A negative cost is a saving.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    /// The price of the nodes that are added, less that of those removed.
    pub purchase: f64,
    /// The part of that which falls on the time of the log.
    pub written_off: f64,
    /// What the further energy costs in that time, if watts and a tariff are stated.
    pub energy: Option<f64>,
}

impl Cost {
    /// All that falls on the time of the log.
    pub fn for_period(&self) -> f64 {
        self.written_off + self.energy.unwrap_or(0.0)
    }
}

/// What comes of one scenario.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The scenario's name.
    pub name: String,
    /// What differs from the unchanged platform and jobs, a line each.
    pub changes: Vec<String>,
    /// Its replays.
    pub replays: Ensemble,
    /// All jobs, and then each user, account, queue and size, without the change and with it.
    pub groups: Vec<Contrast>,
    /// How many more jobs can never run.
    pub more_rejected: i64,
    /// Its cost, if it has one that is known.
    pub cost: Option<Cost>,
}

/// The answers to some what-ifs.
#[derive(Clone, Debug)]
pub struct WhatIf {
    /// The log's own figures, if it has starts.
    pub recorded: Option<Summary>,
    /// How closely the unchanged replay reproduces those.
    pub trust: Option<Trust>,
    /// The replays with nothing changed.
    pub unchanged: Ensemble,
    /// One for each scenario.
    pub outcomes: Vec<Outcome>,
    /// The time over which a purchase is written off.
    pub lifetime: Duration,
    /// What was assumed.
    pub notes: Notes,
}

impl WhatIf {
    /// The usual life of a node.
    pub const LIFETIME: Duration = Duration::seconds(5 * 365 * 86_400);

    /// Replays `trace` as it is and under each scenario. Gains are told for the groups of each column
    /// of `by`. `allocations` says whether the schedules are to have those.
    pub fn run(
        trace: &Trace,
        scenarios: &[Scenario],
        replaying: &Replaying,
        by: &[String],
        lifetime: Duration,
        allocations: bool,
    ) -> Result<Self> {
        // A log that cannot be replayed says so before any change is blamed.
        let jobs = jobtrace_sim::Workload::new(trace)?.jobs.len();
        let (replaying, base) = replaying.settled(trace)?;
        let (begin, repeats) =
            (replaying.policy.slurm.as_ref().and_then(|it| it.begin), replaying.repeats_for(jobs));
        let mut variants = vec![(base.clone(), Vec::new())];
        for Scenario { name, changes } in scenarios {
            let blame = |error: Error| error.in_field(format!("what-if `{name}`"));
            if replaying.policy.slurm.is_none()
                && changes.iter().any(|change| matches!(change, Change::Setting(..)))
            {
                let problem =
                    format!("the policy {} does not look at Slurm's settings", replaying.policy.name);
                return Err(blame(Error::usage(problem).hint("pass --policy slurm")));
            }
            variants.push(change::apply(&base, changes, begin).map_err(blame)?);
        }
        replaying.progress.begin("replaying", Some((jobs * repeats * variants.len()) as u64));
        let replays = variants.par_iter().map(|(trace, _)| replaying.ensemble(trace, repeats, allocations));
        let mut replays = replays.collect::<Result<Vec<_>>>()?;
        let unchanged = replays.remove(0);

        let (mut notes, mut outcomes) = (unchanged.summaries[0].notes.clone(), Vec::new());
        for ((scenario, (changed, changes)), replays) in
            scenarios.iter().zip(variants.drain(1..)).zip(replays)
        {
            let own = replays.summaries[0]
                .notes
                .iter()
                .filter(|note| !unchanged.summaries[0].notes.iter().any(|it| it == *note));
            own.for_each(|note| notes.add(format!("{}: {note}", scenario.name)));
            outcomes.push(Outcome {
                name: scenario.name.clone(),
                changes,
                groups: breakdown::gains(&base, by, &unchanged, &replays)?,
                more_rejected: replays.summaries[0].rejected as i64 - unchanged.summaries[0].rejected as i64,
                cost: cost([&base, &changed], [&unchanged, &replays], lifetime, &mut notes),
                replays,
            });
        }
        let trust = Trust::of(trace, &unchanged)?;
        let recorded = trust.as_ref().map(|_| Summary::of(trace, &replaying.statistics));
        Ok(Self { recorded, trust, unchanged, outcomes, lifetime, notes })
    }

    /// A row for the unchanged replay, and one for each scenario.
    pub fn to_table(&self) -> Table {
        let outcomes = || [None].into_iter().chain(self.outcomes.iter().map(Some));
        let replays = || outcomes().map(|it| it.map_or(&self.unchanged, |it| &it.replays));
        let mean = |part: fn(Ranged) -> f64| seconds(replays().map(|it| it.mean_wait().map(part)));
        let mut table = Table::new(self.outcomes.len() + 1, Clock::default())
            .with("what_if", Column::text(outcomes().map(|it| Some(it.map_or("unchanged", |it| &it.name)))))
            .with("mean_wait", mean(|it| it.value))
            .with("low", mean(|it| it.low))
            .with("high", mean(|it| it.high))
            .with("p95_wait", seconds(replays().map(|it| Some(it.figure(|it| Some(it.wait?.p95))?.value))))
            .with("change", seconds(outcomes().map(|it| Some(it?.overall()?.change()))))
            .with("verdict", Column::text(outcomes().map(|it| Some(it?.verdict()))));
        if replays().any(|it| it.summaries[0].rejected > 0) {
            table.set("rejected", Column::of(replays().map(|it| Some(it.summaries[0].rejected as i64))));
        }
        if self.outcomes.iter().any(|outcome| outcome.cost.is_some()) {
            table.set("purchase", Column::floats(outcomes().map(|it| Some(it?.cost?.purchase))));
            table.set("cost_per_hour_saved", Column::floats(outcomes().map(|it| it?.cost_per_hour_saved())));
        }
        table
    }

    /// A list of summaries: the log's, the unchanged replay's, and each scenario's.
    pub fn to_json(&self) -> Value {
        let summary = |name: &str, replays: &Ensemble| {
            let mut summary = replays.to_json();
            summary["what_if"] = name.into();
            summary["repeats"] = replays.repeats().into();
            summary["mean_wait"] = replays.mean_wait().map(|it| it.value).into();
            summary["mean_wait_range"] = replays.mean_wait().map(|it| vec![it.low, it.high]).into();
            summary
        };
        let mut unchanged = summary("unchanged", &self.unchanged);
        unchanged["trust"] = self.trust.as_ref().map(Trust::to_json).into();
        unchanged["notes"] = self.notes.iter().collect();
        let outcome = |outcome: &Outcome| {
            let group = |it: &Contrast| {
                json!({
                    "by": it.by, "group": it.group, "jobs": it.jobs, "wait_before": it.replayed.value,
                    "wait_after": it.other, "change": it.change(), "verdict": it.verdict(),
                })
            };
            let cost = |it: Cost| {
                let per_hour = |cost: f64| outcome.hours_gained().map(|hours| cost / hours);
                json!({
                    "purchase": it.purchase, "written_off": it.written_off, "energy": it.energy, "for_period": it.for_period(),
                    "per_hour_saved": per_hour(it.for_period()), "purchase_per_hour_saved": per_hour(it.purchase),
                })
            };
            let mut summary = summary(&outcome.name, &outcome.replays);
            summary["changes"] = outcome.changes.clone().into();
            summary["change"] = outcome.overall().map(Contrast::change).into();
            summary["noise"] = outcome.overall().map(Contrast::is_noise).into();
            summary["verdict"] = outcome.verdict().into();
            summary["wait_hours_saved"] = outcome.hours_saved().into();
            summary["cost"] = outcome.cost.map(cost).into();
            summary["groups"] = outcome.groups.iter().skip(1).map(group).collect();
            summary
        };
        self.recorded
            .iter()
            .map(Summary::to_json)
            .chain([unchanged])
            .chain(self.outcomes.iter().map(outcome))
            .collect()
    }
}

fn cost(traces: [&Trace; 2], replays: [&Ensemble; 2], lifetime: Duration, notes: &mut Notes) -> Option<Cost> {
    let (before, after) = (traces[0].platform.as_ref()?, traces[1].platform.as_ref()?);
    let Some(purchase) = resize::purchase(before, after) else {
        notes.add("nodes with no price have no cost here; pass --price GROUP=AMOUNT");
        return None;
    };
    let kwh = replays.map(|it| it.figure(|summary| Some(summary.energy.as_ref()?.kwh())));
    let energy =
        after.tariff.zip(kwh[0].zip(kwh[1])).map(|(tariff, (old, new))| tariff * (new.value - old.value));
    if after.tariff.is_some() && energy.is_none() {
        notes.add("the tariff has no effect, since the nodes state no watts; pass --node-watts");
    }
    let period = traces[0].covered_period()?.arrivals.length();
    let written_off = purchase * period.to_f64() / lifetime.to_f64().max(1.0);
    (purchase != 0.0 || energy.is_some()).then_some(Cost { purchase, written_off, energy })
}

impl Outcome {
    /// All the jobs that started both without the change and with it, if there are any.
    pub fn overall(&self) -> Option<&Contrast> {
        self.groups.first()
    }

    /// `better`, `worse`, `noise` or `rejects jobs`.
    pub fn verdict(&self) -> &'static str {
        match self.overall().map(Contrast::verdict) {
            _ if self.more_rejected > 0 => "rejects jobs",
            Some("gains") => "better",
            Some("loses") => "worse",
            _ => "noise",
        }
    }

    /// The hours of waiting that all jobs together are spared.
    pub fn hours_saved(&self) -> Option<f64> {
        self.overall().map(|all| -all.change() * all.jobs as f64 / 3600.0)
    }

    /// Those hours, if they are a gain and no noise.
    fn hours_gained(&self) -> Option<f64> {
        self.hours_saved().filter(|_| self.verdict() == "better")
    }

    /// What each hour of waiting saved costs.
    pub fn cost_per_hour_saved(&self) -> Option<f64> {
        Some(self.cost?.for_period() / self.hours_gained()?)
    }

    /// The answer, in a sentence or two.
    pub fn answer(&self) -> String {
        let mut text = self.overall().map_or("No job starts both with it and without.".to_owned(), |all| {
            let [before, low, high, after] = [all.replayed.value, all.replayed.low, all.replayed.high, all.other].map(length);
            let share = (before.0 > 0).then(|| format!(" ({:+.0}%)", all.change() / all.replayed.value * 100.0));
            let verb = if all.change() < 0.0 { "falls" } else { "rises" };
            match all.is_noise() {
                true => format!(
                    "The mean wait goes from {before} to {after}. That is noise: shifts in timing alone move it between {low} and {high}."
                ),
                false => format!(
                    "The mean wait {verb} from {before} to {after}{}. Shifts in timing alone move it only between {low} and {high}.",
                    share.unwrap_or_default()
                ),
            }
        });
        if self.more_rejected != 0 {
            let (count, now) = (
                human::count(self.more_rejected.abs()),
                if self.more_rejected > 0 { "no longer" } else { "now" },
            );
            text += &format!(" That leaves out the jobs that can {now} run, {count} in all.");
        }
        text
    }

    /// What it costs, in a sentence or two.
    pub fn price(&self, lifetime: Duration) -> Option<String> {
        let (cost, mut parts) = (self.cost?, Vec::new());
        let amount = |cost: f64| {
            format!("{} {}", if cost < 0.0 { "saves" } else { "costs" }, human::number(cost.abs()))
        };
        if cost.purchase != 0.0 {
            parts.push(format!(
                "It {} in nodes. Over a life of {} years, {} of that falls on the time of the log.",
                amount(cost.purchase),
                human::number(lifetime.to_f64() / (365.0 * 86_400.0)),
                human::number(cost.written_off.abs())
            ));
        }
        parts.extend(
            cost.energy.map(|energy| format!("In the time of the log it {} in energy.", amount(energy))),
        );
        parts.extend(self.hours_gained().zip(self.cost_per_hour_saved()).map(|(hours, each)| {
            format!("It spares {} hours of waiting, and {} for each.", human::number(hours), amount(each))
        }));
        Some(parts.join(" "))
    }

    /// Of each way of grouping, the `most` groups that gain most and the `most` that lose most, beyond noise.
    pub fn extremes(&self, most: usize) -> Vec<&Contrast> {
        let mut extremes = Vec::new();
        for same in self.groups.chunk_by(|left, right| left.by == right.by).filter(|same| same.len() > 1) {
            let mut moved: Vec<&Contrast> = same.iter().filter(|it| !it.is_noise()).collect();
            moved.sort_by(|left, right| left.change().total_cmp(&right.change()));
            let (gain, lose) = moved.split_at(moved.partition_point(|it| it.change() < 0.0));
            extremes.extend(gain.iter().take(most).chain(&lose[lose.len().saturating_sub(most)..]));
        }
        extremes
    }
}
