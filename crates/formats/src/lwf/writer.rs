//! Any trace to LWF's XML.

use jobtrace_model::{
    Bytes, Clock, Column, Duration, Kind, LeaseKind, Leases, Milli, Notes, Resource, Result, Shape, State,
    States, Table, Text, Time, Trace, Unit, Values, decimal, job,
};
use rayon::prelude::*;

use super::{
    lease::{IMPLIED, Lease, RESOURCE_PREFIX, SWF_NAMES, Start, write_time},
    nodes::{whole_set, write_set, write_site},
    reader::{ATTRIBUTE_LABEL, LEASE_STATE, ORIGIN, OTHER_JOBS, ZONE},
    runs,
};
use crate::{
    WorkloadOptions,
    format::Sink,
    io::write_rows,
    xml::{escape, escaped},
};

pub(super) fn write(trace: &Trace, options: &WorkloadOptions, out: Sink) -> Result<Notes> {
    let mut notes = Notes::default();
    let sorted = trace.by_submission();
    if let std::borrow::Cow::Owned(_) = sorted {
        notes.add("the jobs were put in order of submission, as LWF requires");
    }
    let zero = sorted.relative_zero();
    let mut table = sorted.jobs.clone();
    let origin = table.clock.origin().map(|origin| origin + Duration(zero.0));
    table.clock = Clock::Relative { origin, zone: table.clock.zone().cloned() };
    if zero != Time::ZERO {
        table.move_times(|time| time - Duration(zero.0));
    }
    if let Some(column) = runs::column(&sorted, zero) {
        table.set(runs::EXTRA, column);
    }
    let jobs = Jobs::new(&table)?;
    let survey = (0..table.len()).into_par_iter().with_min_len(4096);
    let survey =
        survey.fold(Survey::default, |it, row| it.add(&jobs, row)).reduce(Survey::default, Survey::join);

    let mut head = heading(trace, &table.clock, &options.name).into_bytes();
    match &trace.platform {
        Some(platform) => {
            let most =
                |column: &Column| (0..column.len()).filter_map(|row| amount(column, row)).max().unwrap_or(0);
            let others: Vec<_> = jobs.resources.iter().map(|(name, column)| (*name, most(column))).collect();
            write_site(&mut head, platform, &survey.largest, &others, &mut notes);
        }
        None => {
            notes.add("the machine is not known, so there is no site; give one with --platform or --cpus")
        }
    }
    head.extend_from_slice(b"<lease-requests>\n");
    out.write_all(&head)?;
    write_rows(out, table.len(), |bytes, rows| {
        let mut lease = Lease::default();
        for row in rows {
            if jobs.lease(row, &mut lease) {
                jobs.write_request(bytes, row, &lease);
            }
        }
    })?;
    out.write_all(b"</lease-requests>\n")?;
    if !survey.others.is_empty() {
        writeln!(out, "<{OTHER_JOBS}>")?;
        write_rows(out, survey.others.len(), |bytes, at| {
            survey.others[at].iter().for_each(|row| jobs.write_other(bytes, *row))
        })?;
        writeln!(out, "</{OTHER_JOBS}>")?;
    }
    out.write_all(b"</lease-workload>\n")?;

    let kept = format!("never ran or had no size, and so went to <{OTHER_JOBS}>, which Haizea passes over");
    notes.count(survey.others.len(), "job", kept);
    notes.count(survey.unlimited, "job", "had no time limit, so the run time is the duration");
    notes.count(survey.outran, "job", "ran for longer than the duration, where Haizea cuts a lease");
    Ok(notes)
}

