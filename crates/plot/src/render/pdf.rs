//! A scene as one page of PDF, with the glyphs that it uses embedded.

use std::collections::{BTreeMap, BTreeSet};

use pdf_writer::{
    Content, Filter, Finish, Name, Pdf, Rect, Ref, Str, TextStr,
    types::{CidFontType, FontFlags, LineCapStyle, LineJoinStyle, SystemInfo, UnicodeCmap},
};
use subsetter::GlyphRemapper;

use super::{
    deflate,
    font::{FACES, FILES},
    scene::{Bitmap, Label, Pen, Point, Scene, Shape},
};
use crate::Color;

const POINTS_PER_PIXEL: f32 = 0.75;
/// The six capitals mark a font as a subset.
const FONT_NAMES: [&str; 2] = ["JOBTRA+NotoSans-Regular", "JOBTRB+NotoSans-Bold"];
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

/// The glyphs in use of one face: their new numbers, and the character and width in ems of each.
struct Subset {
    numbers: GlyphRemapper,
    glyphs: BTreeMap<u16, (char, f32)>,
}

struct Page<'a> {
    content: Content,
    subsets: [Subset; 2],
    opacities: BTreeSet<u8>,
    images: Vec<&'a Bitmap>,
}

pub(super) fn encode(scene: &Scene) -> Vec<u8> {
    let subsets = [(); 2].map(|()| Subset { numbers: GlyphRemapper::new(), glyphs: BTreeMap::new() });
    let mut page = Page { content: Content::new(), subsets, opacities: BTreeSet::new(), images: Vec::new() };
    let (width, height) = (scene.width * POINTS_PER_PIXEL, scene.height * POINTS_PER_PIXEL);
    page.content.transform([POINTS_PER_PIXEL, 0.0, 0.0, -POINTS_PER_PIXEL, 0.0, height]);
    page.content.set_line_join(LineJoinStyle::RoundJoin);
    scene.shapes.iter().for_each(|shape| page.draw(shape));

    let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
    let [catalog, tree, leaf, content, info] = [(); 5].map(|()| next.bump());
    pdf.catalog(catalog).pages(tree);
    pdf.pages(tree).kids([leaf]).count(1);
    pdf.document_info(info).title(TextStr(&scene.title)).creator(TextStr("jobtrace"));
    pdf.stream(content, &deflate(&page.content.finish())).filter(Filter::FlateDecode);
    let used = page.subsets.iter().enumerate().filter(|(_, subset)| !subset.glyphs.is_empty());
    let fonts: Vec<_> =
        used.map(|(face, subset)| (face, embed_font(&mut pdf, &mut next, face, subset))).collect();
    let images: Vec<_> = page.images.iter().map(|bitmap| embed_image(&mut pdf, &mut next, bitmap)).collect();

    let mut leaf = pdf.page(leaf);
    leaf.parent(tree).media_box(Rect::new(0.0, 0.0, width, height)).contents(content);
    let mut resources = leaf.resources();
    let mut named = resources.fonts();
    for (face, font) in fonts {
        named.pair(Name(format!("F{face}").as_bytes()), font);
    }
    named.finish();
    let mut named = resources.x_objects();
    for (number, image) in images.into_iter().enumerate() {
        named.pair(Name(format!("I{number}").as_bytes()), image);
    }
    named.finish();
    let mut named = resources.ext_g_states();
    for opacity in page.opacities {
        let share = f32::from(opacity) / 255.0;
        let state = named.insert(Name(format!("A{opacity}").as_bytes()));
        state.dict().pair(Name(b"CA"), share).pair(Name(b"ca"), share);
    }
    named.finish();
    resources.finish();
    leaf.finish();
    pdf.finish()
}

impl<'a> Page<'a> {
    fn draw(&mut self, shape: &'a Shape) {
        self.content.save_state();
        match shape {
            Shape::Rectangle(area, color) => {
                self.color(*color).rect(area.left, area.top, area.width(), area.height()).fill_nonzero();
            }
            Shape::Polygon(points, color) => {
                trace(self.color(*color), points).fill_nonzero();
            }
            Shape::Lines(lines, Pen { color, width, dashes }) => {
                let content =
                    self.color(*color).set_line_width(*width).set_dash_pattern(dashes.to_vec(), 0.0);
                lines.iter().fold(content, |content, line| trace(content, line)).stroke();
            }
            Shape::Dots(centers, radius, color) => {
                // A line of no length with round caps is a disc.
                self.color(*color).set_line_width(radius * 2.0).set_line_cap(LineCapStyle::RoundCap);
                for center in centers {
                    trace(&mut self.content, &[*center; 2]).stroke();
                }
            }
            Shape::Text(label) => self.text(label),
            Shape::Image(area, bitmap) => {
                self.content.transform([area.width(), 0.0, 0.0, -area.height(), area.left, area.bottom]);
                self.content.x_object(Name(format!("I{}", self.images.len()).as_bytes()));
                self.images.push(bitmap);
            }
        }
        self.content.restore_state();
    }

