//! The options of all figures.

use jobtrace_analysis::Every;
use jobtrace_model::{Error, Notes, Result};

use super::{Measure, PlotKind};
use crate::Size;

/// What a figure shows, and how. Each kind heeds some of these; see [`PlotKind::options`].
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Figures")]
pub struct PlotOptions {
    /// The title; an empty one leaves it out
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// Width and height: 1200x800 in pixels, or 7x4in, 18x10cm
    #[arg(long, value_name = "WxH")]
    pub size: Option<Size>,
    /// Dots to an inch of a PNG and of dense marks [default: 192; 300 if sized for paper; 96 for a PNG sized in pixels]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(48..=1200))]
    pub dpi: Option<u16>,
    /// Show shares of the capacity or of the whole, not amounts
    #[arg(long)]
    pub normalize: bool,
    /// Put the values on a logarithmic scale
    #[arg(long)]
    pub log: bool,
    /// Put the values on a linear scale, where a logarithmic one is usual
    #[arg(long, conflicts_with = "log")]
    pub linear: bool,
    /// Color, stack or group by this column, such as user, queue, state or wait; a heatmap takes two
    #[arg(long, visible_alias = "color", alias = "color-by", value_name = "COLUMN", value_delimiter = ',')]
    pub by: Vec<String>,
    /// What to show: a column of the jobs, or for groups and heatmap, of `jobtrace table groups`
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    pub of: Vec<String>,
    /// What to count [default: GPUs if most work uses them, else CPUs]
    #[arg(long, value_name = "WHAT", value_enum, ignore_case = true)]
    pub resource: Option<Measure>,
    /// Show means or counts over intervals of this length, such as 1h, 1d or month
    #[arg(long, value_name = "DURATION")]
    pub every: Option<Every>,
    /// How many groups to name [default: 8 colors, or 15 rows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=200))]
    pub top: Option<u16>,
    /// The column that labels jobs where it fits, or `none` [default: job_id]
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<String>,
    /// Draw the free slots between the jobs too
    #[arg(long)]
    pub free_slots: bool,
    /// Draw several schedules over one another, each in a translucent color
    #[arg(long, conflicts_with_all = ["by", "label", "free_slots"])]
    pub overlay: bool,
}

impl PlotOptions {
    /// Refuses an option that `kind` would silently ignore. One that only asks for another scale
    /// gets a note, so that a script may pass it to every kind.
    pub fn check(&self, kind: &PlotKind, notes: &mut Notes) -> Result<()> {
        let heeds = |kind: &PlotKind, flag| kind.options.contains(&flag);
        for (flag, given, like) in [
            ("normalize", self.normalize, "normalize"),
            ("log", self.log, "log"),
            ("linear", self.linear, "log"),
        ] {
            if given && !heeds(kind, like) {
                notes.add(format!("--{flag} changes nothing in {}", kind.name));
            }
        }
        let given = [
            ("by", !self.by.is_empty()),
            ("of", !self.of.is_empty()),
            ("resource", self.resource.is_some()),
            ("every", self.every.is_some()),
            ("top", self.top.is_some()),
            ("label", self.label.is_some()),
            ("free-slots", self.free_slots),
            ("overlay", self.overlay),
        ];
        let Some((flag, _)) = given.into_iter().find(|(flag, given)| *given && !heeds(kind, flag)) else {
            return Ok(());
        };
        let able: Vec<_> = PlotKind::all().filter(|it| heeds(it, flag)).map(|it| it.name).collect();
        Err(Error::usage(format!("--{flag} does not apply to {}", kind.name))
            .hint(format!("it is for {}", able.join(", "))))
    }

    /// The one column of `--by`, if any.
    pub(crate) fn by_one(&self) -> Result<Option<&str>> {
        match &self.by[..] {
            [] => Ok(None),
            [column] => Ok(Some(column.trim())),
            _ => Err(Error::usage("this figure takes one column for --by")),
        }
    }

    /// The columns of `--of`, else the usual ones.
    pub(crate) fn of_or<'a>(&'a self, usual: &[&'a str]) -> Vec<&'a str> {
        if self.of.is_empty() { usual.to_vec() } else { self.of.iter().map(|name| name.trim()).collect() }
    }

    /// Whether to use a logarithmic scale, given what is usual.
    pub(crate) fn log_or(&self, usual: bool) -> bool {
        self.log || (usual && !self.linear)
    }
}
