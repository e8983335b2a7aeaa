//! A policy is a list of parts, written `NAME[:key=value,...]`. The name is a preset of them.

mod keys;
mod parts;
mod presets;

use std::str::FromStr;

use jobtrace_model::{Duration, Error, Requests, Result, ces};

pub use crate::capacity::Eviction;
use crate::{
    Order, Power, Score, Workload,
    cluster::CoreChoice,
    estimate::{Estimate, Method, Statistic},
    place::Placement,
    slurm,
    steer::Steering,
};
pub(crate) use keys::flag;
pub use keys::{KEYS, Key};
pub use parts::{Backfill, Cost, Overrun, Scope, Shares, Spanning, Types, Victims};
pub use presets::{PRESETS, Preset};

/// Declares an enum whose variants have names and descriptions, and reads it from its names.
macro_rules! choices {
    ($(#[$doc:meta])* $name:ident, $noun:literal { $($variant:ident = $word:literal, $about:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $(#[doc = $about] $variant,)*
        }

        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
            /// The name and description of each.
            pub const CHOICES: &[(&str, &str)] = &[$(($word, $about)),*];

            /// Its name in a policy.
            pub fn name(&self) -> &'static str {
                Self::CHOICES[*self as usize].0
            }
        }

        impl std::str::FromStr for $name {
            type Err = jobtrace_model::Error;

            fn from_str(text: &str) -> jobtrace_model::Result<Self> {
                let found = Self::ALL.iter().find(|choice| $crate::policy::same_word(choice.name(), text));
                found.copied().ok_or_else(|| Self::Err::unknown($noun, text, Self::ALL.iter().map(Self::name)))
            }
        }
    };
}
pub(crate) use choices;

/// Letter case does not count, and `-` is `_`.
pub(crate) fn same_word(left: &str, right: &str) -> bool {
    left.replace('_', "-").eq_ignore_ascii_case(&right.trim().replace('_', "-"))
}

/// How jobs are scheduled. [`KEYS`] describes each field.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Policy {
    /// The policy as the user wrote it.
    pub name: String,
    pub order: Score,
    pub backfill: Backfill,
    pub backfill_order: Option<Score>,
    pub depth: Option<usize>,
    pub scope: Scope,
    /// The first of these that the trace has.
    pub estimate: Vec<Estimate>,
    pub statistic: Statistic,
    pub factor: Option<(f64, f64)>,
    pub overrun: Overrun,
    pub place: Placement,
    pub span: Spanning,
    pub shares: Shares,
    pub types: Types,
    pub preempt: bool,
    pub victims: Victims,
    pub evict: Eviction,
    pub cost: Cost,
    pub restart: bool,
    pub threshold: Duration,
    pub levels: u32,
    pub core: Option<CoreChoice>,
    pub dependencies: bool,
    pub power: Power,
    pub timeout: Duration,
    pub wake: Duration,
    pub ces: ces::Settings,
    /// Present if decisions come from outside; see [`Policy::steered`].
    pub steering: Option<Steering>,
    /// The replay gives up once its passes have visited so many reservations and times.
    pub patience: Option<u64>,
    /// Present for the policy `slurm`, which has parts of its own.
    pub slurm: Option<slurm::Options>,
}

/// First come, first served.
impl Default for Policy {
    fn default() -> Self {
        Self {
            name: "fcfs".to_owned(),
            order: Order::Arrival.into(),
            backfill: Backfill::Block,
            backfill_order: None,
            depth: None,
            scope: Scope::Platform,
            estimate: vec![Estimate::Method(Method::Limit)],
            statistic: Statistic::Mean,
            factor: None,
            overrun: Overrun::Raise,
            place: Placement::Fullest,
            span: Spanning::Fewest,
            shares: Shares::Device,
            types: Types::All,
            preempt: false,
            victims: Victims::Needed,
            evict: Eviction::Latest,
            cost: Cost::Fixed(Duration::ZERO),
            restart: false,
            threshold: Duration::seconds(600),
            levels: 32,
            core: None,
            dependencies: false,
            power: Power::On,
            timeout: Duration::seconds(600),
            wake: Duration::seconds(120),
            ces: ces::Settings::default(),
            steering: None,
            patience: None,
            slurm: None,
        }
    }
}

impl Policy {
    /// Whether estimates bear on its decisions.
    pub fn uses_estimates(&self) -> bool {
        self.backfill.reserves()
            || self.steering.is_some()
            || self.order.uses_estimates()
            || matches!(self.evict, Eviction::Sdf | Eviction::Ssf)
    }

