//! The manual's commands work, its links lead somewhere, and its reference says what the code does.

use std::{
    env,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::sandbox::Sandbox;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths
        .chain([root().join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
#[cfg(unix)]
fn the_commands_of_each_page_work() {
    use rayon::prelude::*;

    let program = Path::new(env!("CARGO_BIN_EXE_jobtrace")).parent().unwrap();
    let search = format!("{}:{}", program.display(), env::var("PATH").unwrap());
    let run = |(path, text): (PathBuf, String)| {
        let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        let (script, sandbox) = (blocks.collect::<String>(), Sandbox::new());
        std::os::unix::fs::symlink(root().join("examples"), sandbox.path("examples")).unwrap();
        let mut bash = std::process::Command::new("bash");
        let output =
            bash.args(["-exc", &script]).env("PATH", &search).current_dir(sandbox.path("")).output().unwrap();
        assert!(output.status.success(), "{}:\n{}", path.display(), String::from_utf8_lossy(&output.stderr));
        script.lines().count()
    };
    assert!(pages().into_par_iter().map(run).sum::<usize>() > 50);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    let mut broken = Vec::new();
    for (path, text) in pages() {
        let prose: String = text.split("```").step_by(2).flat_map(|it| it.split('`').step_by(2)).collect();
        let links = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has =
                |page: String| page.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            if !target.exists() || !(heading.is_empty() || has(fs::read_to_string(target).unwrap())) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

fn table(rows: &Value) -> String {
    let rows: Vec<_> = rows.as_array().unwrap().iter().map(|row| row.as_object().unwrap()).collect();
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let cell = |(at, cell): (usize, &Value)| {
        let text = cell.as_str().unwrap_or("").replace('|', "\\|");
        if at == 0 { format!("`{text}`") } else { text.replace('*', "\\*") }
    };
    let head = line(rows[0].keys().cloned().collect()) + &line(vec!["---".into(); rows[0].len()]);
    rows.iter().fold(head, |text, row| text + &line(row.values().enumerate().map(cell).collect()))
}

/// The parts of a command's help, each with its heading.
fn sections(sandbox: &Sandbox, command: &str) -> Vec<String> {
    let help = sandbox.ok(&format!("{command} -h"));
    help.split("\n\n").map(|section| section.trim_end().to_owned()).collect()
}

#[test]
fn the_reference_is_made_from_the_code() {
    let sandbox = Sandbox::new();
    let mut page = String::from(
        "# Reference\n\nThis page is made from `jobtrace COMMAND --help` and `jobtrace list`. The exit status is 0 for\n\
         success, 1 for bad input or a failed `verify`, and 2 for wrong usage. Results go to standard output, aligned\n\
         on a terminal and as CSV in a pipe; notes and progress go to standard error.\n\n## Commands\n",
    );
    let overview = sections(&sandbox, "");
    let listed = overview.iter().find(|section| section.starts_with("Commands:")).unwrap().lines().skip(1);
    let commands =
        listed.filter(|line| !line.starts_with("   ")).map(|line| line.split_whitespace().next().unwrap());
    let is_shared = |section: &String| {
        ["Reading", "Shaping", "The machine", "Writing", "General"]
            .iter()
            .any(|title| section.starts_with(title))
    };
    for command in commands.filter(|command| *command != "help") {
        let own: Vec<_> = sections(&sandbox, command).into_iter().filter(|it| !is_shared(it)).collect();
        write!(page, "\n### {command}\n\n```text\n{}\n```\n", own.join("\n\n")).unwrap();
    }
    let shared: Vec<_> = sections(&sandbox, "convert").into_iter().filter(is_shared).collect();
    write!(page, "\n## Shared options\n\n```text\n{}\n```\n", shared.join("\n\n")).unwrap();
    for topic in ["Formats", "Policies", "Tables", "Plots", "Columns"] {
        write!(page, "\n## {topic}\n\n{}", table(&sandbox.json(&format!("list {}", topic.to_lowercase()))))
            .unwrap();
    }
    let path = root().join("docs/reference.md");
    if env::var_os("JOBTRACE_BLESS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "docs/reference.md is out of date; set JOBTRACE_BLESS=1"
    );
}
