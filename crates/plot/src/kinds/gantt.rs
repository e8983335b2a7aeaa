//! Jobs as rectangles of time and resources.

use std::ops::Range;

use jobtrace_analysis::{Gap, Layout, Rows, main_resource};
use jobtrace_model::{
    Column, Error, Kind, NodeState, Resource, Result, Span, State, States, Trace, Unit, job,
};

use super::{
    PlotKind,
    classes::Classes,
    measure::{heading, phrase},
    sheet::Sheet,
};
use crate::{Axis, Block, Color, Figure, Mark, Panel, Ramp, Scale, Swatch};

pub(super) const KIND: PlotKind = PlotKind {
    name: "gantt",
    about: "Each job as a rectangle of time and resources, colored --by user, queue, state, wait or any column",
    options: &["by", "top", "resource", "label", "free-slots", "overlay", "log"],
    reads: READS,
    draw,
};

pub(super) const READS: &[&str] = &["job_id", "user", "state", "allocation"];
const NO_LABEL: u32 = u32::MAX;
const OUT_OF_SERVICE: Color = Color::hex(0xe6dfd3);
const FREE: Color = Color::hex(0xd9e2ec);
const CUT: Color = Color::hex(0x111111);

/// The name and color of a power state.
pub(crate) fn power_state(state: NodeState) -> (String, Color) {
    let colors = [Color::hex(0x44484f), Color::series(2), Color::series(5)];
    (state.name().replace('_', " "), colors[state as usize])
}

fn draw(sheet: &mut Sheet) -> Result<Figure> {
    let height = if sheet.is_single() || sheet.options.overlay { 400.0 } else { 220.0 };
    let (panels, by) = panels(sheet, height)?;
    let title = by.map_or_else(|| "Schedule".to_owned(), |by| format!("Schedule, by {}", phrase(by)));
    Ok(sheet.figure(title, panels))
}

/// The runs of a trace on rows, with any caveat added to the caption.
pub(crate) fn lay_out(sheet: &mut Sheet, trace: &Trace) -> Result<Layout> {
    let asked = sheet.options.resource.map(|measure| measure.resource().filter(|it| *it != Resource::Memory));
    let asked = asked.map(|it| it.ok_or_else(|| Error::usage("the rows can be CPUs or GPUs"))).transpose()?;
    let mut notes = jobtrace_model::Notes::default();
    let mut layout = Layout::of(trace, asked, &mut notes)?;
    if matches!(layout.kind, Rows::Nodes(_)) && trace.power.spans.is_empty() && shares_nodes(&layout) {
        notes = jobtrace_model::Notes::default();
        layout = Layout::of(trace, Some(main_resource(trace)), &mut notes)?;
    }
    sheet.notes.extend(&notes);
    match layout.kind {
        _ if layout.blocks.is_empty() => {}
        Rows::Invented(it) => sheet.caption.add(format!(
            "The log does not say which {} each job held: the rows are laid out by jobtrace.",
            it.noun()
        )),
        _ => {}
    }
    if let Rows::Invented(resource) | Rows::OnNodes(resource) = layout.kind {
        let held = trace.held(resource);
        let without = trace.runs().filter(|run| run.start.is_some() && run.cell(&held).unwrap_or(0) == 0);
        sheet.caption.count(without.count(), "run", format_args!("with no {} not shown.", resource.noun()));
    }
    Ok(layout)
}

/// Whether jobs would hide one another on rows of whole nodes.
fn shares_nodes(layout: &Layout) -> bool {
    let mut blocks: Vec<_> = layout.blocks.iter().collect();
    blocks.sort_unstable_by_key(|block| block.span.begin);
    let mut free_from = vec![None; layout.top() as usize];
    blocks.iter().any(|block| {
        let mut rows = free_from[block.rows.start as usize..block.rows.end as usize].iter_mut();
        rows.any(|from| from.replace(block.span.end) > Some(block.span.begin))
    })
}

/// What the rows of a layout are.
pub(crate) fn rows_label(layout: &Layout) -> &'static str {
    match layout.kind {
        Rows::Numbered => "Resources",
        Rows::Nodes(_) => "Nodes",
        Rows::OnNodes(resource) | Rows::Invented(resource) => resource.noun(),
    }
}

/// The axis of the rows of these layouts.
pub(crate) fn rows_axis(layouts: &[Layout]) -> Axis {
    let low = layouts.iter().map(|layout| layout.rows.start).min().unwrap_or(0);
    let high = layouts.iter().map(Layout::top).max().unwrap_or(0);
    let scale = match &layouts[0].kind {
        Rows::Nodes(names) if layouts.iter().all(|other| other.kind == layouts[0].kind) => {
            let step = names.len().div_ceil(32).max(1);
            Scale::Marked(
                (0..)
                    .zip(names)
                    .step_by(step)
                    .map(|(at, name)| (f64::from(at) + 0.5, name.clone()))
                    .collect(),
            )
        }
        _ => Scale::Rows,
    };
    Axis::new(rows_label(&layouts[0]), scale).between(low.into(), high.into())
}

