//! The learning environments. Each call writes its observation to an array that Python has made.

use std::sync::Arc;

use jobtrace::{
    Error,
    env::{
        self, Acted, EpisodeOptions, Episodes, HDeepRm, HDeepRmOptions, Outcome, PickJob, PickJobOptions,
        Position, Rules,
    },
    model::Origin,
};
use pyo3::{
    buffer::PyBuffer,
    prelude::*,
    types::{PyByteArray, PyDict},
};

use crate::{
    arrays::{fill, floats},
    errors::raise,
    keywords::{General, Keywords},
    values::Trace,
    work,
};

/// Rules, with what their observations show as 1 if that depends on the trace.
type Limited = (Arc<dyn Rules>, Option<[f64; 4]>);

#[pyclass(module = "jobtrace._native")]
pub struct Environment {
    inner: env::Environment,
    held: Trace,
    general: General,
    /// What HDeepRM's observations show as 1.
    #[pyo3(get)]
    limits: Option<[f64; 4]>,
}

impl Environment {
    fn new<T: clap::Args + Send + 'static>(
        held: Trace,
        options: &Bound<PyDict>,
        rules: fn(&Episodes, &T) -> Result<Limited, Error>,
    ) -> PyResult<Self> {
        let (own, cutting, general) = Keywords(options).parse::<T, EpisodeOptions>()?;
        work::run(options.py(), general, move |_| {
            let episodes = Episodes::new(&held.trace, &cutting)?;
            let (rules, limits) = rules(&episodes, &own)?;
            Ok(Self { inner: env::Environment::new(Arc::new(episodes), rules), held, general, limits })
        })
    }

    fn hold(&self, trace: Result<&jobtrace::Trace, Error>) -> PyResult<Trace> {
        Ok(Trace { trace: trace.map_err(raise)?.clone(), ..self.held.clone() })
    }
}

#[pymethods]
impl Environment {
    #[staticmethod]
    fn pick_job(held: Trace, options: &Bound<PyDict>) -> PyResult<Self> {
        Self::new::<PickJobOptions>(held, options, |episodes, own| {
            Ok((Arc::new(PickJob::new(episodes, own)?), None))
        })
    }

    #[staticmethod]
    fn hdeeprm(held: Trace, options: &Bound<PyDict>) -> PyResult<Self> {
        Self::new::<HDeepRmOptions>(held, options, |episodes, own| {
            let rules = HDeepRm::new(episodes, own)?;
            let limits = Some(rules.limits());
            Ok((Arc::new(rules), limits))
        })
    }

    #[staticmethod]
    fn features() -> [&'static str; 9] {
        PickJob::FEATURES
    }

    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.inner.rules().shape()
    }

    #[getter]
    fn actions(&self) -> Vec<String> {
        self.inner.rules().actions()
    }

    /// The starts of the episodes, and the jobs in each.
    #[getter]
    fn episodes(&self) -> (usize, usize) {
        (self.inner.episodes().count(), self.inner.episodes().length())
    }

    /// Gives the number of actions that make sense.
    fn reset(&mut self, seed: Option<u64>, start: Option<usize>, array: &Bound<PyAny>) -> PyResult<usize> {
        fill(array, self.inner.size(), |out| {
            work::briefly(array.py(), self.general, || Ok(self.inner.reset(seed, start, out)?.allowed))
        })
    }

    fn step(&mut self, action: i64, array: &Bound<PyAny>) -> PyResult<(f64, usize, Option<f64>, bool)> {
        let Outcome { reward, allowed, metric, truncated } =
            fill(array, self.inner.size(), |out| match self.inner.act(action, out).map_err(raise)? {
                Acted::Outcome(outcome) => Ok(outcome),
                Acted::Last(last) => {
                    work::briefly(array.py(), self.general, || Ok(self.inner.close_episode(last)))
                }
            })?;
        Ok((reward, allowed, metric, truncated))
    }

    fn episode(&self) -> PyResult<Trace> {
        self.hold(self.inner.episode())
    }

    fn schedule(&self, name: String) -> PyResult<Trace> {
        let mut held = self.hold(self.inner.schedule())?;
        if let Origin::Replayed { policy, .. } = &mut held.trace.origin {
            *policy = name;
        }
        Ok(held)
    }

    fn position(&self) -> Option<Position> {
        self.inner.position().cloned()
    }

    fn seek(&mut self, py: Python<'_>, position: Position) -> PyResult<()> {
        work::briefly(py, self.general, || self.inner.seek(&position))
    }
}

#[pyclass(module = "jobtrace._native")]
pub struct Vector {
    inner: env::Vector,
    general: General,
}

impl Vector {
    /// Gives the rewards, the numbers of actions that make sense, the metrics or NaN, and the truncations.
    fn each<'py>(
        &mut self,
        array: &Bound<'py, PyAny>,
        work: impl FnOnce(&mut env::Vector, &mut [f32]) -> Result<Vec<Outcome>, Error> + Send,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let size = self.inner.environments().len() * self.inner.environments()[0].size();
        let outcomes =
            fill(array, size, |out| work::briefly(array.py(), self.general, || work(&mut self.inner, out)))?;
        let columns: [fn(&Outcome) -> f64; 4] = [
            |it| it.reward,
            |it| it.allowed as f64,
            |it| it.metric.unwrap_or(f64::NAN),
            |it| it.truncated.into(),
        ];
        Ok(floats(array.py(), columns.into_iter().flat_map(|column| outcomes.iter().map(column))))
    }
}

#[pymethods]
impl Vector {
    #[new]
    fn new(environment: &Environment, count: i64) -> PyResult<Self> {
        Ok(Self {
            inner: env::Vector::new(&environment.inner, count).map_err(raise)?,
            general: environment.general,
        })
    }

    fn reset<'py>(
        &mut self,
        seeds: Vec<Option<u64>>,
        array: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        self.each(array, |vector, out| vector.reset(&seeds, out))
    }

    fn step<'py>(
        &mut self,
        actions: PyBuffer<i64>,
        array: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let actions = actions.to_vec(array.py())?;
        self.each(array, |vector, out| vector.step(&actions, out))
    }

    fn positions(&self) -> Vec<Position> {
        self.inner.environments().iter().map_while(|it| it.position().cloned()).collect()
    }

    fn seek(&mut self, py: Python<'_>, positions: Vec<Position>) -> PyResult<()> {
        work::briefly(py, self.general, || self.inner.seek(&positions))
    }
}
