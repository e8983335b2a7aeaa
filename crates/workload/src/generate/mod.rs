//! Synthetic workloads. Each model is one file and one line in [`MODELS`].

mod gpu;
mod lublin;
mod mmc;
mod rhythm;

use jobtrace_model::{Clock, Column, Duration, Error, Platform, Resource, Result, Table, Trace, Unit, job};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use rhythm::Rhythm;

/// What to generate.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// How many jobs.
    pub jobs: usize,
    /// The machine; if `None`, the model's own.
    pub platform: Option<Platform>,
    /// The offered load; if `None`, the model's own.
    pub load: Option<f64>,
    /// The share of jobs that use part of a GPU; if `None`, the model's own.
    pub shares: Option<f64>,
    /// Fixes all randomness.
    pub seed: u64,
}

/// A model of a workload.
pub struct Model {
    /// Its name.
    pub name: &'static str,
    /// What it is.
    pub about: &'static str,
    /// What its jobs are sized and its load is measured in.
    resource: Resource,
    platform: fn() -> Platform,
    draw: fn(&Wanted, &Platform, &mut Pcg64Mcg) -> Drawn,
}

/// Jobs that have no submit times yet.
struct Drawn {
    jobs: Table,
    /// The seconds from each job to the next, were all hours of the day alike.
    gaps: Vec<f64>,
    rhythm: Rhythm,
    /// The load if none is asked for; if `None`, whatever the gaps give.
    load: Option<f64>,
}

/// Every model.
pub const MODELS: &[Model] = &[lublin::MODEL, gpu::MODEL, mmc::MODEL];

impl Model {
    /// The most jobs that can be generated at once.
    pub const MOST_JOBS: usize = 200_000_000;

    /// The model of this name.
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = MODELS.iter().find(|model| model.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::unknown("model", name, MODELS.iter().map(|model| model.name)))
    }

    /// A workload, with its platform.
    pub fn generate(&self, wanted: &Wanted) -> Result<Trace> {
        let platform = wanted.platform.clone().unwrap_or_else(self.platform);
        let Some(capacity) = platform.total(self.resource).filter(|total| *total >= 1000) else {
            return Err(Error::usage(format!(
                "the model {} needs a machine with {}",
                self.name,
                self.resource.noun()
            ))
            .hint(format!("pass --{0} N, or --nodes N and --{0}-per-node N", self.resource.name())));
        };
        if !(1..=Self::MOST_JOBS).contains(&wanted.jobs) {
            return Err(Error::usage(format!("--jobs must be from 1 to {}", Self::MOST_JOBS)));
        } else if wanted.load.is_some_and(|load| !(load.is_finite() && load > 0.0)) {
            return Err(Error::usage("a load must be above 0").hint("0.9 is 90% of the machine"));
        } else if wanted.shares.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
            return Err(Error::usage("--shares must be from 0 to 1").hint("0.2 is a fifth of the jobs"));
        }
        let Drawn { jobs, gaps, rhythm, load } =
            (self.draw)(wanted, &platform, &mut Pcg64Mcg::seed_from_u64(wanted.seed));
        let (sizes, runtimes) = (self.resource.held(&jobs), jobs.values(job::RUNTIME));
        let work: f64 =
            sizes.known().zip(runtimes.known()).map(|(size, ran)| size as f64 * ran.to_f64()).sum();
        let span = wanted.load.or(load).map(|load| work / capacity as f64 / load);
        if span.is_some_and(|span| span > Duration(Unit::Time.limit()).to_f64() / 4.0) {
            return Err(
                Error::usage("the arrivals would span thousands of years").hint("ask for a higher load")
            );
        }
        let mut table = jobs
            .with(job::ID.name, Column::numbers(Unit::Id, (1..=wanted.jobs as i64).map(Some)))
            .with(job::SUBMIT.name, Column::of(rhythm.submit_times(&gaps, span).map(Some)));
        table.sort_columns(job::position);
        let header = vec![format!(
            "Note: a synthetic workload, by jobtrace's model {} with seed {}",
            self.name, wanted.seed
        )];
        Ok(Trace { platform: Some(platform), header, ..Trace::new(table) })
    }
}

