//! The least machine, or the most load, that meets a goal; and the best purchase for a budget.

mod purchase;
mod search;

use std::{fmt, str::FromStr, sync::Arc};

use jobtrace_analysis::Summary;
use jobtrace_expr::Goal;
use jobtrace_model::{Clock, Column, Error, Milli, Notes, Platform, Resource, Result, Table, Trace, human};
use jobtrace_sim::Workload;
use serde_json::{Value, json};

use crate::{Ensemble, Replaying, Trust, breakdown::seconds, resize::Selection};
pub use purchase::{Offer, Purchase};
use search::{Search, Tried};

/// What a plan changes.
#[derive(Clone, Debug, PartialEq)]
pub enum Vary {
    /// The CPUs or GPUs of a pool, one at a time; or of nodes, a node at a time.
    Resource(Resource),
    /// All nodes, or those that a name stands for.
    Nodes(Option<String>),
    /// The offered load, in hundredths.
    Load,
}

impl FromStr for Vary {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (word, group) =
            text.trim().split_once(':').map_or((text.trim(), None), |it| (it.0, Some(it.1.to_owned())));
        match (word.to_ascii_lowercase().as_str(), group) {
            ("nodes", group) => Ok(Self::Nodes(group)),
            ("cpus", None) => Ok(Self::Resource(Resource::Cpus)),
            ("gpus", None) => Ok(Self::Resource(Resource::Gpus)),
            ("load", None) => Ok(Self::Load),
            _ => Err(Error::unknown("thing to vary", text, ["cpus", "gpus", "nodes", "nodes:GROUP", "load"])),
        }
    }
}

impl fmt::Display for Vary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nodes(Some(group)) => write!(f, "nodes:{group}"),
            _ => f.write_str(self.column()),
        }
    }
}

impl Vary {
    /// The name of its column in a curve.
    pub fn column(&self) -> &'static str {
        match self {
            Self::Resource(resource) => resource.name(),
            Self::Nodes(_) => "nodes",
            Self::Load => "load",
        }
    }

    /// A value of it, in a sentence.
    fn show(&self, value: f64) -> String {
        let nodes = if value == 1.0 { "node" } else { "nodes" };
        match self {
            Self::Resource(resource) => resource.show(Milli::whole(value as i64).0),
            Self::Nodes(group) => format!(
                "{} {}{nodes}",
                human::number(value),
                group.iter().map(|it| format!("{it} ")).collect::<String>()
            ),
            Self::Load => format!("a load of {value:.2}"),
        }
    }
}

/// One replay of a plan.
#[derive(Clone, Debug)]
pub struct Point {
    /// The CPUs, GPUs, nodes or load.
    pub value: f64,
    /// Whether the goal holds, with no more jobs rejected than on the machine as it is.
    pub meets: bool,
    /// The jobs that can never run.
    pub rejected: usize,
    /// The figures that the goal names, and then the mean wait.
    pub figures: Vec<Option<f64>>,
}

impl Tried for Point {
    fn meets(&self) -> bool {
        self.meets
    }

    fn is_same(&self, other: &Self) -> bool {
        let close = |(ours, theirs): (&Option<f64>, &Option<f64>)| {
            ours.zip(*theirs).is_none_or(|it| (it.0 - it.1).abs() <= 0.01 * it.1.abs())
        };
        self.rejected == other.rejected && self.figures.iter().zip(&other.figures).all(close)
    }
}

/// The answer to a goal.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The goal.
    pub goal: Goal,
    /// What was varied.
    pub vary: Vary,
    /// Its value as things are, if there is a machine.
    pub present: Option<f64>,
    /// The least machine or the most load that meets the goal, if any does.
    pub answer: Option<f64>,
    /// Every replay, by value.
    pub curve: Vec<Point>,
    /// How closely the replay of the machine as it is reproduces the log.
    pub trust: Option<Trust>,
    /// What was assumed.
    pub notes: Notes,
}

/// A figure of a summary, by a path such as `wait.p95`.
fn figure(summary: &Value, name: &str) -> Option<f64> {
    name.split('.').try_fold(summary, |value, key| value.get(key))?.as_f64()
}

/// Refuses a goal that names a figure which `summary` lacks.
fn check_figures(goal: &Goal, summary: &Value) -> Result<()> {
    fn paths(path: &str, value: &Value) -> Vec<String> {
        match value {
            Value::Object(fields) => {
                fields.iter().flat_map(|(key, it)| paths(&format!("{path}.{key}"), it)).collect()
            }
            Value::Number(_) => vec![path[1..].to_owned()],
            _ => Vec::new(),
        }
    }
    match goal.names().iter().find(|name| figure(summary, name).is_none()) {
        Some(name) => Err(Error::unknown("figure", name, paths("", summary)).in_field("--goal")),
        None => Ok(()),
    }
}

