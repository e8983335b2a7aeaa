//! A scratch folder in which to run `jobtrace`.

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;

pub struct Sandbox(tempfile::TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A file among the public logs and reference results, quoted for a command line.
pub fn shared(path: &str) -> String {
    format!("'{}'", shared_path(path).display())
}

/// A file in `$JOBTRACE_DATA`, which is the folder `shared` beside the checkout unless set.
pub fn shared_path(path: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    let path = std::env::var_os("JOBTRACE_DATA").map_or_else(beside, PathBuf::from).join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `jobtrace` with these words; single quotes keep words together.
    pub fn run(&self, line: &str) -> Outcome {
        self.pipe(b"", line)
    }

    pub fn pipe(&self, input: &[u8], line: &str) -> Outcome {
        let words = line.split('\'').enumerate().flat_map(|(at, part)| match at % 2 {
            0 => part.split_whitespace().collect(),
            _ => vec![part],
        });
        let mut command = Command::new(env!("CARGO_BIN_EXE_jobtrace"));
        command.args(words).current_dir(self.0.path());
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        });
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Outcome {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.status, 0, "jobtrace {line}\n{}", outcome.stderr);
        outcome.stdout
    }

    /// The standard error of a command that must exit with `status`.
    #[track_caller]
    pub fn fails(&self, status: i32, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.status, status, "jobtrace {line}\n{}", outcome.stderr);
        outcome.stderr
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }
}

/// The rows of CSV that has no quotes, by column name.
pub fn rows(csv: &str) -> Vec<BTreeMap<String, String>> {
    let mut lines = csv.lines().map(|line| line.split(',').map(str::to_owned));
    let names: Vec<String> = lines.next().unwrap().collect();
    lines.map(|cells| names.iter().cloned().zip(cells).collect()).collect()
}
