//! Placements side by side, as jobs arrive and never leave.

use jobtrace_model::{Clock, Column, Error, Result, Table, Trace};
use jobtrace_sim::{Packing, Policy, place::Placement};
use rayon::prelude::*;

use crate::Context;

/// The options of the packing experiment.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct PackOptions {
    /// A placement, perhaps with more keys of a policy: fgd, or fullest,types=any; repeat it for each
    /// [default: all]
    #[arg(long, value_name = "PLACEMENT")]
    pub place: Vec<String>,
    /// Stop when this percent of all GPUs has been asked for [default: 130]
    #[arg(long, value_name = "PERCENT")]
    pub arrived: Option<u32>,
    /// How many draws of arrivals to average [default: 3]
    #[arg(long, value_name = "N")]
    pub seeds: Option<u32>,
}

/// The share of GPUs allocated against the share asked for, in steps of 1%, under each placement.
pub fn pack(trace: &Trace, options: &PackOptions, context: &Context) -> Result<Table> {
    let (until, seeds) = (options.arrived.unwrap_or(130), options.seeds.unwrap_or(3));
    if !(1..=1000).contains(&until) || !(1..=10_000).contains(&seeds) {
        return Err(Error::usage("--arrived must be from 1 to 1000, and --seeds from 1 to 10000"));
    }
    let mut names: Vec<&str> = options.place.iter().map(String::as_str).collect();
    if names.is_empty() {
        names.extend(Placement::CHOICES.iter().map(|(name, _)| *name));
    }
    let policies =
        names.iter().map(|name| format!("fcfs:place={name}").parse()).collect::<Result<Vec<Policy>>>()?;
    let (packing, runs) = (Packing::new(trace)?, policies.len() * seeds as usize);
    context.progress.begin("packing", Some(runs as u64));
    let run = |at: usize| {
        context.progress.check()?;
        let seed = context.seed.wrapping_add((at % seeds as usize) as u64);
        packing.run(&policies[at / seeds as usize], until, seed).inspect(|_| context.progress.advance(1))
    };
    let curves = (0..runs).into_par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>>>()?;
    let points = || {
        curves.chunks(seeds as usize).zip(&names).flat_map(|it| (0..=until as usize).map(move |at| (it, at)))
    };
    let over_seeds = |combine: fn(f64, f64) -> f64, divisor: u32| {
        let cell =
            |((curves, _), at): ((&[Vec<f64>], _), usize)| curves.iter().map(|it| it[at]).reduce(combine);
        Column::floats(points().map(|point| Some(cell(point)? / f64::from(divisor))))
    };
    Ok(Table::new(points().count(), Clock::default())
        .with("place", Column::text(points().map(|((_, name), _)| Some(name))))
        .with("arrived_share", Column::floats(points().map(|(_, at)| Some(at as f64 / 100.0))))
        .with("allocated_share", over_seeds(|sum, share| sum + share, seeds))
        .with("least_share", over_seeds(f64::min, 1))
        .with("most_share", over_seeds(f64::max, 1)))
}
