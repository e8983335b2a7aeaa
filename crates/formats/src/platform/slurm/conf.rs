//! `slurm.conf`, and `scontrol show`, which prints much the same `Key=value` words over several lines.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jobtrace_model::{
    Error, Progress, Result, hostlist,
    slurm::{self, Effect, Record, Reservation, Slurm, is_unset, nearest},
};
use rustc_hash::FxHashSet;

use super::{
    Cluster, Place,
    nodes::{Members, Node},
    read_text,
};
use crate::Source;

const DEEPEST_INCLUDE: usize = 16;
const MOST_INCLUDES: usize = 10_000;

/// The keys that begin a record; the other words of the line belong to it.
const RECORDS: [&str; 6] =
    ["NodeName", "PartitionName", "NodeSet", "DownNodes", "FrontendName", "ReservationName"];

/// What `scontrol show reservation` prints when there are none.
const NO_RESERVATIONS: &str = "No reservations in the system";

pub(super) fn recognizes(text: &str) -> bool {
    const TELLING: [&str; 7] = [
        "NodeName",
        "PartitionName",
        "ReservationName",
        "ClusterName",
        "SlurmctldHost",
        "SchedulerType",
        "Include",
    ];
    let tells = |line: &str| {
        let key = line.trim_start().split(['=', ' ', '\t']).next().unwrap_or_default();
        let is_setting = key.len() > 8 && key.starts_with(char::is_uppercase) && line.contains('=');
        TELLING.iter().any(|it| it.eq_ignore_ascii_case(key))
            || (is_setting && Slurm::setting_names().any(|it| it == key))
    };
    text.starts_with(NO_RESERVATIONS) || text.lines().any(tells)
}

pub(super) fn read(cluster: &mut Cluster, text: &str, file: &Arc<str>, path: &Path) -> Result<()> {
    const PRINTED: [&str; 5] =
        ["Configuration data as of", " CPUTot=", " TotalCPUs=", " NodeCnt=", NO_RESERVATIONS];
    let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let printed = lines.any(|line| PRINTED.iter().any(|mark| line.contains(mark)));
    let mut reader = Reader { printed, cluster, defaults: Defaults::default(), named: FxHashSet::default() };
    if printed {
        return reader.printout(text, file);
    }
    reader.cluster.slurm.configured = true;
    reader.conf(text, file, path, 0)
}

/// What `NodeName=DEFAULT` and `PartitionName=DEFAULT` lines, and `SchedulerParameters`, have set so far.
#[derive(Default)]
struct Defaults {
    node: Node,
    partition: Vec<(String, String)>,
    parameters: Vec<String>,
}

struct Reader<'a> {
    cluster: &'a mut Cluster,
    /// Whether `scontrol` wrote the file. It makes no typing errors, and prints much that is no setting.
    printed: bool,
    defaults: Defaults,
    /// The nodes and partitions that this file has defined, each with its kind.
    named: FxHashSet<(&'static str, String)>,
}

