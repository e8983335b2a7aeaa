//! What the commands that write a report share.

use std::path::{Path, PathBuf};

use jobtrace_model::human;

use super::Console;
use crate::{Context, Report, ReportOutput, Result};

/// The flags whose values can name no one.
const HARMLESS: [&str; 7] = ["-p", "--policy", "--since", "--until", "--from", "--warmup", "--cooldown"];

/// A report's file, and how the report came about.
pub(super) struct Reporter {
    output: ReportOutput,
    command: String,
    inputs: Vec<String>,
}

impl Reporter {
    /// With `anonymize`, paths and other text are left out of the command, since they may hold names.
    pub fn new(path: &Path, inputs: &[PathBuf], anonymize: bool, console: &Console) -> Result<Self> {
        let describe = |(at, path): (usize, &PathBuf)| {
            let name = if anonymize { format!("file {}", at + 1) } else { path.display().to_string() };
            let size = path.metadata().ok().filter(|it| it.is_file()).map(|it| human::count(it.len()));
            size.map_or_else(|| name.clone(), |size| format!("{name} ({size} bytes)"))
        };
        Ok(Self {
            output: ReportOutput::new(path, inputs)?,
            command: command(&console.words, anonymize),
            inputs: inputs.iter().enumerate().map(describe).collect(),
        })
    }

    /// As [`Reporter::new`], for a `--report` that may not have been given.
    pub fn if_asked(
        path: Option<&Path>,
        inputs: &[PathBuf],
        anonymize: bool,
        console: &Console,
    ) -> Result<Option<Self>> {
        path.map(|path| Self::new(path, inputs, anonymize, console)).transpose()
    }

    pub fn write(self, report: Report, context: &Context) -> Result<()> {
        self.output.write(&Report { command: self.command, inputs: self.inputs, ..report }, context)
    }
}

/// The command line as a shell takes it.
fn command(words: &[String], anonymize: bool) -> String {
    let mut shown = vec!["jobtrace".to_owned()];
    for (at, word) in words.iter().enumerate().skip(1) {
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) if word.starts_with("--") => (flag, value),
            _ => (&words[at - 1][..], &word[..]),
        };
        let is_flag =
            word.starts_with("--") && !word.contains('=') || word.starts_with('-') && word.len() <= 2;
        let harmless = at == 1 && !word.starts_with('-')
            || is_flag
            || HARMLESS.contains(&flag)
            || value.parse::<f64>().is_ok();
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_./:=,+%@".contains(letter);
        shown.push(match word.strip_suffix(value) {
            Some(before) if anonymize && !harmless => format!("{before}…"),
            _ if !word.is_empty() && word.chars().all(is_plain) => word.clone(),
            _ => format!("'{}'", word.replace('\'', "'\\''")),
        });
    }
    shown.join(" ")
}
