//! From marks to shapes.

use super::{
    Block, Mark, Points, Spread,
    axis::Ruler,
    blocks, raster,
    reduce::{self, Slice},
};
use crate::{
    Color, Pen,
    render::{
        font::Font,
        scene::{Anchor, Area, Point, Scene, Shape},
    },
};

/// More points than this are drawn as pixels.
const MOST_DOTS: usize = 3000;
/// The opacity of a level's extremes, beside its mean.
const PALE: f32 = 0.33;
/// The width of the slices of a dense level. Thinner ones only show as noise.
const SLICE: f32 = 2.0;
/// From the end of a bar to its value.
pub(super) const VALUE_GAP: f32 = 5.0;

/// The two axes of a panel, in their place on the page.
pub(super) struct Frame {
    pub x: Ruler,
    pub y: Ruler,
}

impl Frame {
    pub fn area(&self) -> Area {
        Area::between((self.x.ends[0], self.y.ends[0]), (self.x.ends[1], self.y.ends[1]))
    }

    #[inline]
    pub fn area_of(&self, block: &Block) -> Area {
        Area::between(self.place((block.x[0], block.y[0])), self.place((block.x[1], block.y[1])))
    }

    #[inline]
    pub fn shows(&self, block: &Block) -> bool {
        block.x[1] >= self.x.low && block.x[0] <= self.x.high
    }

    #[inline]
    fn place(&self, (x, y): (f64, f64)) -> Point {
        (self.x.place(x), self.y.place(y))
    }

    fn inside(&self, points: &[(f64, f64)]) -> Vec<Point> {
        let inside = points.iter().filter(|(x, y)| self.x.holds(*x) && self.y.holds(*y));
        inside.map(|point| self.place(*point)).collect()
    }

    /// Levels sliced alike, into at most one slice for each [`SLICE`].
    fn slice(&self, levels: &[&[(f64, f64)]]) -> Sliced {
        let most = ((self.x.length() / SLICE) as usize).max(1);
        let (edges, exact) = reduce::edges(levels, [self.x.low, self.x.high], most);
        let levels = levels.iter().map(|level| reduce::slices(level, &edges)).collect();
        Sliced { edges: edges.iter().map(|edge| self.x.place(*edge)).collect(), levels, exact, y: self.y }
    }
}

struct Sliced {
    edges: Vec<f32>,
    levels: Vec<Vec<Slice>>,
    exact: bool,
    y: Ruler,
}

impl Sliced {
    /// The outline of one value for each slice.
    fn stairs(&self, value: impl Fn(usize) -> f64) -> Vec<Point> {
        let mut points: Vec<Point> = Vec::new();
        for (at, edges) in self.edges.windows(2).enumerate() {
            let y = self.y.place(value(at));
            match points.last_mut() {
                Some(last) if last.1 == y => last.0 = edges[1],
                _ => points.extend([(edges[0], y), (edges[1], y)]),
            }
        }
        points
    }

    fn between(&self, low: impl Fn(usize) -> f64, high: impl Fn(usize) -> f64) -> Vec<Point> {
        self.stairs(high).into_iter().chain(self.stairs(low).into_iter().rev()).collect()
    }
}

/// Draws the marks, and then any text on them.
pub(super) fn marks(scene: &mut Scene, frame: &Frame, marks: &[Mark]) {
    marks.iter().for_each(|it| mark(scene, frame, it));
    for mark in marks {
        if let Mark::Blocks(all, Some(labels)) = mark {
            blocks::label(scene, frame, all, labels);
        }
    }
}

