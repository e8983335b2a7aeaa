//! The band above a panel: its heading, and what its colors mean. It never covers data.

use super::{
    Axis, Panel,
    axis::{Extent, Ruler},
    ticks,
};
use crate::{
    Color, Pen,
    render::{
        font::Font,
        scene::{Anchor, Area, Scene, Shape},
    },
};

const LINE: f32 = 17.0;
const SWATCH: f32 = 16.0;
const GAP: f32 = 14.0;
const RAMP_WIDTH: f32 = 220.0;

/// The sample of a mark in a legend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Swatch {
    /// A short line.
    Line(Pen),
    /// A filled square.
    Patch(Color),
    /// A dot.
    Dot(Color),
    /// An upright tick.
    Tick(Color),
}

/// Colors that stand for numbers, from light to dark.
#[derive(Clone, Debug)]
pub struct Ramp {
    axis: Axis,
    ruler: Ruler,
}

impl Ramp {
    /// A ramp along `axis` that holds these values.
    pub fn new(axis: Axis, values: impl IntoIterator<Item = f64>) -> Self {
        let mut extent = Extent::NONE;
        extent.extend(values);
        Self { ruler: Ruler::new(&axis, extent), axis }
    }

    /// The color of `value`.
    pub fn color(&self, value: f64) -> Color {
        Color::ramp(self.ruler.share(value))
    }

    fn draw(&self, scene: &mut Scene, left: f32, top: f32, room: f32) {
        let label = Font::TICK.cut(&self.axis.label, room * 0.45);
        scene.text(&label, (left, top + LINE / 2.0), Anchor::Start, Font::TICK, Color::INK);
        let from = left + Font::TICK.width(&label) + 12.0;
        let ruler = self.ruler.placed(from, (from + RAMP_WIDTH).min(left + room - 16.0));
        const STEPS: u8 = 64;
        for step in 0..STEPS {
            let share = f32::from(step) / f32::from(STEPS);
            let area = Area::between((from + ruler.length() * share, top + 4.0), (ruler.ends[1], top + 13.0));
            scene.fill(area, Color::ramp(f64::from(step) / f64::from(STEPS - 1)));
        }
        for tick in ticks::choose(&self.axis, &ruler, false) {
            let x = ruler.place(tick.value);
            scene.line(vec![(x, top + 13.0), (x, top + 16.0)], Pen::new(Color::MUTED, 1.0));
            scene.text(&tick.text, (x, top + 23.0), Anchor::Middle, Font::SMALL, Color::INK);
        }
    }
}

/// A heading and a legend, flowed into lines.
pub(super) struct Header<'a> {
    title: String,
    /// Each entry, with its offset from the top left.
    entries: Vec<(f32, f32, String, Swatch)>,
    ramp: Option<(f32, &'a Ramp)>,
    room: f32,
    pub height: f32,
}

impl<'a> Header<'a> {
    pub fn new(title: &str, legend: &[(String, Swatch)], ramp: Option<&'a Ramp>, room: f32) -> Self {
        let title = Font::HEADING.cut(title, room);
        let names: Vec<String> =
            legend.iter().map(|(name, _)| Font::TICK.cut(name, room - SWATCH - 5.0)).collect();
        let width = |name: &String| SWATCH + 5.0 + Font::TICK.width(name);
        let all: f32 = names.iter().map(|name| width(name) + GAP).sum::<f32>() - GAP;
        let (mut x, mut y) = match title.is_empty() {
            true => (0.0, 0.0),
            false if Font::HEADING.width(&title) + GAP + all <= room => (room - all, 0.0),
            false => (0.0, LINE),
        };
        let mut entries = Vec::new();
        for (name, (_, swatch)) in names.into_iter().zip(legend) {
            if x > 0.0 && x + width(&name) > room + 0.1 {
                (x, y) = (0.0, y + LINE);
            }
            let next = x + width(&name) + GAP;
            entries.push((x, y, name, *swatch));
            x = next;
        }
        let lines =
            entries.last().map(|entry| entry.1 + LINE).unwrap_or(if title.is_empty() { 0.0 } else { LINE });
        let height = lines + if ramp.is_some() { 30.0 } else { 0.0 };
        let height = if height > 0.0 { height + 5.0 } else { 0.0 };
        Self { title, entries, ramp: ramp.map(|ramp| (lines, ramp)), room, height }
    }

    /// The header of `panel`, less whatever `before` has explained already.
    pub fn of(panel: &'a Panel, before: Option<&Panel>, room: f32) -> Self {
        let told = panel.is_empty()
            || before.is_some_and(|it| {
                !it.is_empty() && panel.legend.iter().all(|entry| it.legend.contains(entry))
            });
        let same =
            |ramp: &&Ramp| before.and_then(|it| it.ramp.as_ref()).is_some_and(|it| it.axis == ramp.axis);
        let ramp = panel.ramp.as_ref().filter(|ramp| !same(ramp) && !panel.is_empty());
        Self::new(&panel.title, if told { &[] } else { &panel.legend }, ramp, room)
    }

    pub fn draw(&self, scene: &mut Scene, left: f32, top: f32) {
        scene.text(&self.title, (left, top + LINE / 2.0), Anchor::Start, Font::HEADING, Color::INK);
        for (x, y, name, swatch) in &self.entries {
            let (x, y) = (left + x, top + y + LINE / 2.0);
            let end = x + SWATCH;
            match *swatch {
                Swatch::Line(pen) => {
                    scene.line(vec![(x, y), (end, y)], Pen { width: pen.width.max(1.5), ..pen })
                }
                Swatch::Patch(color) => {
                    scene.fill(Area::between((end - 11.0, y - 5.5), (end, y + 5.5)), color)
                }
                Swatch::Dot(color) => scene.shapes.push(Shape::Dots(vec![(end - 4.0, y)], 3.5, color)),
                Swatch::Tick(color) => {
                    scene.fill(Area::between((end - 3.0, y - 4.0), (end - 1.5, y + 4.0)), color)
                }
            }
            scene.text(name, (end + 5.0, y), Anchor::Start, Font::TICK, Color::INK);
        }
        if let Some((y, ramp)) = self.ramp {
            ramp.draw(scene, left, top + y, self.room);
        }
    }
}
