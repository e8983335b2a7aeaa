//! Parsing line-based text on all threads, in blocks of whole records. Memory follows the jobs.

use std::io::Read;

use jobtrace_model::{Error, Notes, Result, TableBuilder, Trace};
use memchr::{memchr_iter, memchr2, memrchr};

use super::{Source, pipeline};

/// Small enough that a block and what is made of it stay in a core's cache.
const BLOCK: usize = 256 << 10;
pub(crate) const LONGEST_RECORD: usize = 16 << 20;

/// Whole records, and the number of their first line.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub bytes: &'a [u8],
    pub line: u64,
}

/// Each line with its number, less its `\n`, `\r\n` or `\r`.
impl<'a> Iterator for Block<'a> {
    type Item = (u64, &'a [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.bytes.is_empty() {
            return None;
        }
        let (line, rest) = self.bytes.split_at(memchr2(b'\n', b'\r', self.bytes).unwrap_or(self.bytes.len()));
        self.bytes = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
        self.line += 1;
        Some((self.line - 1, line))
    }
}

/// How many of these bytes are whole lines; `None` if not one is.
pub(crate) fn whole_lines(bytes: &[u8]) -> Option<usize> {
    // A `\r` at the very end may be half of a `\r\n`.
    memrchr(b'\n', bytes).or_else(|| memrchr(b'\r', bytes.split_last()?.1)).map(|at| at + 1)
}

/// What a format makes of some blocks. Clones of the empty piece parse, and are drained into it in order.
pub(crate) trait Piece: Clone + Send + Sync {
    /// How many of these bytes, which begin with a record, are whole records; `None` if not one is.
    fn whole_records(&self, bytes: &[u8]) -> Option<usize> {
        whole_lines(bytes)
    }

    /// The most bytes that a record may have.
    fn longest_record(&self) -> usize {
        LONGEST_RECORD
    }

    /// Adds the records of a block.
    fn parse(&mut self, block: Block) -> Result<()>;

    /// Moves all that `piece` has gathered to our end, leaving it ready for another block.
    fn drain(&mut self, piece: &mut Self);

    /// The rows gathered.
    fn rows(&mut self) -> &mut TableBuilder;
}

/// Parses all of `source` into `whole`.
pub(crate) fn parse_blocks<P: Piece>(mut source: Source, mut whole: P) -> Result<P> {
    struct Item<P> {
        buffer: Vec<u8>,
        filled: usize,
        line: u64,
        piece: P,
    }
    let empty = whole.clone();
    let mut size = source.size();
    let (mut carried, mut line) = (Vec::new(), source.line());
    let take = |item: &mut Item<P>| {
        item.buffer.resize(BLOCK.max(2 * carried.len()), 0);
        item.buffer[..carried.len()].copy_from_slice(&carried);
        let mut read = carried.len();
        item.filled = loop {
            read += fill(&mut source, &mut item.buffer[read..])?;
            if read < item.buffer.len() {
                break read;
            } else if let Some(whole) = empty.whole_records(&item.buffer) {
                break whole;
            } else if read >= empty.longest_record() {
                return Err(Error::input(format!(
                    "a record is longer than {} MiB",
                    empty.longest_record() >> 20
                ))
                .at_line(line)
                .hint("look for a quote that is never closed, or check that this is a job log"));
            }
            item.buffer.try_reserve_exact(read).map_err(|_| out_of_memory().at_line(line))?;
            item.buffer.resize(2 * read, 0);
        };
        carried.clear();
        carried.extend_from_slice(&item.buffer[item.filled..read]);
        item.line = line;
        let count = |end| memchr_iter(end, &item.buffer[..item.filled]).count() as u64;
        line += Some(count(b'\n')).filter(|lines| *lines > 0).unwrap_or_else(|| count(b'\r'));
        Ok(item.filled > 0)
    };
    let finish = |item: &mut Item<P>| {
        whole.rows().make_room(item.piece.rows()).map_err(|_| out_of_memory().at_line(item.line))?;
        whole.drain(&mut item.piece);
        let rows = whole.rows();
        if let Some(size) = size.take() {
            // Lines grow as their numbers do, so the first block gives a guess on the high side.
            rows.expect((rows.len() as f64 * size as f64 / item.filled as f64 * 1.02) as usize);
        }
        match rows.len() {
            ..=Trace::MOST_JOBS => Ok(()),
            _ => Err(Error::input(format!("there are over {} rows", Trace::MOST_JOBS)).hint("split the log")),
        }
    };
    let new = || Item { buffer: Vec::new(), filled: 0, line: 0, piece: empty.clone() };
    let parse =
        |item: &mut Item<P>| item.piece.parse(Block { bytes: &item.buffer[..item.filled], line: item.line });
    pipeline::run(new, take, parse, finish)?;
    Ok(whole)
}

fn out_of_memory() -> Error {
    Error::input("there is not enough memory to read further").hint("split the log, or allow more memory")
}

/// Reads until the buffer is full or the input ends.
fn fill(source: &mut Source, buffer: &mut [u8]) -> Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match source.read(&mut buffer[filled..])? {
            0 => break,
            read => filled += read,
        }
    }
    Ok(filled)
}

/// The rows that could not be read: an error each, or a count under `--skip-bad-rows`.
#[derive(Clone, Default)]
pub(crate) struct BadRows {
    skip: bool,
    count: usize,
    first: Option<String>,
}

impl BadRows {
    pub fn new(skip: bool) -> Self {
        Self { skip, ..Self::default() }
    }

    /// Takes the error of one row, and gives it back unless such rows are skipped.
    #[cold]
    pub fn add(&mut self, error: Error) -> Result<()> {
        if !self.skip {
            let remedy = error.remedy().unwrap_or("correct the row").to_owned();
            return Err(error.hint(format!("{remedy}; or pass --skip-bad-rows to go on without such rows")));
        }
        self.count += 1;
        self.first.get_or_insert_with(|| error.to_string());
        Ok(())
    }

    pub fn drain(&mut self, piece: &mut Self) {
        self.count += std::mem::take(&mut piece.count);
        self.first = self.first.take().or(piece.first.take());
    }

    pub fn note(&self, notes: &mut Notes) {
        if let Some(first) = &self.first {
            notes.count(
                self.count,
                "row",
                format_args!("could not be read and went unused; the first: {first}"),
            );
        }
    }
}
