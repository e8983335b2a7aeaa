//! XML as a stream of tags, for LWF and SimGrid. No entity is expanded and no DTD is fetched.

use std::{
    borrow::Cow,
    io::{BufReader, Read, Take},
    str::FromStr,
};

use jobtrace_model::{Error, Result};
use quick_xml::{
    XmlVersion,
    events::{BytesStart, Event},
};

use crate::Source;

const DEEPEST: usize = 100;
const LONGEST_TAG: u64 = 16 << 20;

/// The name of the root element of a file that begins with `head`, if it is XML.
pub(crate) fn root_name(head: &[u8]) -> Option<String> {
    if !head.trim_ascii_start().starts_with(b"<") {
        return None;
    }
    let mut reader = quick_xml::Reader::from_reader(head);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return Some(tag.name().0.to_owned()),
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// An opening tag.
pub(crate) struct Tag {
    start: BytesStart<'static>,
    /// How many elements are open while its children are read; more than ever are if it has none.
    depth: usize,
    line: u64,
}

impl Tag {
    pub fn name(&self) -> &str {
        self.start.name().0
    }

    /// An error at this tag.
    pub fn error(&self, problem: impl Into<String>) -> Error {
        self.locate(Error::input(problem))
    }

    pub fn locate(&self, error: Error) -> Error {
        error.at_line(self.line).in_field(format!("<{}>", self.name()))
    }

    pub fn get(&self, name: &str) -> Result<Option<Cow<'_, str>>> {
        let unreadable = |cause: quick_xml::Error| {
            self.error(format!("an attribute cannot be read: {cause}"))
                .hint("quote each value, and write &amp; for &; no entity but XML's own five is expanded")
        };
        let found = self.start.try_get_attribute(name).map_err(|cause| unreadable(cause.into()))?;
        found.map(|it| it.normalized_value(XmlVersion::Implicit1_0).map_err(unreadable)).transpose()
    }

    pub fn need(&self, name: &str) -> Result<Cow<'_, str>> {
        self.get(name)?.ok_or_else(|| self.error(format!("`{name}` is missing")).hint("add that attribute"))
    }

    /// An attribute that `parse` reads; `expected` says what it takes.
    pub fn parsed<T>(&self, name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        let text = self.need(name)?;
        parse(text.trim()).ok_or_else(|| {
            self.error(format!("`{name}` is {}", Error::quote(&*text))).hint(format!("write {expected}"))
        })
    }

    /// An attribute that is a whole number from 0 to `most`.
    pub fn whole<T: FromStr + PartialOrd + Default + std::fmt::Display>(
        &self,
        name: &str,
        most: T,
    ) -> Result<T> {
        let text = self.need(name)?;
        text.trim().parse().ok().filter(|number| T::default() <= *number && *number <= most).ok_or_else(
            || {
                self.error(format!("`{name}` is {}", Error::quote(&*text)))
                    .hint(format!("write a whole number from 0 to {most}"))
            },
        )
    }
}

/// A document, read one tag at a time.
pub(crate) struct Xml {
    reader: quick_xml::Reader<Take<BufReader<Source>>>,
    buffer: Vec<u8>,
    depth: usize,
    line: u64,
    broken: bool,
}

enum Step {
    Tag(Tag),
    Text(String),
    Other,
}

impl Xml {
    /// Opens a document whose root has one of these `names`.
    pub fn open(source: Source, names: &[&str]) -> Result<(Self, Tag)> {
        let reader = quick_xml::Reader::from_reader(BufReader::with_capacity(64 << 10, source).take(0));
        let mut xml = Self { reader, buffer: Vec::new(), depth: 0, line: 1, broken: false };
        loop {
            match xml.step(false)? {
                Step::Tag(root) if names.contains(&root.name()) => return Ok((xml, root)),
                Step::Tag(root) => {
                    return Err(root
                        .error("this is another kind of file")
                        .hint(format!("give one whose root is <{}>", names[0])));
                }
                _ => {}
            }
        }
    }

    /// The next child of `parent`. Whatever is left of the child before it is passed over.
    pub fn child(&mut self, parent: &Tag) -> Result<Option<Tag>> {
        while self.depth >= parent.depth {
            let direct = self.depth == parent.depth;
            if let (Step::Tag(tag), true) = (self.step(false)?, direct) {
                return Ok(Some(tag));
            }
        }
        Ok(None)
    }

    /// The text inside `tag`.
    pub fn text(&mut self, tag: &Tag) -> Result<String> {
        let mut all = String::new();
        while self.depth >= tag.depth {
            if let Step::Text(text) = self.step(true)? {
                all.push_str(&text);
            }
            if all.len() as u64 > LONGEST_TAG {
                return Err(too_long().at_line(tag.line));
            }
        }
        Ok(all)
    }

    /// Whether the last error was in the XML itself, so that reading cannot go on.
    pub fn is_broken(&self) -> bool {
        self.broken
    }

