//! Power, energy and the states of nodes over time.

use jobtrace_analysis::{TableOptions, energy, tables};
use jobtrace_model::{NodeState, Notes, Result, Table, Trace};

use super::{
    PlotKind,
    gantt::power_state,
    sheet::Sheet,
    usage::{DENSE, DENSE_REMARK, steps},
};
use crate::{Axis, Color, Figure, Mark, Pen, Scale, Swatch};

pub(super) const ENERGY: PlotKind = PlotKind {
    name: "energy",
    about: "The machine's power, and its energy so far",
    options: &["every", "log"],
    reads: energy::COLUMNS,
    draw: power,
};

pub(super) const NODE_STATES: PlotKind = PlotKind {
    name: "node-states",
    about: "How many nodes were computing, idle, switching and asleep, stacked over time",
    options: &["every"],
    reads: energy::COLUMNS,
    draw: node_states,
};

/// A table of each trace; an empty selection has an empty one.
fn tables_of(
    sheet: &mut Sheet,
    make: fn(&Trace, &TableOptions, &mut Notes) -> Result<Table>,
) -> Result<Vec<Table>> {
    let options = TableOptions { every: sheet.options.every, ..TableOptions::default() };
    let table = |it: &super::Named| match it.trace.is_empty() && it.trace.power == Default::default() {
        true => Ok(Table::default()),
        false => make(&it.trace, &options, &mut sheet.notes).map_err(|error| error.in_file(&it.name)),
    };
    sheet.traces.iter().map(table).collect()
}

fn power(sheet: &mut Sheet) -> Result<Figure> {
    let tables = tables_of(sheet, tables::energy)?;
    let panel = |label| sheet.over_time(Axis::new(label, Scale::Number).log(sheet.options.log)).tall(190.0);
    let (mut watts, mut so_far) = (panel("Power (kW)"), panel("Energy so far (kWh)"));
    for (which, table) in tables.iter().enumerate() {
        let level = steps(sheet, which, table, |row| Some(table.column("watts")?.to_f64(row)? / 1000.0));
        let mut sums = sheet.timeline.points(which, table, ["time", "kwh"]);
        if let (Some(_), Some(first), Some(last)) = (sheet.options.every, level.first(), level.last()) {
            // The row of an interval has the energy at its end.
            let ends: Vec<f64> = sums.iter().skip(1).map(|point| point.0).chain([last.0]).collect();
            sums = [(first.0, 0.0)]
                .into_iter()
                .chain(ends.into_iter().zip(sums.iter().map(|it| it.1)))
                .collect();
        }
        if level.len() > DENSE {
            sheet.caption.add(DENSE_REMARK);
        }
        let total = sums.last().map(|last| format!("{} kWh in all", Scale::Number.show(last.1)));
        match sheet.is_single() {
            true => watts.add("", Mark::Area(level, super::usage::Side::Running.color())),
            false => watts.add(sheet.name(which), Mark::Level(level, Pen::series(which))),
        }
        so_far.add(sheet.about(which, &total.unwrap_or_default()), Mark::Line(sums, Pen::series(which)));
    }
    Ok(sheet.figure("Power and energy", vec![watts, so_far]))
}

fn node_states(sheet: &mut Sheet) -> Result<Figure> {
    let awake = [("computing", Color::series(4)), ("idle", Color::GRID)]
        .map(|(name, color)| (name, (name.to_owned(), color)));
    let others = [NodeState::SwitchingOn, NodeState::SwitchingOff, NodeState::Asleep]
        .map(|it| (it.name(), power_state(it)));
    let mut panels = Vec::new();
    for (which, table) in tables_of(sheet, tables::node_states)?.iter().enumerate() {
        let mut panel =
            sheet.over_time(Axis::new("Nodes", Scale::Count)).titled(sheet.name(which)).tall(240.0);
        let mut layers = Vec::new();
        for (column, (name, color)) in awake.iter().chain(&others) {
            let level = steps(sheet, which, table, |row| table.column(column)?.to_f64(row));
            if level.iter().any(|point| point.1 > 0.0) {
                panel.explain(name, Swatch::Patch(*color));
                layers.push((level, *color));
            }
        }
        panel.add("", Mark::Stack(layers));
        panels.push(sheet.lacking(panel, "states of nodes"));
    }
    Ok(sheet.figure("The states of the nodes", panels))
}
