//! Choosing and changing the jobs of a trace once it is read.

use std::path::PathBuf;

use jobtrace_expr::Filter;
use jobtrace_formats::{ParseOptions, Sheet, Source, parse_time};
use jobtrace_model::{Bytes, Duration, Error, Requests, Result, Trace, Window};
use jobtrace_workload::{self as workload, Factor, Limits, Resampler, Resampling, Sample};

use crate::Context;

/// Which jobs to keep and how to change them. The options apply in the order of the fields.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Shaping, in this order")]
pub struct ShapeOptions {
    /// Add the columns of another table, such as estimates from `table groups`
    #[arg(long, value_name = "FILE", requires = "on")]
    pub join: Option<PathBuf>,
    /// A table that has been read already, in place of that file.
    #[arg(skip)]
    pub joined: Option<jobtrace_model::Table>,
    /// The columns in which a job and its row of that table agree
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', requires = "join")]
    pub on: Vec<String>,
    /// Keep the jobs for which this holds: 'gpus >= 8 and state == "failed" and runtime > 2h'
    #[arg(long = "where", value_name = "EXPR")]
    pub r#where: Vec<String>,
    /// From this date on, or this duration on a relative clock
    #[arg(long, value_name = "T")]
    pub since: Option<String>,
    /// Up to, but not including, this date or duration
    #[arg(long, value_name = "T")]
    pub until: Option<String>,
    /// Keep the first N jobs submitted
    #[arg(long, value_name = "N")]
    pub head: Option<usize>,
    /// Keep jobs drawn at random: a number (1000) or a share (10%)
    #[arg(long, value_name = "SIZE")]
    pub sample: Option<Sample>,
    /// Multiply each job's CPUs by this, such as 1/16; rounded down, but never to zero
    #[arg(long, value_name = "X")]
    pub scale_cpus: Option<Factor>,
    /// Give every job this much memory for each CPU, such as 512MiB
    #[arg(long, value_name = "SIZE")]
    pub memory_per_cpu: Option<Bytes>,
    /// Mark every job as one that may be preempted, or with `false` as one that may not
    #[arg(long, value_name = "true|false", num_args = 0..=1, default_missing_value = "true", hide_possible_values = true,
          value_parser = clap::builder::BoolishValueParser::new())]
    pub preemptible: Option<bool>,
    /// Cut requests down to what the machine has, or to limits such as gpus=8,cpus=96
    #[arg(long, value_name = "LIMITS", num_args = 0..=1, default_missing_value = "platform")]
    pub clamp: Option<Limits>,
    /// Make another trace like this one, by --seed: users, weeks, windows[:length=4w] or shift[:by=5m]
    #[arg(long, value_name = "METHOD")]
    pub resample: Option<Resampling>,
    /// Stretch arrivals to this offered load, such as 0.9
    #[arg(long, value_name = "X")]
    pub load: Option<f64>,
    /// Let this many jobs arrive at the start of each minute, as PAI's simulator does
    #[arg(long, value_name = "N", conflicts_with = "load")]
    pub rate: Option<f64>,
    /// With --rate, let them arrive in a random order
    #[arg(long, requires = "rate")]
    pub shuffle: bool,
    /// Count seconds from the first submit, which becomes 0, or T
    #[arg(long, value_name = "T", num_args = 0..=1, default_missing_value = "0")]
    pub rebase: Option<Duration>,
    /// Count seconds from this date or duration, such as that of --since
    #[arg(long, value_name = "T", conflicts_with = "rebase")]
    pub zero_at: Option<String>,
    /// Replace the names of users, accounts and jobs by labels, and drop the log's extra columns
    #[arg(long)]
    pub anonymize: bool,
}

impl ShapeOptions {
    fn filters(&self) -> Result<Vec<Filter>> {
        self.r#where.iter().map(|text| text.parse().map_err(in_flag("--where"))).collect()
    }

