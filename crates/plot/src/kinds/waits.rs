//! Each job as a point: its wait and run time against when it was submitted.

use jobtrace_analysis::{TableOptions, tables};
use jobtrace_model::{Error, Kind, Result, Table, job};

use super::{
    PlotKind,
    classes::{CLASS, Classes},
    measure::{capitalized, heading, phrase, scale_of},
    sheet::Sheet,
    usage::steps,
};
use crate::{Axis, Color, Figure, Mark, Panel, Pen, Scale};

pub(super) const WAITS: PlotKind = PlotKind {
    name: "waits",
    about: "Each job's wait and run time, or any columns --of it, against its submit time",
    options: &["of", "by", "top", "log"],
    reads: &[],
    draw: waits,
};

pub(super) const CUMULATIVE: PlotKind = PlotKind {
    name: "cumulative-wait",
    about: "The sum of the waits of all jobs started so far",
    options: &["log"],
    reads: &[],
    draw: cumulative,
};

fn waits(sheet: &mut Sheet) -> Result<Figure> {
    let columns = sheet.options.of_or(&["wait", "runtime"]);
    let classes = sheet.options.by_one()?.map(|by| Classes::of(sheet, by)).transpose()?;
    let mut panels = Vec::new();
    for name in &columns {
        let mut shared: Option<Panel> = None;
        for (which, trace) in sheet.each() {
            let jobs = trace.submitted();
            let jobs = classes.as_ref().map_or_else(|| Ok((*jobs).clone()), |classes| classes.mark(&jobs))?;
            let values = jobs.column(name)?;
            if values.kind() == Kind::Text {
                return Err(
                    Error::usage(format!("`{name}` is not a number")).hint("try --of wait, runtime or cpus")
                );
            }
            let mut table = Table::new(jobs.len(), jobs.clock().clone()).with(name, values);
            table.set(job::SUBMIT.name, jobs.column(job::SUBMIT.name)?);
            let y = Axis::new(heading(name), scale_of(&table, name)).log(sheet.options.log_or(true));
            let blank = Panel::new(sheet.timeline.axis("Submit time"), y).tall(210.0);
            let mut panel = sheet.lacking(blank, &format!("{} with a submit time", phrase(name)));
            let cloud = |table: &Table, color| {
                Mark::Cloud(sheet.timeline.points(which, table, ["submit", name]), color)
            };
            if let Some(classes) = &classes {
                let parts = classes.split(&table.with(CLASS, jobs.column(CLASS)?));
                panel
                    .marks
                    .extend(parts.iter().zip(&classes.entries).rev().map(|(part, it)| cloud(part, it.1)));
                classes.explain(&mut panel);
                panels.push(panel.titled(sheet.name(which)));
            } else {
                shared.get_or_insert(panel).add(sheet.name(which), cloud(&table, Color::series(which)));
            }
        }
        panels.extend(shared);
    }
    let names: Vec<String> = columns.iter().map(|name| phrase(name)).collect();
    Ok(sheet.figure(capitalized(&format!("{} by submit time", names.join(" and "))), panels))
}

fn cumulative(sheet: &mut Sheet) -> Result<Figure> {
    let y = Axis::new("Sum of waits", Scale::Duration).log(sheet.options.log);
    let mut panel = sheet.lacking(Panel::new(sheet.timeline.axis("Start time"), y).tall(280.0), "waits");
    for (which, table) in sheet.tables(tables::cumulative_wait, &TableOptions::default())?.iter().enumerate()
    {
        let level = steps(sheet, which, table, |row| table.column("cumulative_wait")?.to_f64(row));
        panel.add(sheet.name(which), Mark::Line(super::cdf::stairs(&level, 0.0), Pen::series(which)));
    }
    Ok(sheet.figure("Cumulative waiting time", vec![panel]))
}
