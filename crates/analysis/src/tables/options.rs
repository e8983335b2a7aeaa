//! The options of all tables.

use jobtrace_model::{Error, Result};

use super::{TABLES, TableKind};
use crate::Every;

/// What a table is made of. Each kind heeds some of these; see [`TableKind::options`].
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Tables")]
pub struct TableOptions {
    /// Group jobs by these columns, such as user, queue, month or size_class; see `jobtrace list columns`
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', value_parser = column_name)]
    pub by: Vec<String>,
    /// A row for each interval of this length, such as 10m, 1h, 1d or month
    #[arg(long, value_name = "DURATION")]
    pub every: Option<Every>,
    /// The column whose distribution is wanted [default: runtime]
    #[arg(long, value_name = "COLUMN", value_parser = column_name)]
    pub of: Option<String>,
}

fn column_name(text: &str) -> Result<String> {
    Ok(text.trim().to_owned())
}

impl TableOptions {
    /// Refuses an option that none of `kinds` heeds, which would otherwise be silently ignored.
    pub fn check(&self, kinds: &[&TableKind]) -> Result<()> {
        let given = [
            // One to a line.
            ("by", !self.by.is_empty()),
            ("every", self.every.is_some()),
            ("of", self.of.is_some()),
        ];
        let heeds = |kind: &TableKind, flag| kind.options.contains(&flag);
        match given.into_iter().find(|(flag, given)| *given && !kinds.iter().any(|it| heeds(it, *flag))) {
            None => Ok(()),
            Some((flag, _)) => {
                let asked: Vec<_> = kinds.iter().map(|kind| kind.name).collect();
                let able: Vec<_> = TABLES.iter().filter(|it| heeds(it, flag)).map(|it| it.name).collect();
                Err(Error::usage(format!("--{flag} does not apply to {}", asked.join(", ")))
                    .hint(format!("it is for {}", able.join(", "))))
            }
        }
    }
}
