//! Taking out of a trace what could name a person or their work.

use std::sync::Arc;

use jobtrace_model::{Column, LeaseKind, Notes, State, Text, Time, Trace, job, slurm::Slurm};
use rustc_hash::{FxHashMap, FxHashSet};

/// Text that jobtrace itself has worded, or that names hardware.
const HARMLESS: [&str; 3] = ["shapes", "gpu_type", "swf_original"];
/// Names of parts of the machine and the scheduler's words, which stay unless they hold the name of a user or an account.
const PLACES: [&str; 7] = ["cluster", "queue", "qos", "partition", "allocation", "reason", "state"];
/// These refer to each other, so they stay or go together.
const IDS: [&str; 3] = ["job_id", "array", "depends_on"];

/// Replaces names by numbered labels, and drops the columns that jobtrace has no name for.
///
/// Labels count up in order of first submission, so nothing about a name goes into its label: there is
/// no hash to try guesses against, and no key to lose.
pub fn anonymize(trace: &mut Trace) {
    let dropped: Vec<String> =
        trace.jobs.names().filter(|name| job::field(name).is_none()).map(str::to_owned).collect();
    trace.change_tables(|table| table.retain(|name, _| job::field(name).is_some()));
    let words = |name: &str| -> Vec<Text> {
        let columns = [&trace.jobs, &trace.runs.rows].into_iter().filter_map(|table| table.column(name));
        columns
            .filter(|column| matches!(column, Column::Text(_)))
            .map(|column| column.to_text(trace.clock()))
            .collect()
    };
    let people = [words(job::USER.name), words(job::ACCOUNT.name)].concat();
    let listed = trace.platform.iter().flat_map(|it| &it.slurm).flat_map(|it| &it.associations);
    let listed = listed.flat_map(|it| it.user.iter().chain([&it.account])).map(String::as_str);
    let people: FxHashSet<String> =
        people.iter().flat_map(Text::words).chain(listed).map(str::to_lowercase).collect();
    let is_plain_id =
        |word: &str| word.bytes().all(|byte| byte.is_ascii_digit() || b"_+.,[]%:- ".contains(&byte));
    let ids_stay = IDS.iter().flat_map(|name| words(name)).all(|text| text.words().all(is_plain_id));

    let submit = trace.jobs.values(job::SUBMIT);
    let mut order: Vec<usize> = (0..trace.len()).collect();
    order.sort_by_key(|row| submit.get(*row).unwrap_or(Time::NEVER));
    let absent = ["user", "account", "qos", "queue"].into_iter().filter(|it| trace.jobs.column(it).is_none());
    let names: Vec<String> = trace.jobs.names().chain(absent).map(str::to_owned).collect();
    for name in names.iter().filter(|name| !HARMLESS.contains(&name.as_str())) {
        let (is_id, is_place) = (IDS.contains(&name.as_str()), PLACES.contains(&name.as_str()));
        let text = match trace.jobs.column(name) {
            _ if is_id && ids_stay => continue,
            Some(Column::Text(text)) => text.clone(),
            _ => Text::default(),
        };
        let (mut labels, mut count) = (FxHashMap::<String, String>::default(), 0);
        let mut label = |word: &str| match labels.get(word) {
            Some(label) => label.clone(),
            None => {
                let stays = is_our_word(name, word) || is_place && !names_someone(word, &people);
                count += usize::from(!stays);
                let label = if stays { word.to_owned() } else { format!("{name}-x{count}") };
                labels.entry(word.to_owned()).or_insert(label).clone()
            }
        };
        let mut seen = vec![false; text.words().len()];
        for code in order.iter().filter_map(|row| text.code(*row)) {
            if !std::mem::replace(&mut seen[code as usize], true) {
                label(text.word(code));
            }
        }
        trace.change_tables(|table| {
            if let Some(Column::Text(text)) = table.column(name) {
                table.set(name, Column::Text(text.distinct().map(&mut label)));
            }
        });
        for group in trace.platform.iter_mut().flat_map(|platform| &mut platform.groups) {
            match name.as_str() {
                "queue" => group.queues.iter_mut().for_each(|queue| *queue = label(queue)),
                "cluster" => group.cluster.iter_mut().for_each(|cluster| *cluster = label(cluster)),
                "allocation" if group.names.iter().any(|host| names_someone(host, &people)) => {
                    group.names.clear()
                }
                _ => {}
            }
        }
        if let Some(slurm) = trace.platform.as_mut().and_then(|platform| platform.slurm.as_mut()) {
            names_in(Arc::make_mut(slurm), name).into_iter().for_each(|word| *word = label(word));
        }
    }
    if !ids_stay {
        trace.change_tables(|table| drop(table.remove(job::DEPENDS_ON.name)));
    }
    trace.header.clear();
    trace.notes = without_quotes(&trace.notes);
    if let Some(slurm) = trace.platform.as_mut().and_then(|platform| platform.slurm.as_mut()) {
        let slurm = Arc::make_mut(slurm);
        (slurm.settings.cluster, slurm.unreachable) = (None, Vec::new());
        slurm
            .unmodeled
            .iter_mut()
            .for_each(|setting| setting.truncate(setting.find('=').unwrap_or(setting.len())));
        for (reservation, count) in slurm.reservations.iter_mut().zip(1..) {
            reservation.name = format!("reservation-x{count}");
            reservation.nodes.take_if(|hosts| names_someone(hosts, &people));
        }
    }
    if !dropped.is_empty() {
        trace.notes.add(format!("--anonymize dropped the columns {}", dropped.join(", ")));
    }
}

