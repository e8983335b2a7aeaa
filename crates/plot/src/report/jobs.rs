//! The jobs behind the page's Gantt chart and its search.

use jobtrace_analysis::{Block, Layout};
use jobtrace_model::{Column, Duration, JobIndex, Kind, Notes, Result, Span, Time, Trace, Unit, human, job};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::pack::Blobs;
use crate::{
    Color,
    kinds::{classes::Classes, gantt, measure::heading, sheet::Sheet},
};

/// The room for all jobs, which leaves the page under the 25 MB that mail servers take.
const MOST_BYTES: usize = 21_500_000;
/// More jobs than this would not fit, and would take the page too long to unpack.
const MOST_JOBS: usize = 2_000_000;
/// What the page tells of a job.
const SHOWN: [&str; 12] = [
    "job_id",
    "name",
    "user",
    "account",
    "queue",
    "state",
    "submit",
    "wait",
    "runtime",
    "time_limit",
    "cpus",
    "gpus",
];
/// The waits at which a job's color changes.
const WAITS: [(i64, &str); 6] = [
    (0, "under 1m"),
    (60, "1m to 10m"),
    (600, "10m to 1h"),
    (3600, "1h to 6h"),
    (21_600, "6h to 1d"),
    (86_400, "over 1d"),
];

#[derive(Default)]
pub(super) struct Jobs {
    pub schedules: Vec<Value>,
    pub colorings: Vec<Value>,
    pub caption: Notes,
    pub notes: Notes,
}

pub(super) fn pack(sheet: &mut Sheet, blobs: &Blobs) -> Result<Jobs> {
    pack_within(sheet, blobs, MOST_BYTES)
}

/// If all jobs need more than `room` bytes, only those that cover the most of the chart are kept.
fn pack_within(sheet: &mut Sheet, blobs: &Blobs, room: usize) -> Result<Jobs> {
    let mut layouts =
        sheet.each().map(|(_, trace)| gantt::lay_out(sheet, trace)).collect::<Result<Vec<_>>>()?;
    if layouts.iter().all(|layout| layout.blocks.is_empty()) {
        return Ok(Jobs::default());
    }
    for layout in &mut layouts {
        layout.blocks.par_sort_unstable_by_key(|block| (block.job, block.span.begin, block.rows.start));
    }
    let largest = sheet.each().map(|(_, trace)| trace.len()).max().unwrap_or(1);
    let mut share = (MOST_JOBS as f64 / largest as f64).min(1.0);
    let schedules = loop {
        let own = Blobs::default();
        let each =
            layouts.par_iter().enumerate().map(|(which, layout)| schedule(sheet, which, layout, share, &own));
        let schedules = each.collect::<Result<Vec<_>>>()?;
        if own.size() <= room || share * (largest as f64) < 1.0 {
            blobs.absorb(own);
            break schedules;
        }
        share *= 0.9 * room as f64 / own.size() as f64;
    };
    if share < 1.0 {
        sheet.caption.add(format!(
            "To keep this file small enough to mail, the chart and the search have only the largest {} of the \
             jobs; all else counts every job. Make a report with --since and --until to see all jobs of a period.",
            human::percent(share)
        ));
    }
    Ok(Jobs {
        schedules,
        colorings: colorings(sheet)?,
        caption: sheet.caption.clone(),
        notes: sheet.notes.clone(),
    })
}

fn colorings(sheet: &Sheet) -> Result<Vec<Value>> {
    let mut colorings = Vec::new();
    for column in ["user", "account", "queue", "state"].into_iter().filter(|column| sheet.knows(column)) {
        let classes = Classes::of(sheet, column)?;
        let class = |(at, (word, color)): (usize, &(String, Color))| json!({"name": classes.name(at), "word": word, "color": color.css()});
        let all: Vec<Value> = classes.entries.iter().enumerate().map(class).collect();
        colorings.extend((all.len() > 1).then(|| json!({"column": column, "classes": all})));
    }
    let class = |(at, (from, name)): (usize, &(i64, &str))| json!({"name": name, "from": from, "color": Color::ramp((at + 1) as f64 / 6.5).css()});
    colorings
        .push(json!({"column": "wait", "classes": WAITS.iter().enumerate().map(class).collect::<Vec<_>>()}));
    Ok(colorings)
}

