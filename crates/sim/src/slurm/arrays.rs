//! The throttles of job arrays.
//!
//! `sacct` shows a throttle only while some tasks are pending. But a task that one holds back becomes
//! eligible only when another has ended, and that stays in the log.

use jobtrace_model::{Notes, Span, Steps, Table, Text, Time, job, slurm::ARRAY_THROTTLE};

/// For each word of `arrays`, the most of its tasks that may run at once.
pub(super) fn throttles(jobs: &Table, arrays: &Text, notes: &mut Notes) -> Vec<Option<i64>> {
    let [eligible, start, end] = [job::ELIGIBLE, job::START, job::END].map(|key| jobs.values(key));
    let (stated, mut tasks) = (jobs.values(ARRAY_THROTTLE), vec![Vec::new(); arrays.words().len()]);
    (0..jobs.len()).for_each(|row| arrays.code(row).into_iter().for_each(|at| tasks[at as usize].push(row)));
    let shown = |rows: &[usize]| {
        let ran = || rows.iter().filter_map(|row| Some((*row, start.get(*row)?)));
        let first_end = ran().filter_map(|(row, begin)| end.get(row).filter(|end| *end > begin)).min()?;
        ran().find(|(row, begin)| eligible.get(*row).is_some_and(|it| (first_end..=*begin).contains(&it)))?;
        let spans = ran().map(|(row, begin)| (Span { begin, end: end.get(row).unwrap_or(Time::NEVER) }, 1));
        Some(Steps::from_spans(spans).peak())
    };
    let mut inferred = 0;
    let throttle = |rows: &Vec<usize>| {
        let most =
            rows.iter().find_map(|row| stated.get(*row)).or_else(|| shown(rows).inspect(|_| inferred += 1));
        most.filter(|most| *most > 0)
    };
    let throttles = tasks.iter().map(throttle).collect();
    notes.count(
        inferred,
        "array",
        "whose tasks became eligible in turns, throttled to the most that ran at once",
    );
    throttles
}
