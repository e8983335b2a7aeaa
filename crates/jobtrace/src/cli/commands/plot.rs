//! `jobtrace plot`

use std::path::PathBuf;

use jobtrace_model::{Error, Notes};

use crate::{Context, Picture, PictureOutput, PlotKind, PlotOptions, ReadOptions, Result, cli::Console};

/// Draw a figure of one or more logs or schedules, as SVG, PNG or PDF
#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = kinds())]
    kind: String,
    /// The logs or schedules, which are set side by side; or the folder of a sweep
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    /// The picture to write: .svg, .png or .pdf; or - for standard output, with --to
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// svg, png or pdf, when the file's extension does not say
    #[arg(long, value_name = "FORMAT")]
    to: Option<Picture>,
    /// Read several files as one trace
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    plot: PlotOptions,
    #[command(flatten)]
    read: ReadOptions,
}

fn kinds() -> String {
    let names: Vec<_> = PlotKind::all().map(|kind| kind.name).collect();
    format!("One of {}; see `jobtrace list plots`", names.join(", "))
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let kind = PlotKind::named(&arguments.kind)?;
    arguments.plot.check(kind, &mut Notes::default())?;
    if kind.name == PlotKind::SWEEP.name {
        return sweep(arguments, console);
    }
    let inputs = arguments.read.inputs(&arguments.traces);
    let output = PictureOutput::new(&arguments.output, arguments.to, &inputs)?;
    let read = arguments.read.wanting(kind.columns(&arguments.plot));
    let traces = crate::read_each(&arguments.traces, arguments.merge, &read, context)?;
    context.progress.begin("drawing", None);
    let (figure, notes) = crate::plot(&traces, kind.name, &arguments.plot)?;
    output.write(&figure)?;
    traces.iter().for_each(|it| console.notes(&it.trace.notes));
    console.notes(&notes);
    Ok(())
}

fn sweep(arguments: &Arguments, console: &Console) -> Result<()> {
    let [folder] = &arguments.traces[..] else {
        return Err(Error::usage("this figure takes the folder of one sweep"));
    };
    let output = PictureOutput::new(&arguments.output, arguments.to, &[crate::summary_file(folder)])?;
    let (figure, notes) = crate::plot_sweep(folder, &arguments.plot)?;
    output.write(&figure)?;
    console.notes(&notes);
    Ok(())
}