    /// The columns that a replay under it looks at.
    pub fn columns(&self) -> Vec<String> {
        let orders = ["user", "priority", "preemptible"];
        let fixed = Workload::COLUMNS.iter().chain(Requests::COLUMNS).copied().chain(orders);
        let fixed = fixed.chain(["depends_on", "think_time"].into_iter().filter(|_| self.dependencies));
        let fixed = fixed.chain(self.slurm.iter().flat_map(|_| slurm::COLUMNS).copied());
        fixed.chain(self.estimate.iter().flat_map(Estimate::columns)).map(str::to_owned).collect()
    }

    /// Applies `key=value,...`.
    fn set(&mut self, settings: &str) -> Result<()> {
        for setting in split(settings)? {
            if let Some(slurm) = &mut self.slurm
                && slurm.set(setting)?
            {
                continue;
            }
            let (name, value) = setting.split_once('=').ok_or_else(|| {
                Error::usage(format!("`{setting}` has no value"))
                    .hint("write settings as key=value, such as order=shortest")
            })?;
            let key = KEYS.iter().find(|key| same_word(key.name, name));
            let key = key
                .ok_or_else(|| Error::unknown("policy key", name.trim(), KEYS.iter().map(|key| key.name)))?;
            let value = value.trim();
            let bare = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
            (key.set)(self, bare.unwrap_or(value))?;
        }
        Ok(())
    }

    fn check(self) -> Result<Self> {
        let (problem, hint) = match self.backfill {
            Backfill::Conservative if self.preempt => (
                "conservative backfilling promises start times, which preemption would break",
                "use backfill=easy, or backfill=K",
            ),
            _ if self.preempt && self.order.changes() => (
                "an order that changes with the wait gives running jobs no place",
                "preempt by another order",
            ),
            Backfill::Block | Backfill::Skip | Backfill::Conservative if self.backfill_order.is_some() => {
                ("backfill_order needs backfill=easy or backfill=K", "set `order` instead")
            }
            _ => return Ok(self),
        };
        Err(Error::usage(problem).hint(hint))
    }
}

/// The settings between the commas that are outside quotes and parentheses.
fn split(settings: &str) -> Result<Vec<&str>> {
    let (mut depth, mut quote) = (0_i32, None);
    let parts = settings.split(|letter| {
        match (quote, letter) {
            (None, '"' | '\'') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            (None, '(' | ')') => depth += if letter == '(' { 1 } else { -1 },
            _ => {}
        }
        letter == ',' && depth == 0 && quote.is_none()
    });
    let parts = parts.filter(|part| !part.trim().is_empty()).collect();
    if quote.is_some() { Err(Error::usage("a quote is not closed")) } else { Ok(parts) }
}

impl FromStr for Policy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, settings) = text.split_once(':').unwrap_or((text, ""));
        let preset = PRESETS.iter().find(|preset| same_word(preset.name, name));
        let preset =
            preset.ok_or_else(|| Error::unknown("policy", name, PRESETS.iter().map(|it| it.name)))?;
        let slurm = (preset.name == "slurm").then(slurm::Options::default);
        let mut policy = Self { name: text.trim().to_owned(), slurm, ..Self::default() };
        let set = policy.set(preset.parts).and_then(|()| policy.set(settings));
        set.and_then(|()| policy.check()).map_err(|error| error.in_field(format!("policy `{text}`")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_is_a_valid_list_of_parts() {
        for preset in PRESETS {
            assert_eq!(preset.name.parse::<Policy>().unwrap().name, preset.name);
        }
    }

    #[test]
    fn settings_override_the_preset_in_any_letter_case() {
        let policy: Policy = "EASY: Order = shortest, backfill-order='area', factor=1..3".parse().unwrap();
        assert_eq!((policy.order, policy.backfill_order), (Order::Shortest.into(), Some(Order::Area.into())));
        assert_eq!((policy.backfill, policy.factor), (Backfill::First(1), Some((1.0, 3.0))));
    }

    #[test]
    fn a_mistake_names_what_is_known() {
        let hint = |text: &str| text.parse::<Policy>().unwrap_err().remedy().unwrap().to_owned();
        assert!(hint("eazy").contains("easy, "));
        assert!(hint("easy:ordre=area").contains("order, "));
        assert!(hint("easy:place=best").contains("fullest"));
        assert!(hint("easy:backfill=0").contains("conservative"));
        assert!(hint("conservative:preempt=srtf").contains("backfill=easy"));
    }
}
