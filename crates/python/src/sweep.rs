//! A sweep step by step, so that Python can have its runs done elsewhere.

use std::{
    num::NonZeroU16,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use jobtrace::{Context, Experiment, PlotOptions, ReportOutput, Result, SweepOptions};
use pyo3::{prelude::*, types::PyDict};

use crate::{
    figure::Figure,
    keywords::{General, Keywords, Nothing},
    values::Table,
    work,
};

/// An experiment and its folder.
#[pyclass(frozen, module = "jobtrace._native")]
pub struct Sweep {
    sweep: Arc<Mutex<jobtrace::Sweep>>,
    general: General,
    inputs: Vec<PathBuf>,
}

impl Sweep {
    fn with<T: Send + 'static>(
        &self,
        py: Python<'_>,
        step: impl FnOnce(&mut jobtrace::Sweep, &Context) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let sweep = self.sweep.clone();
        work::run(py, self.general, move |context| {
            step(&mut sweep.lock().unwrap_or_else(PoisonError::into_inner), context)
        })
    }
}

#[pymethods]
impl Sweep {
    #[new]
    fn open(path: PathBuf, report: Option<PathBuf>, options: &Bound<PyDict>) -> PyResult<Self> {
        let (own, Nothing {}, general) = Keywords(options).parse::<SweepOptions, _>()?;
        work::run(options.py(), general, move |context| {
            let experiment = Experiment::read(&path, context)?;
            let inputs = [vec![path], experiment.inputs()?].concat();
            let sweep = Arc::new(Mutex::new(jobtrace::Sweep::open(experiment, &own, context)?));
            report.map(|path| ReportOutput::new(&path, &inputs)).transpose()?;
            Ok(Self { sweep, general, inputs })
        })
    }

    fn run(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, jobtrace::Sweep::run)
    }

    /// The numbers of the next runs to do, from `first` on.
    fn missing(&self, py: Python<'_>, first: usize, most: usize) -> PyResult<Vec<usize>> {
        self.with(py, move |sweep, _| Ok(sweep.missing_from(first).take(most).collect()))
    }

    /// How many runs are still to do.
    fn left(&self, py: Python<'_>) -> PyResult<usize> {
        self.with(py, |sweep, _| Ok(sweep.left()))
    }

    fn parcel(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.with(py, |sweep, _| sweep.parcel())
    }

    fn record(&self, py: Python<'_>, lines: String) -> PyResult<()> {
        self.with(py, move |sweep, _| sweep.record(&lines))
    }

    /// Writes the tables and any report, and gives the summary and the counts as JSON.
    fn finish(&self, py: Python<'_>, report: Option<PathBuf>) -> PyResult<(Table, String)> {
        let inputs = self.inputs.clone();
        self.with(py, move |sweep, context| {
            let swept = sweep.finish(context)?;
            if let Some(path) = report {
                let report = jobtrace::sweep_report(&sweep.experiment, &swept)?;
                ReportOutput::new(&path, &inputs)?.write(&report, context)?;
            }
            swept.check()?;
            let counts = swept.to_json().to_string();
            Ok((Table::new(swept.summary.unwrap_or_default(), &swept.notes, inputs), counts))
        })
    }
}

/// Does the runs of a sweep that is kept elsewhere. Several threads may use one.
#[pyclass(frozen, module = "jobtrace._native")]
pub struct SweepWorker(Arc<jobtrace::SweepWorker>, General);

#[pymethods]
impl SweepWorker {
    #[new]
    fn new(py: Python<'_>, parcel: &[u8], threads: NonZeroU16) -> PyResult<Self> {
        let (general, parcel) = (General::on(threads), parcel.to_vec());
        work::run(py, general, move |context| {
            Ok(Self(Arc::new(jobtrace::SweepWorker::new(&parcel, context)?), general))
        })
    }

    fn run(&self, py: Python<'_>, numbers: Vec<usize>, seconds: f64) -> PyResult<String> {
        let (worker, budget) = (self.0.clone(), Duration::try_from_secs_f64(seconds).unwrap_or_default());
        work::run(py, self.1, move |_| worker.run(&numbers, budget))
    }
}

#[pyfunction]
pub fn plot_sweep(folder: PathBuf, options: &Bound<PyDict>) -> PyResult<Figure> {
    let (own, Nothing {}, general) = Keywords(options).parse::<PlotOptions, _>()?;
    work::run(options.py(), general, move |_| {
        let (figure, notes) = jobtrace::plot_sweep(&folder, &own)?;
        Ok(Figure::new(figure, &notes, vec![jobtrace::summary_file(&folder)]))
    })
}
