//! The figure of a sweep: curves over load with their bands, and differences from the baseline.

use std::path::{Path, PathBuf};

use jobtrace_formats::{ParseOptions, Sheet, Source};
use jobtrace_model::{Column, Error, Notes, Progress, Result, Table};
use jobtrace_plot::{Axis, Color, Curves, Figure, Mark, Panel, Pen, PlotKind, PlotOptions, Scale};
use jobtrace_study::sweep::{Better, METRICS, Metric, Shown};

use super::results::SUMMARY;

/// More curves than this cannot be told apart.
const MOST_POLICIES: usize = 10;
const MOST_CASES: usize = 12;

/// The summary in a sweep's folder. A path that is no folder is taken for the summary itself.
pub fn summary_file(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(SUMMARY) } else { path.to_owned() }
}

/// The figure of the sweep in `folder`, with notes on what it leaves out.
pub fn plot_sweep(folder: &Path, options: &PlotOptions) -> Result<(Figure, Notes)> {
    let mut notes = Notes::default();
    options.check(&PlotKind::SWEEP, &mut notes)?;
    let read = |source| Sheet::read(source, &["trace", "policy", "load", "runs"], &ParseOptions::default());
    let sheet = Source::open(&summary_file(folder), &Progress::default()).and_then(read);
    let summary = sheet.map_err(|error| error.hint("name the folder of a finished sweep"))?.table;
    Ok((sweep_figure(&summary, options, &mut notes)?, notes))
}

/// One row of a summary.
#[derive(Clone, Copy)]
pub(super) struct Row<'a>(pub &'a Table, pub usize);

impl<'a> Row<'a> {
    pub fn all(table: &'a Table) -> impl Iterator<Item = Self> + Clone {
        (0..table.len()).map(move |row| Self(table, row))
    }

    pub fn number(self, name: &str) -> Option<f64> {
        self.0.column(name)?.to_f64(self.1)
    }

    pub fn text(self, name: &str) -> String {
        self.0.column(name).map(|column| column.show(self.1, &self.0.clock)).unwrap_or_default()
    }

    /// The trace, on its platform.
    pub fn case(self) -> String {
        let platform = self.text("platform");
        self.text("trace") + if platform.is_empty() { "" } else { " on " } + &platform
    }

    /// The interval of a column: the wide one, if there is one.
    pub fn interval(self, name: &str) -> Option<(f64, f64)> {
        let edges =
            |kind| self.number(&format!("{name}{kind}_low")).zip(self.number(&format!("{name}{kind}_high")));
        edges("_wide").or_else(|| edges(""))
    }
}

pub(super) fn scale(metric: &Metric) -> Scale {
    match metric.shown {
        Shown::Seconds => Scale::Duration,
        Shown::Share | Shown::Flag => Scale::Share,
        Shown::Count | Shown::Number => Scale::Number,
    }
}

pub(super) fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The metrics that a summary has, in its order.
pub(super) fn metrics_of(summary: &Table) -> Vec<&'static Metric> {
    let means = summary.names().filter_map(|name| name.strip_suffix("_low"));
    means.filter_map(|name| METRICS.iter().find(|metric| metric.name == name)).collect()
}

/// A row of panels for each trace and each metric of `options.of`, by default the summary's first.
pub(super) fn sweep_figure(summary: &Table, options: &PlotOptions, notes: &mut Notes) -> Result<Figure> {
    let known = metrics_of(summary);
    let named = |name: &String| {
        let found = known.iter().copied().find(|metric| metric.name.eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| Error::unknown("metric", name, known.iter().map(|metric| metric.name)))
    };
    let mut metrics = options.of.iter().map(named).collect::<Result<Vec<_>>>()?;
    metrics.extend(known.first().filter(|_| options.of.is_empty()));
    let Some(first) = metrics.first() else {
        return Err(Error::input("there are no means to draw").hint("name the folder of a finished sweep"));
    };

    let rows: Vec<Row> = Row::all(summary).collect();
    let cases: Vec<&[Row]> = rows.chunk_by(|left, right| left.case() == right.case()).collect();
    let most = options.top.map_or(MOST_POLICIES, usize::from);
    let (policies, all) = best_policies(&rows, first, most);
    let mut figure = Figure::new(options.title.clone().unwrap_or_default(), Vec::new());
    let paired = summary.column("baseline").is_some();
    for rows in cases.iter().take(MOST_CASES) {
        let rows: Vec<Row> =
            rows.iter().copied().filter(|row| policies.contains(&row.text("policy"))).collect();
        for metric in metrics.iter().filter(|_| !rows.is_empty()) {
            let (title, axis) = (rows[0].case(), Axis::new(capital(metric.noun), scale(metric)));
            figure.panels.push(panel(&rows, metric.name, axis.log(options.log))?.titled(&title));
            if paired {
                // Axes of one name share a scale, so each metric's has its own.
                let label = format!("{} minus {}'s", capital(metric.noun), rows[0].text("baseline"));
                let axis = Axis::new(label, scale(metric));
                let panel = panel(&rows, &format!("{}_diff", metric.name), axis)?;
                figure.panels.push(panel.titled("Paired difference"));
            }
        }
    }
    if rows.iter().any(|row| row.interval(first.name).is_some()) {
        figure.remark("Means over the seeds, with 95% intervals.");
        figure
            .caption
            .extend(paired.then(|| "A difference is real where its interval leaves out zero.".to_owned()));
    }
    let left_out = [
        (all > most).then(|| {
            format!("of {all} policies, the baseline and those with the best {} are drawn", first.noun)
        }),
        (cases.len() > MOST_CASES)
            .then(|| format!("of {} traces and platforms, the first {MOST_CASES} are drawn", cases.len())),
    ];
    for note in left_out.into_iter().flatten() {
        figure.remark(capital(&note) + ".");
        notes.add(note);
    }
    Ok(Figure { size: options.size, dpi: options.dpi, ..figure.in_columns(1 + usize::from(paired)) })
}

