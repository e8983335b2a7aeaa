//! What a panel can show, in the units of its axes.

use jobtrace_model::Column;

use super::{Swatch, axis::Extent};
use crate::{Color, Pen};

/// Pairs of x and y.
pub type Points = Vec<(f64, f64)>;

/// A rectangle: a bar, a cell, or a job on some resources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    /// Its lower and upper x.
    pub x: [f64; 2],
    /// Its lower and upper y.
    pub y: [f64; 2],
    /// Its color.
    pub color: Color,
    /// Its row in the labels. Of the blocks that share one, the largest gets it, if it fits.
    pub label: u32,
}

/// A box with whiskers, lying along x.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// Its lower and upper y.
    pub y: [f64; 2],
    /// The low whisker, the quartiles and the high whisker.
    pub x: [f64; 5],
    /// Its color.
    pub color: Color,
}

/// Something drawn on a panel. However much data a mark holds, it is reduced to what pixels can show.
///
/// A *level* is a step function: each y holds until the next x, and the last x ends it. Where it
/// changes faster than pixels, each pixel shows its mean, and in a paler color its extremes.
#[derive(Clone, Debug)]
pub enum Mark {
    /// Straight lines through points of ascending x.
    Line(Points, Pen),
    /// A level as a line.
    Level(Points, Pen),
    /// A level, filled down to zero.
    Area(Points, Color),
    /// Only the peaks of a level, as the backdrop to a stack that adds up to it.
    Peaks(Points, Color),
    /// Levels, each on top of the one before.
    Stack(Vec<(Points, Color)>),
    /// The area between two levels, in the color of whichever is higher.
    Difference([(Points, Color); 2]),
    /// The area between a low and a high y, at each ascending x.
    Band(Vec<(f64, f64, f64)>, Color),
    /// A few values, as bold dots.
    Dots(Points, Color),
    /// Any number of points, darker where they crowd.
    Cloud(Points, Color),
    /// Thin lines, each through a few points.
    Threads(Vec<Points>, Color),
    /// A line across the panel at this y.
    Horizontal(f64, Pen),
    /// A line up the panel at this x.
    Vertical(f64, Pen),
    /// Small ticks along the bottom, at these ascending x.
    Rug(Vec<f64>, Color),
    /// Rectangles, and the text that their labels point to.
    Blocks(Vec<Block>, Option<Column>),
    /// A box with whiskers.
    Spread(Spread),
    /// A value written to the right of a point, as at the end of a bar.
    Value((f64, f64), String),
}

impl Mark {
    pub(super) fn swatch(&self) -> Option<Swatch> {
        match self {
            Self::Line(_, pen) | Self::Level(_, pen) | Self::Horizontal(_, pen) | Self::Vertical(_, pen) => {
                Some(Swatch::Line(*pen))
            }
            Self::Area(_, color) | Self::Peaks(_, color) | Self::Band(_, color) => {
                Some(Swatch::Patch(*color))
            }
            Self::Spread(spread) => Some(Swatch::Patch(spread.color)),
            Self::Dots(_, color) | Self::Cloud(_, color) => Some(Swatch::Dot(*color)),
            Self::Rug(_, color) => Some(Swatch::Tick(*color)),
            Self::Blocks(blocks, _) => blocks.first().map(|block| Swatch::Patch(block.color)),
            Self::Stack(_) | Self::Difference(_) | Self::Threads(..) | Self::Value(..) => None,
        }
    }

    /// Whether it holds no data. Lines of reference are none.
    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Line(points, _) | Self::Dots(points, _) | Self::Cloud(points, _) => points.is_empty(),
            Self::Level(level, _) | Self::Area(level, _) | Self::Peaks(level, _) => level.len() < 2,
            Self::Stack(layers) => layers.iter().all(|(level, _)| level.len() < 2),
            Self::Difference(pair) => pair.iter().all(|(level, _)| level.len() < 2),
            Self::Band(points, _) => points.is_empty(),
            Self::Blocks(blocks, _) => blocks.is_empty(),
            Self::Spread(_) => false,
            Self::Threads(..)
            | Self::Horizontal(..)
            | Self::Vertical(..)
            | Self::Rug(..)
            | Self::Value(..) => true,
        }
    }

    /// Widens the extents of x and y to hold it.
    pub(super) fn stretch(&self, [x, y]: &mut [Extent; 2]) {
        let mut hold = |points: &[(f64, f64)]| {
            x.extend(points.iter().map(|point| point.0));
            y.extend(points.iter().map(|point| point.1));
        };
        match self {
            Self::Line(points, _)
            | Self::Level(points, _)
            | Self::Dots(points, _)
            | Self::Cloud(points, _) => {
                hold(points);
            }
            Self::Area(level, _) | Self::Peaks(level, _) => hold(level),
            Self::Stack(layers) => {
                layers.iter().for_each(|(level, _)| hold(level));
                y.extend([super::reduce::peak_of_sum(layers.iter().map(|(level, _)| &level[..]))]);
            }
            Self::Difference(pair) => pair.iter().for_each(|(level, _)| hold(level)),
            Self::Band(points, _) => {
                points.iter().for_each(|&(at, low, high)| hold(&[(at, low), (at, high)]))
            }
            Self::Threads(threads, _) => threads.iter().for_each(|points| hold(points)),
            Self::Value(point, _) => hold(&[*point]),
            Self::Horizontal(at, _) => y.extend([*at]),
            Self::Vertical(at, _) => x.extend([*at]),
            Self::Rug(places, _) => x.extend(places.iter().copied()),
            Self::Blocks(blocks, _) => {
                x.extend(blocks.iter().flat_map(|block| block.x));
                y.extend(blocks.iter().flat_map(|block| block.y));
            }
            Self::Spread(spread) => {
                x.extend(spread.x);
                y.extend(spread.y);
            }
        }
    }
}
