//! Leases, simulators' files and energy.

mod energy;
mod leases;
mod real;

/// The cells of one column of CSV.
fn column(csv: &str, name: &str) -> Vec<String> {
    crate::sandbox::rows(csv).into_iter().map(|row| row[name].clone()).collect()
}
