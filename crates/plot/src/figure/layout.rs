//! Gives each part of a figure the room that its text needs, and the panels what is left.

use jobtrace_model::{Error, Result};
use rayon::prelude::*;

use super::{
    Axis, Figure, Mark, Panel, Scale,
    axis::{Extent, Ruler},
    draw::{self, Frame, VALUE_GAP},
    legend::Header,
    ticks::{self, Tick},
};
use crate::{
    Color, Pen,
    render::{
        font::Font,
        scene::{Anchor, Area, Scene},
    },
};

const MARGIN: f32 = 12.0;
/// Between panels, and right of the last, where half of a tick's label may hang.
const GUTTER: f32 = 14.0;
const TICK: f32 = 4.0;
/// The least length of an axis.
const SHORTEST: f32 = 24.0;
/// The most device pixels in a figure: 8,000 by 8,000.
const MOST_PIXELS: f32 = 64e6;

/// A panel with its ranges settled.
struct Cell<'a> {
    panel: &'a Panel,
    x: Ruler,
    y: Ruler,
    /// Whether its horizontal axis has labels, which one below it may have in its stead.
    labels_x: bool,
    /// Likewise for names on its vertical axis, and one to its left.
    labels_y: bool,
}

/// Where the plotting areas lie.
struct Grid<'a> {
    columns: Vec<[f32; 2]>,
    rows: Vec<[f32; 2]>,
    headers: Vec<Header<'a>>,
    /// The width of the tick labels of each column.
    labels: Vec<f32>,
}

pub(super) fn lay_out(figure: &Figure, density: f32) -> Result<Scene> {
    let width = figure.size.map_or(figure.width, |size| size.width);
    let room = width - 2.0 * MARGIN;
    let title = Font::TITLE.wrap(&figure.title, room, 3);
    let caption = Font::SMALL.wrap(&figure.caption.join(" "), room, 8);
    let columns = figure.columns.clamp(1, figure.panels.len().max(1));
    let shared = shared_legend(figure, columns, room);
    let under_title =
        MARGIN + title.len() as f32 * Font::TITLE.leading() + if title.is_empty() { 0.0 } else { 6.0 };
    let top = under_title + shared.as_ref().map_or(0.0, |header| header.height);
    let foot =
        MARGIN + caption.len() as f32 * Font::SMALL.leading() + if caption.is_empty() { 0.0 } else { 4.0 };

    let cells = cells(figure, columns);
    let bottom = figure.size.map(|size| size.height - foot);
    let (grid, bottom) = Grid::fit(&cells, columns, width, top, bottom, shared.is_some())?;
    let height = figure.size.map_or((bottom + foot).ceil(), |size| size.height);
    if width * height * density * density > MOST_PIXELS {
        return Err(
            Error::usage("the figure would have over 64 million pixels").hint("lower --size or --dpi")
        );
    }

    let blank = || Scene { width, height, density, title: figure.title.clone(), shapes: Vec::new() };
    let mut scene = blank();
    scene.fill(Area::between((0.0, 0.0), (width, height)), Color::PAPER);
    for (lines, top, font, color) in
        [(&title, MARGIN, Font::TITLE, Color::INK), (&caption, bottom + 4.0, Font::SMALL, Color::MUTED)]
    {
        for (number, line) in lines.iter().enumerate() {
            scene.text(
                line,
                (MARGIN, top + (number as f32 + 0.5) * font.leading()),
                Anchor::Start,
                font,
                color,
            );
        }
    }
    if let Some(header) = shared {
        header.draw(&mut scene, MARGIN, under_title);
    }
    let parts = cells.par_iter().enumerate().map(|(at, cell)| {
        let mut part = blank();
        let [left, right] = grid.columns[at % columns].map(|edge| part.snap(edge));
        let [top, bottom] = grid.rows[at / columns].map(|edge| part.snap(edge));
        let row = &grid.headers[at / columns * columns..];
        let above = row.iter().take(columns).map(|header| header.height).fold(0.0, f32::max);
        grid.headers[at].draw(&mut part, left, top - above);
        cell.draw(&mut part, Area { left, top, right, bottom }, grid.labels[at % columns]);
        part.shapes
    });
    scene.shapes.extend(parts.collect::<Vec<_>>().into_iter().flatten());
    Ok(scene)
}

