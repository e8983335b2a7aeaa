//! Our own platform file.

use std::fmt::Write;

use jobtrace_model::{
    Bytes, Clock, Duration, Error, Milli, NodeGroup, Pattern, Platform, Result, Span, Time, hostlist,
};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{
    Machine,
    toml_hardware::{self, Keys, Processors, StatedWatts, StatedZone},
};
use crate::parse_time;

const VERSION: i64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[allow(dead_code, reason = "it is checked first, so that a newer file is refused as such")]
    version: Option<i64>,
    tariff: Option<f64>,
    #[serde(default)]
    nodes: Vec<Spanned<Nodes>>,
    #[serde(default)]
    maintenance: Vec<Window>,
    slurm: Option<Spanned<toml::Table>>,
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nodes {
    name: Option<Spanned<String>>,
    count: Option<u32>,
    cpus: Option<Spanned<Value>>,
    gpus: Option<Spanned<Value>>,
    memory: Option<Spanned<Value>>,
    gpu_type: Option<String>,
    queues: Option<Spanned<Value>>,
    cluster: Option<String>,
    features: Option<Spanned<Value>>,
    weight: Option<u32>,
    price: Option<f64>,
    #[serde(default)]
    in_service: Vec<Step>,
    pattern: Option<Spanned<Value>>,
    speed: Option<f64>,
    gflops: Option<f64>,
    #[serde(default)]
    processors: Vec<Processors>,
    watts: Option<StatedWatts>,
    gpu_watts: Option<StatedWatts>,
    zone: Option<StatedZone>,
    #[serde(default)]
    maintenance: Vec<Window>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    from: Option<Spanned<Value>>,
    nodes: Spanned<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Window {
    start: Spanned<Value>,
    end: Option<Spanned<Value>>,
    duration: Option<Spanned<Value>>,
    nodes: Option<Spanned<String>>,
}

/// Whether a file that begins with `head` is one of ours.
pub(super) fn recognizes(head: &[u8]) -> bool {
    let lines = head.split(|byte| *byte == b'\n');
    lines.map(|line| line.iter().filter(|it| !it.is_ascii_whitespace()).copied().collect::<Vec<u8>>()).any(
        |line| {
            [&b"[[nodes]]"[..], b"[nodes]", b"nodes=[", b"version="]
                .iter()
                .any(|start| line.starts_with(start))
        },
    )
}

/// The text of a file, and the clock of the times read from it so far.
struct Reading<'a> {
    text: &'a str,
    clock: Option<Clock>,
}

