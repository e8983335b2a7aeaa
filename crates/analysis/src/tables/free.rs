//! The resources that no job held: from each time on, as slots, and as gaps.

use std::ops::Range;

use jobtrace_model::{
    Column, Duration, Error, Intervals, Notes, Result, Span, Steps, Table, Text, Time, Trace,
};
use rayon::prelude::*;

use super::{TableKind, TableOptions};
use crate::{
    Gap, Layout, MOST_ROWS, Rows,
    layout::{Marks, check_rows},
    stays::Stays,
};

pub(super) const INTERVALS: TableKind = TableKind {
    name: "free-intervals",
    about: "The set of free resources from each change on",
    options: &["resources", "resource"],
    reads: Layout::COLUMNS,
    make: free_intervals,
};

pub(super) const SLOTS: TableKind = TableKind {
    name: "free-slots",
    about: "Rectangles of resources and time that tile the free area",
    make: free_slots,
    ..INTERVALS
};

pub(super) const GAPS: TableKind =
    TableKind { name: "gaps", about: "Each stretch in which one resource was free", make: gaps, ..INTERVALS };

/// The most ranges in all sets of free resources. Their text is at most 2 GB.
const MOST_RANGES: i64 = 100_000_000;

/// The times and resources asked about.
pub(super) struct Area {
    pub layout: Layout,
    pub span: Span,
    pub rows: Range<u32>,
}

