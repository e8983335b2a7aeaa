//! Use, queue, lifecycle and schedule on one time axis.

use jobtrace_model::Result;

use super::{
    PlotKind, gantt, lifecycle,
    sheet::Sheet,
    usage::{Side, Usage},
};
use crate::Figure;

pub(super) const KIND: PlotKind = PlotKind {
    name: "overview",
    about: "Use, queue, lifecycle and Gantt chart on one time axis",
    options: &["by", "top", "resource", "label", "normalize", "log"],
    reads: &["job_id", "user", "state", "allocation", "eligible", "requested_cpus", "requested_gpus"],
    draw,
};

fn draw(sheet: &mut Sheet) -> Result<Figure> {
    let levels = [Side::Running, Side::Queued].map(|side| (side, sheet.measure));
    let usage = Usage::of(sheet, None, &levels)?;
    let mut panels = Vec::new();
    for side in [Side::Running, Side::Queued] {
        panels.extend(usage.panels(sheet, side, sheet.measure)?.into_iter().map(|panel| panel.tall(105.0)));
    }
    panels.extend(lifecycle::panels(sheet, 165.0));
    panels.extend(gantt::panels(sheet, 240.0)?.0);
    Ok(sheet.figure("Overview", panels))
}
