//! The answers of what-ifs and plans, as sections. The terminal and the report show the same ones.

use jobtrace_analysis::{TableOptions, tables};
use jobtrace_model::{Clock, Column, Notes, Result, Table, Trace};
use jobtrace_plot::{Axis, Curves, Figure, Part, Report, Scale, Section};
use jobtrace_study::{Contrast, Outcome, Trust, WhatIf, is_duration};

use crate::{ExplainOptions, Named, Planned, SummaryOptions};

/// How many of those who gain most, and of those who lose most, are named for each way of grouping.
const NAMED: usize = 3;
const FULL_WIDTH: f32 = 1080.0;

fn section(title: impl Into<String>, parts: Vec<Part>) -> Section {
    Section { title: title.into(), parts }
}

/// Adds to the report of a comparison how closely the replay reproduces `log`, and what operators ask of it.
pub fn add_trust(report: &mut Report, trust: &Trust, log: &Trace) {
    report.opening.push(trust.sentence());
    report.sections.push(trust_section(trust));
    report.sections.extend(operator_sections(log, &mut report.notes));
}

/// How closely a replay reproduces its log.
pub fn trust_section(trust: &Trust) -> Section {
    let mut table = trust.to_table();
    table.retain(|name, _| trust.repeats > 1 || !["low", "high"].contains(&name));
    section(
        "How far to trust this",
        vec![
            Part::Text(trust.sentence()),
            Part::Table("Mean waits, recorded and replayed".to_owned(), table),
        ],
    )
}

/// The answers to what-ifs. `in_full` adds figures, and every user, account, queue and size.
pub fn what_if_sections(answers: &WhatIf, in_full: bool) -> Result<Vec<Section>> {
    let mut sections: Vec<Section> = answers.trust.iter().map(trust_section).collect();
    for outcome in &answers.outcomes {
        let mut parts = vec![match outcome.changes.is_empty() {
            true => Part::Text("Nothing that bears on scheduling differs.".to_owned()),
            false => Part::List(outcome.changes.clone()),
        }];
        parts.extend(
            [Some(outcome.answer()), outcome.price(answers.lifetime)].into_iter().flatten().map(Part::Text),
        );
        parts.push(match outcome.extremes(NAMED) {
            extremes if extremes.is_empty() => {
                Part::Text("No user, account, queue or size stands out beyond noise.".to_owned())
            }
            extremes => Part::Table("Who gains and loses most".to_owned(), Contrast::table(&extremes)),
        });
        if in_full {
            parts.extend(gains_figure(outcome)?.map(Part::Figure));
            parts.push(Part::Table(
                "Every group".to_owned(),
                Contrast::table(&outcome.groups.iter().collect::<Vec<_>>()),
            ));
        }
        sections.push(section(format!("What if {}", outcome.name), parts));
    }
    if !answers.outcomes.is_empty() {
        let (repeats, policy) = (answers.unchanged.repeats(), answers.unchanged.summaries[0].policy().0);
        let method = format!(
            "Each is replayed {repeats} times under {policy}, with small shifts in timing. Low and high are the extremes of the mean wait."
        );
        sections.push(section(
            "All scenarios",
            vec![Part::Text(method), Part::Table("Scenarios".to_owned(), answers.to_table())],
        ));
    }
    Ok(sections)
}

/// The mean wait of each size of job, without the change and with it.
fn gains_figure(outcome: &Outcome) -> Result<Option<Figure>> {
    let sizes: Vec<&Contrast> = outcome.groups.iter().filter(|it| it.by == "size").collect();
    let rows = || [false, true].into_iter().flat_map(|changed| sizes.iter().map(move |it| (changed, *it)));
    let edge = |edge: fn(&Contrast) -> f64| {
        Column::floats(rows().map(|(changed, it)| Some(if changed { it.other } else { edge(it) })))
    };
    let table = Table::new(2 * sizes.len(), Clock::default())
        .with("size", Column::text(rows().map(|(_, it)| Some(&it.group))))
        .with(
            "replay",
            Column::text(
                rows()
                    .map(|(changed, _)| Some(if changed { "changed" } else { "unchanged, with its range" })),
            ),
        )
        .with("wait", edge(|it| it.replayed.value))
        .with("low", edge(|it| it.replayed.low))
        .with("high", edge(|it| it.replayed.high));
    let curves = Curves { x: "size", y: "wait", band: Some(["low", "high"]), by: Some("replay") };
    let panel = curves.panel(
        &table,
        Axis::new("Size of job", Scale::Number),
        Axis::new("Mean wait", Scale::Duration),
    )?;
    Ok((sizes.len() > 1)
        .then(|| Figure { width: FULL_WIDTH, ..Figure::new("Mean wait by size", vec![panel]) }))
}

