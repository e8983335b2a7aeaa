//! Power over time and energy, as measured or as the platform's watts make it for a schedule.

mod draw;
mod occupancy;
mod states;

use jobtrace_model::{Duration, Error, NodeState, Notes, Result, Span, Steps, Time, Trace};

pub(crate) use states::census;

/// The columns that power is worked out from, besides the jobs' times and sizes.
pub const COLUMNS: &[&str] = &["allocation"];

/// The column in which Batsim gives the joules of each job.
const JOB_ENERGY: &str = "consumed_energy";
pub(crate) const JOULES_PER_KWH: f64 = 3.6e6;

/// Power is held as whole nanowatts, so that sums are exact and a level that returns is the same level.
fn nanowatts(watts: f64) -> i64 {
    (watts * 1e9).round() as i64
}

/// What the machine drew, over time.
#[derive(Clone, Debug, PartialEq)]
pub struct Power {
    /// In nanowatts.
    steps: Steps,
    /// The time that is known: that of the measurements, else from the first submit to the last end.
    pub extent: Span,
}

impl Power {
    /// From the trace's measured energy, else from its platform's watts, else from the energy that its
    /// jobs state. `None` if it has none of these, or no time.
    pub fn of(trace: &Trace, notes: &mut Notes) -> Result<Option<Self>> {
        if let [(begin, _), .., (end, _)] = trace.power.joules[..] {
            let watts = |pair: &[(Time, f64)]| (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0).to_f64();
            let spans = trace
                .power
                .joules
                .windows(2)
                .map(|it| (Span { begin: it[0].0, end: it[1].0 }, nanowatts(watts(it))));
            return Ok(Some(Self { steps: Steps::from_spans(spans), extent: Span { begin, end } }));
        }
        let platform = trace.platform.as_ref().filter(|platform| platform.states_power());
        let measured = trace.jobs.column(JOB_ENERGY);
        let known = (platform.is_some() || measured.is_some()) && trace.runs().any(|run| run.start.is_some());
        let Some(extent) = known.then(|| trace.span()).flatten() else { return Ok(None) };
        let steps = match (platform, measured) {
            (Some(platform), _) => draw::modeled(trace, platform, notes)?,
            (None, joules) => {
                notes.add("the energy is that which the jobs state, and leaves out idle nodes");
                let joules = [joules, trace.runs.rows.column(JOB_ENERGY)];
                Steps::from_spans(trace.runs().filter_map(|run| {
                    let own = run.part.zip(joules[1]).map(|(part, joules)| joules.to_f64(part as usize));
                    let joules = own.unwrap_or_else(|| joules[0]?.to_f64(run.job.row()))?;
                    Some((run.span()?, nanowatts(joules / run.length.to_f64())))
                }))
            }
        };
        Ok(Some(Self { steps, extent }))
    }

    /// As [`Power::of`], but it is an error if the power cannot be known.
    pub fn required(trace: &Trace, notes: &mut Notes) -> Result<Self> {
        Self::of(trace, notes)?.ok_or_else(|| match trace.platform.as_ref().is_some_and(|it| it.states_power()) {
            true => Error::input("no job has a start, so there is no power over time").hint("replay the trace first, with `jobtrace simulate`"),
            false => Error::input("what the machine draws is not known")
                .hint("pass --node-watts IDLE,BUSY, --cpu-watts, --gpu-watts, a --platform that states watts, or Batsim's energy file"),
        })
    }

    /// The part of its extent that lies in the window of `trace`.
    pub fn span_in(&self, trace: &Trace) -> Span {
        let span = trace.window.or(self.extent).within(self.extent);
        Span { end: span.end.max(span.begin), ..span }
    }

    /// The watts at `time`.
    pub fn watts(&self, time: Time) -> f64 {
        self.steps.at(time) as f64 / 1e9
    }

    /// The joules used in `span`.
    pub fn joules(&self, span: Span) -> f64 {
        joules(self.steps.area(span))
    }

    /// The stretches of `span` in which power is constant, each with the joules used before it and its watts.
    pub fn pieces(&self, span: Span) -> impl Iterator<Item = (Span, f64, f64)> {
        self.steps.pieces(span).scan(0, |area, (piece, level)| {
            let before = *area;
            *area += i128::from(level) * i128::from(piece.length().0);
            Some((piece, joules(before), level as f64 / 1e9))
        })
    }
}

/// From nanowatts times microseconds, to the microjoule.
fn joules(area: i128) -> f64 {
    (area + 500_000_000).div_euclid(1_000_000_000) as f64 / 1e6
}

/// The energy of a schedule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Energy {
    /// The time that it is counted over.
    pub span: Span,
    /// All that the machine used.
    pub joules: f64,
    /// The most that it drew.
    pub peak_watts: f64,
}

impl Energy {
    /// The energy within the trace's window, if it can be known.
    pub fn of(trace: &Trace, notes: &mut Notes) -> Result<Option<Self>> {
        Ok(Power::of(trace, notes)?.map(|power| {
            let span = power.span_in(trace);
            let peak_watts = power.pieces(span).map(|(_, _, watts)| watts).fold(0.0, f64::max);
            Self { span, joules: power.joules(span), peak_watts }
        }))
    }

    /// In kilowatt-hours.
    pub fn kwh(&self) -> f64 {
        self.joules / JOULES_PER_KWH
    }

    /// The mean power.
    pub fn mean_watts(&self) -> Option<f64> {
        Some(self.joules / self.span.length().to_f64()).filter(|watts| watts.is_finite())
    }

    /// The energy-delay product: joules times the seconds that they took.
    pub fn delay_product(&self) -> f64 {
        self.joules * self.span.length().to_f64()
    }
}

/// How much nodes slept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sleep {
    /// How many were asleep, on average.
    pub mean_nodes: f64,
    /// How often a node woke.
    pub wake_ups: u64,
    /// The kilowatt-hours that they would have used had they idled instead, less what they did use; if
    /// their watts are known.
    pub saved_kwh: Option<f64>,
    /// For a replay: its mean wait, less that with every node awake.
    pub added_wait: Option<Duration>,
}

impl Sleep {
    /// The sleep within the trace's window, if any is known.
    pub fn of(trace: &Trace) -> Option<Self> {
        let asleep = || trace.power.spans.iter().filter(|it| it.state == NodeState::Asleep);
        let known = !trace.power.spans.is_empty() || trace.power.added_wait.is_some();
        let extent = known.then(|| trace.span())??;
        let span = trace.window.or(extent).within(extent);
        let seconds =
            asleep().map(|it| it.nodes.count() as f64 * it.span.within(span).length().to_f64()).sum::<f64>();
        let woken = asleep().filter(|it| (span.begin..span.end).contains(&it.span.end));
        let platform = trace.platform.as_ref().filter(|platform| platform.states_power());
        let saved = |platform| {
            -joules(Steps::from_spans(draw::sleep(trace, &occupancy::Nodes::of(platform))).area(span))
        };
        Some(Self {
            mean_nodes: seconds / span.length().to_f64().max(1e-6),
            wake_ups: woken.map(|it| it.nodes.count()).sum(),
            added_wait: trace.power.added_wait,
            saved_kwh: platform.map(|platform| saved(platform) / JOULES_PER_KWH),
        })
    }
}
