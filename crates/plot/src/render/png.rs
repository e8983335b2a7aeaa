//! A scene as PNG.

use png::{ColorType, Compression, Encoder, Filter, PixelDimensions};
use tiny_skia::{FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, Rect, Stroke, StrokeDash, Transform};
use ttf_parser::OutlineBuilder;

use super::scene::{Area, Bitmap, Label, Point, Scene, Shape};
use crate::Color;

const CSS_PIXELS_PER_METER: f32 = 96.0 / 0.0254;

pub(super) fn encode(scene: &Scene) -> Vec<u8> {
    let [width, height] = [scene.width, scene.height].map(|length| (length * scene.density).round() as u32);
    let pixmap = Pixmap::new(width, height).expect("the size has been checked");
    let mut canvas = Canvas { pixmap, density: scene.density };
    scene.shapes.iter().for_each(|shape| canvas.draw(shape));
    let opaque: Vec<[u8; 3]> =
        canvas.pixmap.pixels().iter().map(|it| [it.red(), it.green(), it.blue()]).collect();
    compress((width, height), ColorType::Rgb, opaque.as_flattened(), scene.density)
}

pub(super) fn of_bitmap(bitmap: &Bitmap) -> Vec<u8> {
    compress((bitmap.width as u32, bitmap.height as u32), ColorType::Rgba, bitmap.pixels.as_flattened(), 1.0)
}

fn compress((width, height): (u32, u32), colors: ColorType, bytes: &[u8], density: f32) -> Vec<u8> {
    let mut out = Vec::new();
    let mut encoder = Encoder::new(&mut out, width, height);
    encoder.set_color(colors);
    encoder.set_compression(Compression::Balanced);
    encoder.set_deflate_compression(png::DeflateCompression::Level(3));
    encoder.set_filter(Filter::Up);
    let per_meter = (CSS_PIXELS_PER_METER * density).round() as u32;
    encoder.set_pixel_dims(Some(PixelDimensions {
        xppu: per_meter,
        yppu: per_meter,
        unit: png::Unit::Meter,
    }));
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(bytes));
    written.expect("the bytes are those of an image of this size");
    out
}

struct Canvas {
    pixmap: Pixmap,
    density: f32,
}

impl Canvas {
    fn draw(&mut self, shape: &Shape) {
        let scale = Transform::from_scale(self.density, self.density);
        match shape {
            Shape::Rectangle(area, color) => {
                let [left, top, right, bottom] =
                    [area.left, area.top, area.right, area.bottom].map(|edge| edge * self.density);
                if let Some(rect) = Rect::from_ltrb(left, top, right, bottom) {
                    self.fill(Some(PathBuilder::from_rect(rect)), *color, Transform::identity());
                }
            }
            Shape::Polygon(points, color) => self.fill(path(std::slice::from_ref(points)), *color, scale),
            Shape::Lines(lines, pen) => {
                let dash = StrokeDash::new(pen.dashes.to_vec(), 0.0);
                let stroke =
                    Stroke { width: pen.width, line_join: LineJoin::Bevel, dash, ..Stroke::default() };
                if let Some(path) = path(lines) {
                    self.pixmap.stroke_path(&path, &paint(pen.color), &stroke, scale, None);
                }
            }
            Shape::Dots(centers, radius, color) => {
                for (x, y) in centers {
                    self.fill(PathBuilder::from_circle(*x, *y, *radius), *color, scale);
                }
            }
            Shape::Text(label) => self.text(label, scale),
            Shape::Image(area, bitmap) => self.image(*area, bitmap),
        }
    }

    fn fill(&mut self, path: Option<Path>, color: Color, transform: Transform) {
        if let Some(path) = path {
            self.pixmap.fill_path(&path, &paint(color), FillRule::Winding, transform, None);
        }
    }

    fn text(&mut self, label: &Label, scale: Transform) {
        let face = label.font.face();
        let unit = label.font.size / f32::from(face.units_per_em());
        let mut glyphs = Glyphs { path: PathBuilder::new(), along: 0.0 };
        for (_, glyph, width) in label.font.glyphs(&label.text) {
            face.outline_glyph(glyph, &mut glyphs);
            glyphs.along += width / unit;
        }
        let [x, y] = [label.origin.0, label.origin.1].map(|at| (at * self.density).round() / self.density);
        let place = scale.pre_translate(x, y).pre_rotate(if label.upward { -90.0 } else { 0.0 });
        self.fill(glyphs.path.finish(), label.color, place.pre_scale(unit, -unit));
    }

    /// A bitmap has the device's own pixels, and what lies under it is opaque.
    fn image(&mut self, area: Area, bitmap: &Bitmap) {
        let [left, top] = [area.left, area.top].map(|edge| (edge * self.density).round() as usize);
        let width = self.pixmap.width() as usize;
        let rows = self.pixmap.data_mut().as_chunks_mut::<4>().0.chunks_mut(width).skip(top);
        for (row, over) in rows.zip(bitmap.pixels.chunks(bitmap.width)) {
            for (under, over) in row.iter_mut().skip(left).zip(over) {
                let opacity = u32::from(over[3]);
                for channel in 0..3 {
                    let sum =
                        u32::from(over[channel]) * opacity + u32::from(under[channel]) * (255 - opacity);
                    under[channel] = ((sum + 127) / 255) as u8;
                }
            }
        }
    }
}

fn paint(Color([red, green, blue, opacity]): Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, opacity);
    paint
}

fn path(lines: &[Vec<Point>]) -> Option<Path> {
    let mut path = PathBuilder::new();
    for line in lines {
        path.move_to(line[0].0, line[0].1);
        line[1..].iter().for_each(|(x, y)| path.line_to(*x, *y));
    }
    path.finish()
}

/// The outlines of a line of text, in the font's units.
struct Glyphs {
    path: PathBuilder,
    along: f32,
}

impl OutlineBuilder for Glyphs {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.along + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.along + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.along + x1, y1, self.along + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_to(self.along + x1, y1, self.along + x2, y2, self.along + x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