/// The answer of a plan, with its curve.
pub fn plan_sections(planned: &Planned) -> Result<Vec<Section>> {
    let (mut parts, table) = (vec![Part::Text(planned.sentence())], planned.to_table());
    if let Planned::Goal(plan) = planned {
        let panel = |name: &String| {
            let scale = if is_duration(name) { Scale::Duration } else { Scale::Number };
            let curves = Curves { x: plan.vary.column(), y: name, band: None, by: None };
            let across = Axis::new(plan.vary.to_string(), Scale::Number).tight();
            let mut panel = curves.panel(&table, across, Axis::new(name, scale))?;
            let pen = jobtrace_plot::Pen::new(jobtrace_plot::Color::INK, 1.0).dashed();
            plan.answer
                .into_iter()
                .for_each(|answer| panel.add("the answer", jobtrace_plot::Mark::Vertical(answer, pen)));
            Ok(panel)
        };
        let panels = plan.goal.names().iter().map(panel).collect::<Result<_>>()?;
        parts.push(Part::Figure(Figure {
            width: FULL_WIDTH,
            ..Figure::new(format!("The goal {}", plan.goal), panels)
        }));
    }
    parts.push(Part::Table("What was tried".to_owned(), table));
    Ok(planned.basis().0.map(trust_section).into_iter().chain([section("The plan", parts)]).collect())
}

/// Why the jobs of a schedule waited, and what its accounts were promised and got, as far as that can be told.
pub fn operator_sections(schedule: &Trace, notes: &mut Notes) -> Vec<Section> {
    let mut sections = Vec::new();
    if let Ok(explained) = crate::explain(schedule, &ExplainOptions::default()) {
        notes.extend(&explained.explanation.notes);
        sections.extend(explained.sections());
    }
    let has_accounts =
        schedule.platform.iter().flat_map(|it| &it.slurm).any(|it| !it.associations.is_empty());
    if has_accounts && let Ok(shares) = tables::shares(schedule, &TableOptions::default(), notes) {
        let text = "An account's promised share follows from its shares among its siblings. What it was delivered is its part of all \
                    billing-hours. Less than promised is a grievance only if its jobs waited.";
        sections.push(section(
            "Shares promised and delivered",
            vec![Part::Text(text.to_owned()), Part::Table("Accounts".to_owned(), shares)],
        ));
    }
    sections
}

/// The [`operator_sections`] of a Slurm cluster's schedule, and none for any other.
pub fn slurm_sections(schedule: &Trace, notes: &mut Notes) -> Vec<Section> {
    let is_slurm = schedule.platform.as_ref().is_some_and(|platform| platform.slurm.is_some());
    if is_slurm { operator_sections(schedule, notes) } else { Vec::new() }
}

/// The report of what-ifs on a log. Their schedules must have been kept.
pub fn what_if_report(log: &Named, answers: &WhatIf, statistics: &SummaryOptions) -> Result<Report> {
    let mut report =
        Report { statistics: statistics.settled(), notes: answers.notes.clone(), ..Report::default() };
    report.title = format!("What if, for {}", log.name);
    report.opening.extend(answers.trust.as_ref().map(Trust::sentence));
    report.opening.extend(answers.outcomes.iter().map(|it| format!("What if {}? {}", it.name, it.answer())));
    report.opening.push(
        "Those are means over all replays; the summaries and charts show the first of each.".to_owned(),
    );
    report.sections = what_if_sections(answers, true)?;
    let past = if answers.trust.is_some() { &log.trace } else { &answers.unchanged.schedule };
    report.sections.extend(operator_sections(past, &mut report.notes));
    let changed = answers.outcomes.iter().map(|it| (it.name.as_str(), &it.replays.schedule));
    let schedules = [("unchanged", &answers.unchanged.schedule)].into_iter().chain(changed);
    report.traces =
        schedules.map(|(name, trace)| Named { name: name.to_owned(), trace: trace.clone() }).collect();
    Ok(report)
}

/// The report of a plan for a log.
pub fn plan_report(log: &Named, planned: &Planned) -> Result<Report> {
    let (trust, notes) = planned.basis();
    let mut report =
        Report { title: format!("A plan for {}", log.name), notes: notes.clone(), ..Report::default() };
    report.opening = trust.map(Trust::sentence).into_iter().chain([planned.sentence()]).collect();
    report.sections = plan_sections(planned)?;
    report.sections.extend(operator_sections(&log.trace, &mut report.notes));
    Ok(report)
}
