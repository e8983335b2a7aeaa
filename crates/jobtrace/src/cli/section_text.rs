//! The sections of a report as plain text, without their figures.

use super::aligned::{printable, render};
use crate::{Part, Section};

const WIDTH: usize = 100;

/// The sections one after another, as a terminal shows them.
pub fn render_all(sections: &[Section]) -> String {
    let part = |part: &Part| match part {
        Part::Text(text) => Some(wrap(text, "", "")),
        Part::List(items) => Some(items.iter().map(|item| wrap(item, "- ", "  ")).collect()),
        Part::Table(_, table) => Some(render(table).lines().map(|line| format!("  {line}\n")).collect()),
        Part::Figure(_) => None,
    };
    let section = |section: &Section| {
        let (title, parts) =
            (printable(&section.title), section.parts.iter().filter_map(part).collect::<Vec<String>>());
        format!("{title}\n{}\n{}", "=".repeat(title.chars().count().min(WIDTH)), parts.join("\n"))
    };
    sections.iter().map(section).collect::<Vec<_>>().join("\n")
}

fn wrap(text: &str, first: &str, others: &str) -> String {
    let mut lines = vec![first.to_owned()];
    for (at, word) in printable(text).split(' ').enumerate() {
        match lines.last_mut().filter(|line| at == 0 || line.chars().count() + word.chars().count() < WIDTH) {
            Some(line) => line.extend([if at == 0 { "" } else { " " }, word]),
            None => lines.push(format!("{others}{word}")),
        }
    }
    lines.join("\n") + "\n"
}