    fn color(&mut self, color: Color) -> &mut Content {
        if color.0[3] < 255 {
            self.opacities.insert(color.0[3]);
            self.content.set_parameters(Name(format!("A{}", color.0[3]).as_bytes()));
        }
        let [red, green, blue, _] = color.0.map(|channel| f32::from(channel) / 255.0);
        self.content.set_fill_rgb(red, green, blue).set_stroke_rgb(red, green, blue)
    }

    fn text(&mut self, label: &Label) {
        let Label { text, origin: (x, y), font, color, upward } = label;
        let face = usize::from(font.bold);
        let subset = &mut self.subsets[face];
        let mut codes = Vec::new();
        for (character, glyph, width) in font.glyphs(text) {
            let number = subset.numbers.remap(glyph.0);
            let character = if glyph.0 == 0 { char::REPLACEMENT_CHARACTER } else { character };
            subset.glyphs.insert(number, (character, width / font.size));
            codes.extend(number.to_be_bytes());
        }
        let matrix = if *upward { [0.0, -1.0, -1.0, 0.0, *x, *y] } else { [1.0, 0.0, 0.0, -1.0, *x, *y] };
        let content =
            self.color(*color).begin_text().set_font(Name(format!("F{face}").as_bytes()), font.size);
        content.set_text_matrix(matrix).show(Str(&codes)).end_text();
    }
}

fn trace<'a>(content: &'a mut Content, points: &[Point]) -> &'a mut Content {
    let mut points = points.iter().map(|(x, y)| [x, y].map(|at| (at * 100.0).round() / 100.0));
    if let Some([x, y]) = points.next() {
        content.move_to(x, y);
    }
    points.fold(content, |content, [x, y]| content.line_to(x, y))
}

fn embed_font(pdf: &mut Pdf, next: &mut Ref, face: usize, subset: &Subset) -> Ref {
    let [font, glyphs, descriptor, file, characters] = [(); 5].map(|()| next.bump());
    let name = Name(FONT_NAMES[face].as_bytes());
    pdf.type0_font(font)
        .base_font(name)
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(glyphs)
        .to_unicode(characters);

    let mut cid = pdf.cid_font(glyphs);
    cid.subtype(CidFontType::Type2).base_font(name).system_info(IDENTITY).font_descriptor(descriptor);
    cid.cid_to_gid_map_predefined(Name(b"Identity"));
    let (mut widths, mut map) = (cid.widths(), UnicodeCmap::new(Name(b"Custom"), IDENTITY));
    for (number, (character, ems)) in &subset.glyphs {
        widths.consecutive(*number, [ems * 1000.0]);
        map.pair(*number, *character);
    }
    widths.finish();
    cid.finish();
    pdf.cmap(characters, &map.finish());

    let metrics = &FACES[face];
    let scaled = |units: i16| f32::from(units) * 1000.0 / f32::from(metrics.units_per_em());
    let bounds = metrics.global_bounding_box();
    pdf.font_descriptor(descriptor)
        .name(name)
        .flags(FontFlags::SYMBOLIC)
        .bbox(Rect::new(
            scaled(bounds.x_min),
            scaled(bounds.y_min),
            scaled(bounds.x_max),
            scaled(bounds.y_max),
        ))
        .italic_angle(0.0)
        .ascent(scaled(metrics.ascender()))
        .descent(scaled(metrics.descender()))
        .cap_height(scaled(metrics.capital_height().unwrap_or(metrics.ascender())))
        .stem_v(90.0)
        .font_file2(file);
    let bytes = subsetter::subset(FILES[face], 0, &subset.numbers).expect("the built-in font is sound");
    pdf.stream(file, &deflate(&bytes)).filter(Filter::FlateDecode).pair(Name(b"Length1"), bytes.len() as i32);
    font
}

fn embed_image(pdf: &mut Pdf, next: &mut Ref, bitmap: &Bitmap) -> Ref {
    let (colors, mask) = (next.bump(), next.bump());
    for (id, channels) in [(colors, 0..3), (mask, 3..4)] {
        let bytes: Vec<u8> =
            bitmap.pixels.iter().flat_map(|pixel| &pixel[channels.clone()]).copied().collect();
        let bytes = deflate(&bytes);
        let mut image = pdf.image_xobject(id, &bytes);
        image.filter(Filter::FlateDecode);
        image.width(bitmap.width as i32).height(bitmap.height as i32).bits_per_component(8);
        if id == mask {
            image.color_space().device_gray();
        } else {
            image.s_mask(mask).color_space().device_rgb();
        }
    }
    colors
}
