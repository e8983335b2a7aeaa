//! The cores as HDeepRM's agent sees them, and what they deliver and draw.

use jobtrace_model::{
    NodeGroup, Platform, Resource,
    power::{CoreState, Processor},
};
use jobtrace_sim::{JobId, Site, cluster::Cores};

use super::Detail;

/// The numbers that an observation has for each core: its speed, its power and the work left.
const PER_CORE: usize = 3;

pub(super) struct Machine {
    detail: Detail,
    /// For each processor: what it states, and the watts that a busy core adds to its node's own.
    processors: Vec<(Option<Processor>, f64)>,
    idle_watts: f64,
    reference_speed: f64,
    /// The numbers in an observation.
    pub size: usize,
}

/// What the machine does at one instant.
#[derive(Default)]
pub(super) struct Levels {
    pub busy_cores: f64,
    pub gflops: f64,
    pub watts: f64,
}

impl Machine {
    pub fn new(platform: &Platform, detail: Detail) -> Self {
        let of_node = |group: &NodeGroup| {
            let (stated, added) = (&group.hardware.processors, group.added_watts(Resource::Cpus, true));
            let each = stated.iter().map(|it| Some(*it)).chain(stated.is_empty().then_some(None));
            each.map(|processor| (processor, added)).collect::<Vec<_>>().repeat(group.count as usize)
        };
        let processors: Vec<_> = platform.groups.iter().flat_map(of_node).collect();
        let whole =
            |group: &NodeGroup| group.cpus.unwrap_or_default().to_f64() as usize * group.count as usize;
        let parts = platform.nodes() as usize + processors.len();
        Self {
            detail,
            size: match detail {
                Detail::Minimal => 0,
                Detail::Small => parts,
                Detail::Normal => parts + PER_CORE * platform.groups.iter().map(whole).sum::<usize>(),
            },
            idle_watts: platform.groups.iter().map(|it| it.idle_watts() * f64::from(it.count)).sum(),
            reference_speed: platform.reference_speed().unwrap_or(1.0),
            processors,
        }
    }

    pub fn levels(&self, cores: &Cores) -> Levels {
        let mut levels = Levels { watts: self.idle_watts, ..Levels::default() };
        for (at, (socket, (stated, added))) in cores.sockets().iter().zip(&self.processors).enumerate() {
            let (busy, state, _) = cores.states(at);
            levels.busy_cores += f64::from(busy);
            levels.gflops += f64::from(busy) * socket.speed * self.reference_speed * state.speed_share();
            levels.watts +=
                f64::from(busy) * added + stated.map_or(0.0, |it| it.watts_with(busy) - it.watts_with(0));
        }
        levels
    }

    /// Writes the machine's part of an observation. `asked` gives the seconds that a job asked for.
    pub fn observe(&self, site: &Site<Cores>, asked: impl Fn(JobId) -> f64, mut observation: &mut [f32]) {
        if self.detail == Detail::Minimal {
            return;
        }
        let (cores, sockets) = (&*site.cluster, site.cluster.sockets());
        let mut left = Vec::new();
        if self.detail == Detail::Normal {
            left.resize(sockets.last().map_or(0, |last| (last.first_core + last.cores) as usize), None);
            for (id, run) in site.running() {
                let Some((held, done)) = site.on_cores(id) else { continue };
                let share = Some(1.0 - done.to_f64() / asked(run.job));
                held.ranges().iter().for_each(|(low, high)| left[*low as usize..=*high as usize].fill(share));
            }
        }
        let mut put = |share: f64| {
            observation.split_off_first_mut().into_iter().for_each(|it| *it = share.clamp(0.0, 1.0) as f32);
        };
        for (at, socket) in sockets.iter().enumerate() {
            if at == 0 || sockets[at - 1].node != socket.node {
                put(cores.free_memory(socket.node as usize));
            }
            put(cores.free_bandwidth(at));
            let (_, busy, free) = cores.states(at);
            for left in left.iter().skip(socket.first_core as usize).take(socket.cores as usize) {
                let state: CoreState = if left.is_some() { busy } else { free };
                [state.speed_share(), state.power_share(), left.unwrap_or(0.0)]
                    .into_iter()
                    .for_each(&mut put);
            }
        }
    }
}
