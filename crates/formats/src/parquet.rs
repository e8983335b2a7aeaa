//! Our job table and any other as Parquet, a column to a thread.

use std::{io::Read, sync::Arc};

use bytes::Bytes;
use jobtrace_model::{Error, Notes, Result, Table, Trace, job};
use parquet::{
    arrow::{
        ArrowWriter, ProjectionMask,
        arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder},
        arrow_writer::{ArrowWriterOptions, compute_leaves},
    },
    basic::Compression,
    errors::ParquetError,
    file::{metadata::KeyValue, properties::WriterProperties},
};
use rayon::prelude::*;

use crate::{
    ParseOptions, Source,
    arrow::{self, About, Gathered, Schema},
    dialect::Binding,
    format::{Format, Reader, Sink, Writer},
    job_table,
    jobs::is_needed,
};

pub(crate) const FORMAT: Format = Format {
    name: "parquet",
    about: "jobtrace's job table as Parquet, with its platform; with --map, any Parquet table",
    extensions: &["parquet", "pq"],
    reader: Some(Reader { recognizes, read }),
    writer: Some(Writer::Stores(write)),
};

const ROWS_IN_GROUP: usize = 1 << 20;
const ROWS_IN_BATCH: usize = 1 << 13;
/// Past this many rows, a file may have at most so many for each of its bytes.
const FREE_ROWS: usize = 4_000_000;
const MOST_ROWS_IN_BYTE: usize = 10;

pub(crate) fn recognizes(head: &[u8]) -> bool {
    head.starts_with(b"PAR1")
}

fn write(table: &Table, trace: Option<&Trace>, out: Sink) -> Result<()> {
    write_groups(table, trace, out).map_err(|error| match error {
        ParquetError::External(cause) => cause
            .downcast::<std::io::Error>()
            .map_or_else(|it| Error::input(it.to_string()), |it| (*it).into()),
        other => Error::input(other.to_string()),
    })
}

fn write_groups(table: &Table, trace: Option<&Trace>, out: Sink) -> Result<(), ParquetError> {
    let schema = Arc::new(arrow::schema(table, trace));
    let mut metadata: Vec<_> =
        schema.metadata().iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone())).collect();
    metadata.sort_by(|left, right| left.key.cmp(&right.key));
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_key_value_metadata(Some(metadata));
    // Without Arrow's own schema, every reader takes the text for plain strings.
    let options =
        ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
    let (mut file, factory) =
        ArrowWriter::try_new_with_options(out, schema.clone(), options)?.into_serialized_writer()?;
    let columns: Vec<_> = table.columns().map(|(_, column)| column).zip(schema.fields()).collect();
    for (number, begin) in (0..table.len()).step_by(ROWS_IN_GROUP).enumerate() {
        let end = table.len().min(begin + ROWS_IN_GROUP);
        let chunks = factory.create_column_writers(number)?.into_par_iter().zip(&columns).map(
            |(mut writer, (column, field))| {
                for from in (begin..end).step_by(ROWS_IN_BATCH) {
                    let array = arrow::to_array(column, from..end.min(from + ROWS_IN_BATCH), &table.clock);
                    compute_leaves(field, &array)?.iter().try_for_each(|leaf| writer.write(leaf))?;
                }
                writer.close()
            },
        );
        let chunks = chunks.collect::<Result<Vec<_>, _>>()?;
        let mut group = file.next_row_group()?;
        chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
        group.close()?;
    }
    file.close().map(drop)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("this Parquet file cannot be read ({cause})"))
        .hint("write or copy it again, compressed by snappy, zstd, gzip or lz4")
}

/// The schema, and the columns that `pick` chooses by their places among the names.
pub(crate) fn read_table(
    mut source: Source,
    pick: impl FnOnce(&[String]) -> Result<Vec<usize>>,
) -> Result<(Arc<Schema>, Table, Notes)> {
    let mut bytes = Vec::with_capacity(source.size().unwrap_or(0) as usize);
    source.read_to_end(&mut bytes)?;
    let bytes = Bytes::from(bytes);
    let metadata = ArrowReaderMetadata::load(&bytes, ArrowReaderOptions::new()).map_err(damaged)?;
    let (schema, rows) = (metadata.schema().clone(), metadata.metadata().file_metadata().num_rows());
    let about = About::from_metadata(&schema)?;
    let rows = usize::try_from(rows)
        .ok()
        .filter(|rows| *rows <= Trace::MOST_JOBS.min(FREE_ROWS + MOST_ROWS_IN_BYTE * bytes.len()))
        .ok_or_else(|| {
            Error::input(format!("{} bytes claim to hold {rows} rows, which no log does", bytes.len()))
                .hint("if it is one all the same, write it as CSV")
        })?;
    let column = |at: usize| {
        let (mut gathered, mut left) = (Gathered::new(schema.field(at)), rows);
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes.clone(), metadata.clone());
        let only = ProjectionMask::roots(builder.parquet_schema(), [at]);
        for batch in builder.with_projection(only).with_batch_size(ROWS_IN_BATCH).build().map_err(damaged)? {
            let batch = batch.map_err(damaged)?;
            left =
                left.checked_sub(batch.num_rows()).ok_or_else(|| damaged("it has more rows than it says"))?;
            batch.columns().iter().for_each(|array| gathered.add(array));
        }
        Ok(gathered)
    };
    let names: Vec<String> = schema.fields().iter().map(|field| field.name().clone()).collect();
    let columns = pick(&names)?.into_par_iter().map(column).collect::<Result<_>>()?;
    let (table, notes) = arrow::assemble(columns, rows, &about)?;
    Ok((schema, table, notes))
}

fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let (schema, table, notes) = read_table(source, |names| {
        job_table::check(names, options)?;
        let Binding { ours, kept } = Binding::new(names, &job_table::DIALECT, options)?;
        let needed = |name: &str| {
            is_needed(name, options)
                || ["wait", job::ID.name, job::CLUSTER.name].contains(&name)
                || name.starts_with("requested_")
        };
        let ours = ours.iter().map(|(at, mapping)| (*at, &mapping.ours));
        let mut places: Vec<usize> = ours
            .chain(kept.iter().map(|(at, name)| (*at, name)))
            .filter(|it| needed(it.1))
            .map(|it| it.0)
            .collect();
        places.sort_unstable();
        places.dedup();
        Ok(places)
    })?;
    arrow::finish(&schema, &table, &notes, options)
}
