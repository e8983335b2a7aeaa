//! Which of a file's columns is which of ours: `submit=arrival:us`.

use std::str::FromStr;

use jobtrace_model::{Bytes, Duration, Error, Kind, Result, Unit, job};

use crate::{cells::Scale, jobs::Part};

/// One entry of `--map`: our column, the file's, and its unit if that is not ours.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// A column of the job table, or `wait`.
    pub ours: String,
    /// The file's name for it.
    pub theirs: String,
    /// How many of our stored units one of the file's makes.
    pub(crate) each: Option<i64>,
}

/// What our column `name` holds, if a file can fill it.
pub(crate) fn kind_of(name: &str) -> Option<Kind> {
    job::field(name).map(|field| field.kind).or(Part::named(name).map(|(_, kind)| kind))
}

impl Mapping {
    pub(crate) fn plain(ours: &str, theirs: &str) -> Self {
        Self { ours: ours.to_owned(), theirs: theirs.to_owned(), each: None }
    }

    pub(crate) fn scale(&self, unit: Unit) -> Scale {
        Scale::new(unit, self.each.unwrap_or(unit.scale()))
    }
}

/// The size of the unit `name` in a column of this kind.
pub(super) fn unit_size(kind: Kind, name: &str) -> Result<i64> {
    let (size, known) = match kind {
        Kind::Numbers(Unit::Time | Unit::Duration) => {
            (Duration::of_unit(name).map(|it| it.0), "us, ms, s, min, h, d")
        }
        Kind::Numbers(Unit::Bytes) if name.eq_ignore_ascii_case("bytes") => (Some(1), ""),
        Kind::Numbers(Unit::Bytes) => {
            (Bytes::of_unit(name).filter(|_| !name.is_empty()).map(|it| it.0), "B, KiB, MiB, GiB, TiB")
        }
        Kind::Numbers(Unit::Milli) => {
            let sizes = [("milli", 1), ("percent", 10), ("%", 10)];
            (
                sizes.iter().find(|(known, _)| name.eq_ignore_ascii_case(known)).map(|it| it.1),
                "milli, percent",
            )
        }
        _ => return Err(Error::usage(format!("this column takes no unit, so `:{name}` has no meaning"))),
    };
    size.ok_or_else(|| Error::unknown("unit", name, [known]))
}

impl FromStr for Mapping {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (ours, theirs) = text.split_once('=').ok_or_else(|| {
            Error::usage(format!("{} is not OURS=THEIRS, as in submit=arrival:us", Error::quote(text)))
        })?;
        let ours = ours.trim().to_ascii_lowercase();
        let kind = kind_of(&ours).ok_or_else(|| {
            Error::usage(format!("the job table has no column `{ours}`; our name comes first, and `jobtrace list columns` has them"))
        })?;
        let (theirs, each) = match theirs.rsplit_once(':').filter(|_| matches!(kind, Kind::Numbers(_))) {
            Some((theirs, unit)) => {
                let size = unit_size(kind, unit.trim())
                    .map_err(|error| Error::usage(format!("{error:#}").replace("\nhint:", ";")));
                (theirs, Some(size?))
            }
            None => (theirs, None),
        };
        Ok(Self { ours, theirs: theirs.trim().to_owned(), each })
    }
}
