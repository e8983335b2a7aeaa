//! Tables and traces to and from Arrow, for Parquet and for data frames.
//!
//! Numbers are in the units of the CSV: seconds, CPUs and MiB, as 64-bit floats, with infinity for no
//! limit. Dates are timestamps in microseconds, and text and ids are strings. The schema's metadata
//! holds the version of the job table, the clock and, for a trace, its platform and origin.

mod columns;
mod metadata;

use std::sync::Arc;

pub use arrow_array::RecordBatch;
use arrow_array::{ArrayRef, RecordBatchOptions};
use arrow_schema::Field;
pub use arrow_schema::Schema;
pub(crate) use columns::{Gathered, to_array};
use jobtrace_model::{Clock, Error, Notes, Result, Table, Trace};
pub(crate) use metadata::About;
pub use metadata::VERSION;
use rayon::prelude::*;

use crate::{ParseOptions, dialect::typed};

/// The schema of `table`, which is the job table of `trace` if there is one.
pub(crate) fn schema(table: &Table, trace: Option<&Trace>) -> Schema {
    let field =
        |(name, column)| Field::new(name, to_array(column, 0..0, &table.clock).data_type().clone(), true);
    Schema::new_with_metadata(
        table.columns().map(field).collect::<Vec<_>>(),
        About::of(table, trace).to_metadata(),
    )
}

fn batch(table: &Table, trace: Option<&Trace>) -> RecordBatch {
    let columns: Vec<_> = table.columns().map(|(_, column)| column).collect();
    let arrays: Vec<ArrayRef> =
        columns.par_iter().map(|column| to_array(column, 0..table.len(), &table.clock)).collect();
    let options = RecordBatchOptions::new().with_row_count(Some(table.len()));
    RecordBatch::try_new_with_options(Arc::new(schema(table, trace)), arrays, &options)
        .expect("the arrays fit their schema")
}

/// Any table as Arrow.
pub fn from_table(table: &Table) -> RecordBatch {
    batch(table, None)
}

/// The job table of a trace, or just some `columns` of it, as Arrow.
///
/// ```
/// use jobtrace_formats::{ParseOptions, Source, arrow};
/// let source = Source::new("jobs", "job_id,submit,runtime\n7,0,1.5\n".as_bytes()).unwrap();
/// let trace = jobtrace_formats::read(source, None, &ParseOptions::default()).unwrap();
/// let batch = arrow::from_trace(&trace, None).unwrap();
/// assert_eq!(arrow::to_trace(&batch.schema(), &[batch], &ParseOptions::default()).unwrap(), trace);
/// ```
pub fn from_trace(trace: &Trace, columns: Option<&[String]>) -> Result<RecordBatch> {
    Ok(batch(&trace.job_table(columns)?, Some(trace)))
}

/// The batches as one table. The notes name the columns of types that a table cannot hold.
pub fn to_table(schema: &Schema, batches: &[RecordBatch]) -> Result<(Table, Notes)> {
    let gather = |(at, field): (usize, &Arc<Field>)| {
        let mut gathered = Gathered::new(field);
        batches.iter().for_each(|batch| gathered.add(batch.column(at)));
        gathered
    };
    let columns = schema.fields().to_vec().par_iter().enumerate().map(gather).collect();
    assemble(columns, batches.iter().map(RecordBatch::num_rows).sum(), &About::from_metadata(schema)?)
}

/// The trace of batches whose columns have our names, or those that `options.map` gives.
pub fn to_trace(schema: &Schema, batches: &[RecordBatch], options: &ParseOptions) -> Result<Trace> {
    let (table, notes) = to_table(schema, batches)?;
    finish(schema, &table, &notes, options)
}

pub(crate) fn assemble(columns: Vec<Gathered>, rows: usize, about: &About) -> Result<(Table, Notes)> {
    let (mut table, mut notes) = (Table::new(rows, about.clock()?), Notes::default());
    let mut clocks = columns.iter().filter_map(Gathered::clock);
    if let Some(clock) = clocks.next() {
        if clocks.any(|other| (other == Clock::Local) != (clock == Clock::Local)) {
            return Err(Error::input("some columns of dates have a zone and some have none")
                .hint("give them all one"));
        } else if std::mem::discriminant(&clock) != std::mem::discriminant(&table.clock) {
            table.clock = clock;
        }
    }
    for gathered in columns {
        let name = gathered.name.clone();
        if table.column(&name).is_some() {
            return Err(
                Error::input(format!("two columns are named {}", Error::quote(name))).hint("rename one")
            );
        }
        match gathered.finish(about.unit_of(&name)) {
            Some(column) if column.len() == rows => table.set(&name, column),
            Some(_) => return Err(Error::input("the columns differ in length").hint("write the file again")),
            None => {
                notes.add(format!("the column {name} holds lists, structures or the like, and went unused"))
            }
        }
    }
    Ok((table, notes))
}

pub(crate) fn finish(schema: &Schema, table: &Table, notes: &Notes, options: &ParseOptions) -> Result<Trace> {
    let names: Vec<String> = schema.fields().iter().map(|field| field.name().clone()).collect();
    let mut trace = typed::trace(table, &names, options)?;
    trace.notes.extend(notes);
    About::from_metadata(schema)?.restore(&mut trace)?;
    Ok(trace)
}
