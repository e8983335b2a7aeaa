//! `simulate`, `compare`, `verify` and `generate`.
