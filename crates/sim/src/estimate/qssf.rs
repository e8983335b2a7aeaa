//! The estimate of Helios' QSSF: a tenth of a rolling mean over jobs of like names, and nine tenths
//! of what boosted trees predict. Both know only the jobs that have ended.

use std::{collections::VecDeque, sync::Arc};

use forust_ml::{GradientBooster, Matrix, objective::ObjectiveType};
use jobtrace_model::{Duration, Text, job};
use rustc_hash::FxHashMap;

use super::Learner;
use crate::{JobId, Workload};

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: f64,
}

impl Mean {
    fn add(&mut self, other: Self) {
        (self.sum, self.count) = (self.sum + other.sum, self.count + other.count);
    }

    fn get(self) -> Option<f64> {
        (self.count > 0.0).then(|| self.sum / self.count)
    }
}

/// A name, a user and GPUs; any of them may be left open.
type Key = (Option<u32>, Option<u32>, Option<i64>);

const FEATURES: usize = 9;

pub(super) struct Qssf {
    workload: Arc<Workload>,
    users: Vec<u32>,
    queues: Vec<u32>,
    names: Text,
    means: FxHashMap<Key, Mean>,
    /// The names that each user has begun to use last.
    recent_names: Vec<VecDeque<u32>>,
    /// What was known of each job present when it arrived.
    features: FxHashMap<JobId, [f64; FEATURES]>,
    examples: VecDeque<([f64; FEATURES], f64)>,
    ended: usize,
    next_training: usize,
    trees: Option<GradientBooster>,
}

impl Qssf {
    /// Names count as alike from this similarity, which is 1 less their edit distance over their length.
    const ALIKE: f64 = 0.6;
    const RECENT_NAMES: usize = 16;
    /// The trees are grown anew whenever the ended jobs have doubled, and then after so many more,
    /// from the last [`Qssf::EXAMPLES`].
    const FIRST_TRAINING: usize = 100;
    const TRAINING_STEP: usize = 50_000;
    const EXAMPLES: usize = 20_000;

    pub fn new(workload: &Arc<Workload>) -> Self {
        let (users, count) = workload.codes(job::USER.name);
        let jobs = &workload.trace.jobs;
        let names =
            jobs.column(job::NAME.name).or(jobs.column("group")).map(|it| it.to_text(&jobs.clock).distinct());
        Self {
            workload: workload.clone(),
            users,
            queues: workload.codes(job::QUEUE.name).0,
            names: names.unwrap_or_default(),
            means: FxHashMap::default(),
            recent_names: vec![VecDeque::new(); count],
            features: FxHashMap::default(),
            examples: VecDeque::new(),
            ended: 0,
            next_training: Self::FIRST_TRAINING,
            trees: None,
        }
    }

    fn key(&self, id: JobId) -> (Option<u32>, u32, i64) {
        let job = self.workload.job(id);
        let gpus = self.workload.requests[job.request.at()].amounts()[1];
        (self.names.code(job.row as usize), self.users[id.at()], gpus)
    }

    /// The rolling estimate in seconds, and how close the jobs behind it are, from 0 for the closest.
    fn rolling(&self, id: JobId) -> Option<(f64, usize)> {
        let (name, user, gpus) = self.key(id);
        let mean = |key: Key| self.means.get(&key).copied().unwrap_or_default();
        let is_known = name.is_none() || self.means.contains_key(&(name, None, None));
        let mut like = vec![(1.0, name)];
        if let Some(name) = name.filter(|_| !is_known).map(|name| self.names.word(name)) {
            let similarity =
                |other: &u32| (strsim::normalized_levenshtein(name, self.names.word(*other)), Some(*other));
            like = self.recent_names[user as usize]
                .iter()
                .map(similarity)
                .filter(|it| it.0 >= Self::ALIKE)
                .collect();
            like.sort_by(|left, right| right.0.total_cmp(&left.0));
            like.truncate(2);
        }
        let of_names = |user, gpus| {
            let mut sum = Mean::default();
            like.iter().for_each(|(_, name)| sum.add(mean((*name, user, gpus))));
            sum.get()
        };
        let named = [(Some(user), Some(gpus)), (Some(user), None), (None, None)]
            .into_iter()
            .map(|it| of_names(it.0, it.1));
        let others = [Some(user), None].into_iter().map(|user| mean((None, user, None)).get());
        named
            .chain(others)
            .enumerate()
            .find_map(|(at, mean)| Some((mean?, at + if is_known { 0 } else { 5 })))
    }

