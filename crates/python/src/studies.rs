//! The commands that make or explain many replays.

use std::path::PathBuf;

use jobtrace::{
    CompareOptions, Error, ExplainOptions, Named, PlanOptions, ReadOptions, ReportOutput, Result,
    cli::section_text::render_all,
};
use pyo3::prelude::*;

use crate::{
    errors::{checked, raise},
    keywords::{Keywords, Options},
    source::{Several, Source, unused_name},
    values::{Table, Trace},
    work,
};

/// The table, the JSON and the text.
type Findings = (Table, String, String);

/// These options, for work that looks at `columns` and perhaps writes a report.
fn wanting(read: &ReadOptions, mut columns: Vec<String>, report: &Option<PathBuf>) -> ReadOptions {
    columns.extend(jobtrace::report_columns().filter(|_| report.is_some()));
    read.wanting(columns)
}

fn page(report: Option<PathBuf>, inputs: &[PathBuf]) -> Result<Option<ReportOutput>> {
    report.map(|path| ReportOutput::new(&path, inputs)).transpose()
}

/// Gives the table, the summaries as JSON, and the schedules if they are kept. Each of `own` is a place
/// among the policies, and a function from a trace to its schedule.
#[pyfunction]
pub fn compare(
    sources: Several,
    own: Vec<(usize, Bound<PyAny>)>,
    keep: bool,
    #[pyo3(from_py_with = checked)] report: Option<PathBuf>,
    options: Options,
) -> PyResult<(Table, String, Vec<Trace>)> {
    let (mut comparing, mut read, general) = Keywords(options).with_reading::<CompareOptions>()?;
    if !comparing.changes.what_if.is_empty() {
        return Err(raise(
            Error::usage("what-ifs have a function of their own").hint("call jobtrace.what_if"),
        ));
    } else if !keep && own.is_empty() {
        read = wanting(&read, comparing.columns().map_err(raise)?, &report);
    }
    let (traces, inputs) = work::run(options.py(), general, move |context| sources.load(&read, context))?;
    let page = page(report, &inputs).map_err(raise)?;
    for (place, replay) in own {
        let schedule = |Named { name, trace }: Named| {
            Ok(replay.call1((Trace { trace, name, inputs: Vec::new() },))?.extract::<Trace>()?.trace)
        };
        comparing.replayed.push((place, traces.iter().cloned().map(schedule).collect::<PyResult<_>>()?));
    }
    work::run(options.py(), general, move |context| {
        comparing.keep = keep || page.is_some();
        let mut comparison = jobtrace::compare(&traces, &comparing, context)?;
        let trust = match &traces[..] {
            [log] => jobtrace::trust(&log.trace, &comparing, context)?,
            _ => None,
        };
        if let Some(page) = page {
            let mut report = jobtrace::comparison_report(&comparison, &comparing.statistics);
            trust.iter().for_each(|trust| jobtrace::add_trust(&mut report, trust, &traces[0].trace));
            page.write(&report, context)?;
        }
        trust.iter().for_each(|trust| comparison.notes.add(trust.sentence()));
        let mut schedules: Vec<Trace> = Vec::new();
        for (label, entry) in comparison.labels().into_iter().zip(&comparison.entries).filter(|_| keep) {
            let name = unused_name(&label, |name| schedules.iter().any(|other| other.name == name));
            schedules.extend(entry.schedule.clone().map(|trace| Trace {
                trace,
                name,
                inputs: inputs.clone(),
            }));
        }
        let table = comparison.groups_table().unwrap_or_else(|| comparison.to_table());
        Ok((Table::new(table, &comparison.notes, inputs), comparison.to_json().to_string(), schedules))
    })
}

#[pyfunction]
pub fn what_if(
    source: Source,
    #[pyo3(from_py_with = checked)] report: Option<PathBuf>,
    options: Options,
) -> PyResult<Findings> {
    let (own, read, general) = Keywords(options).with_reading::<CompareOptions>()?;
    work::run(options.py(), general, move |context| {
        if own.changes.what_if.is_empty() {
            return Err(Error::usage("no change is given").hint("pass one such as \"cpus=+10%\""));
        }
        let Trace { trace, name, mut inputs } =
            source.load(&wanting(&read, own.columns()?, &report), context)?;
        inputs.extend(own.changes.files());
        let page = page(report, &inputs)?;
        let answers =
            jobtrace::what_if(&trace, &CompareOptions { keep: page.is_some(), ..own.clone() }, context)?;
        if let Some(page) = page {
            page.write(
                &jobtrace::what_if_report(&Named { name, trace }, &answers, &own.statistics)?,
                context,
            )?;
        }
        let text = render_all(&jobtrace::what_if_sections(&answers, false)?);
        Ok((Table::new(answers.to_table(), &answers.notes, inputs), answers.to_json().to_string(), text))
    })
}

#[pyfunction]
pub fn plan(
    source: Source,
    #[pyo3(from_py_with = checked)] report: Option<PathBuf>,
    options: Options,
) -> PyResult<Findings> {
    let (own, read, general) = Keywords(options).with_reading::<PlanOptions>()?;
    work::run(options.py(), general, move |context| {
        let Trace { trace, name, inputs } = source.load(&wanting(&read, own.columns()?, &report), context)?;
        let (page, planned) = (page(report, &inputs)?, jobtrace::plan(&trace, &own, context)?);
        if let Some(page) = page {
            page.write(&jobtrace::plan_report(&Named { name, trace }, &planned)?, context)?;
        }
        let text = render_all(&jobtrace::plan_sections(&planned)?);
        Ok((Table::new(planned.to_table(), planned.basis().1, inputs), planned.to_json().to_string(), text))
    })
}

#[pyfunction]
pub fn explain(source: Source, options: Options) -> PyResult<Findings> {
    let (own, read, general) = Keywords(options).with_reading::<ExplainOptions>()?;
    work::run(options.py(), general, move |context| {
        let Trace { trace, inputs, .. } = source.load(&read.wanting(own.columns()), context)?;
        let explained = jobtrace::explain(&trace, &own)?;
        let table =
            if own.by.is_empty() { explained.explanation.jobs(&trace)? } else { explained.groups.clone() };
        let story = explained.explanation.story.as_ref();
        let text = story.map_or_else(|| render_all(&explained.sections()), |story| story.tell(&trace));
        Ok((Table::new(table, &explained.notes, inputs), explained.to_json(&trace).to_string(), text))
    })
}
