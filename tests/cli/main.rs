//! Behaviour, through the real binary. Each module is one command or one concern.

mod cuda_run;
mod class;
mod misbehaving;
mod profile;
mod setup;
mod support;
