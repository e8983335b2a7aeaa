//! Columns that follow from the stored ones.

use jiff::civil::DateTime;

use crate::{Column, Duration, Error, Resource, Result, Text, Time, Trace, Values, job};

/// A column that is computed when it is asked for.
pub struct Derived {
    /// Its name.
    pub name: &'static str,
    /// What it means.
    pub about: &'static str,
    pub(crate) compute: fn(&Trace) -> Result<Column>,
}

/// Every derived column.
pub const ALL: &[Derived] = &[
    Derived {
        name: "wait",
        about: "Seconds of its turnaround in which it did not run",
        compute: |trace| Ok(Timings::column(trace, Timings::wait)),
    },
    Derived {
        name: "eligible_wait",
        about: "Its wait, less the time before it was eligible",
        compute: |trace| Ok(Timings::column(trace, Timings::eligible_wait)),
    },
    Derived {
        name: "turnaround",
        about: "Seconds from its submission to its last end",
        compute: |trace| Ok(Timings::column(trace, Timings::turnaround)),
    },
    Derived {
        name: "bounded_slowdown",
        about: "max(1, turnaround / max(runtime, 10 s))",
        compute: |trace| {
            let timings = Timings::of(trace);
            Ok(Column::floats((0..trace.len()).map(|row| timings.bounded_slowdown(row, SLOWDOWN_BOUND))))
        },
    },
    Derived {
        name: "cpu_hours",
        about: "CPUs times hours run",
        compute: |trace| Ok(hours(trace, Resource::Cpus)),
    },
    Derived {
        name: "gpu_hours",
        about: "GPUs times hours run",
        compute: |trace| Ok(hours(trace, Resource::Gpus)),
    },
    Derived { name: "month", about: "The month of its submission, as 2024-03", compute: month },
    Derived { name: "weekday", about: "The weekday of its submission, as Monday", compute: weekday },
    Derived {
        name: "hour",
        about: "The hour of its submission, 0 to 23",
        compute: |trace| {
            Ok(Column::of(submit_dates(trace, "hour")?.map(|date| Some(i64::from(date?.hour())))))
        },
    },
];

/// Shorter run times count as this in a bounded slowdown, unless another bound is given.
pub const SLOWDOWN_BOUND: Duration = Duration::seconds(10);

/// The names in the `weekday` column, in order.
pub const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// The waits and turnarounds of a trace's jobs, row by row. A job that never started has none.
#[derive(Clone, Copy, Debug)]
pub struct Timings<'a> {
    submit: Values<'a, Time>,
    eligible: Values<'a, Time>,
    start: Values<'a, Time>,
    end: Values<'a, Time>,
    runtime: Values<'a, Duration>,
}

impl<'a> Timings<'a> {
    /// The timings of this trace's jobs.
    pub fn of(trace: &'a Trace) -> Self {
        let [submit, eligible, start, end] =
            [job::SUBMIT, job::ELIGIBLE, job::START, job::END].map(|key| trace.jobs.values(key));
        Self { submit, eligible, start, end, runtime: trace.jobs.values(job::RUNTIME) }
    }

    fn column(trace: &'a Trace, cell: fn(&Self, usize) -> Option<Duration>) -> Column {
        let timings = Self::of(trace);
        Column::of((0..trace.len()).map(|row| cell(&timings, row)))
    }

    /// From submission to the last end; unknown while the job is unfinished.
    #[inline]
    pub fn turnaround(&self, row: usize) -> Option<Duration> {
        self.runtime.get(row)?;
        Some(self.end.get(row)? - self.submit.get(row)?)
    }

    /// The turnaround less the time running; for an unfinished job, the time until it started.
    #[inline]
    pub fn wait(&self, row: usize) -> Option<Duration> {
        match (self.turnaround(row), self.runtime.get(row)) {
            (Some(turnaround), Some(runtime)) => Some(turnaround - runtime),
            _ => Some(self.start.get(row)? - self.submit.get(row)?),
        }
    }

    /// The wait less the time before the job was eligible.
    #[inline]
    pub fn eligible_wait(&self, row: usize) -> Option<Duration> {
        let (wait, submit) = (self.wait(row)?, self.submit.get(row)?);
        let held = self.eligible.get(row).map_or(Duration::ZERO, |eligible| eligible - submit);
        Some(wait - held.min(wait).max(Duration::ZERO))
    }

    /// max(1, turnaround / max(run time, `bound`)).
    #[inline]
    pub fn bounded_slowdown(&self, row: usize, bound: Duration) -> Option<f64> {
        let (turnaround, runtime) = (self.turnaround(row)?, self.runtime.get(row)?.max(bound));
        (runtime > Duration::ZERO).then(|| (turnaround.0 as f64 / runtime.0 as f64).max(1.0))
    }
}

fn hours(trace: &Trace, resource: Resource) -> Column {
    let held = trace.held(resource);
    let mut hours = vec![None; trace.len()];
    for run in trace.runs() {
        if let Some(amount) = run.cell(&held) {
            *hours[run.job.row()].get_or_insert(0) += i128::from(amount) * i128::from(run.length.0);
        }
    }
    Column::floats(hours.into_iter().map(|work| Some(resource.hours(work?))))
}

fn submit_dates(trace: &Trace, column: &str) -> Result<impl Iterator<Item = Option<DateTime>>> {
    if trace.clock().origin().is_none() {
        return Err(Error::input(format!("`{column}` needs dates, and this trace only counts seconds"))
            .hint("pass --origin DATE, the date of its time 0"));
    }
    let submit = trace.jobs.values(job::SUBMIT);
    Ok((0..trace.len()).map(move |row| trace.clock().wall(submit.get(row)?)))
}

fn month(trace: &Trace) -> Result<Column> {
    let number = |date: DateTime| i32::from(date.year()) * 12 + i32::from(date.month()) - 1;
    let months: Vec<Option<i32>> = submit_dates(trace, "month")?.map(|date| date.map(number)).collect();
    let first = months.iter().flatten().copied().min().unwrap_or(0);
    let last = months.iter().flatten().copied().max().unwrap_or(0);
    let words =
        (first..=last).map(|month| format!("{:04}-{:02}", month.div_euclid(12), month.rem_euclid(12) + 1));
    Ok(Column::Text(Text::from_codes(words, months.iter().map(|month| Some(((*month)? - first) as u32)))))
}

fn weekday(trace: &Trace) -> Result<Column> {
    let days =
        submit_dates(trace, "weekday")?.map(|date| Some(date?.weekday().to_monday_zero_offset() as u32));
    Ok(Column::Text(Text::from_codes(WEEKDAYS, days)))
}