/// Whether `word` has a meaning to jobtrace in this column.
fn is_our_word(column: &str, word: &str) -> bool {
    column == job::STATE.name && State::named(word).is_some()
        || column == job::LEASE.name && LeaseKind::ALL.iter().any(|kind| kind.name() == word)
}

/// The places where Slurm's settings hold values of a column.
fn names_in<'a>(slurm: &'a mut Slurm, column: &str) -> Vec<&'a mut String> {
    let (partitions, associations) = (slurm.partitions.iter_mut(), slurm.associations.iter_mut());
    match column {
        "user" => associations.flat_map(|it| &mut it.user).filter(|name| *name != "root").collect(),
        "queue" => {
            partitions.map(|it| &mut it.name).chain(associations.flat_map(|it| &mut it.partition)).collect()
        }
        "account" => associations
            .flat_map(|it| it.parent.iter_mut().chain([&mut it.account]))
            .chain(partitions.flat_map(|it| it.allow_accounts.iter_mut().chain(&mut it.deny_accounts)))
            .filter(|name| *name != "root")
            .collect(),
        "qos" => partitions
            .flat_map(|it| it.qos.iter_mut().chain(&mut it.allow_qos).chain(&mut it.deny_qos))
            .chain(associations.flat_map(|it| &mut it.default_qos))
            .chain(slurm.qos.iter_mut().flat_map(|it| it.preempts.iter_mut().chain([&mut it.name])))
            .collect(),
        _ => Vec::new(),
    }
}

/// Whether `word` is one of `people`, or holds one between marks or of four letters or more.
fn names_someone(word: &str, people: &FxHashSet<String>) -> bool {
    let word = word.to_lowercase();
    let is_name = |part: &str| part.contains(char::is_alphabetic) && people.contains(part);
    let bounds: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
    let from = |(at, begin): (usize, &usize)| {
        bounds.iter().skip(at + 4).take(32).any(|end| is_name(&word[*begin..*end]))
    };
    is_name(&word)
        || word.split(|letter: char| !letter.is_alphanumeric()).any(is_name)
        || bounds.iter().enumerate().any(from)
}

/// The notes, cut short where they begin to quote the log.
fn without_quotes(notes: &Notes) -> Notes {
    let mut plain = Notes::default();
    for note in notes.iter() {
        plain.add(note.split_once('"').map_or(note.to_owned(), |(before, _)| format!("{before}...")));
    }
    plain
}