/// A value as the user would type it on the command line.
fn word(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Reading<'_> {
    fn blame(&self, offset: usize, error: &Error) -> Error {
        let line = self.text.as_bytes()[..offset].iter().filter(|byte| **byte == b'\n').count();
        let placed = Error::input(error.problem()).at_line(line as u64 + 1);
        placed.hint(error.remedy().unwrap_or("docs/platforms.md shows every key"))
    }

    fn read<V, T>(&self, value: &Option<Spanned<V>>, read: impl Fn(&V) -> Result<T>) -> Result<Option<T>> {
        let read = |it: &Spanned<V>| read(it.get_ref()).map_err(|error| self.blame(it.span().start, &error));
        value.as_ref().map(read).transpose()
    }

    fn document<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text).map_err(|error| {
            self.blame(error.span().map_or(0, |span| span.start), &Error::input(error.message().trim()))
        })
    }

    /// Seconds on a relative clock, or a date with or without a zone. One file has one kind.
    fn time(&mut self, value: &Spanned<Value>) -> Result<Time> {
        let text = word(value.get_ref());
        let (negative, length) = text.strip_prefix('-').map_or((false, &*text), |length| (true, length));
        let read = match (length.parse::<Duration>(), text.parse::<jiff::Timestamp>()) {
            (Ok(length), _) => Ok((Time(if negative { -length.0 } else { length.0 }), Clock::default())),
            (_, Ok(stamp)) => Ok((Time(stamp.as_microsecond()), Clock::Utc { zone: None })),
            _ => parse_time(&text, &Clock::Local).map(|time| (time, Clock::Local)),
        };
        let checked = read.and_then(|(time, clock)| {
            if *self.clock.get_or_insert(clock.clone()) == clock {
                return Ok(time);
            }
            Err(Error::input(format!("{text} is another kind of time than those before it"))
                .hint("write all as seconds, all as dates with a zone, or all as dates without one"))
        });
        checked.map_err(|error| self.blame(value.span().start, &error))
    }

    fn add_maintenance(&mut self, window: &Window, platform: &mut Platform) -> Result<()> {
        let (begin, length) =
            (self.time(&window.start)?, self.read(&window.duration, |it| word(it).parse::<Duration>())?);
        let end = window.end.as_ref().map(|end| self.time(end)).transpose()?;
        let nodes = self.read(&window.nodes, |list| hostlist::expand(list))?;
        let added = match end.xor(length.map(|length| begin + length)) {
            Some(end) if end > begin => platform.add_maintenance(Span { begin, end }, nodes.as_deref()),
            _ => Err(Error::input("this window does not end after it starts")
                .hint("give it either an `end` or a `duration`")),
        };
        added.map_err(|error| self.blame(window.start.span().start, &error))
    }

    /// The nodes of `group`, with the hardware and windows that they state.
    fn equipped(&mut self, mut group: NodeGroup, nodes: &Spanned<Nodes>) -> Result<Vec<NodeGroup>> {
        let Nodes { speed, gflops, ref processors, watts, gpu_watts, ref zone, ref maintenance, .. } =
            *nodes.get_ref();
        let keys = Keys { speed, gflops, processors, watts, gpu_watts, zone: zone.as_ref() };
        keys.apply(&mut group).map_err(|error| self.blame(nodes.span().start, &error))?;
        let mut alone = Platform { groups: vec![group], ..Platform::default() };
        maintenance.iter().try_for_each(|window| self.add_maintenance(window, &mut alone))?;
        Ok(alone.groups)
    }

    fn group(&mut self, nodes: &Spanned<Nodes>) -> Result<NodeGroup> {
        let (start, nodes) = (nodes.span().start, nodes.get_ref());
        let mut names = self.read(&nodes.name, |list| hostlist::expand(list))?.unwrap_or_default();
        let count = match (nodes.count, names.len() as u32) {
            (Some(count), _) if u64::from(count) > Platform::MOST_NODES => Err(super::too_many_nodes()),
            (None, 0) => Err(Error::input("these nodes have neither a name nor a count")
                .hint("add `count = 16`, or `name = \"gpu[01-16]\"`")),
            (Some(count @ 2..), 1) => {
                names = (1..=count).map(|number| format!("{}{number}", names[0])).collect();
                Ok(count)
            }
            (Some(count), named) if named > 0 && named != count => {
                Err(Error::input(format!("the count is {count}, and {named} are named"))
                    .hint("leave out one"))
            }
            (count, named) => Ok(count.unwrap_or(named)),
        };
        let count = count.map_err(|error| self.blame(start, &error))?;
        let (mut in_service, mut at_first) = (Vec::new(), count);
        for step in &nodes.in_service {
            if *step.nodes.get_ref() > count {
                let error =
                    Error::input(format!("more nodes are in service than the {count} that there are"));
                return Err(self.blame(step.nodes.span().start, &error.hint("raise `count`")));
            }
            match &step.from {
                Some(from) => in_service.push((self.time(from)?, *step.nodes.get_ref())),
                None => at_first = *step.nodes.get_ref(),
            }
        }
        in_service.sort_by_key(|(from, _)| *from);
        // In the model, the first step's count holds before it too.
        let (first, then) = in_service.first().copied().unwrap_or((Time::ZERO, count));
        if then != at_first {
            in_service.insert(0, (first - Duration::SECOND, at_first));
        }
        let list = |value: &Value| match value {
            Value::Array(items) => Ok(items.iter().map(word).collect()),
            one => Ok(word(one).split(',').map(|name| name.trim().to_owned()).collect()),
        };
        Ok(NodeGroup {
            names,
            count,
            cpus: self.read(&nodes.cpus, |it| word(it).parse::<Milli>())?,
            gpus: self.read(&nodes.gpus, |it| word(it).parse::<Milli>())?,
            memory: self.read(&nodes.memory, |it| word(it).parse::<Bytes>())?,
            gpu_type: nodes.gpu_type.clone(),
            queues: self.read(&nodes.queues, list)?.unwrap_or_default(),
            cluster: nodes.cluster.clone(),
            features: self.read(&nodes.features, list)?.unwrap_or_default(),
            weight: nodes.weight,
            price: nodes.price,
            in_service,
            pattern: self.read(&nodes.pattern, pattern)?.flatten(),
            ..NodeGroup::default()
        })
    }
}