/// Rectangles that are no jobs: resources out of service, asleep or switching.
pub(crate) fn backdrop(trace: &Trace, layout: &Layout) -> Vec<(String, Color, Vec<Gap>)> {
    let mut parts = vec![("out of service".to_owned(), OUT_OF_SERVICE, layout.closed.clone())];
    // The first row of each node, and the row past the last.
    let firsts: Option<Vec<u32>> = match (&layout.kind, &trace.platform) {
        (Rows::OnNodes(resource) | Rows::Invented(resource), Some(platform))
            if !trace.power.spans.is_empty() =>
        {
            let each = platform.groups.iter().flat_map(|group| {
                let rows =
                    (group.per_node(*resource).unwrap_or(0) as u64).div_ceil(resource.unit().scale() as u64);
                std::iter::repeat_n(rows as u32, group.count as usize)
            });
            let ends = each.scan(0, |end, rows| Some(*end + rows).inspect(|next| *end = *next));
            Some([0].into_iter().chain(ends).collect())
        }
        _ => None,
    };
    let row =
        |node: u32| firsts.as_ref().map_or(node, |firsts| firsts[(node as usize).min(firsts.len() - 1)]);
    // Invented rows have nothing to do with the nodes that slept.
    for state in NodeState::ALL.into_iter().filter(|_| !matches!(layout.kind, Rows::Invented(_))) {
        let spans = trace.power.spans.iter().filter(|it| it.state == state);
        let gaps = spans.flat_map(|it| {
            it.nodes.ranges().iter().map(|(low, high)| Gap { span: it.span, rows: row(*low)..row(high + 1) })
        });
        let (name, color) = power_state(state);
        parts.push((name, color, gaps.collect()));
    }
    parts.retain(|(.., gaps)| !gaps.is_empty());
    parts
}

/// How jobs get their colors.
enum Coloring {
    Classes(Classes),
    Ramp(Ramp),
    /// Only so that neighbors differ.
    Varied,
    /// One color for each trace.
    Plain,
}

impl Coloring {
    fn choose<'a>(sheet: &Sheet<'a>) -> Result<(Self, Option<&'a str>)> {
        let powered = sheet.each().any(|(_, trace)| !trace.power.spans.is_empty());
        let has_users =
            || sheet.each().any(|(_, trace)| trace.jobs.text(job::USER).distinct().words().len() > 1);
        let by = match sheet.options.by_one()? {
            None if powered || sheet.options.overlay => return Ok((Self::Plain, None)),
            None if !has_users() => return Ok((Self::Varied, None)),
            by => by.unwrap_or(job::USER.name),
        };
        let columns = sheet.each().map(|(_, trace)| trace.column(by)).collect::<Result<Vec<_>>>()?;
        if !matches!(
            columns[0].kind(),
            Kind::Floats | Kind::Numbers(Unit::Duration | Unit::Milli | Unit::Bytes)
        ) {
            return Ok((Self::Classes(Classes::of(sheet, by)?), Some(by)));
        }
        let axis = Axis::new(heading(by), Scale::of(&columns[0], &sheet.timeline.clock))
            .log(sheet.options.log_or(true));
        let values = columns.iter().flat_map(|column| (0..column.len()).filter_map(|row| column.to_f64(row)));
        Ok((Self::Ramp(Ramp::new(axis, values)), Some(by)))
    }

    /// The color of each job, which `panel` is made to explain.
    fn apply(&self, sheet: &Sheet, which: usize, by: &str, panel: &mut Panel) -> Result<Vec<Color>> {
        let trace = &sheet.traces[which].trace;
        Ok(match self {
            Self::Classes(classes) => {
                classes.explain(panel);
                classes
                    .assign(trace)?
                    .into_iter()
                    .map(|class| classes.entries[usize::from(class)].1)
                    .collect()
            }
            Self::Ramp(ramp) => {
                let values = trace.column(by)?;
                panel.ramp = Some(ramp.clone());
                (0..trace.len())
                    .map(|row| values.to_f64(row).map_or(Color::OTHER, |it| ramp.color(it)))
                    .collect()
            }
            Self::Varied => {
                (0..trace.len()).map(|row| Color::series(row % 7).mix(Color::PAPER, 0.3)).collect()
            }
            Self::Plain if sheet.options.overlay => {
                let color = Color::series(which).faded(0.45);
                panel.explain(sheet.name(which), Swatch::Patch(color));
                vec![color; trace.len()]
            }
            Self::Plain => {
                panel.explain("jobs", Swatch::Patch(Color::series(4)));
                vec![Color::series(4); trace.len()]
            }
        })
    }
}

