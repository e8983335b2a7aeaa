//! Job logs that are tables. A dialect declares which column is which, in the words of `--map`.

mod binding;
mod cell;
mod convert;
mod map;
pub(crate) mod suggest;
pub(crate) mod typed;

pub(crate) use binding::Binding;
pub(crate) use convert::{Converter, Rules};
use jobtrace_model::{Error, Kind, Result, State, Trace, Unit};
pub use map::Mapping;

use crate::{
    ParseOptions, Source,
    cells::{Dates, NumberStyle, Order, is_missing, parse_state},
    delimited::{self, Layout, position},
    jobs::{Job, Jobs},
};

/// What a plain number means where a time is expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Times {
    /// Seconds from the log's own zero.
    Counts,
    /// Unix time if it is large enough to be, since the format has dates.
    Dates,
    /// Unix time.
    Unix,
    /// Days from 30 December 1899, which is what a spreadsheet has made of the dates.
    Days,
}

/// A format that is a table with a row for each job.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// The columns by which it is known, separated by spaces. `a|b` is either.
    pub known_by: &'static str,
    /// As `--map`, separated by spaces. Columns that have our names need no entry.
    pub map: &'static str,
    /// Columns that follow from the others, and are not kept.
    pub drops: &'static str,
    pub times: Times,
    /// Whether text may have the `'` that keeps a spreadsheet from running it.
    pub guarded: bool,
    /// Whether any negative number, even in place of a name, stands for the unknown. A lone -1 always
    /// does in place of a number.
    pub negative_is_unknown: bool,
    /// The state that a cell stands for.
    pub state: fn(&[u8]) -> Option<State>,
    /// The name under which a column is kept.
    pub rename: fn(&str) -> String,
    /// What each job needs once its columns are read.
    pub adjust: fn(&mut Job),
    /// What the whole trace needs once it is read.
    pub finish: fn(&mut Trace),
}

impl Dialect {
    /// What a dialect is unless it says otherwise.
    pub const PLAIN: Self = Self {
        known_by: "",
        map: "",
        drops: "",
        times: Times::Counts,
        guarded: false,
        negative_is_unknown: false,
        state: parse_state,
        rename: |name| name.to_lowercase().replace(' ', "_"),
        adjust: |_| {},
        finish: |_| {},
    };

    /// The layout of a file that begins with `head`, if it has this dialect's header.
    pub fn layout(&self, head: &[u8]) -> Option<Layout> {
        let has =
            |names: &[String], either: &str| either.split('|').any(|name| position(names, name).is_some());
        Layout::with_header(head, |names| self.known_by.split_whitespace().all(|either| has(names, either)))
    }

    pub fn recognizes(&self, head: &[u8]) -> bool {
        self.layout(head).is_some()
    }

    /// The layout of a file that has this dialect's header, or whose columns the user has named.
    pub fn find_layout(&self, head: &[u8], options: &ParseOptions) -> Result<Layout> {
        let own = self.layout(head).filter(|_| options.fields.is_none());
        let given = || Layout::guess(head, options.fields.as_deref());
        let layout = own.or_else(|| given().filter(|_| options.fields.is_some() || !options.map.is_empty()));
        layout.ok_or_else(|| {
            Error::input(format!("no line is a header with the columns {}", self.known_by.replace(' ', ", ")))
                .hint("name the columns with --fields, or say which is which with --map")
        })
    }

    pub fn read(&self, source: Source, options: &ParseOptions) -> Result<Trace> {
        let layout = self.find_layout(source.head(), options)?;
        self.read_table(source, &layout, options)
    }

    /// Reads a file whose layout is known.
    pub fn read_table(&self, source: Source, layout: &Layout, options: &ParseOptions) -> Result<Trace> {
        Ok(self.read_with(source, layout, options, |_| self.adjust)?.0)
    }

    /// The same, with further rules for each row, which may declare columns of their own.
    pub fn read_with<R: Rules>(
        &self,
        mut source: Source,
        layout: &Layout,
        options: &ParseOptions,
        rules: impl FnOnce(&mut Jobs) -> R,
    ) -> Result<(Trace, R)> {
        let binding = Binding::new(&layout.names, self, options)?;
        let times = first_times(source.head(), layout, &binding);
        let doubtful = options.date_format.is_none() && times.iter().any(|time| Order::matters_in(time));
        let in_days = self.times != Times::Counts && are_day_numbers(&times);
        let dialect = &Self { times: if in_days { Times::Days } else { self.times }, ..*self };
        let order = if doubtful { Order::of(&mut source)? } else { None };
        let shown = || number_style(source.head(), layout, &binding);
        let style = options.decimal_mark.map_or_else(shown, NumberStyle::Known);
        let mut jobs = Jobs::new(options, Dates::new(options, order));
        let rules = rules(&mut jobs);
        let converter = Converter::new(&layout.names, &binding, dialect, (jobs, rules), style, options);
        let (converter, notes) = delimited::parse(source, layout, converter, options)?;
        let (mut trace, rules) = converter.finish(notes)?;
        (self.finish)(&mut trace);
        Ok((trace, rules))
    }
}

/// The times of the first rows, as they are written.
fn first_times(head: &[u8], layout: &Layout, binding: &Binding) -> Vec<Vec<u8>> {
    let is_time = |mapping: &Mapping| map::kind_of(&mapping.ours) == Some(Kind::Numbers(Unit::Time));
    let columns: Vec<usize> = binding.ours.iter().filter(|(_, it)| is_time(it)).map(|(at, _)| *at).collect();
    let mut times = Vec::new();
    layout.sample(head, |row| times.extend(columns.iter().map(|at| row.cell(*at).to_vec())));
    times
}

/// Whether these are a spreadsheet's numbers for dates from 1982 on, with the time of day as a fraction.
fn are_day_numbers(times: &[Vec<u8>]) -> bool {
    let is_day = |time: &Vec<u8>| {
        matches!(time[..], [b'3'..=b'5', _, _, _, _] | [b'3'..=b'5', _, _, _, _, b'.' | b',', ..])
            && time.iter().all(|byte| byte.is_ascii_digit() || b".,".contains(byte))
    };
    times.iter().all(|time| is_day(time) || time.is_empty() || is_missing(time))
        && times.iter().any(|time| is_day(time) && time.len() > 10)
}

/// The style of the first numbers. Names are no evidence of it, and our own columns are the best.
fn number_style(head: &[u8], layout: &Layout, binding: &Binding) -> NumberStyle {
    let is_number = |name: &str| name != "job_id" && matches!(map::kind_of(name), Some(Kind::Numbers(_)));
    let ours = binding.ours.iter().filter(|(_, mapping)| is_number(&mapping.ours)).map(|(at, _)| (0, *at));
    let columns: Vec<(usize, usize)> = ours.chain(binding.kept.iter().map(|(at, _)| (1, *at))).collect();
    let (mut cells, separator) = ([Vec::new(), Vec::new()], layout.syntax.separator());
    layout.sample(head, |row| {
        for (rank, at) in columns.iter().filter(|(rank, _)| *rank == 0 || separator == Some(b';')) {
            if cells[*rank].len() < 200 && row.cell(*at).iter().any(|byte| b".,".contains(byte)) {
                cells[*rank].push(row.cell(*at).to_vec());
            }
        }
    });
    NumberStyle::of(cells.iter().flatten().map(Vec::as_slice), separator)
}
