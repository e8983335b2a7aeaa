//! Conditions on the columns of a trace.

use std::{cmp::Ordering, collections::HashSet, str::FromStr};

use jobtrace_model::{Column, Error, Kind, Notes, Result, Text, Time, Trace, Unit, derived, job};
use rayon::prelude::*;

use crate::{
    formula::Node,
    syntax::{COMPARISONS, Tree},
};

/// A condition on jobs, such as `gpus >= 8 and state == "failed" and runtime > 2h`.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter(Tree);

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Tree::parse_condition(text, "gpus >= 8").map(Self)
    }
}

impl Filter {
    /// The columns that it looks at.
    pub fn columns(&self) -> Vec<String> {
        self.0.names()
    }

    /// The jobs for which it holds. `time_of` reads a date as a time on the trace's clock.
    pub fn apply(&self, trace: &Trace, time_of: impl Fn(&str) -> Result<Time>) -> Result<Trace> {
        let mut binder = Binder { trace, time_of: &time_of, inputs: Vec::new(), notes: Notes::default() };
        let root = Node::of(&self.0, &mut |tree| binder.bind(tree))?;
        let inputs = &binder.inputs;
        let verdict = |slots: &mut Vec<f64>, row| {
            slots
                .iter_mut()
                .zip(inputs)
                .for_each(|(slot, input)| *slot = input.value(row).unwrap_or(f64::NAN));
            Some(root.value(slots)).filter(|value| !value.is_nan()).map(|value| value != 0.0)
        };
        let rows = (0..trace.len()).into_par_iter();
        let verdicts: Vec<Option<bool>> = rows.map_init(|| vec![0.0; inputs.len()], verdict).collect();
        let mut kept = trace.filter(|row| verdicts[row] == Some(true));
        let count = |verdict| verdicts.iter().filter(|other| **other == verdict).count();
        kept.notes.extend(&binder.notes);
        kept.notes.count(count(Some(false)), "job", "did not pass --where");
        kept.notes.count(count(None), "job", "did not pass --where for lack of a value that it looks at");
        Ok(kept)
    }
}

/// Where a variable gets its value in each row.
enum Input {
    Numbers(Column),
    /// A value for each word of a column.
    ByWord(Text, Vec<Option<f64>>),
    Compared(Text, String, Text),
}

impl Input {
    fn value(&self, row: usize) -> Option<f64> {
        match self {
            Self::Numbers(column) => column.to_f64(row),
            Self::ByWord(text, values) => values[text.code(row)? as usize],
            Self::Compared(left, sign, right) => {
                Some(holds(sign, left.get(row)?.cmp(right.get(row)?)).into())
            }
        }
    }
}

fn holds(sign: &str, order: Ordering) -> bool {
    match order {
        Ordering::Less => ["<", "<=", "!="].contains(&sign),
        Ordering::Equal => ["==", "<=", ">="].contains(&sign),
        Ordering::Greater => [">", ">=", "!="].contains(&sign),
    }
}

struct Binder<'a> {
    trace: &'a Trace,
    time_of: &'a dyn Fn(&str) -> Result<Time>,
    inputs: Vec<Input>,
    notes: Notes,
}

