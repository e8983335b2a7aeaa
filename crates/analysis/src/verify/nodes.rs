//! The checks of where runs were: each node, each GPU and each numbered resource.

use jobtrace_model::{
    Allocation, Holding, JobIndex, Milli, NodeGroup, Platform, Resource, Result, Run, Span, Time, Trace, job,
};
use rustc_hash::FxHashMap;

use super::{
    Verdict,
    capacity::{Excess, Uses},
};

struct Checker<'a> {
    schedule: &'a Trace,
    platform: &'a Platform,
    names: &'a [String],
    places: FxHashMap<&'a str, usize>,
    /// The group of each node, and its place in that.
    groups: Vec<(&'a NodeGroup, u32)>,
    resources: [Uses; 3],
    devices: Uses,
    numbered: Uses,
}

pub(super) fn check(schedule: &Trace, platform: &Platform, verdict: &mut Verdict) -> Result<()> {
    let cells = [&schedule.jobs, &schedule.runs.rows].map(|table| table.text(job::ALLOCATION));
    let names = if cells[0].is_empty() { Vec::new() } else { platform.names() };
    let nodes = platform.groups.iter().flat_map(|group| (0..group.count).map(move |place| (group, place)));
    let mut checker = Checker {
        schedule,
        platform,
        names: &names,
        places: names.iter().enumerate().map(|(at, name)| (name.as_str(), at)).collect(),
        groups: nodes.take(names.len()).collect(),
        resources: Default::default(),
        devices: Uses::default(),
        numbered: Uses::default(),
    };
    let held = Resource::ALL.map(|resource| schedule.held(resource));
    let limits = [job::QUEUE, job::GPU_TYPE, job::SHAPES].map(|key| schedule.jobs.text(key));
    let instances = schedule.jobs.values(job::INSTANCES);
    let mut unplaced = 0;
    for run in schedule.runs() {
        let Some(span) = run.span() else { continue };
        let cell = match run.part {
            Some(part) if !cells[1].is_empty() => cells[1].get(part as usize),
            _ => cells[0].get(run.job.row()),
        };
        let total =
            Resource::ALL.map(|it| run.cell(&held[it as usize]).filter(|_| platform.states(it)).unwrap_or(0));
        let holdings = match cell.map(Allocation::parse).transpose()? {
            Some(Allocation::Holdings(holdings)) => holdings,
            Some(Allocation::Hosts(mut hosts))
                if hosts.len() == 1 && checker.places.contains_key(&*hosts[0]) =>
            {
                vec![(hosts.remove(0), Holding { amounts: total, devices: Vec::new() })]
            }
            Some(Allocation::Numbered(numbers)) => {
                let numbers = numbers.ranges().iter().flat_map(|(low, high)| *low..=*high);
                numbers
                    .take(1 << 24)
                    .for_each(|number| checker.numbered.add(number.into(), span, 1, run.job));
                continue;
            }
            _ => {
                unplaced += usize::from(platform.nodes() > 1 && total != [0; 3]);
                continue;
            }
        };
        let [queue, gpu_type, shapes] = limits.each_ref().map(|text| text.get(run.job.row()));
        let instances = instances.get(run.job.row()).filter(|count| *count > 0 && shapes.is_none());
        let asked = Asked { total, instances, queue, gpu_type: gpu_type.filter(|_| shapes.is_none()) };
        if let Err(problem) = checker.add(&run, span, &asked, &holdings) {
            verdict.add("allocation", (schedule, run.job), Some(span.begin), || problem);
        }
    }
    verdict.notes.count(
        unplaced,
        "run",
        "had no record of what it held on each node, so only the totals were checked",
    );
    checker.sweep(verdict);
    Ok(())
}

struct Asked<'a> {
    total: [i64; 3],
    instances: Option<i64>,
    queue: Option<&'a str>,
    gpu_type: Option<&'a str>,
}

