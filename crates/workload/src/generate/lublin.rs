//! The model of Lublin and Feitelson (JPDC, 2003), with its parameters for jobs of all types.
//!
//! The model gives sizes, run times and arrivals. Users and time limits are our additions, and
//! change none of those.

use jobtrace_model::{Column, Duration, Milli, Platform, Resource, State, job};
use libm::{exp, exp2, log2, pow};
use rand::{RngExt, distr::Distribution};
use rand_distr::{Exp1, Gamma, Zipf};
use rand_pcg::Pcg64Mcg;

use super::{Drawn, Model, Rhythm, Wanted, empty_table, labels};

pub(super) const MODEL: Model = Model {
    name: "lublin",
    about: "Parallel jobs on CPUs, by Lublin and Feitelson; 128 CPUs unless told",
    resource: Resource::Cpus,
    platform: || Platform::pool(Some(Milli::whole(128)), None),
    draw,
};

const SERIAL: f64 = 0.244;
const POWER_OF_TWO: f64 = 0.576;
/// The limits that people pick, in minutes.
const USUAL_LIMITS: [i64; 12] = [5, 15, 30, 60, 120, 240, 480, 720, 1080, 1440, 2160, 2880];

fn gamma(shape: f64, scale: f64) -> Gamma<f64> {
    Gamma::new(shape, scale).expect("the parameters are positive")
}

/// Draws again until the value is at most `most`.
fn at_most(most: f64, mut draw: impl FnMut() -> f64) -> f64 {
    loop {
        match draw() {
            value if value <= most => return value,
            _ => {}
        }
    }
}

/// The logarithm of a parallel job's size is uniform in one of two ranges.
fn size(cpus: f64, random: &mut Pcg64Mcg) -> f64 {
    let kind: f64 = random.random();
    if kind <= SERIAL || cpus < 2.0 {
        return 1.0;
    }
    let (low, high) = (0.8, log2(cpus));
    let middle = (high - 2.5).max(low);
    at_most(cpus, || {
        let (from, to) = if random.random_bool(0.86) { (low, middle) } else { (middle, high) };
        let power = from + (to - from) * random.random::<f64>();
        exp2(if kind <= SERIAL + POWER_OF_TWO { power.round() } else { power }).round()
    })
}

/// The rate of each half hour follows a gamma density that begins at 5 in the morning.
fn rhythm() -> Rhythm {
    let density = |x: f64| pow(x, 8.1737 - 1.0) * exp(-x / 3.9631);
    let rate = |half_hour: usize| {
        let x = (half_hour + if half_hour < 10 { 49 } else { 1 }) as f64;
        density(x - 0.5) + 4.0 * density(x) + density(x + 0.5)
    };
    Rhythm::new(&(0..48).map(rate).collect::<Vec<_>>())
}

fn draw(wanted: &Wanted, platform: &Platform, random: &mut Pcg64Mcg) -> Drawn {
    let cpus = Milli(platform.total(Resource::Cpus).unwrap_or(0)).to_f64().floor();
    let (short, long, gap) = (gamma(4.2, 0.94), gamma(312.0, 0.03), gamma(10.2303 * 1.0225, 0.4871));
    let users = Zipf::new(100.0, 1.1).expect("the parameters are positive");
    let job = |_| {
        let size = size(cpus, random);
        let is_short = (0.78 - 0.0054 * size).clamp(0.0, 1.0);
        let runtime =
            exp(at_most(12.0, || if random.random_bool(is_short) { short } else { long }.sample(random)));
        let guess = runtime * (1.0 + 2.0 * random.sample::<f64, _>(Exp1));
        let limit = USUAL_LIMITS.into_iter().find(|minutes| *minutes as f64 * 60.0 >= guess).unwrap_or(2880);
        let gap = exp(at_most(13.0, || gap.sample(random)));
        ((size as u32, runtime as u32, limit as u32 * 60, users.sample(random) as u32 - 1), gap)
    };
    let (jobs, gaps): (Vec<_>, Vec<_>) = (0..wanted.jobs).map(job).unzip();
    let seconds = |seconds: u32| Some(Duration::seconds(seconds.into()));
    let jobs = empty_table(wanted.jobs)
        .with(job::CPUS.name, Column::of(jobs.iter().map(|job| Some(Milli::whole(job.0.into())))))
        .with(job::RUNTIME.name, Column::of(jobs.iter().map(|job| seconds(job.1))))
        .with(job::TIME_LIMIT.name, Column::of(jobs.iter().map(|job| seconds(job.2))))
        .with(job::USER.name, labels("", jobs.iter().map(|job| job.3)))
        .with(job::STATE.name, Column::Text(State::column(jobs.iter().map(|_| Some(State::Completed)))));
    Drawn { jobs, gaps, rhythm: rhythm(), load: None }
}
