//! The M/M/c queue, whose waits Erlang's formula gives.

use jobtrace_model::{Column, Duration, Milli, Platform, Resource, job};
use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::{Drawn, Model, Rhythm, Wanted, empty_table};

pub(super) const MODEL: Model = Model {
    name: "mmc",
    about: "The M/M/c queue: Poisson arrivals of one-CPU jobs, whose run times are exponential with mean 1h",
    resource: Resource::Cpus,
    platform: || Platform::pool(Some(Milli(4 * Milli::ONE.0)), None),
    draw,
};

fn draw(wanted: &Wanted, _: &Platform, random: &mut Pcg64Mcg) -> Drawn {
    let mut exponential = || -libm::log(1.0 - random.random::<f64>());
    let runtimes = (0..wanted.jobs).map(|_| Some(Duration::seconds((3600.0 * exponential()).round() as i64)));
    let jobs = empty_table(wanted.jobs)
        .with(job::RUNTIME.name, Column::of(runtimes))
        .with(job::CPUS.name, Column::of((0..wanted.jobs).map(|_| Some(Milli::ONE))));
    let gaps = (0..wanted.jobs).map(|_| exponential()).collect();
    Drawn { jobs, gaps, rhythm: Rhythm::new(&[1.0]), load: Some(0.7) }
}