impl Checker<'_> {
    /// Notes what a run holds, unless that is impossible on its own.
    fn add(
        &mut self,
        run: &Run,
        span: Span,
        asked: &Asked,
        holdings: &[(String, Holding)],
    ) -> Result<(), String> {
        let (mut sum, mut whole_instances) = ([0_i64; 3], 0_i64);
        let each = asked.instances.map(|count| asked.total.map(|total| total / count));
        for (host, Holding { amounts, devices }) in holdings {
            let node = *self
                .places
                .get(host.as_str())
                .ok_or_else(|| format!("runs on {host}, which the platform lacks"))?;
            let (group, gpus) = (self.groups[node].0, amounts[Resource::Gpus as usize]);
            if !group.serves(asked.queue) {
                return Err(format!("runs on {host}, which does not serve its queue"));
            }
            let typed = || self.platform.groups.iter().any(|group| group.gpu_type.is_some());
            let ours = group.gpu_type.as_deref().unwrap_or("none");
            let barred = |allowed: &&str| !allowed.split('|').any(|it| it.trim().eq_ignore_ascii_case(ours));
            if let Some(allowed) = asked.gpu_type.filter(barred).filter(|_| gpus > 0 && typed()) {
                return Err(format!("needs GPUs of type {allowed}, and those of {host} are {ours}"));
            }
            if !devices.is_empty() && devices.iter().map(|(_, share)| share.0).sum::<i64>() != gpus {
                return Err(format!(
                    "holds {} on {host}, which is not the sum of its devices",
                    Resource::Gpus.show(gpus)
                ));
            }
            for (device, share) in devices {
                if Milli::whole((*device).into()) >= group.gpus.unwrap_or_default() {
                    return Err(format!("uses GPU {device} of {host}, which has no such GPU"));
                }
                self.devices.add((node as u64) << 32 | u64::from(*device), span, share.0, run.job);
            }
            for at in 0..3 {
                sum[at] += amounts[at];
                self.resources[at].add(node as u64, span, amounts[at], run.job);
            }
            let mut holds =
                each.iter().flatten().zip(amounts).filter_map(|(each, held)| held.checked_div(*each)).min();
            let share =
                each.map(|each| each[Resource::Gpus as usize]).filter(|it| (1..Milli::ONE.0).contains(it));
            if let Some(share) = share.filter(|_| !devices.is_empty()) {
                holds = holds.min(Some(devices.iter().map(|(_, held)| held.0 / share).sum()));
            }
            whole_instances = whole_instances.saturating_add(holds.unwrap_or(i64::MAX));
        }
        if let Some(short) =
            Resource::ALL.into_iter().find(|it| sum[*it as usize] < asked.total[*it as usize])
        {
            let (held, needed) =
                (short.show(sum[short as usize]), short.unit().show(asked.total[short as usize]));
            return Err(format!("holds {held} on its nodes, and needs {needed}"));
        }
        match asked.instances.filter(|count| whole_instances < *count) {
            Some(count) => Err(format!("has room for {whole_instances} whole instances of its {count}")),
            None => Ok(()),
        }
    }

    fn sweep(self, verdict: &mut Verdict) {
        let mut report = |job: JobIndex, time: Time, problem: &dyn Fn() -> String| {
            verdict.add("overuse", (self.schedule, job), Some(time), problem);
        };
        let stated = Resource::ALL.into_iter().zip(self.resources).filter(|it| self.platform.states(it.0));
        for (resource, uses) in stated {
            let capacity = |node: u64, time| {
                let (group, place) = self.groups[node as usize];
                let (in_service, percent, until) = group.state_at(time);
                (if place < in_service { group.per_node_at(resource, percent) } else { 0 }, until)
            };
            uses.sweep(capacity, |Excess { thing, time, used, capacity, job }| {
                report(job, time, &|| {
                    let (used, capacity) = (resource.show(used), resource.unit().show(capacity));
                    format!(
                        "runs while {used} are in use on {}, which has {capacity}",
                        self.names[thing as usize]
                    )
                });
            });
        }
        self.devices.sweep(
            |_, _| (Milli::ONE.0, Time::NEVER),
            |Excess { thing, time, used, job, .. }| {
                let (host, device) = (&self.names[(thing >> 32) as usize], thing as u32);
                report(job, time, &|| {
                    format!("runs while {} of GPU {device} of {host} is in use", Milli(used))
                });
            },
        );
        self.numbered.sweep(
            |_, _| (1, Time::NEVER),
            |Excess { thing, time, job, .. }| {
                report(job, time, &|| format!("shares resource {thing} with another job"))
            },
        );
    }
}
