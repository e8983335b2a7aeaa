//! Files that describe a machine.

pub mod slurm;
