//! The runs of jobs. Most jobs have one, which their own row describes; only the others cost memory.

use std::ops::Range;

use crate::{Column, Duration, JobIndex, Key, Span, Table, Time, Trace, Values, job};

/// A row for each run of each job that has several, in the order of the jobs and then of time.
///
/// Such a job's own row sums them up: it is its last run's, but for the first `submit`, `eligible`
/// and `start`, and the sums of `runtime` and `overhead`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Runs {
    /// The job of each row; these ascend.
    pub jobs: Vec<JobIndex>,
    /// The rows, with the columns of the job table. A column that it lacks has the job's values.
    pub rows: Table,
}

impl Runs {
    /// The rows of `job`: none if it has at most one run.
    pub fn of(&self, job: JobIndex) -> Range<usize> {
        self.jobs.partition_point(|other| *other < job)..self.jobs.partition_point(|other| *other <= job)
    }
}

/// One stretch in which a job held resources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    /// Whose run it is.
    pub job: JobIndex,
    /// Its row in [`Runs::rows`], if its job has several.
    pub part: Option<u32>,
    /// When it started, if known.
    pub start: Option<Time>,
    /// How long it ran, or had run when last seen.
    pub length: Duration,
}

impl Run {
    /// When it held its resources. This goes by its length and not its end, so that neither a change
    /// of daylight time nor a suspension counts as use.
    #[inline]
    pub fn span(&self) -> Option<Span> {
        self.start.map(|begin| Span { begin, end: begin + self.length })
    }

    /// Its own cell of a column, given that column in the jobs and in [`Runs::rows`].
    #[inline]
    pub fn cell(&self, [jobs, parts]: &[Values<'_, i64>; 2]) -> Option<i64> {
        match self.part {
            Some(part) if !parts.is_empty() => parts.get(part as usize),
            _ => jobs.get(self.job.row()),
        }
    }
}

/// The start and length of a row's run, if it ran.
fn timing(table: &Table) -> impl Fn(usize) -> Option<(Option<Time>, Duration)> + Copy {
    let (start, runtime, elapsed) =
        (table.values(job::START), table.values(job::RUNTIME), table.values(job::ELAPSED));
    move |row| Some((start.get(row), runtime.get(row).or_else(|| elapsed.get(row))?))
}

impl Trace {
    /// Every run, in the order of the jobs. A job that never ran has none.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.runs_of(0..self.len())
    }

    /// The runs of the jobs in these rows.
    pub fn runs_of(&self, rows: Range<usize>) -> impl Iterator<Item = Run> {
        let (whole, parts) = (timing(&self.jobs), timing(&self.runs.rows));
        let (mut row, mut part) = (rows.start, self.runs.of(JobIndex::of(rows.start)).start);
        std::iter::from_fn(move || {
            while row < rows.end {
                let job = JobIndex::of(row);
                let (timing, own) = if self.runs.jobs.get(part) == Some(&job) {
                    part += 1;
                    row += usize::from(self.runs.jobs.get(part) != Some(&job));
                    (parts(part - 1), Some(part as u32 - 1))
                } else {
                    row += 1;
                    (whole(job.row()), None)
                };
                if let Some((start, length)) = timing {
                    return Some(Run { job, part: own, start, length });
                }
            }
            None
        })
    }

    /// The trace of a table with a row for each run. `first[row]` is the row of the first run of
    /// the same job, and a job's runs come in order of time. Jobs stand where their first runs did.
    pub fn from_runs(mut rows: Table, first: &[u32]) -> Self {
        rows.remove(job::RUN.name);
        let firsts: Vec<u32> =
            (0..).zip(first).filter(|(row, first)| row == *first).map(|(row, _)| row).collect();
        if firsts.len() == rows.len() {
            return Self::new(rows);
        }
        let job_of = |row: u32| JobIndex::of(firsts.partition_point(|other| *other < first[row as usize]));
        let later = (0..).zip(first).filter(|(row, first)| row != *first);
        let mut parts: Vec<(JobIndex, u32)> =
            later.flat_map(|(row, first)| [(job_of(row), *first), (job_of(row), row)]).collect();
        parts.sort_unstable();
        parts.dedup();

        let mut lasts = firsts.clone();
        parts.iter().for_each(|(job, row)| lasts[job.row()] = *row);
        let (jobs, part_rows): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let runs = Runs { jobs, rows: rows.take(&part_rows) };
        // Column by column, so that the old table and the new are never both whole in memory.
        let mut jobs = Table::new(lasts.len(), rows.clock.clone());
        for name in runs.rows.names() {
            jobs.set(name, rows.remove(name).expect("the runs have the rows' columns").take(&lasts));
        }
        let mut trace = Self::new(jobs);
        trace.set_runs(runs);
        trace
    }