/// One legend for panels side by side, if they all have the same.
fn shared_legend(figure: &Figure, columns: usize, room: f32) -> Option<Header<'_>> {
    let mut legends = figure.panels.iter().filter(|it| !it.is_empty()).map(|panel| &panel.legend);
    let first = legends.next()?;
    (columns > 1 && legends.all(|legend| legend == first)).then(|| Header::new("", first, None, room))
}

fn cells(figure: &Figure, columns: usize) -> Vec<Cell<'_>> {
    let panels = &figure.panels;
    let extents = panels.par_iter().map(|panel| {
        let mut extents = [Extent::NONE; 2];
        if [&panel.x, &panel.y].iter().any(|axis| axis.range.is_none() || axis.log) {
            panel.marks.iter().for_each(|mark| mark.stretch(&mut extents));
        }
        extents
    });
    let extents: Vec<[Extent; 2]> = extents.collect();
    let ruler = |axis: &Axis, side: usize| {
        let alike = panels.iter().zip(&extents).filter(|(panel, _)| [&panel.x, &panel.y][side] == axis);
        Ruler::new(axis, alike.map(|(_, extents)| extents[side]).fold(Extent::NONE, Extent::join))
    };
    let drawn = |at: usize| panels.get(at).filter(|panel| !panel.is_empty());
    let cell = |(at, panel): (usize, _)| {
        let panel: &Panel = panel;
        let beside = (at % columns > 0).then(|| drawn(at - 1)).flatten();
        Cell {
            panel: &panels[at],
            x: ruler(&panel.x, 0),
            y: ruler(&panel.y, 1),
            labels_x: drawn(at + columns).is_none_or(|below| below.x != panel.x),
            labels_y: beside.is_none_or(|beside| beside.y != panel.y),
        }
    };
    panels.iter().enumerate().map(cell).collect()
}

