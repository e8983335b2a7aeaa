//! The size of a figure, as users give it.

use std::str::FromStr;

use jobtrace_model::{Error, Result};

/// A width and height, such as `1200x800` in pixels, `7x4in` or `18x10cm`.
///
/// A PNG sized in pixels has just that many. Whatever is drawn as pixels has 300 to an inch in a
/// figure sized for paper, and otherwise 192.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub(super) width: f32,
    pub(super) height: f32,
    physical: bool,
}

impl Size {
    pub(super) fn is_physical(self) -> bool {
        self.physical
    }
}

/// Each unit in CSS pixels.
const UNITS: [(&str, f32); 6] =
    [("in", 96.0), ("cm", 96.0 / 2.54), ("mm", 96.0 / 25.4), ("pt", 96.0 / 72.0), ("px", 1.0), ("", 1.0)];

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = text.to_ascii_lowercase().replace("px", "").replace(' ', "");
        let size = plain.split_once(['x', '×', ',']).and_then(|(width, height)| {
            let (unit, pixels) = UNITS.into_iter().find(|(unit, _)| height.ends_with(unit))?;
            let length = |text: &str| Some(text.trim_end_matches(unit).parse::<f32>().ok()? * pixels);
            Some(Self { width: length(width)?, height: length(height)?, physical: pixels != 1.0 })
        });
        match size {
            Some(size) if [size.width, size.height].iter().all(|it| (100.0..=10_000.0).contains(it)) => {
                Ok(size)
            }
            Some(_) => Err(Error::usage("each side must be 100 to 10,000 pixels; for inches write 7x4in")),
            None => Err(Error::usage("write a width and height, such as 1200x800, 7x4in or 18x10cm")),
        }
    }
}
