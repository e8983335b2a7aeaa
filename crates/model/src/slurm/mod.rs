//! How a Slurm cluster is set up, apart from its nodes: settings, partitions, associations, QOS and
//! reservations. Every value is set and shown in Slurm's own spelling.

mod combining;
mod constraint;
mod records;
mod settings;
mod syntax;
mod tres;
mod vocabulary;

use std::sync::Arc;

pub use records::{Association, Partition, Qos, Reservation};
pub use settings::Settings;
pub use syntax::is_unset;
pub use tres::{Holding, Tres};
pub use vocabulary::nearest;
use vocabulary::{
    IGNORED, IGNORED_OF_PARTITIONS, IGNORED_PARAMETERS, UNMODELED, UNMODELED_OF_PARTITIONS,
    UNMODELED_PARAMETERS, lists,
};

use crate::{Error, Key, Platform, Result, Text};

/// The features that a job's nodes must have, as given to `sbatch --constraint`.
pub const CONSTRAINTS: Key<Text> = Key::new("constraints");
/// The reservation that a job runs in.
pub const RESERVATION: Key<Text> = Key::new("reservation");
/// The most tasks of a job's array that may run at once.
pub const ARRAY_THROTTLE: Key<i64> = Key::new("array_throttle");

/// Values that go by Slurm's names for them.
pub trait Record: Default {
    /// The names of the values.
    const NAMES: &'static [&'static str];

    /// Sets a value, by any of its names in any letter case. False if there is none of that name.
    fn set(&mut self, key: &str, value: &str) -> Result<bool>;

    /// Each name with its value.
    fn entries(&self) -> Vec<(&'static str, String)>;

    /// The entries that differ from the defaults.
    fn stated(&self) -> Vec<(&'static str, String)> {
        let entries = self.entries().into_iter().zip(Self::default().entries());
        entries.filter(|(ours, default)| ours != default).map(|(ours, _)| ours).collect()
    }

    /// As [`Record::set`], but an unknown name is an error.
    fn assign(&mut self, key: &str, value: &str) -> Result<()> {
        if self.set(key, value)? { Ok(()) } else { Err(Error::unknown("setting", key, Self::NAMES)) }
    }
}

/// What became of a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The model has it.
    Modeled,
    /// Slurm has it, and the model does not.
    NotModeled,
    /// Slurm has no such setting.
    Unknown,
}

/// A Slurm cluster's configuration.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slurm {
    /// What holds for the whole cluster.
    pub settings: Settings,
    /// Whether the settings were stated, by a `slurm.conf` or `scontrol show config`.
    pub configured: bool,
    /// The partitions.
    pub partitions: Vec<Partition>,
    /// The accounts and their users.
    pub associations: Vec<Association>,
    /// The qualities of service.
    pub qos: Vec<Qos>,
    /// The reservations.
    pub reservations: Vec<Reservation>,
    /// Stated settings that bear on scheduling and are not modeled.
    pub unmodeled: Vec<String>,
    /// Nodes that no partition has, and that the platform therefore lacks.
    pub unreachable: Vec<String>,
}

impl Slurm {
    /// The partition of this name.
    pub fn partition(&self, name: &str) -> Option<&Partition> {
        self.partitions.iter().find(|partition| partition.name == name)
    }

    /// The partition of a job that names none: the default one, or the only one.
    pub fn default_partition(&self) -> Option<&Partition> {
        self.partitions.iter().rfind(|partition| partition.default || self.partitions.len() == 1)
    }

    /// Whether preemption is switched on.
    pub fn preempts(&self) -> bool {
        self.settings.preempt_type != "preempt/none" && !self.settings.preempt_mode.contains(&"OFF")
    }

