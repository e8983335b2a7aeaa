//! Long series cut down to what pixels can show, with their extremes kept.

use crate::render::scene::Point;

/// What a level does between two edges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Slice {
    pub low: f64,
    pub mean: f64,
    pub high: f64,
}

/// Where to slice levels between `low` and `high`: at their every change if those are at most `most`,
/// and else into `most` equal parts. The flag says which: whether the slices are exact.
pub(crate) fn edges(levels: &[&[(f64, f64)]], [low, high]: [f64; 2], most: usize) -> (Vec<f64>, bool) {
    let ends = levels.iter().flat_map(|level| level.first().into_iter().chain(level.last())).map(|it| it.0);
    let low = ends.clone().fold(f64::INFINITY, f64::min).max(low);
    let high = ends.fold(f64::NEG_INFINITY, f64::max).min(high);
    if low >= high {
        return (Vec::new(), true);
    }
    let inside = levels.iter().flat_map(|level| &level[level.partition_point(|point| point.0 <= low)..]);
    let changes = inside.map(|point| point.0).filter(|at| *at < high);
    let mut edges: Vec<f64> = changes.take(most * levels.len() + 1).chain([low, high]).collect();
    let all = edges.len() <= most * levels.len() + 2;
    edges.sort_unstable_by(f64::total_cmp);
    edges.dedup();
    if all && edges.len() <= most + 1 {
        return (edges, true);
    }
    ((0..=most).map(|part| low + (high - low) * part as f64 / most as f64).collect(), false)
}

/// A level between each pair of ascending edges. Before it begins and after it ends, it is 0.
pub(crate) fn slices(level: &[(f64, f64)], edges: &[f64]) -> Vec<Slice> {
    let mut next = 0;
    let slice = |edge: &[f64]| {
        let (mut from, mut area) = (edge[0], 0.0);
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        loop {
            while level.get(next).is_some_and(|point| point.0 <= from) {
                next += 1;
            }
            let value = if next == 0 || next == level.len() { 0.0 } else { level[next - 1].1 };
            let until = level.get(next).map_or(edge[1], |point| point.0.min(edge[1]));
            (low, high, area) = (low.min(value), high.max(value), area + value * (until - from));
            if until >= edge[1] {
                let mean = if low == high { low } else { area / (edge[1] - edge[0]) };
                return Slice { low, mean, high };
            }
            from = until;
        }
    };
    edges.windows(2).map(slice).collect()
}

/// The height that a stack of levels needs, however finely it is drawn.
pub(super) fn peak_of_sum<'a>(levels: impl Iterator<Item = &'a [(f64, f64)]>) -> f64 {
    let levels: Vec<_> = levels.collect();
    let (edges, _) = edges(&levels, [f64::NEG_INFINITY, f64::INFINITY], 1 << 14);
    let mut sums = vec![0.0; edges.len()];
    for level in levels {
        sums.iter_mut().zip(slices(level, &edges)).for_each(|(sum, slice)| *sum += slice.mean);
    }
    sums.into_iter().fold(0.0, f64::max)
}

/// Of the points in each column of `width`, the first, the highest, the lowest and the last.
pub(super) fn outline(points: impl Iterator<Item = Point>, width: f32) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::new();
    let mut column: Option<(f32, [Point; 4])> = None;
    for point in points {
        let place = (point.0 / width).floor();
        match &mut column {
            Some((same, [_, low, high, last])) if *same == place => {
                *low = if point.1 < low.1 { point } else { *low };
                *high = if point.1 > high.1 { point } else { *high };
                *last = point;
            }
            _ => kept.extend(column.replace((place, [point; 4])).into_iter().flat_map(in_order)),
        }
    }
    kept.extend(column.into_iter().flat_map(in_order));
    kept.dedup();
    kept
}

fn in_order((_, [first, low, high, last]): (f32, [Point; 4])) -> [Point; 4] {
    let low_first = low.0 < high.0 || (low.0 == high.0 && first.1 <= last.1);
    if low_first { [first, low, high, last] } else { [first, high, low, last] }
}
