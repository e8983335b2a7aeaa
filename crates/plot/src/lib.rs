//! Figures and the HTML report. This crate draws what `jobtrace-analysis` computes.
//!
//! A [`Figure`] is data: [`Panel`]s of [`Mark`]s on [`Axis`]es, which renders as any [`Picture`].

mod color;
mod figure;
mod kinds;
mod render;
mod report;

pub use color::Color;
pub use figure::{Axis, Block, Curves, Figure, Mark, Panel, Points, Ramp, Scale, Size, Spread, Swatch};
pub use kinds::{Measure, Named, PLOTS, PlotKind, PlotOptions};
pub use render::{Picture, scene::Pen};
pub use report::{Part, Report, Section};
