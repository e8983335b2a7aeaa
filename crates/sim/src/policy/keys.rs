//! The keys of a policy.

use std::str::FromStr;

use jobtrace_model::{Error, Result};

use super::{Backfill, Eviction, Overrun, Policy, Scope, Shares, Spanning, Victims, same_word};
use crate::{
    Order, Power,
    cluster::CoreChoice,
    estimate::{Estimate, Method, Statistic},
    place::Placement,
};

/// One setting of a policy.
pub struct Key {
    /// Its name.
    pub name: &'static str,
    /// What it sets.
    pub about: &'static str,
    /// The values that it takes, each with its meaning. Capitals stand for something of the user's.
    pub values: &'static [&'static [(&'static str, &'static str)]],
    pub(super) set: fn(&mut Policy, &str) -> Result<()>,
}

/// Every key.
pub const KEYS: &[Key] = &[
    Key {
        name: "order",
        about: "The order of the queue",
        values: &[Order::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.order = it),
    },
    Key {
        name: "backfill",
        about: "What happens when the head does not fit",
        values: &[Backfill::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.backfill = it),
    },
    Key {
        name: "backfill_order",
        about: "The order in which jobs try to pass the head",
        values: &[&[("ORDER", "Any order; by default that of the queue")]],
        set: |policy, value| value.parse().map(|it| policy.backfill_order = Some(it)),
    },
    Key {
        name: "depth",
        about: "How much of the queue the policy sees",
        values: &[&[("N", "The N jobs that have waited longest; by default all")]],
        set: |policy, value| count(value).map(|it| policy.depth = Some(it)),
    },
    Key {
        name: "scope",
        about: "Which jobs wait in one line, and so can block each other",
        values: &[Scope::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.scope = it),
    },
    Key {
        name: "estimate",
        about: "What the policy takes for run times",
        values: &[
            Method::CHOICES,
            &[("COLUMN", "A column of seconds; with `COLUMN|last2`, that if there is none")],
        ],
        set: |policy, value| {
            let one = |name: &str| {
                name.parse().map_or_else(|_| Estimate::Column(name.trim().to_owned()), Estimate::Method)
            };
            policy.estimate = value.split('|').map(one).collect();
            Ok(())
        },
    },
    Key {
        name: "statistic",
        about: "What user, group and group-gpus take from earlier run times",
        values: &[Statistic::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.statistic = it),
    },
    Key {
        name: "factor",
        about: "Makes estimates worse",
        values: &[&[
            ("X", "Multiplies each by X"),
            ("X..Y", "By a factor drawn evenly from X to Y, by --seed"),
        ]],
        set: |policy, value| factor(value).map(|it| policy.factor = Some(it)),
    },
    Key {
        name: "overrun",
        about: "What becomes of a job that ran past its time limit",
        values: &[Overrun::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.overrun = it),
    },
    Key {
        name: "place",
        about: "Which nodes a job gets; fullest by default",
        values: &[Placement::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.place = it),
    },
    Key {
        name: "span",
        about: "How a job that states only totals lies on nodes",
        values: &[Spanning::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.span = it),
    },
    Key {
        name: "shares",
        about: "Where shares of a GPU must fit",
        values: &[Shares::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.shares = it),
    },
    Key {
        name: "types",
        about: "Which of the jobs' GPU types bind",
        values: &[&[("exact", "All"), ("any", "None"), ("TYPE", "Just this one, or these: `V100|A100`")]],
        set: |policy, value| value.parse().map(|it| policy.types = it),
    },
    Key { name: "preempt", about: "Which running jobs give way", values: &[PREEMPTIONS], set: preempt },
    Key {
        name: "victims",
        about: "With backfill=skip, which of the runs that the order leaves out are preempted",
        values: &[Victims::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.victims = it),
    },
    Key {
        name: "evict",
        about: "Which runs give way first when capacity falls",
        values: &[Eviction::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.evict = it),
    },
    Key {
        name: "cost",
        about: "The time that a preempted job takes to resume",
        values: &[&[
            ("DURATION", "So long; 0 by default"),
            ("helios", "7 s for one GPU, 30 s up to eight, else 60 s"),
        ]],
        set: |policy, value| value.parse().map(|it| policy.cost = it),
    },
    Key {
        name: "restart",
        about: "Whether a preempted job loses its work",
        values: &[&[("false", "It resumes"), ("true", "It starts again from zero")]],
        set: |policy, value| flag(value).map(|it| policy.restart = it),
    },
    Key {
        name: "threshold",
        about: "For order=attained, the service after which a job leaves the first level",
        values: &[&[(
            "DURATION",
            "Time run times size; 10m by default. Each further level takes twice as much",
        )]],
        set: |policy, value| {
            value
                .parse()
                .map(|it: jobtrace_model::Duration| policy.threshold = it.max(jobtrace_model::Duration(1)))
        },
    },
    Key {
        name: "levels",
        about: "For order=attained, the number of levels",
        values: &[&[("N", "32 by default")]],
        set: |policy, value| count(value).map(|it: u32| policy.levels = it.min(64)),
    },
    Key {
        name: "job",
        about: "The order of the queue, by HDeepRM's names",
        values: &[&[
            ("first", "By arrival"),
            ("shortest", "By the time asked for"),
            ("ORDER", "random, smallest, low_mem, low_mem_bw, or any other"),
        ]],
        set: |policy, value| {
            let ours = [("first", "arrival"), ("shortest", "requested")]
                .into_iter()
                .find(|it| same_word(it.0, value));
            ours.map_or(value, |it| it.1).parse().map(|it| policy.order = it)
        },
    },
    Key {
        name: "core",
        about: "Gives a job its cores one by one on any nodes, as HDeepRM does; which comes next",
        values: &[CoreChoice::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.core = Some(it)),
    },
    Key {
        name: "dependencies",
        about: "Whether jobs wait for those in their `depends_on`, and for their `think_time`",
        values: &[&[("false", "They arrive as in the log"), ("true", "They wait")]],
        set: |policy, value| flag(value).map(|it| policy.dependencies = it),
    },
    Key {
        name: "power",
        about: "When idle nodes sleep",
        values: &[Power::CHOICES],
        set: |policy, value| value.parse().map(|it| policy.power = it),
    },
    Key {
        name: "timeout",
        about: "How long a node is idle before it sleeps; sets power=sleep",
        values: &[&[("DURATION", "10m by default")]],
        set: |policy, value| value.parse().map(|it| (policy.power, policy.timeout) = (Power::Sleep, it)),
    },
    Key {
        name: "wake",
        about: "How long a sleeping node takes to wake",
        values: &[&[("DURATION", "2m by default")]],
        set: |policy, value| value.parse().map(|it| policy.wake = it),
    },
    Key {
        name: "ces",
        about: "The settings of CES; sets power=ces",
        values: &[&[
            ("CLUSTER", "The paper's for saturn (the default), venus, earth, uranus or philly"),
            ("KEY=N", "past, ahead, hold, fallen, falling, least or buffer; join several with +"),
        ]],
        set: |policy, value| value.parse().map(|it| (policy.power, policy.ces) = (Power::Ces, it)),
    },
];

