//! The keys of our platform file for speed, power and the network.

use jobtrace_model::{
    Error, Milli, NodeGroup, Result,
    power::{Hardware, Link, Processor, Watts, Zone},
};
use serde::Deserialize;
use toml::Value;

/// The most processors of one kind in a node.
const MOST_PROCESSORS: u32 = 4096;

/// The watts of a node, a CPU or a GPU.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, expecting = "watts such as { idle = 200, busy = 650, asleep = 15 }")]
pub(super) struct StatedWatts {
    idle: f64,
    busy: f64,
    #[serde(default, alias = "sleep")]
    asleep: f64,
}

/// So many like processors.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Processors {
    count: Option<u32>,
    cores: u32,
    gflops: f64,
    bandwidth: Option<f64>,
    watts: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StatedZone {
    name: String,
    bandwidth: Option<String>,
    latency: Option<String>,
    uplink_bandwidth: Option<String>,
    uplink_latency: Option<String>,
}

/// Those keys of one `[[nodes]]`.
pub(super) struct Keys<'a> {
    pub speed: Option<f64>,
    pub gflops: Option<f64>,
    pub processors: &'a [Processors],
    pub watts: Option<StatedWatts>,
    pub gpu_watts: Option<StatedWatts>,
    pub zone: Option<&'a StatedZone>,
}

fn within(key: &str, value: f64, least: f64, most: f64) -> Result<f64> {
    let wrong =
        || Error::input(format!("`{key}` is {value}")).hint(format!("write a number from {least} to {most}"));
    (least..=most).contains(&value).then_some(value).ok_or_else(wrong)
}

impl StatedWatts {
    fn checked(self) -> Result<Watts> {
        let idle = within("idle", self.idle, 0.0, Watts::MOST)?;
        Ok(Watts {
            idle,
            busy: within("busy", self.busy, idle, Watts::MOST)?,
            asleep: within("asleep", self.asleep, 0.0, Watts::MOST)?,
        })
    }
}

impl Keys<'_> {
    /// Gives `group` its hardware, and its CPUs where only its processors state them.
    pub fn apply(&self, group: &mut NodeGroup) -> Result<()> {
        let mut processors = Vec::new();
        for kind in self.processors {
            let processor = Processor {
                cores: within("cores", kind.cores.into(), 1.0, 1e6)? as u32,
                gflops: within("gflops", kind.gflops, 1e-9, 1e18)?,
                bandwidth: kind.bandwidth.map(|it| within("bandwidth", it, 0.0, 1e9)).transpose()?,
                watts: kind.watts.map(|it| within("watts", it, 0.0, Watts::MOST)).transpose()?,
            };
            let count = within("count", kind.count.unwrap_or(1).into(), 1.0, MOST_PROCESSORS.into())?;
            processors.extend(std::iter::repeat_n(processor, count as usize));
        }
        if let Some(gflops) = self.gflops {
            let cores =
                group.cpus.filter(|cpus| processors.is_empty() && cpus.0 > 0 && cpus.0 % Milli::ONE.0 == 0);
            let cores = cores.ok_or_else(|| {
                Error::input("`gflops` is the speed of each of a whole number of `cpus`")
                    .hint("state `cpus`, and no `processors`")
            })?;
            let gflops = within("gflops", gflops, 1e-9, 1e18)?;
            processors.push(Processor {
                cores: (cores.0 / Milli::ONE.0) as u32,
                gflops,
                bandwidth: None,
                watts: None,
            });
        }
        let cores =
            Milli::whole(
                within("cores", processors.iter().map(|it| f64::from(it.cores)).sum(), 0.0, 1e8)? as i64
            );
        if !processors.is_empty() && *group.cpus.get_or_insert(cores) != cores {
            return Err(Error::input(format!(
                "the processors have {cores} cores, and `cpus` says otherwise"
            ))
            .hint("leave out `cpus`"));
        }
        let link = |bandwidth: &Option<String>, latency: &Option<String>, otherwise: Link| Link {
            bandwidth: bandwidth.clone().unwrap_or(otherwise.bandwidth),
            latency: latency.clone().unwrap_or(otherwise.latency),
        };
        group.hardware = Hardware {
            speed: self.speed.map(|speed| within("speed", speed, 1e-6, 1e6)).transpose()?,
            processors,
            watts: self.watts.map(StatedWatts::checked).transpose()?,
            gpu_watts: self.gpu_watts.map(StatedWatts::checked).transpose()?,
            zone: self.zone.map(|zone| {
                let local = link(&zone.bandwidth, &zone.latency, Link::default());
                Zone {
                    name: zone.name.clone(),
                    global: link(&zone.uplink_bandwidth, &zone.uplink_latency, local.clone()),
                    local,
                }
            }),
        };
        Ok(())
    }
}