    /// Sets one setting of `slurm.conf`, or one item of its `SchedulerParameters`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<Effect> {
        let is = |name: &str| name.eq_ignore_ascii_case(key);
        if is("AccountingStorageEnforce") {
            const WORDS: &str = "associations limits nojobs nosteps qos safe wckeys all none 0 1 2";
            let words = || value.split([',', '+']).map(str::trim).filter(|word| !is_unset(word));
            if let Some(word) = words().find(|word| !lists(WORDS, word)) {
                return Err(Error::input(format!("{} is not a value for {key}", Error::quote(word)))
                    .hint("write any of associations, limits, qos, safe, wckeys, nojobs, nosteps, all"));
            }
            self.settings.enforce_limits = words().any(|word| lists("limits safe all 2", word));
        } else if is("Epilog") {
            self.settings.epilog = !is_unset(value) && !lists("no false 0", value);
        } else if !self.settings.set(key, value)? {
            if lists(UNMODELED, key) || lists(UNMODELED_PARAMETERS, key) {
                let flag = value.is_empty() && lists(UNMODELED_PARAMETERS, key);
                if flag || !is_idle(value) {
                    self.leave_out(if flag { key.to_owned() } else { format!("{key}={value}") });
                }
            } else if !lists(IGNORED, key) && !lists(IGNORED_PARAMETERS, key) {
                return Ok(Effect::Unknown);
            }
            return Ok(Effect::NotModeled);
        }
        Ok(Effect::Modeled)
    }

    /// Sets one setting of the partition in place `at`.
    pub fn set_partition(&mut self, at: usize, key: &str, value: &str) -> Result<Effect> {
        let partition = &mut self.partitions[at];
        if key.eq_ignore_ascii_case("Priority") {
            partition.set("PriorityTier", value)?;
            partition.set("PriorityJobFactor", value)?;
        } else if !partition.set(key, value)? {
            if lists(UNMODELED_OF_PARTITIONS, key) {
                if !is_idle(value) {
                    let name = partition.name.clone();
                    self.leave_out(format!("{key}={value} of partition {name}"));
                }
            } else if !lists(IGNORED_OF_PARTITIONS, key) {
                return Ok(Effect::Unknown);
            }
            return Ok(Effect::NotModeled);
        }
        Ok(Effect::Modeled)
    }

    /// Lists a setting as not modeled.
    pub fn leave_out(&mut self, setting: String) {
        if !self.unmodeled.contains(&setting) {
            self.unmodeled.push(setting);
        }
    }

    /// Every name that [`Slurm::set`] knows.
    pub fn setting_names() -> impl Iterator<Item = &'static str> {
        let others =
            [UNMODELED, UNMODELED_PARAMETERS, IGNORED, IGNORED_PARAMETERS, "AccountingStorageEnforce"];
        Settings::NAMES.iter().copied().chain(others.into_iter().flat_map(|words| words.split(' ')))
    }

    /// Every name that [`Slurm::set_partition`] knows.
    pub fn partition_setting_names() -> impl Iterator<Item = &'static str> {
        let others = [UNMODELED_OF_PARTITIONS, IGNORED_OF_PARTITIONS, "Priority Nodes"];
        Partition::NAMES.iter().copied().chain(others.into_iter().flat_map(|words| words.split(' ')))
    }

    /// Changes one modeled setting, named as users type it: `bf_interval`, `partition.gpu.MaxTime`,
    /// `qos.normal.MaxJobsPU`, `account.physics.Share` or `user.ada.MaxJobs`.
    pub fn change(&mut self, path: &str, value: &str) -> Result<()> {
        let Some((owner, key)) = path.rsplit_once('.') else {
            if path.eq_ignore_ascii_case("SchedulerParameters") {
                return parameters(value).try_for_each(|(key, value)| self.change(key, value));
            }
            return require_modeled(self.set(path, value)?, path, Settings::NAMES);
        };
        let (kind, name) = owner.split_once(['.', ':']).unwrap_or((owner, ""));
        match kind.to_ascii_lowercase().as_str() {
            "partition" => {
                let names = || self.partitions.iter().map(|partition| &partition.name);
                let at = names().position(|ours| ours == name);
                let at = at.ok_or_else(|| Error::unknown("partition", name, names()))?;
                require_modeled(self.set_partition(at, key, value)?, key, Partition::NAMES)
            }
            "qos" => {
                let at = self.qos.iter().position(|qos| qos.name == name).unwrap_or_else(|| {
                    self.qos.push(Qos { name: name.to_owned(), ..Qos::default() });
                    self.qos.len() - 1
                });
                self.qos[at].assign(key, value)
            }
            kind @ ("account" | "user") => {
                let name_of = |it: &Association| match &it.user {
                    Some(user) => (kind == "user").then(|| user.clone()),
                    None => (kind == "account").then(|| it.account.clone()),
                };
                let names: Vec<String> = self.associations.iter().filter_map(name_of).collect();
                if names.is_empty() {
                    return Err(Error::usage(format!("the platform has no {kind} `{name}`"))
                        .hint("add the output of `sacctmgr -P show assoc` with --platform"));
                } else if !names.iter().any(|ours| ours == name) {
                    return Err(Error::unknown(kind, name, names));
                }
                let mut named =
                    self.associations.iter_mut().filter(|it| name_of(it).as_deref() == Some(name));
                named.try_for_each(|association| association.assign(key, value))
            }
            _ => Err(Error::unknown("kind of setting", kind, ["partition", "qos", "account", "user"])),
        }
    }

    /// Everything stated that bears on scheduling and is not modeled.
    pub fn not_modeled(&self) -> Vec<String> {
        let (settings, mut all) = (&self.settings, self.unmodeled.clone());
        let mut words = |key: &str, ours: &[&str], left_out: &str| {
            all.extend(ours.iter().filter(|word| lists(left_out, word)).map(|word| format!("{key}={word}")));
        };
        words("SelectTypeParameters", &settings.consumables, "CR_Socket CR_Socket_Memory CR_Memory CR_Board");
        words("PriorityFlags", &settings.priority_flags, "DEPTH_OBLIVIOUS");
        words("PreemptMode", &settings.preempt_mode, "GANG WITHIN PRIORITY");
        for Partition { name, oversubscribe, .. } in &self.partitions {
            if !lists("NO EXCLUSIVE YES:1 FORCE:1", oversubscribe) {
                all.push(format!("OverSubscribe={oversubscribe} of partition {name}"));
            }
        }
        let of_associations = self.associations.iter().flat_map(|it| [&it.group_tres, &it.max_tres]);
        let of_qos =
            self.qos.iter().flat_map(|it| [&it.group_tres, &it.user_tres, &it.account_tres, &it.max_tres]);
        let weights = self.partitions.iter().map(|it| &it.billing_weights).chain([&settings.weight_tres]);
        let mut resources: Vec<&str> =
            of_associations.chain(of_qos).chain(weights).flat_map(Tres::unknown).collect();
        resources.sort_unstable();
        resources.dedup();
        all.extend(resources.iter().map(|name| format!("limits and weights on {name}")));
        all
    }
}

