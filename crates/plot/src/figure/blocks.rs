//! Rectangles, with seams between them and labels where they fit.

use std::collections::HashSet;

use jobtrace_model::{Clock, Column};

use super::{Block, draw::Frame, raster};
use crate::{
    Color, Pen,
    render::{
        font::Font,
        scene::{Anchor, Area, Scene, Shape},
    },
};

/// More blocks than this are drawn as pixels.
const MOST_VECTORS: usize = 5000;
/// A narrower or lower block has no seam, which would hide it.
const SEAMED: f32 = 2.5;

pub(super) fn draw(scene: &mut Scene, frame: &Frame, blocks: &[Block]) {
    let shown = || blocks.iter().filter(|block| frame.shows(block));
    if shown().nth(MOST_VECTORS).is_some() {
        scene.shapes.push(Shape::Image(frame.area(), raster::blocks(blocks, frame, scene.density)));
    } else {
        for block in shown() {
            let mut area = frame.area_of(block);
            if block.x[0] < block.x[1] && block.y[0] < block.y[1] {
                area.right = area.right.max(area.left + 0.3);
                area.top = area.top.min(area.bottom - 0.3);
            }
            scene.fill(area, block.color);
        }
    }
    let seamed = wide(frame, blocks, SEAMED)
        .map(|block| frame.area_of(block))
        .filter(|it| it.width().min(it.height()) >= SEAMED);
    scene.lines(seamed.take(MOST_VECTORS).map(Area::outline).collect(), Pen::new(Color::PAPER, 0.5));
}

/// The blocks in sight that are at least so wide. Of very many, few are, and this is quick to tell.
fn wide<'a>(frame: &'a Frame, blocks: &'a [Block], width: f32) -> impl Iterator<Item = &'a Block> {
    let least = f64::from(width / frame.x.length()) * 0.99;
    let is_wide = move |block: &Block| (frame.x.share(block.x[1]) - frame.x.share(block.x[0])).abs() >= least;
    blocks.iter().filter(move |block| is_wide(block) && frame.shows(block))
}

/// Writes each label once, on the largest of its blocks that holds it, and never over another.
pub(super) fn label(scene: &mut Scene, frame: &Frame, blocks: &[Block], labels: &Column) {
    let font = Font::SMALL;
    let text_of = |block: &Block| labels.show(block.label as usize, &Clock::default());
    let width_of = |text: &str| font.width(text) + 3.0;
    let roomy = wide(frame, blocks, font.size).filter(|block| (block.label as usize) < labels.len());
    let mut roomy: Vec<(Area, &Block)> = roomy
        .map(|block| (frame.area_of(block), block))
        .filter(|(area, _)| area.height() >= font.size + 0.5 && area.width() >= font.size)
        .collect();
    roomy.sort_by(|(one, _), (other, _)| {
        (other.width() * other.height()).total_cmp(&(one.width() * one.height()))
    });
    // Cells of one size are a table, in which a few labels alone would mislead.
    let size = |block: &Block| (block.x[1] - block.x[0], block.y[1] - block.y[0]);
    let too_wide = |(area, block): &(Area, &Block)| width_of(&text_of(block)) > area.width();
    if blocks.iter().all(|block| size(block) == (1.0, 1.0)) && roomy.iter().any(too_wide) {
        return;
    }
    let (mut written, mut taken) = (HashSet::new(), Vec::<Area>::new());
    for (area, block) in roomy.into_iter().take(MOST_VECTORS) {
        let text = text_of(block);
        let ((x, y), half) = (area.center(), width_of(&text) / 2.0);
        let place = Area::between((x - half, y - font.size / 2.0), (x + half, y + font.size / 2.0));
        let free = || !taken.iter().any(|other| other.overlaps(place));
        if place.width() <= area.width() && free() && written.insert(block.label) {
            scene.text(&text, (x, y), Anchor::Middle, font, block.color.lettering());
            taken.push(place);
        }
    }
}
