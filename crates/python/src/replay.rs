//! A replay that a policy in Python steers.

use std::sync::Arc;

use jobtrace::{
    model::{Duration, job},
    sim::{
        JobId, Policy, Setup, Workload,
        steer::{Pass, Resources, Session, Steering},
    },
};
use pyo3::{
    prelude::*,
    types::{PyByteArray, PyDict},
};

use crate::{
    arrays::floats,
    errors::{UsageError, raise},
    keywords::{General, Keywords, Nothing},
    values::Trace,
    work,
};

type Floats<'py> = Bound<'py, PyByteArray>;

#[pyclass(module = "jobtrace._native")]
pub struct Replay {
    /// Until it has given its schedule.
    session: Option<Session>,
    held: Trace,
    general: General,
    /// By job.
    users: Vec<u32>,
    /// The jobs of the queue, once the policy has looked at it in this pass.
    queue: Option<Vec<JobId>>,
}

fn over() -> PyErr {
    UsageError::new_err("the replay is over\nhint: use a state only in the call that it is given to")
}

impl Replay {
    fn pass(&mut self) -> PyResult<&mut Pass> {
        Ok(self.session.as_mut().ok_or_else(over)?.pass())
    }

    fn job(&self, place: i64) -> PyResult<JobId> {
        let queue = self.queue.as_deref().unwrap_or_default();
        usize::try_from(place).ok().and_then(|place| queue.get(place).copied()).ok_or_else(|| {
            let count = queue.len();
            UsageError::new_err(format!("the queue has no job {place}\nhint: its {count} jobs count from 0"))
        })
    }

    /// The columns of jobs, of which the last two are lengths of time, one after another.
    fn columns<'py>(&self, py: Python<'py>, jobs: &[(JobId, u32, Resources, [Duration; 2])]) -> Floats<'py> {
        let rows = jobs.iter().map(|(job, row, Resources { cpus, gpus, memory_mib }, [first, second])| {
            let user = self.users[job.at()].into();
            [f64::from(*row), user, *cpus, *gpus, *memory_mib, first.to_f64(), second.to_f64()]
        });
        let rows: Vec<[f64; 7]> = rows.collect();
        floats(py, (0..7).flat_map(|column| rows.iter().map(move |row| row[column])))
    }
}

fn places(nodes: Vec<i64>) -> PyResult<Vec<usize>> {
    let refuse = |node| UsageError::new_err(format!("there is no node {node}\nhint: nodes count from 0"));
    nodes.into_iter().map(|node| usize::try_from(node).map_err(|_| refuse(node))).collect()
}

#[pymethods]
impl Replay {
    #[new]
    fn new(held: Trace, name: &str, keys: &str, options: &Bound<PyDict>) -> PyResult<Self> {
        let (Nothing {}, Nothing {}, general) = Keywords(options).parse()?;
        let policy = Policy::steered(name, Steering::Starts, keys).map_err(raise)?;
        work::run(options.py(), general, move |_| {
            let workload = Arc::new(Workload::new(&held.trace)?);
            let users = workload.codes(job::USER.name).0;
            let session = Session::new(workload, Setup { seed: general.seed, ..Setup::new(policy) })?;
            Ok(Self { session: Some(session), held, general, users, queue: None })
        })
    }

    /// Goes on to the next pass; `False` if there is none.
    fn next_pass(&mut self) -> PyResult<bool> {
        self.queue = None;
        self.session.as_mut().ok_or_else(over)?.next_pass().map_err(raise)
    }

    fn schedule(&mut self, py: Python<'_>) -> PyResult<Trace> {
        let (session, held) = (self.session.take().ok_or_else(over)?, self.held.clone());
        work::run(py, self.general, move |_| Ok(Trace { trace: session.schedule(), ..held }))
    }

    fn now(&mut self) -> PyResult<f64> {
        Ok(self.pass()?.now().to_f64())
    }

    fn queue<'py>(&mut self, py: Python<'py>) -> PyResult<Floats<'py>> {
        let queue = self.pass()?.queue();
        self.queue = Some(queue.iter().map(|it| it.job).collect());
        let jobs: Vec<_> =
            queue.iter().map(|it| (it.job, it.row, it.needs, [it.wait, it.estimate])).collect();
        Ok(self.columns(py, &jobs))
    }

    fn running<'py>(&mut self, py: Python<'py>) -> PyResult<Floats<'py>> {
        let running = self.pass()?.running();
        let jobs: Vec<_> =
            running.iter().map(|it| (it.job, it.row, it.holds, [it.elapsed, it.remaining])).collect();
        Ok(self.columns(py, &jobs))
    }

    fn free(&mut self) -> PyResult<[f64; 3]> {
        Ok(self.pass()?.free().to_array())
    }

    fn capacity(&mut self) -> PyResult<[f64; 3]> {
        Ok(self.pass()?.capacity().to_array())
    }

    /// For each node, its place in the platform and what is free.
    fn nodes<'py>(&mut self, py: Python<'py>) -> PyResult<Floats<'py>> {
        let pass = self.pass()?;
        let free = pass.free_by_node();
        let amounts = (0..3).flat_map(|at| free.iter().map(move |node| node.to_array()[at]));
        Ok(floats(py, pass.nodes().map(f64::from).chain(amounts)))
    }

    fn node_names(&self) -> Vec<String> {
        self.held.trace.platform.as_ref().map(|platform| platform.names()).unwrap_or_default()
    }

    fn fits(&mut self, place: i64, nodes: Option<Vec<i64>>) -> PyResult<bool> {
        let (job, pass) = (self.job(place)?, self.pass()?);
        match nodes {
            Some(nodes) => pass.fits_on(job, &places(nodes)?).map_err(raise),
            None => Ok(pass.fits(job)),
        }
    }

    fn start(&mut self, place: i64, nodes: Option<Vec<i64>>) -> PyResult<()> {
        let (job, pass) = (self.job(place)?, self.pass()?);
        let started = match nodes {
            Some(nodes) => pass.start_on(job, &places(nodes)?),
            None => pass.start(job),
        };
        started.map_err(raise)
    }

    fn wake_in(&mut self, seconds: f64) -> PyResult<()> {
        self.pass()?.wake_in(Duration((seconds * 1e6).ceil() as i64)).map_err(raise)
    }
}
