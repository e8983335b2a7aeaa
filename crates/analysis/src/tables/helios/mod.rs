//! The tables of Hu et al., "Characterization and Prediction of Deep Learning Workloads in Large-Scale
//! GPU Datacenters" (SC '21), by that paper's method and with its column names.

pub(super) mod monthly;
pub(super) mod sequence;
pub(super) mod throughput;
pub(super) mod users;

use jobtrace_model::{Clock, Column, Duration, Error, Notes, Result, Span, Table, Text, Time, Trace, job};

use crate::{Every, Grid, Grouping, stays::Stays};

/// The kinds that look at no CPUs, so that a long log can give that column's memory to them.
pub(super) const GPUS_ALONE: [&str; 4] =
    [sequence::KIND.name, throughput::KIND.name, monthly::JOBS.name, monthly::UTILIZATION.name];

/// The clusters of a trace, and the days that the tables cover.
struct Scope<'a> {
    trace: &'a Trace,
    clusters: Grouping,
    names: Vec<String>,
    span: Span,
}

impl<'a> Scope<'a> {
    fn of(trace: &'a Trace, notes: &mut Notes) -> Result<Self> {
        let groups = || trace.platform.iter().flat_map(|platform| &platform.groups);
        let by: &[&str] =
            if trace.jobs.column(job::CLUSTER.name).is_some() { &[job::CLUSTER.name] } else { &[] };
        let clusters = Grouping::by(trace, by)?;
        let (named, only) = (clusters.keys.text(job::CLUSTER), groups().find_map(|it| it.cluster.as_deref()));
        let name =
            |at| named.get(at).or(only.filter(|_| clusters.len() == 1)).unwrap_or("cluster").to_owned();
        if trace.jobs.values(job::GPUS).is_empty() && !trace.is_empty() {
            notes.add("the log gives no GPUs, so every job counts as a CPU job");
        }

        let listed = groups().flat_map(|group| &group.in_service).map(|(day, _)| *day);
        let listed = listed.clone().min().zip(listed.max());
        let days = listed.map(|(begin, last)| Span { begin, end: last + Duration::DAY }).or_else(|| {
            let extent = Stays::of(trace).instants()?;
            Some(Grid::days(extent, trace.clock()).map_or(extent, |days| days.span()))
        });
        let asked = days.map(|days| (days, trace.window.or(days))).filter(|_| !trace.is_empty());
        let span = asked.filter(|(days, asked)| asked.within(*days).length() > Duration::ZERO);
        let span = span.map(|(_, asked)| asked).unwrap_or_default();
        Ok(Self { trace, names: (0..clusters.len()).map(name).collect(), clusters, span })
    }

    fn grid(&self, step: Duration) -> Result<Grid> {
        Grid::check_rows(self.span, Every::Length(step), self.names.len())
            .map_err(|error| error.hint("narrow the table with --since and --until"))?;
        Ok(Grid::even(self.span, step))
    }

    /// The first columns of a table over `grid`: `time` as the paper writes it, and `cluster` if there
    /// are several, whose rows then come in turn.
    fn over(&self, grid: &Grid) -> Table {
        let (clock, rows) = (self.trace.clock(), 0..self.names.len() * grid.len());
        let times = if clock.is_relative() {
            Column::of(rows.clone().map(|row| Some(grid.interval(row % grid.len()).begin)))
        } else {
            let mut text = Vec::new();
            for Span { begin, .. } in grid.intervals() {
                let wall = clock.zone().and_then(|_| Clock::Local.time_of(clock.wall(begin)?));
                Clock::Local.write(&mut text, wall.unwrap_or(begin));
                text.push(b'\n');
            }
            text.iter_mut().for_each(|byte| *byte = if *byte == b'T' { b' ' } else { *byte });
            let codes = (0..self.names.len()).flat_map(|_| 0..grid.len() as u32).map(Some);
            Column::Text(Text::from_codes(String::from_utf8_lossy(&text).lines(), codes))
        };
        let mut table = Table::new(rows.len(), clock.clone()).with("time", times);
        if self.names.len() > 1 {
            let codes = rows.map(|row| Some((row / grid.len()) as u32));
            table.set(job::CLUSTER.name, Column::Text(Text::from_codes(&self.names, codes)));
        }
        table
    }

    /// The months that `span` touches, each with its number from 1 to 12.
    fn months(&self, span: Span) -> Result<(Grid, Vec<usize>)> {
        let clock = self.trace.clock();
        if span.end <= span.begin {
            return Ok((Grid::even(span, Duration::DAY), Vec::new()));
        }
        let months = Grid::months(span, clock).ok_or_else(|| {
            Error::input("months need dates, and this trace only counts seconds")
                .hint("pass --origin DATE, the date of its time 0")
        })?;
        let number = |time: Time| clock.wall(time).map_or(0, |wall| wall.month() as usize);
        let numbers = months.intervals().map(|month| number(month.begin)).collect();
        Ok((months, numbers))
    }
}
