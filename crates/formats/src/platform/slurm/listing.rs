//! The tables that `sinfo`, `sacctmgr` and `sshare` print, with separators or in aligned columns.

use std::sync::Arc;

use jobtrace_model::{Error, Result};

use super::{Cluster, Place, accounts, sinfo};

/// How many lines of dates, titles and prompts may stand above the header.
const MOST_LINES_ABOVE: usize = 8;

#[derive(Clone, Copy)]
enum Kind {
    Nodes,
    Associations,
    Qos,
}

enum Layout {
    Separated(char),
    /// Each column ends where the dashes under its name do.
    Ruled(Vec<usize>),
    Spaced,
}

pub(super) struct Listing<'a> {
    kind: Kind,
    layout: Layout,
    header: &'a str,
    /// The names of the columns, without their spaces.
    names: Vec<String>,
    rows: Vec<(u64, &'a str)>,
}

/// One row: each cell, untrimmed, with the name of its column.
pub(super) struct Row<'a>(pub(super) Vec<(&'a str, &'a str)>);

impl<'a> Row<'a> {
    /// The first cell in a column of one of these names.
    pub(super) fn get(&self, names: &[&str]) -> Option<&'a str> {
        let cell = self.0.iter().find(|(ours, _)| names.iter().any(|name| name.eq_ignore_ascii_case(ours)));
        cell.map(|(_, cell)| cell.trim())
    }
}

impl<'a> Listing<'a> {
    /// The table in `text`, if it has the header of one.
    pub(super) fn find(text: &'a str) -> Option<Self> {
        let is_blank = |line: &str| line.chars().all(|c| c.is_whitespace() || "|,;".contains(c));
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !is_blank(line)).peekable();
        for _ in 0..MOST_LINES_ABOVE {
            let (_, header) = lines.next()?;
            let rule = lines.next_if(|(_, line)| line.chars().all(|c| c == '-' || c == ' '));
            let layout = match (rule, ['|', '\t', ';', ','].into_iter().find(|it| header.contains(*it))) {
                (Some((_, rule)), _) => Layout::Ruled(
                    rule.match_indices("- ").map(|(at, _)| at + 2).chain([usize::MAX]).collect(),
                ),
                (None, Some(separator)) => Layout::Separated(separator),
                (None, None) => Layout::Spaced,
            };
            let names: Vec<String> = layout.cells(header).iter().map(|name| name.replace(' ', "")).collect();
            let has = |wanted: &[&str]| {
                names.iter().any(|name| wanted.iter().any(|it| it.eq_ignore_ascii_case(name)))
            };
            let kind =
                if header.starts_with('#') || header.contains('=') || has(&["JobID", "JobIDRaw", "Submit"]) {
                    continue;
                } else if has(&sinfo::HOSTS) {
                    Kind::Nodes
                } else if has(&["Account"]) && has(&["User"]) {
                    Kind::Associations
                } else if has(&["Name"]) && has(&accounts::QOS_COLUMNS) {
                    Kind::Qos
                } else {
                    continue;
                };
            return Some(Self { kind, layout, header, names, rows: lines.collect() });
        }
        None
    }

    pub(super) fn read(&self, cluster: &mut Cluster, file: &Arc<str>) -> Result<()> {
        let mut accounts_above = Vec::new();
        for (line, text) in self.rows.iter().filter(|(_, text)| *text != self.header) {
            let place = Place { file: file.clone(), line: *line };
            let read = self.row(text).and_then(|row| match self.kind {
                Kind::Nodes => sinfo::read(cluster, &row, &place),
                Kind::Associations => accounts::read_association(cluster, &row, &mut accounts_above),
                Kind::Qos => accounts::read_qos(cluster, &row),
            });
            read.map_err(|error| place.blame(error))?;
        }
        Ok(())
    }

    fn row(&'a self, text: &'a str) -> Result<Row<'a>> {
        let cells = self.layout.cells(text);
        // The last column of `sinfo` may be a reason, which is free text.
        let open_ended = self.names.last().is_some_and(|name| name.eq_ignore_ascii_case("REASON"));
        if cells.len() < self.names.len() || (cells.len() > self.names.len() && !open_ended) {
            let problem = format!("the row has {} cells and the header {}", cells.len(), self.names.len());
            return Err(Error::input(problem).hint(self.command()));
        }
        let row = Row(self.names.iter().map(String::as_str).zip(cells).collect());
        let is_cut =
            |(name, cell): &&(&str, &str)| cell.trim().ends_with('+') && !name.eq_ignore_ascii_case("STATE");
        match row.0.iter().find(is_cut) {
            Some((name, cell)) => {
                let problem =
                    format!("{} is cut short, or stands for several values", Error::quote(cell.trim()));
                Err(Error::input(problem).in_column(name).hint(self.command()))
            }
            None => Ok(row),
        }
    }

    fn command(&self) -> &'static str {
        match self.kind {
            Kind::Nodes => sinfo::COMMAND,
            Kind::Associations => "save the output of `sacctmgr -P show assoc tree`",
            Kind::Qos => "save the output of `sacctmgr -P show qos`",
        }
    }
}

impl Layout {
    fn cells<'a>(&self, line: &'a str) -> Vec<&'a str> {
        match self {
            Self::Separated(separator) => {
                // A spreadsheet quotes the cells that hold its separator.
                let mut quoted = false;
                let separates = |c: char| {
                    quoted ^= c == '"';
                    c == *separator && !quoted
                };
                line.split(separates).map(|cell| cell.trim_matches('"')).collect()
            }
            Self::Spaced => line.split_whitespace().collect(),
            Self::Ruled(ends) => {
                let byte = |column: usize| line.char_indices().nth(column).map_or(line.len(), |(at, _)| at);
                let starts = [0].into_iter().chain(ends.iter().copied());
                // Cells stand to the right, except in a tree, whose indents matter.
                let cell = |cell: &'a str| if cell.ends_with("  ") { cell } else { cell.trim() };
                starts.zip(ends).map(|(from, to)| cell(&line[byte(from)..byte(*to)])).collect()
            }
        }
    }
}
