//! Batsim's workload JSON to a trace. The jobs are streamed.

use std::{collections::BTreeMap, fmt, io::BufReader};

use jobtrace_model::{
    Bytes, Clock, Duration, Error, Key, Kind, Milli, Platform, Quantity, Result, TableBuilder, Trace,
    decimal, job, power,
};
use memchr::memmem;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{
    COMMUNICATION, MEGABYTE, PROFILE, REQUESTED_OPERATIONS,
    fields::Fields,
    profiles::{Profiles, Sums},
};
use crate::{ParseOptions, Source, extras::Extras, io::BadRows};

/// Batsim's fields of a job, with their columns. All but the last are required.
const FIELDS: [(&str, &str); 5] = [
    ("id", job::ID.name),
    ("subtime", job::SUBMIT.name),
    ("res", job::CPUS.name),
    ("profile", PROFILE),
    ("walltime", job::TIME_LIMIT.name),
];

pub(super) fn recognizes(head: &[u8]) -> bool {
    let has = |key: &str| memmem::find(head, format!("\"{key}\"").as_bytes()).is_some();
    head.trim_ascii_start().starts_with(b"{")
        && (has("jobs") && has("subtime") || has("profiles") && has("type") || has("nb_res"))
}

struct Workload {
    rows: TableBuilder,
    extras: Extras,
    profiles: Profiles,
    resources: Option<f64>,
    has_jobs: bool,
    seen: usize,
    bad: BadRows,
    /// The error that stopped the parser, which can only pass text along.
    stopped: Option<Error>,
}

pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let mut workload = Workload {
        rows: TableBuilder::default(),
        extras: Extras::default(),
        profiles: Profiles::default(),
        resources: None,
        has_jobs: false,
        seen: 0,
        bad: BadRows::new(options.skip_bad_rows),
        stopped: None,
    };
    let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(64 << 10, source));
    if let Err(cause) = json.deserialize_map(&mut workload).and_then(|()| json.end()) {
        return Err(match workload.stopped {
            Some(error) => error.at_line(cause.line() as u64),
            None => crate::json::error(cause),
        });
    } else if !workload.has_jobs {
        return Err(Error::input("the workload has no `jobs`").hint("check that this is a Batsim workload"));
    }
    let mut trace = Trace::new(workload.rows.finish(Clock::default()));
    let size =
        workload.resources.and_then(|size| size.to_string().parse().ok()).filter(|it| *it > Milli::ZERO);
    trace.platform = size.map(|size| Platform::pool(Some(size), None));
    workload.bad.note(&mut trace.notes);
    apply_profiles(&mut trace, &workload.profiles)?;
    Ok(trace)
}

impl<'de> Visitor<'de> for &mut Workload {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with `jobs` and `profiles`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "jobs" => map.next_value_seed(Jobs(&mut *self))?,
                "profiles" => self.profiles.stated = map.next_value()?,
                "nb_res" => self.resources = map.next_value()?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

struct Jobs<'a>(&'a mut Workload);

impl<'de> DeserializeSeed<'de> for Jobs<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Jobs<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of jobs")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut jobs: A) -> Result<(), A::Error> {
        let workload = self.0;
        workload.has_jobs = true;
        let mut job = Fields::default();
        while jobs.next_element_seed(&mut job)?.is_some() {
            workload.seen += 1;
            if let Err(error) = workload.add(&job) {
                workload.rows.abandon_row();
                workload.stopped =
                    workload.bad.add(error.in_field(format!("job number {}", workload.seen))).err();
                if workload.stopped.is_some() {
                    return Err(de::Error::custom("stopped"));
                }
            }
        }
        Ok(())
    }
}

impl Workload {
    fn add(&mut self, job: &Fields) -> Result<()> {
        if let Some((key, _)) = FIELDS[..4].iter().find(|(key, _)| job.iter().all(|it| it.0 != *key)) {
            return Err(Error::input(format!("`{key}` is missing"))
                .hint("give each job an id, subtime, res and profile"));
        }
        for (key, value) in job.iter() {
            let ours = FIELDS.iter().find(|(theirs, _)| *theirs == key).map(|(_, ours)| *ours);
            let column = ours.unwrap_or(if key == "dependencies" { job::DEPENDS_ON.name } else { key });
            if key == "walltime" && decimal::parse_float(value.as_bytes()).is_some_and(|limit| limit <= 0.0) {
                continue;
            }
            let ids = (column == job::DEPENDS_ON.name).then(|| listed(value)).flatten();
            let text = ids.as_deref().unwrap_or(value);
            self.extras.set(&mut self.rows, column, text).map_err(|error| match ours {
                Some(_) if error.problem().starts_with('`') => {
                    Error::input(format!("`{key}` cannot be {}", Error::quote(text)))
                        .hint("write a number of seconds up to 1e12, or of resources up to 1e8")
                }
                _ => error,
            })?;
        }
        self.rows.end_row();
        Ok(())
    }
}