    fn step(&mut self, keep_text: bool) -> Result<Step> {
        self.broken = true;
        self.buffer.clear();
        self.reader.get_mut().set_limit(LONGEST_TAG);
        let line = self.line;
        let refuse = |problem: String, hint: &str| Err(Error::input(problem).at_line(line).hint(hint));
        let no_entities = "write the text itself; entities are never expanded";
        let event = self.reader.read_event_into(&mut self.buffer);
        if self.reader.get_ref().limit() == 0 {
            return Err(too_long().at_line(line));
        }
        let step = match event {
            Ok(Event::Start(_)) if self.depth == DEEPEST => {
                return refuse(
                    format!("elements are nested over {DEEPEST} deep"),
                    "look for tags that are never closed",
                );
            }
            Ok(Event::Start(start)) => {
                self.depth += 1;
                Step::Tag(Tag { start: start.into_owned(), depth: self.depth, line })
            }
            Ok(Event::Empty(start)) => Step::Tag(Tag { start: start.into_owned(), depth: usize::MAX, line }),
            Ok(Event::End(_)) => {
                self.depth -= 1;
                Step::Other
            }
            Ok(Event::Text(text)) if keep_text => Step::Text(text.xml10_content().into_owned()),
            Ok(Event::CData(text)) if keep_text => Step::Text(text.xml10_content().into_owned()),
            Ok(Event::GeneralRef(name)) => {
                let reference = format!("&{};", name.xml10_content());
                match quick_xml::escape::unescape(&reference) {
                    Ok(text) => Step::Text(text.into_owned()),
                    Err(_) => {
                        return refuse(format!("{} is an entity", Error::quote(&reference)), no_entities);
                    }
                }
            }
            Ok(Event::DocType(declared)) if declared.xml10_content().contains("<!ENTITY") => {
                return refuse("the DOCTYPE declares entities".to_owned(), no_entities);
            }
            Ok(Event::Eof) => {
                return refuse(
                    "the XML ends too early".to_owned(),
                    "if the file was cut short, copy it again",
                );
            }
            Ok(_) => Step::Other,
            Err(quick_xml::Error::Io(cause)) => return refuse(cause.to_string(), "copy the file again"),
            Err(cause) => {
                return refuse(
                    format!("the XML is not well formed: {cause}"),
                    "correct it, and save it as UTF-8",
                );
            }
        };
        self.line += memchr::memchr_iter(b'\n', &self.buffer).count() as u64;
        self.broken = false;
        Ok(step)
    }
}

fn too_long() -> Error {
    Error::input(format!("a tag or text is longer than {} MiB", LONGEST_TAG >> 20))
        .hint("look for a quote or comment that is never closed")
}

/// Appends `text` so that it stays text, in an attribute or between tags. A character that XML
/// forbids becomes U+FFFD.
#[inline]
pub(crate) fn escape(out: &mut Vec<u8>, text: &str) {
    if text
        .bytes()
        .all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'<' | b'>' | b'&' | b'"' | b'\''))
    {
        return out.extend_from_slice(text.as_bytes());
    }
    for letter in text.chars() {
        let mut plain = [0; 4];
        let written = match letter {
            '<' => "&lt;",
            '>' => "&gt;",
            '&' => "&amp;",
            '"' => "&quot;",
            '\'' => "&apos;",
            '\t' => "&#9;",
            '\n' => "&#10;",
            '\r' => "&#13;",
            ..' ' | '\u{fffe}' | '\u{ffff}' => "\u{fffd}",
            _ => letter.encode_utf8(&mut plain),
        };
        out.extend_from_slice(written.as_bytes());
    }
}

/// `text` as [`escape`] gives it.
pub(crate) fn escaped(text: &str) -> String {
    let mut out = Vec::new();
    escape(&mut out, text);
    String::from_utf8_lossy(&out).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The `v` attribute and the text of each child of the root `<a>`.
    fn children(text: impl Into<String>) -> Result<Vec<String>> {
        let (mut xml, root) = Xml::open(Source::new("test", std::io::Cursor::new(text.into()))?, &["a"])?;
        let mut found = Vec::new();
        while let Some(tag) = xml.child(&root)? {
            found.push(tag.get("v")?.unwrap_or_default().into_owned() + &xml.text(&tag)?);
        }
        Ok(found)
    }

    #[test]
    fn markup_in_a_name_stays_text() {
        let name = "<b a=\"1\">&'\t\né";
        let text = format!("<a><b v=\"{0}\"/><b>{0}</b></a>", escaped(name));
        assert_eq!(children(text).unwrap(), [name, name]);
        assert_eq!(escaped("a\u{1}"), "a\u{fffd}");
    }

    #[test]
    fn entities_are_refused_and_a_dtd_is_not_opened() {
        let folder = tempfile::tempdir().unwrap();
        let dtd = folder.path().join("a.dtd");
        std::fs::write(&dtd, "<!ENTITY e 'expanded'> <!ATTLIST b v CDATA 'default'>").unwrap();
        let outside = format!("<!DOCTYPE a SYSTEM '{}'>", dtd.display());
        assert_eq!(children(format!("{outside}<a><b/></a>")).unwrap(), [""]);
        for text in [
            format!("{outside}<a><b>&e;</b></a>"),
            format!("{outside}<a><b v='&e;'/></a>"),
            "<!DOCTYPE a [<!ENTITY e 'x'>]><a/>".to_owned(),
        ] {
            assert!(children(text).unwrap_err().remedy().unwrap().contains("expanded"));
        }
    }

    #[test]
    fn a_bad_document_is_refused_at_its_line() {
        for (text, problem) in [
            ("<a>\n\n<b></c></a>".to_owned(), "line 3: the XML is not well formed"),
            ("<a>\n<b/>".to_owned(), "line 2: the XML ends too early"),
            ("<a>".repeat(100_000), "line 1: elements are nested over 100 deep"),
            (format!("<a v='{}", "x".repeat(17 << 20)), "line 1: a tag or text is longer than 16 MiB"),
        ] {
            let error = children(text).unwrap_err().to_string();
            assert!(error.starts_with(problem), "{error}");
        }
    }
}
