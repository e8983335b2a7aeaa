//! A change to the machine, its settings or its jobs.

use std::sync::Arc;

use jobtrace_model::{
    Duration, Error, Milli, NodeGroup, Platform, Resource, Result, Time, Trace, Window, hostlist, job,
    slurm::{Partition, Slurm},
};

use crate::resize::{self, Selection};

/// A number, or how one differs from what it was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    /// `12`
    To(f64),
    /// `+8` or `-8`
    By(f64),
    /// `+20%`, `-20%` or `x1.2`
    Times(f64),
}

impl Amount {
    fn parse(text: &str) -> Result<Self> {
        let number = |text: &str| text.trim().parse().ok().filter(|it: &f64| it.abs() < 1e9);
        let amount = match (text.starts_with(['+', '-']), text.strip_suffix('%')) {
            (true, Some(percent)) => number(percent).map(|it| Self::Times(1.0 + it / 100.0)),
            (true, None) => number(text).map(Self::By),
            (false, Some(_)) => None,
            (false, None) => text
                .strip_prefix('x')
                .or(text.strip_suffix('x'))
                .map_or(number(text).map(Self::To), |it| number(it).map(Self::Times)),
        };
        amount.ok_or_else(|| {
            Error::usage(format!("{} is not an amount", Error::quote(text)))
                .hint("write 12, +8, -8, +20% or x1.2")
        })
    }

    fn of(self, before: f64) -> f64 {
        match self {
            Self::To(after) => after,
            Self::By(more) => before + more,
            Self::Times(factor) => before * factor,
        }
    }
}

/// One change.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// The number of all nodes, or of those that a name stands for.
    Nodes(Option<String>, Amount),
    /// The size of a pool.
    Pool(Resource, Amount),
    /// The offered load.
    Load(Amount),
    /// Every time limit is the job's run time.
    TrueLimits,
    /// One of Slurm's settings.
    Setting(String, String),
    /// Another platform. What it does not state stays as it was.
    Platform(Box<Platform>),
}

impl Change {
    /// Reads words such as `nodes:gpu=+8,PriorityWeightAge=0`.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        let mut words: Vec<(&str, String)> = Vec::new();
        for word in text.split([',', ' ']).filter(|word| !word.is_empty()) {
            let (key, value) = word.split_once('=').unwrap_or((word, ""));
            let is_key = key.contains(['.', ':'])
                || Slurm::setting_names()
                    .chain(["nodes", "cpus", "gpus", "load", "limits"])
                    .any(|it| it.eq_ignore_ascii_case(key));
            // The value of such a setting has commas of its own.
            let takes_list = |key: &str| {
                ["flags", "tres", "parameters", "mode", "allow", "deny", "enforce", "preempt"]
                    .iter()
                    .any(|it| key.to_ascii_lowercase().contains(it))
            };
            match words
                .last_mut()
                .filter(|(last, _)| (!is_key || key.starts_with("gres/")) && takes_list(last))
            {
                Some((_, list)) => list.extend([",", word]),
                None => words.push((key, value.to_owned())),
            }
        }
        if words.is_empty() {
            return Err(Error::usage("it names no change")
                .hint("write a change such as nodes:gpu=+8, or name a file"));
        }
        words.into_iter().map(|(key, value)| Self::parse(key, &value)).collect()
    }

    fn parse(key: &str, value: &str) -> Result<Self> {
        let (word, group) =
            key.split_once(':').map_or((key, None), |(word, group)| (word, Some(group.to_owned())));
        Ok(match (word.to_ascii_lowercase().as_str(), group) {
            ("nodes", group) => Self::Nodes(group, Amount::parse(value)?),
            ("cpus", None) => Self::Pool(Resource::Cpus, Amount::parse(value)?),
            ("gpus", None) => Self::Pool(Resource::Gpus, Amount::parse(value)?),
            ("load", None) => Self::Load(Amount::parse(value)?),
            ("limits", None) if ["true", "exact"].contains(&value.to_ascii_lowercase().as_str()) => {
                Self::TrueLimits
            }
            ("limits", None) => {
                return Err(Error::usage(
                    "`limits=true` makes each time limit the job's run time, and takes no other value",
                )
                .hint("to switch the limits of accounts and QOS on or off, write enforce_limits=yes or no"));
            }
            _ => {
                if !key.contains('.') {
                    Platform::default().configure(key, value).map_err(Error::into_usage)?;
                }
                Self::Setting(key.to_owned(), value.to_owned())
            }
        })
    }

    /// Makes the change, and says what it did to the jobs. `begin` is when the replay begins, if in mid-flight.
    fn apply(&self, trace: &mut Trace, begin: Option<Time>) -> Result<Option<String>> {
        let platform = trace.platform.get_or_insert_default();
        match self {
            Self::Nodes(..) if platform.is_pool() => {
                return Err(
                    Error::usage("the machine is one pool, with no nodes").hint("write cpus=+N or gpus=+N")
                );
            }
            Self::Nodes(name, amount) => {
                let nodes = Selection::new(platform, name.as_deref())?;
                nodes.resize(platform, amount.of(nodes.count(platform) as f64).round() as i64)?;
            }
            Self::Pool(resource, amount) => {
                let before = platform.total(*resource).filter(|_| platform.is_pool()).ok_or_else(|| {
                    Error::usage(format!("the machine is not one pool of {}", resource.noun()))
                        .hint("write nodes=+N or nodes:GROUP=+N")
                })?;
                let (pool, after) =
                    (&mut platform.groups[0], amount.of(Milli(before).to_f64()).round().to_string());
                *(if *resource == Resource::Cpus { &mut pool.cpus } else { &mut pool.gpus }) =
                    Some(after.parse()?);
            }
            Self::Setting(key, value) => platform.configure(key, value).map_err(Error::into_usage)?,
            Self::Platform(other) => *platform = replacing(platform, other)?,
            Self::Load(amount) => return change_load(trace, *amount, begin).map(Some),
            Self::TrueLimits => {
                let (runtime, overhead) = (trace.jobs.values(job::RUNTIME), trace.jobs.values(job::OVERHEAD));
                let useful = |row| {
                    Some((runtime.get(row)? - overhead.get(row).unwrap_or_default()).max(Duration::SECOND))
                };
                let limits: Vec<_> =
                    (0..trace.len()).map(|row| (row, useful(row))).filter(|it| it.1.is_some()).collect();
                trace.jobs.edit(job::TIME_LIMIT, limits);
                return Ok(Some("each job's time limit is its run time".to_owned()));
            }
        }
        Ok(None)
    }
}

