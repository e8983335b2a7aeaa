//! Multifactor priority.

use jobtrace_model::{
    Clock, Resource, Time,
    slurm::{Holding, Settings},
};

use super::{
    Second,
    cluster::Cluster,
    fair_share::FairShare,
    jobs::{Jobs, Profile, Task},
    seconds,
};

/// The factors that do not change while a job waits, weighted and summed.
pub(super) fn fixed_part(cluster: &Cluster, profile: &Profile, held: &Holding<'_>, limit: Second) -> f64 {
    let settings = &cluster.slurm.settings;
    let normal = |flag: &str, value: u32, most: u32| match settings.has_flag(flag) {
        true => f64::from(value),
        false => f64::from(value) / f64::from(most.max(1)),
    };
    let [most_partition, most_qos, most_association] = cluster.most_priorities;
    let partition = &cluster.partitions[profile.partition];
    let qos = profile.qos.and_then(|qos| cluster.slurm.qos[qos].priority).unwrap_or(0);
    let association = cluster.accounts.inherited(profile.association, |it| it.priority).unwrap_or(0);
    let tres = settings.weight_tres.0.iter().map(|(name, weight)| {
        let (amount, all) =
            (held.of(name).unwrap_or(0.0), partition.holding(held.gpu_type).of(name).unwrap_or(0.0));
        let normalized = if all > 0.0 { amount / all } else { 0.0 };
        weight * if settings.has_flag("NO_NORMAL_TRES") { amount } else { normalized }
    });
    let cpus = Resource::Cpus.unit().to_f64(cluster.total_cpus);
    f64::from(settings.weight_size) * size_factor(settings, held, limit, cluster.total_nodes as f64, cpus)
        + f64::from(settings.weight_partition)
            * normal("NO_NORMAL_PART", partition.settings.job_factor, most_partition)
        + f64::from(settings.weight_qos) * normal("NO_NORMAL_QOS", qos, most_qos)
        + f64::from(settings.weight_association) * normal("NO_NORMAL_ASSOC", association, most_association)
        + tres.sum::<f64>()
}

fn size_factor(settings: &Settings, held: &Holding<'_>, limit: Second, nodes: f64, cpus: f64) -> f64 {
    let of_nodes = held.nodes / nodes;
    let of_cpus = if held.cpus > 0.0 { held.cpus / cpus } else { of_nodes };
    let size = match settings.has_flag("SMALL_RELATIVE_TO_TIME") {
        true => of_nodes.max(of_cpus) / (limit as f64 / 60.0).max(1.0),
        false => (of_nodes + of_cpus) / 2.0,
    };
    if settings.favor_small { 1.0 - size } else { size }.clamp(0.0, 1.0)
}

/// The factors that change, which are brought up to date once in each period.
pub(super) struct Priorities {
    shares: Option<FairShare>,
    weight_fair_share: f64,
    weight_age: f64,
    max_age: f64,
    /// Whether a priority may only rise.
    pub only_rise: bool,
    period: Second,
    /// The last update, and whether the factors have been worked out since.
    updated: Second,
    ranked: bool,
    reset: Option<(&'static str, Clock)>,
}

impl Priorities {
    /// `updated` is the time of an update before any job.
    pub fn new(cluster: &Cluster, clock: &Clock, updated: Second) -> Self {
        let (settings, period) = (&cluster.slurm.settings, Self::period(&cluster.slurm.settings));
        let weight = |weight: u32| if settings.is_multifactor() { f64::from(weight) } else { 0.0 };
        let weight_fair_share = weight(settings.weight_fair_share);
        Self {
            shares: (weight_fair_share > 0.0).then(|| {
                FairShare::new(&cluster.accounts, settings, cluster.enforces_limits(), period, updated)
            }),
            weight_fair_share,
            weight_age: weight(settings.weight_age),
            max_age: seconds(settings.max_age).max(1) as f64,
            only_rise: settings.has_flag("INCR_ONLY"),
            period,
            updated,
            ranked: true,
            reset: (!matches!(settings.usage_reset, "NONE" | "NOW"))
                .then(|| (settings.usage_reset, clock.clone())),
        }
    }

    /// Slurm takes the period in whole minutes.
    pub fn period(settings: &Settings) -> Second {
        (seconds(settings.calc_period) + 59).max(60) / 60 * 60
    }

    /// The time of the next update, if priorities change at all.
    pub fn next_update(&self) -> Option<Second> {
        (self.weight_age > 0.0 || self.shares.is_some()).then_some(self.updated + self.period)
    }

    /// Makes the updates that are due by `now`, and says whether there were any.
    pub fn advance(&mut self, now: Second) -> bool {
        if self.next_update().is_none_or(|next| now < next) {
            return false;
        }
        let time = now - (now - self.updated) % self.period;
        if let Some(shares) = &mut self.shares {
            let cleared = self.reset.as_ref().and_then(|(every, clock)| period_start(every, clock, time));
            if let Some(cleared) = cleared.filter(|cleared| *cleared > self.updated) {
                shares.update(cleared - (cleared - self.updated) % self.period);
                shares.forget();
            }
            shares.update(time);
        }
        (self.updated, self.ranked) = (time, false);
        true
    }

    /// A job starts now; or, with `since`, the run that began then ends.
    pub fn charge(&mut self, jobs: &Jobs, task: &Task, since: Option<Second>, now: Second) {
        if let Some(shares) = &mut self.shares {
            let profile = &jobs.profiles[task.profile as usize];
            let billing = jobs.demands[task.demand as usize].billing * profile.usage_factor;
            match since {
                None => shares.start(profile.association, billing, now),
                Some(start) => shares.end(profile.association, billing, start, now),
            }
        }
    }

    /// A job's priority as of the last update, or of its arrival if that is later.
    #[inline]
    pub fn of(&mut self, fixed: f64, accrues_from: Second, association: usize) -> u32 {
        let fair_share = self.shares.as_mut().map_or(0.0, |shares| {
            if !std::mem::replace(&mut self.ranked, true) {
                shares.rank();
            }
            shares.factor(association)
        });
        let age = ((self.updated - accrues_from) as f64 / self.max_age).clamp(0.0, 1.0);
        // A sum that is whole must not lose one to rounding.
        ((self.weight_age * age + self.weight_fair_share * fair_share + fixed + 1e-6) as u32).max(1)
    }
}

/// When the day, week, month, quarter or year of `time` began.
fn period_start(every: &str, clock: &Clock, time: Second) -> Option<Second> {
    let date = clock.wall(Time::seconds(time))?.date();
    let month = |first: i8| date.with().month(first).day(1).build().ok();
    let first = match every {
        "DAILY" => date,
        "WEEKLY" => {
            (0..date.weekday().to_sunday_zero_offset()).try_fold(date, |day, _| day.yesterday().ok())?
        }
        "MONTHLY" => date.first_of_month(),
        "QUARTERLY" => month((date.month() - 1) / 3 * 3 + 1)?,
        _ => month(1)?,
    };
    clock.time_of(first.into()).map(super::second)
}
