//! Matching a file's columns with ours.

use jobtrace_model::{Error, Result, derived, job};

use super::{Dialect, Mapping};
use crate::{
    ParseOptions,
    delimited::{check_width, position, simplify},
};

/// What becomes of each column of a file.
#[derive(Debug, Default)]
pub(crate) struct Binding {
    /// The file's columns that fill ours, by position. Of two for the same column, the later stands.
    pub ours: Vec<(usize, Mapping)>,
    /// The others, with the names under which they are kept.
    pub kept: Vec<(usize, String)>,
}

impl Binding {
    /// The user's `--map` comes first, then the dialect's, then columns that have our names.
    pub fn new(names: &[String], dialect: &Dialect, options: &ParseOptions) -> Result<Self> {
        check_width(names)?;
        let mut binding = Self::default();
        for mapping in &options.map {
            let at = position(names, &mapping.theirs).ok_or_else(|| {
                Error::usage(format!("--map names `{}`, and the file has no such column", mapping.theirs))
                    .hint(format!("its columns are {}", names.join(", ")))
            })?;
            binding.ours.push((at, mapping.clone()));
        }
        let by_user = binding.ours.clone();
        for entry in dialect.map.split_whitespace() {
            let mapping: Mapping = entry.parse()?;
            let at = mapping.theirs.split('|').find_map(|name| position(names, name));
            let free =
                |at: &usize| !by_user.iter().any(|(used, other)| used == at || other.ours == mapping.ours);
            binding.ours.extend(at.filter(free).map(|at| (at, mapping)));
        }
        let mut used: Vec<usize> = binding.ours.iter().map(|(at, _)| *at).collect();
        used.extend(dialect.drops.split_whitespace().filter_map(|name| position(names, name)));
        let our_names = || job::FIELDS.iter().map(|field| field.name).chain(["wait"]);
        for name in our_names() {
            if let Some(at) = position(names, name).filter(|at| !used.contains(at) && !binding.fills(name)) {
                binding.ours.push((at, Mapping::plain(name, name)));
                used.push(at);
            }
        }
        let reserved: Vec<String> =
            our_names().chain(derived::ALL.iter().map(|derived| derived.name)).map(simplify).collect();
        for (at, name) in names.iter().enumerate().filter(|(at, name)| !used.contains(at) && !name.is_empty())
        {
            let mut name = (dialect.rename)(name);
            if reserved.contains(&simplify(&name)) {
                name = format!("log_{name}");
            }
            while binding.kept.iter().any(|(_, other)| *other == name) {
                name = format!("{name}_{}", at + 1);
            }
            binding.kept.push((at, name));
        }
        Ok(binding)
    }

    /// Whether some column of the file fills our column `name`.
    pub fn fills(&self, name: &str) -> bool {
        self.ours.iter().any(|(_, mapping)| mapping.ours == name)
    }
}
