//! Use against capacity: the sweep, and the checks that need no allocations.

use jobtrace_model::{Error, JobIndex, NodeGroup, Platform, Resource, Result, Span, Time, Trace, job};
use rayon::prelude::*;

use super::Verdict;

/// The uses of several things of limited size, each known by a number.
#[derive(Default)]
pub(super) struct Uses(Vec<(u64, Time, i64, JobIndex)>);

/// A time from which more of a thing was in use than there was.
pub(super) struct Excess {
    pub thing: u64,
    pub time: Time,
    pub used: i64,
    pub capacity: i64,
    /// The job that started last among those that held it.
    pub job: JobIndex,
}

impl Uses {
    pub fn add(&mut self, thing: u64, span: Span, amount: i64, job: JobIndex) {
        if amount > 0 && span.begin < span.end {
            self.0.extend([(thing, span.begin, amount, job), (thing, span.end, -amount, job)]);
        }
    }

    /// Calls `found` whenever use passes capacity, or a job starts above it. `capacity` gives that of
    /// a thing at a time, and until when it holds.
    pub fn sweep(mut self, capacity: impl Fn(u64, Time) -> (i64, Time), mut found: impl FnMut(Excess)) {
        self.0.par_sort_unstable();
        for moves in self.0.chunk_by(|left, right| left.0 == right.0) {
            let (thing, mut used, mut over) = (moves[0].0, 0_i64, false);
            let (mut limit, mut until) = (0, Time(i64::MIN));
            for (at, &(_, time, amount, _)) in moves.iter().enumerate() {
                used = used.saturating_add(amount);
                let Some(next) = moves.get(at + 1).map(|it| it.1).filter(|next| *next > time) else {
                    continue;
                };
                over &= amount < 0;
                let mut from = time;
                while from < next && used > 0 {
                    if from >= until {
                        (limit, until) = capacity(thing, from);
                    }
                    if !std::mem::replace(&mut over, used > limit) && over {
                        found(Excess {
                            thing,
                            time: from,
                            used,
                            capacity: limit,
                            job: last_holder(&moves[..=at]),
                        });
                    }
                    from = until;
                }
            }
        }
    }
}

fn last_holder(moves: &[(u64, Time, i64, JobIndex)]) -> JobIndex {
    let mut gone = rustc_hash::FxHashSet::default();
    for (_, _, amount, job) in moves.iter().rev() {
        if *amount < 0 {
            gone.insert(*job);
        } else if !gone.remove(job) {
            return *job;
        }
    }
    moves[0].3
}

/// What `groups` leave to jobs at `time`, and until when.
fn capacity_of(groups: &[&NodeGroup], resource: Resource, time: Time) -> (i64, Time) {
    groups.iter().fold((0, Time::NEVER), |(sum, soonest), group| {
        let (nodes, percent, until) = group.state_at(time);
        (
            sum.saturating_add(group.per_node_at(resource, percent).saturating_mul(nodes.into())),
            soonest.min(until),
        )
    })
}

/// Checks the whole platform, and the nodes that each queue may use.
pub(super) fn check(schedule: &Trace, platform: &Platform, verdict: &mut Verdict) -> Result<()> {
    let queues = schedule.jobs.text(job::QUEUE).distinct();
    let serving =
        |queue: &str| platform.groups.iter().filter(|it| it.serves(Some(queue))).collect::<Vec<_>>();
    // Thing 0 is the whole platform, and each queue is its code plus one.
    let things: Vec<Vec<&NodeGroup>> =
        [platform.groups.iter().collect()].into_iter().chain(queues.words().map(serving)).collect();
    let mut checked = false;
    for resource in Resource::ALL.into_iter().filter(|resource| platform.states(*resource)) {
        let (held, mut uses) = (schedule.held(resource), Uses::default());
        for run in schedule.runs() {
            let (Some(span), Some(amount)) = (run.span(), run.cell(&held)) else { continue };
            checked = true;
            uses.add(0, span, amount, run.job);
            let queue = queues.code(run.job.row()).map(|code| code as usize + 1);
            if let Some(queue) = queue.filter(|queue| things[*queue].len() < things[0].len()) {
                uses.add(queue as u64, span, amount, run.job);
            }
        }
        let capacity = |thing: u64, time| capacity_of(&things[thing as usize], resource, time);
        uses.sweep(capacity, |Excess { thing, time, used, capacity, job }| {
            verdict.add("overuse", (schedule, job), Some(time), || {
                let owner = thing.checked_sub(1).map(|code| format!("queue {}", queues.word(code as u32)));
                let owner = owner.unwrap_or_else(|| "the platform".to_owned());
                format!(
                    "runs while {} are in use, and {owner} has {}",
                    resource.show(used),
                    resource.unit().show(capacity)
                )
            });
        });
    }
    if !checked && schedule.runs().next().is_some() {
        return Err(Error::input("the schedule does not say what its jobs held of the platform's resources")
            .hint("write it with the columns cpus or gpus, or pass --workload LOG to take them from there"));
    }
    Ok(())
}
