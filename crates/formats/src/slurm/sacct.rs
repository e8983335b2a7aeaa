//! Finding out how a dump of `sacct` is laid out.

use std::sync::Arc;

use jobtrace_model::{Error, Result, Trace, job};

use super::{
    fields::{self, Field, Shape},
    fixed::Fixed,
    parsable::Parsable,
    rules,
};
use crate::{
    ParseOptions, Source,
    delimited::{Layout, Syntax, first_lines},
};

/// The fields that Open XDMoD asks `sacct` for, with no header.
const XDMOD: &str = "JobID,JobIDRaw,Cluster,Partition,QOS,Account,Group,GID,User,UID,Submit,Eligible,Start,End,\
    Elapsed,ExitCode,State,NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,Timelimit,NodeList,JobName";
const MOST_FIELDS: usize = 500;

pub(super) fn recognizes(head: &[u8]) -> bool {
    by_header(head).is_some() || as_xdmod(head).is_some()
}

pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let head = source.head();
    let layout = match &options.fields {
        Some(names) => {
            let fields: Vec<Field> = names.iter().take(MOST_FIELDS).map(|name| Field::named(name)).collect();
            by_header(head).map(Dump::layout).or_else(|| by_fields(head, fields)).ok_or_else(|| {
                Error::input(format!("the first rows do not fit the {} fields of --fields", names.len()))
                    .hint("give them exactly as they were given to `sacct -o`")
            })?
        }
        None => by_header(head).map(Dump::layout).or_else(|| as_xdmod(head)).ok_or_else(|| {
            Error::input("this dump has no header")
                .hint("name its columns with --fields, as they were given to `sacct -o`")
        })?,
    };
    rules::read(source, &layout, options)
}

/// A dump whose columns are known. With no delimiter they have fixed widths.
struct Dump<'a> {
    head: &'a [u8],
    fields: Vec<Field>,
    delimiter: Option<String>,
    body: (usize, u64),
    headless: bool,
}

impl Dump<'_> {
    fn layout(self) -> Layout {
        let (names, body) = (fields::names(&self.fields), self.body);
        let Some(delimiter) = self.delimiter.as_deref().map(str::as_bytes) else {
            return Layout { syntax: Syntax::Own(Arc::new(Fixed::new(&self.fields))), names, body };
        };
        // A spreadsheet that has saved the dump has quoted it.
        if let &[separator] = delimiter
            && memchr::memmem::find(self.head, &[separator, b'"']).is_some()
        {
            let quoted = Layout { syntax: Syntax::Quoted(separator), names: names.clone(), body };
            let (mut rows, mut fitting) = (0, 0);
            Layout { names: Vec::new(), ..quoted.clone() }.sample(self.head, |row| {
                rows += usize::from(row.len() > 1);
                fitting += usize::from(row.len() == names.len());
            });
            if rows == fitting && (separator != b'|' || self.head.starts_with(b"\"")) {
                return quoted;
            }
        }
        let cutter = Parsable::new(delimiter, &self.fields, &self.head[body.0..], self.headless);
        Layout { syntax: Syntax::Own(Arc::new(cutter)), names, body }
    }
}

/// Whether these are the names of `sacct`'s fields, and not those of our job table.
fn is_header(names: &[&str]) -> bool {
    let ours = |name: &&str| job::field(&name.to_ascii_lowercase()).is_some();
    let names: Vec<&str> = names.iter().copied().filter(|name| !name.is_empty()).collect();
    let plausible = |name: &&str| name.starts_with(|letter: char| letter.is_ascii_alphabetic());
    if names.len() > MOST_FIELDS || !names.iter().all(plausible) {
        return false;
    }
    let (known, other): (Vec<&str>, Vec<&str>) = names.iter().partition(|name| Field::named(name).known);
    let telling =
        |name: &&str| !ours(name) || ["elapsed", "partition"].contains(&name.to_ascii_lowercase().as_str());
    known.len() >= 2 * other.len().max(1)
        && known.iter().any(telling)
        && !other.iter().chain(known.iter().filter(|name| name.contains('_'))).any(ours)
}

