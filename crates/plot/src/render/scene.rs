//! A figure once it is laid out: shapes in CSS pixels, from the top left, in the order of painting.

use super::font::Font;
use crate::Color;

pub(crate) type Point = (f32, f32);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Area {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Area {
    /// The area between two opposite corners.
    pub fn between(one: Point, other: Point) -> Self {
        let (left, right) = (one.0.min(other.0), one.0.max(other.0));
        Self { left, right, top: one.1.min(other.1), bottom: one.1.max(other.1) }
    }

    pub fn width(self) -> f32 {
        self.right - self.left
    }

    pub fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub fn center(self) -> Point {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    pub fn outline(self) -> Vec<Point> {
        let Self { left, top, right, bottom } = self;
        vec![(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    }
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pen {
    /// Its color.
    pub color: Color,
    /// Its width in pixels.
    pub width: f32,
    /// The lengths of its dashes and gaps; empty for a solid line.
    pub dashes: &'static [f32],
}

impl Pen {
    /// A solid line.
    pub const fn new(color: Color, width: f32) -> Self {
        Self { color, width, dashes: &[] }
    }

    /// The pen of a series. Once the colors repeat, dashes tell series apart.
    pub fn series(index: usize) -> Self {
        let dashes: [&[f32]; 3] = [&[], &[5.0, 3.0], &[1.5, 2.5]];
        Self { dashes: dashes[index / Color::DISTINCT % 3], ..Self::new(Color::series(index), 1.5) }
    }

    /// The same pen, dashed.
    pub const fn dashed(self) -> Self {
        Self { dashes: &[5.0, 3.0], ..self }
    }
}

/// Which part of a text stands at its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Debug)]
pub(crate) struct Label {
    pub text: String,
    /// Where its baseline begins.
    pub origin: Point,
    pub font: Font,
    pub color: Color,
    /// Whether it reads from the bottom up.
    pub upward: bool,
}

/// Rows of red, green, blue and opacity, not premultiplied.
#[derive(Clone, Debug)]
pub(crate) struct Bitmap {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<[u8; 4]>,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Rectangle(Area, Color),
    Polygon(Vec<Point>, Color),
    /// Several lines, painted at once.
    Lines(Vec<Vec<Point>>, Pen),
    /// Discs of one radius, painted one by one.
    Dots(Vec<Point>, f32, Color),
    Text(Label),
    Image(Area, Bitmap),
}

#[derive(Debug)]
pub(crate) struct Scene {
    pub width: f32,
    pub height: f32,
    /// Device pixels for each CSS pixel, in whatever is not drawn as vectors.
    pub density: f32,
    /// What it shows, for those who cannot see it.
    pub title: String,
    pub shapes: Vec<Shape>,
}

impl Scene {
    pub fn fill(&mut self, area: Area, color: Color) {
        if area.width() > 0.0 && area.height() > 0.0 {
            self.shapes.push(Shape::Rectangle(area, color));
        }
    }

    pub fn polygon(&mut self, points: Vec<Point>, color: Color) {
        if points.len() > 2 {
            self.shapes.push(Shape::Polygon(points, color));
        }
    }

    pub fn line(&mut self, points: Vec<Point>, pen: Pen) {
        self.lines(vec![points], pen);
    }

    pub fn lines(&mut self, mut lines: Vec<Vec<Point>>, pen: Pen) {
        lines.retain(|line| line.len() > 1);
        if !lines.is_empty() {
            self.shapes.push(Shape::Lines(lines, pen));
        }
    }

    /// Writes `text` with the middle of its capitals at the height of `at`.
    pub fn text(&mut self, text: &str, at: Point, anchor: Anchor, font: Font, color: Color) {
        let before = match anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => font.width(text) / 2.0,
            Anchor::End => font.width(text),
        };
        let origin = (at.0 - before, at.1 + font.half_capital());
        self.label(Label { text: text.to_owned(), origin, font, color, upward: false });
    }

    /// Writes `text` from the bottom up, centered on `at`.
    pub fn upward_text(&mut self, text: &str, at: Point, font: Font, color: Color) {
        let origin = (at.0 + font.half_capital(), at.1 + font.width(text) / 2.0);
        self.label(Label { text: text.to_owned(), origin, font, color, upward: true });
    }

    fn label(&mut self, label: Label) {
        if !label.text.is_empty() {
            self.shapes.push(Shape::Text(label));
        }
    }

    /// The nearest position on an edge of the device's pixels.
    pub fn snap(&self, position: f32) -> f32 {
        (position * self.density).round() / self.density
    }
}
