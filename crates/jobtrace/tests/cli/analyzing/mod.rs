//! `summary` and `table`.

mod real;
mod summary;
mod tables;
