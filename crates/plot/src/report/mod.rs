//! The report: one HTML file that needs nothing else.
//!
//! Text, tables and still figures are written here. The page's script only draws the charts over
//! time, from series and jobs that are packed into the file.

mod chapters;
mod charts;
mod html;
mod jobs;
mod opening;
mod pack;

use jobtrace_analysis::{Summary, SummaryOptions};
use jobtrace_model::{Notes, Origin, Result, Table};
use rayon::prelude::*;
use serde_json::json;

use crate::{Figure, Named, PlotOptions, kinds::sheet::Sheet};
use html::Html;
use pack::Blobs;

/// One thing in a section.
#[derive(Clone, Debug)]
pub enum Part {
    /// A paragraph.
    Text(String),
    /// A list of sentences.
    List(Vec<String>),
    /// A table with its heading. Readers can sort it and download it as CSV.
    ///
    /// Cells are shown by their unit; floats whose column's name ends in `share` or `utilization`
    /// are shown in percent.
    Table(String, Table),
    /// A figure. Narrow ones stand side by side.
    Figure(Figure),
}

/// A heading and what is under it.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// The heading.
    pub title: String,
    /// What is under it, in order.
    pub parts: Vec<Part>,
}

/// What a report is made from. Every part may be empty.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The title of the page.
    pub title: String,
    /// Sentences that come before all else, such as the answer to a question.
    pub opening: Vec<String>,
    /// The traces to describe, side by side.
    pub traces: Vec<Named>,
    /// How their statistics are taken.
    pub statistics: SummaryOptions,
    /// Summaries of replays to set beside them, each with its name.
    pub replays: Vec<(String, Summary)>,
    /// More sections, which follow the opening.
    pub sections: Vec<Section>,
    /// The command that made it.
    pub command: String,
    /// The files that were read.
    pub inputs: Vec<String>,
    /// Assumptions besides those in the traces' own notes.
    pub notes: Notes,
}

/// A trace with its summary.
struct Subject<'a> {
    named: &'a Named,
    summary: Summary,
}

impl<'a> Subject<'a> {
    fn of(named: &'a Named, statistics: &SummaryOptions) -> Self {
        let summary = Summary::of(&named.trace, statistics);
        let is_log = summary.origin == Origin::Recorded;
        Self { named, summary: if is_log { summary.with_oddities(&named.trace) } else { summary } }
    }
}

impl Report {
    /// The columns of a trace that a report looks at.
    pub const COLUMNS: &[&str] = &[
        "job_id",
        "name",
        "user",
        "account",
        "queue",
        "state",
        "reason",
        "submit",
        "eligible",
        "start",
        "end",
        "runtime",
        "elapsed",
        "time_limit",
        "cpus",
        "gpus",
        "memory_mib",
        "requested_cpus",
        "requested_gpus",
        "allocation",
    ];

    /// The page.
    pub fn to_html(&self) -> Result<String> {
        let summarize = |named| Subject::of(named, &self.statistics);
        let (options, blobs) = (PlotOptions::default(), Blobs::default());
        let sheet = || Sheet::new(&self.traces, &options);
        let ((subjects, chapters), (charts, jobs)) = rayon::join(
            || (self.traces.par_iter().map(summarize).collect::<Vec<_>>(), chapters::of_traces(&sheet())),
            || rayon::join(|| charts::pack(&mut sheet(), &blobs), || jobs::pack(&mut sheet(), &blobs)),
        );
        let ((chapters, chapter_notes), charts, jobs) = (chapters?, charts?, jobs?);

        let mut page = Html::default();
        page.begin_section("Summary");
        opening::write(&mut page, self, &subjects, &sheet())?;
        self.sections.iter().try_for_each(|section| page.section(section))?;
        if !charts.list.is_empty() {
            page.begin_section("Use and queue over time");
            page.raw(include_str!("../../page/charts.html"));
        }
        chapters.iter().try_for_each(|section| page.section(section))?;
        chapters::side_by_side(self, &subjects, &mut sheet())?.iter().try_for_each(|it| page.section(it))?;
        if !jobs.schedules.is_empty() {
            page.begin_section("Every job");
            page.raw(include_str!("../../page/schedule.html"));
            jobs.caption.iter().for_each(|sentence| page.remark(sentence));
        }
        page.section(&self.making(&subjects, [&charts.notes, &chapter_notes, &jobs.notes]))?;

        let data = json!({
            "time": charts::timeline(&sheet().timeline),
            "charts": charts.list,
            "schedules": jobs.schedules,
            "colorings": jobs.colorings,
            "summaries": subjects.iter().map(|it| it.summary.to_json()).collect::<Vec<_>>(),
        });
        let title = if self.title.is_empty() { "jobtrace report" } else { &self.title };
        Ok(page.finish(title, &data, &blobs))
    }

    /// The section on how the report was made.
    fn making(&self, subjects: &[Subject], more: [&Notes; 3]) -> Section {
        let mut facts = vec![format!("Made by jobtrace {}", env!("CARGO_PKG_VERSION"))];
        facts.extend((!self.command.is_empty()).then(|| format!("Command: {}", self.command)));
        facts.extend(self.inputs.iter().map(|input| format!("Input: {input}")));
        let replays = self.replays.iter().map(|(name, summary)| (name, summary));
        let summaries: Vec<_> =
            subjects.iter().map(|it| (&it.named.name, &it.summary)).chain(replays).collect();
        let mut notes = self.notes.clone();
        for (_, summary) in &summaries {
            if let (policy, Some(estimate)) = summary.policy() {
                facts.push(format!("Replay: {policy}, with the estimate of run times \"{estimate}\""));
            }
            for note in summary.notes.iter() {
                let alike = summaries.iter().filter(|(_, other)| other.notes.iter().any(|it| it == note));
                let names: Vec<&str> = alike.map(|(name, _)| &name[..]).collect();
                notes.add(match names.len() == summaries.len() {
                    true => note.to_owned(),
                    false => format!("{}: {note}", names.join(", ")),
                });
            }
        }
        more.into_iter().for_each(|more| notes.extend(more));
        let mut parts = vec![Part::List(facts)];
        parts.push(Part::Text(match notes.iter().len() {
            0 => "Nothing had to be assumed or repaired, and no row was left out.".to_owned(),
            _ => "Assumptions, repairs and rows left out:".to_owned(),
        }));
        parts.push(Part::List(notes.iter().map(str::to_owned).collect()));
        Section { title: "How this was made".to_owned(), parts }
    }
}
