//! Decisions from outside, on random workloads.

use std::sync::Arc;

use jobtrace_model::{Result, Span, Time, Trace};
use rand::RngExt;
use rayon::prelude::*;

use super::{properties::Dice, scene::*};
use crate::{
    Policy, Setup, Workload,
    steer::{Pass, Scheduler, Session, Steering},
};

/// Calls `check` with random scenes, each with keys for a policy.
fn each_scene(check: fn(&mut Dice, &mut Scene, &str)) {
    (0..400).into_par_iter().for_each(|seed| {
        let mut dice = Dice::new(seed);
        let mut scene = if seed % 2 == 0 { dice.pool() } else { dice.nodes() };
        if dice.0.random_bool(0.25) {
            dice.vary(&mut scene);
        }
        let (estimate, place) = (dice.pick(&["limit", "last2"]), dice.pick(&["first", "fullest", "random"]));
        check(&mut dice, &mut scene, &format!("estimate={estimate},place={place}"));
    });
}

/// The schedule when `pick` chooses among so many jobs, which `verify` must pass.
fn picking(scene: &Scene, backfill: &str, keys: &str, mut pick: impl FnMut(usize) -> usize) -> Trace {
    let (trace, policy) = (scene.trace(), Policy::steered("picks", Steering::Heads, keys).unwrap());
    let setup = Setup::new(Policy { backfill: backfill.parse().unwrap(), ..policy });
    let mut session = Session::new(Arc::new(Workload::new(&trace).unwrap()), setup).unwrap();
    while session.next_pass().unwrap() {
        let queue = session.pass().queue();
        session.pick(queue[pick(queue.len())].job).unwrap();
    }
    let schedule = session.schedule();
    assert_eq!(jobtrace_analysis::verify(&schedule, Some(&trace)).unwrap().violations, []);
    schedule
}

fn assert_alike(left: &Trace, right: &Trace, policy: &str) {
    for column in ["start", "end", "allocation"] {
        assert_eq!(words(left, column), words(right, column), "{column} under {policy}");
    }
}

#[test]
fn picking_the_oldest_job_is_the_plain_policy_and_any_other_picks_are_possible() {
    each_scene(|dice, scene, keys| {
        if dice.0.random_bool(0.2) {
            scene.platform.groups[0].maintenance =
                vec![Span { begin: Time::seconds(45), end: Time::seconds(55) }];
        }
        let keys = format!("{keys},scope={}", dice.pick(&["platform", "queue", "one"]));
        for backfill in ["block", "easy"] {
            let policy = format!("fcfs:backfill={backfill},{keys}");
            assert_alike(&picking(scene, backfill, &keys, |_| 0), &scene.schedule(&policy), &policy);
            picking(scene, backfill, &keys, |count| dice.0.random_range(0..count));
        }
    });
}

struct WhateverFits<'a>(&'a str);

impl Scheduler for WhateverFits<'_> {
    fn name(&self) -> &str {
        "whatever-fits"
    }

    fn keys(&self) -> &str {
        self.0
    }

    fn schedule(&mut self, pass: &mut Pass) -> Result<()> {
        for job in pass.queue() {
            assert_eq!(pass.fits(job.job), pass.start(job.job).is_ok());
        }
        Ok(())
    }
}

#[test]
fn a_scheduler_that_starts_whatever_fits_is_the_plain_policy() {
    each_scene(|_, scene, keys| {
        let policy = format!("fcfs:backfill=skip,{keys}");
        assert_alike(
            &WhateverFits(keys).replay(&scene.trace(), 0).unwrap(),
            &scene.schedule(&policy),
            &policy,
        );
    });
}
