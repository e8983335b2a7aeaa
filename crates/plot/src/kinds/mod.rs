//! The kinds of figure that describe traces. A new kind is one file, and one line in [`PLOTS`].

mod bars;
mod cdf;
pub(crate) mod classes;
pub(crate) mod compare;
mod energy;
mod fragmentation;
pub(crate) mod gantt;
mod groups;
mod heatmap;
mod lifecycle;
mod load;
pub(crate) mod measure;
mod options;
mod overview;
mod rhythm;
pub(crate) mod sheet;
mod throughput;
pub(crate) mod usage;
mod waits;

use jobtrace_model::{Error, Notes, Result, derived};
pub use measure::Measure;
pub use options::PlotOptions;
pub use sheet::Named;
use sheet::Sheet;

use crate::Figure;

/// Every kind of figure.
pub const PLOTS: &[PlotKind] = &[
    // One to a line.
    overview::KIND,
    gantt::KIND,
    usage::USAGE,
    usage::QUEUE,
    usage::FREE,
    throughput::KIND,
    lifecycle::KIND,
    waits::WAITS,
    waits::CUMULATIVE,
    cdf::KIND,
    groups::GROUPS,
    groups::STATES,
    groups::BOXES,
    groups::SHARES,
    heatmap::KIND,
    rhythm::KIND,
    fragmentation::KIND,
    load::KIND,
    energy::ENERGY,
    energy::NODE_STATES,
    compare::KIND,
    usage::DIFFERENCE,
];

/// The columns that any figure may look at.
const BASIC_COLUMNS: &[&str] = &["submit", "start", "end", "runtime", "elapsed", "cpus", "gpus"];

/// A kind of figure.
pub struct PlotKind {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it shows.
    pub about: &'static str,
    /// The [`PlotOptions`] that it heeds besides the title and size, by their flags' names.
    pub options: &'static [&'static str],
    /// The columns that it reads besides the basic ones and those that the options name.
    reads: &'static [&'static str],
    draw: fn(&mut Sheet) -> Result<Figure>,
}

impl PlotKind {
    /// The one kind that is drawn from a sweep's summary, and not from traces.
    pub const SWEEP: Self = Self {
        name: "sweep",
        about: "A sweep's means and differences over load, with 95% bands; it takes the sweep's folder",
        options: &["of", "log", "top"],
        reads: &[],
        draw: |_| Err(Error::usage("this figure is drawn from the folder of a sweep, and not from a trace")),
    };

    /// Those of [`PLOTS`], and [`PlotKind::SWEEP`].
    pub fn all() -> impl Iterator<Item = &'static Self> {
        PLOTS.iter().chain([&Self::SWEEP])
    }

    /// The kind of this name.
    pub fn named(name: &str) -> Result<&'static Self> {
        let wanted = name.trim().replace('_', "-");
        let found = Self::all().find(|kind| kind.name.eq_ignore_ascii_case(&wanted));
        found.ok_or_else(|| Error::unknown("plot", name, Self::all().map(|kind| kind.name)))
    }

    /// The columns of a trace that this figure needs.
    pub fn columns<'a>(&self, options: &'a PlotOptions) -> Vec<&'a str> {
        let named = options.by.iter().chain(&options.of).chain(&options.label).map(|name| name.trim());
        let mut columns: Vec<&str> = [BASIC_COLUMNS, self.reads].concat();
        columns.extend(named.clone().flat_map(|name| -> &'a [&'a str] { derived::sources(name) }));
        columns.extend(named);
        columns
    }

    /// The figure of one or more traces. The notes say what it assumes and leaves out.
    pub fn draw(&self, traces: &[Named], options: &PlotOptions, notes: &mut Notes) -> Result<Figure> {
        options.check(self, notes)?;
        let [first, ..] = traces else { return Err(Error::usage("a figure needs a trace")) };
        let mut sheet = Sheet::new(traces, options);
        let mut figure = (self.draw)(&mut sheet)?;
        notes.extend(&sheet.notes);
        if traces.iter().all(|it| it.trace.is_empty()) && figure.panels.iter().all(|it| it.is_empty()) {
            notes.add("no job is selected, so the figure is empty");
        } else if let Some(panel) =
            figure.panels.first().filter(|_| figure.panels.iter().all(|it| it.is_empty()))
        {
            notes.add(format!("the figure is empty: {}", panel.absent.replacen("The ", "the ", 1)));
        }
        if figure.panels.iter().any(|panel| panel.is_empty()) && sheet.lacks_starts() {
            notes.add(jobtrace_analysis::NO_STARTS);
        }
        if figure.panels.iter().all(|panel| panel.is_empty()) {
            figure.caption.clear();
        }
        figure.title = match &options.title {
            Some(title) => title.clone(),
            None if traces.len() == 1 && !first.name.is_empty() => {
                format!("{}: {}", figure.title, first.name)
            }
            None => figure.title,
        };
        Ok(Figure { size: options.size, dpi: options.dpi, ..figure })
    }
}
