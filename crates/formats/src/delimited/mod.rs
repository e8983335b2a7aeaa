//! The one reader of delimited text: it cuts a file into rows of cells, on all threads.

mod layout;
mod marks;
mod quoted;
mod row;
mod sheet;
mod syntax;

use jobtrace_model::{Error, Notes, Result, TableBuilder};
pub(crate) use layout::{Layout, check_width, first_lines, position, simplify};
pub(crate) use row::{Cells, Row};
pub use sheet::Sheet;
pub(crate) use sheet::infer;
use syntax::Splitter;
pub(crate) use syntax::{Cutter, Scratch, Syntax, Take};

use crate::{
    ParseOptions, Source,
    io::{BadRows, Block, LONGEST_RECORD, Piece, parse_blocks},
};

/// What a format makes of rows. Clones of the empty one take rows, and are drained into it in order.
pub(crate) trait Gatherer: Clone + Send + Sync {
    /// Takes a row, which has a cell for each of the layout's names.
    fn add(&mut self, row: &Row) -> Result<()>;

    /// Moves all that `piece` has gathered to our end.
    fn drain(&mut self, piece: &mut Self);

    /// The table that it fills.
    fn rows(&mut self) -> &mut TableBuilder;
}

/// Gives each row of `source` to `gatherer`. The notes count the rows that were skipped.
pub(crate) fn parse<G: Gatherer>(
    mut source: Source,
    layout: &Layout,
    gatherer: G,
    options: &ParseOptions,
) -> Result<(G, Notes)> {
    source.start_at(layout.body.0, layout.body.1);
    let (splitter, bad) = (Splitter::new(layout.syntax.clone()), BadRows::new(options.skip_bad_rows));
    let mut whole = parse_blocks(source, Delimited { names: &layout.names, splitter, gatherer, bad })?;
    let mut notes = Notes::default();
    whole.bad.note(&mut notes);
    if let Some(note) = notes.iter().next().filter(|_| whole.gatherer.rows().is_empty()) {
        return Err(Error::input(format!("no row is left: {note}")).hint("run again without --skip-bad-rows"));
    }
    Ok((whole.gatherer, notes))
}

#[derive(Clone)]
struct Delimited<'a, G> {
    names: &'a [String],
    splitter: Splitter,
    gatherer: G,
    bad: BadRows,
}

impl<G: Gatherer> Piece for Delimited<'_, G> {
    fn whole_records(&self, bytes: &[u8]) -> Option<usize> {
        self.splitter.syntax.whole_records(bytes)
    }

    fn longest_record(&self) -> usize {
        match &self.splitter.syntax {
            Syntax::Own(cutter) => cutter.longest_record(),
            _ => LONGEST_RECORD,
        }
    }

    fn parse(&mut self, block: Block) -> Result<()> {
        let Self { names, splitter, gatherer, bad } = self;
        splitter.split(block, |row| {
            let row = match row {
                Ok(row) => row,
                Err(error) => return bad.add(error),
            };
            let is_blank = |cell: &[u8]| matches!(cell, [] | b"-");
            if is_blank(row.cell(0)) && row.cells().all(is_blank) {
                return Ok(());
            }
            let fits = row.len() == names.len()
                || names.is_empty()
                || row.len() > names.len() && row.cells().skip(names.len()).all(<[u8]>::is_empty);
            match if fits { gatherer.add(&row) } else { Err(misfit(&row, names)) } {
                Ok(()) => Ok(()),
                Err(error) => {
                    gatherer.rows().abandon_row();
                    if is_no_data(&row, names) { Ok(()) } else { bad.add(error.at_line(row.line)) }
                }
            }
        })
    }

    fn drain(&mut self, piece: &mut Self) {
        self.gatherer.drain(&mut piece.gatherer);
        self.bad.drain(&mut piece.bad);
    }

    fn rows(&mut self) -> &mut TableBuilder {
        self.gatherer.rows()
    }
}

#[cold]
fn misfit(row: &Row, names: &[String]) -> Error {
    let hint = match row.len() > names.len() {
        true => "put quotes around text that holds the separator",
        false => "check that the row is not cut short",
    };
    Error::input(format!("expected {} cells, and found {}", names.len(), row.len())).hint(hint)
}

/// Whether a row that could not be read is a comment, a rule, a code fence or the header again, as
/// when files were put end to end.
#[cold]
fn is_no_data(row: &Row, names: &[String]) -> bool {
    let first = row.cell(0);
    let is_name = |(cell, name): (&[u8], &String)| {
        cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell).eq_ignore_ascii_case(name.as_bytes())
    };
    first == b"#"
        || first.starts_with(b"# ")
        || first.starts_with(b"```")
        || row.cells().flatten().all(|byte| b"-=: ".contains(byte))
        || 2 * row.cells().zip(names).filter(|pair| !pair.0.is_empty() && is_name(*pair)).count()
            > names.len()
}