fn by_header(head: &[u8]) -> Option<Dump<'_>> {
    let mut lines = first_lines(head).peekable();
    while let Some((_, line, body)) = lines.next() {
        let Some(line) = str::from_utf8(line).ok().filter(|line| line.len() < 10_000) else { continue };
        let is_rule = |text: &[u8]| text.contains(&b'-') && text.iter().all(|byte| b"- ".contains(byte));
        if let Some((_, rule, body)) = lines.peek().filter(|(_, text, _)| is_rule(text))
            && is_header(&line.split_whitespace().collect::<Vec<_>>())
        {
            let widths = rule.split(|byte| *byte == b' ').map(<[u8]>::len).filter(|width| *width > 0);
            let fields = line
                .split_whitespace()
                .zip(widths)
                .map(|(name, width)| Field { width, ..Field::named(name) });
            return Some(Dump {
                head,
                fields: fields.collect(),
                delimiter: None,
                body: *body,
                headless: false,
            });
        }
        let in_name = |letter: char| letter.is_ascii_alphanumeric() || "_% \"".contains(letter);
        let gap = line.trim_start_matches(in_name).split(in_name).next().filter(|gap| !gap.is_empty());
        if let Some(delimiter) = gap {
            let names: Vec<&str> = line.split(delimiter).map(|name| name.trim().trim_matches('"')).collect();
            if is_header(&names) {
                let fields = names.into_iter().map(Field::named).collect();
                return Some(Dump {
                    head,
                    fields,
                    delimiter: Some(delimiter.to_owned()),
                    body,
                    headless: false,
                });
            }
        }
    }
    None
}

/// The layout in which one of the first lines fits these fields.
fn by_fields(head: &[u8], fields: Vec<Field>) -> Option<Layout> {
    let lines: Vec<&[u8]> = first_lines(head).map(|(_, line, _)| line).take(20).collect();
    let dump = |fields, delimiter: Option<&str>| Dump {
        head,
        fields,
        delimiter: delimiter.map(str::to_owned),
        body: (0, 1),
        headless: true,
    };
    for delimiter in ["|", ";", "\t", ","] {
        let mut fields = fields.clone();
        let byte = delimiter.as_bytes()[0];
        let count = |line: &[u8]| line.iter().filter(|it| **it == byte).count();
        let full = || lines.iter().filter(|line| count(line) + 1 >= fields.len());
        if full().next().is_some()
            && full().all(|line| line.ends_with(&[byte]) && count(line) >= fields.len())
        {
            fields.push(Field::named(""));
        }
        let cutter = Parsable::new(&[byte], &fields, &[], true);
        if lines.iter().any(|line| line.contains(&byte) && cutter.fits(line)) {
            return Some(dump(fields, Some(delimiter)).layout());
        }
    }
    let fixed = Fixed::new(&fields);
    let suits = |line: &&[u8]| {
        fixed.fits(line) && fixed.cells(line).zip(&fields).all(|(cell, field)| field.shape.begins_with(cell))
    };
    lines.iter().any(suits).then(|| dump(fields, None).layout())
}

fn as_xdmod(head: &[u8]) -> Option<Layout> {
    let (_, first, _) = first_lines(head).next()?;
    first.iter().filter(|byte| **byte == b'|').nth(24)?;
    let fields: Vec<Field> = XDMOD.split(',').map(Field::named).collect();
    let cells = first.split(|byte| *byte == b'|');
    let suits = |(cell, field): (&[u8], &Field)| {
        field.shape.begins_with(cell) && (field.shape != Shape::Date || !cell.is_empty())
    };
    cells.zip(&fields).all(suits).then(|| by_fields(head, fields))?
}
