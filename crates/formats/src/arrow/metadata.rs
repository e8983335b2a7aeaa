//! What a table or a trace holds besides its columns, as it is kept in a schema's metadata.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use arrow_schema::Schema;
use jobtrace_model::{
    Census, Clock, Duration, Error, Intervals, Kind, NodeState, Origin, PowerLog, Result, Span, StateSpan,
    Table, Time, Trace, Unit, job,
};
use serde::{Deserialize, Serialize};

use crate::platform::{from_toml, to_toml};

/// The version of the job table, which is under the key `jobtrace.version`.
pub const VERSION: u32 = 1;
const VERSION_KEY: &str = "jobtrace.version";
const ABOUT_KEY: &str = "jobtrace";

/// The units that are written as floats.
const UNITS: [(Unit, &str); 4] =
    [(Unit::Time, "time"), (Unit::Duration, "seconds"), (Unit::Milli, "count"), (Unit::Bytes, "mib")];

/// Times are in microseconds.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct About {
    /// `relative`, `utc` or `local`.
    clock: String,
    origin: Option<i64>,
    zone: Option<String>,
    /// The units of the columns that the job table has no name for.
    units: BTreeMap<String, String>,
    header: Vec<String>,
    /// As in a platform file.
    platform: Option<String>,
    /// The policy, the estimate and the estimate's error.
    replay: Option<(String, String, Option<i64>)>,
    /// Nodes, their state, and its begin and end.
    node_states: Vec<(String, String, i64, i64)>,
    /// From a time on, the nodes that are unavailable in each way, idle and computing.
    node_counts: Vec<(i64, [u32; 3], u32, u32)>,
    joules: Vec<(i64, f64)>,
    added_wait: Option<i64>,
}

impl About {
    pub fn of(table: &Table, trace: Option<&Trace>) -> Self {
        let clock = &table.clock;
        let unit = |(name, column): (&str, &jobtrace_model::Column)| {
            let (_, unit) = UNITS.iter().find(|(unit, _)| column.kind() == Kind::Numbers(*unit))?;
            job::field(name).is_none().then(|| (name.to_owned(), (*unit).to_owned()))
        };
        let about = Self {
            clock: match clock {
                Clock::Relative { .. } => "relative",
                Clock::Utc { .. } => "utc",
                Clock::Local => "local",
            }
            .to_owned(),
            origin: clock.origin().filter(|_| clock.is_relative()).map(|origin| origin.0),
            zone: clock.zone().and_then(|zone| zone.iana_name()).map(str::to_owned),
            units: table.columns().filter_map(unit).collect(),
            ..Self::default()
        };
        let Some(trace) = trace else { return about };
        let state = |it: &StateSpan| {
            (it.nodes.to_string(), it.state.name().to_owned(), it.span.begin.0, it.span.end.0)
        };
        Self {
            header: trace.header.clone(),
            platform: trace.platform.as_ref().map(|platform| to_toml(platform, clock)),
            replay: match &trace.origin {
                Origin::Recorded => None,
                Origin::Replayed { policy, estimate, estimate_error } => {
                    Some((policy.clone(), estimate.clone(), estimate_error.map(|error| error.0)))
                }
            },
            node_states: trace.power.spans.iter().map(state).collect(),
            node_counts: trace
                .power
                .census
                .iter()
                .map(|it| (it.time.0, it.unavailable, it.idle, it.computing))
                .collect(),
            joules: trace.power.joules.iter().map(|(time, joules)| (time.0, *joules)).collect(),
            added_wait: trace.power.added_wait.map(|wait| wait.0),
            ..about
        }
    }

    pub fn to_metadata(&self) -> HashMap<String, String> {
        let about = serde_json::to_string(self).expect("these are plain values");
        HashMap::from([(VERSION_KEY.to_owned(), VERSION.to_string()), (ABOUT_KEY.to_owned(), about)])
    }

    pub fn from_metadata(schema: &Schema) -> Result<Self> {
        let metadata = schema.metadata();
        if let Some(version) =
            metadata.get(VERSION_KEY).filter(|it| !it.parse().is_ok_and(|it: u32| it <= VERSION))
        {
            let problem = format!(
                "this job table has version {}, and jobtrace knows up to {VERSION}",
                version.escape_debug()
            );
            return Err(Error::input(problem).hint("upgrade jobtrace"));
        }
        let about = metadata.get(ABOUT_KEY).map_or(Ok(Self::default()), |text| serde_json::from_str(text));
        about.map_err(|cause| {
            Error::input(format!("jobtrace's metadata is damaged ({cause})")).hint("write the file again")
        })
    }

    pub fn clock(&self) -> Result<Clock> {
        let zone = self.zone.as_deref().map(Clock::zone_named).transpose()?;
        Ok(match self.clock.as_str() {
            "utc" => Clock::Utc { zone },
            "local" => Clock::Local,
            _ => Clock::Relative { origin: self.origin.map(Time), zone },
        })
    }

    pub fn unit_of(&self, column: &str) -> Option<Unit> {
        let name = self.units.get(column)?;
        UNITS.iter().find(|(_, known)| known == name).map(|(unit, _)| *unit)
    }

    pub fn restore(self, trace: &mut Trace) -> Result<()> {
        trace.header = self.header;
        trace.platform = self.platform.as_deref().map(from_toml).transpose()?.map(|machine| machine.platform);
        if let Some((policy, estimate, error)) = self.replay {
            trace.origin = Origin::Replayed { policy, estimate, estimate_error: error.map(Duration) };
        }
        let span = |(nodes, state, begin, end): (String, String, i64, i64)| {
            let state = NodeState::ALL.into_iter().find(|known| known.name() == state)?;
            Some(StateSpan {
                nodes: Intervals::parse(&nodes)?,
                state,
                span: Span { begin: Time(begin), end: Time(end) },
            })
        };
        let census =
            |(time, unavailable, idle, computing)| Census { time: Time(time), unavailable, idle, computing };
        trace.power = Arc::new(PowerLog {
            spans: self.node_states.into_iter().filter_map(span).collect(),
            census: self.node_counts.into_iter().map(census).collect(),
            joules: self.joules.into_iter().map(|(time, joules)| (Time(time), joules)).collect(),
            added_wait: self.added_wait.map(Duration),
        });
        Ok(())
    }
}
