//! Results to standard output, notes to standard error.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
};

use jobtrace_analysis::Summary;
use jobtrace_model::{Notes, Progress, Result, Table};
use serde_json::Value;

use super::{aligned, progress::Bar, summary_text};
use crate::{Output, WriteOptions};

pub(super) struct Console {
    /// Whether results are to be JSON.
    pub json: bool,
    /// The command line.
    pub words: Vec<String>,
    bar: Bar,
}

impl Console {
    pub fn new(words: &[std::ffi::OsString], json: bool, progress: &Progress) -> Self {
        let words = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        Self { json, words, bar: Bar::watch(progress) }
    }

    /// Whether a person reads the result, and not a program.
    pub fn is_for_people(&self) -> bool {
        !self.json && io::stdout().is_terminal()
    }

    pub fn print(&self, text: &str) -> Result<()> {
        self.bar.clear();
        Ok(io::stdout().write_all(text.as_bytes())?)
    }

    pub fn print_json(&self, value: &Value) -> Result<()> {
        self.print(&format!("{value:#}\n"))
    }

    /// Aligned on a terminal, CSV in a pipe, or JSON.
    pub fn print_table(&self, table: &Table) -> Result<()> {
        if self.is_for_people() {
            return self.print(&aligned::render(table));
        }
        self.bar.clear();
        let options = WriteOptions { to: self.json.then(|| "json".to_owned()), ..WriteOptions::default() };
        Output::new(Path::new("-"), &[], &options)?.write_table(table)
    }

    pub fn print_sections(&self, sections: &[crate::Section]) -> Result<()> {
        self.print(&super::section_text::render_all(sections))
    }

    /// Prints a section that comes before a table: to standard error, if the table is for a program.
    pub fn print_preface(&self, section: &crate::Section) -> Result<()> {
        let text = super::section_text::render_all(std::slice::from_ref(section)) + "\n";
        if self.is_for_people() {
            return self.print(&text);
        }
        self.bar.clear();
        write!(io::stderr(), "{text}").ok();
        Ok(())
    }

    pub fn print_summary(&self, summary: &Summary) -> Result<()> {
        if self.json {
            return self.print_json(&summary.to_json());
        }
        self.print(&summary_text::render(summary))?;
        self.notes(&summary.notes);
        Ok(())
    }

    /// Prints a summary to standard error, where standard output holds something else.
    pub fn print_summary_aside(&self, summary: &Summary) {
        self.bar.clear();
        if self.json {
            writeln!(io::stderr(), "{:#}", summary.to_json()).ok();
        } else {
            write!(io::stderr(), "{}", summary_text::render(summary)).ok();
            self.notes(&summary.notes);
        }
    }

    pub fn notes(&self, notes: &Notes) {
        self.bar.clear();
        for note in notes.iter() {
            writeln!(io::stderr(), "note: {note}").ok();
        }
    }
}
