//! Rows of cells to jobs.

use jobtrace_model::{Kind, Notes, Result, Slot, TableBuilder, Trace, Unit, job};

use super::{Binding, Dialect, cell::CellReader, map::kind_of};
use crate::{
    ParseOptions,
    cells::NumberStyle,
    csv::unguard,
    delimited::{Gatherer, Row, infer},
    jobs::{Job, Jobs, Part, is_needed},
};

/// What a format does to each row beyond its declared columns.
pub(crate) trait Rules: Clone + Send + Sync {
    /// How many jobs a row stands for.
    fn jobs_in(&mut self, _row: &Row, _jobs: &mut Jobs) -> Result<usize> {
        Ok(1)
    }

    /// Changes a job once its declared columns are read.
    fn adjust(&mut self, job: &mut Job, row: &Row, jobs: &mut Jobs) -> Result<()>;

    /// Adds the counts of `piece` to ours.
    fn drain(&mut self, _piece: &mut Self) {}
}

impl Rules for fn(&mut Job) {
    #[inline]
    fn adjust(&mut self, job: &mut Job, _: &Row, _: &mut Jobs) -> Result<()> {
        self(job);
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Target {
    Part(Part),
    Column(Slot),
}

impl Target {
    #[inline]
    fn store(self, raw: i64, job: &mut Job, jobs: &mut Jobs) {
        match self {
            Self::Part(part) => job.set(part, raw),
            Self::Column(slot) => jobs.rows.number(slot, raw),
        }
    }
}

#[derive(Clone, Copy)]
struct Number {
    at: usize,
    reader: CellReader,
    target: Target,
}

/// Turns the rows of one file into jobs.
#[derive(Clone)]
pub(crate) struct Converter<R> {
    pub jobs: Jobs,
    pub rules: R,
    names: Vec<String>,
    times: Vec<Number>,
    numbers: Vec<Number>,
    words: Vec<(usize, Slot)>,
    state: Option<usize>,
    kept: Vec<String>,
    style: NumberStyle,
    dialect: Dialect,
}

impl<R: Rules> Converter<R> {
    pub fn new(
        names: &[String],
        binding: &Binding,
        dialect: &Dialect,
        (mut jobs, rules): (Jobs, R),
        style: NumberStyle,
        options: &ParseOptions,
    ) -> Self {
        let (mut times, mut numbers, mut words, mut state) = (Vec::new(), Vec::new(), Vec::new(), None);
        let has_runs = binding.fills(job::RUN.name);
        for (at, mapping) in &binding.ours {
            let (at, name) = (*at, mapping.ours.as_str());
            let kind = kind_of(name).expect("a mapping is to one of our columns");
            let is_key = has_runs && [job::ID.name, job::CLUSTER.name].contains(&name);
            let needed = is_key || is_needed(name, options);
            let target = match Part::named(name) {
                Some((Part::nodes | Part::time_limit | Part::eligible, _)) if !needed => {
                    continue;
                }
                Some((part, _)) => Target::Part(part),
                None if needed => Target::Column(jobs.rows.declare(name, kind)),
                None => continue,
            };
            match (kind, target) {
                _ if name == job::STATE.name => state = Some(at),
                (Kind::Text | Kind::Numbers(Unit::Id), Target::Column(slot)) => words.push((at, slot)),
                (Kind::Numbers(unit), _) => {
                    let number =
                        Number { at, reader: CellReader::new(mapping, unit, dialect, style), target };
                    if unit == Unit::Time { &mut times } else { &mut numbers }.push(number);
                }
                _ => {}
            }
        }
        let mut kept = Vec::new();
        for (at, name) in binding.kept.iter().filter(|(_, name)| options.wants(name)) {
            words.push((*at, jobs.rows.declare(name, Kind::Numbers(Unit::Id))));
            kept.push(name.clone());
        }
        let (names, dialect) = (names.to_vec(), *dialect);
        Self { jobs, rules, names, times, numbers, words, state, kept, style, dialect }
    }

    #[inline]
    fn word<'a>(&self, cell: &'a [u8]) -> &'a [u8] {
        match cell {
            [b'\'', ..] if self.dialect.guarded => unguard(cell),
            b"-1" if self.dialect.negative_is_unknown => b"",
            _ => cell,
        }
    }

    #[inline]
    fn add_job(&mut self, row: &Row) -> Result<()> {
        let (mut job, jobs) = (Job::default(), &mut self.jobs);
        for Number { at, reader, target } in &self.times {
            let read = match reader.usual_time(row.untrimmed(*at), &mut jobs.dates) {
                None => reader
                    .time(row.cell(*at), &mut jobs.dates)
                    .map_err(|it| it.in_column(&self.names[*at]))?,
                usual => usual,
            };
            if let Some((time, form)) = read {
                jobs.saw(form, row.line);
                target.store(time.0, &mut job, jobs);
            }
        }
        for Number { at, reader, target } in &self.numbers {
            if job.start.is_some() && matches!(target, Target::Part(Part::wait)) {
                continue;
            }
            let read = match reader.usual_number(row.untrimmed(*at)) {
                None => reader.number(row.cell(*at)).map_err(|it| it.in_column(&self.names[*at]))?,
                usual => usual,
            };
            if let Some(raw) = read {
                target.store(raw, &mut job, jobs);
            }
        }
        for (at, slot) in &self.words {
            self.jobs.rows.text(*slot, self.word(row.cell(*at)));
        }
        if let Some(at) = self.state {
            job.state = (self.dialect.state)(row.cell(at));
            if job.state.is_none() {
                self.jobs.own_state(self.word(row.cell(at)));
            }
        }
        self.rules.adjust(&mut job, row, &mut self.jobs)?;
        self.jobs.push(&mut job);
        Ok(())
    }

    /// Whether this is the row of sums that a spreadsheet puts under a table.
    #[cold]
    fn is_total(&self, row: &Row) -> bool {
        let is_run = |number: &&Number| self.names[number.at] == job::RUN.name;
        ["total", "totals", "total:"].iter().any(|word| row.cell(0).eq_ignore_ascii_case(word.as_bytes()))
            && self.words.iter().all(|(at, _)| *at == 0 || !row.cell(*at).iter().any(u8::is_ascii_alphabetic))
            && self.numbers.iter().find(is_run).is_none_or(|run| row.cell(run.at) != b"1")
    }

    /// The trace, with a job for each row.
    pub fn finish(self, notes: Notes) -> Result<(Trace, R)> {
        let mut trace = self.jobs.finish(notes)?;
        for name in &self.kept {
            if let Some(column) = trace.jobs.column(name) {
                trace.jobs.set(name, infer(column, self.style));
            }
        }
        Ok((trace, self.rules))
    }
}

impl<R: Rules> Gatherer for Converter<R> {
    #[inline]
    fn add(&mut self, row: &Row) -> Result<()> {
        if matches!(row.untrimmed(0), [b'T' | b't', b'O' | b'o', ..]) && self.is_total(row) {
            self.jobs.count(true, "row", "of totals went unused");
            return Ok(());
        }
        (0..self.rules.jobs_in(row, &mut self.jobs)?).try_for_each(|_| self.add_job(row))
    }

    fn drain(&mut self, piece: &mut Self) {
        self.jobs.drain(&mut piece.jobs);
        self.rules.drain(&mut piece.rules);
    }

    fn rows(&mut self) -> &mut TableBuilder {
        &mut self.jobs.rows
    }
}
