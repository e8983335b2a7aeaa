//! From the journal to `runs.csv` and `summary.csv`, in memory that does not grow with the runs.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{BufReader, Read, Seek, SeekFrom, Write},
    path::Path,
};

use jobtrace_formats::{Destination, Format};
use jobtrace_model::{Column, Error, Notes, Result, Table};
use jobtrace_study::sweep::{Design, Metric, Outcome, Run, Tally};

use super::{Experiment, journal, manifest::Manifest};

pub(super) const RUNS: &str = "runs.csv";
pub(super) const SUMMARY: &str = "summary.csv";

/// What a finished sweep found.
pub(super) struct Results {
    pub summary: Table,
    pub failed: usize,
    pub first_failure: Option<String>,
}

/// The outcomes in a scratch file, each at the place of its number: its error, counted from 1 in
/// `errors` or 0 for none, and then its figures.
struct Sorted {
    file: File,
    width: usize,
    errors: HashMap<String, usize>,
    notes: BTreeMap<usize, Vec<String>>,
}

impl Sorted {
    fn add(&mut self, Outcome { run, figures, notes }: Outcome) -> Result<()> {
        let mut cells = match figures {
            Ok(figures) => [vec![0.0], figures].concat(),
            Err(error) => {
                let next = self.errors.len() + 1;
                vec![*self.errors.entry(error).or_insert(next) as f64]
            }
        };
        cells.resize(self.width, f64::NAN);
        self.notes.extend((!notes.is_empty()).then_some((run, notes)));
        self.file.seek(SeekFrom::Start((run * self.width * size_of::<f64>()) as u64))?;
        Ok(self.file.write_all(&cells.into_iter().flat_map(f64::to_le_bytes).collect::<Vec<_>>())?)
    }
}

/// Writes the two tables of a folder whose journal has every run.
pub(super) fn write(
    folder: &Path,
    experiment: &Experiment,
    manifest: &Manifest,
    notes: &mut Notes,
) -> Result<Results> {
    const CHUNK: usize = 1024;
    let (design, width) = (&experiment.design, manifest.figures.len() + 1);
    let file = tempfile::tempfile_in(folder)?;
    let mut sorted = Sorted { file, width, errors: HashMap::new(), notes: BTreeMap::new() };
    let mut found = super::Done::new(design.runs());
    journal::read(
        folder,
        manifest,
        None,
        |outcome| if found.add(outcome.run) { sorted.add(outcome) } else { Ok(()) },
    )?;
    if found.count < design.runs() {
        return Err(Error::input("the journal lost runs while the sweep went on").hint(super::RUN_AGAIN));
    }
    add_notes(design, &sorted.notes, notes);
    let mut errors = vec![None; sorted.errors.len() + 1];
    sorted.errors.iter().for_each(|(error, code)| errors[*code] = Some(&error[..]));
    sorted.file.rewind()?;

    let (policies, csv) = (design.policies.len(), Format::for_output(Path::new(RUNS), None)?);
    let mut tally = Tally::new(design, experiment.baseline, &experiment.metrics, &manifest.figures)?;
    let (mut failed, mut first_failure, mut input) = (0, None, BufReader::new(&sorted.file));
    let chunk = CHUNK.next_multiple_of(policies);
    Destination::new(&folder.join(RUNS), &[])?.write(|out| {
        for first in (0..design.runs()).step_by(chunk) {
            let runs: Vec<Run> = (first..design.runs().min(first + chunk)).map(|it| design.run(it)).collect();
            let mut bytes = vec![0; runs.len() * width * size_of::<f64>()];
            input.read_exact(&mut bytes)?;
            let cells: Vec<f64> = bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
            let rows: Vec<(Option<&str>, &[f64])> =
                cells.chunks(width).map(|row| (errors[row[0] as usize], &row[1..])).collect();
            for (runs, rows) in runs.chunks(policies).zip(rows.chunks(policies)) {
                let figures: Vec<_> =
                    rows.iter().map(|(error, row)| error.is_none().then_some(*row)).collect();
                tally.add(runs[0], &figures);
            }
            for (run, error) in runs.iter().zip(&rows).filter_map(|(run, row)| Some((run, row.0?))) {
                failed += 1;
                first_failure.get_or_insert_with(|| format!("{}: {error}", describe(design, *run)));
            }
            let mut text = Vec::new();
            csv.write_table(&table(design, manifest, &runs, &rows), &mut text)?;
            let header = text.iter().position(|byte| *byte == b'\n').filter(|_| first > 0);
            out.write_all(&text[header.map_or(0, |end| end + 1)..])?;
        }
        Ok(())
    })?;
    let summary = tally.summary(&manifest.pieces, notes);
    Destination::new(&folder.join(SUMMARY), &[])?.write(|out| csv.write_table(&summary, out))?;
    Ok(Results { summary, failed, first_failure })
}

fn table(design: &Design, manifest: &Manifest, runs: &[Run], rows: &[(Option<&str>, &[f64])]) -> Table {
    let seeds = runs.iter().map(|run| Some(design.seeds.get(run.seed).to_string()));
    let mut table = design.labels(runs).with("seed", Column::text(seeds));
    for (at, name) in manifest.figures.iter().enumerate() {
        let cells = || rows.iter().map(|(_, row)| Some(row[at]).filter(|cell| !cell.is_nan()));
        table
            .set(name, Metric::named(name).map_or_else(|_| Column::floats(cells()), |it| it.column(cells())));
    }
    table.with("error", Column::text(rows.iter().map(|row| row.0)))
}

fn describe(design: &Design, run: Run) -> String {
    let load = design.loads[run.load].map(|load| format!(" at load {load}")).unwrap_or_default();
    let (policy, seed) = (&design.policies[run.policy], design.seeds.get(run.seed));
    format!("{policy} on {}{load} with seed {seed}", design.cases[run.case])
}

fn add_notes(design: &Design, of_runs: &BTreeMap<usize, Vec<String>>, notes: &mut Notes) {
    const MOST: usize = 200;
    for (run, own) in of_runs {
        let case = &design.cases[design.run(*run).case];
        let room = MOST.saturating_sub(notes.iter().len());
        for note in own.iter().take(room) {
            notes.add(format!("{case}, in its first runs: {note}"));
        }
    }
}