/// Whether a figure of a summary is in seconds.
pub fn is_duration(figure: &str) -> bool {
    ["wait", "turnaround", "runtime", "makespan"].contains(&figure.split('.').next().unwrap_or_default())
}

/// How a step of the search changes a trace.
enum Steps {
    Pool(Resource),
    /// With the resource that the answer is to count, if not nodes.
    Nodes(Selection, Option<Resource>),
    Load,
}

impl Steps {
    const PER_LOAD: f64 = 100.0;

    fn new(vary: &Vary, platform: &Platform) -> Result<Self> {
        Ok(match vary {
            Vary::Load => Self::Load,
            Vary::Resource(resource) if platform.total(*resource).unwrap_or(0) == 0 => {
                return Err(Error::usage(format!("the machine has no {} to vary", resource.noun())));
            }
            Vary::Resource(resource) if platform.is_pool() => Self::Pool(*resource),
            Vary::Resource(resource) => {
                let having = (0..platform.groups.len())
                    .filter(|at| platform.groups[*at].per_node(*resource) > Some(0));
                Self::Nodes(Selection::of(platform, having.collect())?, Some(*resource))
            }
            Vary::Nodes(_) if platform.is_pool() => {
                return Err(Error::usage("the machine is one pool, with no nodes")
                    .hint("pass --vary cpus or --vary gpus"));
            }
            Vary::Nodes(group) => Self::Nodes(Selection::new(platform, group.as_deref())?, None),
        })
    }

    /// The trace at a step, and the value that the step stands for.
    fn at(&self, trace: &Trace, step: i64) -> Result<(Trace, f64)> {
        let mut trace = trace.clone();
        let platform = trace.platform.get_or_insert_default();
        let value = match self {
            Self::Load => {
                return Ok((
                    jobtrace_workload::stretch_to_load(&trace, step as f64 / Self::PER_LOAD)?,
                    step as f64 / Self::PER_LOAD,
                ));
            }
            Self::Pool(resource) => {
                let pool = &mut platform.groups[0];
                *(if *resource == Resource::Cpus { &mut pool.cpus } else { &mut pool.gpus }) =
                    Some(Milli::whole(step));
                step as f64
            }
            Self::Nodes(nodes, counted) => {
                nodes.resize(platform, step)?;
                counted.map_or(step as f64, |it| Milli(platform.total(it).unwrap_or(0)).to_f64())
            }
        };
        Ok((trace, value))
    }

    /// The step and the value of the trace as it is, and the highest step that is tried.
    fn bounds(&self, trace: &Trace, platform: &Platform) -> (i64, f64, i64) {
        let total = |resource: Resource| Milli(platform.total(resource).unwrap_or(0)).to_f64();
        match self {
            Self::Load => {
                let load = jobtrace_workload::offered_load(trace).map_or(1.0, |(_, load)| load);
                ((load.min(2.0) * Self::PER_LOAD) as i64, load, 1000)
            }
            Self::Pool(it) => {
                (total(*it) as i64, total(*it), (total(*it) as i64 * 4096).clamp(1, 100_000_000))
            }
            Self::Nodes(nodes, counted) => {
                let count = nodes.count(platform);
                let room = (Platform::MOST_NODES - platform.nodes()) as i64 + count;
                (count, counted.map_or(count as f64, total), (count * 256).max(4096).min(room))
            }
        }
    }
}