/// The `share` of the jobs with the most area, and their blocks.
fn largest(trace: &Trace, blocks: &[Block], share: f64) -> (Trace, Vec<Block>) {
    let mut areas = vec![0.0; trace.len()];
    blocks.iter().for_each(|it| areas[it.job.row()] += it.span.length().to_f64() * it.rows.len() as f64);
    let mut rows: Vec<u32> = (0..trace.len() as u32).collect();
    rows.par_sort_by(|one, other| areas[*other as usize].total_cmp(&areas[*one as usize]));
    rows.truncate((trace.len() as f64 * share) as usize);
    rows.par_sort_unstable();
    let renumber =
        |it: &Block| Some(Block { job: JobIndex::of(rows.binary_search(&it.job.0).ok()?), ..it.clone() });
    let blocks = blocks.par_iter().filter_map(renumber).collect();
    (trace.take(&rows), blocks)
}

fn schedule(sheet: &Sheet, which: usize, layout: &Layout, share: f64, blobs: &Blobs) -> Result<Value> {
    let whole = &sheet.traces[which].trace;
    let cut = (share < 1.0).then(|| largest(whole, &layout.blocks, share));
    let (trace, blocks) = cut.as_ref().map_or((whole, &layout.blocks), |(trace, blocks)| (trace, blocks));
    // Microseconds would double the size of a long log, in which they cannot be seen.
    let grain = if trace.len() > 100_000 { 1000 } else { 1 };
    let round = |micros: i64| micros.div_euclid(grain) * grain;
    let shift = (sheet.timeline.shifts[which] * 1e6).round() as i64;

    let columns: Vec<Column> = SHOWN.iter().map(|name| trace.column(name)).collect::<Result<_>>()?;
    let known = SHOWN.par_iter().zip(&columns).filter(|(_, it)| (0..it.len()).any(|row| it.is_known(row)));
    let pack_column = |(name, column): (&&str, &Column)| {
        let mut packed = match column {
            // A double holds any whole number up to 2^53.
            Column::Numbers(numbers)
                if numbers.unit() != Unit::Id || numbers.values().known().all(|id| id.abs() < 1 << 50) =>
            {
                let (cells, unit) = ((0..column.len()).map(|row| numbers.values().get(row)), numbers.unit());
                let cells = cells.map(|cell| match unit {
                    Unit::Time => Some(round(cell? - shift)),
                    Unit::Duration => cell.filter(|it| *it != Duration::UNLIMITED.0).map(round),
                    _ => cell,
                });
                json!({"numbers": blobs.numbers(cells, 1.0 / unit.scale() as f64)})
            }
            _ => {
                let text = column.to_text(trace.clock()).distinct();
                let words = blobs.add(json!(text.words().collect::<Vec<_>>()).to_string().as_bytes());
                json!({"words": words, "numbers": blobs.numbers((0..text.len()).map(|row| text.code(row).map(i64::from)), 1.0)})
            }
        };
        packed["label"] =
            json!(if *name == job::SUBMIT.name { "Submitted".to_owned() } else { heading(name) });
        packed["kind"] = json!(match column.kind() {
            Kind::Numbers(Unit::Time) => "time",
            Kind::Numbers(Unit::Duration) => "duration",
            Kind::Numbers(Unit::Milli) => "amount",
            _ => "name",
        });
        ((*name).to_owned(), packed)
    };
    let packed: Map<String, Value> = known.map(pack_column).collect::<Vec<_>>().into_iter().collect();

    // A run's times are stored as what they differ by from what the job's columns imply: mostly nothing.
    let implied = |name: &str| match &columns[SHOWN.iter().position(|it| *it == name).unwrap_or(0)] {
        Column::Numbers(numbers) => Some(numbers.values()),
        _ => None,
    };
    let [submit, wait, runtime] = ["submit", "wait", "runtime"].map(implied);
    let runs: Vec<&[Block]> =
        blocks.chunk_by(|one, other| (one.job, one.span) == (other.job, other.span)).collect();
    let is_cut = gantt::cut_runs(trace);
    let of_run = |part: usize, run: &[Block]| {
        let (row, span) = (run[0].job.row(), run[0].span);
        let cell = |values: Option<jobtrace_model::Values<i64>>, less: i64| {
            values.and_then(|it| it.get(row)).map_or(0, |it| round(it - less))
        };
        let rounding = |difference: i64| if difference.abs() <= grain && grain > 1 { 0 } else { difference };
        Some(match part {
            0 => row as i64,
            1 => rounding(round(span.begin.0 - shift) - cell(submit, shift) - cell(wait, 0)),
            2 => round(span.length().0) - cell(runtime, 0),
            _ => run.len() as i64 * 2 + i64::from(is_cut(&run[0])),
        })
    };
    let of_runs = |part: usize| match part {
        0..4 => blobs.numbers(
            runs.iter().map(|run| of_run(part, run)),
            if matches!(part, 1 | 2) { 1e-6 } else { 1.0 },
        ),
        4 => blobs.numbers(runs.iter().flat_map(|run| gaps_below(run)), 1.0),
        _ => blobs.numbers(blocks.iter().map(|block| Some(block.rows.len() as i64)), 1.0),
    };
    Ok(json!({
        "name": sheet.traces[which].name,
        "count": trace.len(),
        "rows": {"label": gantt::rows_label(layout), "low": layout.rows.start, "high": layout.top(), "capacity": layout.rows.end},
        "columns": packed,
        "runs": (0..6).into_par_iter().map(of_runs).collect::<Vec<_>>(),
        "backdrop": backdrop(sheet, which, layout, blobs),
    }))
}

