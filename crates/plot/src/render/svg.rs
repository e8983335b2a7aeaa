//! A scene as SVG.

use std::fmt::{self, Display, Write};

use base64::{Engine, engine::general_purpose::STANDARD};

use super::{
    font::printable,
    png,
    scene::{Area, Label, Pen, Point, Scene, Shape},
};
use crate::Color;

/// Text that stays text in XML and HTML, between tags or in a quoted attribute.
pub(crate) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().map(printable).try_for_each(|character| match character {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            other => out.write_char(other),
        })
    }
}

pub(crate) fn encode(scene: &Scene) -> String {
    let mut out = String::new();
    write_scene(&mut out, scene).expect("a string takes any text");
    out
}

fn write_scene(out: &mut String, scene: &Scene) -> fmt::Result {
    let (width, height) = (short(scene.width), short(scene.height));
    writeln!(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
         width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" role=\"img\" \
         font-family=\"'Noto Sans',Helvetica,Arial,sans-serif\" stroke-linejoin=\"round\">\n<title>{}</title>",
        Escaped(&scene.title)
    )?;
    for shape in &scene.shapes {
        match shape {
            Shape::Rectangle(area, color) => {
                writeln!(out, "<rect {} {}/>", place(*area), paint("fill", *color))?
            }
            Shape::Polygon(points, color) => {
                writeln!(out, "<path d=\"{}z\" {}/>", path(points), paint("fill", *color))?;
            }
            Shape::Lines(lines, pen) => {
                let paths: String = lines.iter().map(|line| path(line)).collect();
                writeln!(out, "<path d=\"{paths}\" fill=\"none\" {}/>", stroke(pen))?;
            }
            Shape::Dots(centers, radius, color) => {
                write!(out, "<g {}>", paint("fill", *color))?;
                for (x, y) in centers {
                    write!(out, "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\"/>")?;
                }
                writeln!(out, "</g>")?;
            }
            Shape::Text(label) => write_text(out, label)?,
            Shape::Image(area, bitmap) => writeln!(
                out,
                "<image {} preserveAspectRatio=\"none\" xlink:href=\"data:image/png;base64,{}\"/>",
                place(*area),
                STANDARD.encode(png::of_bitmap(bitmap))
            )?,
        }
    }
    writeln!(out, "</svg>")
}

/// The length is stated, so that the text keeps to its place in a viewer that lacks the font.
fn write_text(out: &mut String, label: &Label) -> fmt::Result {
    let Label { text, origin, font, color, upward } = label;
    let (x, y) = (short(origin.0), short(origin.1));
    write!(out, "<text x=\"{x}\" y=\"{y}\" font-size=\"{}\" {}", font.size, paint("fill", *color))?;
    if font.bold {
        write!(out, " font-weight=\"bold\"")?;
    }
    if *upward {
        write!(out, " transform=\"rotate(-90 {x} {y})\"")?;
    }
    let length = short(font.width(text));
    writeln!(out, " textLength=\"{length}\" lengthAdjust=\"spacingAndGlyphs\">{}</text>", Escaped(text))
}

fn short(length: f32) -> f32 {
    (length * 100.0).round() / 100.0
}

fn place(area: Area) -> String {
    let [x, y, width, height] = [area.left, area.top, area.width(), area.height()].map(short);
    format!("x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"")
}

fn path(points: &[Point]) -> String {
    let mut before = None;
    let steps =
        points.iter().map(|(x, y)| (short(*x), short(*y))).map(|(x, y)| match before.replace((x, y)) {
            None => format!("M{x} {y}"),
            Some(same) if same == (x, y) => String::new(),
            Some((same, _)) if same == x => format!("V{y}"),
            Some((_, same)) if same == y => format!("H{x}"),
            Some(_) => format!("L{x} {y}"),
        });
    steps.collect()
}

fn paint(what: &str, color: Color) -> String {
    match short(color.opacity()) {
        1.0 => format!("{what}=\"{}\"", color.css()),
        opacity => format!("{what}=\"{}\" {what}-opacity=\"{opacity}\"", color.css()),
    }
}

fn stroke(pen: &Pen) -> String {
    let solid = format!("{} stroke-width=\"{}\"", paint("stroke", pen.color), pen.width);
    match pen.dashes {
        [dash, gap] => format!("{solid} stroke-dasharray=\"{dash} {gap}\""),
        _ => solid,
    }
}