impl Plan {
    /// Searches for the answer. Each point is one replay with the seed of `replaying`, so that a
    /// replay of the answer gives the same figures.
    pub fn run(log: &Trace, goal: &Goal, vary: &Vary, replaying: &Replaying) -> Result<Self> {
        let mut trace = log.clone();
        if let (None, Vary::Resource(resource)) = (&trace.platform, vary) {
            // With no machine, the search begins at a pool that just holds the largest job.
            let largest =
                resource.held(&trace.jobs).known().max().map(|it| Milli::whole((it.max(1) + 999) / 1000));
            trace.platform = Some(Platform::pool(
                largest.filter(|_| *resource == Resource::Cpus),
                largest.filter(|_| *resource == Resource::Gpus),
            ));
        }
        let workload = Arc::new(Workload::new(&trace)?);
        let steps = Steps::new(vary, &workload.platform)?;
        replaying.progress.begin("replaying", None);
        let unchanged = replaying.once(&workload, replaying.seed, false)?;
        let as_it_is = Summary::of(&unchanged, &replaying.statistics);
        check_figures(goal, &as_it_is.to_json())?;
        let attempt = |step: i64| {
            let (trace, value) = steps.at(&trace, step)?;
            let schedule = replaying.once(&Arc::new(Workload::new(&trace)?), replaying.seed, false)?;
            let summary = Summary::of(&schedule, &replaying.statistics);
            let (figures, rejected) = (summary.to_json(), summary.rejected);
            let meets =
                rejected <= as_it_is.rejected && goal.is_met(|name| figure(&figures, name)) == Some(true);
            let names = goal.names().iter().map(String::as_str).chain(["wait.mean"]);
            Ok(Point { value, meets, rejected, figures: names.map(|name| figure(&figures, name)).collect() })
        };
        let (step, present, most) = steps.bounds(&trace, &workload.platform);
        let mut search =
            Search { tried: Default::default(), most, higher_is_harder: *vary == Vary::Load, attempt };
        let answer = search.run(step)?.map(|step| search.tried[&step].value);
        let (curve, mut notes): (Vec<Point>, _) =
            (search.tried.into_values().collect(), as_it_is.notes.clone());
        let is_easier = |point: &&Point| {
            answer.is_some_and(|answer| {
                (point.value > answer) != (*vary == Vary::Load) && point.value != answer
            })
        };
        if let Some(point) = curve.iter().filter(is_easier).find(|point| !point.meets) {
            notes.add(format!(
                "the goal is missed again with {}, so the answer is no safe bound",
                vary.show(point.value)
            ));
        }
        let trust = if log.platform.is_some() {
            Trust::of(log, &Ensemble::of_one(&unchanged, &replaying.statistics))?
        } else {
            None
        };
        let present = log.platform.as_ref().map(|_| present);
        Ok(Self { goal: goal.clone(), vary: vary.clone(), present, answer, curve, trust, notes })
    }

    /// The answer, in a sentence or two.
    pub fn sentence(&self) -> String {
        let (goal, show, is_load) = (&self.goal, |value| self.vary.show(value), self.vary == Vary::Load);
        let [first, last] =
            [self.curve.first(), self.curve.last()].map(|point| point.map_or(0.0, |it| it.value));
        let now = self.present.map(|present| format!(" The log has {}.", show(present))).unwrap_or_default();
        let now = if is_load { now } else { now.replace("The log", "The machine") };
        let Some(answer) = self.answer else {
            return format!(
                "The goal {goal} cannot be met: it is missed with all that was tried, from {} to {}.{now}",
                show(first),
                show(last)
            );
        };
        let at = self.curve.iter().position(|point| point.value == answer).unwrap_or(0);
        let next = if is_load { self.curve.get(at + 1) } else { at.checked_sub(1).map(|at| &self.curve[at]) };
        let edge = match next {
            Some(next) if next.rejected > self.curve[at].rejected => {
                format!("With {}, some jobs can never run.", show(next.value))
            }
            Some(next) => format!("With {} it is missed.", show(next.value)),
            None => format!("No {} was tried.", if is_load { "more" } else { "less" }),
        };
        format!(
            "The {} that meets {goal} is {}. {edge}{now}",
            if is_load { "most" } else { "least" },
            show(answer)
        )
    }

    /// A row for each replay.
    pub fn to_table(&self) -> Table {
        let mut table = Table::new(self.curve.len(), Clock::default());
        table.set(self.vary.column(), Column::floats(self.curve.iter().map(|it| Some(it.value))));
        for (at, name) in self.figure_names().enumerate() {
            let cells = self.curve.iter().map(|point| point.figures[at]);
            table.set(name, if is_duration(name) { seconds(cells) } else { Column::floats(cells) });
        }
        table.set("rejected", Column::of(self.curve.iter().map(|it| Some(it.rejected as i64))));
        table.with("meets", Column::of(self.curve.iter().map(|it| Some(it.meets))))
    }

    fn figure_names(&self) -> impl Iterator<Item = &str> {
        self.goal.names().iter().map(String::as_str).chain(["wait.mean"])
    }

    /// The plan as `--json` prints it.
    pub fn to_json(&self) -> Value {
        let number = |value: f64| {
            if self.vary != Vary::Load && value.fract() == 0.0 { json!(value as i64) } else { json!(value) }
        };
        let point = |it: &Point| {
            let mut point = json!({"value": number(it.value), "meets": it.meets, "rejected": it.rejected});
            point[self.vary.column()] = number(it.value);
            self.figure_names().zip(&it.figures).for_each(|(name, figure)| point[name] = (*figure).into());
            point
        };
        json!({
            "goal": self.goal.to_string(), "vary": self.vary.to_string(), "answer": self.answer.map(number),
            "present": self.present.map(number), "verdict": self.sentence(), "curve": self.curve.iter().map(point).collect::<Value>(),
            "trust": self.trust.as_ref().map(Trust::to_json), "notes": self.notes.iter().collect::<Value>(),
        })
    }
}
