//! Maintenance windows: times at which nodes are out of service, and which a scheduler knows of ahead.

use rustc_hash::FxHashSet;

use crate::{Error, NodeGroup, Platform, Result, Span, Time};

impl NodeGroup {
    /// Adds a window for all its nodes, joining it with those that it touches.
    pub fn add_maintenance(&mut self, window: Span) {
        self.maintenance.push(window);
        self.maintenance.sort_unstable_by_key(|window| window.begin);
        self.maintenance.dedup_by(|next, kept| {
            let touches = next.begin <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
    }

    /// Whether `time` is in a window, and when that next changes.
    pub fn maintenance_at(&self, time: Time) -> (bool, Time) {
        match self.maintenance.get(self.maintenance.partition_point(|window| window.end <= time)) {
            Some(window) if window.begin <= time => (true, window.end),
            next => (false, next.map_or(Time::NEVER, |window| window.begin)),
        }
    }

    /// Its nodes in their order, as a group for each stretch of neighbors with the same one of `flags`.
    pub fn split(mut self, flags: &[bool]) -> impl Iterator<Item = (Self, bool)> {
        let (names, mut first) = (std::mem::take(&mut self.names), 0);
        flags.chunk_by(|left, right| left == right).map(move |alike| {
            let count = alike.len() as u32;
            let step = |(from, nodes): &(_, u32)| (*from, nodes.saturating_sub(first).min(count));
            let part = Self {
                names: names.iter().skip(first as usize).take(alike.len()).cloned().collect(),
                count,
                in_service: self.in_service.iter().map(step).collect(),
                ..self.clone()
            };
            first += count;
            (part, alike[0])
        })
    }
}

impl Platform {
    /// Adds a window for the nodes of these names, or for all.
    pub fn add_maintenance(&mut self, window: Span, nodes: Option<&[String]>) -> Result<()> {
        let Some(nodes) = nodes else {
            self.groups.iter_mut().for_each(|group| group.add_maintenance(window));
            return Ok(());
        };
        let mut missing: FxHashSet<&str> = nodes.iter().map(String::as_str).collect();
        for group in std::mem::take(&mut self.groups) {
            let flags: Vec<bool> = group.names.iter().map(|name| missing.remove(name.as_str())).collect();
            if !flags.contains(&true) {
                self.groups.push(group);
                continue;
            }
            for (mut part, is_meant) in group.split(&flags) {
                if is_meant {
                    part.add_maintenance(window);
                }
                self.groups.push(part);
            }
        }
        match nodes.iter().find(|name| missing.contains(name.as_str())) {
            Some(name) => {
                Err(Error::input(format!("no node is named {name}")).hint("name nodes of this platform"))
            }
            None => Ok(()),
        }
    }
}
