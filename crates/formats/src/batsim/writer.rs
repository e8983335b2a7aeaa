//! Any trace to Batsim's workload JSON, plain or in HDeepRM's flavor.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use jobtrace_model::{
    Bytes, Column, Duration, Notes, Resource, Result, State, States, Table, Time, Trace, Unit, Values,
    decimal, job, power, ranked::Ranked,
};
use rustc_hash::FxBuildHasher;

use super::{
    COMMUNICATION, MEGABYTE, PROFILE, REQUESTED_OPERATIONS,
    work::{self, Operations, ProfileKind, Runtimes, is_limit},
};
use crate::{WorkloadOptions, format::Sink, io::write_rows, json::RowWriter};

/// The named columns that a plain workload keeps as fields of its jobs, beside those of the user's own.
const KEPT: [&str; 6] = ["name", "user", "account", "queue", "priority", "depends_on"];
/// The columns that its profiles and Batsim's own fields stand for.
const PLACED: [&str; 12] = [
    "job_id",
    "submit",
    "runtime",
    "elapsed",
    "time_limit",
    "cpus",
    PROFILE,
    COMMUNICATION,
    REQUESTED_OPERATIONS,
    power::OPERATIONS,
    power::DELAY,
    power::FIXED_RUNTIME.name,
];

/// A profile, whose name says all that it holds.
trait Profile: Copy + Eq + Hash + Sync {
    fn write_name(&self, out: &mut Vec<u8>);
    /// Appends what stands between its braces.
    fn write_fields(&self, out: &mut Vec<u8>);
}

/// A float, as its bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Amount(u64);

impl Amount {
    fn of(amount: f64) -> Self {
        Self(amount.to_bits())
    }

    fn write(self, out: &mut Vec<u8>) {
        match f64::from_bits(self.0) {
            whole if whole == (whole as i64) as f64 => decimal::write::<0>(out, whole as i64),
            other => decimal::write_float(out, other),
        }
    }
}

