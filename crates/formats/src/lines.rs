//! Logs whose records are no table, and so are read by code of their own.

use jobtrace_model::{Error, Kind, Result, TableBuilder, Time, Trace, Unit, job};

use crate::{
    ParseOptions, Source,
    cells::{Dates, Form, NumberStyle, parse_digits},
    delimited::{self, Gatherer, Layout, Row, infer},
    jobs::Jobs,
};

/// Reads each row of `source` with the function that `prepare` gives once it has declared its columns.
pub(crate) fn read<F: FnMut(&Row, &mut Jobs) -> Result<()> + Clone + Send + Sync>(
    source: Source,
    (layout, form): (&Layout, Form),
    options: &ParseOptions,
    prepare: impl FnOnce(&mut Jobs) -> F,
) -> Result<Trace> {
    let mut jobs = Jobs::new(options, Dates::new(options, None));
    jobs.saw(form, 0);
    let add = prepare(&mut jobs);
    let (Lines { jobs, .. }, notes) = delimited::parse(source, layout, Lines { jobs, add }, options)?;
    let mut trace = jobs.finish(notes)?;
    let kept = trace
        .jobs
        .columns()
        .filter(|(name, column)| job::field(name).is_none() && column.kind() == Kind::Text);
    let kept: Vec<_> =
        kept.map(|(name, column)| (name.to_owned(), infer(column, NumberStyle::default()))).collect();
    kept.into_iter().for_each(|(name, column)| trace.jobs.set(&name, column));
    Ok(trace)
}

#[derive(Clone)]
struct Lines<F> {
    jobs: Jobs,
    add: F,
}

impl<F: FnMut(&Row, &mut Jobs) -> Result<()> + Clone + Send + Sync> Gatherer for Lines<F> {
    #[inline]
    fn add(&mut self, row: &Row) -> Result<()> {
        (self.add)(row, &mut self.jobs)
    }

    fn drain(&mut self, piece: &mut Self) {
        self.jobs.drain(&mut piece.jobs);
    }

    fn rows(&mut self) -> &mut TableBuilder {
        &mut self.jobs.rows
    }
}

/// The error for a field that is not `what` it should be.
#[cold]
pub(crate) fn unreadable(cell: &[u8], what: &str, field: &str) -> Error {
    Error::input(format!("{} is not {what}", Error::quote(cell))).in_field(format!("field `{field}`"))
}

/// A count of at most a hundred million.
#[inline]
pub(crate) fn count(cell: &[u8], field: &str) -> Result<i64> {
    let count = parse_digits(cell).filter(|count| *count <= Unit::Milli.limit() / 1000);
    count.ok_or_else(|| unreadable(cell, "a count", field))
}

/// Unix time in seconds, or in the milliseconds or microseconds of later releases. 0 is none.
#[inline]
pub(crate) fn unix_time(cell: &[u8], field: &str) -> Result<Option<Time>> {
    Ok(match parse_digits(cell) {
        Some(0) => None,
        Some(seconds @ ..100_000_000_000) => Some(Time::seconds(seconds)),
        Some(milliseconds @ ..100_000_000_000_000) => Some(Time(milliseconds * 1000)),
        Some(microseconds) => Some(Time(microseconds)),
        None if matches!(cell, b"" | b"-1") => None,
        None => return Err(unreadable(cell, "a Unix time", field)),
    })
}

/// The text before and after the first `mark`.
#[inline]
pub(crate) fn split_once(text: &[u8], mark: u8) -> Option<(&[u8], &[u8])> {
    text.iter().position(|byte| *byte == mark).map(|at| (&text[..at], &text[at + 1..]))
}

/// A host list of these names.
pub(crate) fn host_list(hosts: &[&[u8]]) -> String {
    jobtrace_model::hostlist::compress(
        &hosts.iter().map(|host| String::from_utf8_lossy(host)).collect::<Vec<_>>(),
    )
}
