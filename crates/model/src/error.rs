//! The one error type: what is wrong, where, and what to do about it.

use std::{fmt, io};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file holds something that cannot be used.
    Input,
    /// The options make no sense, whatever the files hold.
    Usage,
    /// The operating system refused.
    Io(io::ErrorKind),
}

/// A problem, with its place and remedy where they are known.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    problem: String,
    file: Option<String>,
    line: Option<u64>,
    field: Option<String>,
    hint: Option<String>,
    cause: Option<io::Error>,
}

impl Error {
    #[cold]
    fn new(kind: ErrorKind, problem: String) -> Self {
        Self(Box::new(Details {
            kind,
            problem,
            file: None,
            line: None,
            field: None,
            hint: None,
            cause: None,
        }))
    }

    /// Something is wrong with the data.
    pub fn input(problem: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, problem.into())
    }

    /// Something is wrong with the options.
    pub fn usage(problem: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, problem.into())
    }

    /// The option `name` is not among the `known` ones; `what` is a noun such as "policy".
    pub fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
        Self::usage(format!("unknown {what} `{name}`")).hint(format!("choose from {}", known.join(", ")))
    }

    /// Adds the remedy, replacing any earlier one.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// The same problem, as a fault of the options.
    pub fn into_usage(mut self) -> Self {
        self.0.kind = ErrorKind::Usage;
        self
    }

    /// Names the file, unless one is named already.
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Names the line, counted from 1.
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Names the column of a table.
    pub fn in_column(self, name: &str) -> Self {
        self.in_field(format!("column `{name}`"))
    }

    /// Names a part of a line in the caller's own words, such as "field 4 (run time)".
    pub fn in_field(mut self, field: impl Into<String>) -> Self {
        self.0.field = Some(field.into());
        self
    }

    /// Whose fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The line, if known.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// What is wrong, without the place.
    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    /// What the user can do.
    pub fn remedy(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// A cell as a message shows it: quoted, with control characters escaped, and cut if long.
    pub fn quote(cell: impl AsRef<[u8]>) -> String {
        const LONGEST: usize = 60;
        let cell = cell.as_ref();
        let shown = String::from_utf8_lossy(&cell[..cell.len().min(LONGEST)]);
        format!("{shown:?}{}", if cell.len() > LONGEST { "..." } else { "" })
    }
}

/// The place and the problem on one line; the alternate form, `{:#}`, adds a line with the remedy.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { problem, file, line, field, hint, .. } = &*self.0;
        let place = [file.clone(), line.map(|line| format!("line {line}")), field.clone()];
        let place: Vec<String> = place.into_iter().flatten().collect();
        if !place.is_empty() {
            write!(f, "{}: ", place.join(", "))?;
        }
        f.write_str(problem)?;
        match hint {
            Some(hint) if f.alternate() => write!(f, "\nhint: {hint}"),
            _ => Ok(()),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_ref().map(|cause| cause as _)
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        // A reader that stands behind `io::Read` passes its own error through.
        cause.downcast::<Self>().unwrap_or_else(|cause| {
            let mut error = Self::new(ErrorKind::Io(cause.kind()), cause.to_string());
            error.0.cause = Some(cause);
            error
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_its_place_and_remedy() {
        let error = Error::input("bad").in_column("submit").at_line(7).in_file("a.csv").hint("mend it");
        assert_eq!(format!("{error:#}"), "a.csv, line 7, column `submit`: bad\nhint: mend it");
    }
}
