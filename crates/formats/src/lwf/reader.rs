//! LWF's XML to a trace.

use jobtrace_model::{
    Clock, Duration, Kind, Notes, Result, Shape, Slot, TableBuilder, Time, Trace, Unit, job,
};

use super::{
    lease::{IMPLIED, Lease, RESOURCE_PREFIX, SWF_NAMES, Start, TIME_SYNTAX, parse_time},
    nodes, runs,
};
use crate::{
    ParseOptions, Source,
    extras::{self, Extras},
    io::BadRows,
    xml::{Tag, Xml},
};

/// The workload's attributes that hold its clock.
pub(super) const ORIGIN: &str = "unix_start_time";
pub(super) const ZONE: &str = "time_zone";
/// How any other attribute stands in a trace's header, before `name=value`.
pub(super) const ATTRIBUTE_LABEL: &str = "Attribute: ";
/// The element, after the leases, with the jobs that cannot be leases. Haizea passes over it.
pub(super) const OTHER_JOBS: &str = "other-jobs";

/// The jobs read so far.
pub(super) struct Rows {
    pub table: TableBuilder,
    pub extras: Extras,
    implied: [Slot; IMPLIED.len()],
    kind: Slot,
    /// The cells of this row that extras replace.
    replaced: Vec<(usize, Option<i64>)>,
    outran: usize,
    unlimited: usize,
}

impl Rows {
    pub fn new() -> Self {
        let mut table = TableBuilder::default();
        let implied = IMPLIED.map(|(name, unit)| table.declare(name, Kind::Numbers(unit)));
        let kind = table.declare(job::LEASE.name, Kind::Text);
        Self {
            table,
            extras: Extras::default(),
            implied,
            kind,
            replaced: Vec::new(),
            outran: 0,
            unlimited: 0,
        }
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.extras.set(&mut self.table, name, value)
    }

    /// Ends the row of `lease`.
    pub fn add(&mut self, lease: &Lease) -> Result<()> {
        let mut cells = lease.cells();
        self.replaced.drain(..).for_each(|(at, cell)| cells[at] = cell);
        for (slot, cell) in self.implied.iter().zip(cells) {
            cell.into_iter().for_each(|raw| self.table.number(*slot, raw));
        }
        self.table.text(self.kind, lease.kind().name().as_bytes());
        let sets = lease.sets.iter().filter(|set| set.instances > 0);
        if sets.clone().nth(1).is_some() {
            self.set(job::SHAPES.name, &sets.map(Shape::to_string).collect::<Vec<_>>().join(" "))?;
        }
        self.outran += usize::from(lease.duration.is_some() && lease.ran > lease.duration);
        self.unlimited += usize::from(lease.duration.is_none());
        self.table.end_row();
        Ok(())
    }

    pub fn abandon(&mut self) {
        self.replaced.clear();
        self.table.abandon_row();
    }

    pub fn finish(self, clock: Clock) -> Trace {
        let mut trace = Trace::new(self.table.finish(clock));
        trace.notes.count(
            self.outran,
            "lease",
            "ran for longer than the duration asked for; the run time is kept",
        );
        trace.notes.count(self.unlimited, "lease", "had a negative duration, which is taken as unknown");
        trace
    }

