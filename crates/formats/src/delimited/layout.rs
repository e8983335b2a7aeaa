//! Finding a table in a file: its separator, its header, and where its rows begin.

use jobtrace_model::{Error, Result};

use super::{Cells, Row, Syntax, quoted, syntax::Splitter};
use crate::io::{Block, whole_lines};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many lines of titles and comments may stand above a header.
const MOST_TITLES: usize = 100;
const LONGEST_HEADER: usize = 64 << 10;
const MOST_COLUMNS: usize = 2000;

/// How a file lays out its table.
#[derive(Clone)]
pub(crate) struct Layout {
    pub syntax: Syntax,
    /// The names of the columns as written; none if rows may have any number of cells.
    pub names: Vec<String>,
    /// The byte and the line at which the rows begin.
    pub body: (usize, u64),
}

/// A column's name less its letter case, spaces and underscores, so that `Job ID` is `job_id`.
pub(crate) fn simplify(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The first lines that have text and are no comments: where each begins, its text, and where the next begins.
pub(crate) fn first_lines(head: &[u8]) -> impl Iterator<Item = ((usize, u64), &[u8], (usize, u64))> {
    let mut block = Block { bytes: head, line: 1 };
    let place = |block: &Block| (head.len() - block.bytes.len(), block.line);
    let lines = std::iter::from_fn(move || Some((place(&block), block.next()?.1, place(&block))));
    lines.filter(|(_, text, _)| !text.trim_ascii().is_empty()).take(MOST_TITLES)
}

impl Layout {
    /// A file with no header, whose rows begin at once.
    pub fn bare(syntax: Syntax, names: &[impl AsRef<str>]) -> Self {
        Self { syntax, names: names.iter().map(|name| name.as_ref().to_owned()).collect(), body: (0, 1) }
    }

    /// A file whose rows begin at once, and may have any number of cells.
    pub fn unnamed(syntax: Syntax) -> Self {
        Self { syntax, names: Vec::new(), body: (0, 1) }
    }

    /// Each way to read one of the first lines as a header, by line and then by falling number of cells.
    fn candidates(head: &[u8]) -> impl Iterator<Item = ((usize, u64), Self)> {
        let lines = first_lines(head).filter(|(_, text, _)| text.len() <= LONGEST_HEADER);
        lines.flat_map(|(begin, text, body)| {
            let mut cells = Cells::default();
            let present = SEPARATORS.into_iter().filter(|separator| text.contains(separator));
            let mut ways: Vec<_> = present
                .filter_map(|separator| {
                    quoted::split(text, separator, &mut cells).ok()?;
                    let names =
                        cells.row(0).cells().map(|name| String::from_utf8_lossy(name).trim().to_owned());
                    Some((begin, Self { syntax: Syntax::Quoted(separator), names: names.collect(), body }))
                })
                .collect();
            ways.sort_by_key(|(_, layout)| usize::MAX - layout.names.len());
            ways
        })
    }

    /// The layout whose header is the first line that `accepts` takes for one.
    pub fn with_header(head: &[u8], accepts: impl Fn(&[String]) -> bool) -> Option<Self> {
        Self::candidates(head).map(|(_, layout)| layout).find(|layout| accepts(&layout.names))
    }

    /// The layout of a file with no header, in which `accepts` takes one of the first lines for a row.
    pub fn without_header(
        head: &[u8],
        names: &[impl AsRef<str>],
        accepts: impl Fn(&[String]) -> bool,
    ) -> Option<Self> {
        let fits = |cells: &[String]| cells.get(names.len()..).is_some_and(|rest| rest.concat().is_empty());
        let rows: Vec<_> = Self::candidates(head).take(12).filter(|(_, row)| fits(&row.names)).collect();
        let (begin, found) = rows.iter().find(|(_, row)| accepts(&row.names))?;
        // A faulty row above it is no title, and must not be passed over.
        let body =
            rows.iter().find(|(_, row)| row.has_figures()).map_or(*begin, |(first, _)| *first.min(begin));
        Some(Self { body, ..Self::bare(found.syntax.clone(), names) })
    }

    /// Whether the names seem to be the cells of a row.
    pub fn has_figures(&self) -> bool {
        self.names.iter().filter(|name| name.starts_with(|letter: char| letter.is_ascii_digit())).count() > 2
    }

    /// The layout of a table that we know nothing of: its header is the first line that is as wide as
    /// most are and has no gap. With `names`, there is no header.
    pub fn guess(head: &[u8], names: Option<&[String]>) -> Option<Self> {
        if let Some(names) = names {
            let fitting = Self::without_header(head, names, |row| row.len() == names.len());
            let first = || Some(Self::bare(Self::candidates(head).next()?.1.syntax, names));
            return fitting.or_else(first);
        }
        let candidates: Vec<Self> = Self::candidates(head).map(|(_, layout)| layout).collect();
        let shape = |layout: &Self| (layout.syntax.separator(), layout.names.len());
        let alike = |layout: &Self| candidates.iter().filter(|other| shape(other) == shape(layout)).count();
        let usual = shape(candidates.iter().max_by_key(|layout| (alike(layout), layout.names.len()))?);
        let named = |layout: &Self| layout.names.iter().filter(|name| !name.is_empty()).count();
        let like_rows =
            || candidates.iter().filter(|it| shape(it) == usual && !it.names[0].starts_with("# "));
        let most = like_rows().map(named).max()?;
        like_rows().find(|layout| named(layout) + 1 >= most && named(layout) > 1).cloned()
    }

    /// The column that goes by `name`, exactly if one does, else once both are simplified.
    pub fn position(&self, name: &str) -> Option<usize> {
        position(&self.names, name)
    }

    /// Shows `look` the first rows that have the right number of cells.
    pub fn sample(&self, head: &[u8], mut look: impl FnMut(Row)) {
        let bytes = &head[self.body.0..head.len().min(self.body.0 + (64 << 10))];
        let bytes = &bytes[..whole_lines(bytes).filter(|_| bytes.len() >= 64 << 10).unwrap_or(bytes.len())];
        let take = |row: Result<Row>| {
            row.into_iter().filter(|row| row.len() >= self.names.len()).for_each(&mut look);
            Ok(())
        };
        Splitter::new(self.syntax.clone()).split(Block { bytes, line: self.body.1 }, take).ok();
    }
}

/// Refuses a table that is wider than any log.
pub(crate) fn check_width(names: &[String]) -> Result<()> {
    match names.len() {
        ..=MOST_COLUMNS => Ok(()),
        width => {
            Err(Error::input(format!("the table has {width} columns, and at most {MOST_COLUMNS} are read"))
                .hint("leave out those that do not describe jobs"))
        }
    }
}

/// As [`Layout::position`].
pub(crate) fn position(names: &[String], name: &str) -> Option<usize> {
    let letters =
        |name| str::chars(name).filter(|letter| letter.is_alphanumeric()).map(|it| it.to_ascii_lowercase());
    let alike = || names.iter().position(|known| letters(known).eq(letters(name)));
    names.iter().position(|known| known == name).or_else(alike)
}
