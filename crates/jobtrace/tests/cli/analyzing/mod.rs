//! `summary` and `table`.