/// The root's tag, the description and the attributes.
fn heading(trace: &Trace, clock: &Clock, name: &str) -> String {
    let attribute = |line: &'_ str| {
        let (name, value) = line.strip_prefix(ATTRIBUTE_LABEL)?.split_once('=')?;
        Some((name.to_owned(), value.to_owned()))
    };
    let mut attributes: Vec<_> = trace.header.iter().filter_map(|line| attribute(line)).collect();
    attributes.extend(clock.origin().map(|origin| (ORIGIN.to_owned(), Unit::Time.show(origin.0))));
    attributes.extend(clock.zone().and_then(|zone| Some((ZONE.to_owned(), zone.iana_name()?.to_owned()))));
    let lines = trace.header.iter().filter(|line| attribute(line).is_none());
    let mut text = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<lease-workload name=\"{}\">\n<description>\n{}</description>\n",
        escaped(name),
        lines.map(|line| escaped(line) + "\n").collect::<String>(),
    );
    if !attributes.is_empty() {
        let tag = |(name, value): &(String, String)| {
            format!("<attr name=\"{}\" value=\"{}\"/>", escaped(name), escaped(value))
        };
        text += &format!("<attributes>{}</attributes>\n", attributes.iter().map(tag).collect::<String>());
    }
    text
}

/// What the site and the notes need to know of all jobs, before any is written.
#[derive(Default)]
struct Survey {
    largest: Shape,
    others: Vec<usize>,
    unlimited: usize,
    outran: usize,
    lease: Lease,
}

impl Survey {
    fn add(mut self, jobs: &Jobs, row: usize) -> Self {
        if jobs.lease(row, &mut self.lease) {
            self.lease.sets.iter().for_each(|set| grow(&mut self.largest, set));
            self.unlimited += usize::from(jobs.limit(row).is_none());
            self.outran += usize::from(self.lease.ran > self.lease.duration);
        } else {
            self.others.push(row);
        }
        self
    }

    fn join(mut self, other: Self) -> Self {
        grow(&mut self.largest, &other.largest);
        self.others.extend(other.others);
        Self { unlimited: self.unlimited + other.unlimited, outran: self.outran + other.outran, ..self }
    }
}

fn grow(largest: &mut Shape, set: &Shape) {
    largest.cpus = largest.cpus.max(set.cpus);
    largest.gpus = largest.gpus.max(set.gpus);
    largest.memory = largest.memory.max(set.memory);
}

fn amount(column: &Column, row: usize) -> Option<i64> {
    decimal::round(column.to_f64(row)?).filter(|amount| *amount >= 0)
}

/// A column that is written as an extra, with the text that opens its tag.
struct Extra<'a>(Vec<u8>, &'a Column);

impl<'a> Extra<'a> {
    fn new(name: &str, column: &'a Column) -> Self {
        Self(opening(name), column)
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>, row: usize, clock: &Clock) {
        if self.1.is_known(row) {
            out.extend_from_slice(&self.0);
            match self.1 {
                Column::Text(text) => escape(out, text.get(row).unwrap_or_default()),
                numbers => numbers.write(out, row, clock),
            }
            out.extend_from_slice(CLOSING);
        }
    }
}

fn opening(name: &str) -> Vec<u8> {
    format!("<attr name=\"{}\" value=\"", escaped(name)).into_bytes()
}

const CLOSING: &[u8] = b"\"/>";

/// A column as whole numbers, if that is what all its cells are.
fn whole_numbers(table: &Table, name: &str) -> Option<Column> {
    match table.column(name)? {
        Column::Text(text) => {
            let own: Vec<_> = text.words().map(|word| decimal::parse_canonical(word.as_bytes())).collect();
            let cells = (0..text.len()).map(|row| text.code(row).map(|code| own[code as usize]));
            cells.clone().all(|cell| cell != Some(None)).then(|| Column::of(cells.map(Option::flatten)))
        }
        numbers => matches!(numbers.kind(), Kind::Numbers(Unit::Id | Unit::Count)).then(|| numbers.clone()),
    }
}

/// The length that follows `field` in a cell of `swf_original`.
fn logged_length(cell: &str, field: &str) -> Option<Duration> {
    let text = cell.split(' ').find_map(|word| word.strip_prefix(field))?;
    Unit::Duration.parse(text.as_bytes()).filter(|raw| *raw >= 0).map(Duration)
}