/// A panel for each trace, or one for all; and the column that the colors stand for.
pub(crate) fn panels<'a>(sheet: &mut Sheet<'a>, height: f32) -> Result<(Vec<Panel>, Option<&'a str>)> {
    let (view, traces) = (Sheet::new(sheet.traces, sheet.options), sheet.each());
    let (layouts, coloring) = rayon::join(
        || traces.map(|(_, trace)| lay_out(sheet, trace)).collect::<Result<Vec<_>>>(),
        || Coloring::choose(&view),
    );
    let (layouts, (coloring, by)) = (layouts?, coloring?);
    let blank = sheet.lacking(sheet.over_time(rows_axis(&layouts)).tall(height), "start times with sizes");
    let mut panels = Vec::new();
    for ((which, trace), layout) in sheet.each().zip(layouts) {
        if !sheet.options.overlay || panels.is_empty() {
            panels.push(blank.clone().titled(if sheet.options.overlay { "" } else { sheet.name(which) }));
        }
        let panel = panels.last_mut().expect("one has just been added");
        let colors = coloring.apply(sheet, which, by.unwrap_or_default(), panel)?;
        fill(sheet, which, trace, &layout, &colors, panel)?;
    }
    Ok((panels, by))
}

fn fill(
    sheet: &Sheet,
    which: usize,
    trace: &Trace,
    layout: &Layout,
    colors: &[Color],
    panel: &mut Panel,
) -> Result<()> {
    let Some(period) = trace.whole_period().filter(|_| !layout.blocks.is_empty()) else { return Ok(()) };
    let block = |span: Span, rows: &Range<u32>, color: Color, label: u32| Block {
        x: [span.begin, span.end].map(|time| sheet.timeline.place(which, time)),
        y: [rows.start.into(), rows.end.into()],
        color,
        label,
    };
    let mut parts = if sheet.options.overlay { Vec::new() } else { backdrop(trace, layout) };
    if sheet.options.free_slots {
        parts.insert(0, ("free slot".to_owned(), FREE, layout.gaps(period.span, layout.rows.clone())));
    }
    for (name, color, gaps) in parts {
        let gaps = gaps
            .iter()
            .map(|gap| (gap.span.within(period.span), &gap.rows))
            .filter(|it| it.0.begin < it.0.end);
        panel.add(
            name,
            Mark::Blocks(gaps.map(|(span, rows)| block(span, rows, color, NO_LABEL)).collect(), None),
        );
    }
    let labels: Option<Column> = match sheet.options.label.as_deref() {
        _ if sheet.options.overlay => None,
        Some("none" | "") => None,
        name => Some(trace.column(name.unwrap_or(job::ID.name))?),
    };
    let jobs = layout.blocks.iter().map(|it| block(it.span, &it.rows, colors[it.job.row()], it.job.0));
    panel.add("", Mark::Blocks(jobs.collect(), labels));

    let (range, is_cut) = (sheet.timeline.range, cut_runs(trace));
    let cuts = layout.blocks.iter().filter(|it| is_cut(it)).map(|it| {
        let mut edge = block(it.span, &it.rows, CUT, NO_LABEL);
        edge.x[0] = edge.x[1] - ((range[1] - range[0]) / 500.0).min((edge.x[1] - edge.x[0]) / 2.0);
        edge
    });
    let cuts: Vec<Block> = cuts.collect();
    if !cuts.is_empty() {
        panel.explain("run preempted or requeued", Swatch::Tick(CUT));
        panel.add("", Mark::Blocks(cuts, None));
    }
    if layout.top() > layout.rows.end {
        panel.add("capacity", Mark::Horizontal(layout.rows.end.into(), crate::Pen::new(Color::INK, 1.0)));
    }
    Ok(())
}

/// Tells whether a block is of a run that was stopped before its job was done.
pub(crate) fn cut_runs(trace: &Trace) -> impl Fn(&jobtrace_analysis::Block) -> bool {
    let (states, starts) = (States::of(&trace.jobs), trace.runs.rows.values(job::START));
    move |block| {
        let last = (!starts.is_empty()).then(|| trace.runs.of(block.job).last()).flatten();
        last.and_then(|last| starts.get(last)).is_some_and(|last| block.span.begin < last)
            || states.get(block.job.row()) == Some(State::Preempted)
    }
}
