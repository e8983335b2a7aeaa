//! From a scene of plain shapes to the bytes of SVG, PNG or PDF.

pub(crate) mod font;
mod pdf;
mod png;
pub(crate) mod scene;
pub(crate) mod svg;

use std::{io::Read, path::Path, str::FromStr};

use flate2::{Compression, bufread::ZlibEncoder};

use jobtrace_model::{Error, Result};

use scene::Scene;

/// A kind of picture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Picture {
    /// Vectors and text, for the web and for editing.
    Svg,
    /// Pixels.
    Png,
    /// Vectors with the font embedded, for papers.
    Pdf,
}

impl Picture {
    /// The kind that the extension of `path` names.
    pub fn of_path(path: &Path) -> Result<Self> {
        path.extension().unwrap_or_default().to_string_lossy().parse().map_err(|_| {
            Error::usage("the name does not say what kind of picture to write")
                .in_file(path.display())
                .hint("end it in .svg, .png or .pdf, or pass --to svg, png or pdf")
        })
    }

    pub(crate) fn encode(self, scene: &Scene) -> Vec<u8> {
        match self {
            Self::Svg => svg::encode(scene).into_bytes(),
            Self::Png => png::encode(scene),
            Self::Pdf => pdf::encode(scene),
        }
    }
}

impl FromStr for Picture {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "svg" => Ok(Self::Svg),
            "png" => Ok(Self::Png),
            "pdf" => Ok(Self::Pdf),
            _ => Err(Error::unknown("kind of picture", name, ["svg", "png", "pdf"])),
        }
    }
}

/// Compresses as zlib does, which PDF and browsers both read.
pub(crate) fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    ZlibEncoder::new(bytes, Compression::new(3)).read_to_end(&mut out).expect("memory can be read");
    out
}
