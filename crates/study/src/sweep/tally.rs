//! Means with intervals, and paired differences from a baseline, from one pass over the outcomes.

use jobtrace_model::{Column, Error, Notes, Result, Table};

use super::{Better, Design, Metric, Run, interval::Moments};

/// The seeds of one case, load and policy.
#[derive(Clone, Default)]
struct Cell {
    failed: usize,
    saturated: usize,
    offered: Moments,
    metrics: Vec<Sums>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    value: Moments,
    /// These three count the seeds at which the baseline has a value too.
    difference: Moments,
    baseline: Moments,
    wins: usize,
}

/// Sums up the outcomes of a design.
pub struct Tally<'a> {
    design: &'a Design,
    baseline: usize,
    /// The metrics to sum up, each with its place among a run's figures.
    metrics: Vec<(&'static Metric, usize)>,
    saturated: usize,
    offered: usize,
    cells: Vec<Cell>,
}

impl<'a> Tally<'a> {
    /// A tally of `metrics`, against the policy at `baseline`, of runs whose figures have these `names`.
    pub fn new(
        design: &'a Design,
        baseline: usize,
        metrics: &[&'static Metric],
        names: &[String],
    ) -> Result<Self> {
        let place = |name: &str| {
            let place = names.iter().position(|known| known == name);
            place.ok_or_else(|| Error::input(format!("these runs did not record `{name}`")))
        };
        let cell = Cell { metrics: vec![Sums::default(); metrics.len()], ..Cell::default() };
        let metrics = metrics.iter().map(|it| Ok((*it, place(it.name)?))).collect::<Result<_>>()?;
        Ok(Self {
            design,
            baseline,
            metrics,
            saturated: place("saturated")?,
            offered: place("offered_load")?,
            cells: vec![cell; design.cells()],
        })
    }

    /// Adds the figures of every policy at the case, load and seed of `run`; `None` for one that failed.
    pub fn add(&mut self, run: Run, figures: &[Option<&[f64]>]) {
        let first = (run.case * self.design.loads.len() + run.load) * figures.len();
        for (policy, (cell, own)) in self.cells[first..].iter_mut().zip(figures).enumerate() {
            let Some(own) = own else {
                cell.failed += 1;
                continue;
            };
            cell.saturated += usize::from(own[self.saturated] == 1.0);
            cell.offered.add(own[self.offered]);
            let baseline = figures[self.baseline].filter(|_| policy != self.baseline);
            for (sums, &(metric, at)) in cell.metrics.iter_mut().zip(&self.metrics) {
                sums.value.add(own[at]);
                if let Some(other) = baseline.map(|it| it[at]).filter(|other| !(own[at] - other).is_nan()) {
                    sums.difference.add(own[at] - other);
                    sums.baseline.add(other);
                    sums.wins += usize::from(if metric.better == Better::Higher {
                        own[at] > other
                    } else {
                        own[at] < other
                    });
                }
            }
        }
    }

    /// A row for each case, load and policy. `pieces` has, for each case, what its resampler says of it.
    pub fn summary(&self, pieces: &[Option<[f64; 2]>], notes: &mut Notes) -> Table {
        let (design, policies, seeds) = (self.design, self.design.policies.len(), self.design.seeds.count());
        let rows: Vec<Run> = (0..self.cells.len())
            .map(|cell| design.run(cell / policies * policies * seeds + cell % policies))
            .collect();
        // Seeds that all give one result are one run many times over, and no evidence of anything.
        let varies = |cell: &Cell| cell.metrics.iter().any(|sums| sums.value.varies());
        let sampled: Vec<bool> = self.cells.chunks(policies).map(|cells| cells.iter().any(varies)).collect();
        let count = |of: &dyn Fn(&Cell) -> usize| Column::of(self.cells.iter().map(|it| Some(of(it) as i64)));
        let mut table = design
            .labels(&rows)
            .with("offered_load", Column::floats(self.cells.iter().map(|cell| cell.offered.mean())))
            .with("runs", count(&|cell| seeds - cell.failed))
            .with("failed", count(&|cell| cell.failed))
            .with("saturated", count(&|cell| cell.saturated));
        if policies > 1 {
            table.set("baseline", Column::text(rows.iter().map(|_| Some(&design.policies[self.baseline]))));
        }
        for (which, (metric, _)) in self.metrics.iter().enumerate() {
            let sums = || self.cells.iter().map(|cell| &cell.metrics[which]);
            let estimates = |of: fn(&Sums) -> &Moments| -> Vec<Estimate> {
                let estimate = |(row, sums): (usize, &Sums)| {
                    let moments = Some(of(sums)).filter(|_| sampled[row / policies]);
                    Estimate {
                        mean: of(sums).mean(),
                        interval: moments.and_then(Moments::interval),
                        wide: moments
                            .zip(pieces[rows[row].case])
                            .and_then(|(it, pieces)| it.wide_interval(pieces)),
                    }
                };
                sums().enumerate().map(estimate).collect()
            };
            let (name, wide) = (metric.name, pieces.iter().any(Option::is_some));
            add_columns(&mut table, name, metric, &estimates(|it| &it.value), wide);
            if policies > 1 {
                let differences = estimates(|it| &it.difference);
                add_columns(&mut table, &format!("{name}_diff"), metric, &differences, wide);
                let change =
                    |it: &Sums| Some(it.difference.mean()? / it.baseline.mean().filter(|it| *it != 0.0)?);
                let wins = |it: &Sums| it.difference.mean().map(|_| it.wins as i64);
                table.set(&format!("{name}_change"), Column::floats(sums().map(change)));
                table.set(&format!("{name}_wins"), Column::of(sums().map(wins)));
                let verdicts = differences.iter().map(|it| it.verdict(metric.better));
                table.set(&format!("{name}_verdict"), Column::text(verdicts));
            }
        }
        let ran = |cells: &[Cell]| cells.iter().any(|cell| cell.failed < seeds);
        if self.cells.chunks(policies).zip(&sampled).any(|(cells, sampled)| ran(cells) && !sampled) {
            notes.add(
                "where there is one seed, or all give the same result, there are no intervals; set `resample` \
                 and `seeds`",
            );
        }
        notes.count(
            self.cells.iter().map(|cell| cell.saturated).sum(),
            "run",
            "saturated: the queue was still growing at the end, so a longer trace would give longer waits",
        );
        table
    }
}

struct Estimate {
    mean: Option<f64>,
    interval: Option<[f64; 2]>,
    wide: Option<[f64; 2]>,
}

impl Estimate {
    /// What a difference comes to. It is real if its widest interval leaves out zero.
    fn verdict(&self, better: Better) -> Option<&'static str> {
        let [low, high] = self.wide.or(self.interval)?;
        Some(match (better, low > 0.0) {
            _ if [low, high] == [0.0; 2] => "same",
            _ if low <= 0.0 && high >= 0.0 => "unclear",
            (Better::Neither, true) => "higher",
            (Better::Neither, false) => "lower",
            (Better::Higher, true) | (Better::Lower, false) => "better",
            _ => "worse",
        })
    }
}

fn add_columns(table: &mut Table, name: &str, metric: &Metric, estimates: &[Estimate], wide: bool) {
    let mut add = |suffix: &str, of: fn(&Estimate) -> Option<f64>| {
        table.set(&format!("{name}{suffix}"), metric.means(estimates.iter().map(of)));
    };
    add("", |it| it.mean);
    add("_low", |it| Some(it.interval?[0]));
    add("_high", |it| Some(it.interval?[1]));
    if wide {
        add("_wide_low", |it| Some(it.wide?[0]));
        add("_wide_high", |it| Some(it.wide?[1]));
    }
}