/// The columns of a trace, each with its place in a lease.
struct Jobs<'a> {
    table: &'a Table,
    leases: Leases<'a>,
    states: States,
    times: [Values<'a, Time>; 2],
    lengths: [Values<'a, Duration>; 4],
    /// The wait and run time that SWF gives a cancelled job which we take never to have run. Haizea's
    /// converter makes a lease of it, and so do we; its extras say that it has no run.
    logged: (Text, Vec<[Option<Duration>; 2]>),
    held: [Values<'a, i64>; 3],
    requested_cpus: Values<'a, Milli>,
    parts: [Values<'a, i64>; 2],
    shapes: (Text, Vec<Vec<Shape>>),
    preemptible: Values<'a, bool>,
    image: (Text, Values<'a, Bytes>),
    /// The `id`, `user` and `state` of the `<lease>`, where they are the numbers that Haizea needs.
    numbers: [Option<Column>; 3],
    /// The columns of [`SWF_NAMES`]; `None` for leases that never were jobs.
    swf_names: Option<[(Vec<u8>, Text); 3]>,
    /// The columns of [`IMPLIED`], each with its place there and its opening.
    implied: Vec<(usize, Vec<u8>, Values<'a, i64>)>,
    resources: Vec<(&'a str, &'a Column)>,
    extras: Vec<Extra<'a>>,
    all: Vec<Extra<'a>>,
}

impl<'a> Jobs<'a> {
    fn new(table: &'a Table) -> Result<Self> {
        let leases = Leases::of(table);
        let numbered = [job::ID.name, job::USER.name, LEASE_STATE];
        let numbers = numbered.map(|name| whole_numbers(table, name));
        let has = |name: &str| table.column(name).is_some();
        let from_a_log = !has(job::LEASE.name) || has(job::START.name) || has(job::CPU_TIME.name);
        let text =
            |name: &str| table.column(name).map(|column| column.to_text(&table.clock)).unwrap_or_default();
        let swf_names = from_a_log.then(|| SWF_NAMES.map(|(extra, name)| (opening(extra), text(name))));

        let shapes = table.text(job::SHAPES);
        let sets = shapes.words().map(Shape::parse_list).collect::<Result<_>>()?;
        let originals = table.text(job::SWF_ORIGINAL);
        let logged = originals.words().map(|word| ["3=", "4="].map(|it| logged_length(word, it))).collect();
        // LWF always states these two, and a trace that does not has nothing to lose by that.
        let kept = |name: &str| has(name) || ![job::INSTANCES.name, job::PREEMPTIBLE.name].contains(&name);
        let implied =
            IMPLIED.iter().enumerate().filter(|(_, (name, _))| kept(name)).map(|(at, (name, _))| {
                let values = match table.column(name) {
                    Some(Column::Numbers(numbers)) => numbers.values(),
                    _ => Values::NONE,
                };
                (at, opening(name), values)
            });
        let resource = |(name, column): (&'a str, _)| Some((name.strip_prefix(RESOURCE_PREFIX)?, column));
        let is_resource = |(name, column): &(&str, &Column)| {
            let whole = |row| amount(column, row).is_some_and(|it| Some(it as f64) == column.to_f64(row));
            !name.contains(' ') && (0..column.len()).all(|row| !column.is_known(row) || whole(row))
        };
        let resources: Vec<_> = table.columns().filter_map(resource).filter(is_resource).collect();
        let placed = |name: &str| {
            IMPLIED.iter().any(|(column, _)| *column == name)
                || [job::LEASE.name, job::IMAGE.name, job::IMAGE_SIZE.name].contains(&name)
                || numbered.iter().zip(&numbers).any(|(column, numbers)| *column == name && numbers.is_some())
                || from_a_log && SWF_NAMES.iter().any(|(_, column)| *column == name)
                || resources.iter().any(|(resource, _)| name.strip_prefix(RESOURCE_PREFIX) == Some(resource))
        };
        let extra = |(name, column)| Extra::new(name, column);
        Ok(Self {
            table,
            leases,
            states: States::of(table),
            times: [job::SUBMIT, job::START].map(|key| table.values(key)),
            lengths: [job::RUNTIME, job::ELAPSED, job::TIME_LIMIT, job::CPU_TIME]
                .map(|key| table.values(key)),
            logged: (originals, logged),
            held: Resource::ALL.map(|resource| resource.held(table)),
            requested_cpus: table.values(job::REQUESTED_CPUS),
            parts: [job::INSTANCES, job::NODES].map(|key| table.values(key)),
            shapes: (shapes, sets),
            preemptible: table.values(job::PREEMPTIBLE),
            image: (table.text(job::IMAGE), table.values(job::IMAGE_SIZE)),
            implied: implied.collect(),
            extras: table.columns().filter(|(name, _)| !placed(name)).map(extra).collect(),
            all: table.columns().map(extra).collect(),
            numbers,
            swf_names,
            resources,
        })
    }

    fn limit(&self, row: usize) -> Option<Duration> {
        self.lengths[2].get(row).filter(|limit| *limit > Duration::ZERO && *limit != Duration::UNLIMITED)
    }

    fn length(&self, row: usize) -> Option<Duration> {
        self.lengths[0].get(row).or(self.lengths[1].get(row)).or_else(|| self.logged(row)[1])
    }

    fn logged(&self, row: usize) -> [Option<Duration>; 2] {
        self.logged.0.code(row).map_or([None; 2], |code| self.logged.1[code as usize])
    }

    /// Makes `lease` that of a row; `false` if the row cannot be one.
    #[inline]
    fn lease(&self, row: usize, lease: &mut Lease) -> bool {
        // Haizea has no lease of no length.
        let length = self.length(row).map(|it| if it == Duration::ZERO { Duration::SECOND } else { it });
        let (Some(arrival), Some(duration)) = (self.times[0].get(row), self.limit(row).or(length)) else {
            return false;
        };
        if length.is_none() && self.states.get(row) == Some(State::Cancelled) {
            return false;
        }
        lease.arrival = arrival;
        lease.start = match self.leases.kind(row) {
            LeaseKind::BestEffort => Start::Whenever,
            LeaseKind::Immediate => Start::Now,
            _ => Start::Exact(self.leases.start(row).unwrap_or(arrival)),
        };
        lease.deadline = self.leases.deadline(row);
        (lease.duration, lease.ran) = (Some(duration), length.or(Some(duration)));
        lease.preemptible = self.preemptible.get(row).or(Some(false));
        let wait = self.times[1].get(row).map(|start| start - arrival).or_else(|| self.logged(row)[0]);
        lease.wait = wait.filter(|wait| *wait >= Duration::ZERO);
        lease.cpu_time = self.lengths[3].get(row);
        lease.sets.clear();
        if let Some(code) = self.shapes.0.code(row) {
            let sets = self.shapes.1[code as usize].iter();
            lease.sets.extend(sets.map(|it| whole_set(it.instances, [it.cpus.0, it.gpus.0, it.memory.0])));
            return !lease.sets.is_empty();
        }
        let [held, gpus, memory] = self.held.map(|held| held.get(row).unwrap_or(0).max(0));
        let cpus = self.requested_cpus.get(row).map(|it| it.0).filter(|it| *it > 0).unwrap_or(held);
        let stated = self.parts.iter().find_map(|parts| parts.get(row).filter(|parts| *parts > 0));
        let nodes = stated.unwrap_or((if gpus > 0 { gpus } else { cpus } + 999) / 1000).min(100_000_000);
        if nodes > 0 {
            let share = |total: i64| if total == 0 { 0 } else { (total + nodes - 1) / nodes };
            lease.sets.push(whole_set(nodes as u32, [share(cpus), share(gpus), share(memory)]));
        }
        nodes > 0
    }

    fn number(&self, at: usize, row: usize) -> Option<i64> {
        if let Some(Column::Numbers(numbers)) = &self.numbers[at] { numbers.values().get(row) } else { None }
    }

    fn write_request(&self, out: &mut Vec<u8>, row: usize, lease: &Lease) {
        macro_rules! put {
            ($before:literal, $write:expr, $value:expr) => {{
                out.extend_from_slice($before.as_bytes());
                $write(out, $value);
            }};
        }
        let whole = decimal::write::<0>;
        put!("<lease-request arrival=\"", write_time, lease.arrival.0);
        if self.length(row).is_some() && (self.swf_names.is_some() || lease.ran != lease.duration) {
            put!("\"><realduration time=\"", write_time, lease.ran.unwrap_or_default().0);
            out.extend_from_slice(b"\"/");
        } else {
            out.push(b'"');
        }
        put!("><lease id=\"", whole, self.number(0, row).unwrap_or(row as i64 + 1));
        out.extend_from_slice(if lease.preemptible == Some(true) {
            b"\" preemptible=\"true"
        } else {
            b"\" preemptible=\"false"
        });
        if let Some(user) = self.number(1, row).or(self.swf_names.as_ref().map(|_| -1)) {
            put!("\" user=\"", whole, user);
        }
        if let Some(state) = self.number(2, row) {
            put!("\" state=\"", whole, state);
        }
        out.extend_from_slice(b"\"><nodes>");
        for set in &lease.sets {
            write_set(
                out,
                set,
                self.resources.iter().filter_map(|(name, column)| Some((*name, amount(column, row)?))),
            );
        }
        match lease.start {
            Start::Whenever => out.extend_from_slice(b"</nodes><start/>"),
            Start::Now => out.extend_from_slice(b"</nodes><start><now/></start>"),
            Start::Exact(start) => {
                put!("</nodes><start><exact time=\"", write_time, start.0);
                out.extend_from_slice(b"\"/></start>");
            }
        }
        put!("<duration time=\"", write_time, lease.duration.unwrap_or_default().0);
        if let Some(deadline) = lease.deadline {
            put!("\"/><deadline time=\"", write_time, deadline.0);
        }
        if let Some(image) = self.image.0.get(row) {
            put!("\"/><software><disk-image id=\"", escape, image);
            put!("\" size=\"", whole, self.image.1.get(row).map_or(0, |size| size.to_f64().ceil() as i64));
            out.extend_from_slice(b"\"/></software><extra>");
        } else {
            out.extend_from_slice(b"\"/><software><none/></software><extra>");
        }
        let before = out.len();
        self.write_extras(out, row, lease);
        if out.len() == before {
            out.truncate(before - "<extra>".len());
        } else {
            out.extend_from_slice(b"</extra>");
        }
        out.extend_from_slice(b"</lease></lease-request>\n");
    }

    fn write_extras(&self, out: &mut Vec<u8>, row: usize, lease: &Lease) {
        if let Some(names) = &self.swf_names {
            let seconds = |out: &mut Vec<u8>, before: &[u8], length: Option<Duration>| {
                out.extend_from_slice(before);
                decimal::write::<6>(out, length.unwrap_or(Duration::seconds(-1)).0);
            };
            seconds(out, b"<attr name=\"SWF_waittime\" value=\"", lease.wait);
            seconds(out, b"\"/><attr name=\"SWF_runtime\" value=\"", self.length(row).and(lease.ran));
            seconds(out, b"\"/><attr name=\"SWF_avgcputime\" value=\"", lease.cpu_time);
            if lease.cpu_time.is_none_or(|used| used.0 % Duration::SECOND.0 == 0) {
                out.extend_from_slice(b".0");
            }
            out.extend_from_slice(CLOSING);
            for (opening, text) in names {
                out.extend_from_slice(opening);
                escape(out, text.get(row).unwrap_or("-1"));
                out.extend_from_slice(CLOSING);
            }
        }
        let cells = lease.cells();
        for (at, opening, values) in &self.implied {
            let cell = values.get(row);
            if cell != cells[*at] {
                out.extend_from_slice(opening);
                cell.into_iter().for_each(|raw| IMPLIED[*at].1.write(out, raw));
                out.extend_from_slice(CLOSING);
            }
        }
        self.extras.iter().for_each(|extra| extra.write(out, row, &self.table.clock));
    }

    fn write_other(&self, out: &mut Vec<u8>, row: usize) {
        out.extend_from_slice(b"<job position=\"");
        decimal::write::<0>(out, row as i64 + 1);
        out.extend_from_slice(b"\">");
        self.all.iter().for_each(|extra| extra.write(out, row, &self.table.clock));
        out.extend_from_slice(b"</job>\n");
    }
}
