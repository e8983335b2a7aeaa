//! The sections of a report that are made of still figures and tables.

use jobtrace_analysis::{Summary, tables};
use jobtrace_model::{Column, Notes, Resource, Result, Table};
use rayon::prelude::*;

use super::{
    Part, Report, Section, Subject,
    html::MOST_ROWS,
    opening::{durations, utilization},
};
use crate::{
    Figure, Named, PlotKind, PlotOptions,
    kinds::{
        compare,
        measure::phrase,
        sheet::{Sheet, cell, grouped},
    },
};

/// The widths of figures that stand two and three abreast.
const HALF: f32 = 530.0;
const THIRD: f32 = 348.0;

/// A part that takes time to make.
enum Order {
    /// Each panel of a kind of figure as a figure of this width, with these `--by` and `--of`.
    Panels(&'static str, f32, &'static [&'static str], Vec<&'static str>),
    Groups(&'static str),
}

/// Who uses and who waits, and the distributions; with their notes.
pub(super) fn of_traces(sheet: &Sheet) -> Result<(Vec<Section>, Notes)> {
    if sheet.each().all(|(_, trace)| trace.is_empty()) {
        return Ok(Default::default());
    }
    let (mut orders, resource) = (Vec::new(), sheet.measure.resource());
    let owners: [&[&str]; 3] = [&["user"], &["account"], &["queue"]];
    let owners = owners.into_iter().filter(|by| sheet.knows(by[0]));
    orders.extend(owners.clone().take(1).map(|by| (0, Order::Panels("groups", THIRD, by, Vec::new()))));
    orders.extend(owners.map(|by| (0, Order::Groups(by[0]))));
    let columns = ["wait", "runtime"].into_iter().chain(resource.map(Resource::name));
    orders.extend(columns.map(|of| (1, Order::Panels("cdf", THIRD, &[], vec![of]))));
    let first = &sheet.traces[0].trace;
    if first.clock().origin().is_some() && sheet.is_single() {
        orders.push((1, Order::Panels("heatmap", HALF, &["weekday", "hour"], vec!["jobs"])));
    }
    orders.push((1, Order::Panels("heatmap", HALF, &["size_class", "runtime_class"], vec!["mean_wait"])));
    if sheet.is_single() {
        orders.push((1, Order::Panels("states", HALF, &[], Vec::new())));
        orders.push((1, Order::Panels("shares", HALF, &[], Vec::new())));
    }
    let make = |(_, order): &(usize, Order)| {
        let mut notes = Notes::default();
        let parts = match order {
            Order::Panels("shares", ..) if !sheet.knows("user") => Vec::new(),
            Order::Panels(kind, width, by, of) => panels(sheet.traces, kind, *width, by, of, &mut notes)?,
            Order::Groups(by) => groups(sheet, by, &mut notes)?,
        };
        Ok((parts, notes))
    };
    let made = orders.par_iter().map(make).collect::<Result<Vec<_>>>()?;
    let mut sections = ["Who uses, and who waits", "Distributions"]
        .map(|it| Section { title: it.to_owned(), parts: Vec::new() });
    let mut notes = Notes::default();
    for ((section, _), (parts, more)) in orders.iter().zip(made) {
        sections[*section].parts.extend(parts);
        more.iter()
            .filter(|note| !note.starts_with("the figure is empty") && *note != jobtrace_analysis::NO_STARTS)
            .for_each(|note| notes.add(note));
    }
    Ok((sections.into_iter().filter(|section| !section.parts.is_empty()).collect(), notes))
}

fn panels(
    traces: &[Named],
    kind: &str,
    width: f32,
    by: &[&str],
    of: &[&str],
    notes: &mut Notes,
) -> Result<Vec<Part>> {
    let owned = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    let top = (kind == "groups" && traces.len() > 2).then_some(6);
    let options = PlotOptions { by: owned(by), of: owned(of), top, ..PlotOptions::default() };
    let unnamed: Vec<Named> =
        traces.iter().take(1).map(|it| Named { name: String::new(), ..it.clone() }).collect();
    let mut figure =
        PlotKind::named(kind)?.draw(if traces.len() == 1 { &unnamed } else { traces }, &options, notes)?;
    if kind == "cdf" {
        // The first panel counts jobs.
        figure.panels.truncate(1);
        figure.panels[0].height = 200.0;
    }
    Ok(split(figure, width))
}

/// Each panel that shows anything as a figure of its own, so that they can flow on a narrow screen.
fn split(mut figure: Figure, width: f32) -> Vec<Part> {
    let (panels, side_by_side) = (std::mem::take(&mut figure.panels), figure.columns > 1);
    let alone = panels.len() == 1;
    let part = |mut panel: crate::Panel| {
        let title =
            if side_by_side && !alone { std::mem::take(&mut panel.x.label) } else { figure.title.clone() };
        Part::Figure(Figure { title, panels: vec![panel], width, ..figure.clone() })
    };
    panels.into_iter().filter(|panel| !panel.is_empty()).map(part).collect()
}

/// The largest groups of each trace, with the figures that matter most.
fn groups(sheet: &Sheet, by: &str, notes: &mut Notes) -> Result<Vec<Part>> {
    let (weight, share) = (sheet.weight(), format!("{}_share", sheet.measure.prefix()));
    let columns = [
        by,
        "jobs",
        weight,
        &share,
        "mean_wait",
        "p50_wait",
        "p95_wait",
        "wait_share",
        "p50_runtime",
        "completed_share",
    ];
    let (mut parts, mut left_out) = (Vec::new(), 0);
    for (which, trace) in sheet.each() {
        let table = tables::groups(trace, &grouped(&[by]), notes)?;
        let mut rows: Vec<u32> = (0..table.len() as u32).collect();
        let size = |row: &u32| cell(&table, weight, *row as usize).unwrap_or(0.0);
        rows.sort_by(|one, other| size(other).total_cmp(&size(one)));
        rows.truncate(MOST_ROWS / sheet.traces.len());
        left_out = left_out.max(table.len() - rows.len());
        let mut table = table.take(&rows);
        table.retain(|name, column| {
            columns.contains(&name) && (0..column.len()).any(|row| column.is_known(row))
        });
        if !sheet.is_single() {
            table.set("schedule", Column::text(rows.iter().map(|_| Some(sheet.name(which)))));
        }
        table.sort_columns(|name| columns.iter().position(|it| *it == name));
        parts.push(table);
    }
    if parts.iter().all(|table| table.len() + left_out < 2) && by != "user" {
        return Ok(Vec::new());
    }
    let mut parts =
        vec![Part::Table(format!("Each {}", phrase(by)), Table::concat(&parts.iter().collect::<Vec<_>>()))];
    let rest = format!("The {left_out} smallest are left out; `jobtrace table groups --by {by}` lists all.");
    parts.extend((left_out > 0).then_some(Part::Text(rest)));
    Ok(parts)
}

/// The summaries of the traces and then of the replays, each with its name.
pub(super) fn summaries<'a>(report: &'a Report, subjects: &'a [Subject]) -> Vec<(&'a str, &'a Summary)> {
    let name = |it: &'a Subject| if subjects.len() == 1 { it.summary.policy().0 } else { &it.named.name[..] };
    let replays = report.replays.iter().map(|(name, summary)| (&name[..], summary));
    subjects.iter().map(|it| (name(it), &it.summary)).chain(replays).collect()
}

pub(super) fn summary_table(all: &[(&str, &Summary)], resource: Resource) -> Table {
    let each = |pick: &dyn Fn(&Summary) -> Option<f64>| {
        all.iter().map(|(_, it)| pick(it)).collect::<Vec<_>>().into_iter()
    };
    let mut table = Table::new(all.len(), Default::default())
        .with("schedule", Column::text(all.iter().map(|(name, _)| Some(name))))
        .with("estimate", Column::text(all.iter().map(|(_, it)| it.policy().1)))
        .with("started", Column::of(all.iter().map(|(_, it)| Some(it.started as i64))))
        .with("rejected", Column::of(all.iter().map(|(_, it)| Some(it.rejected as i64))))
        .with("mean_wait", durations(each(&|it| Some(it.wait?.mean))))
        .with("p95_wait", durations(each(&|it| Some(it.wait?.p95))))
        .with("max_wait", durations(each(&|it| Some(it.wait?.max))))
        .with("mean_turnaround", durations(each(&|it| Some(it.turnaround?.mean))))
        .with("mean_bounded_slowdown", Column::floats(each(&|it| Some(it.bounded_slowdown?.mean))))
        .with("utilization", Column::floats(each(&|it| utilization(it, resource))))
        .with("makespan", Column::of(all.iter().map(|(_, it)| it.makespan)));
    table.retain(|_, column| (0..column.len()).any(|row| column.is_known(row)));
    table
}

/// The section that compares the traces and replays, if there are several.
pub(super) fn side_by_side(
    report: &Report,
    subjects: &[Subject],
    sheet: &mut Sheet,
) -> Result<Option<Section>> {
    let all = summaries(report, subjects);
    if all.len() < 2 {
        return Ok(None);
    }
    let mut parts = split(Figure::new("", compare::panels(sheet, &all)?).in_columns(3), THIRD);
    if subjects.len() < 2 {
        let resource = sheet.measure.resource().unwrap_or(Resource::Cpus);
        parts.push(Part::Table("Summaries".to_owned(), summary_table(&all, resource)));
        let caveat = "Each replay runs the same jobs on the same machine, starting empty. It knows nothing of the \
            outages and limits behind the recorded waits, so replays are best compared with one another.";
        parts.insert(0, Part::Text(caveat.to_owned()));
    }
    let replayed = all.iter().any(|(_, summary)| summary.policy().1.is_some());
    Ok(Some(Section {
        title: if replayed { "Policies side by side" } else { "Side by side" }.to_owned(),
        parts,
    }))
}
