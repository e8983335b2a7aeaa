//! The log of `jobcomp/filetxt`: a line of `Key=value` for each run that ends.

use std::sync::Arc;

use jobtrace_model::{Error, Result, Trace};
use memchr::{memchr_iter, memmem};

use super::rules;
use crate::{
    ParseOptions, Source,
    delimited::{Cutter, Layout, Scratch, Syntax, Take, first_lines},
    io::Block,
};

/// The keys in the order in which they are written, with `sacct`'s names. `Tres` is the request.
const KEYS: [(&str, &str); 28] = [
    ("JobId", "JobIDRaw"),
    ("UserId", "User"),
    ("GroupId", "Group"),
    ("Name", "JobName"),
    ("JobState", "State"),
    ("Partition", "Partition"),
    ("TimeLimit", "TimelimitRaw"),
    ("StartTime", "Start"),
    ("EndTime", "End"),
    ("NodeList", "NodeList"),
    ("NodeCnt", "NNodes"),
    ("ProcCnt", "NCPUS"),
    ("WorkDir", "WorkDir"),
    ("ReservationName", "Reservation"),
    ("Gres", "ReqGRES"),
    ("Tres", "ReqTRES"),
    ("Account", "Account"),
    ("QOS", "QOS"),
    ("WcKey", "WCKey"),
    ("Cluster", "Cluster"),
    ("SubmitTime", "Submit"),
    ("EligibleTime", "Eligible"),
    ("ArrayJobId", ""),
    ("ArrayTaskId", ""),
    ("HetJobId", ""),
    ("HetJobOffset", ""),
    ("DerivedExitCode", "DerivedExitCode"),
    ("ExitCode", "ExitCode"),
];
const NAME: usize = 3;
const HOSTS: usize = 9;
const ARRAY: usize = 22;
const HET: usize = 24;
const PROCESSORS: usize = 11;

pub(super) fn recognizes(head: &[u8]) -> bool {
    first_lines(head)
        .take(5)
        .any(|(_, line, _)| line.starts_with(b"JobId=") && memmem::find(line, b" UserId=").is_some())
}

pub(super) fn read(source: Source, options: &ParseOptions) -> Result<Trace> {
    let has_gres = memmem::find(source.head(), b" Gres=").is_some();
    let names = KEYS.iter().map(|(_, name)| if *name == "ReqGRES" && !has_gres { "" } else { name });
    let names: Vec<&str> = names.chain(["JobID"]).collect();
    rules::read(source, &Layout::bare(Syntax::Own(Arc::new(Lines)), &names), options)
}

/// The value of each key. A value may hold spaces, so it runs up to the next key that may follow it.
fn values(record: &[u8]) -> [Option<&[u8]>; KEYS.len()] {
    let mut values = [None; KEYS.len()];
    let Some(record) = record.strip_prefix(b"JobId=") else { return values };
    let (mut key, mut from) = (0, 0);
    for at in memchr_iter(b'=', record) {
        let Some(space) = record[from..at].iter().rposition(|byte| *byte == b' ') else { continue };
        let reach = if key == NAME { key + 2 } else { KEYS.len() };
        if let Some(next) =
            (key + 1..reach).find(|next| KEYS[*next].0.as_bytes() == &record[from + space + 1..at])
        {
            values[key] = Some(&record[from..from + space]);
            (key, from) = (next, at + 1);
        }
    }
    values[key] = Some(record[from..].trim_ascii_end());
    values
}

struct Lines;

impl Cutter for Lines {
    fn whole_records(&self, bytes: &[u8]) -> Option<usize> {
        memmem::rfind(bytes, b"\nJobId=").or_else(|| memmem::rfind(bytes, b"\rJobId=")).map(|at| at + 1)
    }

    fn split(&self, mut block: Block, Scratch { cells, .. }: &mut Scratch, take: Take) -> Result<()> {
        while let Some((number, line)) = block.next() {
            if line.trim_ascii().is_empty() {
                continue;
            }
            let (mut found, mut joined) = (values(line), Vec::new());
            if found[0].is_some() && found[PROCESSORS].is_none() {
                joined.extend_from_slice(line);
                while !block.bytes.starts_with(b"JobId=")
                    && let Some((_, more)) = block.next()
                {
                    joined.push(b'\n');
                    joined.extend_from_slice(more);
                }
                found = values(&joined);
            }
            if found[PROCESSORS].is_none() {
                let error =
                    Error::input("this is not a whole record from JobId= to ProcCnt=").at_line(number);
                take(Err(error.hint("check that the line is not cut short")))?;
                continue;
            }
            cells.clear();
            for (key, value) in found.into_iter().enumerate() {
                cells.push(match (key, value.unwrap_or_default()) {
                    (1..NAME, value) => value.split(|byte| *byte == b'(').next().unwrap_or(value),
                    (HOSTS, b"(null)" | b"") => b"None assigned",
                    (_, b"(null)") => b"",
                    (_, value) => value,
                });
            }
            match (found[ARRAY].zip(found[ARRAY + 1]), found[HET].zip(found[HET + 1])) {
                (Some((array, task)), _) => [array, b"_", task].iter().for_each(|part| cells.extend(part)),
                (_, Some((whole, offset))) => {
                    [whole, b"+", offset].iter().for_each(|part| cells.extend(part))
                }
                _ => cells.extend(found[0].unwrap_or_default()),
            }
            cells.push(b"");
            take(Ok(cells.row(number)))?;
        }
        Ok(())
    }
}
