//! Columns that follow from the stored ones.

use jiff::civil::{Date, DateTime};
use rustc_hash::FxHashMap;

use crate::{Column, Duration, Error, Milli, Resource, Result, Text, Time, Trace, Values, job};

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
    Derived {
        name: "stretch",
        about: "turnaround / runtime",
        compute: |trace| {
            let (timings, runtime) = (Timings::of(trace), trace.jobs.values(job::RUNTIME));
            Ok(Column::floats((0..trace.len()).map(|row| {
                let runtime = runtime.get(row).filter(|runtime| *runtime > Duration::ZERO)?;
                Some(timings.turnaround(row)?.0 as f64 / runtime.0 as f64)
            })))
        },
    },
    Derived {
        name: "limit_used",
        about: "runtime / time_limit; above 1 if it outran its limit",
        compute: |trace| {
            let timings = Timings::of(trace);
            Ok(Column::floats((0..trace.len()).map(|row| timings.limit_used(row))))
        },
    },
    Derived {
        name: "size_class",
        about: "Its size up to a power of two, as `5-8 GPUs`; in CPUs if no job has a GPU",
        compute: |trace| Ok(size_class(trace)),
    },
    Derived {
        name: "runtime_class",
        about: "Its run time as one of <1m, 1m-10m, 10m-1h, 1h-6h, 6h-1d and >=1d",
        compute: |trace| {
            let runtime = trace.jobs.values(job::RUNTIME);
            let class =
                |length| RUNTIME_CLASSES.partition_point(|(from, _)| *from <= length).max(1) as u32 - 1;
            let classes = (0..trace.len()).map(|row| runtime.get(row).map(class));
            Ok(Column::Text(Text::from_codes(RUNTIME_CLASSES.map(|(_, name)| name), classes)))
        },
    },
    Derived {
        name: "month",
        about: "The month of its submission, as 2024-03",
        compute: |trace| by_date(trace, "month", |date| format!("{:04}-{:02}", date.year(), date.month())),
    },
    Derived {
        name: "week",
        about: "The ISO week of its submission, as 2024-W09",
        compute: |trace| by_date(trace, "week", |date| date.strftime("%G-W%V").to_string()),
    },
    Derived {
        name: "day",
        about: "The day of its submission, as 2024-03-01",
        compute: |trace| by_date(trace, "day", |date| date.to_string()),
    },
    Derived {
        name: "weekday",
        about: "The weekday of its submission, as Monday",
        compute: |trace| {
            by_date(trace, "weekday", |date| WEEKDAYS[date.weekday().to_monday_zero_offset() as usize].into())
        },
    },
    Derived {
        name: "hour",
        about: "The hour of its submission, 0 to 23",
        compute: |trace| {
            Ok(Column::of(submit_dates(trace, "hour")?.map(|date| Some(i64::from(date?.hour())))))
        },
    },
];

/// The stored columns that the derived column `name` needs besides a job's times and size.
pub fn sources(name: &str) -> &'static [&'static str] {
    match name {
        "eligible_wait" => &["eligible"],
        "limit_used" => &["time_limit"],
        _ => &[],
    }
}

/// Where `word` stands among the words of the column `name`, if those have an order of their own.
pub fn place(name: &str, word: &str) -> Option<f64> {
    match name {
        "weekday" => WEEKDAYS.iter().position(|day| *day == word).map(|at| at as f64),
        "runtime_class" => RUNTIME_CLASSES.iter().position(|(_, class)| *class == word).map(|at| at as f64),
        "size_class" if word.starts_with('<') => Some(0.5),
        "size_class" => word.split(['-', ' ']).next()?.parse().ok(),
        _ => None,
    }
}

const RUNTIME_CLASSES: [(Duration, &str); 6] = [
    (Duration::ZERO, "<1m"),
    (Duration::MINUTE, "1m-10m"),
    (Duration::seconds(600), "10m-1h"),
    (Duration::HOUR, "1h-6h"),
    (Duration::seconds(6 * 3600), "6h-1d"),
    (Duration::DAY, ">=1d"),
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
    limit: Values<'a, Duration>,
}

impl<'a> Timings<'a> {
    /// The timings of this trace's jobs.
    pub fn of(trace: &'a Trace) -> Self {
        let [submit, eligible, start, end] =
            [job::SUBMIT, job::ELIGIBLE, job::START, job::END].map(|key| trace.jobs.values(key));
        let [runtime, limit] = [job::RUNTIME, job::TIME_LIMIT].map(|key| trace.jobs.values(key));
        Self { submit, eligible, start, end, runtime, limit }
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

    /// The run time over the time limit, if there is a limit.
    #[inline]
    pub fn limit_used(&self, row: usize) -> Option<f64> {
        let limit = self.limit.get(row).filter(|it| *it > Duration::ZERO && *it != Duration::UNLIMITED)?;
        Some(self.runtime.get(row)?.0 as f64 / limit.0 as f64)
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

/// A column of words that depend on the day of submission alone.
fn by_date(trace: &Trace, column: &str, word: fn(Date) -> String) -> Result<Column> {
    let (mut words, mut codes) = (Vec::new(), FxHashMap::default());
    let mut code = |wall: DateTime| {
        *codes.entry(wall.date()).or_insert_with(|| {
            words.push(word(wall.date()));
            words.len() as u32 - 1
        })
    };
    let days: Vec<Option<u32>> = submit_dates(trace, column)?.map(|wall| wall.map(&mut code)).collect();
    Ok(Column::Text(Text::from_codes(words, days)))
}

fn size_class(trace: &Trace) -> Column {
    let has_gpus = trace.jobs.values(job::GPUS).known().any(|gpus| gpus > Milli::ZERO);
    let (noun, key) = if has_gpus { ("GPU", job::GPUS) } else { ("CPU", job::CPUS) };
    let small = [format!("0 {noun}s"), format!("<1 {noun}"), format!("1 {noun}"), format!("2 {noun}s")];
    let large = (1..62).map(|power| format!("{}-{} {noun}s", (1_u64 << power) + 1, 2_u64 << power));
    let class = |size: Milli| match size.0 {
        ..=0 => 0,
        1..1000 => 1,
        size => 2 + (size as u64).div_ceil(1000).next_power_of_two().ilog2(),
    };
    let sizes = trace.jobs.values(key);
    let classes = (0..trace.len()).map(|row| sizes.get(row).map(class));
    Column::Text(Text::from_codes(small.into_iter().chain(large), classes))
}
