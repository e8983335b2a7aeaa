//! Curves with bands, from the columns of any table.

use jobtrace_model::{Error, Kind, Result, Table};

use super::{Axis, Mark, Panel, Scale};
use crate::Pen;

/// A curve of more points than this has no dots.
const MOST_DOTS: usize = 40;

/// Which columns of a table to draw as curves.
///
/// ```
/// use jobtrace_model::{Clock, Column, Table};
/// use jobtrace_plot::{Axis, Curves, Figure, Picture, Scale};
///
/// let floats = |cells: [f64; 2]| Column::floats(cells.map(Some));
/// let table = Table::new(2, Clock::default())
///     .with("load", floats([0.7, 0.9]))
///     .with("wait", floats([600.0, 7200.0]))
///     .with("low", floats([500.0, 6000.0]))
///     .with("high", floats([700.0, 8400.0]));
/// let curves = Curves { x: "load", y: "wait", band: Some(["low", "high"]), by: None };
/// let (x, y) = (Axis::new("Load", Scale::Share).tight(), Axis::new("Mean wait", Scale::Duration));
/// let svg = Figure::new("Wait by load", vec![curves.panel(&table, x, y)?]).render(Picture::Svg)?;
/// assert!(String::from_utf8_lossy(&svg).contains(">2h</text>"));
/// # Ok::<(), jobtrace_model::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Curves<'a> {
    /// The column across. Its words, if it is text, stand in the order of their first use.
    pub x: &'a str,
    /// The column up.
    pub y: &'a str,
    /// The columns of the low and high edges of a band, such as a confidence interval.
    pub band: Option<[&'a str; 2]>,
    /// The column that names the curve of each row.
    pub by: Option<&'a str>,
}

impl Curves<'_> {
    /// A panel of the curves on these axes. Rows come in any order; one with no x or y is left out.
    pub fn panel(&self, table: &Table, mut x_axis: Axis, y_axis: Axis) -> Result<Panel> {
        let column =
            |name: &str| table.column(name).ok_or_else(|| Error::unknown("column", name, table.names()));
        let (x, y) = (column(self.x)?, column(self.y)?);
        let band = self.band.map(|[low, high]| Ok::<_, Error>([column(low)?, column(high)?])).transpose()?;
        let names = self.by.map(column).transpose()?.map(|by| by.to_text(&table.clock).distinct());
        let words = (x.kind() == Kind::Text).then(|| x.to_text(&table.clock).distinct());
        if let Some(words) = &words {
            x_axis.scale = Scale::Names(words.words().map(str::to_owned).collect());
        }
        let x_of = |row| words.as_ref().map_or_else(|| x.to_f64(row), |words| words.code(row).map(f64::from));

        let mut curves = vec![Vec::new(); names.as_ref().map_or(0, |names| names.words().len()) + 1];
        for row in 0..table.len() {
            let curve =
                names.as_ref().and_then(|names| names.code(row)).map_or(curves.len() - 1, |it| it as usize);
            curves[curve].extend(x_of(row).zip(y.to_f64(row)).map(|point| (point, row)));
        }
        let (mut panel, mut bands) = (Panel::new(x_axis, y_axis), Vec::new());
        panel.absent = "Nothing to show".to_owned();
        for (index, mut curve) in curves.into_iter().enumerate().filter(|(_, curve)| !curve.is_empty()) {
            curve.sort_by(|(one, _), (other, _)| one.0.total_cmp(&other.0));
            let pen = Pen::series(index);
            if let Some([low, high]) = band {
                let edges = curve
                    .iter()
                    .filter_map(|((x, _), row)| Some((*x, low.to_f64(*row)?, high.to_f64(*row)?)));
                bands.push(Mark::Band(edges.collect(), pen.color.faded(0.2)));
            }
            let points: Vec<_> = curve.into_iter().map(|(point, _)| point).collect();
            if points.len() <= MOST_DOTS {
                panel.add("", Mark::Dots(points.clone(), pen.color));
            }
            let name = names.as_ref().and_then(|names| names.words().nth(index));
            panel.add(name.unwrap_or_default(), Mark::Line(points, pen));
        }
        panel.marks.splice(0..0, bands);
        Ok(panel)
    }
}