fn mark(scene: &mut Scene, frame: &Frame, mark: &Mark) {
    let area = frame.area();
    match mark {
        Mark::Line(points, pen) => {
            let finite = points.iter().filter(|(x, y)| x.is_finite() && y.is_finite());
            scene.line(reduce::outline(finite.map(|point| frame.place(*point)), 0.5), *pen);
        }
        Mark::Level(level, pen) => line_of_level(scene, frame, level, *pen),
        Mark::Area(level, color) => {
            let sliced = frame.slice(&[level]);
            let slices = &sliced.levels[0];
            if !sliced.exact {
                scene.polygon(sliced.between(|_| 0.0, |at| slices[at].high), color.faded(PALE));
            }
            scene.polygon(sliced.between(|_| 0.0, |at| slices[at].mean), *color);
            if sliced.exact {
                // A peak may be too brief to have an area.
                scene.line(sliced.stairs(|at| slices[at].high), Pen::new(*color, 0.5));
            }
        }
        Mark::Peaks(level, color) => {
            let sliced = frame.slice(&[level]);
            scene.polygon(sliced.between(|_| 0.0, |at| sliced.levels[0][at].high), *color);
        }
        Mark::Stack(layers) => stack(scene, frame, layers),
        Mark::Difference([(one, above), (other, below)]) => {
            let sliced = frame.slice(&[one, other]);
            let mean = |level: usize, at: usize| sliced.levels[level][at].mean;
            scene
                .polygon(sliced.between(|_| 0.0, |at| mean(0, at).min(mean(1, at))), Color::OTHER.faded(0.4));
            for (level, color) in [above, below].into_iter().enumerate() {
                scene
                    .polygon(sliced.between(|at| mean(0, at).min(mean(1, at)), |at| mean(level, at)), *color);
            }
        }
        Mark::Band(points, color) => {
            let side = |pick: fn(&(f64, f64, f64)) -> f64| {
                reduce::outline(points.iter().map(|point| frame.place((point.0, pick(point)))), 0.5)
            };
            let (low, high) = (side(|point| point.1), side(|point| point.2));
            match (&low[..], &high[..]) {
                ([low], [high]) => scene.line(vec![*low, *high], Pen::new(*color, 8.0)),
                _ => scene.polygon(high.into_iter().chain(low.into_iter().rev()).collect(), *color),
            }
        }
        Mark::Dots(points, color) => scene.shapes.push(Shape::Dots(frame.inside(points), 3.0, *color)),
        Mark::Cloud(points, color) if points.len() > MOST_DOTS => {
            scene.shapes.push(Shape::Image(area, raster::cloud(points, *color, frame, scene.density)));
        }
        Mark::Cloud(points, color) => {
            let (radius, opacity) = if points.len() > 200 { (1.6, 0.55) } else { (2.5, 0.8) };
            scene.shapes.push(Shape::Dots(frame.inside(points), radius, color.faded(opacity)));
        }
        Mark::Threads(threads, color) => {
            scene.lines(threads.iter().map(|points| frame.inside(points)).collect(), Pen::new(*color, 0.5));
        }
        Mark::Horizontal(y, pen) => {
            scene.line([area.left, area.right].map(|x| (x, frame.y.place(*y))).into(), *pen)
        }
        Mark::Vertical(x, pen) => {
            scene.line([area.top, area.bottom].map(|y| (frame.x.place(*x), y)).into(), *pen)
        }
        Mark::Rug(places, color) => {
            let mut places: Vec<f32> = places.iter().map(|x| frame.x.place(*x).round()).collect();
            places.dedup();
            let ticks = places.into_iter().map(|x| vec![(x, area.bottom), (x, area.bottom - 5.0)]);
            scene.lines(ticks.collect(), Pen::new(*color, 1.0));
        }
        Mark::Blocks(all, _) => blocks::draw(scene, frame, all),
        Mark::Spread(it) => spread(scene, frame, it),
        Mark::Value(point, text) => {
            let (x, y) = frame.place(*point);
            scene.text(text, (x + VALUE_GAP, y), Anchor::Start, Font::SMALL, Color::INK);
        }
    }
}

fn line_of_level(scene: &mut Scene, frame: &Frame, level: &Points, pen: Pen) {
    let sliced = frame.slice(&[level]);
    let slices = &sliced.levels[0];
    if sliced.exact {
        return scene.line(sliced.stairs(|at| slices[at].mean), pen);
    }
    scene.polygon(sliced.between(|at| slices[at].low, |at| slices[at].high), pen.color.faded(PALE * 0.7));
    let means =
        sliced.edges.windows(2).zip(slices).map(|(x, it)| ((x[0] + x[1]) / 2.0, frame.y.place(it.mean)));
    scene.line(means.collect(), Pen { width: pen.width.min(1.1), ..pen });
}

/// Each layer is filled down to zero, the top one first, so that no seam shows between them.
fn stack(scene: &mut Scene, frame: &Frame, layers: &[(Points, Color)]) {
    let mut sliced = frame.slice(&layers.iter().map(|(level, _)| &level[..]).collect::<Vec<_>>());
    for layer in 1..layers.len() {
        let (below, above) = sliced.levels.split_at_mut(layer);
        above[0].iter_mut().zip(&below[layer - 1]).for_each(|(own, under)| own.mean += under.mean);
    }
    for (tops, (_, color)) in sliced.levels.iter().zip(layers).rev() {
        scene.polygon(sliced.between(|_| 0.0, |at| tops[at].mean), *color);
    }
}

fn spread(scene: &mut Scene, frame: &Frame, spread: &Spread) {
    let [low, first, median, third, high] = spread.x.map(|x| frame.x.place(x));
    let [one, other] = spread.y.map(|y| frame.y.place(y));
    let (middle, cap) = ((one + other) / 2.0, (one - other) / 4.0);
    let upright = |x: f32, half: f32| vec![(x, middle - half), (x, middle + half)];
    let whiskers = vec![vec![(low, middle), (high, middle)], upright(low, cap), upright(high, cap)];
    scene.lines(whiskers, Pen::new(spread.color, 1.2));
    scene.fill(Area::between((first, one), (third, other)), spread.color);
    scene.line(upright(median, cap * 2.0), Pen::new(Color::INK, 2.0));
}
