//! What operations take and give, as opaque Python objects.

use std::path::PathBuf;

use jobtrace::{
    Output, WriteOptions,
    cli::aligned,
    formats::{
        arrow,
        platform::{Machine, from_toml, simgrid::Hosts, to_toml},
    },
    model::Notes,
};
use pyo3::{
    prelude::*,
    types::{PyCapsule, PyDict},
};

use crate::{
    errors::{checked, raise},
    frames::{self, Frame},
    keywords::{General, Keywords, Nothing, choice},
    pickle, work,
};

pub fn sentences(notes: &Notes) -> Vec<String> {
    notes.iter().map(str::to_owned).collect()
}

/// A trace, with what is known of where it came from.
#[pyclass(frozen, from_py_object, module = "jobtrace._native")]
#[derive(Clone)]
pub struct Trace {
    pub trace: jobtrace::Trace,
    /// What figures and comparisons call it.
    #[pyo3(get)]
    pub name: String,
    /// The files that it was made from, which no output may replace.
    pub inputs: Vec<PathBuf>,
}

#[pymethods]
impl Trace {
    #[new]
    fn unpickle(state: pickle::TraceState, name: String, inputs: Vec<PathBuf>) -> PyResult<Self> {
        Ok(Self { trace: pickle::load_trace(state).map_err(raise)?, name, inputs })
    }

    fn __getnewargs__(&self) -> (pickle::TraceState, &str, &[PathBuf]) {
        (pickle::dump_trace(&self.trace), &self.name, &self.inputs)
    }

    fn __len__(&self) -> usize {
        self.trace.submitted().len()
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        sentences(&self.trace.notes)
    }

    #[getter]
    fn platform(&self) -> Option<Platform> {
        let (platform, clock) = (self.trace.platform.clone()?, self.trace.clock().clone());
        let clock = platform.varies().then_some(clock);
        Some(Platform(Machine { platform, clock, ..Machine::default() }))
    }

    fn equals(&self, other: &Self) -> bool {
        self.trace == other.trace
    }

    fn arrow<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let trace = self.trace.clone();
        frames::export(
            py,
            work::run(py, General::default(), move |_| arrow::from_trace(&trace.submitted(), None))?,
        )
    }

    /// The job table of the jobs submitted in the window.
    fn jobs(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = checked)] columns: Option<Vec<String>>,
    ) -> PyResult<Table> {
        let (trace, inputs) = (self.trace.clone(), self.inputs.clone());
        work::run(py, General::default(), move |_| {
            Ok(Table {
                table: trace.submitted().job_table(columns.as_deref())?,
                notes: sentences(&trace.notes),
                inputs,
            })
        })
    }
}

/// A table, and the notes that go with it.
#[pyclass(frozen, module = "jobtrace._native")]
pub struct Table {
    pub table: jobtrace::Table,
    #[pyo3(get)]
    pub notes: Vec<String>,
    pub inputs: Vec<PathBuf>,
}

impl Table {
    pub fn new(table: jobtrace::Table, notes: &Notes, inputs: Vec<PathBuf>) -> Self {
        Self { table, notes: sentences(notes), inputs }
    }
}

#[pymethods]
impl Table {
    #[new]
    fn unpickle(state: pickle::TableState, notes: Vec<String>, inputs: Vec<PathBuf>) -> PyResult<Self> {
        Ok(Self { table: pickle::load_table(state).map_err(raise)?, notes, inputs })
    }

    fn __getnewargs__(&self) -> (pickle::TableState, &[String], &[PathBuf]) {
        (pickle::dump_table(&self.table), &self.notes, &self.inputs)
    }

    fn __len__(&self) -> usize {
        self.table.len()
    }

    #[getter]
    fn columns(&self) -> Vec<&str> {
        self.table.names().collect()
    }

    fn equals(&self, other: &Self) -> bool {
        self.table == other.table
    }

    #[staticmethod]
    fn of_frame(py: Python<'_>, frame: Frame) -> PyResult<Self> {
        work::run(py, General::default(), move |_| {
            let (table, notes) = arrow::to_table(&frame.schema, &frame.batches)?;
            Ok(Self::new(table, &notes, Vec::new()))
        })
    }

    fn arrow<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let table = self.table.clone();
        frames::export(py, work::run(py, General::default(), move |_| Ok(arrow::from_table(&table)))?)
    }

    /// For each column, whether it is aligned to the right, and its name and cells in these rows.
    fn cells(&self, py: Python<'_>, rows: Vec<u32>) -> PyResult<Vec<(bool, Vec<String>)>> {
        let table = self.table.clone();
        work::run(py, General::default(), move |_| Ok(aligned::cells(&table.take(&rows))))
    }

    #[staticmethod]
    fn lay_out(columns: Vec<(bool, Vec<String>)>) -> String {
        aligned::lay_out(&columns)
    }

    fn write(&self, #[pyo3(from_py_with = checked)] path: PathBuf, options: &Bound<PyDict>) -> PyResult<()> {
        let (write, Nothing {}, general) = Keywords(options).parse::<WriteOptions, _>()?;
        let (table, inputs) = (self.table.clone(), self.inputs.clone());
        work::run(options.py(), general, move |_| Output::new(&path, &inputs, &write)?.write_table(&table))
    }
}

/// A machine.
#[pyclass(frozen, module = "jobtrace._native")]
pub struct Platform(pub Machine);

#[pymethods]
impl Platform {
    #[new]
    fn unpickle(toml: &str) -> PyResult<Self> {
        from_toml(toml).map(Self).map_err(raise)
    }

    fn __getnewargs__(&self) -> (String,) {
        (to_toml(&self.0.platform, &self.0.clock.clone().unwrap_or_default()),)
    }

    fn equals(&self, other: &Self) -> bool {
        self.0.platform == other.0.platform
    }

    fn write(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = checked)] path: PathBuf,
        hosts: Option<&str>,
    ) -> PyResult<Vec<String>> {
        let (machine, hosts) =
            (self.0.clone(), hosts.map(|it| choice::<Hosts>("kind of host", it)).transpose()?);
        work::run(py, General::default(), move |_| {
            Ok(sentences(&jobtrace::write_platform(&machine, &path, hosts, &[], &machine.notes)?))
        })
    }

    fn table(&self) -> Table {
        Table::new(jobtrace::describe_platform(&self.0.platform), &self.0.notes, Vec::new())
    }
}