impl Binder<'_> {
    fn column(&self, name: &str) -> Result<Column> {
        self.trace.column(name).or_else(|error| {
            let quoted =
                format!("if it is text, write \"{name}\"; else {}", error.remedy().unwrap_or_default());
            let known = derived::ALL.iter().any(|derived| derived.name == name);
            self.trace
                .column(&name.to_lowercase())
                .map_err(|_| if known { error } else { error.hint(quoted) })
        })
    }

    fn slot(&mut self, input: Input) -> Result<Option<Node>> {
        self.inputs.push(input);
        Ok(Some(Node::Slot(self.inputs.len() - 1)))
    }

    fn by_word(&mut self, name: &str, test: impl Fn(&str) -> bool) -> Result<Option<Node>> {
        let text = self.column(name)?.to_text(self.trace.clock());
        let values = text.words().map(|word| Some(test(word).into())).collect();
        self.slot(Input::ByWord(text, values))
    }

    /// Takes over names, and whatever involves text.
    fn bind(&mut self, tree: &Tree) -> Result<Option<Node>> {
        let (sign, arguments) = match tree {
            Tree::Name(name) => return self.number(name),
            Tree::Call(sign, arguments) => (sign.as_str(), &arguments[..]),
            _ => return Ok(None),
        };
        let compares = COMPARISONS.contains(&sign);
        let is_text = |name: &str| Ok::<_, Error>(self.column(name)?.kind() == Kind::Text);
        match arguments {
            [Tree::Name(name)] if sign == "known" && is_text(name)? => {
                let column = self.column(name)?;
                self.slot(Input::Numbers(Column::of((0..column.len()).map(|row| Some(column.is_known(row))))))
            }
            [Tree::Name(name), Tree::Text(pattern)] if sign == "like" => {
                let pattern: Vec<char> = pattern.chars().collect();
                self.by_word(name, |word| fits(&pattern, &word.chars().collect::<Vec<_>>()))
            }
            [Tree::Name(left), Tree::Name(right)] if compares && is_text(left)? && is_text(right)? => {
                let clock = self.trace.clock();
                self.slot(Input::Compared(
                    self.column(left)?.to_text(clock),
                    sign.to_owned(),
                    self.column(right)?.to_text(clock),
                ))
            }
            [text @ Tree::Text(_), name @ Tree::Name(_)] if compares => {
                let mirrored = sign.chars().map(|it| match it {
                    '<' => '>',
                    '>' => '<',
                    other => other,
                });
                self.bind(&Tree::Call(mirrored.collect(), vec![name.clone(), text.clone()]))
            }
            [Tree::Name(name), values @ ..]
                if (compares || sign == "in") && values.iter().any(|it| matches!(it, Tree::Text(_))) =>
            {
                self.compare(name, sign, values)
            }
            _ => Ok(None),
        }
    }

    fn number(&mut self, name: &str) -> Result<Option<Node>> {
        match self.column(name)? {
            Column::Text(text) => {
                let values: Vec<Option<f64>> = text.words().map(|word| word.parse().ok()).collect();
                if !values.is_empty() && values.iter().all(Option::is_none) {
                    return Err(Error::usage(format!("`{name}` holds text, not numbers")).hint(format!(
                        "compare it with text in quotes, as in {name} == {}",
                        Error::quote(text.word(0))
                    )));
                }
                self.slot(Input::ByWord(text, values))
            }
            column => self.slot(Input::Numbers(column)),
        }
    }

    /// A column against values of which some are text.
    fn compare(&mut self, name: &str, sign: &str, values: &[Tree]) -> Result<Option<Node>> {
        let column = self.column(name)?;
        let word = |value: &Tree| match value {
            Tree::Text(text) if name == job::STATE.name => {
                Ok(text.to_lowercase().replace("canceled", "cancelled"))
            }
            Tree::Text(text) => Ok(text.clone()),
            Tree::Number(number) => Ok(number.to_string()),
            _ => Err(Error::usage("`in` takes a list of plain values, with text in quotes")),
        };
        let words = values.iter().map(word).collect::<Result<Vec<_>>>()?;
        match column.kind() {
            Kind::Text | Kind::Numbers(Unit::Id) if ["==", "!=", "in"].contains(&sign) => {
                let text = column.to_text(self.trace.clock());
                let chosen: HashSet<&str> = words.iter().map(String::as_str).collect();
                if !text.words().any(|word| chosen.contains(word)) {
                    self.notes.add(format!("no job has the {name} {}", Error::quote(&words[0])));
                }
                self.by_word(name, |word| chosen.contains(word) != (sign == "!="))
            }
            Kind::Text => {
                let places = |word: &str| derived::place(name, word).zip(derived::place(name, &words[0]));
                let order =
                    |word: &str| places(word).map_or_else(|| word.cmp(&words[0]), |(a, b)| a.total_cmp(&b));
                self.by_word(name, |word| holds(sign, order(word)))
            }
            kind => {
                let number = |word: &String| match (kind, crate::tokens::split(word).as_deref()) {
                    (Kind::Numbers(Unit::Time), _) => Ok(Tree::Number((self.time_of)(word)?.to_f64())),
                    (_, Ok([crate::tokens::Token::Number(number)])) => Ok(Tree::Number(*number)),
                    _ => Err(Error::usage(format!(
                        "`{name}` holds numbers, and {} is none",
                        Error::quote(word)
                    ))),
                };
                let arguments = [Ok(Tree::Name(name.to_owned()))].into_iter().chain(words.iter().map(number));
                let tree = Tree::Call(sign.to_owned(), arguments.collect::<Result<_>>()?);
                Node::of(&tree, &mut |tree| self.bind(tree)).map(Some)
            }
        }
    }
}