/// Each key with its value, if it has one.
pub(super) fn entries(hardware: &Hardware) -> [(&'static str, Option<String>); 6] {
    let number = |number: f64| {
        if number.fract() == 0.0 && number < 1e15 {
            number.to_string()
        } else {
            Value::from(number).to_string()
        }
    };
    let watts = |it: Watts| {
        format!(
            "{{ idle = {}, busy = {}, asleep = {} }}",
            number(it.idle),
            number(it.busy),
            number(it.asleep)
        )
    };
    let processors = |alike: &[Processor]| {
        let more = [("bandwidth", alike[0].bandwidth), ("watts", alike[0].watts)];
        let more: String =
            more.iter().filter_map(|(key, value)| Some(format!(", {key} = {}", number((*value)?)))).collect();
        format!(
            "{{ count = {}, cores = {}, gflops = {}{more} }}",
            alike.len(),
            alike[0].cores,
            number(alike[0].gflops)
        )
    };
    let (gflops, list) = match hardware.processors[..] {
        [] => (None, None),
        [Processor { gflops, bandwidth: None, watts: None, .. }] => (Some(number(gflops)), None),
        _ => {
            let kinds: Vec<_> =
                hardware.processors.chunk_by(|left, right| left == right).map(processors).collect();
            (None, Some(format!("[{}]", kinds.join(", "))))
        }
    };
    let zone = |Zone { name, local, global }: &Zone| {
        let [name, a, b, c, d] = [name, &local.bandwidth, &local.latency, &global.bandwidth, &global.latency]
            .map(|it| Value::from(&**it));
        format!(
            "{{ name = {name}, bandwidth = {a}, latency = {b}, uplink_bandwidth = {c}, uplink_latency = {d} }}"
        )
    };
    [
        ("speed", hardware.speed.map(number)),
        ("gflops", gflops),
        ("processors", list),
        ("watts", hardware.watts.map(watts)),
        ("gpu_watts", hardware.gpu_watts.map(watts)),
        ("zone", hardware.zone.as_ref().map(zone)),
    ]
}

#[cfg(test)]
mod tests {
    use crate::platform::{from_toml, to_toml};

    const FILE: &str = r#"version = 1

[[nodes]]
name = "n[1-2]"
cpus = 10
speed = 1.5
processors = [{ count = 2, cores = 4, gflops = 11.72, bandwidth = 32, watts = 71.25 }, { count = 1, cores = 2, gflops = 4 }]
zone = { name = "a", bandwidth = "1Gbps", latency = "5us", uplink_bandwidth = "9Gbps", uplink_latency = "1us" }
maintenance = [{ start = 100, end = 200 }, { start = 3600, end = 7200 }]

[[nodes]]
count = 3
cpus = 8
gpus = 2
gflops = 17.6
watts = { idle = 200, busy = 650.5, asleep = 15 }
gpu_watts = { idle = 50, busy = 300, asleep = 0 }
"#;

    #[test]
    fn hardware_and_maintenance_are_written_as_they_were_read() {
        let machine = from_toml(FILE).unwrap();
        assert_eq!(to_toml(&machine.platform, &machine.clock.unwrap()), FILE);
    }

    #[test]
    fn a_window_for_some_nodes_splits_their_group() {
        let window = "\n[[maintenance]]\nstart = \"150s\"\nduration = \"1m\"\nnodes = \"n2\"\n";
        let groups = from_toml(&format!("{FILE}{window}")).unwrap().platform.groups;
        let ends =
            |at: usize| groups[at].maintenance.iter().map(|span| span.end.to_f64()).collect::<Vec<_>>();
        assert_eq!([0, 1, 2].map(ends), [vec![200.0, 7200.0], vec![210.0, 7200.0], vec![]]);
        assert_eq!((groups[1].count, &groups[1].names[0][..]), (1, "n2"));
    }

    #[test]
    fn a_mistake_is_named() {
        for (right, wrong, problem) in [
            ("cpus = 10", "cpus = 9", "the processors have 10 cores"),
            ("speed = 1.5", "speed = 0", "`speed` is 0"),
            ("busy = 300", "busy = 30", "`busy` is 30"),
            ("end = 200", "end = 50", "does not end after it starts"),
        ] {
            let error = from_toml(&FILE.replace(right, wrong)).unwrap_err();
            assert!(error.problem().contains(problem) && error.line().is_some(), "{error}");
        }
    }
}