impl<'a> Grid<'a> {
    /// The grid from `top` down to `bottom`, or to wherever suits the panels, and where it ends.
    ///
    /// Heights decide the vertical ticks, those the widths, and those how legends wrap and so the
    /// heights again; a few rounds settle it.
    fn fit(
        cells: &[Cell<'a>],
        columns: usize,
        width: f32,
        top: f32,
        bottom: Option<f32>,
        shared_legend: bool,
    ) -> Result<(Self, f32)> {
        let most = |values: &mut dyn Iterator<Item = f32>| values.fold(0.0, f32::max);
        let wishes: Vec<f32> =
            cells.chunks(columns).map(|row| most(&mut row.iter().map(Cell::wish))).collect();
        let mut heights = wishes.clone();
        let mut labels = vec![0.0_f32; columns];
        let mut titles = labels.clone();
        let mut round = 0;
        loop {
            for (at, cell) in
                cells.iter().enumerate().filter(|(_, cell)| cell.labels_y && !cell.panel.is_empty())
            {
                let (column, height) = (at % columns, heights[at / columns]);
                let ticks = ticks::choose(&cell.panel.y, &cell.y.placed(height, 0.0), true);
                let widest = most(&mut ticks.iter().map(Tick::width)).min(width * 0.3);
                labels[column] = labels[column].max(widest);
                titles[column] =
                    titles[column].max(cell.y_title(height).len() as f32 * Font::LABEL.leading() + 4.0);
            }
            let before = |column: usize| labels[column] + titles[column] + TICK + 3.0;
            let each = (width - MARGIN - (0..columns).map(|it| before(it) + GUTTER).sum::<f32>() - 6.0)
                / columns as f32;
            let mut x = MARGIN;
            let spans = (0..columns).map(|column| {
                x += before(column) + each + GUTTER;
                [x - GUTTER - each, x - GUTTER]
            });
            let spans: Vec<[f32; 2]> = spans.collect();
            let header = |(at, cell): (usize, &Cell<'a>)| match shared_legend {
                true => Header::new(&cell.panel.title, &[], cell.panel.ramp.as_ref(), each),
                false => {
                    Header::of(cell.panel, at.checked_sub(columns).map(|above| cells[above].panel), each)
                }
            };
            let headers: Vec<Header> = cells.iter().enumerate().map(header).collect();
            let margins = headers.chunks(columns).zip(cells.chunks(columns)).map(|(headers, cells)| {
                [
                    most(&mut headers.iter().map(|it| it.height)).max(6.0),
                    most(&mut cells.iter().map(|it| it.foot(each))),
                ]
            });
            let margins: Vec<[f32; 2]> = margins.collect();
            if let Some(bottom) = bottom {
                let share =
                    (bottom - top - margins.as_flattened().iter().sum::<f32>()) / wishes.iter().sum::<f32>();
                heights = wishes.iter().map(|wish| wish * share).collect();
            }
            if each < SHORTEST || cells.chunks(columns).zip(&heights).any(|(row, it)| *it < least_height(row))
            {
                return Err(Error::usage("the figure is too small for its panels and their labels")
                    .hint("give a larger --size, or none"));
            }
            round += 1;
            if round == 3 {
                let mut y = top;
                let rows = margins.iter().zip(&heights).map(|([above, below], height)| {
                    y += above + height + below;
                    [y - below - height, y - below]
                });
                let rows = rows.collect();
                return Ok((Self { columns: spans, rows, headers, labels }, y));
            }
        }
    }
}

/// Names on a vertical axis may not be left out, and values beside bars may not touch.
fn least_height(row: &[Cell]) -> f32 {
    let need = |cell: &Cell| match &cell.panel.y.scale {
        Scale::Names(names) if !cell.panel.is_empty() => names.len() as f32 * (Font::TICK.size + 1.1),
        _ => SHORTEST,
    };
    row.iter().map(need).fold(0.0, f32::max)
}

impl Cell<'_> {
    fn wish(&self) -> f32 {
        if self.panel.is_empty() { self.panel.height.clamp(60.0, 120.0) } else { self.panel.height }
    }

    fn y_title(&self, height: f32) -> Vec<String> {
        Font::LABEL.wrap(&self.panel.y.label, height + 8.0, 2)
    }

    fn x_title(&self, width: f32) -> Vec<String> {
        Font::LABEL.wrap(&ticks::label(&self.panel.x, &self.x), width + GUTTER, 2)
    }

    fn tick_lines(&self) -> f32 {
        if matches!(&self.panel.x.scale, Scale::Time(clock) if clock.origin().is_some()) { 2.0 } else { 1.0 }
    }

    /// The height that it needs below its plotting area.
    fn foot(&self, width: f32) -> f32 {
        if !self.labels_x || self.panel.is_empty() {
            return 10.0;
        }
        let title = self.x_title(width).len() as f32 * Font::LABEL.leading();
        TICK + self.tick_lines() * Font::TICK.leading() + title + 8.0
    }

