//! Marks too many to draw one by one, as pixels. The time is linear in the marks plus the pixels.

use super::{Block, draw::Frame};
use crate::{Color, render::scene::Bitmap};

/// A pixel that anything touches is at least this opaque, so that a short job is not lost.
const FAINTEST: f32 = 0.22;
/// Positions are rounded to so many parts of a pixel, across and up.
const PARTS: [i32; 2] = [256, 32];

fn dimensions(frame: &Frame, density: f32) -> (usize, usize) {
    let pixels = |length: f32| ((length * density).round() as usize).max(1);
    (pixels(frame.x.length()), pixels(frame.y.length()))
}

/// Each pixel gets the mean color of the blocks on it, and is as opaque as they cover it.
///
/// A block only adds to a table of differences at its four corners, whatever its size; sums along
/// the rows and columns then give each pixel's share. Whole numbers keep those sums exact.
pub(super) fn blocks(blocks: &[Block], frame: &Frame, density: f32) -> Bitmap {
    let (width, height) = dimensions(frame, density);
    let stride = width + 2;
    let mut differences = vec![[0_i32; 4]; stride * (height + 2)];
    let downward = frame.y.ends[0] < frame.y.ends[1];
    let edges = |shares: [f64; 2], pixels: usize, parts: i32| {
        let last = pixels as i32 * parts;
        let [from, to] = shares.map(|share| (share.clamp(0.0, 1.0) * f64::from(last) + 0.5) as i32);
        let (from, to) = (from.min(last - 1), to.max(from + 1).min(last));
        let weights = |at: i32, sign: i32| {
            let (pixel, part) = ((at / parts) as usize, at % parts);
            [(pixel, sign * (parts - part)), (pixel + 1, sign * part)]
        };
        [weights(from, 1), weights(to, -1)]
    };
    for block in blocks.iter().filter(|block| frame.shows(block)) {
        let [low, high] = block.y.map(|y| frame.y.share(y));
        let rows = edges(if downward { [low, high] } else { [1.0 - high, 1.0 - low] }, height, PARTS[1]);
        let columns = edges(block.x.map(|x| frame.x.share(x)), width, PARTS[0]);
        let [red, green, blue, _] = block.color.0.map(i32::from);
        for (row, tall) in rows.as_flattened() {
            for (column, wide) in columns.as_flattened() {
                let cell = &mut differences[row * stride + column];
                for (sum, channel) in cell.iter_mut().zip([red, green, blue, 1]) {
                    *sum = sum.wrapping_add(channel * tall * wide);
                }
            }
        }
    }
    let opacity = blocks.first().map_or(1.0, |block| block.color.opacity()) * 255.0;
    let (mut above, mut pixels) = (vec![[0_i32; 4]; width], Vec::with_capacity(width * height));
    for row in differences.chunks(stride).take(height) {
        let mut along = [0_i32; 4];
        pixels.extend(row.iter().zip(&mut above).map(|(cell, sums)| {
            along = std::array::from_fn(|at| along[at].wrapping_add(cell[at]));
            *sums = std::array::from_fn(|at| sums[at].wrapping_add(along[at]));
            if sums[3] <= 0 {
                return [255, 255, 255, 0];
            }
            let covered = (sums[3] as f32 / (PARTS[0] * PARTS[1]) as f32).clamp(FAINTEST, 1.0);
            let each = 1.0 / sums[3] as f32;
            let mean = |at: usize| (sums[at] as u32 as f32 * each + 0.5) as u8;
            [mean(0), mean(1), mean(2), (covered * opacity + 0.5) as u8]
        }));
    }
    Bitmap { width, height, pixels }
}

/// Each point is a small disc, and opacity grows with the logarithm of the points on a pixel.
pub(super) fn cloud(points: &[(f64, f64)], color: Color, frame: &Frame, density: f32) -> Bitmap {
    let (width, height) = dimensions(frame, density);
    let mut centers = vec![0_u32; width * height];
    for (x, y) in points {
        let (across, up) = (frame.x.share(*x), frame.y.share(*y));
        if (0.0..=1.0).contains(&across) && (0.0..=1.0).contains(&up) {
            let row = (((1.0 - up) * height as f64) as usize).min(height - 1);
            centers[row * width + ((across * width as f64) as usize).min(width - 1)] += 1;
        }
    }
    let radius = (density * 1.1).max(1.0);
    let reach = radius as isize;
    let square = (-reach..=reach).flat_map(|down| (-reach..=reach).map(move |right| (down, right)));
    let disc: Vec<_> =
        square.filter(|(down, right)| (down * down + right * right) as f32 <= radius * radius).collect();
    let mut counts = vec![0_u32; width * height];
    for (at, count) in centers.iter().enumerate().filter(|(_, count)| **count > 0) {
        for (down, right) in &disc {
            let (row, column) =
                ((at / width).wrapping_add_signed(*down), (at % width).wrapping_add_signed(*right));
            if row < height && column < width {
                counts[row * width + column] += count;
            }
        }
    }
    let doublings = counts.iter().max().map_or(1, |most| most.max(&2).ilog2()).min(7) as f32;
    let shade = |count: &u32| match count.checked_ilog2() {
        Some(doubled) => color.faded(0.3 + 0.7 * (doubled as f32 / doublings).min(1.0)).0,
        None => color.faded(0.0).0,
    };
    Bitmap { width, height, pixels: counts.iter().map(shade).collect() }
}