impl Area {
    pub fn of(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Self> {
        let (layout, stays) = rayon::join(|| Layout::of(trace, options.resource, notes), || Stays::of(trace));
        let layout = layout?;
        stays.note_omissions(notes);
        let Some(span) = stays.span().filter(|_| !stays.is_blind) else {
            return Ok(Self { layout, span: Span::default(), rows: 0..0 });
        };
        if let Rows::Invented(resource) = layout.kind
            && options.resources.is_none()
            && !trace.platform.as_ref().is_some_and(|platform| platform.states(resource))
        {
            return Err(Error::input(format!(
                "the number of {} is unknown, and so is which were free",
                resource.noun()
            ))
            .hint(format!("pass --{} N or --platform FILE", resource.name())));
        }
        let rows = options.resources.clone().unwrap_or(layout.rows.clone());
        check_rows(rows.end.into())?;
        if rows.start < layout.rows.start || rows.end > layout.rows.end {
            let Range { start, end } = layout.rows;
            notes.add(format!(
                "only resources {start}-{} are known, and the others count as free",
                end.saturating_sub(1)
            ));
        }
        Ok(Self { layout, span, rows })
    }

    pub fn gaps(&self) -> Vec<Gap> {
        self.layout.gaps(self.span, self.rows.clone())
    }

    /// A table whose rows are of these resources, with their names if they are nodes.
    pub fn table(&self, trace: &Trace, resources: &[u32]) -> Table {
        let numbers = Column::of(resources.iter().map(|row| Some(i64::from(*row))));
        let table = Table::new(resources.len(), trace.clock().clone()).with("resource", numbers);
        let Rows::Nodes(names) = &self.layout.kind else { return table };
        let codes = resources.iter().map(|row| Some(*row).filter(|row| (*row as usize) < names.len()));
        table.with("node", Column::Text(Text::from_codes(names, codes)))
    }
}

/// Appends a set of resources, given as ascending ranges, as a line.
fn write_set(lines: &mut String, ranges: impl Iterator<Item = Range<u32>>) {
    Intervals::write(lines, ranges.map(|rows| (rows.start, rows.end - 1)));
    lines.push('\n');
}

fn column_of_lines(lines: &[String], rows: usize) -> Column {
    let sets = lines.iter().flat_map(|lines| lines.split_terminator('\n'));
    Column::Text(Text::from_codes(sets, (0..rows as u32).map(Some)))
}

/// The free resources from each time on, and how many are free and in use.
pub fn free_intervals(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let mut area = Area::of(trace, options, notes)?;
    // The instant of the last end has a row too.
    area.span.end = area.span.end + Duration(trace.window.until.is_none().into());
    let (span, all) = (area.span, area.rows.clone());
    let edges = |gap: Gap| [(gap.span.begin, gap.rows.clone()), (gap.span.end, gap.rows)];
    let mut flips: Vec<(Time, Range<u32>)> = area.gaps().into_iter().flat_map(edges).collect();
    flips.retain(|(time, _)| *time < span.end);
    flips.extend((!all.is_empty()).then_some((span.begin, 0..0)));
    flips.par_sort_unstable_by_key(|(time, _)| *time);

    // The sets may take far more than the log, so their ranges are counted before any is written.
    let (mut marks, mut edges, mut ranges) = (Marks::new(all.end), 0_i64, 0);
    for instant in flips.chunk_by(|left, right| left.0 == right.0) {
        for edge in instant.iter().flat_map(|(_, rows)| [rows.start, rows.end]) {
            edges += if marks.flip(edge) { 1 } else { -1 };
        }
        ranges += edges / 2;
    }
    if ranges > MOST_RANGES {
        return Err(too_large(format!(
            "the sets of free resources have {ranges} ranges, and the limit is {MOST_RANGES}"
        )));
    }

    let (mut marks, mut sets) = (Marks::new(all.end), String::new());
    let (mut times, mut free) = (Vec::new(), Vec::new());
    for instant in flips.chunk_by(|left, right| left.0 == right.0) {
        instant.iter().flat_map(|(_, rows)| [rows.start, rows.end]).for_each(|edge| _ = marks.flip(edge));
        let mut count = 0;
        write_set(&mut sets, marks.ranges().inspect(|rows| count += rows.len() as i64));
        times.push(instant[0].0);
        free.push(count);
    }
    let inside = |rows: &Range<u32>| (rows.start.max(all.start)..rows.end.min(all.end)).len() as i64;
    let closed = Steps::from_spans(area.layout.closed.iter().map(|gap| (gap.span, inside(&gap.rows))));
    let used =
        times.iter().zip(&free).map(|(time, free)| Some((inside(&all) - closed.at(*time) - free).max(0)));
    Ok(Table::new(times.len(), trace.clock().clone())
        .with("time", Column::of(times.iter().copied().map(Some)))
        .with("resources", column_of_lines(&[sets], times.len()))
        .with("free", Column::of(free.iter().copied().map(Some)))
        .with("used", Column::of(used)))
}

/// Rectangles that tile the free area, each as long in time as it can be, by begin and then end.
pub fn free_slots(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let mut gaps = Area::of(trace, options, notes)?.gaps();
    gaps.par_sort_unstable_by_key(|gap| (gap.span.begin, gap.span.end, gap.rows.start));
    let slots = || gaps.chunk_by(|left, right| left.span == right.span);
    let write = |mut lines: String, slot: &[Gap]| {
        write_set(&mut lines, slot.iter().map(|gap| gap.rows.clone()));
        lines
    };
    let lines: Vec<String> =
        gaps.par_chunk_by(|left, right| left.span == right.span).fold(String::new, write).collect();
    let (begins, ends) = (
        Column::of(slots().map(|it| Some(it[0].span.begin))),
        Column::of(slots().map(|it| Some(it[0].span.end))),
    );
    Ok(Table::new(begins.len(), trace.clock().clone())
        .with("resources", column_of_lines(&lines, begins.len()))
        .with("begin", begins)
        .with("end", ends))
}

/// Each longest stretch in which one resource was free, by resource and then by time.
pub fn gaps(trace: &Trace, options: &TableOptions, notes: &mut Notes) -> Result<Table> {
    let area = Area::of(trace, options, notes)?;
    let gaps = area.gaps();
    let count: usize = gaps.iter().map(|gap| gap.rows.len()).sum();
    if count > 5 * MOST_ROWS {
        return Err(too_large(format!("there are {count} gaps, and the limit is {}", 5 * MOST_ROWS)));
    }
    let each = (0_u32..).zip(&gaps).flat_map(|(at, gap)| gap.rows.clone().map(move |row| (row, at)));
    let mut each: Vec<(u32, u32)> = each.collect();
    each.par_sort_unstable();
    let spans = || each.iter().map(|(_, at)| gaps[*at as usize].span);
    Ok(area
        .table(trace, &each.iter().map(|(row, _)| *row).collect::<Vec<_>>())
        .with("begin", Column::of(spans().map(|span| Some(span.begin))))
        .with("end", Column::of(spans().map(|span| Some(span.end))))
        .with("length", Column::of(spans().map(|span| Some(span.length())))))
}

fn too_large(problem: String) -> Error {
    Error::usage(problem)
        .hint("narrow the table with --resources, --since and --until, or ask for free-slots")
}
