//! Doing runs, on all threads.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Mutex, PoisonError},
};

use jobtrace_analysis::{Summary, SummaryOptions, main_resource};
use jobtrace_model::{Error, Result, Trace};
use jobtrace_sim::{Policy, Setup, Workload, replay};
use jobtrace_workload::{Model, Resampler, Wanted, stretch_to_load};

use super::{Design, METRICS, Run, metrics::Measured, saturation::Backlog};

/// Where the workload of each seed comes from.
pub enum Workloads {
    /// One log for all.
    Log(Box<Trace>),
    /// A resample for each.
    Resampled(Box<Resampler>),
    /// A model's jobs for each.
    Generated(&'static Model, Box<Wanted>),
}

/// A trace on a platform, ready for runs.
pub struct Case {
    /// Its jobs.
    pub workloads: Workloads,
    /// How the statistics of its runs are taken.
    pub statistics: SummaryOptions,
}

/// What came of a run.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Its number.
    pub run: usize,
    /// Its [`METRICS`], with NaN for unknown; or why it failed.
    pub figures: Result<Vec<f64>, String>,
    /// The replay's assumptions. Only the first seed at the first load has them, as a sample.
    pub notes: Vec<String>,
}

/// Does any run of a design.
pub struct Runner {
    design: Design,
    cases: Vec<Case>,
    policies: Vec<Policy>,
}

/// The workload that a thread used last, under the case, load and seed that it is for.
type Kept = Option<([usize; 3], Arc<Workload>)>;

impl Runner {
    /// A runner for `design`, given each of its cases.
    pub fn new(design: Design, cases: Vec<Case>) -> Result<Self> {
        let policies = design.policies.iter().map(|policy| policy.parse()).collect::<Result<_>>()?;
        Ok(Self { design, cases, policies })
    }

    /// Does these runs on this thread, each when it is asked for.
    pub fn run_here(&self, numbers: impl Iterator<Item = usize>) -> impl Iterator<Item = Outcome> {
        let mut kept = None;
        numbers.map(move |number| self.outcome(number, &mut kept))
    }

    /// Does these runs on all threads, and hands each outcome to `record` as it comes. Once that fails,
    /// no more runs begin. Each thread holds one workload and one schedule, however many runs there are.
    pub fn run(
        &self,
        numbers: impl Iterator<Item = usize> + Clone + Send,
        record: impl Fn(Outcome) -> Result<()> + Sync,
    ) -> Result<()> {
        let (threads, policies) = (rayon::current_num_threads(), self.policies.len());
        let queue = Mutex::new((numbers.clone().count(), numbers.peekable()));
        let failure = Mutex::new(None::<Error>);
        let failure_so_far = || failure.lock().unwrap_or_else(PoisonError::into_inner);
        // A thread takes all the policies of one seed, which share a workload; near the end, fewer.
        let take = || {
            let (left, numbers) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
            let (seed, most) = (numbers.peek()? / policies, left.div_ceil(4 * threads));
            let next = || numbers.next_if(|number| number / policies == seed);
            let batch: Vec<usize> = std::iter::from_fn(next).take(most).collect();
            *left -= batch.len();
            Some(batch)
        };
        rayon::broadcast(|_| {
            let mut kept = None;
            for number in std::iter::from_fn(take).flatten().take_while(|_| failure_so_far().is_none()) {
                if let Err(error) = record(self.outcome(number, &mut kept)) {
                    failure_so_far().get_or_insert(error);
                }
            }
        });
        failure_so_far().take().map_or(Ok(()), Err)
    }

    fn outcome(&self, number: usize, kept: &mut Kept) -> Outcome {
        let run = self.design.run(number);
        let measured = panic::catch_unwind(AssertUnwindSafe(|| self.measure(run, kept)));
        let failed = |why| Outcome { run: number, figures: Err(why), notes: Vec::new() };
        match measured {
            Ok(Ok(measured)) => {
                let figures = METRICS.iter().map(|metric| (metric.of)(&measured).unwrap_or(f64::NAN));
                let notes = measured.summary.notes.iter().filter(|_| (run.seed, run.load) == (0, 0));
                Outcome {
                    run: number,
                    figures: Ok(figures.collect()),
                    notes: notes.map(str::to_owned).collect(),
                }
            }
            Ok(Err(error)) => failed(match error.remedy() {
                Some(remedy) => format!("{error} ({remedy})"),
                None => error.to_string(),
            }),
            Err(_) => failed("the replay crashed, which is a fault in jobtrace".to_owned()),
        }
    }

    fn measure(&self, run: Run, kept: &mut Kept) -> Result<Measured> {
        let (case, seed) = (&self.cases[run.case], self.design.seeds.get(run.seed));
        let key =
            [run.case, run.load, if matches!(case.workloads, Workloads::Log(_)) { 0 } else { run.seed }];
        let workload = match kept.take().filter(|kept| kept.0 == key) {
            Some((_, workload)) => workload,
            None => Arc::new(case.workloads.prepare(self.design.loads[run.load], seed)?),
        };
        *kept = Some((key, workload.clone()));
        // Only energy depends on where jobs ran.
        let allocations = workload.platform.groups.iter().any(|group| group.hardware.states_power());
        let setup = Setup { seed, allocations, ..Setup::new(self.policies[run.policy].clone()) };
        let schedule = replay(&workload, &setup)?;
        let (summary, main) = (Summary::of(&schedule, &case.statistics), main_resource(&schedule));
        if summary.wait.is_none() {
            return Err(Error::input(match summary.started {
                0 => format!("none of its {} jobs started", summary.jobs),
                _ => "warm-up and cool-down leave no job to count".to_owned(),
            }));
        }
        let arrivals = summary.load.as_ref().map(|load| load.arrivals).unwrap_or_default();
        Ok(Measured { summary, backlog: Backlog::of(&schedule, main, arrivals), main })
    }
}

impl Workloads {
    /// The workload of a seed at a load.
    pub fn prepare(&self, load: Option<f64>, seed: u64) -> Result<Workload> {
        let at_load = |trace: &Trace| match load {
            Some(load) => Workload::new(&stretch_to_load(trace, load)?),
            None => Workload::new(trace),
        };
        match self {
            Self::Log(trace) => at_load(trace),
            Self::Resampled(resampler) => at_load(&resampler.draw(seed)),
            Self::Generated(model, wanted) => {
                Workload::new(&model.generate(&Wanted { load, seed, ..(**wanted).clone() })?)
            }
        }
    }
}
