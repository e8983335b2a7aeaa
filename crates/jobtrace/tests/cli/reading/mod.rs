//! Reading, shaping and converting logs.

mod gpu_traces;
mod limits;
mod outputs;
mod real;
mod schedulers;
mod shaping;
mod slurm;
mod stored;
mod tables;

use crate::sandbox::Sandbox;

/// A scratch folder in which the file `log` holds this.
fn log(content: impl AsRef<[u8]>) -> Sandbox {
    Sandbox::new().with("log", content)
}

impl Sandbox {
    /// The rows of the job table that `convert` makes of these files and options, in these columns.
    #[track_caller]
    fn jobs(&self, input: &str, columns: &str) -> Vec<String> {
        let table = self.ok(&format!("convert {input} -o - --columns {columns}"));
        table.lines().skip(1).map(str::to_owned).collect()
    }

    /// A figure of the summary, such as `/wait/mean`.
    #[track_caller]
    fn figure(&self, input: &str, pointer: &str) -> Option<f64> {
        self.json(&format!("summary {input}")).pointer(pointer)?.as_f64()
    }

    #[track_caller]
    fn notes(&self, input: &str) -> String {
        self.json(&format!("summary {input}"))["notes"].to_string()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
