//! Slurm's records of jobs. `sacct --json` and the jobcomp file are cut into the columns of `sacct`,
//! so that all three follow the same rules.

mod arrays;
mod fields;
mod fixed;
mod jobcomp;
mod json;
mod mend;
mod parsable;
mod rules;
mod sacct;
mod simulator;
mod tres;

use crate::format::{Family, Format, Reader};

pub(crate) const SACCT: Format = Format {
    name: "sacct",
    about: "Slurm's sacct with any columns: -P, -p, --delimiter or fixed width; Open XDMoD's 26 columns",
    extensions: &[],
    reader: Some(Reader { recognizes: sacct::recognizes, read: sacct::read }),
    writer: None,
};

pub(crate) const JSON: Format = Format {
    name: "sacct-json",
    about: "Slurm's sacct --json, from 21.08 on",
    extensions: &[],
    reader: Some(Reader { recognizes: json::recognizes, read: json::read }),
    writer: None,
};

pub(crate) const JOBCOMP: Format = Format {
    name: "jobcomp",
    about: "Slurm's jobcomp/filetxt log",
    extensions: &[],
    reader: Some(Reader { recognizes: jobcomp::recognizes, read: jobcomp::read }),
    writer: None,
};

pub(crate) const SIMULATOR: Format = Format {
    name: "slurm-sim",
    about: "The events file of the Slurm simulator of the University at Buffalo",
    extensions: &[],
    reader: Some(Reader { recognizes: simulator::recognizes, read: simulator::read }),
    writer: None,
};

pub(crate) const FAMILY: Family =
    Family { formats: &[SACCT.name, JSON.name, JOBCOMP.name], gather: crate::records::gather };
