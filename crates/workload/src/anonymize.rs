//! Taking out of a trace what could name a person or their work.

use jobtrace_model::{Column, LeaseKind, Notes, State, Text, Time, Trace, job};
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
    let people: FxHashSet<String> = people.iter().flat_map(Text::words).map(str::to_lowercase).collect();
    let is_plain_id =
        |word: &str| word.bytes().all(|byte| byte.is_ascii_digit() || b"_+.,[]%:- ".contains(&byte));
    let ids_stay = IDS.iter().flat_map(|name| words(name)).all(|text| text.words().all(is_plain_id));

    let submit = trace.jobs.values(job::SUBMIT);
    let mut order: Vec<usize> = (0..trace.len()).collect();
    order.sort_by_key(|row| submit.get(*row).unwrap_or(Time::NEVER));
    let names: Vec<String> = trace.jobs.names().map(str::to_owned).collect();
    for name in names.iter().filter(|name| !HARMLESS.contains(&name.as_str())) {
        let (is_id, is_place) = (IDS.contains(&name.as_str()), PLACES.contains(&name.as_str()));
        let Some(Column::Text(text)) = trace.jobs.column(name).filter(|_| !(is_id && ids_stay)).cloned()
        else {
            continue;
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
    }
    if !ids_stay {
        trace.change_tables(|table| drop(table.remove(job::DEPENDS_ON.name)));
    }
    trace.header.clear();
    trace.notes = without_quotes(&trace.notes);
    if trace.platform.as_mut().and_then(|platform| platform.slurm.take()).is_some() {
        trace.notes.add("--anonymize dropped the platform's Slurm settings, which name users and accounts");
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
