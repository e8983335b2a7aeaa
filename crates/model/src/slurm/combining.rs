//! Two configurations: what one adds to the other, and how they differ.

use std::collections::BTreeMap;

use super::{Record, Slurm};

impl Slurm {
    /// Takes from `other` whatever this one does not state.
    pub fn fill_from(&mut self, other: &Self) {
        fn fill<T: Clone>(ours: &mut Vec<T>, theirs: &[T]) {
            if ours.is_empty() {
                ours.extend_from_slice(theirs);
            }
        }
        if !self.configured {
            (self.settings, self.configured) = (other.settings.clone(), other.configured);
            other.unmodeled.iter().for_each(|setting| self.leave_out(setting.clone()));
            fill(&mut self.unreachable, &other.unreachable);
        }
        fill(&mut self.partitions, &other.partitions);
        fill(&mut self.associations, &other.associations);
        fill(&mut self.qos, &other.qos);
        fill(&mut self.reservations, &other.reservations);
    }

    /// Each record, by what a sentence would call it, with its entries and those that are stated.
    fn records(&self) -> BTreeMap<String, [Vec<(&'static str, String)>; 2]> {
        fn entry<R: Record>(name: String, record: &R) -> (String, [Vec<(&'static str, String)>; 2]) {
            (name, [record.entries(), record.stated()])
        }
        let associations = self.associations.iter().map(|it| {
            let partition = it.partition.iter().map(|name| format!(" on {name}")).collect::<String>();
            let user = it.user.as_ref().map(|user| format!("user {user} in {}{partition}", it.account));
            entry(user.unwrap_or_else(|| format!("account {}", it.account)), it)
        });
        let partitions = self.partitions.iter().map(|it| entry(format!("partition {}", it.name), it));
        let qos = self.qos.iter().map(|it| entry(format!("QOS {}", it.name), it));
        let reservations = self.reservations.iter().map(|it| entry(format!("reservation {}", it.name), it));
        [entry(String::new(), &self.settings)]
            .into_iter()
            .chain(partitions)
            .chain(associations)
            .chain(qos)
            .chain(reservations)
            .collect()
    }

    /// A line for each thing that bears on scheduling and is otherwise in `new`.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        let (mut before, mut lines) = (self.records(), Vec::new());
        for (name, [entries, stated]) in new.records() {
            let Some([old, _]) = before.remove(&name) else {
                let words: Vec<String> = stated.iter().map(|(key, value)| format!("{key}={value}")).collect();
                lines.push(format!("new {name}: {}", words.join(" ")));
                continue;
            };
            let of = if name.is_empty() { name } else { format!(" of {name}") };
            let changed = old.iter().zip(&entries).filter(|(old, new)| old != new && old.0 != "ClusterName");
            lines.extend(changed.map(|((key, old), (_, new))| format!("{key}{of}: {old} → {new}")));
        }
        lines.extend(before.into_keys().map(|name| format!("no more {name}")));
        let [old, new] = [self, new].map(Self::not_modeled);
        lines.extend(
            new.iter().filter(|it| !old.contains(it)).map(|it| format!("{it}, which is not modeled")),
        );
        lines
    }
}