fn empty_table(jobs: usize) -> Table {
    Table::new(jobs, Clock::default())
}

/// A column of names such as `u7`, from their numbers.
fn labels(prefix: &str, numbers: impl Iterator<Item = u32> + Clone) -> Column {
    let words = (0..=numbers.clone().max().unwrap_or(0)).map(|number| format!("{prefix}{}", number + 1));
    Column::Text(jobtrace_model::Text::from_codes(words, numbers.map(Some)))
}

#[cfg(test)]
mod tests {
    use jobtrace_model::Milli;

    use super::*;

    fn generate(model: &str, wanted: Wanted) -> Trace {
        Model::named(model).unwrap().generate(&Wanted { jobs: 20_000, ..wanted }).unwrap()
    }

    fn share(sizes: &[Milli], test: impl Fn(i64) -> bool) -> f64 {
        sizes.iter().filter(|size| test(size.0)).count() as f64 / sizes.len() as f64
    }

    #[test]
    fn every_model_meets_the_load_and_follows_its_seed() {
        for model in MODELS {
            let trace = generate(model.name, Wanted { load: Some(0.7), ..Wanted::default() });
            let load = trace.offered_load(model.resource, trace.whole_period().unwrap().arrivals).unwrap();
            assert!((load - 0.7).abs() < 1e-3, "{} gives {load}", model.name);
            assert!(trace.jobs.values(job::SUBMIT).known().is_sorted());
            assert_eq!(trace, generate(model.name, Wanted { load: Some(0.7), ..Wanted::default() }));
            assert_ne!(
                trace.jobs,
                generate(model.name, Wanted { load: Some(0.7), seed: 1, ..Wanted::default() }).jobs
            );
        }
    }

    #[test]
    fn lublin_has_the_published_sizes_and_a_daily_cycle_on_any_machine() {
        for cpus in [1, 100, 128, 4096] {
            let platform = Some(Platform::pool(Some(Milli::whole(cpus)), None));
            let trace = generate("lublin", Wanted { platform, load: Some(0.5), ..Wanted::default() });
            let sizes: Vec<Milli> = trace.jobs.values(job::CPUS).known().collect();
            assert_eq!(share(&sizes, |size| (1000..=cpus * 1000).contains(&size)), 1.0);
            if cpus >= 128 {
                assert!((share(&sizes, |size| size == 1000) - 0.244).abs() < 0.015);
                assert!(share(&sizes, |size| size > 1000 && (size / 1000).count_ones() == 1) > 0.57);
            }
            let hours = trace.jobs.values(job::SUBMIT).known().map(|time| time.0 / Duration::HOUR.0 % 24);
            let count = |from: i64| hours.clone().filter(|hour| (from..from + 4).contains(hour)).count();
            assert!(count(11) > 4 * count(2));
        }
    }

    #[test]
    fn gpu_jobs_are_mostly_small_short_and_recurring() {
        let trace = generate("gpu", Wanted::default());
        let sizes: Vec<Milli> = trace.jobs.values(job::GPUS).known().collect();
        assert!((0.5..0.7).contains(&share(&sizes, |size| size <= 1000)));
        assert!((0.05..0.2).contains(&share(&sizes, |size| size < 1000)));
        let mut runtimes: Vec<Duration> = trace.jobs.values(job::RUNTIME).known().collect();
        runtimes.sort_unstable();
        assert!((100.0..400.0).contains(&runtimes[10_000].to_f64()), "{}", runtimes[10_000]);
        let names = trace.jobs.text(job::NAME);
        let mut counts = vec![0; names.words().len()];
        (0..trace.len()).for_each(|row| counts[names.code(row).unwrap() as usize] += 1);
        assert!((11_000..16_000).contains(&counts.iter().filter(|count| **count >= 5).sum::<i32>()));
    }
}