/// The items of a JSON list, with spaces between.
fn listed(json: &str) -> Option<String> {
    let plain = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
    Some(serde_json::from_str::<Vec<Value>>(json).ok()?.iter().map(plain).collect::<Vec<_>>().join(" "))
}

/// Gives each job the cells that its profile implies.
fn apply_profiles(trace: &mut Trace, profiles: &Profiles) -> Result<()> {
    let names = trace.jobs.text(Key::new(PROFILE)).distinct();
    let mut sums = Sums::default();
    let resolve = |name| Ok((profiles.get(name)?, profiles.work(name, 0, &mut sums)?));
    let by_code: Vec<_> = names.words().map(resolve).collect::<Result<_>>()?;

    let mut rows = TableBuilder::default();
    let [operations, requested, delay, bandwidth, communication] =
        [power::OPERATIONS, REQUESTED_OPERATIONS, power::DELAY, power::BANDWIDTH, COMMUNICATION]
            .map(|name| rows.declare(name, Kind::Floats));
    let [runtime, limit] = [job::RUNTIME, job::TIME_LIMIT].map(|key| rows.declare_key(key));
    let (memory, fixed) = (rows.declare_key(job::MEMORY), rows.declare_key(power::FIXED_RUNTIME));
    let (cpus, walltime) = (trace.jobs.values(job::CPUS), trace.jobs.values(job::TIME_LIMIT));
    let (mut opaque, mut talking) = (BTreeMap::new(), 0);
    for row in 0..trace.len() {
        let (profile, work) = by_code[names.code(row).expect("a job has a profile") as usize];
        let cores = cpus.get(row).unwrap_or_default().to_f64();
        let floats = [(requested, profile.req_ops), (bandwidth, profile.mem_bw)];
        floats
            .into_iter()
            .for_each(|(slot, value)| value.into_iter().for_each(|value| rows.float(slot, value)));
        if let Some(length) = walltime.get(row).or(profile.req_time.and_then(seconds)) {
            rows.number(limit, length);
        }
        if let Some(bytes) = profile.mem.and_then(|mem| in_range::<Bytes>(mem * MEGABYTE as f64 * cores)) {
            rows.number(memory, bytes);
        }
        match work {
            Some(work) if work.computes => {
                let each = work.each + work.shared / cores.max(1.0);
                rows.float(operations, each);
                let speed = profile.req_ops.zip(profile.req_time).map(|(ops, time)| ops / time);
                if let Some(length) = speed.and_then(|speed| seconds(work.delay + each / speed)) {
                    rows.number(runtime, length);
                }
                for (slot, amount) in [(delay, work.delay), (communication, work.communication)] {
                    if amount > 0.0 {
                        rows.float(slot, amount);
                    }
                }
                talking += usize::from(work.communication > 0.0);
            }
            Some(work) => {
                let too_long = || {
                    Error::input(format!("a delay of {} s is too long", work.delay)).hint("check its unit")
                };
                rows.number(runtime, seconds(work.delay).ok_or_else(too_long)?);
                rows.number(fixed, true);
            }
            None => *opaque.entry(&profile.kind).or_insert(0) += 1,
        }
        rows.end_row();
    }
    let implied = rows.finish(Clock::default());
    implied.columns().for_each(|(name, column)| trace.jobs.set(name, column.clone()));
    for (kind, count) in opaque {
        let why = format!("had no run time, since a profile of type {} gives none here", Error::quote(kind));
        trace.notes.count(count, "job", why);
    }
    trace.notes.count(talking, "job", "had a profile with communication, which takes no time here");
    Ok(())
}

fn in_range<T: Quantity>(raw: f64) -> Option<T> {
    decimal::round(raw).filter(|raw| (0..=T::UNIT.limit()).contains(raw)).map(T::from_raw)
}

fn seconds(seconds: f64) -> Option<Duration> {
    in_range(seconds * 1e6)
}