impl Reader<'_> {
    fn conf(&mut self, text: &str, file: &Arc<str>, path: &Path, depth: usize) -> Result<()> {
        let mut lines = (1..).zip(text.lines().map(uncommented));
        while let Some((number, line)) = lines.next() {
            let (place, mut line) = (Place { file: file.clone(), line: number }, line.to_owned());
            while line.ends_with('\\') {
                line.pop();
                line.push_str(lines.next().map_or("", |(_, line)| line));
            }
            let read = match line.trim().split_once([' ', '\t']) {
                Some((word, name)) if word.eq_ignore_ascii_case("include") => {
                    self.include(name.trim(), path, depth)
                }
                _ => self.line(&line, &place),
            };
            read.map_err(|error| place.blame(error))?;
        }
        Ok(())
    }

    fn include(&mut self, name: &str, from: &Path, depth: usize) -> Result<()> {
        if depth == DEEPEST_INCLUDE || self.cluster.included.len() >= MOST_INCLUDES {
            let problem =
                format!("includes go over {DEEPEST_INCLUDE} deep, or name over {MOST_INCLUDES} files");
            return Err(Error::input(problem).hint("look for a file that includes itself"));
        }
        let name = name
            .trim_matches('"')
            .replace("%c", self.cluster.slurm.settings.cluster.as_deref().unwrap_or("%c"));
        for path in included_files(&name, from.parent().unwrap_or(Path::new("")))? {
            let text = super::with_newlines(&read_text(Source::open(&path, &Progress::default())?)?);
            self.cluster.included.push(path.clone());
            self.conf(&text, &path.display().to_string().into(), &path, depth + 1)?;
        }
        Ok(())
    }

    fn line(&mut self, line: &str, place: &Place) -> Result<()> {
        if line.contains("{{") || line.contains("{%") {
            return Err(Error::input("this line is a template's, with values still to be filled in")
                .hint("use the slurm.conf that the cluster runs with, or the output of `scontrol show`"));
        }
        let words = words(line, true)?;
        match words.first() {
            Some((key, _)) if RECORDS.iter().any(|it| it.eq_ignore_ascii_case(key)) => {
                self.record(&words, place)
            }
            _ => words.iter().try_for_each(|(key, value)| self.setting(key, value, place)),
        }
    }

    fn printout(&mut self, text: &str, file: &Arc<str>) -> Result<()> {
        let mut lines = (1..).zip(text.lines()).peekable();
        while let Some((number, line)) = lines.next() {
            let place = Place { file: file.clone(), line: number };
            let Some((key, value)) = line.split_once('=') else { continue };
            let read = if RECORDS.contains(&key) {
                let mut record = words(line, false)?;
                while let Some((_, more)) = lines.next_if(|(_, line)| line.starts_with([' ', '\t'])) {
                    // These lines hold free text.
                    if !["Reason=", "Comment=", "Extra=", "OS="].iter().any(|it| more.trim().starts_with(it))
                    {
                        record.extend(words(more, false)?);
                    }
                }
                self.record(&record, &place)
            } else {
                self.cluster.slurm.configured |= key.trim() == "SchedulerType";
                self.setting(key.trim(), value.trim().trim_end_matches(" sec"), &place)
            };
            read.map_err(|error| place.blame(error))?;
        }
        Ok(())
    }

    fn setting(&mut self, key: &str, value: &str, place: &Place) -> Result<()> {
        let is = |name: &str| name.eq_ignore_ascii_case(key);
        let slurm = &mut self.cluster.slurm;
        if !is("SchedulerParameters") && !is("PreemptParameters") {
            let effect = slurm.set(key, value)?;
            return self.require_known(effect, key, "setting", Slurm::setting_names().chain(RECORDS));
        }
        if is("SchedulerParameters") {
            // The last such line stands alone.
            let stale = std::mem::take(&mut self.defaults.parameters);
            let defaults = slurm::Settings::default().entries();
            for (name, value) in
                defaults.iter().filter(|it| stale.iter().any(|key| key.eq_ignore_ascii_case(it.0)))
            {
                slurm.set(name, value)?;
            }
        }
        for (name, value) in slurm::parameters(value) {
            self.defaults.parameters.extend(is("SchedulerParameters").then(|| name.to_owned()));
            if slurm.set(name, value)? == Effect::Unknown {
                let meant = nearest(name, Slurm::setting_names()).map(|it| format!("; did you mean `{it}`?"));
                self.cluster.notes.add(format!(
                    "{}, line {}: {} is none of the {key}, so it is ignored, as Slurm ignores it{}",
                    place.file,
                    place.line,
                    Error::quote(name),
                    meant.unwrap_or_default()
                ));
            }
        }
        Ok(())
    }

    fn require_known<'a>(
        &self,
        effect: Effect,
        key: &str,
        what: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        if effect != Effect::Unknown || self.printed {
            return Ok(());
        }
        let hint = match nearest(key, known) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "check it against `man slurm.conf`, or put # before it".to_owned(),
        };
        Err(Error::input(format!("Slurm has no {what} {}", Error::quote(key))).hint(hint))
    }

    fn define(&mut self, kind: &'static str, name: &str) -> Result<()> {
        if self.named.insert((kind, name.to_owned())) || self.printed {
            return Ok(());
        }
        Err(Error::input(format!("{kind} {} is defined twice", Error::quote(name)))
            .hint("remove one of them"))
    }

    fn record(&mut self, words: &[(&str, &str)], place: &Place) -> Result<()> {
        let ((kind, name), rest) = (words[0], &words[1..]);
        let find = |key: &str| rest.iter().rfind(|it| it.0.eq_ignore_ascii_case(key)).map(|it| it.1);
        let is_default = name.eq_ignore_ascii_case("DEFAULT");
        if name.is_empty() {
            return Err(Error::input(format!("{kind} has no value")).hint("write a name after the ="));
        } else if name.contains('=') {
            return Err(Error::input(format!("{} is not a name for {kind}", Error::quote(name)))
                .hint("write the name alone after the =, and its settings after a space"));
        }
        match kind.to_ascii_lowercase().as_str() {
            "nodename" => {
                let mut node = self.defaults.node.clone();
                for (key, value) in rest.iter().filter(|it| !(self.printed && it.0 == "State")) {
                    self.require_known(node.set(key, value)?, key, "node setting", Node::names())?;
                }
                if is_default {
                    self.defaults.node = node;
                    return Ok(());
                }
                let node = Arc::new(node);
                for name in hostlist::expand(name)? {
                    self.define("node", &name)?;
                    self.cluster.nodes.define(name, &node)?;
                }
            }
            "partitionname" => self.partition(name, rest, place)?,
            "nodeset" => {
                self.require_only(rest, &["Nodes", "Feature"])?;
                let set =
                    Members { list: find("Nodes").unwrap_or_default().to_owned(), place: place.clone() };
                self.cluster.nodes.sets.push((name.to_owned(), set, find("Feature").map(str::to_owned)));
            }
            "downnodes" => {
                self.require_only(rest, &["State", "Reason"])?;
                if !find("State").is_some_and(|state| state.eq_ignore_ascii_case("UNKNOWN")) {
                    self.cluster.nodes.down.push(Members { list: name.to_owned(), place: place.clone() });
                }
            }
            "reservationname" => {
                let mut reservation = Reservation::default();
                words.iter().try_for_each(|(key, value)| reservation.set(key, value).map(drop))?;
                let reservations = &mut self.cluster.slurm.reservations;
                reservations.retain(|it| (&it.name, it.start) != (&reservation.name, reservation.start));
                reservations.push(reservation);
            }
            _ => {}
        }
        Ok(())
    }

    fn require_only(&self, words: &[(&str, &str)], known: &[&'static str]) -> Result<()> {
        let mut unknown =
            words.iter().filter(|(key, _)| !known.iter().any(|it| it.eq_ignore_ascii_case(key)));
        unknown.try_for_each(|(key, _)| {
            self.require_known(Effect::Unknown, key, "such setting as", known.iter().copied())
        })
    }

    fn partition(&mut self, name: &str, words: &[(&str, &str)], place: &Place) -> Result<()> {
        let mut words: Vec<_> =
            words.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect();
        words.splice(..0, self.defaults.partition.iter().cloned());
        let is_default = name.eq_ignore_ascii_case("DEFAULT");
        // Defaults are tried on a cluster of their own, so that an error in them names their line.
        let mut trial = Cluster::default();
        if !is_default {
            self.define("partition", name)?;
        }
        let at = if is_default { trial.partition(name) } else { self.cluster.partition(name) };
        for (key, value) in &words {
            let cluster = if is_default { &mut trial } else { &mut *self.cluster };
            if key.eq_ignore_ascii_case("Nodes") {
                let list = if is_unset(value) { String::new() } else { value.clone() };
                cluster.nodes.members.insert(at, Members { list, place: place.clone() });
            } else {
                let effect = cluster.slurm.set_partition(at, key, value)?;
                self.require_known(effect, key, "partition setting", Slurm::partition_setting_names())?;
            }
        }
        if is_default {
            self.defaults.partition = words;
        }
        Ok(())
    }
}

