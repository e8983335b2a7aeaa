//! Random workloads with heavy ties, zero run times and overload, under random lists of parts.

use jobtrace_model::{Duration, Milli, NodeGroup, Pattern, Time};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::{plain, scene::*};
use crate::{Order, Policy};

pub struct Dice(pub Pcg64Mcg);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed))
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).unwrap().clone()
    }

    fn jobs(&mut self, count: usize, mut size: impl FnMut(&mut Self) -> Job) -> Vec<Job> {
        let (mut submit, pace) = (0, self.pick(&[1, 3, 10]));
        let job = |_| {
            submit += self.pick(&[0, 0, 0, 1, 2]) * pace;
            let runtime = self.pick(&[0, 1, 5, 10, 10, 20, 30, 47]);
            let limit = self.pick(&[None, Some(runtime), Some(runtime), Some(10), Some(30), Some(60)]);
            let (user, queue) = (self.pick(&["a", "b", "c"]), self.pick(&["p", "q"]));
            Job { submit, runtime, limit, user, queue, priority: self.0.random_range(0..3), ..size(self) }
        };
        (0..count).map(job).collect()
    }

    pub fn pool(&mut self) -> Scene {
        let mut scene = on(8).jobs(self.jobs(36, |dice| job(dice.pick(&[1, 1, 2, 2, 3, 4, 5, 8, 9]), 0)));
        if self.0.random_bool(0.3) {
            scene.platform.groups[0].gpus = Some(Milli::whole(4));
            scene.jobs.iter_mut().for_each(|job| job.gpus = self.pick(&[1.0, 1.0, 2.0, 3.0]));
        }
        scene
    }

    pub fn nodes(&mut self) -> Scene {
        let group = |count, gpus, name: &str| NodeGroup {
            cpus: Some(Milli::whole(12)),
            gpu_type: Some(name.to_owned()),
            ..nodes(count, gpus)
        };
        let mut groups = [group(2, 4, "A"), group(2, 2, "B")];
        if self.0.random_bool(0.4) {
            groups[0].queues = vec!["p".to_owned(), "q".to_owned()];
            groups[1].queues = vec!["q".to_owned()];
        }
        on_nodes(groups).jobs(self.jobs(28, |dice| {
            let instances = dice.pick(&[None, None, None, Some(2), Some(3)]);
            let each = dice.pick(if instances.is_some() {
                &[0.3, 0.5, 1.0, 1.5, 2.0][..]
            } else {
                &[0.4, 0.6, 1.0, 2.0, 4.0, 6.0, 11.0]
            });
            let (count, gpu_type) = (instances.unwrap_or(1), dice.pick(&["", "", "A", "A|B", "B"]));
            Job { gpus: each * count as f64, instances, gpu_type, ..job(dice.pick(&[1, 2, 6]) * count, 0) }
        }))
    }

    /// Lets capacity fall and come back.
    pub fn vary(&mut self, scene: &mut Scene) {
        let group = &mut scene.platform.groups[0];
        if self.0.random_bool(0.5) {
            let percents =
                vec![(Duration::ZERO, 100), (Duration::seconds(70), 50), (Duration::seconds(80), 75)];
            group.pattern = Some(Pattern { period: Duration::seconds(100), percents });
        } else {
            let step = |(from, lacking): (i64, u32)| (Time::seconds(from), group.count - lacking);
            group.in_service = [(0, 0), (15, 1), (40, 0), (65, 1), (70, 0)].map(step).into();
        }
    }

    /// A policy with this order and backfill, and any other parts.
    fn policy(&mut self, order: &str, backfill: &str) -> String {
        let mut parts = vec![format!("fcfs:order={order},backfill={backfill}")];
        let mut add = |key: &str, values: &[&str]| parts.push(format!("{key}={}", self.pick(values)));
        add("estimate", &["limit", "limit", "true", "last2", "user", "true,factor=0.5", "true,factor=3"]);
        add("overrun", &["raise", "kill"]);
        add("scope", &["platform", "platform", "queue", "one"]);
        add("place", &["first", "fullest", "emptiest", "balance", "consolidate"]);
        add("shares", &["device", "device", "node"]);
        add("evict", &["latest", "latest", "sdf", "ssf", "lgf"]);
        add("cost", &["0", "3"]);
        add("restart", &["false", "false", "true"]);
        add("threshold", &["10,levels=2", "4,levels=5"]);
        add("victims", &["needed", "all", "needed,depth=3"]);
        if backfill != "conservative" && !order.parse::<crate::Score>().unwrap().changes() {
            add("preempt", &["none", "order"]);
        }
        if ["easy", "3"].contains(&backfill) {
            add("backfill_order", &[order, order, "shortest", "largest", "wfp3", "round-robin"]);
        }
        parts.join(",")
    }
}

/// Every order with every backfill, `rounds` times over.
fn check(rounds: u64, scene: fn(&mut Dice) -> Scene) {
    let rounds = rounds * std::env::var("JOBTRACE_ROUNDS").map_or(1, |times| times.parse().unwrap());
    let orders = Order::ALL.iter().filter(|it| {
        !matches!(it, Order::Formula | Order::Requested | Order::LowMem | Order::LowMemBw | Order::Random)
    });
    let pairs =
        orders.flat_map(|order| ["block", "skip", "easy", "3", "conservative"].map(|it| (order.name(), it)));
    let pairs: Vec<_> = pairs.collect();
    (0..rounds * pairs.len() as u64).into_par_iter().for_each(|seed| {
        let (mut dice, (order, backfill)) = (Dice::new(seed), pairs[seed as usize % pairs.len()]);
        let (mut scene, policy) = (scene(&mut dice), dice.policy(order, backfill));
        if dice.0.random_bool(0.25) {
            dice.vary(&mut scene);
        }
        let schedule = scene.schedule(&policy);
        let mut tuned = vec![Vec::new(); scene.jobs.len()];
        for run in schedule.runs() {
            tuned[run.job.row()].extend(run.span().map(|span| (span.begin.0, span.end.0)));
        }
        let plain = plain::replay(&scene, &policy.parse::<Policy>().unwrap());
        let first = (0..plain.len())
            .filter(|job| tuned[*job] != plain[*job])
            .min_by_key(|job| tuned[*job].first().min(plain[*job].first()));
        if let Some(job) = first {
            panic!(
                "seed {seed}, {policy}: job {job} runs {:?}, and by the book {:?}",
                tuned[job], plain[job]
            );
        }
    });
}

#[test]
fn on_a_pool_the_tuned_engine_equals_the_plain_one() {
    check(8, Dice::pool);
}

#[test]
fn on_nodes_the_tuned_engine_equals_the_plain_one() {
    check(6, Dice::nodes);
}

#[test]
fn the_parts_that_the_plain_engine_lacks_give_valid_schedules() {
    let others =
        ["place=random", "place=fgd", "span=any", "span=prefer,place=consolidate", "types=any", "types=A"];
    (0..240).into_par_iter().for_each(|seed| {
        let mut dice = Dice::new(seed);
        let backfill = dice.pick(&["block", "skip", "easy", "3", "conservative"]);
        let policy = format!("{},{}", dice.policy("area", backfill), others[seed as usize % others.len()]);
        let schedule = dice.nodes().schedule(&policy);
        assert!(words(&schedule, "state").iter().filter(|state| *state != "rejected").count() > 10);
    });
}