/// The trace with all `changes` made, and a line for each thing that differs.
pub(crate) fn apply(before: &Trace, changes: &[Change], begin: Option<Time>) -> Result<(Trace, Vec<String>)> {
    let mut trace = before.clone();
    let of_jobs = changes.iter().map(|change| change.apply(&mut trace, begin)).collect::<Result<Vec<_>>>()?;
    let [old, new] = [before, &trace].map(|trace| trace.platform.clone().unwrap_or_default());
    let [old_slurm, new_slurm] = [&old, &new].map(|platform| platform.slurm.clone().unwrap_or_default());
    let is_down =
        |queue: &String| new_slurm.partition(queue).is_some_and(|partition| partition.state != "UP");
    let stranded = |platform: &Platform| {
        platform.only(|it| !it.queues.is_empty() && it.queues.iter().all(is_down)).nodes()
    };
    if new.nodes() > old.nodes() && stranded(&new) > stranded(&old) {
        return Err(Error::input(
            "the new nodes are only in partitions that are not up, so no job can reach them",
        )
        .hint("add them to the Nodes= of a partition that is"));
    }
    let mut lines = resize::differences(&old, &new);
    lines.extend(old_slurm.differences(&new_slurm));
    lines.extend(of_jobs.into_iter().flatten());
    lines.extend(share_nodes(&mut trace, &old_slurm, &new_slurm));
    Ok((trace, lines))
}

/// `new`, with what it does not state taken from `old`.
fn replacing(old: &Platform, new: &Platform) -> Result<Platform> {
    let mut new = Platform { tariff: new.tariff.or(old.tariff), ..new.clone() };
    let known = old.slurm.as_ref().map_or(&[][..], |slurm| &slurm.unreachable);
    let stranded: Vec<&String> =
        new.slurm.iter().flat_map(|it| &it.unreachable).filter(|it| !known.contains(it)).collect();
    let names = old.names();
    if stranded.iter().any(|name| !names.contains(name)) {
        return Err(Error::input(format!(
            "no partition has the new nodes {}, so no job can reach them",
            hostlist::compress(&stranded)
        ))
        .hint("add them to the Nodes= of a partition"));
    }
    if let Some(slurm) = &old.slurm {
        Arc::make_mut(new.slurm.get_or_insert_default()).fill_from(slurm);
    }
    if new.groups.is_empty() {
        new.groups.clone_from(&old.groups);
    }
    new.settle_memory();
    let build = |it: &NodeGroup| (it.cpus, it.gpus, it.memory.or(it.untracked_memory), it.gpu_type.clone());
    for group in &mut new.groups {
        if let Some(same) = old.groups.iter().find(|same| build(same) == build(group)) {
            group.price = group.price.or(same.price);
            if group.hardware == Default::default() {
                group.hardware = same.hardware.clone();
            }
        }
    }
    Ok(new)
}