    /// The columns that shaping looks at.
    pub(super) fn columns(&self) -> Result<Vec<String>> {
        let mut columns: Vec<String> = self.filters()?.iter().flat_map(Filter::columns).collect();
        columns.extend(self.on.iter().cloned());
        columns.extend(self.resample.map(|_| "user".to_owned()));
        let sizes = Requests::COLUMNS.iter().filter(|_| self.clamp.is_some() || self.scale_cpus.is_some());
        let people = ["user", "account"].iter().filter(|_| self.anonymize);
        let asked = ["requested_cpus", "shapes"].iter().filter(|_| self.memory_per_cpu.is_some());
        columns.extend(sizes.chain(people).chain(asked).map(|name| (*name).to_owned()));
        Ok(columns)
    }

    /// Shapes a trace, which has its platform already.
    pub fn apply(&self, mut trace: Trace, context: &Context) -> Result<Trace> {
        if let Some(table) = &self.joined {
            workload::join(&mut trace, table, &self.on)?;
        } else if let Some(path) = &self.join {
            let on: Vec<&str> = self.on.iter().map(String::as_str).collect();
            let sheet = Sheet::read(Source::open(path, &context.progress)?, &on, &ParseOptions::default())?;
            workload::join(&mut trace, &sheet.table, &self.on)
                .map_err(|error| error.in_file(path.display()))?;
        }
        for filter in self.filters()? {
            trace =
                filter.apply(&trace, |text| parse_time(text, trace.clock())).map_err(in_flag("--where"))?;
        }
        self.set_window(&mut trace)?;
        if let Some(count) = self.head {
            trace = workload::head(&trace, count);
        }
        if let Some(size) = self.sample {
            trace = workload::sample(&trace, size, context.seed);
        }
        if let Some(factor) = self.scale_cpus {
            workload::scale_cpus(&mut trace, factor);
        }
        if let Some(each) = self.memory_per_cpu {
            workload::set_memory_per_cpu(&mut trace, each);
        }
        if let Some(preemptible) = self.preemptible {
            workload::set_preemptible(&mut trace, preemptible);
        }
        if let Some(limits) = self.clamp {
            workload::clamp(&mut trace, limits)?;
        }
        if let Some(method) = self.resample {
            trace = Resampler::new(&trace, method)?.draw(context.seed);
        }
        if let Some(load) = self.load {
            trace = workload::stretch_to_load(&trace, load)?;
        }
        if let Some(rate) = self.rate {
            trace = workload::at_rate(&trace, rate, self.shuffle.then_some(context.seed))?;
        }
        if let Some(first) = self.rebase {
            workload::rebase(&mut trace, first);
        }
        if let Some(text) = &self.zero_at {
            let zero = parse_time(text, trace.clock()).map_err(in_flag("--zero-at"))?;
            workload::count_from(&mut trace, zero);
        }
        if self.anonymize {
            workload::anonymize(&mut trace);
        }
        Ok(trace)
    }

    fn set_window(&self, trace: &mut Trace) -> Result<()> {
        let time = |text: &Option<String>, flag| {
            text.as_ref().map(|text| parse_time(text, trace.clock()).map_err(in_flag(flag)))
        };
        let (since, until) =
            (time(&self.since, "--since").transpose()?, time(&self.until, "--until").transpose()?);
        if since.zip(until).is_some_and(|(since, until)| until <= since) {
            return Err(
                Error::usage("--until is not after --since").hint("the window leaves out --until itself")
            );
        }
        if since.or(until).is_some() {
            trace.window =
                Window { since: since.or(trace.window.since), until: until.or(trace.window.until) };
            let [submit, start] =
                [jobtrace_model::job::SUBMIT, jobtrace_model::job::START].map(|key| trace.jobs.values(key));
            let inside = |row: &usize| {
                submit.get(*row).or(start.get(*row)).is_some_and(|time| trace.window.contains(time))
            };
            let outside = trace.len() - (0..trace.len()).filter(inside).count();
            let span = trace.span().filter(|_| outside == trace.len());
            let range = span.map(|span| {
                format!(
                    "; the log runs from {} to {}",
                    trace.clock().show(span.begin),
                    trace.clock().show(span.end)
                )
            });
            trace.notes.count(
                outside,
                "job",
                format_args!("arrived outside --since and --until{}", range.unwrap_or_default()),
            );
        }
        Ok(())
    }
}

pub(super) fn in_flag(flag: &'static str) -> impl Fn(Error) -> Error {
    move |error| error.in_field(flag)
}