/// The baseline and the policies whose means add up best, `most` in all; and how many there are.
fn best_policies(rows: &[Row], metric: &Metric, most: usize) -> (Vec<String>, usize) {
    let sign = if metric.better == Better::Higher { -1.0 } else { 1.0 };
    let mut sums = std::collections::BTreeMap::new();
    for row in rows {
        let is_baseline = row.text("policy") == row.text("baseline");
        let score =
            if is_baseline { f64::MIN } else { row.number(metric.name).map_or(f64::MAX, |it| sign * it) };
        *sums.entry(row.text("policy")).or_insert(0.0) += score;
    }
    let (all, mut sums) = (sums.len(), Vec::from_iter(sums));
    sums.sort_by(|left, right| left.1.total_cmp(&right.1));
    (sums.into_iter().take(most).map(|it| it.0).collect(), all)
}

/// Curves over load, or with only one load a line for each policy.
fn panel(rows: &[Row], name: &str, axis: Axis) -> Result<Panel> {
    let is_difference = name.ends_with("_diff");
    let value = |row: &Row| {
        row.number(name)
            .or(is_difference.then_some(0.0).filter(|_| row.text("policy") == row.text("baseline")))
    };
    let saturated = |row: &&Row| row.number("saturated") > Some(0.0);
    let load = |row: &Row| row.number("load");
    if rows.iter().all(|row| load(row) == load(&rows[0])) {
        let mut panel = Panel::new(axis, Axis::names("", rows.iter().map(|row| row.text("policy"))));
        panel.marks.extend(is_difference.then(|| Mark::Vertical(0.0, Pen::new(Color::INK, 1.0).dashed())));
        for (at, row) in rows.iter().enumerate() {
            let (y, color) = (at as f64, Color::series(at));
            let line = |(low, high)| Mark::Line(vec![(low, y), (high, y)], Pen::new(color, 2.5));
            panel.marks.extend(row.interval(name).map(line));
            let dots = Vec::from_iter(value(row).map(|x| (x, y)));
            match saturated(&row) {
                true => panel.add("saturated", Mark::Dots(dots, Color::INK)),
                false => panel.add("", Mark::Dots(dots, color)),
            }
        }
        return Ok(panel.tall((28.0 * rows.len() as f32).max(56.0)));
    }
    let floats = |of: &dyn Fn(&Row) -> Option<f64>| Column::floats(rows.iter().map(of));
    let load = |row: &Row| load(row).or(row.number("offered_load"));
    let table = Table::new(rows.len(), Default::default())
        .with("policy", Column::text(rows.iter().map(|row| Some(row.text("policy")))))
        .with("load", floats(&load))
        .with("mean", floats(&value))
        .with("low", floats(&|row| Some(row.interval(name)?.0)))
        .with("high", floats(&|row| Some(row.interval(name)?.1)));
    let curves = Curves { x: "load", y: "mean", band: Some(["low", "high"]), by: Some("policy") };
    let mut panel = curves.panel(&table, Axis::new("Offered load", Scale::Share).tight(), axis)?;
    let marked: Vec<_> = rows.iter().filter(saturated).filter_map(|row| load(row).zip(value(row))).collect();
    if !marked.is_empty() {
        panel.add("some runs saturated", Mark::Dots(marked, Color::INK));
    }
    Ok(panel)
}