/// Whether `word` fits a pattern in which `*` is any text and `?` any letter.
fn fits(pattern: &[char], word: &[char]) -> bool {
    let (mut at, mut read, mut star) = (0, 0, None);
    while read < word.len() {
        match (pattern.get(at), star) {
            (Some('*'), _) => (at, star) = (at + 1, Some((at + 1, read))),
            (Some(letter), _) if *letter == '?' || *letter == word[read] => (at, read) = (at + 1, read + 1),
            (_, Some((after, from))) => (at, read, star) = (after, from + 1, Some((after, from + 1))),
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(|letter| *letter == '*')
}

#[cfg(test)]
mod tests {
    use jobtrace_model::{Clock, Duration, Milli, Table};

    use super::*;

    fn kept(text: &str) -> Result<String> {
        let table = Table::new(3, Clock::Local)
            .with("job_id", Column::numbers(Unit::Id, [1, 2, 3].map(Some)))
            .with("name", Column::text([Some("train-a"), Some("test"), None]))
            .with("state", Column::text(["failed", "failed", "completed"].map(Some)))
            .with("submit", Column::of([0, 5, 9].map(|time| Some(Time::seconds(time)))))
            .with("runtime", Column::of([1, 3, 3].map(|hours| Some(Duration::seconds(3600 * hours)))))
            .with("gpus", Column::of([Some(Milli::whole(8)), Some(Milli::whole(16)), None]));
        let trace = text.parse::<Filter>()?.apply(&Trace::new(table), |_| Ok(Time::seconds(5)))?;
        Ok(trace.jobs.text(job::ID).iter().flatten().collect())
    }

    #[test]
    fn a_filter_keeps_the_jobs_for_which_it_is_known_to_hold() {
        for (text, ids) in [
            (r#"gpus >= 8 and state == "failed" and runtime > 2h"#, "2"),
            ("not gpus > 8", "1"),
            ("not known(gpus) or not known(name)", "3"),
            ("state = 'FAILED' and name like 't*-?'", "1"),
            ("job_id in ('1', 3)", "13"),
            ("'tr' < name", "1"),
            ("name > state", "12"),
            ("submit >= 2024-03-01", "23"),
            ("gpu_hours == 48", "2"),
        ] {
            assert_eq!(kept(text).unwrap(), ids, "{text}");
        }
    }

    #[test]
    fn text_and_numbers_are_not_mixed_up() {
        assert!(kept("state == failed").unwrap_err().remedy().unwrap().contains("write \"failed\""));
        assert_eq!(kept("name > 3").unwrap_err().problem(), "`name` holds text, not numbers");
        assert!(kept("gpus == 'many'").is_err());
        assert!(kept("gpus + 1").is_err());
    }
}