/// The line up to its first `#` that no backslash escapes.
fn uncommented(line: &str) -> &str {
    let comment = line.match_indices('#').find(|(at, _)| !line[..*at].ends_with('\\'));
    line[..comment.map_or(line.len(), |(at, _)| at)].trim_end()
}

/// The `Key=value` words of a line. If `typed`, spaces may surround the `=`, quotes may surround a value,
/// and any other word is an error.
fn words(line: &str, typed: bool) -> Result<Vec<(&str, &str)>> {
    if !typed {
        return Ok(line.split_whitespace().filter_map(|word| word.split_once('=')).collect());
    }
    let (mut words, mut rest) = (Vec::new(), line.trim());
    while !rest.is_empty() {
        let (key, after) =
            rest.split_at(rest.find(|c: char| c == '=' || c.is_whitespace()).unwrap_or(rest.len()));
        let after = after.trim_start().strip_prefix('=').filter(|_| !key.is_empty()).ok_or_else(|| {
            Error::input(format!("{} is not of the form Key=value", Error::quote(key)))
                .hint("look for a missing =, or a space inside a value")
        })?;
        let (value, after) = match after.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').ok_or_else(|| {
                Error::input(format!("the value of {key} has no closing quote")).hint("end it with \"")
            })?,
            None => after.trim_start().split_once(char::is_whitespace).unwrap_or((after.trim_start(), "")),
        };
        words.push((key, value));
        rest = after.trim_start();
    }
    Ok(words)
}

/// The files that an `Include` names. A path from the cluster, such as `/etc/slurm/conf.d/nodes.conf`, is
/// looked for beside the including file first, since the two were likely copied together.
fn included_files(name: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let path = Path::new(name);
    let parts: Vec<_> = path.components().collect();
    let tails = (1..parts.len())
        .filter(|_| path.is_absolute())
        .map(|from| folder.join(PathBuf::from_iter(&parts[from..])));
    let found = tails.chain([folder.join(path)]).map(|path| matching(&path)).find(|files| !files.is_empty());
    found.ok_or_else(|| {
        Error::input(format!("the included file {} was not found", Error::quote(name)))
            .hint("copy it into the same folder as this file")
    })
}

/// The file at `path`, or those that a `*` in its name stands for.
fn matching(path: &Path) -> Vec<PathBuf> {
    let pattern = path.file_name().and_then(|name| name.to_str()?.split_once('*'));
    let mut files = match (pattern, path.parent()) {
        (Some((head, tail)), Some(folder)) => {
            let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
            let fits = |name: &str| name.starts_with(head) && name.ends_with(tail);
            entries
                .filter(|entry| entry.file_name().to_str().is_some_and(fits))
                .map(|entry| entry.path())
                .collect()
        }
        _ => vec![path.to_owned()],
    };
    files.retain(|file| file.is_file());
    files.sort();
    files
}
