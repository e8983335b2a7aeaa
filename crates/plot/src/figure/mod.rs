//! A figure as data: panels of marks on axes. Nothing here knows of jobs.

mod axis;
mod blocks;
mod curves;
pub(crate) mod dates;
mod draw;
mod layout;
mod legend;
mod mark;
mod raster;
pub(crate) mod reduce;
mod size;
#[cfg(test)]
mod tests;
mod ticks;

pub use axis::{Axis, Scale};
pub use curves::Curves;
use jobtrace_model::Result;
pub use legend::{Ramp, Swatch};
pub use mark::{Block, Mark, Points, Spread};
pub use size::Size;

use crate::Picture;

/// One pair of axes and what is drawn on them.
#[derive(Clone, Debug)]
pub struct Panel {
    /// Its heading, or nothing.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The marks, from the back to the front.
    pub marks: Vec<Mark>,
    /// What the colors mean. It is left out where the panel before has the same.
    pub legend: Vec<(String, Swatch)>,
    /// What the colors mean, where they stand for a number.
    pub ramp: Option<Ramp>,
    /// The height in pixels that suits it. In a figure of a given size, panels share by this.
    pub height: f32,
    /// What it says if it has nothing to show.
    pub absent: String,
}

impl Panel {
    /// A panel with nothing on it yet.
    pub fn new(x: Axis, y: Axis) -> Self {
        let (title, absent) = (String::new(), "No jobs to show".to_owned());
        Self { title, x, y, marks: Vec::new(), legend: Vec::new(), ramp: None, height: 260.0, absent }
    }

    /// The panel with this heading.
    pub fn titled(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// The panel with this height.
    pub fn tall(self, height: f32) -> Self {
        Self { height, ..self }
    }

    /// Adds a mark, and names it in the legend unless `name` is empty.
    pub fn add(&mut self, name: impl Into<String>, mark: Mark) {
        if let Some(swatch) = mark.swatch() {
            self.explain(name, swatch);
        }
        self.marks.push(mark);
    }

    /// Adds an entry to the legend, unless `name` is empty or the entry is there.
    pub fn explain(&mut self, name: impl Into<String>, swatch: Swatch) {
        let entry = (name.into(), swatch);
        if !entry.0.is_empty() && !self.legend.contains(&entry) {
            self.legend.push(entry);
        }
    }

    /// Whether it has nothing to show.
    pub fn is_empty(&self) -> bool {
        self.marks.iter().all(Mark::is_empty)
    }
}

/// Panels in a grid, with a title above and a caption below.
///
/// Panels whose axes are equal share their range, and one above another with the same horizontal
/// axis leaves the labels to the lower.
#[derive(Clone, Debug)]
pub struct Figure {
    /// Its title, or nothing.
    pub title: String,
    /// The panels, row by row.
    pub panels: Vec<Panel>,
    /// How many panels stand side by side.
    pub columns: usize,
    /// What a reader must know to read it rightly, in sentences.
    pub caption: Vec<String>,
    /// Its size; without one, it is as high as suits its panels.
    pub size: Option<Size>,
    /// Its width in pixels when it has no size.
    pub width: f32,
    /// The dots to an inch of whatever is drawn as pixels; see [`Size`] for the default.
    pub dpi: Option<u16>,
}

impl Figure {
    /// These panels, one above another.
    pub fn new(title: impl Into<String>, panels: Vec<Panel>) -> Self {
        Self {
            title: title.into(),
            panels,
            columns: 1,
            caption: Vec::new(),
            size: None,
            width: 880.0,
            dpi: None,
        }
    }

    /// The figure with so many panels side by side.
    pub fn in_columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// Adds a sentence to the caption, unless it is there.
    pub fn remark(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if !self.caption.contains(&sentence) {
            self.caption.push(sentence);
        }
    }

    /// The bytes of a picture file. It is an error if the figure's size cannot hold its panels.
    pub fn render(&self, picture: Picture) -> Result<Vec<u8>> {
        Ok(picture.encode(&self.scene(picture)?))
    }

    pub(crate) fn scene(&self, picture: Picture) -> Result<crate::render::scene::Scene> {
        let usual = match self.size {
            Some(size) if size.is_physical() => 300,
            Some(_) if picture == Picture::Png => 96,
            _ => 192,
        };
        layout::lay_out(self, f32::from(self.dpi.unwrap_or(usual)) / 96.0)
    }
}
