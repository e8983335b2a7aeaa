//! What every kind of figure works from: the traces on one timeline, and the options.

use jobtrace_analysis::{TableOptions, main_resource};
use jobtrace_model::{Clock, Error, Notes, Origin, Resource, Result, Span, Table, Time, Trace, job};

use super::{Measure, PlotOptions};
use crate::{Axis, Figure, Panel, Points, Scale};

/// A trace, and what legends call it.
#[derive(Clone, Debug)]
pub struct Named {
    /// Its name, such as that of its file or policy.
    pub name: String,
    /// The trace.
    pub trace: Trace,
}

impl Named {
    /// A schedule under the name of its policy, which is `recorded` for a log as it happened.
    pub fn by_policy(trace: Trace) -> Self {
        let name = match &trace.origin {
            Origin::Recorded => "recorded".to_owned(),
            Origin::Replayed { policy, .. } => policy.clone(),
        };
        Self { name, trace }
    }
}

/// The times that figures of a trace cover: those of its jobs, or with none, of its record of power.
pub(crate) fn span_of(trace: &Trace) -> Option<Span> {
    let times =
        || trace.power.joules.iter().map(|it| it.0).chain(trace.power.census.iter().map(|it| it.time));
    let recorded = || Some(trace.window.or(Span { begin: times().min()?, end: times().max()? }));
    trace.whole_period().map(|period| period.span).or_else(recorded)
}

/// One time axis for several traces. Those of different clocks or times each start at its zero.
pub(crate) struct Timeline {
    pub clock: Clock,
    /// The seconds to take from each trace's times.
    pub shifts: Vec<f64>,
    pub range: [f64; 2],
    pub aligned: bool,
}

impl Timeline {
    pub fn of(traces: &[Named]) -> Self {
        let spans: Vec<Option<Span>> = traces.iter().map(|it| span_of(&it.trace)).collect();
        let known = || traces.iter().zip(&spans).filter_map(|(it, span)| Some((it.trace.clock(), (*span)?)));
        // A schedule read back from a table has lost the date of its zero, but not its times.
        let alike = |one: &Clock, other: &Clock| match one.origin().zip(other.origin()) {
            Some((one, other)) => one == other,
            None => one.is_relative() == other.is_relative(),
        };
        let apart = known().map(|(_, span)| span.begin).max() > known().map(|(_, span)| span.end).min();
        let dated = known().map(|(clock, _)| clock).find(|clock| clock.origin().is_some());
        let clock = dated.cloned().unwrap_or_default();
        let aligned = apart || known().any(|(other, _)| !alike(&clock, other));
        let shift = |span: &Option<Span>| span.filter(|_| aligned).map_or(0.0, |span| span.begin.to_f64());
        let shifts: Vec<f64> = spans.iter().map(shift).collect();
        let ends = spans
            .iter()
            .flatten()
            .map(|span| [span.begin, span.end].map(|it| it.to_f64() - shift(&Some(*span))));
        let [begin, end] =
            ends.reduce(|all, one| [all[0].min(one[0]), all[1].max(one[1])]).unwrap_or_default();
        let range = [begin, if end > begin { end } else { begin + 60.0 }];
        Self { clock: if aligned { Clock::default() } else { clock }, shifts, range, aligned }
    }

    pub fn axis(&self, label: &str) -> Axis {
        let label = if self.aligned { format!("{label} since each trace began") } else { label.to_owned() };
        Axis::new(label, Scale::Time(self.clock.clone())).between(self.range[0], self.range[1])
    }

    /// Where a time of the trace numbered `which` lies.
    #[inline]
    pub fn place(&self, which: usize, time: Time) -> f64 {
        time.to_f64() - self.shifts[which]
    }

    /// A column against the times in another, for the rows where both are known.
    pub fn points(&self, which: usize, table: &Table, [time, value]: [&str; 2]) -> Points {
        let mut points = pairs(table, [time, value]);
        points.iter_mut().for_each(|point| point.0 -= self.shifts[which]);
        points
    }
}

/// Two columns, for the rows where both are known.
pub(crate) fn pairs(table: &Table, [x, y]: [&str; 2]) -> Points {
    let Some((x, y)) = table.column(x).zip(table.column(y)) else { return Vec::new() };
    let mut points = Vec::with_capacity(table.len());
    points.extend((0..table.len()).filter_map(|row| x.to_f64(row).zip(y.to_f64(row))));
    points
}

/// A cell as a number, if the table has it.
pub(crate) fn cell(table: &Table, name: &str, row: usize) -> Option<f64> {
    table.column(name)?.to_f64(row)
}

/// A cell as the name of a group.
pub(crate) fn key(table: &Table, name: &str, row: usize) -> String {
    let known = table.column(name).filter(|column| column.is_known(row));
    known.map_or_else(|| "unknown".to_owned(), |column| column.show(row, &table.clock))
}

/// The options of a table that is grouped by these columns.
pub(crate) fn grouped(by: &[&str]) -> TableOptions {
    TableOptions { by: by.iter().map(|name| (*name).to_owned()).collect(), ..TableOptions::default() }
}

