//! An input as plain bytes: decompressed, and turned into UTF-8 if it has a byte order mark.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use jobtrace_model::{Error, Progress, Result};

/// How much of a file is looked at to recognize its format.
const HEAD: u64 = 256 << 10;

/// Past this many bytes, compressed data may grow at most so many times.
const FREE_EXPANSION: u64 = 32 << 20;
const MOST_EXPANSION: u64 = 500;

type Stream = Box<dyn Read + Send>;

/// An open input, whose beginning can be looked at before it is read.
pub struct Source {
    name: String,
    plain_size: Option<u64>,
    head: Cursor<Vec<u8>>,
    rest: Stream,
    line: u64,
}

impl Source {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, progress: &Progress) -> Result<Self> {
        let shown = progress.clone();
        let advance = move |read| shown.check().map(|()| shown.advance(read));
        if path == Path::new("-") {
            progress.begin("reading", None);
            return Self::new("standard input", Counted(io::stdin(), advance));
        }
        let name = path.display().to_string();
        let file =
            File::open(path).map_err(|error| Error::from(error).in_file(&name).hint("check the path"))?;
        let size = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        progress.begin("reading", size);
        Self::with_size(name, Box::new(Counted(file, advance)), size)
    }

    /// Takes any stream; errors call it `name`.
    pub fn new(name: impl Into<String>, stream: impl Read + Send + 'static) -> Result<Self> {
        Self::with_size(name.into(), Box::new(stream), None)
    }

    fn with_size(name: String, stream: Stream, size: Option<u64>) -> Result<Self> {
        let open = || -> io::Result<_> {
            let (stream, compressed) = decompress(stream)?;
            let decoder = encoding_rs_io::DecodeReaderBytesBuilder::new()
                .utf8_passthru(true)
                .strip_bom(true)
                .build(stream);
            let (mut rest, mut head) = (Box::new(decoder), Vec::new());
            rest.by_ref().take(HEAD).read_to_end(&mut head)?;
            Ok((head, rest, compressed))
        };
        let (head, rest, compressed) = open().map_err(|error| Error::from(error).in_file(&name))?;
        Ok(Self { name, plain_size: size.filter(|_| !compressed), head: Cursor::new(head), rest, line: 1 })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its first 256 KiB, which may end in mid-line. Reading still starts at the first byte.
    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// Doubles the head; `false` if it is the whole input already.
    pub(crate) fn look_further(&mut self) -> Result<bool> {
        let head = self.head.get_mut();
        Ok(self.rest.by_ref().take(head.len() as u64).read_to_end(head)? > 0)
    }

    /// Has reading start at this byte of the head, which is on this line.
    pub(crate) fn start_at(&mut self, byte: usize, line: u64) {
        self.head.set_position(byte as u64);
        self.line = line;
    }

    /// The line on which reading starts.
    pub(super) fn line(&self) -> u64 {
        self.line
    }

    /// About how many bytes reading will give, if that is known.
    pub(crate) fn size(&self) -> Option<u64> {
        self.plain_size
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 => self.rest.read(buffer),
            read => Ok(read),
        }
    }
}

fn decompress(mut stream: Stream) -> io::Result<(Stream, bool)> {
    let mut magic = Vec::new();
    stream.by_ref().take(6).read_to_end(&mut magic)?;
    let consumed = Arc::<AtomicU64>::default();
    let counter = consumed.clone();
    let whole = Counted(Cursor::new(magic.clone()).chain(stream), move |read| {
        counter.fetch_add(read, Relaxed);
        Ok(())
    });
    let decoder: Stream = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(whole)),
        // The second is a skippable frame, with which parallel zstd begins a file.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50, 0x2a, 0x4d, 0x18, ..] => Box::new(zstd::Decoder::new(whole)?),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Box::new(bzip2::read::MultiBzDecoder::new(whole)),
        [0xfd, b'7', b'z', b'X', b'Z', 0] => Box::new(liblzma::read::XzDecoder::new_multi_decoder(whole)),
        _ => return Ok((Box::new(whole), false)),
    };
    Ok((Box::new(Decompressed { decoder, consumed, given: 0 }), true))
}

/// Refuses `packed` bytes that stand for `plain` ones, if no log is that repetitive.
fn check_expansion(packed: u64, plain: u64) -> Result<()> {
    if plain <= FREE_EXPANSION + packed.saturating_mul(MOST_EXPANSION) {
        return Ok(());
    }
    Err(Error::input(format!("the file expands to over {MOST_EXPANSION} times its size, which no log does"))
        .hint("if it is one all the same, decompress it first"))
}

/// Says what a decompressor's error means to the user, and stops one that has no end.
struct Decompressed {
    decoder: Stream,
    consumed: Arc<AtomicU64>,
    given: u64,
}

impl Read for Decompressed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.decoder.read(buffer).map_err(|cause| {
            let problem = format!("the compressed data is cut short or damaged ({cause})");
            io::Error::other(Error::input(problem).hint("copy or download the file again"))
        })?;
        self.given += read as u64;
        check_expansion(self.consumed.load(Relaxed), self.given).map(|()| read).map_err(io::Error::other)
    }
}

/// A stream, and what is told the length of each read, and may stop it.
struct Counted<R, F>(R, F);

impl<R: Read, F: FnMut(u64) -> Result<()>> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1(read as u64).map(|()| read).map_err(io::Error::other)
    }
}
