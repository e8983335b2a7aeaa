//! The runs whose place the log gives. Many have the same, so each place is read once.

use jobtrace_model::{Allocation, Intervals, JobIndex, Result, Text, Trace, job};
use rayon::prelude::*;

use super::Block;
use crate::stays::Stay;

pub(crate) struct Placed<'a> {
    /// The runs that have a time and an allocation, each with the number of its allocation.
    pub runs: Vec<(Stay, u32)>,
    allocations: Vec<&'a str>,
    /// How many runs held something, somewhere unknown.
    pub unplaced: usize,
}

impl<'a> Placed<'a> {
    /// The allocations of the jobs, and of their separate runs.
    pub fn texts(trace: &Trace) -> [Text; 2] {
        [&trace.jobs, &trace.runs.rows].map(|table| table.text(job::ALLOCATION))
    }

    /// `None` if no run has a place.
    pub fn of(trace: &Trace, [jobs, parts]: &'a [Text; 2]) -> Option<Self> {
        if jobs.is_empty() {
            return None;
        }
        let mut placed = Self { runs: Vec::with_capacity(trace.len()), allocations: Vec::new(), unplaced: 0 };
        let mut numbers = [jobs, parts].map(|text| vec![None; text.words().len()]);
        for run in trace.runs() {
            let Some(stay) = Stay::of(trace, run).filter(|it| it.span.begin < it.span.end) else { continue };
            let (text, numbers, row) = match run.part {
                Some(part) if !parts.is_empty() => (parts, &mut numbers[1], part as usize),
                _ => (jobs, &mut numbers[0], stay.job),
            };
            let Some(code) = text.code(row) else {
                placed.unplaced += 1;
                continue;
            };
            let number = numbers[code as usize].get_or_insert_with(|| {
                placed.allocations.push(text.word(code));
                placed.allocations.len() as u32 - 1
            });
            placed.runs.push((stay, *number));
        }
        (!placed.runs.is_empty()).then_some(placed)
    }

    /// The allocations, by their numbers.
    pub fn parse(&self) -> Result<Vec<Allocation>> {
        let parsed: Vec<_> = self.allocations.par_iter().map(|text| Allocation::parse(text)).collect();
        parsed.into_iter().collect::<Result<_>>().map_err(|error| error.in_column(job::ALLOCATION.name))
    }

    /// The allocations as sets of numbers, if all are that.
    pub fn numbered(&self) -> Option<Vec<Intervals>> {
        self.allocations.par_iter().map(|text| Intervals::parse(text)).collect()
    }

    /// The blocks of the runs, given the rows of each allocation.
    pub fn blocks(&self, sets: &[Intervals]) -> Vec<Block> {
        let ranges = |number: u32| sets[number as usize].ranges();
        let mut blocks = Vec::with_capacity(self.runs.iter().map(|(_, number)| ranges(*number).len()).sum());
        for &(Stay { job, span, .. }, number) in &self.runs {
            let job = JobIndex::of(job);
            blocks.extend(ranges(number).iter().map(|&(low, high)| Block { job, span, rows: low..high + 1 }));
        }
        blocks
    }
}
