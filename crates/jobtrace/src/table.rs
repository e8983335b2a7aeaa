//! The tables that describe a trace.

pub use jobtrace_analysis::{TableKind, TableOptions};
use jobtrace_model::{Notes, Result, Table, Trace};

/// One table of a recorded or simulated trace, with notes on what it assumes and leaves out.
pub fn table(trace: &Trace, kind: &str, options: &TableOptions) -> Result<(Table, Notes)> {
    let (kind, mut notes) = (TableKind::named(kind)?, Notes::default());
    options.check(&[kind])?;
    Ok((kind.make(trace, options, &mut notes)?, notes))
}
