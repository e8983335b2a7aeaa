//! Whether a queue grows without end. A replay is finite, so this goes by how its queue behaved.

use jobtrace_model::{Resource, Span, Time, Trace, job};

/// The queue is looked at so many times, at equal steps up to the last arrival.
const LOOKS: usize = 256;
/// A queue that holds less than this share of all work is taken for chance.
const LARGE: f64 = 0.02;

/// The work that waits, as shares of all the work of a run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Backlog {
    /// The most in the first quarter of the arrivals.
    early_peak: f64,
    /// The least in their last quarter.
    late_floor: f64,
    /// That at the last arrival.
    pub last: f64,
}

impl Backlog {
    /// A job's work is its run time times its amount of `resource`, and waits from its arrival for
    /// as long as the job did in all. `span` is that of the arrivals.
    pub fn of(schedule: &Trace, resource: Resource, span: Span) -> Self {
        let jobs = &schedule.jobs;
        let [submit, eligible, end] = [job::SUBMIT, job::ELIGIBLE, job::END].map(|key| jobs.values(key));
        let (runtime, amount) = (jobs.values(job::RUNTIME), resource.held(jobs));
        if span.length().0 == 0 {
            return Self::default();
        }
        let scale = LOOKS as f64 / span.length().0 as f64;
        let next_look = |time: Time| {
            if time > span.end {
                LOOKS
            } else {
                (((time - span.begin).0 as f64 * scale) as usize).min(LOOKS - 1)
            }
        };
        let (mut changes, mut all) = ([0.0; LOOKS + 1], 0.0);
        for row in 0..jobs.len() {
            let arrival = submit.get(row).max(eligible.get(row));
            let (Some(arrival), Some(end), Some(runtime)) = (arrival, end.get(row), runtime.get(row)) else {
                continue;
            };
            let work = amount.get(row).unwrap_or(0) as f64 * runtime.0 as f64;
            let (from, until) = (next_look(arrival), next_look(end - runtime));
            all += work;
            if from < until {
                changes[from] += work;
                changes[until] -= work;
            }
        }
        let mut sum = 0.0;
        let levels = changes.map(|change| {
            sum += change;
            // Rounding takes off what is left of adding and subtracting the same work.
            if sum > 0.0 { (sum / all * 1e9).round() / 1e9 } else { 0.0 }
        });
        Self {
            early_peak: levels[..LOOKS / 4].iter().copied().fold(0.0, f64::max),
            late_floor: levels[LOOKS * 3 / 4..LOOKS].iter().copied().fold(1.0, f64::min),
            last: levels[LOOKS - 1],
        }
    }

    /// Whether the queue stays large throughout the last quarter, and above all that it was in the
    /// first; or more work came than the machine can do, and some is left.
    pub fn grows(&self, offered_load: Option<f64>) -> bool {
        self.late_floor > self.early_peak.max(LARGE) || offered_load > Some(1.0) && self.last > 0.0
    }
}