pub(crate) struct Sheet<'a> {
    pub traces: &'a [Named],
    pub options: &'a PlotOptions,
    pub timeline: Timeline,
    /// What is counted where only one thing is.
    pub measure: Measure,
    /// For the terminal.
    pub notes: Notes,
    /// For the reader of the figure.
    pub caption: Notes,
}

impl<'a> Sheet<'a> {
    pub fn new(traces: &'a [Named], options: &'a PlotOptions) -> Self {
        let present =
            |measure: &Measure| traces.iter().all(|it| it.trace.is_empty() || measure.is_in(&it.trace));
        let mainly_gpus = |it: &Named| main_resource(&it.trace) == Resource::Gpus;
        let order = match options.resource.is_none() && traces.iter().any(mainly_gpus) {
            true => [Measure::Gpus, Measure::Cpus, Measure::Jobs],
            false => [Measure::Cpus, Measure::Gpus, Measure::Jobs],
        };
        let usual = match traces.iter().all(|it| it.trace.is_empty()) {
            true => None,
            false => order.into_iter().find(present),
        };
        let measure = options.resource.or(usual).unwrap_or(Measure::Cpus);
        let (notes, caption) = Default::default();
        Self { traces, options, timeline: Timeline::of(traces), measure, notes, caption }
    }

    pub fn each(&self) -> impl Iterator<Item = (usize, &'a Trace)> + use<'a> {
        self.traces.iter().map(|it| &it.trace).enumerate()
    }

    /// The column of `groups` by which one group is larger than another.
    pub fn weight(&self) -> &'static str {
        let timed =
            self.each().any(|(_, trace)| trace.is_empty() || !trace.jobs.values(job::RUNTIME).is_empty());
        if timed { self.measure.weight() } else { "jobs" }
    }

    /// The one of CPUs and GPUs that is not mainly counted, if all traces have it.
    pub fn other_measure(&self) -> Option<Measure> {
        let other = if self.measure == Measure::Gpus { Measure::Cpus } else { Measure::Gpus };
        self.each().all(|(_, trace)| other.is_in(trace)).then_some(other)
    }

    pub fn is_single(&self) -> bool {
        self.traces.len() == 1
    }

    /// The name of a trace, where there is another to tell it from.
    pub fn name(&self, which: usize) -> &'a str {
        if self.is_single() { "" } else { &self.traces[which].name }
    }

    /// `what`, with the name of the trace where there is another to tell it from.
    pub fn about(&self, which: usize, what: &str) -> String {
        match (self.name(which), what) {
            (only, "") | ("", only) => only.to_owned(),
            (name, what) => format!("{name}: {what}"),
        }
    }

    /// A table of each trace.
    pub fn tables(
        &mut self,
        make: impl Fn(&Trace, &TableOptions, &mut Notes) -> Result<Table>,
        options: &TableOptions,
    ) -> Result<Vec<Table>> {
        self.each().map(|(_, trace)| make(trace, options, &mut self.notes)).collect()
    }

    /// Whether some trace has jobs, none of which is known to have started.
    pub fn lacks_starts(&self) -> bool {
        self.each()
            .any(|(_, trace)| !trace.is_empty() && trace.jobs.values(job::START).known().next().is_none())
    }

    /// Whether any job of any trace has a value in this column.
    pub fn knows(&self, name: &str) -> bool {
        let mut columns = self.each().filter_map(|(_, trace)| trace.column(name).ok());
        columns.any(|column| (0..column.len()).any(|row| column.is_known(row)))
    }

    /// The column of `--by`, else the first of `usual` that the traces have.
    pub fn by_or(&self, usual: &[&'a str]) -> Result<&'a str> {
        let known = || usual.iter().copied().find(|name| self.knows(name));
        Ok(self.options.by_one()?.or_else(known).unwrap_or(usual[usual.len() - 1]))
    }

    /// Refuses to draw shares of a capacity that nothing states.
    pub fn need_capacity(&self, measure: Measure) -> Result<()> {
        let Some(resource) = measure.resource() else {
            return Err(
                Error::usage("a machine has no capacity in jobs").hint("pass --resource cpus or gpus")
            );
        };
        let states =
            |trace: &Trace| trace.is_empty() || trace.platform.as_ref().is_some_and(|it| it.states(resource));
        match self.traces.iter().find(|it| !states(&it.trace)) {
            None => Ok(()),
            Some(it) => Err(Error::input(format!("the machine's capacity in {} is unknown", measure.word()))
                .in_file(&it.name)
                .hint("pass --cpus N, --gpus N or --platform FILE")),
        }
    }

    /// A panel over the timeline.
    pub fn over_time(&self, y: Axis) -> Panel {
        Panel::new(self.timeline.axis("Time"), y)
    }

    /// Makes a panel that turns out empty say that the traces lack `what`, if they have jobs.
    pub fn lacking(&self, mut panel: Panel, what: &str) -> Panel {
        if self.each().any(|(_, trace)| !trace.submitted().is_empty()) {
            panel.absent = format!("The trace has no {what}");
        }
        panel
    }

    pub fn figure(&self, title: impl Into<String>, panels: Vec<Panel>) -> Figure {
        Figure { caption: self.caption.iter().map(str::to_owned).collect(), ..Figure::new(title, panels) }
    }
}