fn pattern(value: &Value) -> Result<Option<Pattern>> {
    if let Some(number) = value.as_integer() {
        return Pattern::of_pai(number);
    }
    let step = |step: &Value| match &step.as_array()?[..] {
        [from, percent] => {
            let percent = percent.as_integer().filter(|percent| (0..=100).contains(percent))?;
            Some((word(from).parse::<Duration>().ok()?, percent as u8))
        }
        _ => None,
    };
    let read = || {
        let period: Duration = word(value.get("period")?).parse().ok()?;
        let percents: Vec<_> = value.get("percent")?.as_array()?.iter().map(step).collect::<Option<_>>()?;
        let ascends = percents.is_sorted_by(|left, right| left.0 < right.0);
        let fits = percents.first()?.0 == Duration::ZERO && percents.last()?.0 < period;
        (ascends && fits && value.as_table()?.len() == 2).then_some(Pattern { period, percents })
    };
    read().map(Some).ok_or_else(|| {
        Error::input("this is not a pattern").hint(
            "give one of PAI's, from 0 to 7, or `{ period = \"24h\", percent = [[0, 100], [\"8h\", 60]] }`",
        )
    })
}

/// Reads the text of a platform file.
pub fn from_toml(text: &str) -> Result<Machine> {
    let mut reading = Reading { text, clock: None };
    if let Some(version) = reading.document::<Versioned>()?.version.filter(|version| *version != VERSION) {
        return Err(Error::input(format!(
            "this platform file has version {version}, and jobtrace knows {VERSION}"
        ))
        .hint("upgrade jobtrace"));
    }
    let file: File = reading.document()?;
    let mut platform = Platform { tariff: file.tariff, ..Platform::default() };
    let mut total = 0;
    for nodes in &file.nodes {
        let group = reading.group(nodes)?;
        total += u64::from(group.count);
        if total > Platform::MOST_NODES {
            return Err(reading.blame(nodes.span().start, &super::too_many_nodes()));
        }
        platform.groups.extend(reading.equipped(group, nodes)?);
    }
    file.maintenance.iter().try_for_each(|window| reading.add_maintenance(window, &mut platform))?;
    platform.slurm = reading.read(&file.slurm, super::slurm::stored::read)?.map(Into::into);
    platform.settle_memory();
    Ok(Machine { platform, clock: reading.clock, ..Machine::default() })
}

