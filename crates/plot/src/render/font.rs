//! Noto Sans, built in so that figures look the same on every machine.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

pub(super) const FILES: [&[u8]; 2] = [notosans::REGULAR_TTF, notosans::BOLD_TTF];

pub(super) static FACES: LazyLock<[Face<'static>; 2]> =
    LazyLock::new(|| FILES.map(|file| Face::parse(file, 0).expect("the built-in font is sound")));

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Font {
    pub size: f32,
    pub bold: bool,
}

/// A character as figures show it: one that has no picture, or that XML forbids, becomes a space.
pub(crate) fn printable(character: char) -> char {
    if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') { ' ' } else { character }
}

impl Font {
    pub const TITLE: Self = Self { size: 15.0, bold: true };
    pub const HEADING: Self = Self { size: 12.0, bold: true };
    pub const LABEL: Self = Self { size: 12.0, bold: false };
    pub const TICK: Self = Self { size: 11.0, bold: false };
    pub const SMALL: Self = Self { size: 9.5, bold: false };

    pub(super) fn face(self) -> &'static Face<'static> {
        &FACES[usize::from(self.bold)]
    }

    /// Each character with its glyph and its width in pixels. One that the font lacks is a box, as
    /// wide as a viewer's own font may draw it.
    pub(super) fn glyphs(self, text: &str) -> impl Iterator<Item = (char, GlyphId, f32)> {
        let face = self.face();
        text.chars().map(printable).map(move |character| {
            let glyph = face.glyph_index(character);
            let advance = glyph.and_then(|glyph| face.glyph_hor_advance(glyph));
            let ems = advance.map_or(1.0, |advance| f32::from(advance) / f32::from(face.units_per_em()));
            (character, glyph.unwrap_or_default(), ems * self.size)
        })
    }

    pub fn width(self, text: &str) -> f32 {
        self.glyphs(text).map(|(.., width)| width).sum()
    }

    /// From one line to the next.
    pub fn leading(self) -> f32 {
        (self.size * 1.3).round()
    }

    pub fn half_capital(self) -> f32 {
        self.size * 0.357
    }

    /// `text`, cut with an ellipsis if it is wider than `room`.
    pub fn cut(self, text: &str, room: f32) -> String {
        if self.width(text) <= room + 0.01 {
            return text.to_owned();
        }
        let mut left = room - self.width("…");
        let fitting = self.glyphs(text).take_while(|(.., width)| {
            left -= width;
            left >= 0.0
        });
        fitting.map(|(character, ..)| character).chain(['…']).collect()
    }

    /// `text` in at most `most` lines, none wider than `room`.
    pub fn wrap(self, text: &str, room: f32, most: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            let full = lines.len() == most;
            match lines.last_mut() {
                Some(line) if full || self.width(line) + self.width(" ") + self.width(word) <= room => {
                    line.push(' ');
                    line.push_str(word);
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines.iter().map(|line| self.cut(line, room)).collect()
    }
}
