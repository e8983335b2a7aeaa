//! A table in aligned columns, for a terminal.

use jobtrace_model::{Column, Duration, Kind, Table, Unit};
use unicode_width::UnicodeWidthStr;

use super::human;

pub(super) fn render(table: &Table) -> String {
    lay_out(&cells(table))
}

/// The name and the cells of each column as people read them, and whether it is aligned to the right.
pub fn cells(table: &Table) -> Vec<(bool, Vec<String>)> {
    let columns = table.columns().map(|(name, column)| {
        let cells = (0..table.len()).map(|row| cell(table, name, column, row));
        (column.kind() != Kind::Text, [printable(name)].into_iter().chain(cells).collect())
    });
    columns.collect()
}

/// Sets columns of cells side by side; each says whether it is aligned to the right.
pub fn lay_out(columns: &[(bool, Vec<String>)]) -> String {
    let widths: Vec<usize> =
        columns.iter().map(|(_, cells)| cells.iter().map(|it| it.width()).max().unwrap_or(0)).collect();
    let line = |row: usize| {
        let cells = columns.iter().zip(&widths).map(|((right, cells), width)| {
            let (cell, padding) = (&cells[row], " ".repeat(width - cells[row].width()));
            if *right { format!("{padding}{cell}") } else { format!("{cell}{padding}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    (0..columns.first().map_or(0, |(_, cells)| cells.len())).map(line).collect()
}

fn cell(table: &Table, name: &str, column: &Column, row: usize) -> String {
    match (column, column.to_f64(row)) {
        (Column::Text(text), _) => printable(text.get(row).unwrap_or_default()),
        (_, None) => "-".to_owned(),
        (Column::Floats(_), Some(share)) if name.contains("utilization") || name.contains("share") => {
            human::percent(share)
        }
        (Column::Numbers(numbers), _) if numbers.unit() == Unit::Duration => {
            numbers.values().get(row).map(|raw| Duration(raw).to_string()).unwrap_or_default()
        }
        (Column::Numbers(numbers), _) if matches!(numbers.unit(), Unit::Time | Unit::Id | Unit::Flag) => {
            column.show(row, &table.clock)
        }
        (_, Some(value)) => human::number(value),
    }
}

/// A log's text must not move the cursor or recolor the terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