fn write_amounts<const N: usize>(out: &mut Vec<u8>, amounts: [(&str, Amount); N]) {
    for (before, amount) in amounts {
        out.extend_from_slice(before.as_bytes());
        amount.write(out);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Plain {
    Delay(Amount),
    Parallel { cpu: Amount, com: Amount },
}

impl Profile for Plain {
    fn write_name(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Delay(seconds) => write_amounts(out, [("delay_", seconds)]),
            Self::Parallel { cpu, com } => write_amounts(out, [("parallel_", cpu), ("_", com)]),
        }
    }

    fn write_fields(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Delay(seconds) => write_amounts(out, [(r#""type":"delay","delay":"#, seconds)]),
            Self::Parallel { cpu, com } => {
                write_amounts(out, [(r#""type":"parallel_homogeneous","cpu":"#, cpu), (r#","com":"#, com)])
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Hdeeprm {
    cpu: Amount,
    req_time: Amount,
    req_ops: Amount,
    mem: Amount,
    mem_bw: Amount,
}

impl Profile for Hdeeprm {
    fn write_name(&self, out: &mut Vec<u8>) {
        write_amounts(out, [("", self.req_time), ("_", self.mem), ("_", self.mem_bw), ("_", self.cpu)]);
    }

    fn write_fields(&self, out: &mut Vec<u8>) {
        write_amounts(
            out,
            [
                (r#""type":"parallel_homogeneous","com":0,"cpu":"#, self.cpu),
                (r#","req_time":"#, self.req_time),
                (r#","req_ops":"#, self.req_ops),
                (r#","mem":"#, self.mem),
                (r#","mem_bw":"#, self.mem_bw),
            ],
        );
    }
}

struct Job {
    row: u32,
    profile: u32,
    resources: i64,
}

/// The jobs that can be written, and their distinct profiles in order of first use.
struct Workload<P> {
    jobs: Vec<Job>,
    profiles: Vec<P>,
    index: HashTable<u32>,
}

impl<P: Profile> Workload<P> {
    fn new(jobs: usize) -> Self {
        Self { jobs: Vec::with_capacity(jobs), profiles: Vec::new(), index: HashTable::new() }
    }

    fn add(&mut self, row: usize, resources: i64, profile: P) {
        let profiles = &mut self.profiles;
        let hash = |at: &u32| FxBuildHasher.hash_one(profiles[*at as usize]);
        let entry =
            self.index.entry(FxBuildHasher.hash_one(profile), |at| profiles[*at as usize] == profile, hash);
        let at = *entry.or_insert(profiles.len() as u32).get();
        if at as usize == profiles.len() {
            profiles.push(profile);
        }
        self.jobs.push(Job { row: row as u32, profile: at, resources });
    }

    /// Writes the file. `fields` appends a job's fields before `res`, given its number and row, and
    /// `more` is any further entries of the workload.
    fn write(
        &self,
        out: Sink,
        size: Option<i64>,
        more: &str,
        fields: impl Fn(&mut Vec<u8>, usize, usize) + Sync,
    ) -> Result<()> {
        let largest = || self.jobs.iter().map(|job| job.resources).max().unwrap_or(1);
        write!(out, "{{\"nb_res\":{},{more}\n\"jobs\":[", size.unwrap_or_else(largest))?;
        write_rows(out, self.jobs.len(), |bytes, numbers| {
            for number in numbers {
                let job = &self.jobs[number];
                bytes.extend_from_slice(if number == 0 { b"\n{" } else { b",\n{" });
                fields(bytes, number, job.row as usize);
                bytes.extend_from_slice(b",\"res\":");
                decimal::write::<0>(bytes, job.resources);
                bytes.extend_from_slice(b",\"profile\":\"");
                self.profiles[job.profile as usize].write_name(bytes);
                bytes.extend_from_slice(b"\"}");
            }
        })?;
        out.write_all(b"\n],\n\"profiles\":{")?;
        write_rows(out, self.profiles.len(), |bytes, numbers| {
            for number in numbers {
                bytes.extend_from_slice(if number == 0 { b"\n\"" } else { b",\n\"" });
                self.profiles[number].write_name(bytes);
                bytes.extend_from_slice(b"\":{");
                self.profiles[number].write_fields(bytes);
                bytes.push(b'}');
            }
        })?;
        Ok(out.write_all(b"\n}}\n")?)
    }
}

/// What both flavors take from a trace.
struct Requests<'a> {
    resource: Resource,
    size: Option<i64>,
    submit: Values<'a, Time>,
    limit: Values<'a, Duration>,
    held: Values<'a, i64>,
    runtimes: Vec<Option<Duration>>,
}

impl<'a> Requests<'a> {
    fn new(trace: &'a Trace, options: &WorkloadOptions, notes: &mut Notes) -> Self {
        let resource = counted(&trace.jobs, notes);
        let size = trace.platform.as_ref().and_then(|platform| platform.total(resource));
        if size.is_none() {
            notes.add(
                "the machine is not known, so nb_res is the largest job; give one with --platform or --cpus",
            );
        }
        Self {
            resource,
            size: size.map(|size| (size / 1000).max(1)),
            submit: trace.jobs.values(job::SUBMIT),
            limit: trace.jobs.values(job::TIME_LIMIT),
            held: resource.held(&trace.jobs),
            runtimes: work::runtimes(trace, options),
        }
    }

    fn limit(&self, row: usize) -> Option<Duration> {
        self.limit.get(row).filter(is_limit)
    }
}

/// What Batsim's resources stand for: CPUs, unless the jobs state only GPUs.
pub(super) fn counted(jobs: &Table, notes: &mut Notes) -> Resource {
    let resource = Resource::processors(jobs);
    if resource == Resource::Gpus {
        notes.add("the jobs state GPUs but no CPUs, so Batsim's resources are GPUs");
    }
    let shares = resource.held(jobs).known().filter(|held| held % 1000 != 0).count();
    notes.count(shares, "job", "held part of a resource, which Batsim rounds up");
    resource
}

pub(super) fn whole_resources(thousandths: i64) -> Option<i64> {
    (thousandths > 0).then(|| (thousandths + 999) / 1000)
}

const LEFT_OUT: &str = "never ran or had no size, and so had to be left out";

pub(super) fn write_batsim(trace: &Trace, options: &WorkloadOptions, out: Sink) -> Result<Notes> {
    let (mut notes, table) = (Notes::default(), &trace.jobs);
    let requests = Requests::new(trace, options, &mut notes);
    let own = table.column(power::OPERATIONS);
    let computes = options.profile.map_or(own.is_some(), |kind| kind == ProfileKind::Parallel);
    let operations = computes.then(|| Operations::new(trace, options)).transpose()?;
    let (fixed, com) = (table.values(power::FIXED_RUNTIME), table.column(COMMUNICATION));
    let (mut workload, mut instant, mut outran) = (Workload::new(trace.len()), 0, 0);
    for row in (0..trace.len()).filter(|row| requests.submit.get(*row).is_some()) {
        let Some(resources) = requests.held.get(row).and_then(whole_resources) else { continue };
        let (runtime, limit) = (requests.runtimes[row], requests.limit(row));
        let profile =
            match operations.as_ref().filter(|_| options.profile.is_some() || fixed.get(row) != Some(true)) {
                Some(operations) => operations.done(row, runtime, limit).map(|cpu| Plain::Parallel {
                    cpu: Amount::of(cpu),
                    com: Amount::of(com.and_then(|com| com.to_f64(row)).unwrap_or(0.0)),
                }),
                None => runtime.map(|runtime| {
                    instant += usize::from(runtime == Duration::ZERO);
                    Plain::Delay(Amount::of(runtime.max(Duration(1)).to_f64()))
                }),
            };
        if let Some(profile) = profile {
            outran += usize::from(limit.is_some() && runtime > limit);
            workload.add(row, resources, profile);
        }
    }

    // A workload that came from Batsim means its walltimes to kill; a log's jobs really had their time.
    let kills = table.column(PROFILE).is_some() || options.runtimes == Some(Runtimes::Drawn);
    let ids = unique_ids(table, &mut notes);
    let mut own_fields = table.clone();
    own_fields.retain(|name, _| {
        let theirs = ["id", "subtime", "res", "walltime"].contains(&name);
        KEPT.contains(&name) || job::field(name).is_none() && !PLACED.contains(&name) && !theirs
    });
    let (own_fields, zero) = (RowWriter::new(&own_fields), trace.relative_zero());
    workload.write(out, requests.size, "", |bytes, _, row| {
        bytes.extend_from_slice(b"\"id\":");
        own_fields.write_cell(bytes, &ids, row);
        bytes.extend_from_slice(b",\"subtime\":");
        decimal::write::<6>(bytes, (requests.submit.get(row).unwrap_or(zero) - zero).0);
        if let Some(limit) = requests.limit(row) {
            bytes.extend_from_slice(b",\"walltime\":");
            decimal::write::<6>(
                bytes,
                limit.max(requests.runtimes[row].filter(|_| !kills).unwrap_or(limit)).0,
            );
        }
        own_fields.write_known(bytes, row);
    })?;

    notes.count(trace.len() - workload.jobs.len(), "job", LEFT_OUT);
    notes.count(instant, "job", "took no time, which Batsim refuses, and got a delay of 1 microsecond");
    notes.count(
        if kills { 0 } else { outran },
        "job",
        "outran the time limit, and got the run time as walltime",
    );
    let lost = |name: &&str| {
        job::field(name).is_some()
            && !PLACED.contains(name)
            && !KEPT.contains(name)
            && *name != requests.resource.name()
    };
    if let lost @ [_, ..] = &table.names().filter(lost).collect::<Vec<_>>()[..] {
        notes.add(format!("a Batsim workload has no field for {}", lost.join(", ")));
    }
    Ok(notes)
}

/// The jobs' own ids, unless some are missing or the same, which Batsim refuses.
pub(super) fn unique_ids(jobs: &Table, notes: &mut Notes) -> Column {
    let unique = |ids: &&Column| match ids {
        Column::Numbers(ids) => {
            let mut known: Vec<i64> = ids.values().known().collect();
            known.sort_unstable();
            known.dedup();
            known.len() == jobs.len()
        }
        Column::Text(ids) => {
            let ids = ids.distinct();
            ids.words().len() == jobs.len() && ids.words().all(|id| !id.contains('!'))
        }
        Column::Floats(_) => false,
    };
    let own = jobs.column(job::ID.name);
    own.filter(unique).cloned().unwrap_or_else(|| {
        if own.is_some() {
            notes.add("Batsim needs ids that differ and hold no `!`, so the jobs were numbered from 1");
        }
        Column::numbers(Unit::Id, (1..=jobs.len() as i64).map(Some))
    })
}

pub(super) fn write_hdeeprm(trace: &Trace, options: &WorkloadOptions, out: Sink) -> Result<Notes> {
    let (mut notes, table) = (Notes::default(), &trace.jobs);
    let operations = Operations::new(trace, options)?;
    let requests = Requests::new(trace, options, &mut notes);
    let asked = table.values(if requests.resource == Resource::Gpus {
        job::REQUESTED_GPUS
    } else {
        job::REQUESTED_CPUS
    });
    let (memory, used) = (table.values(job::MEMORY), table.values(job::USED_MEMORY));
    let (bandwidths, states) = (work::bandwidths(trace, options.seed), States::of(table));
    let whole = |length: Duration| Duration::seconds(length.0 / Duration::SECOND.0).max(Duration::SECOND);
    let (mut workload, mut fell_back) = (Workload::new(trace.len()), [0; 4]);
    for row in (0..trace.len()).filter(|row| requests.submit.get(*row).is_some()) {
        let [asked, held] = [asked.untyped(), requests.held].map(|it| it.get(row).and_then(whole_resources));
        let (runtime, limit) = (requests.runtimes[row], requests.limit(row));
        let (Some(resources), Some(req_time)) = (asked.or(held), limit.or(runtime).map(whole)) else {
            continue;
        };
        let Some(req_ops) = operations.requested(row, req_time) else {
            return Err(work::unknown_speed());
        };
        let done = operations.done(row, runtime, Some(req_time));
        // A request with no outcome at all, as in a ready-made workload, takes all the time it asks for.
        let Some(cpu) = done.or(states.get(row).is_none_or(|it| it == State::Pending).then_some(req_ops))
        else {
            continue;
        };
        let each = |bytes: Option<Bytes>, cores: i64| Some(bytes?.0 / cores / MEGABYTE);
        let mem = each(memory.get(row), resources).or(each(used.get(row), held.unwrap_or(resources)));
        let missing = [
            asked.is_none() && table.column(PROFILE).is_none(),
            limit.is_none(),
            mem.is_none(),
            done.is_none(),
        ];
        fell_back.iter_mut().zip(missing).for_each(|(count, missing)| *count += usize::from(missing));
        let [cpu, req_time, req_ops, mem, mem_bw] =
            [cpu, req_time.to_f64(), req_ops, mem.unwrap_or(0) as f64, bandwidths[row]].map(Amount::of);
        workload.add(row, resources, Hdeeprm { cpu, req_time, req_ops, mem, mem_bw });
    }

    let seconds = |row: usize| requests.submit.get(row).unwrap_or_default().0.div_euclid(Duration::SECOND.0);
    let first = workload.jobs.iter().map(|job| seconds(job.row as usize)).min().unwrap_or(0);
    workload.write(out, requests.size, &limits(&workload), |bytes, number, row| {
        bytes.extend_from_slice(b"\"id\":");
        decimal::write::<0>(bytes, number as i64);
        bytes.extend_from_slice(b",\"subtime\":");
        decimal::write::<0>(bytes, seconds(row) - first);
    })?;
    notes.count(trace.len() - workload.jobs.len(), "job", LEFT_OUT);
    let repairs = [
        "had no requested size, so `res` is the size held",
        "had no time limit, so `req_time` is the run time",
        "had no known memory, so `mem` is 0",
        "had no run time, so `cpu` is `req_ops`",
    ];
    fell_back.into_iter().zip(repairs).for_each(|(count, repair)| notes.count(count, "job", repair));
    Ok(notes)
}

/// The entry with the 99th percentiles by which HDeepRM scales its observations.
fn limits(workload: &Workload<Hdeeprm>) -> String {
    let of = |figure: fn(&Job, &Hdeeprm) -> Amount| {
        let each = workload
            .jobs
            .iter()
            .map(|job| f64::from_bits(figure(job, &workload.profiles[job.profile as usize]).0));
        let mut thousandths: Vec<i64> = each.map(|figure| (figure * 1e3).round() as i64).collect();
        Ranked::new(&mut thousandths, &[0.99], &[]).map(|ranked| ranked.quantile(0.99) as f64 / 1e3)
    };
    let ((time, core), (mem, bandwidth)) = rayon::join(
        || (of(|_, it| it.req_time), of(|job, _| Amount::of(job.resources as f64))),
        || (of(|_, it| it.mem), of(|_, it| it.mem_bw)),
    );
    let limits =
        serde_json::json!({"max_time": time, "max_core": core, "max_mem": mem, "max_mem_bw": bandwidth});
    format!("\n\"job_limits\":{limits},")
}
