//! The policies of an experiment, with their lists of values spelled out.

use std::collections::HashSet;

use jobtrace_model::{Error, Result};
use jobtrace_sim::Policy;

use super::document::{Entry, Value, take, twice};

const MOST_POLICIES: usize = 100_000;

/// Every policy of the key `policies`, checked.
pub(super) fn read(entry: &Entry) -> Result<Vec<String>> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for item in entry.items()? {
        let policies = match &item.value {
            Value::Table(keys) => combinations(item, keys.clone(), MOST_POLICIES.saturating_sub(all.len()))?,
            _ => vec![item.text()?.trim().to_owned()],
        };
        for policy in policies {
            policy.parse::<Policy>().map_err(|error| item.blame(error))?;
            if !seen.insert(policy.clone()) {
                return Err(item.blame(twice(&policy)));
            }
            all.push(policy);
        }
    }
    Ok(all)
}

/// `{ name = "easy", depth = [1, 2] }` is `easy:depth=1` and `easy:depth=2`.
fn combinations(item: &Entry, mut keys: Vec<Entry>, most: usize) -> Result<Vec<String>> {
    let name = take(&mut keys, "name").or_else(|| take(&mut keys, "policy")).ok_or_else(|| {
        let example = "write it as { name = \"easy\", order = [\"arrival\", \"shortest\"] }";
        item.blame(Error::input("this policy has no `name`").hint(example))
    })?;
    let mut policies = name.each(|name| Ok(name.trim().to_owned()))?;
    for key in &keys {
        if policies.len().saturating_mul(key.items()?.len()) > most {
            let problem = format!("an experiment may have at most {MOST_POLICIES} policies");
            return Err(key.blame(Error::input(problem).hint("shorten the lists")));
        }
        let values = key.each(|it| Ok(if it.contains(',') { format!("\"{it}\"") } else { it.to_owned() }))?;
        let set = |policy: &String, value| {
            format!("{policy}{}{}={value}", if policy.contains(':') { ',' } else { ':' }, key.key)
        };
        policies = policies.iter().flat_map(|policy| values.iter().map(|value| set(policy, value))).collect();
    }
    Ok(policies)
}