const PREEMPTIONS: &[(&str, &str)] = &[
    ("none", "None, unless capacity falls"),
    ("order", "Those that come later in the order than a waiting job"),
    ("srtf", "That, with order=shortest: the least time left runs"),
    ("las", "That, with order=attained: the least attained service runs"),
    ("priority", "That, with order=priority"),
    ("sdf", "As in PAI: evict=sdf,restart=true"),
    ("ssf", "As in PAI: evict=ssf,restart=true"),
    ("lgf", "As in PAI: evict=lgf,restart=true"),
];

fn preempt(policy: &mut Policy, value: &str) -> Result<()> {
    let known = PREEMPTIONS.iter().map(|(name, _)| *name);
    let name = known.clone().find(|name| same_word(name, value));
    match name.ok_or_else(|| Error::unknown("preemption", value, known))? {
        "none" => policy.preempt = false,
        "order" => policy.preempt = true,
        "srtf" => (policy.preempt, policy.order) = (true, Order::Shortest.into()),
        "las" => (policy.preempt, policy.order) = (true, Order::Attained.into()),
        "priority" => (policy.preempt, policy.order) = (true, Order::Priority.into()),
        eviction => (policy.evict, policy.restart) = (eviction.parse()?, true),
    }
    Ok(())
}

fn count<T: FromStr + Default + PartialOrd>(value: &str) -> Result<T> {
    let count = value.parse().ok().filter(|count| *count > T::default());
    count.ok_or_else(|| Error::usage(format!("`{value}` is not a whole number above 0")))
}

pub(crate) fn flag(value: &str) -> Result<bool> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err(Error::unknown("value", value, ["true", "false"])),
    }
}

fn factor(value: &str) -> Result<(f64, f64)> {
    let (low, high) = value.split_once("..").unwrap_or((value, value));
    let bounds = low.trim().parse().ok().zip(high.trim().parse().ok());
    bounds.filter(|(low, high): &(f64, f64)| 0.0 < *low && low <= high && high.is_finite()).ok_or_else(|| {
        Error::usage(format!("`{value}` is not a factor"))
            .hint("write a number above 0, or a range such as 1..4")
    })
}