    fn draw(&self, scene: &mut Scene, area: Area, labels_width: f32) {
        let Panel { x, y, marks, absent, .. } = self.panel;
        let (axis_pen, grid_pen) = (Pen::new(Color::MUTED, 1.0), Pen::new(Color::GRID, 1.0));
        if self.panel.is_empty() {
            scene.line(area.outline(), grid_pen);
            let (lines, (x, y)) = (Font::LABEL.wrap(absent, area.width() - 8.0, 2), area.center());
            for (number, line) in lines.iter().enumerate() {
                let y = y + (number as f32 - (lines.len() - 1) as f32 / 2.0) * Font::LABEL.leading();
                scene.text(line, (x, y), Anchor::Middle, Font::LABEL, Color::MUTED);
            }
            return;
        }
        let frame = self.frame(area);
        let (across, up) = (ticks::choose(x, &frame.x, false), ticks::choose(y, &frame.y, true));
        let uprights = |from: f32, to: f32| {
            across.iter().map(|tick| [from, to].map(|y| (frame.x.place(tick.value), y)).into()).collect()
        };
        let levels = |from: f32, to: f32| {
            up.iter().map(|tick| [from, to].map(|x| (x, frame.y.place(tick.value))).into()).collect()
        };
        let ruled = |axis: &Axis| !matches!(axis.scale, Scale::Names(_) | Scale::Rows);
        if ruled(x) && y.scale != Scale::Rows {
            scene.lines(uprights(area.top, area.bottom), grid_pen);
        }
        if ruled(y) {
            scene.lines(levels(area.left, area.right), grid_pen);
        }
        draw::marks(scene, &frame, marks);
        scene
            .line(vec![(area.left, area.top), (area.left, area.bottom), (area.right, area.bottom)], axis_pen);
        scene.lines(uprights(area.bottom, area.bottom + TICK), axis_pen);
        scene.lines(levels(area.left - TICK, area.left), axis_pen);
        if self.labels_x {
            self.label_x(scene, area, &frame.x, &across);
        }
        if self.labels_y {
            let right = area.left - TICK - 3.0;
            for tick in &up {
                let text = Font::TICK.cut(&tick.text, labels_width);
                scene.text(&text, (right, frame.y.place(tick.value)), Anchor::End, Font::TICK, Color::INK);
            }
            for (number, line) in self.y_title(area.height()).iter().rev().enumerate() {
                let x = right - labels_width - 4.0 - (number as f32 + 0.5) * Font::LABEL.leading();
                scene.upward_text(line, (x, area.center().1), Font::LABEL, Color::INK);
            }
        }
    }

    /// The horizontal axis stops short of the right edge by as much as values beside bars need.
    fn frame(&self, area: Area) -> Frame {
        let room = self.panel.marks.iter().filter_map(|mark| match mark {
            Mark::Value(_, text) => Some(Font::SMALL.width(text) + VALUE_GAP),
            _ => None,
        });
        let right = area.right - room.fold(0.0, f32::max).min(area.width() * 0.7);
        let y = match self.panel.y.scale {
            Scale::Names(_) => self.y.placed(area.top, area.bottom),
            // The many points at zero would hide under the axis.
            _ if self.y.zero => self.y.placed(area.bottom - 5.0, area.top),
            _ => self.y.placed(area.bottom, area.top),
        };
        Frame { x: self.x.placed(area.left, right), y }
    }

    fn label_x(&self, scene: &mut Scene, area: Area, ruler: &Ruler, ticks: &[Tick]) {
        let (line, top) = (Font::TICK.leading(), area.bottom + TICK + 1.0);
        for tick in ticks {
            for (text, down, color) in [(&tick.text, 0.5, Color::INK), (&tick.below, 1.5, Color::MUTED)] {
                let text = Font::TICK.cut(text, area.width());
                let half = Font::TICK.width(&text) / 2.0;
                let x = ruler.place(tick.value).min(area.right + GUTTER - 1.0 - half).max(half + 1.0);
                scene.text(&text, (x, top + down * line), Anchor::Middle, Font::TICK, color);
            }
        }
        for (number, text) in self.x_title(area.width()).iter().enumerate() {
            let y = top + self.tick_lines() * line + 1.0 + (number as f32 + 0.5) * Font::LABEL.leading();
            scene.text(text, (area.center().0, y), Anchor::Middle, Font::LABEL, Color::INK);
        }
    }
}
