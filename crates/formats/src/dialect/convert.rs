//! Rows of cells to jobs.

use jobtrace_model::{
    Bytes, Duration, Error, Kind, Notes, Result, Slot, TableBuilder, Time, Trace, Unit, decimal, job,
};

use super::{Binding, Dialect, Times, map::kind_of};
use crate::{
    ParseOptions,
    cells::{Form, NumberStyle, Scale, is_missing, parse_clock, parse_digits, parse_length, parse_state},
    csv::unguard,
    delimited::{Gatherer, Row, infer},
    jobs::{Job, Jobs, Part, is_needed},
};

/// What a format does to each row beyond its declared columns.
pub(crate) trait Rules: Clone + Send + Sync {
    /// How many jobs a row stands for, given how many its block has had so far.
    fn jobs_in(&mut self, _row: &Row, _so_far: usize) -> Result<usize> {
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

#[derive(Clone, Copy)]
struct Number {
    at: usize,
    unit: Unit,
    scale: Scale,
    /// Whether the user or the dialect has given its unit.
    scaled: bool,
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
    clock: Times,
    style: NumberStyle,
    guarded: bool,
    totals: usize,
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
                    let number = Number {
                        at,
                        unit,
                        scale: mapping.scale(unit),
                        scaled: mapping.each.is_some(),
                        target,
                    };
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
        let (names, clock, guarded) = (names.to_vec(), dialect.times, dialect.guarded);
        Self { jobs, rules, names, times, numbers, words, state, kept, clock, style, guarded, totals: 0 }
    }

    /// A time that is not a date in the usual spelling.
    fn time(&mut self, cell: &[u8], number: &Number) -> Result<Option<(Time, Form)>> {
        let plain = match cell {
            [] | b"-1" => return Ok(None),
            _ if parse_digits(cell).is_some()
                || self.style.trusts_points() && number.scale.parse(cell).is_some() =>
            {
                cell.into()
            }
            _ if is_missing(cell) => return Ok(None),
            _ => self.style.plain(cell)?,
        };
        let is_compact = plain.len() == 14 && self.clock != Times::Counts && !number.scaled;
        let dated = is_compact || self.jobs.dates.has_format();
        let Some(value) = decimal::parse_float(&plain).filter(|_| !dated) else {
            return self.jobs.dates.parse(cell).map(Some);
        };
        let (scale, form) = match (self.clock, value) {
            (Times::Counts, _) => (number.scale, Form::Count),
            _ if number.scaled => (number.scale, Form::Count),
            (Times::Unix, 0.0..1e8) if value.fract() == 0.0 => (number.scale, Form::Instant),
            (_, 0.0) => return Ok(None),
            (_, 1e8..1e11) => (number.scale, Form::Instant),
            (_, 1e11..) => (Scale::new(Unit::Time, 1000), Form::Instant),
            _ => {
                return Err(Error::input(format!("{} is a plain number, where this format has a date", Error::quote(cell)))
                    .hint("if a spreadsheet made day numbers of the dates, save them as text; if they are seconds, say so with --map, as in start=start_time:s"));
            }
        };
        Ok(Some((Time(scale.parse(&plain).ok_or_else(|| too_large(cell))?), form)))
    }

    /// A number that is not plain digits.
    fn number(&self, cell: &[u8], number: &Number) -> Result<Option<i64>> {
        let clock =
            || parse_clock(cell, self.clock != Times::Counts).filter(|_| number.unit == Unit::Duration);
        if cell.is_empty() {
            return Ok(None);
        } else if let Some(length) = clock() {
            return Ok(Some(length.0));
        }
        let plain = match number.scale.parse(cell).filter(|_| self.style.trusts_points()) {
            Some(raw @ 0..) => return Ok(Some(raw)),
            _ if is_missing(cell) => return Ok(None),
            _ => self.style.plain(cell)?,
        };
        let (word, expected) = match (decimal::parse_float(&plain), number.unit) {
            (Some(_), Unit::Count) if matches!(number.target, Target::Column(_)) => {
                (number.scale.parse(&plain), "a number")
            }
            (Some(-1.0), _) => return Ok(None),
            (Some(0.0..), _) => return number.scale.parse(&plain).map(Some).ok_or_else(|| too_large(cell)),
            (Some(_), _) => (None, "0 or more"),
            (None, Unit::Duration) => {
                let is_limit = matches!(number.target, Target::Part(Part::time_limit) | Target::Column(_));
                let length = parse_length(cell).filter(|length| is_limit || *length != Duration::UNLIMITED);
                (length.map(|length| length.0), "a length of time, such as 90, 01:30:00 or 1h30m")
            }
            (None, Unit::Bytes) => (
                String::from_utf8_lossy(cell).parse::<Bytes>().ok().map(|size| size.0),
                "an amount of memory",
            ),
            (None, Unit::Flag) => {
                let words = ["false", "true", "no", "yes"];
                let at = words.iter().position(|word| cell.eq_ignore_ascii_case(word.as_bytes()));
                (at.map(|at| at as i64 % 2), "true or false")
            }
            (None, _) => (None, "a number"),
        };
        word.map(Some).ok_or_else(|| Error::input(format!("{} is not {expected}", Error::quote(cell))))
    }

    #[inline]
    fn store(&mut self, job: &mut Job, target: Target, raw: i64) {
        match target {
            Target::Part(part) => job.set(part, raw),
            Target::Column(slot) => self.jobs.rows.number(slot, raw),
        }
    }

    #[inline]
    fn add_job(&mut self, row: &Row) -> Result<()> {
        let mut job = Job::default();
        for step in 0..self.times.len() {
            let number = self.times[step];
            let read = match self.jobs.dates.parse_usual(row.untrimmed(number.at)) {
                None => self
                    .time(row.cell(number.at), &number)
                    .map_err(|it| it.in_column(&self.names[number.at]))?,
                usual => usual,
            };
            if let Some((time, form)) = read {
                self.jobs.saw(form, row.line);
                self.store(&mut job, number.target, time.0);
            }
        }
        for step in 0..self.numbers.len() {
            let number = self.numbers[step];
            let read =
                match parse_digits(row.untrimmed(number.at)).and_then(|whole| number.scale.whole(whole)) {
                    None => self
                        .number(row.cell(number.at), &number)
                        .map_err(|it| it.in_column(&self.names[number.at]))?,
                    whole => whole,
                };
            if let Some(raw) = read {
                self.store(&mut job, number.target, raw);
            }
        }
        for (at, slot) in &self.words {
            self.jobs.rows.text(*slot, if self.guarded { unguard(row.cell(*at)) } else { row.cell(*at) });
        }
        if let Some(at) = self.state {
            job.state = parse_state(row.cell(at));
            if job.state.is_none() {
                self.jobs.own_state(unguard(row.cell(at)));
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
    pub fn finish(self, mut notes: Notes) -> Result<(Trace, R)> {
        notes.count(self.totals, "row", "of totals went unused");
        let mut trace = self.jobs.finish(notes)?;
        for name in &self.kept {
            if let Some(column) = trace.jobs.column(name) {
                trace.jobs.set(name, infer(column, self.style));
            }
        }
        Ok((trace, self.rules))
    }
}

fn too_large(cell: &[u8]) -> Error {
    Error::input(format!("{} is too large", Error::quote(cell)))
        .hint("if its unit is not ours, give it with --map, as in submit=arrival:ms")
}

impl<R: Rules> Gatherer for Converter<R> {
    #[inline]
    fn add(&mut self, row: &Row) -> Result<()> {
        if matches!(row.untrimmed(0), [b'T' | b't', b'O' | b'o', ..]) && self.is_total(row) {
            self.totals += 1;
            return Ok(());
        }
        (0..self.rules.jobs_in(row, self.jobs.rows.len())?).try_for_each(|_| self.add_job(row))
    }

    fn drain(&mut self, piece: &mut Self) {
        self.jobs.drain(&mut piece.jobs);
        self.rules.drain(&mut piece.rules);
        self.totals += std::mem::take(&mut piece.totals);
    }

    fn rows(&mut self) -> &mut TableBuilder {
        &mut self.jobs.rows
    }
}
