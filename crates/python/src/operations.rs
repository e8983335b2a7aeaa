//! The commands, as functions of traces and keywords.

use std::path::PathBuf;

use jobtrace::{
    GenerateOptions, Output, PackOptions, PlatformOptions, PlotKind, PlotOptions, ReadOptions, ReportOptions,
    ReportOutput, SimulateOptions, SummaryOptions, TableKind, TableOptions, WriteOptions,
    analysis::{self, Summary},
    model::Notes,
};
use pyo3::prelude::*;

use crate::{
    errors::{checked, raise},
    figure::Figure,
    keywords::{Keywords, Nothing, Options, choice},
    source::{Several, Source},
    values::{Platform, Table, Trace, sentences},
    work,
};

#[pyfunction]
pub fn read(source: Source, options: Options) -> PyResult<Trace> {
    let (Nothing {}, read, general) = Keywords(options).with_reading()?;
    work::run(options.py(), general, move |context| source.load(&read, context))
}

/// The summary, as JSON.
#[pyfunction]
pub fn summary(source: Source, options: Options) -> PyResult<String> {
    let (own, read, general) = Keywords(options).with_reading::<SummaryOptions>()?;
    work::run(options.py(), general, move |context| {
        let trace = source.load(&read.wanting(Summary::COLUMNS), context)?.trace;
        let summary = jobtrace::summary(&trace, &own);
        let is_log = trace.origin == Default::default();
        Ok(if is_log { summary.with_oddities(&trace) } else { summary }.to_json().to_string())
    })
}

#[pyfunction]
pub fn table(
    #[pyo3(from_py_with = checked)] kind: String,
    source: Source,
    options: Options,
) -> PyResult<Table> {
    let (own, read, general) = Keywords(options).with_reading::<TableOptions>()?;
    let (kind, own) = (TableKind::named(&kind).map_err(raise)?, TableOptions { seed: general.seed, ..own });
    work::run(options.py(), general, move |context| {
        let wanted = kind.columns(&own).into_iter().chain(analysis::BILLED_COLUMNS.iter().copied());
        let Trace { mut trace, inputs, .. } = source.load(&read.wanting(wanted), context)?;
        let (table, notes) = jobtrace::table(&trace, kind.name, &own)?;
        trace.notes.extend(&notes);
        Ok(Table::new(table, &trace.notes, inputs))
    })
}

/// Gives the notes on what the format left out.
#[pyfunction]
pub fn convert(
    source: Source,
    #[pyo3(from_py_with = checked)] path: PathBuf,
    options: Options,
) -> PyResult<Vec<String>> {
    let (own, read, general) = Keywords(options).with_reading::<WriteOptions>()?;
    work::run(options.py(), general, move |context| {
        let output = Output::new(&path, &source.inputs(&read), &own)?;
        let mut trace = source.load(&read, context)?.trace;
        let left_out = output.write_trace(&trace, context)?;
        trace.notes.extend(&left_out);
        Ok(sentences(&trace.notes))
    })
}

#[pyfunction]
pub fn generate(#[pyo3(from_py_with = checked)] model: String, options: Options) -> PyResult<Trace> {
    let (mut own, Nothing {}, general) = Keywords(options).parse::<GenerateOptions, _>()?;
    Keywords(options).give_platform(&mut own.platform)?;
    work::run(options.py(), general, move |context| {
        Ok(Trace {
            trace: jobtrace::generate(&model, &own, context)?,
            name: model,
            inputs: own.platform.platform,
        })
    })
}

#[pyfunction]
pub fn simulate(source: Source, options: Options) -> PyResult<Trace> {
    let (own, read, general) = Keywords(options).with_reading::<SimulateOptions>()?;
    work::run(options.py(), general, move |context| {
        own.contender(None)?;
        let held = source.load(&read, context)?;
        Ok(Trace { trace: jobtrace::simulate(&held.trace, &own, context)?, ..held })
    })
}

/// Gives the first violations of each check, and how many each found.
#[pyfunction]
pub fn verify(
    schedule: Source,
    workload: Option<Source>,
    options: Options,
) -> PyResult<(Table, Vec<(&'static str, usize)>)> {
    let (Nothing {}, read, general) = Keywords(options).with_reading()?;
    work::run(options.py(), general, move |context| {
        let workload = workload.map(|it| it.load(&read, context)).transpose()?.map(|held| held.trace);
        let mut held =
            schedule.load(&if workload.is_some() { ReadOptions::default() } else { read }, context)?;
        // A schedule from a replay knows its machine, which may not be the log's own.
        held.trace.platform = held.trace.platform.or_else(|| workload.as_ref()?.platform.clone());
        let verdict = analysis::verify(&held.trace, workload.as_ref())?;
        Ok((
            Table::new(verdict.to_table(), &verdict.notes, held.inputs),
            verdict.counts.into_iter().collect(),
        ))
    })
}

#[pyfunction]
pub fn pack(source: Source, options: Options) -> PyResult<Table> {
    let (own, read, general) = Keywords(options).with_reading::<PackOptions>()?;
    work::run(options.py(), general, move |context| {
        let Trace { trace, inputs, .. } = source.load(&read, context)?;
        Ok(Table::new(jobtrace::pack(&trace, &own, context)?, &trace.notes, inputs))
    })
}

#[pyfunction]
pub fn platform(options: Options) -> PyResult<Platform> {
    let (mut own, Nothing {}, general) = Keywords(options).parse::<PlatformOptions, _>()?;
    Keywords(options).give_platform(&mut own)?;
    work::run(options.py(), general, move |context| {
        let (mut machine, drafted) = jobtrace::read_platform(&own, context)?;
        machine.included.extend(own.files());
        machine.notes.extend(&drafted);
        Ok(Platform(machine))
    })
}

#[pyfunction]
pub fn plot(
    #[pyo3(from_py_with = checked)] kind: String,
    sources: Several,
    options: Options,
) -> PyResult<Figure> {
    let (own, read, general) = Keywords(options).with_reading::<PlotOptions>()?;
    let kind = PlotKind::named(&kind).map_err(raise)?;
    work::run(options.py(), general, move |context| {
        let (traces, inputs) = sources.load(&read.wanting(kind.columns(&own)), context)?;
        let ((figure, own_notes), mut notes) = (jobtrace::plot(&traces, kind.name, &own)?, Notes::default());
        traces.iter().map(|it| &it.trace.notes).chain([&own_notes]).for_each(|more| notes.extend(more));
        Ok(Figure::new(figure, &notes, inputs))
    })
}

/// Writes the report, and gives its notes.
#[pyfunction]
pub fn report(
    sources: Several,
    #[pyo3(from_py_with = checked)] path: PathBuf,
    options: Options,
) -> PyResult<Vec<String>> {
    let (own, read, general) = Keywords(options).with_reading::<ReportOptions>()?;
    work::run(options.py(), general, move |context| {
        let (traces, inputs) = sources.load(&read.wanting(own.columns()?), context)?;
        let (output, report) =
            (ReportOutput::new(&path, &inputs)?, jobtrace::report(&traces, &own, context)?);
        output.write(&report, context)?;
        Ok(sentences(&report.notes))
    })
}

#[pyfunction]
pub fn listing(#[pyo3(from_py_with = checked)] topic: String) -> PyResult<Table> {
    Ok(Table::new(jobtrace::list(choice("topic", &topic)?), &Notes::default(), Vec::new()))
}
