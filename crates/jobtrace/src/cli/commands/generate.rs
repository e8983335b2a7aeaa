//! `jobtrace generate`

use std::path::PathBuf;

use jobtrace_workload::MODELS;

use crate::{Context, GenerateOptions, Output, Result, WriteOptions, cli::Console};

/// Make a synthetic workload
#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = models())]
    model: String,
    /// The file to write, or - for standard output. SWF and Parquet record the machine's size too
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    generate: GenerateOptions,
    #[command(flatten)]
    write: WriteOptions,
}

fn models() -> String {
    MODELS.iter().map(|model| format!("{}: {}", model.name, model.about)).collect::<Vec<_>>().join("\n")
}

pub fn run(arguments: &Arguments, context: &Context, console: &Console) -> Result<()> {
    let output = Output::new(&arguments.output, &arguments.generate.platform.platform, &arguments.write)?;
    let trace = crate::generate(&arguments.model, &arguments.generate, context)?;
    console.notes(&output.write_trace(&trace, context)?);
    Ok(())
}