/// Where jobs got whole nodes and now share them, they hold only the CPUs and GPUs that they asked for.
fn share_nodes(trace: &mut Trace, old: &Slurm, new: &Slurm) -> Option<String> {
    let is_exclusive = |slurm: &Slurm, name: &str| {
        slurm
            .partition(name)
            .or(slurm.default_partition())
            .unwrap_or(&Partition::default())
            .is_exclusive(&slurm.settings)
    };
    let queues = trace.jobs.text(job::QUEUE);
    let is_freed = |name: &str| is_exclusive(old, name) && !is_exclusive(new, name);
    let (freed, unnamed): (Vec<bool>, _) = (queues.words().map(is_freed).collect(), is_freed(""));
    let rows: Vec<usize> =
        (0..trace.len()).filter(|row| queues.code(*row).map_or(unnamed, |it| freed[it as usize])).collect();
    for (held, asked) in [(job::CPUS, job::REQUESTED_CPUS), (job::GPUS, job::REQUESTED_GPUS)] {
        let asked = trace.jobs.values(asked);
        let cells: Vec<_> =
            rows.iter().map(|row| (*row, asked.get(*row))).filter(|it| it.1.is_some()).collect();
        trace.jobs.edit(held, cells);
    }
    (!rows.is_empty()).then(|| {
        format!("{} jobs hold what they asked for, where the log says, in place of whole nodes", rows.len())
    })
}

fn change_load(trace: &mut Trace, amount: Amount, begin: Option<Time>) -> Result<String> {
    let (resource, before) =
        jobtrace_workload::offered_load(trace).filter(|it| it.1 > 0.0).ok_or_else(|| {
            Error::input("this log has no offered load to change")
                .hint("that takes jobs that ran, submitted at different times")
        })?;
    let after = amount.of(before);
    if !(1e-3..=1e3).contains(&(after / before)) {
        return Err(Error::usage(format!("a load of {after} is out of reach of the log's {before:.3}"))
            .hint("write load=+20% or load=0.9"));
    }
    match begin {
        None => *trace = jobtrace_workload::stretch(trace, before / after)?,
        Some(begin) => {
            // What was submitted before the replay begins stays where it is.
            let (until, submit) = (trace.window.until.unwrap_or(Time::NEVER), trace.jobs.values(job::SUBMIT));
            let window = Window { until: None, ..trace.window };
            *trace = Trace { window, ..trace.filter(|row| submit.get(row).is_none_or(|time| time < until)) };
            let submit = trace.jobs.values(job::SUBMIT);
            let from = begin + Duration::SECOND;
            let shift = |row| {
                submit.get(row).map_or(0.0, |time| (time - from).to_f64().max(0.0) * (before / after - 1.0))
            };
            let shifts: Vec<Duration> =
                (0..trace.len()).map(|row| Duration::seconds(shift(row) as i64)).collect();
            trace.jobs.move_rows(|row, time| time + shifts[row]);
        }
    }
    let pace = if after > before { "faster" } else { "slower" };
    Ok(format!(
        "the offered load on {}: {before:.2} → {after:.2}, with the same jobs arriving {pace}",
        resource.noun()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_separate_changes_except_in_a_list() {
        let setting = |key: &str, value: &str| Change::Setting(key.to_owned(), value.to_owned());
        assert_eq!(
            Change::parse_list("nodes:gpu=+8,PriorityWeightTRES=CPU=1,Mem=2,load=-20%, defer").unwrap(),
            [
                Change::Nodes(Some("gpu".to_owned()), Amount::By(8.0)),
                setting("PriorityWeightTRES", "CPU=1,Mem=2"),
                Change::Load(Amount::Times(0.8)),
                setting("defer", ""),
            ]
        );
        assert!(
            ["", "load=20%", "nodes=many", "bf_intervall=3"].iter().all(|it| Change::parse_list(it).is_err())
        );
    }
}