    /// Reads a child of a `<lease>` or of an annotation, whose times count from `zero`.
    pub fn read_term(&mut self, xml: &mut Xml, tag: &Tag, zero: Time, lease: &mut Lease) -> Result<()> {
        match tag.name() {
            "nodes" => nodes::read_sets(xml, tag, &mut lease.sets, |name, amount| {
                self.set(&format!("{RESOURCE_PREFIX}{name}"), &amount.to_string())
            })?,
            "duration" => lease.duration = Some(time(tag, "time")?).filter(|it| *it >= Duration::ZERO),
            "deadline" => lease.deadline = Some(zero + time(tag, "time")?),
            "start" => {
                lease.start = match xml.child(tag)? {
                    None => Start::Whenever,
                    Some(when) if when.name() == "now" => Start::Now,
                    Some(when) if when.name() == "exact" => Start::Exact(zero + time(&when, "time")?),
                    Some(when) => {
                        return Err(when
                            .error("this is no kind of start")
                            .hint("write <now/>, <exact time=.../> or nothing"));
                    }
                }
            }
            "software" => {
                if let Some(image) = xml.child(tag)?.filter(|image| image.name() == "disk-image") {
                    self.set(job::IMAGE.name, &image.need("id")?)?;
                    let size = image.get("size")?.unwrap_or_default();
                    self.set(job::IMAGE_SIZE.name, &size).map_err(|error| image.locate(error))?;
                }
            }
            "extra" => {
                while let Some(attr) = xml.child(tag)? {
                    self.extra(&attr.need("name")?, &attr.need("value")?, lease)
                        .map_err(|it| attr.locate(it))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn extra(&mut self, name: &str, value: &str, lease: &mut Lease) -> Result<()> {
        let known = !value.starts_with('-');
        let seconds = || {
            Ok::<_, jobtrace_model::Error>(
                extras::parse(Unit::Duration, name, if known { value } else { "" })?.map(Duration),
            )
        };
        match name {
            "SWF_runtime" => {}
            "SWF_waittime" => lease.wait = seconds()?,
            "SWF_avgcputime" => lease.cpu_time = seconds()?,
            _ if let Some((_, column)) = SWF_NAMES.iter().find(|(extra, _)| *extra == name) => {
                self.set(column, if value == "-1" { "" } else { value })?
            }
            _ if let Some(at) = IMPLIED.iter().position(|(column, _)| *column == name) => {
                self.replaced.push((at, extras::parse(IMPLIED[at].1, name, value)?))
            }
            _ => self.set(name, value)?,
        }
        Ok(())
    }

    fn read_request(&mut self, xml: &mut Xml, request: &Tag) -> Result<()> {
        let mut lease = Lease { arrival: Time::ZERO + time(request, "arrival")?, ..Lease::default() };
        let (mut real, mut timed) = (None, false);
        while let Some(tag) = xml.child(request)? {
            if tag.name() == "realduration" {
                real = Some(time(&tag, "time")?);
            } else if tag.name() == "lease" {
                for (attribute, column) in
                    [("id", job::ID.name), ("user", job::USER.name), ("state", LEASE_STATE)]
                {
                    self.set(column, &tag.get(attribute)?.filter(|it| it != "-1").unwrap_or_default())?;
                }
                if tag.get("preemptible")?.is_some() {
                    lease.preemptible = Some(tag.parsed("preemptible", "true or false", extras::flag)?);
                }
                while let Some(term) = xml.child(&tag)? {
                    timed |= term.name() == "duration";
                    self.read_term(xml, &term, Time::ZERO, &mut lease)?;
                }
            }
        }
        if !timed || lease.sets.is_empty() {
            return Err(request
                .error("it needs a <lease> with <nodes> and a <duration>")
                .hint("add what is missing"));
        }
        lease.ran = real.or(lease.duration).filter(|ran| *ran >= Duration::ZERO);
        self.add(&lease)
    }

    /// Reads a job that is no lease, and gives its place among all jobs.
    fn read_other(&mut self, xml: &mut Xml, job: &Tag) -> Result<usize> {
        let position = job.whole("position", Trace::MOST_JOBS)?;
        while let Some(attr) = xml.child(job)? {
            self.set(&attr.need("name")?, &attr.need("value")?).map_err(|error| attr.locate(error))?;
        }
        self.table.end_row();
        Ok(position)
    }
}

/// The column for the number that Haizea gives a lease's own state.
pub(super) const LEASE_STATE: &str = "lease_state";

fn time(tag: &Tag, attribute: &str) -> Result<Duration> {
    tag.parsed(attribute, TIME_SYNTAX, parse_time)
}

pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let (mut xml, root) = Xml::open(source, &[super::ROOT])?;
    let (mut rows, mut bad, mut notes) = (Rows::new(), BadRows::new(options.skip_bad_rows), Notes::default());
    let (mut header, mut platform, mut others) = (Vec::new(), None, Vec::new());
    let (mut origin, mut zone) = (None, None);
    while let Some(part) = xml.child(&root)? {
        match part.name() {
            "description" => header.extend(xml.text(&part)?.trim().lines().map(str::to_owned)),
            "site" => platform = Some(nodes::site(&mut xml, &part, &mut notes)?),
            "attributes" => {
                while let Some(attr) = xml.child(&part)? {
                    let (name, value) = (attr.need("name")?, attr.need("value")?);
                    match &*name {
                        ORIGIN => {
                            origin =
                                Some(attr.parsed("value", "seconds", |it| Unit::Time.parse(it.as_bytes()))?)
                        }
                        ZONE => zone = Clock::zone_named(&value).ok(),
                        _ => header.push(format!("{ATTRIBUTE_LABEL}{name}={value}")),
                    }
                }
            }
            "lease-requests" => {
                while let Some(request) = xml.child(&part)? {
                    match rows.read_request(&mut xml, &request) {
                        Err(error) if xml.is_broken() => return Err(error),
                        Err(error) => bad.add(error).map(|()| rows.abandon())?,
                        Ok(()) => {}
                    }
                }
            }
            OTHER_JOBS => {
                while let Some(job) = xml.child(&part)? {
                    let row = rows.table.len() as u32;
                    others.push((rows.read_other(&mut xml, &job)?, row));
                }
            }
            _ => {}
        }
    }
    let mut trace = rows.finish(Clock::Relative { origin: origin.map(Time), zone });
    if !others.is_empty() {
        trace = trace.take(&merged_order(trace.len(), others));
    }
    runs::restore(&mut trace)?;
    (trace.header, trace.platform) = (header, platform);
    trace.notes.extend(&notes);
    bad.note(&mut trace.notes);
    Ok(trace)
}

/// All rows, with each of the `others` at its position and the leases around them.
fn merged_order(rows: usize, mut others: Vec<(usize, u32)>) -> Vec<u32> {
    let mut is_lease = vec![true; rows];
    others.iter().for_each(|(_, row)| is_lease[*row as usize] = false);
    others.sort_unstable();
    let mut leases = (0..rows as u32).filter(|row| is_lease[*row as usize]);
    let mut order = Vec::with_capacity(rows);
    for (position, row) in others {
        order.extend(leases.by_ref().take(position.saturating_sub(order.len() + 1)));
        order.push(row);
    }
    order.extend(leases);
    order
}