    fn train(&mut self) {
        let rows = self.examples.len();
        let cells: Vec<f64> =
            (0..FEATURES).flat_map(|at| self.examples.iter().map(move |it| it.0[at])).collect();
        let targets: Vec<f64> = self.examples.iter().map(|(_, target)| *target).collect();
        let mut trees = GradientBooster::default()
            .set_objective_type(ObjectiveType::SquaredLoss)
            .set_iterations(24)
            .set_learning_rate(0.2)
            .set_max_depth(4)
            .set_min_leaf_weight(10.0)
            .set_nbins(64)
            .set_parallel(false);
        let fitted = trees.fit_unweighted(&Matrix::new(&cells, rows, FEATURES), &targets, None);
        self.trees = fitted.ok().map(|()| trees).or(self.trees.take());
    }
}

impl Learner for Qssf {
    fn estimate(&mut self, id: JobId) -> Option<Duration> {
        let (rolling, closeness) = self.rolling(id)?;
        let job = self.workload.job(id);
        let [cpus, gpus, _] = self.workload.requests[job.request.at()].amounts().map(|amount| amount as f64);
        let user = self.means.get(&(None, Some(self.users[id.at()]), None)).and_then(|mean| mean.get());
        let [day, hour] = [Duration::DAY, Duration::HOUR].map(|unit| job.arrival.0.div_euclid(unit.0));
        let features = [
            libm::log1p(rolling),
            closeness as f64,
            libm::log1p(user.unwrap_or(rolling)),
            self.users[id.at()].into(),
            self.queues[id.at()].into(),
            gpus,
            cpus,
            day.rem_euclid(7) as f64,
            hour.rem_euclid(24) as f64,
        ];
        self.features.insert(id, features);
        // The trees predict the logarithm, since a few very long jobs would decide a fit of seconds.
        let predicted = self.trees.as_ref().map(|model| {
            let each = model.trees.iter().map(|tree| tree.predict_row_from_row_slice(&features, &f64::NAN));
            libm::expm1(model.base_score + each.sum::<f64>())
        });
        let seconds = predicted.filter(|it| *it > 0.0).map_or(rolling, |trees| 0.1 * rolling + 0.9 * trees);
        Some(Duration((seconds * 1e6) as i64))
    }

    fn ended(&mut self, id: JobId, runtime: Duration) {
        let (name, user, gpus) = self.key(id);
        if let Some(name) = name.filter(|_| !self.means.contains_key(&(name, Some(user), None))) {
            self.recent_names[user as usize].push_front(name);
            self.recent_names[user as usize].truncate(Self::RECENT_NAMES);
        }
        let keys = [(name, Some(user), Some(gpus)), (name, Some(user), None), (name, None, None)];
        let unnamed = name.map(|_| [(None, Some(user), None), (None, None, None)]);
        for key in keys.into_iter().chain(unnamed.into_iter().flatten()) {
            self.means.entry(key).or_default().add(Mean { sum: runtime.to_f64(), count: 1.0 });
        }
        if let Some(features) = self.features.remove(&id) {
            self.examples.push_front((features, libm::log1p(runtime.to_f64())));
            self.examples.truncate(Self::EXAMPLES);
            self.ended += 1;
            if self.ended == self.next_training {
                self.next_training += self.ended.min(Self::TRAINING_STEP);
                self.train();
            }
        }
    }
}