/// The items of a list such as `SchedulerParameters`, each with its value or an empty one.
pub fn parameters(list: &str) -> impl Iterator<Item = (&str, &str)> {
    let items = list.split(',').map(str::trim).filter(|item| !is_unset(item));
    items.map(|item| item.split_once('=').unwrap_or((item, "")))
}

/// Whether a value leaves its feature switched off.
fn is_idle(value: &str) -> bool {
    is_unset(value)
        || lists("0 no default flat", value.rsplit('/').next().unwrap_or(value))
        || value.ends_with("/none")
}

fn require_modeled(effect: Effect, key: &str, known: &[&str]) -> Result<()> {
    match effect {
        Effect::Modeled => Ok(()),
        Effect::NotModeled => {
            Err(Error::usage(format!("`{key}` is not modeled, so changing it would change nothing"))
                .hint(format!("choose from {}", known.join(", "))))
        }
        Effect::Unknown => Err(match nearest(key, known.iter().copied()) {
            Some(meant) => Error::unknown("setting", key, known).hint(format!("did you mean `{meant}`?")),
            None => Error::unknown("setting", key, known),
        }),
    }
}

impl Platform {
    /// Changes one of Slurm's settings, as [`Slurm::change`] does. A platform that has none starts
    /// from Slurm's defaults.
    pub fn configure(&mut self, path: &str, value: &str) -> Result<()> {
        Arc::make_mut(self.slurm.get_or_insert_default()).change(path, value)?;
        self.settle_memory();
        Ok(())
    }

    /// Makes the nodes' memory a constraint if, and only if, Slurm's settings say that it is one.
    pub fn settle_memory(&mut self) {
        let tracked = self.slurm.as_ref().is_none_or(|slurm| slurm.settings.tracks_memory());
        for group in &mut self.groups {
            let memory = group.memory.or(group.untracked_memory);
            (group.memory, group.untracked_memory) = if tracked { (memory, None) } else { (None, memory) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Duration;

    #[test]
    fn settings_are_changed_by_any_name_in_any_letter_case() {
        let mut slurm = Slurm::default();
        for (path, value) in
            [("BF_INTERVAL", "10"), ("prioritytype", "basic"), ("qos.low.MaxJobsPerUser", "2")]
        {
            slurm.change(path, value).unwrap();
        }
        assert_eq!(slurm.settings.bf_interval, Some(Duration::seconds(10)));
        assert!(!slurm.settings.is_multifactor());
        assert_eq!(slurm.qos[0].stated(), [("Name", "low".to_owned()), ("MaxJobsPU", "2".to_owned())]);
    }

    #[test]
    fn a_change_that_would_do_nothing_is_refused() {
        let refusal = |path| format!("{:#}", Slurm::default().change(path, "1").unwrap_err());
        assert!(refusal("PriorityWieghtAge").ends_with("did you mean `PriorityWeightAge`?"));
        assert!(refusal("bf_busy_nodes").starts_with("`bf_busy_nodes` is not modeled"));
    }

    #[test]
    fn billing_sums_the_weighted_resources_or_takes_the_largest() {
        let (mut partition, mut settings) = (Partition::default(), Settings::default());
        let held = Holding { cpus: 4.0, memory: 32768.0, gpus: 1.0, ..Holding::default() };
        assert_eq!(partition.billing(&held, &settings), 4.0);
        partition.set("TRESBillingWeights", "CPU=1,Mem=0.25G,GRES/gpu=2").unwrap();
        assert_eq!(partition.billing(&held, &settings), 14.0);
        settings.set("PriorityFlags", "MAX_TRES").unwrap();
        assert_eq!(partition.billing(&held, &settings), 8.0);
    }
}