/// How far each block of a run lies above the one before it.
fn gaps_below(run: &[Block]) -> impl Iterator<Item = Option<i64>> {
    let ends = [0].into_iter().chain(run.iter().map(|block| block.rows.end));
    run.iter().zip(ends).map(|(block, end)| Some(i64::from(block.rows.start) - i64::from(end)))
}

fn backdrop(sheet: &Sheet, which: usize, layout: &Layout, blobs: &Blobs) -> Vec<Value> {
    let trace = &sheet.traces[which].trace;
    let whole = trace.whole_period().map_or(Span::default(), |period| period.span);
    let part = |(name, color, mut gaps): (String, Color, Vec<jobtrace_analysis::Gap>)| {
        gaps.retain(|gap| gap.span.within(whole).length() > Duration::ZERO);
        let millis = |time: Time| Some((sheet.timeline.place(which, time) * 1e3).round() as i64);
        let sides = [
            blobs.numbers(gaps.iter().map(|gap| millis(gap.span.within(whole).begin)), 1e-3),
            blobs.numbers(gaps.iter().map(|gap| millis(gap.span.within(whole).end)), 1e-3),
            blobs.numbers(gaps.iter().map(|gap| Some(gap.rows.start.into())), 1.0),
            blobs.numbers(gaps.iter().map(|gap| Some(gap.rows.end.into())), 1.0),
        ];
        (!gaps.is_empty()).then(|| json!({"name": name, "color": color.css(), "sides": sides}))
    };
    gantt::backdrop(trace, layout).into_iter().filter_map(part).collect()
}

#[cfg(test)]
mod tests {
    use jobtrace_model::{Clock, Milli, Table};

    use super::*;
    use crate::{Named, PlotOptions};

    #[test]
    fn jobs_past_the_room_give_way_to_the_largest_and_the_page_says_so() {
        let lengths = || (0..2000).map(|row| row * 7919 % 10_007 + 1);
        let jobs = Table::new(2000, Clock::default())
            .with("start", Column::of((0..2000).map(|row| Some(Time::seconds(row * 100)))))
            .with("runtime", Column::of(lengths().map(|seconds| Some(Duration::seconds(seconds)))))
            .with("cpus", Column::of(lengths().map(|_| Some(Milli::ONE))));
        let (traces, options) = ([Named::by_policy(Trace::new(jobs))], PlotOptions::default());
        let (blobs, mut sheet) = (Blobs::default(), Sheet::new(&traces, &options));
        let packed = pack_within(&mut sheet, &blobs, 1000).unwrap();
        assert!(blobs.size() <= 1000 && packed.schedules[0]["count"].as_u64() < Some(2000));
        assert!(packed.caption.iter().any(|sentence| sentence.contains("only the largest")));

        let layout = gantt::lay_out(&mut sheet, &traces[0].trace).unwrap();
        let (kept, blocks) = largest(&traces[0].trace, &layout.blocks, 0.1);
        assert_eq!((kept.len(), blocks.len()), (200, 200));
        assert!(blocks.iter().all(|block| block.span.length() > Duration::seconds(8900)));
    }
}
