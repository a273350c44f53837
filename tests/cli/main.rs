//! Behaviour, through the real binary. Each module is one command or one concern.

mod answers;
mod autograders;
mod batch;
mod bench;
mod bundle;
mod cards;
mod class;
mod cluster;
mod cuda_run;
mod demo;
mod diverge;
mod failures;
mod fdtd;
mod grade;
mod help;
mod lab_toml;
mod misbehaving;
mod mpi;
mod own_lab;
mod profile;
mod run;
mod selftest;
mod setup;
mod stored;
mod student;
mod support;
