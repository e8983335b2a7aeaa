use jobtrace_model::{Clock, Time};

use super::{axis::Extent, axis::Ruler, *};
use crate::{
    Color, Pen,
    render::scene::{Area, Shape},
};

/// Checks that no text of `figure` overlaps another or leaves the page, and gives all of it.
#[track_caller]
fn legible(figure: &Figure) -> Vec<String> {
    let scene = figure.scene(Picture::Svg).unwrap();
    let mut seen: Vec<(Area, String)> = Vec::new();
    for shape in scene.shapes {
        let Shape::Text(label) = shape else { continue };
        let ((x, y), width, size) = (label.origin, label.font.width(&label.text), label.font.size);
        let area = match label.upward {
            true => Area::between((x - 0.75 * size, y - width), (x + 0.2 * size, y)),
            false => Area::between((x, y - 0.75 * size), (x + width, y + 0.2 * size)),
        };
        let inside =
            area.left >= 0.0 && area.top >= 0.0 && area.right <= scene.width && area.bottom <= scene.height;
        assert!(inside, "{:?} is cut off in {:?}", label.text, figure.title);
        let under = seen.iter().find(|(other, _)| other.overlaps(area));
        assert!(under.is_none(), "{:?} overlaps {under:?} in {:?}", label.text, figure.title);
        seen.push((area, label.text));
    }
    seen.into_iter().map(|(_, text)| text).collect()
}

fn labels(axis: Axis, values: [f64; 2], length: f32) -> Vec<String> {
    let mut extent = Extent::NONE;
    extent.extend(values.into_iter().chain([values[0].max(1.0)]));
    let ticks = ticks::choose(&axis, &Ruler::new(&axis, extent).placed(0.0, length), false);
    ticks.into_iter().map(|tick| format!("{} {}", tick.text, tick.below).trim().to_owned()).collect()
}

#[test]
fn durations_read_as_people_say_them() {
    let axis = Axis::new("", Scale::Duration);
    assert_eq!(labels(axis.clone(), [0.0, 8.0 * 3600.0], 300.0), ["0", "2h", "4h", "6h", "8h"]);
    assert_eq!(labels(axis.log(true), [0.0, 4000.0], 600.0), ["0", "1s", "10s", "1m", "10m", "1h"]);
}

#[test]
fn dates_follow_the_wall_clock_through_a_change_of_daylight_time() {
    let clock = Clock::Utc { zone: Some(Clock::zone_named("Europe/Paris").unwrap()) };
    let midnight = clock.time_of(jiff::civil::date(2024, 3, 31).at(0, 0, 0, 0)).map(Time::to_f64).unwrap();
    let found = labels(Axis::new("", Scale::Time(clock)), [midnight, midnight + 3.0 * 3600.0], 280.0);
    assert_eq!(found, ["00:00 Mar 31, 2024", "01:00", "03:00", "04:00"]);
}

#[test]
fn slices_keep_the_mean_and_a_peak_far_thinner_than_a_pixel() {
    let level = [(0.0, 2.0), (5.0, 1000.0), (5.001, 2.0), (10.0, 4.0), (20.0, 4.0)];
    let (edges, exact) = reduce::edges(&[&level], [0.0, 20.0], 2);
    let slices = reduce::slices(&level, &edges);
    assert!(!exact);
    assert_eq!((slices[0].low, slices[0].high, slices[1].mean), (2.0, 1000.0, 4.0));
    assert!((slices[0].mean - 2.0998).abs() < 1e-9);
}

#[test]
fn a_picture_does_not_grow_with_its_data() {
    let bytes = |count: u32| {
        let points: Points = (0..count).map(|at| (f64::from(at), f64::from(at * 7919 % 101))).collect();
        let mut panel = Panel::new(Axis::new("x", Scale::Number), Axis::new("y", Scale::Number));
        panel.add("", Mark::Area(points.clone(), Color::series(0)));
        panel.add("", Mark::Line(points, Pen::series(1)));
        Figure::new("", vec![panel]).render(Picture::Svg).unwrap().len()
    };
    assert!(bytes(200_000) < bytes(20_000) * 3 / 2);
}

#[test]
fn dense_blocks_cover_pixels_by_their_area() {
    let ruler = Ruler::new(&Axis::new("", Scale::Number).between(0.0, 4.0), Extent::NONE);
    let frame = draw::Frame { x: ruler.placed(0.0, 4.0), y: ruler.placed(4.0, 0.0) };
    let block = |x, color| Block { x, y: [3.0, 4.0], color: Color::hex(color), label: 0 };
    let blocks = [block([0.0, 1.5], 0xc80000), block([1.5, 2.5], 0x0000c8), block([3.5, 3.500_001], 0)];
    let pixels = raster::blocks(&blocks, &frame, 1.0).pixels;
    assert_eq!(pixels[..4], [[200, 0, 0, 255], [100, 0, 100, 255], [0, 0, 200, 128], [0, 0, 0, 56]]);
    assert!(pixels[4..].iter().all(|pixel| pixel[3] == 0));
}

#[test]
fn long_names_stay_apart_and_on_the_page_at_any_size() {
    let name = |at: usize| format!("{at} {}", "a very long name ".repeat(at % 9));
    let mut panel = Panel::new(Axis::new(name(8), Scale::Duration), Axis::names(name(7), (0..5).map(name)));
    for at in 0..4 {
        panel.add(name(at + 3), Mark::Dots(vec![(1e7 * at as f64, 1.0)], Color::series(at)));
    }
    let mut figure = Figure::new(name(8), vec![panel.titled(name(6))]);
    for size in ["320x400", "3.3x4in", "900x300", "2000x1500"] {
        figure.size = Some(size.parse().unwrap());
        assert!(legible(&figure).len() > 12);
    }
    figure.size = Some("100x100".parse().unwrap());
    assert!(figure.render(Picture::Png).unwrap_err().problem().contains("too small"));
}
