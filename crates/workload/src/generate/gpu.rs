//! Deep-learning jobs, shaped like the Helios and PAI traces: mostly one GPU or less and a few minutes,
//! with a long tail in both, and mostly reruns of something that the same user ran before.

use jobtrace_model::{Bytes, Column, Duration, Milli, NodeGroup, Platform, Resource, State, job};
use libm::{cos, exp, log};
use rand::{
    RngExt,
    distr::{Distribution, weighted::WeightedIndex},
};
use rand_distr::{Exp1, StandardNormal, Zipf};
use rand_pcg::Pcg64Mcg;

use super::{Drawn, Model, Rhythm, Wanted, empty_table, labels};

pub(super) const MODEL: Model = Model {
    name: "gpu",
    about: "Recurring deep-learning jobs, shaped like Helios' and PAI's; 32 nodes of 8 GPUs and load 0.8 unless told",
    resource: Resource::Gpus,
    platform: || {
        let (cpus, gpus) = (Some(Milli::whole(96)), Some(Milli::whole(8)));
        Platform {
            groups: vec![NodeGroup { count: 32, cpus, gpus, ..NodeGroup::default() }],
            ..Platform::default()
        }
    },
    draw,
};

/// GPUs, and how many jobs in a thousand have them.
const SIZES: [(i64, u32); 8] =
    [(1, 590), (2, 100), (4, 105), (8, 145), (16, 38), (32, 15), (64, 6), (128, 1)];
const SHARES: [i64; 4] = [100, 250, 500, 500];
const ENDS: [(State, u32); 3] = [(State::Completed, 62), (State::Cancelled, 22), (State::Failed, 16)];
/// The chance that a job is a rerun of one of its user's last few programs.
const RERUN: f64 = 0.77;
const PROGRAMS_IN_USE: usize = 3;
const LONGEST: f64 = 14.0 * 86_400.0;

/// Something that a user runs again and again.
#[derive(Clone, Copy)]
struct Program {
    number: u32,
    user: u32,
    gpus: i64,
    /// The logarithm of its usual run time.
    length: f64,
}

fn draw(wanted: &Wanted, platform: &Platform, random: &mut Pcg64Mcg) -> Drawn {
    let capacity = platform.total(Resource::Gpus).unwrap_or(0);
    let sizes = SIZES
        .map(|(gpus, weight)| if gpus == 1 || Milli::whole(gpus).0 * 2 <= capacity { weight } else { 0 });
    let weighted = |weights: &[u32]| WeightedIndex::new(weights).expect("some weight is above 0");
    let (sizes, ends) = (weighted(&sizes), weighted(&ENDS.map(|end| end.1)));
    let user_count = (wanted.jobs as f64).sqrt().clamp(4.0, 800.0).round();
    let users = Zipf::new(user_count, 1.0).expect("the parameters are positive");
    let (mut in_use, mut programs) = (vec![Vec::<Program>::new(); user_count as usize], 0);
    let shares = wanted.shares.unwrap_or(0.1);

    let job = |_| {
        let user = users.sample(random) as u32 - 1;
        let own = &mut in_use[user as usize];
        let is_new = own.is_empty() || !random.random_bool(RERUN);
        if is_new {
            let whole = SIZES[sizes.sample(random)].0;
            // Shares take the place of single GPUs, as long as there are any.
            let chance = if whole == 1 { shares / 0.59 } else { (shares - 0.59) / 0.41 };
            let is_share = random.random_bool(chance.clamp(0.0, 1.0));
            let gpus =
                if is_share { SHARES[random.random_range(0..SHARES.len())] } else { Milli::whole(whole).0 };
            let length = 5.4
                + 0.3 * log(Milli(gpus).to_f64().max(1.0))
                + 2.5 * random.sample::<f64, _>(StandardNormal);
            own.drain(..own.len().saturating_sub(PROGRAMS_IN_USE - 1));
            own.push(Program { number: programs, user, gpus, length });
            programs += 1;
        }
        let program = own[if is_new { own.len() - 1 } else { random.random_range(0..own.len()) }];
        let state = ENDS[ends.sample(random)].0;
        let done = match state {
            State::Completed => 1.0,
            State::Cancelled => random.random::<f64>(),
            _ => random.random::<f64>() * random.random::<f64>(),
        };
        let runtime = exp(program.length + 0.3 * random.sample::<f64, _>(StandardNormal)) * done;
        let gap = if random.random_bool(0.15) { 0.0 } else { random.sample::<f64, _>(Exp1) };
        ((program, Duration::seconds(runtime.clamp(1.0, LONGEST) as i64), state), gap)
    };
    let (jobs, gaps): (Vec<_>, Vec<_>) = (0..wanted.jobs).map(job).unzip();

    // PAI's median request, or less where the nodes have less for each GPU.
    let with_gpus = || platform.groups.iter().filter(|group| group.per_node_at(Resource::Gpus, 100) > 0);
    let per_gpu = |resource: Resource, usual: i64| {
        let of = |group: &NodeGroup| Some(group.per_node(resource)? / (group.gpus?.0 / 1000).max(1));
        with_gpus().filter_map(of).fold(usual, i64::min)
    };
    let (cpus, memory) = (per_gpu(Resource::Cpus, 6000), per_gpu(Resource::Memory, 29 << 30) >> 20);
    let queues: Vec<&String> = platform.groups.iter().flat_map(|group| &group.queues).collect();
    let programs = || jobs.iter().map(|job| job.0);
    let queue = match queues.len() {
        0 => labels("vc", programs().map(|it| it.user % 4)),
        count => Column::text(programs().map(|it| Some(queues[it.user as usize % count]))),
    };
    let jobs = empty_table(wanted.jobs)
        .with(job::NAME.name, labels("run", programs().map(|it| it.number)))
        .with(job::USER.name, labels("u", programs().map(|it| it.user)))
        .with(job::QUEUE.name, queue)
        .with(job::STATE.name, Column::Text(State::column(jobs.iter().map(|job| Some(job.2)))))
        .with(job::RUNTIME.name, Column::of(jobs.iter().map(|job| Some(job.1))))
        .with(job::CPUS.name, Column::of(programs().map(|it| Some(Milli(cpus * it.gpus / 1000)))))
        .with(job::GPUS.name, Column::of(programs().map(|it| Some(Milli(it.gpus)))))
        .with(
            job::MEMORY.name,
            Column::of(programs().map(|it| Some(Bytes((memory * it.gpus / 1000) << 20)))),
        );
    let rate = |hour: i32| 1.0 + 0.6 * cos(f64::from(hour - 16) * std::f64::consts::PI / 12.0);
    Drawn { jobs, gaps, rhythm: Rhythm::new(&(0..24).map(rate).collect::<Vec<_>>()), load: Some(0.8) }
}
