//! `simulate`, `compare`, `verify`, `generate`, `pack` and `platform`.

mod platforms;
mod real;
mod replays;
mod verify;

/// Four processors; job 3 can pass job 2, job 4 never ran, and job 5 is too large.
const LOG: &str = "; MaxProcs: 4
1 0 0 100 3 -1 -1 3 100 -1 1 1 1 -1 1 -1 -1 -1
2 1 99 100 4 -1 -1 4 100 -1 1 2 1 -1 1 -1 -1 -1
3 2 198 50 1 -1 -1 1 60 -1 1 1 1 -1 1 -1 -1 -1
4 3 -1 -1 -1 -1 -1 2 60 -1 5 1 1 -1 1 -1 -1 -1
5 4 246 10 8 -1 -1 8 60 -1 1 2 1 -1 1 -1 -1 -1
";
