//! What LWF's own elements say of a lease, and the cells of the job table that follow from that.
//!
//! The reader takes those cells and lets extras of the same name replace them. The writer adds such an
//! extra wherever a cell would come out wrong, and so nothing is lost to what LWF cannot say.

use jobtrace_model::{Duration, LeaseKind, Milli, Shape, Time, Unit, decimal, job};

/// The columns that a [`Lease`] implies, in the order of [`Lease::cells`].
pub(super) const IMPLIED: [(&str, Unit); 14] = [
    (job::SUBMIT.name, Unit::Time),
    (job::START.name, Unit::Time),
    (job::END.name, Unit::Time),
    (job::RUNTIME.name, Unit::Duration),
    (job::TIME_LIMIT.name, Unit::Duration),
    (job::CPUS.name, Unit::Milli),
    (job::REQUESTED_CPUS.name, Unit::Milli),
    (job::GPUS.name, Unit::Milli),
    (job::MEMORY.name, Unit::Bytes),
    (job::CPU_TIME.name, Unit::Duration),
    (job::REQUESTED_START.name, Unit::Time),
    (job::DEADLINE.name, Unit::Time),
    (job::INSTANCES.name, Unit::Count),
    (job::PREEMPTIBLE.name, Unit::Flag),
];

/// The extras under which Haizea keeps SWF's names, with their columns.
pub(super) const SWF_NAMES: [(&str, &str); 3] = [
    ("SWF_queue", job::QUEUE.name),
    ("SWF_group", job::ACCOUNT.name),
    ("SWF_execnumber", job::EXECUTABLE.name),
];

/// What the name of a column begins with when it holds a node's amount of one of LWF's free resources.
pub(super) const RESOURCE_PREFIX: &str = "res_";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Start {
    #[default]
    Whenever,
    Now,
    Exact(Time),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Lease {
    pub arrival: Time,
    pub start: Start,
    pub deadline: Option<Time>,
    pub duration: Option<Duration>,
    /// How long it ran, which is its duration unless the file says otherwise.
    pub ran: Option<Duration>,
    pub sets: Vec<Shape>,
    pub preemptible: Option<bool>,
    pub wait: Option<Duration>,
    pub cpu_time: Option<Duration>,
}

impl Lease {
    pub fn kind(&self) -> LeaseKind {
        match self.start {
            Start::Now => LeaseKind::Immediate,
            start => LeaseKind::stating(start != Start::Whenever, self.deadline.is_some()),
        }
    }

    pub fn exact(&self) -> Option<Time> {
        if let Start::Exact(time) = self.start { Some(time) } else { None }
    }

    #[inline]
    pub fn cells(&self) -> [Option<i64>; IMPLIED.len()] {
        let total = |each: fn(&Shape) -> i64| {
            let amounts = self.sets.iter().map(|set| each(set).saturating_mul(set.instances.into()));
            Some(amounts.fold(0, i64::saturating_add)).filter(|total| *total > 0)
        };
        let start = self.wait.filter(|_| self.ran.is_some()).map(|wait| self.arrival + wait);
        let cpus = total(|set| set.cpus.0);
        [
            Some(self.arrival.0),
            start.map(|start| start.0),
            start.zip(self.ran).map(|(start, ran)| (start + ran).0),
            self.ran.map(|ran| ran.0),
            self.duration.map(|duration| duration.0),
            cpus,
            cpus,
            total(|set| set.gpus.0),
            total(|set| set.memory.0),
            self.cpu_time.map(|used| used.0),
            self.exact().map(|start| start.0),
            self.deadline.map(|deadline| deadline.0),
            total(|_| 1),
            self.preemptible.map(i64::from),
        ]
    }
}

/// One percent of a CPU, the unit of LWF's `CPU`.
pub(super) const PERCENT: Milli = Milli(10);

pub(super) const TIME_SYNTAX: &str = "a time as [D:]HH:MM:SS[.ss]";

/// Reads `[D:]HH:MM:SS[.ss]`, perhaps with a sign.
pub(super) fn parse_time(text: &str) -> Option<Duration> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |rest| (-1, rest));
    let mut parts = digits.rsplit(':');
    let mut micros = i128::from(Unit::Duration.parse(parts.next()?.as_bytes()).filter(|it| *it >= 0)?);
    for (unit, part) in [
        (Duration::MINUTE, parts.next()?),
        (Duration::HOUR, parts.next()?),
        (Duration::DAY, parts.next().unwrap_or("0")),
    ] {
        micros += i128::from(part.parse::<u32>().ok()?) * i128::from(unit.0);
    }
    (parts.next().is_none() && micros <= Unit::Duration.limit().into())
        .then(|| Duration(sign * micros as i64))
}

/// Appends a time with two decimals, or as many as it needs, and with days only if there are any.
#[inline]
pub(super) fn write_time(out: &mut Vec<u8>, micros: i64) {
    if micros < 0 {
        out.push(b'-');
    }
    let (seconds, fraction) = (micros.unsigned_abs() / 1_000_000, (micros.unsigned_abs() % 1_000_000) as u32);
    if seconds >= 86_400 {
        decimal::write::<0>(out, (seconds / 86_400) as i64);
        out.push(b':');
    }
    let rest = (seconds % 86_400) as u32;
    let mut text = *b"00:00:00.00";
    for (place, pair) in [(0, rest / 3600), (3, rest / 60 % 60), (6, rest % 60), (9, fraction / 10_000)] {
        text[place] += (pair / 10) as u8;
        text[place + 1] += (pair % 10) as u8;
    }
    out.extend_from_slice(&text);
    if fraction % 10_000 > 0 {
        out.extend_from_slice(format!("{:04}", fraction % 10_000).trim_end_matches('0').as_bytes());
    }
}
