//! Leases: jobs that ask for a time as well as for resources.

use crate::{Table, Text, Time, Values, job};

/// When a job wants to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeaseKind {
    /// Whenever its turn comes, as any batch job does.
    BestEffort,
    /// On arrival or not at all.
    Immediate,
    /// At its `requested_start` or not at all.
    Reservation,
    /// Between its `requested_start` and its `deadline` or not at all.
    Deadline,
}

impl LeaseKind {
    /// Every kind, in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::BestEffort, Self::Immediate, Self::Reservation, Self::Deadline];

    /// The word in the `lease` column.
    pub const fn name(self) -> &'static str {
        ["best_effort", "immediate", "reservation", "deadline"][self as usize]
    }

    /// The kind of a lease that is not immediate, from the times that it states.
    pub const fn stating(start: bool, deadline: bool) -> Self {
        match (start, deadline) {
            (false, _) => Self::BestEffort,
            (true, false) => Self::Reservation,
            (true, true) => Self::Deadline,
        }
    }
}

/// The `lease`, `requested_start` and `deadline` columns of a table, read together.
#[derive(Clone, Debug)]
pub struct Leases<'a> {
    words: Text,
    by_code: Vec<Option<LeaseKind>>,
    submit: Values<'a, Time>,
    start: Values<'a, Time>,
    deadline: Values<'a, Time>,
}

impl<'a> Leases<'a> {
    /// The leases among these jobs.
    pub fn of(table: &'a Table) -> Self {
        let words = table.text(job::LEASE);
        let named = |word: &str| LeaseKind::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(word));
        let by_code = words.words().map(named).collect();
        let [submit, start, deadline] =
            [job::SUBMIT, job::REQUESTED_START, job::DEADLINE].map(|key| table.values(key));
        Self { words, by_code, submit, start, deadline }
    }

    /// Whether the table has a column that speaks of leases.
    pub fn are_stated(&self) -> bool {
        !self.words.is_empty() || !self.start.is_empty()
    }

    /// The kind of a row. Its times decide, unless the `lease` column says what they cannot.
    #[inline]
    pub fn kind(&self, row: usize) -> LeaseKind {
        let deadline = self.deadline.get(row).is_some();
        match self.words.code(row).and_then(|code| self.by_code[code as usize]) {
            Some(LeaseKind::Immediate) => LeaseKind::Immediate,
            Some(LeaseKind::Deadline) if deadline => LeaseKind::Deadline,
            _ => LeaseKind::stating(self.start.get(row).is_some(), deadline),
        }
    }

    /// The start that a row asks for, which is its submission unless it names one.
    #[inline]
    pub fn start(&self, row: usize) -> Option<Time> {
        self.start.get(row).filter(|_| self.kind(row) != LeaseKind::Immediate).or(self.submit.get(row))
    }

    /// When a row must have ended.
    #[inline]
    pub fn deadline(&self, row: usize) -> Option<Time> {
        self.deadline.get(row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Clock, Column};

    #[test]
    fn a_deadline_alone_does_not_make_a_lease() {
        let table = Table::new(5, Clock::default())
            .with("lease", Column::text([None, Some("immediate"), None, None, Some("deadline")]))
            .with("requested_start", Column::of([None, None, Some(Time(5)), Some(Time(5)), None]))
            .with("deadline", Column::of([Some(Time(9)), None, None, Some(Time(9)), Some(Time(9))]));
        let leases = Leases::of(&table);
        let kinds = [0, 1, 2, 3, 4].map(|row| leases.kind(row).name());
        assert_eq!(kinds, ["best_effort", "immediate", "reservation", "deadline", "deadline"]);
    }
}