/// The text of a platform file, whose times are on `clock`.
pub fn to_toml(platform: &Platform, clock: &Clock) -> String {
    let mut out = format!("version = {VERSION}\n");
    platform.tariff.iter().for_each(|tariff| _ = writeln!(out, "tariff = {}", Value::from(*tariff)));
    for group in &platform.groups {
        out.push_str("\n[[nodes]]\n");
        let mut line =
            |key: &str, value: Option<String>| value.iter().for_each(|it| _ = writeln!(out, "{key} = {it}"));
        let text = |text: &str| Value::from(text).to_string();
        let list = |names: &[String]| (!names.is_empty()).then(|| Value::from(names.to_vec()).to_string());
        line("name", (!group.names.is_empty()).then(|| text(&hostlist::compress(&group.names))));
        line("count", group.names.is_empty().then(|| group.count.to_string()));
        line("cpus", group.cpus.map(|cpus| cpus.to_string()));
        line("memory", group.memory.or(group.untracked_memory).map(|memory| text(&memory.to_string())));
        line("gpus", group.gpus.map(|gpus| gpus.to_string()));
        line("gpu_type", group.gpu_type.as_deref().map(text));
        line("queues", list(&group.queues));
        line("cluster", group.cluster.as_deref().map(text));
        line("features", list(&group.features));
        line("weight", group.weight.map(|weight| weight.to_string()));
        line("price", group.price.map(|price| Value::from(price).to_string()));
        toml_hardware::entries(&group.hardware).into_iter().for_each(|(key, value)| line(key, value));
        let window =
            |it: &Span| format!("{{ start = {}, end = {} }}", clock.show(it.begin), clock.show(it.end));
        let windows: Vec<_> = group.maintenance.iter().map(window).collect();
        line("maintenance", (!windows.is_empty()).then(|| format!("[{}]", windows.join(", "))));
        line(
            "pattern",
            group.pattern.as_ref().map(|Pattern { period, percents }| {
                let steps: Vec<_> =
                    percents.iter().map(|(from, it)| format!("[{}, {it}]", from.to_f64())).collect();
                format!("{{ period = {}, percent = [{}] }}", period.to_f64(), steps.join(", "))
            }),
        );
        line(
            "in_service",
            group.in_service.first().map(|(_, nodes)| {
                let at_first =
                    if *nodes == group.count { String::new() } else { format!("  {{ nodes = {nodes} }},\n") };
                let step = |(from, nodes): &(Time, u32)| {
                    format!("  {{ from = {}, nodes = {nodes} }},\n", clock.show(*from))
                };
                format!("[\n{at_first}{}]", group.in_service.iter().map(step).collect::<String>())
            }),
        );
    }
    out.extend(platform.slurm.as_deref().map(super::slurm::stored::write));
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = r#"version = 1

[[nodes]]
name = "gpu[01-04]"
cpus = 96
memory = "512GiB"
gpus = 8
gpu_type = "V100"
queues = ["vision"]
pattern = { period = 124, percent = [[0, 100], [62, 60]] }
in_service = [
  { nodes = 2 },
  { from = 2024-03-01T00:00:00, nodes = 2 },
  { from = 2024-04-01T00:00:00, nodes = 4 },
]

[[nodes]]
count = 3
cpus = 0.5
"#;

    #[test]
    fn a_file_is_written_as_it_was_read() {
        let machine = from_toml(FILE).unwrap();
        assert_eq!(machine.platform.groups[0].pattern, Pattern::of_pai(1).unwrap());
        assert_eq!(to_toml(&machine.platform, &machine.clock.unwrap()), FILE);
    }

    #[test]
    fn a_mistake_has_its_line() {
        for (right, wrong, line, problem) in [
            ("gpus = 8", "gpu = 8", 7, "unknown field `gpu`"),
            ("512GiB", "lots", 6, "not an amount of memory"),
            ("count = 3\n", "", 17, "neither a name nor a count"),
            ("nodes = 4", "nodes = 5", 14, "more nodes are in service"),
            ("2024-04-01T00:00:00", "90", 14, "another kind of time"),
            ("[62, 60]", "[200, 60]", 10, "not a pattern"),
        ] {
            let error = from_toml(&FILE.replace(right, wrong)).unwrap_err();
            assert!(error.problem().contains(problem), "{error}");
            assert_eq!(error.line(), Some(line), "{error}");
        }
        assert!(from_toml("version = 2\nracks = 1").unwrap_err().problem().contains("version 2"));
    }
}