    /// Gives jobs their separate runs, and makes the times in their own rows sum those up.
    pub fn set_runs(&mut self, runs: Runs) {
        self.runs = runs;
        let Runs { jobs, rows } = &self.runs;
        let mut at = 0;
        let mut ranges = Vec::new();
        for same in jobs.chunk_by(|left, right| left == right) {
            ranges.push((same[0].row(), at..at + same.len()));
            at += same.len();
        }
        for key in [job::SUBMIT, job::ELIGIBLE, job::START] {
            let times = rows.values(key);
            let first = |(job, parts): &(usize, Range<usize>)| {
                Some((*job, Some(parts.clone().find_map(|at| times.get(at))?)))
            };
            self.jobs.edit(key, ranges.iter().filter_map(first));
        }
        let ends = rows.values(job::END);
        self.jobs.edit(job::END, ranges.iter().map(|(job, parts)| (*job, ends.get(parts.end - 1))));
        let sum = |key: Key<Duration>, parts: &Range<usize>| {
            let lengths = rows.values(key);
            parts.clone().filter_map(|at| lengths.get(at)).reduce(|sum, length| sum + length)
        };
        let (mut runtimes, mut unfinished) = (Vec::new(), Vec::new());
        for (job, parts) in &ranges {
            let (ran, running) = (sum(job::RUNTIME, parts), sum(job::ELAPSED, parts));
            runtimes.push((*job, ran.filter(|_| running.is_none())));
            unfinished.push((*job, running.map(|running| running + ran.unwrap_or_default())));
        }
        self.jobs.edit(job::RUNTIME, runtimes);
        self.jobs.edit(job::ELAPSED, unfinished);
        self.jobs.edit(job::OVERHEAD, ranges.iter().map(|(job, parts)| (*job, sum(job::OVERHEAD, parts))));
    }

    /// The job table: a row for each run, and one for each job that never ran. With `names`, just
    /// those columns, derived ones included.
    pub fn job_table(&self, names: Option<&[String]>) -> crate::Result<Table> {
        let (mut job_rows, mut own_rows, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        let several = !self.runs.jobs.is_empty();
        let mut part = 0;
        for row in 0..if several { self.len() as u32 } else { 0 } {
            let count = self.runs.jobs[part..].iter().take_while(|job| job.0 == row).count();
            for run in 0..count.max(1) {
                job_rows.push(row);
                own_rows.push(if count == 0 { row } else { (self.len() + part + run) as u32 });
                numbers.push(Some(run as i64 + 1));
            }
            part += count;
        }
        let mut table =
            Table::new(if several { job_rows.len() } else { self.len() }, self.jobs.clock.clone());
        let mut stored: Vec<String> = self.jobs.names().chain([job::RUN.name]).map(str::to_owned).collect();
        stored.sort_by_key(|name| job::position(name));
        for name in names.unwrap_or(&stored) {
            let column = match self.runs.rows.column(name) {
                _ if name == job::RUN.name && several => Column::of(numbers.iter().copied()),
                _ if !several => self.column(name)?,
                Some(own) => {
                    let parts = [(self.jobs.column(name), self.len()), (Some(own), own.len())];
                    Column::concat(&parts, &table.clock).take(&own_rows)
                }
                None => self.column(name)?.take(&job_rows),
            };
            table.set(name, column);
        }
        Ok(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Clock;

    fn requeued() -> Trace {
        let rows = Table::new(3, Clock::default())
            .with("job_id", Column::text(["a", "b", "a"].map(Some)))
            .with("start", Column::of([0, 5, 20].map(|time| Some(Time(time)))))
            .with("runtime", Column::of([6, 1, 9].map(|length| Some(Duration(length)))));
        Trace::from_runs(rows, &[0, 1, 0])
    }

    #[test]
    fn a_job_sums_up_its_runs() {
        let trace = requeued();
        assert_eq!(trace.jobs.values(job::RUNTIME).known().collect::<Vec<_>>(), [Duration(15), Duration(1)]);
        assert_eq!(trace.jobs.values(job::START).get(0), Some(Time(0)));
        let runs: Vec<_> = trace.runs().map(|run| (run.job.0, run.length.0)).collect();
        assert_eq!(runs, [(0, 6), (0, 9), (1, 1)]);
    }

    #[test]
    fn the_job_table_has_a_numbered_row_for_each_run() {
        let table = requeued().take(&[1, 0]).job_table(None).unwrap();
        assert_eq!(table.values(job::RUN).known().collect::<Vec<_>>(), [1, 1, 2]);
        assert_eq!(table.values(job::START).known().collect::<Vec<_>>(), [Time(5), Time(0), Time(20)]);
    }
}
